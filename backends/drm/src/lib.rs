//! The native backend: kernels on a compute ring of AMD's gfx11 and gfx12, through Linux's amdgpu driver.

mod abi;
mod adapter;
mod batch;
mod chip;
mod context;
mod copier;
mod device;
mod memory;
mod node;
mod pipeline;
mod pm4;
mod scratch;
mod sheets;
mod stream;
mod timeline;

pub use adapter::enumerate;
