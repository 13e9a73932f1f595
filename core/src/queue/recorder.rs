//! Turns runnable commands into batches: it places the barriers, and decides where one batch ends.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use smallvec::SmallVec;
use trefoil_pipe::{MAX_TIMESTAMPS, Placement, Serial, Stream, Timeline, host_time_ns};
use trefoil_protocol::Access;

use super::batch::{Batch, Stamp, Step};
use super::copy::copy;
use super::hazards::Hazards;
use super::job::Job;
use super::{Command, Dispatch, Launch};
use crate::engine::Engine;
use crate::memory::{Resource, Span, Use};
use crate::{Error, Result};

/// An idle device gets a short batch at once. Each batch ahead doubles the next, up to 16 times this.
const FIRST_BATCH_COMMANDS: u32 = 16;
/// Work of this length is worth a submission of its own to an idle device, and to a busy one.
const WORTH_STARTING: Duration = Duration::from_micros(100);
const WORTH_QUEUING: Duration = Duration::from_millis(2);
/// A desktop's watchdog times each submission.
const MAX_BATCH_TIME: Duration = Duration::from_millis(100);
const MAX_UNKNOWN_DISPATCHES: u32 = 32;
const MAX_BATCH_BYTES: u64 = 8 << 20;
/// What a launch's host step is taken to hold: a printf buffer.
const HOST_STEP_BYTES: u64 = 1 << 20;
/// Past these, an application that never waits is made to.
const MAX_IN_FLIGHT: usize = 64;
const MAX_BYTES_IN_FLIGHT: u64 = 64 << 20;
/// The copies' part in a batch's time, at a slow device's speed.
const COPIED_BYTES_PER_NS: u64 = 16;

/// How far a stream has come, for those who hold no lock.
pub(super) struct Progress {
    pub(super) timeline: Arc<dyn Timeline>,
    pub(super) submitted: AtomicU64,
    /// The host's part of the batches up to this one is done too.
    pub(super) retired: AtomicU64,
    /// This batch and all later ones will never run.
    pub(super) failed_from: AtomicU64,
}

pub(super) struct Recorder {
    pub(super) engine: Arc<Engine>,
    pub(super) stream: Box<dyn Stream>,
    pub(super) progress: Arc<Progress>,
    pub(super) open: Batch,
    has_begun: bool,
    hazards: Hazards,
    pub(super) in_flight: VecDeque<Batch>,
    pub(super) spare: Vec<Batch>,
    /// Host memory that holds its data only once a batch has retired, oldest first.
    host_writes: VecDeque<(Serial, Span)>,
    /// The last batch that has host work or host writes.
    last_with_host: Serial,
    pub(super) failure: Option<Error>,
}

impl Progress {
    pub(super) fn submitted(&self) -> Serial {
        self.submitted.load(Ordering::Acquire)
    }

    pub(super) fn retired(&self) -> Serial {
        self.retired.load(Ordering::Acquire)
    }

    pub(super) fn failed_from(&self) -> Serial {
        self.failed_from.load(Ordering::Acquire)
    }

    /// The last batch that the device has run or never will.
    pub(super) fn ended(&self) -> Serial {
        let completed = self.timeline.completed();
        if completed + 1 >= self.failed_from() { self.submitted() } else { completed }
    }
}

impl Recorder {
    pub(super) fn new(engine: &Arc<Engine>) -> Result<Self> {
        let stream = engine.device().create_stream()?;
        let progress = Progress {
            timeline: stream.timeline(),
            submitted: AtomicU64::new(0),
            retired: AtomicU64::new(0),
            failed_from: AtomicU64::new(Serial::MAX),
        };
        Ok(Self {
            engine: engine.clone(),
            stream,
            progress: Arc::new(progress),
            open: Batch { serial: 1, ..Batch::default() },
            has_begun: false,
            hazards: Hazards::default(),
            in_flight: VecDeque::new(),
            spare: Vec::new(),
            host_writes: VecDeque::new(),
            last_with_host: 0,
            failure: None,
        })
    }

    /// The batch of the last command.
    pub(super) fn last_serial(&self) -> Serial {
        self.open.serial - u64::from(self.open.load.commands == 0)
    }

    /// Every command so far has completed.
    pub(super) fn is_idle(&self) -> bool {
        self.progress.retired() == self.last_serial()
    }

    /// Submitted batches that the device has not finished.
    pub(super) fn batches_ahead(&self) -> u64 {
        (self.open.serial - 1).saturating_sub(self.progress.timeline.completed())
    }

    /// The batch to wait for, if too much is in flight.
    pub(super) fn excess(&self) -> Option<Serial> {
        let staged_bytes = || self.in_flight.iter().map(|batch| batch.load.staged_bytes).sum::<u64>();
        let is_full = || self.in_flight.len() > MAX_IN_FLIGHT || staged_bytes() > MAX_BYTES_IN_FLIGHT;
        (self.open.load.commands <= 1 && is_full()).then(|| self.in_flight[0].serial)
    }

