// Clocks on Vulkan, which has one for the device and one for each sub-group.
#pragma once

__attribute__((nomerge)) ulong __spirv_op_ReadClockKHR(uint scope);

HELPER ulong device_clock(void) { return __spirv_op_ReadClockKHR(1); }
HELPER ulong device_sub_group_clock(void) { return __spirv_op_ReadClockKHR(3); }
