// The tools of the functions that are written once for float and double.
#pragma once

#include "constants.h"
#include "format.h"

#if PRECISION == 24
#define PICK(SINGLE, DOUBLE) SINGLE
#else
#define PICK(SINGLE, DOUBLE) DOUBLE
#endif

#define EPSILON ((T)PICK(0x1p-24, 0x1p-53))
#define PI ((T)M_PI)
// Piece I of a split constant.
#define PIECE(I, ...) ({ const T pieces[] = {__VA_ARGS__}; pieces[I]; })

HELPER bool is_fused(void) { return PICK(__fact_fused_fma32, __fact_fused_fma64)(); }
HELPER bool has_denormals(void) { return PICK(float_denormals(), true); }
// OpenCL demands denormals, and the device's instructions flush them.
HELPER bool emulates_denormals(void) { return PICK(false, !__fact_keeps_denormals64()); }
// The program accepts the looser bounds of -cl-unsafe-math-optimizations, which exist for single precision only.
HELPER bool is_relaxed(void) { return PICK(__fact_unsafe_math(), false); }
// The device's exponential and logarithm then serve. Lavapipe's are no faster than ours, and just miss those bounds.
HELPER bool uses_native(void) { return is_relaxed() && !__fact_lavapipe(); }

#define POLYNOMIAL(X, ...)                                    \
    ({                                                        \
        const T terms[] = {__VA_ARGS__};                      \
        horner(X, terms, sizeof terms / sizeof terms[0]);     \
    })
HELPER T horner(T x, const private T *terms, int count) {
    T sum = terms[count - 1];
#pragma unroll
    for (int i = count - 2; i >= 0; i--) sum = mul_add(sum, x, terms[i]);
    return sum;
}
// x + x^3 TAIL(x^2).
#define ODD_POLYNOMIAL(X, ...) \
    ({ T odd = (X), square = odd * odd; mul_add(odd * square, POLYNOMIAL(square, __VA_ARGS__), odd); })

// Exponents are worked on in the top 32 bits, since GPUs have no 64-bit integer instructions.
#define TOP_FRACTION (FRACTION - (BITS(T) - 32))
HELPER uint top(T x) { return bits(x) >> (BITS(T) - 32); }
HELPER T from_top(uint x) { return from_bits((Bits)x << (BITS(T) - 32)); }
HELPER int exponent_field(T x) { return top(x) >> TOP_FRACTION & (2 * BIAS + 1); }
// For n in the normal range.
HELPER T power_of_two(int n) { return from_top((uint)(n + BIAS) << TOP_FRACTION); }
// x * 2^n, where that and x are both normal.
HELPER T add_exponent(T x, int n) { return from_bits(bits(x) + bits(from_top((uint)n << TOP_FRACTION))); }
// Whether 2^low <= x < 2^high.
HELPER bool is_within(T x, int low, int high) {
    return top(x) - ((uint)(low + BIAS) << TOP_FRACTION) < (uint)(high - low) << TOP_FRACTION;
}
// The same of |x|.
HELPER bool is_sized_within(T x, int low, int high) {
    return top(x) * 2 - ((uint)(low + BIAS) << (TOP_FRACTION + 1)) < (uint)(high - low) << (TOP_FRACTION + 1);
}
HELPER bool is_positive_normal(T x) { return is_within(x, 1 - BIAS, BIAS + 1); }
HELPER bool counts_as_zero(T x) { return has_denormals() ? is_zero(x) : exponent_field(x) == 0; }

// A denormal's multiple by 2^LIFT, without an operation on a denormal. A zero loses its sign.
#define LIFT (BIAS - 1)
HELPER T lift_denormal(T x) { return from_bits(bits(x) | ONE_BITS) - with_sign(1, x); }

// mantissa * 2^exponent.
typedef struct {
    T mantissa;
    int exponent;
} Scaled;

