//! What the compiler needs to know of a device.

use serde::{Deserialize, Serialize};

/// The OpenCL C that a device offers. The core derives it from the same tables as the device's queries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Language {
    /// `__OPENCL_VERSION__`, as major and minor version.
    pub opencl_version: (u8, u8),
    /// Every extension (`cl_khr_fp64`) and feature (`__opencl_c_images`) whose macro is defined.
    pub features: Vec<String>,
}

/// What code generation may rely on. A backend fills it in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub isa: Isa,
    pub vendor: Vendor,
    pub sub_group_size: u32,
    /// In the largest work-group.
    pub max_sub_groups: u32,
    /// `None` where the device has no arithmetic of that width.
    pub fp16: Option<FloatTraits>,
    pub fp32: FloatTraits,
    pub fp64: Option<FloatTraits>,
    pub int64_atomics: bool,
    /// The hardware adds floats of 32 and of 64 bits atomically, in global and in local memory.
    pub float_atomic_add: [bool; 2],
    /// The hardware has an instruction for the dot product of four bytes.
    pub dot_product: bool,
}

/// Whose hardware runs the code. It selects tuning, and instructions whose accuracy was measured there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Vendor {
    Nvidia,
    Amd,
    Intel,
    Lavapipe,
    Other,
}

/// What the hardware's arithmetic of one width really does, under the float controls that the compiler asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FloatTraits {
    pub fused_fma: bool,
    pub keeps_denormals: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Isa {
    Vulkan(VulkanTarget),
    /// See [`crate::amdgpu`].
    Amdgpu {
        processor: String,
    },
}

impl Isa {
    pub fn vulkan(&self) -> Option<&VulkanTarget> {
        if let Self::Vulkan(vulkan) = self { Some(vulkan) } else { None }
    }
}

/// Beside these, every Vulkan device has SPIR-V 1.5, the Vulkan memory model with device scope, buffer device
/// addresses, scalar block layout, 8-, 16- and 64-bit integers, and 8- and 16-bit storage in buffers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VulkanTarget {
    pub push_constant_bytes: u32,
    /// `VK_KHR_workgroup_memory_explicit_layout`, with scalar layout and 8- and 16-bit access.
    pub explicit_workgroup_layout: bool,
    pub maximal_reconvergence: bool,
    /// `VK_KHR_shader_float_controls2`.
    pub fast_math_modes: bool,
    /// The driver gets `(x & M) | (y & ~M)` wrong where a condition chooses between that and `x` or `y`.
    pub miscompiles_bit_selects: bool,
    /// The execution modes that may be asked for, for 16, 32 and 64 bits.
    pub float_controls: [FloatControls; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FloatControls {
    pub denorm_preserve: bool,
    pub signed_zero_inf_nan_preserve: bool,
    pub round_to_nearest_even: bool,
}
