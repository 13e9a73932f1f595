//! Images and samplers inside kernels: queries, choices at run time, and accesses outside an image.

use half::f16;
use trefoil_tests::*;

use crate::image::{Image, Shape, texels, volume};
use crate::texel::{Format, R_UINT, RGBA_FLOAT, RGBA8};

#[test]
fn kernels_query_sizes_and_formats() {
    let cl = Cl::new();
    let source = "
        kernel void query(global int *out, read_only image3d_t a, write_only image2d_array_t b, read_write image2d_t c,
                          read_only image1d_array_t d, read_only image1d_buffer_t e, write_only image1d_t f) {
            vstore4(get_image_dim(a), 0, out);
            vstore4((int4)(get_image_dim(b), get_image_array_size(b), get_image_depth(a)), 1, out);
            vstore4((int4)(get_image_width(c), get_image_height(c), get_image_width(d), get_image_array_size(d)), 2, out);
            vstore2((int2)(get_image_width(e), get_image_width(f)), 6, out);
            out[14] = get_image_channel_order(c) == CLK_sBGRA && get_image_channel_data_type(c) == CLK_UNORM_INT8;
            out[15] = get_image_channel_order(e) == CLK_R && get_image_channel_data_type(e) == CLK_UNSIGNED_INT32;
        }";
    let out = cl.zeros::<i32>(16);
    let images = [
        Image::zeros(&cl, Shape::D3, RGBA8, [2, 3, 4]),
        Image::zeros(&cl, Shape::D2Array, RGBA8, [5, 6, 7]),
        Image::zeros(&cl, Shape::D2Buffer, Format(CL_sBGRA, CL_UNORM_INT8), [8, 9, 1]),
        Image::zeros(&cl, Shape::D1Array, RGBA8, [10, 11, 1]),
        Image::zeros(&cl, Shape::D1Buffer, R_UINT, [70000, 1, 1]),
        Image::zeros(&cl, Shape::D1, RGBA8, [16384, 1, 1]),
    ];
    let kernel = cl.kernel_with(source, "-cl-std=CL3.0");
    (1..).zip(&images).for_each(|(index, image)| _ = kernel.arg(index, image));
    kernel.arg(0, &out).run(&[1]);
    assert_eq!(out.read(), [2, 3, 4, 0, 5, 6, 7, 4, 8, 9, 10, 11, 70000, 16384, 1, 1]);
}

#[test]
fn each_work_item_picks_its_own_image_and_sampler() {
    let cl = Cl::new();
    let source = "
        constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        float4 left_of(read_only image2d_t image, sampler_t sampler) { return read_imagef(image, sampler, (int2)(-1, 0)); }
        kernel void pick(global float *out, read_only image2d_t a, read_only image2d_t b, read_only image2d_t c,
                         sampler_t border, write_only image1d_t even, write_only image1d_t odd) {
            int i = get_global_id(0);
            switch (i % 4) {
            case 0: out[i] = left_of(a, edge).x; break;
            case 1: out[i] = left_of(b, edge).x; break;
            case 2: out[i] = left_of(c, edge).x; break;
            default: out[i] = left_of(a, border).x;
            }
            if (i % 2) write_imageui(odd, i / 2, (uint4)i); else write_imageui(even, i / 2, (uint4)i);
        }";
    let a = Image::new(&cl, 0, Shape::D2, RGBA_FLOAT, [1; 3], bytemuck::cast_slice(&[5f32; 4]));
    let b = Image::new(&cl, 0, Shape::D2, Format(CL_BGRA, CL_UNORM_INT8), [1; 3], &[0, 0, 255, 0]);
    let c = Image::new(&cl, 0, Shape::D2Buffer, Format(CL_R, CL_HALF_FLOAT), [1; 3], &f16::from_f32(7.0).to_le_bytes());
    let border = create!(clCreateSampler(cl.context(), CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)).unwrap();
    let border = Owned::new(border, function!(clReleaseSampler));
    let [even, odd] = [(); 2].map(|()| Image::zeros(&cl, Shape::D1, Format(CL_R, CL_UNSIGNED_INT8), [32, 1, 1]));
    let out = cl.zeros::<f32>(64);
    cl.kernel(source).args(&[&out, &a, &b, &c, &border, &even, &odd]).run(&[64]);
    assert_eq!(out.read(), [5.0, 1.0, 7.0, 0.0].repeat(16));
    assert_eq!([even.read(), odd.read()], [0, 1].map(|first| (first..64).step_by(2).collect::<Vec<u8>>()));
}

#[test]
fn writes_outside_an_image_change_nothing() {
    let cl = Cl::new();
    let source = "
        kernel void spill(write_only IMAGE image) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0) - 2;
            write_imageui(image, AT(at), (uint4)(at.x + 1));
            write_imageui(image, AT(at + (1 << 16)), (uint4)99);
            write_imageui(image, AT(at | INT_MIN), (uint4)99);
        }";
    for shape in Shape::ALL {
        let image = Image::zeros(&cl, shape, R_UINT, shape.size([5, 3, 2]));
        cl.kernel_with(source, &shape.options()).args(&[&image]).run(&[12, 8, 6]);
        let wanted: Vec<_> = texels(image.size).map(|[x, ..]| x as u32 + 1).collect();
        assert_eq!(image.read(), bytemuck::cast_slice(&wanted), "{shape:?}");
    }
}

