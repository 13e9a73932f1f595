// Sub-group reductions and scans. Narrow types are widened to 32 bits.
#include "vulkan/sub_group.h"

// Each size of cluster has its own instruction. Inlining leaves one.
#define CLUSTER(SIZE, OP) \
    if (size == SIZE && SIZE < __fact_sub_group_size()) return device_clustered_##OP(value, SIZE);
#define CLUSTERED(T, OP)                                                                             \
    BUILTIN T sub_group_clustered_reduce_##OP(T value, uint size) {                                  \
        if (size == 1) return value;                                                                 \
        CLUSTER(2, OP) CLUSTER(4, OP) CLUSTER(8, OP) CLUSTER(16, OP) CLUSTER(32, OP) CLUSTER(64, OP) \
        return device_##OP(REDUCE, value);                                                           \
    }
#define WIDENED_CLUSTERED(T, OP, WIDE)                              \
    BUILTIN T sub_group_clustered_reduce_##OP(T value, uint size) { \
        return sub_group_clustered_reduce_##OP((WIDE)value, size);  \
    }

// NARROW brings the wide type's identity to that of T.
#define SCANS(PREFIX, T, OP, WIDE, NARROW)                                                         \
    BUILTIN T PREFIX##reduce_##OP(T value) { return device_##OP(REDUCE, (WIDE)value); }            \
    BUILTIN T PREFIX##scan_inclusive_##OP(T value) { return device_##OP(INCLUSIVE, (WIDE)value); } \
    BUILTIN T PREFIX##scan_exclusive_##OP(T value) { return NARROW(device_##OP(EXCLUSIVE, (WIDE)value)); }

#define ARITHMETIC(T, WIDE, SATURATE)                     \
    SCANS(sub_group_, T, add, WIDE, )                     \
    SCANS(sub_group_, T, min, WIDE, SATURATE)             \
    SCANS(sub_group_, T, max, WIDE, SATURATE)             \
    SCANS(sub_group_non_uniform_, T, add, WIDE, )         \
    SCANS(sub_group_non_uniform_, T, mul, WIDE, )         \
    SCANS(sub_group_non_uniform_, T, min, WIDE, SATURATE) \
    SCANS(sub_group_non_uniform_, T, max, WIDE, SATURATE)
#define BITWISE(T, WIDE)                          \
    SCANS(sub_group_non_uniform_, T, and, WIDE, ) \
    SCANS(sub_group_non_uniform_, T, or, WIDE, )  \
    SCANS(sub_group_non_uniform_, T, xor, WIDE, )

#define FOR_ARITHMETIC(M, T, ...)                                             \
    M(T, add __VA_OPT__(, ) __VA_ARGS__) M(T, mul __VA_OPT__(, ) __VA_ARGS__) \
    M(T, min __VA_OPT__(, ) __VA_ARGS__) M(T, max __VA_OPT__(, ) __VA_ARGS__)
#define FOR_BITWISE(M, T, ...) \
    M(T, and __VA_OPT__(, ) __VA_ARGS__) M(T, or __VA_OPT__(, ) __VA_ARGS__) M(T, xor __VA_OPT__(, ) __VA_ARGS__)

#define FLOAT(T) ARITHMETIC(T, T, ) FOR_ARITHMETIC(CLUSTERED, T)
#define INTEGER(T) FLOAT(T) BITWISE(T, T) FOR_BITWISE(CLUSTERED, T)
#define NARROW_INTEGER(T, WIDE)                             \
    ARITHMETIC(T, WIDE, convert_##T##_sat) BITWISE(T, WIDE) \
    FOR_ARITHMETIC(WIDENED_CLUSTERED, T, WIDE) FOR_BITWISE(WIDENED_CLUSTERED, T, WIDE)

INTEGER(int)
INTEGER(uint)
INTEGER(long)
INTEGER(ulong)
NARROW_INTEGER(char, int)
NARROW_INTEGER(uchar, uint)
NARROW_INTEGER(short, int)
NARROW_INTEGER(ushort, uint)
FLOAT(float)
FLOAT(double)
ARITHMETIC(half, float, )
FOR_ARITHMETIC(WIDENED_CLUSTERED, half, float)

#define LOGICAL_SCAN(NAME, EXTENT, OP)                                       \
    BUILTIN int sub_group_non_uniform_##NAME##_logical_##OP(int predicate) { \
        return device_##OP(EXTENT, predicate != 0) & 1;                      \
    }
#define LOGICAL(T, OP)                                                              \
    LOGICAL_SCAN(reduce, REDUCE, OP)                                                \
    LOGICAL_SCAN(scan_inclusive, INCLUSIVE, OP)                                     \
    LOGICAL_SCAN(scan_exclusive, EXCLUSIVE, OP)                                     \
    BUILTIN int sub_group_clustered_reduce_logical_##OP(int predicate, uint size) { \
        return sub_group_clustered_reduce_##OP(predicate != 0, size);               \
    }
FOR_BITWISE(LOGICAL, int)
