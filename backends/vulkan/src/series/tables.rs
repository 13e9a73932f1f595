//! The memory that holds a batch's records.

use std::sync::Arc;

use trefoil_pipe::{Memory, Placement};

use crate::device::Shared;
use crate::memory::VulkanMemory;

pub(super) const TABLE_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(crate) struct Tables {
    blocks: Vec<VulkanMemory>,
    /// The block that is being filled, and its bytes that are taken.
    current: usize,
    used: usize,
}

impl Tables {
    /// For a new batch, once the last one has completed.
    pub(crate) fn clear(&mut self) {
        (self.current, self.used) = (0, 0);
    }

    /// Returns the address of a copy of at most [`TABLE_BYTES`], unless memory has run out.
    pub(super) fn store(&mut self, shared: &Arc<Shared>, records: &[u8]) -> Option<u64> {
        if self.used + records.len() > TABLE_BYTES {
            (self.current, self.used) = (self.current + 1, 0);
        }
        if self.current == self.blocks.len() {
            self.blocks.push(VulkanMemory::allocate(shared, TABLE_BYTES as u64, Placement::Upload).ok()?);
        }
        let (block, offset) = (&self.blocks[self.current], self.used as u64);
        block.host?.write(offset, records);
        self.used += records.len();
        Some(block.address() + offset)
    }
}
