//! Gives plain types to pipes, reservations, queues and device events.
//!
//! Programs compare these handles and keep them in arrays, local memory and block literals, and LLVM's opaque types
//! allow little of that. LLVM cannot change a type throughout a module, so the change is made in the module's text.
//! A string constant has its quotes escaped there, and is never taken for a type.

use trefoil_llvm::{Module, Place, Type, TypeKind, Value};
use trefoil_protocol::{Access, ArgKind, CompileError};

use crate::Result;

const POINTER: &str = "ptr addrspace(1)";

/// Each type, what it becomes, and the kind of kernel argument that it makes.
const HANDLES: [(&str, &str, Option<ArgKind>); 5] = [
    (r#"target("spirv.Pipe", 0)"#, POINTER, Some(ArgKind::Pipe { access: Access::READ })),
    (r#"target("spirv.Pipe", 1)"#, POINTER, Some(ArgKind::Pipe { access: Access::WRITE })),
    (r#"target("spirv.Queue")"#, POINTER, Some(ArgKind::Queue)),
    (r#"target("spirv.DeviceEvent")"#, "i64", None),
    (r#"target("spirv.ReserveId")"#, "i64", None),
];

/// The attribute in which a kernel's parameter keeps its former type.
const FORMER_TYPE: &str = "trefoil.handle";

/// Returns the module itself if no function takes or gives a handle.
pub fn make_plain(module: Module) -> Result<Module> {
    let has_handle = |function: Value| {
        let ty = function.value_type();
        ty.params().into_iter().chain([ty.return_type()]).any(|ty| handle_name(ty).is_some())
    };
    if !module.functions().any(has_handle) {
        return Ok(module);
    }
    let context = module.context();
    for kernel in module.functions().filter(|function| function.is_kernel()) {
        for (name, index) in kernel.params().zip(0..).filter_map(|(it, index)| Some((handle_name(it.ty())?, index))) {
            kernel.add_attribute(Place::Param(index), context.string_attribute(FORMER_TYPE, name));
        }
    }
    let text = HANDLES.iter().fold(module.to_string(), |text, (opaque, plain, _)| text.replace(opaque, plain));
    context.discard_value_names(false);
    context.parse_text(&text).map_err(CompileError::Internal)
}

fn handle_name(ty: Type) -> Option<&'static str> {
    let name = (ty.kind() == TypeKind::Target).then(|| ty.to_string())?;
    HANDLES.iter().map(|(opaque, ..)| *opaque).find(|opaque| *opaque == name)
}

/// `None` unless the kernel's parameter was a pipe or a queue.
pub fn arg_kind(kernel: Value, index: u32) -> Option<ArgKind> {
    let name = kernel.attribute(Place::Param(index), FORMER_TYPE)?.string();
    HANDLES.iter().find(|(opaque, ..)| *opaque == name)?.2
}
