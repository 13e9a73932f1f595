//! Starting a helper program.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};

use rustix::process::Pid;

use crate::signals::signal_set;

const GO_BETWEEN_STACK_BYTES: usize = 128 << 10;

struct Spawn<'a> {
    arguments: [*const c_char; 2],
    environment: &'a [*const c_char],
    actions: MaybeUninit<libc::posix_spawn_file_actions_t>,
    attributes: MaybeUninit<libc::posix_spawnattr_t>,
    id: libc::pid_t,
}

/// Starts a program that the application cannot notice, with these standard streams and no other descriptor.
///
/// It gets its own session, so Ctrl-C passes it by, and default signals. It is started by a go-between that exits at
/// once, so it is not the application's child: `wait` neither returns it nor waits for it. The go-between has no exit
/// signal, which hides it from `wait` and `SIGCHLD` too. The id is `None` under tools that run `vfork` as `fork`.
pub fn spawn_detached(program: &Path, streams: [BorrowedFd<'_>; 3]) -> io::Result<Option<Pid>> {
    let program = CString::new(program.as_os_str().as_bytes())?;
    // What the user preloads, such as a profiler or a sanitiser, is meant for the application.
    let variables: Vec<CString> = std::env::vars_os()
        .filter(|(name, _)| name != "LD_PRELOAD")
        .flat_map(|(name, value)| CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()))
        .collect();
    let environment: Vec<_> = variables.iter().map(|variable| variable.as_ptr()).chain([null()]).collect();
    let mut spawn = Spawn {
        arguments: [program.as_ptr(), null()],
        environment: &environment,
        actions: MaybeUninit::uninit(),
        attributes: MaybeUninit::uninit(),
        id: 0,
    };

    // SAFETY: each object is initialised by its own function before its first use, and destroyed after its last.
    let outcome = unsafe {
        let (actions, attributes) = (spawn.actions.as_mut_ptr(), spawn.attributes.as_mut_ptr());
        libc::posix_spawn_file_actions_init(actions);
        let mut out_of_memory = false;
        for (number, stream) in (0..).zip(streams) {
            out_of_memory |= libc::posix_spawn_file_actions_adddup2(actions, stream.as_raw_fd(), number) != 0;
        }
        out_of_memory |= libc::posix_spawn_file_actions_addclosefrom_np(actions, 3) != 0;
        libc::posix_spawnattr_init(attributes);
        libc::posix_spawnattr_setsigmask(attributes, &signal_set(libc::sigemptyset));
        libc::posix_spawnattr_setsigdefault(attributes, &signal_set(libc::sigfillset));
        let signals = (libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF) as libc::c_short;
        libc::posix_spawnattr_setflags(attributes, signals | libc::POSIX_SPAWN_SETSID);
        let outcome = if out_of_memory { Err(io::ErrorKind::OutOfMemory.into()) } else { run_go_between(&mut spawn) };
        libc::posix_spawnattr_destroy(spawn.attributes.as_mut_ptr());
        libc::posix_spawn_file_actions_destroy(spawn.actions.as_mut_ptr());
        outcome
    };
    outcome.map(|()| Pid::from_raw(spawn.id))
}

/// # Safety
/// The actions and attributes are initialised.
unsafe fn run_go_between(spawn: &mut Spawn<'_>) -> io::Result<()> {
    extern "C" fn go_between(spawn: *mut c_void) -> c_int {
        // SAFETY: the thread that owns `spawn`, and whose thread-local storage this borrows, sleeps until we exit.
        unsafe {
            let spawn = &mut *spawn.cast::<Spawn<'_>>();
            let (arguments, environment) = (spawn.arguments.as_ptr().cast(), spawn.environment.as_ptr().cast());
            let (actions, attributes) = (spawn.actions.as_ptr(), spawn.attributes.as_ptr());
            libc::posix_spawn(&mut spawn.id, spawn.arguments[0], actions, attributes, arguments, environment)
        }
    }

    let mut stack = Vec::<u128>::with_capacity(GO_BETWEEN_STACK_BYTES / size_of::<u128>());
    let stack_top = stack.spare_capacity_mut().as_mut_ptr_range().end.cast();
    let mut mask = signal_set(libc::sigemptyset);
    let mut status = 0;
    // SAFETY: `CLONE_VFORK` holds this thread until the go-between has left the stack and `spawn`. Signals are
    // blocked meanwhile, so that none of the application's handlers runs in it.
    let failure = unsafe {
        libc::pthread_sigmask(libc::SIG_SETMASK, &signal_set(libc::sigfillset), &mut mask);
        let id = libc::clone(go_between, stack_top, libc::CLONE_VM | libc::CLONE_VFORK, (&raw mut *spawn).cast());
        let failure = (id < 0).then(io::Error::last_os_error);
        if id > 0 {
            libc::waitpid(id, &mut status, libc::__WALL);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, null_mut());
        failure
    };
    match libc::WEXITSTATUS(status) {
        0 => failure.map_or(Ok(()), Err),
        number => Err(io::Error::from_raw_os_error(number)),
    }
}
