//! A kernel's pipeline for series, which is made once the launches that could have used it would have paid for it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use ash::vk;
use trefoil_pipe::PipelineSource;

use super::code::{self, ID_BYTES, Inputs};
use crate::device::Shared;
use crate::pipeline::{Handles, VulkanPipeline};

/// A longer kernel takes so long to compile again that it would rarely pay.
const MAX_CODE_WORDS: usize = 4096;
/// The price of the pipeline in dispatches: some 5 ms for a short kernel, where a CPU dispatches in 40 µs and a GPU in 2.
const BASE_PRICE: usize = 64;
const WORDS_PER_DISPATCH: usize = 4;
const GPU_PRICE_FACTOR: usize = 16;
/// On a CPU, one thread runs so many instructions in less time than it takes to wake the others.
const SERIAL_WORDS_ON_CPU: usize = 1 << 20;

pub(crate) struct Merger {
    shared: Arc<Shared>,
    /// The pipeline for one launch, which outlives any use of this.
    pub(super) single: Handles,
    pub(super) record_bytes: usize,
    words: Vec<u32>,
    block: [u32; 3],
    missed: AtomicUsize,
    merged: OnceLock<Option<Merged>>,
}

pub(super) struct Merged {
    pub(super) pipeline: VulkanPipeline,
    /// The groups of a launch that may run one after the other.
    pub(super) serial_groups: usize,
}

impl Merger {
    pub(crate) fn new(shared: &Arc<Shared>, source: &PipelineSource, words: Vec<u32>, single: Handles) -> Option<Self> {
        let is_plain = source.may_merge && !source.uses_images && source.local_bytes == 0;
        (is_plain && words.len() <= MAX_CODE_WORDS).then(|| Self {
            shared: shared.clone(),
            single,
            record_bytes: (ID_BYTES + source.input_bytes as usize).next_multiple_of(ID_BYTES),
            words,
            block: source.block,
            missed: AtomicUsize::new(0),
            merged: OnceLock::new(),
        })
    }

    fn is_cpu(&self) -> bool {
        self.shared.physical.properties.core.device_type == vk::PhysicalDeviceType::CPU
    }

    pub(super) fn is_refused(&self) -> bool {
        matches!(self.merged.get(), Some(None))
    }

    /// Tells of launches in a row, and returns the pipeline if it has been earned.
    pub(super) fn earn(&self, launches: usize) -> Option<&Merged> {
        if let Some(made) = self.merged.get() {
            return made.as_ref();
        }
        let factor = if self.is_cpu() { 1 } else { GPU_PRICE_FACTOR };
        let price = factor * (BASE_PRICE + self.words.len() / WORDS_PER_DISPATCH);
        let is_earned = self.missed.fetch_add(launches, Ordering::Relaxed) >= price;
        is_earned.then(|| self.merged.get_or_init(|| self.make()))?.as_ref()
    }

    /// Without it, launches still run one by one.
    fn make(&self) -> Option<Merged> {
        let rewritten = code::rewrite(&self.words, self.record_bytes)?;
        let source = PipelineSource {
            code: bytemuck::cast_slice(&rewritten.words),
            block: self.block,
            local_bytes: 0,
            input_bytes: size_of::<Inputs>() as u32,
            uses_images: false,
            may_merge: false,
        };
        let pipeline = VulkanPipeline::new(&self.shared, &source, &mut Vec::new()).ok()?;
        let group_words = self.words.len() * self.block.iter().product::<u32>() as usize;
        let is_brief = self.is_cpu() && !rewritten.has_loops;
        Some(Merged { pipeline, serial_groups: if is_brief { (SERIAL_WORDS_ON_CPU / group_words).max(1) } else { 1 } })
    }
}