#[test]
fn a_fence_lets_a_work_item_read_what_its_group_wrote() {
    let cl = Cl::new();
    let source = "
        kernel void rotate_row(read_write image2d_t image) {
            int x = get_local_id(0), y = get_global_id(1);
            write_imageui(image, (int2)(x, y), (uint4)(x + y));
            atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
            uint own = read_imageui(image, (int2)(x, y)).x;
            work_group_barrier(CLK_IMAGE_MEM_FENCE);
            uint next = read_imageui(image, (int2)((x + 33) % 64, y)).x;
            work_group_barrier(CLK_IMAGE_MEM_FENCE);
            write_imageui(image, (int2)(x, y), (uint4)(own * 1000 + next));
        }";
    let image = Image::zeros(&cl, Shape::D2, R_UINT, [64, 3, 1]);
    cl.kernel_with(source, "-cl-std=CL3.0").args(&[&image]).run_in_groups(&[64, 3], &[64, 1]);
    let wanted: Vec<_> = texels(image.size).map(|[x, y, _]| ((x + y) * 1000 + (x + 33) % 64 + y) as u32).collect();
    assert_eq!(image.read(), bytemuck::cast_slice(&wanted));
}

#[test]
fn depth_images_hold_one_float() {
    let cl = Cl::new();
    let source = "
        kernel void deepen(read_only image2d_depth_t from, write_only image2d_array_depth_t to) {
            const sampler_t between = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
            write_imagef(to, (int4)(0, 0, 0, 0), read_imagef(from, (int2)(1, 0)));
            write_imagef(to, (int4)(0, 0, 1, 0), read_imagef(from, between, (float2)(1.0f, 0.5f)));
        }";
    let format = Format(CL_DEPTH, CL_FLOAT);
    let from = Image::new(&cl, 0, Shape::D2, format, [2, 1, 1], bytemuck::cast_slice(&[2f32, 6.0]));
    let to = Image::zeros(&cl, Shape::D2Array, format, [1, 1, 2]);
    cl.kernel_with(source, "-cl-std=CL3.0").args(&[&from, &to]).run(&[1]);
    assert_eq!(to.read(), bytemuck::cast_slice(&[6f32, 4.0]));
}

#[test]
fn a_kernel_takes_as_many_images_as_the_device_says() {
    let cl = Cl::new();
    let count = cl.device_info(CL_DEVICE_MAX_READ_IMAGE_ARGS).value::<u32>();
    let parameters: String = (0..count).map(|i| format!(", read_only image1d_t image{i}")).collect();
    let reads: String = (0..count).map(|i| format!("out[{i}] = read_imageui(image{i}, 0).x;")).collect();
    let (kernel, out) = (
        cl.kernel(format!("kernel void gather(global uint *out{parameters}) {{ {reads} }}")),
        cl.zeros::<u32>(count as usize),
    );
    let images: Vec<_> = (0..count).map(|i| Image::new(&cl, 0, Shape::D1, R_UINT, [1; 3], &i.to_le_bytes())).collect();
    (1..).zip(&images).for_each(|(index, image)| _ = kernel.arg(index, image));
    kernel.arg(0, &out).run(&[1]);
    assert_eq!(out.read(), (0..count).collect::<Vec<_>>());
}

#[test]
fn a_program_may_use_more_images_than_the_device_has_descriptors() {
    let cl = Cl::new();
    let is_cpu = cl.device_info(CL_DEVICE_TYPE).value::<cl_device_type>() == CL_DEVICE_TYPE_CPU;
    let count: u32 = if is_cpu { 5000 } else { 17000 };
    let kernel = cl.kernel(
        "kernel void add(global uint *sum, read_only image1d_buffer_t a, read_only image1d_buffer_t b) {
            *sum = *sum * 3 + read_imageui(a, 0).x - 2 * read_imageui(b, 0).x;
        }",
    );
    let (sum, mut wanted) = (cl.zeros::<u32>(1), 0u32);
    let new = |value: u32| Image::new(&cl, 0, Shape::D1Buffer, R_UINT, [1; 3], &value.to_le_bytes());
    let images: Vec<_> = (0..count).map(new).collect();
    for first in (0..count).step_by(2).chain((0..400).step_by(2)) {
        kernel.args(&[&sum, &images[first as usize], &images[first as usize + 1]]).run(&[1]);
        wanted = wanted.wrapping_mul(3).wrapping_add(first).wrapping_sub(2 * (first + 1));
    }
    assert_eq!(sum.read(), [wanted]);
}

#[test]
fn launches_keep_their_order_and_their_released_images() {
    let (cl, size) = (Cl::new(), [64, 64, 1]);
    let kernel = cl.kernel(
        "kernel void shift(read_only image2d_t from, write_only image2d_t to) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(to, at, read_imageui(from, (at + 33) % 64) + 1);
        }",
    );
    let (mut latest, gate) = (Image::zeros(&cl, Shape::D2, R_UINT, size), cl.user_event());
    let mut spare = Image::zeros(&cl, Shape::D2, R_UINT, size);
    cl.marker(&[&gate]);
    for turn in 0..40 {
        kernel.args(&[&latest, &spare]).run(&size[..2]);
        std::mem::swap(&mut latest, &mut spare);
        if turn % 4 == 0 {
            spare = Image::zeros(&cl, Shape::D2, R_UINT, size);
        }
    }
    gate.set_status(CL_COMPLETE);
    assert_eq!(latest.read(), 40u32.to_le_bytes().repeat(volume(size)));
}
