//! Launches that are still being compiled when their call returns.
//!
//! Only work that stays on the device queues up behind one. Any other call waits until they have all been recorded, so
//! it treats the host's memory as it would have anyway, and it is the call that fails if the compiler did.

use super::job::Job;
use super::scheduler::State;
use super::{Command, Queue, Scheduler};
use crate::{Error, Result, error};

impl Queue {
    /// What is in the backlog for another reason may be waiting for the application, which then must not wait for it.
    pub(crate) fn takes_late_commands(&self) -> bool {
        let state = self.scheduler.state.lock();
        let is_free = !state.has_jobs() || (state.is_behind_compiler && !state.is_blocked);
        is_free && state.unreported.is_none()
    }
}

impl Scheduler {
    /// For a job that could not start. It is `true` if the queue has caught up with the compiler, and it may now.
    pub(super) fn catch_up(&self, job: &Job) -> Result<bool> {
        use Command::{Barrier, Copy, Fill, Join, Late, Launch, Marker};
        let mut state = self.state.lock();
        if !state.is_behind_compiler {
            return Ok(false);
        }
        let stays_on_device =
            matches!(job.command, Launch(_) | Late(_) | Copy { .. } | Fill { .. } | Marker | Join | Barrier);
        if stays_on_device && !job.blocking && state.has_jobs() {
            return Ok(false);
        }
        self.backlog_moved
            .wait_while(&mut state, |state| state.is_behind_compiler && state.has_jobs() && !state.is_blocked);
        state.is_behind_compiler = false;
        state.unreported.take().map_or(Ok(true), Err)
    }

    /// Waits until the backlog's first job is an ordinary one.
    pub(super) fn complete_late(&self, job: &mut Job) -> Result<()> {
        let Command::Late(_) = job.command else { return Ok(()) };
        let Command::Late(make) = std::mem::take(&mut job.command) else { return Ok(()) };
        // A failure shows in the events of the batch.
        drop(self.state.lock().recorder.submit());
        job.command = make().inspect_err(|error| self.state.lock().fail_late_launch(error))?;
        if let Command::Sequence(_) = job.command {
            let whole = Job { command: std::mem::take(&mut job.command), event: job.event.clone(), ..*job };
            let (mut parts, mut state) = (whole.into_parts(), self.state.lock());
            parts.drain(1..).rev().for_each(|part| state.backlog.push_front((part, Vec::new())));
            drop(state);
            *job = parts.remove(0);
        }
        Ok(())
    }
}

impl State {
    pub(super) fn has_jobs(&self) -> bool {
        self.is_running || !self.backlog.is_empty()
    }

    /// Calls stop waiting for a launch that waits for an event, so the queue may have counted as caught up.
    fn fail_late_launch(&mut self, error: &Error) {
        self.unreported.get_or_insert_with(|| error.clone());
        self.is_behind_compiler = true;
    }

    /// Nothing runs on the results of a launch that failed, until the application has been told.
    pub(super) fn check_late_launches(&self) -> Result<()> {
        match self.unreported.as_ref().filter(|_| self.is_behind_compiler) {
            Some(why) => Err(error!(OutOfResources, "an earlier launch has failed: {}", why.reason())),
            None => Ok(()),
        }
    }
}
