//! Address arithmetic.

use trefoil_llvm::{self as llvm, Opcode, TypeKind};

use super::values::{lanewise, members};
use super::{Emitter, Scalars, unsupported};
use crate::Result;
use crate::memory::{Address, Pointer};

/// `extend(index) * stride + constant`.
struct Term {
    index: llvm::Value,
    is_signed: bool,
    stride: i64,
    constant: i64,
}

impl Term {
    /// Moves extensions, constant factors and constant addends out of the index, where no wrap can tell.
    fn simplified(mut self) -> Self {
        while self.index.is_instruction() {
            let index = self.index;
            let is_full = index.ty().int_bits() == Some(64);
            let keeps_value = if self.is_signed { index.has_no_signed_wrap() } else { index.has_no_unsigned_wrap() };
            let known = || {
                let operand = index.operand(1);
                let number = if self.is_signed { operand.as_i64() } else { operand.as_u64().map(|it| it as i64) };
                number.filter(|_| is_full || keeps_value || index.is_disjoint_or())
            };
            match index.opcode() {
                Some(Opcode::SExt) if self.is_signed || is_full => self.is_signed = true,
                Some(Opcode::ZExt) => {
                    let inner = index.operand(0);
                    self.is_signed =
                        index.is_non_negative_zext() && inner.has_no_signed_wrap() && !inner.has_no_unsigned_wrap();
                }
                Some(opcode @ (Opcode::Add | Opcode::Or | Opcode::Mul | Opcode::Shl)) => match (opcode, known()) {
                    (Opcode::Mul, Some(factor)) => self.stride = self.stride.wrapping_mul(factor),
                    (Opcode::Shl, Some(count @ 0..32)) => self.stride <<= count,
                    (_, Some(addend)) if opcode == Opcode::Add || index.is_disjoint_or() => {
                        self.constant = self.constant.wrapping_add(addend.wrapping_mul(self.stride));
                    }
                    _ => break,
                },
                _ => break,
            }
            self.index = index.operand(0);
        }
        self
    }
}

impl Emitter<'_> {
    pub(super) fn pointer(&self, value: llvm::Value) -> Result<Pointer> {
        Ok(Pointer { address: self.address(value)?, reach: self.memory.layout.reach(value) })
    }

    fn address(&self, value: llvm::Value) -> Result<Address> {
        match self.addresses.get(&value) {
            Some(&address) => Ok(address),
            None => Ok(Address::new(self.b, self.scalar(value)?)),
        }
    }

    /// Of a `getelementptr` that gives one pointer.
    pub(super) fn element_address(&self, gep: llvm::Value) -> Result<Address> {
        let Some(offset) = self.source.module.gep_offset(gep) else { return unsupported(gep) };
        let mut address = self.address(gep.operand(0))?.offset(offset.constant);
        for (index, stride) in offset.terms {
            let term = Term { index, is_signed: true, stride, constant: 0 }.simplified();
            let index = self.b.resize_as(term.is_signed, self.scalar(term.index)?, address.ty());
            address = address.step(self.b, index, term.stride).offset(term.constant);
        }
        Ok(address)
    }

    /// Of any `getelementptr`.
    pub(super) fn element_addresses(&self, gep: llvm::Value) -> Result<Scalars> {
        let (b, module) = (self.b, self.source.module);
        if !gep.ty().is_vector() {
            return Ok(vec![self.element_address(gep)?.value(b)]);
        }
        let (mut pointers, mut ty) = (self.scalars(gep.operand(0))?, gep.gep_source_type().array(1));
        for index in gep.operands().skip(1) {
            let mut indices = self.scalars(index)?;
            let stride;
            (ty, stride) = match ty.kind() {
                TypeKind::Array(element, _) | TypeKind::Vector(element, _) => (element, module.size_of(element)),
                _ => {
                    let field = b.as_constant(indices[0]).unwrap_or_default();
                    indices.fill(b.u32(1));
                    (members(ty)[field as usize], module.field_offset(ty, field as u32))
                }
            };
            pointers = lanewise(&[pointers, indices], |x| b.add(x[0], b.mul(b.sign_resize(x[1], x[0].ty), stride)));
        }
        Ok(pointers)
    }
}
