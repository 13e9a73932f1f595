// cl_khr_kernel_clock.
#include "vulkan/clock.h"

#define CLOCK(SCOPE, READ)                                    \
    BUILTIN ulong clock_read_##SCOPE(void) { return READ(); } \
    BUILTIN uint2 clock_read_hilo_##SCOPE(void) { return as_uint2(READ()); }
CLOCK(device, device_clock)
CLOCK(work_group, device_clock)
CLOCK(sub_group, device_sub_group_clock)
