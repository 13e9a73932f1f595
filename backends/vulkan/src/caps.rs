//! Describes a physical device to the core and the compiler.

use ash::{ext, vk};
use trefoil_pipe::{Caps, DeviceKind, PciAddress, SharedAddresses, SubGroupOperations};
use trefoil_protocol::{FloatControls, FloatTraits, Isa, Target, Vendor, VulkanTarget};

use crate::adapter::{Physical, text};
use crate::properties::SHARED;
use crate::quirks;

/// Drivers that offer more emulate the rest with a buffer, as the core does.
const MAX_PUSH_CONSTANT_BYTES: u32 = 256;

pub(crate) fn all(flags: &[vk::Bool32]) -> bool {
    !flags.contains(&vk::FALSE)
}

impl Physical {
    pub(crate) fn caps(&self) -> Caps {
        let (core, v11, v12) = (&self.properties.core, &self.properties.v11, &self.properties.v12);
        let pci = &self.properties.pci;
        let memory_bytes = self.properties.heap_bytes(self.device_memory_flags());
        let max_buffer_bytes = Some(self.properties.maintenance4.max_buffer_size).filter(|&bytes| bytes > 0);
        Caps {
            name: text(core.device_name_as_c_str()),
            kind: self.kind(),
            vendor_name: quirks::vendor(&self.properties).1.into(),
            vendor_id: core.vendor_id,
            device_id: core.device_id,
            driver: format!("{} {}", text(v12.driver_name_as_c_str()), text(v12.driver_info_as_c_str())),
            uuid: v11.device_uuid,
            driver_uuid: v11.driver_uuid,
            pci: self.extensions.has(ext::pci_bus_info::NAME).then_some(PciAddress {
                domain: pci.pci_domain,
                bus: pci.pci_bus,
                device: pci.pci_device,
                function: pci.pci_function,
            }),
            compute_units: self.compute_units(),
            memory_bytes,
            max_allocation_bytes: memory_bytes.min(v11.max_memory_allocation_size).min(max_buffer_bytes.unwrap_or(!0)),
            shares_memory: self.shares_memory,
            imports_memory: self.extensions.has(ext::external_memory_host::NAME),
            shared_addresses: self.shared_addresses(),
            local_bytes: core.limits.max_compute_shared_memory_size,
            max_block_items: core.limits.max_compute_work_group_invocations,
            max_block: core.limits.max_compute_work_group_size,
            max_groups: core.limits.max_compute_work_group_count,
            inline_input_bytes: self.push_constant_bytes(),
            sub_group_operations: self.sub_group_operations(),
            has_sub_group_clock: all(&[self.features.clock.shader_subgroup_clock]),
            has_device_clock: all(&[self.features.clock.shader_device_clock]),
            timer_resolution_ns: core.limits.timestamp_period.ceil().max(1.0) as u32,
            images: self.image_caps(),
            target: self.target(),
        }
    }

    pub(crate) fn push_constant_bytes(&self) -> u32 {
        self.properties.core.limits.max_push_constants_size.min(MAX_PUSH_CONSTANT_BYTES)
    }

    pub(crate) fn device_memory_flags(&self) -> vk::MemoryPropertyFlags {
        if self.shares_memory { SHARED } else { vk::MemoryPropertyFlags::DEVICE_LOCAL }
    }

    fn shared_addresses(&self) -> SharedAddresses {
        let can_place_maps = all(&[self.features.placed_maps.memory_map_placed]);
        match self.quirks.shared_addresses {
            SharedAddresses::Unified if !can_place_maps => SharedAddresses::Mirrored,
            level => level,
        }
    }

    fn kind(&self) -> DeviceKind {
        match self.properties.core.device_type {
            vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
            vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::IntegratedGpu,
            _ => DeviceKind::DiscreteGpu,
        }
    }

    fn compute_units(&self) -> u32 {
        if self.kind() == DeviceKind::Cpu {
            return std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        }
        self.properties.nvidia_cores.shader_sm_count.max(self.properties.amd_cores.active_compute_unit_count).max(1)
    }

