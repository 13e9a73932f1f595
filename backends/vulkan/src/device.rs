//! An opened Vulkan device.

use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use parking_lot::Mutex;
use trefoil_pipe::{
    Device, HostRange, Image, ImageDescription, Memory, Pipeline, PipelineSource, Placement, RecordedDispatch,
    Recording, Result, Stream, TexelFormat, View, Viewed,
};

use crate::adapter::Physical;
use crate::clock::Clock;
use crate::copier;
use crate::error::During;
use crate::image::{LazyImages, VulkanImage, VulkanView};
use crate::memory::VulkanMemory;
use crate::pipeline::{Layouts, VulkanPipeline};
use crate::recording::VulkanRecording;
use crate::stream::VulkanStream;
use crate::timeline::VulkanTimeline;

/// Streams on different queues overlap, such as one's copies with another's kernels. Each queue delays the start.
const MAX_QUEUES: u32 = 2;

/// What all objects of a device share. Like the instance, the device is never destroyed.
pub(crate) struct Shared {
    pub(crate) raw: ash::Device,
    pub(crate) physical: Arc<Physical>,
    pub(crate) allocator: Mutex<Allocator>,
    pub(crate) layouts: Layouts,
    pub(crate) images: LazyImages,
    pub(crate) clock: Clock,
    pub(crate) queues: Vec<Mutex<vk::Queue>>,
}

pub(crate) struct VulkanDevice {
    shared: Arc<Shared>,
    streams_made: AtomicUsize,
    /// For units of 1, 4 and 16 bytes.
    copiers: [OnceLock<Option<VulkanPipeline>>; 3],
}

impl VulkanDevice {
    pub(crate) fn open(physical: Arc<Physical>) -> Result<Self> {
        let instance = &physical.instance.raw;
        let queue_count = physical.queues.queue_count.min(MAX_QUEUES);
        let priorities = vec![0.5; queue_count as usize];
        let queue_info = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(physical.queue_family)
            .queue_priorities(&priorities)];
        let extensions: Vec<_> = physical.extensions.names().map(CStr::as_ptr).collect();
        let raw = physical.features.clone().chained(&physical.extensions, |features| {
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queue_info)
                .enabled_extension_names(&extensions)
                .push_next(features);
            // SAFETY: the device offered these queues, extensions and features.
            unsafe { instance.create_device(physical.raw, &info, None) }.during("vkCreateDevice")
        })?;
        let queues = (0..queue_count)
            // SAFETY: the device was made with this queue.
            .map(|index| Mutex::new(unsafe { raw.get_device_queue(physical.queue_family, index) }))
            .collect();
        // Small first blocks keep the start quick; later ones double.
        let allocation_sizes = AllocationSizes::new(4 << 20, 4 << 20)
            .with_max_device_memblock_size(256 << 20)
            .with_max_host_memblock_size(32 << 20);
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: raw.clone(),
            physical_device: physical.raw,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes,
        })
        .during("making the allocator")?;
        let shared = Shared {
            allocator: Mutex::new(allocator),
            layouts: Layouts::default(),
            images: LazyImages::default(),
            clock: Clock::new(&raw, &physical),
            queues,
            raw,
            physical,
        };
        Ok(Self { shared: Arc::new(shared), streams_made: AtomicUsize::new(0), copiers: Default::default() })
    }
}

impl Shared {
    pub(crate) fn instance(&self) -> &ash::Instance {
        &self.physical.instance.raw
    }

    pub(crate) fn stream_on(self: &Arc<Self>, queue: usize) -> Result<VulkanStream> {
        Ok(VulkanStream::new(self.clone(), queue, Arc::new(VulkanTimeline::new(self)?)))
    }
}

impl Device for VulkanDevice {
    fn allocate(&self, bytes: u64, placement: Placement) -> Result<Box<dyn Memory>> {
        Ok(Box::new(VulkanMemory::allocate(&self.shared, bytes, placement)?))
    }

    fn import(&self, range: HostRange) -> Option<Box<dyn Memory>> {
        Some(Box::new(VulkanMemory::import(&self.shared, range)?))
    }

    fn create_pipeline(&self, source: &PipelineSource<'_>, saved: &mut Vec<u8>) -> Result<Arc<dyn Pipeline>> {
        Ok(Arc::new(VulkanPipeline::new(&self.shared, source, saved)?))
    }

    fn create_image(&self, description: &ImageDescription) -> Result<Box<dyn Image>> {
        Ok(Box::new(VulkanImage::new(&self.shared, description)?))
    }

    fn create_view(&self, viewed: Viewed<'_>, format: TexelFormat, sampled: bool) -> Result<Box<dyn View>> {
        Ok(Box::new(VulkanView::new(&self.shared, viewed, format, sampled)?))
    }

    fn create_recording(&self, dispatches: &[RecordedDispatch<'_>]) -> Result<Box<dyn Recording>> {
        Ok(Box::new(VulkanRecording::new(&self.shared, dispatches)?))
    }

    fn copier(&self, unit_bytes: u64) -> Option<&dyn Pipeline> {
        // Where memory is shared, the driver's own copies are the host's or are kernels already.
        let make = || (!self.shared.physical.shares_memory).then(|| copier::pipeline(&self.shared, unit_bytes).ok())?;
        Some(self.copiers[unit_bytes.ilog(4) as usize].get_or_init(make).as_ref()?)
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        let queue = self.streams_made.fetch_add(1, Ordering::Relaxed) % self.shared.queues.len();
        Ok(Box::new(self.shared.stream_on(queue)?))
    }
}
