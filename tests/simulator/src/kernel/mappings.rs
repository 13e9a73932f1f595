//! The GPU's address space.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::user::{Argument, PAGE};
use super::{Buffer, Call, Result};
use crate::report::fault;

/// Linux keeps both ends for itself. The hardware has nothing between the two halves.
pub const BOTTOM: u64 = 1 << 16;
pub const HOLE: std::ops::Range<u64> = 1 << 47..0xffff_8000_0000_0000;
pub const TOP: u64 = (1 << 48) - (4 << 20) - (1 << 16);

const READABLE: u32 = 1 << 1;
const WRITABLE: u32 = 1 << 2;
const EXECUTABLE: u32 = 1 << 3;
const SPARSE: u32 = 1 << 4;
const MEMORY_TYPE: u32 = 0xf << 5;
const UNCACHED: u32 = 4 << 5;

#[derive(Clone)]
pub struct Mapping {
    pub start: u64,
    pub end: u64,
    pub buffer: Arc<Buffer>,
    pub offset: u64,
    pub readable: bool,
    pub writable: bool,
    pub executable: bool,
    /// Whether it bypasses the L2 cache.
    pub uncached: bool,
}

/// Mappings by their first address, in 48 bits.
#[derive(Clone, Default)]
pub struct AddressSpace(BTreeMap<u64, Mapping>);

impl AddressSpace {
    /// The 48 bits of an address that the page tables see.
    pub fn truncate(address: u64) -> u64 {
        address & ((1 << 48) - 1)
    }

    pub fn find(&self, address: u64) -> Option<&Mapping> {
        self.last_overlapping(address, address + 1)
    }

    fn last_overlapping(&self, start: u64, end: u64) -> Option<&Mapping> {
        self.0.range(..end).next_back().map(|(_, mapping)| mapping).filter(|mapping| mapping.end > start)
    }

    pub(super) fn remove_buffer(&mut self, buffer: &Buffer) {
        self.0.retain(|_, mapping| mapping.buffer.id != buffer.id);
    }

    fn clear(&mut self, start: u64, end: u64) {
        while let Some(old) = self.last_overlapping(start, end).cloned() {
            self.0.remove(&old.start);
            if old.end > end {
                self.0.insert(end, Mapping { start: end, offset: old.offset + (end - old.start), ..old.clone() });
            }
            if old.start < start {
                self.0.insert(old.start, Mapping { end: start, ..old });
            }
        }
    }
}

plain! {
    struct Request {
        handle: u32,
        padding: u32,
        operation: u32,
        flags: u32,
        address: u64,
        offset: u64,
        size: u64,
    }
}

pub(super) fn operate(call: &mut Call, argument: &mut Argument) -> Result {
    const MAP: u32 = 1;
    const UNMAP: u32 = 2;
    const CLEAR: u32 = 3;
    const REPLACE: u32 = 4;
    let Request { handle, operation, flags, address, offset, size, .. } = argument.get();
    require!(address >= BOTTOM, EINVAL, "{address:#x} is in the reserved bottom");
    require!(!HOLE.contains(&address), EINVAL, "{address:#x} is in the hole");
    let start = AddressSpace::truncate(address);
    let end = start.saturating_add(size);
    require!(end <= TOP, EINVAL, "{size:#x} bytes at {address:#x} reach the reserved top");
    let sparse = flags & SPARSE != 0;
    require!(flags < 1 << 10 && (!sparse || flags & !1 == SPARSE), EINVAL, "the flags are {flags:#x}");
    require!((MAP..=REPLACE).contains(&operation), EINVAL, "the operation is {operation}");
    if sparse {
        fault("sparse mappings are not simulated");
    }

    let file = call.file();
    let space = Arc::make_mut(&mut file.space);
    let whole_pages = size > 0 && (start | size) % PAGE == 0;
    if operation == CLEAR {
        require!(whole_pages, EINVAL, "{size:#x} bytes at {address:#x} are not whole pages");
        space.clear(start, end);
        return Ok(());
    }
    let buffer = file.buffers.get(handle, libc::ENOENT)?.clone();
    if operation == UNMAP {
        let start = start / PAGE * PAGE;
        let found = space.0.get(&start).is_some_and(|mapping| mapping.buffer.id == buffer.id);
        require!(found, ENOENT, "no mapping of buffer {handle} starts at {address:#x}");
        space.0.remove(&start);
        return Ok(());
    }
    require!(
        whole_pages && offset % PAGE == 0,
        EINVAL,
        "{size:#x} bytes from {offset:#x} at {address:#x} are not whole pages"
    );
    require!(offset.saturating_add(size) <= buffer.size, EINVAL, "{size:#x} bytes from {offset:#x} exceed the buffer");
    if operation == REPLACE {
        space.clear(start, end);
    }
    require!(space.last_overlapping(start, end).is_none(), EINVAL, "{size:#x} bytes at {address:#x} overlap a mapping");
    let mapping = Mapping {
        start,
        end,
        offset,
        readable: flags & READABLE != 0,
        writable: flags & WRITABLE != 0 && !buffer.read_only,
        executable: flags & EXECUTABLE != 0,
        uncached: flags & MEMORY_TYPE == UNCACHED,
        buffer,
    };
    space.0.insert(start, mapping);
    Ok(())
}
