//! How operands are held in registers.

use crate::Result;
use crate::float::to_half;
use crate::syntax::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
    /// A bit for each lane in scalar registers. Operations see 0 or 1.
    Mask,
    /// Operations see these as 32 bits.
    U16,
    I16,
    /// Operations see a double.
    F16,
    /// A half that operations see as a float.
    Mixed,
}

impl Format {
    #[inline(always)]
    pub fn is_wide(self) -> bool {
        matches!(self, Self::U64 | Self::I64 | Self::F64)
    }

    pub fn is_short(self) -> bool {
        matches!(self, Self::U16 | Self::I16 | Self::F16 | Self::Mixed)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64 | Self::F16 | Self::Mixed)
    }

    /// The bits that an operand of this format gets from a constant.
    pub fn constant(self, value: Value) -> Result<u64> {
        Ok(match (value, self) {
            (Value::Nothing, _) => 0,
            (Value::Integer(value), _) if self.is_wide() || self == Self::Mask => value as u64,
            (Value::Integer(value), _) => (value as u32).into(),
            (Value::Literal(bits @ ..=0xffff_ffff), Self::F64) => bits << 32,
            (Value::Literal(bits @ ..=0xffff_ffff), Self::I64) => bits as i32 as u64,
            (Value::Literal(bits), _) => bits,
            (Value::Float(value), _) if self.is_wide() => value.to_bits(),
            (Value::Float(value), _) if self.is_short() => to_half(value).into(),
            (Value::Float(value), _) => (value as f32).to_bits().into(),
            (Value::Vector(..) | Value::Scalar(..), _) => return Err(format!("{value:?} is no constant")),
        })
    }
}
