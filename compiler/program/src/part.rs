//! Reads some kernels, and only what they reach, from a program's bitcode.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use trefoil_llvm::{Context, Module, Value};
use trefoil_protocol::{Bitcode, CompileError, PartRequest};

use crate::calls::callees_first;
use crate::{Result, data};

/// Erases all functions but these kernels and their callees, and returns the kernels.
pub fn keep_kernels(module: Module, names: &[String]) -> Result<Vec<Value>> {
    let find = |name: &String| {
        let kernel = module.function(name).filter(|function| function.is_kernel());
        kernel.ok_or_else(|| CompileError::Invalid(format!("there is no kernel '{name}'")))
    };
    let kernels: Vec<_> = names.iter().map(find).collect::<Result<_>>()?;
    let reached: FxHashSet<_> = callees_first(kernels.iter().copied())?.into_iter().collect();
    module.functions().filter(|function| !reached.contains(function)).for_each(Value::erase);
    Ok(kernels)
}

/// Bitcode from which these kernels compile as they do from the whole.
pub fn cut(context: Context, request: &PartRequest) -> Result<Bitcode> {
    let module = context.lazy_bitcode(&request.bitcode).map_err(CompileError::Invalid)?;
    keep_kernels(module, &request.kernels)?;
    // Every kernel must find the shared variables in the same places.
    let shared = data::Layout::of_variables(module)?;
    module.globals().filter(|&global| !global.is_used() && shared.offset(global).is_none()).for_each(Value::erase);
    // LLVM writes no module that is still tied to its reader.
    Ok(Arc::new(module.duplicate().to_bitcode().into()))
}
