//! Command queues and events. `docs/runtime.md` tells how the parts fit together.

mod batch;
pub(crate) mod callbacks;
mod command;
mod completion;
mod event;
mod fill;
mod hazards;
mod job;
mod recorder;
mod scheduler;
mod transfer;
mod worker;

use std::sync::Arc;

pub use self::command::{Command, DeviceWork, Dispatch, Launch, Pattern};
pub use self::event::{Event, Profile, Status};
use self::job::Job;
use self::scheduler::Outcome;
pub(crate) use self::scheduler::Scheduler;
pub use self::transfer::Transfer;
use crate::engine::Engine;
use crate::{Code, Context, Device, Result, fail};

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
    device: &'static Device,
    properties: QueueProperties,
    context: Arc<Context>,
}

impl Queue {
    pub fn new(context: Arc<Context>, device: &'static Device, properties: QueueProperties) -> Result<Arc<Self>> {
        let scheduler = Scheduler::new(device.engine()?)?;
        scheduler.start_worker()?;
        scheduler.join_device();
        Ok(Arc::new(Self { scheduler, device, properties, context }))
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
        let event = how.want_event.then(|| Event::of_command(self));
        let migrates = self.context.devices().len() > 1;
        let mut job = Job { command, event, is_first: true, is_last: true, blocking: how.blocking, migrates };
        if let Command::Sequence(_) = job.command {
            self.start_all_but_last(&mut job, how.waits)?;
        }
        let outcome = self.scheduler.try_start(&mut job, how.waits)?;
        let event = match outcome {
            Outcome::Ended => job.event,
            Outcome::Recorded(serial) if how.blocking => self.scheduler.wait(serial).map(|()| job.event)?,
            Outcome::Recorded(_) => job.event,
            Outcome::Deferred => {
                if how.blocking && job.event.is_none() {
                    job.event = Some(Event::of_command(self));
                }
                let event = job.event.clone();
                self.scheduler.defer(job, how.waits);
                event
            }
        };
        match event.as_ref().filter(|_| how.blocking).map(|event| event.wait()) {
            Some(Status::Failed(code)) if code == Code::ExecStatusErrorForEventsInWaitList as i32 => {
                fail!(ExecStatusErrorForEventsInWaitList, "an event in the wait list has failed")
            }
            Some(Status::Failed(code)) => fail!(OutOfResources, "the command ended with status {code}"),
            _ => Ok(event.filter(|_| how.want_event)),
        }
    }

    /// Takes a sequence apart, and leaves its last command in the job. Each part has the whole wait list, so that
    /// none runs if that fails.
    fn start_all_but_last(self: &Arc<Self>, job: &mut Job, waits: &[Arc<Event>]) -> Result<()> {
        let event = job.event.get_or_insert_with(|| Event::of_command(self)).clone();
        let mut rest = vec![std::mem::take(&mut job.command)];
        while let Some(command) = rest.pop() {
            match command {
                Command::Sequence(parts) => rest.extend(parts.into_iter().rev()),
                command if rest.is_empty() => job.command = command,
                command => {
                    let mut part = Job { command, event: Some(event.clone()), is_last: false, ..*job };
                    job.is_first = false;
                    if let Outcome::Deferred = self.scheduler.try_start(&mut part, waits)? {
                        self.scheduler.defer(part, waits);
                    }
                }
            }
        }
        Ok(())
    }

    /// Commands that are held back need no flush: the worker submits each as soon as it can.
    pub fn flush(&self) -> Result<()> {
        self.scheduler.state.lock().recorder.submit()
    }

    pub fn finish(self: &Arc<Self>) -> Result<()> {
        let state = self.scheduler.state.lock();
        let (is_all_recorded, serial) = (!state.is_running && state.backlog.is_empty(), state.recorder.last_serial());
        drop(state);
        if is_all_recorded {
            self.scheduler.wait(serial)?;
        } else {
            self.enqueue(Command::Marker, Enqueue { blocking: true, ..Enqueue::default() })?;
        }
        self.scheduler.state.lock().unreported.take().map_or(Ok(()), Err)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}
