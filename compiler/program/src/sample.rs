//! Made-up devices, for compiling where no driver has described one.

use clap::ValueEnum;
use trefoil_protocol::*;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Device {
    Nvidia,
    Lavapipe,
    Gfx1100,
    Gfx1201,
}

const FEATURES: &str = "cl_khr_fp16 cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups \
    __opencl_c_fp64 __opencl_c_int64 __opencl_c_images __opencl_c_3d_image_writes __opencl_c_read_write_images \
    __opencl_c_generic_address_space __opencl_c_program_scope_global_variables __opencl_c_subgroups \
    __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device \
    __opencl_c_atomic_scope_all_devices __opencl_c_work_group_collective_functions __opencl_c_pipes \
    __opencl_c_device_enqueue";

pub fn target(device: Device) -> Target {
    let is_gpu = match device {
        Device::Nvidia => true,
        Device::Lavapipe => false,
        Device::Gfx1100 => return amdgpu::target("gfx1100"),
        Device::Gfx1201 => return amdgpu::target("gfx1201"),
    };
    let floats = FloatTraits { fused_fma: is_gpu, keeps_denormals: true };
    let controls = FloatControls { signed_zero_inf_nan_preserve: true, ..FloatControls::default() };
    Target {
        isa: Isa::Vulkan(VulkanTarget {
            push_constant_bytes: 256,
            explicit_workgroup_layout: is_gpu,
            maximal_reconvergence: is_gpu,
            fast_math_modes: false,
            miscompiles_bit_selects: false,
            float_controls: [controls; 3],
        }),
        vendor: if is_gpu { Vendor::Nvidia } else { Vendor::Lavapipe },
        sub_group_size: if is_gpu { 32 } else { 8 },
        max_sub_groups: if is_gpu { 32 } else { 128 },
        fp16: Some(floats),
        fp32: FloatTraits { keeps_denormals: false, ..floats },
        fp64: Some(floats),
        int64_atomics: true,
        float_atomic_add: [true, is_gpu],
        dot_product: is_gpu,
    }
}

/// A build of this source or SPIR-V for a device that has everything.
pub fn build_request(bytes: Vec<u8>) -> BuildRequest {
    let input = match bytes.starts_with(&0x0723_0203u32.to_le_bytes()) {
        true => BuildInput::Spirv { bytes: bytes.into(), constants: Vec::new() },
        false => BuildInput::Source { text: bytes.into(), headers: Vec::new(), directory: ".".into() },
    };
    let language = Language { opencl_version: (3, 0), features: FEATURES.split(' ').map(Into::into).collect() };
    let (output, options) = (ModuleKind::Executable, Options::default());
    BuildRequest { input, output, options, language, target: target(Device::Nvidia) }
}
