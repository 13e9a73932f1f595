//! The queries: who the driver is, and what the chip has.

use bytemuck::{Pod, bytes_of};

use super::buffers::Heap;
use super::contexts::{COMPUTE, GRAPHICS, IP_KINDS};
use super::mappings::{BOTTOM, HOLE, TOP};
use super::submit::MOST_IBS;
use super::user::{self, Argument, PAGE};
use super::{Call, Refusal, Result, scheduler};
use crate::gpu::IB_ALIGNMENT;
use crate::report::fault;
use crate::settings::SETTINGS;

plain! {
    struct Version {
        numbers: [u32; 3],
        padding: u32,
        texts: [[u64; 2]; 3],
    }
    struct Query {
        address: u64,
        size: u32,
        query: u32,
        parameters: [u32; 4],
    }
    struct Block {
        major: u32,
        minor: u32,
        capabilities: u64,
        ib_start_alignment: u32,
        ib_size_alignment: u32,
        available_rings: u32,
        discovery_version: u32,
    }
    struct Device {
        device_id: u32,
        chip_revision: u32,
        external_revision: u32,
        pci_revision: u32,
        family: u32,
        engines: u32,
        arrays_per_engine: u32,
        counter_khz: u32,
        max_engine_khz: u64,
        max_memory_khz: u64,
        active_units: u32,
        always_on_mask: u32,
        unit_bitmap: [[u32; 4]; 4],
        render_backend_mask: u32,
        render_backends: u32,
        graphics_contexts: u32,
        pcie_generation: u32,
        flags: u64,
        low_addresses: [u64; 2],
        address_alignment: u32,
        fragment_size: u32,
        page_size: u32,
        constant_engine_ram: u32,
        vram_type: u32,
        vram_width: u32,
        unused_by_compute: [u32; 14],
        wave_size: u32,
        vector_registers: u32,
        units_per_array: u32,
        l2_blocks: u32,
        geometry_limits: [u32; 3],
        pcie_lanes: u32,
        always_on_bitmap: [[u32; 4]; 4],
        high_addresses: [u64; 2],
        tile_steering: [u32; 2],
        disabled_l2_blocks: u64,
        min_clocks_khz: [u64; 2],
        vector_cache_kib: u32,
        scalar_caches_per_wgp: u32,
        scalar_cache_kib: u32,
        instruction_cache_kib: u32,
        l1_kib: u32,
        l2_kib: u32,
        infinity_cache_bytes: u64,
        shadowing: [u32; 6],
    }
}

pub(super) fn version(_: &mut Call, argument: &mut Argument) -> Result {
    let mut version = Version { numbers: [3, 61, 0], ..argument.get() };
    for ([length, address], text) in version.texts.iter_mut().zip(["amdgpu", "20150101", "AMD GPU"]) {
        if *address != 0 {
            user::write(*address, &text.as_bytes()[..text.len().min(*length as usize)])?;
        }
        *length = text.len() as u64;
    }
    argument.set(version)
}

pub(super) fn capability(_: &mut Call, argument: &mut Argument) -> Result {
    const MONOTONIC_TIMESTAMPS: u64 = 0x6;
    const SYNCOBJS: u64 = 0x13;
    const TIMELINES: u64 = 0x14;
    let capability: u64 = argument.get();
    require!((1..=0x15).contains(&capability), EINVAL, "the capability is {capability:#x}");
    argument.set([capability, u64::from(matches!(capability, MONOTONIC_TIMESTAMPS | SYNCOBJS | TIMELINES))])
}

pub(super) fn query(_: &mut Call, argument: &mut Argument) -> Result {
    let Query { address, size, query, parameters } = argument.get();
    require!(address != 0 && size != 0, EINVAL, "there is no room for the answer");
    let answer = answer(query, parameters)?;
    user::write(address, &answer[..answer.len().min(size as usize)])
}

