//! Host memory that a device can reach, so that transfers from and to it need no staging. Applications map one
//! buffer to get memory from which they write to others at full speed. Shared virtual memory may be such memory too.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_pipe::{HostRange, Placement};

use super::Block;
use crate::engine::Engine;
use crate::{Code, Result, error};

/// One device's pinned blocks, by host address.
#[derive(Default)]
pub(crate) struct PinnedRanges(Mutex<BTreeMap<u64, Arc<Block>>>);

impl PinnedRanges {
    pub(crate) fn containing(&self, range: HostRange) -> Option<Arc<Block>> {
        let (blocks, range) = (self.0.lock(), range.addresses());
        let (start, block) = blocks.range(..=range.start).next_back()?;
        (range.end <= start + block.size()).then(|| block.clone())
    }
}

/// Keeps a block among its device's pinned ones.
pub(crate) struct Pinned {
    engine: Arc<Engine>,
    block: Arc<Block>,
    pub(crate) host: HostRange,
}

impl Pinned {
    /// New memory, to lend to the application for a map.
    pub(crate) fn new(engine: &Arc<Engine>, bytes: u64) -> Result<Self> {
        let block = engine.allocate(bytes, Placement::Host).map_err(|it| it.with_code(Code::MapFailure))?;
        Self::of(engine, Arc::new(block)).ok_or_else(|| error!(MapFailure, "the device's host memory is not mapped"))
    }

    pub(crate) fn block(&self) -> Arc<Block> {
        self.block.clone()
    }

    /// `None` if the host cannot reach the block.
    pub(super) fn of(engine: &Arc<Engine>, block: Arc<Block>) -> Option<Self> {
        let host = block.host()?;
        engine.pinned.0.lock().insert(host.addresses().start, block.clone());
        Some(Self { engine: engine.clone(), block, host })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.engine.pinned.0.lock().remove(&self.host.addresses().start);
    }
}
