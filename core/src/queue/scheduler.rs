//! Runs one queue's commands in order. Work that has reached the device cannot be recalled, so whatever waits for the
//! host stays in a backlog, with all that follows it, until the queue's worker can run it.
//!
//! Locks are taken in the order `stopwatch`, `state`, an event's, a pool's. No thread holds two schedulers' states,
//! and none waits or calls the application while it holds one.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};
use trefoil_pipe::{Serial, host_time_ns};
use trefoil_protocol::Access;

use super::batch::Stopwatch;
use super::job::{DeviceWaits, Job, Readiness, Route};
use super::recorder::{Progress, Recorder};
use super::{Command, Event, Status, pieces};
use crate::engine::Engine;
use crate::{Error, Result};

/// Past this, an application waits for a backlog that is moving.
pub(super) const MAX_BACKLOG: usize = 4096;

/// Asking how far the device has come may be a system call.
const COMMANDS_PER_LOOK: u32 = 8;

pub(crate) struct Scheduler {
    pub(super) engine: Arc<Engine>,
    pub(super) progress: Arc<Progress>,
    pub(super) state: Mutex<State>,
    /// Held while batches retire, which keeps them in order.
    pub(super) stopwatch: Mutex<Stopwatch>,
    pub(super) worker_wanted: Condvar,
    pub(super) backlog_moved: Condvar,
}

pub(super) struct State {
    pub(super) recorder: Recorder,
    pub(super) backlog: VecDeque<(Job, Vec<Arc<Event>>)>,
    /// A thread is in the middle of a job.
    pub(super) is_running: bool,
    /// The first job of the backlog waits for an event.
    pub(super) is_blocked: bool,
    /// The backlog began with a launch that was being compiled, or such a launch has failed, and no call has caught up
    /// with it since.
    pub(super) is_behind_compiler: bool,
    pub(super) is_worker_asleep: bool,
    /// The queue has gone.
    pub(super) is_closed: bool,
    /// Someone listens for the batches up to this one, and nobody may be waiting for them.
    pub(super) urgent: Serial,
    /// Why a job without an event failed after its call had returned.
    pub(super) unreported: Option<Error>,
    /// The device has no other queue, so whoever uses a buffer next is behind this one's commands.
    pub(super) is_alone: bool,
    /// A batch, and how many of its first commands are writes that were reported complete before they ran.
    pub(super) early_writes: (Serial, u32),
}

/// What became of a job.
pub(super) enum Outcome {
    Ended,
    Recorded(Serial),
    /// Nothing was done: it belongs in the backlog.
    Deferred,
}

impl Scheduler {
    pub(crate) fn new(engine: &Arc<Engine>) -> Result<Arc<Self>> {
        let recorder = Recorder::new(engine)?;
        Ok(Arc::new(Self {
            engine: engine.clone(),
            progress: recorder.progress.clone(),
            state: Mutex::new(State {
                recorder,
                backlog: VecDeque::new(),
                is_running: false,
                is_blocked: false,
                is_behind_compiler: false,
                is_worker_asleep: false,
                is_closed: false,
                urgent: 0,
                unreported: None,
                is_alone: false,
                early_writes: (0, 0),
            }),
            stopwatch: Mutex::default(),
            worker_wanted: Condvar::new(),
            backlog_moved: Condvar::new(),
        }))
    }

    /// Runs a command to its end, for a scheduler that has no worker and one user at a time.
    pub(crate) fn perform_now(&self, command: Command) -> Result<()> {
        let mut job = Job { command, event: None, is_first: true, is_last: true, blocking: true, migrates: false };
        let outcome = self.perform(&mut job, DeviceWaits::new());
        outcome.and(self.drain())
    }

    /// Starts a job on the caller's thread, unless that would keep a call that does not block from returning.
    pub(super) fn try_start(&self, job: &mut Job, waits: &[Arc<Event>]) -> Result<Outcome> {
        let Readiness::Ready(mut waits) = Readiness::of(waits, self) else { return Ok(Outcome::Deferred) };
        // Other commands take a shorter route if the device turns out to be idle.
        if !matches!(job.command, Command::Launch(_)) {
            self.retire_if_free();
        }
        let mut state = self.state.lock();
        if state.has_jobs() || state.is_behind_compiler || matches!(job.command, Command::Late(_)) {
            return Ok(Outcome::Deferred);
        }
        if !job.migrates {
            state.recorder.wait_for(&std::mem::take(&mut waits))?;
            match job.route(&mut state.recorder)? {
                Route::Capture if job.blocking && job.profiled().is_none() && state.can_write_early() => {
                    return self.write_early(state, job);
                }
                Route::Record | Route::Capture => return self.record(state, job),
                Route::HostNow => {}
                _ if job.blocking => {}
                _ => return Ok(Outcome::Deferred),
            }
        } else if !job.blocking {
            return Ok(Outcome::Deferred);
        }

        state.is_running = true;
        let outcome = MutexGuard::unlocked(&mut state, || self.perform(job, waits));
        state.is_running = false;
        if !state.backlog.is_empty() {
            self.worker_wanted.notify_one();
        }
        outcome
    }

