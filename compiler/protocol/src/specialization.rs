//! What a launch reveals and a kernel's variant may assume. The default assumes nothing.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specialization {
    /// The size of the groups that are dispatched. With `None` it is given when the pipeline is made.
    pub block: Option<[u32; 3]>,
    /// All groups have the enqueued local size. Otherwise those at the grid's edges are dispatched on their own,
    /// with a smaller block, and [`crate::Input::EnqueuedLocalSize`] may differ from it.
    pub uniform: bool,
    pub zero_offset: bool,
    /// In each dimension offset plus size, padding included, is below 2^31.
    pub small_grid: bool,
    /// A hint: the launch is long, and has work-items to spare for the device. The code may then
    /// have fewer invocations in a group than `block` says.
    pub long_launch: bool,
    /// `get_work_dim()`. Ids are 0 and sizes 1 in the dimensions past it.
    pub dimensions: Option<u8>,
    /// Only for a kernel that does not observe its group, and with a known `block`.
    pub reshape: Option<Reshape>,
    /// Pointers may lead into the [`crate::arena`].
    pub translates: bool,
    /// One for each argument, or empty.
    pub args: Vec<ArgFact>,
}

/// A dispatch that differs from the grid. The invocation with index `i` in dimension 0 runs `items` work-items, so a
/// group covers `block[0] * items` consecutive ones; which of them each invocation takes is the compiler's choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reshape {
    pub items: u32,
    /// The dimensions in which the groups cover more than the grid, so that surplus work-items must do nothing.
    pub padded: [bool; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgFact {
    #[default]
    Unknown,
    NullBuffer,
    Buffer {
        /// The address is a multiple of this.
        align: u16,
        /// No other argument reaches this memory.
        distinct: bool,
        /// The buffer is under 2 GiB, so any valid offset into it fits 32 bits.
        small: bool,
    },
    Local {
        bytes: u32,
    },
    /// The little-endian bytes of a value of at most 8 bytes, a sampler's bits, or an image's traits.
    Value(u64),
}
