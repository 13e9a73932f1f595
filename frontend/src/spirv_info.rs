//! The queries of `cl_khr_spirv_queries`: what a SPIR-V module may declare, by the features that a device has.

use spirv::Capability::{self, *};

use crate::prelude::*;

/// Stands for a feature in the rows that hold on every device.
const ALWAYS: &str = "__opencl_c_int64";

const CAPABILITIES: &[(&str, &[Capability])] = &[
    (ALWAYS, &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, UniformDecoration, Vector16]),
    ("__opencl_c_device_enqueue", &[DeviceEnqueue]),
    ("__opencl_c_ext_fp16_global_atomic_add", &[AtomicFloat16AddEXT, AtomicFloat16MinMaxEXT]),
    ("__opencl_c_ext_fp32_global_atomic_add", &[AtomicFloat32AddEXT, AtomicFloat32MinMaxEXT]),
    ("__opencl_c_ext_fp64_global_atomic_add", &[AtomicFloat64AddEXT, AtomicFloat64MinMaxEXT]),
    ("__opencl_c_generic_address_space", &[GenericPointer]),
    ("__opencl_c_images", &[ImageBasic, Image1D, ImageBuffer, LiteralSampler, Sampled1D, SampledBuffer]),
    ("__opencl_c_pipes", &[Pipes]),
    ("__opencl_c_read_write_images", &[ImageReadWrite]),
    ("__opencl_c_subgroups", &[Groups, SubgroupDispatch]),
    ("__opencl_c_work_group_collective_functions", &[Groups]),
    ("cl_khr_expect_assume", &[ExpectAssumeKHR]),
    ("cl_khr_extended_bit_ops", &[BitInstructions]),
    ("cl_khr_fp16", &[Float16]),
    ("cl_khr_fp64", &[Float64]),
    ("cl_khr_int64_base_atomics", &[Int64Atomics]),
    ("cl_khr_integer_dot_product", &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked]),
    ("cl_khr_kernel_clock", &[ShaderClockKHR]),
    ("cl_khr_subgroup_ballot", &[GroupNonUniform, GroupNonUniformBallot]),
    ("cl_khr_subgroup_clustered_reduce", &[GroupNonUniform, GroupNonUniformClustered]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[GroupNonUniform, GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_non_uniform_vote", &[GroupNonUniform, GroupNonUniformVote]),
    ("cl_khr_subgroup_rotate", &[GroupNonUniform, GroupNonUniformRotateKHR]),
    ("cl_khr_subgroup_shuffle", &[GroupNonUniform, GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", &[GroupNonUniform, GroupNonUniformShuffleRelative]),
];

const EXTENSIONS: &[(&str, &[&CStr])] = &[
    ("__opencl_c_ext_fp16_global_atomic_add", &[c"SPV_EXT_shader_atomic_float16_add"]),
    ("cl_ext_float_atomics", &[c"SPV_EXT_shader_atomic_float_add", c"SPV_EXT_shader_atomic_float_min_max"]),
    ("cl_khr_expect_assume", &[c"SPV_KHR_expect_assume"]),
    ("cl_khr_extended_bit_ops", &[c"SPV_KHR_bit_instructions"]),
    ("cl_khr_integer_dot_product", &[c"SPV_KHR_integer_dot_product"]),
    ("cl_khr_kernel_clock", &[c"SPV_KHR_shader_clock"]),
    ("cl_khr_spirv_linkonce_odr", &[c"SPV_KHR_linkonce_odr"]),
    ("cl_khr_spirv_no_integer_wrap_decoration", &[c"SPV_KHR_no_integer_wrap_decoration"]),
    ("cl_khr_subgroup_rotate", &[c"SPV_KHR_subgroup_rotate"]),
];

const INSTRUCTION_SETS: &[(&str, &[&CStr])] = &[(ALWAYS, &[c"OpenCL.std", c"OpenCL.DebugInfo.100"])];

pub fn capabilities(device: &Device) -> Vec<cl_uint> {
    offered(device, CAPABILITIES).map(|capability| capability as cl_uint).collect()
}

pub fn extensions(device: &Device) -> Vec<*const c_char> {
    offered(device, EXTENSIONS).map(CStr::as_ptr).collect()
}

pub fn instruction_sets(device: &Device) -> Vec<*const c_char> {
    offered(device, INSTRUCTION_SETS).map(CStr::as_ptr).collect()
}

/// Each once.
fn offered<T: Copy + Ord>(device: &Device, table: &[(&str, &[T])]) -> impl Iterator<Item = T> {
    let rows = table.iter().filter(|(feature, _)| device.has(feature));
    rows.flat_map(|(_, entries)| entries.iter().copied()).collect::<std::collections::BTreeSet<_>>().into_iter()
}
