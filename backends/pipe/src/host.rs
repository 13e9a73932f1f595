//! The host's memory and clock, as both the core and the backends see them.

use std::ops::Range;
use std::ptr;

/// Bytes of host memory that are shared with the application or a device, and so can never be a Rust reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostRange {
    start: *mut u8,
    len: usize,
}

// SAFETY: the range is plain bytes, and its maker vouches for them on any thread.
unsafe impl Send for HostRange {}
// SAFETY: as above.
unsafe impl Sync for HostRange {}

impl HostRange {
    /// # Safety
    ///
    /// The bytes must stay valid for whatever reads and writes the receiver of the range is asked to make, until it
    /// has made them. For a command, OpenCL asks just that of the application.
    pub unsafe fn new(start: *mut u8, len: usize) -> Self {
        Self { start, len }
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.start
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    pub fn addresses(self) -> Range<u64> {
        let start = self.start.addr() as u64;
        start..start.saturating_add(self.len as u64)
    }

    /// Panics if the part is not inside the range.
    pub fn part(self, offset: u64, len: u64) -> Self {
        let inside = offset.checked_add(len).is_some_and(|end| end <= self.len as u64);
        assert!(inside, "{len} bytes at {offset} leave a host range of {}", self.len);
        Self { start: self.start.wrapping_add(offset as usize), len: len as usize }
    }

    /// Copies all of `source`, which may overlap this range, to its start.
    pub fn copy_from(self, source: HostRange) {
        let target = self.part(0, source.len as u64);
        // SAFETY: both ranges are valid, and equally long.
        unsafe { ptr::copy(source.start, target.start, source.len) }
    }

    pub fn write(self, offset: u64, bytes: &[u8]) {
        let target = self.part(offset, bytes.len() as u64);
        // SAFETY: the target is valid and as long as the slice.
        unsafe { ptr::copy(bytes.as_ptr(), target.start, bytes.len()) }
    }

    pub fn read(self, offset: u64, bytes: &mut [u8]) {
        let source = self.part(offset, bytes.len() as u64);
        // SAFETY: the source is valid and as long as the slice.
        unsafe { ptr::copy(source.start, bytes.as_mut_ptr(), bytes.len()) }
    }
}

/// `CLOCK_MONOTONIC`, in which all times are given: the host's timer, the devices' and the events'.
pub fn host_time_ns() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid timespec, and this clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
