//! A stream's progress, in a timeline semaphore.
//!
//! A word of host memory that each batch writes last would be cheaper to read, but only a semaphore orders a batch's
//! other writes before the host's reads: on NVIDIA such a word overtakes the copies before it, despite a barrier.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ash::vk;
use parking_lot::Mutex;
use trefoil_pipe::{Error, Result, Serial, Timeline};

use crate::device::Shared;
use crate::error::During;

pub(crate) struct VulkanTimeline {
    pub(crate) semaphore: vk::Semaphore,
    /// The last serial that may have reached the device.
    pub(crate) started: AtomicU64,
    /// A value that the semaphore is known to have reached.
    signalled: AtomicU64,
    /// Of many threads that spin, one asks the driver.
    polling: Mutex<()>,
    shared: Arc<Shared>,
}

impl VulkanTimeline {
    pub(crate) fn of(timeline: &dyn Timeline) -> &Self {
        timeline.as_any().downcast_ref().expect("the timeline belongs to another backend")
    }

    pub(crate) fn new(shared: &Arc<Shared>) -> Result<Self> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the description is valid, and timeline semaphores are enabled.
        let semaphore = unsafe { shared.raw.create_semaphore(&info, None) }.during("vkCreateSemaphore")?;
        Ok(Self { semaphore, started: 0.into(), signalled: 0.into(), polling: Mutex::new(()), shared: shared.clone() })
    }

    fn poll(&self) {
        let _turn = self.polling.try_lock();
        // SAFETY: the semaphore is alive. If the device is lost, a wait reports that.
        let value = unsafe { self.shared.raw.get_semaphore_counter_value(self.semaphore) }.unwrap_or(0);
        if value > self.seen() && value <= self.started.load(Ordering::Acquire) {
            self.signalled.fetch_max(value, Ordering::AcqRel);
        }
    }

    /// The last batch that has been seen to complete.
    pub(crate) fn seen(&self) -> Serial {
        self.signalled.load(Ordering::Acquire)
    }
}

impl Timeline for VulkanTimeline {
    fn completed(&self) -> Serial {
        if self.seen() < self.started.load(Ordering::Acquire) && !self.polling.is_locked() {
            self.poll();
        }
        self.seen()
    }

    fn wait(&self, serial: Serial, timeout: Duration) -> Result<bool> {
        if self.seen() >= serial {
            return Ok(true);
        }
        let (semaphores, values) = ([self.semaphore], [serial]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is alive.
        match unsafe { self.shared.raw.wait_semaphores(&info, timeout.as_nanos().try_into().unwrap_or(u64::MAX)) } {
            Err(vk::Result::TIMEOUT) => return Ok(false),
            other => other.during("vkWaitSemaphores")?,
        }
        // A wait may succeed on a lost device, whose semaphores then give an error or a value that was never signalled.
        self.poll();
        if self.seen() < serial { Err(Error::DeviceLost) } else { Ok(true) }
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}

impl Drop for VulkanTimeline {
    fn drop(&mut self) {
        // SAFETY: its stream has waited for its last batch, and other streams hold the timelines that they wait for.
        unsafe { self.shared.raw.destroy_semaphore(self.semaphore, None) };
    }
}
