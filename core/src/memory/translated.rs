//! Shared virtual memory for devices whose addresses the host cannot take. Pointers are the host's, into the
//! [`Arena`], and kernels translate them. Small allocations share a page.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use trefoil_protocol::arena::PAGE_BYTES;

use super::arena::Arena;
use super::pool::TAIL_BYTES;
use super::{BASE_ALIGN, Block, Buffer, Grain};
use crate::{Context, Device, Result, error, settings};

const SMALL_BYTES: u64 = PAGE_BYTES / 4;

/// The pages of a context's small allocations of one kind.
#[derive(Default)]
pub(super) struct Slabs {
    all: Vec<Weak<Slab>>,
    /// The last that had room. It is kept even when empty.
    current: Option<Arc<Slab>>,
}

struct Slab {
    buffer: Arc<Buffer>,
    free: Mutex<RangeAllocator<u64>>,
}

/// `slabs` are those for coarse grain and for fine.
pub(super) fn allocate(
    slabs: &[Mutex<Slabs>; 2],
    context: &Arc<Context>,
    bytes: u64,
    grain: Grain,
) -> Result<Arc<Buffer>> {
    context.start_translating();
    let bytes = (bytes + TAIL_BYTES).next_multiple_of(BASE_ALIGN);
    if bytes > SMALL_BYTES {
        return on_own_pages(context, bytes, grain);
    }
    let slabs = &slabs[usize::from(grain != Grain::Coarse)];
    loop {
        if let Some(part) = slabs.lock().take(bytes) {
            return Ok(part);
        }
        // Allocating may wait for queues, so the lock is not held.
        let free = Mutex::new(RangeAllocator::new(0..PAGE_BYTES));
        let slab = Arc::new(Slab { buffer: on_own_pages(context, PAGE_BYTES, grain)?, free });
        let slabs = &mut *slabs.lock();
        slabs.all.retain(|slab| slab.strong_count() > 0);
        slabs.all.push(Arc::downgrade(&slab));
        slabs.current = Some(slab);
    }
}

impl Slabs {
    fn take(&mut self, bytes: u64) -> Option<Arc<Buffer>> {
        let mut slabs = self.current.clone().into_iter().chain(self.all.iter().filter_map(Weak::upgrade));
        let (range, slab) = slabs.find_map(|slab| {
            let range = slab.free.lock().allocate_range(bytes);
            Some((range.ok()?, slab))
        })?;
        let part = slab.buffer.alias(range.clone());
        self.current = Some(slab.clone());
        part.on_destroy(Box::new(move || slab.free.lock().free_range(range)));
        Some(part)
    }
}

/// The devices work on the host's pages if they must, or lose nothing by it. Otherwise each has a copy.
fn on_own_pages(context: &Arc<Context>, bytes: u64, grain: Grain) -> Result<Arc<Buffer>> {
    let pages = Arena::get()?.take(bytes)?;
    let host = pages.host().part(0, bytes);
    let is_near = |device: &&Device| device.caps().shares_memory && device.caps().imports_memory;
    let is_imported = grain != Grain::Coarse || (context.devices().iter().all(is_near) && !settings().svm_apart);
    let block_on = |device: &&'static Device| {
        let engine = device.engine()?;
        let refused = || error!(OutOfResources, "{} cannot work on {bytes} bytes of the host's", device.name());
        let block = match is_imported {
            true => Block::import(engine.device(), host).ok_or_else(refused)?,
            false => engine.allocate_buffer(bytes)?,
        };
        pages.lead_to(device, &block)?;
        Ok((engine, Arc::new(block)))
    };
    let blocks: Vec<_> = context.devices().iter().map(block_on).collect::<Result<_>>()?;
    Ok(Buffer::shared(context.clone(), host, &blocks, Some(pages)))
}
