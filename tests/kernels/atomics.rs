//! Atomics, fences and `volatile` on Vulkan's memory model.

use trefoil_tests::*;

use crate::{check_each, kernel, with_and_without_extensions};

#[test]
fn atomics_of_every_width_share_local_memory() {
    if !Cl::new().has_extension("cl_khr_int64_base_atomics") {
        return;
    }
    let body = "local struct { ulong wide; uint word; ushort narrow[2]; } all;
        if (!local_id) all.wide = ~0u, all.word = 0, all.narrow[0] = all.narrow[1] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atom_add(&all.wide, 1ul << 31), atomic_max(&all.word, local_id);
        __scoped_atomic_fetch_add(all.narrow + id % 2, 1 + id % 2, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = all.wide >> 32 | all.word << 8 | all.narrow[0] << 16 | all.narrow[1] << 24;";
    with_and_without_extensions(|| check_each(32, body, |_| 16 | 31 << 8 | 16 << 16 | 32 << 24));
}

#[test]
fn the_last_group_sees_what_the_others_released() {
    let (cl, groups) = (Cl::new(), 500);
    let body = "if (local_id) return;
        out[2 + get_group_id(0)] = get_group_id(0);
        if (atomic_fetch_add_explicit((global atomic_uint *)out, 1, memory_order_acq_rel) == get_num_groups(0) - 1)
            for (uint group = 0; group < get_num_groups(0); group++) out[1] += out[2 + group];";
    let out = cl.zeros::<u32>(2 + groups);
    kernel(&cl, body).args(&[&out]).run_in_groups(&[groups * 8], &[8]);
    assert_eq!(out.read()[..2], [500, 499 * 250]);
}

#[test]
fn a_barrier_shares_global_memory_within_the_group() {
    let body = "for (uint turn = 0; turn < 3; turn++) {
            uint next = out[id ^ 63] + id;
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[id] = next;
            barrier(CLK_GLOBAL_MEM_FENCE);
        }";
    check_each(64, body, |id| 2 * id + (id ^ 63));
}

/// The loops by which programs add 1 to the float at `sum`, each leaving the value before in `old`.
const FLOAT_SUMS: [&str; 4] = [
    "do old = *sum; while (atomic_cmpxchg(sum, old, as_uint(as_float(old) + one)) != old);",
    "union { uint bits; float value; } next, current = {*sum};
     do old = current.bits, next.value = current.value - -one, current.bits = atomic_cmpxchg(sum, old, next.bits);
     while (current.bits != old);",
    "uint found; old = 0; while ((found = atomic_cmpxchg(sum, old, as_uint(one + as_float(old)))) != old) old = found;",
    "uint turns = 0; do old = *sum, turns++; while (atomic_cmpxchg(sum, old, as_uint(as_float(old) + 1)) != old);
     old += !turns;",
];

#[test]
fn compare_and_exchange_loops_lose_no_update() {
    with_and_without_extensions(|| {
        let cl = Cl::new();
        for (add, place) in
            FLOAT_SUMS.iter().flat_map(|add| ["global uint *sum = out", "local uint *sum = own"].map(|it| (add, it)))
        {
            let body = format!(
                "local uint own[1];
                uint old; float one = get_num_groups(0); volatile {place};
                own[0] = 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                {add}
                out[1 + (uint)as_float(old)]++;"
            );
            let out = cl.zeros::<u32>(101);
            kernel(&cl, &body).args(&[&out]).run_in_groups(&[100], &[100]);
            assert_eq!(out.read()[1..], [1; 100], "{place}: {add}");
        }
    });
}

#[test]
fn local_atomics_of_some_work_items_give_distinct_old_values() {
    let body = "local uint counts[3], seen[90];
        if (local_id < 3) counts[local_id] = 0;
        seen[local_id] = seen[local_id + 45] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint turn = 0; turn < local_id % 3; turn++) atomic_add(seen + atomic_inc(counts + 1 + turn) + 45 * turn, 2);
        if (local_id % 7 == 3) atomic_max(counts, local_id);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = counts[0] << 8 | seen[local_id] << 4 | seen[local_id + 45];";
    let expected = |id: u32| 38 << 8 | u32::from(id % 45 < 30) << 5 | u32::from(id % 45 < 15) << 1;
    with_and_without_extensions(|| check_each(45, body, expected));
}

#[test]
fn local_atomics_on_neighbouring_words_lose_no_update() {
    let body = "local uint counts[35];
        counts[local_id] = counts[local_id + 3] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(counts + local_id), atomic_inc(counts + local_id + 1), atomic_inc(counts + local_id + 2);
        atomic_inc(counts + local_id);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = counts[local_id];";
    with_and_without_extensions(|| check_each(32, body, |id| 2 + (id % 32).min(2)));
}
