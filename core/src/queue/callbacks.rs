//! Calls into the application. They have a thread of their own, so that one that blocks holds up no queue.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam::channel::{self, Sender};

use crate::process;

type Callback = Box<dyn FnOnce() + Send>;

/// Callbacks that have been posted and have not returned.
static PENDING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_IN_POSTED: Cell<bool> = const { Cell::new(false) };
    static DEFERRING: Cell<bool> = const { Cell::new(false) };
}

/// Runs a callback on the callback thread, after those that were posted before it.
pub(crate) fn post(callback: Callback) {
    static THREAD: LazyLock<Sender<Callback>> = LazyLock::new(|| {
        let (sender, receiver) = channel::unbounded::<Callback>();
        drop(process::spawn("trefoil-callbacks", move || receiver.iter().for_each(run_posted)));
        sender
    });
    PENDING.fetch_add(1, Ordering::Relaxed);
    // If the thread could not be started, calling from here is better than never.
    if let Err(unsent) = THREAD.send(callback) {
        run_posted(unsent.into_inner());
    }
}

fn run_posted(callback: Callback) {
    let before = IS_IN_POSTED.replace(true);
    callback();
    IS_IN_POSTED.set(before);
    PENDING.fetch_sub(1, Ordering::Release);
}

/// No callback, which may use or release objects of a device, can run beside the calling thread.
pub(crate) fn are_quiet() -> bool {
    IS_IN_POSTED.get() || PENDING.load(Ordering::Acquire) == 0
}

/// Runs a destructor callback now, unless a queue's progress hangs on this thread.
pub(crate) fn run_or_post(callback: Callback) {
    if DEFERRING.get() { post(callback) } else { callback() }
}

/// Destructor callbacks that `action` sets off go to the callback thread.
pub(super) fn deferring<T>(action: impl FnOnce() -> T) -> T {
    let before = DEFERRING.replace(true);
    let result = action();
    DEFERRING.set(before);
    result
}
