//! Queries, and each rule of the specification broken once.

use trefoil_tests::*;

use crate::image::{Image, Shape, try_create};
use crate::texel::{Format, R_UINT, RGBA8};

#[test]
fn an_image_describes_itself() {
    let cl = Cl::new();
    let names = [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE];
    let names = [&names[..], &[CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_ROW_PITCH, CL_IMAGE_SLICE_PITCH]].concat();
    for (shape, wanted, bytes) in [
        (Shape::D1, [5, 0, 0, 0, 4, 20, 0], 20),
        (Shape::D1Buffer, [5, 0, 0, 0, 4, 20, 0], 20),
        (Shape::D1Array, [5, 0, 0, 3, 4, 20, 20], 60),
        (Shape::D2, [5, 3, 0, 0, 4, 20, 0], 60),
        (Shape::D2Buffer, [5, 3, 0, 0, 4, 32, 0], 96),
        (Shape::D2Array, [5, 3, 0, 2, 4, 20, 60], 120),
        (Shape::D3, [5, 3, 2, 0, 4, 20, 60], 120),
    ] {
        let image = Image::zeros(&cl, shape, RGBA8, shape.size([5, 3, 2]));
        let of_memory = |name| info!(clGetMemObjectInfo(image.raw(), name));
        assert_eq!(names.iter().map(|&name| image.info(name).value()).collect::<Vec<usize>>(), wanted, "{shape:?}");
        assert_eq!(image.info(CL_IMAGE_FORMAT).values::<u32>(), [CL_RGBA, CL_UNORM_INT8]);
        assert_eq!((of_memory(CL_MEM_TYPE).value(), of_memory(CL_MEM_SIZE).value::<usize>()), (shape.code(), bytes));
        let buffer = image.info(CL_IMAGE_BUFFER).handle();
        assert_eq!(buffer, of_memory(CL_MEM_ASSOCIATED_MEMOBJECT).handle());
        assert_eq!(!buffer.is_null(), matches!(shape, Shape::D1Buffer | Shape::D2Buffer));
        assert_eq!(image.info(CL_MEM_SIZE).code(), CL_INVALID_VALUE);
    }
    assert_eq!(info!(clGetImageInfo(cl.zeros::<u8>(1).raw(), CL_IMAGE_WIDTH)).code(), CL_INVALID_MEM_OBJECT);
}

#[test]
fn a_bad_descriptor_is_refused() {
    let (cl, host) = (Cl::new(), [0u8; 1024]);
    let (flat, deep, buffer) = (Shape::D2.descriptor([4, 4, 1]), Shape::D3.descriptor([4; 3]), cl.zeros::<u8>(60));
    let widest = cl.device_info(CL_DEVICE_IMAGE2D_MAX_WIDTH).value::<usize>();
    let copying = |descriptor| try_create(&cl, CL_MEM_COPY_HOST_PTR, RGBA8, descriptor, host.as_ptr()).code();
    let empty = |descriptor| try_create(&cl, 0, RGBA8, descriptor, null()).code();
    for code in [
        empty(cl_image_desc { image_type: CL_MEM_OBJECT_BUFFER, ..flat }),
        empty(cl_image_desc { num_mip_levels: 2, ..flat }),
        empty(cl_image_desc { num_samples: 2, ..flat }),
        empty(cl_image_desc { image_row_pitch: 16, ..flat }),
        empty(cl_image_desc { buffer: buffer.raw(), ..deep }),
        empty(Shape::D1Buffer.descriptor([4, 1, 1])),
        copying(cl_image_desc { image_row_pitch: 12, ..flat }),
        copying(cl_image_desc { image_row_pitch: 18, ..flat }),
        copying(cl_image_desc { image_row_pitch: usize::MAX - 3, ..flat }),
        copying(cl_image_desc { image_slice_pitch: 48, ..deep }),
        copying(cl_image_desc { image_slice_pitch: 68, ..deep }),
    ] {
        assert_eq!(code, CL_INVALID_IMAGE_DESCRIPTOR);
    }
    for width in [0, widest + 1, (1 << 32) + 1] {
        assert_eq!(empty(cl_image_desc { image_width: width, ..flat }), CL_INVALID_IMAGE_SIZE);
        assert!(cl.last_reason().contains(&width.to_string()));
    }
    assert_eq!(empty(cl_image_desc { buffer: buffer.raw(), ..flat }), CL_INVALID_IMAGE_SIZE);
    let shallow = create!(clCreateImage3D(cl.context(), 0, &RGBA8.to_c(), 4, 4, 1, 0, 0, null_mut()));
    assert_eq!(shallow.code(), CL_INVALID_IMAGE_SIZE);
}

