//! Command submission: from an ioctl's chunks to a job.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::contexts::{self, QueueName};
use super::scheduler::{self, Fence, Job};
use super::syncobjs::{self, Fences, Syncobj};
use super::user::{self, Argument, PAGE};
use super::{Buffer, Call, Refusal, Result};
use crate::gpu::{Ib, View, Work};
use crate::report::{count, fault};

pub const MOST_IBS: usize = 125;

plain! {
    struct Submission {
        context: u32,
        list: u32,
        chunk_count: u32,
        flags: u32,
        chunks: u64,
    }
    struct Chunk {
        kind: u32,
        dwords: u32,
        data: u64,
    }
    struct IbChunk {
        padding: u32,
        flags: u32,
        address: u64,
        bytes: u32,
        queue: QueueName,
    }
    struct Dependency {
        queue: QueueName,
        context: u32,
        sequence: u64,
    }
    struct Point {
        handle: u32,
        flags: u32,
        point: u64,
    }
    struct List {
        operation: u32,
        handle: u32,
        count: u32,
        stride: u32,
        entries: u64,
    }
}

/// What the chunks of a submission say.
#[derive(Default)]
struct Parsed {
    ibs: Vec<IbChunk>,
    list: Option<Vec<Arc<Buffer>>>,
    user_fence: Option<(Arc<Buffer>, usize)>,
    dependencies: Fences,
    signals: Option<Vec<(Arc<Syncobj>, u64)>>,
}

