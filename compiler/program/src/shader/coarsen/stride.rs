//! Where the work-items' values lie a constant distance apart, computes the others from the first.
//!
//! An address then costs nothing but an offset, and a stencil's neighbouring work-items are seen to read the same
//! elements.

use rustc_hash::FxHashMap;
use trefoil_llvm::{Builder, GepFlags, Opcode, Value};

use super::variance::Variance;
use crate::shader::copy::Copy;

pub struct Strides<'a> {
    variance: &'a Variance,
    /// The signed distance from one work-item's value to the next one's, provided that neither is poison.
    known: FxHashMap<Value, Option<i64>>,
}

impl<'a> Strides<'a> {
    pub fn new(variance: &'a Variance, id: Value, step: u32) -> Self {
        Self { variance, known: FxHashMap::from_iter([(id, Some(step.into()))]) }
    }

    /// `instructions` are the varying ones outside the regions, which all work-items run together.
    pub fn rewrite(mut self, instructions: &[Value], copies: &[Copy]) {
        let strides: Vec<_> = instructions.iter().map(|&it| self.rewritable(it)).collect();
        for (&instruction, stride) in instructions.iter().zip(strides) {
            let Some(stride) = stride else { continue };
            for (copy, item) in copies.iter().map(|copy| copy.value(instruction)).zip(1..) {
                let (builder, distance) = (Builder::before(copy), stride.wrapping_mul(item) as u64);
                if let Some(index) = instruction.address_operand() {
                    let (byte, offset) = (builder.context().int(8), builder.context().const_u64(distance));
                    copy.set_operand(
                        index,
                        builder.gep(byte, instruction.operand(index), &[offset], GepFlags::empty()),
                    );
                } else {
                    let sum = builder.add(instruction, instruction.ty().const_int(distance));
                    copy.replace_uses_with(sum.set_no_wrap(true, false));
                }
            }
        }
    }

    /// An address is never poison. Nor is the union of bits that are known to differ, which is how ids are made.
    fn rewritable(&mut self, instruction: Value) -> Option<i64> {
        match instruction.address_operand() {
            Some(index) => self.of(instruction.operand(index)),
            None => self.is_id(instruction).then(|| self.of(instruction))?,
        }
    }

    fn is_id(&self, value: Value) -> bool {
        if !self.variance.varying.contains(&value) {
            return value.ty().int_bits() == Some(32);
        }
        let zeros = |index| value.module().known_bits(value.operand(index)).0 as u32;
        value.is_op(Opcode::Or) && value.operands().all(|it| self.is_id(it)) && zeros(0) | zeros(1) == u32::MAX
    }

    fn of(&mut self, value: Value) -> Option<i64> {
        if let Some(&stride) = self.known.get(&value) {
            return stride;
        }
        let stride = if self.variance.varying.contains(&value) { self.derive(value) } else { Some(0) };
        self.known.insert(value, stride);
        stride
    }

    fn derive(&mut self, value: Value) -> Option<i64> {
        let is_exact = value.has_no_signed_wrap() || value.ty().int_bits() == Some(64);
        match value.opcode().filter(|_| !value.ty().is_vector())? {
            Opcode::GetElementPtr => {
                let terms = value.module().gep_offset(value)?.terms;
                let base = self.of(value.operand(0))?;
                terms
                    .into_iter()
                    .try_fold(base, |sum, (index, size)| sum.checked_add(self.of(index)?.checked_mul(size)?))
            }
            Opcode::SExt => self.of(value.operand(0)),
            Opcode::ZExt if value.is_non_negative_zext() => self.of(value.operand(0)),
            Opcode::Or if value.is_disjoint_or() => self.of(value.operand(0))?.checked_add(self.of(value.operand(1))?),
            _ if !is_exact => None,
            Opcode::Trunc => self.of(value.operand(0)),
            Opcode::Add => self.of(value.operand(0))?.checked_add(self.of(value.operand(1))?),
            Opcode::Sub => self.of(value.operand(0))?.checked_sub(self.of(value.operand(1))?),
            Opcode::Mul => self.of(value.operand(0))?.checked_mul(value.operand(1).as_i64()?),
            Opcode::Shl => {
                self.of(value.operand(0))?.checked_mul(2i64.checked_pow(value.operand(1).as_u64()?.try_into().ok()?)?)
            }
            _ => None,
        }
    }
}
