//! From a kernel and a grid to a command that has captured the arguments. Once a kernel has been launched alike
//! before, this takes no lock but the kernel's own and allocates nothing.

mod block;
mod cut;
mod pace;
mod plan;
mod scratch;

use std::sync::{Arc, Weak};
use std::time::Duration;

use smallvec::{SmallVec, smallvec};
use trefoil_pipe::DeviceKind;
use trefoil_protocol::image::Handle;
use trefoil_protocol::{Access, ArgKind, Input, KernelInfo};

use self::block::volume;
use self::cut::Groups;
pub(crate) use self::pace::Pace;
use self::plan::Plan;
pub(crate) use self::plan::Planner;
pub(crate) use self::scratch::Scratch;
use crate::family::{self, Member};
use crate::kernel::{Args, Slot, State};
use crate::memory::{Block, Buffer, Use};
use crate::printf::PrintfBuffer;
use crate::queue::{Command, Dispatch, Enqueue, Event, Launch, Queue};
use crate::{Device, DeviceKernel, Kernel, Result, ensure, fail};

/// A desktop's watchdog times each submission, so a GPU gets a long grid in slices that take about this long.
const SLICE_TIME: Duration = Duration::from_millis(50);
/// Smaller slices would leave a GPU's units idle.
const LEAST_SLICE_ITEMS: usize = 1 << 18;
/// A kernel with a loop may take any time, so its first launch is cut into this many slices.
const CAUTIOUS_SLICES: u32 = 16;
const MAX_DISPATCHES: usize = 1 << 20;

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
        queue.enqueue(self.launch(queue, grid)?, how)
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
        let plan = planner.plan(kernel, args, grid)?;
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
        let inputs = capture(plan, args, info, device, grid, (printf.as_ref(), member, &scratch), &mut launch)?;
        if plan.enqueues && member.is_none() {
            return Ok(family::command(kernel, args, *grid, &launch.uses, queue));
        }
        if let Some(printf) = printf {
            printf.attach(&mut launch, shader.clone());
        }

        let expected = pace.expected(device, info, grid.size);
        let is_unknown = number == 1 && info.cost.is_none() && volume(grid.size) > LEAST_SLICE_ITEMS;
        let feared = if is_unknown { expected.max(SLICE_TIME * CAUTIOUS_SLICES) } else { expected };
        dispatch(plan, device, grid, inputs, feared, room.unwrap_or(usize::MAX), &mut launch)?;
        planner.count(&kernel.code, expected);
        Ok(if scratch.is_some() && launch.dispatches.len() > 1 {
            scratch::one_by_one(launch)
        } else {
            Command::Launch(launch)
        })
    }
}

type Inputs = SmallVec<[u8; 128]>;

