//! Lowers one optimised, fully inlined kernel from LLVM IR to Vulkan's SPIR-V.

use trefoil_llvm::Module;
use trefoil_protocol::{CompileError, Target};

type Result<T> = std::result::Result<T, CompileError>;

/// How the kernel is launched.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interface {
    /// With `None`, specialisation constants give the block size.
    pub block: Option<[u32; 3]>,
    /// The launch block's size.
    pub input_bytes: u32,
    /// The program allows single-precision denormals to be flushed.
    pub flush_denormals: bool,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub words: Vec<u32>,
    /// The local memory that the kernel's own variables take, a multiple of 16.
    pub local_bytes: u32,
}

pub fn generate(_module: &Module, _target: &Target, _interface: &Interface) -> Result<Code> {
    Err(CompileError::Internal("code generation is not written yet".into()))
}
