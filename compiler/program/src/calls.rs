//! The call graph.

use rustc_hash::FxHashMap;
use trefoil_llvm::{Module, Value, unmangled};
use trefoil_protocol::CompileError;

use crate::Result;

/// All that these functions reach, declarations included, with callees before their callers. Bodies are read from
/// lazy bitcode on the way. Recursion is an error.
pub fn callees_first(roots: impl IntoIterator<Item = Value>) -> Result<Vec<Value>> {
    fn visit(function: Value, finished: &mut FxHashMap<Value, bool>, order: &mut Vec<Value>) -> Result<()> {
        match finished.get(&function) {
            Some(true) => return Ok(()),
            Some(false) => {
                let name = source_name(function);
                return Err(CompileError::Invalid(format!("'{name}' is recursive, which OpenCL does not allow")));
            }
            None => finished.insert(function, false),
        };
        if !function.materialize() {
            return Err(CompileError::Invalid("the program's bitcode is damaged".into()));
        }
        for callee in function.instructions().filter_map(Value::callee) {
            visit(callee, finished, order)?;
        }
        finished.insert(function, true);
        order.push(function);
        Ok(())
    }
    let (mut finished, mut order) = (FxHashMap::default(), Vec::new());
    roots.into_iter().try_for_each(|root| visit(root, &mut finished, &mut order))?;
    Ok(order)
}

/// The calls of the function that a module declares under this name.
pub fn calls_of(module: Module, symbol: &str) -> Vec<Value> {
    module.function(symbol).filter(|function| function.is_declaration()).map(Value::calls).unwrap_or_default()
}

/// A function's name as the programmer wrote it.
pub fn source_name(function: Value) -> String {
    let symbol = function.name();
    unmangled(&symbol).or(symbol.strip_prefix("__clang_ocl_kern_imp_")).unwrap_or(&symbol).into()
}
