//! Command queues and events. `docs/runtime.md` tells how the parts fit together.

mod batch;
pub(crate) mod callbacks;
mod command;
mod completion;
mod copy;
mod event;
mod fill;
mod hazards;
mod job;
mod late;
mod list;
mod pieces;
mod recorder;
mod replay;
mod scheduler;
mod transfer;
mod unordered;
mod worker;

use std::sync::Arc;

use parking_lot::Mutex;

pub use self::command::{Command, DeviceWork, Dispatch, Launch, Pattern};
pub use self::event::{Event, Profile, Status};
pub(crate) use self::job::SMALL_BYTES;
use self::job::{Job, Readiness};
pub use self::list::{CommandList, Step};
use self::scheduler::Outcome;
pub(crate) use self::scheduler::Scheduler;
pub use self::transfer::Transfer;
use self::unordered::Unordered;
use crate::engine::Engine;
use crate::{Code, Context, Device, Result, fail, process};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueProperties {
    pub profiling: bool,
    pub out_of_order: bool,
    /// The size of an on-device queue.
    pub on_device_bytes: Option<u32>,
}

/// How a command is enqueued.
#[derive(Clone, Copy, Default)]
pub struct Enqueue<'a> {
    pub waits: &'a [Arc<Event>],
    pub blocking: bool,
    pub want_event: bool,
}

pub struct Queue {
    scheduler: Arc<Scheduler>,
    unordered: Option<Mutex<Unordered>>,
    device: &'static Device,
    properties: QueueProperties,
    context: Arc<Context>,
    pub(crate) scratch: crate::launch::Scratch,
}

impl Queue {
    pub fn new(context: Arc<Context>, device: &'static Device, properties: QueueProperties) -> Result<Arc<Self>> {
        let scheduler = Scheduler::new(device.engine()?)?;
        scheduler.start_worker()?;
        scheduler.join_device();
        let unordered = properties.out_of_order.then(Mutex::default);
        Ok(Arc::new(Self { scheduler, unordered, device, properties, context, scratch: Default::default() }))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.scheduler.engine
    }

    pub fn properties(&self) -> QueueProperties {
        self.properties
    }

    /// Returns the command's event if one is wanted.
    pub fn enqueue(self: &Arc<Self>, command: Command, how: Enqueue<'_>) -> Result<Option<Arc<Event>>> {
        process::watch_thread_end();
        let event = how.want_event.then(|| Event::of_command(self));
        let migrates = self.context.devices().len() > 1;
        let job = Job { command, event, is_first: true, is_last: true, blocking: how.blocking, migrates };
        let event = match &self.unordered {
            None => self.start(job, how.waits)?,
            Some(unordered) => self.start_or_set_aside(unordered, job, how.waits)?,
        };
        match event.as_ref().filter(|_| how.blocking).map(|event| event.wait()) {
            Some(Status::Failed(code)) if code == Code::ExecStatusErrorForEventsInWaitList as i32 => {
                fail!(ExecStatusErrorForEventsInWaitList, "an event in the wait list has failed")
            }
            Some(Status::Failed(code)) => {
                self.report_failure()?;
                fail!(OutOfResources, "the command ended with status {code}")
            }
            _ => Ok(event.filter(|_| how.want_event)),
        }
    }

    /// Returns the job's event. A blocking job that has none has completed.
    #[inline]
    fn start(self: &Arc<Self>, mut job: Job, waits: &[Arc<Event>]) -> Result<Option<Arc<Event>>> {
        if let Command::Sequence(_) = job.command {
            // Each part has the whole wait list, so that none runs if that fails.
            job.event.get_or_insert_with(|| Event::of_command(self));
            return job.into_parts().into_iter().try_fold(None, |_, part| self.start(part, waits));
        }
        match self.scheduler.try_start(&mut job, waits)? {
            Outcome::Recorded(serial) if job.blocking && job.is_last => self.scheduler.wait(serial).map(|()| job.event),
            Outcome::Recorded(_) | Outcome::Ended => Ok(job.event),
            Outcome::Deferred if self.scheduler.catch_up(&job)? => self.start(job, waits),
            Outcome::Deferred => {
                if job.blocking {
                    job.event.get_or_insert_with(|| Event::of_command(self));
                }
                let event = job.event.clone();
                self.scheduler.defer(job, waits);
                Ok(event)
            }
        }
    }

    fn start_or_set_aside(
        self: &Arc<Self>,
        unordered: &Mutex<Unordered>,
        mut job: Job,
        waits: &[Arc<Event>],
    ) -> Result<Option<Arc<Event>>> {
        let implied = unordered.lock().implied_waits(&job.command, waits);
        if implied.is_empty() && !matches!(Readiness::of(waits, &self.scheduler), Readiness::Blocked(_)) {
            return self.start(job, waits);
        }
        let event = job.event.get_or_insert_with(|| Event::of_command(self)).clone();
        unordered.lock().add(&job.command, &event, &implied);
        unordered::set_aside(&self.scheduler, job.into_parts(), waits, &implied);
        Ok(Some(event))
    }

    /// Commands that are held back need no flush: the worker submits each as soon as it can.
    pub fn flush(&self) -> Result<()> {
        self.scheduler.state.lock().recorder.submit()
    }

    pub fn finish(self: &Arc<Self>) -> Result<()> {
        let aside = self.unordered.as_ref().map(|unordered| unordered.lock().aside());
        aside.iter().flatten().for_each(|event| _ = event.wait());
        let state = self.scheduler.state.lock();
        let (is_all_recorded, serial) = (!state.has_jobs(), state.recorder.last_serial());
        drop(state);
        if is_all_recorded {
            self.scheduler.wait(serial)?;
        } else {
            self.enqueue(Command::Marker, Enqueue { blocking: true, ..Enqueue::default() })?;
        }
        self.report_failure()
    }

    fn report_failure(&self) -> Result<()> {
        self.scheduler.state.lock().unreported.take().map_or(Ok(()), Err)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}
