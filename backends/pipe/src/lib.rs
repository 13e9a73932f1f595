//! The small interface that a backend implements, and its plain types.
//!
//! A backend allocates memory, makes pipelines and runs batches of commands. It decides nothing: the core pools the
//! memory, places the barriers, cuts the batches, and keeps whatever a batch uses alive until that has completed.

mod caps;
mod clock;
pub mod copier;
mod device;
mod error;
mod host;
mod image;
mod reservation;
mod stream;

pub use caps::*;
pub use clock::*;
pub use device::*;
pub use error::*;
pub use host::*;
pub use image::*;
pub use reservation::*;
pub use stream::*;
