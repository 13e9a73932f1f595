//! The interface of machine code for AMD's gfx11 and gfx12.
//!
//! A kernel runs in waves of [`WAVE_SIZE`] lanes, and reads four user SGPRs. The first two hold the address of the
//! launch block, which is aligned to 16 bytes and can be read up to the next multiple of 64 past its end. The other two
//! hold [`grid_words`]. There is no dispatch packet and no hidden argument: the launch block has whatever is needed.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{FloatTraits, Isa, Target, Vendor};

pub const WAVE_SIZE: u32 = 32;
pub const MAX_BLOCK_ITEMS: u32 = 1024;

/// The target for one of LLVM's processors, such as `gfx1100`.
pub fn target(processor: &str) -> Target {
    let floats = FloatTraits { fused_fma: true, keeps_denormals: true };
    Target {
        isa: Isa::Amdgpu { processor: processor.into() },
        vendor: Vendor::Amd,
        sub_group_size: WAVE_SIZE,
        max_sub_groups: MAX_BLOCK_ITEMS / WAVE_SIZE,
        fp16: Some(floats),
        fp32: floats,
        fp64: Some(floats),
        int64_atomics: true,
        float_atomic_add: [true, false],
        dot_product: true,
    }
}

/// What [`crate::Shader::code`] holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    /// It starts at its first byte, and runs at any multiple of 256.
    pub text: ByteBuf,
    /// `COMPUTE_PGM_RSRC1` to `3`. The backend adds the size of local memory to the second.
    pub resources: [u32; 3],
    /// The private memory of each lane.
    pub scratch_bytes: u32,
    /// The size of the groups to dispatch, if the code fixes it. It may be less than the pipeline's.
    pub block: Option<[u32; 3]>,
}

impl Code {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("writing to a vector does not fail")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

/// A dispatch's group size less one, with 10 bits for each dimension, and the low 16 bits of its first two counts of
/// groups. Only code with [`crate::Input::Scratch`] reads those, and the memory for so many groups is never lent.
pub fn grid_words([x, y, z]: [u32; 3], groups: [u32; 3]) -> [u32; 2] {
    [(x - 1) | (y - 1) << 10 | (z - 1) << 20, groups[0] & 0xffff | groups[1] << 16]
}
