//! Pooled device memory: small blocks come from slabs of one size each, and large ones from a cache of freed chunks.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use slotmap::SlotMap;
use trefoil_pipe::{Caps, Device, HostRange, MAX_IMPORTED_MIRROR_BYTES, Memory, Placement, Result};

use super::{Resource, Span};

/// Every pooled block's address is a multiple of this.
const ALIGN: u64 = 256;
/// Device addresses have no bounds checks, so a kernel that runs a little past its buffer must hit nothing.
pub(super) const TAIL_BYTES: u64 = 128;
const CHUNK_GRAIN: u64 = 64 << 10;
/// The most by which a chunk exceeds the block that it was made for.
pub(super) const MAX_OVERHEAD: u64 = 2 * CHUNK_GRAIN;
const MAX_CELL_BYTES: u64 = 320 << 10;
const MAX_CACHED_CHUNKS: usize = 64;
const MAX_CACHED_BYTES: u64 = 1 << 30;
const MIN_IMPORTING_MAP_BYTES: u64 = 64 << 10;

slotmap::new_key_type! { struct SlabKey; }

pub(crate) struct Pool {
    device: Arc<dyn Device>,
    placement: Placement,
    cache_limit: u64,
    /// The size of all chunks that are in use.
    used_bytes: AtomicU64,
    slabs: Mutex<Slabs>,
    /// Free chunks, oldest first.
    cache: Mutex<VecDeque<Arc<Chunk>>>,
}

/// One allocation of the backend.
struct Chunk {
    /// An import of the memory's mirror. It comes first, to end before the mirror is unmapped.
    mirror: OnceLock<Option<Box<dyn Memory>>>,
    memory: Box<dyn Memory>,
    device: Arc<dyn Device>,
    /// The offset of the first aligned byte, and how many can be used from there.
    first: u64,
    bytes: u64,
}

#[derive(Default)]
struct Slabs {
    all: SlotMap<SlabKey, Slab>,
    /// For each cell size, the slabs that have a free cell.
    with_room: FxHashMap<u64, Vec<SlabKey>>,
}

struct Slab {
    chunk: Arc<Chunk>,
    cell_bytes: u64,
    cells: usize,
    free_offsets: Vec<u64>,
}

/// A piece of device memory, which returns to its pool when dropped.
pub struct Block {
    chunk: Arc<Chunk>,
    offset: u64,
    size: u64,
    address: u64,
    host: Option<HostRange>,
    /// `None` for imported memory.
    pool: Option<Arc<Pool>>,
    slab: Option<SlabKey>,
    /// The block lies in its chunk's imported mirror.
    is_mirror: bool,
}

/// Four sizes to each doubling, so that a cell wastes at most a fifth of itself.
fn cell_bytes(bytes: u64) -> u64 {
    bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(ALIGN))
}

impl Pool {
    pub(crate) fn new(device: Arc<dyn Device>, placement: Placement, caps: &Caps) -> Arc<Self> {
        Arc::new(Self {
            device,
            placement,
            cache_limit: (caps.memory_bytes / 16).min(MAX_CACHED_BYTES),
            used_bytes: AtomicU64::new(0),
            slabs: Mutex::default(),
            cache: Mutex::default(),
        })
    }

    pub(crate) fn allocate(self: &Arc<Self>, size: u64) -> Result<Block> {
        let padded = size + TAIL_BYTES;
        let (chunk, offset, slab) = if padded <= MAX_CELL_BYTES {
            self.take_cell(cell_bytes(padded))?
        } else {
            let chunk = self.take_chunk(padded)?;
            let first = chunk.first;
            (chunk, first, None)
        };
        Ok(Block::new(chunk, offset, size, Some(self.clone()), slab))
    }

    /// Whether a large block of this size would take the memory in use past a limit.
    pub(crate) fn would_grow_past(&self, size: u64, limit: u64) -> bool {
        size > MAX_CELL_BYTES && self.used_bytes.load(Ordering::Relaxed) + size > limit
    }

    pub(crate) fn trim(&self) {
        let chunks = std::mem::take(&mut *self.cache.lock());
        drop(chunks);
    }

    fn take_cell(&self, cell_bytes: u64) -> Result<(Arc<Chunk>, u64, Option<SlabKey>)> {
        let Slabs { all, with_room } = &mut *self.slabs.lock();
        let with_room = with_room.entry(cell_bytes).or_default();
        if with_room.is_empty() {
            let chunk = self.take_chunk((16 * cell_bytes).min(1 << 20))?;
            let cells = chunk.bytes / cell_bytes;
            let free_offsets = (0..cells).rev().map(|cell| chunk.first + cell * cell_bytes).collect();
            with_room.push(all.insert(Slab { chunk, cell_bytes, cells: cells as usize, free_offsets }));
        }
        let key = with_room[with_room.len() - 1];
        let slab = &mut all[key];
        let offset = slab.free_offsets.pop().expect("a slab with room has a free cell");
        if slab.free_offsets.is_empty() {
            with_room.pop();
        }
        Ok((slab.chunk.clone(), offset, Some(key)))
    }

    fn return_cell(&self, key: SlabKey, offset: u64) {
        let Slabs { all, with_room } = &mut *self.slabs.lock();
        let slab = &mut all[key];
        let with_room = with_room.entry(slab.cell_bytes).or_default();
        slab.free_offsets.push(offset);
        if slab.free_offsets.len() == 1 {
            with_room.push(key);
        } else if slab.free_offsets.len() == slab.cells && with_room.len() > 1 {
            with_room.retain(|&other| other != key);
            self.return_chunk(slab.chunk.clone());
            all.remove(key);
        }
    }