fn all<T: Pod>(data: &[u8]) -> impl Iterator<Item = T> {
    data.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

fn first<T: Pod>(data: &[u8]) -> Result<T> {
    let reason = || format!("a chunk has {} bytes, and needs {}", data.len(), size_of::<T>());
    all(data).next().ok_or_else(|| Refusal::new(libc::EINVAL, reason()))
}

impl Parsed {
    fn add(&mut self, call: &mut Call, context: u32, kind: u32, data: &[u8]) -> Result {
        match kind {
            1 /* IB */ => {
                let ib: IbChunk = first(data)?;
                contexts::queue(call, context, ib.queue)?;
                require!(self.ibs.len() < MOST_IBS, EINVAL, "there are more than {MOST_IBS} IBs");
                require!(ib.bytes / 4 < 1 << 20, EINVAL, "an IB has {} dwords, and the limit is 0xfffff", ib.bytes / 4);
                self.ibs.push(ib);
            }
            2 /* FENCE */ => {
                let [handle, offset]: [u32; 2] = first(data)?;
                let buffer = call.file().buffers.get(handle, libc::EINVAL)?;
                require!(self.user_fence.is_none(), EINVAL, "there are two user fences");
                require!(buffer.can_hold_a_fence(), EINVAL, "a user fence's buffer must be one page of GTT");
                require!(u64::from(offset) <= PAGE - 8, EINVAL, "the user fence is at the offset {offset}");
                if offset % 8 != 0 {
                    fault(format_args!("the user fence's offset {offset} is not a multiple of 8"));
                }
                self.user_fence = Some((buffer.clone(), offset as usize));
            }
            3 /* DEPENDENCIES */ => {
                for Dependency { queue, context, sequence } in all(data) {
                    self.dependencies.extend(contexts::queue(call, context, queue)?.fence(sequence)?);
                }
            }
            4 /* SYNCOBJ_IN */ => {
                for handle in all(data) {
                    self.dependencies.extend(syncobjs::find(call, handle, 0, 0)?);
                }
            }
            5 /* SYNCOBJ_OUT */ => self.signal(call, all(data).map(|handle| Point { handle, ..Point::default() }))?,
            6 /* BO_HANDLES */ => {
                require!(self.list.is_none(), EINVAL, "there are two buffer lists");
                self.list = Some(read_list(call, first(data)?)?);
            }
            8 /* SYNCOBJ_TIMELINE_WAIT */ => {
                for Point { handle, flags, point } in all(data) {
                    self.dependencies.extend(syncobjs::find(call, handle, point, flags)?);
                }
            }
            9 /* SYNCOBJ_TIMELINE_SIGNAL */ => self.signal(call, all(data))?,
            7 | 10 => fault(format_args!("the chunk {kind} is not simulated")),
            _ => return Err(Refusal::new(libc::EINVAL, format!("a chunk's kind is {kind}"))),
        }
        Ok(())
    }

    fn signal(&mut self, call: &mut Call, points: impl Iterator<Item = Point>) -> Result {
        require!(self.signals.is_none(), EINVAL, "there are two chunks of syncobjs to signal");
        let syncobjs = &mut call.file().syncobjs;
        let look_up = |point: Point| Ok((syncobjs.get(point.handle, libc::EINVAL)?.clone(), point.point));
        self.signals = Some(points.map(look_up).collect::<Result<_>>()?);
        Ok(())
    }
}

pub(super) fn submit(call: &mut Call, argument: &mut Argument) -> Result {
    const SECURE: u32 = 1 << 5;
    const EMIT_MEM_SYNC: u32 = 1 << 6;
    let request: Submission = argument.get();
    require!(request.chunk_count > 0, EINVAL, "there are no chunks");
    let context = call.file().contexts.get(request.context, libc::EINVAL)?;
    let (guilty, vram_losses) = (context.guilty.clone(), context.vram_losses);
    require!(!guilty.load(Relaxed), ECANCELED, "the context has caused a reset");
    require!(request.flags == 0, EINVAL, "the flags are {:#x}", request.flags);

    let mut parsed = Parsed::default();
    for address in user::read(request.chunks, request.chunk_count as usize)? {
        let chunk: Chunk = user::read(address, 1)?[0];
        parsed.add(call, request.context, chunk.kind, &user::read(chunk.data, chunk.dwords as usize * 4)?)?;
    }
    let Parsed { ibs, mut list, user_fence, dependencies, signals } = parsed;
    require!(!ibs.is_empty(), EINVAL, "there is no IB");
    require!(vram_losses == scheduler::vram_losses(), ECANCELED, "VRAM has been lost");
    if ibs.iter().any(|ib| ib.queue != ibs[0].queue || ib.flags & SECURE != 0) {
        fault("gangs and secure IBs are not simulated");
    }
    if request.list != 0 {
        require!(list.is_none(), EINVAL, "there are two buffer lists");
        list = Some(call.file().lists.get(request.list, libc::ENOENT)?.clone());
    }
    let list = list.unwrap_or_default();
    list.iter().try_for_each(|buffer| buffer.check_pages())?;
    while let Some(blocker) = contexts::queue(call, request.context, ibs[0].queue)?.blocker() {
        call.wait(u64::MAX, || blocker.is_signalled().then_some(()));
    }

    let view = View::new(call.file().space.clone(), list.iter().map(|buffer| buffer.id).collect());
    let queue = contexts::queue(call, request.context, ibs[0].queue)?;
    let sequence = queue.latest() + 1;
    let awaited = dependencies.iter().filter(|fence| queue.owns(fence)).map(|fence| fence.sequence);
    let work = Work {
        submission: count("submissions", 1),
        sequence,
        follows: awaited.fold(queue.finished(), u64::max),
        flushes_first: ibs[0].flags & EMIT_MEM_SYNC != 0,
        ibs: ibs.iter().map(|ib| Ib::new(&view, ib.address, ib.bytes / 4)).collect(),
        view,
    };
    let fence = Arc::new(Fence::new(sequence));
    for (syncobj, point) in signals.unwrap_or_default() {
        syncobj.attach(point, vec![fence.clone()]);
    }
    queue.push(Job { work, dependencies, fence, user_fence, guilty, vram_losses });
    argument.set(sequence)
}

fn read_list(call: &mut Call, list: List) -> Result<Vec<Arc<Buffer>>> {
    require!(list.count <= 128 << 10, EINVAL, "the list has {} buffers, and the limit is 131072", list.count);
    let stride = list.stride as usize;
    let entries: Vec<u8> = user::read(list.entries, list.count as usize * stride)?;
    let buffers = &mut call.file().buffers;
    let handle = |index: usize| Argument::new(entries[index * stride..][..stride].to_vec()).get();
    (0..list.count as usize).map(|index| buffers.get(handle(index), libc::ENOENT).cloned()).collect()
}

pub(super) fn operate_on_list(call: &mut Call, argument: &mut Argument) -> Result {
    let request: List = argument.get();
    let handle = match request.operation {
        0 /* CREATE */ => read_list(call, request).map(|list| call.file().lists.insert(list))?,
        // Destroying an unknown list is no error.
        1 /* DESTROY */ => call.file().lists.remove(request.handle).map_or(0, |_| 0),
        2 /* UPDATE */ => {
            *call.file().lists.get(request.handle, libc::ENOENT)? = read_list(call, request)?;
            request.handle
        }
        operation => return Err(Refusal::new(libc::EINVAL, format!("the operation is {operation}"))),
    };
    argument.replace(handle)
}
