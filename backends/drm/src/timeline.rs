//! A stream's progress.
//!
//! The GPU writes each batch's serial to a page of host memory, so a wait can spin without a system call. It also
//! does so when the kernel has killed the batch's waves, which only the kernel's own fence tells. So a batch has
//! completed when that has signalled without an error, as have those of the batches that it waited for.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use smallvec::SmallVec;
use trefoil_pipe::{Result, Serial, Timeline, host_time_ns};

use crate::abi;
use crate::context::{Context, Submission, Syncobj};
use crate::device::Shared;
use crate::memory::Object;

/// The kernel forgets a context's older fences, and holds a submission up until the oldest has signalled.
const REMEMBERED_FENCES: Serial = 32;

/// Batches of other streams.
pub(crate) type Awaited = SmallVec<[(Arc<dyn Timeline>, Serial); 2]>;

pub(crate) struct DrmTimeline {
    context: Context,
    syncobj: Syncobj,
    user_fence: Object,
    confirmed: AtomicU64,
    /// What the batches past that one wait for, oldest first.
    awaited: Mutex<VecDeque<(Serial, Awaited)>>,
}

impl DrmTimeline {
    fn of(timeline: &dyn Timeline) -> &Self {
        timeline.as_any().downcast_ref().expect("the timeline belongs to another backend")
    }

    pub(crate) fn new(shared: &Arc<Shared>) -> Result<Self> {
        let user_fence = Object::new(shared, size_of::<Serial>() as u64, abi::AMDGPU_GEM_DOMAIN_GTT, 0)?;
        user_fence.map_for_host()?;
        user_fence.range.write(0, &[0; size_of::<Serial>()]);
        let (context, syncobj) = (Context::new(shared)?, Syncobj::new(shared)?);
        Ok(Self { context, syncobj, user_fence, confirmed: 0.into(), awaited: Mutex::default() })
    }

    pub(crate) fn submit(&self, serial: Serial, buffers: &[abi::IndirectBuffer], awaited: Awaited) -> Result<()> {
        self.wait(serial.saturating_sub(REMEMBERED_FENCES), Duration::MAX)?;
        let point = |(timeline, serial): &(Arc<dyn Timeline>, _)| Self::of(&**timeline).syncobj.point(*serial);
        let waits: SmallVec<[_; 2]> = awaited.iter().filter(|(_, serial)| *serial > 0).map(point).collect();
        if !awaited.is_empty() {
            self.awaited.lock().push_back((serial, awaited));
        }
        let fence = abi::UserFence { handle: self.user_fence.handle.number, offset: 0 };
        self.context.submit(&Submission { buffers, waits: &waits, signal: self.syncobj.point(serial), fence })
    }

    /// The last batch that has been seen to complete.
    pub(crate) fn seen(&self) -> Serial {
        self.confirmed.load(Ordering::Acquire)
    }

    fn written(&self) -> Serial {
        // SAFETY: the page is mapped while the timeline lives, and the GPU writes the serial in one piece.
        unsafe { AtomicU64::from_ptr(self.user_fence.range.as_ptr().cast()) }.load(Ordering::Acquire)
    }

    /// Asks the kernel about each batch up to this one, and tells whether all have completed.
    fn confirm(&self, last: Serial) -> Result<bool> {
        for serial in self.seen() + 1..=last {
            if !self.context.has_run(serial)? {
                return Ok(false);
            }
            // No lock is held meanwhile, since two streams may wait for each other in turn.
            let awaited = self.awaited.lock().iter().find(|(waiter, _)| *waiter == serial).map(|it| it.1.clone());
            for (timeline, serial) in awaited.iter().flatten() {
                Self::of(&**timeline).confirm(*serial)?;
            }
            self.confirmed.fetch_max(serial, Ordering::AcqRel);
            if awaited.is_some() {
                self.awaited.lock().retain(|(waiter, _)| *waiter > serial);
            }
        }
        Ok(true)
    }

    /// Sleeps until a batch has ended in any way, and lets go of other timelines, which may hold this one.
    pub(crate) fn close(&self, last: Serial) {
        drop(self.wait(last, Duration::MAX));
        self.awaited.lock().clear();
    }
}

impl Timeline for DrmTimeline {
    fn completed(&self) -> Serial {
        // A wait reports any error.
        drop(self.confirm(self.written()));
        self.seen()
    }

    fn wait(&self, serial: Serial, timeout: Duration) -> Result<bool> {
        if self.seen() >= serial {
            return Ok(true);
        }
        let deadline_ns = (timeout.as_nanos() + u128::from(host_time_ns())).try_into().unwrap_or(i64::MAX);
        Ok(self.syncobj.wait(serial, deadline_ns)? && self.confirm(serial)?)
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}
