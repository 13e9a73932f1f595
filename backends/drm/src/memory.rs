//! Buffer objects, and their addresses.
//!
//! Each takes a range of the process's address space and has the same one on the GPU. So Linux allocates the addresses
//! of both, and any memory can be shared virtual memory.

use std::any::Any;
use std::sync::Arc;

use trefoil_pipe::{Error, HostRange, MAX_WINDOW_BYTES, Memory, Placement, Reservation, Result};

use crate::abi;
use crate::device::Shared;
use crate::node::{Failure, answer};

/// The GPU's page tables cover aligned runs of these sizes with one entry of its caches.
const FRAGMENT_BYTES: [u64; 2] = [2 << 20, 64 << 10];

const READ_WRITE: u32 = abi::AMDGPU_VM_PAGE_READABLE | abi::AMDGPU_VM_PAGE_WRITEABLE;

/// What the host has at the memory's address.
#[derive(Clone, Copy, PartialEq)]
enum View {
    None,
    Host,
    Window,
    Mirror,
}

/// A buffer object that the host can map. The fields are dropped in order, so the GPU's addresses are free first.
pub(crate) struct Object {
    pub(crate) handle: Handle,
    pub(crate) range: HostRange,
    _reservation: Reservation,
}

pub(crate) struct Handle {
    shared: Arc<Shared>,
    pub(crate) number: u32,
}

impl Object {
    pub(crate) fn new(shared: &Arc<Shared>, bytes: u64, domains: u64, domain_flags: u64) -> Result<Self> {
        let page = u64::from(shared.chip.info.virtual_address_alignment);
        let bo_size = bytes.next_multiple_of(page);
        let alignment = FRAGMENT_BYTES.into_iter().find(|&fragment| bo_size >= fragment).unwrap_or(page).max(page);
        let reservation = Reservation::anywhere(bo_size + alignment - page).ok_or(Error::OutOfHostMemory)?;
        let range = reservation.range().part(reservation.range().addresses().start.wrapping_neg() % alignment, bo_size);
        // SAFETY: the request holds no pointer.
        let made = unsafe { shared.node.ioctl(abi::Create { bo_size, alignment, domains, domain_flags }) }?;
        let handle = Handle { shared: shared.clone(), number: answer::<abi::Created>(made).handle };
        Ok(Self { handle, range, _reservation: reservation })
    }

    pub(crate) fn map_for_host(&self) -> Result<()> {
        let node = &self.handle.shared.node;
        // SAFETY: the request holds no pointer.
        let found = unsafe { node.ioctl(abi::FindOffset { handle: self.handle.number, _pad: 0 }) }?;
        self.map(libc::MAP_SHARED, node.descriptor(), answer::<abi::FoundOffset>(found).addr_ptr)
    }

    fn map(&self, flags: i32, file: i32, offset: u64) -> Result<()> {
        let (start, access) = (self.range.as_ptr().cast(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: this replaces a part of the object's own reservation, which nothing has used yet.
        let mapped = unsafe { libc::mmap(start, self.range.len(), access, flags | libc::MAP_FIXED, file, offset as _) };
        if mapped == libc::MAP_FAILED { Err(Failure::last("mmap").into()) } else { Ok(()) }
    }

    fn map_for_device(&self, flags: u32) -> Result<()> {
        let request = abi::Bind {
            handle: self.handle.number,
            operation: abi::AMDGPU_VA_OP_MAP,
            flags,
            va_address: self.range.addresses().start,
            map_size: self.range.len() as u64,
            ..Default::default()
        };
        // SAFETY: the kernel takes the address as the GPU's, and does not follow it.
        unsafe { self.handle.shared.node.ioctl(request) }?;
        Ok(())
    }
}

impl Drop for Handle {
    /// This also takes the object out of the GPU's address space.
    fn drop(&mut self) {
        // SAFETY: the request holds no pointer.
        let _ = unsafe { self.shared.node.ioctl(abi::Close { handle: self.number, _pad: 0 }) };
    }
}

/// Memory that every submission can reach without listing it.
pub(crate) struct DrmMemory {
    object: Object,
    view: View,
}

impl DrmMemory {
    pub(crate) fn placed(shared: &Arc<Shared>, bytes: u64, placement: Placement) -> Result<Self> {
        let (chip, system) = (&shared.chip, abi::AMDGPU_GEM_DOMAIN_GTT);
        let (own, hidden) = (chip.own_domain(), abi::AMDGPU_GEM_CREATE_NO_CPU_ACCESS);
        let (domain, flags, view) = match placement {
            Placement::Host | Placement::Unified => (system, 0, View::Host),
            Placement::Upload => (system, abi::AMDGPU_GEM_CREATE_CPU_GTT_USWC, View::Host),
            Placement::Device | Placement::Mirrored if chip.shares_memory => (system, 0, View::Host),
            Placement::Device if chip.has_windows && bytes <= MAX_WINDOW_BYTES => {
                (own, abi::AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED, View::Window)
            }
            Placement::Device => (own, hidden, View::None),
            Placement::Mirrored => (own, hidden, View::Mirror),
        };
        Self::new(shared, bytes, domain, flags, view, READ_WRITE)
    }

    /// Machine code, which no kernel can overwrite. The hardware may fetch from the spare bytes after it.
    pub(crate) fn code(shared: &Arc<Shared>, text: &[u8], spare_bytes: u64) -> Result<Self> {
        let (domain, flags) = (shared.chip.own_domain(), abi::AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED);
        let access = abi::AMDGPU_VM_PAGE_READABLE | abi::AMDGPU_VM_PAGE_EXECUTABLE;
        let memory = Self::new(shared, text.len() as u64 + spare_bytes, domain, flags, View::Window, access)?;
        memory.range().write(0, text);
        Ok(memory)
    }

    /// Host memory that the command processor can fetch packets from. The GPU's L2 must not keep it: packets are
    /// fetched before their own flush runs, so those of the last batch at the same address would run again.
    pub(crate) fn for_commands(shared: &Arc<Shared>, bytes: u64) -> Result<Self> {
        let access = READ_WRITE | abi::AMDGPU_VM_PAGE_EXECUTABLE | abi::AMDGPU_VM_MTYPE_UC;
        Self::new(shared, bytes, abi::AMDGPU_GEM_DOMAIN_GTT, 0, View::Host, access)
    }

    fn new(shared: &Arc<Shared>, bytes: u64, domain: u64, flags: u64, view: View, access: u32) -> Result<Self> {
        let object = Object::new(shared, bytes, domain, flags | abi::AMDGPU_GEM_CREATE_VM_ALWAYS_VALID)?;
        object.map_for_device(access)?;
        match view {
            View::None => {}
            View::Host | View::Window => object.map_for_host()?,
            View::Mirror => object.map(libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1, 0)?,
        }
        Ok(Self { object, view })
    }

    /// Its addresses. The host can use them only if it has a view.
    pub(crate) fn range(&self) -> HostRange {
        self.object.range
    }

    fn seen_as(&self, view: View) -> Option<HostRange> {
        (self.view == view).then_some(self.object.range)
    }
}

impl Memory for DrmMemory {
    fn address(&self) -> u64 {
        self.object.range.addresses().start
    }

    fn host(&self) -> Option<HostRange> {
        self.seen_as(View::Host)
    }

    fn window(&self) -> Option<HostRange> {
        self.seen_as(View::Window)
    }

    fn mirror(&self) -> Option<HostRange> {
        self.seen_as(View::Mirror)
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}
