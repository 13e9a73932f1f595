//! Maps. A map is a read into host memory and an unmap is a write from it; either is free where that is the buffer.

use std::ops::Range;
use std::sync::Arc;

use trefoil_pipe::HostRange;

use super::pinned::Pinned;
use super::{Block, Buffer};
use crate::Result;
use crate::queue::{Command, Queue, Transfer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapAccess {
    Read,
    /// The application may also read.
    Write,
    /// The application does not need the old contents.
    Overwrite,
}

pub(super) struct Mapping {
    offset: u64,
    host: HostRange,
    access: MapAccess,
    pinned: Option<Pinned>,
    /// What `host` lies in, if that is a mirror which the device can reach.
    mirror: Option<Arc<Block>>,
}

impl Mapping {
    fn transfer(&self, buffer: &Arc<Buffer>) -> Transfer {
        let reachable = self.pinned.as_ref().map(Pinned::block).or_else(|| self.mirror.clone());
        Transfer::linear(buffer.clone(), self.offset, self.host).within(reachable)
    }
}

impl Buffer {
    /// Opens a map. Its memory holds the buffer's contents once the command has completed.
    pub fn map(self: &Arc<Self>, queue: &Queue, range: Range<u64>, access: MapAccess) -> Result<(HostRange, Command)> {
        let (engine, offset, bytes) = (queue.engine(), range.start, range.end - range.start);
        let (block, start) = self.block(engine)?;
        let (host, pinned) = match self.host_range().or_else(|| Some(block.host()?.part(start, self.size()))) {
            Some(whole) => (whole.part(offset, bytes), None),
            None => Pinned::new(engine, bytes).map(|pinned| (pinned.host, Some(pinned)))?,
        };
        let mapping = Mapping { offset, host, access, pinned, mirror: block.pinned_mirror(bytes).map(Arc::new) };
        let command = match access {
            MapAccess::Overwrite => Command::Marker,
            MapAccess::Read | MapAccess::Write => Command::Read(mapping.transfer(self)),
        };
        self.mappings.lock().push(mapping);
        Ok((host, command))
    }

    /// Closes the map at this pointer, if there is one. The command carries the application's writes back.
    pub fn unmap(self: &Arc<Self>, pointer: *mut u8) -> Option<Command> {
        let mut mappings = self.mappings.lock();
        let index = mappings.iter().rposition(|mapping| mapping.host.as_ptr() == pointer)?;
        let mapping = mappings.remove(index);
        Some(match mapping.access {
            // Earlier commands may still read from the map's memory, and a `Marker` would not keep it alive.
            MapAccess::Read => Command::keeping(self.clone(), mapping.pinned.as_ref().map(Pinned::block)),
            MapAccess::Write | MapAccess::Overwrite => Command::Write(mapping.transfer(self)),
        })
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }
}
