//! The caller's memory. It is reached through the real kernel, so a bad pointer gives `EFAULT` and no signal.

use bytemuck::Pod;

use super::Result;

pub const PAGE: u64 = 4096;

fn vectors(local: *const u8, remote: u64, length: usize) -> [libc::iovec; 2] {
    [local as u64, remote].map(|base| libc::iovec { iov_base: base as *mut _, iov_len: length })
}

pub(super) fn read<T: Pod>(address: u64, count: usize) -> Result<Vec<T>> {
    let length = count * size_of::<T>();
    require!(length <= i32::MAX as usize, ENOMEM, "an array of {length} bytes");
    let mut values = vec![T::zeroed(); count];
    let [local, remote] = vectors(values.as_mut_ptr() as *const u8, address, length);
    // SAFETY: only `values` is written, and any bytes are valid there.
    let copied = unsafe { libc::process_vm_readv(libc::getpid(), &local, 1, &remote, 1, 0) };
    require!(copied == length as isize, EFAULT, "cannot read {length} bytes at {address:#x}");
    Ok(values)
}

pub(super) fn write<T: Pod>(address: u64, values: &[T]) -> Result {
    let length = size_of_val(values);
    let [local, remote] = vectors(values.as_ptr().cast(), address, length);
    // SAFETY: the caller of the ioctl asked for its result there.
    let copied = unsafe { libc::process_vm_writev(libc::getpid(), &local, 1, &remote, 1, 0) };
    require!(copied == length as isize, EFAULT, "cannot write {length} bytes at {address:#x}");
    Ok(())
}

/// The kernel's copy of a structure. Whatever the caller's version of it lacks is zero.
pub(super) struct Argument(Vec<u8>);

impl Argument {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub fn bytes(&mut self, length: usize) -> &mut [u8] {
        self.0.resize(self.0.len().max(length), 0);
        &mut self.0[..length]
    }

    pub fn get<T: Pod>(&mut self) -> T {
        bytemuck::pod_read_unaligned(self.bytes(size_of::<T>()))
    }

    /// Overwrites the start, which is also where a union's answer goes.
    pub fn set<T: Pod>(&mut self, value: T) -> Result {
        self.bytes(size_of::<T>()).copy_from_slice(bytemuck::bytes_of(&value));
        Ok(())
    }

    /// Clears a union and answers in it.
    pub fn replace<T: Pod>(&mut self, value: T) -> Result {
        self.0.fill(0);
        self.set(value)
    }
}
