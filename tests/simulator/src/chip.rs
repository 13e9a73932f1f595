//! The chips on offer, with the values that real ones report.

use rdna::Generation;

pub struct Chip {
    /// LLVM's name for the processor.
    pub name: &'static str,
    /// The version of the graphics block: major, minor and revision, a byte each.
    pub ip_version: u32,
    pub family: u32,
    pub device_id: u32,
    pub chip_revision: u32,
    pub external_revision: u32,
    pub pci_revision: u32,
    pub integrated: bool,
    /// Whether the host can map all of VRAM, or only 256 MiB.
    pub large_bar: bool,
    pub engines: u32,
    /// Compute units in each of an engine's two arrays.
    pub units_per_array: u32,
    /// The size of a SIMD's register file, in registers of 32 lanes.
    pub vector_registers: u32,
    pub l2_blocks: u32,
    pub l2_kib: u32,
    pub counter_khz: u32,
    pub engine_khz: u64,
    /// The register `GB_ADDR_CONFIG`.
    pub address_config: u32,
    /// The versions of the ME, PFP and MEC firmware.
    pub firmware: [u32; 3],
}

const NAVI31: Chip = Chip {
    name: "gfx1100",
    ip_version: 0x0b_00_00,
    family: 145,
    device_id: 0x744c,
    chip_revision: 0,
    external_revision: 0x01,
    pci_revision: 0xc8,
    integrated: false,
    large_bar: true,
    engines: 6,
    units_per_array: 8,
    vector_registers: 1536,
    l2_blocks: 24,
    l2_kib: 6144,
    counter_khz: 100_000,
    engine_khz: 2_371_000,
    address_config: 0x545,
    firmware: [1486, 1525, 494],
};

const PHOENIX: Chip = Chip {
    name: "gfx1103",
    ip_version: 0x0b_00_01,
    family: 148,
    device_id: 0x15bf,
    chip_revision: 9,
    external_revision: 0x0a,
    pci_revision: 0x04,
    integrated: true,
    engines: 1,
    units_per_array: 6,
    vector_registers: 1024,
    l2_blocks: 4,
    l2_kib: 2048,
    counter_khz: 99_810,
    engine_khz: 2_700_000,
    address_config: 0x242,
    firmware: [40, 49, 40],
    ..NAVI31
};

/// The first of each generation is its default.
pub static CHIPS: [Chip; 5] = [
    NAVI31,
    PHOENIX,
    Chip {
        name: "gfx1150",
        ip_version: 0x0b_05_00,
        family: 150,
        device_id: 0x150e,
        chip_revision: 1,
        external_revision: 0x11,
        pci_revision: 0xd1,
        units_per_array: 8,
        counter_khz: 100_000,
        engine_khz: 2_900_000,
        firmware: [29, 39, 24],
        ..PHOENIX
    },
    Chip {
        name: "gfx1201",
        ip_version: 0x0c_00_01,
        family: 152,
        device_id: 0x7550,
        chip_revision: 1,
        external_revision: 0x51,
        pci_revision: 0xc0,
        large_bar: false,
        engines: 4,
        l2_blocks: 32,
        l2_kib: 8192,
        engine_khz: 2_460_000,
        address_config: 0x0820_0545,
        firmware: [2590, 2630, 2800],
        ..NAVI31
    },
    Chip {
        name: "gfx1030",
        ip_version: 0x0a_03_00,
        family: 143,
        device_id: 0x73bf,
        chip_revision: 1,
        external_revision: 0x29,
        pci_revision: 0xc1,
        large_bar: false,
        engines: 4,
        units_per_array: 10,
        vector_registers: 1024,
        l2_blocks: 16,
        l2_kib: 4096,
        engine_khz: 2_475_000,
        address_config: 0x444,
        firmware: [64, 95, 104],
        ..NAVI31
    },
];

impl Chip {
    /// Finds a chip by its own name or its generation's.
    pub fn named(name: &str) -> Option<&'static Chip> {
        CHIPS.iter().find(|chip| chip.name == name || chip.name[..5] == *name)
    }

    /// None for a chip that answers queries but runs nothing.
    pub fn generation(&self) -> Option<Generation> {
        match self.ip_version >> 16 {
            11 => Some(Generation::Gfx11),
            12 => Some(Generation::Gfx12),
            _ => None,
        }
    }

    /// The GPU's clock, which shares neither its rate nor its start with the host's.
    pub fn timestamp(&self) -> u64 {
        const START: u64 = 0x123_0000_0000;
        START + (u128::from(monotonic_nanoseconds()) * u128::from(self.counter_khz) / 1_000_000) as u64
    }
}

pub fn monotonic_nanoseconds() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
