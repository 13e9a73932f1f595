//! Exit handlers, which run newest first.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use parking_lot::Mutex;

// The C++ ABI's `atexit`, whose handlers can be taken back by their owner.
unsafe extern "C" {
    fn __cxa_atexit(handler: extern "C" fn(*mut c_void), argument: *mut c_void, owner: *mut c_void) -> c_int;
    fn __cxa_finalize(owner: *mut c_void);
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler outlives the process's exit.
    unsafe { libc::atexit(handler) };
}

/// The thread whose end, but for `pthread_exit`, is the process's.
pub fn is_main_thread() -> bool {
    // SAFETY: these calls have no conditions.
    unsafe { libc::gettid() == libc::getpid() }
}

/// One exit handler that can be put ahead of all others, any number of times.
pub struct FirstAtExit {
    handler: fn(),
    moving: Mutex<()>,
}

impl FirstAtExit {
    pub const fn new(handler: fn()) -> Self {
        Self { handler, moving: Mutex::new(()) }
    }

    pub fn move_to_front(&'static self) {
        // Taking a handler back also runs it.
        thread_local!(static IS_MOVING: Cell<bool> = const { Cell::new(false) });
        extern "C" fn run(owner: *mut c_void) {
            if !IS_MOVING.get() {
                // SAFETY: it is the static that registered this function.
                (unsafe { &*owner.cast::<FirstAtExit>() }.handler)();
            }
        }
        let (_moving, owner) = (self.moving.lock(), std::ptr::from_ref(self).cast_mut().cast());
        IS_MOVING.set(true);
        // SAFETY: the C library only compares the owner, which has no other handler. This library is never unloaded.
        unsafe {
            __cxa_finalize(owner);
            __cxa_atexit(run, owner, owner);
        }
        IS_MOVING.set(false);
    }
}
