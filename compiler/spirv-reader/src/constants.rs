//! Constants, with specialisation applied, and how LLVM spells them.

use std::rc::Rc;

use half::f16;
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op, Word};
use rustc_hash::FxHashMap;
use trefoil_protocol::CompileError;

use crate::module::{Module, Operands, Overrides};
use crate::types::{Numeric, Type, braced};
use crate::{Result, invalid, unsupported};

/// Composites share their members, so a small module can describe a constant that no memory holds.
pub const MAX_CONSTANT_ELEMENTS: u64 = 1 << 26;

#[derive(Clone, Debug)]
pub enum Constant {
    /// Zero, of any type. An undefined value is zero too.
    Null,
    /// The bits of a number or a Boolean.
    Scalar(u64),
    /// The members, and the count of scalars in them.
    Composite(Rc<[Constant]>, u64),
    /// An LLVM constant expression that depends on a variable's address.
    Address(Rc<str>),
    /// The value of an OpenCL C sampler initialiser.
    Sampler(u32),
}

impl Constant {
    pub fn composite(members: Vec<Self>) -> Result<Self> {
        let count = members.iter().map(|member| if let Self::Composite(_, count) = member { *count } else { 1 }).sum();
        check_size(count)?;
        Ok(Self::Composite(members.into(), count))
    }

    pub fn bits(&self) -> Result<u64> {
        match self {
            Self::Null => Ok(0),
            &Self::Scalar(bits) => Ok(bits),
            _ => unsupported(format_args!("constant arithmetic on an address")),
        }
    }

    pub fn member(&self, index: usize) -> Result<Self> {
        match self {
            Self::Composite(members, _) if index < members.len() => Ok(members[index].clone()),
            Self::Null => Ok(Self::Null),
            _ => invalid(format_args!("a constant has no member {index}")),
        }
    }
}

pub fn check_size(elements: u64) -> Result<()> {
    if elements > MAX_CONSTANT_ELEMENTS {
        return Err(CompileError::Limit(format!(
            "a constant has {elements} elements; the limit is {MAX_CONSTANT_ELEMENTS}"
        )));
    }
    Ok(())
}

pub type Constants = FxHashMap<Word, Constant>;

impl Module {
    pub fn declare_constant(&mut self, instruction: &Instruction, overrides: &Overrides) -> Result<()> {
        let given = self.decoration(instruction.id(), Decoration::SpecId).and_then(|id| overrides.get(&id));
        let given = given.map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| (bits << 8) | u64::from(byte)));
        let truth = |default| Constant::Scalar(given.map_or(default, |bits| u64::from(bits != 0)));
        let constant = match instruction.op() {
            Op::ConstantTrue | Op::SpecConstantTrue => truth(1),
            Op::ConstantFalse | Op::SpecConstantFalse => truth(0),
            Op::Constant | Op::SpecConstant => {
                Constant::Scalar(truncate(given.unwrap_or(instruction.literal(0)?), self.numeric(instruction.ty())?))
            }
            Op::ConstantNull | Op::Undef => Constant::Null,
            Op::ConstantComposite | Op::SpecConstantComposite => Constant::composite(
                instruction.words(0)?.into_iter().map(|id| self.constant(id)).collect::<Result<_>>()?,
            )?,
            // The addressing mode, normalisation and filter, as CLK_ADDRESS_*, CLK_NORMALIZED_* and CLK_FILTER_*.
            Op::ConstantSampler => {
                Constant::Sampler((instruction.word(0)? << 1) | instruction.word(1)? | (0x10 << instruction.word(2)?))
            }
            _ => self.fold(instruction)?,
        };
        self.constants.insert(instruction.id(), constant);
        Ok(())
    }

    pub fn constant(&self, id: Word) -> Result<Constant> {
        self.constants.get(&id).map_or_else(|| invalid(format_args!("%{id} is no constant")), |it| Ok(it.clone()))
    }

    pub fn scalar(&self, id: Word) -> Result<u64> {
        self.constant(id)?.bits()
    }

    /// The type and the value of a constant id.
    pub fn typed_constant(&self, id: Word) -> Result<String> {
        let ty = self.type_of(id)?;
        Ok(format!("{} {}", self.spell(ty)?, self.spell_constant(&self.constant(id)?, ty)?))
    }

    pub fn spell_constant(&self, constant: &Constant, ty: Word) -> Result<String> {
        let Constant::Composite(members, _) = constant else {
            return spell_scalar(constant, self.numeric(ty).ok());
        };
        let typed = |member, ty| Ok(format!("{} {}", self.spell(ty)?, self.spell_constant(member, ty)?));
        Ok(match self.ty(ty)? {
            Type::Numeric(vector) => {
                let lane = vector.with_lanes(1);
                let typed = |member| Ok(format!("{lane} {}", spell_scalar(member, Some(lane))?));
                format!("<{}>", crate::list(members.iter().map(typed))?)
            }
            &Type::Array { element, .. } => format!("[{}]", crate::list(members.iter().map(|it| typed(it, element)))?),
            Type::Struct { members: types, packed } => {
                braced(&crate::list(members.iter().zip(types).map(|(member, &ty)| typed(member, ty)))?, *packed)
            }
            _ => return invalid(format_args!("%{ty} is no composite type")),
        })
    }
}

fn spell_scalar(constant: &Constant, numeric: Option<Numeric>) -> Result<String> {
    match (constant, numeric) {
        (Constant::Null, _) => Ok("zeroinitializer".to_owned()),
        (Constant::Address(expression), _) => Ok(expression.to_string()),
        (&Constant::Scalar(bits), Some(ty)) if ty.is_float => Ok(format!("bitcast (i{} {bits} to {ty})", ty.bits)),
        (&Constant::Scalar(bits), Some(_)) => Ok(bits.to_string()),
        _ => unsupported(format_args!("{constant:?} in memory")),
    }
}

pub fn truncate(bits: u64, ty: Numeric) -> u64 {
    bits & (u64::MAX >> (64 - ty.bits))
}

pub fn to_signed(bits: u64, ty: Numeric) -> i64 {
    ((bits << (64 - ty.bits)) as i64) >> (64 - ty.bits)
}

pub fn to_float(bits: u64, ty: Numeric) -> f64 {
    match ty.bits {
        16 => f16::from_bits(bits as u16).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn from_float(value: f64, ty: Numeric) -> u64 {
    match ty.bits {
        16 => f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
