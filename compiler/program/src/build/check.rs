//! Finds, when an executable is built, whatever would keep one of its kernels from being compiled later.

use std::collections::BTreeSet;

use trefoil_llvm::{Module, Opcode, Value};
use trefoil_protocol::CompileError;

use crate::calls::{callees_first, source_name};
use crate::{Result, data, work_item};

/// The functions that kernels reach, callees first. Code that no kernel reaches may be as incomplete as it likes.
pub fn reachable_functions(module: Module) -> Result<Vec<Value>> {
    let functions = callees_first(module.functions().filter(|it| it.is_kernel() && !it.is_declaration()))?;
    let mut faults = BTreeSet::new();
    let mut globals = Vec::new();
    for &function in &functions {
        if function.is_declaration() && !is_built_in(function) {
            faults.insert(format!("undefined function '{}'", source_name(function)));
        }
        for instruction in function.instructions() {
            faults.extend(fault(instruction).map(|fault| format!("'{}' {fault}", source_name(function))));
            instruction.operands().for_each(|operand| data::find_globals(operand, &mut globals));
        }
    }
    for initializer in module.globals().filter_map(Value::initializer) {
        data::find_globals(initializer, &mut globals);
    }
    let undefined = globals.into_iter().filter(|global| global.is_declaration());
    faults.extend(undefined.map(|global| format!("undefined variable '{}'", global.name())));
    match faults.is_empty() {
        true => Ok(functions),
        false => Err(CompileError::Invalid(Vec::from_iter(faults).join("\nerror: "))),
    }
}

fn is_built_in(function: Value) -> bool {
    let symbol = function.name();
    let is_on_words = [work_item::WORDS_OF, work_item::FROM_WORDS].contains(&source_name(function).as_str());
    is_on_words
        || function.intrinsic_name().is_some()
        || work_item::is_lowered(&symbol)
        || trefoil_builtins::provides(&symbol)
}

fn fault(instruction: Value) -> Option<String> {
    match (instruction.opcode(), instruction.callee()) {
        (Some(Opcode::Call), Some(callee)) if callee.value_type() != instruction.called_type() => {
            Some(format!("calls '{}' by a declaration that differs from its definition", source_name(callee)))
        }
        (Some(Opcode::Call), None) => Some("has inline assembly or an indirect call, which devices cannot run".into()),
        (Some(Opcode::Alloca), _) if instruction.operand(0).as_u64().is_none() => {
            Some("allocates private memory whose size is not a constant".into())
        }
        (Some(Opcode::IndirectBr | Opcode::VAArg) | None, _) => Some("uses a C extension that OpenCL lacks".into()),
        _ => None,
    }
}
