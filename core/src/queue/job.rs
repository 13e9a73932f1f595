//! A command on its way through a scheduler, and the choice of who runs it.

use std::sync::Arc;

use smallvec::SmallVec;
use trefoil_pipe::{DeviceKind, HostRange, Serial, Timeline};
use trefoil_protocol::Access;

use super::fill::fill_on_host;
use super::recorder::Recorder;
use super::{Command, Event, Scheduler, Status, Transfer};
use crate::engine::Engine;
use crate::memory::Buffer;
use crate::{Error, Result, error};

/// A transfer of this size rides in the batch, and the host copies so much without leaving the caller's thread.
pub(crate) const SMALL_BYTES: u64 = 1 << 20;

pub(super) struct Job {
    pub(super) command: Command,
    pub(super) event: Option<Arc<Event>>,
    /// Whether the job is the first, and the last, of those that share its event.
    pub(super) is_first: bool,
    pub(super) is_last: bool,
    /// The caller waits for it anyway.
    pub(super) blocking: bool,
    /// Its context has several devices.
    pub(super) migrates: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// Into the open batch.
    Record,
    /// As `Record`, and the host's memory is not needed after that.
    Capture,
    /// Ask again once this batch has retired.
    After(Serial),
    /// The host does it, briefly, and nothing has to be waited for.
    HostNow,
    /// The host does it, once all earlier commands have completed.
    Host,
    /// Through staging memory, in pieces.
    Pieces,
}

/// Batches of the device's other streams, all submitted.
pub(super) type DeviceWaits = SmallVec<[(Arc<dyn Timeline>, Serial); 2]>;

/// What a wait list means for a command now.
pub(super) enum Readiness<'a> {
    Ready(DeviceWaits),
    Blocked(&'a Arc<Event>),
    Failed(Error),
}

impl<'a> Readiness<'a> {
    /// This flushes other queues, so no scheduler's state may be locked.
    pub(super) fn of(waits: &'a [Arc<Event>], scheduler: &Scheduler) -> Self {
        let (mut on_device, mut blocker) = (DeviceWaits::new(), None);
        for event in waits {
            let position = event.position();
            // Hazards order the commands of one scheduler.
            let is_own = position.as_ref().is_some_and(|at| std::ptr::eq(&**at.scheduler, scheduler));
            match (if is_own { event.known_status() } else { event.recent_status() }, position) {
                (Status::Failed(code), _) => {
                    return Self::Failed(error!(
                        ExecStatusErrorForEventsInWaitList,
                        "an event ended with status {code}"
                    ));
                }
                (Status::Complete, _) => {}
                _ if is_own => {}
                (_, Some(at))
                    if !at.needs_host
                        && Arc::ptr_eq(&at.scheduler.engine, &scheduler.engine)
                        && at.scheduler.flush_through(at.serial).is_ok() =>
                {
                    on_device.push((at.scheduler.progress.timeline.clone(), at.serial));
                }
                _ => blocker = blocker.or(Some(event)),
            }
        }
        blocker.map_or(Self::Ready(on_device), |first| Self::Blocked(middle_blocker(waits).unwrap_or(first)))
    }
}

/// A wait list is read again whenever its blocker ends, so a long one waits for half of its events at a time.
fn middle_blocker(waits: &[Arc<Event>]) -> Option<&Arc<Event>> {
    const LONG_LIST: usize = 64;
    let mut blockers = waits.iter().filter(|event| event.is_unrecorded());
    let count = blockers.clone().count();
    blockers.nth(count / 2).filter(|_| count > LONG_LIST)
}

impl Job {
    pub(super) fn profiled(&self) -> Option<&Arc<Event>> {
        self.event.as_ref().filter(|event| event.is_profiled())
    }

    /// Takes a sequence apart into jobs that share its event. Any other command stays one job.
    pub(super) fn into_parts(mut self) -> Vec<Self> {
        let (mut rest, mut parts) = (vec![std::mem::take(&mut self.command)], Vec::new());
        while let Some(command) = rest.pop() {
            match command {
                Command::Sequence(commands) if commands.is_empty() => rest.push(Command::Marker),
                Command::Sequence(commands) => rest.extend(commands.into_iter().rev()),
                command => {
                    let (is_first, is_last) = (parts.is_empty(), rest.is_empty());
                    parts.push(Self { command, event: self.event.clone(), is_first, is_last, ..self });
                }
            }
        }
        parts
    }

