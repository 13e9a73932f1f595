//! Events. One that nobody looks at costs an allocation and a store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use trefoil_pipe::{Serial, host_time_ns};

use super::{Queue, Scheduler, callbacks};
use crate::{Context, Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Queued,
    Submitted,
    Running,
    Complete,
    /// With a negative error code.
    Failed(i32),
}

impl Status {
    /// The value in the C API, which falls as a command advances.
    pub fn code(self) -> i32 {
        match self {
            Self::Queued => 3,
            Self::Submitted => 2,
            Self::Running => 1,
            Self::Complete => 0,
            Self::Failed(code) => code,
        }
    }

    fn from_code(code: i32) -> Self {
        [Self::Complete, Self::Running, Self::Submitted, Self::Queued]
            .get(code as usize)
            .copied()
            .unwrap_or(Self::Failed(code))
    }

    pub fn has_ended(self) -> bool {
        self.code() <= 0
    }
}

/// Times on the host's clock, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

pub struct Event {
    owner: Owner,
    /// The first status, until the last replaces it.
    code: AtomicI32,
    /// The batch with which the command completes, or 0 while it has not been recorded.
    serial: AtomicU64,
    /// The host has work to do between the end of that batch and the event's completion.
    needs_host: AtomicBool,
    inner: Mutex<Inner>,
    ended: Condvar,
}

enum Owner {
    User(Arc<Context>),
    Command(Arc<Queue>),
}

#[derive(Default)]
struct Inner {
    listeners: Vec<Listener>,
    profile: Profile,
}

enum Listener {
    Driver(Box<dyn FnOnce() + Send>),
    Application(Status, Box<dyn FnOnce(Status) + Send>),
}

/// Where a recorded command is.
pub(super) struct Position<'a> {
    pub(super) scheduler: &'a Arc<Scheduler>,
    pub(super) serial: Serial,
    pub(super) needs_host: bool,
}

