//! What a command uses, and which uses can conflict.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use trefoil_pipe::HostRange;
use trefoil_protocol::Access;

use crate::Result;
use crate::engine::Engine;

/// Something that must stay alive until the commands that use it have completed.
pub trait Resource: Send + Sync {
    fn span(&self) -> Span;

    /// Brings the contents to the device on which a command is about to use them. It is called only in a context with
    /// several devices, and with no lock held.
    fn migrate(&self, _engine: &Arc<Engine>, _access: Access, _keep_contents: bool) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct Use {
    pub resource: Arc<dyn Resource>,
    /// Empty if the resource only has to stay alive.
    pub access: Access,
}

impl Use {
    pub fn new(resource: Arc<dyn Resource>, access: Access) -> Self {
        Self { resource, access }
    }
}

/// Bytes of one object. All objects lie on one line, 2^64 apart, so that two spans alias just where they overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub(crate) start: u128,
    pub(crate) end: u128,
}

const HOST_MEMORY: u64 = 0;
const DEVICE_MEMORY: u64 = 1;

impl Span {
    /// The whole of a new object.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(DEVICE_MEMORY + 1);
        Self::of(NEXT.fetch_add(1, Ordering::Relaxed), 0..u64::MAX)
    }

    pub(crate) fn host(range: HostRange) -> Self {
        Self::of(HOST_MEMORY, range.addresses())
    }

    pub(crate) fn device(addresses: Range<u64>) -> Self {
        Self::of(DEVICE_MEMORY, addresses)
    }

    fn of(object: u64, bytes: Range<u64>) -> Self {
        let origin = u128::from(object) << 64;
        Self { start: origin, end: origin }.part(bytes)
    }

    /// Some of these bytes, counted from the first.
    pub fn part(self, bytes: Range<u64>) -> Self {
        Self { start: self.start + u128::from(bytes.start), end: self.start + u128::from(bytes.end) }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}
