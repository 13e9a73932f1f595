//! Builds the library: `pieces.bin`, small bitcode modules end to end, and `index.fst`, which finds a symbol in them.
//!
//! | variable | meaning | default |
//! |---|---|---|
//! | `LLVM_CONFIG` | finds clang and llvm-dis | `llvm-config-22` |
//! | `LIBCLC` | libclc's build for `nvptx64--` | `/usr/lib/clc/nvptx64--.bc` |
//! | `TREFOIL_BUILD_CACHE` | a folder of compiled files, which several builds may share | inside `OUT_DIR` |

mod archive;
mod cache;
mod libclc;
#[path = "../src/location.rs"]
mod location;
mod mangling;
mod sources;
mod split;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, process, thread};

use cache::{Cache, Piece};
use tools::Tools;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() {
    if let Err(error) = build() {
        eprintln!("{error}");
        process::exit(1);
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let tools = Tools::find(&setting("LLVM_CONFIG", "llvm-config-22"))?;
    let cache = Cache::open(setting("TREFOIL_BUILD_CACHE", out.join("cache")), &tools)?;
    let libclc_path = setting("LIBCLC", "/usr/lib/clc/nvptx64--.bc");
    println!("cargo::rerun-if-changed={}", libclc_path.display());
    println!("cargo::rerun-if-changed={}", sources::ROOT);

    let files = sources::list()?;
    let ours = in_parallel(&files, |file| cache.pieces(&sources::with_headers(file)?, || tools.compile(file)))?;
    let bitcode = fs::read(&libclc_path).map_err(|error| format!("{}: {error}", libclc_path.display()))?;
    let theirs = cache.pieces(&bitcode, || libclc::convert(&tools, &libclc_path))?;
    archive::write(&out, &ours, &theirs)
}

fn setting(name: &str, default: impl Into<PathBuf>) -> PathBuf {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).map_or_else(|| default.into(), PathBuf::from)
}

/// The pieces of all files, in the files' order, made on as many threads as Cargo allows.
fn in_parallel(files: &[PathBuf], make: impl Fn(&Path) -> Result<Vec<Piece>> + Sync) -> Result<Vec<Piece>> {
    let threads: usize = env::var("NUM_JOBS")?.parse()?;
    let mut results: Vec<_> = files.iter().map(|_| Ok(Vec::new())).collect();
    let queue = Mutex::new(files.iter().zip(&mut results));
    let take = || queue.lock().expect("taking from the queue does not panic").next();
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((file, result)) = take() {
                    *result = make(file);
                }
            });
        }
    });
    Ok(results.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
