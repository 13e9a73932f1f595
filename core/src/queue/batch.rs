//! What the host keeps for one batch until the device has run it, and what it does then.

use std::sync::Arc;
use std::time::Duration;

use trefoil_pipe::{HostRange, Pipeline, Placement, Serial, host_time_ns};

use super::{DeviceWork, Event, Status};
use crate::engine::Engine;
use crate::memory::{Block, Rect, Resource};
use crate::{Code, Result, error};

/// A little under a size that the pools have, which leaves room for the tail.
const STAGING_BYTES: u64 = 63 << 10;
const STAGING_ALIGN: u64 = 128;

/// Batches are reused, so that their lists allocate nothing in the steady state.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) serial: Serial,
    pub(super) load: Load,
    pub(super) resources: Vec<Arc<dyn Resource>>,
    pub(super) pipelines: Vec<Arc<dyn Pipeline>>,
    pub(super) work: Vec<Box<dyn DeviceWork>>,
    pub(super) uploads: Staging,
    pub(super) downloads: Staging,
    pub(super) steps: Vec<Step>,
    /// One for each timestamp, in order.
    pub(super) stamps: Vec<Stamp>,
    pub(super) submitted_ns: u64,
    pub(super) events: Vec<Arc<Event>>,
}

/// How much a batch holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub(super) commands: u32,
    /// Dispatches whose time is not known, and the time of the others.
    pub(super) unknown: u32,
    pub(super) expected: Duration,
    pub(super) staged_bytes: u64,
}

/// Host work that follows a batch.
pub(super) enum Step {
    Copy { from: HostRange, to: HostRange, rect: Rect },
    Call(Box<dyn FnOnce() + Send>),
}

/// What a timestamp is for.
pub(super) enum Stamp {
    Started(Arc<Event>),
    Ended(Arc<Event>),
    TimerStarted,
    TimerEnded(Box<dyn FnOnce(Duration) + Send>),
}

#[derive(Default)]
pub(super) struct Staging {
    blocks: Vec<Block>,
    /// Of the last block.
    used: u64,
}

/// Some memory that both the host and the device reach.
#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    pub(super) block: &'a Block,
    /// Where it starts in the block.
    pub(super) offset: u64,
    pub(super) host: HostRange,
}

impl<'a> Stage<'a> {
    pub(super) fn of(block: &'a Block, offset: u64, bytes: u64) -> Result<Self> {
        let host = block.host().ok_or_else(|| error!(OutOfResources, "the device's staging memory is not mapped"))?;
        Ok(Self { block, offset, host: host.part(offset, bytes) })
    }
}

/// Reads the timestamps of one batch after another.
#[derive(Default)]
pub(super) struct Stopwatch {
    pub(super) times: Vec<u64>,
    latest: u64,
    timer_started: u64,
}

impl Batch {
    /// Memory that lives until the batch has completed, for [`Placement::Upload`] or [`Placement::Host`].
    pub(super) fn stage(&mut self, engine: &Engine, bytes: u64, placement: Placement) -> Result<Stage<'_>> {
        let staging = if placement == Placement::Upload { &mut self.uploads } else { &mut self.downloads };
        let mut offset = staging.used.next_multiple_of(STAGING_ALIGN);
        if staging.blocks.last().is_none_or(|block| offset + bytes > block.size()) {
            staging.blocks.push(engine.allocate(bytes.max(STAGING_BYTES), placement)?);
            offset = 0;
        }
        staging.used = offset + bytes;
        self.load.staged_bytes += bytes;
        Stage::of(&staging.blocks[staging.blocks.len() - 1], offset, bytes)
    }

    /// Does the host's part and empties the batch. Events end last, so that whoever wakes finds everything released.
    pub(super) fn complete(&mut self, stopwatch: &mut Stopwatch, has_run: bool) {
        for step in self.steps.drain(..).filter(|_| has_run) {
            match step {
                Step::Copy { from, to, rect } => rect.copy_rows(from, to),
                Step::Call(call) => call(),
            }
        }
        stopwatch.read(self.stamps.drain(..), self.submitted_ns);
        self.resources.clear();
        self.pipelines.clear();
        self.work.clear();
        self.uploads.blocks.clear();
        self.downloads.blocks.clear();
        self.load = Load::default();
        let status = if has_run { Status::Complete } else { Status::Failed(Code::OutOfResources as i32) };
        self.events.drain(..).for_each(|event| _ = event.end(status));
    }
}

impl Stopwatch {
    fn read(&mut self, stamps: impl Iterator<Item = Stamp>, submitted: u64) {
        let Some(&first) = self.times.first() else { return };
        // The device's clock is only roughly the host's. Moving the whole batch keeps its durations exact.
        let (shift, now) = (self.latest.max(submitted).saturating_sub(first), host_time_ns());
        for (stamp, time) in stamps.zip(self.times.drain(..)) {
            self.latest = self.latest.max(now.min(time + shift));
            match stamp {
                Stamp::Started(event) => event.note_start(submitted, self.latest),
                Stamp::Ended(event) => event.note_end(self.latest),
                Stamp::TimerStarted => self.timer_started = self.latest,
                Stamp::TimerEnded(timer) => timer(Duration::from_nanos(self.latest - self.timer_started)),
            }
        }
    }
}
