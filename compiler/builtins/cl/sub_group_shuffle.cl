// Moves between the work-items of a sub-group: broadcasts, shuffles and rotations. They move bits, 32 at a time.
#include "vulkan/sub_group.h"

#define MOVE(T, NAME, MOVE_WORD, ...)                                                                      \
    BUILTIN T NAME(T value __VA_OPT__(, uint __VA_ARGS__)) {                                               \
        ulong bits = AS(UNSIGNED(T, ), value);                                                             \
        ulong moved = MOVE_WORD((uint)bits __VA_OPT__(, __VA_ARGS__));                                     \
        if (sizeof(T) == 8) moved |= (ulong)MOVE_WORD((uint)(bits >> 32) __VA_OPT__(, __VA_ARGS__)) << 32; \
        return AS(T, (UNSIGNED(T, ))moved);                                                                \
    }

// The lane that is `delta` further on in this work-item's cluster, whose size is a power of two.
HELPER uint rotated(int delta, uint size) {
    uint lane = get_sub_group_local_id();
    return (lane & -size) | ((lane + delta) & (size - 1));
}

#define MOVES(T, ...)                                                                                        \
    MOVE(T, sub_group_shuffle, device_shuffle, lane)                                                         \
    MOVE(T, sub_group_shuffle_xor, device_shuffle_xor, mask)                                                 \
    MOVE(T, sub_group_broadcast_first, device_first)                                                         \
    BUILTIN T sub_group_broadcast(T value, uint lane) { return sub_group_shuffle(value, lane); }             \
    BUILTIN T sub_group_non_uniform_broadcast(T value, uint lane) { return sub_group_shuffle(value, lane); } \
    BUILTIN T sub_group_shuffle_up(T value, uint delta) { return sub_group_rotate(value, (int)-delta); }     \
    BUILTIN T sub_group_shuffle_down(T value, uint delta) { return sub_group_rotate(value, (int)delta); }    \
    BUILTIN T sub_group_rotate(T value, int delta) {                                                         \
        return sub_group_shuffle(value, rotated(delta, __fact_sub_group_size()));                            \
    }                                                                                                        \
    BUILTIN T sub_group_clustered_rotate(T value, int delta, uint size) {                                    \
        return sub_group_shuffle(value, rotated(delta, size));                                               \
    }
FOR_SCALARS(MOVES)

#define SHUFFLED(I, ...) sub_group_shuffle(value[I], lane)
#define BROADCASTS(N, T)                                                                           \
    BUILTIN T##N sub_group_broadcast(T##N value, uint lane) { return (T##N)(LANES(N, SHUFFLED)); } \
    BUILTIN T##N sub_group_non_uniform_broadcast(T##N value, uint lane) { return sub_group_broadcast(value, lane); }
FOR_SCALARS(ALL_VECTORS, BROADCASTS)
