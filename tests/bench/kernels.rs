//! Kernels on buffers.

use std::time::Duration;

use trefoil_tests::Local;

use crate::{Bench, RUNS, Row, assert_near, random_floats, random_words, sample};

pub const ROWS: &[Row] = &[
    ("kernel_transpose", transpose),
    ("kernel_sparse", sparse),
    ("kernel_scan", scan),
    ("kernel_sort", |bench| sort(bench, bench.size(1 << 15, 1 << 22))),
    ("kernel_sort_small", |bench| sort(bench, 1 << 10)),
    ("kernel_stencil", stencil),
    ("kernel_product", |bench| product(bench, bench.size(200, 2000))),
    ("kernel_product_small", |bench| product(bench, 60)),
    ("kernel_convolve", convolve),
    ("kernel_divergent", divergent),
    ("kernel_private_array", private_array),
    ("kernel_option_price", option_price),
    ("kernel_scatter", scatter),
    ("kernel_bytes", bytes),
];

pub const FP64_ROWS: &[Row] = &[("kernel_fp64", potential)];

fn transpose(bench: &Bench) -> Duration {
    let (width, height) = (bench.size(1000, 8000), bench.size(700, 6001));
    let input = random_floats(width * height);
    let (from, to) = (bench.cl.buffer(&input), bench.cl.zeros::<f32>(input.len()));
    let grid = [width, height].map(|size| size.next_multiple_of(16));
    let time = bench.time_kernel("transpose", &[&to, &from, &(width as i32), &(height as i32)], &grid, &[16, 16]);
    let output = to.read();
    sample(input.len()).for_each(|at| assert_eq!(output[at % width * height + at / width], input[at]));
    time
}

fn sparse(bench: &Bench) -> Duration {
    let rows = bench.size(50_000, 2_000_000);
    let mut starts = vec![0];
    for word in random_words(rows) {
        starts.push(starts[starts.len() - 1] + 4 + word % 24);
    }
    let count = starts[rows] as usize;
    let near_diagonal = |(at, word): (usize, u32)| ((at * rows / count + word as usize % 2000) % rows) as u32;
    let columns: Vec<u32> = random_words(count).into_iter().enumerate().map(near_diagonal).collect();
    let (values, x, cl) = (random_floats(count), random_floats(rows), &bench.cl);
    let y = cl.zeros::<f32>(rows);
    let inputs = (cl.buffer(&starts), cl.buffer(&columns), cl.buffer(&values), cl.buffer(&x));
    let time = bench.time_kernel("sparse", &[&y, &inputs.0, &inputs.1, &inputs.2, &inputs.3], &[rows], &[]);
    let output = y.read();
    for row in sample(rows) {
        let terms = (starts[row] as usize..starts[row + 1] as usize).map(|at| values[at] * x[columns[at] as usize]);
        assert_near(output[row], terms.sum::<f32>(), 1e-5);
    }
    time
}

fn scan(bench: &Bench) -> Duration {
    let input = random_words(bench.size(1 << 19, 1 << 25));
    let (from, to) = (bench.cl.buffer(&input), bench.cl.zeros::<u32>(input.len()));
    let time = bench.time_kernel("scan", &[&to, &from, &Local(128 * 4)], &[input.len()], &[128]);
    let output = to.read();
    for at in sample(input.len()) {
        assert_eq!(output[at], input[at / 128 * 128..=at].iter().fold(0, |sum, &word| word.wrapping_add(sum)));
    }
    time
}

/// Many dependent launches whose scalar arguments change each time.
fn sort(bench: &Bench, count: usize) -> Duration {
    let mut input = random_words(count);
    let (keys, kernel) = (bench.cl.buffer(&input), bench.program.kernel("bitonic"));
    let time = bench.time(RUNS, || {
        for stage in 1..=count.ilog2() {
            for step in (0..stage).rev() {
                kernel.args(&[&keys, &(1u32 << stage), &(1u32 << step)]).run(&[count / 2]);
            }
        }
    });
    input.sort_unstable();
    assert!(keys.read() == input, "the keys are not sorted");
    time
}

fn stencil(bench: &Bench) -> Duration {
    let n = bench.size(98, 402);
    let input = random_floats(n * n * n);
    let (from, to) = (bench.cl.buffer(&input), bench.cl.zeros::<f32>(input.len()));
    let time = bench.time_kernel("stencil", &[&to, &from, &(n as i32)], &[n - 2; 3], &[]);
    let output = to.read();
    for at in sample(input.len()).filter(|at| [1, n, n * n].iter().all(|step| (1..n - 1).contains(&(at / step % n)))) {
        let around: f32 = [1, n, n * n].iter().map(|step| input[at - step] + input[at + step]).sum();
        assert_near(output[at], 0.4 * input[at] + 0.1 * around, 1e-5);
    }
    time
}

