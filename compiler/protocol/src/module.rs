//! The result of a build: bitcode, and what the API tells of its kernels.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// spir64 bitcode from before built-ins and lowering. It holds everything that a [`Module`] is derived from.
pub type Bitcode = Arc<ByteBuf>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ModuleKind {
    Object,
    Library,
    Executable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    pub kind: ModuleKind,
    pub bitcode: Bitcode,
    /// Empty unless this is an executable.
    pub kernels: Vec<KernelInfo>,
    /// The kernels that only other kernels launch. The first argument of each is its block's literal.
    pub blocks: Vec<KernelInfo>,
    /// The program-scope `global` variables, which all kernels share, and the constants that they point to.
    pub variables: DataSegment,
}

/// Initial contents of device memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DataSegment {
    pub bytes: ByteBuf,
    /// Offsets of 64-bit words to which the segment's own device address is added.
    pub relocations: Vec<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub args: Vec<ArgInfo>,
    /// `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    pub required_block: Option<[u32; 3]>,
    /// The local size must divide the global size.
    pub uniform_blocks: bool,
    /// Kernel-scope `local` variables, without `local` arguments.
    pub local_bytes: u64,
    pub private_bytes: u64,
    /// The kernel may see how the grid is cut into groups, so the driver may not pad, reshape or coarsen them.
    pub observes_group: bool,
    /// It takes an image, or is a block that captures one.
    pub uses_images: bool,
    /// An estimate of the instructions that one work-item runs, or `None` with a loop of unknown length.
    pub cost: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgInfo {
    pub kind: ArgKind,
    /// `None` where the program does not say, as SPIR-V need not.
    pub declaration: Option<ArgDeclaration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    Value {
        size: u32,
        /// An integer that bounds a loop, divides, or strides an address: knowing it is likely to pay.
        shapes_code: bool,
    },
    Global,
    Constant,
    Local {
        align: u32,
    },
    Image {
        shape: ImageShape,
        access: Access,
    },
    Sampler,
    Pipe {
        access: Access,
    },
    /// An on-device queue.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageShape {
    Buffer,
    D1,
    D1Array,
    D2,
    D2Array,
    D3,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Access: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

/// What `clGetKernelArgInfo` tells beyond the [`ArgKind`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgDeclaration {
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}
