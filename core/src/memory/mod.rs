//! Device memory: pools, buffers, maps, and what commands need to know of the memory that they use.

mod addresses;
mod arena;
mod buffer;
mod helpers;
mod map;
mod pinned;
mod pool;
mod rect;
mod residency;
mod resource;
mod svm;
mod translated;

pub use addresses::DeviceAddresses;
pub(crate) use arena::Arena;
pub use buffer::{BASE_ALIGN, Buffer, Contents, max_buffer_bytes};
pub(crate) use helpers::{host_threads, on_threads};
pub use map::MapAccess;
pub(crate) use pinned::{Pinned, PinnedRanges};
pub use pool::Block;
pub(crate) use pool::Pool;
pub use rect::{Layout, Rect};
pub use resource::{Resource, Span, Use};
pub use svm::{Grain, SharedMemory};
