//! The optional features of OpenCL 3.

use std::time::Duration;

use trefoil_tests::*;

use crate::images::image;
use crate::{Bench, RUNS, Row, assert_near, random_floats, random_words, sample, shared};

/// Features that have no name in a device's lists.
const SRGB: &str = "sRGB images";
const SVM: &str = "shared virtual memory";
const OUT_OF_ORDER: &str = "out-of-order queues";

const SRGB_FORMAT: cl_image_format =
    cl_image_format { image_channel_order: CL_sRGBA, image_channel_data_type: CL_UNORM_INT8 };

/// Each row after the feature or extension that it needs.
const ROWS: &[(&str, Row)] = &[
    ("__opencl_c_int64", ("feature_reduce_by_hand", |bench| reduce(bench, "reduce_by_hand"))),
    ("__opencl_c_work_group_collective_functions", ("feature_collective", |bench| reduce(bench, "reduce_collective"))),
    ("__opencl_c_subgroups", ("feature_sub_groups", |bench| reduce(bench, "reduce_sub_groups"))),
    ("cl_ext_float_atomics", ("feature_float_atomics", |bench| histogram::<f32>(bench, "float_histogram"))),
    ("cl_khr_integer_dot_product", ("feature_dot_product", byte_products)),
    ("__opencl_c_pipes", ("feature_pipe", pipe)),
    ("__opencl_c_device_enqueue", ("feature_device_enqueue", launch_tree)),
    ("__opencl_c_generic_address_space", ("feature_generic", generic_loads)),
    ("__opencl_c_program_scope_global_variables", ("feature_variables", look_up)),
    (
        "__opencl_c_atomic_order_acq_rel",
        ("feature_ordered_atomics", |bench| histogram::<u32>(bench, "ordered_histogram")),
    ),
    ("cl_khr_subgroup_ballot", ("feature_ballot", odd_neighbours)),
    ("cl_khr_extended_bit_ops", ("feature_bit_ops", move_bits)),
    ("cl_khr_kernel_clock", ("feature_clock", |bench| each_word(bench, "read_clocks", |values, at| values[at]))),
    ("cl_khr_depth_images", ("feature_depth_image", read_depth)),
    (SRGB, ("feature_srgb_image", read_srgb)),
    (SVM, ("feature_svm_lists", shared::shared_lists)),
    (SVM, ("feature_svm_round_trip", shared::round_trip)),
    ("cl_ext_buffer_device_address", ("feature_address_lists", shared::addressed_lists)),
    (OUT_OF_ORDER, ("feature_out_of_order", out_of_order)),
];

