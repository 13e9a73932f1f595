//! The descriptor set that holds every bound view and the samplers, and the layout of the pipelines that use it.

use ash::vk;
use trefoil_pipe::Result;
use trefoil_protocol::image::{Addressing, SAMPLERS, SAMPLERS_BINDING, Sampler, Table};

use crate::device::Shared;
use crate::error::During;
use crate::pipeline::Layout;

/// Like the device, these are never destroyed.
pub(crate) struct Descriptors {
    pub(crate) layout: Layout,
    pub(super) set: vk::DescriptorSet,
}

pub(super) fn descriptor_type(table: Table) -> vk::DescriptorType {
    match table {
        Table::SampledImages => vk::DescriptorType::SAMPLED_IMAGE,
        Table::StorageImages => vk::DescriptorType::STORAGE_IMAGE,
        Table::SampledBuffers => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        Table::StorageBuffers => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
    }
}

impl Descriptors {
    pub(super) fn new(shared: &Shared) -> Result<Self> {
        let device = &shared.raw;
        let samplers = SAMPLERS.iter().map(|&sampler| create_sampler(device, sampler));
        let samplers = samplers.collect::<Result<Vec<_>>>()?;
        let binding = |number, kind| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(number).descriptor_type(kind);
            binding.stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let slots = shared.physical.image_slots().into();
        let tables = Table::ALL.map(|table| binding(table as u32, descriptor_type(table)).descriptor_count(slots));
        let samplers = binding(SAMPLERS_BINDING, vk::DescriptorType::SAMPLER).immutable_samplers(&samplers);
        let bindings: Vec<_> = tables.into_iter().chain([samplers]).collect();

        // Only what a kernel really reaches has to be valid, and the other slots may change while it runs.
        let loose = vk::DescriptorBindingFlags::PARTIALLY_BOUND
            | vk::DescriptorBindingFlags::UPDATE_AFTER_BIND
            | vk::DescriptorBindingFlags::UPDATE_UNUSED_WHILE_PENDING;
        let flags = vec![loose; bindings.len()];
        let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let layout_info = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
            .bindings(&bindings)
            .push_next(&mut flags);
        let sizes: Vec<_> = bindings
            .iter()
            .map(|it| vk::DescriptorPoolSize { ty: it.descriptor_type, descriptor_count: it.descriptor_count })
            .collect();
        let pool_info = vk::DescriptorPoolCreateInfo::default()
            .flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
            .max_sets(1)
            .pool_sizes(&sizes);
        // SAFETY: the descriptions are valid under the enabled features, and the pool has room for just this set.
        unsafe {
            let layouts =
                [device.create_descriptor_set_layout(&layout_info, None).during("vkCreateDescriptorSetLayout")?];
            let pool = device.create_descriptor_pool(&pool_info, None).during("vkCreateDescriptorPool")?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let set = device.allocate_descriptor_sets(&info).during("vkAllocateDescriptorSets")?[0];
            Ok(Self { layout: Layout::new(device, shared.physical.push_constant_bytes(), &layouts)?, set })
        }
    }

    /// Pipelines without images leave the set bound, so a batch needs this once.
    pub(crate) fn bind(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let point = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the command buffer is recording, and the set has the layout's own set layout.
        unsafe { device.cmd_bind_descriptor_sets(commands, point, self.layout.raw, 0, &[self.set], &[]) };
    }
}

fn create_sampler(device: &ash::Device, Sampler { normalized, addressing, linear }: Sampler) -> Result<vk::Sampler> {
    let mode = match addressing {
        Addressing::None | Addressing::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Addressing::Clamp => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        Addressing::Repeat => vk::SamplerAddressMode::REPEAT,
        Addressing::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
    };
    let filter = if linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .address_mode_u(mode)
        .address_mode_v(mode)
        .address_mode_w(mode)
        .border_color(vk::BorderColor::FLOAT_TRANSPARENT_BLACK)
        .unnormalized_coordinates(!normalized);
    // SAFETY: the description is valid: the unnormalised samplers only clamp.
    unsafe { device.create_sampler(&info, None) }.during("vkCreateSampler")
}
