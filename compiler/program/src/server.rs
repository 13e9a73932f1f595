//! Answers the driver's requests, which arrive on a socket that is both standard input and standard output.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::thread;

use trefoil_llvm::OwnedContext;
use trefoil_protocol::{Request, ShaderRequest, Specialization, receive, send};

use crate::trace::Trace;
use crate::{build, limits, part, sample, shader};

const IDLE_MILLISECONDS: i32 = 10_000;
const WATCH_MILLISECONDS: i32 = 100;

pub fn run() -> ExitCode {
    keep_freed_memory();
    thread::spawn(watch);
    match serve() {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
            eprintln!("trefoil-compile: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn serve() -> io::Result<()> {
    let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut trace = Trace::from_environment();
    warm_up();
    while wait_for(libc::POLLIN, IDLE_MILLISECONDS) {
        // A context of its own keeps a reply independent of earlier requests. It is freed after the reply is sent.
        let context = OwnedContext::new();
        match receive(&mut input)? {
            Request::Build(request) => send(&mut output, &build::build(*context, &request, &mut trace))?,
            Request::Shader(request) => send(&mut output, &shader::compile(*context, &request, &mut trace))?,
            Request::Part(request) => send(&mut output, &part::cut(*context, &request))?,
        }
    }
    Ok(())
}

/// Pages in the code that every request runs, unless one is already waiting.
fn warm_up() {
    const SOURCE: &[u8] = b"kernel void k(global float *a, int n) { while (n--) a[get_global_id(0)] *= sqrt(a[n]); }";
    if wait_for(libc::POLLIN, 0) {
        return;
    }
    let request = sample::build_request(SOURCE.into());
    let reply = build::build(*OwnedContext::new(), &request, &mut Trace::default());
    if let (Some(module), false) = (reply.module, wait_for(libc::POLLIN, 0)) {
        let (bitcode, specialization) = (module.bitcode, Specialization::default());
        let request = ShaderRequest { bitcode, kernel: "k".into(), specialization, target: request.target };
        drop(shader::compile(*OwnedContext::new(), &request, &mut Trace::default()));
    }
}

/// A compilation must not outlive the application that asked for it, or take all the machine's memory.
fn watch() {
    while !wait_for(0, WATCH_MILLISECONDS) {
        if let Err(error) = limits::check_memory() {
            eprintln!("error: {error}");
            break;
        }
    }
    // SAFETY: `_exit` runs no destructors, which could race with the compiling thread.
    unsafe { libc::_exit(0) }
}

/// Whether standard input had one of these events, or hung up, within the time.
fn wait_for(events: libc::c_short, milliseconds: i32) -> bool {
    let mut input = libc::pollfd { fd: libc::STDIN_FILENO, events, revents: 0 };
    // SAFETY: the pointer is to one initialised `pollfd`.
    unsafe { libc::poll(&mut input, 1, milliseconds) > 0 }
}

/// Without this, every request would give its memory back to the kernel, and the next would fault it in again.
pub fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    for (parameter, bytes) in
        [(libc::M_TRIM_THRESHOLD, 64 << 20), (libc::M_MMAP_THRESHOLD, 16 << 20), (libc::M_TOP_PAD, 4 << 20)]
    {
        // SAFETY: `mallopt` takes plain integers, and may be called at any time.
        unsafe { libc::mallopt(parameter, bytes) };
    }
}
