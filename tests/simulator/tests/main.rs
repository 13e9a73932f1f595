//! The simulator against a small driver of its own: right use works, and each wrong use is caught.

mod driver;
mod hazards;
mod ioctls;
mod mishaps;
mod packets;

use std::cell::Cell;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use driver::Gpu;

/// Tells a child which of its test's calls of [`simulate`] it is for.
const CALL: &str = "SIMULATOR_TESTS_CALL";

/// Runs `body` in a process with the simulator and these switches, and returns what that printed.
/// It must end well, or abort with a message that contains `fault`.
#[track_caller]
fn simulate(switches: &[(&str, &str)], fault: Option<&str>, body: impl FnOnce(&mut Gpu)) -> Option<String> {
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    if let Ok(wanted) = std::env::var(CALL) {
        if wanted == call {
            // SAFETY: a plain system call. An expected abort needs no core file.
            unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
            body(&mut Gpu::open());
            std::process::exit(42);
        }
        return None;
    }
    let program = std::env::current_exe().unwrap();
    let mut command = Command::new(&program);
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]).env_clear().env(CALL, call);
    command.env("LD_LIBRARY_PATH", program.parent().unwrap()).env("LD_PRELOAD", "libamdgpu_simulator.so");
    let output =
        command.envs(switches.iter().map(|(name, value)| (format!("AMDGPU_SIM_{name}"), value))).output().unwrap();
    let (status, printed) = (output.status, String::from_utf8_lossy(&output.stderr).into_owned());
    match fault {
        Some(fault) => {
            assert!(status.signal() == Some(libc::SIGABRT) && printed.contains(fault), "{status}: {printed}")
        }
        None => assert_eq!(status.code(), Some(42), "{status}: {printed}"),
    }
    Some(printed)
}

/// Submits packets after a valid set-up, on a chip.
#[track_caller]
fn run_on(chip: &str, fault: Option<&str>, packets: impl FnOnce(&mut Gpu) -> Vec<Vec<u32>>) {
    simulate(&[("CHIP", chip)], fault, |gpu| {
        let packets = [gpu.set_up(), packets(gpu).concat()].concat();
        gpu.run(&packets);
    });
}

#[track_caller]
fn faults(fault: &str, packets: impl Fn(&mut Gpu) -> Vec<Vec<u32>>) {
    run_on("gfx11", Some(fault), &packets);
    run_on("gfx12", Some(fault), &packets);
}

#[track_caller]
fn passes(packets: impl Fn(&mut Gpu) -> Vec<Vec<u32>>) {
    run_on("gfx11", None, &packets);
    run_on("gfx12", None, &packets);
}
