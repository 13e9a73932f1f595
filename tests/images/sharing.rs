//! Images that share their texels with a buffer, another image or another queue.

use std::ffi::c_void;
use std::sync::mpsc;
use std::time::Duration;

use trefoil_tests::*;

use crate::image::{Image, Shape, Triple, try_create};
use crate::texel::{Format, R_UINT, RGBA8};

fn over(cl: &Cl, parent: cl_mem, format: Format, size: Triple, image_row_pitch: usize) -> ClResult<Image> {
    let descriptor = cl_image_desc { buffer: parent, image_row_pitch, ..Shape::D2.descriptor(size) };
    let handle = try_create(cl, 0, format, descriptor, null())?;
    Ok(Image { handle, cl: cl.clone(), shape: Shape::D2, format, size })
}

#[test]
fn an_image_and_its_sub_buffer_see_each_others_writes() {
    let cl = Cl::new();
    let program = cl.build(
        "kernel void increment(global uint *words) { words[get_global_id(0)]++; }
        kernel void twice(read_write image2d_t image) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(image, at, 2 * read_imageui(image, at));
        }",
        "-cl-std=CL3.0",
    );
    let (increment, twice, buffer) = (program.kernel("increment"), program.kernel("twice"), cl.zeros::<u32>(48));
    let image = over(&cl, buffer.part(32..40).raw(), R_UINT, [3, 2, 1], 16).unwrap();
    for _ in 0..3 {
        increment.args(&[&buffer]).run(&[48]);
        // The grid is wider and higher than the image, and the bytes around its rows must stay.
        twice.args(&[&image]).run(&[5, 4]);
    }
    assert_eq!(buffer.read(), [&[3; 32][..], &[14, 14, 14, 3, 14, 14, 14, 3], &[3; 8]].concat());
}

#[test]
fn an_srgb_view_shares_the_texels_of_a_linear_image() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void grey(write_only image2d_t image) { write_imagef(image, (int2)0, (float4)(0.5f, 0.0f, 1.0f, 0.2f)); }",
    );
    for shape in [Shape::D2, Shape::D2Buffer] {
        let linear = Image::zeros(&cl, shape, RGBA8, [1; 3]);
        let view = over(&cl, linear.raw(), Format(CL_sRGBA, CL_UNORM_INT8), [1; 3], 0).unwrap();
        kernel.args(&[&view]).run(&[1]);
        assert_eq!(linear.read(), [188, 0, 255, 51]);
        assert_eq!(linear.try_copy([0; 3], [1; 3], &view, [0; 3]).code(), CL_IMAGE_FORMAT_MISMATCH);
        assert_eq!(over(&cl, linear.raw(), RGBA8, [2, 1, 1], 0).code(), CL_INVALID_IMAGE_DESCRIPTOR);
        let reordered = over(&cl, linear.raw(), Format(CL_BGRA, CL_UNORM_INT8), [1; 3], 0);
        assert_eq!(reordered.code(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    }
}

#[test]
fn queues_and_devices_pass_an_image_along() {
    with_all_devices(|first, all| {
        let kernel = first.kernel_with(
            "kernel void triple(read_write image1d_t image) { write_imageui(image, 1, 3 * read_imageui(image, 1)); }",
            "-cl-std=CL3.0",
        );
        let (image, mut wanted) = (Image::zeros(first, Shape::D1, R_UINT, [2, 1, 1]), 1u32);
        let mut latest = image.try_fill([0; 3], image.size, [1; 4]).unwrap();
        for &device in all.iter().cycle().take(6) {
            let on = first.with_queue_on(device, 0);
            latest =
                kernel.args(&[&image]).launch(Range { global: &[1], waits: &[&latest], on: Some(&on), ..Range::NONE });
            wanted *= 3;
        }
        latest.wait();
        assert_eq!(image.read(), bytemuck::cast_slice(&[1, wanted]));
    });
}

#[test]
fn a_destructor_runs_after_the_last_command() {
    extern "C" fn tell(_: cl_mem, sender: *mut c_void) {
        // SAFETY: the test leaks one box for each callback.
        unsafe { Box::from_raw(sender.cast::<mpsc::Sender<()>>()) }.send(()).unwrap();
    }
    let cl = Cl::new();
    for shape in [Shape::D2, Shape::D2Buffer] {
        let (image, gate, (sender, destroyed)) =
            (Image::zeros(&cl, shape, RGBA8, [4, 4, 1]), cl.user_event(), mpsc::channel::<()>());
        let sender = Box::into_raw(Box::new(sender)).cast();
        check(call!(clSetMemObjectDestructorCallback(image.raw(), Some(tell), sender))).unwrap();
        cl.marker(&[&gate]);
        image.try_fill([0; 3], image.size, [0; 4]).unwrap();
        drop(image);
        assert!(destroyed.try_recv().is_err());
        gate.set_status(CL_COMPLETE);
        cl.finish();
        destroyed.recv_timeout(Duration::from_secs(60)).expect("the destructor");
    }
}