fn answer(query: u32, parameters: [u32; 4]) -> Result<Vec<u8>> {
    fn bytes(value: impl Pod) -> Vec<u8> {
        bytes_of(&value).to_vec()
    }
    let chip = SETTINGS.chip;
    let visible = if chip.large_bar { Heap::Vram.size() } else { Heap::Vram.size().min(256 << 20) };
    let heaps = [(Heap::Vram.size(), Heap::Vram), (visible, Heap::Vram), (Heap::Gtt.size(), Heap::Gtt)];
    let used = heaps.map(|(size, heap)| heap.used().min(size));
    Ok(match query {
        0x00 /* ACCEL_WORKING */ => bytes(1u32),
        0x02 /* HW_IP_INFO */ => bytes(block(parameters[0], parameters[1])?),
        0x03 /* HW_IP_COUNT */ => bytes(block(parameters[0], 0)?.available_rings.min(1)),
        0x05 /* TIMESTAMP */ => bytes(chip.timestamp()),
        0x0e /* FW_VERSION */ => bytes(match parameters[0] {
            4 => [chip.firmware[0], 29],
            5 => [chip.firmware[1], 29],
            8 => [chip.firmware[2], 29],
            _ => [0, 0],
        }),
        0x0f | 0x18 | 0x1e /* bytes moved, evictions, page faults */ => bytes(0u64),
        0x10 /* VRAM_USAGE */ => bytes(used[0]),
        0x11 /* GTT_USAGE */ => bytes(used[2]),
        0x13 /* GDS_CONFIG */ => bytes([0u32; 8]),
        0x14 /* VRAM_GTT */ => bytes(heaps.map(|(size, _)| size)),
        0x15 /* READ_MMR_REG */ if parameters[..2] == [0x263e, 1] => bytes(chip.address_config),
        0x16 /* DEV_INFO */ => bytes(device()),
        0x17 /* VIS_VRAM_USAGE */ => bytes(used[1]),
        0x19 /* MEMORY */ => bytes(heaps.map(|(size, heap)| [size, size, heap.used().min(size), size / 4 * 3])),
        0x1f /* VRAM_LOST_COUNTER */ => bytes(scheduler::vram_losses()),
        0x21 /* VIDEO_CAPS */ => bytes([[0u32; 6]; 8]),
        0x22 /* MAX_IBS */ => bytes([192, MOST_IBS as u32, 49, 49, 49, 49, 49, 49, 16, 49]),
        0x23 /* GPUVM_FAULT */ => bytes([0u64; 2]),
        0x24.. => return Err(Refusal::new(libc::EINVAL, format!("the query is {query:#x}"))),
        _ => fault(format_args!("the query {query:#x} of {parameters:x?} is not simulated")),
    })
}

fn block(kind: u32, instance: u32) -> Result<Block> {
    require!(kind < IP_KINDS && instance == 0, EINVAL, "instance {instance} of the block {kind}");
    let version = SETTINGS.chip.ip_version;
    let available_rings = match kind {
        GRAPHICS => 0b1,
        COMPUTE => 0b1111,
        _ => return Ok(Block::default()),
    };
    Ok(Block {
        major: version >> 16,
        minor: 0,
        capabilities: 0,
        ib_start_alignment: IB_ALIGNMENT as u32,
        ib_size_alignment: IB_ALIGNMENT as u32,
        available_rings,
        discovery_version: version,
    })
}

fn device() -> Device {
    let chip = SETTINGS.chip;
    let mut unit_bitmap = [[0; 4]; 4];
    // Engines past the fourth borrow the upper columns.
    for engine in 0..chip.engines as usize {
        unit_bitmap[engine % 4][engine / 4 * 2..][..2].fill((1 << chip.units_per_array) - 1);
    }
    Device {
        device_id: chip.device_id,
        chip_revision: chip.chip_revision,
        external_revision: chip.external_revision,
        pci_revision: chip.pci_revision,
        family: chip.family,
        engines: chip.engines,
        arrays_per_engine: 2,
        counter_khz: chip.counter_khz,
        max_engine_khz: chip.engine_khz,
        max_memory_khz: 1_249_000,
        active_units: chip.engines * 2 * chip.units_per_array,
        unit_bitmap,
        render_backend_mask: (1 << (4 * chip.engines)) - 1,
        render_backends: 4 * chip.engines,
        graphics_contexts: 8,
        pcie_generation: 4,
        flags: u64::from(chip.integrated),
        low_addresses: [BOTTOM, HOLE.start],
        address_alignment: PAGE as u32,
        fragment_size: 2 << 20,
        page_size: PAGE as u32,
        vram_type: if chip.integrated {
            12 /* LPDDR5 */
        } else {
            9 /* GDDR6 */
        },
        vram_width: (64 * chip.engines).max(128),
        wave_size: 32,
        vector_registers: chip.vector_registers,
        units_per_array: chip.units_per_array,
        l2_blocks: chip.l2_blocks,
        geometry_limits: [32, 1792, 32],
        pcie_lanes: 16,
        high_addresses: [HOLE.end, HOLE.end | TOP],
        min_clocks_khz: [500_000, 96_000],
        vector_cache_kib: 32,
        scalar_caches_per_wgp: 1,
        scalar_cache_kib: 16,
        instruction_cache_kib: 32,
        l1_kib: 256,
        l2_kib: chip.l2_kib,
        infinity_cache_bytes: if chip.integrated { 0 } else { u64::from(chip.engines) << 24 },
        ..Device::default()
    }
}
