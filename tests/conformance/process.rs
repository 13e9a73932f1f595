//! One test as a process with a time limit.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Pass,
    Skip,
    Fail,
    Crash,
    Timeout,
}

/// What a test's process left behind when it exited by itself.
pub struct Finished<'a> {
    pub succeeded: bool,
    pub output: &'a str,
    /// What it wrote to the file named by [`REPORT_VARIABLE`].
    pub report: &'a str,
}

const REPORT_VARIABLE: &str = "CL_CONFORMANCE_RESULTS_FILENAME";

pub struct Test {
    /// `SUITE/TEST`.
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub judge: fn(&Finished) -> Outcome,
}

impl Test {
    pub fn suite(&self) -> &str {
        self.name.split_once('/').map_or(&self.name, |(suite, _)| suite)
    }

    /// Runs the test in a scratch folder, and keeps its output in a log under `results`.
    pub fn run(&self, results: &Path, limit: Duration) -> Result<(Outcome, Duration)> {
        let log_path = path::absolute(results.join(format!("{}.log", self.name)))?;
        fs::create_dir_all(log_path.parent().context("a log has no folder")?)?;
        let log = File::create(&log_path)?;
        let scratch = tempfile::tempdir()?;
        let report_path = scratch.path().join("report.json");
        let start = Instant::now();
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .current_dir(scratch.path())
            .env(REPORT_VARIABLE, &report_path)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .with_context(|| format!("cannot start {}", self.program.display()))?;
        let outcome = match child.wait_timeout(limit)? {
            None => {
                child.kill()?;
                child.wait()?;
                Outcome::Timeout
            }
            Some(status) if status.code().is_none() => Outcome::Crash,
            Some(status) => (self.judge)(&Finished {
                succeeded: status.success(),
                output: &String::from_utf8_lossy(&fs::read(&log_path)?),
                report: &fs::read_to_string(&report_path).unwrap_or_default(),
            }),
        };
        Ok((outcome, start.elapsed()))
    }
}