fn product(bench: &Bench, n: usize) -> Duration {
    let factors = random_floats(2 * n * n);
    let (a, b) = factors.split_at(n * n);
    let (left, right, result) = (bench.cl.buffer(a), bench.cl.buffer(b), bench.cl.zeros::<f32>(n * n));
    let time = bench.time_kernel("product", &[&result, &left, &right, &(n as i32)], &[n, n], &[]);
    let output = result.read();
    for at in sample(n * n) {
        assert_near(output[at], (0..n).map(|k| a[at / n * n + k] * b[k * n + at % n]).sum::<f32>(), 1e-4);
    }
    time
}

fn convolve(bench: &Bench) -> Duration {
    let (size, side) = (bench.size(512, 4096), 7);
    let width = size + side - 1;
    let (input, weights) = (random_floats(width * width), random_floats(side * side));
    let (from, taps, to) = (bench.cl.buffer(&input), bench.cl.buffer(&weights), bench.cl.zeros::<f32>(input.len()));
    let time =
        bench.time_kernel("convolve", &[&to, &from, &taps, &(width as i32), &(side as i32)], &[size; 2], &[16; 2]);
    let output = to.read();
    for at in sample(size * size).map(|at| at / size * width + at % size) {
        let terms =
            weights.iter().enumerate().map(|(tap, weight)| weight * input[at + tap / side * width + tap % side]);
        assert_near(output[at], terms.sum::<f32>(), 1e-5);
    }
    time
}

fn divergent(bench: &Bench) -> Duration {
    let count = bench.size(50_000, 8_000_000);
    let steps = bench.cl.zeros::<u32>(count);
    let time = bench.time_kernel("collatz", &[&steps], &[count], &[]);
    let output = steps.read();
    let next = |&value: &usize| (value != 1).then(|| if value % 2 == 1 { 3 * value + 1 } else { value / 2 });
    sample(count).for_each(|at| assert_eq!(output[at] as usize, std::iter::successors(Some(at + 1), next).count() - 1));
    time
}

fn private_array(bench: &Bench) -> Duration {
    let count = bench.size(1 << 16, 1 << 23);
    let input = random_words(count + 14);
    let (from, to) = (bench.cl.buffer(&input), bench.cl.zeros::<u32>(count));
    let time = bench.time_kernel("median", &[&to, &from], &[count], &[64]);
    let output = to.read();
    sample(count).for_each(|at| assert_eq!(output[at], *input[at..at + 15].to_vec().select_nth_unstable(7).1));
    time
}

fn option_price(bench: &Bench) -> Duration {
    let count = bench.size(500_000, 30_000_000);
    let input = random_floats(2 * count);
    let (spots, times) = input.split_at(count);
    let (spot, years, call) = (bench.cl.buffer(spots), bench.cl.buffer(times), bench.cl.zeros::<f32>(count));
    let time = bench.time_kernel("option_price", &[&call, &spot, &years], &[count], &[]);
    let output = call.read();
    for at in sample(count) {
        let (s, t) = (f64::from(spots[at]) + 0.5, f64::from(times[at]) + 0.25);
        let (spread, normal) = (0.3 * t.sqrt(), |d: f64| 0.5 + 0.5 * (0.8 * d).tanh());
        let d = (s.ln() + 0.065 * t) / spread;
        assert_near(output[at], s * normal(d) - (-0.02 * t).exp() * normal(d - spread), 1e-5);
    }
    time
}

fn scatter(bench: &Bench) -> Duration {
    let (input, mut wanted) = (random_words(bench.size(1 << 19, 1 << 25)), vec![0u32; 100_003]);
    let (keys, bins) = (bench.cl.buffer(&input), bench.cl.buffer(&wanted));
    let time = bench.time_kernel("scatter", &[&bins, &keys, &(wanted.len() as u32)], &[input.len()], &[]);
    input.iter().for_each(|&key| wanted[key as usize % 100_003] += RUNS as u32 + 1);
    assert!(bins.read() == wanted, "the counts are wrong");
    time
}

fn bytes(bench: &Bench) -> Duration {
    let input = random_words(bench.size(1920 * 1080, 7680 * 4320));
    let (from, to) = (bench.cl.buffer(&input), bench.cl.zeros::<u8>(input.len()));
    let time = bench.time_kernel("grey", &[&to, &from], &[input.len()], &[]);
    let output = to.read();
    for at in sample(input.len()) {
        let [red, green, blue, _] = input[at].to_le_bytes().map(u32::from);
        assert_eq!(u32::from(output[at]), (77 * red + 150 * green + 29 * blue) >> 8);
    }
    time
}

fn potential(bench: &Bench) -> Duration {
    let (count, sources) = (bench.size(4096, 1 << 20), 100);
    let input: Vec<f64> = random_floats(count).into_iter().map(f64::from).collect();
    let (places, out) = (bench.cl.buffer(&input), bench.cl.zeros::<f64>(count));
    let time = bench.time_kernel("potential", &[&out, &places, &(sources as i32)], &[count], &[128]);
    let output = out.read();
    for at in sample(count) {
        let squares = input[..sources].iter().map(|place| (place - input[at]).powi(2));
        assert_near(output[at], squares.map(|square| (-square).exp() / (square + 1.0).sqrt()).sum::<f64>(), 1e-13);
    }
    time
}
