//! Memory as one job sees it.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use rdna::Access;

use super::Result;
use super::hazards::Footprint;
use super::ranges::Recorder;
use crate::kernel::{AddressSpace, Mapping};

#[derive(Clone, Copy)]
pub enum Permission {
    Read,
    Write,
    Execute,
}

pub struct View {
    space: Arc<AddressSpace>,
    /// The buffers of the submission's list.
    listed: HashSet<u64>,
}

/// The addresses that the page tables see.
pub fn span(address: u64, length: u64) -> Range<u64> {
    AddressSpace::truncate(address)..AddressSpace::truncate(address) + length
}

fn host_address(mapping: &Mapping, address: u64) -> *mut u8 {
    (mapping.buffer.host + (mapping.offset + (AddressSpace::truncate(address) - mapping.start)) as usize) as *mut u8
}

impl View {
    pub fn new(space: Arc<AddressSpace>, listed: HashSet<u64>) -> Self {
        Self { space, listed }
    }

    fn find(&self, address: u64, permission: Permission) -> Result<&Mapping> {
        // Descriptors and some registers hold 48 bits, so the upper half also comes without its sign.
        let in_range = address >> 48 == 0 || address >> 47 == 0x1ffff;
        let mapping = self.space.find(AddressSpace::truncate(address)).filter(|_| in_range);
        let mapping = mapping.ok_or_else(|| format!("{address:#x} is not mapped"))?;
        let resident = mapping.buffer.is_always_valid() || self.listed.contains(&mapping.buffer.id);
        ensure!(resident, "{address:#x} is not resident: its buffer is not in the submission's list");
        match permission {
            Permission::Read => ensure!(mapping.readable, "{address:#x} is not readable"),
            Permission::Write => ensure!(mapping.writable, "{address:#x} is not writable"),
            Permission::Execute => ensure!(mapping.readable && mapping.executable, "{address:#x} is not executable"),
        }
        Ok(mapping)
    }

    /// Whether all of a range bypasses the L2 cache.
    pub(super) fn is_uncached(&self, range: &Range<u64>) -> bool {
        let mut at = range.start;
        while let Some(mapping) = self.space.find(at).filter(|mapping| mapping.uncached && at < range.end) {
            at = mapping.end;
        }
        at >= range.end
    }

    /// Gives each mapping's share of a range: where it is on the host, and where in the range.
    fn pieces(
        &self,
        address: u64,
        length: usize,
        permission: Permission,
        mut each: impl FnMut(*mut u8, Range<usize>),
    ) -> Result {
        let mut done = 0;
        while done < length {
            let at = address.wrapping_add(done as u64);
            let mapping = self.find(at, permission)?;
            let end = length.min(done + (mapping.end - AddressSpace::truncate(at)) as usize);
            each(host_address(mapping, at), done..end);
            done = end;
        }
        Ok(())
    }

    pub(super) fn check(&self, address: u64, length: u64, permission: Permission) -> Result {
        self.pieces(address, length as usize, permission, |_, _| ())
    }

    pub(super) fn read(&self, address: u64, bytes: &mut [u8], permission: Permission) -> Result {
        // SAFETY: each piece lies in a buffer that the view keeps alive.
        self.pieces(address, bytes.len(), permission, |host, at| unsafe {
            host.copy_to(bytes[at.clone()].as_mut_ptr(), at.len())
        })
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) -> Result {
        // The host may be polling for this write, as a sign of the earlier ones.
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        // SAFETY: as for `read`.
        self.pieces(address, bytes.len(), Permission::Write, |host, at| unsafe {
            host.copy_from(bytes[at.clone()].as_ptr(), at.len())
        })
    }
}

/// Serves the waves of a dispatch, and notes what they touch.
pub(super) struct WaveMemory<'a> {
    view: &'a View,
    stop: &'a dyn Fn() -> bool,
    /// For each kind of access, the last mapping with the address that its start had in that access.
    recent: [Option<(u64, &'a Mapping)>; 5],
    touched: [Recorder; 5],
}

impl<'a> WaveMemory<'a> {
    pub fn new(view: &'a View, stop: &'a dyn Fn() -> bool) -> Self {
        Self { view, stop, recent: [None; 5], touched: Default::default() }
    }

    pub fn footprint(self) -> Footprint {
        let [fetches, scalar_reads, reads, writes, atomics] = self.touched.map(Recorder::finish);
        Footprint { fetches, scalar_reads, reads, writes, atomics }
    }
}

// SAFETY: the view keeps every buffer alive, and mappings keep an address's place in its page.
unsafe impl rdna::Memory for WaveMemory<'_> {
    fn access(&mut self, address: u64, length: usize, access: Access) -> Result<*mut u8> {
        let (kind, permission) = match access {
            Access::Fetch => (0, Permission::Execute),
            Access::ScalarRead => (1, Permission::Read),
            Access::Read => (2, Permission::Read),
            Access::Write => (3, Permission::Write),
            Access::Atomic => (4, Permission::Write),
        };
        let range = span(address, length as u64);
        let mapping = match self.recent[kind] {
            Some((start, mapping)) if address.wrapping_sub(start) < mapping.end - mapping.start => mapping,
            _ => {
                let mapping = self.view.find(address, permission)?;
                self.recent[kind] = Some((address - (range.start - mapping.start), mapping));
                mapping
            }
        };
        ensure!(range.end <= mapping.end, "{length} bytes at {address:#x} run past the end of their mapping");
        self.touched[kind].record(range);
        Ok(host_address(mapping, address))
    }

    fn cancelled(&mut self) -> bool {
        (self.stop)()
    }
}
