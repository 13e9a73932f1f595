//! Reading, writing, copying, filling, mapping and migrating buffers.

use std::ffi::c_void;

use trefoil_tests::*;

use crate::scene::{BYTES, Scene};

fn read(s: &Scene, mem: cl_mem, offset: usize, size: usize) -> ClResult<Event> {
    enqueue!(clEnqueueReadBuffer(s.queue(), mem, CL_TRUE, offset, size, s.host()))
}

fn write(s: &Scene, mem: cl_mem, offset: usize, size: usize) -> ClResult<Event> {
    enqueue!(clEnqueueWriteBuffer(s.queue(), mem, CL_TRUE, offset, size, s.host()))
}

fn copy(s: &Scene, from: (cl_mem, usize), to: (cl_mem, usize), size: usize) -> ClResult<Event> {
    enqueue!(clEnqueueCopyBuffer(s.queue(), from.0, to.0, from.1, to.1, size))
}

fn fill(s: &Scene, pattern_size: usize, offset: usize, size: usize) -> ClResult<Event> {
    enqueue!(clEnqueueFillBuffer(s.queue(), s.mem(), s.host(), pattern_size, offset, size))
}

fn map(s: &Scene, mem: cl_mem, flags: cl_map_flags, offset: usize, size: usize) -> ClResult<*mut c_void> {
    create!(clEnqueueMapBuffer(s.queue(), mem, CL_TRUE, flags, offset, size, 0, null(), null_mut()))
}

/// One side of a rectangle's copy: an origin, and the pitches of rows and slices.
struct Side([usize; 3], usize, usize);

const PACKED: Side = Side([0; 3], 0, 0);
const CUBE: [usize; 3] = [4, 4, 4];

fn read_rect(s: &Scene, mem: cl_mem, from: Side, to: Side, region: [usize; 3]) -> ClResult<Event> {
    let (a, b, region) = (from.0.as_ptr(), to.0.as_ptr(), region.as_ptr());
    enqueue!(clEnqueueReadBufferRect(s.queue(), mem, CL_TRUE, a, b, region, from.1, from.2, to.1, to.2, s.host()))
}

fn write_rect(s: &Scene, mem: cl_mem, origin: *const usize, host: *mut c_void) -> ClResult<Event> {
    enqueue!(clEnqueueWriteBufferRect(
        s.queue(),
        mem,
        CL_TRUE,
        origin,
        [0; 3].as_ptr(),
        CUBE.as_ptr(),
        0,
        0,
        0,
        0,
        host
    ))
}

fn copy_rect(s: &Scene, target: cl_mem, from: Side, to: Side) -> ClResult<Event> {
    let (a, b, region) = (from.0.as_ptr(), to.0.as_ptr(), CUBE.as_ptr());
    enqueue!(clEnqueueCopyBufferRect(s.queue(), s.mem(), target, a, b, region, from.1, from.2, to.1, to.2))
}

