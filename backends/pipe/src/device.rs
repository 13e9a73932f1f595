//! Finding and opening devices, and the objects that they make.

use std::any::Any;
use std::sync::Arc;

use crate::{
    Caps, HostRange, Image, ImageDescription, RecordedDispatch, Recording, Result, Stream, TexelFormat, View, Viewed,
};

/// What a backend found on this machine.
#[derive(Default)]
pub struct Enumeration {
    /// Best first.
    pub adapters: Vec<Box<dyn Adapter>>,
    pub rejected: Vec<Rejection>,
}

/// A device, or a whole backend, that is not offered.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub name: String,
    pub reason: String,
}

/// A device that has not been opened, which costs nothing to keep.
pub trait Adapter: Send + Sync {
    fn caps(&self) -> &Caps;
    fn open(&self) -> Result<Arc<dyn Device>>;
}

pub trait Device: Send + Sync {
    /// May be slow: the core asks for large pieces and keeps them.
    fn allocate(&self, bytes: u64, placement: Placement) -> Result<Box<dyn Memory>>;

    /// Lets the device work on the application's own memory, if it can. The result covers the pages around `range`.
    fn import(&self, range: HostRange) -> Option<Box<dyn Memory>>;

    /// `saved` is empty, or holds what a call for the same source, device and driver left in it. If it is empty, the
    /// backend may fill it with whatever makes the next such call quicker.
    fn create_pipeline(&self, source: &PipelineSource<'_>, saved: &mut Vec<u8>) -> Result<Arc<dyn Pipeline>>;

    /// Only where the device has [`Caps::images`], and within those.
    fn create_image(&self, description: &ImageDescription) -> Result<Box<dyn Image>>;

    /// A view that is not `sampled` is one to write through.
    fn create_view(&self, viewed: Viewed<'_>, format: TexelFormat, sampled: bool) -> Result<Box<dyn View>>;

    fn create_recording(&self, dispatches: &[RecordedDispatch<'_>]) -> Result<Box<dyn Recording>>;

    /// The kernel that [`crate::copier`] describes, for units of 1, 4 or 16 bytes, where it beats [`Stream::copy`] at
    /// long copies and at those with many rows. It lives as long as the device.
    fn copier(&self, unit_bytes: u64) -> Option<&dyn Pipeline>;

    fn create_stream(&self) -> Result<Box<dyn Stream>>;
}

/// Where memory lives. Whatever the host can reach is coherent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Fastest for kernels. The host reaches it only if the device [shares memory](Caps::shares_memory).
    Device,
    /// The host writes it and the device reads it; the host's reads may be very slow.
    Upload,
    /// Cached host memory that the device can reach.
    Host,
    /// Fastest for kernels, and the host has the same addresses: as its view, or else as a [`Memory::mirror`].
    Mirrored,
    /// As `Host`, and the host's view lies at the device's address.
    Unified,
}

/// Larger allocations get no [`Memory::window`], and are left to the memory that has the largest pages.
pub const MAX_WINDOW_BYTES: u64 = 8 << 20;

pub trait Memory: Send + Sync {
    /// The address at which kernels find the first byte.
    fn address(&self) -> u64;
    /// The host's view, which is valid for as long as this memory lives.
    fn host(&self) -> Option<HostRange>;
    /// A view across the bus of memory that has no [`Self::host`]. Writes are fast, and each read takes a microsecond.
    fn window(&self) -> Option<HostRange>;
    /// Plain host memory at the device's address, which the device does not see.
    fn mirror(&self) -> Option<HostRange>;
    fn as_any(&self) -> &dyn Any;
}

#[derive(Clone, Copy, Debug)]
pub struct PipelineSource<'a> {
    /// [`trefoil_protocol::Shader::code`].
    pub code: &'a [u8],
    pub block: [u32; 3],
    /// All of a group's local memory, `local` arguments included. It may be 0, and the backend rounds it up.
    pub local_bytes: u32,
    /// The length of the inputs that each dispatch will have.
    pub input_bytes: u32,
    /// The kernel has an image argument.
    pub uses_images: bool,
    /// The backend may run several small launches as one.
    pub may_merge: bool,
}

/// A kernel's code, ready to run with one block size and one amount of local memory.
pub trait Pipeline: Send + Sync {
    fn as_any(&self) -> &dyn Any;
}
