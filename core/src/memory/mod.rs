//! Device memory: pools, buffers, maps, and what commands need to know of the memory that they use.

mod buffer;
mod map;
mod pool;
mod rect;
mod residency;
mod resource;

pub use buffer::{BASE_ALIGN, Buffer, Contents, max_buffer_bytes};
pub use map::MapAccess;
pub(crate) use map::{Pinned, PinnedRanges};
pub use pool::Block;
pub(crate) use pool::Pool;
pub use rect::{Layout, Rect};
pub(crate) use rect::{host_threads, on_threads};
pub use resource::{Resource, Span, Use};
