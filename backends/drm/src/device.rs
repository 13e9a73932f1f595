//! An opened GPU.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use trefoil_pipe::{
    Clock, Device, Error, HostRange, Image, ImageDescription, Memory, Pipeline, PipelineSource, Placement,
    RecordedDispatch, Recording, Result, Stream, TexelFormat, View, Viewed,
};

use crate::chip::Chip;
use crate::context::Context;
use crate::copier;
use crate::memory::DrmMemory;
use crate::node::{Failure, Node};
use crate::pipeline::DrmPipeline;
use crate::stream::{DrmRecording, DrmStream};

/// What all objects of a device share.
pub(crate) struct Shared {
    pub(crate) node: Node,
    pub(crate) chip: Chip,
    pub(crate) clock: Clock,
    is_lost: AtomicBool,
}

impl Shared {
    /// Converts a failure of a submission or of its fence, and remembers if that is the end of the device.
    pub(crate) fn note(&self, failure: Failure) -> Error {
        let error = failure.into();
        self.is_lost.fetch_or(error == Error::DeviceLost, Ordering::Relaxed);
        error
    }

    pub(crate) fn ensure_alive(&self) -> Result<()> {
        if self.is_lost.load(Ordering::Relaxed) { Err(Error::DeviceLost) } else { Ok(()) }
    }
}

pub(crate) struct DrmDevice {
    shared: Arc<Shared>,
    /// The kernel tells only contexts that are older than a reset that it has wiped the device's memory.
    witness: Context,
    /// For units of 1, 4 and 16 bytes.
    copiers: [OnceLock<Option<DrmPipeline>>; 3],
}

impl DrmDevice {
    pub(crate) fn new(node: Node, chip: Chip) -> Result<Self> {
        let clock = Clock::new(chip.tick_ns(), u64::BITS);
        let shared = Arc::new(Shared { node, chip, clock, is_lost: false.into() });
        Ok(Self { witness: Context::new(&shared).map_err(on_host)?, shared, copiers: Default::default() })
    }
}

/// For the failure of something that takes none of the device's memory.
fn on_host(error: Error) -> Error {
    if error == Error::OutOfDeviceMemory { Error::OutOfHostMemory } else { error }
}

fn no_images() -> Error {
    Error::Failed("the DRM backend has no images".into())
}

impl Device for DrmDevice {
    fn allocate(&self, bytes: u64, placement: Placement) -> Result<Box<dyn Memory>> {
        Ok(Box::new(DrmMemory::placed(&self.shared, bytes, placement)?))
    }

    /// Imported pages would have to be listed in, and looked up for, every submission.
    fn import(&self, _range: HostRange) -> Option<Box<dyn Memory>> {
        None
    }

    fn create_pipeline(&self, source: &PipelineSource<'_>, _saved: &mut Vec<u8>) -> Result<Arc<dyn Pipeline>> {
        Ok(Arc::new(DrmPipeline::of_source(&self.shared, source)?))
    }

    fn create_image(&self, _description: &ImageDescription) -> Result<Box<dyn Image>> {
        Err(no_images())
    }

    fn create_view(&self, _viewed: Viewed<'_>, _format: TexelFormat, _sampled: bool) -> Result<Box<dyn View>> {
        Err(no_images())
    }

    fn create_recording(&self, dispatches: &[RecordedDispatch<'_>]) -> Result<Box<dyn Recording>> {
        Ok(Box::new(DrmRecording::new(dispatches)))
    }

    fn copier(&self, unit_bytes: u64) -> Option<&dyn Pipeline> {
        let make = || copier::pipeline(&self.shared, unit_bytes).ok();
        Some(self.copiers[unit_bytes.ilog(4) as usize].get_or_init(make).as_ref()?)
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        let stream = DrmStream::new(&self.shared).map_err(on_host)?;
        self.shared.is_lost.fetch_or(self.witness.has_lost_memory().map_err(on_host)?, Ordering::Relaxed);
        self.shared.ensure_alive()?;
        Ok(Box::new(stream))
    }
}
