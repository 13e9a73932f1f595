//! The table of extensions and optional language features. The device's queries and the compiler's macros both come
//! from it, so they cannot disagree. A test checks `docs/features.md` against it.

use std::fmt;

use trefoil_pipe::Caps;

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

const TABLE: &[Feature] = &[
    Feature { version: Version(1, 0, 2), ..api("cl_ext_buffer_device_address", ANY) },
    api("cl_khr_create_command_queue", ANY),
    api("cl_khr_device_uuid", ANY),
    api("cl_khr_extended_versioning", ANY),
    api("cl_khr_icd", ANY),
    api("cl_khr_pci_bus_info", PCI),
    api("cl_khr_suggested_local_work_size", ANY),
    kernel("cl_khr_3d_image_writes", IMAGES),
    kernel("cl_khr_byte_addressable_store", ANY),
    kernel("cl_khr_depth_images", IMAGES),
    kernel("cl_khr_fp16", FP16),
    kernel("cl_khr_fp64", FP64),
    kernel("cl_khr_global_int32_base_atomics", ANY),
    kernel("cl_khr_global_int32_extended_atomics", ANY),
    kernel("cl_khr_image2d_from_buffer", IMAGES),
    kernel("cl_khr_local_int32_base_atomics", ANY),
    kernel("cl_khr_local_int32_extended_atomics", ANY),
    kernel("cl_khr_srgb_image_writes", IMAGES),
    language("__opencl_c_3d_image_writes", IMAGES),
    language("__opencl_c_fp64", FP64),
    language("__opencl_c_images", IMAGES),
    language("__opencl_c_int64", ANY),
    language("__opencl_c_read_write_images", READ_WRITE_IMAGES),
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