/// Fills the launch block, as for a dispatch that starts at the first group, and lists the memory that is used.
fn capture(
    plan: &Plan,
    args: &Args,
    info: &KernelInfo,
    device: &Device,
    grid: &Grid,
    (printf, member, scratch): (Option<&PrintfBuffer>, Option<Member<'_>>, &Option<Arc<Block>>),
    launch: &mut Launch,
) -> Result<Inputs> {
    let (shader, engine) = (&plan.variant.shader, device.engine()?);
    let mut inputs: Inputs = smallvec![0; shader.input_bytes as usize];
    for &(input, offset) in &shader.inputs {
        let field = &mut inputs[offset as usize..];
        let mut own = |block: &Option<Arc<Block>>, access| {
            launch.uses.extend(block.clone().map(|block| Use::new(block, access)));
            block.as_ref().map_or(0, |block| block.address())
        };
        match input {
            Input::Arg(index) => match &args.slots[index as usize] {
                Slot::Value(bytes) => field[..bytes.len()].copy_from_slice(bytes),
                Slot::Buffer(buffer) => {
                    let access = shader.arg_access[index as usize];
                    let Some(buffer) = buffer.upgrade() else {
                        fail!(InvalidKernelArgs, "the buffer in argument {index} of `{}` has been released", info.name);
                    };
                    put_u64(field, buffer.address(engine)?);
                    launch.uses.push(Use::new(buffer, access));
                }
                Slot::Image(image) => {
                    let (Some(image), ArgKind::Image { access, .. }) =
                        (image.upgrade(), info.args[index as usize].kind)
                    else {
                        fail!(InvalidKernelArgs, "the image in argument {index} of `{}` has been released", info.name);
                    };
                    let (handle, uses) = image.bind(device, access)?;
                    field[..Handle::BYTES].copy_from_slice(&handle.to_bytes());
                    launch.uses.extend(uses);
                }
                Slot::Address(address, buffers) => {
                    put_u64(field, *address);
                    launch.uses.extend(uses_of(buffers, shader.arg_access[index as usize]));
                }
                Slot::Local(_) => {
                    put_u32(field, plan.local_offsets.iter().find(|local| local.0 == index).map_or(0, |local| local.1));
                }
                Slot::Queue(queue) => put_u64(field, member.map_or(0, |it| it.mailbox.queue_address(queue))),
                Slot::NullBuffer | Slot::Unset => {}
            },
            Input::WorkDim => put_u32(field, grid.dimensions.into()),
            Input::GlobalOffset(axis) => put_u64(field, grid.offset[axis as usize] as u64),
            Input::GlobalSize(axis) => put_u64(field, grid.size[axis as usize] as u64),
            Input::GroupCount(axis) => put_u64(field, plan.group_count[axis as usize] as u64),
            Input::FirstGroup(_) => {}
            Input::GroupRun => put_u32(field, plan.group_run as u32),
            Input::EnqueuedLocalSize(axis) => put_u32(field, plan.block[axis as usize] as u32),
            Input::Constants => put_u64(field, own(&plan.constants, Access::READ)),
            Input::Variables => put_u64(field, own(&plan.variables, Access::all())),
            Input::Printf => put_u64(field, printf.map_or(0, PrintfBuffer::address)),
            Input::Scratch(_) => put_u64(field, own(scratch, Access::all())),
            Input::Mailbox => put_u64(field, member.map_or(0, |it| it.mailbox.address())),
            Input::LaunchNumber => put_u32(field, member.map_or(0, |it| it.number)),
        }
    }
    launch.uses.extend(uses_of(&args.indirect, shader.other_access));
    Ok(inputs)
}

/// A pointer into memory that has been freed is harmless as long as the kernel does not follow it.
fn uses_of(buffers: &[Weak<Buffer>], access: Access) -> impl Iterator<Item = Use> {
    buffers.iter().filter_map(Weak::upgrade).map(move |buffer| Use::new(buffer, access))
}

fn put_u32(field: &mut [u8], value: u32) {
    field[..4].copy_from_slice(&value.to_le_bytes());
}

fn put_u64(field: &mut [u8], value: u64) {
    field[..8].copy_from_slice(&value.to_le_bytes());
}

/// Adds dispatches that are within the device's limits, and on a GPU short enough for its watchdog. Each
/// has at most `room` groups.
fn dispatch(
    plan: &Plan,
    device: &Device,
    grid: &Grid,
    inputs: Inputs,
    time: Duration,
    room: usize,
    launch: &mut Launch,
) -> Result<()> {
    let limits = device.caps().max_groups;
    let is_long = time > 2 * SLICE_TIME && device.caps().kind != DeviceKind::Cpu;
    if let ([(pipeline, Groups { first: [0, 0, 0], count })], false) = (&plan.parts[..], is_long) {
        if (0..3).all(|axis| count[axis] <= limits[axis] as usize) && volume(*count) <= room {
            let groups = count.map(|count| count as u32);
            launch.dispatches.push(Dispatch { pipeline: pipeline.clone(), groups, inputs, expected: time });
            return Ok(());
        }
    }

    let all_groups = volume(plan.group_count) as f64 / plan.group_run as f64;
    let share = SLICE_TIME.div_duration_f64(time).max(LEAST_SLICE_ITEMS as f64 / volume(grid.size) as f64);
    let most_groups = if is_long { (all_groups * share.max(2.0 / MAX_DISPATCHES as f64)) as usize } else { usize::MAX };
    for (pipeline, groups) in &plan.parts {
        let piece = groups.piece(limits, most_groups.min(room));
        let count = volume(groups.piece_counts(piece));
        ensure!(
            count <= MAX_DISPATCHES,
            OutOfResources,
            "the grid takes {count} dispatches; the limit is {MAX_DISPATCHES}"
        );
        for Groups { first, count } in groups.pieces(piece) {
            let mut inputs = inputs.clone();
            for &(input, offset) in &plan.variant.shader.inputs {
                if let Input::FirstGroup(axis) = input {
                    put_u64(&mut inputs[offset as usize..], first[axis as usize] as u64);
                }
            }
            let (groups, expected) = (count.map(|count| count as u32), time.mul_f64(volume(count) as f64 / all_groups));
            launch.dispatches.push(Dispatch { pipeline: pipeline.clone(), groups, inputs, expected });
        }
    }
    Ok(())
}
