//! Shared virtual memory. An allocation is a buffer whose host memory lies where kernels' pointers to it do, so its
//! commands are those of buffers: where that memory is only a mirror, a map and an unmap copy, and elsewhere they are free.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use trefoil_pipe::{HostRange, Placement, SharedAddresses};

use super::translated::{self, Slabs};
use super::{BASE_ALIGN, Block, Buffer, Rect};
use crate::queue::{Command, Transfer};
use crate::{Context, Device, Result, ensure, error, settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// The host maps the memory before it uses it.
    Coarse,
    Fine,
    /// As `Fine`, and atomics work between the host and the devices.
    Atomic,
}

impl Grain {
    pub fn is_offered_by(self, device: &Device) -> bool {
        let caps = device.caps();
        match self {
            Self::Coarse => true,
            _ if !settings().svm_apart && self.has_same_address_on(device) => true,
            Self::Fine => caps.imports_memory,
            Self::Atomic => caps.imports_memory && caps.shared_addresses == SharedAddresses::Host,
        }
    }

    fn has_same_address_on(self, device: &Device) -> bool {
        device.caps().shared_addresses
            >= match self {
                Self::Coarse => SharedAddresses::Mirrored,
                Self::Fine => SharedAddresses::Unified,
                Self::Atomic => SharedAddresses::Host,
            }
    }
}

/// The allocations of one context. It is kept outside the context, which they keep alive.
#[derive(Default)]
pub struct SharedMemory {
    by_address: RwLock<BTreeMap<u64, Arc<Buffer>>>,
    slabs: [Mutex<Slabs>; 2],
}

impl SharedMemory {
    /// `align` is a power of two.
    pub fn allocate(&self, context: &Arc<Context>, bytes: u64, align: u64, grain: Grain) -> Result<*mut u8> {
        for device in context.devices() {
            let name = device.name();
            ensure!(grain.is_offered_by(device), InvalidOperation, "{name} lacks shared memory of grain {grain:?}");
        }
        let padded = bytes + align.saturating_sub(BASE_ALIGN);
        let whole = match address_owner(context, grain) {
            Some((owner, placement)) => at_same_address(context, padded, owner, placement)?,
            None => translated::allocate(&self.slabs, context, padded, grain)?,
        };
        let host = whole.host_range().expect("shared memory has a host range");
        let lead = host.addresses().start.wrapping_neg() % align;
        self.by_address.write().insert(host.addresses().start + lead, whole.sub_buffer(lead..lead + bytes));
        Ok(host.part(lead, bytes).as_ptr())
    }

    /// Takes an allocation out. Its memory lives on while commands use it.
    pub fn remove(&self, address: u64) -> Option<Arc<Buffer>> {
        self.by_address.write().remove(&address)
    }

    /// The allocation that holds `bytes` bytes at this address, and their offset in it.
    pub fn find(&self, address: u64, bytes: u64) -> Option<(Arc<Buffer>, u64)> {
        let all = self.by_address.read();
        let (start, buffer) = all.range(..=address).next_back()?;
        let offset = address - start;
        (offset.saturating_add(bytes) <= buffer.size()).then(|| (buffer.clone(), offset))
    }

    /// A copy between equally long ranges, each of which is in an allocation or is plain host memory.
    pub fn copy(&self, from: HostRange, to: HostRange) -> Command {
        let bytes = from.len() as u64;
        match [from, to].map(|range| self.find(range.addresses().start, bytes)) {
            _ if bytes == 0 => Command::Marker,
            [Some((from, read)), Some((to, written))] => {
                Command::Copy { from, to, rect: Rect::linear(read, written, bytes) }
            }
            [Some((from, offset)), None] => Command::Read(Transfer::linear(from, offset, to)),
            [None, Some((to, offset))] => Command::Write(Transfer::linear(to, offset, from)),
            [None, None] => Command::Host(Box::new(move || {
                Rect::linear(0, 0, bytes).copy_on_host(from, to);
                Ok(())
            })),
        }
    }
}

/// The device that chooses an address for all, if they can do without translation. The others must run in the host's
/// address space, and work on its memory.
fn address_owner(context: &Context, grain: Grain) -> Option<(&'static Device, Placement)> {
    let devices = context.devices();
    let owner = *devices.iter().min_by_key(|device| device.caps().shared_addresses)?;
    let follows = |device: &Device| device.caps().imports_memory && Grain::Atomic.has_same_address_on(device);
    let needed = if devices.len() > 1 && grain == Grain::Coarse { Grain::Fine } else { grain };
    let placement = if needed == Grain::Coarse { Placement::Mirrored } else { Placement::Unified };
    let all_can = needed.has_same_address_on(owner) && devices.iter().all(|device| *device == owner || follows(device));
    (all_can && !settings().svm_apart).then_some((owner, placement))
}

fn at_same_address(context: &Arc<Context>, bytes: u64, owner: &Device, placement: Placement) -> Result<Arc<Buffer>> {
    let own = Arc::new(owner.engine()?.allocate(bytes, placement)?);
    let apart = |device: &Device| error!(OutOfResources, "{} cannot use address {:#x}", device.name(), own.address());
    let host = own.at_own_address().ok_or_else(|| apart(owner))?;
    let block_on = |device: &&'static Device| {
        let engine = device.engine()?;
        let import = || Block::import(engine.device(), host).filter(|block| block.address() == own.address());
        let block = if *device == owner { own.clone() } else { Arc::new(import().ok_or_else(|| apart(device))?) };
        Ok((engine, block))
    };
    let blocks: Vec<_> = context.devices().iter().map(block_on).collect::<Result<_>>()?;
    Ok(Buffer::shared(context.clone(), host, &blocks, None))
}
