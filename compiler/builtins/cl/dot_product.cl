// cl_khr_integer_dot_product. Four products of bytes cannot overflow 32 bits, so only the accumulation saturates.
#include "vulkan/dot_product.h"

#define DOT(R, SIGNS, A, B)                                                                           \
    BUILTIN R dot(A##4 a, B##4 b) {                                                                   \
        if (__fact_dot_product()) return device_dot_##SIGNS(as_uint(a), as_uint(b));                  \
        return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                                         \
    }                                                                                                 \
    BUILTIN R dot_acc_sat(A##4 a, B##4 b, R sum) { return add_sat(dot(a, b), sum); }                  \
    BUILTIN R dot_4x8packed_##SIGNS##_##R(uint a, uint b) { return dot(as_##A##4(a), as_##B##4(b)); } \
    BUILTIN R dot_acc_sat_4x8packed_##SIGNS##_##R(uint a, uint b, R sum) {                            \
        return dot_acc_sat(as_##A##4(a), as_##B##4(b), sum);                                          \
    }
DOT(uint, uu, uchar, uchar)
DOT(int, ss, char, char)
DOT(int, us, uchar, char)
DOT(int, su, char, uchar)
