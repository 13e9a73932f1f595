//! OpenCL's objects, the scheduler and the caches, independent of any backend.

mod error;
mod settings;

pub use error::{Code, Error, Result};
pub use settings::{Settings, Topics, say, settings};
