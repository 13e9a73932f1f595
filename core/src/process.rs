//! Living inside someone else's process: its forks, its signals and its exit.

use std::mem::MaybeUninit;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, ptr};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// An exit waits so long for work that the application left running.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

static FORKED: AtomicBool = AtomicBool::new(false);

/// From now on, a forked child knows that it is one.
pub fn watch_forks() {
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
    }
    static WATCH: Once = Once::new();
    // SAFETY: the handler only stores to an atomic, which is safe after a fork.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

/// A child has none of the driver's threads, and its locks may be held for good, so it must not use the driver.
#[inline]
pub fn is_forked_child() -> bool {
    FORKED.load(Ordering::Relaxed)
}

/// Starts a thread that takes none of the signals meant for the application.
pub fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> io::Result<JoinHandle<T>> {
    with_signals_blocked(|| thread::Builder::new().name(name.into()).spawn(work))
}

/// Threads that `action` starts inherit the mask. Faults stay open, since an application may handle its own.
fn with_signals_blocked<T>(action: impl FnOnce() -> T) -> T {
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises the first set, and `pthread_sigmask` the second.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr());
    }
    let result = action();
    // SAFETY: the set was initialised above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    result
}

/// The driver's threads that are inside a backend on their own account, and whether the process has begun to exit.
static BACKGROUND: Mutex<(usize, bool)> = Mutex::new((0, false));
static BACKGROUND_ENDED: Condvar = Condvar::new();

/// Runs work of the driver's own threads that no call of the application waits for, unless the process is exiting:
/// the exit handlers of the libraries underneath may have torn them down. Then the work is leaked.
pub(crate) fn unless_exiting(work: impl FnOnce()) {
    let mut background = BACKGROUND.lock();
    if background.1 {
        return std::mem::forget(work);
    }
    background.0 += 1;
    MutexGuard::unlocked(&mut background, work);
    background.0 -= 1;
    BACKGROUND_ENDED.notify_all();
}

/// Has an exit wait, for a while, until the driver's threads have left the backends. Handlers run newest first, so
/// this is called after a backend has loaded or started something.
pub(crate) fn watch_exit() {
    extern "C" fn at_exit() {
        if !is_forked_child() {
            let (mut background, deadline) = (BACKGROUND.lock(), Instant::now() + EXIT_PATIENCE);
            background.1 = true;
            BACKGROUND_ENDED.wait_while_until(&mut background, |background| background.0 > 0, deadline);
            drop(background);
            crate::engine::wait_until_quiet(deadline);
        }
    }
    // SAFETY: the library is never unloaded, and the handler does not exit.
    unsafe { libc::atexit(at_exit) };
}
