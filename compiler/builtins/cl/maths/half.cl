// The maths library in half precision. What is not one instruction is computed in float.

#define T half
#define PRECISION 11
#include "format.h"
#include "generic/parts.h"
#include "generic/forms.h"

#define UNARY(NAME) BUILTIN half NAME(half x) { return NAME((float)x); }
#define BINARY(NAME) BUILTIN half NAME(half x, half y) { return NAME((float)x, (float)y); }
#define COUNTED(NAME) BUILTIN half NAME(half x, int n) { return NAME((float)x, n); }
FOR_UNARY(UNARY)
FOR_BINARY(BINARY)
FOR_COUNTED(COUNTED)

BUILTIN int ilogb(half x) { return ilogb((float)x); }
BUILTIN half __frexp(half x, private int *exponent) { return frexp((float)x, exponent); }
BUILTIN half __lgamma_r(half x, private int *sign) { return lgamma_r((float)x, sign); }
BUILTIN half __remquo(half x, half y, private int *low_bits) { return remquo((float)x, (float)y, low_bits); }
BUILTIN half __sincos(half x, private half *cos_x) {
    float wide;
    half sin_x = sincos((float)x, &wide);
    *cos_x = wide;
    return sin_x;
}

// The optimiser would turn a quotient of two widened halves back into a division of halves.
RAW half __divide(half a, half b) { return (float)a * 2 / ((float)b * 2); }

OVERLOAD float __sum_to_odd(float a, float b);
RAW half __fma(half a, half b, half c) { return __sum_to_odd((float)a * (float)b, (float)c); }

#define WIDE(N, X) CAST(float, N, X)
#define NARROW(N, X) CAST(half, N, X)
#define INSTRUCTION(N, NAME, OPERATION) BUILTIN half##N NAME(half##N x) { return __builtin_elementwise_##OPERATION(x); }
#define INSTRUCTION_2(N, NAME, OPERATION) \
    BUILTIN half##N NAME(half##N x, half##N y) { return __builtin_elementwise_##OPERATION(x, y); }
#define IN_FLOAT(N, NAME) BUILTIN half##N NAME(half##N x) { return NARROW(N, NAME(WIDE(N, x))); }
#define IN_FLOAT_2(N, NAME) \
    BUILTIN half##N NAME(half##N x, half##N y) { return NARROW(N, NAME(WIDE(N, x), WIDE(N, y))); }
#define IN_FLOAT_3(N, NAME)                                         \
    BUILTIN half##N NAME(half##N x, half##N y, half##N z) {         \
        return NARROW(N, NAME(WIDE(N, x), WIDE(N, y), WIDE(N, z))); \
    }

#define LANEWISE(N, ...)                                                                                     \
    INSTRUCTION(N, fabs, abs) INSTRUCTION(N, ceil, ceil) INSTRUCTION(N, floor, floor)                        \
    INSTRUCTION(N, rint, rint) INSTRUCTION(N, trunc, trunc) INSTRUCTION_2(N, copysign, copysign)             \
    INSTRUCTION_2(N, fmax, maxnum) INSTRUCTION_2(N, fmin, minnum)                                            \
    INSTRUCTION_2(N, max, maxnum) INSTRUCTION_2(N, min, minnum)                                              \
    IN_FLOAT(N, round) IN_FLOAT(N, degrees) IN_FLOAT(N, radians) IN_FLOAT(N, sign)                           \
    IN_FLOAT_2(N, fdim) IN_FLOAT_2(N, step)                                                                  \
    IN_FLOAT_3(N, mix) IN_FLOAT_3(N, smoothstep)                                                             \
    BUILTIN half##N clamp(half##N x, half##N low, half##N high) { return fmin(fmax(x, low), high); }         \
    BUILTIN half##N fma(half##N a, half##N b, half##N c) { return __builtin_elementwise_fma(a, b, c); }      \
    BUILTIN half##N mad(half##N a, half##N b, half##N c) { _Pragma("OPENCL FP_CONTRACT ON") return a * b + c; } \
    BUILTIN half##N nan(ushort##N code) { return as_half##N((ushort##N)(code & (ushort)0x1ff | (ushort)0x7e00)); }
FOR_WIDTHS(LANEWISE)

#define SCALAR_SECOND(N, NAME) BUILTIN half##N NAME(half##N x, half y) { return NAME(x, (half##N)y); }
#define WITH_SCALARS(N, ...)                                                                                     \
    SCALAR_SECOND(N, fmax) SCALAR_SECOND(N, fmin) SCALAR_SECOND(N, max) SCALAR_SECOND(N, min)                    \
    BUILTIN half##N clamp(half##N x, half low, half high) { return clamp(x, (half##N)low, (half##N)high); }      \
    BUILTIN half##N mix(half##N x, half##N y, half a) { return mix(x, y, (half##N)a); }                          \
    BUILTIN half##N step(half edge, half##N x) { return step((half##N)edge, x); }                                \
    BUILTIN half##N smoothstep(half from, half to, half##N x) { return smoothstep((half##N)from, (half##N)to, x); }
FOR_VECTORS(WITH_SCALARS)

#define GEOMETRIC(N)                                                                        \
    BUILTIN half dot(half##N a, half##N b) { return dot(WIDE(N, a), WIDE(N, b)); }           \
    BUILTIN half distance(half##N a, half##N b) { return distance(WIDE(N, a), WIDE(N, b)); } \
    BUILTIN half length(half##N v) { return length(WIDE(N, v)); }                            \
    IN_FLOAT(N, normalize)
GEOMETRIC()
GEOMETRIC(2)
GEOMETRIC(3)
GEOMETRIC(4)
IN_FLOAT_2(3, cross)
IN_FLOAT_2(4, cross)
