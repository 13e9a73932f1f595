//! A kernel is specialised for its launches. That changes no result, and takes few compilations.

use trefoil_tests::*;

use crate::support::*;

/// The order of its accesses shows when `to` and `from` overlap.
const SOURCE: &str = "
kernel void steps(global int *to, global const int *from, global const int *extra, int count, local int *staged) {
    size_t i = get_global_id(0), l = get_local_id(0);
    staged[l] = extra ? extra[i] : 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < count; step++) to[i] += from[i] + staged[get_local_size(0) - 1 - l];
}";

fn launch_in_changing_ways(rounds: usize) {
    const ITEMS: usize = 256;
    let cl = Cl::new();
    let kernel = cl.kernel(SOURCE);
    let numbers: Vec<i32> = (0..ITEMS as i32).collect();
    let extra = cl.buffer(&numbers);
    for round in 0..rounds {
        let (aliased, has_extra, offset) = (round % 3 == 2, round % 5 < 3, round % 7 / 6 * 64);
        let (count, block) = (round as i32 % 4 + 1, 64 >> (round % 11 / 2));
        let (to, other) = (cl.buffer(&numbers), cl.buffer(&numbers));
        let from = if aliased { to.part(0..ITEMS) } else { other };
        let extra: &dyn Argument = if has_extra { &extra } else { &Null };
        kernel.args(&[&to, &from, extra, &count, &Local(4 * block + 16 * round)]);
        kernel.launch(Range { global: &[ITEMS - offset], local: &[block], offset: &[offset], ..Range::NONE });

        let expected = |i: usize| {
            let staged = if has_extra { (i ^ (block - 1)) as i32 } else { 1 };
            let step = |value, _| value + staged + if aliased { value } else { i as i32 };
            (0..count).filter(|_| i >= offset).fold(i as i32, step)
        };
        assert_eq!(to.read(), (0..ITEMS).map(expected).collect::<Vec<_>>(), "round {round}");
    }
}

#[test]
fn results_are_the_same_both_ways_and_variants_are_few() {
    let scratch = Scratch::new();
    let on = scratch.child(|| launch_in_changing_ways(60));
    let off = scratch
        .child_with(&[("TREFOIL_SPECIALIZE", &"0"), ("TREFOIL_CACHE_SIZE", &"0")], || launch_in_changing_ways(12));
    assert!((2..=8).contains(&on.variants_compiled()) && off.variants_compiled() == 1, "{on:?}\n{off:?}");
}

#[test]
fn a_scalar_that_was_steady_may_change() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void k(global uint *p, uint n) { for (uint i = 0; i < n; i++) p[get_global_id(0)] ^= 1u << i; }",
    );
    let bits = cl.zeros::<u32>(1 << 16);
    for count in [3u32; 201].into_iter().chain([5, 9]) {
        kernel.args(&[&bits, &count]).run(&[1 << 16]);
    }
    assert!(bits.read().iter().all(|value| *value == 0b111 ^ 0b1_1111 ^ 0b1_1111_1111));
}

#[test]
fn a_kernel_made_anew_for_each_size_is_not_compiled_anew() {
    let scratch = Scratch::new();
    let report = scratch.child(|| {
        let cl = Cl::new();
        let program = cl.build("kernel void k(global int *p, int n) { p[get_global_id(0) % n] = n; }", "");
        let values = cl.zeros::<i32>(3000);
        for size in (1..3000).rev().step_by(7) {
            program.kernel("k").args(&[&values, &size]).run(&[size as usize]);
        }
        assert_eq!(values.read()[2998], 2999);
    });
    assert!(report.variants_compiled() <= 4, "{report:?}");
}

#[test]
fn the_parts_of_a_large_program_share_its_variables() {
    let scratch = Scratch::new();
    let report = scratch.child(|| {
        let cl = Cl::new();
        let kernel = |n| {
            format!(
                "global int own{n} = {n}; constant int table{n}[] = {{0, {n}}};
                kernel void k{n}(global int *out) {{ *out = add(own{n} + table{n}[get_global_size(0)]); }}"
            )
        };
        let shared = "global int total; int add(int value) { return total += value; }";
        let program = cl.build(shared.to_owned() + &String::from_iter((0..120).map(kernel)), "-cl-std=CL3.0");
        let (out, used) = (cl.zeros::<i32>(1), [0, 1, 2, 3, 119, 118, 117, 116]);
        for n in used {
            program.kernel(&format!("k{n}")).args(&[&out]).run(&[1]);
        }
        assert_eq!(out.read(), [2 * used.iter().sum::<i32>()]);
    });
    assert_eq!((report.parts_cut(), report.variants_compiled()), (2, 8), "{report:?}");
}

#[test]
fn a_write_behind_a_first_launch_takes_its_data_as_early_as_any_other() {
    let cl = Cl::new();
    let (values, mut data) = (cl.zeros::<i32>(2), 8);
    cl.kernel(storing(1907)).args(&[&values]).launch(Range { global: &[1], ..Range::NONE });
    call!(clEnqueueWriteBuffer(
        cl.queue(),
        values.raw(),
        CL_FALSE,
        4,
        4,
        (&raw const data).cast(),
        0,
        null(),
        null_mut()
    ));
    *std::hint::black_box(&mut data) = 0;
    assert_eq!(values.read(), [1907, 8]);
}
