//! The tests that are not expected to pass, each with its reason.
//!
//! `all.toml` applies to every device, and each other file to the devices whose names hold its `device`.
//! Where files disagree, the one with the longest `device` decides.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet};
use serde::Deserialize;

use crate::process::Outcome;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectedFile {
    #[serde(default)]
    device: String,
    #[serde(default)]
    pass: Vec<Entry>,
    #[serde(default)]
    skip: Vec<Entry>,
    #[serde(default)]
    fail: Vec<Entry>,
    /// Tests with a race of their own, which pass or fail by chance.
    #[serde(default)]
    racy: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    tests: Vec<Glob>,
    reason: String,
}

pub struct Expected(Vec<(GlobSet, &'static [Outcome])>);

impl Expected {
    pub fn for_device(folder: &Path, device: &str) -> Result<Self> {
        let mut rules = Vec::new();
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = entry?.path();
            let file: ExpectedFile =
                toml::from_str(&fs::read_to_string(&path)?).with_context(|| format!("in {}", path.display()))?;
            if !device.contains(&file.device) {
                continue;
            }
            let kinds: [(_, &[Outcome]); 4] = [
                (file.pass, &[Outcome::Pass]),
                (file.skip, &[Outcome::Skip]),
                (file.fail, &[Outcome::Fail]),
                (file.racy, &[Outcome::Pass, Outcome::Fail]),
            ];
            for (entries, outcomes) in kinds {
                for Entry { tests, reason } in entries {
                    ensure!(!reason.trim().is_empty(), "an entry of {} has no reason", path.display());
                    rules.push((Reverse(file.device.len()), (GlobSet::new(&tests)?, outcomes)));
                }
            }
        }
        rules.sort_by_key(|&(rank, _)| rank);
        Ok(Self(rules.into_iter().map(|(_, rule)| rule).collect()))
    }

    pub fn outcomes(&self, test: &str) -> &[Outcome] {
        self.0.iter().find(|(tests, _)| tests.is_match(test)).map_or(&[Outcome::Pass], |&(_, outcomes)| outcomes)
    }
}
