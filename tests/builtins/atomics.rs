//! Atomics of OpenCL C 1.x and of C11, on integers and floats.

use crate::*;

const ITEMS: usize = 4096;

#[test]
fn legacy_atomics_lose_no_update() {
    let source = "kernel void f(global T *in, global T *out) {
        T x = in[get_global_id(0)];
        local T sum;
        if (get_local_id(0) == 0) sum = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atom_add(&sum, x);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atom_sub(out, sum);
        atom_min(out + 1, x);
        atom_max(out + 2, x);
        atom_xor(out + 3, x);
        atom_inc(out + 4);
        for (T seen = 0, old; (old = atom_cmpxchg(out + 5, seen, seen + 3)) != seen;) seen = old;
        atom_xor(out + 6, atom_xchg(out + 7, x));
    }";
    let cl = Cl::new();
    macro_rules! check {
        ($type:ty, $name:literal) => {
            let input: Vec<_> = noise(ITEMS).into_iter().map(|it| it as $type >> 14).collect();
            let out = cl.zeros::<$type>(8);
            cl.kernel_with(source, concat!("-DT=", $name))
                .args(&[&cl.buffer(&input), &out])
                .run_in_groups(&[ITEMS], &[64]);
            let (out, values, count) = (out.read(), input.into_iter(), ITEMS as $type);
            let (sum, xor) = (values.clone().sum::<$type>(), values.clone().fold(0, |a, b| a ^ b));
            assert_eq!(out[..6], [-sum, values.clone().min().unwrap(), values.max().unwrap(), xor, count, 3 * count]);
            assert_eq!(out[6] ^ out[7], xor);
        };
    }
    check!(i32, "int");
    if cl.has_extension("cl_khr_int64_extended_atomics") {
        check!(i64, "long");
    }
}

#[test]
fn orders_scopes_and_address_spaces_may_be_chosen_at_run_time() {
    let source = "void bump(atomic_uint *counter, memory_order order, memory_scope scope) {
        atomic_fetch_add_explicit(counter, 2, order, scope);
        uint seen = atomic_load(counter);
        while (!atomic_compare_exchange_weak(counter, &seen, seen + 1)) {}
    }
    kernel void f(global atomic_uint *out, int order, int scope) {
        local atomic_uint own;
        if (get_local_id(0) == 0) atomic_init(&own, 0);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        bump(get_local_id(0) % 4 ? (atomic_uint *)&own : (atomic_uint *)out, order, scope);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atomic_fetch_add(out + 1, atomic_exchange(&own, 0));
        if (!atomic_flag_test_and_set((global atomic_flag *)out + 2)) atomic_fetch_add(out + 3, 1);
    }";
    let cl = Cl::new();
    let kernel = cl.kernel_with(source, CL3);
    for (order, scope) in [(0, 2), (4, 2), (5, 3)] {
        let out = cl.zeros::<u32>(4);
        kernel.args(&[&out, &order, &scope]).run_in_groups(&[512], &[32]);
        assert_eq!(out.read(), [3 * 128, 3 * 384, 1, 1]);
    }
}

#[test]
fn the_last_group_to_release_sees_what_all_others_wrote() {
    let source = "kernel void f(global uint *parts, global atomic_uint *done, global uint *total) {
        parts[get_group_id(0)] = get_group_id(0);
        if (atomic_fetch_add_explicit(done, 1, memory_order_acq_rel) + 1 < get_num_groups(0)) return;
        for (uint i = 0; i < get_num_groups(0); i++) *total += parts[i];
    }";
    let cl = Cl::new();
    let total = cl.zeros::<u32>(1);
    cl.kernel_with(source, CL3)
        .args(&[&cl.zeros::<u32>(1000), &cl.zeros::<u32>(1), &total])
        .run_in_groups(&[1000], &[1]);
    assert_eq!(total.read(), [499_500]);
}

