//! Buffers and sub-buffers, and their contents on each device of a context.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use smallvec::SmallVec;
use trefoil_pipe::{Caps, HostRange};
use trefoil_protocol::Access;

use super::arena::Pages;
use super::map::Mapping;
use super::pinned::Pinned;
use super::pool::MAX_OVERHEAD;
use super::residency::Residency;
use super::{Block, Resource, Span};
use crate::engine::Engine;
use crate::{Context, Destructors, Result};

/// Every buffer's device address is a multiple of this, the size of `long16`.
pub const BASE_ALIGN: u64 = 128;

/// A migration passes through host memory in pieces of this size.
const MIGRATION_BYTES: u64 = 32 << 20;

pub fn max_buffer_bytes(caps: &Caps) -> u64 {
    caps.max_allocation_bytes.saturating_sub(MAX_OVERHEAD)
}

/// What a new buffer holds.
#[derive(Clone, Copy)]
pub enum Contents {
    Undefined,
    /// Its first bytes, or all.
    Copy(HostRange),
    /// The application's memory is the buffer, or else what a map shows it in.
    Use(HostRange),
}

/// The fields drop in order: the memory goes before the application hears of it, and a part before its whole.
pub struct Buffer {
    store: Arc<Store>,
    /// Where this buffer starts in the store.
    start: u64,
    size: u64,
    pub(super) mappings: Mutex<Vec<Mapping>>,
    destructors: Destructors,
    parent: Option<Arc<Buffer>>,
    context: Arc<Context>,
}

/// The memory that a buffer shares with its sub-buffers.
struct Store {
    span: Span,
    size: u64,
    host: Option<HostRange>,
    /// Only for shared virtual memory. It is empty where the devices work on a copy.
    shared: Option<Vec<Pinned>>,
    /// The application knows the address, so kernels may reach the memory other than through their arguments.
    is_exposed: AtomicBool,
    /// One for each device of the context, made when that device first needs it.
    blocks: SmallVec<[OnceLock<Arc<Block>>; 1]>,
    /// Only in a context with several devices.
    residency: Option<Mutex<Residency>>,
    /// Only for shared virtual memory whose pointers kernels translate. They outlive the blocks that import them.
    pages: Option<Pages>,
}

impl Buffer {
    pub fn new(context: Arc<Context>, size: u64, contents: Contents) -> Result<Arc<Self>> {
        let (initial, host) = match contents {
            Contents::Undefined => (None, None),
            Contents::Copy(range) => (Some(range), None),
            Contents::Use(range) => (Some(range), Some(range)),
        };
        let devices = context.devices();
        let is_alone = devices.len() == 1;
        let store = Store {
            span: Span::unique(),
            size,
            host,
            shared: None,
            is_exposed: AtomicBool::new(false),
            blocks: devices.iter().map(|_| OnceLock::new()).collect(),
            residency: (!is_alone).then(|| Mutex::new(Residency::new(initial.is_some().into()))),
            pages: None,
        };
        if is_alone || initial.is_some() {
            let engine = devices[0].engine()?;
            let can_import = |range: &HostRange| {
                is_alone && engine.caps().shares_memory && range.addresses().start % BASE_ALIGN == 0
            };
            match host.filter(can_import).and_then(|range| Block::import(engine.device(), range)) {
                Some(block) => drop(store.blocks[0].set(Arc::new(block))),
                None => {
                    let block = store.block(0, engine)?;
                    initial.map_or(Ok(()), |range| engine.upload(block, 0, range))?;
                }
            }
        }
        Ok(Self::over(Arc::new(store), 0..size, None, context))
    }

    /// Shared virtual memory: `blocks` has one for each device of the context, at the address of `host` or else where
    /// `pages` lead.
    pub(super) fn shared(
        context: Arc<Context>,
        host: HostRange,
        blocks: &[(&Arc<Engine>, Arc<Block>)],
        pages: Option<Pages>,
    ) -> Arc<Self> {
        let size = host.len() as u64;
        let is_host = |block: &Block| block.host() == Some(host);
        let (same, copies): (Vec<_>, Vec<_>) = blocks.iter().partition(|(_, block)| is_host(block));
        let store = Store {
            // It conflicts with transfers that name it by a host pointer.
            span: Span::host(host),
            size,
            host: Some(host),
            shared: Some(same.iter().filter_map(|(engine, block)| Pinned::of(engine, block.clone())).collect()),
            is_exposed: AtomicBool::new(true),
            blocks: blocks.iter().map(|(_, block)| block.clone().into()).collect(),
            residency: (copies.len() > 1).then(|| Mutex::new(Residency::new(0))),
            pages,
        };
        Self::over(Arc::new(store), 0..size, None, context)
    }

    /// A buffer in its own right, over some of this one's memory.
    pub fn alias(&self, range: Range<u64>) -> Arc<Self> {
        Self::over(self.store.clone(), self.in_store(range), None, self.context.clone())
    }

