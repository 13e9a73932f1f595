//! Calls into the application. They have a thread of their own, so that one that blocks holds up no queue.

use std::cell::Cell;
use std::sync::LazyLock;

use crossbeam::channel::{self, Sender};

use crate::process;

type Callback = Box<dyn FnOnce() + Send>;

thread_local! {
    static DEFERRING: Cell<bool> = const { Cell::new(false) };
}

/// Runs a callback on the callback thread, after those that were posted before it.
pub(crate) fn post(callback: Callback) {
    static THREAD: LazyLock<Sender<Callback>> = LazyLock::new(|| {
        let (sender, receiver) = channel::unbounded::<Callback>();
        drop(process::spawn("trefoil-callbacks", move || receiver.iter().for_each(|callback| callback())));
        sender
    });
    // If the thread could not be started, calling from here is better than never.
    if let Err(unsent) = THREAD.send(callback) {
        unsent.into_inner()();
    }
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
