//! Finding devices, and their timers.

use std::ops::Deref;
use std::sync::LazyLock;

use trefoil_core::{process, settings};
use trefoil_pipe::{DeviceKind, host_time_ns};

use crate::platform::Platform;
use crate::prelude::*;

pub struct Device {
    pub core: &'static trefoil_core::Device,
}

impl Kind for Device {
    const NAME: &str = "cl_device_id";
    const INVALID: Code = Code::InvalidDevice;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        None
    }
}

impl Deref for Device {
    type Target = trefoil_core::Device;

    fn deref(&self) -> &Self::Target {
        self.core
    }
}

static DEVICES: LazyLock<Vec<Ref<Device>>> = LazyLock::new(|| {
    process::watch_forks();
    let platform = trefoil_core::Platform::new(settings().backend.enumerate());
    platform.devices().iter().map(|core| Object::new(Device { core })).collect()
});

pub fn device_handle(device: &trefoil_core::Device) -> cl_device_id {
    DEVICES[device.index()].handle()
}

pub fn device_handles(devices: &[&trefoil_core::Device]) -> Vec<cl_device_id> {
    devices.iter().copied().map(device_handle).collect()
}

pub fn device_type(device: &trefoil_core::Device) -> cl_device_type {
    match device.caps().kind {
        DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu => CL_DEVICE_TYPE_GPU,
        DeviceKind::Cpu => CL_DEVICE_TYPE_CPU,
    }
}

/// At least one device.
pub fn devices_of_type(types: cl_device_type) -> Result<Vec<&'static trefoil_core::Device>> {
    const KNOWN: cl_device_type = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    // CL_DEVICE_TYPE_ALL has 32 bits, and arrives with 64 from programs that keep it in an `int`.
    let means_all = types & CL_DEVICE_TYPE_ALL == CL_DEVICE_TYPE_ALL;
    ensure!(means_all || (types != 0 && types & !KNOWN == 0), InvalidDeviceType, "{types:#x} is not a device type");

    let is_wanted = |device: &&trefoil_core::Device| {
        types & device_type(device) != 0 || (types & CL_DEVICE_TYPE_DEFAULT != 0 && device.index() == 0)
    };
    let found: Vec<_> = DEVICES.iter().map(|device| device.core).filter(is_wanted).collect();
    ensure!(
        !found.is_empty(),
        DeviceNotFound,
        "none of the {} devices has type {types:#x}; TREFOIL_DEBUG=device lists them",
        DEVICES.len()
    );
    Ok(found)
}

/// Checks that a device is among those of a context or a program.
pub fn validate_device(
    device: &Device,
    owner: &str,
    owned: &[&trefoil_core::Device],
) -> Result<&'static trefoil_core::Device> {
    ensure!(owned.contains(&device.core), InvalidDevice, "{} is not one of the {owner}'s devices", device.name());
    Ok(device.core)
}

#[apply(entry_point)]
fn clGetDeviceIDs(
    _platform: Option<&Object<Platform>>,
    types: cl_device_type,
    devices: Listing<cl_device_id>,
) -> Result<()> {
    devices.validate_wants_something()?;
    // Programs read the count even when there is no device.
    devices.set_count(0);
    devices.fill(&device_handles(&devices_of_type(types)?))
}

/// Root devices have no reference count, and there are no others.
#[apply(entry_point)]
fn clRetainDevice(_device: &Object<Device>) -> Result<()> {
    Ok(())
}

#[apply(entry_point)]
fn clReleaseDevice(_device: &Object<Device>) -> Result<()> {
    Ok(())
}

/// Devices' times are converted to the host's clock, so the two timers are one.
#[apply(entry_point)]
fn clGetDeviceAndHostTimer(_device: &Object<Device>, device_time: Out<u64>, host_time: Out<u64>) -> Result<()> {
    let times = [device_time.require("device_timestamp")?, host_time.require("host_timestamp")?];
    let now = host_time_ns();
    times.iter().for_each(|time| time.set(now));
    Ok(())
}

#[apply(entry_point)]
fn clGetHostTimer(_device: &Object<Device>, host_time: Out<u64>) -> Result<()> {
    host_time.require("host_timestamp")?.set(host_time_ns());
    Ok(())
}
