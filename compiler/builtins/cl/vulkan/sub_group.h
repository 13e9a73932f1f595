// Sub-group operations on Vulkan, over the active work-items. Arithmetic is on 32 and 64 bits, and moves on 32.
#pragma once

#define VULKAN_SUB_GROUP 3
#define VULKAN_CLUSTERED 3

typedef enum { REDUCE, INCLUSIVE, EXCLUSIVE } Extent;

PURE uint __trefoil_sub_group_id(void);
PURE uint __trefoil_sub_group_local_id(void);

// Scopes and group operations must stay constants, so two calls may not become one.
#define INSTRUCTION(R, NAME, ...) \
    __attribute__((overloadable, nomerge)) R __spirv_op_GroupNonUniform##NAME(__VA_ARGS__);
INSTRUCTION(bool, Elect, uint scope)
INSTRUCTION(bool, All, uint scope, bool holds)
INSTRUCTION(bool, Any, uint scope, bool holds)
INSTRUCTION(uint4, Ballot, uint scope, bool holds)
INSTRUCTION(uint, BroadcastFirst, uint scope, uint value)
INSTRUCTION(uint, Shuffle, uint scope, uint value, uint lane)
INSTRUCTION(uint, ShuffleXor, uint scope, uint value, uint mask)

HELPER uint device_sub_group_id(void) { return __trefoil_sub_group_id(); }
HELPER uint device_lane(void) { return __trefoil_sub_group_local_id(); }
HELPER bool device_elect(void) { return __spirv_op_GroupNonUniformElect(VULKAN_SUB_GROUP); }
HELPER bool device_all(bool holds) { return __spirv_op_GroupNonUniformAll(VULKAN_SUB_GROUP, holds); }
HELPER bool device_any(bool holds) { return __spirv_op_GroupNonUniformAny(VULKAN_SUB_GROUP, holds); }
HELPER uint4 device_ballot(bool holds) { return __spirv_op_GroupNonUniformBallot(VULKAN_SUB_GROUP, holds); }
HELPER uint device_first(uint value) { return __spirv_op_GroupNonUniformBroadcastFirst(VULKAN_SUB_GROUP, value); }
HELPER uint device_shuffle(uint value, uint lane) {
    return __spirv_op_GroupNonUniformShuffle(VULKAN_SUB_GROUP, value, lane);
}
HELPER uint device_shuffle_xor(uint value, uint mask) {
    return __spirv_op_GroupNonUniformShuffleXor(VULKAN_SUB_GROUP, value, mask);
}

// device_OP(extent, value) and device_clustered_OP(value, size). The extent and the size must be constants.
#define INSTRUCTIONS(T, NAME)                                 \
    INSTRUCTION(T, NAME, uint scope, uint operation, T value) \
    INSTRUCTION(T, NAME, uint scope, uint operation, T value, uint size)
#define COLLECTIVE(T, OP, NAME)                                                                   \
    INSTRUCTIONS(T, NAME)                                                                         \
    HELPER T device_##OP(Extent extent, T value) {                                                \
        return __spirv_op_GroupNonUniform##NAME(VULKAN_SUB_GROUP, extent, value);                 \
    }                                                                                             \
    HELPER T device_clustered_##OP(T value, uint size) {                                          \
        return __spirv_op_GroupNonUniform##NAME(VULKAN_SUB_GROUP, VULKAN_CLUSTERED, value, size); \
    }
#define ARITHMETIC_COLLECTIVES(T, KIND, SIGN)                   \
    COLLECTIVE(T, add, KIND##Add) COLLECTIVE(T, mul, KIND##Mul) \
    COLLECTIVE(T, min, SIGN##Min) COLLECTIVE(T, max, SIGN##Max)
#define INTEGER_COLLECTIVES(T, SIGN)   \
    ARITHMETIC_COLLECTIVES(T, I, SIGN) \
    COLLECTIVE(T, and, BitwiseAnd) COLLECTIVE(T, or, BitwiseOr) COLLECTIVE(T, xor, BitwiseXor)
INTEGER_COLLECTIVES(int, S)
INTEGER_COLLECTIVES(uint, U)
INTEGER_COLLECTIVES(long, S)
INTEGER_COLLECTIVES(ulong, U)
ARITHMETIC_COLLECTIVES(float, F, F)

#include "sub_group_double.h"
