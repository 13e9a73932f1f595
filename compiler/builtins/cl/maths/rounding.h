// Conversions to a floating-point type in each rounding mode. They round to the nearest, and step from there.
#pragma once

#include "device.h"

typedef enum { ROUND, ROUND_rte = ROUND, ROUND_rtz, ROUND_rtp, ROUND_rtn } Mode;

// M(SUFFIX, ...) for each rounding mode, the default one first.
#define FOR_MODES(M, ...) \
    M(, __VA_ARGS__) M(_rte, __VA_ARGS__) M(_rtz, __VA_ARGS__) M(_rtp, __VA_ARGS__) M(_rtn, __VA_ARGS__)

// What to add to the bits of the nearest value, given how its magnitude compares with the exact one.
HELPER int step_from_nearest(Mode mode, bool is_negative, bool is_larger, bool is_smaller) {
    return mode == ROUND ? 0 : mode == (is_negative ? ROUND_rtn : ROUND_rtp) ? is_smaller : -is_larger;
}

// The same where both are floating-point. Bits are compared, so that denormals count.
#define STEP_BETWEEN(T, ...)                                                                               \
    HELPER int step_between(Mode mode, T nearest, T exact) {                                               \
        UNSIGNED(T, ) got = AS(UNSIGNED(T, ), nearest) << 1, wanted = AS(UNSIGNED(T, ), exact) << 1;       \
        return exact != exact ? 0 : step_from_nearest(mode, AS(SIGNED(T, ), exact) < 0, got > wanted, got < wanted); \
    }
STEP_BETWEEN(float)
STEP_BETWEEN(double)

// vload_half and vstore_half must keep denormals, and must work without arithmetic on halves.
HELPER bool converts_halves(void) { return __fact_fp16() && __fact_keeps_denormals16(); }

#define HALF_REBIAS ((127 - 15) << 23)

HELPER float from_half_bits(ushort bits) {
    if (converts_halves()) return as_half(bits);
    uint shifted = (bits & 0x7fff) << 13, field = bits & 0x7c00;
    float denormal = as_float(shifted + HALF_REBIAS + (1 << 23)) - 0x1p-14f;
    uint magnitude = field == 0 ? as_uint(denormal) : shifted + (field == 0x7c00 ? 2 * HALF_REBIAS : HALF_REBIAS);
    return as_float(magnitude | (uint)(bits & 0x8000) << 16);
}

HELPER ushort nearest_half_bits(float x) {
    if (converts_halves()) return as_ushort((half)x);
    float a = __builtin_elementwise_abs(x);
    uint normal = (as_uint(a) - HALF_REBIAS + 0xfff + (as_uint(a) >> 13 & 1)) >> 13;
    // The last bit of a float in [1/2, 1) is worth the smallest half.
    uint denormal = as_uint(a + 0.5f) - as_uint(0.5f);
    return (a < 0x1p-14f ? denormal : a < 0x1p16f ? normal : a == a ? 0x7c00 : 0x7e00) | as_uint(x) >> 16 & 0x8000;
}

HELPER ushort to_half_bits(float x, Mode mode) {
    ushort nearest = nearest_half_bits(x);
    return nearest + step_between(mode, from_half_bits(nearest), x);
}

HELPER float to_float(double x, Mode mode) {
    float nearest = x;
    float stepped = as_float(as_uint(nearest) + step_between(mode, (double)nearest, x));
    double size = __builtin_elementwise_abs(x);
    if (mode == ROUND || float_denormals() || !(size < FLT_MIN)) return stepped;
    // A flushed result is no neighbour to step from. Only what rounds up to the smallest normal float is left.
    bool is_negative = as_long(x) < 0;
    bool is_normal = size > 0x1.fffffcp-127 && step_from_nearest(mode, is_negative, false, true);
    return as_float((is_normal ? as_uint(FLT_MIN) : 0) | (uint)is_negative << 31);
}

// Goes through a float that is rounded to odd, which the second rounding treats as it would the double.
HELPER ushort to_half_bits(double x, Mode mode) {
    float nearest = x;
    uint toward_zero = as_uint(nearest) + step_between(ROUND_rtz, (double)nearest, x);
    return to_half_bits(as_float(toward_zero | (as_ulong((double)nearest) != as_ulong(x))), mode);
}
