//! Dispatches that are recorded once, into a secondary command buffer, and run by many batches.

use std::any::Any;
use std::sync::Arc;

use ash::vk;
use trefoil_pipe::{RecordedDispatch, Recording, Result};

use crate::barriers::{self, Stages};
use crate::bindings::Bindings;
use crate::device::Shared;
use crate::error::During;
use crate::pipeline::VulkanPipeline;

pub(crate) struct VulkanRecording {
    shared: Arc<Shared>,
    pool: vk::CommandPool,
    pub(crate) commands: vk::CommandBuffer,
    pub(crate) uses_images: bool,
}

impl VulkanRecording {
    pub(crate) fn new(shared: &Arc<Shared>, dispatches: &[RecordedDispatch<'_>]) -> Result<Self> {
        let device = &shared.raw;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(shared.physical.queue_family);
        // SAFETY: the description is valid.
        let pool = unsafe { device.create_command_pool(&info, None) }.during("vkCreateCommandPool")?;
        let mut recording =
            Self { shared: shared.clone(), pool, commands: vk::CommandBuffer::null(), uses_images: false };

        let level = vk::CommandBufferLevel::SECONDARY;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        // SAFETY: the pool is ours alone.
        let commands = unsafe { device.allocate_command_buffers(&info) }.during("vkAllocateCommandBuffers")?[0];
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let usage = vk::CommandBufferUsageFlags::SIMULTANEOUS_USE;
        let info = vk::CommandBufferBeginInfo::default().flags(usage).inheritance_info(&inheritance);
        // SAFETY: the command buffer is in its initial state.
        unsafe { device.begin_command_buffer(commands, &info) }.during("vkBeginCommandBuffer")?;

        let mut bindings = Bindings::default();
        for &RecordedDispatch { after_barrier, pipeline, inputs, groups } in dispatches {
            let pipeline = VulkanPipeline::of(pipeline).handles;
            if after_barrier && !pipeline.is_in_turn {
                barriers::record(device, commands, Stages::COMPUTE_SHADER, Stages::COMPUTE_SHADER);
            }
            bindings.dispatch(shared, commands, pipeline, inputs, groups);
        }
        // SAFETY: the command buffer is recording.
        unsafe { device.end_command_buffer(commands) }.during("vkEndCommandBuffer")?;
        (recording.commands, recording.uses_images) = (commands, bindings.has_images);
        Ok(recording)
    }

    pub(crate) fn of(recording: &dyn Recording) -> &Self {
        recording.as_any().downcast_ref().expect("a recording of the Vulkan backend")
    }
}

impl Recording for VulkanRecording {
    fn as_any(&self) -> &dyn Any {
        self
    }
}

impl Drop for VulkanRecording {
    fn drop(&mut self) {
        // SAFETY: the core drops a recording only when the batches that use it have completed.
        unsafe { self.shared.raw.destroy_command_pool(self.pool, None) };
    }
}
