// Conversions from and to floating-point types. libclc has those between integers.

#include "rounding.h"

#define LOWEST(I) ((I)-1 < 0 ? (I)((I)1 << (BITS(I) - 1)) : (I)0)
#define HIGHEST(I) ((I)~LOWEST(I))
// The first power of two that I cannot hold.
#define LIMIT(F, I) ((F)(HIGHEST(I) / 2 + 1) * 2)

// Defines convert_TO##N##SUFFIX for every width, from the scalar's value.
#define CONVERT(TO, SUFFIX, FROM, VALUE)                          \
    BUILTIN TO convert_##TO##SUFFIX(FROM x) { return VALUE; }     \
    FOR_VECTORS(CONVERT_VECTOR, TO, SUFFIX, FROM)
#define CONVERT_VECTOR(N, TO, SUFFIX, FROM) \
    BUILTIN TO##N convert_##TO##N##SUFFIX(FROM##N a) { return (TO##N)(LANES(N, LANE_1, convert_##TO##SUFFIX)); }
// The same where the conversion is a cast of the whole vector.
#define CONVERT_CAST(N, TO, SUFFIX, FROM, ROUNDING) \
    BUILTIN TO##N convert_##TO##N##SUFFIX(FROM##N x) { return CAST(TO, N, ROUNDING(x)); }

#define WHOLE
#define WHOLE_rtz
#define WHOLE_rte __builtin_elementwise_rint
#define WHOLE_rtp __builtin_elementwise_ceil
#define WHOLE_rtn __builtin_elementwise_floor

#define SATURATE(I, F)                                                                          \
    HELPER I saturate_##I(F x) {                                                                \
        I inside = x > LOWEST(I) ? (I)x : LOWEST(I) == 0 || x == x ? LOWEST(I) : 0;             \
        return x >= LIMIT(F, I) ? HIGHEST(I) : inside;                                          \
    }
FOR_INTEGERS(SATURATE, float)
FOR_INTEGERS(SATURATE, double)

// WIDE holds every F and every limit.
#define TO_INTEGER(MODE, I, F, WIDE) CONVERT(I, _sat##MODE, F, saturate_##I(WHOLE##MODE((WIDE)x)))
#define TO_INTEGERS(I, ...)                 \
    FOR_MODES(TO_INTEGER, I, half, float)   \
    FOR_MODES(TO_INTEGER, I, float, float)  \
    FOR_MODES(TO_INTEGER, I, double, double) \
    FOR_MODES(HALF_TO_INTEGER, I)
#define HALF_TO_INTEGER(MODE, I) FOR_WIDTHS(CONVERT_CAST, I, MODE, half, WHOLE##MODE)
FOR_INTEGERS(TO_INTEGERS)

#define FROM_INTEGER(I, F)                                                                                   \
    HELPER F to_##F(I x, Mode mode) {                                                                        \
        typedef UNSIGNED(I, ) Magnitude;                                                                     \
        F nearest = x, size = __builtin_elementwise_abs(nearest);                                            \
        if (BITS(I) <= BITS(F) / 2) return nearest;                                                          \
        Magnitude wanted = x < 0 ? -(Magnitude)x : x, got = size < LIMIT(F, Magnitude) ? (Magnitude)size : wanted; \
        int step = step_from_nearest(mode, x < 0, got > wanted || size >= LIMIT(F, Magnitude), got < wanted); \
        return AS(F, AS(SIGNED(F, ), nearest) + step);                                                       \
    }
FOR_INTEGERS(FROM_INTEGER, float)
FOR_INTEGERS(FROM_INTEGER, double)

// An integer that a float cannot hold is far past the largest half.
#define INTEGER_TO_HALF(MODE, I) CONVERT(half, MODE, I, as_half(to_half_bits((float)x, ROUND##MODE)))
#define DIRECTED(MODE, FROM, F) CONVERT(F, MODE, FROM, to_##F(x, ROUND##MODE))
#define FOR_DIRECTED(...) DIRECTED(_rtz, __VA_ARGS__) DIRECTED(_rtp, __VA_ARGS__) DIRECTED(_rtn, __VA_ARGS__)
#define FROM_INTEGERS(I, ...) FOR_MODES(INTEGER_TO_HALF, I) FOR_DIRECTED(I, float) FOR_DIRECTED(I, double)
FOR_INTEGERS(FROM_INTEGERS)
FOR_DIRECTED(double, float)

#define BETWEEN_FLOATS(MODE, ...)                                       \
    CONVERT(half, MODE, float, as_half(to_half_bits(x, ROUND##MODE)))   \
    CONVERT(half, MODE, double, as_half(to_half_bits(x, ROUND##MODE)))  \
    FOR_WIDTHS(CONVERT_CAST, half, MODE, half, WHOLE)                   \
    FOR_WIDTHS(CONVERT_CAST, float, MODE, half, WHOLE)                  \
    FOR_WIDTHS(CONVERT_CAST, double, MODE, half, WHOLE)                 \
    FOR_WIDTHS(CONVERT_CAST, float, MODE, float, WHOLE)                 \
    FOR_WIDTHS(CONVERT_CAST, double, MODE, float, WHOLE)                \
    FOR_WIDTHS(CONVERT_CAST, double, MODE, double, WHOLE)
FOR_MODES(BETWEEN_FLOATS)
