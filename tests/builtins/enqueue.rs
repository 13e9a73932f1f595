//! Device-side enqueue.

use crate::*;

const ON_DEVICE: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

fn try_queue(cl: &Cl, flags: cl_command_queue_properties, bytes: u64) -> ClResult<Owned> {
    let properties = [CL_QUEUE_PROPERTIES.into(), ON_DEVICE | flags, CL_QUEUE_SIZE.into(), bytes, 0];
    let handle = create!(clCreateCommandQueueWithProperties(cl.context(), cl.device(), properties.as_ptr()))?;
    Ok(Owned::new(handle, function!(clReleaseCommandQueue)))
}

pub fn default_queue(cl: &Cl) -> Owned {
    try_queue(cl, CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE, 1 << 16).unwrap()
}

const PRELUDE: &str = "#define Q get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL\n#define ONE ndrange_1D(1)\n";

/// What `f(global int *out)` and its descendants leave in so many zeros.
fn run(source: &str, options: &str, len: usize) -> Vec<i32> {
    let cl = Cl::new();
    let (_queue, out) = (default_queue(&cl), cl.zeros(len));
    cl.kernel_with([PRELUDE, source].concat(), options).args(&[&out]).run(&[1]);
    out.read()
}

#[test]
fn a_child_gets_its_range_its_captures_and_its_local_memory() {
    let source = "kernel void f(global int *out) {
        struct { char a; int3 b; } captured = {5, (int3)(0, 0, 100)};
        size_t offset[2] = {10, 20}, size[2] = {4, 2}, group[2] = {2, 2};
        enqueue_kernel(Q, ndrange_2D(offset, size, group), ^(local void *first, local void *second) {
            local int *xs = first, *ys = second;
            size_t own = get_local_linear_id();
            xs[own] = get_global_id(0);
            ys[own] = get_global_id(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_linear_id()] = xs[3 - own] * captured.b.z + ys[3 - own] + captured.a;
        }, 16u, 16ul);
    }";
    assert_eq!(run(source, CL3, 8), [1126, 1026, 1326, 1226, 1125, 1025, 1325, 1225]);
}

#[test]
fn launches_nest_and_reach_program_variables() {
    let source = "global int leaves;
    void split(int depth) {
        if (depth == 0) atomic_inc(&leaves);
        else enqueue_kernel(get_default_queue(), depth % 3, ndrange_1D(2), ^{ split(depth - 1); });
    }
    kernel void f(global int *out) {
        clk_event_t tree;
        enqueue_kernel(Q, ONE, 0, NULL, &tree, ^{ split(6); });
        enqueue_kernel(Q, ONE, 1, &tree, NULL, ^{ *out = leaves; });
        release_event(tree);
    }";
    assert_eq!(run(source, "-cl-std=CL2.0", 1), [64]);
}

#[test]
fn events_and_markers_order_children() {
    let source = "kernel void f(global int *out) {
        clk_event_t gate = create_user_event(), steps[2], both = CLK_NULL_EVENT;
        out[1] = is_valid_event(gate) + 2 * is_valid_event(both) + 4 * (both == CLK_NULL_EVENT);
        enqueue_kernel(Q, ONE, 1, &gate, &steps[0], ^{ *out = *out * 10 + 2; });
        enqueue_kernel(Q, ONE, 1, steps, &steps[1], ^(local void *unused) { *out = *out * 10 + 3; }, 4u);
        enqueue_marker(get_default_queue(), 2, steps, &both);
        enqueue_kernel(Q, ONE, 1, &both, NULL, ^{ *out = *out * 10 + 4; });
        enqueue_kernel(Q, ONE, ^{
            *out = 1;
            set_user_event_status(gate, CL_COMPLETE);
            release_event(gate);
        });
        release_event(steps[0]);
        release_event(steps[1]);
        release_event(both);
    }";
    assert_eq!(run(source, CL3, 2), [1234, 5]);
}

#[test]
fn a_block_reads_the_times_of_an_event_that_it_waited_for() {
    let source = "kernel void f(global int *out) {
        global ulong *times = (global ulong *)(out + 2);
        clk_event_t timed, late;
        enqueue_kernel(Q, ONE, 0, NULL, &timed, ^{ enqueue_kernel(Q, ONE, ^{ out[1] = 1; }); });
        capture_event_profiling_info(timed, CLK_PROFILING_COMMAND_EXEC_TIME, times);
        enqueue_kernel(Q, ONE, 0, NULL, &late, ^{});
        enqueue_kernel(Q, ONE, 1, &timed, NULL, ^{
            capture_event_profiling_info(late, CLK_PROFILING_COMMAND_EXEC_TIME, times + 2);
            out[0] = 0 < times[0] && times[0] < times[1] && 0 < times[2] && times[2] == times[3];
            release_event(late);
        });
        release_event(timed);
    }";
    assert_eq!(run(source, CL3, 10)[..2], [1, 1]);
}

