//! Programs: what they were made from, and the state of their build on each device.

mod built;
mod il;
mod options;
mod segment;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_protocol::{Bitcode, BuildInput, Module, ModuleKind, Options, ProgramBinary};

pub(crate) use self::built::Built;
use self::built::Outcome;
pub use self::options::parse_compile_options;
use self::options::parse_link_options;
pub(crate) use self::segment::Segment;
use crate::{Code, Context, Device, Error, Result, debug, ensure, error, fail};

/// A program binary whose format and checksum are right.
#[derive(Clone)]
pub struct Binary(Arc<ProgramBinary>);

impl Binary {
    /// `options` is the text that the module was built with.
    pub fn new(device: &Device, module: &Module, options: &[u8]) -> Self {
        Self(ProgramBinary::new(module, options, &built::stamp(device)).into())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ProgramBinary::parse(bytes).map(|binary| Self(binary.into())).map_err(|why| error!(InvalidBinary, "{why}"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    #[default]
    None,
    InProgress,
    Success,
    Error,
}

#[derive(Clone, Debug)]
pub struct BuildInfo {
    pub status: BuildStatus,
    pub options: Vec<u8>,
    pub log: String,
    pub kind: Option<ModuleKind>,
    pub variable_bytes: usize,
}

pub struct Program {
    context: Arc<Context>,
    devices: Vec<&'static Device>,
    origin: Origin,
    state: Mutex<State>,
    /// Each kernel holds a clone, and so keeps the program from being built again.
    attachment: Arc<()>,
}

enum Origin {
    Source(Vec<u8>),
    Il { bytes: Vec<u8>, constant_sizes: BTreeMap<u32, usize> },
    Binaries,
    Link,
}

struct State {
    /// One for each of the program's devices.
    builds: Vec<Build>,
    constants: BTreeMap<u32, Vec<u8>>,
}

#[derive(Default)]
struct Build {
    status: BuildStatus,
    options: Vec<u8>,
    log: String,
    loaded: Option<Binary>,
    built: Option<Arc<Built>>,
    variables: Arc<Segment>,
}

impl Build {
    fn executable(&self) -> Option<&Arc<Built>> {
        self.built.as_ref().filter(|built| built.module.kind == ModuleKind::Executable)
    }

    fn code(&self) -> Option<(ModuleKind, &Bitcode)> {
        let built = self.built.as_ref().map(|built| (built.module.kind, &built.module.bitcode));
        built.or(self.loaded.as_ref().map(|binary| (binary.0.kind, &binary.0.bitcode)))
    }
}

/// A program's executable on one device.
pub(crate) struct Executable {
    pub built: Arc<Built>,
    pub variables: Arc<Segment>,
    _attachment: Arc<()>,
}

impl Executable {
    /// A copy that does not keep the program from being built again.
    pub fn detached(&self) -> Self {
        Self { built: self.built.clone(), variables: self.variables.clone(), _attachment: Arc::default() }
    }
}

impl Program {
    fn new(context: Arc<Context>, devices: Vec<&'static Device>, origin: Origin) -> Self {
        let state = State { builds: devices.iter().map(|_| Build::default()).collect(), constants: BTreeMap::new() };
        Self { context, devices, origin, state: Mutex::new(state), attachment: Arc::default() }
    }

    pub fn from_source(context: Arc<Context>, source: Vec<u8>) -> Self {
        Self::new(context.clone(), context.devices().to_vec(), Origin::Source(source))
    }

    pub fn from_il(context: Arc<Context>, bytes: Vec<u8>) -> Result<Self> {
        let constant_sizes = il::specialization_constants(&bytes)?;
        Ok(Self::new(context.clone(), context.devices().to_vec(), Origin::Il { bytes, constant_sizes }))
    }

    pub fn from_binaries(context: Arc<Context>, binaries: Vec<(&'static Device, Binary)>) -> Self {
        let mut program = Self::new(context, binaries.iter().map(|(device, _)| *device).collect(), Origin::Binaries);
        for (build, (_, binary)) in program.state.get_mut().builds.iter_mut().zip(binaries) {
            build.loaded = Some(binary);
        }
        program
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn devices(&self) -> &[&'static Device] {
        &self.devices
    }

    pub fn source(&self) -> &[u8] {
        if let Origin::Source(text) = &self.origin { text } else { &[] }
    }

    pub fn il(&self) -> &[u8] {
        if let Origin::Il { bytes, .. } = &self.origin { bytes } else { &[] }
    }

    pub(crate) fn is_from_binaries(&self) -> bool {
        matches!(self.origin, Origin::Binaries)
    }

    /// Empty if the program has none for the device.
    pub fn binary(&self, device: &Device) -> Vec<u8> {
        self.read_build(device, |build| match (&build.built, &build.loaded) {
            (Some(built), Some(loaded)) => Binary::new(device, &built.module, &loaded.0.options).to_bytes(),
            (Some(built), None) => Binary::new(device, &built.module, &build.options).to_bytes(),
            (None, Some(loaded)) => loaded.to_bytes(),
            (None, None) => Vec::new(),
        })
    }

    pub fn build_info(&self, device: &Device) -> BuildInfo {
        self.read_build(device, |build| BuildInfo {
            status: build.status,
            options: build.options.clone(),
            log: build.log.clone(),
            kind: build.code().map(|(kind, _)| kind),
            variable_bytes: build.built.as_ref().map_or(0, |built| built.module.variables.bytes.len()),
        })
    }

    /// The kernels of the first device that has an executable, in the order of the source.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.executables()?[0].built.module.kernels.iter().map(|kernel| kernel.name.clone()).collect())
    }

    /// Never empty.
    pub(crate) fn executables(&self) -> Result<Vec<Executable>> {
        let executable = |build: &Build| {
            let built = build.executable()?.clone();
            Some(Executable { built, variables: build.variables.clone(), _attachment: self.attachment.clone() })
        };
        let executables: Vec<_> = self.state.lock().builds.iter().filter_map(executable).collect();
        ensure!(!executables.is_empty(), InvalidProgramExecutable, "the program has no successfully built executable");
        Ok(executables)
    }

    pub fn set_specialization_constant(&self, id: u32, value: &[u8]) -> Result<()> {
        let Origin::Il { constant_sizes, .. } = &self.origin else {
            fail!(InvalidProgram, "only a program made from SPIR-V has specialisation constants");
        };
        let Some(&size) = constant_sizes.get(&id) else { fail!(InvalidSpecId, "the module has no constant {id}") };
        ensure!(value.len() == size, InvalidValue, "constant {id} has {size} bytes, not {}", value.len());
        self.state.lock().constants.insert(id, value.to_vec());
        Ok(())
    }

    pub fn build(&self, devices: &[&'static Device], text: &[u8]) -> Result<()> {
        ensure!(!matches!(self.origin, Origin::Link), InvalidOperation, "a linked program cannot be built");
        let options = parse_compile_options(text, Code::InvalidBuildOptions);
        self.make(devices, text, Code::BuildProgramFailure, options, |device, options| {
            match self.read_build(device, |build| build.loaded.clone()) {
                Some(binary) => Built::from_binary(device, &binary.0, ModuleKind::Executable),
                None => Built::from_input(device, self.input(&[]), ModuleKind::Executable, options),
            }
        })
    }

    pub fn compile(&self, devices: &[&'static Device], text: &[u8], headers: &[(&[u8], &Program)]) -> Result<()> {
        let has_input = matches!(self.origin, Origin::Source(_) | Origin::Il { .. });
        ensure!(has_input, InvalidOperation, "the program has neither source nor IL to compile");
        let options = parse_compile_options(text, Code::InvalidCompilerOptions);
        self.make(devices, text, Code::CompileProgramFailure, options, |device, options| {
            Built::from_input(device, self.input(headers), ModuleKind::Object, options)
        })
    }

    /// A link that could begin gives a program, which holds the log, even if the link then fails.
    pub fn link(
        context: Arc<Context>,
        devices: &[&'static Device],
        text: &[u8],
        inputs: &[&Program],
    ) -> Result<(Self, Result<()>)> {
        let (options, kind) = parse_link_options(text)?;
        let mut modules = BTreeMap::new();
        for device in devices {
            let found: Vec<_> = inputs.iter().map(|input| input.linkable(device)).collect::<Result<_>>()?;
            let found: Vec<Bitcode> = found.into_iter().flatten().collect();
            let (count, all, name) = (found.len(), inputs.len(), device.name());
            ensure!(
                count == 0 || count == all,
                InvalidOperation,
                "only {count} of {all} inputs are compiled for {name}"
            );
            modules.extend((count > 0).then_some((device.index(), found)));
        }
        ensure!(!modules.is_empty(), InvalidOperation, "no input is a compiled object or a library");

        let linked: Vec<_> = devices.iter().copied().filter(|device| modules.contains_key(&device.index())).collect();
        let program = Self::new(context, devices.to_vec(), Origin::Link);
        let outcome = program.make(&linked, text, Code::LinkProgramFailure, Ok(options), |device, options| {
            Built::from_input(device, BuildInput::Modules(modules[&device.index()].clone()), kind, options)
        });
        Ok((program, outcome))
    }

    fn linkable(&self, device: &Device) -> Result<Option<Bitcode>> {
        self.read_build(device, |build| {
            ensure!(build.status != BuildStatus::InProgress, InvalidOperation, "an input is still being compiled");
            Ok(build.code().filter(|(kind, _)| *kind != ModuleKind::Executable).map(|(_, bitcode)| bitcode.clone()))
        })
    }

    fn input(&self, headers: &[(&[u8], &Program)]) -> BuildInput {
        if let Origin::Il { bytes, .. } = &self.origin {
            let constants = self.state.lock().constants.iter().map(|(id, value)| (*id, value.clone().into())).collect();
            return BuildInput::Spirv { bytes: bytes.clone().into(), constants };
        }
        let header =
            |(name, text): &(&[u8], &Program)| (OsString::from_vec(name.to_vec()), text.source().to_vec().into());
        let headers = headers.iter().map(header).collect();
        BuildInput::Source { text: without_byte_order_marks(self.source()).into(), headers, directory: OsString::new() }
    }

    /// Runs a build, a compilation or a link for each device, with no lock held meanwhile.
    fn make(
        &self,
        devices: &[&'static Device],
        text: &[u8],
        failure: Code,
        options: Result<Options>,
        make: impl Fn(&'static Device, Options) -> Outcome,
    ) -> Result<()> {
        let chosen = || self.devices.iter().enumerate().filter(|(_, device)| devices.contains(device));
        let mut state = self.state.lock();
        let busy = chosen().any(|(index, _)| state.builds[index].status == BuildStatus::InProgress);
        ensure!(!busy, InvalidOperation, "the program is still being built");
        let has_kernels = Arc::strong_count(&self.attachment) > 1;
        ensure!(!has_kernels, InvalidOperation, "the program's kernels must be released before it is built again");
        for (index, _) in chosen() {
            let build = &mut state.builds[index];
            let (status, loaded) = (BuildStatus::InProgress, build.loaded.take());
            *build = Build { status, options: text.to_vec(), loaded, ..Build::default() };
        }
        drop(state);

        let mut result = Ok(());
        for (index, device) in chosen() {
            // Many applications look only at the log when a build fails, so bad options are explained there too.
            let outcome = options.clone().map_err(|why| why.reason().to_owned()).and_then(|it| make(device, it));
            let build = &mut self.state.lock().builds[index];
            (build.status, build.log, build.built) = match outcome {
                Ok(built) => (BuildStatus::Success, built.log.clone(), Some(built)),
                Err(log) => {
                    result = Err(Error::new(failure, first_error(&log)));
                    (BuildStatus::Error, log, None)
                }
            };
            if !build.log.is_empty() {
                debug!(BUILD, "log for {}:\n{}", device.name(), build.log.trim_end());
            }
        }
        options.and(result)
    }

    /// A device that is not the program's has no build.
    fn read_build<T>(&self, device: &Device, read: impl FnOnce(&Build) -> T) -> T {
        match self.devices.iter().position(|own| *own == device) {
            Some(index) => read(&self.state.lock().builds[index]),
            None => read(&Build::default()),
        }
    }
}

fn first_error(log: &str) -> &str {
    log.lines().find(|line| line.contains("error")).or(log.lines().next()).unwrap_or("the build log is empty")
}

/// Clang skips a mark at the very start, but a source is often several files joined. One after a quote may be text.
fn without_byte_order_marks(source: &[u8]) -> Vec<u8> {
    let mut pieces = source.split(|byte| *byte == 0xef);
    let mut text = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let follows_quote = || text.iter().rev().find(|byte| matches!(byte, b'"' | b'\n')) == Some(&b'"');
        match piece.strip_prefix(b"\xbb\xbf") {
            Some(rest) if !follows_quote() => text.extend(rest),
            _ => text.extend([0xef].iter().chain(piece)),
        }
    }
    text
}
