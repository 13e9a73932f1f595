//! The memory that handles point to.
//!
//! The ICD loader reads a handle's first word before we see the call, even if the handle was released long ago. So
//! cells are never unmapped, and are reused as late as possible. A handle is looked up by its address alone, so that
//! a pointer to anything else is refused without being read.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI16, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock, OnceLock};

use crossbeam::utils::CachePadded;
use opencl_sys::cl_icd::cl_icd_dispatch;
use parking_lot::{Mutex, MutexGuard};
use slotmap::{DefaultKey, Key, KeyData, SlotMap};

use crate::dispatch::DISPATCH;

/// Each chunk of cells is twice as long as the one before.
const FIRST_CHUNK_CELLS: usize = 2048;
/// How many of a shard's cells are freed before the oldest of them is used again.
const QUARANTINE_CELLS: usize = 1024;
/// Threads make and release objects in different shards, so that they do not wait for each other.
const SHARD_COUNT: usize = 16;
const FREE: i16 = 0;

static CHUNKS: [OnceLock<Box<[Cell]>>; 24] = [const { OnceLock::new() }; 24];
static SHARDS: LazyLock<[CachePadded<Mutex<Shard>>; SHARD_COUNT]> = LazyLock::new(Default::default);

#[repr(C)]
pub struct Cell {
    dispatch: &'static cl_icd_dispatch,
    /// The object, from `Arc::as_ptr`, so that resolving a handle takes no lock.
    object: AtomicPtr<()>,
    /// Its key in the shard, while the application holds references.
    key: AtomicU64,
    references: AtomicU32,
    kind: AtomicI16,
    shard: AtomicU8,
}

/// What can be asked of an object of unknown kind.
pub trait AnyObject: Send + Sync {
    fn kind_name(&self) -> &'static str;
    fn context(&self) -> Option<Arc<trefoil_core::Context>>;
}

#[derive(Default)]
struct Shard {
    /// Keeps alive the objects to which the application holds references.
    held: SlotMap<DefaultKey, Arc<dyn AnyObject>>,
    /// Oldest first.
    freed: VecDeque<&'static Cell>,
}

impl Cell {
    /// Puts a new object into a cell, with one reference for the application.
    pub fn occupy<T: AnyObject + 'static>(kind: i16, make: impl FnOnce(&'static Cell) -> T) -> Arc<T> {
        let shard_index = own_shard();
        let mut shard = SHARDS[usize::from(shard_index)].lock();
        let reused = if shard.freed.len() > QUARANTINE_CELLS { shard.freed.pop_front() } else { None };
        let cell = reused.unwrap_or_else(fresh_cell);
        let object = Arc::new(make(cell));
        cell.object.store(Arc::as_ptr(&object).cast_mut().cast(), Relaxed);
        cell.key.store(shard.held.insert(object.clone()).data().as_ffi(), Relaxed);
        cell.references.store(1, Relaxed);
        cell.shard.store(shard_index, Relaxed);
        cell.kind.store(kind, Release);
        object
    }

    pub fn vacate(&'static self) {
        self.kind.store(FREE, Release);
        self.lock_shard().freed.push_back(self);
    }

    #[inline]
    pub fn find(handle: *const c_void) -> Option<&'static Cell> {
        CHUNKS.iter().map_while(OnceLock::get).find_map(|chunk| {
            let offset = handle.addr().wrapping_sub(chunk.as_ptr().addr());
            chunk.get(offset / size_of::<Cell>()).filter(|_| offset % size_of::<Cell>() == 0)
        })
    }

    pub fn handle(&'static self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    #[inline]
    pub fn holds(&self, kind: i16) -> bool {
        self.kind.load(Acquire) == kind
    }

    pub fn object(&self) -> *const () {
        self.object.load(Relaxed)
    }

    /// The object, unless the application has released it.
    pub fn held(&self) -> Option<Arc<dyn AnyObject>> {
        self.lock_shard().held.get(self.key()).cloned()
    }

    pub fn references(&self) -> u32 {
        self.references.load(Relaxed)
    }

    /// An object that only its children keep alive can be found by a query and retained again: `share` gives it.
    pub fn retain(&self, share: impl FnOnce() -> Arc<dyn AnyObject>) {
        if self.references.fetch_add(1, Relaxed) == 0 {
            let mut shard = self.lock_shard();
            if !shard.held.contains_key(self.key()) {
                self.key.store(shard.held.insert(share()).data().as_ffi(), Relaxed);
            }
        }
    }

    /// False if the application had no reference left.
    pub fn release(&self) -> bool {
        let before = self.references.fetch_update(Release, Relaxed, |count| count.checked_sub(1));
        if before == Ok(1) {
            let mut shard = self.lock_shard();
            let object = if self.references.load(Acquire) == 0 { shard.held.remove(self.key()) } else { None };
            // Dropping it vacates cells and runs the application's callbacks.
            drop(shard);
            drop(object);
        }
        before.is_ok()
    }

    fn key(&self) -> DefaultKey {
        KeyData::from_ffi(self.key.load(Relaxed)).into()
    }

    fn lock_shard(&self) -> MutexGuard<'static, Shard> {
        SHARDS[usize::from(self.shard.load(Relaxed))].lock()
    }

    fn unused() -> Self {
        Self {
            dispatch: &DISPATCH,
            object: AtomicPtr::default(),
            key: DefaultKey::null().data().as_ffi().into(),
            references: 0.into(),
            kind: FREE.into(),
            shard: 0.into(),
        }
    }
}

fn fresh_cell() -> &'static Cell {
    static USED: AtomicUsize = AtomicUsize::new(0);
    let mut index = USED.fetch_add(1, Relaxed);
    for (number, chunk) in CHUNKS.iter().enumerate() {
        let cells = chunk.get_or_init(|| (0..FIRST_CHUNK_CELLS << number).map(|_| Cell::unused()).collect());
        match cells.get(index) {
            Some(cell) => return cell,
            None => index -= cells.len(),
        }
    }
    unreachable!("memory runs out long before the chunks do")
}

fn own_shard() -> u8 {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    // It has no destructor, so it can still be read from the application's late ones.
    thread_local!(static SHARD: u8 = (THREADS.fetch_add(1, Relaxed) % SHARD_COUNT) as u8);
    SHARD.with(|shard| *shard)
}