// The mantissa's magnitude is in [1, 2). Zero gets an exponent below all others, and infinity and NaN one above.
HELPER Scaled split(T x) {
    bool is_small = exponent_field(x) == 0;
    T normal = is_small ? lift_denormal(x) : x;
    int exponent = exponent_field(normal) - BIAS - (is_small ? LIFT : 0);
    return (Scaled){from_bits(bits(normal) & ~INFINITY_BITS | ONE_BITS), exponent};
}

// x * 2^n rounded once, for a normal x. `rest` has the sign of what an earlier rounding took from x.
OVERLOAD T __scale_exactly(T x, T rest, int n);

// x * 2^n, for x near 1 and n up to twice the range of exponents. A NaN stays one.
HELPER T scale(T x, int n) {
    if (emulates_denormals() && RARELY(n < 10 - BIAS && x == x)) return __scale_exactly(x, 0, n);
    return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}

// An integer in both forms.
typedef struct {
    T real;
    int integer;
} Whole;

// The integer nearest to a * b, below 2^22. The sum's rounding finds it faster than GPUs round and convert.
HELPER Whole nearest_product(T a, T b) {
    const T shifter = PICK(0x1.8p23f, 0x1.8p52);
    T shifted = mul_add(a, b, shifter);
    return (Whole){shifted - shifter, (int)(bits(shifted) - bits(shifter))};
}

// A NaN passes through.
HELPER T bounded(T x, T low, T high) { return x < low ? low : x > high ? high : x; }

#include "pair.h"

// How many bits of the rough results below are right, at least.
#define ROUGH_BITS PICK(21, 37)

// A double's first guesses come from a float that holds its top word's digits. GPUs convert slower than they shift.
HELPER float narrow(uint digits) { return as_float((digits << (23 - TOP_FRACTION)) + as_uint(1.0f)); }
HELPER T widen(float x, uint lowering) {
    return from_top((as_uint(x) >> (23 - TOP_FRACTION)) + ((BIAS - 127) << TOP_FRACTION) - lowering);
}

// 1 / x, where both are far from the ends of the range.
HELPER T rough_reciprocal(T x) {
    if (PRECISION == 24 || divides_exactly()) return 1 / x;
    uint digits = top(x) % (1 << TOP_FRACTION);
    T guess = widen(guess_reciprocal(narrow(digits)), top(x) - digits - top((T)1));
    return mul_add(mul_add(-x, guess, 1), guess, guess);
}

// a / b to about half an ulp, where b and the result are far from the ends of the range.
HELPER T quotient(T a, T b) {
    if (divides_exactly()) return a / b;
    T reciprocal = rough_reciprocal(b), first = a * reciprocal;
    return mul_add(residual(a, first, b), reciprocal, first);
}

// The same, to 2.5 ulp.
HELPER T rough_quotient(T a, T b) { return PICK(a / b, quotient(a, b)); }

// 1 / sqrt(x) for a positive normal x: to 2 ulp in float, and to 19 bits in double.
HELPER T guess_rsqrt(T x) {
    if (PRECISION == 24) return device_rsqrt(x);
    uint unbiased = top(x) - top((T)1), digits = unbiased % (2 << TOP_FRACTION);
    return widen(device_rsqrt(narrow(digits)), (int)(unbiased - digits) >> 1);
}

// One step of Newton's method from a rough result: it is nearly value + error * slope.
typedef struct {
    T value, error, slope;
} Step;

// For a positive x far above the denormals.
HELPER Step root_step(T x) {
    T inverse = guess_rsqrt(x), value = x * inverse, slope = inverse / 2;
    if (PRECISION > 24) {
        T error = mul_add(value, -slope, 0.5f);
        value = mul_add(value, error, value);
        slope = mul_add(slope, error, slope);
    }
    return (Step){value, residual(x, value, value), slope};
}

// The square root of such a number, to about half an ulp.
HELPER T root(T x) {
    if (divides_exactly()) return __builtin_elementwise_sqrt(x);
    Step step = root_step(x);
    return mul_add(step.error, step.slope, step.value);
}
