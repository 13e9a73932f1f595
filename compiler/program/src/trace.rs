//! Shows a developer the IR after each stage, and the time that each took.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs, process};

use trefoil_llvm::Module;

use crate::Result;

#[derive(Default)]
pub struct Trace {
    /// Gets a file for each stage.
    directory: Option<PathBuf>,
    /// The stage whose IR goes to standard output.
    pub printed: Option<String>,
    /// Run LLVM's verifier after each stage.
    pub verifies: bool,
    /// The shortest time that each stage has taken.
    pub times: Vec<(&'static str, Duration)>,
    subject: String,
    files: u32,
    last: Option<Instant>,
}

impl Trace {
    pub fn from_environment() -> Self {
        let directory = env::var_os("TREFOIL_DUMP").filter(|path| !path.is_empty()).map(PathBuf::from);
        Self { verifies: directory.is_some() || cfg!(debug_assertions), directory, ..Self::default() }
    }

    pub fn begin(&mut self, subject: &str) {
        self.subject = subject.chars().filter(|c| c.is_alphanumeric() || *c == '_').take(64).collect();
        self.last = Some(Instant::now());
    }

    /// Whether someone reads the IR, who would like its values to have names.
    pub fn is_read(&self) -> bool {
        self.directory.is_some() || self.printed.is_some()
    }

    pub fn stage(&mut self, name: &'static str, module: Module) -> Result<()> {
        self.time(name);
        self.show(name, "ll", || module.to_string());
        if self.verifies {
            let invalid = |reason| trefoil_protocol::CompileError::Internal(format!("after {name}: {reason}"));
            module.verify().map_err(invalid)?;
        }
        self.last = Some(Instant::now());
        Ok(())
    }

    /// Prints and saves a stage's text, if it is asked for.
    pub fn show(&mut self, name: &str, extension: &str, text: impl Fn() -> String) {
        if self.printed.as_deref() == Some(name) {
            print!("{}", text());
        }
        self.save(&format!("{name}.{extension}"), || text().into_bytes());
    }

    pub fn time(&mut self, name: &'static str) {
        let now = Instant::now();
        let taken = now - self.last.replace(now).unwrap_or(now);
        match self.times.iter_mut().find(|(stage, _)| *stage == name) {
            Some((_, shortest)) => *shortest = taken.min(*shortest),
            None => self.times.push((name, taken)),
        }
    }

    pub fn save(&mut self, name: &str, contents: impl FnOnce() -> Vec<u8>) {
        let Some(directory) = &self.directory else { return };
        self.files += 1;
        let path = directory.join(format!("{}-{:04}-{}-{name}", process::id(), self.files, self.subject));
        if let Err(error) = fs::create_dir_all(directory).and_then(|()| fs::write(&path, contents())) {
            eprintln!("cannot write {}: {error}", path.display());
        }
    }
}
