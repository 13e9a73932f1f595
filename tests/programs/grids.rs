//! Every work-item of any grid runs once, and sees the sizes that OpenCL promises.

use trefoil_tests::*;

/// It cannot see its group, so the driver may pad, reshape and coarsen the grid.
const COUNT: &str = "
kernel void count(global uint *runs) {
    size_t i = 0;
    for (int axis = 2; axis >= 0; axis--) i = i * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
    runs[i]++;
}";

/// Counts a run only if what it is told of its group adds up.
const OBSERVE: &str = "
kernel void observe(global uint *runs) {
    size_t i = 0;
    bool right = true;
    for (int axis = 2; axis >= 0; axis--) {
        size_t size = get_global_size(axis), id = get_global_id(axis) - get_global_offset(axis);
        size_t block = get_enqueued_local_size(axis), start = get_group_id(axis) * block;
        right &= start + get_local_id(axis) == id && get_local_size(axis) == min(block, size - start);
        right &= get_num_groups(axis) == (size + block - 1) / block;
        i = i * size + id;
    }
    runs[i] += right;
}";

#[track_caller]
fn check_each_runs_once(cl: &Cl, kernel: &Kernel, range: Range<'_>) {
    let items: usize = range.global.iter().product();
    let runs = cl.zeros::<u32>(items + 4096);
    kernel.args(&[&runs]).launch(range);
    let wrong = runs.read().into_iter().enumerate().find(|(index, count)| *count != u32::from(*index < items));
    assert_eq!(wrong, None, "{:?} in groups of {:?} from {:?}", range.global, range.local, range.offset);
}

fn both_kernels(cl: &Cl, options: &str) -> [Kernel; 2] {
    [COUNT, OBSERVE].map(|source| cl.kernel_with(source, &format!("-cl-std=CL3.0 {options}")))
}

#[test]
fn awkward_grids_without_a_local_size() {
    let grids: [&[usize]; 9] =
        [&[1], &[65537], &[1000], &[1, 4099], &[127, 131], &[3, 5, 7], &[1, 1, 70001], &[64, 3, 33], &[1 << 18]];
    let cl = Cl::new();
    for kernel in ["", "-cl-uniform-work-group-size"].into_iter().flat_map(|options| both_kernels(&cl, options)) {
        for (number, global) in grids.into_iter().enumerate() {
            let offset = if number % 3 == 2 { &[5, 1 << 33, 7][..global.len()] } else { &[] };
            check_each_runs_once(&cl, &kernel, Range { global, offset, ..Range::NONE });
        }
    }
}

#[test]
fn groups_at_the_edges_may_be_smaller() {
    let cl = Cl::new();
    let cases: [(&[usize], &[usize]); 4] =
        [(&[100], &[64]), (&[5], &[8]), (&[9, 8], &[4, 4]), (&[5, 7, 3], &[2, 3, 2])];
    for kernel in both_kernels(&cl, "") {
        for (global, local) in cases {
            check_each_runs_once(&cl, &kernel, Range { global, local, ..Range::NONE });
        }
    }
    let uneven = Range { global: &[100], local: &[64], ..Range::NONE };
    for options in ["", "-cl-std=CL3.0 -cl-uniform-work-group-size"] {
        let (kernel, runs) = (cl.kernel_with(COUNT, options), cl.zeros::<u32>(100));
        assert_eq!(kernel.args(&[&runs]).try_launch(uneven).code(), CL_INVALID_WORK_GROUP_SIZE);
    }
}

#[test]
fn more_groups_than_one_vulkan_dispatch_has() {
    let cl = Cl::new();
    for kernel in both_kernels(&cl, "") {
        for global in [[140_000, 1, 1], [2, 70_000, 1], [1, 2, 66_000]] {
            check_each_runs_once(&cl, &kernel, Range { global: &global, local: &[1; 3], ..Range::NONE });
        }
    }
}

#[test]
#[ignore = "takes a minute on a CPU"]
fn more_work_items_than_32_bits_count() {
    const SOURCE: &str = "
        kernel void mark(global ulong *ids) {
            size_t id = get_global_linear_id();
            if (id % (1 << 28) == 12345) ids[id >> 28] += id + WATCH;
        }";
    let cl = Cl::new();
    let cases: [(&[usize], _); 3] = [
        (&[(1 << 32) + 20_011], "0"),
        (&[(1 << 32) + (1 << 15)], "(get_group_id(0)*get_local_size(0)+get_local_id(0)-id)"),
        (&[65_539, 65_537], "0"),
    ];
    for (global, watch) in cases {
        let ids = cl.zeros::<u64>(17);
        cl.kernel_with(SOURCE, &format!("-cl-std=CL3.0 -DWATCH={watch}")).args(&[&ids]).run(global);
        assert_eq!(ids.read(), (0..17).map(|part| (part << 28) + 12345).collect::<Vec<_>>(), "{global:?}");
    }
}