    fn take_chunk(&self, bytes: u64) -> Result<Arc<Chunk>> {
        let whole = (bytes + ALIGN).next_multiple_of(CHUNK_GRAIN);
        let cached = {
            let mut cache = self.cache.lock();
            let fits = cache.iter().rposition(|chunk| (bytes..=whole + whole / 8).contains(&chunk.bytes));
            fits.and_then(|index| cache.remove(index))
        };
        let chunk = match cached {
            Some(chunk) => chunk,
            None => {
                let memory = self.device.allocate(whole, self.placement)?;
                let first = memory.address().wrapping_neg() % ALIGN;
                Chunk::new(memory, &self.device, first, whole - first)
            }
        };
        self.used_bytes.fetch_add(chunk.bytes, Ordering::Relaxed);
        Ok(chunk)
    }

    fn return_chunk(&self, chunk: Arc<Chunk>) {
        self.used_bytes.fetch_sub(chunk.bytes, Ordering::Relaxed);
        if chunk.bytes > self.cache_limit {
            return;
        }
        let mut cache = self.cache.lock();
        cache.push_back(chunk);
        while cache.len() > MAX_CACHED_CHUNKS || cache.iter().map(|chunk| chunk.bytes).sum::<u64>() > self.cache_limit {
            cache.pop_front();
        }
    }
}

impl Chunk {
    fn new(memory: Box<dyn Memory>, device: &Arc<dyn Device>, first: u64, bytes: u64) -> Arc<Self> {
        Arc::new(Self { mirror: OnceLock::new(), memory, device: device.clone(), first, bytes })
    }

    fn imported_mirror(&self) -> Option<&dyn Memory> {
        self.mirror.get()?.as_deref()
    }
}

impl Block {
    fn new(chunk: Arc<Chunk>, offset: u64, size: u64, pool: Option<Arc<Pool>>, slab: Option<SlabKey>) -> Self {
        let (address, host) = (chunk.memory.address() + offset, chunk.memory.host().map(|all| all.part(offset, size)));
        Self { chunk, offset, size, address, host, pool, slab, is_mirror: false }
    }

    /// A block that is the application's own memory, if the device can work on that.
    pub(crate) fn import(device: &Arc<dyn Device>, range: HostRange) -> Option<Self> {
        let memory = device.import(range)?;
        let first = range.addresses().start - memory.host()?.addresses().start;
        let bytes = range.len() as u64;
        Some(Self::new(Chunk::new(memory, device, first, bytes), first, bytes, None, None))
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn host(&self) -> Option<HostRange> {
        self.host
    }

    /// The host's memory at the block's own address, if its placement has any.
    pub(crate) fn at_own_address(&self) -> Option<HostRange> {
        let mirror = || self.chunk.memory.mirror().map(|all| all.part(self.offset, self.size));
        self.host.or_else(mirror).filter(|host| host.addresses().start == self.address)
    }

    /// The block's mirror as memory that the device can copy from and to, for a map of `bytes` bytes. An import commits
    /// all its pages, so only a map of most of the block starts one, and only if staging would cost it something.
    pub(super) fn pinned_mirror(&self, bytes: u64) -> Option<Self> {
        let (chunk, offset, size) = (&self.chunk, self.offset, self.size);
        let all = chunk.memory.mirror().filter(|all| all.len() as u64 <= MAX_IMPORTED_MIRROR_BYTES)?;
        if bytes >= (size / 2).max(MIN_IMPORTING_MAP_BYTES) {
            chunk.mirror.get_or_init(|| chunk.device.import(all).filter(|import| import.host() == Some(all)));
        }
        let (address, host) = (chunk.imported_mirror()?.address() + offset, Some(all.part(offset, size)));
        Some(Self { chunk: chunk.clone(), offset, size, address, host, pool: None, slab: None, is_mirror: true })
    }

    /// [`Memory::window`].
    pub(crate) fn window(&self) -> Option<HostRange> {
        self.chunk.memory.window().map(|all| all.part(self.offset, self.size))
    }

    pub(crate) fn device(&self) -> &dyn Device {
        &*self.chunk.device
    }

    pub fn memory(&self) -> &dyn Memory {
        self.chunk.imported_mirror().filter(|_| self.is_mirror).unwrap_or(&*self.chunk.memory)
    }

    /// Where the block starts in [`Self::memory`].
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn is_on(&self, device: &Arc<dyn Device>) -> bool {
        Arc::ptr_eq(&self.chunk.device, device)
    }
}

impl Resource for Block {
    fn span(&self) -> Span {
        self.host.map_or(Span::device(self.address..self.address + self.size), Span::host)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match (&self.pool, self.slab) {
            (Some(pool), Some(slab)) => pool.return_cell(slab, self.offset),
            (Some(pool), None) => pool.return_chunk(self.chunk.clone()),
            (None, _) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_aligned_and_waste_little() {
        for bytes in 1..=MAX_CELL_BYTES {
            let cell = cell_bytes(bytes);
            assert!(cell >= bytes && cell % ALIGN == 0 && cell <= MAX_CELL_BYTES, "{bytes} gets {cell}");
            assert!(cell - bytes < ALIGN.max(cell / 5 + 1), "{bytes} gets {cell}");
        }
    }
}
