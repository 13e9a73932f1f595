//! Device-side enqueue. A kernel from the host and all that it enqueues are a family, and one command of its queue.
//!
//! The family runs in rounds: the host launches what is ready, waits, and reads what those kernels have enqueued. A
//! child thus starts after its parent has ended, which all three enqueue flags allow.

mod mailbox;
mod tree;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use trefoil_protocol::Access;
use trefoil_protocol::enqueue::TIMES_BLOCK;

pub(crate) use self::mailbox::Mailbox;
use self::mailbox::{BlockCall, overwritten};
use self::tree::Tree;
use crate::kernel::{Args, Slot, State};
use crate::launch::Planner;
use crate::memory::Use;
use crate::queue::{Command, Enqueue, Event, Queue, QueueProperties};
use crate::{Arg, Context, DeviceKernel, Grid, Result};

/// What tells a launch that it is one of a family.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub mailbox: &'a Mailbox,
    pub number: u32,
}

struct Family {
    mailbox: Mailbox,
    runner: Arc<Queue>,
    /// All that the first kernel could reach, and so may have passed on.
    uses: Vec<Use>,
}

/// The command for a kernel that may enqueue others. It takes no memory for queues until its turn has come.
pub(crate) fn command(kernel: &DeviceKernel, args: &Args, grid: Grid, uses: &[Use], queue: &Queue) -> Command {
    let (context, default) = (queue.context().clone(), queue.context().default_queue(queue.device()));
    let uses = uses.iter().map(|it| Use::new(it.resource.clone(), Access::all())).collect();
    let (kernel, args) = (kernel.sibling(kernel.code.clone()), args.clone());
    Command::Host(Box::new(move || {
        let outcome = Family::new(&context, &kernel, &args, default, uses).and_then(|it| it.run(&kernel, args, &grid));
        outcome.inspect_err(|error| context.report(error))
    }))
}

impl Family {
    fn new(
        context: &Arc<Context>,
        kernel: &DeviceKernel,
        args: &Args,
        default: Option<Arc<Queue>>,
        uses: Vec<Use>,
    ) -> Result<Self> {
        let device = kernel.code.device;
        let as_queue = |slot: &Slot| if let Slot::Queue(queue) = slot { Some(queue.clone()) } else { None };
        let queues: Vec<_> = args.slots.iter().filter_map(as_queue).collect();
        let mailbox = Mailbox::new(device, &queues, default.as_ref())?;
        let runner = match default.into_iter().chain(queues).find(|queue| queue.device() == device) {
            Some(queue) => queue,
            None => Queue::new(context.clone(), device, QueueProperties { profiling: true, ..Default::default() })?,
        };
        Ok(Self { mailbox, runner, uses })
    }

    fn run(&self, first: &DeviceKernel, args: Args, grid: &Grid) -> Result<()> {
        let mut blocks = Blocks { first, states: FxHashMap::default() };
        let outcome = self.run_rounds(&mut blocks, args, grid);
        // The mailbox must outlive the kernels, also after an error.
        outcome.and(self.runner.finish())
    }

    fn run_rounds(&self, blocks: &mut Blocks<'_>, args: Args, grid: &Grid) -> Result<()> {
        let mut state = State { args, planner: Planner::default() };
        self.launch(blocks.first, &mut state, grid, 0, false)?;
        state.planner.retire(std::slice::from_ref(blocks.first));

        let (mut tree, mut running) = (Tree::new(), vec![0]);
        while !running.is_empty() {
            self.runner.finish()?;
            tree.events = self.mailbox.events();
            self.mailbox.take_letters()?.into_iter().try_for_each(|letter| tree.add(letter))?;
            running.drain(..).for_each(|command| tree.end(command, 0));
            let (ready, times) = (tree.take_ready(), tree.take_times());
            self.mailbox.set_events(&tree.events);

            // A block that waited for an event may read its times.
            for literal in times {
                let call = blocks.storing(literal)?;
                let (kernel, state) = blocks.prepare(&call)?;
                self.launch(kernel, state, &call.grid, 0, false)?;
            }
            for (command, call) in ready {
                let (kernel, state) = blocks.prepare(&call)?;
                let launch = self.launch(kernel, state, &call.grid, command, tree.has_event(command))?;
                tree.note_launch(command, launch);
                running.push(command);
            }
        }
        tree.outcome()
    }

    fn launch(
        &self,
        kernel: &DeviceKernel,
        state: &mut State,
        grid: &Grid,
        number: usize,
        want_event: bool,
    ) -> Result<Option<Arc<Event>>> {
        let member = Member { mailbox: &self.mailbox, number: number as u32 };
        let mut command = kernel.launch(state, &self.runner, grid, Some(member))?;
        let slices = match &mut command {
            Command::Sequence(slices) => &mut slices[..],
            whole => std::slice::from_mut(whole),
        };
        for slice in slices {
            if let Command::Launch(launch) = slice {
                launch.uses.extend(self.uses.iter().cloned());
            }
        }
        self.runner.enqueue(command, Enqueue { want_event, ..Enqueue::default() })
    }
}

/// The kernels of the program's blocks, made as they are first called.
struct Blocks<'a> {
    first: &'a DeviceKernel,
    states: FxHashMap<usize, (DeviceKernel, State)>,
}

impl Blocks<'_> {
    fn storing(&self, times: [u64; 3]) -> Result<BlockCall> {
        let block = self.first.executable.built.blocks().iter().position(|code| code.info.name == TIMES_BLOCK);
        Ok(BlockCall {
            block: block.ok_or_else(overwritten)?,
            grid: Grid { dimensions: 1, offset: [0; 3], size: [1; 3], block: None },
            literal: bytemuck::bytes_of(&times).to_vec(),
            local_bytes: Vec::new(),
        })
    }

    fn prepare(&mut self, call: &BlockCall) -> Result<(&DeviceKernel, &mut State)> {
        let code = self.first.executable.built.blocks().get(call.block).ok_or_else(overwritten)?;
        let (kernel, state) = self.states.entry(call.block).or_insert_with(|| {
            let state = State { args: Args::new(code.info.args.len()), planner: Planner::default() };
            (self.first.sibling(code.clone()), state)
        });
        let locals = call.local_bytes.iter().map(|&bytes| Arg::Local(bytes as usize));
        for (index, (arg, info)) in
            [Arg::Value(&call.literal)].into_iter().chain(locals).zip(&code.info.args).enumerate()
        {
            state.args.set(index, info.kind, arg)?;
        }
        Ok((kernel, state))
    }
}

impl Drop for Blocks<'_> {
    fn drop(&mut self) {
        self.states.values_mut().for_each(|(kernel, state)| state.planner.retire(std::slice::from_ref(kernel)));
    }
}
