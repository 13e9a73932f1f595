//! Converts a device's timestamps to the host's clock.

use ash::{ext, vk};
use parking_lot::Mutex;
use trefoil_pipe::host_time_ns;

use crate::adapter::Physical;

/// The two clocks drift by some parts per million, so a calibration is good for about this long.
const CALIBRATION_LIFE_NS: u64 = 100_000_000;

const DOMAINS: [vk::TimeDomainEXT; 2] = [vk::TimeDomainEXT::DEVICE, vk::TimeDomainEXT::CLOCK_MONOTONIC];

pub(crate) struct Clock {
    calibrator: Option<ext::calibrated_timestamps::Device>,
    calibration: Mutex<Option<Moment>>,
    tick_ns: f64,
    /// The high bits of a timestamp that mean nothing.
    unused_bits: u32,
}

/// One moment on both clocks.
#[derive(Clone, Copy)]
struct Moment {
    ticks: u64,
    host_ns: u64,
}

impl Clock {
    pub(crate) fn new(device: &ash::Device, physical: &Physical) -> Self {
        let instance = physical.instance;
        let has_domains = || {
            let functions = ext::calibrated_timestamps::Instance::new(&instance.entry, &instance.raw);
            // SAFETY: the device has the extension.
            let offered = unsafe { functions.get_physical_device_calibrateable_time_domains(physical.raw) };
            offered.is_ok_and(|offered| DOMAINS.iter().all(|domain| offered.contains(domain)))
        };
        Self {
            calibrator: (physical.extensions.has(ext::calibrated_timestamps::NAME) && has_domains())
                .then(|| ext::calibrated_timestamps::Device::new(&instance.raw, device)),
            calibration: Mutex::new(None),
            tick_ns: physical.properties.core.limits.timestamp_period.into(),
            unused_bits: 64 - physical.queues.timestamp_valid_bits,
        }
    }

    /// Converts the timestamps of a batch that has just completed.
    pub(crate) fn convert(&self, times: &mut [u64]) {
        let Some(&last) = times.last() else { return };
        let now = host_time_ns();
        // Without a calibration the durations are still exact, and the batch is taken to have ended now.
        let moment = self.calibration(now).unwrap_or(Moment { ticks: last, host_ns: now });
        for time in times {
            let ticks = (time.wrapping_sub(moment.ticks) << self.unused_bits) as i64 >> self.unused_bits;
            *time = moment.host_ns.saturating_add_signed((ticks as f64 * self.tick_ns) as i64);
        }
    }

    fn calibration(&self, now: u64) -> Option<Moment> {
        let calibrator = self.calibrator.as_ref()?;
        let mut calibration = self.calibration.lock();
        if calibration.is_none_or(|old| now.saturating_sub(old.host_ns) > CALIBRATION_LIFE_NS) {
            let domains = DOMAINS.map(|domain| vk::CalibratedTimestampInfoEXT::default().time_domain(domain));
            // SAFETY: the extension is enabled, and the device has both domains.
            let (times, _) = unsafe { calibrator.get_calibrated_timestamps(&domains) }.ok()?;
            *calibration = Some(Moment { ticks: times[0], host_ns: times[1] });
        }
        *calibration
    }
}
