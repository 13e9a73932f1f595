//! Converts a device's timestamps to the host's clock.

use parking_lot::Mutex;

use crate::host_time_ns;

/// The two clocks drift by some parts per million, so a calibration is good for about this long.
const CALIBRATION_LIFE_NS: u64 = 100_000_000;

pub struct Clock {
    calibration: Mutex<Option<Moment>>,
    tick_ns: f64,
    /// The high bits of a timestamp that mean nothing.
    unused_bits: u32,
}

/// One moment on both clocks.
#[derive(Clone, Copy)]
pub struct Moment {
    pub ticks: u64,
    pub host_ns: u64,
}

impl Clock {
    pub fn new(tick_ns: f64, valid_bits: u32) -> Self {
        Self { calibration: Mutex::new(None), tick_ns, unused_bits: u64::BITS - valid_bits }
    }

    /// Converts the timestamps of a batch that has just completed. `calibrate` reads both clocks, if the device can.
    pub fn convert(&self, times: &mut [u64], calibrate: impl FnOnce() -> Option<Moment>) {
        let Some(&last) = times.last() else { return };
        let (now, mut calibration) = (host_time_ns(), self.calibration.lock());
        if calibration.is_none_or(|old| now.saturating_sub(old.host_ns) > CALIBRATION_LIFE_NS) {
            *calibration = calibrate();
        }
        // Without a calibration the durations are still exact, and the batch is taken to have ended now.
        let moment = calibration.unwrap_or(Moment { ticks: last, host_ns: now });
        for time in times {
            let ticks = (time.wrapping_sub(moment.ticks) << self.unused_bits) as i64 >> self.unused_bits;
            *time = moment.host_ns.saturating_add_signed((ticks as f64 * self.tick_ns) as i64);
        }
    }
}