    pub(super) fn defer(&self, job: Job, waits: &[Arc<Event>]) {
        let mut state = self.state.lock();
        state.is_behind_compiler |= matches!(job.command, Command::Late(_)) && !state.has_jobs();
        self.push(&mut state, [job], waits);
        let is_too_long = |state: &mut State| state.backlog.len() > MAX_BACKLOG && !state.is_blocked;
        self.backlog_moved.wait_while(&mut state, is_too_long);
    }

    /// Adds to the backlog, and never waits.
    pub(super) fn append(&self, jobs: impl IntoIterator<Item = Job>, waits: &[Arc<Event>]) {
        let mut state = self.state.lock();
        // These may wait for the application, unless a launch has failed and they end with it.
        state.is_behind_compiler &= state.unreported.is_some();
        self.backlog_moved.notify_all();
        self.push(&mut state, jobs, waits);
    }

    fn push(&self, state: &mut State, jobs: impl IntoIterator<Item = Job>, waits: &[Arc<Event>]) {
        state.backlog.extend(jobs.into_iter().map(|job| (job, waits.to_vec())));
        if !state.is_blocked {
            self.worker_wanted.notify_one();
        }
    }

    /// Takes a job as far as the host has to. The caller has set `is_running`, or is the only user.
    pub(super) fn perform(&self, job: &mut Job, mut waits: DeviceWaits) -> Result<Outcome> {
        if job.migrates {
            job.command.migrate(&self.engine)?;
        }
        let route = loop {
            let mut state = self.state.lock();
            state.recorder.wait_for(&std::mem::take(&mut waits))?;
            match job.route(&mut state.recorder)? {
                Route::Record | Route::Capture => return self.record(state, job),
                Route::After(serial) => MutexGuard::unlocked(&mut state, || self.wait(serial))?,
                route => break route,
            }
        };
        let profiled = job.profiled().cloned();
        if route == Route::Host || profiled.is_some() {
            self.drain()?;
        }
        if let Some(event) = profiled.as_ref().filter(|_| job.is_first) {
            let now = host_time_ns();
            event.note_start(now, now);
        }
        match (route, &job.command) {
            (Route::Pieces, Command::Read(transfer)) => pieces::run(self, transfer, Access::READ)?,
            (Route::Pieces, Command::Write(transfer)) => {
                pieces::run(self, transfer, Access::WRITE)?;
                if profiled.is_none() {
                    job.command = Command::Marker;
                    return self.record(self.state.lock(), job);
                }
                self.drain()?;
            }
            _ => job.run_on_host(&self.engine)?,
        }
        if let Some(event) = profiled {
            event.note_end(host_time_ns());
        }
        job.end(Status::Complete);
        Ok(Outcome::Ended)
    }

    fn record(&self, mut state: MutexGuard<'_, State>, job: &mut Job) -> Result<Outcome> {
        let serial = state.recorder.record(job);
        self.after_recording(state, serial)
    }

    fn after_recording(&self, mut state: MutexGuard<'_, State>, serial: Result<Serial>) -> Result<Outcome> {
        if std::mem::take(&mut state.is_worker_asleep) {
            self.worker_wanted.notify_one();
        }
        let (excess, commands) = (state.recorder.excess(), state.recorder.open.load.commands);
        drop(state);
        if commands % COMMANDS_PER_LOOK == 0 {
            self.retire_if_free();
        }
        excess.map_or(Ok(()), |oldest| self.wait(oldest))?;
        serial.map(Outcome::Recorded)
    }

    /// Ends a blocking write as soon as its data is captured, so that it can share a batch with what follows.
    fn write_early(&self, mut state: MutexGuard<'_, State>, job: &mut Job) -> Result<Outcome> {
        let event = job.event.take();
        let serial = state.recorder.record(job);
        job.event = event;
        // Only now is its batch known, since recording may have ended the open one.
        if let Ok(serial) = serial {
            state.early_writes = (serial, state.recorder.open.load.commands);
        }
        self.after_recording(state, serial)?;
        job.end(Status::Complete);
        Ok(Outcome::Ended)
    }

    /// Records something outside any job, and submits it at once.
    pub(super) fn submit_alone(&self, record: impl FnOnce(&mut Recorder) -> Result<()>) -> Result<Serial> {
        let recorder = &mut self.state.lock().recorder;
        recorder.start_command()?;
        record(recorder)?;
        recorder.submit()?;
        Ok(recorder.last_serial())
    }

    /// Joins the device's other queues. From here on, each must really complete its blocking writes.
    pub(super) fn join_device(self: &Arc<Self>) {
        // It is set before another queue can find this one and clear it.
        self.state.lock().is_alone = true;
        let others = self.engine.register(self);
        self.state.lock().is_alone &= others.is_empty();
        for other in others {
            let mut state = other.state.lock();
            state.is_alone = false;
            let (serial, _) = state.early_writes;
            drop(state);
            // A queue that has failed reports that to its own users.
            drop(other.wait(serial));
        }
    }
}

impl State {
    /// Every earlier command has completed, as far as the application knows.
    fn can_write_early(&self) -> bool {
        let (recorder, open) = (&self.recorder, &self.recorder.open);
        let only_early =
            || recorder.progress.retired() + 1 == open.serial && self.early_writes == (open.serial, open.load.commands);
        self.is_alone && (recorder.is_idle() || only_early())
    }
}
