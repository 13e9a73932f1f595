//! `cl_khr_command_buffer` and its mutable dispatch.

use std::ffi::c_void;

use trefoil_tests::*;

use crate::scene::Scene;

const MUTABLE: &[u64] = &[CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR, 0];
/// Enough for a command buffer to be recorded, enqueued plainly, and recorded again.
const RUNS: u32 = 12;

const STEP: &str = "kernel void step(global const uint *from, global uint *to, uint salt) {
    size_t i = get_global_id(0);
    to[i] = from[(i + 1) % 8] * 3 + salt;
}";

fn step(from: &[u32], salt: u32) -> Vec<u32> {
    (0..8).map(|i| from[(i + 1) % 8].wrapping_mul(3).wrapping_add(salt)).collect()
}

fn fresh(s: &Scene) -> CommandBuffer {
    s.cl.command_buffer(&[0])
}

fn finalised(s: &Scene) -> CommandBuffer {
    let buffer = fresh(s);
    buffer.finalise();
    buffer
}

fn barrier(buffer: &CommandBuffer, queue: cl_command_queue, waits: &[u32], handle: *mut *mut c_void) -> cl_int {
    let record = extension!(clCommandBarrierWithWaitListKHR:
        fn(*mut c_void, cl_command_queue, *const u64, u32, *const u32, *mut u32, *mut *mut c_void) -> cl_int);
    let list = if waits.is_empty() { null() } else { waits.as_ptr() };
    record(buffer.raw(), queue, null(), waits.len() as u32, list, null_mut(), handle)
}

fn copy(buffer: &CommandBuffer, from: cl_mem, to: cl_mem, size: usize) -> cl_int {
    let record = extension!(clCommandCopyBufferKHR: fn(*mut c_void, cl_command_queue, *const u64, cl_mem, cl_mem,
        usize, usize, usize, u32, *const u32, *mut u32, *mut *mut c_void) -> cl_int);
    record(buffer.raw(), null_mut(), null(), from, to, 0, 0, size, 0, null(), null_mut(), null_mut())
}

fn config(command: *mut c_void) -> cl_mutable_dispatch_config_khr {
    // SAFETY: its fields are numbers and pointers.
    cl_mutable_dispatch_config_khr { command, ..unsafe { std::mem::zeroed() } }
}

fn argument<T>(index: u32, value: &T) -> cl_mutable_dispatch_arg_khr {
    cl_mutable_dispatch_arg_khr {
        arg_index: index,
        arg_size: size_of::<T>(),
        arg_value: std::ptr::from_ref(value).cast(),
    }
}

fn update(buffer: &CommandBuffer, configs: &[cl_mutable_dispatch_config_khr]) -> cl_int {
    let update = extension!(clUpdateMutableCommandsKHR:
        fn(*mut c_void, u32, *const u32, *const *const cl_mutable_dispatch_config_khr) -> cl_int);
    let pointers: Vec<_> = configs.iter().map(std::ptr::from_ref).collect();
    let types = vec![CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR; configs.len()];
    update(buffer.raw(), configs.len() as u32, types.as_ptr(), pointers.as_ptr())
}

/// Records `fill` over 8 items in groups of 4, and then tries a change.
fn change(
    s: &Scene,
    of_buffer: &[u64],
    of_launch: &[u64],
    edit: impl Fn(&mut cl_mutable_dispatch_config_khr),
) -> cl_int {
    let buffer = s.cl.command_buffer(of_buffer);
    let mut config = config(buffer.try_launch(s.fill(), &[8], &[4], of_launch).unwrap());
    buffer.finalise();
    edit(&mut config);
    update(&buffer, &[config])
}

