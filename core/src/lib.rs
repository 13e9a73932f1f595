//! OpenCL's objects, the scheduler and the caches, independent of any backend.

mod backend;
mod cache;
mod compiler;
mod context;
mod destructors;
mod device;
mod error;
mod family;
mod kernel;
mod launch;
mod platform;
mod printf;
mod program;
mod settings;

pub mod engine;
pub mod image;
pub mod memory;
pub mod process;
pub mod queue;
pub mod trace;

pub use backend::Backend;
pub use cache::{CacheUsage, DiskCache};
pub use compiler::{compiler_path, find_compiler_near, unload_compiler};
pub use context::{Context, ErrorCallback};
pub use destructors::Destructors;
pub use device::{Device, Feature, Limits, Version};
pub use error::{Code, Error, Result};
pub use kernel::{Arg, DeviceKernel, Kernel};
pub use launch::Grid;
pub use platform::Platform;
pub use program::{Binary, BuildInfo, BuildStatus, Program, parse_compile_options};
pub use settings::{Settings, Topics, say, settings};

/// A property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
