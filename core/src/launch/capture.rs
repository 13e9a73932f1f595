//! Copies all that a kernel reads of its launch, so that nothing the application does afterwards changes it.

use std::sync::{Arc, Weak};

use smallvec::{SmallVec, smallvec};
use trefoil_protocol::image::Handle;
use trefoil_protocol::{Access, ArgKind, Input, KernelInfo, Shader};

use super::Grid;
use super::plan::Plan;
use crate::family::Member;
use crate::kernel::{Args, Slot};
use crate::memory::{Arena, Block, Buffer, Use};
use crate::printf::PrintfBuffer;
use crate::queue::Launch;
use crate::{Device, Result, fail};

pub(super) type Inputs = SmallVec<[u8; 128]>;

/// What only some kernels need, and get anew for each launch.
pub(super) struct Lent<'a> {
    pub printf: Option<&'a PrintfBuffer>,
    pub member: Option<Member<'a>>,
    pub scratch: &'a Option<Arc<Block>>,
}

/// Fills the launch block, as for a dispatch that starts at the first group, and lists the memory that is used.
pub(super) fn capture(
    plan: &Plan,
    args: &Args,
    info: &KernelInfo,
    device: &Device,
    grid: &Grid,
    Lent { printf, member, scratch }: Lent<'_>,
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
            Input::ArenaStart => put_u64(field, Arena::get()?.start()),
            Input::ArenaTable => put_u64(field, own(&plan.arena_table, Access::empty())),
            Input::Printf => put_u64(field, printf.map_or(0, PrintfBuffer::address)),
            Input::Scratch(_) => put_u64(field, own(scratch, Access::all())),
            Input::Mailbox => put_u64(field, member.map_or(0, |it| it.mailbox.address())),
            Input::LaunchNumber => put_u32(field, member.map_or(0, |it| it.number)),
        }
    }
    launch.uses.extend(uses_of(&args.indirect, shader.other_access));
    launch.uses.extend(merely_named(args, shader));
    Ok(inputs)
}

/// Programs pass shared memory in an argument that is never used, to say that the kernel reaches it: through a pointer
/// from memory, or by running on from another part of its allocation.
fn merely_named<'a>(args: &'a Args, shader: &'a Shader) -> impl Iterator<Item = Use> + 'a {
    let unused = args.slots.iter().zip(&shader.arg_access).filter(|(_, access)| shader.other_access.contains(**access));
    let exposed = unused.flat_map(|(slot, _)| slot.buffers()).filter_map(Weak::upgrade).filter(|it| it.is_exposed());
    exposed.map(|buffer| Use::new(buffer, shader.arg_access.iter().fold(shader.other_access, |all, it| all | *it)))
}

/// A pointer into memory that has been freed is harmless as long as the kernel does not follow it.
fn uses_of(buffers: &[Weak<Buffer>], access: Access) -> impl Iterator<Item = Use> {
    buffers.iter().filter_map(Weak::upgrade).map(move |buffer| Use::new(buffer, access))
}

fn put_u32(field: &mut [u8], value: u32) {
    field[..4].copy_from_slice(&value.to_le_bytes());
}

pub(super) fn put_u64(field: &mut [u8], value: u64) {
    field[..8].copy_from_slice(&value.to_le_bytes());
}
