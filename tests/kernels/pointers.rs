//! Memory as bytes, in every address space.

use trefoil_tests::*;

use crate::{check_each, kernel, with_and_without_extensions};

#[test]
fn narrow_local_stores_spare_their_neighbours() {
    let body = "local uint words[16];
        if (local_id < 16) atomic_xchg(words + local_id, ~0u);
        barrier(CLK_LOCAL_MEM_FENCE);
        ((local uchar *)words)[local_id] = id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = words[local_id / 4];";
    let expected = |id: u32| u32::from_le_bytes([0, 1, 2, 3].map(|byte| (id & !3) as u8 + byte));
    with_and_without_extensions(|| check_each(64, body, expected));
}

#[test]
fn local_arguments_follow_local_variables() {
    with_and_without_extensions(|| {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "kernel void f(global ulong *out, local char *bytes, local ulong2 *pairs) {
                local short own[7];
                uint id = get_local_id(0), other = 6 - id;
                own[id] = id + 100, bytes[id] = id, pairs[id] = (ulong2)(1ul << 40, id);
                barrier(CLK_LOCAL_MEM_FENCE);
                out[id] = own[other] + bytes[other] + pairs[other].x + pairs[other].y + (size_t)pairs % 16;
            }",
        );
        let out = cl.zeros::<u64>(7);
        for spare in 0..12 {
            kernel.args(&[&out, &Local(7 + spare), &Local(16 * (7 + spare))]).run_in_groups(&[7], &[7]);
            assert_eq!(out.read(), (0..7).rev().map(|other| (1 << 40) + 100 + 3 * other).collect::<Vec<_>>());
        }
    });
}

#[test]
fn a_generic_pointer_keeps_its_space_through_memory() {
    let body = "local uint shared[16];
        uint own = 1;
        shared[local_id] = 2, out[id] = 3;
        uint *volatile all[4] = {&own, shared + local_id, out + id, 0};
        uint *chosen = all[id % 4];
        if (chosen) *chosen += 4, atomic_fetch_add_explicit((atomic_uint *)chosen, 1, memory_order_relaxed);
        out[id] += own << 8 | shared[local_id] << 16 | !to_private(chosen) << 24 | !to_local(chosen) << 25;";
    check_each(16, body, |id| [0x0202_0603, 0x0107_0103, 0x0302_0108, 0x0302_0103][id as usize % 4]);
}

#[test]
fn no_variable_is_at_null() {
    let body = "local uint shared[2];
        uint own[2];
        local uint *volatile l = shared;
        private uint *volatile p = own;
        out[id] = (l != 0) + (p != 0) + (l + 1 > l) + (p + 2 - own);";
    check_each(4, body, |_| 5);
}

#[test]
fn pointers_of_every_space_take_eight_bytes_of_a_structure() {
    let body = "typedef struct { char tag; local uint *l; private uint *p; uint *any, last; } Node;
        local union { Node node; ulong words[5]; } shared[4];
        local uint cells[4];
        uint own[2] = {5, 6};
        Node nodes[2] = {{1, cells + local_id, own + id % 2, own, id}, {2, 0, 0, 0, id}};
        cells[local_id] = 7;
        shared[local_id].node = nodes[out[id] + id / 4];
        barrier(CLK_LOCAL_MEM_FENCE);
        local ulong *volatile words = shared[local_id].words;
        Node copy = shared[local_id].node;
        out[id] = (uint)words[4] | (words[1] == (ulong)copy.l && words[2] == (ulong)copy.p) << 4;
        out[id] |= (words[1] | words[2] | words[3] ? *copy.l + *(private uint *)words[2] + *copy.any : 1) << 8;";
    check_each(4, body, |id| id | 1 << 4 | if id < 4 { 17 + id % 2 } else { 1 } << 8);
}

#[test]
fn a_pointer_may_walk_down_past_the_start_of_an_array() {
    let body = "local uint shared[8];
        uint own[200], count = out[id] + 8, sum = 0;
        shared[local_id] = 1;
        for (uint i = 0; i < 200; i++) own[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (local uint *volatile at = shared + count - 1; at >= shared; at--) sum += *at;
        for (private uint *volatile at = own + count - 1; at >= own; at--) sum += *at;
        out[id] = sum;";
    check_each(8, body, |_| 8 + 28);
}

#[test]
fn a_load_that_no_work_item_reaches_is_not_made() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void f(global int *out, global const long *in) {
            global const int *optional = (global const int *)in[0];
            int id = get_global_id(0), x = id;
            if (optional) x = *optional;
            if (id > 100) x += ((global const int *)in)[in[1]];
            for (long at = in[2];; at += in[1]) {
                if (at > id) break;
                x += ((global const int *)in)[at + 4];
            }
            out[id] = x;
        }",
    );
    let out = cl.zeros::<i32>(32);
    kernel.args(&[&out, &cl.buffer(&[0i64, 1 << 44, 0])]).run(&[32]);
    assert_eq!(out.read(), (0..32).collect::<Vec<_>>());
}

