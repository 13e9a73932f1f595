//! Recording commands, running them in batches, and seeing those complete.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use crate::{Memory, Pipeline, Result, Texels};

/// A batch's number in its stream, from 1.
pub type Serial = u64;

/// The most timestamps that one batch may hold.
pub const MAX_TIMESTAMPS: u32 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopyRegion {
    pub from: u64,
    pub to: u64,
    pub bytes: u64,
}

/// One of the dispatches of a [`Recording`]. `inputs` is the launch block itself.
pub struct RecordedDispatch<'a> {
    pub after_barrier: bool,
    pub pipeline: &'a dyn Pipeline,
    pub inputs: &'a [u8],
    pub groups: [u32; 3],
}

/// Dispatches that any number of the device's batches may run, also at the same time.
pub trait Recording: Send + Sync {
    fn as_any(&self) -> &dyn Any;
}

/// A sequence of batches. Commands are recorded between [`Stream::begin`] and [`Stream::submit`], and may overlap
/// unless a barrier parts them. A batch sees all that the stream's earlier batches wrote, and all that the host had
/// written, or seen complete, when it was submitted.
pub trait Stream: Send {
    fn timeline(&self) -> Arc<dyn Timeline>;

    fn begin(&mut self) -> Result<()>;

    /// Makes this batch wait for a submitted batch of another stream of the same device.
    fn wait_for(&mut self, timeline: &Arc<dyn Timeline>, serial: Serial);

    /// Later commands wait for earlier ones, and see their writes.
    fn barrier(&mut self);

    /// `inputs` is the launch block, or its 8-byte address if it is longer than [`crate::Caps::inline_input_bytes`].
    fn dispatch(&mut self, pipeline: &dyn Pipeline, inputs: &[u8], groups: [u32; 3]);

    fn replay(&mut self, recording: &dyn Recording);

    /// No region is empty, and none writes what another reads or writes.
    fn copy(&mut self, from: &dyn Memory, to: &dyn Memory, regions: &[CopyRegion]);

    /// `offset` and `bytes` are multiples of 4.
    fn fill(&mut self, memory: &dyn Memory, offset: u64, bytes: u64, word: u32);

    /// At least one end is an image. Two images have the same format and number of dimensions, and do not overlap.
    fn copy_texels(&mut self, from: Texels<'_>, to: Texels<'_>, size: [u32; 3]);

    /// Notes the time at which all earlier commands have ended.
    fn timestamp(&mut self) -> Result<()>;

    /// Starts the batch under the next serial. If this fails, the batch is dropped and the stream is of no more use.
    fn submit(&mut self) -> Result<()>;

    /// Appends the timestamps of a completed batch, as [`crate::host_time_ns`] would have read then. A batch that
    /// holds any keeps its resources until this is called.
    fn take_timestamps(&mut self, serial: Serial, times: &mut Vec<u64>) -> Result<()>;
}

/// How far a stream has come. Once a batch has completed, the host sees all that it wrote.
pub trait Timeline: Send + Sync {
    /// The last batch that is known to have completed. This never sleeps, so waits can spin on it.
    fn completed(&self) -> Serial;

    /// Sleeps until a submitted batch has completed or the time is up, and tells whether it has completed.
    fn wait(&self, serial: Serial, timeout: Duration) -> Result<bool>;

    fn as_any(&self) -> &dyn Any;
}
