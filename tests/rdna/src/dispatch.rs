//! What the executor is told about a dispatch, and how it reaches memory.

/// The instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generation {
    Gfx11,
    Gfx12,
}

/// Why memory is reached, which also says through which cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Instructions. Each stretch of code is fetched once per dispatch.
    Fetch,
    ScalarRead,
    Read,
    Write,
    Atomic,
}

/// The GPU's address space.
///
/// # Safety
/// A pointer that [`Memory::access`] returns must be valid for that access to `length` bytes until the dispatch ends,
/// and congruent to `address` modulo 8.
pub unsafe trait Memory {
    /// Where the bytes are on the host, or why they cannot be reached.
    ///
    /// Lanes that touch adjacent bytes share a call. If that fails, each is tried alone, so a range need not be served
    /// across two mappings. A fetch may fail too without ending the dispatch, since the decoder reads ahead.
    fn access(&mut self, address: u64, length: usize, access: Access) -> Result<*mut u8, String>;

    /// Polled every few thousand instructions. True ends the dispatch with a fault.
    fn cancelled(&mut self) -> bool {
        false
    }
}

/// A grid of work-groups, in the terms of the compute registers.
#[derive(Clone, Debug, Default)]
pub struct Dispatch {
    /// The address of the first instruction.
    pub entry: u64,
    pub wave32: bool,
    /// `COMPUTE_PGM_RSRC1`: the number of vector registers and the float mode.
    pub rsrc1: u32,
    /// `COMPUTE_PGM_RSRC2`: scratch, the user and system registers, and the size of the LDS.
    pub rsrc2: u32,
    /// `COMPUTE_USER_DATA_n`.
    pub user_data: [u32; 16],
    /// The ids of the groups run from `first_group` up to, but not including, `end_group`.
    pub first_group: [u32; 3],
    pub end_group: [u32; 3],
    /// `NUM_THREAD_FULL`.
    pub group_size: [u32; 3],
    /// `NUM_THREAD_PARTIAL`, the size of the last group in each dimension, or 0 if that is a full one.
    pub partial_size: [u32; 3],
    /// `COMPUTE_TMPRING_SIZE.WAVESIZE` in bytes. The executor holds the contents of scratch itself.
    pub scratch_bytes_per_wave: u32,
}

/// Why a dispatch stopped: the reason, the instruction, its address and the wave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(pub String);

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Fault {}
