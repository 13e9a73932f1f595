//! Sub-group functions, work-group collectives, and clocks.

use crate::*;

/// A work-item's result, from the values of its sub-group or work-group and its place among them.
type Case = (&'static str, fn(&[i64], usize) -> i64);

fn least<'a>(values: impl IntoIterator<Item = &'a i64>, identity: i64) -> i64 {
    values.into_iter().copied().fold(identity, i64::min)
}

fn odd(values: &[i64]) -> impl Iterator<Item = &i64> {
    values.iter().filter(|value| *value % 2 != 0)
}

const SUB_GROUP: &[Case] = &[
    ("get_sub_group_size()", |all, _| all.len() as i64),
    ("get_sub_group_local_id()", |_, own| own as i64),
    ("sub_group_elect()", |_, own| (own == 0).into()),
    ("sub_group_any(x > 90) != 0", |all, _| all.iter().any(|&it| it > 90).into()),
    ("sub_group_all(x < 90) != 0", |all, _| all.iter().all(|&it| it < 90).into()),
    ("sub_group_broadcast((short3)x, get_sub_group_size() - 1).z", |all, _| all[all.len() - 1]),
    ("sub_group_shuffle(x << 33, get_sub_group_size() - 1 - lane)", |all, own| all[all.len() - 1 - own] << 33),
    ("sub_group_shuffle_up((float)x, 1) * (lane > 0)", |all, own| if own > 0 { all[own - 1] } else { 0 }),
    ("sub_group_reduce_add(x << 33)", |all, _| all.iter().sum::<i64>() << 33),
    ("sub_group_scan_inclusive_add((float)x)", |all, own| all[..=own].iter().sum()),
    ("sub_group_scan_exclusive_min((char)x)", |all, own| least(&all[..own], 127)),
    ("sub_group_scan_exclusive_min(x)", |all, own| least(&all[..own], i64::MAX)),
    ("sub_group_non_uniform_reduce_xor((int)x)", |all, _| all.iter().fold(0, |a, b| a ^ b)),
    ("sub_group_non_uniform_all_equal((uchar)(x > -95))", |all, _| {
        all.iter().all(|&it| (it > -95) == (all[0] > -95)).into()
    }),
    ("sub_group_clustered_reduce_min((short)x, 2)", |all, own| least(all.chunks(2).nth(own / 2).unwrap(), 127)),
    ("sub_group_ballot_exclusive_scan(sub_group_ballot(x & 1))", |all, own| odd(&all[..own]).count() as i64),
    ("sub_group_ballot_find_msb(get_sub_group_le_mask())", |_, own| own as i64),
    ("x & 1 ? sub_group_non_uniform_reduce_add((int)x) : 0", |all, own| (all[own] & 1) * odd(all).sum::<i64>()),
    ("x & 1 ? sub_group_broadcast_first(x) : 0", |all, own| (all[own] & 1) * odd(all).next().unwrap_or(&0)),
];

const WORK_GROUP: &[Case] = &[
    ("work_group_any(x == 99) != 0", |all, _| all.contains(&99).into()),
    ("work_group_all(x != 99) != 0", |all, _| (!all.contains(&99)).into()),
    ("work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1)", |all, _| all[all.len() - 1]),
    ("work_group_reduce_add((int)x)", |all, _| all.iter().sum()),
    ("work_group_reduce_add((float)x)", |all, _| all.iter().sum()),
    ("work_group_reduce_min(x << 33)", |all, _| least(all, 127) << 33),
    ("work_group_scan_inclusive_add(x << 33)", |all, own| all[..=own].iter().sum::<i64>() << 33),
    ("work_group_scan_exclusive_add((float)x)", |all, own| all[..own].iter().sum()),
    ("work_group_scan_exclusive_min((int)x)", |all, own| least(&all[..own], i32::MAX.into())),
    ("-work_group_scan_inclusive_max((float)-x)", |all, own| least(&all[..=own], 127)),
];

/// Runs two work-groups of each shape. The results depend on runs of `extent` work-items within a work-group.
fn check_cases(cl: &Cl, cases: &[Case], extent: usize, shapes: &[[usize; 2]]) {
    let calls: String = cases.iter().map(|(call, _)| format!("*out++ = {call};\n")).collect();
    let source = format!(
        "kernel void f(global long *in, global long *out) {{
            size_t i = get_group_id(0) * get_local_size(0) * get_local_size(1) + get_local_linear_id();
            uint lane = get_sub_group_local_id();
            long x = in[i];
            out += i * {};
            {calls}
        }}",
        cases.len()
    );
    let kernel = cl.kernel_with(source, CL3);
    for &[width, height] in shapes {
        let items = width * height;
        let input: Vec<_> = noise(2 * items).into_iter().map(|it| (it % 199) as i64 - 99).collect();
        let out = cl.zeros::<i64>(input.len() * cases.len());
        kernel.args(&[&cl.buffer(&input), &out]).run_in_groups(&[2 * width, height], &[width, height]);
        let runs = input.chunks(items).flat_map(|group| group.chunks(extent));
        let places = runs.flat_map(|all| (0..all.len()).map(move |own| (all, own)));
        for ((all, own), results) in places.zip(out.read().chunks(cases.len())) {
            for ((call, expected), &result) in cases.iter().zip(results) {
                assert_eq!(result, expected(all, own), "{call} at {own} of {all:?}, in a group of {width} x {height}");
            }
        }
    }
}

