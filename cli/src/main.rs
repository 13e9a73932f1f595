//! The `trefoil` command. It holds the driver's core itself, so it works without an ICD loader.

mod cache;
mod compile;
mod devices;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Looks into Trefoil, the OpenCL driver on Vulkan.
#[derive(Parser)]
#[command(name = "trefoil", version)]
enum Command {
    /// List every device, and say why one is not offered.
    Devices,
    /// Build an OpenCL C or SPIR-V file without an application.
    Compile(compile::Arguments),
    /// Show the disk cache, or clear it.
    Cache(cache::Arguments),
}

fn main() -> ExitCode {
    let out = &mut io::stdout();
    let outcome = match Command::parse() {
        Command::Devices => devices::run(out),
        Command::Compile(arguments) => compile::run(&arguments, out),
        Command::Cache(arguments) => cache::run(&arguments, out),
    };
    let Err(error) = outcome.and_then(|()| Ok(out.flush()?)) else { return ExitCode::SUCCESS };
    // The reader may stop early, as `head` does.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        trefoil_core::say(format_args!("{error}"));
    }
    ExitCode::FAILURE
}

fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}
