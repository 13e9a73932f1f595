//! Contexts, and their queues.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::scheduler::{self, Fence, Job, Ring};
use super::user::Argument;
use super::{Call, Refusal, Result};
use crate::report::fault;

pub const GRAPHICS: u32 = 0;
pub const COMPUTE: u32 = 1;
pub const IP_KINDS: u32 = 10;
/// How many of a queue's jobs Linux remembers, and lets be unfinished.
const JOBS_KEPT: usize = 32;

pub(super) struct Context {
    /// The device's counts when the context was made.
    resets: u32,
    pub vram_losses: u32,
    pub guilty: Arc<AtomicBool>,
    queues: [Queue; 4],
}

#[derive(Default)]
pub(super) struct Queue {
    ring: Option<Ring>,
    /// The latest jobs' fences.
    fences: VecDeque<Arc<Fence>>,
}

impl Queue {
    /// The number of the latest job. They count from 1.
    pub fn latest(&self) -> u64 {
        self.fences.back().map_or(0, |fence| fence.sequence)
    }

    /// The latest job up to which all have finished.
    pub fn finished(&self) -> u64 {
        self.latest() - self.fences.iter().filter(|fence| !fence.is_signalled()).count() as u64
    }

    /// The job that must finish before another fits.
    pub fn blocker(&self) -> Option<Arc<Fence>> {
        self.fences.front().filter(|fence| self.fences.len() == JOBS_KEPT && !fence.is_signalled()).cloned()
    }

    /// None if the job is long finished.
    pub fn fence(&self, sequence: u64) -> Result<Option<Arc<Fence>>> {
        let sequence = if sequence == u64::MAX { self.latest() } else { sequence };
        require!(sequence <= self.latest(), EINVAL, "job {sequence} has not been submitted");
        Ok(self.fences.iter().find(|fence| fence.sequence == sequence).cloned())
    }

    pub fn owns(&self, fence: &Arc<Fence>) -> bool {
        self.fences.iter().any(|own| Arc::ptr_eq(own, fence))
    }

    pub fn push(&mut self, job: Job) {
        if self.fences.len() == JOBS_KEPT {
            self.fences.pop_front();
        }
        self.fences.push_back(job.fence.clone());
        self.ring.get_or_insert_with(Ring::start).push(job);
    }
}

/// A kind of block, its instance, and a ring.
pub(super) type QueueName = [u32; 3];

/// Finds a queue, which stays broken once a job of it has failed.
pub(super) fn queue(call: &mut Call, context: u32, name: QueueName) -> Result<&mut Queue> {
    let context = call.file().contexts.get(context, libc::EINVAL)?;
    if name == [GRAPHICS, 0, 0] {
        fault("the graphics ring is not simulated");
    }
    let [kind, instance, ring] = name;
    let exists = kind == COMPUTE && instance == 0 && (ring as usize) < context.queues.len();
    require!(exists, EINVAL, "there is no ring {ring} of instance {instance} of the block {kind}");
    let queue = &mut context.queues[ring as usize];
    queue.fences.iter().try_for_each(|fence| check_error(fence))?;
    Ok(queue)
}

fn check_error(fence: &Fence) -> Result {
    fence.error().map_or(Ok(()), |errno| Err(Refusal::new(errno, "a job of the queue has failed")))
}

plain! {
    struct Request {
        operation: u32,
        flags: u32,
        context: u32,
        priority: i32,
    }
    struct Wait {
        sequence: u64,
        deadline: u64,
        queue: QueueName,
        context: u32,
    }
}

pub(super) fn operate(call: &mut Call, argument: &mut Argument) -> Result {
    let Request { operation, flags, context, priority } = argument.get();
    require!(flags == 0 || operation == 6, EINVAL, "the flags are {flags:#x}");
    let contexts = &mut call.file().contexts;
    match operation {
        1 /* ALLOC_CTX */ => {
            require!(!matches!(priority, 512 | 1023), EACCES, "a high priority needs CAP_SYS_NICE");
            let (resets, vram_losses) = (scheduler::resets(), scheduler::vram_losses());
            argument.set(contexts.insert(Context { resets, vram_losses, guilty: Arc::default(), queues: Default::default() }))
        }
        2 /* FREE_CTX */ => contexts.remove(context).map(drop),
        4 /* QUERY_STATE2 */ => {
            let context = contexts.get(context, libc::EINVAL)?;
            let reset = u32::from(context.resets != scheduler::resets());
            let vram_lost = u32::from(context.vram_losses != scheduler::vram_losses());
            argument.set([reset | vram_lost << 1 | u32::from(context.guilty.load(Relaxed)) << 2, 0, 0])
        }
        5 /* GET_STABLE_PSTATE */ => contexts.get(context, libc::EINVAL).and_then(|_| argument.set(0u32)),
        3 | 6 => fault(format_args!("the context operation {operation} is not simulated")),
        _ => Err(Refusal::new(libc::EINVAL, format!("the operation is {operation}"))),
    }
}

pub(super) fn wait(call: &mut Call, argument: &mut Argument) -> Result {
    let request: Wait = argument.get();
    let Some(fence) = queue(call, request.context, request.queue)?.fence(request.sequence)? else {
        return argument.replace(0u64);
    };
    let busy = call.wait(request.deadline, || fence.is_signalled().then_some(())).is_none();
    check_error(&fence)?;
    argument.replace(u64::from(busy))
}