    /// Makes the open batch ready for commands.
    pub(super) fn begin(&mut self) -> Result<()> {
        if !self.has_begun {
            self.failure.clone().map_or(Ok(()), Err)?;
            self.stream.begin()?;
            self.has_begun = true;
        }
        Ok(())
    }

    /// Submits the open batch, if it holds anything. One that cannot be submitted retires as failed.
    pub(super) fn submit(&mut self) -> Result<()> {
        if self.open.load.commands == 0 {
            return Ok(());
        }
        let serial = self.open.serial;
        if !self.open.stamps.is_empty() {
            self.open.submitted_ns = host_time_ns();
        }
        let result = self.begin().and_then(|()| Ok(self.stream.submit()?));
        if let Err(error) = &result {
            self.fail_from(serial, error.clone());
        }
        let next = Batch { serial: serial + 1, ..self.spare.pop().unwrap_or_default() };
        self.in_flight.push_back(std::mem::replace(&mut self.open, next));
        self.progress.submitted.store(serial, Ordering::Release);
        self.has_begun = false;
        self.hazards.clear();
        result
    }

    pub(super) fn fail_from(&mut self, serial: Serial, error: Error) {
        self.failure.get_or_insert(error);
        self.has_begun = false;
        self.progress.failed_from.fetch_min(serial, Ordering::AcqRel);
    }

    /// Ends the batch in the middle of a command, which goes on in the next.
    fn cut(&mut self) -> Result<()> {
        let result = self.submit();
        self.open.load.commands = 1;
        result.and_then(|()| self.begin())
    }

    fn wanted_commands(&self) -> u32 {
        FIRST_BATCH_COMMANDS << (self.open.serial - 1 - self.progress.retired()).min(4)
    }

    fn is_full(&self) -> bool {
        let load = &self.open.load;
        load.expected >= MAX_BATCH_TIME
            || load.unknown >= MAX_UNKNOWN_DISPATCHES
            || load.staged_bytes >= MAX_BATCH_BYTES
    }

    /// Makes later commands wait for a submitted batch of another stream. Earlier ones need not.
    pub(super) fn wait_for(&mut self, batches: &[(Arc<dyn Timeline>, Serial)]) -> Result<()> {
        if !batches.is_empty() {
            self.cut()?;
            batches.iter().for_each(|(timeline, serial)| self.stream.wait_for(timeline, *serial));
        }
        Ok(())
    }

    /// Notes what the next command does, after a barrier if that conflicts with an earlier one.
    pub(super) fn access(&mut self, accesses: &[(Span, Access)], anywhere: Access) -> Result<()> {
        if self.hazards.conflict(accesses, anywhere) {
            // A batch ends in a barrier, so this is the cheapest place to end one.
            let load = &self.open.load;
            if load.commands > self.wanted_commands() || load.expected >= WORTH_QUEUING {
                self.cut()?;
            } else {
                self.barrier();
            }
        }
        self.hazards.add(accesses, anywhere);
        Ok(())
    }

    fn barrier(&mut self) {
        self.stream.barrier();
        self.hazards.clear();
    }

    pub(super) fn keep(&mut self, resource: Arc<dyn Resource>) {
        self.open.resources.push(resource);
    }

    /// Notes that some host memory holds its data only once the open batch has retired.
    pub(super) fn promise_host(&mut self, span: Span) {
        self.forget_kept_promises();
        self.last_with_host = self.open.serial;
        match self.host_writes.back_mut() {
            Some((serial, last)) if *serial == self.open.serial && last.end == span.start => last.end = span.end,
            _ => self.host_writes.push_back((self.open.serial, span)),
        }
    }

    /// The last batch that has yet to write to some host memory.
    pub(super) fn host_writer(&mut self, span: Span) -> Option<Serial> {
        self.forget_kept_promises();
        self.host_writes.iter().rfind(|(_, written)| written.overlaps(span)).map(|&(serial, _)| serial)
    }

    fn forget_kept_promises(&mut self) {
        let retired = self.progress.retired();
        self.host_writes.drain(..self.host_writes.partition_point(|&(serial, _)| serial <= retired));
    }

    fn stamp(&mut self, stamp: Stamp) -> Result<()> {
        if self.open.stamps.len() == MAX_TIMESTAMPS as usize {
            self.cut()?;
        }
        self.stream.timestamp()?;
        self.open.stamps.push(stamp);
        Ok(())
    }

    /// Records a job's command, and returns the batch with which it completes.
    pub(super) fn record(&mut self, job: &mut Job) -> Result<Serial> {
        self.start_command()?;
        if let Some(event) = job.profiled() {
            // A command's time must not hold that of its neighbours.
            if self.open.load.commands > 1 {
                self.barrier();
            }
            if job.is_first {
                self.stamp(Stamp::Started(event.clone()))?;
            }
        }
        self.record_command(&mut job.command)?;
        if let Some(event) = job.profiled().filter(|_| job.is_last) {
            self.stamp(Stamp::Ended(event.clone()))?;
        }
        let serial = self.open.serial;
        if let Some(event) = job.event.as_ref().filter(|_| job.is_last) {
            event.set_position(serial, self.last_with_host > self.progress.retired());
            self.open.events.push(event.clone());
        }

        let load = &self.open.load;
        let is_long = load.commands >= 2 * FIRST_BATCH_COMMANDS && load.commands >= 2 * self.wanted_commands();
        if is_long || self.is_full() || (load.expected >= WORTH_STARTING && self.batches_ahead() == 0) {
            self.submit()?;
        }
        Ok(serial)
    }

