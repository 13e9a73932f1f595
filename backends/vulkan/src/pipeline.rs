//! Compute pipelines, and their layout.

use std::any::Any;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use trefoil_pipe::{Pipeline, PipelineSource, Result};
use trefoil_protocol::vulkan::{BLOCK_IDS, ENTRY_POINT, LOCAL_BYTES_ID};

use crate::device::Shared;
use crate::error::During;
use crate::series::Merger;

/// A pipeline cache with no entry is Vulkan's header and a few words of the driver's own.
const EMPTY_CACHE_BYTES: usize = 64;
const LAYOUT_STEP_BYTES: u32 = 16;

pub(crate) struct Layout {
    pub(crate) raw: vk::PipelineLayout,
}

/// The layouts of kernels without images, by the length of their push constants: some drivers copy all that the layout
/// has room for at each dispatch. Kernels with images share one layout, so that their descriptors stay bound.
#[derive(Default)]
pub(crate) struct Layouts(Mutex<FxHashMap<u32, Layout>>);

impl Layout {
    pub(crate) fn new(device: &ash::Device, input_bytes: u32, sets: &[vk::DescriptorSetLayout]) -> Result<Self> {
        let inputs = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(input_bytes)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&inputs).set_layouts(sets);
        // SAFETY: the description is valid and within the device's limits.
        let raw = unsafe { device.create_pipeline_layout(&info, None) }.during("vkCreatePipelineLayout")?;
        Ok(Self { raw })
    }
}

impl Layouts {
    fn get(&self, device: &ash::Device, input_bytes: u32) -> Result<vk::PipelineLayout> {
        let bytes = input_bytes.max(1).next_multiple_of(LAYOUT_STEP_BYTES);
        Ok(match self.0.lock().entry(bytes) {
            Entry::Occupied(made) => made.get().raw,
            Entry::Vacant(place) => place.insert(Layout::new(device, bytes, &[])?).raw,
        })
    }
}

/// What a dispatch needs of a pipeline.
#[derive(Clone, Copy)]
pub(crate) struct Handles {
    pub(crate) raw: vk::Pipeline,
    pub(crate) layout: vk::PipelineLayout,
    pub(crate) uses_images: bool,
    /// It needs no barrier after other kernels. A validation layer would miss the barriers between images' uses.
    pub(crate) is_in_turn: bool,
}

pub(crate) struct VulkanPipeline {
    pub(crate) handles: Handles,
    pub(crate) merger: Option<Arc<Merger>>,
    shared: Arc<Shared>,
}

impl VulkanPipeline {
    pub(crate) fn of(pipeline: &dyn Pipeline) -> &Self {
        pipeline.as_any().downcast_ref().expect("the pipeline belongs to another backend")
    }

    pub(crate) fn new(shared: &Arc<Shared>, source: &PipelineSource<'_>, saved: &mut Vec<u8>) -> Result<Self> {
        let device = &shared.raw;
        let layout = if source.uses_images {
            shared.images.get(shared)?.descriptors.layout.raw
        } else {
            shared.layouts.get(device, source.input_bytes)?
        };
        let words: Vec<u32> = source.code.chunks_exact(4).map(bytemuck::pod_read_unaligned).collect();
        // SAFETY: the code is SPIR-V from the driver's own compiler, made for this device.
        let module = unsafe { device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) }
            .during("vkCreateShaderModule")?;

        let ids = [BLOCK_IDS[0], BLOCK_IDS[1], BLOCK_IDS[2], LOCAL_BYTES_ID];
        let values =
            [source.block[0], source.block[1], source.block[2], source.local_bytes.max(1).next_multiple_of(16)];
        let entries: [_; 4] =
            std::array::from_fn(|i| vk::SpecializationMapEntry { constant_id: ids[i], offset: 4 * i as u32, size: 4 });
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::bytes_of(&values));
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(ENTRY_POINT)
            .specialization_info(&constants);
        let mut width = shared
            .physical
            .required_sub_group_size(&words, source.block)
            .map(|size| vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(size));
        let stage = width.as_mut().map_or(stage, |width| stage.push_next(width));
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        let cache = vk::PipelineCacheCreateInfo::default().initial_data(saved);
        // SAFETY: the descriptions are valid, the saved bytes came from this driver, and a pipeline needs neither its
        // module nor its cache once it is made.
        let made = unsafe {
            let cache = device.create_pipeline_cache(&cache, None).unwrap_or_default();
            let made = device.create_compute_pipelines(cache, &[info], None);
            if saved.is_empty() && cache != vk::PipelineCache::null() {
                let has_code = |bytes: &Vec<u8>| bytes.len() > EMPTY_CACHE_BYTES;
                *saved = device.get_pipeline_cache_data(cache).ok().filter(has_code).unwrap_or_default();
            }
            device.destroy_pipeline_cache(cache, None);
            device.destroy_shader_module(module, None);
            made
        };
        let raw = made.map_err(|(_, code)| code).during("vkCreateComputePipelines")?[0];
        let is_in_turn = shared.physical.quirks.runs_kernels_in_turn && !source.uses_images;
        let handles = Handles { raw, layout, uses_images: source.uses_images, is_in_turn };
        Ok(Self { handles, merger: Merger::new(shared, source, words, handles).map(Arc::new), shared: shared.clone() })
    }
}

impl Pipeline for VulkanPipeline {
    fn as_any(&self) -> &dyn Any {
        self
    }
}

impl Drop for VulkanPipeline {
    fn drop(&mut self) {
        // SAFETY: the core drops a pipeline only when the batches that use it have completed.
        unsafe { self.shared.raw.destroy_pipeline(self.handles.raw, None) };
    }
}
