//! Translates OpenCL's SPIR-V into the LLVM IR that clang makes from source, so that both share the rest of the
//! pipeline. Operations that are built-in functions in OpenCL C become calls of those, under clang's names.
//!
//! The IR is text: this crate links no LLVM, and whatever a hostile module slips past spirv-val meets LLVM's parser
//! and verifier next. SPIR-V's id `N` is `%vN`, `%tN` as a type, `%bN` as a block, and `@.gN` as a global without a
//! linkage name. No instruction adds a block, so blocks and phis keep their meaning.

mod arithmetic;
mod composites;
mod constants;
mod conversions;
mod enqueue;
mod extended;
mod fold;
mod function;
mod globals;
mod groups;
mod images;
mod kernel;
mod mangle;
mod memory;
mod module;
mod pipes;
mod synchronization;
mod types;
mod words;

use trefoil_protocol::{CompileError, OptionFlags, Target};

use function::Body;
use module::Module;

type Result<T> = std::result::Result<T, CompileError>;

const HEADER: &str = concat!(
    "target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1\"\n",
    "target triple = \"spir64\"\n",
);

/// `overrides` gives specialisation constants by their id.
pub fn translate(
    bytes: &[u8],
    overrides: &[(u32, impl AsRef<[u8]>)],
    flags: OptionFlags,
    target: &Target,
) -> Result<String> {
    let overrides = overrides.iter().map(|(id, value)| (*id, value.as_ref())).collect();
    let module = Module::read(bytes, &overrides)?;
    let mut text = HEADER.to_owned();
    text += &module.struct_definitions()?;
    text += &globals::variables(&module)?;
    let mut declarations = function::Declarations::new();
    for function in &module.functions {
        text += &Body::translate(&module, function, flags, &mut declarations)?;
    }
    for entry in &module.entry_points {
        text += &kernel::wrapper(&module, entry, target)?;
    }
    text.extend(declarations.into_values());
    Ok(text)
}

fn invalid<T>(reason: impl std::fmt::Display) -> Result<T> {
    Err(CompileError::Invalid(format!("invalid SPIR-V: {reason}")))
}

fn unsupported<T>(what: impl std::fmt::Debug) -> Result<T> {
    Err(CompileError::Unsupported(format!("{what:?} in SPIR-V")))
}

/// The items with a comma between them.
fn list(items: impl IntoIterator<Item = Result<impl ToString>>) -> Result<String> {
    Ok(items.into_iter().map(|item| Ok(item?.to_string())).collect::<Result<Vec<_>>>()?.join(", "))
}

/// A name in LLVM's quotes, which take any byte as two hexadecimal digits.
fn quoted(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", name.bytes().map(escape).collect::<String>())
}
