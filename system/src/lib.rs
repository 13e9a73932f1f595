//! Safe forms of the calls by which a library lives in someone else's process. The library must never be unloaded.

mod addresses;
mod exit;
mod signals;
mod spawn;

use std::ffi::{CStr, OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

pub use addresses::Addresses;
pub use exit::{FirstAtExit, at_exit, is_main_thread};
pub use signals::with_signals_blocked;
pub use spawn::spawn_detached;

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

/// The file that this code was loaded from.
pub fn library_path() -> PathBuf {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: on success `dladdr` fills `info`, whose file name lives as long as this code is loaded.
    unsafe {
        if libc::dladdr(library_path as *const c_void, info.as_mut_ptr()) == 0 {
            return PathBuf::new();
        }
        OsStr::from_bytes(CStr::from_ptr(info.assume_init().dli_fname).to_bytes()).into()
    }
}

/// Goes through the C library's stream, so that the text follows what the application has printed so far.
pub fn write_standard_output(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the C library defines `stdout`, and locks it in both calls.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}
