//! Reads one kernel, and only what it reaches, from a program's bitcode.

use trefoil_llvm::{Context, Linkage, Value};
use trefoil_protocol::{CompileError, ShaderRequest};

use crate::{Result, part};

pub fn kernel(context: Context, request: &ShaderRequest) -> Result<Value> {
    let module = context.lazy_bitcode(&request.bitcode).map_err(CompileError::Invalid)?;
    let kernel = part::keep_kernels(module, std::slice::from_ref(&request.kernel))?[0];
    for function in module.functions().filter(|function| !function.is_declaration()) {
        // The library must not mistake a program's function for one of its own.
        function.set_name(&format!("program.{}", function.name()));
        function.set_linkage(Linkage::Internal);
    }
    for global in module.globals().filter(|global| global.linkage() == Linkage::External) {
        global.set_name(&format!("program.{}", global.name()));
    }
    // The entry calls it like any other function.
    kernel.set_calling_convention(0);
    Ok(kernel)
}
