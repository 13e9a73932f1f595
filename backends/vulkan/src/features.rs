//! The extensions and features that a device must have, and those that are enabled where it has them.

use std::ffi::CStr;

use ash::{amd, ext, khr, nv, vk};
use trefoil_pipe::Result;

use crate::Options;
use crate::error::During;

const OPTIONAL_EXTENSIONS: &[&CStr] = &[
    amd::shader_core_properties2::NAME,
    ext::calibrated_timestamps::NAME,
    ext::external_memory_host::NAME,
    ext::map_memory_placed::NAME,
    ext::pci_bus_info::NAME,
    ext::robustness2::NAME,
    ext::shader_atomic_float::NAME,
    ext::subgroup_size_control::NAME,
    khr::maintenance4::NAME,
    khr::map_memory2::NAME,
    khr::shader_clock::NAME,
    khr::shader_float_controls2::NAME,
    khr::shader_integer_dot_product::NAME,
    khr::shader_maximal_reconvergence::NAME,
    khr::workgroup_memory_explicit_layout::NAME,
    nv::shader_sm_builtins::NAME,
];

/// The optional extensions that a device has, all of which are enabled.
pub(crate) struct Extensions(Vec<&'static CStr>);

impl Extensions {
    pub(crate) fn of(instance: &ash::Instance, device: vk::PhysicalDevice, options: &Options) -> Result<Self> {
        // SAFETY: the device belongs to this instance.
        let offered = unsafe { instance.enumerate_device_extension_properties(device) }
            .during("vkEnumerateDeviceExtensionProperties")?;
        let usable = |name: &&CStr| {
            offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
                && !options.masked_extensions.iter().any(|mask| mask == "all" || mask.as_bytes() == name.to_bytes())
        };
        Ok(Self(OPTIONAL_EXTENSIONS.iter().copied().filter(usable).collect()))
    }

    /// Keeps extensions that work only together if they are wanted and the device has them all.
    pub(crate) fn keep_together(&mut self, names: &[&CStr], wanted: bool) {
        if !(wanted && names.iter().all(|name| self.has(name))) {
            self.0.retain(|name| !names.contains(name));
        }
    }

    pub(crate) fn has(&self, name: &CStr) -> bool {
        self.0.contains(&name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static CStr> {
        self.0.iter().copied()
    }
}

/// Declares [`Features`] from a table of Vulkan's feature structures. Those of extensions are enabled whole.
macro_rules! features {
    ($($field:ident: $type:ident $(if $extension:expr)?,)*) => {
        /// The features that are enabled.
        #[derive(Clone, Default)]
        pub(crate) struct Features {
            pub(crate) core: vk::PhysicalDeviceFeatures,
            $(pub(crate) $field: vk::$type<'static>,)*
        }

        impl Features {
            /// Links the structures that the device knows. They are unlinked again once `call` has returned.
            pub(crate) fn chained<T>(
                &mut self,
                extensions: &Extensions,
                call: impl FnOnce(&mut vk::PhysicalDeviceFeatures2<'_>) -> T,
            ) -> T {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                $(if true $(&& extensions.has($extension))? {
                    chain = chain.push_next(&mut self.$field);
                })*
                let result = call(&mut chain);
                self.core = chain.features;
                $(self.$field.p_next = std::ptr::null_mut();)*
                result
            }
        }
    };
}

features! {
    v11: PhysicalDeviceVulkan11Features,
    v12: PhysicalDeviceVulkan12Features,
    atomic_float: PhysicalDeviceShaderAtomicFloatFeaturesEXT if ext::shader_atomic_float::NAME,
    clock: PhysicalDeviceShaderClockFeaturesKHR if khr::shader_clock::NAME,
    dot_product: PhysicalDeviceShaderIntegerDotProductFeatures if khr::shader_integer_dot_product::NAME,
    explicit_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
        if khr::workgroup_memory_explicit_layout::NAME,
    float_controls2: PhysicalDeviceShaderFloatControls2FeaturesKHR if khr::shader_float_controls2::NAME,
    maintenance4: PhysicalDeviceMaintenance4Features if khr::maintenance4::NAME,
    placed_maps: PhysicalDeviceMapMemoryPlacedFeaturesEXT if ext::map_memory_placed::NAME,
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR if khr::shader_maximal_reconvergence::NAME,
    robustness2: PhysicalDeviceRobustness2FeaturesEXT if ext::robustness2::NAME,
    sub_group_sizes: PhysicalDeviceSubgroupSizeControlFeatures if ext::subgroup_size_control::NAME,
}

/// Keeps only the listed features of one structure, since others, such as robust access, cost speed.
macro_rules! keep {
    ($structure:expr, required: [$($required:ident),*], optional: [$($optional:ident),*]) => {
        let offered = std::mem::take(&mut $structure);
        $(if offered.$required == vk::FALSE {
            return Err(format!("it lacks the Vulkan feature {}", stringify!($required)));
        })*
        $($structure.$required = vk::TRUE;)*
        $($structure.$optional = offered.$optional;)*
    };
}

impl Features {
    /// The features to enable, or the name of a required one that is missing.
    pub(crate) fn of(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        extensions: &Extensions,
    ) -> std::result::Result<Self, String> {
        let mut features = Self::default();
        // SAFETY: the device belongs to this instance, and knows every structure in the chain.
        features.chained(extensions, |chain| unsafe { instance.get_physical_device_features2(device, chain) });
        keep!(features.core, required: [shader_int16, shader_int64], optional: [
            shader_float64,
            shader_sampled_image_array_dynamic_indexing,
            shader_storage_image_array_dynamic_indexing,
            shader_storage_image_extended_formats,
            shader_storage_image_read_without_format,
            shader_storage_image_write_without_format
        ]);
        keep!(features.v11, required: [storage_buffer16_bit_access], optional: [
            storage_push_constant16,
            uniform_and_storage_buffer16_bit_access
        ]);
        keep!(features.v12, required: [
            buffer_device_address,
            host_query_reset,
            scalar_block_layout,
            shader_int8,
            storage_buffer8_bit_access,
            timeline_semaphore,
            vulkan_memory_model,
            vulkan_memory_model_device_scope
        ], optional: [
            descriptor_binding_partially_bound,
            descriptor_binding_sampled_image_update_after_bind,
            descriptor_binding_storage_image_update_after_bind,
            descriptor_binding_storage_texel_buffer_update_after_bind,
            descriptor_binding_uniform_texel_buffer_update_after_bind,
            descriptor_binding_update_unused_while_pending,
            descriptor_indexing,
            runtime_descriptor_array,
            shader_buffer_int64_atomics,
            shader_float16,
            shader_sampled_image_array_non_uniform_indexing,
            shader_shared_int64_atomics,
            shader_storage_image_array_non_uniform_indexing,
            shader_storage_texel_buffer_array_dynamic_indexing,
            shader_storage_texel_buffer_array_non_uniform_indexing,
            shader_subgroup_extended_types,
            shader_uniform_texel_buffer_array_dynamic_indexing,
            shader_uniform_texel_buffer_array_non_uniform_indexing,
            storage_push_constant8,
            subgroup_broadcast_dynamic_id,
            uniform_and_storage_buffer8_bit_access,
            vulkan_memory_model_availability_visibility_chains
        ]);
        // Texture units check bounds anyway, so this kind of robust access saves a kernel its own checks.
        features.robustness2 = vk::PhysicalDeviceRobustness2FeaturesEXT::default()
            .robust_image_access2(features.robustness2.robust_image_access2 == vk::TRUE);
        Ok(features)
    }
}
