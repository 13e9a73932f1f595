// The functions that trade accuracy for speed: native_, half_ and fast_.

#include "device.h"

#define UNARY(NAME, VALUE) RAW float NAME(float x) { return VALUE; } VECTORIZE_1(float, NAME, float)
#define BINARY(NAME, VALUE) RAW float NAME(float x, float y) { return VALUE; } VECTORIZE_2(float, NAME, float, float)

UNARY(native_cos, __builtin_elementwise_cos(x))
UNARY(native_exp, device_exp2(x * M_LOG2E_F))
UNARY(native_exp10, device_exp2(x * (float)(M_LN10 / M_LN2)))
UNARY(native_exp2, device_exp2(x))
UNARY(native_log, device_log2(x) * M_LN2_F)
UNARY(native_log10, device_log2(x) * (float)(M_LN2 / M_LN10))
UNARY(native_log2, device_log2(x))
UNARY(native_recip, 1 / x)
UNARY(native_rsqrt, device_rsqrt(x))
UNARY(native_sin, __builtin_elementwise_sin(x))
UNARY(native_sqrt, __builtin_elementwise_sqrt(x))
UNARY(native_tan, __builtin_elementwise_sin(x) / __builtin_elementwise_cos(x))
BINARY(native_divide, x / y)
BINARY(native_powr, device_exp2(y * device_log2(x)))

// These must keep a relative error of 8192 ulp and all special values. Vulkan's sine, cosine and logarithm bound only
// the absolute error, so their full versions serve.
OVERLOAD float __divide(float a, float b);
UNARY(half_cos, cos(x))
UNARY(half_exp, has_accurate_units() ? native_exp(x) : exp(x))
UNARY(half_exp10, has_accurate_units() ? native_exp10(x) : exp10(x))
UNARY(half_exp2, exp2(x))
UNARY(half_log, log(x))
UNARY(half_log10, log10(x))
UNARY(half_log2, log2(x))
UNARY(half_recip, half_divide(1.0f, x))
UNARY(half_rsqrt, rsqrt(x))
UNARY(half_sin, sin(x))
UNARY(half_sqrt, sqrt(x))
UNARY(half_tan, tan(x))
BINARY(half_divide, divides_exactly() ? x / y : __divide(x, y))
BINARY(half_powr, powr(x, y))

#define FAST_NORMALIZE(N)                                            \
    RAW float##N fast_normalize(float##N v) {                        \
        float squares = dot(v, v);                                   \
        return v * (squares < FLT_MIN ? 1 : device_rsqrt(squares));  \
    }
FAST_NORMALIZE(2)
FAST_NORMALIZE(3)
FAST_NORMALIZE(4)