#[test]
fn sub_groups_follow_the_linear_id_and_only_the_last_is_short() {
    let cl = Cl::new();
    let width = cl.device_info(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value();
    check_cases(&cl, SUB_GROUP, width, &[[128, 1], [7, 11]]);
}

#[test]
fn work_groups_of_any_shape_reduce_and_scan() {
    let cl = Cl::new();
    let most: usize = cl.device_info(CL_DEVICE_MAX_WORK_GROUP_SIZE).value();
    check_cases(&cl, WORK_GROUP, usize::MAX, &[[3, 1], [19, 11], [most / 2, 2]]);
}

#[test]
fn collectives_hold_in_a_long_launch_whose_work_items_share_invocations() {
    let source = "kernel void f(global uint *in, global uint4 *out) {
        uint x = in[get_global_id(0)], odd = 0;
        if (x & 1) odd = sub_group_non_uniform_reduce_add(x);
        out[get_global_id(0)] = (uint4)(work_group_reduce_add(x), work_group_scan_exclusive_add(x), odd, get_sub_group_id());
    }";
    let cl = Cl::new();
    let width: usize = cl.device_info(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value();
    let input: Vec<_> = noise(1 << 21).into_iter().map(|it| it as u32 % 1000).collect();
    let out = cl.zeros::<[u32; 4]>(input.len());
    cl.kernel_with(source, CL3).args(&[&cl.buffer(&input), &out]).run_in_groups(&[input.len()], &[256]);
    for (values, results) in input.chunks(256).zip(out.read().chunks(256)).step_by(61) {
        for (own, result) in results.iter().enumerate() {
            let odd: u32 = values[own / width * width..][..width].iter().filter(|&it| it % 2 == 1).sum();
            assert_eq!(
                *result,
                [values.iter().sum(), values[..own].iter().sum(), values[own] % 2 * odd, (own / width) as u32]
            );
        }
    }
}

#[test]
fn only_a_kernel_with_collectives_gives_up_local_memory() {
    let source = "kernel void plain(global int *p) { *p = sub_group_reduce_add(1); }
        kernel void collective(global int *p, local int *rest) { *rest = 1; *p = work_group_reduce_add(*rest); }";
    let cl = Cl::new();
    let program = cl.build(source, CL3);
    assert_eq!(program.kernel("plain").group_info(CL_KERNEL_LOCAL_MEM_SIZE).value::<u64>(), 0);

    let (kernel, out) = (program.kernel("collective"), cl.zeros::<i32>(1));
    let taken: usize = kernel.group_info(CL_KERNEL_LOCAL_MEM_SIZE).value();
    let rest = cl.device_info(CL_DEVICE_LOCAL_MEM_SIZE).value::<usize>() - taken;
    kernel.args(&[&out, &Local(rest)]).run_in_groups(&[128], &[128]);
    assert_eq!(out.read(), [128]);
}

#[test]
fn a_clock_advances_over_work() {
    let source = "kernel void f(volatile global ulong *out) {
        out[0] = clock_read_sub_group();
        for (int i = 0; i < 20000; i++) out[2] += i;
        out[1] = as_ulong(clock_read_hilo_sub_group());
    }";
    let cl = Cl::new();
    if !cl.has_extension("cl_khr_kernel_clock") {
        return assert!(compile_error(source).contains("clock_read_sub_group"));
    }
    let out = cl.zeros::<u64>(3);
    cl.kernel_with(source, CL3).args(&[&out]).run(&[1]);
    let times = out.read();
    assert!(times[0] < times[1], "{times:?}");
}

/// A denormal's bits are a whole number of the smallest one, so its sums and its order are those of integers.
const DENORMALS: &[Case] = &[
    ("as_long(sub_group_reduce_add(as_double(x + 200)))", |all, _| all.iter().map(|it| it + 200).sum()),
    ("as_long(sub_group_scan_exclusive_add(as_double(x + 200)))", |all, own| {
        all[..own].iter().map(|it| it + 200).sum()
    }),
    ("as_long(sub_group_scan_inclusive_min(as_double(x + 200)))", |all, own| least(&all[..=own], 200) + 200),
    ("as_long(sub_group_clustered_reduce_max(as_double(200 - x), 4))", |all, own| {
        200 - least(all.chunks(4).nth(own / 4).unwrap(), 200)
    }),
    ("x & 1 ? as_long(sub_group_non_uniform_reduce_add(as_double(x + 200))) : 0", |all, own| {
        (all[own] & 1) * odd(all).map(|it| it + 200).sum::<i64>()
    }),
    // Only the results are denormal.
    ("as_long(sub_group_scan_inclusive_add(lane > 1 ? 0 : lane ? -DBL_MIN : as_double((1l << 52) + 7)))", |_, own| {
        if own == 0 { (1 << 52) + 7 } else { 7 }
    }),
    ("as_long(sub_group_non_uniform_reduce_mul(lane > 1 ? 1 : lane ? 0x1p-537 : (x + 200) * 0x1p-537))", |all, _| {
        all[0] + 200
    }),
];

const GROUP_DENORMALS: &[Case] = &[
    ("as_long(work_group_reduce_min(as_double(x + 200)))", |all, _| least(all, 200) + 200),
    ("as_long(work_group_scan_exclusive_add(as_double(x + 200)))", |all, own| {
        all[..own].iter().map(|it| it + 200).sum()
    }),
];

#[test]
fn collectives_of_doubles_keep_denormals() {
    let cl = Cl::new();
    if cl.has_extension("cl_khr_fp64") {
        check_cases(&cl, DENORMALS, cl.device_info(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value(), &[[7, 11]]);
        check_cases(&cl, GROUP_DENORMALS, usize::MAX, &[[7, 11]]);
    }
}