#[test]
fn overlapping_moves_go_either_way() {
    for space in [
        "global uchar *p = data + id * 600;",
        "uchar p[600];",
        "local uchar all[2400]; local uchar *p = all + id * 600;",
    ] {
        let cl = Cl::new();
        let kernel = cl.kernel(format!(
            "kernel void f(global uchar *data) {{
                uint id = get_local_id(0); {space}
                for (int i = 0; i < 600; i++) p[i] = i * 7;
                __builtin_memmove(p + 3 * id, p + 5, 401);
                __builtin_memset(p + 500, id, 9 * id);
                for (int i = 0; i < 600; i++) data[id * 600 + i] = p[i];
            }}"
        ));
        let data = cl.zeros::<u8>(2400);
        kernel.args(&[&data]).run_in_groups(&[4], &[4]);
        for (id, found) in data.read().chunks(600).enumerate() {
            let mut expected: Vec<_> = (0..600).map(|i| (i * 7) as u8).collect();
            expected.copy_within(5..406, 3 * id);
            expected[500..500 + 9 * id].fill(id as u8);
            assert_eq!(found, expected, "{space}");
        }
    }
}

#[test]
fn private_arrays_of_any_length_take_variable_indices() {
    for length in [3, 16, 17, 1000, 3000] {
        let body = format!(
            "struct {{ uint value; ushort tag; }} cells[{length}];
            for (uint i = 0; i < {length}; i++) cells[i].value = i * id, cells[i].tag = i;
            cells[id % {length}].tag = 999;
            out[id] = cells[id * 7 % {length}].value + cells[id * 5 % {length}].tag;"
        );
        let tag = |id: u32| if id * 5 % length == id % length { 999 } else { id * 5 % length };
        check_each(16, &body, |id| id * 7 % length * id + tag(id));
    }
}

#[test]
fn arguments_past_the_push_constants_arrive() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "typedef struct { short values[301]; } Table;
        kernel void f(global int *out, char first, Table table, long2 last) {
            out[get_global_id(0)] = first + table.values[get_global_id(0)] + last.y;
        }",
    );
    let (out, table): (_, [i16; 301]) = (cl.zeros::<i32>(301), std::array::from_fn(|at| 3 * at as i16));
    kernel.args(&[&out, &-5i8, &table, &[0i64, 1000]]).run(&[301]);
    assert_eq!(out.read(), (0..301).map(|at| 995 + 3 * at).collect::<Vec<_>>());
}

#[test]
fn private_arrays_may_outgrow_the_device() {
    // Together, the work-items have 2.5 GiB.
    let body = "uchar bytes[1 << 20];
        uint words[65536], *chosen = id % 2 ? words : (uint *)bytes;
        local uint shared[64];
        for (uint i = 0; i < 8; i++) bytes[i << 17] = i + id, words[i << 13] = i * id, chosen[i + 1] = id + i;
        shared[local_id] = id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] += bytes[id % 8 << 17] + words[id % 7 << 13] + chosen[id % 5 + 1] + shared[63 - local_id];";
    let cl = Cl::new();
    let (kernel, out) = (kernel(&cl, body), cl.zeros::<u32>(2048));
    (0..2).for_each(|_| kernel.args(&[&out]).run_in_groups(&[2048], &[64]));
    let once = |id: u32| (id % 8 + id) % 256 + id % 7 * id + id + id % 5 + (id ^ 63);
    assert_eq!(out.read(), (0..2048).map(|id| 2 * once(id)).collect::<Vec<_>>());
}

#[test]
fn work_items_may_all_store_one_value_to_a_local_byte() {
    let body = "local struct { uint count; uchar flag; ushort mark; } all;
        if (!local_id) all.count = 0, ((local uint *)&all)[1] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&all.count);
        if (local_id % 2) all.flag = 1, all.mark = 0x300;
        barrier(CLK_LOCAL_MEM_FENCE);
        local uint *volatile words = &all.count;
        out[id] = words[0] << 8 | words[1];";
    with_and_without_extensions(|| check_each(32, body, |_| 0x300 << 16 | 32 << 8 | 1));
}

#[test]
fn a_walk_reads_each_link_after_the_stores_before_it() {
    let cl = Cl::new();
    // In the second walk, only the data tell that the store changes the link.
    for (store, wanted) in [("", 1 + 2 + 4 + 8), ("words[words[9] + 2 * at] = 3 * (at < 3);", 1 + 8)] {
        let kernel = cl.kernel(format!(
            "kernel void f(global uint *words) {{
                uint sum = 0, at = words[8];
                do {{ sum += words[2 * at]; {store} at = words[2 * at + 1]; }} while (at);
                words[8] = sum;
            }}"
        ));
        let words = cl.buffer(&[1u32, 2, 2, 3, 4, 1, 8, 0, 0, 1]);
        kernel.args(&[&words]).run(&[1]);
        assert_eq!(words.read()[8], wanted, "with the store {store:?}");
    }
}
