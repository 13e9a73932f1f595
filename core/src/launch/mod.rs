//! From a kernel and a grid to a command that has captured the arguments. Once a kernel has been launched alike
//! before, this takes no lock but the kernel's own and allocates nothing.

mod block;
mod capture;
mod cut;
mod dispatch;
mod first;
mod pace;
mod plan;
mod scratch;

use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use self::capture::{Lent, capture};
use self::dispatch::{dispatch, feared};
pub(crate) use self::first::FirstLaunch;
pub(crate) use self::pace::Pace;
pub(crate) use self::plan::Planner;
pub(crate) use self::scratch::Scratch;
use crate::family::{self, Member};
use crate::kernel::State;
use crate::printf::PrintfBuffer;
use crate::queue::{Command, Enqueue, Event, Launch, Queue};
use crate::{Device, DeviceKernel, Kernel, Result, fail};

/// A checked NDRange. Dimensions past `dimensions` have offset 0, size 1 and block 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub dimensions: u8,
    pub offset: [usize; 3],
    pub size: [usize; 3],
    /// `None` leaves the local size to the driver.
    pub block: Option<[usize; 3]>,
}

impl Kernel {
    /// The local size that a launch without one would show the kernel.
    pub fn suggested_block(&self, device: &Device, grid: &Grid) -> Result<[usize; 3]> {
        Ok(plan::visible_block(self.on(device)?.info(), device, grid))
    }

    pub fn enqueue(&self, queue: &Arc<Queue>, grid: &Grid, how: Enqueue<'_>) -> Result<Option<Arc<Event>>> {
        let (kernel, mut state) = (self.on(queue.device())?, self.state.lock());
        let is_first = !kernel.code.first_launch.is_over();
        let command = match is_first.then(|| first::in_background(kernel, &state.args, queue, grid)).flatten() {
            Some(late) => late,
            None => kernel.launch(&mut state, queue, grid, None)?,
        };
        drop(state);
        queue.enqueue(command, how)
    }

    /// Tells of repetitions of the last launch that the kernel did not see, which may earn a better variant.
    pub(crate) fn count_work(&self, device: &Device, work: Duration) {
        if let Ok(kernel) = self.on(device) {
            self.state.lock().planner.count(&kernel.code, work);
        }
    }

    /// The command that runs the kernel with its present arguments, to be enqueued on `queue`.
    pub fn launch(&self, queue: &Queue, grid: &Grid) -> Result<Command> {
        self.on(queue.device())?.launch(&mut self.state.lock(), queue, grid, None)
    }
}

impl DeviceKernel {
    pub(crate) fn launch(
        &self,
        State { args, planner }: &mut State,
        queue: &Queue,
        grid: &Grid,
        member: Option<Member<'_>>,
    ) -> Result<Command> {
        let (device, kernel, info) = (queue.device(), self, self.info());
        if let Some(index) = args.first_unset() {
            fail!(InvalidKernelArgs, "argument {index} of `{}` has not been set", info.name);
        }
        if grid.size.contains(&0) {
            return Ok(Command::Marker);
        }
        let plan = planner.plan(kernel, args, grid, queue.context().translates())?;
        let (shader, pace) = (&plan.variant.shader, &plan.variant.pace);
        let number = pace.count_launch();
        let mut launch = Launch {
            dispatches: SmallVec::new(),
            uses: SmallVec::new(),
            other_access: shader.other_access,
            after: None,
            timer: pace.timer(device, number, grid.size),
        };
        let printf = plan.prints.then(|| PrintfBuffer::new(queue)).transpose()?;
        let (scratch, room) = queue.scratch.take(plan, device)?.unzip();
        let lent = Lent { printf: printf.as_ref(), member, scratch: &scratch };
        let inputs = capture(plan, args, info, device, grid, lent, &mut launch)?;
        if plan.enqueues && member.is_none() {
            return Ok(family::command(kernel, args, *grid, &launch.uses, queue));
        }
        if let Some(printf) = printf {
            printf.attach(&mut launch, shader.clone());
        }

        let expected = pace.expected(device, info, grid.size);
        let time = if number == 1 && info.cost.is_none() { feared(expected, grid) } else { expected };
        dispatch(plan, device, grid, inputs, time, room.unwrap_or(usize::MAX), &mut launch)?;
        planner.count(&kernel.code, expected);
        Ok(if scratch.is_some() { scratch::one_by_one(launch) } else { Command::Launch(launch) })
    }
}
