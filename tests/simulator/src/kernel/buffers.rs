//! Buffer objects, and their mappings for the host.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::user::{Argument, PAGE};
use super::{Call, Result, enter};
use crate::report::fault;
use crate::settings::SETTINGS;

const DOMAIN_GTT: u64 = 0x2;
const DOMAIN_VRAM: u64 = 0x4;
/// GDS, GWS and OA.
const ON_CHIP_DOMAINS: u64 = 0x38;

const NO_CPU_ACCESS: u64 = 1 << 1;
const ALWAYS_VALID: u64 = 1 << 6;
/// Also CPU_ACCESS_REQUIRED, CPU_GTT_USWC, VRAM_CLEARED, EXPLICIT_SYNC, DISCARDABLE and GFX12_DCC.
const CREATE_FLAGS: u64 = NO_CPU_ACCESS | ALWAYS_VALID | 1 | 1 << 2 | 1 << 3 | 1 << 7 | 1 << 12 | 1 << 16;

const USER_READ_ONLY: u32 = 1;
const USER_VALIDATE: u32 = 1 << 2;
const USER_REGISTER: u32 = 1 << 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heap {
    Vram,
    Gtt,
}

static USED: [AtomicU64; 2] = [AtomicU64::new(0), AtomicU64::new(0)];

impl Heap {
    pub fn size(self) -> u64 {
        if self == Self::Vram && SETTINGS.chip.integrated { SETTINGS.memory.min(512 << 20) } else { SETTINGS.memory }
    }

    pub fn used(self) -> u64 {
        USED[self as usize].load(Relaxed)
    }
}

pub struct Buffer {
    /// Unique for ever, and the offset at which the host maps it.
    pub id: u64,
    /// Where the simulator itself has the bytes.
    pub host: usize,
    pub(super) size: u64,
    /// None for the caller's own memory.
    heap: Option<Heap>,
    domains: u64,
    flags: u64,
    pub(super) read_only: bool,
}

impl Buffer {
    fn new(host: usize, size: u64, heap: Option<Heap>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1 << 32);
        heap.map(|heap| USED[heap as usize].fetch_add(size, Relaxed));
        Self { id: NEXT_ID.fetch_add(size, Relaxed), host, size, heap, domains: 0, flags: 0, read_only: false }
    }

    /// Whether it is resident without being listed.
    pub fn is_always_valid(&self) -> bool {
        self.flags & ALWAYS_VALID != 0
    }

    pub(super) fn can_hold_a_fence(&self) -> bool {
        self.size == PAGE && self.domains == DOMAIN_GTT
    }

    fn check_mappable(&self) -> Result {
        require!(
            self.heap.is_some() && self.flags & NO_CPU_ACCESS == 0,
            EPERM,
            "the buffer is not for the host to map"
        );
        Ok(())
    }

    /// Checks that the caller has not unmapped its own memory.
    pub(super) fn check_pages(&self) -> Result {
        // SAFETY: an asynchronous `msync` only looks at the mappings.
        let mapped = || unsafe { libc::msync(self.host as *mut _, self.size as usize, libc::MS_ASYNC) } == 0;
        require!(self.heap.is_some() || mapped(), EFAULT, "the user memory at {:#x} is not mapped", self.host);
        Ok(())
    }

    pub(super) fn lose_vram(&self) {
        if self.heap == Some(Heap::Vram) {
            // SAFETY: the buffer's own pages, which become zeros.
            unsafe { libc::madvise(self.host as *mut _, self.size as usize, libc::MADV_REMOVE) };
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(heap) = self.heap {
            USED[heap as usize].fetch_sub(self.size, Relaxed);
            // SAFETY: no job can reach the buffer any more. The caller's mappings keep their own hold on the pages.
            unsafe { libc::munmap(self.host as *mut _, self.size as usize) };
        }
    }
}

plain! {
    struct Create {
        size: u64,
        alignment: u64,
        domains: u64,
        flags: u64,
    }
    struct UserMemory {
        address: u64,
        size: u64,
        flags: u32,
        handle: u32,
    }
}

