//! Makes a kernel of each block that a program enqueues, and leaves no function's address in the program.
//!
//! Such a kernel takes the block's literal by value, and then its `local` arguments. Running the pass again, as
//! loading an executable's binary does, changes nothing.

use trefoil_llvm::{Builder, Linkage, Module, Opcode, Place, Type, Value, ValueKind, space};
use trefoil_protocol::enqueue::TIMES_BLOCK;
use trefoil_protocol::{CompileError, OptionFlags};

use super::literal;
use crate::calls::calls_of;
use crate::{Result, flags};

/// No function in a program's source can have a name that starts so.
pub const PREFIX: &str = "block.";

/// An attribute of a block's kernel.
pub const CAPTURES_IMAGE: &str = "trefoil.captures-image";

/// Clang's forms of `enqueue_kernel`: whether each has events, and whether it has sizes of `local` arguments.
const FORMS: [(&str, bool, bool); 4] = [
    ("__enqueue_kernel_basic", false, false),
    ("__enqueue_kernel_basic_events", true, false),
    ("__enqueue_kernel_varargs", false, true),
    ("__enqueue_kernel_events_varargs", true, true),
];

const CAPTURE_TIMES: &str = "_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v";

/// Turns the kernels that a frontend makes for blocks into functions that are private to their object.
pub fn hide_frontend_kernels(module: Module) {
    let takes_literal =
        |it: Value| it.params().next().is_some_and(|it| it.ty().address_space() == Some(space::GENERIC));
    for function in module.functions().filter(|&it| it.is_kernel() && !it.is_declaration() && takes_literal(it)) {
        function.set_linkage(Linkage::Internal);
        function.set_calling_convention(0);
    }
}

pub fn lower(module: Module) -> Result<()> {
    let mut blocks = Vec::new();
    for (symbol, has_events, has_sizes) in FORMS {
        for call in calls_of(module, symbol) {
            lower_enqueue(call, has_events, has_sizes, &mut blocks)?;
        }
    }
    let context = module.context();
    let generic = context.pointer(space::GENERIC);
    if module.function(CAPTURE_TIMES).is_some() && module.function(TIMES_BLOCK).is_none() {
        add_kernel(
            TIMES_BLOCK,
            module.declare("__store_times", context.void().function(&[generic])),
            context.int(64).array(3),
            8,
        );
    }
    // What is left is in literals, whose blocks clang calls directly, and in queries that do not look at it.
    let casts = module.functions().flat_map(Value::users).filter(|user| user.is_op(Opcode::AddrSpaceCast));
    casts.collect::<Vec<_>>().into_iter().for_each(|cast| cast.replace_uses_with(cast.ty().zero()));
    Ok(())
}

/// `blocks` has the function and the literal's type of each kernel so far.
fn lower_enqueue(call: Value, has_events: bool, has_sizes: bool, blocks: &mut Vec<(Value, Type)>) -> Result<()> {
    let (module, context, args) = (call.module(), call.context(), call.args());
    let (none, no_list) = (context.const_u32(0), context.pointer(space::GENERIC).zero());
    let unclear = || CompileError::Unsupported("enqueuing a block that is not known when the program is built".into());
    let (events, rest) =
        args.get(3..).and_then(|it| it.split_at_checked(3 * usize::from(has_events))).ok_or_else(unclear)?;
    let (&[function, literal], sizes) = rest.split_first_chunk().ok_or_else(unclear)?;
    let function = Some(uncast(function)).filter(|it| it.is(ValueKind::Function)).ok_or_else(unclear)?;
    // Clang checks this in every form but the one with events and no sizes.
    let (wanted, given) = (function.params().len().saturating_sub(1), sizes.first().map_or(Some(0), |it| it.as_u64()));
    if let Some(given) = given.filter(|&given| given != wanted as u64) {
        let what = "mismatch in number of block parameters and local size arguments passed";
        return Err(CompileError::Invalid(format!("{what} to enqueue_kernel: {wanted} and {given}")));
    }
    let storage = uncast(literal);
    let ty = match storage.kind() {
        Some(ValueKind::Global) => storage.value_type(),
        _ => storage.is_op(Opcode::Alloca).then(|| storage.allocated_type()).ok_or_else(unclear)?,
    };
    let align = storage.alignment().max(8);
    let index = blocks.iter().position(|&known| known == (function, ty)).unwrap_or_else(|| {
        add_kernel(&format!("{PREFIX}{}", blocks.len()), function, ty, align);
        blocks.push((function, ty));
        blocks.len() - 1
    });
    let (builder, travelling) = (Builder::before(call), literal::travelling(ty));
    let literal =
        builder.cast(Opcode::AddrSpaceCast, literal::convert(&builder, storage, ty, travelling, align), literal.ty());
    let mut operands = vec![args[0], args[2]];
    operands.extend(if has_events { events.to_vec() } else { vec![none, no_list, no_list] });
    operands.extend([context.const_u32(index as u32), literal, context.const_u32(module.size_of(travelling) as u32)]);
    operands.extend(if has_sizes { sizes.to_vec() } else { vec![none, context.pointer(space::PRIVATE).zero()] });
    call.replace_and_erase(builder.call_named("__enqueue_block", call.ty(), &operands));
    Ok(())
}

fn uncast(value: Value) -> Value {
    if value.is_op(Opcode::AddrSpaceCast) { uncast(value.operand(0)) } else { value }
}

fn add_kernel(name: &str, function: Value, ty: Type, align: u32) {
    let (module, context) = (function.module(), function.context());
    let travelling = literal::travelling(ty);
    let mut types = function.value_type().params();
    types.splice(..types.len().min(1), [context.pointer(space::PRIVATE)]);
    let kernel = module.add_function(name, context.void().function(&types));
    kernel.make_kernel();
    kernel.add_attribute(
        Place::Param(0),
        context.type_attribute("byval", context.int(8).array(module.size_of(travelling))),
    );
    kernel.add_attribute(Place::Param(0), context.attribute("align", align.into()));
    let is_uniform = flags::recorded(module).contains(OptionFlags::UNIFORM_WORK_GROUP_SIZE);
    kernel.add_attribute(Place::Function, context.string_attribute("uniform-work-group-size", &is_uniform.to_string()));
    if literal::captures_image(ty) {
        kernel.add_attribute(Place::Function, context.string_attribute(CAPTURES_IMAGE, ""));
    }

    let builder = Builder::at_end(kernel.append_block());
    let mut args: Vec<_> = kernel.params().collect();
    let literal = literal::convert(&builder, args[0], travelling, ty, align);
    args[0] = builder.cast(Opcode::AddrSpaceCast, literal, context.pointer(space::GENERIC));
    builder.call(function, &args[..function.params().len()]);
    builder.ret(None);
}
