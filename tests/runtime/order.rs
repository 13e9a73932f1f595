//! What waits for what: user events, out-of-order queues, barriers, and the times that events report.

use std::time::Duration;

use trefoil_tests::*;

use crate::{ADD, Commands, with_each_memory};

fn out_of_order() -> Cl {
    Cl::new().with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
}

/// Gives a command that must not run the chance to.
#[track_caller]
fn assert_held(cl: &Cl, event: &Event) {
    cl.flush();
    std::thread::sleep(Duration::from_millis(20));
    assert!(event.status() > CL_RUNNING, "the status is {}", event.status());
}

#[test]
fn a_waiting_command_holds_up_its_own_queue_and_no_other() {
    with_each_memory(|| {
        let first = Cl::new();
        let (second, gate) = (first.with_queue(0), first.user_event());
        let (held, free) = (first.zeros::<u32>(8), second.zeros::<u32>(8));
        first.marker(&[&gate]);
        let behind = first.start_fill(&held, 0, 8, &[1], &[]);
        second.kernel(ADD).args(&[&free, &2]).run(&[8]);
        assert_eq!(free.read(), [2; 8]);
        assert_held(&first, &behind);
        gate.set_status(CL_COMPLETE);
        assert_eq!(held.read(), [1; 8]);
    });
}

#[test]
fn out_of_order_a_command_passes_one_that_waits() {
    let cl = out_of_order();
    let (gate, buffer) = (cl.user_event(), cl.zeros::<u32>(2));
    let held = cl.start_fill(&buffer, 0, 1, &[1], &[&gate]);
    let join = cl.marker(&[]);
    cl.start_fill(&buffer, 1, 1, &[2], &[]).wait();
    assert_eq!(buffer.read(), [0, 2]);
    assert_held(&cl, &join);
    gate.set_status(CL_COMPLETE);
    join.wait();
    assert_eq!((held.status(), buffer.read()), (CL_COMPLETE, vec![1, 2]));
}

#[test]
fn out_of_order_a_barrier_holds_up_all_that_follows() {
    let cl = out_of_order();
    let (gate, buffer, kernel) = (cl.user_event(), cl.zeros::<u32>(4), cl.kernel(ADD));
    cl.start_fill(&buffer, 0, 4, &[10], &[&gate]);
    enqueue!(clEnqueueBarrierWithWaitList(cl.queue())).unwrap();
    let added = kernel.args(&[&buffer, &1]).launch(Range { global: &[4], ..Range::NONE });
    assert_held(&cl, &added);
    gate.set_status(CL_COMPLETE);
    cl.finish();
    assert_eq!((added.status(), buffer.read()), (CL_COMPLETE, vec![11; 4]));
}

#[test]
fn out_of_order_a_failure_ends_only_the_commands_that_name_it() {
    let cl = out_of_order();
    let (gate, buffer) = (cl.user_event(), cl.zeros::<u32>(2));
    let doomed = cl.start_fill(&buffer, 0, 1, &[1], &[&gate]);
    enqueue!(clEnqueueBarrierWithWaitList(cl.queue())).unwrap();
    cl.start_fill(&buffer, 1, 1, &[2], &[]);
    gate.set_status(-5);
    cl.finish();
    assert!(doomed.status() < 0);
    assert_eq!(buffer.read(), [0, 2]);
}

#[test]
fn a_long_chain_behind_one_user_event_runs_in_order() {
    for cl in [Cl::new(), out_of_order()] {
        let (gate, buffer) = (cl.user_event(), cl.zeros::<u32>(1));
        let first = cl.marker(&[&gate]);
        let last = (1..=10_000).fold(first, |last, number| cl.start_fill(&buffer, 0, 1, &[number], &[&last]));
        gate.set_status(CL_COMPLETE);
        last.wait();
        assert_eq!(buffer.read(), [10_000]);
    }
}

#[test]
fn a_queue_made_after_a_blocking_write_sees_it() {
    with_each_memory(|| {
        let first = Cl::new();
        let buffer = first.zeros::<u32>(64);
        for number in 1..30 {
            buffer.write(0, &[number; 64]);
            assert_eq!(buffer.read_on(&first.with_queue(0)), [number; 64]);
        }
    });
}

#[test]
fn a_command_is_complete_once_another_queue_has_waited_for_it() {
    with_each_memory(|| {
        let first = Cl::new();
        let (second, buffer, kernel) = (first.with_queue(0), first.zeros::<u32>(64), first.kernel(ADD));
        kernel.args(&[&buffer, &1]);
        for _ in 0..200 {
            let launch = kernel.launch(Range { global: &[64], ..Range::NONE });
            second.marker(&[&launch]).wait();
            assert_eq!(launch.status(), CL_COMPLETE);
        }
    });
}

#[test]
fn times_follow_each_other_on_the_hosts_clock() {
    with_each_memory(|| {
        let cl = Cl::new().with_queue(CL_QUEUE_PROFILING_ENABLE);
        let now = || {
            let mut time = 0;
            check(call!(clGetHostTimer(cl.device(), &mut time))).unwrap();
            time
        };
        let (mut host, buffer, kernel) = (vec![0; 1 << 19], cl.zeros::<u32>(1 << 19), cl.kernel(ADD));
        kernel.args(&[&buffer, &1]);
        let (before, mut events) = (now(), Vec::new());
        // More than one batch can hold timestamps for.
        for round in 0..70 {
            let count = if round % 32 == 1 { host.len() } else { 64 };
            events.push(cl.start_write(&buffer, 0, &host[..count], &[]));
            events.push(kernel.launch(Range { global: &[count], ..Range::NONE }));
            events.push(cl.marker(&[]));
            events.push(cl.start_read(&buffer, 0, &mut host[..count], &[]));
        }
        cl.finish();
        let (after, mut last_end) = (now(), before);
        for event in events {
            let names = [
                CL_PROFILING_COMMAND_QUEUED,
                CL_PROFILING_COMMAND_SUBMIT,
                CL_PROFILING_COMMAND_START,
                CL_PROFILING_COMMAND_END,
            ];
            let times = names.map(|name| event.profile(name).value::<u64>());
            assert!(times.is_sorted() && before <= times[0] && times[3] <= after, "{before} {times:?} {after}");
            assert!(last_end <= times[2], "a command started at {}, before {last_end}", times[2]);
            last_end = times[3];
        }
        assert_eq!((host[0], host[64]), (70, 3));
    });
}

#[test]
fn markers_in_a_row_and_a_long_wait_list_wait_for_every_user_event() {
    let (cl, count) = (Cl::new(), 300);
    let unordered = cl.with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let gates: Vec<_> = (0..count).map(|_| cl.user_event()).collect();
    let join_after = |gate| {
        unordered.marker(&[gate]);
        unordered.marker(&[])
    };
    let joins: Vec<_> = gates.iter().map(join_after).collect();
    let all = cl.marker(&Vec::from_iter(&gates));
    gates.iter().enumerate().filter(|&(index, _)| index != 7).for_each(|(_, gate)| gate.set_status(CL_COMPLETE));
    joins[6].wait();
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert!(joins[7..].iter().chain([&all]).all(|event| event.status() > CL_COMPLETE));
    gates[7].set_status(CL_COMPLETE);
    unordered.finish();
    assert!(joins.iter().all(|join| join.status() == CL_COMPLETE));
    all.wait();
}
