//! What the driver and its compiler process say to each other, and the program binary format.
//!
//! A program is compiled in two steps. A build turns source or SPIR-V into a [`Module`]: spir64 bitcode and a
//! description of its kernels. A launch then asks for a [`Shader`]: the device code of one kernel, specialised for
//! what that launch reveals. This crate links no LLVM, so both sides can use it.

pub mod amdgpu;
mod binary;
pub mod enqueue;
pub mod image;
mod message;
mod module;
mod options;
pub mod pipe;
mod shader;
mod specialization;
mod target;

pub use binary::*;
pub use message::*;
pub use module::*;
pub use options::*;
pub use shader::*;
pub use specialization::*;
pub use target::*;
