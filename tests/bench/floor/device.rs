//! The least Vulkan that can launch kernels on one buffer. Its objects live until the process ends.

use std::error::Error;

use ash::prelude::VkResult;
use ash::vk;

use crate::kernel;

const WORDS: usize = kernel::MATRICES[3] as usize;

pub struct Device {
    raw: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    layout: vk::PipelineLayout,
    address: u64,
    words: *mut u32,
    is_cpu: bool,
}

impl Device {
    pub fn open() -> Result<Self, Box<dyn Error>> {
        // SAFETY: each description is valid and names only what was made before it. The loader stays loaded.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load()?));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None)?;
            let physical = *instance.enumerate_physical_devices()?.first().ok_or("Vulkan has no device")?;
            let properties = instance.get_physical_device_properties(physical);
            println!("# {}", properties.device_name_as_c_str()?.to_string_lossy());

            // A family without graphics starts work soonest.
            let families = (0..).zip(instance.get_physical_device_queue_family_properties(physical));
            let (family, _) = families
                .filter(|(_, it)| it.queue_flags.contains(vk::QueueFlags::COMPUTE))
                .min_by_key(|(_, it)| it.queue_flags.contains(vk::QueueFlags::GRAPHICS))
                .ok_or("the device cannot compute")?;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[0.5])];
            let features = vk::PhysicalDeviceFeatures::default().shader_int64(true);
            let mut newer = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
            let raw = instance.create_device(physical, &info.push_next(&mut newer), None)?;

            let info = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::TRANSIENT);
            let pool = raw.create_command_pool(&info.queue_family_index(family), None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let ranges = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(8)];
            let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
            let layout = raw.create_pipeline_layout(&layout, None)?;
            let (address, words) = zeros(&raw, &instance.get_physical_device_memory_properties(physical))?;
            Ok(Self {
                queue: raw.get_device_queue(family, 0),
                pool,
                commands: raw.allocate_command_buffers(&info)?[0],
                fence: raw.create_fence(&vk::FenceCreateInfo::default(), None)?,
                layout,
                address,
                words,
                is_cpu: properties.device_type == vk::PhysicalDeviceType::CPU,
                raw,
            })
        }
    }

    /// The buffer, while no submission is pending.
    pub fn words(&mut self) -> &mut [u32] {
        // SAFETY: the buffer stays mapped, and a submission borrows the device too.
        unsafe { std::slice::from_raw_parts_mut(self.words, WORDS) }
    }

    pub fn pipeline(&self, code: &[u32]) -> VkResult<vk::Pipeline> {
        pipeline(&self.raw, self.layout, code)
    }

    /// What can be done ahead, after the last submission has been waited for.
    pub fn begin(&mut self) -> VkResult<()> {
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: neither the fence nor the command buffer is pending.
        unsafe {
            self.raw.reset_fences(&[self.fence])?;
            self.raw.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            self.raw.begin_command_buffer(self.commands, &info)
        }
    }

    /// The kernels take turns, and each launch waits for the one before.
    pub fn submit_launches(&mut self, pipelines: &[vk::Pipeline], count: usize, groups: u32) -> VkResult<()> {
        let (raw, commands, stage) = (&self.raw, self.commands, vk::PipelineStageFlags::COMPUTE_SHADER);
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::SHADER_READ | vk::AccessFlags::SHADER_WRITE)];
        let inputs = self.address.to_ne_bytes();
        // SAFETY: the command buffer is recording, and the kernels stay within the buffer.
        unsafe {
            for (index, &pipeline) in pipelines.iter().cycle().take(count).enumerate() {
                if index > 0 {
                    raw.cmd_pipeline_barrier(commands, stage, stage, vk::DependencyFlags::empty(), &barrier, &[], &[]);
                }
                raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                raw.cmd_push_constants(commands, self.layout, vk::ShaderStageFlags::COMPUTE, 0, &inputs);
                raw.cmd_dispatch(commands, groups, 1, 1);
            }
            raw.end_command_buffer(commands)?;
            raw.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], self.fence)
        }
    }

    /// Polls, which is the quickest way on a GPU. A CPU needs the core.
    pub fn wait(&self) -> VkResult<()> {
        // SAFETY: the fence is alive.
        while !unsafe { self.raw.get_fence_status(self.fence) }? {
            if self.is_cpu { std::thread::yield_now() } else { std::hint::spin_loop() }
        }
        Ok(())
    }
}

fn pipeline(device: &ash::Device, layout: vk::PipelineLayout, code: &[u32]) -> VkResult<vk::Pipeline> {
    // SAFETY: the code is valid SPIR-V for this layout.
    unsafe {
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).module(module);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage.name(c"main")).layout(layout);
        let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        made.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
    }
}

/// The buffer, in the device's own memory, by its address there and on the host.
fn zeros(device: &ash::Device, memory: &vk::PhysicalDeviceMemoryProperties) -> VkResult<(u64, *mut u32)> {
    use vk::MemoryPropertyFlags as Flags;
    let usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
    // SAFETY: the memory suits the buffer, and is mapped before it is written.
    unsafe {
        let info = vk::BufferCreateInfo::default().size(4 * WORDS as u64).usage(usage);
        let buffer = device.create_buffer(&info, None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let suits = |&index: &u32| {
            let flags = memory.memory_types[index as usize].property_flags;
            needs.memory_type_bits >> index & 1 == 1
                && flags.contains(Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT)
        };
        let index = (0..memory.memory_type_count).find(suits).ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?;
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let backing = device.allocate_memory(&info.push_next(&mut flags), None)?;
        device.bind_buffer_memory(buffer, backing, 0)?;
        let words = device.map_memory(backing, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u32>();
        words.write_bytes(0, WORDS);
        Ok((device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)), words))
    }
}
