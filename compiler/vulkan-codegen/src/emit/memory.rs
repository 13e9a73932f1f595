//! The instructions and intrinsics that touch memory.

use trefoil_llvm::{self as llvm, Opcode, Ordering, Type, TypeKind, space};

use super::primitive::synchronization;
use super::values::{members, scalar_type};
use super::{Emitter, Scalars, unsupported};
use crate::Result;
use crate::ir::Ty;
use crate::memory::Access;
use crate::memory::ordering::Atomicity;
use crate::source::{Callee, Source};

/// A scalar or a vector within a value that is loaded or stored.
struct Leaf {
    offset: u64,
    ty: Ty,
    /// Every pointer takes 64 bits in memory.
    stored: Ty,
    lanes: usize,
}

pub fn orders_global(source: &Source, instruction: llvm::Value) -> bool {
    match source.callee(instruction) {
        Some(Callee::Primitive(name)) => synchronization(instruction, name).is_some_and(Atomicity::orders_global),
        _ if instruction.address_operand().is_some() || instruction.is_op(Opcode::Fence) => {
            !matches!(instruction.ordering(), Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic)
        }
        _ => false,
    }
}

impl Emitter<'_> {
    pub(super) fn memory_instruction(&self, instruction: llvm::Value, opcode: Opcode) -> Result<Scalars> {
        let (b, memory) = (self.b, &self.memory);
        let Some(index) = instruction.address_operand() else {
            b.fence(Atomicity::of(instruction));
            return Ok(Vec::new());
        };
        if instruction.ordering() != Ordering::NotAtomic {
            return self.atomic(instruction, opcode, index);
        }
        let pointer = self.pointer(instruction.operand(index))?;
        let is_constant = instruction.operand(index).ty().address_space() == Some(space::CONSTANT);
        let access = Access {
            align: instruction.alignment(),
            volatile: instruction.is_volatile(),
            invariant: is_constant || instruction.metadata("invariant.load").is_some(),
        };
        let mut results = Vec::new();
        if opcode == Opcode::Load {
            for Leaf { offset, ty, stored, lanes } in self.leaves(instruction.ty(), 0)? {
                let loaded = memory.load(pointer.offset(offset), &vec![stored; lanes], access.at(offset));
                results.extend(loaded.into_iter().map(|value| b.resize(value, ty)));
            }
        } else {
            let mut values = self.scalars(instruction.operand(0))?.into_iter();
            for Leaf { offset, stored, lanes, .. } in self.leaves(instruction.operand(0).ty(), 0)? {
                let lanes: Vec<_> = values.by_ref().take(lanes).map(|value| b.resize(value, stored)).collect();
                memory.store(pointer.offset(offset), &lanes, access.at(offset));
            }
        }
        Ok(results)
    }

    fn leaves(&self, ty: Type, offset: u64) -> Result<Vec<Leaf>> {
        let module = self.source.module;
        if ty.kind() == TypeKind::Target {
            return Ok(Vec::new());
        }
        if !ty.is_aggregate() {
            return Ok(vec![Leaf {
                offset,
                ty: scalar_type(ty)?,
                stored: stored_type(ty)?,
                lanes: ty.lanes() as usize,
            }]);
        }
        let mut leaves = Vec::new();
        for (member, index) in members(ty).into_iter().zip(0..) {
            let within = match ty.kind() {
                TypeKind::Struct => module.field_offset(ty, index),
                _ => u64::from(index) * module.size_of(member),
            };
            leaves.extend(self.leaves(member, offset + within)?);
        }
        Ok(leaves)
    }

    fn atomic(&self, instruction: llvm::Value, opcode: Opcode, index: u32) -> Result<Scalars> {
        let (b, memory, atomicity) = (self.b, &self.memory, Atomicity::of(instruction));
        let pointer = self.pointer(instruction.operand(index))?;
        let ty = if opcode == Opcode::Load { instruction.ty() } else { instruction.operand(1 - index).ty() };
        let (held, stored) = (scalar_type(ty)?, stored_type(ty)?);
        if ty.is_vector() || stored.is_wide() {
            return unsupported(format_args!("an atomic of type {ty}"));
        }
        let operand = |index| self.scalar(instruction.operand(index)).map(|value| b.resize(value, stored));
        Ok(match opcode {
            Opcode::Load => vec![b.resize(memory.atomic_load(pointer, stored, atomicity), held)],
            Opcode::Store => {
                memory.atomic_store(pointer, operand(0)?, atomicity);
                Vec::new()
            }
            Opcode::AtomicRMW => {
                let Some(op) = instruction.atomic_op() else { return unsupported(instruction) };
                vec![b.resize(memory.atomic_update(pointer, op, operand(1)?, atomicity), held)]
            }
            _ => {
                let old = memory.compare_exchange(pointer, operand(1)?, operand(2)?, atomicity);
                vec![b.resize(old, held), b.equal(old, operand(1)?)]
            }
        })
    }

    /// `memcpy`, `memmove` or `memset`.
    pub(super) fn memory_intrinsic(&self, call: llvm::Value, name: &str) -> Result<()> {
        let side = |index| {
            let invariant = call.operand(index).ty().address_space() == Some(space::CONSTANT);
            let access = Access {
                align: Source::argument_alignment(call, index),
                volatile: !call.operand(3).is_zero(),
                invariant,
            };
            self.pointer(call.operand(index)).map(|pointer| (pointer, access))
        };
        let length = self.scalar(call.operand(2))?;
        match name.starts_with("memset") {
            true => self.memory.fill(side(0)?, self.scalar(call.operand(1))?, length),
            false => self.memory.copy(side(0)?, side(1)?, length, name == "memmove"),
        }
        Ok(())
    }
}

fn stored_type(ty: Type) -> Result<Ty> {
    if ty.scalar().address_space().is_some() { Ok(Ty::I64) } else { scalar_type(ty) }
}
