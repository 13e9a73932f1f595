//! An image and its memory.

use std::any::Any;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use trefoil_pipe::{Error, FormatSupport, Image, ImageDescription, Result, Serial};
use trefoil_protocol::ImageShape;

use super::caps::vulkan_format;
use crate::device::Shared;
use crate::error::During;

pub(super) const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

pub(crate) struct VulkanImage {
    pub(super) raw: vk::Image,
    pub(super) shape: ImageShape,
    shared: Arc<Shared>,
    allocation: Option<Allocation>,
    layout_batch: Serial,
}

/// Takes the layer out of OpenCL's three coordinates. `unused` is 0 for an origin and 1 for a size.
pub(super) fn split_layer(shape: ImageShape, mut coordinates: [u32; 3], unused: u32) -> ([u32; 3], u32) {
    let layer = if shape.is_array() { std::mem::replace(&mut coordinates[shape.dimensions()], unused) } else { unused };
    (coordinates, layer)
}

impl VulkanImage {
    pub(super) fn of(image: &dyn Image) -> &Self {
        image.as_any().downcast_ref().expect("the image belongs to another backend")
    }

    pub(crate) fn new(shared: &Arc<Shared>, description: &ImageDescription) -> Result<Self> {
        let first_layout = &shared.images.get(shared)?.first_layout;
        let (device, shape, format) = (&shared.raw, description.shape, vulkan_format(description.format));
        let ([width, height, depth], layers) = split_layer(shape, description.size, 1);
        let mut usage =
            vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        if shared.physical.format_support(format).contains(FormatSupport::WRITE) {
            usage |= vk::ImageUsageFlags::STORAGE;
        }
        let info = vk::ImageCreateInfo::default()
            .image_type(
                [vk::ImageType::TYPE_1D, vk::ImageType::TYPE_2D, vk::ImageType::TYPE_3D][shape.dimensions() - 1],
            )
            .format(format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        // SAFETY: the core keeps the size within the device's limits, and the format has these uses.
        let raw = unsafe { device.create_image(&info, None) }.during("vkCreateImage")?;
        let mut image = Self { raw, shape, shared: shared.clone(), allocation: None, layout_batch: 0 };

        // SAFETY: the image was just made.
        let requirements = unsafe { device.get_image_memory_requirements(raw) };
        let properties = &shared.physical.properties;
        if requirements.size > max_bytes(shared, &info)? {
            return Err(Error::OutOfDeviceMemory);
        }
        let index = properties
            .memory_type(requirements.memory_type_bits, vk::MemoryPropertyFlags::DEVICE_LOCAL)
            .ok_or_else(|| Error::Failed("the device has no memory type for images".into()))?;
        let wanted = AllocationCreateDesc {
            name: "",
            requirements: requirements.memory_type_bits(1 << index),
            location: MemoryLocation::Unknown,
            linear: false,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        let allocation = shared.allocator.lock().allocate(&wanted).during("allocating an image")?;
        let allocation = image.allocation.insert(allocation);
        // SAFETY: the allocation meets the image's requirements, and lives as long as the image.
        unsafe { device.bind_image_memory(raw, allocation.memory(), allocation.offset()) }
            .during("vkBindImageMemory")?;
        image.layout_batch = first_layout.add(raw);
        Ok(image)
    }
}

/// It may exceed the largest allocation that is sure to succeed, and then allocating tells.
fn max_bytes(shared: &Shared, info: &vk::ImageCreateInfo<'_>) -> Result<u64> {
    let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = info;
    let (instance, physical) = (shared.instance(), shared.physical.raw);
    // SAFETY: the device belongs to this instance.
    unsafe { instance.get_physical_device_image_format_properties(physical, format, image_type, tiling, usage, flags) }
        .map(|limits| limits.max_resource_size)
        .during("vkGetPhysicalDeviceImageFormatProperties")
}

impl Image for VulkanImage {
    fn as_any(&self) -> &dyn Any {
        self
    }
}

impl Drop for VulkanImage {
    fn drop(&mut self) {
        self.shared.images.made().first_layout.remove(self.raw, self.layout_batch);
        // SAFETY: the core drops an image only when the batches that use it have completed.
        unsafe { self.shared.raw.destroy_image(self.raw, None) };
        if let Some(allocation) = self.allocation.take() {
            // Freeing fails only for an allocation of another allocator.
            drop(self.shared.allocator.lock().free(allocation));
        }
    }
}
