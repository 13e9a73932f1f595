//! Reads one kernel, and only what it reaches, from a program's bitcode.

use rustc_hash::FxHashSet;
use trefoil_llvm::{Context, Linkage, Value};
use trefoil_protocol::{CompileError, ShaderRequest};

use crate::Result;
use crate::calls::callees_first;

pub fn kernel(context: Context, request: &ShaderRequest) -> Result<Value> {
    let module = context.lazy_bitcode(&request.bitcode).map_err(CompileError::Invalid)?;
    let kernel = module.function(&request.kernel).filter(|function| function.is_kernel());
    let kernel = kernel.ok_or_else(|| CompileError::Invalid(format!("there is no kernel '{}'", request.kernel)))?;
    let reached: FxHashSet<_> = callees_first([kernel])?.into_iter().collect();
    for function in module.functions() {
        if !reached.contains(&function) {
            function.erase();
        } else if !function.is_declaration() {
            // The library must not mistake a program's function for one of its own.
            function.set_name(&format!("program.{}", function.name()));
            function.set_linkage(Linkage::Internal);
        }
    }
    for global in module.globals().filter(|global| global.linkage() == Linkage::External) {
        global.set_name(&format!("program.{}", global.name()));
    }
    // The entry calls it like any other function.
    kernel.set_calling_convention(0);
    Ok(kernel)
}