rules! { s;
    property_must_be_known: s.cl.try_command_buffer(&[0x7777, 0, 0]) => CL_INVALID_VALUE;
    flags_must_be_known: s.cl.try_command_buffer(&[CL_COMMAND_BUFFER_FLAGS_KHR, 1 << 9, 0]) => CL_INVALID_VALUE;
    recording_takes_no_queue: barrier(&fresh(s), s.queue(), &[], null_mut()) => CL_INVALID_COMMAND_QUEUE;
    recording_ends_when_finalised: barrier(&finalised(s), null_mut(), &[], null_mut()) => CL_INVALID_OPERATION;
    sync_points_must_exist: barrier(&fresh(s), null_mut(), &[1], null_mut()) => -1139;
    only_launches_have_handles: barrier(&fresh(s), null_mut(), &[], &mut null_mut()) => CL_INVALID_VALUE;
    a_copy_is_checked_as_if_enqueued: copy(&fresh(s), s.mem(), s.mem(), 4) => CL_MEM_COPY_OVERLAP;
    a_launch_needs_one_context: fresh(s).try_launch(s.other().fill(), &[1], &[], &[0]) => CL_INVALID_CONTEXT;
    a_launch_needs_its_arguments: fresh(s).try_launch(&s.kernel("fill"), &[1], &[], &[0]) => CL_INVALID_KERNEL_ARGS;
    a_promise_needs_a_local_size:
        fresh(s).try_launch(s.fill(), &[1], &[], &[CL_MUTABLE_DISPATCH_ASSERTS_KHR, 1, 0]) => CL_INVALID_VALUE;
    enqueuing_needs_finalising: fresh(s).try_enqueue(&s.cl, &[]) => CL_INVALID_OPERATION;
    enqueuing_needs_one_context: finalised(s).try_enqueue(&s.other().cl, &[]) => CL_INVALID_CONTEXT;
    an_empty_one_runs: finalised(s).try_enqueue(&s.cl, &[]).unwrap().try_wait() => CL_SUCCESS;
    updates_need_a_mutable_buffer: change(s, &[0], &[0], |_| ()) => CL_INVALID_OPERATION;
    updates_need_a_command: change(s, MUTABLE, &[0], |it| it.command = s.mem()) => CL_INVALID_MUTABLE_COMMAND_KHR;
    updates_keep_the_dimensions: change(s, MUTABLE, &[0], |it| it.work_dim = 2) => CL_INVALID_OPERATION;
    updates_keep_groups_uniform: change(s, MUTABLE, &[0], |it| it.global_work_size = &7) => CL_INVALID_OPERATION;
    updates_touch_only_updatable_fields: change(s, MUTABLE, &[CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, 0, 0],
        |it| it.global_work_size = &4) => CL_INVALID_OPERATION;
    updates_need_their_arrays: change(s, MUTABLE, &[0], |it| it.num_args = 1) => CL_INVALID_VALUE;
}

#[test]
fn random_lists_match_a_sequential_model_on_every_run() {
    let cl = Cl::new();
    let (kernel, other_queue) = (cl.kernel(STEP), cl.with_queue(CL_QUEUE_PROFILING_ENABLE));
    let mut random = fastrand::Rng::with_seed(1);
    for length in [1, 2, 9, 100] {
        let mut model: Vec<Vec<u32>> = (0..4).map(|_| (0..8).map(|_| random.u32(..)).collect()).collect();
        let buffers: Vec<_> = model.iter().map(|data| cl.buffer(data)).collect();
        let list = cl.command_buffer(&[0]);
        let mut record = |_| {
            let from = random.usize(..4);
            let (to, salt) = ((from + random.usize(1..4)) % 4, (random.u8(..8) > 0).then(|| random.u32(..)));
            match salt {
                Some(salt) => list.launch(kernel.args(&[&buffers[from], &buffers[to], &salt]), &[8]),
                None => assert_eq!(copy(&list, buffers[from].raw(), buffers[to].raw(), 32), CL_SUCCESS),
            }
            (from, to, salt)
        };
        let steps: Vec<_> = (0..length).map(&mut record).collect();
        list.finalise();
        let mut last = cl.marker(&[]);
        for run in 0..RUNS {
            last = list.try_enqueue(if run % 5 == 4 { &other_queue } else { &cl }, &[&last]).unwrap();
            for &(from, to, salt) in &steps {
                model[to] = salt.map_or(model[from].clone(), |salt| step(&model[from], salt));
            }
        }
        drop(list);
        assert_eq!(last.info(CL_EVENT_COMMAND_TYPE).value::<u32>(), CL_COMMAND_COMMAND_BUFFER_KHR);
        assert_eq!(buffers.iter().map(Buffer::read).collect::<Vec<_>>(), model, "with {length} commands");
    }
}

