//! A queue's thread. It runs the backlog, and keeps work moving while the application is not calling.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::MutexGuard;
use trefoil_pipe::Serial;

use super::job::{Job, Readiness};
use super::scheduler::{MAX_BACKLOG, State};
use super::{Event, Scheduler, Status, callbacks};
use crate::{Code, Error, Result, error, process};

/// While a queue is in use its worker looks in this often, so that no enqueue or flush has to wake it.
const TICK: Duration = Duration::from_millis(1);

type Guard<'a> = MutexGuard<'a, State>;

impl Scheduler {
    pub(super) fn start_worker(self: &Arc<Self>) -> Result<()> {
        let scheduler = self.clone();
        let run = move || {
            scheduler.work();
            match process::Busy::begin() {
                Some(_busy) => scheduler.leave_device(),
                None => std::mem::forget(scheduler),
            }
        };
        process::spawn("trefoil-queue", || callbacks::deferring(run))
            .map(drop)
            .map_err(|cause| error!(OutOfHostMemory, "a queue's thread cannot be started: {cause}"))
    }

    /// Lets the worker end once all commands have.
    pub(super) fn close(&self) {
        self.state.lock().is_closed = true;
        self.worker_wanted.notify_one();
    }

    /// Nothing will reach the device or come back from it until the application does something.
    pub(crate) fn is_quiet(&self) -> bool {
        // An exit may come from a signal handler, on a thread that holds the lock.
        let Some(state) = self.state.try_lock() else { return false };
        let has_no_job = !state.is_running && (state.is_blocked || state.backlog.is_empty());
        // A worker that is awake may be asking the device about a batch that another thread has retired.
        state.is_worker_asleep && state.recorder.is_idle() && has_no_job
    }

    fn work(self: &Arc<Self>) {
        let mut state = self.state.lock();
        // The last batch that had retired at the previous tick.
        let mut seen: Option<Serial> = None;
        loop {
            let retired = self.progress.retired();
            if let Some((job, waits)) = state.next_job() {
                self.run_job(&mut state, job, waits);
            } else if state.urgent > retired {
                let urgent = state.urgent;
                // Failures reach the application through events and later calls.
                MutexGuard::unlocked(&mut state, || drop(self.flush_through(urgent).and(self.wait(retired + 1))));
            } else if state.is_closed && state.recorder.is_idle() && state.backlog.is_empty() {
                state.is_worker_asleep = true;
                break;
            } else if seen.replace(retired) != Some(retired) {
                self.tick(&mut state);
            } else if state.recorder.is_idle() {
                state.is_worker_asleep = true;
                self.worker_wanted.wait(&mut state);
                state.is_worker_asleep = false;
                seen = None;
            } else {
                drop(state.recorder.submit());
                MutexGuard::unlocked(&mut state, || self.sleep(retired + 1));
            }
        }
    }

    fn leave_device(self: Arc<Self>) {
        match &self.engine.unregister(&self)[..] {
            [] => self.engine.trim(),
            [last] => last.join_device_again(),
            _ => {}
        }
    }

    fn tick(&self, state: &mut Guard<'_>) {
        if self.worker_wanted.wait_for(state, TICK).timed_out() && !state.recorder.is_idle() {
            if state.recorder.batches_ahead() <= 1 {
                drop(state.recorder.submit());
            }
            MutexGuard::unlocked(state, || self.retire_if_free());
        }
    }

    fn run_job(self: &Arc<Self>, state: &mut Guard<'_>, mut job: Job, waits: Vec<Arc<Event>>) {
        state.is_running = true;
        let earlier = state.check_late_launches();
        let blocked = MutexGuard::unlocked(state, || {
            let outcome = match Readiness::of(&waits, self) {
                Readiness::Blocked(event) => return Some((event.clone(), job, waits)),
                Readiness::Ready(batches) => earlier
                    .and_then(|()| self.complete_late(&mut job))
                    .and_then(|()| self.perform(&mut job, batches).map(drop)),
                Readiness::Failed(error) => Err(error),
            };
            outcome.unwrap_or_else(|error| self.fail(&mut job, error));
            None
        });
        state.is_running = false;
        state.urgent = state.recorder.last_serial();
        if let Some((event, job, waits)) = blocked {
            state.backlog.push_front((job, waits));
            state.is_blocked = true;
            let scheduler = self.clone();
            MutexGuard::unlocked(state, move || event.when_ended(Box::new(move || scheduler.unblock())));
        }
        if state.is_blocked || state.backlog.len() <= MAX_BACKLOG / 2 {
            self.backlog_moved.notify_all();
        }
    }

    fn unblock(&self) {
        self.state.lock().is_blocked = false;
        self.worker_wanted.notify_one();
    }

    fn fail(&self, job: &mut Job, error: Error) {
        let status = Status::Failed(error.code() as i32);
        if error.code() != Code::ExecStatusErrorForEventsInWaitList && job.event.is_none() {
            self.state.lock().unreported.get_or_insert(error);
        }
        job.end(status);
    }

    /// The last of the device's other queues has gone, unless a new one has come since.
    fn join_device_again(&self) {
        // Counted under the lock, so that a queue that joins now clears the flag afterwards.
        let mut state = self.state.lock();
        state.is_alone = self.engine.queue_count() == 1;
    }
}

impl State {
    fn next_job(&mut self) -> Option<(Job, Vec<Arc<Event>>)> {
        if self.is_running || self.is_blocked { None } else { self.backlog.pop_front() }
    }
}
