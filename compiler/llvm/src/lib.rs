//! A safe wrapper around the parts of LLVM and clang that the compiler uses.
//!
//! [`Context`], [`Module`], [`Type`], [`Value`] and [`Block`] are `Copy` handles that compare and hash by identity.
//! They are indices into a graph in all but representation, and callers keep LLVM's two rules, which no type can
//! express for a graph that passes rewrite: a handle is not used once its object is erased or its [`OwnedContext`]
//! dropped, and a method is called only on the kind of value that its documentation names.

/// Calls LLVM's C API or the shim.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: handles are made only from non-null pointers that LLVM returned, and are live and of the right kind
        // by the crate's two rules. Slices and strings outlive the call, which copies what it keeps.
        unsafe { $call }
    }};
}

mod attributes;
mod block;
mod builder;
pub mod clang;
mod constant;
mod context;
mod enums;
mod global;
mod instruction;
mod machine;
mod metadata;
mod module;
mod passes;
mod raw;
mod shim;
mod types;
mod value;

pub use attributes::{Attribute, Place};
pub use block::Block;
pub use builder::Builder;
pub use context::{Context, OwnedContext};
pub use enums::*;
pub use global::unmangled;
pub use instruction::GepOffset;
pub use machine::AmdgpuMachine;
pub use module::Module;
pub use passes::{DISTINCT, LoopBlock, Tuning};
pub use types::{Type, TypeKind};
pub use value::{Use, Value};

/// SPIR's address spaces.
pub mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
}

pub const SPIR_TRIPLE: &str = "spir64-unknown-unknown";
pub const SPIR_LAYOUT: &str = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";
