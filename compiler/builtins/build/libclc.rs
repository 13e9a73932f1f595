//! Turns libclc's build for `nvptx64--` into spir64 IR.
//!
//! That build calls only target-neutral intrinsics. It differs from spir64 in its calling convention, its function
//! attributes and the number of the constant address space. Each function `NAME` becomes `libclc_NAME`.

use std::path::Path;

use crate::tools::Tools;
use crate::{Result, mangling};

const PREFIX: &str = "libclc_";

/// The starts of the names whose code depends on the target, and which are therefore left out.
const LEFT_OUT: [&str; 5] = ["__clc_", "async_", "atom", "get_", "wait_group_events"];

/// The name by which programs call one of libclc's functions.
pub fn public_symbol(symbol: &str) -> Option<String> {
    Some(mangling::renamed(symbol, mangling::name(symbol).strip_prefix(PREFIX)?))
}

pub fn convert(tools: &Tools, bitcode: &Path) -> Result<String> {
    let text = tools.disassemble(bitcode)?.replace("addrspace(4)", "addrspace(2)").replace("U3AS4", "U3AS2");
    let mut module = String::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if let Some((result, symbol, parameters)) = exported_function(line) {
            let name = mangling::name(symbol);
            if LEFT_OUT.iter().any(|start| name.starts_with(start)) {
                lines.find(|line| *line == "}");
                continue;
            }
            let symbol = mangling::renamed(symbol, &format!("{PREFIX}{name}"));
            module += &format!("define dso_local spir_func {result}@{symbol}({parameters}");
        } else if let Some((neutral, _)) = line.strip_prefix("attributes ").and_then(|line| line.split_once('"')) {
            // The quoted attributes come last. They name PTX's features, and would keep the inliner away.
            module += &format!(r#"attributes {neutral}"denormal-fp-math"="dynamic,dynamic" }}"#);
        } else {
            module += line;
        }
        module.push('\n');
    }
    Ok(module)
}

/// The text before, of, and after the symbol, if the line starts a function that other modules can call.
fn exported_function(line: &str) -> Option<(&str, &str, &str)> {
    let rest = line.strip_prefix("define ").filter(|rest| !rest.starts_with("internal "))?;
    let (result, rest) = rest.trim_start_matches("dso_local ").split_once('@')?;
    let (symbol, parameters) = rest.split_once('(')?;
    Some((result, symbol, parameters))
}
