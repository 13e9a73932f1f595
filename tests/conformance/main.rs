//! Runs an outside test suite on the first OpenCL device, a process per test, and compares the results with those
//! expected of that device.

mod cts;
mod device;
mod expected;
mod journal;
mod piglit;
mod process;
mod report;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use globset::{Glob, GlobSet};
use indicatif::{ProgressBar, ProgressStyle};

use expected::Expected;
use journal::Journal;
use process::Test;

#[derive(Parser)]
#[command(about = "Runs piglit or the OpenCL CTS, and compares with the expected results", args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    source: Source,
    /// Run only the tests whose names match, such as 'basic/vload*'
    #[arg(long, global = true, value_name = "GLOB")]
    only: Vec<Glob>,
    /// Leave out the tests whose names match
    #[arg(long, global = true, value_name = "GLOB")]
    except: Vec<Glob>,
    /// Run every Nth test
    #[arg(long, global = true, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Keep the last run's results, and run only the tests that it did not reach or that were not as expected
    #[arg(long, global = true)]
    resume: bool,
    /// Tests at a time [default: one for each core]
    #[arg(long, short, global = true)]
    jobs: Option<std::num::NonZeroUsize>,
    /// Time limit of each test
    #[arg(long, global = true, value_name = "SECONDS", default_value = "900")]
    timeout: u64,
    /// The folder of expected results, with a file for each device
    #[arg(long, global = true, default_value = "tests/expected")]
    expected: PathBuf,
    /// The folder that takes the results and each test's output
    #[arg(long, global = true, default_value = "target/conformance")]
    results: PathBuf,
}

#[derive(Subcommand)]
enum Source {
    /// Piglit's OpenCL tests
    Piglit {
        /// Where piglit is installed [default: Debian's folder]
        folder: Option<PathBuf>,
    },
    /// The Khronos CTS, in its reduced modes
    Cts {
        /// The CTS's build folder
        folder: PathBuf,
        /// The suites to run [default: all that Trefoil is held to]
        suites: Vec<String>,
    },
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let device = device::name()?;
    let expected = Expected::for_device(&arguments.expected, &device)?;
    let tests = select(&arguments)?;
    fs::create_dir_all(&arguments.results).with_context(|| format!("cannot make {}", arguments.results.display()))?;
    let mut journal = Journal::open(&arguments.results, &device, arguments.resume)?;
    println!("{device}: {} tests, output in {}", tests.len(), arguments.results.display());

    let is_settled =
        |test: &Test| journal.outcome(&test.name).is_some_and(|got| expected.outcomes(&test.name).contains(&got));
    let pending: Vec<&Test> = tests.iter().filter(|test| !is_settled(test)).collect();
    run(&pending, &arguments, &expected, &mut journal)?;
    Ok(if report::print(&tests, &journal, &expected) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn select(arguments: &Arguments) -> Result<Vec<Test>> {
    let all = match &arguments.source {
        Source::Piglit { folder } => piglit::tests(folder.as_deref())?,
        Source::Cts { folder, suites } => cts::tests(folder, suites)?,
    };
    let (only, except) = (GlobSet::new(&arguments.only)?, GlobSet::new(&arguments.except)?);
    let is_wanted = |test: &Test| (only.is_empty() || only.is_match(&test.name)) && !except.is_match(&test.name);
    let tests: Vec<Test> = all.into_iter().filter(is_wanted).step_by(arguments.every.get()).collect();
    ensure!(!tests.is_empty(), "no test is selected");
    Ok(tests)
}

fn run(tests: &[&Test], arguments: &Arguments, expected: &Expected, journal: &mut Journal) -> Result<()> {
    let style = ProgressStyle::with_template("{elapsed_precise} {bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::new(tests.len() as u64).with_style(style);
    let (waiting, journal) = (Mutex::new(tests.iter()), Mutex::new(journal));
    let next = || waiting.lock().unwrap().next();
    let work = || -> Result<()> {
        while let Some(test) = next() {
            progress.set_message(test.name.clone());
            let (outcome, time) = test.run(&arguments.results, Duration::from_secs(arguments.timeout))?;
            if !expected.outcomes(&test.name).contains(&outcome) {
                progress.suspend(|| eprintln!("{outcome}: {}", test.name));
            }
            journal.lock().unwrap().record(&test.name, outcome, time)?;
            progress.inc(1);
        }
        Ok(())
    };
    let jobs = arguments.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap())
    })?;
    progress.finish_and_clear();
    Ok(())
}
