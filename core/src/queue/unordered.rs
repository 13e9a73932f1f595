//! What an out-of-order queue adds: a command that waits for the host stands aside, and later ones pass it. Commands
//! that can run go to the same scheduler as in any queue, where those without a conflict overlap anyway.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::job::Job;
use super::{Command, Event, Scheduler};

/// Events keep their queue alive, so it must not keep them. A job holds its own for as long as it stands aside.
#[derive(Default)]
pub(super) struct Unordered {
    /// The events of commands that stand aside, and of some that no longer do.
    aside: Vec<Weak<Event>>,
    /// The length of that list at which it is next tidied.
    tidy_at: usize,
    /// The last barrier that stood aside.
    barrier: Weak<Event>,
}

/// Each event that the jobs wait for holds this until it ends, and the last hands them to the scheduler.
struct Waiting {
    scheduler: Arc<Scheduler>,
    jobs: Mutex<Vec<Job>>,
    waits: Vec<Arc<Event>>,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.scheduler.append(self.jobs.get_mut().drain(..), &self.waits);
    }
}

/// Gives jobs to a scheduler once all events have ended. Only a failure in `waits` is theirs too.
pub(super) fn set_aside(scheduler: &Arc<Scheduler>, jobs: Vec<Job>, waits: &[Arc<Event>], implied: &[Arc<Event>]) {
    let waiting = Arc::new(Waiting { scheduler: scheduler.clone(), jobs: jobs.into(), waits: waits.to_vec() });
    for event in waits.iter().chain(implied) {
        let share = waiting.clone();
        event.when_ended(Box::new(move || drop(share)));
    }
}

/// Once a command has been recorded, the scheduler puts all later ones behind it.
fn if_aside(event: &Weak<Event>) -> Option<Arc<Event>> {
    event.upgrade().filter(|event| event.is_unrecorded())
}

impl Unordered {
    /// The queue's own commands that a new one has to follow, although its wait list does not name them.
    pub(super) fn implied_waits(&mut self, command: &Command, waits: &[Arc<Event>]) -> Vec<Arc<Event>> {
        if matches!(command, Command::Join | Command::Barrier) && waits.is_empty() {
            return self.aside();
        }
        if_aside(&self.barrier).into_iter().collect()
    }

    pub(super) fn aside(&mut self) -> Vec<Arc<Event>> {
        let events: Vec<_> = self.aside.drain(..).filter_map(|event| if_aside(&event)).collect();
        self.aside.extend(events.iter().map(Arc::downgrade));
        events
    }

    /// Notes that the command of this event stands aside. It stands for the commands that it has to follow, so that many
    /// markers in a row do not each wait for all the others.
    pub(super) fn add(&mut self, command: &Command, event: &Arc<Event>, implied: &[Arc<Event>]) {
        let is_prefix = |aside: &[Weak<Event>]| aside.iter().map(Weak::as_ptr).eq(implied.iter().map(Arc::as_ptr));
        if matches!(command, Command::Join | Command::Barrier) && self.aside.get(..implied.len()).is_some_and(is_prefix)
        {
            self.aside.drain(..implied.len());
        }
        if self.aside.len() >= self.tidy_at {
            self.tidy_at = 2 * self.aside().len() + 16;
        }
        self.aside.push(Arc::downgrade(event));
        if matches!(command, Command::Barrier) {
            self.barrier = Arc::downgrade(event);
        }
    }
}
