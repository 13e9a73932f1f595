//! The table of device queries.

use trefoil_core::image::ImageLimits;
use trefoil_core::{Platform, Version};
use trefoil_pipe::DeviceKind;
use trefoil_protocol::FloatTraits;

use crate::device::device_type;
use crate::feature_info::optional_features;
use crate::platform::{PROFILE, name_version, packed, platform_handle, reply_names, reply_versions, version_text};
use crate::prelude::*;
use crate::queue::supported_queue_properties;

#[apply(entry_point)]
fn clGetDeviceInfo(device: &Object<Device>, name: cl_device_info, reply: Reply) -> Result<()> {
    identity(device, name, reply)
}

// Each part of the table passes the queries that it does not know on to the next.

fn identity(device: &Device, name: cl_device_info, reply: Reply) -> Result<()> {
    let caps = device.caps();
    match name {
        CL_DEVICE_TYPE => reply.value(device_type(device)),
        CL_DEVICE_SVM_CAPABILITIES => reply.value(crate::svm::capabilities(device)),
        CL_DEVICE_NAME => reply.text(&caps.name),
        CL_DEVICE_VENDOR => reply.text(&caps.vendor_name),
        CL_DEVICE_VENDOR_ID => reply.value::<cl_uint>(caps.vendor_id),
        CL_DEVICE_PLATFORM => reply.value(platform_handle()),
        CL_DEVICE_PROFILE => reply.text(PROFILE),
        CL_DEVICE_VERSION => reply.text(version_text(device.opencl_version())),
        CL_DEVICE_NUMERIC_VERSION => reply.value(packed(device.opencl_version())),
        CL_DRIVER_VERSION => reply.text(Platform::DRIVER_VERSION),
        // The format demands a date, and no version of the conformance process has been passed.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => reply.text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => reply_names(reply, device.extensions()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => reply_versions(reply, device.extensions()),
        CL_DEVICE_AVAILABLE => reply.flag(true),
        CL_DEVICE_REFERENCE_COUNT => reply.value::<cl_uint>(1),
        CL_DEVICE_UUID_KHR => reply.slice(&caps.uuid),
        CL_DRIVER_UUID_KHR => reply.slice(&caps.driver_uuid),
        CL_DEVICE_LUID_VALID_KHR => reply.flag(false),
        CL_DEVICE_LUID_KHR => reply.slice(&[0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK_KHR => reply.value::<cl_uint>(0),
        CL_DEVICE_PCI_BUS_INFO_KHR => match caps.pci {
            Some(pci) => reply.slice::<cl_uint>(&[pci.domain, pci.bus, pci.device, pci.function]),
            None => reply.unknown(name),
        },
        _ => execution(device, name, reply),
    }
}

fn execution(device: &Device, name: cl_device_info, reply: Reply) -> Result<()> {
    let (caps, limits) = (device.caps(), device.limits());
    let sub_group_size = device.target().sub_group_size as usize;
    match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => reply.value::<cl_uint>(caps.compute_units),
        // No backend can tell.
        CL_DEVICE_MAX_CLOCK_FREQUENCY => reply.value::<cl_uint>(0),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.value(limits.max_block.len() as cl_uint),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => reply.slice::<usize>(&limits.max_block),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.value::<usize>(limits.max_block_items),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.value(sub_group_size),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => reply.flag(limits.non_uniform_blocks),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => reply.value(if device.has_sub_groups() {
            limits.max_block_items.div_ceil(sub_group_size) as cl_uint
        } else {
            0
        }),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => reply.flag(device.has("cl_khr_subgroups")),
        CL_DEVICE_MAX_PARAMETER_SIZE => reply.value::<usize>(limits.max_parameter_bytes),
        CL_DEVICE_PRINTF_BUFFER_SIZE => reply.value::<usize>(limits.printf_buffer_bytes),
        CL_DEVICE_EXECUTION_CAPABILITIES => reply.value(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => reply.value(supported_queue_properties(device)),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => reply.value(caps.timer_resolution_ns as usize),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => reply.flag(true),
        _ => memory(device, name, reply),
    }
}

fn memory(device: &Device, name: cl_device_info, reply: Reply) -> Result<()> {
    let (caps, limits) = (device.caps(), device.limits());
    match name {
        CL_DEVICE_ADDRESS_BITS => reply.value::<cl_uint>(64),
        CL_DEVICE_ENDIAN_LITTLE => reply.flag(true),
        CL_DEVICE_GLOBAL_MEM_SIZE => reply.value::<cl_ulong>(caps.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            reply.value::<cl_ulong>(limits.max_buffer_bytes)
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => reply.value::<cl_uint>(limits.max_constant_args),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.value::<cl_uint>(limits.base_align_bytes * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => reply.value::<cl_uint>(limits.base_align_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => reply.value::<cl_uint>(CL_NONE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => reply.value::<cl_ulong>(0),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => reply.value::<cl_uint>(limits.cache_line_bytes),
        CL_DEVICE_LOCAL_MEM_TYPE => reply.value(if caps.kind == DeviceKind::Cpu { CL_GLOBAL } else { CL_LOCAL }),
        CL_DEVICE_LOCAL_MEM_SIZE => reply.value::<cl_ulong>(limits.local_bytes),
        CL_DEVICE_HOST_UNIFIED_MEMORY => reply.flag(caps.shares_memory),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => reply.flag(false),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            let has_variables = device.has("__opencl_c_program_scope_global_variables");
            reply.value::<usize>(if has_variables { limits.max_variable_bytes } else { 0 })
        }
        // 0 stands for the type's own alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => reply.value::<cl_uint>(0),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => reply.value(atomic_capabilities(device)),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            let on_images =
                if device.has("__opencl_c_read_write_images") { CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM } else { 0 };
            reply.value(atomic_capabilities(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | on_images)
        }
        _ => language(device, name, reply),
    }
}

fn language(device: &Device, name: cl_device_info, reply: Reply) -> Result<()> {
    let target = device.target();
    let [has_half, has_double] = ["cl_khr_fp16", "cl_khr_fp64"].map(|extension| device.has(extension));
    let spirv = device.limits().spirv_versions.iter();
    match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => reply.flag(true),
        CL_DEVICE_OPENCL_C_VERSION => reply.text(format!("OpenCL C {} ", whole_language(device))),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => reply.value(packed(whole_language(device))),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            reply.slice(&device.language_versions().map(|it| name_version("OpenCL C", it)).collect::<Vec<_>>())
        }
        CL_DEVICE_OPENCL_C_FEATURES => reply_versions(reply, device.language_features()),
        CL_DEVICE_IL_VERSION => reply.text(spirv.map(|it| format!("SPIR-V_{it}")).collect::<Vec<_>>().join(" ")),
        CL_DEVICE_ILS_WITH_VERSION => reply.slice(&spirv.map(|it| name_version("SPIR-V", *it)).collect::<Vec<_>>()),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => reply.flag(device.has("__opencl_c_generic_address_space")),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            reply.flag(device.has("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_SINGLE_FP_CONFIG => reply.value(float_config(target.fp32) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_HALF_FP_CONFIG => reply.value(target.fp16.filter(|_| has_half).map_or(0, float_config)),
        // OpenCL demands both of doubles, so the compiler makes up for a device that lacks them. The directed
        // rounding modes, which OpenCL 1.2 demands too, are those of conversions.
        CL_DEVICE_DOUBLE_FP_CONFIG => reply.value(if has_double {
            float_config(FloatTraits { fused_fma: true, keeps_denormals: true })
                | CL_FP_ROUND_TO_ZERO
                | CL_FP_ROUND_TO_INF
        } else {
            0
        }),
        // Every device runs work-items side by side in its vector lanes, so kernels gain nothing by vectors.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => reply.value::<cl_uint>(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            reply.value(cl_uint::from(has_half))
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            reply.value(cl_uint::from(has_double))
        }
        _ => images(device, name, reply),
    }
}

fn images(device: &Device, name: cl_device_info, reply: Reply) -> Result<()> {
    let limits = ImageLimits::of(device);
    match name {
        CL_DEVICE_IMAGE_SUPPORT => reply.flag(device.has_images()),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_SAMPLERS => {
            reply.value(limits.max_arguments)
        }
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            reply.value(if device.has("__opencl_c_read_write_images") { limits.max_arguments } else { 0 })
        }
        // In texels. Kernels find the rows of an image in a buffer themselves, so any pitch will do.
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            reply.value(cl_uint::from(device.has_images()))
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => reply.value(limits.max_side as usize),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            reply.value(limits.max_side_3d as usize)
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => reply.value(limits.max_buffer_texels as usize),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => reply.value(limits.max_layers as usize),
        _ => optional_features(device, name, reply),
    }
}

/// The answers that the specification gives to a device without these optional features.
pub fn absent_features(name: cl_device_info, reply: Reply) -> Result<()> {
    match name {
        CL_DEVICE_PARENT_DEVICE => reply.value(std::ptr::null::<c_void>()),
        CL_DEVICE_PARTITION_PROPERTIES => reply.value::<cl_device_partition_property>(0),
        CL_DEVICE_PARTITION_TYPE => reply.slice::<cl_device_partition_property>(&[]),
        CL_DEVICE_BUILT_IN_KERNELS => reply.text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => reply.slice::<cl_name_version>(&[]),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => reply.value::<cl_bitfield>(0),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => reply.value::<cl_uint>(0),
        _ => reply.unknown(name),
    }
}

/// The highest version of OpenCL C of which the device has every feature.
fn whole_language(device: &Device) -> Version {
    device.language_versions().filter(|version| version.0 < 3).last().unwrap_or(Version(1, 2, 0))
}

fn float_config(traits: FloatTraits) -> cl_device_fp_config {
    let fma = if traits.fused_fma { CL_FP_FMA } else { 0 };
    let denormals = if traits.keeps_denormals { CL_FP_DENORM } else { 0 };
    CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | fma | denormals
}

fn atomic_capabilities(device: &Device) -> cl_device_atomic_capabilities {
    let optional = [
        ("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        ("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        ("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    let required = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    optional.iter().filter(|(feature, _)| device.has(feature)).fold(required, |bits, (_, bit)| bits | bit)
}
