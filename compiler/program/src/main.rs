//! The compiler process. Without arguments it serves the driver; with them it is a developer's tool.

mod build;
mod calls;
mod command_line;
mod data;
mod flags;
mod limits;
mod part;
mod sample;
mod server;
mod shader;
mod trace;
mod work_item;

use std::process::ExitCode;

use trefoil_protocol::CompileError;

type Result<T> = std::result::Result<T, CompileError>;

fn main() -> ExitCode {
    let run = if std::env::args_os().len() > 1 { command_line::run } else { server::run };
    let worker = limits::thread().spawn(run).expect("a thread to compile on");
    worker.join().unwrap_or(ExitCode::FAILURE)
}
