//! Sync objects, binary and timeline.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::scheduler::Fence;
use super::user::{self, Argument};
use super::{Call, PROGRESS, Refusal, Result};
use crate::chip::monotonic_nanoseconds;

const WAIT_ALL: u32 = 1;
const WAIT_FOR_SUBMIT: u32 = 2;
const WAIT_AVAILABLE: u32 = 4;
const WAIT_DEADLINE: u32 = 8;

/// Fences that must all signal.
pub(super) type Fences = Vec<Arc<Fence>>;

fn signalled(fences: &Fences) -> bool {
    fences.iter().all(|fence| fence.is_signalled())
}

#[derive(Default)]
pub(super) struct Syncobj(Mutex<Chain>);

#[derive(Default)]
struct Chain {
    /// The last point known to have signalled, with all before it. A binary payload is the point 0.
    reached: Option<u64>,
    pending: VecDeque<(u64, Fences)>,
}

impl Chain {
    fn advance(&mut self) {
        while self.pending.front().is_some_and(|(_, fences)| signalled(fences)) {
            self.reached = self.pending.pop_front().map(|(point, _)| point);
        }
    }

    fn last(&self) -> Option<u64> {
        self.pending.back().map(|(point, _)| *point).or(self.reached)
    }
}

impl Syncobj {
    /// Adds a point to the timeline, or replaces everything if the point is 0.
    pub fn attach(&self, point: u64, fences: Fences) {
        let mut chain = self.0.lock();
        if point == 0 {
            *chain = Chain::default();
        }
        chain.advance();
        let point = point.max(chain.last().unwrap_or(0));
        chain.pending.push_back((point, fences));
        PROGRESS.notify_all();
    }

    /// What a point waits for, once it has been submitted. The point 0 stands for the latest.
    fn fences(&self, point: u64) -> Option<Fences> {
        let chain = self.0.lock();
        chain.last().filter(|&last| last >= point)?;
        let mut covered = chain.reached.unwrap_or(0);
        let needed =
            chain.pending.iter().take_while(|link| std::mem::replace(&mut covered, link.0) < point || point == 0);
        Some(needed.flat_map(|(_, fences)| fences.clone()).collect())
    }
}

/// The fences of a point, for a submission or a transfer.
pub(super) fn find(call: &mut Call, handle: u32, point: u64, flags: u32) -> Result<Fences> {
    let syncobj = call.file().syncobjs.get(handle, libc::ENOENT)?.clone();
    require!(flags & !WAIT_FOR_SUBMIT == 0, EINVAL, "the flags are {flags:#x}");
    let (deadline, errno) =
        if flags == 0 { (0, libc::EINVAL) } else { (monotonic_nanoseconds() + 5_000_000_000, libc::ETIME) };
    let fences = call.wait(deadline, || syncobj.fences(point));
    fences.ok_or_else(|| Refusal::new(errno, format!("point {point} of syncobj {handle} has not been submitted")))
}

plain! {
    struct Wait {
        handles: u64,
        deadline: i64,
        count: u32,
        flags: u32,
        first_signalled: u32,
        padding: u32,
    }
    struct TimelineWait {
        handles: u64,
        points: u64,
        deadline: i64,
        count: u32,
        flags: u32,
        first_signalled: u32,
        padding: u32,
    }
    struct Array {
        handles: u64,
        count: u32,
        padding: u32,
    }
    struct TimelineArray {
        handles: u64,
        points: u64,
        count: u32,
        flags: u32,
    }
    struct Transfer {
        source: u32,
        destination: u32,
        source_point: u64,
        destination_point: u64,
        flags: u32,
        padding: u32,
    }
}

pub(super) fn create(call: &mut Call, argument: &mut Argument) -> Result {
    let [_, flags]: [u32; 2] = argument.get();
    require!(flags <= 1, EINVAL, "the flags are {flags:#x}");
    let chain = Chain { reached: (flags == 1).then_some(0), ..Chain::default() };
    argument.set(call.file().syncobjs.insert(Arc::new(Syncobj(Mutex::new(chain)))))
}

pub(super) fn destroy(call: &mut Call, argument: &mut Argument) -> Result {
    let [handle, padding]: [u32; 2] = argument.get();
    require!(padding == 0, EINVAL, "the padding is not zero");
    call.file().syncobjs.remove(handle).map(drop)
}

/// Reads an array of handles, with their points. A null array of points is all zeros.
fn look_up(call: &mut Call, handles: u64, points: u64, count: u32) -> Result<Vec<(Arc<Syncobj>, u64)>> {
    require!(count > 0, EINVAL, "there are no handles");
    let handles = user::read(handles, count as usize)?;
    let points = if points == 0 { vec![0; handles.len()] } else { user::read(points, handles.len())? };
    let syncobjs = &mut call.file().syncobjs;
    handles
        .into_iter()
        .zip(points)
        .map(|(handle, point)| Ok((syncobjs.get(handle, libc::ENOENT)?.clone(), point)))
        .collect()
}