pub(super) fn create(call: &mut Call, argument: &mut Argument) -> Result {
    let Create { size, domains, flags, .. } = argument.get();
    require!(flags & !CREATE_FLAGS == 0, EINVAL, "the flags {:#x} are not for user space", flags & !CREATE_FLAGS);
    let on_chip = domains & ON_CHIP_DOMAINS != 0;
    require!(domains < 0x40 && (!on_chip || domains.is_power_of_two()), EINVAL, "the domains are {domains:#x}");
    if on_chip {
        fault("GDS, GWS and OA are not simulated");
    }
    require!(size > 0, EINVAL, "the size is 0");
    let size = size.checked_next_multiple_of(PAGE).unwrap_or(u64::MAX);
    let heaps: &[Heap] = if domains & DOMAIN_VRAM != 0 { &[Heap::Vram, Heap::Gtt] } else { &[Heap::Gtt] };
    let heap = heaps.iter().copied().find(|heap| size < heap.size() && heap.used() + size <= heap.size());
    require!(heap.is_some(), ENOMEM, "no heap has {size} bytes left");

    let sharing = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new mapping, at an address of the system's choice.
    let host =
        unsafe { libc::mmap(std::ptr::null_mut(), size as usize, libc::PROT_READ | libc::PROT_WRITE, sharing, -1, 0) };
    require!(host != libc::MAP_FAILED, ENOMEM, "the host has no {size} bytes left");
    let mut buffer = Buffer::new(host as usize, size, heap);
    (buffer.domains, buffer.flags) = (domains, flags);
    argument.replace(call.file().buffers.insert(Arc::new(buffer)))
}

pub(super) fn wrap(call: &mut Call, argument: &mut Argument) -> Result {
    let request @ UserMemory { address, size, flags, .. } = argument.get();
    require!(address != 0 && size != 0 && (address | size) % PAGE == 0, EINVAL, "{size} bytes at {address:#x}");
    require!(flags < 0x10, EINVAL, "the flags are {flags:#x}");
    require!(flags & (USER_READ_ONLY | USER_REGISTER) != 0, EACCES, "writable user memory must be registered");
    let mut buffer = Buffer::new(address as usize, size, None);
    buffer.read_only = flags & USER_READ_ONLY != 0;
    if flags & USER_VALIDATE != 0 {
        buffer.check_pages()?;
    }
    argument.set(UserMemory { handle: call.file().buffers.insert(Arc::new(buffer)), ..request })
}

pub(super) fn close(call: &mut Call, argument: &mut Argument) -> Result {
    let file = call.file();
    let buffer = file.buffers.remove(argument.get())?;
    if Arc::strong_count(&buffer) > 1 {
        Arc::make_mut(&mut file.space).remove_buffer(&buffer);
    }
    Ok(())
}

pub(super) fn mmap_offset(call: &mut Call, argument: &mut Argument) -> Result {
    let buffer = call.file().buffers.get(argument.get(), libc::ENOENT)?;
    buffer.check_mappable()?;
    argument.replace(buffer.id)
}

/// Metadata describes an image's tiling, to other processes and for compression. Nothing here reads it back.
pub(super) fn set_metadata(call: &mut Call, argument: &mut Argument) -> Result {
    const GET: u32 = 2;
    let [handle, operation, .., length]: [u32; 7] = argument.get();
    call.file().buffers.get(handle, libc::ENOENT)?;
    if operation == GET {
        fault("reading a buffer's metadata is not simulated");
    }
    require!(length <= 256, EINVAL, "the metadata has {length} bytes, and the limit is 256");
    Ok(())
}

/// # Safety
/// As for the system call: a fixed mapping replaces whatever was there.
pub unsafe fn mmap(
    inode: u64,
    at: usize,
    length: usize,
    protection: i32,
    flags: i32,
    offset: u64,
) -> std::result::Result<usize, i32> {
    enter(inode, "MMAP", None, |call| {
        let file = call.file();
        require!(flags & libc::MAP_SHARED != 0, EINVAL, "a buffer cannot be mapped privately");
        require!(file.writable || protection & libc::PROT_WRITE == 0, EACCES, "the node is not open for writing");
        let buffer = file.buffers.iter().find(|buffer| buffer.id == offset && length as u64 <= buffer.size);
        require!(buffer.is_some() && length > 0, EINVAL, "no buffer of {length} bytes is at the offset {offset:#x}");
        let buffer = buffer.expect("just checked");
        buffer.check_mappable()?;
        let placement = flags & !libc::MAP_SHARED_VALIDATE | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the caller chose the place. From an old size of 0, `mremap` maps the same pages there once more.
        unsafe {
            let place = libc::mmap(at as *mut _, length, libc::PROT_NONE, placement, -1, 0);
            let moving = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
            if place != libc::MAP_FAILED
                && libc::mremap(buffer.host as *mut _, 0, length, moving, place) == place
                && libc::mprotect(place, length, protection) == 0
            {
                return Ok(place as usize);
            }
        }
        let error = std::io::Error::last_os_error();
        Err(super::Refusal::new(error.raw_os_error().unwrap_or(libc::ENOMEM), error.to_string()))
    })
}
