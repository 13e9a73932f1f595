//! Flushing, waiting for batches, and retiring them. Whichever thread sees a batch complete does the host's part.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use trefoil_pipe::{DeviceKind, Serial};

use super::batch::Stopwatch;
use super::{Scheduler, callbacks};
use crate::Result;

/// Waking from a sleep on a GPU takes some 30 µs, which is little beside a wait of this length.
const GPU_SPIN: Duration = Duration::from_micros(1500);
/// A device that is the host needs the core that a wait would spin on.
const CPU_SPIN: Duration = Duration::from_micros(60);
/// After this, a spinning thread lets others have its core.
const SELFISH_SPIN: Duration = Duration::from_micros(50);
const MAX_SPARE_BATCHES: usize = 8;

impl Scheduler {
    pub(super) fn has_submitted(&self, serial: Serial) -> bool {
        self.progress.submitted() >= serial
    }

    /// Makes sure that a batch is on its way to the device.
    pub(super) fn flush_through(&self, serial: Serial) -> Result<()> {
        if !self.has_submitted(serial) {
            let recorder = &mut self.state.lock().recorder;
            if recorder.open.serial <= serial {
                recorder.submit()?;
            }
        }
        self.outcome(serial)
    }

    fn outcome(&self, serial: Serial) -> Result<()> {
        if serial < self.progress.failed_from() {
            return Ok(());
        }
        self.state.lock().recorder.failure.clone().map_or(Ok(()), Err)
    }

    /// Has a batch retired as soon as it completes, although no thread waits for it.
    pub(super) fn hurry(&self, serial: Serial) {
        let mut state = self.state.lock();
        state.urgent = state.urgent.max(serial);
        self.worker_wanted.notify_one();
    }

    /// Waits for all that has been recorded.
    pub(crate) fn drain(&self) -> Result<()> {
        let serial = self.state.lock().recorder.last_serial();
        self.wait(serial)
    }

    /// Waits until a batch has retired: briefly by spinning, then asleep.
    pub(super) fn wait(&self, serial: Serial) -> Result<()> {
        if self.progress.retired() < serial {
            if !self.has_submitted(serial) {
                let recorder = &mut self.state.lock().recorder;
                // The next batch is begun while the device works. A failure of either shows later.
                if recorder.open.serial <= serial && recorder.submit().is_ok() {
                    drop(recorder.begin());
                }
            }
            self.spin(serial);
            self.sleep(serial);
        }
        self.outcome(serial)
    }

    fn spin(&self, serial: Serial) {
        let is_host = self.engine.caps().kind == DeviceKind::Cpu;
        let (start, limit) = (Instant::now(), if is_host { CPU_SPIN } else { GPU_SPIN });
        while self.progress.ended() < serial {
            self.retire_if_free();
            match start.elapsed() {
                spent if spent > limit => return,
                spent if spent > SELFISH_SPIN || is_host => std::thread::yield_now(),
                _ => std::hint::spin_loop(),
            }
        }
    }

    /// Sleeps until a submitted batch has ended, and retires it.
    pub(super) fn sleep(&self, serial: Serial) {
        while self.progress.ended() < serial {
            let last_to_run = serial.min(self.progress.failed_from() - 1);
            if let Err(error) = self.progress.timeline.wait(last_to_run, Duration::MAX) {
                self.state.lock().recorder.fail_from(self.progress.timeline.completed() + 1, error.into());
            }
        }
        self.retire();
    }

    /// Retires the batches that have ended.
    pub(super) fn retire(&self) {
        if self.progress.ended() > self.progress.retired() {
            self.retire_with(&mut self.stopwatch.lock());
        }
    }

    /// The same, unless another thread is at it.
    pub(super) fn retire_if_free(&self) {
        if self.progress.ended() > self.progress.retired() {
            if let Some(mut stopwatch) = self.stopwatch.try_lock() {
                self.retire_with(&mut stopwatch);
            }
        }
    }

    fn retire_with(&self, stopwatch: &mut Stopwatch) {
        let mut emptied = None;
        loop {
            let mut state = self.state.lock();
            let recorder = &mut state.recorder;
            recorder.spare.extend(emptied.take().filter(|_| recorder.spare.len() < MAX_SPARE_BATCHES));
            if recorder.in_flight.front().is_none_or(|batch| batch.serial > self.progress.ended()) {
                return;
            }
            let Some(mut batch) = recorder.in_flight.pop_front() else { return };
            if batch.serial < self.progress.failed_from() && !batch.stamps.is_empty() {
                if let Err(error) = recorder.stream.take_timestamps(batch.serial, &mut stopwatch.times) {
                    stopwatch.times.clear();
                    recorder.fail_from(batch.serial, error.into());
                }
            }
            drop(state);
            callbacks::deferring(|| batch.complete(stopwatch, batch.serial < self.progress.failed_from()));
            self.progress.retired.store(batch.serial, Ordering::Release);
            emptied = Some(batch);
        }
    }
}