#[test]
fn released_events_are_used_again() {
    let source = "kernel void f(global int *out) {
        for (int i = 0; i < 10000; i++) {
            clk_event_t event = create_user_event();
            out[0] += is_valid_event(event);
            release_event(event);
        }
        while (is_valid_event(create_user_event())) out[1]++;
    }";
    assert_eq!(run(source, CL3, 2), [10000, Cl::new().device_info(CL_DEVICE_MAX_ON_DEVICE_EVENTS).value()]);
}

#[test]
fn refusals_have_their_reasons_with_the_debug_option_and_lose_no_accepted_block() {
    let source = "kernel void f(global int *out) {
        void (^count)(void) = ^{ atomic_dec(out); };
        clk_event_t none = CLK_NULL_EVENT;
        out[1] = enqueue_kernel(CLK_NULL_QUEUE, 0, ONE, count);
        out[2] = enqueue_kernel(Q, ndrange_1D(1 << 20, get_kernel_work_group_size(count) + 1), count);
        out[3] = enqueue_kernel(Q, ONE, 1, &none, NULL, count);
        out[4] = enqueue_kernel(Q, ONE, ^(local void *p) {}, 0u);
        out[5] = enqueue_kernel(Q, ONE, ^(local void *p) {}, 1u << 30);
        while ((out[6] = enqueue_kernel(Q, ONE, count)) == CLK_SUCCESS) out[0]++, out[7] = 1;
    }";
    assert_eq!(run(source, "-cl-std=CL3.0 -g", 8), [0, -102, -160, -57, -51, -5, -161, 1]);
    assert_eq!(run(source, CL3, 8), [0, -101, -101, -101, -101, -101, -101, 1]);
}

#[test]
fn a_parent_completes_after_its_children_on_any_queue_and_from_a_binary() {
    let source = "kernel void f(queue_t queue, global int *in, global int *out) {
        enqueue_kernel(queue, 0, ndrange_1D(2), ^{
            size_t i = get_global_id(0);
            enqueue_kernel(queue, 0, ndrange_1D(1), ^{ out[i] += in[i] + (get_default_queue() == CLK_NULL_QUEUE); });
        });
    }";
    let cl = Cl::new();
    let program = cl.program_from_binary(&cl.build(source, CL3).binary()).unwrap();
    program.try_build("").unwrap();
    assert_eq!(program.info(CL_PROGRAM_KERNEL_NAMES).text(), "f");
    let (gate, out) = (cl.user_event(), cl.zeros::<i32>(2));
    let done = {
        let (queue, input, kernel) = (try_queue(&cl, 0, 4096).unwrap(), cl.buffer(&[10, 20]), program.kernel("f"));
        kernel.args(&[&queue, &input, &out]).launch(Range { global: &[3], waits: &[&gate], ..Range::NONE })
    };
    drop(program);
    gate.set_status(CL_COMPLETE);
    done.wait();
    assert_eq!(out.read_on(&cl.with_queue(0)), [33, 63]);
}

#[test]
fn blocks_pass_on_images_and_samplers() {
    let source = "kernel void f(read_only image2d_t image, sampler_t sampler, global int *out) {
        char column = 5;
        enqueue_kernel(Q, ONE, ^{
            out[0] = get_image_width(image);
            enqueue_kernel(Q, ONE, ^{ out[1] = read_imagei(image, sampler, (int2)(column, 0)).x; });
        });
    }";
    let cl = Cl::new();
    if !cl.has_images() {
        return assert!(cl.try_build([PRELUDE, source].concat(), CL3).is_err());
    }
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 };
    let (flags, mut texels) = (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, [7, 8, 9]);
    let image = create!(clCreateImage2D(cl.context(), flags, &format, 3, 1, 0, texels.as_mut_ptr().cast()));
    let sampler = create!(clCreateSampler(cl.context(), CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST));
    let image = Owned::new(image.unwrap(), function!(clReleaseMemObject));
    let sampler = Owned::new(sampler.unwrap(), function!(clReleaseSampler));
    let (_queue, out) = (default_queue(&cl), cl.zeros::<i32>(2));
    cl.kernel_with([PRELUDE, source].concat(), CL3).args(&[&image, &sampler, &out]).run(&[1]);
    assert_eq!(out.read(), [3, 9]);
}

#[test]
fn a_child_that_can_never_start_fails_its_parent() {
    let source = "kernel void f(global int *out, int status) {
        clk_event_t gate = create_user_event();
        enqueue_kernel(Q, ONE, 1, &gate, NULL, ^{ *out = 1; });
        if (status) set_user_event_status(gate, status);
    }";
    let cl = Cl::new();
    let (_queue, out, kernel) =
        (default_queue(&cl), cl.zeros::<i32>(1), cl.kernel_with([PRELUDE, source].concat(), CL3));
    for (status, reason) in [(0, "nothing will complete"), (-1, "terminated")] {
        let parent = kernel.args(&[&out, &status]).launch(Range { global: &[1], ..Range::NONE });
        assert_eq!(out.read(), [0]);
        assert!(cl.last_reason().contains(reason) && parent.status() < 0);
    }
}