#[test]
fn bad_formats_and_flags_are_refused() {
    let (cl, flat) = (Cl::new(), Shape::D2.descriptor([2, 2, 1]));
    let of = |format| try_create(&cl, 0, format, flat, null()).code();
    for format in [Format(0, CL_FLOAT), Format(CL_R, 0), Format(CL_RGB, CL_FLOAT), Format(CL_R, CL_UNORM_SHORT_565)] {
        assert_eq!(of(format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{format:x?}");
    }
    assert_eq!(of(Format(CL_sRGBA, CL_FLOAT)), CL_IMAGE_FORMAT_NOT_SUPPORTED);
    let deep = try_create(&cl, 0, Format(CL_DEPTH, CL_FLOAT), Shape::D3.descriptor([2; 3]), null());
    assert_eq!(deep.code(), CL_IMAGE_FORMAT_NOT_SUPPORTED);

    assert_eq!(try_create(&cl, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, RGBA8, flat, null()).code(), CL_INVALID_VALUE);
    assert_eq!(try_create(&cl, CL_MEM_USE_HOST_PTR, RGBA8, flat, null()).code(), CL_INVALID_HOST_PTR);
    assert_eq!(try_create(&cl, 0, RGBA8, flat, [0; 16].as_ptr()).code(), CL_INVALID_HOST_PTR);
    let parent = cl.buffer_with(CL_MEM_READ_ONLY, &[0u8; 16]);
    let over = cl_image_desc { buffer: parent.raw(), ..flat };
    assert_eq!(try_create(&cl, CL_MEM_READ_WRITE, RGBA8, over, null()).code(), CL_INVALID_VALUE);
}

#[test]
fn bad_commands_are_refused() {
    let (cl, host) = (Cl::new(), &mut [0u8; 256]);
    let (image, buffer) = (Image::zeros(&cl, Shape::D2, RGBA8, [4, 4, 1]), cl.zeros::<u8>(64));
    for (origin, size) in
        [([1, 0, 0], [4, 1, 1]), ([0, 0, 1], [1; 3]), ([0; 3], [1, 0, 1]), ([usize::MAX, 0, 0], [2, 1, 1])]
    {
        assert_eq!(image.try_read(origin, size, [0, 0], host).code(), CL_INVALID_VALUE);
        assert_eq!(image.try_fill(origin, size, [0; 4]).code(), CL_INVALID_VALUE);
        assert_eq!(image.try_map(CL_MAP_READ, origin, size).code(), CL_INVALID_VALUE);
        assert_eq!(image.try_copy_to(origin, size, buffer.raw(), 0).code(), CL_INVALID_VALUE);
    }
    assert_eq!(image.try_write([0; 3], image.size, [15, 0], host).code(), CL_INVALID_VALUE);
    assert_eq!(image.try_write([0; 3], image.size, [16, 64], host).code(), CL_INVALID_VALUE);
    assert_eq!(image.try_copy_from([0; 3], image.size, buffer.raw(), 1).code(), CL_INVALID_VALUE);
    assert_eq!(image.try_copy_from([0; 3], image.size, image.raw(), 0).code(), CL_INVALID_MEM_OBJECT);

    let row = Image::zeros(&cl, Shape::D1Buffer, RGBA8, [4, 1, 1]);
    assert_eq!(row.try_copy_to([0; 3], [1; 3], row.info(CL_IMAGE_BUFFER).handle(), 8).code(), CL_INVALID_MEM_OBJECT);
    let foreign = Image::zeros(&Cl::new(), Shape::D2, RGBA8, [1; 3]);
    assert_eq!(image.try_copy([0; 3], [1; 3], &foreign, [0; 3]).code(), CL_INVALID_CONTEXT);
    let hidden = Image::new(&cl, CL_MEM_HOST_WRITE_ONLY, Shape::D1, RGBA8, [1; 3], &[0; 4]);
    assert_eq!(hidden.try_read([0; 3], [1; 3], [0, 0], host).code(), CL_INVALID_OPERATION);
    assert_eq!(hidden.try_map(CL_MAP_READ, [0; 3], [1; 3]).code(), CL_INVALID_OPERATION);
}

#[test]
fn bad_arguments_are_refused() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void put(write_only image1d_t image, global int *unused, sampler_t s) { write_imageui(image, 0, (uint4)1); }",
    );
    let (image, buffer) = (Image::zeros(&cl, Shape::D1, R_UINT, [1; 3]), cl.zeros::<i32>(1));
    assert_eq!(kernel.try_arg(0, &buffer), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_arg(0, &0usize), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_arg(0, &0u32), Err(CL_INVALID_ARG_SIZE));
    assert_eq!(kernel.try_arg(0, &Image::zeros(&cl, Shape::D2, R_UINT, [1; 3])), Err(CL_INVALID_MEM_OBJECT));
    assert!(cl.last_reason().contains("takes a 1D image, not a 2D image"));
    let read_only = Image::new(&cl, CL_MEM_READ_ONLY, Shape::D1, R_UINT, [1; 3], &[0; 4]);
    assert_eq!(kernel.try_arg(0, &read_only), Err(CL_INVALID_ARG_VALUE));
    assert_eq!(kernel.try_arg(1, &image), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_arg(2, &image), Err(CL_INVALID_SAMPLER));
}

#[test]
fn a_sampler_describes_itself_and_refuses_bad_properties() {
    let cl = Cl::new();
    let with = |properties: &[u32]| {
        let properties: Vec<u64> = properties.iter().map(|&it| it.into()).collect();
        create!(clCreateSamplerWithProperties(cl.context(), properties.as_ptr()))
            .map(|handle| Owned::new(handle, function!(clReleaseSampler)))
    };
    let sampler = with(&[CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0]).unwrap();
    let query = |name| info!(clGetSamplerInfo(sampler.raw(), name));
    let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    assert_eq!(names.map(|name| query(name).value::<u32>()), [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR]);
    assert_eq!(
        query(CL_SAMPLER_PROPERTIES).values::<u64>(),
        [CL_SAMPLER_FILTER_MODE.into(), CL_FILTER_LINEAR.into(), 0]
    );
    assert_eq!((query(CL_SAMPLER_CONTEXT).handle(), query(CL_SAMPLER_REFERENCE_COUNT).value()), (cl.context(), 1u32));
    for name in names.into_iter().chain([CL_SAMPLER_CONTEXT]) {
        assert_eq!(with(&[name, 2, 0]).code(), CL_INVALID_VALUE);
    }
    assert_eq!(with(&[names[0], CL_TRUE, names[0], CL_TRUE, 0]).code(), CL_INVALID_VALUE);
}
