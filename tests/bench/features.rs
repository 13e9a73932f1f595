//! The optional features of OpenCL C 3.0.

use std::time::Duration;

use trefoil_tests::*;

use crate::{Bench, RUNS, Row, random_words, sample};

/// Each row after the feature or extension that it needs.
const ROWS: &[(&str, Row)] = &[
    ("__opencl_c_int64", ("feature_reduce_by_hand", |bench| reduce(bench, "reduce_by_hand"))),
    ("__opencl_c_work_group_collective_functions", ("feature_collective", |bench| reduce(bench, "reduce_collective"))),
    ("__opencl_c_subgroups", ("feature_sub_groups", |bench| reduce(bench, "reduce_sub_groups"))),
    ("cl_ext_float_atomics", ("feature_float_atomics", float_histogram)),
    ("cl_khr_integer_dot_product", ("feature_dot_product", byte_products)),
    ("__opencl_c_pipes", ("feature_pipe", pipe)),
    ("__opencl_c_device_enqueue", ("feature_device_enqueue", launch_tree)),
];

pub fn offered_rows(cl: &Cl) -> Vec<Row> {
    let features = cl.device_info(CL_DEVICE_OPENCL_C_FEATURES).names();
    let has = |name: &str| cl.has_extension(name) || features.iter().any(|feature| feature == name);
    ROWS.iter().filter(|(needed, _)| has(needed)).map(|&(_, row)| row).collect()
}

fn kernel(bench: &Bench, name: &str, arguments: &[&dyn Argument]) -> Kernel {
    let kernel = bench.cl.build(include_str!("features.cl"), "-cl-std=CL3.0").kernel(name);
    kernel.args(arguments);
    kernel
}

fn reduce(bench: &Bench, name: &str) -> Duration {
    let values = random_words(bench.size(1 << 19, 1 << 26));
    let (input, sums) = (bench.cl.buffer(&values), bench.cl.zeros::<u32>(values.len() / 256));
    let kernel = kernel(bench, name, &[&sums, &input]);
    let time = bench.time(RUNS, || kernel.run_in_groups(&[values.len()], &[256]));
    let wanted = values.chunks(256).map(|group| group.iter().fold(0, |sum, &value| value.wrapping_add(sum)));
    assert!(wanted.eq(sums.read()), "a sum is wrong");
    time
}

fn float_histogram(bench: &Bench) -> Duration {
    let values = random_words(bench.size(1 << 19, 1 << 24));
    let (input, bins) = (bench.cl.buffer(&values), bench.cl.zeros::<f32>(4096));
    let kernel = kernel(bench, "float_histogram", &[&bins, &input]);
    let time = bench.time(RUNS, || {
        bins.write(0, &[0.0; 4096]);
        kernel.run(&[values.len()]);
    });
    let mut wanted = [0.0; 4096];
    values.iter().for_each(|&value| wanted[value as usize % 4096] += 1.0);
    assert!(bins.read() == wanted, "a count is wrong");
    time
}

fn byte_products(bench: &Bench) -> Duration {
    let values = random_words(bench.size(1 << 15, 1 << 24));
    let (input, out) = (bench.cl.buffer(&values), bench.cl.zeros::<i32>(values.len()));
    let kernel = kernel(bench, "byte_products", &[&out, &input]);
    let time = bench.time(RUNS, || kernel.run(&[values.len()]));
    let (sums, bytes) = (out.read(), bytemuck::cast_slice::<_, i8>(&values));
    for at in sample(values.len()) {
        let products = bytes[..1024].iter().zip(bytes[4 * at..][..4].iter().cycle());
        assert_eq!(sums[at], products.map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>());
    }
    time
}

fn pipe(bench: &Bench) -> Duration {
    let mut values = random_words(bench.size(1 << 17, 1 << 22));
    let packets = create!(clCreatePipe(bench.cl.context(), 0, 4, values.len() as u32, null())).expect("a pipe");
    let packets = Owned::new(packets, function!(clReleaseMemObject));
    let (input, out) = (bench.cl.buffer(&values), bench.cl.zeros::<u32>(values.len()));
    let ends = [kernel(bench, "produce", &[&packets, &input]), kernel(bench, "consume", &[&packets, &out])];
    let time = bench.time(RUNS, || ends.iter().for_each(|end| end.run(&[values.len()])));
    let mut received = out.read();
    received.sort_unstable();
    values.sort_unstable();
    assert!(received == values, "other packets came out than went in");
    time
}

/// 255 launches on 8 levels.
fn launch_tree(bench: &Bench) -> Duration {
    let (_queue, leaves) = (bench.cl.default_device_queue(), bench.cl.zeros::<u32>(1));
    let kernel = kernel(bench, "launch_tree", &[&leaves, &8u32]);
    let time = bench.time(RUNS, || kernel.run(&[1]));
    assert_eq!(leaves.read(), [256]);
    time
}
