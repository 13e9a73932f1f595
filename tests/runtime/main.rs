//! Queues, events and memory.

mod devices;
mod graphs;
mod lifetimes;
mod order;
mod series;
mod svm;
mod transfers;
mod translation;

use std::ffi::c_void;

use trefoil_tests::*;

/// Adds a number to each element.
const ADD: &str = "kernel void add(global uint *p, uint n) { p[get_global_id(0)] += n; }";

/// Runs a test as if the device's memory were out of the host's reach, then as if it were across a bus, then as it is.
fn with_each_memory(test: impl Fn()) {
    let mask = format!("windows,{}", std::env::var("TREFOIL_VULKAN_MASK").unwrap_or_default());
    in_child(&[("TREFOIL_AS_DISCRETE", &"1"), ("TREFOIL_VULKAN_MASK", &mask)], &test);
    in_child(&[("TREFOIL_AS_DISCRETE", &"1")], &test);
    test();
}

/// Seeded numbers.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 32) as u32
    }

    fn below(&mut self, end: usize) -> usize {
        self.next() as usize % end
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    fn words(&mut self, count: usize) -> Vec<u32> {
        (0..count).map(|_| self.next()).collect()
    }
}

/// Commands on words that do not block. The host's memory must outlive them.
trait Commands {
    fn start_read(&self, buffer: &Buffer<u32>, start: usize, host: &mut [u32], waits: &[&Event]) -> Event;
    fn start_write(&self, buffer: &Buffer<u32>, start: usize, host: &[u32], waits: &[&Event]) -> Event;
    fn start_fill(&self, buffer: &Buffer<u32>, start: usize, count: usize, pattern: &[u32], waits: &[&Event]) -> Event;
    /// This one blocks.
    fn map<'a>(&self, buffer: &Buffer<u32>, flags: u64, start: usize, count: usize, waits: &[&Event]) -> &'a mut [u32];
    fn unmap(&self, buffer: &Buffer<u32>, mapped: &mut [u32]) -> Event;
}

impl Commands for Cl {
    fn start_read(&self, buffer: &Buffer<u32>, start: usize, host: &mut [u32], waits: &[&Event]) -> Event {
        let (size, host) = (size_of_val(host), host.as_mut_ptr().cast());
        enqueue!(clEnqueueReadBuffer(self.queue(), buffer.raw(), CL_FALSE, 4 * start, size, host), waits).unwrap()
    }

    fn start_write(&self, buffer: &Buffer<u32>, start: usize, host: &[u32], waits: &[&Event]) -> Event {
        let (size, host) = (size_of_val(host), host.as_ptr().cast());
        enqueue!(clEnqueueWriteBuffer(self.queue(), buffer.raw(), CL_FALSE, 4 * start, size, host), waits).unwrap()
    }

    fn start_fill(&self, buffer: &Buffer<u32>, start: usize, count: usize, pattern: &[u32], waits: &[&Event]) -> Event {
        let (size, pattern) = (size_of_val(pattern), pattern.as_ptr().cast());
        enqueue!(clEnqueueFillBuffer(self.queue(), buffer.raw(), pattern, size, 4 * start, 4 * count), waits).unwrap()
    }

    fn map<'a>(&self, buffer: &Buffer<u32>, flags: u64, start: usize, count: usize, waits: &[&Event]) -> &'a mut [u32] {
        let mut mapped: *mut c_void = null_mut();
        let map = |waits, list, event| {
            let (queue, raw, mut code) = (self.queue(), buffer.raw(), 0);
            let (offset, size) = (4 * start, 4 * count);
            mapped = call!(clEnqueueMapBuffer(queue, raw, CL_TRUE, flags, offset, size, waits, list, event, &mut code));
            code
        };
        assert_eq!(Event::enqueued(waits, map).unwrap().status(), CL_COMPLETE);
        // SAFETY: the map holds these words until it is unmapped.
        unsafe { std::slice::from_raw_parts_mut(mapped.cast(), count) }
    }

    fn unmap(&self, buffer: &Buffer<u32>, mapped: &mut [u32]) -> Event {
        enqueue!(clEnqueueUnmapMemObject(self.queue(), buffer.raw(), mapped.as_mut_ptr().cast())).unwrap()
    }
}

/// Like `assert_eq!`, but it names the first difference only.
#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(got: &[T], wanted: &[T], what: impl std::fmt::Display) {
    assert_eq!(got.len(), wanted.len(), "{what}");
    if let Some(at) = got.iter().zip(wanted).position(|(got, wanted)| got != wanted) {
        panic!("{what}: element {at} is {:?}, not {:?}", got[at], wanted[at]);
    }
}
