//! What the API tells of each kernel.

use trefoil_llvm::{Module, Place, Type, TypeKind, Value, space};
use trefoil_protocol::{Access, ArgDeclaration, ArgInfo, ArgKind, CompileError, ImageShape, KernelInfo, Target};

use super::shaping::shapes_code;
use super::usage::{self, Usages};
use super::{blocks, handles};
use crate::Result;

/// In instructions, with all calls inlined.
const MAX_KERNEL_SIZE: u64 = 8_000_000;

/// Programs cast a `local` argument to wider types than it was declared with.
const MIN_LOCAL_ALIGN: u32 = 16;

/// `functions` are those that kernels reach, callees first.
pub fn kernels(module: Module, functions: &[Value], target: &Target) -> Result<Vec<KernelInfo>> {
    let usages = usage::analyze(module, functions, target);
    module.functions().filter(|it| it.is_kernel() && !it.is_declaration()).map(|it| kernel(it, &usages)).collect()
}

fn kernel(function: Value, usages: &Usages) -> Result<KernelInfo> {
    let (module, name, usage) = (function.module(), function.name(), &usages[&function]);
    if usage.size > MAX_KERNEL_SIZE {
        let reason = format!("inlined, '{name}' has {} instructions; the limit is {MAX_KERNEL_SIZE}", usage.size);
        return Err(CompileError::Limit(reason));
    }
    let arg =
        |index| Ok(ArgInfo { kind: arg_kind(function, index, usages)?, declaration: declaration(function, index) });
    let args: Vec<_> = (0..function.params().len() as u32).map(arg).collect::<Result<_>>()?;
    let variable_bytes: u64 = usage.local_variables.iter().map(|variable| module.size_of(variable.value_type())).sum();
    let uniform = function.attribute(Place::Function, "uniform-work-group-size");
    Ok(KernelInfo {
        attributes: attributes(function),
        required_block: block(function, "reqd_work_group_size"),
        uniform_blocks: uniform.is_some_and(|attribute| attribute.string() != "false"),
        local_bytes: variable_bytes + usage.built_in_local_bytes,
        private_bytes: usage.private_bytes,
        uses_images: function.attribute(Place::Function, blocks::CAPTURES_IMAGE).is_some()
            || args.iter().any(|arg| matches!(arg.kind, ArgKind::Image { .. })),
        observes_group: usage.observes_group || args.iter().any(|arg| matches!(arg.kind, ArgKind::Local { .. })),
        cost: usage.cost.map(|cost| cost.try_into().unwrap_or(u32::MAX)),
        name,
        args,
    })
}

fn arg_kind(function: Value, index: u32, usages: &Usages) -> Result<ArgKind> {
    let parameter = function.param(index);
    let attribute = |name| function.attribute(Place::Param(index), name);
    let ty = attribute("byval").map_or(parameter.ty(), |by_value| by_value.ty());
    let kind = match ty.kind() {
        TypeKind::Pointer(space::GLOBAL) => handles::arg_kind(function, index).or(Some(ArgKind::Global)),
        TypeKind::Pointer(space::CONSTANT) => Some(ArgKind::Constant),
        TypeKind::Pointer(space::LOCAL) => {
            Some(ArgKind::Local { align: attribute("align").map_or(1, |it| it.integer() as u32).max(MIN_LOCAL_ALIGN) })
        }
        TypeKind::Pointer(_) => None,
        TypeKind::Target => opaque_kind(ty),
        _ => (u32::try_from(function.module().size_of(ty)).ok())
            .map(|size| ArgKind::Value { size, shapes_code: shapes_code(parameter, usages) }),
    };
    kind.ok_or_else(|| CompileError::Unsupported(format!("the type of argument {index} of '{}'", function.name())))
}

fn opaque_kind(ty: Type) -> Option<ArgKind> {
    match (ty.target_name().as_str(), &ty.target_integers()[..]) {
        ("spirv.Sampler", _) => Some(ArgKind::Sampler),
        ("spirv.Image" | "spirv.SignedImage", &[dimensions, _depth, arrayed, 0, _sampled, _format, access]) => {
            let shape = match (dimensions, arrayed) {
                (0, 0) => ImageShape::D1,
                (0, _) => ImageShape::D1Array,
                (1, 0) => ImageShape::D2,
                (1, _) => ImageShape::D2Array,
                (2, 0) => ImageShape::D3,
                (5, 0) => ImageShape::Buffer,
                _ => return None,
            };
            Some(ArgKind::Image { shape, access: *[Access::READ, Access::WRITE, Access::all()].get(access as usize)? })
        }
        _ => None,
    }
}

fn declaration(function: Value, index: u32) -> Option<ArgDeclaration> {
    let text = |name| function.metadata(name)?.metadata_operands().get(index as usize)?.as_metadata_string();
    let qualifiers = text("kernel_arg_type_qual").unwrap_or_default();
    Some(ArgDeclaration {
        name: text("kernel_arg_name")?,
        type_name: text("kernel_arg_type")?,
        is_const: qualifiers.contains("const"),
        is_restrict: qualifiers.contains("restrict"),
        is_volatile: qualifiers.contains("volatile"),
    })
}

fn block(function: Value, attribute: &str) -> Option<[u32; 3]> {
    let sizes = function.metadata(attribute)?.metadata_operands();
    sizes.iter().map(|size| size.as_u64()?.try_into().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn attributes(function: Value) -> String {
    let sizes = |name| block(function, name).map(|[x, y, z]| format!("{name}({x},{y},{z})"));
    let attributes = [sizes("reqd_work_group_size"), sizes("work_group_size_hint"), vector_hint(function)];
    attributes.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn vector_hint(function: Value) -> Option<String> {
    let [value, signed] = function.metadata("vec_type_hint")?.metadata_operands().try_into().ok()?;
    let ty = value.ty();
    let (may_be_unsigned, scalar) = match ty.scalar().kind() {
        TypeKind::Int(bits) => (true, *["char", "short", "int", "long"].get((bits / 8).checked_ilog2()? as usize)?),
        TypeKind::Float(bits) => (false, ["half", "float", "double"][bits as usize / 32]),
        _ => return None,
    };
    let sign = if may_be_unsigned && signed.is_zero() { "u" } else { "" };
    let lanes = if ty.is_vector() { ty.lanes().to_string() } else { String::new() };
    Some(format!("vec_type_hint({sign}{scalar}{lanes})"))
}
