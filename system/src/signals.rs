//! Signal masks.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

const FAULTS: [c_int; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];

pub(crate) fn signal_set(initialize: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: a set of zeros is valid, and the callers' functions only write to it.
    unsafe {
        initialize(set.as_mut_ptr());
        set.assume_init()
    }
}

/// Threads that `action` starts inherit the mask. Faults stay open, since an application may handle its own.
pub fn with_signals_blocked<T>(action: impl FnOnce() -> T) -> T {
    let (mut blocked, mut before) = (signal_set(libc::sigfillset), signal_set(libc::sigemptyset));
    // SAFETY: both sets are initialised.
    unsafe {
        for fault in FAULTS {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
    }
    let result = action();
    // SAFETY: as above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut()) };
    result
}