rules! { s;
    read_needs_a_queue: enqueue!(clEnqueueReadBuffer(s.context(), s.mem(), CL_TRUE, 0, 4, s.host()))
        => CL_INVALID_COMMAND_QUEUE;
    read_needs_a_buffer: read(s, s.host(), 0, 4) => CL_INVALID_MEM_OBJECT;
    read_needs_one_context: read(s, s.other().mem(), 0, 4) => CL_INVALID_CONTEXT;
    read_stays_inside: read(s, s.mem(), 1, BYTES) => CL_INVALID_VALUE;
    read_does_not_wrap: read(s, s.mem(), usize::MAX, 2) => CL_INVALID_VALUE;
    read_stays_inside_a_part: read(s, s.buffer().part(0..8).raw(), 0, 9) => CL_INVALID_VALUE;
    read_needs_a_pointer:
        enqueue!(clEnqueueReadBuffer(s.queue(), s.mem(), CL_TRUE, 0, 4, null_mut())) => CL_INVALID_VALUE;
    read_needs_host_access: read(s, s.buffer_with(CL_MEM_HOST_WRITE_ONLY).raw(), 0, 4) => CL_INVALID_OPERATION;
    read_reports_a_failed_wait: enqueue!(clEnqueueReadBuffer(s.queue(), s.mem(), CL_TRUE, 0, 4, s.host()),
        &[&s.failed_event()]) => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    read_may_be_empty: read(s, s.mem(), BYTES, 0) => CL_SUCCESS;
    write_stays_inside: write(s, s.mem(), BYTES, 1) => CL_INVALID_VALUE;
    write_needs_host_access: write(s, s.buffer_with(CL_MEM_HOST_READ_ONLY).raw(), 0, 4) => CL_INVALID_OPERATION;

    rect_is_not_empty: read_rect(s, s.mem(), PACKED, PACKED, [4, 0, 1]) => CL_INVALID_VALUE;
    rect_stays_inside: read_rect(s, s.mem(), Side([1, 0, 60], 0, 0), PACKED, CUBE) => CL_INVALID_VALUE;
    rect_may_end_at_the_end: read_rect(s, s.mem(), Side([0, 0, 60], 0, 0), PACKED, CUBE) => CL_SUCCESS;
    rect_does_not_wrap: read_rect(s, s.mem(), Side([0, 0, 1 << 60], 0, 0), PACKED, CUBE) => CL_INVALID_VALUE;
    buffer_rows_do_not_overlap: read_rect(s, s.mem(), Side([0; 3], 3, 0), PACKED, CUBE) => CL_INVALID_VALUE;
    buffer_slices_do_not_overlap: read_rect(s, s.mem(), Side([0; 3], 4, 12), PACKED, CUBE) => CL_INVALID_VALUE;
    buffer_slices_are_whole_rows: read_rect(s, s.mem(), Side([0; 3], 4, 17), PACKED, CUBE) => CL_INVALID_VALUE;
    host_rows_do_not_overlap: read_rect(s, s.mem(), PACKED, Side([0; 3], 3, 0), CUBE) => CL_INVALID_VALUE;
    host_slices_do_not_overlap: read_rect(s, s.mem(), PACKED, Side([0; 3], 4, 12), CUBE) => CL_INVALID_VALUE;
    host_slices_are_whole_rows: read_rect(s, s.mem(), PACKED, Side([0; 3], 4, 17), CUBE) => CL_INVALID_VALUE;
    rect_needs_an_origin: write_rect(s, s.mem(), null(), s.host()) => CL_INVALID_VALUE;
    rect_needs_a_pointer: write_rect(s, s.mem(), [0; 3].as_ptr(), null_mut()) => CL_INVALID_VALUE;
    rect_needs_host_access:
        write_rect(s, s.buffer_with(CL_MEM_HOST_NO_ACCESS).raw(), [0; 3].as_ptr(), s.host()) => CL_INVALID_OPERATION;

    copy_needs_one_context: copy(s, (s.mem(), 0), (s.other().mem(), 0), 4) => CL_INVALID_CONTEXT;
    copy_needs_buffers: copy(s, (s.mem(), 0), (null_mut(), 0), 4) => CL_INVALID_MEM_OBJECT;
    copy_reads_inside: copy(s, (s.mem(), BYTES - 3), (s.mem(), 0), 4) => CL_INVALID_VALUE;
    copy_writes_inside: copy(s, (s.mem(), 0), (s.mem(), BYTES - 3), 4) => CL_INVALID_VALUE;
    copy_does_not_overlap: copy(s, (s.mem(), 0), (s.mem(), 3), 4) => CL_MEM_COPY_OVERLAP;
    copy_does_not_overlap_through_parts:
        copy(s, (s.buffer().part(0..256).raw(), 128), (s.buffer().part(128..256).raw(), 3), 4) => CL_MEM_COPY_OVERLAP;
    copied_rects_write_inside:
        copy_rect(s, s.buffer_with(0).raw(), PACKED, Side([0, 0, 61], 0, 0)) => CL_INVALID_VALUE;
    copied_rects_do_not_overlap:
        copy_rect(s, s.mem(), Side([0; 3], 8, 0), Side([3, 3, 3], 8, 0)) => CL_MEM_COPY_OVERLAP;
    copied_rects_may_interleave: copy_rect(s, s.mem(), Side([0; 3], 8, 0), Side([4, 0, 0], 8, 0)) => CL_SUCCESS;
    one_buffer_has_one_row_pitch:
        copy_rect(s, s.mem(), Side([0; 3], 4, 32), Side([0, 0, 8], 8, 32)) => CL_INVALID_VALUE;
    one_buffer_has_one_slice_pitch: copy_rect(s, s.mem(), PACKED, Side([0, 0, 8], 4, 32)) => CL_INVALID_VALUE;

    fill_stays_inside: fill(s, 4, 4, BYTES) => CL_INVALID_VALUE;
    fill_needs_a_pattern: enqueue!(clEnqueueFillBuffer(s.queue(), s.mem(), null(), 4, 0, 4)) => CL_INVALID_VALUE;
    pattern_is_not_empty: fill(s, 0, 0, 4) => CL_INVALID_VALUE;
    pattern_is_a_power_of_two: fill(s, 3, 0, 6) => CL_INVALID_VALUE;
    pattern_has_a_limit: fill(s, 256, 0, 256) => CL_INVALID_VALUE;
    fill_starts_at_a_whole_pattern: fill(s, 4, 2, 4) => CL_INVALID_VALUE;
    fill_ends_at_a_whole_pattern: fill(s, 4, 0, 6) => CL_INVALID_VALUE;

    map_stays_inside: map(s, s.mem(), CL_MAP_READ, 1, BYTES) => CL_INVALID_VALUE;
    map_is_not_empty: map(s, s.mem(), CL_MAP_READ, 0, 0) => CL_INVALID_VALUE;
    map_needs_one_context: map(s, s.other().mem(), CL_MAP_READ, 0, 4) => CL_INVALID_CONTEXT;
    map_flags_must_be_known: map(s, s.mem(), 1 << 9, 0, 4) => CL_INVALID_VALUE;
    map_cannot_read_and_invalidate:
        map(s, s.mem(), CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 4) => CL_INVALID_VALUE;
    map_needs_host_reading:
        map(s, s.buffer_with(CL_MEM_HOST_WRITE_ONLY).raw(), CL_MAP_READ, 0, 4) => CL_INVALID_OPERATION;
    map_needs_host_writing: map(s, s.buffer_with(CL_MEM_HOST_READ_ONLY).raw(), CL_MAP_WRITE_INVALIDATE_REGION, 0, 4)
        => CL_INVALID_OPERATION;
    unmap_needs_a_mapping: enqueue!(clEnqueueUnmapMemObject(s.queue(), s.mem(), s.host())) => CL_INVALID_VALUE;
    unmap_needs_one_context:
        enqueue!(clEnqueueUnmapMemObject(s.queue(), s.other().mem(), s.host())) => CL_INVALID_CONTEXT;

    migration_needs_objects: enqueue!(clEnqueueMigrateMemObjects(s.queue(), 0, null(), 0)) => CL_INVALID_VALUE;
    migration_needs_memory: enqueue!(clEnqueueMigrateMemObjects(s.queue(), 1, &s.queue(), 0)) => CL_INVALID_MEM_OBJECT;
    migration_needs_one_context:
        enqueue!(clEnqueueMigrateMemObjects(s.queue(), 1, &s.other().mem(), 0)) => CL_INVALID_CONTEXT;
    migration_flags_must_be_known: enqueue!(clEnqueueMigrateMemObjects(s.queue(), 1, &s.mem(), 4)) => CL_INVALID_VALUE;
}

