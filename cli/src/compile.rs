//! `trefoil compile`. It runs a compiler process of its own, so that no cache answers in its place.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use clap::ValueEnum;
use serde::de::DeserializeOwned;
use trefoil_core::{Binary, Code, Device, Platform, compiler_path, find_compiler_near, parse_compile_options};
use trefoil_protocol::{
    BuildInput, BuildReply, BuildRequest, Module, ModuleKind, Request, ShaderReply, ShaderRequest, Specialization,
};

use crate::Result;

/// What the compiler calls the source in its diagnostics.
const SOURCE_NAME: &str = "<program>/<source>";
const SPIRV_MAGIC: u32 = 0x0723_0203;

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C or SPIR-V. `-` is standard input.
    file: PathBuf,
    /// Build options, as clBuildProgram takes them.
    #[arg(short = 'O', long, value_name = "TEXT", allow_hyphen_values = true, default_value = "")]
    options: OsString,
    /// Define a macro.
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<OsString>,
    /// Search this folder for headers.
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<OsString>,
    /// Build for the device with this number in `trefoil devices`.
    #[arg(short, long, value_name = "NUMBER", default_value_t = 0)]
    device: usize,
    /// Generate code for this kernel only.
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print the code after this stage.
    #[arg(short, long, value_enum, value_name = "STAGE")]
    after: Option<Stage>,
    /// Write a program binary, or with --after that code, to this file.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    /// The program's LLVM IR, from clang or the SPIR-V reader.
    Frontend,
    /// The same, as a program binary holds it.
    Build,
    /// Each kernel's LLVM IR, on its own.
    Load,
    /// With the built-in functions linked.
    Builtins,
    /// With all calls inlined.
    Inline,
    /// Optimised.
    Optimize,
    /// As the code generator gets it.
    Final,
    /// Each kernel's machine code as text, for a device of the DRM backend.
    Assembly,
    /// One kernel's code in binary form, which for Vulkan is SPIR-V.
    Device,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let input = read_input(&arguments.file).map_err(|error| format!("{}: {error}", arguments.file.display()))?;
    let text = arguments.options.as_encoded_bytes();
    let mut options = parse_compile_options(text, Code::InvalidBuildOptions).map_err(|it| it.reason().to_owned())?;
    options.defines.extend_from_slice(&arguments.defines);
    options.include_directories.extend_from_slice(&arguments.includes);
    let devices = Platform::new(crate::devices::enumerate()).devices();
    let missing = || format!("there is no device {}; `trefoil devices` lists them", arguments.device);
    let device = devices.get(arguments.device).ok_or_else(missing)?;
    if arguments.after == Some(Stage::Assembly) && device.target().isa.vulkan().is_some() {
        return Err("a Vulkan device gets SPIR-V, which `--after device` writes".into());
    }

    find_compiler_near(&std::env::current_exe()?);
    let dumps = tempfile::tempdir()?;
    let mut compiler = Compiler::start(arguments.after.map(|_| dumps.path()))?;
    let (language, target) = (device.language().clone(), device.target().clone());
    let request = BuildRequest { input, output: ModuleKind::Executable, options, language, target };
    let reply: BuildReply = compiler.ask(&Request::Build(request))?;
    io::stderr().write_all(reply.log.replace(SOURCE_NAME, &arguments.file.to_string_lossy()).as_bytes())?;
    let module = reply.module.ok_or("the build failed")?;

    let product = match arguments.after {
        Some(stage @ (Stage::Frontend | Stage::Build)) => dumped(dumps.path(), stage)?,
        stage => {
            let code = generate(&mut compiler, device, &module, arguments.kernel.as_deref());
            match stage {
                None => code.map(|_| Binary::new(device, &module, text).to_bytes())?,
                Some(Stage::Device) => match <[_; 1]>::try_from(code?) {
                    Ok([code]) => code,
                    Err(all) => return Err(format!("there are {} kernels; choose one with --kernel", all.len()).into()),
                },
                // What led to a failure in a later stage is just what one wants to see.
                Some(stage) => match (dumped(dumps.path(), stage)?, code) {
                    (text, Err(error)) => return out.write_all(&text).map_err(Into::into).and(Err(error)),
                    (text, Ok(_)) => text,
                },
            }
        }
    };
    match (&arguments.output, arguments.after) {
        (Some(path), _) => Ok(fs::write(path, product).map_err(|error| format!("{}: {error}", path.display()))?),
        (None, Some(_)) => Ok(out.write_all(&product)?),
        (None, None) => Ok(()),
    }
}

fn read_input(file: &Path) -> io::Result<BuildInput> {
    let mut bytes = Vec::new();
    match file.to_str() {
        Some("-") => io::stdin().read_to_end(&mut bytes)?,
        _ => fs::File::open(file)?.read_to_end(&mut bytes)?,
    };
    if [SPIRV_MAGIC.to_le_bytes(), SPIRV_MAGIC.to_be_bytes()].iter().any(|magic| bytes.starts_with(magic)) {
        return Ok(BuildInput::Spirv { bytes: bytes.into(), constants: Vec::new() });
    }
    Ok(BuildInput::Source { text: bytes.into(), headers: Vec::new(), directory: ".".into() })
}

/// The device code of each kernel, or of the named one, assuming nothing of its launches.
fn generate(compiler: &mut Compiler, device: &Device, module: &Module, only: Option<&str>) -> Result<Vec<Vec<u8>>> {
    let mut names: Vec<_> = module.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    if let Some(name) = only {
        if !names.contains(&name) {
            return Err(format!("there is no kernel `{name}`, only: {}", names.join(", ")).into());
        }
        names = vec![name];
    }
    let code = |name: &str| {
        let (bitcode, target) = (module.bitcode.clone(), device.target().clone());
        let request = ShaderRequest { bitcode, kernel: name.into(), specialization: Specialization::default(), target };
        let reply: ShaderReply = compiler.ask(&Request::Shader(request))?;
        Ok(reply.map_err(|why| format!("kernel `{name}`: {why}"))?.code.into_vec())
    };
    names.into_iter().map(code).collect()
}

/// The compiler numbers its dumps in order, and ends each name with the stage's.
fn dumped(folder: &Path, stage: Stage) -> io::Result<Vec<u8>> {
    let ending = format!("-{}", stage.to_possible_value().unwrap_or_default().get_name());
    let mut paths: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.with_extension("").to_string_lossy().ends_with(&ending));
    paths.sort();
    Ok(paths.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?.concat())
}

struct Compiler(Child);

impl Compiler {
    fn start(dumps: Option<&Path>) -> Result<Self> {
        let path = compiler_path()?;
        let mut command = Command::new(path);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).envs(dumps.map(|folder| ("TREFOIL_DUMP", folder)));
        Ok(Self(command.spawn().map_err(|error| format!("cannot start {}: {error}", path.display()))?))
    }

    fn ask<Reply: DeserializeOwned>(&mut self, request: &Request) -> Result<Reply> {
        let (Some(input), Some(output)) = (&mut self.0.stdin, &mut self.0.stdout) else {
            unreachable!("both are piped")
        };
        let reply = trefoil_protocol::send(input, request).and_then(|()| trefoil_protocol::receive(output));
        Ok(reply.map_err(|error| format!("the compiler did not answer: {error}"))?)
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.wait();
    }
}
