//! Threads that share large copies on the host, since one core moves only a fraction of what the memory can.

use std::sync::LazyLock;
use std::thread;

use rayon_core::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::process;

/// Waking a thread costs about as much as copying this.
const BYTES_PER_THREAD: u64 = 512 << 10;
/// More threads than this only compete for the memory bus.
const MAX_THREADS: usize = 16;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));

/// How many threads should share a copy of this size.
pub(crate) fn host_threads(bytes: u64) -> usize {
    match (bytes / BYTES_PER_THREAD) as usize {
        0 | 1 => 1,
        wanted => wanted.min(*THREADS),
    }
}

/// Runs `work` on this thread and, unless they cannot be started, on `threads - 1` others.
pub(crate) fn on_threads(threads: usize, work: impl Fn() + Sync) {
    static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let spawn = |helper: ThreadBuilder| process::spawn("trefoil-copy", || helper.run()).map(drop);
        ThreadPoolBuilder::new().num_threads(*THREADS - 1).spawn_handler(spawn).build().ok()
    });
    match (threads > 1).then(|| HELPERS.as_ref()).flatten() {
        Some(helpers) => helpers.in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        }),
        None => work(),
    }
}
