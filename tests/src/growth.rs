//! Seeing that a process does not grow.

use crate::in_child;

/// A number from the process's status file.
pub fn process_status(field: &str) -> u64 {
    let text = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

/// Checks in a process of its own that, after a third of the rounds, the others add less than `kib` to its memory.
pub fn assert_flat<F: FnMut()>(rounds: usize, kib: u64, prepare: impl Fn() -> F) {
    assert_flat_by(|| process_status("VmRSS:"), rounds, kib, prepare);
}

/// The same for what is allocated on the heap, which shows a smaller leak: it leaves the heap's gaps out.
pub fn assert_heap_flat<F: FnMut()>(rounds: usize, kib: u64, prepare: impl Fn() -> F) {
    let allocated_kib = || {
        // SAFETY: it only reads the allocator's counters.
        let heap = unsafe { libc::mallinfo2() };
        (heap.uordblks + heap.hblkhd) as u64 >> 10
    };
    assert_flat_by(allocated_kib, rounds, kib, prepare);
}

fn assert_flat_by<F: FnMut()>(measure: fn() -> u64, rounds: usize, kib: u64, prepare: impl Fn() -> F) {
    // The validation layer's own records grow.
    let no_layers = ("VK_INSTANCE_LAYERS", &"" as _);
    for discrete in ["0", "1"] {
        in_child(&[("TREFOIL_AS_DISCRETE", &discrete), no_layers], || {
            let mut round = prepare();
            (0..rounds / 3).for_each(|_| round());
            let before = measure();
            (rounds / 3..rounds).for_each(|_| round());
            let after = measure();
            assert!(after < before + kib, "the process grew from {before} to {after} KiB");
        });
    }
}
