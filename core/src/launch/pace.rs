//! How long launches take: guessed from the code at first, then measured now and then.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use trefoil_pipe::DeviceKind;
use trefoil_protocol::KernelInfo;

use super::block::volume;
use crate::Device;

/// The instructions that a work-item with a loop is taken to run.
const LOOP_COST: u32 = 2000;
/// A launch of fewer work-items takes about as long as one of this many, since it leaves a GPU's units idle.
const GPU_PARALLEL_ITEMS: usize = 1 << 16;
const CPU_PARALLEL_ITEMS: usize = 1 << 10;
const TIMING_INTERVAL: u64 = 1024;

/// One variant's pace.
#[derive(Default)]
pub(crate) struct Pace {
    /// The bits of an `f64`; zero until a launch has been timed.
    nanoseconds_per_item: AtomicU64,
    launches: AtomicU64,
}

fn is_cpu(device: &Device) -> bool {
    device.caps().kind == DeviceKind::Cpu
}

fn effective_items(device: &Device, size: [usize; 3]) -> f64 {
    volume(size).max(if is_cpu(device) { CPU_PARALLEL_ITEMS } else { GPU_PARALLEL_ITEMS }) as f64
}

impl Pace {
    pub fn guess(device: &Device, info: &KernelInfo, size: [usize; 3]) -> Duration {
        let instructions_per_nanosecond = if is_cpu(device) { 20.0 } else { 5000.0 };
        let instructions = f64::from(info.cost.unwrap_or(LOOP_COST)) * volume(size) as f64;
        Duration::from_nanos((instructions / instructions_per_nanosecond) as u64)
    }

    pub(super) fn expected(&self, device: &Device, info: &KernelInfo, size: [usize; 3]) -> Duration {
        match self.nanoseconds_per_item.load(Relaxed) {
            0 => Self::guess(device, info, size),
            bits => Duration::from_nanos((f64::from_bits(bits) * effective_items(device, size)) as u64),
        }
    }

    /// Counts a launch, and returns its number from 1. Threads may lose each other's counts, which does no harm.
    pub(super) fn count_launch(&self) -> u64 {
        let number = self.launches.load(Relaxed) + 1;
        self.launches.store(number, Relaxed);
        number
    }

    /// Timing keeps a launch from overlapping its neighbours, so only a few are timed. A CPU driver compiles during
    /// the first.
    pub(super) fn timer(
        self: &Arc<Self>,
        device: &Device,
        number: u64,
        size: [usize; 3],
    ) -> Option<Box<dyn FnOnce(Duration) + Send>> {
        let first = if is_cpu(device) { 2 } else { 1 };
        let is_due = number == first || matches!(number, 16 | 128) || number % TIMING_INTERVAL == 0;
        is_due.then(|| {
            let (pace, items) = (self.clone(), effective_items(device, size));
            let record = move |time: Duration| {
                pace.nanoseconds_per_item.store((time.as_nanos() as f64 / items).to_bits(), Relaxed);
            };
            Box::new(record) as _
        })
    }
}
