// The bits of the floating-point type T, whose significand has PRECISION bits. Nothing here flushes a denormal.
#pragma once

#include "device.h"

typedef PASTE(u, PASTE(SIGNED_, T)) Bits;
typedef PASTE(SIGNED_, T) Int;
#define VECTOR(N) PASTE(T, N)

#define FRACTION (PRECISION - 1)
#define BIAS ((1 << (BITS(T) - PRECISION - 1)) - 1)
#define SIGN_BIT ((Bits)((Bits)1 << (BITS(T) - 1)))
#define SMALLEST_NORMAL_BITS ((Bits)((Bits)1 << FRACTION))
#define ONE_BITS ((Bits)((Bits)BIAS << FRACTION))
#define INFINITY_BITS ((Bits)((Bits)(2 * BIAS + 1) << FRACTION))
#define INFINITE ((T)INFINITY)
#define NOT_A_NUMBER ((T)__builtin_nanf(""))

HELPER Bits bits(T x) { return AS(Bits, x); }
HELPER T from_bits(Bits x) { return AS(T, x); }
HELPER Bits magnitude(T x) { return bits(x) & (Bits)~SIGN_BIT; }

HELPER bool is_negative(T x) { return AS(Int, x) < 0; }
// A double's words are joined first. Lavapipe's LLVM would turn a test of all 64 bits into a comparison that flushes.
HELPER bool is_zero(T x) { return ((uint)magnitude(x) | (uint)((ulong)magnitude(x) >> 32)) == 0; }
HELPER bool is_finite(T x) { return magnitude(x) < INFINITY_BITS; }
HELPER bool is_infinite(T x) { return magnitude(x) == INFINITY_BITS; }
HELPER bool is_nan(T x) { return magnitude(x) > INFINITY_BITS; }
// Neither zero, infinite nor NaN.
HELPER bool is_regular(T x) { return (Bits)(magnitude(x) - 1) < INFINITY_BITS - 1; }

HELPER T absolute(T x) { return __builtin_elementwise_abs(x); }
HELPER T with_sign(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
// -x if `sign` is negative.
HELPER T times_sign(T x, T sign) { return from_bits(bits(x) ^ (bits(sign) & SIGN_BIT)); }

// a * b + c, in whichever of one or two roundings is faster.
HELPER T mul_add(T a, T b, T c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

// Defines every form of `T NAME(T x, R *second)` from `__NAME`, whose pointer is private.
#define TWO_RESULTS(NAME, R) FOR_WRITABLE_SPACES(TWO_RESULTS_IN, NAME, R)
#define TWO_RESULTS_IN(SPACE, NAME, R)          \
    BUILTIN T NAME(T x, SPACE R *second) {      \
        R result;                               \
        T first = __##NAME(x, &result);         \
        *second = result;                       \
        return first;                           \
    }                                           \
    FOR_VECTORS(TWO_VECTORS, SPACE, NAME, R)
#define TWO_VECTORS(N, SPACE, NAME, R)                                \
    BUILTIN VECTOR(N) NAME(VECTOR(N) x, SPACE R##N *second) {         \
        R results[N];                                                 \
        VECTOR(N) first = (VECTOR(N))(LANES(N, TWO_LANES, __##NAME)); \
        *second = (R##N)(LANES(N, ELEMENT, results));                 \
        return first;                                                 \
    }
#define TWO_LANES(I, NAME) NAME(x[I], &results[I])
#define ELEMENT(I, ARRAY) ARRAY[I]

#define VECTORIZE_UNARY(NAME) VECTORIZE_1(T, NAME, T)
#define VECTORIZE_BINARY(NAME) VECTORIZE_2(T, NAME, T, T)
