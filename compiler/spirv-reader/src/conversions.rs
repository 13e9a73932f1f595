//! Numeric conversions.

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op, Word};

use crate::function::{Body, Expression, resize};
use crate::module::Operands;
use crate::{Result, invalid};

/// What ends the name of a built-in that rounds in one of SPIR-V's modes.
pub fn rounding_suffix(mode: Word) -> Result<&'static str> {
    let suffix = ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize);
    suffix.map_or_else(|| invalid(format_args!("{mode} is no rounding mode")), |&suffix| Ok(suffix))
}

impl Body<'_> {
    pub fn conversion(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let (module, op) = (self.module, instruction.op());
        let (from_signed, to_signed) = match op {
            Op::Bitcast => return self.bitcast(instruction).map(Some),
            Op::SConvert | Op::FConvert | Op::ConvertFToS | Op::ConvertSToF => (true, true),
            Op::UConvert | Op::ConvertFToU | Op::ConvertUToF => (false, false),
            Op::SatConvertSToU => (true, false),
            Op::SatConvertUToS => (false, true),
            _ => return Ok(None),
        };
        let (source, to) = (instruction.word(0)?, module.numeric(instruction.ty())?);
        let saturates =
            from_signed != to_signed || module.is_decorated(instruction.id(), Decoration::SaturatedConversion);
        let rounding =
            module.decoration(instruction.id(), Decoration::FPRoundingMode).map_or(Ok(""), rounding_suffix)?;
        if saturates || !rounding.is_empty() {
            let name = format!("convert_{}{}{rounding}", to.c_name(to_signed), if saturates { "_sat" } else { "" });
            let argument = self.argument(source, from_signed)?;
            return Ok(Some(self.built_in(&name, to, &[argument])));
        }
        let (from, value) = (module.numeric_of(source)?, self.value(source)?);
        let cast = match op {
            Op::ConvertFToS => "fptosi",
            Op::ConvertFToU => "fptoui",
            Op::ConvertSToF => "sitofp",
            Op::ConvertUToF => "uitofp",
            Op::FConvert if to.bits < from.bits => "fptrunc",
            Op::FConvert => "fpext",
            _ => return Ok(Some(resize(&value, from, to.bits, from_signed))),
        };
        Ok(Some(format!("{cast} {from} {value} to {to}")))
    }

    /// Between numbers, or through an integer between a pointer and a vector.
    fn bitcast(&mut self, instruction: &Instruction) -> Result<Expression> {
        let (source, to) = (instruction.word(0)?, self.result_type(instruction)?);
        let value = self.typed(source)?;
        Ok(if self.module.pointer_of(source).is_ok() {
            format!("bitcast i64 {} to {to}", self.step(format_args!("ptrtoint {value} to i64")))
        } else if self.module.pointer_of(instruction.id()).is_ok() {
            format!("inttoptr i64 {} to {to}", self.step(format_args!("bitcast {value} to i64")))
        } else {
            format!("bitcast {value} to {to}")
        })
    }
}
