// Barriers and fences on Vulkan.
#pragma once

void __trefoil_barrier(uint flags, uint scope);
void __trefoil_sub_group_barrier(uint flags, uint scope);
void __trefoil_fence(uint flags, uint order, uint scope);
PURE uint __trefoil_space_of(const generic void *pointer);

HELPER void device_barrier(cl_mem_fence_flags flags, memory_scope scope) { __trefoil_barrier(flags, scope); }

HELPER void device_sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    __trefoil_sub_group_barrier(flags, scope);
}

HELPER void device_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    __trefoil_fence(flags, order, scope);
}

HELPER bool device_is_local(const generic void *pointer) { return __trefoil_space_of(pointer) == 3; }
