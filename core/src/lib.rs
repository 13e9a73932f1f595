//! OpenCL's objects, the scheduler and the caches, independent of any backend.

mod context;
mod destructors;
mod device;
mod error;
mod platform;
mod settings;

pub mod engine;
pub mod memory;
pub mod process;
pub mod queue;

pub use context::{Context, ErrorCallback};
pub use destructors::Destructors;
pub use device::{Device, Feature, Limits, Version};
pub use error::{Code, Error, Result};
pub use platform::Platform;
pub use settings::{Settings, Topics, say, settings};