#[test]
fn a_map_that_fails_leaves_no_mapping_and_an_unmap_that_fails_leaves_it_open() {
    let scene = Scene::default();
    let (queue, mem, failed) = (scene.queue(), scene.mem(), scene.failed_event());
    let count = || scene.buffer().info(CL_MEM_MAP_COUNT).value::<u32>();
    let mapped = map(&scene, mem, CL_MAP_WRITE, 0, 4).unwrap();
    assert_eq!(call!(clEnqueueUnmapMemObject(queue, mem, mapped, 1, null(), null_mut())), CL_INVALID_EVENT_WAIT_LIST);
    assert_eq!(count(), 1);
    enqueue!(clEnqueueUnmapMemObject(queue, mem, mapped)).unwrap().wait();
    let mapped = create!(clEnqueueMapBuffer(queue, mem, CL_TRUE, CL_MAP_READ, 0, 4, 1, &failed.raw(), null_mut()));
    assert_eq!(mapped, Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
    assert_eq!(count(), 0);
}

#[test]
fn a_map_without_flags_reads_and_writes() {
    let scene = Scene::default();
    let buffer = scene.cl.buffer(&[20u8]);
    let mapped = map(&scene, buffer.raw(), 0, 0, 1).unwrap();
    // SAFETY: the byte is mapped.
    unsafe { *mapped.cast::<u8>() += 1 };
    enqueue!(clEnqueueUnmapMemObject(scene.queue(), buffer.raw(), mapped)).unwrap();
    assert_eq!(buffer.read(), [21]);
}
