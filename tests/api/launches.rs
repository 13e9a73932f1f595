//! The checks on a launch.

use trefoil_tests::*;

use crate::scene::Scene;

fn launch(kernel: &Kernel, global: &[usize], local: &[usize]) -> ClResult<Event> {
    kernel.try_launch(Range { global, local, ..Range::NONE })
}

fn in_dimensions(s: &Scene, dimensions: u32, global: *const usize) -> ClResult<Event> {
    enqueue!(clEnqueueNDRangeKernel(s.queue(), s.fill().raw(), dimensions, null(), global, null()))
}

fn fixed(s: &Scene) -> Kernel {
    let kernel = s.kernel("fixed");
    kernel.args(&[s.buffer()]);
    kernel
}

fn most_items(s: &Scene) -> usize {
    s.fill().group_info(CL_KERNEL_WORK_GROUP_SIZE).value()
}

fn suggest(s: &Scene, kernel: &Kernel, global: &[usize], local: *mut usize) -> cl_int {
    let suggest = extension!(clGetKernelSuggestedLocalWorkSizeKHR: fn(cl_command_queue, cl_kernel, u32, *const usize,
        *const usize, *mut usize) -> cl_int);
    suggest(s.queue(), kernel.raw(), global.len() as u32, null(), global.as_ptr(), local)
}

rules! { s;
    queue_must_be_valid: enqueue!(clEnqueueNDRangeKernel(s.context(), s.fill().raw(), 1, null(), &1, null()))
        => CL_INVALID_COMMAND_QUEUE;
    kernel_must_be_valid:
        enqueue!(clEnqueueNDRangeKernel(s.queue(), s.mem(), 1, null(), &1, null())) => CL_INVALID_KERNEL;
    kernel_needs_the_queues_context:
        s.fill().try_launch(Range { global: &[1], on: Some(&s.other().cl), ..Range::NONE }) => CL_INVALID_CONTEXT;
    events_need_the_queues_context: s.fill().try_launch(Range { global: &[1], waits: &[&s.other().cl.marker(&[])],
        ..Range::NONE }) => CL_INVALID_CONTEXT;
    every_argument_must_be_set: launch(s.kernel("fill").arg(1, &1), &[1], &[]) => CL_INVALID_KERNEL_ARGS;
    dimensions_start_at_one: in_dimensions(s, 0, &1) => CL_INVALID_WORK_DIMENSION;
    dimensions_end_at_three: in_dimensions(s, 4, [1; 4].as_ptr()) => CL_INVALID_WORK_DIMENSION;
    global_size_may_be_null: in_dimensions(s, 1, null()) => CL_SUCCESS;
    global_size_may_be_zero: launch(s.fill(), &[4, 0], &[]) => CL_SUCCESS;
    global_size_must_be_countable: launch(s.fill(), &[1 << 32, 1 << 32], &[]) => CL_INVALID_GLOBAL_WORK_SIZE;
    offset_must_not_wrap:
        s.fill().try_launch(Range { global: &[2], offset: &[usize::MAX], ..Range::NONE }) => CL_INVALID_GLOBAL_OFFSET;
    local_size_divides_in_opencl_c_1: launch(s.fill(), &[10], &[4]) => CL_INVALID_WORK_GROUP_SIZE;
    local_size_is_not_zero: launch(s.fill(), &[4, 4], &[4, 0]) => CL_INVALID_WORK_GROUP_SIZE;
    local_size_fits_the_kernel:
        launch(s.fill(), &[most_items(s), 2], &[most_items(s), 2]) => CL_INVALID_WORK_GROUP_SIZE;
    local_size_fits_each_dimension: launch(s.fill(), &[1, 1, 1 << 20], &[1, 1, 1 << 20]) => CL_INVALID_WORK_ITEM_SIZE;
    local_size_is_the_required_one: launch(&fixed(s), &[8, 8], &[2, 4]) => CL_INVALID_WORK_GROUP_SIZE;
    required_size_counts_in_missing_dimensions: launch(&fixed(s), &[8], &[4]) => CL_INVALID_WORK_GROUP_SIZE;
    local_memory_has_a_limit: launch(s.kernel("reverse").args(&[s.buffer(), s.buffer(), &Local(1 << 24)]), &[1], &[1])
        => CL_OUT_OF_RESOURCES;

    task_needs_every_argument: enqueue!(clEnqueueTask(s.queue(), s.kernel("fill").raw())) => CL_INVALID_KERNEL_ARGS;
    task_needs_the_queues_context: enqueue!(clEnqueueTask(s.other().queue(), s.fill().raw())) => CL_INVALID_CONTEXT;
    task_is_one_work_item: enqueue!(clEnqueueTask(s.queue(), fixed(s).raw())) => CL_INVALID_WORK_GROUP_SIZE;

    suggestion_needs_every_argument: suggest(s, &s.kernel("fill"), &[4], &mut 0) => CL_INVALID_KERNEL_ARGS;
    suggestion_needs_work: suggest(s, s.fill(), &[0], &mut 0) => CL_INVALID_GLOBAL_WORK_SIZE;
    suggestion_needs_an_output: suggest(s, s.fill(), &[4], null_mut()) => CL_INVALID_VALUE;
}

#[test]
fn without_a_local_size_the_required_one_is_taken() {
    let scene = Scene::default();
    let sizes = scene.cl.zeros::<i32>(32);
    scene.kernel("fixed").args(&[&sizes]).run(&[8, 4]);
    assert_eq!(sizes.read(), [42; 32]);
}

#[test]
fn the_suggested_local_size_is_the_one_that_a_launch_gets() {
    let scene = Scene::default();
    let seen = scene.cl.zeros::<usize>(3);
    let kernel = scene.cl.kernel(
        "kernel void f(global ulong *seen) {
            if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
                for (int axis = 0; axis < 3; axis++) seen[axis] = get_local_size(axis);
        }",
    );
    for global in [&[4096][..], &[97], &[60, 35], &[7, 8, 9]] {
        let mut suggested = [1; 3];
        assert_eq!(suggest(&scene, kernel.args(&[&seen]), global, suggested.as_mut_ptr()), CL_SUCCESS);
        kernel.run(global);
        assert_eq!(seen.read(), suggested, "for {global:?}");
    }
}