#[test]
fn misuse_fails_the_build_with_a_diagnostic() {
    let cases = [
        ("enqueue_kernel(Q, ONE, ^(local int *p) {}, 4u)", "'local void*'"),
        ("get_kernel_work_group_size(^(global void *p) {})", "'local void*'"),
        ("get_kernel_preferred_work_group_size_multiple(^(int n) {})", "'local void*'"),
        ("enqueue_kernel(Q, ONE, ^(local void *p) {}, 4u, 4u)", "mismatch in number of block parameters"),
        ("enqueue_kernel(Q, ONE, ^(local void *p) {}, 4.0f)", "integer type"),
        ("enqueue_kernel(Q, ONE, ^(local void *p, local void *q) {}, 4u)", "mismatch in number of block parameters"),
        ("enqueue_kernel(Q, ONE, 0, NULL, NULL, ^(global void *p) {}, 4u)", "'local void*'"),
        ("enqueue_kernel(Q, ONE, 0, NULL, NULL, ^(local void *p) {}, 4.0f)", "integer type"),
    ];
    for (call, diagnostic) in cases {
        let log = compile_error(&format!("{PRELUDE}kernel void f(void) {{ {call}; }}"));
        assert!(log.contains(diagnostic) && log.contains(":3:"), "{call}: {log}");
    }
    // Clang lets this one pass.
    let call = "enqueue_kernel(Q, ONE, 0, NULL, NULL, ^(local void *p) {})";
    let log = compile_error(&format!("{PRELUDE}kernel void f(void) {{ {call}; }}"));
    assert!(log.contains("mismatch in number of block parameters"), "{log}");
}

#[test]
fn there_is_one_default_queue_and_the_host_cannot_use_it() {
    let cl = Cl::new();
    let current = || info!(clGetCommandQueueInfo(cl.queue(), CL_QUEUE_DEVICE_DEFAULT)).value::<usize>();
    assert_eq!(current(), 0);
    let (first, again, other) = (default_queue(&cl), default_queue(&cl), try_queue(&cl, 0, 4096).unwrap());
    assert_eq!([again.raw() as usize, current()], [first.raw() as usize; 2]);
    assert_eq!(info!(clGetCommandQueueInfo(other.raw(), CL_QUEUE_SIZE)).value::<u32>(), 4096);

    assert_eq!(call!(clSetDefaultDeviceCommandQueue(cl.context(), cl.device(), cl.queue())), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(call!(clSetDefaultDeviceCommandQueue(cl.context(), cl.device(), other.raw())), CL_SUCCESS);
    assert_eq!(current(), other.raw() as usize);
    assert_eq!(enqueue!(clEnqueueMarkerWithWaitList(other.raw())).code(), CL_INVALID_COMMAND_QUEUE);

    let largest: u32 = cl.device_info(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE).value();
    assert_eq!(try_queue(&cl, 0, u64::from(largest) + 1).code(), CL_INVALID_VALUE);
    let kernel = cl.kernel_with("kernel void f(queue_t q) {}", CL3);
    assert_eq!(kernel.try_arg(0, &(cl.queue() as usize)).code(), CL_INVALID_DEVICE_QUEUE);
}

#[test]
fn a_queue_of_the_preferred_size_takes_a_launch_from_each_of_many_work_items() {
    const ITEMS: usize = 10_000;
    let cl = Cl::new();
    let preferred: u32 = cl.device_info(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE).value();
    let _queue = try_queue(&cl, CL_QUEUE_ON_DEVICE_DEFAULT, preferred.into()).unwrap();
    let source =
        "kernel void f(global int *out) { int at = get_global_id(0); enqueue_kernel(Q, ONE, ^{ out[at] = at + 1; }); }";
    let out = cl.zeros::<i32>(ITEMS);
    cl.kernel_with([PRELUDE, source].concat(), CL3).args(&[&out]).run(&[ITEMS]);
    assert_eq!(out.read(), Vec::from_iter(1..=ITEMS as i32));
}

#[test]
fn a_queue_compares_with_zero() {
    let source = "kernel void f(global int *out) {
        queue_t none = 0, some = get_default_queue();
        out[0] = none == 0, out[1] = 0 == some, out[2] = some != 0;
        enqueue_kernel(Q, ONE, ^{ int has_queue = get_default_queue() != 0; out[3] = has_queue; });
    }";
    assert_eq!(run(source, CL3, 4), [1, 0, 1, 1]);
}
