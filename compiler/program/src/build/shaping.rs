//! Guesses which integer arguments are worth a variant of the kernel that knows them.

use rustc_hash::FxHashSet;
use trefoil_llvm::{Opcode, Value};

use super::usage::Usages;
use crate::calls::source_name;

/// Keeps the search linear in the program's size. Arguments that matter do so within a few steps.
const MAX_STEPS: usize = 2000;

/// Whether a value derived from this parameter ends a loop, divides, or scales an index.
pub fn shapes_code(parameter: Value, usages: &Usages) -> bool {
    if parameter.ty().int_bits().is_none() {
        return false;
    }
    // Each value comes with whether a product lies between it and the parameter.
    let mut pending = vec![(parameter, false)];
    let mut seen = FxHashSet::default();
    while let Some((value, scaled)) = pending.pop() {
        if !seen.insert((value, scaled)) || seen.len() > MAX_STEPS {
            continue;
        }
        if usages[&value.function()].loop_exits.contains(&value) {
            return true;
        }
        for operand in value.uses() {
            let user = operand.user;
            match (user.opcode(), user.callee()) {
                (Some(Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem), _) if operand.index == 1 => {
                    return true;
                }
                (Some(Opcode::GetElementPtr), _) if scaled => return true,
                (Some(Opcode::Mul), _) => pending.push((user, true)),
                (_, Some(callee)) if !callee.is_declaration() => {
                    pending.extend(callee.params().nth(operand.index as usize).map(|param| (param, scaled)));
                }
                _ if user.ty().int_bits().is_none() => {}
                (_, Some(callee)) => {
                    let multiplies = operand.index < 2 && matches!(source_name(callee).as_str(), "mul24" | "mad24");
                    pending.push((user, scaled || multiplies));
                }
                _ => pending.push((user, scaled)),
            }
        }
    }
    false
}
