//! The host's addresses for shared virtual memory that kernels reach by translation, and each device's page table for
//! them, as [`trefoil_protocol::arena`] lays out. There is one arena, made on first use and never torn down.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use rustc_hash::FxHashMap;
use trefoil_pipe::{HostRange, Placement};
use trefoil_protocol::arena::{PAGE_BYTES, PAGES};
use trefoil_system::Addresses;

use super::Block;
use crate::{Device, Result, error};

/// A device address must not pass for one in the arena. Drivers count up from 0 or down from 128 or 256 TiB, or
/// take addresses from the process, so this is far from them all.
const PREFERRED_START: u64 = 42 << 40;

pub(crate) struct Arena {
    addresses: Addresses,
    free: Mutex<RangeAllocator<u64>>,
    /// By the device's index.
    tables: Mutex<FxHashMap<usize, Arc<Block>>>,
}

/// Consecutive pages of the arena.
pub(super) struct Pages {
    arena: &'static Arena,
    numbers: Range<u64>,
}

impl Arena {
    pub(crate) fn get() -> Result<&'static Self> {
        static ARENA: OnceLock<Result<Arena>> = OnceLock::new();
        ARENA.get_or_init(Self::reserve).as_ref().map_err(Clone::clone)
    }

    fn reserve() -> Result<Self> {
        let bytes = (PAGES + 1) * PAGE_BYTES;
        let addresses = Addresses::reserve(PREFERRED_START, bytes)
            .map_err(|why| error!(OutOfHostMemory, "{bytes} bytes of addresses cannot be reserved: {why}"))?;
        Ok(Self { addresses, free: Mutex::new(RangeAllocator::new(0..PAGES)), tables: Mutex::default() })
    }

    pub(crate) fn start(&self) -> u64 {
        self.addresses.start().next_multiple_of(PAGE_BYTES)
    }

    /// Whether or not an allocation is there now.
    pub(crate) fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start()) < PAGES * PAGE_BYTES
    }

    pub(crate) fn table(&self, device: &Device) -> Result<Arc<Block>> {
        let mut tables = self.tables.lock();
        if let Some(table) = tables.get(&device.index()) {
            return Ok(table.clone());
        }
        let (engine, zeros) = (device.engine()?, vec![0; (PAGES as usize + 1) * size_of::<u64>()]);
        let table = Arc::new(engine.allocate(zeros.len() as u64, Placement::Device)?);
        engine.write(&table, 0, &zeros)?;
        tables.insert(device.index(), table.clone());
        Ok(table)
    }

    pub(super) fn take(&'static self, bytes: u64) -> Result<Pages> {
        let full = |_| error!(OutOfHostMemory, "{bytes} bytes are not free in the {} for sharing", PAGES * PAGE_BYTES);
        let numbers = self.free.lock().allocate_range(bytes.div_ceil(PAGE_BYTES)).map_err(full)?;
        let pages = Pages { arena: self, numbers };
        let opened = self.addresses.open(pages.host().addresses());
        opened.map_err(|why| error!(OutOfHostMemory, "the host has no {bytes} bytes: {why}"))?;
        Ok(pages)
    }
}

impl Pages {
    pub(super) fn host(&self) -> HostRange {
        let [start, end] = [self.numbers.start, self.numbers.end].map(|page| self.arena.start() + page * PAGE_BYTES);
        // SAFETY: pages that have been taken stay mapped.
        unsafe { HostRange::new(start as *mut u8, (end - start) as usize) }
    }

    /// Leads a device's kernels from these pages to a block. Those that are running use other entries of the table.
    pub(super) fn lead_to(&self, device: &Device, block: &Block) -> Result<()> {
        let distance = block.address().wrapping_sub(self.host().addresses().start);
        let entries: Vec<u64> = self.numbers.clone().map(|_| distance).collect();
        let offset = self.numbers.start * size_of::<u64>() as u64;
        device.engine()?.write(&self.arena.table(device)?, offset, bytemuck::cast_slice(&entries))
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // They stay mapped: a batch may still hold an import of them, and amdgpu fails submissions if that has a hole.
        self.arena.addresses.discard(self.host().addresses());
        self.arena.free.lock().free_range(self.numbers.clone());
    }
}
