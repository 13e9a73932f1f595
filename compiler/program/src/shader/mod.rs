//! A shader: one kernel of a program, specialised for a launch, optimised, and handed to a code generator.

mod access;
mod address;
mod arguments;
mod batch;
mod choices;
mod coarsen;
mod contraction;
mod copy;
mod entry;
mod float_sums;
mod generate;
mod generic;
mod grid;
mod inline;
mod interface;
mod links;
mod load;
mod opaque;
mod optimize;
mod pad;
mod registers;
mod runs;
mod translate;

use trefoil_llvm::{Context, Module};
use trefoil_protocol::{CompileError, Interface, OptionFlags, Shader, ShaderRequest, Vendor};

use crate::trace::Trace;
use crate::{Result, data, flags};

pub fn compile(context: Context, request: &ShaderRequest, trace: &mut Trace) -> Result<Shader> {
    let ShaderRequest { specialization, target, .. } = request;
    trace.begin(&request.kernel);
    trace.save("specialization.txt", || format!("{specialization:#?}\n").into_bytes());
    context.discard_value_names(!trace.is_read());

    let kernel = load::kernel(context, request)?;
    let module = kernel.module();
    let variables = data::Layout::of_variables(module)?;
    let flags = flags::recorded(module);
    choices::flatten(module);
    let mut entry = entry::Entry::new(kernel, specialization);
    arguments::call_kernel(&entry, kernel);
    trace.stage("load", module)?;

    link_built_ins(module, request, flags)?;
    contraction::choose(module, trefoil_builtins::Arithmetic { target, flags });
    trace.stage("builtins", module)?;

    inline::everything(entry.function)?;
    grid::lower_queries(&entry);
    generic::lower(module);
    let optimizer = optimize::Optimizer::new(target, specialization.long_launch);
    optimizer.tidy(&entry)?;
    opaque::lower(module)?;
    let printf_strings = trefoil_builtins::lower_printf(&module).map_err(internal)?;
    if !printf_strings.is_empty() {
        link_built_ins(module, request, flags)?;
        inline::everything(entry.function)?;
    }
    interface::lower_library_inputs(&entry);
    pad::guard(&entry);
    trace.stage("inline", module)?;

    access::analyze(&entry).mark_invariant_loads();
    optimizer.optimize(&entry)?;
    float_sums::replace(entry.function, target);
    trace.stage("optimize", module)?;

    let is_coarsened = coarsen::apply(&mut entry, target, &optimizer)?;
    trace.stage("coarsen", module)?;

    optimizer.finish(&entry, is_coarsened)?;
    let access = access::analyze(&entry);
    access.mark_invariant_loads();
    if target.vendor == Vendor::Nvidia {
        links::load_first(entry.function);
    }
    translate::shared_pointers(&entry);
    let block = entry.extent;

    let constants = interface::place_globals(&entry, &variables)?;
    let (mut inputs, input_bytes) = interface::finish(entry);
    trace.stage("final", module)?;

    let flush_denormals = flags.contains(OptionFlags::DENORMS_ARE_ZERO);
    let mut interface = Interface { block, input_bytes, flush_denormals };
    let generated = generate::code(module, target, &mut interface, trace)?;
    inputs.extend(generated.scratch);
    Ok(Shader {
        code: generated.code.into(),
        inputs,
        input_bytes: interface.input_bytes,
        constants,
        local_bytes: generated.local_bytes,
        arg_access: access.args,
        other_access: access.other,
        printf_strings: printf_strings.into_iter().map(Into::into).collect(),
    })
}

fn link_built_ins(module: Module, request: &ShaderRequest, flags: OptionFlags) -> Result<()> {
    trefoil_builtins::link(&module, &request.target, flags).map_err(internal)
}

fn internal(error: impl ToString) -> CompileError {
    CompileError::Internal(error.to_string())
}
