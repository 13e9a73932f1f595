//! Control flow that is not structured as Vulkan wants it.

use trefoil_tests::*;

use crate::check_each;

#[test]
fn a_loop_may_have_two_entries() {
    let body = "uint x = id, turns = 0;
        if (id & 1) goto second;
        first: x = x * 3 + 1;
        second: x ^= x >> 2;
        if (++turns < id % 5) goto first;
        out[id] = x;";
    check_each(20, body, |id| {
        (0..(id % 5).max(1)).fold(id, |x, turn| {
            let x = if turn == 0 && id & 1 == 1 { x } else { x * 3 + 1 };
            x ^ x >> 2
        })
    });
}

#[test]
fn labels_may_reach_each_other_in_any_way() {
    for seed in 0..8 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = rng.u32(3..8);
        let mut graph: Vec<[u32; 2]> = (0..count).map(|_| [rng.u32(..count), rng.u32(..count)]).collect();
        graph[..3].copy_from_slice(&[[2, 1], [0, 2], [1, rng.u32(..count)]]);
        let mut body = format!("uint trace = id, fuel = 9 + id % 4; switch (id % {count}) {{");
        body.extend((0..count).map(|label| format!("case {label}: goto l{label};")));
        body += "}";
        for (label, [even, odd]) in graph.iter().enumerate() {
            body += &format!("l{label}: trace = trace * 37 + {label}; if (--fuel == 0) goto done;");
            body += &format!("if (trace & 16) goto l{odd}; goto l{even};");
        }
        check_each(32, &(body + "done: out[id] = trace;"), |id| {
            let step = |(trace, label): (u32, u32), _| {
                let trace = trace.wrapping_mul(37).wrapping_add(label);
                (trace, graph[label as usize][trace as usize >> 4 & 1])
            };
            (0..9 + id % 4).fold((id, id % count), step).0
        });
    }
}

#[test]
fn a_goto_leaves_several_loops() {
    let body = "for (uint i = 0; i < id; i++)
            for (uint j = 0; j < id; j++)
                for (uint k = 0; k <= j; k++)
                    if (i * j + k > 2 * id) { out[id] = i << 16 | j << 8 | k; goto done; }
        out[id] = 7;
        done: out[id] += 1;";
    check_each(16, body, |id| {
        let mut all = (0..id).flat_map(|i| (0..id).flat_map(move |j| (0..=j).map(move |k| (i, j, k))));
        all.find(|(i, j, k)| i * j + k > 2 * id).map_or(7, |(i, j, k)| i << 16 | j << 8 | k) + 1
    });
}

#[test]
fn a_switch_may_enter_a_loop() {
    let body = "uint sum = 0, count = id + 1, rounds = (count + 3) / 4;
        switch (count % 4) {
        case 0: do { sum += count--;
        case 3: sum += count--;
        case 2: sum += count--;
        case 1: sum += count--; } while (--rounds);
        }
        out[id] = sum;";
    check_each(13, body, |id| (1..=id + 1).sum());
}

#[test]
fn a_switch_takes_64_bits() {
    let body = "switch ((ulong)(id % 4) << 32 | id / 4) {
        case 1: out[id] = 10; break;
        case 0x100000001: out[id + 0] += 20;
        case 0x300000002: atomic_add(out + id, 30); }";
    check_each(8, body, |id| match id {
        4 => 10,
        5 => 50,
        11 => 30,
        _ => 0,
    });
}

#[test]
fn conditions_nest_deeper_than_a_driver_follows() {
    let opened: String = (0..120).map(|level| format!("if (id > {level}) {{ atomic_inc(out + id);\n")).collect();
    check_each(64, &format!("{opened}{}", "atomic_add(out + id, 256); }".repeat(120)), |id| id.min(120) * 257);
}

#[test]
fn the_arms_of_a_long_else_if_chain_may_branch_and_loop() {
    let arm = |at| format!("if (id < {at}) {{ while (atomic_add(out + id, {at}) < 99) if (id & 1) break; }} else ");
    check_each(48, &((1..=60).map(arm).collect::<String>() + "out[id] = 1;"), |id| match id {
        60.. => 1,
        _ if id & 1 == 1 => id + 1,
        _ => (99u32.div_ceil(id + 1) + 1) * (id + 1),
    });
}

#[test]
fn work_items_meet_at_a_barrier_after_loops_of_different_lengths() {
    let body = "local uint values[24];
        uint skips = local_id % 3, round = 0, sum = 0;
        do {
            while (skips) skips /= 2, sum += 1000;
            values[local_id] = id + round++;
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += values[23 - local_id];
            barrier(CLK_LOCAL_MEM_FENCE);
            skips = local_id % 3;
        } while (round < 3 + get_group_id(0));
        out[id] = sum;";
    check_each(24, body, |id| {
        let (group, local) = (id / 24, id % 24);
        (0..3 + group).map(|round| local % 3 * 1000 + group * 24 + 23 - local + round).sum::<u32>()
    });
}

#[test]
fn local_ids_cover_groups_of_any_shape() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void f(global uint *out) {
            out[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0)] +=
                get_local_id(2) << 16 | get_local_id(1) << 8 | get_local_id(0);
        }",
    );
    for [x, y, z] in [[16, 3, 2], [5, 3, 7], [1, 9, 1], [24, 1, 5]] {
        let out = cl.zeros::<u32>(8 * x * y * z);
        kernel.args(&[&out]).run_in_groups(&[2 * x, 2 * y, 2 * z], &[x, y, z]);
        let ids = |at: usize| ((at / (4 * x * y) % z) << 16 | (at / (2 * x) % y) << 8 | (at % x)) as u32;
        assert_eq!(out.read(), (0..8 * x * y * z).map(ids).collect::<Vec<_>>());
    }
}
