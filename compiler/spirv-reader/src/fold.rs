//! Evaluates the operations of `OpSpecConstantOp`. Their results may be array lengths and initialisers, where LLVM
//! takes no arithmetic.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use crate::constants::{Constant, check_size, from_float, to_float, to_signed, truncate};
use crate::module::{Module, Operands};
use crate::types::{Numeric, Type};
use crate::{Result, invalid, unsupported};

impl Module {
    pub fn fold(&self, instruction: &Instruction) -> Result<Constant> {
        let operand = |index| self.constant(instruction.word(index)?);
        let first = instruction.word(0)?;
        if let Some(cast) = self.pointer_cast(instruction)? {
            let expression = format!("{cast} ({} to {})", self.typed_constant(first)?, self.spell(instruction.ty())?);
            return Ok(Constant::Address(expression.into()));
        }
        match instruction.op() {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let (keyword, operands) = self.element_pointer(instruction, |id| self.typed_constant(id))?;
                Ok(Constant::Address(format!("{keyword} ({operands})").into()))
            }
            Op::CompositeExtract => {
                instruction.words(1)?.into_iter().try_fold(operand(0)?, |whole, index| whole.member(index as usize))
            }
            Op::CompositeInsert => {
                self.insert(operand(0)?, &operand(1)?, Some(instruction.ty()), &instruction.words(2)?)
            }
            Op::VectorShuffle => {
                let split = self.numeric_of(first)?.lanes;
                let pick = |lane: Word| match lane {
                    Word::MAX => Ok(Constant::Null),
                    _ if lane < split => operand(0)?.member(lane as usize),
                    _ => operand(1)?.member((lane - split) as usize),
                };
                Constant::composite(instruction.words(2)?.into_iter().map(pick).collect::<Result<_>>()?)
            }
            Op::Select if self.numeric_of(first)?.lanes == 1 => operand(if self.scalar(first)? == 0 { 2 } else { 1 }),
            Op::Bitcast => self.reinterpret(&operand(0)?, self.numeric_of(first)?, self.numeric(instruction.ty())?),
            op => {
                let (from, to) = (self.numeric_of(first)?, self.numeric(instruction.ty())?);
                let operands: Vec<Constant> = (0..instruction.operands.len()).map(operand).collect::<Result<_>>()?;
                from_lanes(to, |lane| {
                    let value = |index: usize| operands.get(index).map_or(Ok(0), |operand| lane_of(operand, lane));
                    evaluate(op, [value(0)?, value(1)?, value(2)?], from, to)
                })
            }
        }
    }

    /// `ty` is `None` for a vector's lane, which has no id of its own.
    fn insert(&self, part: Constant, whole: &Constant, ty: Option<Word>, path: &[Word]) -> Result<Constant> {
        let (Some((&index, rest)), Some(ty)) = (path.split_first(), ty) else { return Ok(part) };
        let (count, inner) = match self.ty(ty)? {
            Type::Numeric(vector) => (vector.lanes.into(), None),
            &Type::Array { element, length } => (length, Some(element)),
            Type::Struct { members, .. } => (members.len() as u64, members.get(index as usize).copied()),
            _ => return invalid(format_args!("%{ty} is no composite type")),
        };
        check_size(count)?;
        let changed = self.insert(part, &whole.member(index as usize)?, inner, rest)?;
        let member = |at| if at == index as usize { Ok(changed.clone()) } else { whole.member(at) };
        Constant::composite((0..count as usize).map(member).collect::<Result<_>>()?)
    }

    fn reinterpret(&self, value: &Constant, from: Numeric, to: Numeric) -> Result<Constant> {
        let mut bytes = Vec::new();
        for lane in 0..from.lanes as usize {
            bytes.extend(lane_of(value, lane)?.to_le_bytes().into_iter().take(from.bits as usize / 8));
        }
        let size = to.bits as usize / 8;
        from_lanes(to, |lane| {
            Ok(bytes.iter().skip(lane * size).take(size).rev().fold(0, |bits, &byte| (bits << 8) | u64::from(byte)))
        })
    }
}

fn lane_of(value: &Constant, lane: usize) -> Result<u64> {
    if matches!(value, Constant::Composite(..)) { value.member(lane)?.bits() } else { value.bits() }
}

fn from_lanes(ty: Numeric, bits: impl Fn(usize) -> Result<u64>) -> Result<Constant> {
    let lane = |lane| Ok(Constant::Scalar(truncate(bits(lane)?, ty)));
    if ty.lanes == 1 { lane(0) } else { Constant::composite((0..ty.lanes as usize).map(lane).collect::<Result<_>>()?) }
}

/// One lane. What SPIR-V leaves undefined, such as a division by zero, gives zero.
fn evaluate(op: Op, [a, b, c]: [u64; 3], from: Numeric, to: Numeric) -> Result<u64> {
    let (i, j) = (to_signed(a, from), to_signed(b, from));
    let (x, y) = (to_float(a, from), to_float(b, from));
    let float = |value| from_float(value, to);
    // Through f64, a 64-bit integer would be rounded twice on its way to f32.
    let rounded = |value: i128| if to.bits == 32 { (value as f32).to_bits().into() } else { float(value as f64) };
    let remainder = i.checked_rem(j).unwrap_or(0);
    Ok(match op {
        Op::UConvert => a,
        Op::SConvert => i as u64,
        Op::FConvert => float(x),
        Op::ConvertFToS => x as i64 as u64,
        Op::ConvertFToU => x as u64,
        Op::ConvertSToF => rounded(i.into()),
        Op::ConvertUToF => rounded(a.into()),
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::SDiv => i.checked_div(j).unwrap_or(0) as u64,
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::SMod if remainder != 0 && (remainder < 0) != (j < 0) => (remainder + j) as u64,
        Op::SRem | Op::SMod => remainder as u64,
        Op::ShiftLeftLogical => a.wrapping_shl(b as u32),
        Op::ShiftRightLogical => a.wrapping_shr(b as u32),
        Op::ShiftRightArithmetic => i.wrapping_shr(b as u32) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (i < j).into(),
        Op::SLessThanEqual => (i <= j).into(),
        Op::SGreaterThan => (i > j).into(),
        Op::SGreaterThanEqual => (i >= j).into(),
        Op::Select => [c, b][usize::from(a != 0)],
        Op::FNegate => float(-x),
        Op::FAdd => float(x + y),
        Op::FSub => float(x - y),
        Op::FMul => float(x * y),
        Op::FDiv => float(x / y),
        Op::FMod if x % y != 0.0 && (x < 0.0) != (y < 0.0) => float(x % y + y),
        Op::FRem | Op::FMod => float(x % y),
        _ => return unsupported(op),
    })
}
