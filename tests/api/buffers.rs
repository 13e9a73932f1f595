//! Making buffers and sub-buffers, and their queries.

use std::ffi::c_void;

use trefoil_tests::*;

use crate::scene::{BYTES, Scene};

fn buffer(s: &Scene, flags: cl_mem_flags, size: usize, host: *mut c_void) -> ClResult<Buffer<u8>> {
    create!(clCreateBuffer(s.context(), flags, size, host)).map(|mem| s.cl.adopt_buffer(mem))
}

fn part(s: &Scene, of: cl_mem_flags, flags: cl_mem_flags) -> ClResult<Buffer<u8>> {
    s.buffer_with(of).try_part(flags, 0..4)
}

fn region(s: &Scene, kind: cl_buffer_create_type, region: *const usize) -> ClResult<cl_mem> {
    create!(clCreateSubBuffer(s.mem(), 0, kind, region.cast()))
}

rules! { s;
    context_must_be_valid: create!(clCreateBuffer(s.queue(), 0, 4, null_mut())) => CL_INVALID_CONTEXT;
    flags_must_be_known: buffer(s, 1 << 40, 4, null_mut()) => CL_INVALID_VALUE;
    kernels_have_one_access: buffer(s, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, null_mut()) => CL_INVALID_VALUE;
    the_host_has_one_access:
        buffer(s, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4, null_mut()) => CL_INVALID_VALUE;
    used_memory_is_not_allocated:
        buffer(s, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, s.host()) => CL_INVALID_VALUE;
    used_memory_is_not_copied: buffer(s, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, s.host()) => CL_INVALID_VALUE;
    size_must_not_be_zero: buffer(s, 0, 0, null_mut()) => CL_INVALID_BUFFER_SIZE;
    size_has_a_limit: buffer(s, 0, s.cl.device_info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value::<usize>() + 1, null_mut())
        => CL_INVALID_BUFFER_SIZE;
    host_flags_need_a_pointer: buffer(s, CL_MEM_COPY_HOST_PTR, 4, null_mut()) => CL_INVALID_HOST_PTR;
    a_pointer_needs_host_flags: buffer(s, CL_MEM_ALLOC_HOST_PTR, 4, s.host()) => CL_INVALID_HOST_PTR;
    property_must_be_known:
        create!(clCreateBufferWithProperties(s.context(), [0x7777, 1, 0].as_ptr(), 0, 4, null_mut()))
        => CL_INVALID_PROPERTY;

    a_part_has_no_parts: s.buffer().part(0..8).try_part(0, 0..4) => CL_INVALID_MEM_OBJECT;
    a_part_cannot_gain_reading: part(s, CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY) => CL_INVALID_VALUE;
    a_part_cannot_gain_writing: part(s, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE) => CL_INVALID_VALUE;
    a_part_cannot_gain_host_reading: part(s, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY) => CL_INVALID_VALUE;
    a_part_cannot_gain_host_writing: part(s, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_WRITE_ONLY) => CL_INVALID_VALUE;
    a_part_takes_no_host_pointer_flags: part(s, 0, CL_MEM_ALLOC_HOST_PTR) => CL_INVALID_VALUE;
    a_part_is_a_region: region(s, 0x7777, [0, 4].as_ptr()) => CL_INVALID_VALUE;
    a_part_needs_its_region: region(s, CL_BUFFER_CREATE_TYPE_REGION, null()) => CL_INVALID_VALUE;
    a_part_lies_inside: s.buffer().try_part(0, 0..BYTES + 1) => CL_INVALID_VALUE;
    a_part_does_not_wrap: region(s, CL_BUFFER_CREATE_TYPE_REGION, [128, usize::MAX].as_ptr()) => CL_INVALID_VALUE;
    a_part_is_not_empty: s.buffer().try_part(0, 0..0) => CL_INVALID_BUFFER_SIZE;
    a_part_is_aligned: s.buffer().try_part(0, 4..8) => CL_MISALIGNED_SUB_BUFFER_OFFSET;

    retaining_needs_memory: call!(clRetainMemObject(s.queue())) => CL_INVALID_MEM_OBJECT;
    releasing_needs_memory: call!(clReleaseMemObject(s.queue())) => CL_INVALID_MEM_OBJECT;
    query_must_be_known: s.buffer().info(CL_QUEUE_DEVICE) => CL_INVALID_VALUE;
    a_buffer_is_no_pipe: info!(clGetPipeInfo(s.mem(), CL_PIPE_PACKET_SIZE)) => CL_INVALID_MEM_OBJECT;
    destructor_must_be_given: call!(clSetMemObjectDestructorCallback(s.mem(), None, null_mut())) => CL_INVALID_VALUE;
    graphics_objects_are_refused: create!(clCreateFromGLBuffer(s.context(), 0, 1)) => CL_INVALID_OPERATION;
}

#[test]
fn a_part_tells_its_place_and_what_it_inherits() {
    let scene = Scene::default();
    let whole = buffer(&scene, CL_MEM_USE_HOST_PTR | CL_MEM_HOST_READ_ONLY, BYTES, scene.host()).unwrap();
    let part = whole.try_part(CL_MEM_READ_ONLY, 256..300).unwrap();
    assert_eq!(part.info(CL_MEM_TYPE).value::<u32>(), CL_MEM_OBJECT_BUFFER);
    assert_eq!(part.info(CL_MEM_FLAGS).value::<u64>(), CL_MEM_USE_HOST_PTR | CL_MEM_HOST_READ_ONLY | CL_MEM_READ_ONLY);
    assert_eq!([CL_MEM_OFFSET, CL_MEM_SIZE].map(|name| part.info(name).value::<usize>()), [256, 44]);
    assert_eq!(part.info(CL_MEM_HOST_PTR).handle(), scene.host().wrapping_byte_add(256));
    assert_eq!(part.info(CL_MEM_ASSOCIATED_MEMOBJECT).handle(), whole.raw());
    assert_eq!(part.info(CL_MEM_CONTEXT).handle(), scene.context());
    assert_eq!(whole.info(CL_MEM_ASSOCIATED_MEMOBJECT).handle(), null_mut());
}

#[test]
fn an_empty_list_of_properties_is_given_back() {
    let scene = Scene::default();
    let mem = create!(clCreateBufferWithProperties(scene.context(), [0].as_ptr(), 0, 4, null_mut())).unwrap();
    assert_eq!(scene.cl.adopt_buffer::<u8>(mem).info(CL_MEM_PROPERTIES).values::<u64>(), [0]);
    assert!(scene.buffer().info(CL_MEM_PROPERTIES).values::<u64>().is_empty());
}