    pub(super) fn start_command(&mut self) -> Result<()> {
        self.begin()?;
        self.open.load.commands += 1;
        Ok(())
    }

    /// What the batch does not take stays in the command, to be dropped when no lock is held.
    fn record_command(&mut self, command: &mut Command) -> Result<()> {
        match command {
            Command::Launch(launch) => self.launch(launch),
            Command::Read(transfer) => self.transfer(transfer, Access::READ),
            Command::Write(transfer) => self.transfer(transfer, Access::WRITE),
            Command::Fill { buffer, range, pattern } => self.fill(buffer, range.clone(), pattern),
            Command::Copy { from, to, rect } => {
                let (source, target) = (from.block(&self.engine)?, to.block(&self.engine)?);
                let accesses =
                    [(from.span().part(rect.source()), Access::READ), (to.span().part(rect.target()), Access::WRITE)];
                self.access(&accesses, Access::empty())?;
                self.keep(from.clone());
                self.keep(to.clone());
                self.expect_bytes(rect.bytes());
                copy(&mut *self.stream, source, target, *rect);
                Ok(())
            }
            Command::Device { uses, work } => {
                self.access_all(uses, work.other_access())?;
                self.open.load.expected += work.expected();
                self.open.resources.extend(uses.drain(..).map(|it| it.resource));
                if let Command::Device { work, .. } = std::mem::take(command) {
                    work.record(&mut *self.stream);
                    self.open.work.push(work);
                }
                Ok(())
            }
            Command::Migrate { uses, .. } => {
                self.open.resources.extend(uses.drain(..).map(|it| it.resource));
                Ok(())
            }
            Command::Marker | Command::Join | Command::Barrier => Ok(()),
            Command::Host(_) | Command::Late(_) | Command::Sequence(_) => {
                unreachable!("such a command is never routed to the device")
            }
        }
    }

    pub(super) fn expect_bytes(&mut self, bytes: u64) {
        self.open.load.expected += Duration::from_nanos(bytes / COPIED_BYTES_PER_NS);
    }

    fn access_all(&mut self, uses: &[Use], anywhere: Access) -> Result<()> {
        let accesses: SmallVec<[_; 16]> = uses.iter().map(|it| (it.resource.span(), it.access)).collect();
        self.access(&accesses, anywhere)
    }

    fn launch(&mut self, launch: &mut Launch) -> Result<()> {
        self.access_all(&launch.uses, launch.other_access)?;
        let result = self.dispatch_all(launch);
        // Some dispatches may run even if a later one failed. The last batch outlasts the earlier ones.
        self.open.resources.extend(launch.uses.drain(..).map(|it| it.resource));
        if let Some(after) = launch.after.take() {
            self.open.steps.push(Step::Call(after));
            self.open.load.staged_bytes += HOST_STEP_BYTES;
            self.last_with_host = self.open.serial;
        }
        result
    }

    fn dispatch_all(&mut self, launch: &mut Launch) -> Result<()> {
        let first_serial = self.open.serial;
        if launch.timer.is_some() {
            self.stamp(Stamp::TimerStarted)?;
        }
        for dispatch in &launch.dispatches {
            let (before, after) = (self.open.load.expected, self.open.load.expected + dispatch.expected);
            if self.is_full() || (before >= WORTH_QUEUING && after > MAX_BATCH_TIME) {
                self.cut()?;
            }
            self.dispatch(dispatch)?;
        }
        if let Some(timer) = launch.timer.take() {
            self.stamp(Stamp::TimerEnded(timer))?;
        }
        // A cut has cleared the hazards, but the rest of the launch is in this batch.
        if self.open.serial != first_serial {
            self.access_all(&launch.uses, launch.other_access)?;
        }
        Ok(())
    }

    fn dispatch(&mut self, Dispatch { pipeline, groups, inputs, expected }: &Dispatch) -> Result<()> {
        if inputs.len() > self.engine.caps().inline_input_bytes as usize {
            let stage = self.open.stage(&self.engine, inputs.len() as u64, Placement::Upload)?;
            stage.host.write(0, inputs);
            self.stream.dispatch(&**pipeline, &(stage.block.address() + stage.offset).to_le_bytes(), *groups);
        } else {
            self.stream.dispatch(&**pipeline, inputs, *groups);
        }
        if !self.open.pipelines.last().is_some_and(|last| Arc::ptr_eq(last, pipeline)) {
            self.open.pipelines.push(pipeline.clone());
        }
        self.open.load.expected += *expected;
        self.open.load.unknown += u32::from(expected.is_zero());
        Ok(())
    }
}
