//! Inlines every call. Shaders have no stack, and a pointer's target is easiest to find within one function.

use trefoil_llvm::{Place, Value};
use trefoil_protocol::CompileError;

use crate::Result;
use crate::calls::calls_of;

/// Leaves `entry` as the only function with a body.
pub fn everything(entry: Value) -> Result<()> {
    let module = entry.module();
    let others: Vec<_> = module.functions().filter(|&it| it != entry && !it.is_declaration()).collect();
    // `restrict` would become metadata on every access, and the launch's facts tell more.
    for function in &others {
        (0..function.params().len() as u32).for_each(|index| function.remove_attribute(Place::Param(index), "noalias"));
    }
    loop {
        let has_body = |call: &Value| call.callee().is_some_and(|callee| !callee.is_declaration());
        let calls: Vec<_> = entry.instructions().filter(has_body).collect();
        if calls.is_empty() {
            break;
        }
        // Each call splits its block and moves the rest. Going backwards keeps that rest short.
        if let Some(call) = calls.into_iter().rev().find(|call| !call.inline_call()) {
            return Err(CompileError::Internal(format!("cannot inline {call}")));
        }
    }
    others.iter().for_each(|function| function.delete_body());
    others.into_iter().for_each(Value::erase);
    calls_of(module, "llvm.experimental.noalias.scope.decl").into_iter().for_each(Value::erase);
    Ok(())
}
