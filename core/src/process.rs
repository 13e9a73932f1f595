//! Living inside someone else's process: its forks, its signals and its exit.

use std::io;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use trefoil_system::{FirstAtExit, is_main_thread, with_signals_blocked};
pub use trefoil_system::{is_forked_child, watch_forks};

/// An exit waits so long for work that the application left running.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// And so long for first launches, since the Vulkan driver's compiler would not survive being torn down.
const COMPILER_PATIENCE: Duration = Duration::from_secs(60);

/// Starts a thread that takes none of the signals meant for the application.
pub fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> io::Result<JoinHandle<T>> {
    with_signals_blocked(|| thread::Builder::new().name(name.into()).spawn(work))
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

/// Has an exit wait, for a while, until the driver's threads have left the backends. Exit handlers run newest first, so
/// this is called after a backend has loaded or started something. Each call moves the one handler to the front.
pub(crate) fn watch_exit() {
    static HANDLER: FirstAtExit = FirstAtExit::new(|| wait_for_background(true));
    if !is_forked_child() && !BACKGROUND.lock().is_exiting {
        HANDLER.move_to_front();
    }
}

/// The same for an exit from the calling thread, and ahead of all exit handlers: a backend that is at work may still
/// add some of its own.
pub(crate) fn watch_thread_end() {
    struct Watch;
    impl Drop for Watch {
        fn drop(&mut self) {
            wait_for_background(is_main_thread());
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
