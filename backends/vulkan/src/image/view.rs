//! Views of images and of buffers.

use std::sync::Arc;

use ash::vk;
use trefoil_pipe::{FormatSupport, Result, TexelFormat, View, Viewed};
use trefoil_protocol::ImageShape;
use trefoil_protocol::image::Table;

use super::caps::vulkan_format;
use super::descriptors::descriptor_type;
use super::texture::{VulkanImage, WHOLE};
use crate::device::Shared;
use crate::error::During;
use crate::memory::VulkanMemory;

pub(crate) struct VulkanView {
    shared: Arc<Shared>,
    raw: Raw,
    sampled: bool,
    /// A buffer that was made for this view, or null.
    alias: vk::Buffer,
}

#[derive(Clone, Copy)]
enum Raw {
    Image(vk::ImageView),
    Buffer(vk::BufferView),
}

impl VulkanView {
    pub(crate) fn new(shared: &Arc<Shared>, viewed: Viewed<'_>, format: TexelFormat, sampled: bool) -> Result<Self> {
        shared.images.get(shared)?;
        let (device, format) = (&shared.raw, vulkan_format(format));
        let mut view = Self {
            shared: shared.clone(),
            raw: Raw::Buffer(vk::BufferView::null()),
            sampled,
            alias: vk::Buffer::null(),
        };
        view.raw = match viewed {
            Viewed::Image(image) => {
                let image = VulkanImage::of(image);
                let info = vk::ImageViewCreateInfo::default()
                    .image(image.raw)
                    .view_type(view_type(image.shape))
                    .format(format)
                    .subresource_range(WHOLE);
                // SAFETY: the core asks only for a format and a use that the image has.
                Raw::Image(unsafe { device.create_image_view(&info, None) }.during("vkCreateImageView")?)
            }
            Viewed::Buffer { memory, offset, bytes } => {
                let mut buffer = VulkanMemory::of(memory).buffer;
                if !shared.physical.format_support(format).contains(FormatSupport::WRITE_IN_BUFFER) {
                    view.alias = VulkanMemory::of(memory).alias_for_sampling()?;
                    buffer = view.alias;
                }
                let info =
                    vk::BufferViewCreateInfo::default().buffer(buffer).format(format).offset(offset).range(bytes);
                // SAFETY: the core keeps the range aligned, inside the buffer and within the device's limit.
                Raw::Buffer(unsafe { device.create_buffer_view(&info, None) }.during("vkCreateBufferView")?)
            }
        };
        Ok(view)
    }
}

fn view_type(shape: ImageShape) -> vk::ImageViewType {
    match shape {
        ImageShape::Buffer | ImageShape::D1 => vk::ImageViewType::TYPE_1D,
        ImageShape::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
        ImageShape::D2 => vk::ImageViewType::TYPE_2D,
        ImageShape::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
        ImageShape::D3 => vk::ImageViewType::TYPE_3D,
    }
}

impl View for VulkanView {
    fn bind(&self, slot: u16) {
        let table = Table::of(matches!(self.raw, Raw::Buffer(_)), self.sampled);
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.shared.images.made().descriptors.set)
            .dst_binding(table as u32)
            .dst_array_element(slot.into())
            .descriptor_type(descriptor_type(table));
        // SAFETY: the slot is inside the table, and no pending batch reaches it.
        let update = |write| unsafe { self.shared.raw.update_descriptor_sets(&[write], &[]) };
        let (image, buffer);
        update(match self.raw {
            Raw::Image(view) => {
                image = [vk::DescriptorImageInfo::default().image_view(view).image_layout(vk::ImageLayout::GENERAL)];
                write.image_info(&image)
            }
            Raw::Buffer(view) => {
                buffer = [view];
                write.texel_buffer_view(&buffer)
            }
        });
    }
}

impl Drop for VulkanView {
    fn drop(&mut self) {
        // SAFETY: the core drops a view only when the batches that use it have completed.
        unsafe {
            match self.raw {
                Raw::Image(view) => self.shared.raw.destroy_image_view(view, None),
                Raw::Buffer(view) => self.shared.raw.destroy_buffer_view(view, None),
            }
            self.shared.raw.destroy_buffer(self.alias, None);
        }
    }
}
