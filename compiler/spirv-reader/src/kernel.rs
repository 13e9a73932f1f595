//! An entry point as clang writes a kernel: a function with the kernel's name and attributes, which calls the body.

use rspirv::dr::Instruction;
use rspirv::spirv::{ExecutionMode, Op};
use trefoil_protocol::{CompileError, Target};

use crate::module::{Module, Operands};
use crate::types::Numeric;
use crate::{Result, invalid, list, quoted, unsupported};

pub fn wrapper(module: &Module, entry: &Instruction, target: &Target) -> Result<String> {
    let id = entry.word(1)?;
    let function = module.function(id)?;
    let parameters = module.parameter_list(function, (0..).map(|index| Ok(format!("%a{index}"))))?;
    let modes = module.execution_modes.get(&id).into_iter().flatten();
    let attributes: String = modes.map(|mode| attribute(module, mode, target)).collect::<Result<_>>()?;
    Ok(format!(
        "define spir_kernel void @{}({parameters}) convergent nounwind \"uniform-work-group-size\"=\"false\"{attributes} {{\n  \
         call spir_func void {}({parameters})\n  ret void\n}}\n",
        quoted(entry.string(2)?),
        module.global_name(id),
    ))
}

fn attribute(module: &Module, mode: &Instruction, target: &Target) -> Result<String> {
    let sizes = |name: &str| {
        let size = |word| if mode.op() == Op::ExecutionModeId { module.scalar(word) } else { Ok(word.into()) };
        let sizes = mode.words(2)?.into_iter().map(|word| Ok(format!("i32 {}", size(word)?)));
        Ok(format!(" !{name} !{{{}}}", list(sizes)?))
    };
    match ExecutionMode::from_u32(mode.word(1)?) {
        Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => sizes("reqd_work_group_size"),
        Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => sizes("work_group_size_hint"),
        Some(ExecutionMode::VecTypeHint) => {
            let (kind, lanes) = (mode.word(2)? & 0xffff, (mode.word(2)? >> 16).max(1));
            match kind {
                0..=3 => Ok(Numeric { is_float: false, bits: 8 << kind, lanes }),
                4..=6 => Ok(Numeric { is_float: true, bits: 1 << kind, lanes }),
                _ => invalid(format_args!("VecTypeHint has the unknown type {kind}")),
            }
            .map(|ty| format!(" !vec_type_hint !{{{ty} poison, i32 1}}"))
        }
        // Only `mad` contracts in a module, and that is allowed in either mode.
        Some(ExecutionMode::ContractionOff) => Ok(String::new()),
        Some(ExecutionMode::SubgroupSize) => match (mode.word(2)?, target.sub_group_size) {
            (wanted, size) if wanted == size => Ok(String::new()),
            (wanted, size) => Err(CompileError::Limit(format!(
                "a kernel requires sub-groups of {wanted} work-items; the device's have {size}"
            ))),
        },
        other => unsupported(other),
    }
}
