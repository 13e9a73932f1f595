//! Loads into scalar registers.

use super::buffer::Descriptor;
use crate::scalar::Source;
use crate::syntax::{Operand, Statement, Value, unknown};
use crate::vector::Format;
use crate::wave::Wave;
use crate::{Access, Memory, Result};

pub struct ScalarLoad {
    target: u8,
    /// The registers of an address, or of a descriptor if `is_buffer`.
    base: u8,
    is_buffer: bool,
    offsets: (Source, i64),
    size: usize,
    signed: bool,
}

impl ScalarLoad {
    pub fn decode(statement: &mut Statement) -> Result<Self> {
        let Some((size, signed)) = statement.name.rsplit('_').next().and_then(super::element) else { return unknown() };
        super::take_cache_policy(statement);
        let offsets = match statement.operand(2)? {
            operand @ Operand { value: Value::Scalar(..) | Value::Nothing, .. } => {
                (Source::new(operand, "")?, statement.number("offset")?.unwrap_or(0))
            }
            operand => (Source::Constant(0), Format::U64.constant(operand.value)? as i64),
        };
        let (target, base) = (statement.operand(0)?.scalar_target()?, statement.operand(1)?.scalar_target()?);
        Ok(Self { target, base, is_buffer: statement.name.starts_with("s_buffer"), offsets, size, signed })
    }

    pub fn execute(&self, wave: &mut Wave, memory: &mut dyn Memory) -> Result<()> {
        let offset = self.offsets.0.read(wave).wrapping_add_signed(self.offsets.1);
        let unit = self.size.min(4);
        let mut bytes = [0u8; 64];
        let mut load = |address: u64, bytes: &mut [u8]| -> Result<()> {
            // The hardware drops the low bits of a misaligned address.
            let from = memory.access(address & !(unit as u64 - 1), bytes.len(), Access::ScalarRead)?;
            // SAFETY: `Memory` promises that these bytes can be read.
            unsafe { from.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
            Ok(())
        };
        if self.is_buffer {
            let descriptor = Descriptor::read(wave, self.base, false)?;
            for (index, word) in bytes[..self.size].chunks_mut(unit).enumerate() {
                if let Some(address) = descriptor.scalar_address(offset.wrapping_add(4 * index as u64), unit) {
                    load(address, word)?;
                }
            }
        } else {
            load(wave.scalars(self.base, true).wrapping_add(offset), &mut bytes[..self.size])?;
        }
        let unused = if self.signed { 32 - 8 * unit } else { 0 };
        for (word, register) in bytes.chunks_exact(4).take(self.size.div_ceil(4)).zip(self.target..) {
            let word = i32::from_le_bytes([word[0], word[1], word[2], word[3]]);
            wave.set_scalar(register, ((word << unused) >> unused) as u32);
        }
        Ok(())
    }
}
