//! What reaches the kernel, and in which order it runs.

use std::collections::BTreeMap;

use trefoil_tests::*;

use crate::{ADD, CHIPS, chain, simulate};

/// What the simulator counted while `body` ran. It is empty in a child.
#[track_caller]
fn counts(body: impl FnOnce()) -> BTreeMap<String, u64> {
    let file = tempfile::NamedTempFile::new().unwrap();
    simulate(&[("COUNTS", &file.path())], body);
    let line = |line: &str| line.split_once(' ').map(|(name, count)| (name.into(), count.parse().unwrap()));
    std::fs::read_to_string(file.path()).unwrap().lines().filter_map(line).collect()
}

#[test]
fn a_thousand_launches_take_few_submissions_and_words() {
    let counts = counts(|| chain(&Cl::new(), 1000));
    println!("{counts:?}");
    assert_eq!(counts["dispatches"], 1000);
    // The core may end a batch at any time for a device that has run dry, which a slow host allows.
    assert!(counts["submissions"] <= 1000 / 16 + 5 && counts["dwords"] <= 28_000, "{counts:?}");
}

/// Their memory is used again, and Linux does not empty the L2 between two submissions.
#[test]
fn packets_are_not_fetched_through_the_l2() {
    let counts = counts(|| chain(&Cl::new(), 40));
    assert!(counts["submissions"] > 0 && counts["cached_ibs"] == 0, "{counts:?}");
}

#[test]
fn released_queues_and_kernels_leave_no_buffer_objects() {
    let [few, many] = [2, 30].map(|rounds| {
        counts(|| {
            let cl = Cl::new();
            (0..rounds).for_each(|_| chain(&cl.with_queue(0), 2));
        })
    });
    assert!(many["buffers"] <= few["buffers"] + 4, "{few:?}, then {many:?}");
}

#[test]
fn slow_queues_wait_for_each_other_in_turn() {
    for chip in CHIPS {
        simulate(&[("CHIP", &chip), ("DELAY", &"2")], || {
            let first = Cl::new();
            let data = first.buffer(&[0u32]);
            let source = "kernel void f(global uint *p, uint n) { *p = *p * 3 + n; }";
            let kernels = [first.kernel(source), first.with_queue(0).kernel(source)];
            let mut last = first.marker(&[]);
            // More batches than the kernel keeps fences for.
            for n in 0..100 {
                let kernel = kernels[n as usize % 2].args(&[&data, &n]);
                last = kernel.launch(Range { global: &[1], waits: &[&last], ..Range::NONE });
            }
            last.wait();
            assert_eq!(data.read(), [(0..100).fold(0, |sum: u32, n| sum.wrapping_mul(3).wrapping_add(n))]);
        });
    }
}

#[test]
fn a_commands_times_are_the_devices_on_the_hosts_clock() {
    simulate(&[("DELAY", &"50")], || {
        let cl = Cl::new().with_queue(CL_QUEUE_PROFILING_ENABLE);
        let event = cl.kernel(ADD).args(&[&cl.zeros::<u32>(9999), &1]).launch(Range { global: &[9999], ..Range::NONE });
        event.wait();
        let mut now = 0;
        assert_eq!(call!(clGetHostTimer(cl.device(), &mut now)), CL_SUCCESS);
        let [submitted, start, end] =
            [CL_PROFILING_COMMAND_SUBMIT, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END]
                .map(|name| event.profile(name).value::<u64>());
        assert!(submitted + 40_000_000 < start && start < end && end <= now, "{submitted} {start} {end} {now}");
    });
}
