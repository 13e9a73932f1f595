//! The OpenCL ICD: C entry points, handles, argument checks and info queries.
//!
//! There is one file for each kind of object. An entry point is a safe function under its C name, which resolves its
//! handles, checks the specification's list of errors, and calls the core. `boundary` makes the C function around it.

mod boundary;
mod buffer;
mod command_buffer;
mod context;
mod device;
mod device_address;
mod device_info;
mod device_queue;
mod dispatch;
mod event;
mod feature_info;
mod image;
mod image_info;
mod image_transfer;
mod kernel;
mod kernel_info;
mod launch;
mod memory;
mod optional;
mod pipe;
mod platform;
mod program;
mod program_info;
mod queue;
mod rect;
mod sampler;
mod spirv_info;
mod svm;
mod transfer;

/// What every file of entry points needs.
mod prelude {
    pub use std::ffi::{CStr, c_char, c_void};
    pub use std::sync::Arc;

    pub use macro_rules_attribute::apply;
    pub use opencl_sys::*;
    pub use trefoil_core::{Code, Result, ensure, error, fail};

    pub(crate) use crate::boundary::*;
    pub use crate::context::Context;
    pub use crate::device::Device;
    pub use crate::event::Events;
    pub use crate::memory::Mem;
    pub use crate::queue::Queue;
}