pub fn offered_rows(cl: &Cl) -> Vec<Row> {
    let features = cl.device_info(CL_DEVICE_OPENCL_C_FEATURES).names();
    let has_bit = |query, bit: u64| cl.device_info(query).value::<u64>() & bit != 0;
    let has = |name: &str| match name {
        SRGB => image(cl, CL_MEM_READ_ONLY, SRGB_FORMAT, 1, &mut [0]).is_ok(),
        SVM => has_bit(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
        OUT_OF_ORDER => has_bit(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        _ => cl.has_extension(name) || features.iter().any(|feature| feature == name),
    };
    ROWS.iter().filter(|(needed, _)| has(needed)).map(|&(_, row)| row).collect()
}

fn program(bench: &Bench) -> Program {
    bench.cl.build(include_str!("features.cl"), "-cl-std=CL3.0")
}

pub fn kernel(bench: &Bench, name: &str, arguments: &[&dyn Argument]) -> Kernel {
    let kernel = program(bench).kernel(name);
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

fn histogram<T: bytemuck::Pod + Into<f64>>(bench: &Bench, name: &str) -> Duration {
    let values = random_words(bench.size(1 << 19, 1 << 24));
    let (input, bins) = (bench.cl.buffer(&values), bench.cl.zeros::<T>(4096));
    let kernel = kernel(bench, name, &[&bins, &input]);
    let time = bench.time(RUNS, || {
        bins.write(0, &[T::zeroed(); 4096]);
        kernel.run(&[values.len()]);
    });
    let mut wanted = [0.0; 4096];
    values.iter().for_each(|&value| wanted[value as usize % 4096] += 1.0);
    assert!(bins.read().into_iter().map(T::into).eq(wanted), "a count is wrong");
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

/// Times a kernel that makes a word for each of some random ones, in groups of 256.
fn each_word(bench: &Bench, name: &str, wanted: fn(&[u32], usize) -> u32) -> Duration {
    each_word_after(bench, name, |_, _| (), wanted)
}

fn each_word_after(
    bench: &Bench,
    name: &str,
    prepare: fn(&Program, &Buffer<u32>),
    wanted: fn(&[u32], usize) -> u32,
) -> Duration {
    let values = random_words(bench.size(1 << 19, 1 << 25));
    let (input, out, program) = (bench.cl.buffer(&values), bench.cl.zeros::<u32>(values.len()), program(bench));
    prepare(&program, &input);
    let kernel = program.kernel(name);
    kernel.args(&[&out, &input]);
    let time = bench.time(RUNS, || kernel.run_in_groups(&[values.len()], &[256]));
    let words = out.read();
    sample(values.len()).for_each(|at| assert_eq!(words[at], wanted(&values, at), "word {at}"));
    time
}

fn generic_loads(bench: &Bench) -> Duration {
    each_word(bench, "generic_loads", |values, at| {
        let flip = 0u32.wrapping_sub(values[at] & 1);
        (0..16).fold(0, |sum, i| (values[at / 256 * 256 + (at + i) % 256] ^ flip).wrapping_add(sum))
    })
}

fn look_up(bench: &Bench) -> Duration {
    let fill = |program: &Program, values: &Buffer<u32>| program.kernel("fill_table").args(&[values]).run(&[4096]);
    each_word_after(bench, "look_up", fill, |values, at| values[values[values[at] as usize % 4096] as usize % 4096])
}

fn odd_neighbours(bench: &Bench) -> Duration {
    each_word(bench, "odd_neighbours", |values, at| values[at & !3..][..4].iter().map(|value| value & 1).sum())
}

fn move_bits(bench: &Bench) -> Duration {
    fn step(value: u32, i: u32) -> u32 {
        (value.reverse_bits() & !(511 << 3)) | (((value >> i).wrapping_add(1) & 511) << 3)
    }
    each_word(bench, "move_bits", |values, at| (0..16u32).fold(values[at], step))
}

fn read_depth(bench: &Bench) -> Duration {
    let format = cl_image_format { image_channel_order: CL_DEPTH, image_channel_data_type: CL_FLOAT };
    read_image(bench, "image2d_depth_t", format, |word| f32::from_bits(word).into())
}

fn read_srgb(bench: &Bench) -> Duration {
    read_image(bench, "image2d_t", SRGB_FORMAT, |word| match f64::from(word as u8) / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        bright => ((bright + 0.055) / 1.055).powf(2.4),
    })
}

fn read_image(bench: &Bench, kind: &str, format: cl_image_format, decode: fn(u32) -> f64) -> Duration {
    let side = bench.size(512, 6000);
    let mut pixels: Vec<_> = random_floats(side * side).into_iter().map(f32::to_bits).collect();
    let (image, out) = (
        image(&bench.cl, CL_MEM_READ_ONLY, format, side, &mut pixels).expect("an image"),
        bench.cl.zeros::<f32>(pixels.len()),
    );
    let source = format!(
        "kernel void read(global float *out, read_only {kind} image) {{
            float4 texel = read_imagef(image, (int2)(get_global_id(0), get_global_id(1)));
            out[get_global_linear_id()] = texel.x;
        }}"
    );
    let kernel = bench.cl.kernel_with(source, "-cl-std=CL3.0");
    kernel.args(&[&out, &image]);
    let time = bench.time(RUNS, || kernel.run(&[side, side]));
    let values = out.read();
    sample(pixels.len()).for_each(|at| assert_near(values[at], decode(pixels[at]), 0.005));
    time
}

/// 8 chains of 16 short launches, each of which waits for the last of its chain.
fn out_of_order(bench: &Bench) -> Duration {
    let (queue, mut runs) = (bench.cl.with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), 0);
    let (kernel, chains) = (bench.program.kernel("increment"), [0; 8].map(|_| bench.cl.zeros::<u32>(4096)));
    let time = bench.time(RUNS, || {
        let mut latest: [Option<Event>; 8] = Default::default();
        for turn in 0..8 * 16 {
            let waits = Vec::from_iter(&latest[turn % 8]);
            let range = Range { global: &[4096], on: Some(&queue), waits: &waits, ..Range::NONE };
            latest[turn % 8] = Some(kernel.arg(0, &chains[turn % 8]).launch(range));
        }
        queue.finish();
        runs += 1;
    });
    assert!(chains.iter().all(|chain| chain.read() == [16 * runs; 4096]), "a count is wrong");
    time
}
