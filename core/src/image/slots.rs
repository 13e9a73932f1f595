//! The slots of a device's descriptor tables. A view takes one at its first launch, and keeps it until another needs
//! it more, so a program may have any number of images.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use trefoil_pipe::View;
use trefoil_protocol::image::Table;

use crate::engine::Engine;
use crate::memory::{Resource, Span};
use crate::{Result, error};

#[derive(Default)]
pub(crate) struct Slots([Mutex<Ring>; Table::ALL.len()]);

#[derive(Default)]
struct Ring {
    slots: Vec<Slot>,
    /// The slots whose views have gone.
    vacant: Vec<u16>,
    /// Where the search for a slot to take goes on.
    hand: usize,
}

struct Slot {
    owner: Weak<Bound>,
    lease: Arc<Lease>,
}

/// A slot keeps its view for as long as a command holds this.
pub(super) struct Lease(pub(super) u16);

impl Resource for Lease {
    fn span(&self) -> Span {
        Span::device(0..0)
    }
}

/// A view, and the slot that it had last.
pub(super) struct Bound {
    view: Box<dyn View>,
    table: Table,
    slot: AtomicU16,
    engine: Arc<Engine>,
}

impl Bound {
    pub(super) fn new(engine: Arc<Engine>, view: Box<dyn View>, table: Table) -> Arc<Self> {
        Arc::new(Self { view, table, slot: AtomicU16::new(0), engine })
    }

    fn ring(&self) -> &Mutex<Ring> {
        &self.engine.image_slots.0[self.table as usize]
    }

    /// This may wait for queues, so no lock of theirs may be held.
    pub(super) fn lease(self: &Arc<Self>, slots: u16) -> Result<Arc<Lease>> {
        let attempt = || self.ring().lock().lease(self, slots.into());
        let lease = attempt().or_else(|| {
            self.engine.drain_queues();
            attempt()
        });
        lease
            .ok_or_else(|| error!(OutOfResources, "commands that are held back use {slots} images, which is the limit"))
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        let mut ring = self.ring().lock();
        if let Some(index) = ring.owned_by(self) {
            ring.slots[usize::from(index)].owner = Weak::new();
            ring.vacant.push(index);
        }
    }
}

impl Ring {
    fn owned_by(&self, view: &Bound) -> Option<u16> {
        let index = view.slot.load(Ordering::Relaxed);
        std::ptr::eq(self.slots.get(usize::from(index))?.owner.as_ptr(), view).then_some(index)
    }

    fn lease(&mut self, view: &Arc<Bound>, limit: usize) -> Option<Arc<Lease>> {
        let index = self.owned_by(view).or_else(|| {
            let index = self.vacant.pop().or_else(|| self.find_room(limit))?;
            view.view.bind(index);
            view.slot.store(index, Ordering::Relaxed);
            self.slots[usize::from(index)].owner = Arc::downgrade(view);
            Some(index)
        })?;
        Some(self.slots[usize::from(index)].lease.clone())
    }

    fn find_room(&mut self, limit: usize) -> Option<u16> {
        if self.slots.len() < limit {
            let index = self.slots.len() as u16;
            self.slots.push(Slot { owner: Weak::new(), lease: Arc::new(Lease(index)) });
            return Some(index);
        }
        let is_idle = |&index: &usize| Arc::strong_count(&self.slots[index].lease) == 1;
        let index = (self.hand..limit).chain(0..self.hand).find(is_idle)?;
        self.hand = index + 1;
        Some(index as u16)
    }
}
