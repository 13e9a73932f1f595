//! The commands of a command buffer, which run in the order in which they were added.
//!
//! A list's first run enqueues each command as the application would. From the second on, runs of short launches are
//! replayed. Launches are timed and earn better variants only as they are enqueued, so at ever longer intervals a run
//! is plain again, and the next records anew.

use std::sync::Arc;
use std::time::Duration;

use super::replay::Replay;
use super::{Command, Launch, Queue};
use crate::{Grid, Kernel, Result};

/// A replay is never cut, so it stays well within what a batch may take.
const LONGEST_REPLAY: Duration = Duration::from_millis(20);
/// Each plain run comes after this many times as many runs as the last.
const PLAIN_RUN_FACTOR: u64 = 8;

#[expect(clippy::large_enum_variant, reason = "most steps are launches")]
pub enum Step {
    /// The kernel is the list's own clone, so its arguments stay.
    Launch(Kernel, Grid),
    /// Makes the same command each time.
    Other(Box<dyn Fn() -> Result<Command> + Send>),
}

enum Part {
    Step(usize),
    Replay(Arc<Replay>),
}

#[derive(Default)]
pub struct CommandList {
    steps: Vec<Step>,
    /// Empty until the steps have been recorded.
    parts: Vec<Part>,
    /// The steps in those parts' replays, and how long each takes.
    replayed: Vec<(usize, Duration)>,
    /// Both count from the last change.
    runs: u64,
    next_plain_run: u64,
}

impl Step {
    fn command(&self, queue: &Queue) -> Result<Command> {
        match self {
            Self::Launch(kernel, grid) => kernel.launch(queue, grid),
            Self::Other(make) => make(),
        }
    }
}

impl CommandList {
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
        self.start_over();
    }

    /// Runs that are already enqueued stay as they were.
    pub fn replace(&mut self, index: usize, step: Step) {
        self.steps[index] = step;
        self.start_over();
    }

    fn start_over(&mut self) {
        *self = Self { steps: std::mem::take(&mut self.steps), ..Self::default() };
    }

    /// One run of the list, for any queue of its context and device.
    pub fn command(&mut self, queue: &Queue) -> Result<Command> {
        let command = if self.runs == self.next_plain_run {
            self.forget_recording(queue);
            self.next_plain_run = self.runs.max(1) * PLAIN_RUN_FACTOR;
            in_order(self.steps.iter().map(|step| step.command(queue)))
        } else if self.parts.is_empty() {
            self.record(queue)
        } else {
            in_order(self.parts.iter().map(|part| match part {
                Part::Step(index) => self.steps[*index].command(queue),
                Part::Replay(replay) => Ok(replay.command()),
            }))
        };
        self.runs += 1;
        command
    }

    fn forget_recording(&mut self, queue: &Queue) {
        self.parts.clear();
        let replays = self.runs - self.runs / PLAIN_RUN_FACTOR;
        for (index, expected) in self.replayed.drain(..) {
            if let Step::Launch(kernel, _) = &self.steps[index] {
                kernel.count_work(queue.device(), expected.mul_f64(replays as f64));
            }
        }
    }

    /// Sets the parts, and gives their first run.
    fn record(&mut self, queue: &Queue) -> Result<Command> {
        let engine = queue.engine();
        let (mut parts, mut commands, mut replayed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut launches, mut length) = (Vec::<Launch>::new(), Duration::ZERO);
        for (index, step) in self.steps.iter().enumerate() {
            let other = match step.command(queue)? {
                Command::Launch(launch) if Replay::can_hold(engine, &launch) => {
                    length += launch.dispatches[0].expected;
                    replayed.push((index, launch.dispatches[0].expected));
                    launches.push(launch);
                    None
                }
                command => Some(command),
            };
            let ends_replay = other.is_some() || length >= LONGEST_REPLAY || index + 1 == self.steps.len();
            if ends_replay && !launches.is_empty() {
                let replay = Replay::record(engine, &std::mem::take(&mut launches))?;
                commands.push(replay.command());
                parts.push(Part::Replay(replay));
                length = Duration::ZERO;
            }
            parts.extend(other.is_some().then_some(Part::Step(index)));
            commands.extend(other);
        }
        (self.parts, self.replayed) = (parts, replayed);
        in_order(commands.into_iter().map(Ok))
    }
}

fn in_order(mut commands: impl ExactSizeIterator<Item = Result<Command>>) -> Result<Command> {
    match commands.len() {
        0 | 1 => commands.next().unwrap_or(Ok(Command::Marker)),
        _ => commands.collect::<Result<_>>().map(Command::Sequence),
    }
}
