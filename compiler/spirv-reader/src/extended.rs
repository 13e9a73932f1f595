//! The `OpenCL.std` instructions, nearly all of which are the OpenCL C function of the same name.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, OpenclStd100Op as CLOp, Word};

use crate::conversions::rounding_suffix;
use crate::function::{Body, Expression};
use crate::module::Operands;
use crate::types::Space;
use crate::{Result, invalid, list, unsupported};

impl Body<'_> {
    pub fn extended(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        if instruction.op() != Op::ExtInst {
            return Ok(None);
        }
        let set = self.module.instruction_sets.get(&instruction.word(0)?).map_or("", String::as_str);
        let Some(op) = CLOp::from_u32(instruction.word(1)?).filter(|_| set == "OpenCL.std") else {
            return unsupported(format_args!("instruction {} of {set}", instruction.word(1)?));
        };
        let (name, operands) = (format!("{op:?}"), instruction.words(2)?);
        Ok(Some(match op {
            CLOp::prefetch => String::new(),
            CLOp::printf => {
                let format = Space::Constant;
                self.declare("printf", "i32", &format!("{format}, ..."));
                format!(
                    "call spir_func i32 ({format}, ...) @printf({})",
                    list(operands.iter().map(|&id| self.typed(id)))?
                )
            }
            _ if name.starts_with("vload") => self.vector_load(&name, instruction, &operands)?,
            _ if name.starts_with("vstore") => self.vector_store(&name, &operands)?,
            _ => {
                let is_unsigned = |index| match op {
                    CLOp::nan => true,
                    CLOp::s_upsample | CLOp::shuffle | CLOp::shuffle2 => index + 1 == operands.len(),
                    _ => name.starts_with("u_"),
                };
                let argument = |(index, &id)| self.argument(id, !is_unsigned(index));
                let arguments: Vec<_> = operands.iter().enumerate().map(argument).collect::<Result<_>>()?;
                let function = match op {
                    CLOp::fclamp => "clamp",
                    CLOp::fmax_common => "max",
                    CLOp::fmin_common => "min",
                    _ => name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(&name),
                };
                self.built_in(function, self.result_type(instruction)?, &arguments)
            }
        }))
    }

    fn vector_load(&mut self, name: &str, instruction: &Instruction, operands: &[Word]) -> Result<Expression> {
        let &[offset, pointer, ..] = operands else { return invalid(format_args!("{name} lacks operands")) };
        let result = self.module.numeric(instruction.ty())?;
        let arguments = [self.unsigned_argument(offset, 64)?, self.qualified_argument(pointer, true, "K")?];
        Ok(self.built_in(&format!("{}{}", name.trim_end_matches('n'), result.width_suffix()), result, &arguments))
    }

    fn vector_store(&mut self, name: &str, operands: &[Word]) -> Result<Expression> {
        let &[data, offset, pointer, ref mode @ ..] = operands else {
            return invalid(format_args!("{name} lacks operands"));
        };
        let function = format!(
            "{}{}{}",
            name.trim_end_matches("_r").trim_end_matches('n'),
            self.module.numeric_of(data)?.width_suffix(),
            mode.first().map_or(Ok(""), |&mode| rounding_suffix(mode))?
        );
        let arguments =
            [self.argument(data, true)?, self.unsigned_argument(offset, 64)?, self.argument(pointer, true)?];
        Ok(self.built_in(&function, "void", &arguments))
    }
}