#[test]
fn a_replay_is_ordered_with_the_commands_around_it() {
    let cl = Cl::new();
    let (kernel, buffers, list) = (cl.kernel(STEP), [(); 3].map(|()| cl.zeros::<u32>(8)), cl.command_buffer(&[0]));
    list.launch(kernel.args(&[&buffers[1], &buffers[2], &1]), &[8]);
    list.finalise();
    let mut model = vec![0; 8];
    for salt in 0..RUNS {
        kernel.args(&[&buffers[0], &buffers[1], &salt]).run(&[8]);
        list.try_enqueue(&cl, &[]).unwrap();
        kernel.args(&[&buffers[2], &buffers[0], &2]).run(&[8]);
        model = step(&step(&step(&model, salt), 1), 2);
    }
    assert_eq!(buffers[0].read(), model);
}

#[test]
fn an_update_changes_later_runs_only_and_a_bad_one_changes_nothing() {
    let cl = Cl::new();
    let kernel = cl.kernel("kernel void add(global int *sums, int amount) { sums[get_global_id(0)] += amount; }");
    let (sums, list, gate) = (cl.zeros::<i32>(4), cl.command_buffer(MUTABLE), cl.user_event());
    let command = list.try_launch(kernel.arg(0, &sums), &[2], &[], &[0]).unwrap();
    list.finalise();
    assert_eq!(list.try_enqueue(&cl, &[]).code(), CL_INVALID_OPERATION, "an argument is missing");

    let arguments = [argument(1, &1), argument(1, &100), argument(1, &10_000), argument(2, &0)];
    let setting =
        |index: usize| cl_mutable_dispatch_config_khr { num_args: 1, arg_list: &arguments[index], ..config(command) };
    let run = || (0..RUNS).for_each(|_| drop(list.try_enqueue(&cl, &[&gate]).unwrap()));
    assert_eq!(update(&list, &[setting(0)]), CL_SUCCESS);
    run();
    let moved = cl_mutable_dispatch_config_khr { global_work_offset: &1, global_work_size: &3, ..config(command) };
    assert_eq!(update(&list, &[setting(1), moved]), CL_SUCCESS);
    assert_eq!(update(&list, &[setting(2), setting(3)]), CL_INVALID_ARG_INDEX);
    run();
    gate.set_status(CL_COMPLETE);
    assert_eq!(sums.read(), [1, 101, 100, 100].map(|sum| sum * RUNS as i32));
}

#[test]
fn each_run_prints() {
    let output = in_child(&[], || {
        let cl = Cl::new();
        let (kernel, list) = (cl.kernel(r#"kernel void f(int n) { printf("<%d>", n); }"#), cl.command_buffer(&[0]));
        [1, 2].iter().for_each(|number| list.launch(kernel.args(&[number]), &[1]));
        list.finalise();
        (0..3).for_each(|_| list.try_enqueue(&cl, &[]).unwrap().wait());
    });
    assert!(output.stdout.contains("<1><2><1><2><1><2>"), "{output:?}");
}

#[test]
fn runs_on_two_queues_do_not_share_large_private_arrays() {
    let source = "kernel void f(global uint *counts) {
        uint ticket = atomic_inc(counts), large[4096];
        for (uint i = 0; i < 4096; i++) large[(i * 5 + ticket) % 4096] = ticket;
        for (uint i = 0; i < 4096; i++) if (large[(i * 7 + ticket) % 4096] != ticket) atomic_inc(counts + 1);
    }";
    let cl = Cl::new();
    let (counts, other_queue) = (cl.zeros::<u32>(2), cl.with_queue(0));
    let list = cl.command_buffer(&[0]);
    list.launch(cl.kernel(source).args(&[&counts]), &[8]);
    list.finalise();
    for _ in 0..RUNS {
        for queue in [&cl, &other_queue] {
            list.try_enqueue(queue, &[]).unwrap();
            queue.flush();
        }
    }
    other_queue.finish();
    assert_eq!(counts.read(), [2 * 8 * RUNS, 0]);
}
