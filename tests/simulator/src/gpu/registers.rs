//! The registers that a compute queue may set, by their byte addresses.

use rdna::Generation;

use super::Result;
use crate::report::dump;

pub const START: u32 = 0xb810;
pub const NUM_THREAD: u32 = 0xb81c;
pub const PGM_LO: u32 = 0xb830;
pub const SCRATCH_BASE_LO: u32 = 0xb840;
pub const RSRC1: u32 = 0xb848;
pub const RSRC2: u32 = 0xb84c;
pub const RESOURCE_LIMITS: u32 = 0xb854;
pub const TMPRING_SIZE: u32 = 0xb860;
pub const RSRC3: u32 = 0xb8a0;
pub const USER_DATA: u32 = 0xb900;
/// The masks of compute units, for each shader engine.
pub const UNIT_MASKS: [u32; 8] = [0xb858, 0xb85c, 0xb864, 0xb868, 0xb8ac, 0xb8b0, 0xb8b4, 0xb8b8];

const ANY: [u32; 2] = [!0; 2];
const XYZ: &[&str] = &["X", "Y", "Z"];
const DIGITS: &[&str] = &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15"];

/// Rows of registers: the first address, the name, its endings, and the bits that exist on gfx11 and on gfx12.
const REGISTERS: &[(u32, &str, &[&str], [u32; 2])] = &[
    (START, "COMPUTE_START_", XYZ, ANY),
    (NUM_THREAD, "COMPUTE_NUM_THREAD_", XYZ, ANY),
    (0xb828, "COMPUTE_", &["PIPELINESTAT_ENABLE", "PERFCOUNT_ENABLE"], [1; 2]),
    (PGM_LO, "COMPUTE_PGM_LO", &[""], ANY),
    (PGM_LO + 4, "COMPUTE_PGM_HI", &[""], [0xff; 2]),
    (0xb838, "COMPUTE_DISPATCH_PKT_ADDR_LO", &[""], ANY),
    (0xb83c, "COMPUTE_DISPATCH_PKT_ADDR_HI", &[""], [0xff; 2]),
    // RADV writes the address's sign into the upper bits of the second.
    (SCRATCH_BASE_LO, "COMPUTE_DISPATCH_SCRATCH_BASE_", &["LO", "HI"], ANY),
    (RSRC1, "COMPUTE_PGM_RSRC1", &[""], [0xe5bf_ffff, 0xe7ff_ffff]),
    (RSRC2, "COMPUTE_PGM_RSRC2", &[""], [0x7fff_ffff, !0]),
    (RESOURCE_LIMITS, "COMPUTE_RESOURCE_LIMITS", &[""], [0x07ff_f3ff; 2]),
    (UNIT_MASKS[0], "COMPUTE_STATIC_THREAD_MGMT_SE", &["0", "1"], ANY),
    (TMPRING_SIZE, "COMPUTE_TMPRING_SIZE", &[""], [0x07ff_ffff, 0x3fff_ffff]),
    (UNIT_MASKS[2], "COMPUTE_STATIC_THREAD_MGMT_SE", &["2", "3"], ANY),
    (0xb878, "COMPUTE_THREAD_TRACE_ENABLE", &[""], [1; 2]),
    (0xb88c, "COMPUTE_STATIC_THREAD_MGMT_SE8", &[""], [0, !0]),
    (0xb890, "COMPUTE_USER_ACCUM_", &["0", "1", "2", "3"], [0x7f; 2]),
    (RSRC3, "COMPUTE_PGM_RSRC3", &[""], [0x8000_0fff, 0x8000_2fff]),
    (0xb8a8, "COMPUTE_SHADER_CHKSUM", &[""], ANY),
    (UNIT_MASKS[4], "COMPUTE_STATIC_THREAD_MGMT_SE", &["4", "5", "6", "7"], ANY),
    (0xb8bc, "COMPUTE_DISPATCH_INTERLEAVE", &[""], [0x3ff, 0x0f0f_03ff]),
    (USER_DATA, "COMPUTE_USER_DATA_", DIGITS, ANY),
    (0xb9f4, "COMPUTE_DISPATCH_TUNNEL", &[""], [0x7ff, 0x1fff]),
    (0x30e00, "TA_CS_BC_BASE_ADDR", &[""], ANY),
    (0x30e04, "TA_CS_BC_BASE_ADDR_HI", &[""], [0xff; 2]),
];

/// A register's name, in two parts, and its bits.
fn describe(address: u32) -> Option<([&'static str; 2], [u32; 2])> {
    REGISTERS.iter().find_map(|&(first, name, endings, bits)| {
        Some(([name, endings.get(address.checked_sub(first)? as usize / 4)?], bits))
    })
}

pub struct Registers {
    generation: Generation,
    /// From 0xb800. The others only matter to samplers.
    values: [Option<u32>; 128],
}

fn index(address: u32) -> usize {
    (address - 0xb800) as usize / 4
}

impl Registers {
    pub fn new(generation: Generation) -> Self {
        Self { generation, values: [None; 128] }
    }

    pub fn set(&mut self, address: u32, value: u32) -> Result {
        let known =
            describe(address).map(|(name, bits)| (name, bits[usize::from(self.generation == Generation::Gfx12)]));
        let Some(([name, ending], bits)) = known.filter(|&(_, bits)| bits != 0) else {
            return Err(format!("the register {address:#x} is unknown"));
        };
        dump(|| format!("    {name}{ending} = {value:#x}\n"));
        ensure!(value & !bits == 0, "{name}{ending} = {value:#x} sets the reserved bits {:#x}", value & !bits);
        if let Some(slot) = self.values.get_mut(index(address)) {
            *slot = Some(value);
        }
        Ok(())
    }

    pub fn get(&self, address: u32) -> Result<u32> {
        let name = || describe(address).map(|(name, _)| name.concat()).unwrap_or_default();
        self.values[index(address)].ok_or_else(|| format!("{} has not been set in this submission", name()))
    }

    pub fn triple(&self, first: u32) -> Result<[u32; 3]> {
        Ok([self.get(first)?, self.get(first + 4)?, self.get(first + 8)?])
    }

    /// An address that two registers hold without its low 8 bits.
    pub fn address(&self, low: u32) -> Result<u64> {
        Ok(u64::from(self.get(low)?) << 8 | u64::from(self.get(low + 4)? & 0xff) << 40)
    }
}
