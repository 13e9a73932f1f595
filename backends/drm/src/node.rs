//! An open render node, and its ioctls.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::path::Path;

use bytemuck::Pod;
use trefoil_pipe::Error;

use crate::abi::{self, Request};

pub(crate) struct Node(File);

/// A system call that failed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failure {
    call: &'static str,
    pub(crate) errno: i32,
}

impl Failure {
    pub(crate) fn last(call: &'static str) -> Self {
        Self { call, errno: io::Error::last_os_error().raw_os_error().unwrap_or(0) }
    }
}

impl From<Failure> for Error {
    fn from(Failure { call, errno }: Failure) -> Self {
        match errno {
            libc::ENOMEM | libc::ENOSPC => Self::OutOfDeviceMemory,
            // After another context's hang; after this one's, without and with a reset; and when unplugged.
            libc::ECANCELED | libc::ENODATA | libc::ETIME | libc::ENODEV => Self::DeviceLost,
            _ => Self::Failed(format!("{call} failed: {}", io::Error::from_raw_os_error(errno))),
        }
    }
}

/// A pointer, as the kernel's structures hold it.
pub(crate) fn address<T: ?Sized>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}

/// The kernel writes its answer over the start of a request.
pub(crate) fn answer<T: Pod>(request: impl Request) -> T {
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&request)[..size_of::<T>()])
}

impl Node {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        File::options().read(true).write(true).open(path).map(Self)
    }

    pub(crate) fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Makes a request, again if it is interrupted, and returns what the kernel left in it.
    ///
    /// # Safety
    ///
    /// The pointers in the request must be valid for what it does with them.
    pub(crate) unsafe fn ioctl<T: Request>(&self, request: T) -> Result<T, Failure> {
        loop {
            let mut argument = request;
            // SAFETY: the code holds the argument's size, and the caller vouches for what that points to.
            if unsafe { libc::ioctl(self.descriptor(), T::CODE as _, &raw mut argument) } == 0 {
                return Ok(argument);
            }
            let failure = Failure::last(T::NAME);
            if !matches!(failure.errno, libc::EINTR | libc::EAGAIN) {
                return Err(failure);
            }
        }
    }

    /// The kernel driver's name, and the version of its interface.
    pub(crate) fn driver(&self) -> Result<(String, [i32; 2]), Failure> {
        let mut name = [0u8; 64];
        let request = abi::Version { name_len: name.len() as u64, name: address(&raw mut name), ..Default::default() };
        // SAFETY: the name has the room that the request states, and the other texts are not asked for.
        let found = unsafe { self.ioctl(request) }?;
        let name = &name[..name.len().min(found.name_len as usize)];
        Ok((String::from_utf8_lossy(name).into_owned(), [found.version_major, found.version_minor]))
    }

    /// One of the `AMDGPU_INFO_*` answers. Those about a kind of ring are about the compute rings.
    pub(crate) fn info<T: Pod>(&self, query: u32) -> Result<T, Failure> {
        let mut answer = T::zeroed();
        let (return_pointer, return_size) = (address(&raw mut answer), size_of::<T>() as u32);
        let _about = [abi::AMDGPU_HW_IP_COMPUTE, 0, 0, 0];
        // SAFETY: the kernel writes at most `return_size` bytes, and any bytes are a `T`.
        unsafe { self.ioctl(abi::Info { return_pointer, return_size, query, _about }) }?;
        Ok(answer)
    }
}
