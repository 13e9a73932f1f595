//! A developer's way into the compiler, without a driver or a device.

use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use trefoil_llvm::OwnedContext;
use trefoil_protocol::*;

use crate::sample::{Device, build_request, target};
use crate::trace::Trace;
use crate::{build, server, shader};

/// Compiles the kernels of an OpenCL C or SPIR-V file. Without arguments, this program serves the driver instead.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    file: PathBuf,
    /// Compile only this kernel.
    #[arg(short, long)]
    kernel: Option<String>,
    /// Print the code after this stage. The last two are for AMDGPU only.
    #[arg(short, long, value_name = "STAGE", value_parser = STAGES)]
    after: Option<String>,
    /// Write the last kernel's device code here.
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Print each kernel's description and launch interface.
    #[arg(long)]
    describe: bool,
    /// Compile this many times, and print each stage's shortest time.
    #[arg(long, value_name = "RUNS")]
    time: Option<u32>,
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<OsString>,
    #[arg(short = 'I', value_name = "DIRECTORY")]
    includes: Vec<OsString>,
    /// The version of OpenCL C, such as 3.0.
    #[arg(long)]
    std: Option<f32>,
    /// Option flags, such as 'FAST_RELAXED_MATH | MAD_ENABLE'.
    #[arg(long, default_value = "")]
    flags: String,
    #[arg(long, value_enum, default_value_t = Device::Nvidia)]
    device: Device,
    /// Specialise for this block, a small grid without offset, and aligned buffers that do not overlap.
    #[arg(long, value_delimiter = ',', value_name = "X[,Y[,Z]]")]
    block: Vec<u32>,
    /// Run this many work-items in each invocation, on a padded grid.
    #[arg(long, requires = "block")]
    items: Option<u32>,
    /// Specialise for a launch so long that coarsening may pay.
    #[arg(long, requires = "block")]
    large: bool,
    /// Specialise for an argument's value, or for a local argument's size.
    #[arg(long, requires = "block", value_name = "INDEX=NUMBER")]
    arg: Vec<String>,
}

const STAGES: [&str; 10] =
    ["frontend", "build", "load", "builtins", "inline", "optimize", "coarsen", "final", "retarget", "assembly"];

pub fn run() -> ExitCode {
    server::keep_freed_memory();
    let arguments = Arguments::parse();
    let mut trace = Trace::from_environment();
    trace.printed.clone_from(&arguments.after);
    trace.verifies = arguments.time.is_none();
    if let Err(error) = (0..arguments.time.unwrap_or(1)).try_for_each(|_| compile(&arguments, &mut trace)) {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    for (stage, time) in trace.times.iter().filter(|_| arguments.time.is_some()) {
        eprintln!("{stage:10} {:9.3} ms", time.as_secs_f64() * 1e3);
    }
    ExitCode::SUCCESS
}

fn compile(arguments: &Arguments, trace: &mut Trace) -> Result<(), Box<dyn Error>> {
    let options = Options {
        standard: arguments.std.map(|version| (version as u8, (version.fract() * 10.0).round() as u8)),
        defines: arguments.defines.clone(),
        include_directories: arguments.includes.clone(),
        flags: bitflags::parser::from_str(&arguments.flags).map_err(|error| error.to_string())?,
    };
    let target = target(arguments.device);
    let request = BuildRequest { options, target: target.clone(), ..build_request(fs::read(&arguments.file)?) };
    let reply = build::build(*OwnedContext::new(), &request, trace);
    eprint!("{}", reply.log);
    let module = reply.module.ok_or("the build failed")?;
    for kernel in module.kernels.iter().filter(|it| arguments.kernel.as_ref().is_none_or(|name| *name == it.name)) {
        let specialization = specialization(arguments, kernel)?;
        let (bitcode, target) = (module.bitcode.clone(), target.clone());
        let request = ShaderRequest { bitcode, kernel: kernel.name.clone(), specialization, target };
        let mut shader = shader::compile(*OwnedContext::new(), &request, trace)?;
        let code = std::mem::take(&mut shader.code);
        if arguments.describe {
            println!("{kernel:?}\n{shader:?}\n{} bytes of code", code.len());
        }
        if let Some(path) = &arguments.output {
            fs::write(path, code)?;
        }
    }
    Ok(())
}

fn specialization(arguments: &Arguments, kernel: &KernelInfo) -> Result<Specialization, Box<dyn Error>> {
    if arguments.block.is_empty() {
        return Ok(Specialization::default());
    }
    let fact = |arg: &ArgInfo| match arg.kind {
        ArgKind::Global | ArgKind::Constant => ArgFact::Buffer { align: 128, distinct: true, small: true },
        _ => ArgFact::Unknown,
    };
    let mut args: Vec<_> = kernel.args.iter().map(fact).collect();
    for assignment in &arguments.arg {
        let (index, number) = assignment.split_once('=').ok_or("--arg takes INDEX=NUMBER")?;
        let index: usize = index.parse()?;
        args[index] = match kernel.args.get(index).ok_or("no such argument")?.kind {
            ArgKind::Local { .. } => ArgFact::Local { bytes: number.parse()? },
            _ => ArgFact::Value(number.parse()?),
        };
    }
    Ok(Specialization {
        block: Some([0, 1, 2].map(|dimension| arguments.block.get(dimension).copied().unwrap_or(1))),
        uniform: true,
        zero_offset: true,
        small_grid: true,
        long_launch: arguments.large,
        dimensions: Some(arguments.block.len() as u8),
        reshape: arguments.items.map(|items| Reshape { items, padded: [true, false, false] }),
        translates: false,
        args,
    })
}
