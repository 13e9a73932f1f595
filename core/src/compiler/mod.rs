//! The driver's end of the compiler process: where the program is, and a small pool of running ones.

mod process;

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};

use parking_lot::{Condvar, Mutex};
use serde::de::DeserializeOwned;
use trefoil_protocol::Request;

use self::process::{Failure, Process};
use crate::{DiskCache, debug};

const PROGRAM_NAME: &str = "trefoil-compile";
/// Each process holds a clang, so many threads that build at once take turns.
const MAX_PROCESSES: usize = 8;

struct Installation {
    /// Or, as the error, what to tell the user.
    path: Result<PathBuf, String>,
    identity: blake3::Hash,
}

static INSTALLATION: OnceLock<Installation> = OnceLock::new();

impl Installation {
    fn near(file: &Path) -> Self {
        let resolved = file.canonicalize().ok();
        let folders = resolved.iter().map(PathBuf::as_path).chain([file]).filter_map(Path::parent);
        let candidates: Vec<PathBuf> = folders
            .flat_map(|folder| [folder.join(PROGRAM_NAME), folder.join("../libexec/trefoil").join(PROGRAM_NAME)])
            .chain(option_env!("TREFOIL_COMPILER_PATH").map(PathBuf::from))
            .collect();
        let found = candidates.iter().find_map(|path| Some((path.canonicalize().ok()?, path.metadata().ok()?)));

        let mut identity = blake3::Hasher::new();
        identity.update(env!("CARGO_PKG_VERSION").as_bytes());
        if let Some((path, file)) = &found {
            identity.update(bytemuck::bytes_of(&[file.size() as i64, file.mtime(), file.mtime_nsec()]));
            identity.update(path.as_os_str().as_bytes());
            // Some systems give all files one time. The first page holds the linker's build id.
            let _ = File::open(path).and_then(|file| identity.update_reader(file.take(4096)).map(drop));
        }
        let path = found.map(|(path, _)| path).ok_or_else(|| format!("the compiler is in none of {candidates:?}"));
        Self { path, identity: identity.finalize() }
    }

    fn get() -> &'static Self {
        INSTALLATION.get_or_init(|| Self::near(&trefoil_system::library_path()))
    }
}

/// For a program that holds the core itself and loads no driver: look for the compiler from its own file.
pub fn find_compiler_near(file: &Path) {
    INSTALLATION.get_or_init(|| Installation::near(file));
}

/// The compiler's file, or where it was looked for.
pub fn compiler_path() -> Result<&'static Path, String> {
    Installation::get().path.as_deref().map_err(Clone::clone)
}

/// Differs between builds of the compiler. Finding it starts no process.
pub(crate) fn identity() -> &'static blake3::Hash {
    &Installation::get().identity
}

struct Pool {
    /// The process that these belong to. A forked child must not talk to its parent's compilers.
    owner: u32,
    idle: Vec<Process>,
    busy: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { owner: 0, idle: Vec::new(), busy: 0 });
static SEAT_FREED: Condvar = Condvar::new();

/// Whether the machine bears one more compilation. Counting the cores reads several files, and two are always allowed.
pub(crate) fn has_room_beside(compilations: usize) -> bool {
    let most = || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_PROCESSES));
    compilations < 2 || compilations < most()
}

/// The right to use one process.
struct Seat(Option<Process>);

impl Seat {
    fn take() -> Self {
        let mut pool = POOL.lock();
        if pool.owner != std::process::id() {
            *pool = Pool { owner: std::process::id(), idle: Vec::new(), busy: 0 };
        }
        SEAT_FREED.wait_while(&mut pool, |pool| !has_room_beside(pool.busy));
        pool.busy += 1;
        Self(pool.idle.pop())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut pool = POOL.lock();
        pool.busy -= 1;
        pool.idle.extend(self.0.take());
        SEAT_FREED.notify_one();
    }
}

fn start() -> Result<Process, String> {
    let path = compiler_path()?;
    debug!(BUILD, "starting {path:?}");
    Process::start(path).map_err(|error| format!("cannot start the compiler {path:?}: {error}"))
}

/// Starts a compiler beside the opening of the device, if the disk cache cannot hold the first build.
pub(crate) fn start_if_needed() {
    static FIRST_CONTEXT: Once = Once::new();
    FIRST_CONTEXT.call_once(|| {
        if DiskCache::get().is_none_or(DiskCache::is_empty) {
            // A build reports the failure when it meets it again.
            Seat::take().0 = start().ok();
        }
    });
}

/// Sends a request and waits for its reply. The error is text for a build log.
pub(crate) fn ask<Reply: DeserializeOwned>(request: &Request) -> Result<Reply, String> {
    let mut seat = Seat::take();
    loop {
        let was_warm = seat.0.is_some();
        let mut process = seat.0.take().map_or_else(start, Ok)?;
        match process.ask(request) {
            Ok(reply) => {
                seat.0 = Some(process);
                return Ok(reply);
            }
            // A compiler exits when it has been idle for a while.
            Err(Failure::Ended(_)) if was_warm => {}
            Err(failure) => return Err(failure.to_string()),
        }
    }
}

/// Lets the idle compiler processes go.
pub fn unload_compiler() {
    POOL.lock().idle.clear();
}
