//! What is particular to the DRM backend. Each test starts processes of its own on the simulated device.

mod devices;
mod failures;
mod submissions;

use std::ffi::OsStr;

use trefoil_tests::*;

/// A discrete GPU of each generation, and an integrated one.
const CHIPS: [&str; 3] = ["gfx1100", "gfx1201", "gfx1103"];
const ADD: &str = "kernel void add(global uint *p, uint n) { p[get_global_id(0)] += n; }";
const HANG_SECONDS: u32 = 120;

/// Runs `body` on the simulator, with switches that are named without their `AMDGPU_SIM_`.
#[track_caller]
fn simulate(switches: &[(&str, &dyn AsRef<OsStr>)], body: impl FnOnce()) -> ChildOutput {
    let program = std::env::current_exe().unwrap();
    let folder = program.ancestors().nth(2).unwrap();
    let names: Vec<_> = switches.iter().map(|(name, _)| format!("AMDGPU_SIM_{name}")).collect();
    let mut variables: Vec<(&str, &dyn AsRef<OsStr>)> = vec![
        ("LD_LIBRARY_PATH", &folder),
        ("LD_PRELOAD", &"libamdgpu_simulator.so"),
        ("TREFOIL_BACKEND", &"drm"),
        ("TREFOIL_DEBUG", &"device"),
        ("VK_DRIVER_FILES", &"missing.json"),
    ];
    variables.extend(names.iter().zip(switches).map(|(name, (_, value))| (&**name, *value)));
    in_child(&variables, || {
        // SAFETY: it only sets a timer, whose signal ends the process.
        unsafe { libc::alarm(HANG_SECONDS) };
        body();
    })
}

/// Launches that each depend on the last, with their result checked.
fn chain(cl: &Cl, launches: u32) {
    let (kernel, data) = (cl.kernel(ADD), cl.buffer(&[1u32; 64]));
    for n in 0..launches {
        kernel.args(&[&data, &n]).run(&[64]);
    }
    assert_eq!(data.read(), [1 + launches * (launches - 1) / 2; 64]);
}
