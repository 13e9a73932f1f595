// The floating-point instructions of Vulkan that LLVM has no intrinsic for.
#pragma once

PURE float __spirv_glsl_InverseSqrt(float x);

HELPER float device_rsqrt(float x) { return __spirv_glsl_InverseSqrt(x); }
