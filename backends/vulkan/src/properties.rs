//! A physical device's limits and memory types.

use ash::{amd, ext, khr, nv, vk};

use crate::features::Extensions;

/// Declares [`Properties`] from a table of Vulkan's property structures.
macro_rules! properties {
    ($($field:ident: $type:ident $(if $extension:expr)?,)*) => {
        /// The structure of an extension that the device lacks is all zero.
        #[derive(Default)]
        pub(crate) struct Properties {
            pub(crate) core: vk::PhysicalDeviceProperties,
            pub(crate) memory: vk::PhysicalDeviceMemoryProperties,
            $(pub(crate) $field: vk::$type<'static>,)*
        }

        impl Properties {
            pub(crate) fn of(instance: &ash::Instance, device: vk::PhysicalDevice, extensions: &Extensions) -> Self {
                let mut all = Self::default();
                let mut chain = vk::PhysicalDeviceProperties2::default();
                $(if true $(&& extensions.has($extension))? {
                    chain = chain.push_next(&mut all.$field);
                })*
                // SAFETY: the device belongs to this instance, and knows every structure in the chain.
                unsafe {
                    instance.get_physical_device_properties2(device, &mut chain);
                    all.memory = instance.get_physical_device_memory_properties(device);
                }
                all.core = chain.properties;
                $(all.$field.p_next = std::ptr::null_mut();)*
                all
            }
        }
    };
}

properties! {
    v11: PhysicalDeviceVulkan11Properties,
    v12: PhysicalDeviceVulkan12Properties,
    amd_cores: PhysicalDeviceShaderCoreProperties2AMD if amd::shader_core_properties2::NAME,
    dot_product: PhysicalDeviceShaderIntegerDotProductProperties if khr::shader_integer_dot_product::NAME,
    host_import: PhysicalDeviceExternalMemoryHostPropertiesEXT if ext::external_memory_host::NAME,
    maintenance4: PhysicalDeviceMaintenance4Properties if khr::maintenance4::NAME,
    nvidia_cores: PhysicalDeviceShaderSMBuiltinsPropertiesNV if nv::shader_sm_builtins::NAME,
    placed_maps: PhysicalDeviceMapMemoryPlacedPropertiesEXT if ext::map_memory_placed::NAME,
    pci: PhysicalDevicePCIBusInfoPropertiesEXT if ext::pci_bus_info::NAME,
    sub_group_sizes: PhysicalDeviceSubgroupSizeControlProperties if ext::subgroup_size_control::NAME,
}

type Flags = vk::MemoryPropertyFlags;

pub(crate) const MAPPED: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());
pub(crate) const CACHED: Flags = Flags::from_raw(MAPPED.as_raw() | Flags::HOST_CACHED.as_raw());
pub(crate) const SHARED: Flags = Flags::from_raw(CACHED.as_raw() | Flags::DEVICE_LOCAL.as_raw());

impl Properties {
    /// The first of the `allowed` memory types that has these flags. Vulkan lists the plainest and fastest first.
    pub(crate) fn memory_type(&self, allowed: u32, flags: Flags) -> Option<u32> {
        let ordinary = |kind: &vk::MemoryType| SHARED.contains(kind.property_flags);
        (0..)
            .zip(self.memory.memory_types_as_slice())
            .find(|(index, kind)| allowed >> index & 1 == 1 && kind.property_flags.contains(flags) && ordinary(kind))
            .map(|(index, _)| index)
    }

    /// The size of the heap behind the first memory type that has these flags.
    pub(crate) fn heap_bytes(&self, flags: Flags) -> u64 {
        self.memory_type(!0, flags).map_or(0, |index| {
            self.memory.memory_heaps[self.memory.memory_types[index as usize].heap_index as usize].size
        })
    }

    pub(crate) fn has_mappable_memory(&self) -> bool {
        self.heap_bytes(MAPPED | Flags::DEVICE_LOCAL) >= self.heap_bytes(Flags::DEVICE_LOCAL)
    }

    pub(crate) fn has_shared_memory(&self) -> bool {
        self.core.device_type != vk::PhysicalDeviceType::DISCRETE_GPU && self.memory_type(!0, SHARED).is_some()
    }
}
