//! A build: source, SPIR-V or earlier modules become spir64 bitcode and a description of its kernels.

mod blocks;
mod check;
mod clang_arguments;
mod describe;
mod division;
mod files;
mod handles;
mod literal;
mod shaping;
mod usage;

use std::sync::Arc;

use trefoil_llvm::{Context, Linkage, Module, SPIR_LAYOUT, SPIR_TRIPLE, clang};
use trefoil_protocol::{self as protocol, Bitcode, BuildInput, BuildReply, BuildRequest, CompileError, ModuleKind};

use crate::trace::Trace;
use crate::{Result, data, flags};

/// Enough to see through clang's stack slots. No pass here may let a kernel's results depend on the device.
const TIDY: &str = "sroa,early-cse,simplifycfg";

const MAX_SOURCE_BYTES: usize = 256 << 20;

pub fn build(context: Context, request: &BuildRequest, trace: &mut Trace) -> BuildReply {
    trace.begin("program");
    let mut reply = BuildReply { module: None, log: String::new(), dependencies: Default::default() };
    match make_module(context, request, &mut reply, trace) {
        Ok(module) => reply.module = module,
        Err(error) => reply.log += &format!("error: {error}\n"),
    }
    reply
}

/// `None` if the log already says what is wrong.
fn make_module(
    context: Context,
    request: &BuildRequest,
    reply: &mut BuildReply,
    trace: &mut Trace,
) -> Result<Option<protocol::Module>> {
    let module = match &request.input {
        BuildInput::Source { text, headers, directory } => {
            trace.save("source.cl", || text.to_vec());
            if text.len() > MAX_SOURCE_BYTES {
                let reason = format!("the source has {} bytes; the limit is {MAX_SOURCE_BYTES}", text.len());
                return Err(CompileError::Limit(reason));
            }
            let mut files = files::Files::new(text, headers, directory.as_ref());
            context.discard_value_names(!trace.is_read());
            let compilation = clang::compile(context, &clang_arguments::of(request)?, &mut files);
            reply.log = compilation.log;
            reply.dependencies = protocol::Dependencies { files: files.tried(), reads_clock: compilation.reads_clock };
            let Some(module) = compilation.module else { return Ok(None) };
            prepare(module, request, trace)?
        }
        BuildInput::Spirv { bytes, constants } => {
            let text = trefoil_spirv_reader::translate(bytes, constants, request.options.flags, &request.target)?;
            trace.save("spirv.ll", || text.clone().into_bytes());
            prepare(verified(context.parse_text(&text), "SPIR-V")?, request, trace)?
        }
        BuildInput::Modules(modules) => link(context, modules)?,
    };
    let (mut kernels, mut variables) = (Vec::new(), Default::default());
    if request.output == ModuleKind::Executable {
        blocks::lower(module)?;
        let functions = check::reachable_functions(module)?;
        kernels = describe::kernels(module, &functions, &request.target)?;
        variables = data::Layout::of_variables(module)?.segment()?;
    }
    let (blocks, kernels) = kernels.into_iter().partition(|kernel| kernel.name.starts_with(blocks::PREFIX));
    let bitcode = Arc::new(module.to_bitcode().into());
    trace.stage("build", module)?;
    Ok(Some(protocol::Module { kind: request.output, bitcode, kernels, blocks, variables }))
}

fn verified(module: std::result::Result<Module, String>, what: &str) -> Result<Module> {
    let module = module.and_then(|module| module.verify().map(|()| module));
    module.map_err(|reason| CompileError::Invalid(format!("invalid {what}: {reason}")))
}

/// Makes an object of a frontend's output.
fn prepare(module: Module, request: &BuildRequest, trace: &mut Trace) -> Result<Module> {
    let module = handles::make_plain(module)?;
    blocks::hide_frontend_kernels(module);
    trace.stage("frontend", module)?;
    module.set_target(SPIR_TRIPLE, SPIR_LAYOUT);
    flags::record(module, request.options.flags);
    // By C99 a plain `inline` function needs another definition elsewhere. Programs do not give one.
    for function in module.functions().filter(|function| function.linkage() == Linkage::AvailableExternally) {
        function.set_linkage(Linkage::LinkOnceODR);
    }
    division::avoid_zero(module);
    module.run_passes(TIDY).map_err(CompileError::Internal)?;
    Ok(module)
}

fn link(context: Context, modules: &[Bitcode]) -> Result<Module> {
    let mut parsed = modules.iter().map(|bitcode| verified(context.parse_bitcode(bitcode), "bitcode"));
    let program = parsed.next().unwrap_or_else(|| Ok(context.new_module("program")))?;
    for module in parsed {
        program.link(module?).map_err(CompileError::Invalid)?;
    }
    Ok(program)
}