    /// Ends the event of a job that will not be recorded. Its command goes first, with all that it kept alive.
    pub(super) fn end(&mut self, status: Status) {
        self.command = Command::Marker;
        if let Some(event) = self.event.as_ref().filter(|_| self.is_last || status != Status::Complete) {
            event.end(status);
        }
    }

    pub(super) fn route(&mut self, recorder: &mut Recorder) -> Result<Route> {
        // Where the device is the host, a submission buys nothing. A GPU is faster at all but the smallest work.
        let by_size = |bytes: u64, recorder: &Recorder| {
            let caps = recorder.engine.caps();
            match (caps.shares_memory && recorder.is_idle(), caps.kind) {
                (true, DeviceKind::Cpu) if bytes > SMALL_BYTES => Route::Host,
                (true, DeviceKind::Cpu) => Route::HostNow,
                (true, _) if bytes <= SMALL_BYTES / 16 => Route::HostNow,
                _ => Route::Record,
            }
        };
        Ok(match &mut self.command {
            Command::Launch(_) | Command::Device { .. } => Route::Record,
            Command::Read(transfer) => route_transfer(transfer, Access::READ, self.blocking, recorder)?,
            Command::Write(transfer) => route_transfer(transfer, Access::WRITE, self.blocking, recorder)?,
            Command::Copy { rect, .. } => by_size(rect.bytes(), recorder),
            Command::Fill { range, .. } => by_size(range.end - range.start, recorder),
            Command::Marker | Command::Join | Command::Barrier | Command::Migrate { .. } => {
                if recorder.is_idle() {
                    Route::HostNow
                } else {
                    Route::Record
                }
            }
            Command::Host(_) => Route::Host,
            Command::Sequence(_) | Command::Late(_) => unreachable!("a queue turns these into other commands"),
        })
    }

    pub(super) fn run_on_host(&mut self, engine: &Arc<Engine>) -> Result<()> {
        let unmapped = || error!(OutOfResources, "the device's shared memory is not mapped");
        let view = |buffer: &Buffer| -> Result<HostRange> {
            let (block, start) = buffer.block(engine)?;
            Ok(block.host().ok_or_else(unmapped)?.part(start, buffer.size()))
        };
        let transfer = |transfer: Transfer, access| -> Result<()> {
            if transfer.bytes() > 0 {
                let view = transfer.view(engine)?.or(transfer.window(engine, access)?);
                transfer.run_on_host(view.ok_or_else(unmapped)?, access);
            }
            Ok(())
        };
        match std::mem::take(&mut self.command) {
            Command::Read(read) => transfer(read, Access::READ)?,
            Command::Write(write) => transfer(write, Access::WRITE)?,
            Command::Copy { from, to, rect } => rect.copy_on_host(view(&from)?, view(&to)?),
            Command::Fill { buffer, range, pattern } => {
                fill_on_host(view(&buffer)?.part(range.start, range.end - range.start), &pattern);
            }
            Command::Host(work) => work()?,
            _ => {}
        }
        Ok(())
    }
}

fn route_transfer(transfer: &mut Transfer, access: Access, blocking: bool, recorder: &mut Recorder) -> Result<Route> {
    let (is_small, is_read) = (transfer.bytes() <= SMALL_BYTES, access == Access::READ);
    let view = transfer.view(&recorder.engine)?;
    let is_in_place = view.is_some_and(|view| transfer.is_in_place(view, access));
    let is_pinned = !is_in_place && transfer.find_pinned(&recorder.engine, access);
    let route = match view {
        Some(_) if recorder.is_idle() && (is_small || is_in_place) => return Ok(Route::HostNow),
        None if is_small && recorder.is_idle() && transfer.window(&recorder.engine, access)?.is_some() => {
            return Ok(Route::HostNow);
        }
        Some(_) if !is_in_place && (blocking || !is_small) => return Ok(Route::Host),
        // Small reads reach the host in order, so they need not wait for each other.
        _ if is_read && is_small && !is_pinned || is_read && is_in_place => return Ok(Route::Record),
        _ if is_in_place || is_pinned => Route::Record,
        _ if is_small => Route::Capture,
        _ => Route::Pieces,
    };
    Ok(recorder.host_writer(transfer.host_span(access)).map_or(route, Route::After))
}
