//! What `clGetKernelArgInfo` tells of a kernel's parameters, as the metadata that clang gives them.

use rspirv::spirv::{Decoration, FunctionParameterAttribute as Attribute, Word};

use crate::module::{Function, Module, Operands};
use crate::types::Type;
use crate::{Result, list, quoted};

/// Empty unless the module names every parameter.
pub fn metadata(module: &Module, kernel: &Function) -> Result<String> {
    let ids: Vec<_> = kernel.parameters.iter().map(Operands::id).collect();
    if !ids.iter().all(|id| module.names.contains_key(id)) {
        return Ok(String::new());
    }
    let node = |kind: &str, text: &dyn Fn(Word) -> Result<String>| {
        let texts = list(ids.iter().map(|&id| Ok(format!("!{}", quoted(&text(id)?)))))?;
        Ok(format!(" !kernel_arg_{kind} !{{{texts}}}"))
    };
    Ok([
        node("name", &|id| Ok(module.names[&id].clone()))?,
        node("type", &|id| type_name(module, id))?,
        node("type_qual", &|id| Ok(qualifiers(module, id)))?,
    ]
    .concat())
}

/// SPIR-V's integers have no sign, so they count as signed unless the parameter is extended with zeros.
fn type_name(module: &Module, parameter: Word) -> Result<String> {
    let (mut ty, mut stars) = (module.type_of(parameter)?, 0);
    while let &Type::Pointer { pointee, .. } = module.ty(ty)? {
        // A pointer that was declared ahead may point to itself.
        if stars == module.types.len() {
            break;
        }
        (ty, stars) = (pointee, stars + 1);
    }
    let name = match module.ty(ty)? {
        Type::Numeric(number) => number.c_name(!module.has_attribute(parameter, Attribute::Zext)),
        Type::Image(image) => format!("{}_t", image.c_name()),
        Type::Sampler => "sampler_t".to_owned(),
        Type::Handle("Queue") => "queue_t".to_owned(),
        // The LLVM translator keeps LLVM's names, such as `struct.point`.
        _ => module.names.get(&ty).map_or_else(|| "void".to_owned(), |name| name.replacen('.', " ", 1)),
    };
    Ok(name + &"*".repeat(stars.saturating_sub(module.has_attribute(parameter, Attribute::ByVal).into())))
}

fn qualifiers(module: &Module, parameter: Word) -> String {
    let is_shared = module.pointer_of(parameter).is_ok() && !module.has_attribute(parameter, Attribute::ByVal);
    let all = [
        ("const", module.has_attribute(parameter, Attribute::NoWrite)),
        ("restrict", module.has_attribute(parameter, Attribute::NoAlias)),
        ("volatile", module.is_decorated(parameter, Decoration::Volatile)),
    ];
    all.iter().filter(|&&(_, holds)| holds && is_shared).map(|&(name, _)| name).collect::<Vec<_>>().join(" ")
}
