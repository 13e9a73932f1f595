//! A developer's way into the compiler, without a driver or a device.

use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use trefoil_llvm::OwnedContext;
use trefoil_protocol::*;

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
    /// Print the IR after this stage.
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

const STAGES: [&str; 8] = ["frontend", "build", "load", "builtins", "inline", "optimize", "coarsen", "final"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    Nvidia,
    Lavapipe,
}

const FEATURES: &str = "cl_khr_fp16 cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups \
    __opencl_c_fp64 __opencl_c_int64 __opencl_c_images __opencl_c_3d_image_writes __opencl_c_read_write_images \
    __opencl_c_generic_address_space __opencl_c_program_scope_global_variables __opencl_c_subgroups \
    __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device \
    __opencl_c_atomic_scope_all_devices __opencl_c_work_group_collective_functions __opencl_c_pipes \
    __opencl_c_device_enqueue";

fn target(device: Device) -> Target {
    let is_gpu = device == Device::Nvidia;
    let floats = FloatTraits { fused_fma: is_gpu, keeps_denormals: true };
    let controls = FloatControls { signed_zero_inf_nan_preserve: true, ..FloatControls::default() };
    Target {
        isa: Isa::Vulkan(VulkanTarget {
            push_constant_bytes: 256,
            explicit_workgroup_layout: is_gpu,
            maximal_reconvergence: is_gpu,
            fast_math_modes: false,
            float_controls: [controls; 3],
        }),
        vendor: if is_gpu { Vendor::Nvidia } else { Vendor::Lavapipe },
        sub_group_size: if is_gpu { 32 } else { 8 },
        max_sub_groups: if is_gpu { 32 } else { 128 },
        fp16: Some(floats),
        fp32: FloatTraits { keeps_denormals: false, ..floats },
        fp64: Some(floats),
        int64_atomics: true,
        float_atomic_add: [true, is_gpu],
        dot_product: is_gpu,
    }
}

/// A build of this source or SPIR-V for a device that has everything.
pub fn build_request(bytes: Vec<u8>) -> BuildRequest {
    let input = match bytes.starts_with(&0x0723_0203u32.to_le_bytes()) {
        true => BuildInput::Spirv { bytes: bytes.into(), constants: Vec::new() },
        false => BuildInput::Source { text: bytes.into(), headers: Vec::new(), directory: ".".into() },
    };
    let language = Language { opencl_version: (3, 0), features: FEATURES.split(' ').map(Into::into).collect() };
    let (output, options) = (ModuleKind::Executable, Options::default());
    BuildRequest { input, output, options, language, target: target(Device::Nvidia) }
}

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
        args,
    })
}
