//! The build options that still matter when a kernel is compiled. Each object records its own in its bitcode.

use trefoil_llvm::Module;
use trefoil_protocol::OptionFlags;

const METADATA: &str = "trefoil.options";

/// Flags are stored by name, since binaries outlive releases.
pub fn record(module: Module, flags: OptionFlags) {
    let context = module.context();
    let names: Vec<_> = flags.iter_names().map(|(name, _)| context.metadata_string(name)).collect();
    module.add_named_metadata(METADATA, context.metadata_node(&names));
}

/// A linked program gives up accuracy only where all its objects did, and asks for more where any did.
pub fn recorded(module: Module) -> OptionFlags {
    let of_object = |node: trefoil_llvm::Value| -> OptionFlags {
        let names = node.metadata_operands().into_iter().filter_map(|name| name.as_metadata_string());
        names.filter_map(|name| OptionFlags::from_name(&name)).collect()
    };
    let merge = |a: OptionFlags, b| a & b | (a | b) & OptionFlags::CORRECTLY_ROUNDED_DIVIDE_SQRT;
    module.named_metadata(METADATA).into_iter().map(of_object).reduce(merge).unwrap_or_default()
}