pub(super) fn wait(call: &mut Call, argument: &mut Argument) -> Result {
    let request @ Wait { handles, deadline, count, flags, .. } = argument.get();
    require!(flags & WAIT_AVAILABLE == 0, EINVAL, "WAIT_AVAILABLE is only for timelines");
    let first_signalled = await_points(call, TimelineWait { handles, deadline, count, flags, ..Default::default() })?;
    argument.set(Wait { first_signalled, ..request })
}

pub(super) fn wait_for_points(call: &mut Call, argument: &mut Argument) -> Result {
    let request = argument.get();
    argument.set(TimelineWait { first_signalled: await_points(call, request)?, ..request })
}

/// Returns the index of a point that has signalled. A fence that carries an error counts as signalled too.
fn await_points(call: &mut Call, request: TimelineWait) -> Result<u32> {
    let TimelineWait { handles, points, deadline, count, flags, .. } = request;
    require!(flags < 2 * WAIT_DEADLINE, EINVAL, "the flags are {flags:#x}");
    if count == 0 {
        return Ok(0);
    }
    let points = look_up(call, handles, points, count)?;
    let mut found: Vec<_> = points.iter().map(|(syncobj, point)| syncobj.fences(*point)).collect();
    let may_be_missing = flags & (WAIT_FOR_SUBMIT | WAIT_AVAILABLE) != 0;
    require!(may_be_missing || found.iter().all(Option::is_some), EINVAL, "a point has not been submitted");
    let is_done = |fences: &Option<Fences>| {
        fences.as_ref().is_some_and(|fences| flags & WAIT_AVAILABLE != 0 || signalled(fences))
    };
    let first = call.wait(deadline.max(0) as u64, || {
        for (fences, (syncobj, point)) in found.iter_mut().zip(&points).filter(|(fences, _)| fences.is_none()) {
            *fences = syncobj.fences(*point);
        }
        found.iter().position(is_done).filter(|_| flags & WAIT_ALL == 0 || found.iter().all(is_done))
    });
    first.map(|index| index as u32).ok_or_else(|| Refusal::new(libc::ETIME, "the deadline has passed"))
}

fn binary_array(call: &mut Call, argument: &mut Argument) -> Result<Vec<(Arc<Syncobj>, u64)>> {
    let Array { handles, count, padding } = argument.get();
    require!(padding == 0, EINVAL, "the padding is not zero");
    look_up(call, handles, 0, count)
}

pub(super) fn reset(call: &mut Call, argument: &mut Argument) -> Result {
    binary_array(call, argument)?.iter().for_each(|(syncobj, _)| *syncobj.0.lock() = Chain::default());
    Ok(())
}

pub(super) fn signal(call: &mut Call, argument: &mut Argument) -> Result {
    binary_array(call, argument)?.iter().for_each(|(syncobj, _)| syncobj.attach(0, Fences::new()));
    Ok(())
}

pub(super) fn signal_points(call: &mut Call, argument: &mut Argument) -> Result {
    let TimelineArray { handles, points, count, flags } = argument.get();
    require!(flags == 0, EINVAL, "the flags are {flags:#x}");
    look_up(call, handles, points, count)?.iter().for_each(|(syncobj, point)| syncobj.attach(*point, Fences::new()));
    Ok(())
}

pub(super) fn query(call: &mut Call, argument: &mut Argument) -> Result {
    const LAST_SUBMITTED: u32 = 1;
    let TimelineArray { handles, points, count, flags } = argument.get();
    require!(flags <= LAST_SUBMITTED, EINVAL, "the flags are {flags:#x}");
    let value = |(syncobj, _): &(Arc<Syncobj>, u64)| {
        let mut chain = syncobj.0.lock();
        chain.advance();
        if flags == LAST_SUBMITTED { chain.last() } else { chain.reached }.unwrap_or(0)
    };
    user::write(points, &look_up(call, handles, 0, count)?.iter().map(value).collect::<Vec<_>>())
}

pub(super) fn transfer(call: &mut Call, argument: &mut Argument) -> Result {
    let request: Transfer = argument.get();
    require!(request.padding == 0, EINVAL, "the padding is not zero");
    let destination = call.file().syncobjs.get(request.destination, libc::ENOENT)?.clone();
    destination.attach(request.destination_point, find(call, request.source, request.source_point, request.flags)?);
    Ok(())
}
