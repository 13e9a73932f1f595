//! The ring of private memory, in which the hardware gives each running wave a slot.

use std::sync::Arc;

use trefoil_pipe::{Error, Memory, Placement, Result};
use trefoil_protocol::amdgpu::{MAX_BLOCK_ITEMS, WAVE_SIZE};

use crate::chip::Generation;
use crate::device::Shared;
use crate::memory::DrmMemory;

const UNIT_BYTES: u32 = 256;
const WAVES_PER_UNIT: u32 = 32;
/// Past this size a ring has fewer slots, and so fewer waves run at once.
const WANTED_BYTES: u32 = 256 << 20;
/// `COMPUTE_TMPRING_SIZE` has so many bits for the slots of each shader engine, and then a slot's size.
const WAVES_BITS: u32 = 12;

pub(crate) fn bytes_per_wave(generation: Generation, bytes_per_lane: u32) -> Result<u32> {
    let size_bits = if generation == Generation::Gfx11 { 15 } else { 18 };
    let limit = ((1 << size_bits) - 1) * UNIT_BYTES / WAVE_SIZE;
    if bytes_per_lane > limit {
        let reason = format!("a work-item needs {bytes_per_lane} bytes of private memory; the limit is {limit}");
        return Err(Error::Failed(reason));
    }
    Ok((bytes_per_lane * WAVE_SIZE).next_multiple_of(UNIT_BYTES))
}

/// Each ring of the GPU hands out slots on its own, so streams cannot share one of these.
pub(crate) struct Scratch {
    memory: DrmMemory,
    pub(crate) bytes_per_wave: u32,
    waves_per_engine: u32,
}

impl Scratch {
    pub(crate) fn new(shared: &Arc<Shared>, bytes_per_wave: u32) -> Result<Self> {
        // An odd number of units spreads the slots over the memory's channels.
        let bytes_per_wave = bytes_per_wave | UNIT_BYTES;
        let (info, engines) = (&shared.chip.info, shared.chip.info.num_shader_engines.max(1));
        let waves = (WAVES_PER_UNIT * info.cu_active_number).min(WANTED_BYTES / bytes_per_wave);
        let waves_per_engine = (waves / engines).clamp(MAX_BLOCK_ITEMS / WAVE_SIZE, (1 << WAVES_BITS) - 1);
        let bytes = u64::from(bytes_per_wave) * u64::from(waves_per_engine * engines);
        Ok(Self { memory: DrmMemory::placed(shared, bytes, Placement::Device)?, bytes_per_wave, waves_per_engine })
    }

    pub(crate) fn address(&self) -> u64 {
        self.memory.address()
    }

    /// The value of `COMPUTE_TMPRING_SIZE`.
    pub(crate) fn shape(&self) -> u32 {
        self.waves_per_engine | (self.bytes_per_wave / UNIT_BYTES) << WAVES_BITS
    }
}
