//! Living inside someone else's process: its forks, its signals and its exit.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, ptr};

use parking_lot::{Condvar, Mutex};

/// An exit waits so long for work that the application left running.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// And so long for first launches, since the Vulkan driver's compiler would not survive being torn down.
const COMPILER_PATIENCE: Duration = Duration::from_secs(60);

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

struct Background {
    /// Work of the driver's own threads that is inside a backend, or about to be.
    busy: usize,
    compiling: usize,
    is_exiting: bool,
}

static BACKGROUND: Mutex<Background> = Mutex::new(Background { busy: 0, compiling: 0, is_exiting: false });
static BACKGROUND_ENDED: Condvar = Condvar::new();

/// Held for work in a backend that no call of the application waits for. An exit waits until it is dropped.
pub(crate) struct Busy(());

impl Busy {
    /// `None` if the process is exiting, since the libraries underneath may have been torn down.
    pub(crate) fn begin() -> Option<Self> {
        let mut background = BACKGROUND.lock();
        (!background.is_exiting).then(|| {
            background.busy += 1;
            Self(())
        })
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BACKGROUND.lock().busy -= 1;
        BACKGROUND_ENDED.notify_all();
    }
}

/// As [`Busy`], for a launch that is being compiled.
pub(crate) struct Compiling(());

impl Compiling {
    pub(crate) fn begin() -> Option<Self> {
        let mut background = BACKGROUND.lock();
        background.compiling += usize::from(!background.is_exiting);
        (!background.is_exiting).then(|| Self(()))
    }
}

impl Drop for Compiling {
    fn drop(&mut self) {
        BACKGROUND.lock().compiling -= 1;
        BACKGROUND_ENDED.notify_all();
    }
}

/// Drops what may own objects of a backend, on one of the driver's threads. An exiting process keeps it instead.
pub(crate) fn drop_unless_exiting<T>(value: T) {
    match Busy::begin() {
        Some(_busy) => drop(value),
        None => std::mem::forget(value),
    }
}

// The C++ ABI's `atexit`, whose handlers can be taken back by their owner.
unsafe extern "C" {
    fn __cxa_atexit(handler: extern "C" fn(*mut c_void), argument: *mut c_void, owner: *mut c_void) -> c_int;
    fn __cxa_finalize(owner: *mut c_void);
}

/// Has an exit wait, for a while, until the driver's threads have left the backends. Exit handlers run newest first, so
/// this is called after a backend has loaded or started something. Each call moves the one handler to the front.
pub(crate) fn watch_exit() {
    static OWNER: Mutex<()> = Mutex::new(());
    // Taking a handler back also runs it.
    thread_local!(static IS_MOVING: Cell<bool> = const { Cell::new(false) });
    extern "C" fn at_exit(_: *mut c_void) {
        if !IS_MOVING.get() {
            wait_for_background(true);
        }
    }
    if is_forked_child() || BACKGROUND.lock().is_exiting {
        return;
    }
    let (_moving, owner) = (OWNER.lock(), (&raw const OWNER).cast_mut().cast());
    IS_MOVING.set(true);
    // SAFETY: the owner is only compared, and has no other handler. The library is never unloaded, and the handler
    // does not exit.
    unsafe {
        __cxa_finalize(owner);
        __cxa_atexit(at_exit, ptr::null_mut(), owner);
    }
    IS_MOVING.set(false);
}

/// The same for an exit from the calling thread, and ahead of all exit handlers: a backend that is at work may still
/// add some of its own.
pub(crate) fn watch_thread_end() {
    struct Watch;
    impl Drop for Watch {
        fn drop(&mut self) {
            // SAFETY: these calls have no conditions.
            wait_for_background(unsafe { libc::gettid() == libc::getpid() });
            // Any other thread may be exiting or just ending. If it is exiting, the newest handler runs next.
            watch_exit();
        }
    }
    thread_local!(static WATCH: Watch = const { Watch });
    // This fails only if the thread is ending already.
    let _ = WATCH.try_with(|_| ());
}

fn wait_for_background(is_exit: bool) {
    if is_forked_child() {
        return;
    }
    let mut background = BACKGROUND.lock();
    let has_waited = background.is_exiting;
    background.is_exiting |= is_exit;
    let is_compiling = |background: &mut Background| background.compiling > 0 && is_exit && !has_waited;
    BACKGROUND_ENDED.wait_while_for(&mut background, is_compiling, COMPILER_PATIENCE);
    let deadline = Instant::now() + EXIT_PATIENCE;
    BACKGROUND_ENDED.wait_while_until(&mut background, |background| background.busy > 0 && !has_waited, deadline);
    drop(background);
    if is_exit && !has_waited {
        crate::engine::wait_until_quiet(deadline);
    }
}
