//! The Vulkan backend.

mod adapter;
mod barriers;
mod bindings;
mod caps;
mod clock;
mod copier;
mod device;
mod error;
mod features;
mod image;
mod memory;
mod pipeline;
mod properties;
mod quirks;
mod recording;
mod same_address;
mod series;
mod stream;
mod sub_groups;
mod timeline;

pub use adapter::{Options, enumerate};
