//! Which of a family's commands may start, and which have completed. One completes after all that it enqueued.

use std::sync::Arc;

use trefoil_pipe::host_time_ns;
use trefoil_protocol::enqueue::Event as DeviceEvent;

use super::mailbox::{BlockCall, Letter, overwritten};
use crate::queue::Event;
use crate::{Code, Result, ensure};

/// The kernel from the host is command 0.
pub(super) struct Tree {
    commands: Vec<Node>,
    waiting: Vec<(usize, Letter)>,
    /// The mailbox's events, as read after the last round.
    pub events: Vec<DeviceEvent>,
}

#[derive(Default)]
struct Node {
    parent: Option<usize>,
    /// The children that have not completed, and the command itself until it has run.
    open: usize,
    /// Negative if the command or a descendant was terminated.
    status: i32,
    event: Option<usize>,
    launch: Option<Arc<Event>>,
}

impl Tree {
    pub fn new() -> Self {
        let commands = vec![Node { open: 1, ..Node::default() }];
        Self { commands, waiting: Vec::new(), events: Vec::new() }
    }

    pub fn add(&mut self, letter: Letter) -> Result<()> {
        let has_known_events = letter.event.iter().chain(&letter.waits).all(|&event| event < self.events.len());
        let parent = self.commands.get_mut(letter.sender).filter(|parent| parent.open > 0);
        parent.filter(|_| has_known_events).ok_or_else(overwritten)?.open += 1;
        self.commands.push(Node { parent: Some(letter.sender), open: 1, event: letter.event, ..Node::default() });
        self.waiting.push((self.commands.len() - 1, letter));
        Ok(())
    }

    /// Only the times of a command with an event can be asked for.
    pub fn has_event(&self, command: usize) -> bool {
        self.commands[command].event.is_some()
    }

    pub fn note_launch(&mut self, command: usize, launch: Option<Arc<Event>>) {
        self.commands[command].launch = launch;
    }

    /// A command has run, or with a negative status never will.
    pub fn end(&mut self, command: usize, mut status: i32) {
        let mut next = Some(command);
        while let Some(index) = next {
            let node = &mut self.commands[index];
            status = status.min(node.status);
            (node.open, node.status) = (node.open - 1, status);
            if node.open > 0 {
                return;
            }
            next = node.parent;
            let Some(event) = node.event else { continue };
            let profile = node.launch.take().and_then(|launch| launch.profile()).unwrap_or_default();
            let completed = if index == command { profile.ended } else { host_time_ns().max(profile.ended) };
            self.events[event].times = [profile.ended, completed].map(|time| (time - profile.started).max(1));
            self.events[event].status = status;
            release(&mut self.events[event]);
        }
    }

    /// Takes the blocks whose wait lists have completed. Markers, and commands whose wait lists failed, end here.
    pub fn take_ready(&mut self) -> Vec<(usize, BlockCall)> {
        let mut ready = Vec::new();
        loop {
            let (before, blocks_before) = (self.waiting.len(), ready.len());
            for (command, letter) in std::mem::take(&mut self.waiting) {
                let statuses = || letter.waits.iter().map(|&event| self.events[event].status);
                let has_failed = statuses().any(|status| status < 0);
                if !has_failed && statuses().any(|status| status > 0) {
                    self.waiting.push((command, letter));
                    continue;
                }
                letter.waits.iter().for_each(|&event| release(&mut self.events[event]));
                match letter.call {
                    _ if has_failed => self.end(command, Code::ExecStatusErrorForEventsInWaitList as i32),
                    Some(call) => ready.push((command, call)),
                    None => self.end(command, 0),
                }
            }
            if before - self.waiting.len() == ready.len() - blocks_before {
                return ready;
            }
        }
    }

    /// Takes the times that kernels asked for and that are known by now, each after its address.
    pub fn take_times(&mut self) -> Vec<[u64; 3]> {
        let due = self.events.iter_mut().filter(|event| event.wanted_at != 0 && event.status <= 0);
        let take = |event: &mut DeviceEvent| {
            release(event);
            [std::mem::take(&mut event.wanted_at), event.times[0], event.times[1]]
        };
        due.map(take).collect()
    }

    /// How the family has done, once nothing more can start.
    pub fn outcome(&self) -> Result<()> {
        let (stuck, status) = (self.waiting.len(), self.commands[0].status);
        ensure!(
            stuck == 0,
            OutOfResources,
            "{stuck} commands on the device wait for events that nothing will complete"
        );
        ensure!(status == 0, OutOfResources, "a command on the device was terminated, with status {status}");
        Ok(())
    }
}

fn release(event: &mut DeviceEvent) {
    event.references = event.references.saturating_sub(1);
}
