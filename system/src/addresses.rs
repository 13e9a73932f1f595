//! A range of the process's addresses, whose memory is asked for piece by piece.

use std::ffi::c_void;
use std::io;
use std::ops::Range;

/// It is never unmapped, and only reached through raw pointers.
pub struct Addresses(Range<u64>);

impl Addresses {
    /// Takes no memory. The range starts at `preferred` if that is free.
    pub fn reserve(preferred: u64, bytes: u64) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the address is only a hint, so this replaces no mapping.
        match unsafe { libc::mmap(preferred as *mut c_void, bytes as usize, libc::PROT_NONE, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self(start as u64..start as u64 + bytes)),
        }
    }

    pub fn start(&self) -> u64 {
        self.0.start
    }

    /// Lets these pages be read and written, for good.
    pub fn open(&self, pages: Range<u64>) -> io::Result<()> {
        let (start, bytes) = self.part(pages);
        // SAFETY: the pages are this range's own.
        match unsafe { libc::mprotect(start, bytes, libc::PROT_READ | libc::PROT_WRITE) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Gives the memory of these pages back. They stay open.
    pub fn discard(&self, pages: Range<u64>) {
        let (start, bytes) = self.part(pages);
        // SAFETY: the pages are this range's own, and no reference points into them.
        unsafe { libc::madvise(start, bytes, libc::MADV_DONTNEED) };
    }

    fn part(&self, pages: Range<u64>) -> (*mut c_void, usize) {
        assert!(self.0.start <= pages.start && pages.start <= pages.end && pages.end <= self.0.end, "{pages:x?}");
        (pages.start as *mut c_void, (pages.end - pages.start) as usize)
    }
}
