//! One kernel's device code, and how to launch it.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{Access, DataSegment};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shader {
    /// For Vulkan, SPIR-V as [`vulkan`] describes. For AMDGPU, an [`crate::amdgpu::Code`].
    pub code: ByteBuf,
    /// The launch block: each value that the code reads, and its byte offset. Whatever is not listed is not needed.
    pub inputs: Vec<(Input, u32)>,
    /// The launch block's size, a multiple of 4.
    pub input_bytes: u32,
    /// Tables that the code reads through [`Input::Constants`].
    pub constants: DataSegment,
    /// Bytes of local memory that the code lays out itself. The `local` arguments that it finds through
    /// [`Input::Arg`] follow.
    pub local_bytes: u32,
    /// For each argument, what the code may do to the memory behind it.
    pub arg_access: Vec<Access>,
    /// What it may do to global memory that it reaches in another way, such as a pointer loaded from memory.
    pub other_access: Access,
    /// The strings that printf records refer to: formats and `%s` arguments.
    pub printf_strings: Vec<ByteBuf>,
}

/// A value in the launch block. Dimensions count from 0; those past the launch's have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    /// A value's own bytes; a buffer's `u64` address; a `local` argument's `u32` offset from the start of the group's
    /// local memory; an image's [`crate::image::Handle`]; a sampler's `u32` of `CLK_*` bits.
    Arg(u32),
    /// `u32`.
    WorkDim,
    /// `u64`.
    GlobalOffset(u8),
    /// `u64`.
    GlobalSize(u8),
    /// `u64`, for the whole grid.
    GroupCount(u8),
    /// `u64`: the id of this dispatch's first group, where a grid is cut into several dispatches.
    FirstGroup(u8),
    /// `u32`.
    EnqueuedLocalSize(u8),
    /// The `u64` address of [`Shader::constants`].
    Constants,
    /// The `u64` address of [`crate::Module::variables`].
    Variables,
    /// The `u64` address of the launch's [`printf`] buffer.
    Printf,
    /// The `u64` address of uninitialised memory, aligned to 128, with this many bytes for each invocation of a dispatch.
    Scratch(u32),
    /// The `u64` address of the mailbox of [`crate::enqueue`].
    Mailbox,
    /// `u32`: tells this launch from the others that share its mailbox.
    LaunchNumber,
    /// `u32`: how many consecutive groups in dimension 0 each dispatched one runs. The driver chooses it, and
    /// [`Input::FirstGroup`] counts dispatched groups.
    GroupRun,
    /// The `u64` address on the host of the [`arena`].
    ArenaStart,
    /// The `u64` address of the [`arena`]'s page table.
    ArenaTable,
}

/// The host's addresses of shared virtual memory that devices have elsewhere.
///
/// A device's page table has a `u64` for each page, which an access there adds to its address, and then a 0 for all
/// addresses outside the arena. An allocation has the same number on all its pages, a multiple of 128.
pub mod arena {
    pub const PAGE_BYTES: u64 = 2 << 20;
    pub const PAGES: u64 = 1 << 17;
}

/// What a code generator is told of the launches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interface {
    /// With `None`, the block size is given when the pipeline is made.
    pub block: Option<[u32; 3]>,
    /// The launch block's size.
    pub input_bytes: u32,
    /// The program allows single-precision denormals to be flushed.
    pub flush_denormals: bool,
}

impl Interface {
    /// Ends the launch block with the address of this much scratch memory, unless that is 0. Returns the new input.
    pub fn add_scratch(&mut self, bytes: u32) -> Option<(Input, u32)> {
        let offset = self.input_bytes.next_multiple_of(8);
        (bytes > 0).then(|| {
            self.input_bytes = offset + 8;
            (Input::Scratch(bytes), offset)
        })
    }
}

/// The layout of a printf buffer, in little-endian 32-bit words.
///
/// Word 0 counts the bytes of records claimed so far, and word 1 is the room for them. Records follow. A call claims
/// its record with an atomic add, and returns -1 if it does not fit; a reader stops at a record size of 0 or at the
/// end of the room. A record is its size in bytes, the index of its format in [`Shader::printf_strings`], and each
/// argument as its size in bytes and then its value, padded to whole words. A vector has its elements packed, three
/// as three. A floating-point scalar has 4 or 8 bytes. A string is a 4-byte index, and a pointer has 8 bytes.
pub mod printf {
    pub const HEADER_BYTES: usize = 8;
}

/// The interface of a Vulkan shader.
///
/// The launch block is the push constants if it fits [`crate::VulkanTarget::push_constant_bytes`]. Otherwise it is in
/// device memory, aligned to 128 bytes, and the push constants are its 8-byte address.
pub mod vulkan {
    use std::ffi::CStr;

    pub const ENTRY_POINT: &CStr = c"main";
    /// The ids of the `u32` specialisation constants that give the block size, unless the variant has fixed it.
    pub const BLOCK_IDS: [u32; 3] = [0, 1, 2];
    /// The id of the `u32` specialisation constant that gives all local memory in bytes, a positive multiple of 16.
    pub const LOCAL_BYTES_ID: u32 = 3;
}
