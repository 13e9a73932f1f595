//! A successful build, and how one is found: in memory, in a saved binary, on disk, or by asking the compiler.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use trefoil_protocol::{
    BuildInput, BuildReply, BuildRequest, Dependencies, Module, ModuleKind, Options, ProgramBinary, Request,
};

use crate::cache::{self, Key, Recent};
use crate::kernel::{KernelCode, Part};
use crate::trace::Span;
use crate::{Device, compiler, debug};

/// The weight of the builds that stay in memory when no program holds them any more.
const MEMORY_CACHE_BYTES: usize = 8 << 20;
/// What a build weighs beside its bitcode, for its shaders and pipelines.
const BUILD_OVERHEAD_BYTES: usize = 128 << 10;

static MEMORY_CACHE: Mutex<Recent<(Key, usize), Arc<Built>>> = Mutex::new(Recent::new(MEMORY_CACHE_BYTES));

/// Programs that were built alike share this, and so their kernels' variants and pipelines.
pub(crate) struct Built {
    pub module: Module,
    pub log: String,
    dependencies: Dependencies,
    code: Arc<Code>,
}

/// Builds that give the same bitcode share this too. Generated sources often differ only in a comment or a macro.
struct Code {
    bitcode_hash: blake3::Hash,
    kernels: FxHashMap<String, Arc<KernelCode>>,
    blocks: Vec<Arc<KernelCode>>,
}

impl Code {
    fn of(device: &'static Device, module: &Module) -> Arc<Self> {
        let bitcode_hash = blake3::hash(&module.bitcode);
        let is_alike = |((_, index), built): &(&(Key, usize), &Arc<Built>)| {
            *index == device.index() && built.code.bitcode_hash == bitcode_hash && built.module.kind == module.kind
        };
        if let Some((_, built)) = MEMORY_CACHE.lock().iter().find(is_alike) {
            return built.code.clone();
        }
        let parts = module.kernels.iter().chain(&module.blocks).zip(Part::all(module, bitcode_hash));
        let mut codes = parts.map(|(info, part)| Arc::new(KernelCode::new(device, info.clone(), part)));
        let kernels = codes.by_ref().take(module.kernels.len()).map(|code| (code.info.name.clone(), code)).collect();
        Arc::new(Self { bitcode_hash, kernels, blocks: codes.collect() })
    }
}

/// The error is the log of the build that failed.
pub(super) type Outcome = Result<Arc<Built>, String>;

impl Built {
    pub(super) fn from_input(
        device: &'static Device,
        input: BuildInput,
        output: ModuleKind,
        options: Options,
    ) -> Outcome {
        Self::find(device, request(device, input, output, options), || None)
    }

    pub(super) fn from_binary(device: &'static Device, binary: &ProgramBinary, output: ModuleKind) -> Outcome {
        let request = request(device, BuildInput::Modules(vec![binary.bitcode.clone()]), output, Options::default());
        Self::find(device, request, || binary.module(&stamp(device)).filter(|module| module.kind == output))
    }

    pub fn kernel(&self, name: &str) -> Option<&Arc<KernelCode>> {
        self.code.kernels.get(name)
    }

    /// The blocks that kernels may enqueue.
    pub fn blocks(&self) -> &[Arc<KernelCode>] {
        &self.code.blocks
    }

    fn find(device: &'static Device, request: BuildRequest, saved: impl FnOnce() -> Option<Module>) -> Outcome {
        let key = cache::key(&request);
        let remembered = MEMORY_CACHE.lock().get(&(key, device.index()));
        if let Some(built) = remembered.filter(|built| still_hold(&built.dependencies)) {
            debug!(BUILD, "build {:.12} is in memory", key.to_hex());
            return Ok(built);
        }
        let reply = match saved() {
            Some(module) => BuildReply { module: Some(module), log: String::new(), dependencies: Default::default() },
            None => load_or_compile(&key, request)?,
        };
        let BuildReply { module: Some(module), log, dependencies } = reply else { return Err(reply.log) };

        let code = Code::of(device, &module);
        let weight = BUILD_OVERHEAD_BYTES + module.bitcode.len() + module.variables.bytes.len() + log.len();
        let built = Arc::new(Self { module, log, dependencies, code });
        if weight <= MEMORY_CACHE_BYTES {
            let forgotten = MEMORY_CACHE.lock().insert((key, device.index()), built.clone(), weight);
            // Destroying their pipelines takes a while, and needs no lock.
            drop(forgotten);
        }
        Ok(built)
    }
}

fn request(device: &Device, input: BuildInput, output: ModuleKind, options: Options) -> BuildRequest {
    BuildRequest { input, output, options, language: device.language().clone(), target: device.target().clone() }
}

/// All that the description of a module depends on, beside its bitcode.
pub(super) fn stamp(device: &Device) -> Key {
    cache::key(&(device.language(), device.target()))
}

fn load_or_compile(key: &Key, mut request: BuildRequest) -> Result<BuildReply, String> {
    let stored = cache::load::<BuildReply>(key);
    if let Some(reply) = stored.filter(|reply| still_hold(&reply.dependencies)) {
        debug!(BUILD, "build {:.12} is on disk", key.to_hex());
        return Ok(reply);
    }
    // The key leaves the working directory out: it matters only through the files that the dependencies name.
    if let BuildInput::Source { directory, .. } = &mut request.input {
        let current = rustix::process::getcwd(Vec::new()).map(|path| OsString::from_vec(path.into_bytes()));
        *directory = current.unwrap_or_else(|_| format!("/proc/{}/cwd", std::process::id()).into());
    }
    debug!(BUILD, "build {:.12} is compiled", key.to_hex());
    let _span = Span::begin("build", "compile program");
    let reply: BuildReply = compiler::ask(&Request::Build(request))?;
    if reply.module.is_some() && !reply.dependencies.reads_clock {
        cache::store(key, &reply);
    }
    Ok(reply)
}

/// Compares contents, since an edit can leave a file's size and time as they were.
fn still_hold(dependencies: &Dependencies) -> bool {
    let unchanged = |(path, expected): &(OsString, Option<blake3::Hash>)| match std::fs::metadata(path) {
        Ok(file) if file.is_file() => std::fs::read(path).is_ok_and(|text| Some(blake3::hash(&text)) == *expected),
        Ok(file) => file.is_dir() && expected.is_none(),
        Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) && expected.is_none(),
    };
    !dependencies.reads_clock && dependencies.files.iter().all(unchanged)
}
