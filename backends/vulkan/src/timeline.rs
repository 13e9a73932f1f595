//! A stream's progress, kept twice: in a timeline semaphore to sleep on, and in a word of host memory to spin on.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use ash::vk;
use trefoil_pipe::{Error, HostRange, Memory, Placement, Result, Serial, Timeline};

use crate::device::Shared;
use crate::error::During;
use crate::memory::VulkanMemory;

pub(crate) struct VulkanTimeline {
    pub(crate) semaphore: vk::Semaphore,
    /// Each batch ends by writing the low half of its serial here.
    pub(crate) flag: VulkanMemory,
    flag_view: HostRange,
    /// The last serial that may have reached the device, which gives the flag's high half.
    pub(crate) started: AtomicU64,
    /// A value that the semaphore is known to have reached.
    signalled: AtomicU64,
    shared: Arc<Shared>,
}

impl VulkanTimeline {
    pub(crate) fn of(timeline: &dyn Timeline) -> &Self {
        timeline.as_any().downcast_ref().expect("the timeline belongs to another backend")
    }

    pub(crate) fn new(shared: &Arc<Shared>) -> Result<Self> {
        // A whole cache line, so that spinning disturbs nothing else.
        let flag = VulkanMemory::allocate(shared, 256, Placement::Host)?;
        let flag_view = flag.host().ok_or(Error::OutOfHostMemory)?;
        flag_view.write(0, &[0; 4]);
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the description is valid, and timeline semaphores are enabled.
        let semaphore = unsafe { shared.raw.create_semaphore(&info, None) }.during("vkCreateSemaphore")?;
        Ok(Self { semaphore, flag, flag_view, started: 0.into(), signalled: 0.into(), shared: shared.clone() })
    }

    /// Whether Vulkan too holds that this batch has completed, so that its command buffer may be reset.
    pub(crate) fn has_signalled(&self, serial: Serial) -> bool {
        if self.signalled.load(Ordering::Acquire) < serial && self.completed() >= serial {
            // SAFETY: the semaphore is alive.
            let value = unsafe { self.shared.raw.get_semaphore_counter_value(self.semaphore) };
            // A lost device may report any value.
            let value = value.unwrap_or(0).min(self.started.load(Ordering::Acquire));
            self.signalled.fetch_max(value, Ordering::AcqRel);
        }
        self.signalled.load(Ordering::Acquire) >= serial
    }

    /// Waits until the semaphore has caught up with the flag.
    pub(crate) fn settle(&self) {
        // This fails only on a lost device, where nothing is in use any more.
        let _ = self.wait(self.completed(), Duration::MAX);
    }
}

impl Timeline for VulkanTimeline {
    fn completed(&self) -> Serial {
        // SAFETY: the word is aligned, lives as long as `self`, and is written whole.
        let low = unsafe { AtomicU32::from_ptr(self.flag_view.as_ptr().cast()) }.load(Ordering::Acquire);
        let started = self.started.load(Ordering::Acquire);
        started.saturating_sub((started as u32).wrapping_sub(low).into())
    }

    fn wait(&self, serial: Serial, timeout: Duration) -> Result<bool> {
        if self.signalled.load(Ordering::Acquire) >= serial {
            return Ok(true);
        }
        let (semaphores, values) = ([self.semaphore], [serial]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is alive.
        match unsafe { self.shared.raw.wait_semaphores(&info, timeout.as_nanos().try_into().unwrap_or(u64::MAX)) } {
            Err(vk::Result::TIMEOUT) => return Ok(false),
            other => other.during("vkWaitSemaphores")?,
        }
        // After a reset, some drivers signal the semaphores of work that never ran.
        if self.completed() < serial {
            return Err(Error::DeviceLost);
        }
        self.signalled.fetch_max(serial, Ordering::AcqRel);
        Ok(true)
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}

impl Drop for VulkanTimeline {
    fn drop(&mut self) {
        self.shared.settle();
        // SAFETY: its stream has waited for its last batch, and other streams hold the timelines that they wait for.
        unsafe { self.shared.raw.destroy_semaphore(self.semaphore, None) };
    }
}
