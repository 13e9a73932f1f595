//! The work-item functions.

use trefoil_tests::*;

const QUERIES: &str = "kernel void k(global ulong *all) {
    global ulong *p = all + get_global_linear_id() * 34;
    *p++ = get_work_dim();
    *p++ = get_local_linear_id();
    __attribute__((opencl_unroll_hint(1))) for (uint d = 0; d < 4; d++) {
        *p++ = get_global_id(d), *p++ = get_global_size(d), *p++ = get_global_offset(d), *p++ = get_local_id(d);
        *p++ = get_local_size(d), *p++ = get_enqueued_local_size(d), *p++ = get_group_id(d), *p++ = get_num_groups(d);
    }
}";

#[test]
fn every_query_in_every_dimension_and_past_the_last() {
    let cl = Cl::new();
    let kernel = cl.kernel_with(QUERIES, "-cl-std=CL3.0");
    let launches: [[&[usize]; 3]; 4] = [
        [&[12], &[4], &[0]],
        [&[6, 4], &[3, 2], &[5, 7]],
        [&[4, 3, 4], &[2, 1, 2], &[1 << 33, 1, 2]],
        [&[5], &[5], &[1 << 31]],
    ];
    for [global, local, offset] in launches {
        let pad = |sizes: &[usize], fill| [0, 1, 2, 3].map(|axis| sizes.get(axis).copied().unwrap_or(fill));
        let (size, block, start) = (pad(global, 1), pad(local, 1), pad(offset, 0));
        let mut expected = Vec::new();
        for index in 0..size.iter().product() {
            let at = [index % size[0], index / size[0] % size[1], index / size[0] / size[1], 0];
            expected.extend([global.len(), (0..3).rev().fold(0, |outer, d| outer * block[d] + at[d] % block[d])]);
            for d in 0..4 {
                expected.extend([at[d] + start[d], size[d], start[d], at[d] % block[d]]);
                expected.extend([block[d], block[d], at[d] / block[d], size[d] / block[d]]);
            }
        }
        let out = cl.zeros::<usize>(expected.len());
        kernel.args(&[&out]).launch(Range { global, local, offset, ..Range::NONE });
        assert_eq!(out.read(), expected, "{global:?}");
    }
}
