//! Finds Vulkan's devices, and tells why one cannot be offered.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{ext, khr, vk};
use trefoil_pipe::{Adapter, Caps, Device, Enumeration, Rejection, Result, SharedAddresses};

use crate::device::VulkanDevice;
use crate::error::During;
use crate::features::{Extensions, Features};
use crate::properties::Properties;
use crate::quirks::Quirks;

/// OpenCL's minimum for a full-profile device.
const MIN_LOCAL_BYTES: u32 = 32 << 10;

/// Ways to make a device look poorer than it is, so that tests reach the paths for other hardware.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Optional extensions to do without, or `all`.
    pub masked_extensions: Vec<String>,
    /// Treat the device's memory as out of the host's reach.
    pub as_discrete: bool,
}

/// All that is known of a physical device before it is opened.
pub(crate) struct Physical {
    /// Never destroyed: applications use the driver from their last destructors.
    pub(crate) instance: &'static Instance,
    pub(crate) raw: vk::PhysicalDevice,
    pub(crate) extensions: Extensions,
    pub(crate) properties: Properties,
    pub(crate) features: Features,
    pub(crate) quirks: Quirks,
    pub(crate) queue_family: u32,
    pub(crate) queues: vk::QueueFamilyProperties,
    pub(crate) shares_memory: bool,
    /// The memory is not shared, but the host can map all of it across the bus.
    pub(crate) has_windows: bool,
}

pub(crate) struct Instance {
    pub(crate) entry: ash::Entry,
    pub(crate) raw: ash::Instance,
}

struct VulkanAdapter {
    physical: Arc<Physical>,
    caps: Caps,
}

impl Adapter for VulkanAdapter {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn open(&self) -> Result<Arc<dyn Device>> {
        Ok(Arc::new(VulkanDevice::open(self.physical.clone())?))
    }
}

pub fn enumerate(options: &Options) -> Enumeration {
    let mut found = Enumeration::default();
    let (instance, devices) = match Instance::with_devices() {
        Ok(both) => both,
        Err(error) => {
            found.rejected.push(Rejection { name: "Vulkan".into(), reason: error.to_string() });
            return found;
        }
    };
    for raw in devices {
        // SAFETY: the device belongs to this instance.
        let basics = unsafe { instance.raw.get_physical_device_properties(raw) };
        match Physical::examine(instance, raw, &basics, options) {
            Ok(physical) => {
                let caps = physical.caps();
                found.adapters.push(Box::new(VulkanAdapter { physical: Arc::new(physical), caps }));
            }
            Err(reason) => found.rejected.push(Rejection { name: text(basics.device_name_as_c_str()), reason }),
        }
    }
    found.adapters.sort_by_key(|adapter| adapter.caps().kind);
    found
}

/// One of the fixed-size strings in Vulkan's structures.
pub(crate) fn text<E>(string: std::result::Result<&CStr, E>) -> String {
    string.unwrap_or_default().to_string_lossy().into_owned()
}

impl Instance {
    fn with_devices() -> Result<(&'static Self, Vec<vk::PhysicalDevice>)> {
        // SAFETY: this loads the system's Vulkan loader, which stays loaded once an instance exists.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|error| trefoil_pipe::Error::Failed(format!("the Vulkan loader cannot be loaded: {error}")))?;
        let application = vk::ApplicationInfo::default().engine_name(c"Trefoil").api_version(vk::API_VERSION_1_2);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: the description is valid and outlives the call.
        let raw = unsafe { entry.create_instance(&info, None) }.during("vkCreateInstance")?;
        let instance = Box::leak(Box::new(Self { entry, raw }));
        // SAFETY: the instance is alive.
        let devices = unsafe { instance.raw.enumerate_physical_devices() }.during("vkEnumeratePhysicalDevices")?;
        Ok((instance, devices))
    }
}

impl Physical {
    fn examine(
        instance: &'static Instance,
        raw: vk::PhysicalDevice,
        basics: &vk::PhysicalDeviceProperties,
        options: &Options,
    ) -> std::result::Result<Self, String> {
        if basics.api_version < vk::API_VERSION_1_2 {
            return Err(format!("it has Vulkan 1.{}, and 1.2 is needed", vk::api_version_minor(basics.api_version)));
        }
        let local_bytes = basics.limits.max_compute_shared_memory_size;
        if local_bytes < MIN_LOCAL_BYTES {
            return Err(format!("it has {local_bytes} bytes of local memory, and {MIN_LOCAL_BYTES} are needed"));
        }
        let mut extensions = Extensions::of(&instance.raw, raw, options).map_err(|error| error.to_string())?;
        let properties = Properties::of(&instance.raw, raw, &extensions);
        let quirks = Quirks::of(&properties, &options.masked_extensions)?;
        let placed_maps = [ext::map_memory_placed::NAME, khr::map_memory2::NAME];
        extensions.keep_together(&placed_maps, quirks.shared_addresses == SharedAddresses::Unified);
        let features = Features::of(&instance.raw, raw, &extensions)?;

        // SAFETY: the device belongs to this instance.
        let families = unsafe { instance.raw.get_physical_device_queue_family_properties(raw) };
        // A family without graphics starts work sooner, and does not hold up the desktop.
        let (queue_family, queues) = (0..)
            .zip(families)
            .filter(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
            .filter(|(_, family)| family.timestamp_valid_bits > 0)
            .min_by_key(|(_, family)| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
            .ok_or("it has no compute queue with timestamps")?;

        let shares_memory = !options.as_discrete && properties.has_shared_memory();
        let has_windows = !shares_memory
            && properties.has_mappable_memory()
            && !options.masked_extensions.iter().any(|mask| mask == "windows");
        Ok(Self {
            instance,
            raw,
            extensions,
            properties,
            features,
            quirks,
            queue_family,
            queues,
            shares_memory,
            has_windows,
        })
    }
}
