//! A simulated AMD GPU behind a render node, for `LD_PRELOAD`. See docs/simulator.md.
//!
//! `preload` catches the C library's calls, `kernel` answers them as Linux's amdgpu driver does, and `gpu` runs what
//! is submitted. Nothing here is shared with the driver under test, or one mistake would cancel out in both.

mod chip;
mod gpu;
mod kernel;
mod preload;
mod report;
mod settings;
mod sysfs;