    pub fn is_shared_virtual_memory(&self) -> bool {
        self.store.shared.is_some()
    }

    pub(crate) fn is_translated(&self) -> bool {
        self.store.pages.is_some()
    }

    pub fn is_exposed(&self) -> bool {
        self.store.is_exposed.load(Ordering::Relaxed)
    }

    pub(super) fn expose(&self) {
        self.store.is_exposed.store(true, Ordering::Relaxed);
    }

    pub fn sub_buffer(self: &Arc<Self>, range: Range<u64>) -> Arc<Self> {
        Self::over(self.store.clone(), self.in_store(range), Some(self.clone()), self.context.clone())
    }

    fn over(store: Arc<Store>, range: Range<u64>, parent: Option<Arc<Self>>, context: Arc<Context>) -> Arc<Self> {
        let (start, size) = (range.start, range.end - range.start);
        Arc::new(Self {
            store,
            start,
            size,
            mappings: Mutex::default(),
            destructors: Destructors::default(),
            parent,
            context,
        })
    }

    fn in_store(&self, range: Range<u64>) -> Range<u64> {
        assert!(range.start <= range.end && range.end <= self.size, "{range:?} leaves a buffer of {}", self.size);
        self.start + range.start..self.start + range.end
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.parent.as_ref()
    }

    /// Where a sub-buffer starts in its parent.
    pub fn offset(&self) -> u64 {
        self.parent.as_ref().map_or(0, |parent| self.start - parent.start)
    }

    /// This buffer's part of the memory given as [`Contents::Use`].
    pub fn host_range(&self) -> Option<HostRange> {
        self.store.host.map(|host| host.part(self.start, self.size))
    }

    /// The value of a kernel's pointer to the buffer on one device. It never changes.
    pub fn address(&self, engine: &Arc<Engine>) -> Result<u64> {
        match &self.store.pages {
            Some(pages) => Ok(pages.host().addresses().start + self.start),
            None => self.block(engine).map(|(block, offset)| block.address() + offset),
        }
    }

    /// The buffer's memory on one device, and where in that block it starts.
    pub fn block(&self, engine: &Arc<Engine>) -> Result<(&Block, u64)> {
        Ok((self.store.block(self.context.position_of_engine(engine), engine)?, self.start))
    }

    /// The callbacks run in reverse order, once the last command that uses the buffer has ended.
    pub fn on_destroy(&self, callback: Box<dyn FnOnce() + Send>) {
        self.destructors.push(self.context.outliving(callback));
    }

    /// [`Resource::migrate`], for some of the buffer's bytes.
    pub(crate) fn migrate_range(
        &self,
        engine: &Arc<Engine>,
        range: Range<u64>,
        access: Access,
        keep_contents: bool,
    ) -> Result<()> {
        let Some(residency) = &self.store.residency else { return Ok(()) };
        let position = self.context.position_of_engine(engine);
        let (block, here) = (self.store.block(position, engine)?, 1 << position);
        residency.lock().update(self.in_store(range), |run, holders| {
            if keep_contents && holders != 0 && holders & here == 0 {
                let source = holders.trailing_zeros() as usize;
                let source_engine = self.context.devices()[source].engine()?;
                copy_between((source_engine, self.store.block(source, source_engine)?), (engine, block), run)?;
            }
            Ok(if access.contains(Access::WRITE) || !keep_contents { here } else { holders | here })
        })
    }
}

fn copy_between(from: (&Arc<Engine>, &Arc<Block>), to: (&Arc<Engine>, &Arc<Block>), run: Range<u64>) -> Result<()> {
    if let Some(host) = from.1.host() {
        return to.0.upload(to.1, run.start, host.part(run.start, run.end - run.start));
    }
    let mut bounce = vec![0; (run.end - run.start).min(MIGRATION_BYTES) as usize];
    for offset in run.clone().step_by(MIGRATION_BYTES as usize) {
        let piece = &mut bounce[..(run.end - offset).min(MIGRATION_BYTES) as usize];
        from.0.read(from.1, offset, piece)?;
        to.0.write(to.1, offset, piece)?;
    }
    Ok(())
}

impl Store {
    fn block(&self, position: usize, engine: &Engine) -> Result<&Arc<Block>> {
        match self.blocks[position].get() {
            Some(block) => Ok(block),
            None => {
                engine.allocate_buffer(self.size).map(|block| self.blocks[position].get_or_init(|| Arc::new(block)))
            }
        }
    }
}

impl Resource for Buffer {
    fn span(&self) -> Span {
        self.store.span.part(self.start..self.start + self.size)
    }

    fn migrate(&self, engine: &Arc<Engine>, access: Access, keep_contents: bool) -> Result<()> {
        self.migrate_range(engine, 0..self.size, access, keep_contents)
    }
}
