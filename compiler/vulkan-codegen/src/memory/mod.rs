//! Memory is bytes: device addresses for global memory, and arrays of integers for private and local memory.

mod access;
mod address;
mod array;
mod atomic;
mod copy;
mod global;
pub mod layout;
pub mod ordering;
pub mod provenance;
mod serial;

pub use access::{Access, Memory, Pointer};
pub use address::{Address, space_of, to_generic};
