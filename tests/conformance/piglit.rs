//! Piglit's OpenCL tests: its test programs, and the kernel files of `cl-program-tester`.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::process::{Finished, Outcome, Test};

const TESTER: &str = "cl-program-tester";

pub fn tests(folder: Option<&Path>) -> Result<Vec<Test>> {
    let debian = PathBuf::from(format!("/usr/lib/{}-linux-gnu/piglit", std::env::consts::ARCH));
    let folder = path::absolute(folder.unwrap_or(&debian))?;
    let mut tests = Vec::new();
    for program in files(&folder.join("bin"))? {
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if name.starts_with("cl-") && name != TESTER {
            tests.push(Test { name: format!("piglit/{name}"), program, arguments: Vec::new(), judge });
        }
    }
    for kernels in ["tests/cl", "generated_tests/cl"].map(|part| folder.join(part)) {
        for file in files(&kernels)? {
            if file.extension().is_some_and(|extension| extension == "cl" || extension == "program_test") {
                let name = format!("piglit/{}", file.strip_prefix(&kernels)?.display());
                tests.push(Test {
                    name,
                    program: folder.join("bin").join(TESTER),
                    arguments: vec![file.into()],
                    judge,
                });
            }
        }
    }
    Ok(tests)
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries: Vec<_> = entries.collect::<Result<_, _>>().context("piglit is not installed there")?;
    Ok(entries.into_iter().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect())
}

fn judge(test: &Finished) -> Outcome {
    let verdict = test.output.lines().rev().find_map(|line| line.strip_prefix("PIGLIT: {\"result\": \""));
    match verdict.and_then(|rest| rest.split('"').next()) {
        Some("pass") if test.succeeded => Outcome::Pass,
        Some("skip") => Outcome::Skip,
        _ => Outcome::Fail,
    }
}
