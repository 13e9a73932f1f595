// Barriers and fences.
#include "vulkan/synchronization.h"

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { device_barrier(flags, scope); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { device_barrier(flags, memory_scope_work_group); }
BUILTIN void barrier(cl_mem_fence_flags flags) { device_barrier(flags, memory_scope_work_group); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { device_sub_group_barrier(flags, scope); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { device_sub_group_barrier(flags, memory_scope_sub_group); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed) device_fence(flags, order, scope);
}

// OpenCL C 1.x has no other way to pass data between groups, and programs use these fences for it, so on global
// memory they reach the whole device.
HELPER void legacy_fence(cl_mem_fence_flags flags, memory_order order) {
    device_fence(flags, order, flags & CLK_GLOBAL_MEM_FENCE ? memory_scope_device : memory_scope_work_group);
}

BUILTIN void mem_fence(cl_mem_fence_flags flags) { legacy_fence(flags, memory_order_acq_rel); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { legacy_fence(flags, memory_order_acquire); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { legacy_fence(flags, memory_order_release); }

BUILTIN cl_mem_fence_flags get_fence(const generic void *pointer) {
    return device_is_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
BUILTIN cl_mem_fence_flags get_fence(generic void *pointer) { return get_fence((const generic void *)pointer); }
