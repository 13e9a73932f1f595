// Dot products of four packed bytes on Vulkan, where __fact_dot_product() holds.
#pragma once

#define VULKAN_PACKED_4X8 0

PURE uint __spirv_op_UDot(uint a, uint b, uint format);
PURE int __spirv_op_SDot(uint a, uint b, uint format);
PURE int __spirv_op_SUDot(uint a, uint b, uint format);

HELPER uint device_dot_uu(uint a, uint b) { return __spirv_op_UDot(a, b, VULKAN_PACKED_4X8); }
HELPER int device_dot_ss(uint a, uint b) { return __spirv_op_SDot(a, b, VULKAN_PACKED_4X8); }
HELPER int device_dot_su(uint a, uint b) { return __spirv_op_SUDot(a, b, VULKAN_PACKED_4X8); }
HELPER int device_dot_us(uint a, uint b) { return device_dot_su(b, a); }
