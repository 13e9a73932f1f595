//! Buffer descriptors.

use crate::Result;
use crate::wave::Wave;

pub struct Descriptor {
    base: u64,
    stride: u64,
    records: u64,
    /// `OOB_SELECT`: what is compared with `records`.
    check: u32,
}

impl Descriptor {
    pub fn read(wave: &Wave, register: u8, indexed: bool) -> Result<Self> {
        let (address, records, flags) =
            (wave.scalars(register, true), wave.scalar(register + 2), wave.scalar(register + 3));
        // Swizzling needs an index. RADV reaches a shader's constants with the sign of their address in these bits.
        let swizzled = indexed && address >> 62 != 0;
        if swizzled || flags & (1 << 23) != 0 || flags >> 30 != 0 {
            return Err(format!("no linear buffer has the descriptor {address:#018x} {records:#x} {flags:#010x}"));
        }
        let (base, stride) = (address & ((1 << 48) - 1), (address >> 48) & 0x3fff);
        Ok(Self { base, stride, records: records.into(), check: (flags >> 28) & 3 })
    }

    /// The address for a vector instruction, unless it is out of range.
    pub fn address(&self, index: u32, offset: u32, uniform_offset: u64, size: usize) -> Option<u64> {
        let (index, offset) = (u64::from(index), u64::from(offset));
        let is_inside = match self.check {
            0 => index < self.records && offset + size as u64 <= self.stride,
            1 => index < self.records,
            2 => self.records != 0,
            _ => uniform_offset + offset + size as u64 <= self.records,
        };
        is_inside.then_some(self.base + uniform_offset + index * self.stride + offset)
    }

    /// The address for a scalar instruction, unless it is out of range.
    pub fn scalar_address(&self, offset: u64, size: usize) -> Option<u64> {
        (offset.saturating_add(size as u64) <= self.records * self.stride.max(1)).then(|| self.base + offset)
    }
}
