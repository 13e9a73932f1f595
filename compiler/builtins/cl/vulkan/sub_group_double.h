// Reductions and scans of doubles. Where the device flushes denormals and one may have mattered, each work-item
// combines the others' values itself, with the library's exact arithmetic.
#pragma once

HELPER bool flushes_doubles(void) { return !__fact_keeps_denormals64() && !__fact_denorms_are_zero(); }

// Sums of larger numbers, from 2^-959 on, are zero or normal.
HELPER bool is_near_denormal(double x) { return (as_ulong(x) & LONG_MAX) - 1 < (64ul << 52) - 1; }
#define MAY_HAVE_FLUSHED_add(VALUE, RESULT) is_near_denormal(VALUE)
#define MAY_HAVE_FLUSHED_min MAY_HAVE_FLUSHED_add
#define MAY_HAVE_FLUSHED_max MAY_HAVE_FLUSHED_add
// A flushed factor or product leaves zero, or NaN with an infinity.
#define MAY_HAVE_FLUSHED_mul(VALUE, RESULT) !(fabs(RESULT) >= DBL_MIN)

#define EXACT_add(A, B) ((A) + (B))
#define EXACT_mul(A, B) ((A) * (B))
#define EXACT_min fmin
#define EXACT_max fmax

#define DOUBLE_COLLECTIVE(OP, NAME)                                                                        \
    INSTRUCTIONS(double, NAME)                                                                             \
    /* `result` is the device's for the active lanes from `first` to just before `end`. */                 \
    HELPER double corrected_##OP(double result, double value, uint first, uint end) {                      \
        if (!flushes_doubles() || !device_any(MAY_HAVE_FLUSHED_##OP(value, result))) return result;        \
        uint4 active = device_ballot(true);                                                                \
        uint2 words = as_uint2(value);                                                                     \
        bool has_begun = false;                                                                            \
        _Pragma("nounroll") for (uint lane = 0; lane < __fact_sub_group_size(); lane++) {                  \
            uint2 other = (uint2)(device_shuffle(words.x, lane), device_shuffle(words.y, lane));           \
            bool counts = (active[lane / 32] >> lane & 1) & (lane >= first) & (lane < end);                \
            double combined = EXACT_##OP(result, as_double(other));                                        \
            result = !counts ? result : has_begun ? combined : as_double(other);                           \
            has_begun |= counts;                                                                           \
        }                                                                                                  \
        return result;                                                                                     \
    }                                                                                                      \
    HELPER double device_##OP(Extent extent, double value) {                                               \
        double result = __spirv_op_GroupNonUniform##NAME(VULKAN_SUB_GROUP, extent, value);                 \
        uint end = extent == REDUCE ? UINT_MAX : device_lane() + (extent == INCLUSIVE);                    \
        return corrected_##OP(result, value, 0, end);                                                      \
    }                                                                                                      \
    HELPER double device_clustered_##OP(double value, uint size) {                                         \
        double result = __spirv_op_GroupNonUniform##NAME(VULKAN_SUB_GROUP, VULKAN_CLUSTERED, value, size); \
        uint first = device_lane() & -size;                                                                \
        return corrected_##OP(result, value, first, first + size);                                         \
    }
DOUBLE_COLLECTIVE(add, FAdd)
DOUBLE_COLLECTIVE(mul, FMul)
DOUBLE_COLLECTIVE(min, FMin)
DOUBLE_COLLECTIVE(max, FMax)
