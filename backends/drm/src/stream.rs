//! Records batches and submits them.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use trefoil_pipe::{
    CopyRegion, Memory, Moment, Pipeline, RecordedDispatch, Recording, Result, Serial, Stream, Texels, Timeline,
    host_time_ns,
};

use crate::abi;
use crate::batch::Batch;
use crate::device::Shared;
use crate::pipeline::Program;
use crate::pm4::Source;
use crate::scratch::Scratch;
use crate::sheets::{Part, Sheets};
use crate::timeline::{Awaited, DrmTimeline};

/// What a submitted batch holds on to.
struct Submitted {
    serial: Serial,
    /// Its data and packets.
    part: Part,
    /// The offsets in those of the timestamps that have not been taken.
    timestamps: Vec<u64>,
    _scratch: Option<Arc<Scratch>>,
}

pub(crate) struct DrmStream {
    shared: Arc<Shared>,
    timeline: Arc<DrmTimeline>,
    open: Batch,
    awaited: Awaited,
    sheets: Sheets,
    last_serial: Serial,
    /// The largest that a batch has needed.
    scratch: Option<Arc<Scratch>>,
    /// Oldest first.
    submitted: VecDeque<Submitted>,
}

impl DrmStream {
    pub(crate) fn new(shared: &Arc<Shared>) -> Result<Self> {
        Ok(Self {
            shared: shared.clone(),
            timeline: Arc::new(DrmTimeline::new(shared)?),
            open: Batch::new(shared.chip.generation, shared.chip.info.num_shader_engines),
            awaited: Awaited::new(),
            sheets: Sheets::default(),
            last_serial: 0,
            scratch: None,
            submitted: VecDeque::new(),
        })
    }

    fn forget_completed(&mut self) {
        let seen = self.timeline.seen();
        self.submitted.retain(|batch| batch.serial > seen || !batch.timestamps.is_empty());
    }

    fn scratch(&mut self, bytes_per_wave: u32) -> Result<Option<Arc<Scratch>>> {
        if bytes_per_wave > self.scratch.as_ref().map_or(0, |scratch| scratch.bytes_per_wave) {
            self.scratch = Some(Arc::new(Scratch::new(&self.shared, bytes_per_wave)?));
        }
        Ok(self.scratch.clone().filter(|_| bytes_per_wave > 0))
    }
}

impl Stream for DrmStream {
    fn timeline(&self) -> Arc<dyn Timeline> {
        self.timeline.clone()
    }

    fn begin(&mut self) -> Result<()> {
        self.open.clear();
        Ok(())
    }

    fn wait_for(&mut self, timeline: &Arc<dyn Timeline>, serial: Serial) {
        self.awaited.push((timeline.clone(), serial));
    }

    fn barrier(&mut self) {
        self.open.barrier();
    }

    fn dispatch(&mut self, pipeline: &dyn Pipeline, inputs: &[u8], groups: [u32; 3]) {
        self.open.dispatch(Program::of(pipeline), inputs, groups);
    }

    fn replay(&mut self, recording: &dyn Recording) {
        let recording: &DrmRecording = recording.as_any().downcast_ref().expect("a recording of the DRM backend");
        for step in &recording.0 {
            if step.after_barrier {
                self.open.barrier();
            }
            self.open.dispatch(&step.program, &step.inputs, step.groups);
        }
    }

    fn copy(&mut self, from: &dyn Memory, to: &dyn Memory, regions: &[CopyRegion]) {
        for region in regions {
            self.open.copy(Source::Address(from.address() + region.from), to.address() + region.to, region.bytes);
        }
    }

    fn fill(&mut self, memory: &dyn Memory, offset: u64, bytes: u64, word: u32) {
        self.open.copy(Source::Word(word), memory.address() + offset, bytes);
    }

    fn copy_texels(&mut self, _from: Texels<'_>, _to: Texels<'_>, _size: [u32; 3]) {
        unreachable!("one end is an image, and this backend makes none");
    }

    fn timestamp(&mut self) -> Result<()> {
        self.open.timestamp();
        Ok(())
    }

    fn submit(&mut self) -> Result<()> {
        self.shared.ensure_alive()?;
        let (serial, bytes) = (self.last_serial + 1, self.open.end());
        self.forget_completed();
        let (part, scratch) = (self.sheets.take(&self.shared, bytes)?, self.scratch(self.open.scratch_bytes_per_wave)?);
        let buffers = self.open.write(part.range, scratch.as_deref());
        self.timeline.submit(serial, &buffers, std::mem::take(&mut self.awaited))?;
        let timestamps = std::mem::take(&mut self.open.timestamps);
        self.submitted.push_back(Submitted { serial, part, timestamps, _scratch: scratch });
        self.last_serial = serial;
        Ok(())
    }

    fn take_timestamps(&mut self, serial: Serial, times: &mut Vec<u64>) -> Result<()> {
        let Some(batch) = self.submitted.iter_mut().rfind(|batch| batch.serial == serial) else { return Ok(()) };
        let first = times.len();
        for offset in batch.timestamps.drain(..) {
            let mut ticks = [0; 8];
            batch.part.range.read(offset, &mut ticks);
            times.push(u64::from_le_bytes(ticks));
        }
        self.shared.clock.convert(&mut times[first..], || {
            let (before, ticks) = (host_time_ns(), self.shared.node.info(abi::AMDGPU_INFO_TIMESTAMP).ok()?);
            Some(Moment { ticks, host_ns: before.midpoint(host_time_ns()) })
        });
        Ok(())
    }
}

impl Drop for DrmStream {
    fn drop(&mut self) {
        self.timeline.close(self.last_serial);
    }
}

/// A replay writes the packets again, which costs a few words for each dispatch.
pub(crate) struct DrmRecording(Vec<Step>);

struct Step {
    after_barrier: bool,
    program: Program,
    inputs: Box<[u8]>,
    groups: [u32; 3],
}

impl DrmRecording {
    pub(crate) fn new(dispatches: &[RecordedDispatch<'_>]) -> Self {
        let step = |&RecordedDispatch { after_barrier, pipeline, inputs, groups }: &RecordedDispatch<'_>| Step {
            after_barrier,
            program: *Program::of(pipeline),
            inputs: inputs.into(),
            groups,
        };
        Self(dispatches.iter().map(step).collect())
    }
}

impl Recording for DrmRecording {
    fn as_any(&self) -> &dyn Any {
        self
    }
}
