//! The table of extensions and optional language features. The device's queries and the compiler's macros both come
//! from it, so they cannot disagree. A test checks `docs/features.md` against it.

use std::fmt;

use trefoil_pipe::{Caps, SubGroupOperations};
use trefoil_protocol::Vendor;

use crate::image;

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8, pub u8);

impl fmt::Display for Version {
    /// Without the patch level, as OpenCL's version strings have it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

pub struct Feature {
    pub name: &'static str,
    pub version: Version,
    side: Side,
    need: Need,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    /// An extension that only adds to the host's API.
    Api,
    /// An extension that kernels see.
    Kernel,
    /// An optional feature of OpenCL C 3.0.
    Language,
}

/// What a feature asks of a device, in the manual's words and as a test.
#[derive(Clone, Copy)]
struct Need(&'static str, fn(&Caps) -> bool);

const ANY: Need = Need("every device", |_| true);
const FP16: Need = Need("16-bit floats", |caps| caps.target.fp16.is_some());
const FP64: Need = Need("64-bit floats", |caps| caps.target.fp64.is_some());
const IMAGES: Need = Need("arrays of images, with the full profile's sizes and formats", image::meets_full_profile);
const READ_WRITE_IMAGES: Need = Need("images, and storage images that are read without a format", |caps| {
    image::meets_full_profile(caps) && caps.images.as_ref().is_some_and(|images| images.read_write)
});
const PCI: Need = Need("a PCI address", |caps| caps.pci.is_some());
const ATOMICS_64: Need = Need("64-bit atomics", |caps| caps.target.int64_atomics);
const FP64_ATOMICS: Need = Need("64-bit floats and atomics", |caps| FP64.1(caps) && ATOMICS_64.1(caps));
const SUB_GROUPS: Need = Need("sub-group votes, ballots, shuffles and arithmetic, on all widths", |caps| {
    let unused = SubGroupOperations::SHUFFLE_RELATIVE | SubGroupOperations::CLUSTERED;
    (caps.sub_group_operations | unused).is_all()
});
const CLUSTERS: Need = Need("sub-groups, with clustered operations", |caps| {
    SUB_GROUPS.1(caps) && caps.sub_group_operations.contains(SubGroupOperations::CLUSTERED)
});
// Vulkan has no such promise. These vendors' hardware schedules each sub-group on its own.
const INDEPENDENT_SUB_GROUPS: Need = Need("sub-groups that make progress independently: NVIDIA and AMD", |caps| {
    SUB_GROUPS.1(caps) && matches!(caps.target.vendor, Vendor::Nvidia | Vendor::Amd)
});
const CLOCK: Need = Need("a sub-group clock", |caps| caps.has_sub_group_clock);
const DEVICE_CLOCK: Need = Need("a sub-group and a device clock", |caps| CLOCK.1(caps) && caps.has_device_clock);

const TABLE: &[Feature] = &[
    Feature { version: Version(1, 0, 2), ..api("cl_ext_buffer_device_address", ANY) },
    Feature { version: Version(0, 9, 8), ..api("cl_khr_command_buffer", ANY) },
    Feature { version: Version(0, 9, 5), ..api("cl_khr_command_buffer_mutable_dispatch", ANY) },
    api("cl_khr_create_command_queue", ANY),
    api("cl_khr_device_uuid", ANY),
    api("cl_khr_extended_versioning", ANY),
    api("cl_khr_icd", ANY),
    api("cl_khr_il_program", ANY),
    api("cl_khr_pci_bus_info", PCI),
    api("cl_khr_spirv_linkonce_odr", ANY),
    api("cl_khr_spirv_no_integer_wrap_decoration", ANY),
    api("cl_khr_spirv_queries", ANY),
    api("cl_khr_suggested_local_work_size", ANY),
    kernel("cl_ext_float_atomics", ANY),
    kernel("cl_khr_3d_image_writes", IMAGES),
    kernel("cl_khr_byte_addressable_store", ANY),
    kernel("cl_khr_depth_images", IMAGES),
    kernel("cl_khr_expect_assume", ANY),
    kernel("cl_khr_extended_bit_ops", ANY),
    kernel("cl_khr_fp16", FP16),
    kernel("cl_khr_fp64", FP64),
    kernel("cl_khr_global_int32_base_atomics", ANY),
    kernel("cl_khr_global_int32_extended_atomics", ANY),
    kernel("cl_khr_image2d_from_buffer", IMAGES),
    kernel("cl_khr_int64_base_atomics", ATOMICS_64),
    kernel("cl_khr_int64_extended_atomics", ATOMICS_64),
    Feature { version: Version(2, 0, 0), ..kernel("cl_khr_integer_dot_product", ANY) },
    kernel("cl_khr_kernel_clock", CLOCK),
    kernel("cl_khr_local_int32_base_atomics", ANY),
    kernel("cl_khr_local_int32_extended_atomics", ANY),
    kernel("cl_khr_srgb_image_writes", IMAGES),
    kernel("cl_khr_subgroup_ballot", SUB_GROUPS),
    kernel("cl_khr_subgroup_clustered_reduce", CLUSTERS),
    kernel("cl_khr_subgroup_extended_types", SUB_GROUPS),
    kernel("cl_khr_subgroup_non_uniform_arithmetic", SUB_GROUPS),
    kernel("cl_khr_subgroup_non_uniform_vote", SUB_GROUPS),
    kernel("cl_khr_subgroup_rotate", SUB_GROUPS),
    kernel("cl_khr_subgroup_shuffle", SUB_GROUPS),
    kernel("cl_khr_subgroup_shuffle_relative", SUB_GROUPS),
    kernel("cl_khr_subgroups", INDEPENDENT_SUB_GROUPS),
    language("__opencl_c_3d_image_writes", IMAGES),
    language("__opencl_c_atomic_order_acq_rel", ANY),
    language("__opencl_c_atomic_order_seq_cst", ANY),
    language("__opencl_c_atomic_scope_all_devices", ANY),
    language("__opencl_c_atomic_scope_device", ANY),
    language("__opencl_c_device_enqueue", ANY),
    language("__opencl_c_ext_fp16_global_atomic_add", FP16),
    language("__opencl_c_ext_fp16_global_atomic_load_store", FP16),
    language("__opencl_c_ext_fp16_global_atomic_min_max", FP16),
    language("__opencl_c_ext_fp16_local_atomic_add", FP16),
    language("__opencl_c_ext_fp16_local_atomic_load_store", FP16),
    language("__opencl_c_ext_fp16_local_atomic_min_max", FP16),
    language("__opencl_c_ext_fp32_global_atomic_add", ANY),
    language("__opencl_c_ext_fp32_global_atomic_min_max", ANY),
    language("__opencl_c_ext_fp32_local_atomic_add", ANY),
    language("__opencl_c_ext_fp32_local_atomic_min_max", ANY),
    language("__opencl_c_ext_fp64_global_atomic_add", FP64_ATOMICS),
    language("__opencl_c_ext_fp64_global_atomic_min_max", FP64_ATOMICS),
    language("__opencl_c_ext_fp64_local_atomic_add", FP64_ATOMICS),
    language("__opencl_c_ext_fp64_local_atomic_min_max", FP64_ATOMICS),
    language("__opencl_c_fp64", FP64),
    language("__opencl_c_generic_address_space", ANY),
    language("__opencl_c_images", IMAGES),
    language("__opencl_c_int64", ANY),
    language("__opencl_c_integer_dot_product_input_4x8bit", ANY),
    language("__opencl_c_integer_dot_product_input_4x8bit_packed", ANY),
    language("__opencl_c_kernel_clock_scope_device", DEVICE_CLOCK),
    language("__opencl_c_kernel_clock_scope_sub_group", CLOCK),
    language("__opencl_c_kernel_clock_scope_work_group", DEVICE_CLOCK),
    language("__opencl_c_pipes", SUB_GROUPS),
    language("__opencl_c_program_scope_global_variables", ANY),
    language("__opencl_c_read_write_images", READ_WRITE_IMAGES),
    language("__opencl_c_subgroups", SUB_GROUPS),
    language("__opencl_c_work_group_collective_functions", SUB_GROUPS),
];

/// What is optional in OpenCL C 3.0 and is not in 2.0.
pub(super) const REQUIRED_BY_2_0: &[&str] = &[
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_work_group_collective_functions",
];

/// What is optional in OpenCL 3.0 and is not in 3.1, beside SPIR-V 1.4.
pub(super) const REQUIRED_BY_3_1: &[&str] = &[
    "__opencl_c_subgroups",
    "cl_khr_device_uuid",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_spirv_queries",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_suggested_local_work_size",
];

const fn api(name: &'static str, need: Need) -> Feature {
    Feature { name, version: Version(1, 0, 0), side: Side::Api, need }
}

const fn kernel(name: &'static str, need: Need) -> Feature {
    Feature { side: Side::Kernel, ..api(name, need) }
}

const fn language(name: &'static str, need: Need) -> Feature {
    Feature { name, version: Version(3, 0, 0), side: Side::Language, need }
}

pub(super) fn offered_by(caps: &Caps) -> Vec<&'static Feature> {
    TABLE.iter().filter(|feature| (feature.need.1)(caps)).collect()
}

impl Feature {
    /// The extensions that every possible device has.
    pub(crate) fn universal_extensions() -> impl Iterator<Item = &'static Feature> {
        TABLE.iter().filter(|feature| feature.is_extension() && feature.need.0 == ANY.0)
    }

    pub(super) fn is_extension(&self) -> bool {
        self.side != Side::Language
    }

    pub(super) fn defines_macro(&self) -> bool {
        self.side != Side::Api
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_exactly_these_features() {
        let mut rows = std::collections::BTreeMap::<_, Vec<_>>::new();
        for feature in TABLE {
            rows.entry((feature.need.0 != ANY.0, feature.need.0)).or_default().push(format!("`{}`", feature.name));
        }
        let table: String =
            rows.iter().map(|((_, need), names)| format!("| {need} | {} |\n", names.join(", "))).collect();
        let manual = include_str!("../../../docs/features.md");
        assert!(manual.contains(&format!("|---|---|\n{table}\n")), "docs/features.md must have these rows:\n{table}");
    }
}