impl Event {
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Self::new(Owner::User(context), Status::Submitted, 0)
    }

    pub(super) fn of_command(queue: &Arc<Queue>) -> Arc<Self> {
        let queued = if queue.properties().profiling { host_time_ns() } else { 0 };
        Self::new(Owner::Command(queue.clone()), Status::Queued, queued)
    }

    fn new(owner: Owner, status: Status, queued: u64) -> Arc<Self> {
        Arc::new(Self {
            owner,
            code: AtomicI32::new(status.code()),
            serial: AtomicU64::new(0),
            needs_host: AtomicBool::new(false),
            inner: Mutex::new(Inner { listeners: Vec::new(), profile: Profile { queued, ..Profile::default() } }),
            ended: Condvar::new(),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.owner {
            Owner::User(context) => context,
            Owner::Command(queue) => queue.context(),
        }
    }

    /// `None` for a user event.
    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.owner {
            Owner::User(_) => None,
            Owner::Command(queue) => Some(queue),
        }
    }

    /// Ends a user event with 0 or a negative code. It is `false` if the event had ended before.
    pub fn set_user_status(&self, code: i32) -> bool {
        self.end(Status::from_code(code))
    }

    /// Never behind the device, so a command is complete once one that waited for it is.
    pub fn status(&self) -> Status {
        let status = self.recent_status();
        let has_run =
            |at: Position<'_>| at.scheduler.progress.timeline.wait(at.serial, Duration::ZERO).unwrap_or(false);
        if status == Status::Submitted && self.position().is_some_and(has_run) { self.recent_status() } else { status }
    }

    /// It may lag behind the device while another thread is asking that.
    pub(super) fn recent_status(&self) -> Status {
        match self.position() {
            Some(at) if !self.known_status().has_ended() => {
                at.scheduler.retire();
                match self.known_status() {
                    Status::Queued if at.scheduler.has_submitted(at.serial) => Status::Submitted,
                    status => status,
                }
            }
            _ => self.known_status(),
        }
    }

    /// Waits until the event has ended.
    pub fn wait(&self) -> Status {
        if let Some(at) = self.position() {
            // A failure shows in the status.
            drop(at.scheduler.wait(at.serial));
        }
        if !self.known_status().has_ended() {
            self.ended.wait_while(&mut self.inner.lock(), |_| !self.known_status().has_ended());
        }
        self.known_status()
    }

    pub fn wait_all(events: &[Arc<Event>]) -> Result<()> {
        // All queues start before the first is waited for.
        events.iter().filter_map(|event| event.position()).for_each(|at| drop(at.scheduler.flush_through(at.serial)));
        let worst = events.iter().map(|event| event.wait().code()).min().unwrap_or(0);
        ensure!(worst == 0, ExecStatusErrorForEventsInWaitList, "an event ended with status {worst}");
        Ok(())
    }

    /// Calls back, on another thread, once the event has reached `status` or has failed.
    pub fn on_status(&self, status: Status, callback: Box<dyn FnOnce(Status) + Send>) {
        let (now, listener) = (self.status(), Listener::Application(status, callback));
        if now.code() <= status.code() { listener.notify(now) } else { self.listen(listener) }
    }

    /// `None` unless this is a completed command of a queue that profiles.
    pub fn profile(&self) -> Option<Profile> {
        (self.is_profiled() && self.status() == Status::Complete).then(|| self.inner.lock().profile)
    }

    /// Runs `action` once the event has ended, with none of the event's locks held. It must be brief.
    pub(super) fn when_ended(&self, action: Box<dyn FnOnce() + Send>) {
        self.listen(Listener::Driver(action));
    }

    fn listen(&self, listener: Listener) {
        let mut inner = self.inner.lock();
        let status = self.known_status();
        if status.has_ended() {
            drop(inner);
            return listener.notify(status);
        }
        inner.listeners.push(listener);
        drop(inner);
        // A command that has not been recorded is with its queue's worker, which hurries all that it records.
        if let Some(at) = self.position() {
            at.scheduler.hurry(at.serial);
        }
    }

    /// The status as last seen, without a look at the device.
    pub(crate) fn known_status(&self) -> Status {
        Status::from_code(self.code.load(Ordering::Acquire))
    }

    pub(super) fn position(&self) -> Option<Position<'_>> {
        let (scheduler, serial) = (&self.queue()?.scheduler, self.serial.load(Ordering::Acquire));
        (serial > 0).then(|| Position { scheduler, serial, needs_host: self.needs_host.load(Ordering::Relaxed) })
    }

    /// It has neither ended nor reached a batch, as a user event that has not been set.
    pub(super) fn is_unrecorded(&self) -> bool {
        self.position().is_none() && !self.known_status().has_ended()
    }

    pub(super) fn set_position(&self, serial: Serial, needs_host: bool) {
        self.needs_host.store(needs_host, Ordering::Relaxed);
        self.serial.store(serial, Ordering::Release);
    }

    pub(super) fn is_profiled(&self) -> bool {
        self.queue().is_some_and(|queue| queue.properties().profiling)
    }

    pub(super) fn note_start(&self, submitted: u64, started: u64) {
        let profile = &mut self.inner.lock().profile;
        profile.submitted = submitted.max(profile.queued);
        profile.started = started.max(profile.submitted);
    }

    pub(super) fn note_end(&self, ended: u64) {
        let profile = &mut self.inner.lock().profile;
        profile.ended = ended.max(profile.started);
    }

    /// Gives the event its last status, unless it has one. No scheduler's state may be locked.
    pub(super) fn end(&self, status: Status) -> bool {
        let mut inner = self.inner.lock();
        if self.known_status().has_ended() {
            return false;
        }
        self.code.store(status.code(), Ordering::Release);
        let mut listeners = std::mem::take(&mut inner.listeners);
        drop(inner);
        self.ended.notify_all();
        listeners.sort_by_key(|listener| match listener {
            Listener::Application(status, _) => -status.code(),
            Listener::Driver(_) => 1,
        });
        listeners.into_iter().for_each(|listener| listener.notify(status));
        true
    }
}

impl Listener {
    fn notify(self, reached: Status) {
        match self {
            Self::Driver(action) => action(),
            Self::Application(asked, callback) => {
                let status = if reached.code() < 0 { reached } else { asked };
                callbacks::post(Box::new(move || callback(status)));
            }
        }
    }
}
