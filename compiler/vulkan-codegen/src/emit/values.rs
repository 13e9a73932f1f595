//! LLVM's types and constants as lists of scalars.

use trefoil_llvm::{self as llvm, Type, TypeKind, ValueKind, space};

use super::{Emitter, Scalars, unsupported};
use crate::Result;
use crate::ir::{Ty, Value};

pub fn scalar_type(ty: Type) -> Result<Ty> {
    match ty.scalar().kind() {
        TypeKind::Int(bits) => Ok(Ty::Int(bits)),
        TypeKind::Float(bits) => Ok(Ty::Float(bits)),
        TypeKind::Pointer(space::PRIVATE | space::LOCAL) => Ok(Ty::I32),
        TypeKind::Pointer(_) => Ok(Ty::I64),
        _ => unsupported(format_args!("the type {ty}")),
    }
}

/// Those of an array or a struct.
pub fn members(ty: Type) -> Vec<Type> {
    match ty.kind() {
        TypeKind::Array(element, length) => vec![element; length as usize],
        _ => ty.fields(),
    }
}

/// An event has no content.
pub fn types_of(ty: Type) -> Result<Vec<Ty>> {
    match ty.kind() {
        TypeKind::Void | TypeKind::Target => Ok(Vec::new()),
        TypeKind::Array(element, length) => Ok(types_of(element)?.repeat(length as usize)),
        TypeKind::Struct => Ok(ty.fields().into_iter().map(types_of).collect::<Result<Vec<_>>>()?.concat()),
        _ => Ok(vec![scalar_type(ty)?; ty.lanes() as usize]),
    }
}

/// Which of an aggregate's scalars are the member at these indices.
pub fn member_range(mut ty: Type, indices: &[u32]) -> Result<std::ops::Range<usize>> {
    let mut start = 0;
    for &index in indices {
        let members = members(ty);
        for &earlier in &members[..index as usize] {
            start += types_of(earlier)?.len();
        }
        ty = members[index as usize];
    }
    Ok(start..start + types_of(ty)?.len())
}

impl Emitter<'_> {
    pub(super) fn scalars(&self, value: llvm::Value) -> Result<Scalars> {
        let (b, ty) = (self.b, value.ty());
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        if let Some(&address) = self.memory.layout.addresses.get(&value) {
            return Ok(vec![b.u32(address)]);
        }
        if let Some(bits) = value.as_bits() {
            return Ok(vec![match scalar_type(ty)? {
                wide if wide.bits() > 128 => return self.huge_constant(value, wide),
                wide if wide.is_wide() => {
                    b.join_limbs(wide, [bits, bits >> 64].map(|it| b.constant(Ty::I64, it as u64)))
                }
                narrow => b.constant(narrow, bits as u64),
            }]);
        }
        use ValueKind::*;
        match value.kind() {
            Some(Undef | Poison | Zero | Null | TargetNone) => {
                Ok(types_of(ty)?.into_iter().map(|ty| b.constant(ty, 0)).collect())
            }
            Some(Expression) => self.compute(value),
            Some(Array | Struct | Vector | DataArray | DataVector | Int | Float) => {
                let elements = (0..).map_while(|index| value.element(index)).map(|element| self.scalars(element));
                Ok(elements.collect::<Result<Vec<_>>>()?.concat())
            }
            _ => unsupported(format_args!("the value {value}")),
        }
    }

    /// Of a value that is no vector or aggregate.
    pub(super) fn scalar(&self, value: llvm::Value) -> Result<Value> {
        Ok(self.scalars(value)?[0])
    }

    fn huge_constant(&self, value: llvm::Value, ty: Ty) -> Result<Scalars> {
        let limb = |index| self.b.constant(Ty::I64, value.word(index));
        Ok(vec![self.b.join_limbs(ty, (0..ty.bits().div_ceil(64)).map(limb))])
    }

    pub(super) fn arguments(&self, call: llvm::Value) -> Result<Vec<Scalars>> {
        call.args().into_iter().map(|argument| self.scalars(argument)).collect()
    }
}

/// Applies `op` to each lane of the operands. A scalar among vectors counts for every lane.
pub fn lanewise<T>(operands: &[Scalars], op: impl Fn(&[Value]) -> T) -> Vec<T> {
    let lanes = operands.iter().map(Vec::len).max().unwrap_or_default();
    let lane =
        |index: usize| operands.iter().map(|it| it[index.min(it.len() - 1)]).collect::<smallvec::SmallVec<[_; 4]>>();
    (0..lanes).map(|index| op(&lane(index))).collect()
}
