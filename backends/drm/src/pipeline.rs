//! A kernel's machine code on the device, and the registers that start it.

use std::any::Any;
use std::sync::Arc;

use trefoil_pipe::{Error, Memory, Pipeline, PipelineSource, Result};
use trefoil_protocol::amdgpu::{Code, WAVE_SIZE};

use crate::device::Shared;
use crate::memory::DrmMemory;
use crate::scratch;

/// Instructions are fetched three lines of 64 bytes ahead, and a fetch from a missing page is a fault.
const PREFETCH_BYTES: u64 = 256;

/// Local memory is handed out in blocks of 1 KiB, and `COMPUTE_PGM_RSRC2` counts it in halves of those.
const LOCAL_BLOCK_BYTES: u32 = 1024;
const LOCAL_UNIT_BYTES: u32 = 512;
const LOCAL_SIZE_SHIFT: u32 = 15;

/// In `COMPUTE_RESOURCE_LIMITS`: spreads a group of a multiple of four waves evenly over the SIMDs.
const SIMD_DEST_CNTL: u32 = 1 << 22;

/// All that a dispatch needs of its pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Program {
    pub(crate) address: u64,
    pub(crate) resources: [u32; 3],
    pub(crate) limits: u32,
    pub(crate) block: [u32; 3],
    pub(crate) scratch_bytes_per_wave: u32,
}

pub(crate) struct DrmPipeline {
    program: Program,
    _text: DrmMemory,
}

impl DrmPipeline {
    pub(crate) fn of_source(shared: &Arc<Shared>, source: &PipelineSource<'_>) -> Result<Self> {
        let code = Code::from_bytes(source.code).ok_or_else(|| Error::Failed("the code is not AMDGPU's".into()))?;
        Self::new(shared, &code, code.block.unwrap_or(source.block), source.local_bytes)
    }

    pub(crate) fn new(shared: &Arc<Shared>, code: &Code, block: [u32; 3], local_bytes: u32) -> Result<Self> {
        let scratch_bytes_per_wave = scratch::bytes_per_wave(shared.chip.generation, code.scratch_bytes)?;
        let text = DrmMemory::code(shared, &code.text, PREFETCH_BYTES)?;
        let mut resources = code.resources;
        resources[1] |= (local_bytes.next_multiple_of(LOCAL_BLOCK_BYTES) / LOCAL_UNIT_BYTES) << LOCAL_SIZE_SHIFT;
        let waves = block.iter().product::<u32>().div_ceil(WAVE_SIZE);
        let limits = if waves % 4 == 0 { SIMD_DEST_CNTL } else { 0 };
        let program = Program { address: text.address(), resources, limits, block, scratch_bytes_per_wave };
        Ok(Self { program, _text: text })
    }
}

impl Program {
    pub(crate) fn of(pipeline: &dyn Pipeline) -> &Self {
        &pipeline.as_any().downcast_ref::<DrmPipeline>().expect("the pipeline belongs to another backend").program
    }
}

impl Pipeline for DrmPipeline {
    fn as_any(&self) -> &dyn Any {
        self
    }
}
