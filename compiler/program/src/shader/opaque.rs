//! Replaces images and samplers by the words that describe them.
//!
//! It runs after inlining and SROA. OpenCL allows no array or struct of either, so each is then an argument, a
//! constant, or a choice among such.

use rustc_hash::FxHashMap;
use trefoil_llvm::{Builder, Module, Opcode, Type, Value};
use trefoil_protocol::CompileError;

use crate::Result;
use crate::calls::source_name;
use crate::work_item::WORDS_OF;

pub fn lower(module: Module) -> Result<()> {
    let mut known = FxHashMap::default();
    for function in module.functions().filter(|&it| it.is_declaration() && source_name(it) == WORDS_OF) {
        for call in function.calls() {
            call.replace_and_erase(words(call.operand(0), call.ty(), &mut known)?);
        }
    }
    Ok(())
}

fn words(opaque: Value, ty: Type, known: &mut FxHashMap<Value, Value>) -> Result<Value> {
    if let Some(&words) = known.get(&opaque) {
        return Ok(words);
    }
    let result = match opaque.opcode() {
        None => ty.zero(),
        // Only the calls that make an opaque value from its words are left.
        Some(Opcode::Call) => opaque.operand(0),
        Some(Opcode::Freeze) => words(opaque.operand(0), ty, known)?,
        Some(Opcode::Select) => {
            let (then, otherwise) = (words(opaque.operand(1), ty, known)?, words(opaque.operand(2), ty, known)?);
            Builder::before(opaque).select(opaque.operand(0), then, otherwise)
        }
        Some(Opcode::Phi) => {
            let phi = Builder::before(opaque).phi(ty, &[]);
            known.insert(opaque, phi);
            for (value, block) in opaque.incoming() {
                phi.add_incoming(words(value, ty, known)?, block);
            }
            phi
        }
        _ => return Err(CompileError::Unsupported("an image or a sampler that is kept in memory".into())),
    };
    known.insert(opaque, result);
    Ok(result)
}
