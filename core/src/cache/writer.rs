//! Writes cache entries in the background. A file system may take longer over one than the compiler did.

use std::sync::Once;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::process;

/// Past this many unwritten entries, the disk sets the pace.
const MAX_PENDING: usize = 8;
/// A file system that hangs must not keep the application from ending.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

static PENDING: Mutex<usize> = Mutex::new(0);
static WRITTEN: Condvar = Condvar::new();

struct Pending;

impl Drop for Pending {
    fn drop(&mut self) {
        *PENDING.lock() -= 1;
        WRITTEN.notify_all();
    }
}

/// Without a thread for it the entry is dropped, which costs a later miss.
pub(super) fn start(write: impl FnOnce() + Send + 'static) {
    static AT_EXIT: Once = Once::new();
    AT_EXIT.call_once(|| trefoil_system::at_exit(finish));
    let mut count = PENDING.lock();
    WRITTEN.wait_while(&mut count, |count| *count >= MAX_PENDING);
    *count += 1;
    drop(count);
    let pending = Pending;
    drop(process::spawn("trefoil-cache", move || {
        write();
        drop(pending);
    }));
}

/// A short program ends right after its last compilation, and would never find that in the cache.
extern "C" fn finish() {
    if !process::is_forked_child() {
        WRITTEN.wait_while_for(&mut PENDING.lock(), |count| *count > 0, EXIT_PATIENCE);
    }
}
