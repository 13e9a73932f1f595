//! Copies to, from and between images.

use ash::vk;
use trefoil_pipe::{Image, Texels};

use super::texture::{VulkanImage, split_layer};
use crate::memory::VulkanMemory;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A box in an image, in Vulkan's terms.
struct Part {
    image: vk::Image,
    layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    extent: vk::Extent3D,
}

impl Part {
    fn new(image: &dyn Image, origin: [u32; 3], size: [u32; 3]) -> Self {
        let image = VulkanImage::of(image);
        let ([x, y, z], base_array_layer) = split_layer(image.shape, origin, 0);
        let ([width, height, depth], layer_count) = split_layer(image.shape, size, 1);
        let aspect_mask = vk::ImageAspectFlags::COLOR;
        Self {
            image: image.raw,
            layers: vk::ImageSubresourceLayers { aspect_mask, mip_level: 0, base_array_layer, layer_count },
            offset: vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 },
            extent: vk::Extent3D { width, height, depth },
        }
    }

    fn against(&self, offset: u64, row_texels: u32, slice_rows: u32) -> [vk::BufferImageCopy; 1] {
        let region = vk::BufferImageCopy::default().buffer_offset(offset).image_subresource(self.layers);
        let region = region.buffer_row_length(row_texels).buffer_image_height(slice_rows);
        [region.image_offset(self.offset).image_extent(self.extent)]
    }
}

pub(crate) fn copy_texels(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    from: Texels<'_>,
    to: Texels<'_>,
    size: [u32; 3],
) {
    match (from, to) {
        (Texels::Image { image, origin }, Texels::Linear { memory, offset, row_texels, slice_rows }) => {
            let (from, to) = (Part::new(image, origin, size), VulkanMemory::of(memory).buffer);
            let region = from.against(offset, row_texels, slice_rows);
            // SAFETY: the command buffer is recording. The core keeps both ends alive, and the box inside them.
            unsafe { device.cmd_copy_image_to_buffer(commands, from.image, GENERAL, to, &region) };
        }
        (Texels::Linear { memory, offset, row_texels, slice_rows }, Texels::Image { image, origin }) => {
            let (from, to) = (VulkanMemory::of(memory).buffer, Part::new(image, origin, size));
            let region = to.against(offset, row_texels, slice_rows);
            // SAFETY: as above.
            unsafe { device.cmd_copy_buffer_to_image(commands, from, to.image, GENERAL, &region) };
        }
        (Texels::Image { image, origin }, Texels::Image { image: target, origin: target_origin }) => {
            let (from, to) = (Part::new(image, origin, size), Part::new(target, target_origin, size));
            let region = vk::ImageCopy {
                src_subresource: from.layers,
                src_offset: from.offset,
                dst_subresource: to.layers,
                dst_offset: to.offset,
                extent: from.extent,
            };
            // SAFETY: as above, and the images have the same format and number of dimensions.
            unsafe { device.cmd_copy_image(commands, from.image, GENERAL, to.image, GENERAL, &[region]) };
        }
        (Texels::Linear { .. }, Texels::Linear { .. }) => unreachable!("a copy of texels has an image at one end"),
    }
}
