//! The results so far, written as they come so that a stopped run can resume.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::process::Outcome;

/// A file that names the device, and then has a line for each test: name, outcome and seconds, separated by tabs.
pub struct Journal {
    file: File,
    outcomes: HashMap<String, Outcome>,
}

impl Journal {
    pub fn open(folder: &Path, device: &str, resume: bool) -> Result<Self> {
        let path = folder.join("results.tsv");
        if !resume || !path.exists() {
            fs::write(&path, format!("{device}\n"))?;
        }
        let text = fs::read_to_string(&path)?;
        ensure!(text.lines().next() == Some(device), "{} holds the results of another device", path.display());
        let entry = |line: &str| {
            let mut fields = line.split('\t');
            Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
        };
        Ok(Self { file: File::options().append(true).open(path)?, outcomes: text.lines().filter_map(entry).collect() })
    }

    pub fn outcome(&self, test: &str) -> Option<Outcome> {
        self.outcomes.get(test).copied()
    }

    pub fn record(&mut self, test: &str, outcome: Outcome, time: Duration) -> Result<()> {
        self.file.write_all(format!("{test}\t{outcome}\t{:.2}\n", time.as_secs_f64()).as_bytes())?;
        self.outcomes.insert(test.to_owned(), outcome);
        Ok(())
    }
}
