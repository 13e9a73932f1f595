//! The compiler process. Without arguments it serves the driver; with them it is a developer's tool.

mod build;
mod calls;
mod command_line;
mod data;
mod flags;
mod server;
mod shader;
mod trace;
mod work_item;

use std::process::ExitCode;
use std::thread;

use trefoil_protocol::CompileError;

type Result<T> = std::result::Result<T, CompileError>;

/// Clang and LLVM recurse over expressions, and generated programs have very long ones.
const STACK_BYTES: usize = 512 << 20;

fn main() -> ExitCode {
    let run = if std::env::args_os().len() > 1 { command_line::run } else { server::run };
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(run).expect("a thread to compile on");
    worker.join().unwrap_or(ExitCode::FAILURE)
}