#[test]
fn floats_are_added_and_compared_atomically() {
    let source = "kernel void f(global A *out) {
        T x = (int)get_global_id(0) - 100;
        local A sum;
        if (get_local_id(0) == 0) atomic_init(&sum, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_sub(&sum, x);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atomic_fetch_add_explicit(out, atomic_load(&sum), memory_order_relaxed);
        atomic_fetch_min(out + 1, x);
        atomic_fetch_max_explicit(out + 2, x == 7 ? NAN : x, memory_order_relaxed, memory_scope_device);
        atomic_fetch_min(out + 3, x * 0);
        atomic_fetch_add(out + 4, (T)0x1p-120f);
    }";
    let cl = Cl::new();
    let expected = [-79_616.0, -100.0, 411.0, -0.0, 2f64.powi(-111)];
    let out = cl.zeros::<u32>(5);
    cl.kernel_with(source, "-cl-std=CL3.0 -DT=float -DA=atomic_float").args(&[&out]).run_in_groups(&[512], &[64]);
    assert_eq!(out.read(), expected.map(|it| (it as f32).to_bits()));
    if cl.has_extension("cl_khr_fp64") && cl.has_extension("cl_khr_int64_base_atomics") {
        let out = cl.zeros::<u64>(5);
        cl.kernel_with(source, "-cl-std=CL3.0 -DT=double -DA=atomic_double").args(&[&out]).run_in_groups(&[512], &[64]);
        assert_eq!(out.read(), expected.map(f64::to_bits));
    }
}

#[test]
fn atomics_of_doubles_keep_denormals() {
    let source = "kernel void f(global atomic_double *out) {
        double x = as_double(get_global_id(0) + 1);
        local atomic_double sum;
        if (get_local_id(0) == 0) atomic_init(&sum, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(&sum, x, memory_order_relaxed, memory_scope_work_group);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atomic_fetch_sub(out, -atomic_load(&sum));
        atomic_fetch_min(out + 1, x);
        atomic_fetch_max(out + 2, x);
        volatile global ulong *word = (volatile global ulong *)(out + 3);
        ulong seen;
        do seen = *word; while (atom_cmpxchg(word, seen, as_ulong(as_double(seen) + x)) != seen);
    }";
    let cl = Cl::new();
    if cl.has_extension("cl_khr_fp64") && cl.has_extension("cl_khr_int64_base_atomics") {
        let out = cl.buffer(&[0u64, 99, 5, 0]);
        cl.kernel_with(source, CL3).args(&[&out]).run_in_groups(&[128], &[32]);
        assert_eq!(out.read(), [8256, 1, 128, 8256]);
    }
}

/// Neighbours share a word, in global memory and in local.
#[test]
fn halves_are_atomic_and_leave_their_neighbours_alone() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    void add(atomic_half *sum, half x) { atomic_fetch_add(sum, x); }
    kernel void f(global atomic_half *out) {
        local atomic_half own[2];
        int id = get_global_id(0), lane = get_local_id(0);
        if (lane < 2) atomic_store(own + lane, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_sub_explicit(own + lane % 2, lane % 2 + 1, memory_order_relaxed, memory_scope_work_group);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < 2) add(out + lane, atomic_load(own + lane));
        atomic_fetch_min(out + 2, id - 100);
        atomic_fetch_max(out + 3, id == 7 ? NAN : id);
        ((global short *)out)[4] = 5;
        add(out + 6, atomic_exchange(out + 5, 1));
    }";
    let cl = Cl::new();
    if cl.has_extension("cl_khr_fp16") {
        let out = cl.zeros::<u16>(8);
        cl.kernel_with(source, CL3).args(&[&out]).run_in_groups(&[512], &[64]);
        // -256, -512, -100, 511, a plain short, 1 and 511.
        assert_eq!(out.read(), [0xdc00, 0xe000, 0xd640, 0x5ffc, 5, 0x3c00, 0x5ffc, 0]);
    }
}
