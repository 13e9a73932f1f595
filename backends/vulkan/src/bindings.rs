//! What a command buffer has bound, so that a dispatch binds only what it changes.

use ash::vk;

use crate::device::Shared;
use crate::pipeline::Handles;

#[derive(Default)]
pub(crate) struct Bindings {
    pipeline: vk::Pipeline,
    /// The images' descriptors.
    pub(crate) has_images: bool,
}

impl Bindings {
    #[inline]
    pub(crate) fn dispatch(
        &mut self,
        shared: &Shared,
        commands: vk::CommandBuffer,
        Handles { raw: pipeline, layout, uses_images, .. }: Handles,
        inputs: &[u8],
        [x, y, z]: [u32; 3],
    ) {
        let device = &shared.raw;
        if uses_images && !self.has_images {
            shared.images.made().descriptors.bind(device, commands);
            self.has_images = true;
        }
        // SAFETY: the command buffer is recording. The core keeps the pipeline alive, and the sizes within the limits.
        unsafe {
            if std::mem::replace(&mut self.pipeline, pipeline) != pipeline {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            }
            if !inputs.is_empty() {
                device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::COMPUTE, 0, inputs);
            }
            device.cmd_dispatch(commands, x, y, z);
        }
    }
}
