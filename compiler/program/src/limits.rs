//! The limits on what the compiler process may take. The driver keeps the one on time.

use std::{env, fs, thread};

use trefoil_protocol::CompileError;

use crate::Result;

/// Clang and LLVM recurse over expressions, and generated programs have very long ones.
const STACK_MIB: usize = 512;
const DEFAULT_MEMORY_MIB: i64 = 4096;

/// The thread to compile on. Rust reports an overflow of its stack under this name, which thus reaches the build log.
pub fn thread() -> thread::Builder {
    let name = format!("compiler, whose limit on nesting is {STACK_MIB} MiB of stack");
    thread::Builder::new().name(name).stack_size(STACK_MIB << 20)
}

pub fn check_memory() -> Result<()> {
    let limit = env::var("TREFOIL_BUILD_MEMORY").ok().and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_MEMORY_MIB);
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kib =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB")?.trim().parse::<i64>().ok());
    match kib.unwrap_or(0) >> 10 {
        used if used > limit => Err(CompileError::Limit(format!(
            "the compiler took {used} MiB; the limit is {limit}, which TREFOIL_BUILD_MEMORY sets"
        ))),
        _ => Ok(()),
    }
}
