//! Times the first device of whichever OpenCL driver the loader finds, and checks every result. Each row is the median
//! of several runs, after a warm-up.

mod command_buffers;
mod compare;
mod features;
mod images;
mod kernels;
mod runtime;
mod scaling;
mod shared;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use trefoil_tests::*;

#[derive(Parser)]
#[command(about = "Times kernels, transfers and builds on the first OpenCL device, in microseconds")]
struct Arguments {
    /// Run only the rows whose names start with one of these
    rows: Vec<String>,
    /// The saved output of another driver, to set each row beside
    #[arg(long, value_name = "FILE")]
    beside: Option<PathBuf>,
    /// Instead of the rows, show how time and memory grow at ten times the size
    #[arg(long, conflicts_with = "beside")]
    scaling: bool,
    #[arg(long, hide = true, requires = "rows")]
    case_size: Option<usize>,
}

type Row = (&'static str, fn(&Bench) -> Duration);

struct Bench {
    cl: Cl,
    program: Program,
    is_gpu: bool,
}

impl Bench {
    fn new() -> Self {
        let (mut platform, mut device) = (null_mut(), null_mut());
        check(call!(clGetPlatformIDs(1, &mut platform, null_mut()))).expect("an OpenCL platform");
        check(call!(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()))).expect("a device");
        let cl = Cl::on(&[device]);
        let name = cl.device_info(CL_DEVICE_NAME).text();
        println!("# {name}");
        // Rusticl calls lavapipe a GPU.
        let is_gpu =
            cl.device_info(CL_DEVICE_TYPE).value::<u64>() & CL_DEVICE_TYPE_GPU != 0 && !name.contains("llvmpipe");
        Self { program: cl.build(include_str!("kernels.cl"), ""), cl, is_gpu }
    }

    /// Sizes are larger on a GPU.
    fn size(&self, on_cpu: usize, on_gpu: usize) -> usize {
        if self.is_gpu { on_gpu } else { on_cpu }
    }

    fn time(&self, runs: usize, mut work: impl FnMut()) -> Duration {
        let mut timed = |_| {
            let start = Instant::now();
            work();
            self.cl.finish();
            start.elapsed()
        };
        timed(0);
        self.raise_clock();
        let mut times: Vec<Duration> = (0..runs).map(timed).collect();
        times.sort();
        times[runs / 2]
    }

    /// An idle GPU may lower its clock, and takes a while under load to raise it again.
    fn raise_clock(&self) {
        if !self.is_gpu {
            return;
        }
        const ITEMS: usize = 1 << 22;
        let (kernel, steps) = (self.program.kernel("collatz"), self.cl.zeros::<u32>(ITEMS));
        kernel.args(&[&steps]);
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(300) {
            kernel.run(&[ITEMS]);
            self.cl.finish();
        }
    }

    /// An empty `local` leaves the local size to the driver.
    fn time_kernel(&self, name: &str, arguments: &[&dyn Argument], global: &[usize], local: &[usize]) -> Duration {
        let kernel = self.program.kernel(name);
        kernel.args(arguments);
        self.time(RUNS, || kernel.run_in_groups(global, local))
    }
}

const RUNS: usize = 9;

fn random_words(count: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| random.u32(..)).collect()
}

/// From 0 to 1.
fn random_floats(count: usize) -> Vec<f32> {
    random_words(count).into_iter().map(|word| (word >> 8) as f32 / (1 << 24) as f32).collect()
}

/// About a thousand indices, spread over the range.
fn sample(count: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by(count / 997 + 1).chain([count - 1])
}

#[track_caller]
fn assert_near(got: impl Into<f64>, wanted: impl Into<f64>, tolerance: f64) {
    let (got, wanted) = (got.into(), wanted.into());
    assert!((got - wanted).abs() <= tolerance * wanted.abs().max(1.0), "a result is {got}, not {wanted}");
}

fn main() -> std::io::Result<()> {
    let arguments = Arguments::parse();
    let is_wanted = |name: &str| arguments.rows.is_empty() || arguments.rows.iter().any(|it| name.starts_with(it));
    if let Some(size) = arguments.case_size {
        scaling::measure(&arguments.rows[0], size);
        return Ok(());
    } else if arguments.scaling {
        return scaling::run(is_wanted);
    }
    let mut comparison = arguments.beside.as_deref().map(compare::Comparison::read).transpose()?;
    let bench = Bench::new();
    let has_fp64 = bench.cl.has_extension("cl_khr_fp64");
    let has_images = bench.cl.device_info(CL_DEVICE_IMAGE_SUPPORT).value::<u32>() != 0;
    let groups = [
        (true, runtime::ROWS),
        (true, kernels::ROWS),
        (has_fp64, kernels::FP64_ROWS),
        (has_images, images::ROWS),
        (true, command_buffers::ROWS),
        (bench.cl.has_extension("cl_khr_command_buffer"), command_buffers::REPLAYED_ROWS),
    ];
    let offered = groups.into_iter().filter(|&(is_offered, _)| is_offered).flat_map(|(_, rows)| rows);
    for &(name, measure) in offered.chain(&features::offered_rows(&bench.cl)) {
        if is_wanted(name) {
            let micros = measure(&bench).as_secs_f64() * 1e6;
            let ratio = comparison.as_mut().and_then(|comparison| comparison.add(name, micros)).unwrap_or_default();
            println!("{name:24} {micros:12.2} us{ratio}");
        }
    }
    comparison.inspect(compare::Comparison::print_means);
    Ok(())
}
