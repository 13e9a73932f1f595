//! What the simulator tells its user: faults, the dump of packets, and counts.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use parking_lot::Mutex;

use crate::settings::SETTINGS;

pub fn say(message: impl Display) {
    // One write keeps the line whole among other threads' output. There is nowhere to report its failure.
    let _ = std::io::stderr().write_all(format!("amdgpu-simulator: {message}\n").as_bytes());
}

/// Stops the process, so that no test can pass over what would hang or corrupt a real GPU.
pub fn fault(message: impl Display) -> ! {
    say(message);
    std::process::abort()
}

fn append(path: &Path, text: &str) {
    let written = if path == Path::new("-") {
        std::io::stderr().write_all(text.as_bytes())
    } else {
        File::options().create(true).append(true).open(path).and_then(|mut file| file.write_all(text.as_bytes()))
    };
    written.unwrap_or_else(|error| fault(format_args!("cannot write {}: {error}", path.display())));
}

pub fn dump(text: impl FnOnce() -> String) {
    if let Some(path) = &SETTINGS.dump {
        append(path, &text());
    }
}

static COUNTS: Mutex<BTreeMap<&'static str, u64>> = Mutex::new(BTreeMap::new());

/// Changes a count, and returns its new value.
pub fn count(name: &'static str, change: i64) -> u64 {
    let mut counts = COUNTS.lock();
    if counts.is_empty() && SETTINGS.counts.is_some() {
        // SAFETY: a preloaded library is never unloaded.
        unsafe { libc::atexit(write_counts) };
    }
    let count = counts.entry(name).or_default();
    *count = count.saturating_add_signed(change);
    *count
}

extern "C" fn write_counts() {
    let lines: Vec<_> = COUNTS.lock().iter().map(|(name, count)| format!("{name} {count}\n")).collect();
    if let Some(path) = &SETTINGS.counts {
        append(path, &lines.concat());
    }
}
