//! Takes new images from the `UNDEFINED` layout to `GENERAL`, without making the host wait.
//!
//! Any stream may be the first to use an image. So the changes run on a stream of their own, all that are due in one
//! batch, and each batch that uses images waits for that stream.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use trefoil_pipe::{Result, Serial, Stream, Timeline};

use super::texture::WHOLE;
use crate::barriers::{READS, WORK, WRITES};
use crate::device::Shared;
use crate::stream::VulkanStream;

pub(crate) struct FirstLayout {
    timeline: Arc<dyn Timeline>,
    state: Mutex<State>,
}

struct State {
    stream: VulkanStream,
    submitted: Serial,
    due: FxHashSet<vk::Image>,
}

impl FirstLayout {
    pub(super) fn new(shared: &Arc<Shared>) -> Result<Self> {
        let stream = shared.stream_on(0)?;
        let timeline = stream.timeline();
        Ok(Self { timeline, state: Mutex::new(State { stream, submitted: 0, due: FxHashSet::default() }) })
    }

    /// Returns the batch that will change the image's layout.
    pub(super) fn add(&self, image: vk::Image) -> Serial {
        let mut state = self.state.lock();
        state.due.insert(image);
        state.submitted + 1
    }

    /// Must come before an image is destroyed, since it may have been taken along without ever being used.
    pub(super) fn remove(&self, image: vk::Image, batch: Serial) {
        if !self.state.lock().due.remove(&image) && self.timeline.completed() < batch {
            // This fails only on a lost device, where nothing is in use any more.
            let _ = self.timeline.wait(batch, Duration::MAX);
        }
    }

    /// Makes the open batch of `user` follow the layout changes of all images that exist.
    pub(crate) fn precede(&self, device: &ash::Device, user: &mut VulkanStream) -> Result<()> {
        let mut state = self.state.lock();
        if !state.due.is_empty() {
            let change = vk::ImageMemoryBarrier::default()
                .dst_access_mask(READS | WRITES)
                .new_layout(vk::ImageLayout::GENERAL)
                .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .subresource_range(WHOLE);
            let changes: Vec<_> = state.due.iter().map(|&image| change.image(image)).collect();
            state.stream.begin()?;
            let (commands, flags) = (state.stream.commands(), vk::DependencyFlags::empty());
            let start = vk::PipelineStageFlags::TOP_OF_PIPE;
            // SAFETY: the command buffer is recording, and `remove` keeps the images alive until it has run.
            unsafe { device.cmd_pipeline_barrier(commands, start, WORK, flags, &[], &[], &changes) };
            state.stream.submit()?;
            state.submitted += 1;
            state.due.clear();
        }
        if user.first_layouts_seen < state.submitted {
            user.first_layouts_seen = state.submitted;
            user.wait_for(&self.timeline, state.submitted);
        }
        Ok(())
    }
}
