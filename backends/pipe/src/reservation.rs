//! Ranges of the process's address space, for memory that has the same address on the host and the device.

use crate::HostRange;

/// The largest mirror that a device may import. Past this, staging is about as fast and pins no memory.
pub const MAX_IMPORTED_MIRROR_BYTES: u64 = 64 << 20;

/// Whatever is mapped in the range is unmapped when this is dropped.
pub struct Reservation(HostRange);

impl Reservation {
    /// Anonymous host memory at a chosen address.
    pub fn at(address: u64, bytes: u64) -> Option<Self> {
        // After a fork, some kernels move private pages that are written, and an import would keep the old ones.
        let sharing = if bytes <= MAX_IMPORTED_MIRROR_BYTES { libc::MAP_SHARED } else { libc::MAP_PRIVATE };
        let made = Self::map(address, bytes, libc::PROT_READ | libc::PROT_WRITE, sharing | libc::MAP_FIXED_NOREPLACE);
        // Linux before 4.17 takes the address as a hint.
        made.filter(|made| made.0.addresses().start == address)
    }

    /// Addresses alone, which fault until something is mapped over them.
    pub fn anywhere(bytes: u64) -> Option<Self> {
        Self::map(0, bytes, libc::PROT_NONE, libc::MAP_PRIVATE)
    }

    fn map(address: u64, bytes: u64, access: i32, flags: i32) -> Option<Self> {
        let flags = flags | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: this replaces no mapping.
        let start = unsafe { libc::mmap(address as *mut libc::c_void, bytes as usize, access, flags, -1, 0) };
        // SAFETY: the pages stay mapped until the reservation is dropped.
        (start != libc::MAP_FAILED).then(|| Self(unsafe { HostRange::new(start.cast(), bytes as usize) }))
    }

    pub fn range(&self) -> HostRange {
        self.0
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is this object's own.
        unsafe { libc::munmap(self.0.as_ptr().cast(), self.0.len()) };
    }
}
