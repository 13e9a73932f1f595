//! A small safe wrapper over OpenCL's C API, for tests. Every call goes through the system's ICD loader.
//!
//! ```no_run
//! use trefoil_tests::*;
//!
//! let cl = Cl::new();
//! let data = cl.buffer(&[1, 2, 3]);
//! cl.kernel("kernel void f(global int *p, int n) { p[get_global_id(0)] *= n; }").args(&[&data, &2]).run(&[3]);
//! assert_eq!(data.read(), [2, 4, 6]);
//! ```
//!
//! Methods panic when a call fails, and their `try_` forms return the code. [`call!`], [`create!`], [`enqueue!`] and
//! [`info!`] reach the rest of the API.

// Handles are raw pointers, which the driver checks before it uses them.
#![allow(clippy::not_unsafe_ptr_arg_deref)]

mod buffer;
mod child;
mod command_buffer;
mod context;
mod event;
mod growth;
mod kernel;
mod program;
mod raw;
mod several_devices;
mod shared;

pub use std::ptr::{null, null_mut};

pub use buffer::Buffer;
pub use child::{ChildOutput, in_child};
pub use command_buffer::CommandBuffer;
pub use context::{Cl, devices, extension_symbol, is_on_vulkan, platform};
pub use event::Event;
pub use growth::{assert_flat, assert_heap_flat, process_status};
pub use kernel::{Argument, Kernel, Local, Null, Range, Value};
pub use opencl_sys::*;
pub use program::{BuildFailure, Program};
pub use raw::{Info, Owned, Status, check, symbol, typed};
pub use several_devices::{with_all_devices, with_all_devices_under};
pub use shared::Shared;

/// Calls of the C API give their error code when they fail.
pub type ClResult<T> = Result<T, cl_int>;
