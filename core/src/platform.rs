//! The devices that the driver offers.

use trefoil_pipe::Enumeration;

use crate::{Device, Feature, Version, debug, settings};

pub struct Platform {
    devices: &'static [Device],
}

impl Platform {
    pub const NAME: &str = "Trefoil";
    /// A device that lacks something of this version has 3.0.
    pub const OPENCL_VERSION: Version = Version(3, 1, 0);
    pub const DRIVER_VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Keeps the devices for the rest of the process, since applications release objects from late destructors.
    pub fn new(found: Enumeration) -> Self {
        for rejection in &found.rejected {
            debug!(DEVICE, "{} is not offered: {}", rejection.name, rejection.reason);
        }
        let mut adapters = found.adapters;
        adapters.retain(|adapter| is_wanted(&adapter.caps().name));
        // Programs take the first device, so GPUs come before CPUs.
        adapters.sort_by_key(|adapter| adapter.caps().kind);
        let devices: Vec<_> = adapters.into_iter().enumerate().map(|(index, it)| Device::new(index, it)).collect();
        for device in &devices {
            debug!(DEVICE, "device {} is {}, through {}", device.index(), device.name(), device.caps().driver);
        }
        Self { devices: devices.leak() }
    }

    /// Best first.
    pub fn devices(&self) -> &'static [Device] {
        self.devices
    }

    pub fn extensions() -> impl Iterator<Item = &'static Feature> {
        Feature::universal_extensions()
    }
}

fn is_wanted(name: &str) -> bool {
    let Some(wanted) = &settings().device else { return true };
    let matches = name.to_lowercase().contains(&wanted.to_lowercase());
    if !matches {
        debug!(DEVICE, "{name} is not offered: TREFOIL_DEVICE asks for \"{wanted}\"");
    }
    matches
}