    fn sub_group_operations(&self) -> SubGroupOperations {
        use {SubGroupOperations as Ours, vk::SubgroupFeatureFlags as Theirs};
        let offered = self.properties.v11.subgroup_supported_operations;
        let mut operations = Ours::empty();
        for (theirs, ours) in [
            (Theirs::BASIC, Ours::BASIC),
            (Theirs::VOTE, Ours::VOTE),
            (Theirs::ARITHMETIC, Ours::ARITHMETIC),
            (Theirs::BALLOT, Ours::BALLOT),
            (Theirs::SHUFFLE, Ours::SHUFFLE),
            (Theirs::SHUFFLE_RELATIVE, Ours::SHUFFLE_RELATIVE),
            (Theirs::CLUSTERED, Ours::CLUSTERED),
        ] {
            operations.set(ours, offered.contains(theirs));
        }
        operations.set(Ours::EXTENDED_TYPES, all(&[self.features.v12.shader_subgroup_extended_types]));
        operations
    }

    fn target(&self) -> Target {
        let (features, layout) = (&self.features, &self.features.explicit_layout);
        let (atomics, dot) = (&features.atomic_float, &self.properties.dot_product);
        let max_items = self.properties.core.limits.max_compute_work_group_invocations;
        let float_controls = self.float_controls();
        let [fp16, fp32, fp64] = [0, 1, 2].map(|width| FloatTraits {
            fused_fma: self.quirks.fused_fma[width],
            keeps_denormals: self.quirks.keeps_denormals[width] || float_controls[width].denorm_preserve,
        });
        Target {
            isa: Isa::Vulkan(VulkanTarget {
                push_constant_bytes: self.push_constant_bytes(),
                explicit_workgroup_layout: all(&[
                    layout.workgroup_memory_explicit_layout,
                    layout.workgroup_memory_explicit_layout_scalar_block_layout,
                    layout.workgroup_memory_explicit_layout8_bit_access,
                    layout.workgroup_memory_explicit_layout16_bit_access,
                ]),
                maximal_reconvergence: all(&[features.reconvergence.shader_maximal_reconvergence]),
                fast_math_modes: all(&[features.float_controls2.shader_float_controls2]),
                miscompiles_bit_selects: self.quirks.miscompiles_bit_selects,
                float_controls,
            }),
            vendor: if self.quirks.is_anonymous { Vendor::Other } else { quirks::vendor(&self.properties).0 },
            sub_group_size: self.properties.v11.subgroup_size,
            max_sub_groups: max_items.div_ceil(self.properties.v11.subgroup_size),
            fp16: all(&[features.v12.shader_float16]).then_some(fp16),
            fp32,
            fp64: all(&[features.core.shader_float64]).then_some(fp64),
            int64_atomics: all(&[features.v12.shader_buffer_int64_atomics, features.v12.shader_shared_int64_atomics]),
            float_atomic_add: [
                all(&[atomics.shader_buffer_float32_atomic_add, atomics.shader_shared_float32_atomic_add]),
                all(&[atomics.shader_buffer_float64_atomic_add, atomics.shader_shared_float64_atomic_add]),
            ],
            dot_product: all(&[
                features.dot_product.shader_integer_dot_product,
                dot.integer_dot_product4x8_bit_packed_unsigned_accelerated,
                dot.integer_dot_product4x8_bit_packed_signed_accelerated,
            ]),
        }
    }

    fn float_controls(&self) -> [FloatControls; 3] {
        let v12 = &self.properties.v12;
        let denormals = where_widths_agree(
            v12.denorm_behavior_independence,
            [
                v12.shader_denorm_preserve_float16,
                v12.shader_denorm_preserve_float32,
                v12.shader_denorm_preserve_float64,
            ],
        );
        let rounding = where_widths_agree(
            v12.rounding_mode_independence,
            [
                v12.shader_rounding_mode_rte_float16,
                v12.shader_rounding_mode_rte_float32,
                v12.shader_rounding_mode_rte_float64,
            ],
        );
        let specials = [
            v12.shader_signed_zero_inf_nan_preserve_float16,
            v12.shader_signed_zero_inf_nan_preserve_float32,
            v12.shader_signed_zero_inf_nan_preserve_float64,
        ];
        [0, 1, 2].map(|width| FloatControls {
            denorm_preserve: denormals[width],
            signed_zero_inf_nan_preserve: all(&[specials[width]]),
            round_to_nearest_even: rounding[width],
        })
    }
}

/// A mode is of use for a width only if every width that must be set along with it has it too.
fn where_widths_agree(independence: vk::ShaderFloatControlsIndependence, offered: [vk::Bool32; 3]) -> [bool; 3] {
    let [half, single, double] = offered.map(|flag| flag != vk::FALSE);
    match independence {
        vk::ShaderFloatControlsIndependence::ALL => [half, single, double],
        vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => [half && double, single, half && double],
        _ => [half && single && double; 3],
    }
}
