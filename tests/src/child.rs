//! Running part of a test in a process of its own, since the driver reads its settings once.

use std::cell::Cell;
use std::ffi::OsStr;
use std::process::Command;

/// Tells a child which of its test's calls of [`in_child`] it is for.
const CALL: &str = "TREFOIL_TESTS_CHILD";

#[derive(Debug, Default)]
pub struct ChildOutput {
    pub stdout: String,
    pub stderr: String,
}

/// Runs `body` in a new process with these variables set, and fails the test if that process fails.
///
/// The child runs the same test from its start, skips the earlier calls of this function (they give it no output), and
/// ends after `body`. So check the outputs after the last call, and pass a temporary folder's name as a variable.
#[track_caller]
pub fn in_child(variables: &[(&str, &dyn AsRef<OsStr>)], body: impl FnOnce()) -> ChildOutput {
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    let end_mark = format!("child {call} reached its end\n");
    if let Ok(wanted) = std::env::var(CALL) {
        if wanted == call {
            body();
            print!("{end_mark}");
            std::process::exit(0);
        }
        return ChildOutput::default();
    }

    let thread = std::thread::current();
    let test = thread.name().expect("in_child is called on the test's own thread");
    let output = Command::new(std::env::current_exe().expect("the test program's path"))
        .args([test, "--exact", "--nocapture", "--quiet"])
        .env(CALL, call)
        .envs(variables.iter().map(|(name, value)| (name, value.as_ref())))
        .output()
        .expect("starting the child");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let ended = output.status.success() && stdout.contains(&end_mark);
    assert!(ended, "the child failed ({}):\n{stdout}\n{stderr}", output.status);
    ChildOutput { stdout: stdout.replace(&end_mark, ""), stderr }
}
