//! Reads the device's and the host's clocks together, to convert timestamps.

use ash::{ext, vk};
use trefoil_pipe::Moment;

use crate::adapter::Physical;

const DOMAINS: [vk::TimeDomainEXT; 2] = [vk::TimeDomainEXT::DEVICE, vk::TimeDomainEXT::CLOCK_MONOTONIC];

pub(crate) struct Clock {
    calibrator: Option<ext::calibrated_timestamps::Device>,
    converter: trefoil_pipe::Clock,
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
            converter: trefoil_pipe::Clock::new(
                physical.properties.core.limits.timestamp_period.into(),
                physical.queues.timestamp_valid_bits,
            ),
        }
    }

    /// Converts the timestamps of a batch that has just completed.
    pub(crate) fn convert(&self, times: &mut [u64]) {
        self.converter.convert(times, || {
            let domains = DOMAINS.map(|domain| vk::CalibratedTimestampInfoEXT::default().time_domain(domain));
            // SAFETY: the extension is enabled, and the device has both domains.
            let (both, _) = unsafe { self.calibrator.as_ref()?.get_calibrated_timestamps(&domains) }.ok()?;
            Some(Moment { ticks: both[0], host_ns: both[1] })
        });
    }
}
