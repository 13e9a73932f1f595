// Sums and products without rounding error (Dekker, 1971). They hold far from the ends of the range. Part of real.h.
#pragma once

// high + low, where low is the much smaller.
typedef struct {
    T high, low;
} Pair;

// For |a| >= |b|, or a = 0.
HELPER Pair ordered_sum(T a, T b) {
    T sum = a + b;
    return (Pair){sum, b - (sum - a)};
}

HELPER Pair exact_sum(T a, T b) {
    T sum = a + b, from_b = sum - a;
    return (Pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

// Each half has at most half the precision, so that the product of two is exact.
HELPER Pair halves(T x) {
    const Bits unit = (Bits)1 << (PRECISION + 1) / 2;
    T high = from_bits((bits(x) + unit / 2) & -unit);
    return (Pair){high, x - high};
}

HELPER Pair exact_product(T a, T b) {
    T product = a * b;
    if (is_fused()) return (Pair){product, __builtin_elementwise_fma(a, b, -product)};
    Pair x = halves(a), y = halves(b);
    return (Pair){product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

// c - a * b, rounded once where the two nearly cancel.
HELPER T residual(T c, T a, T b) {
    if (is_fused()) return __builtin_elementwise_fma(a, -b, c);
    Pair product = exact_product(a, b);
    return c - product.high - product.low;
}

HELPER Pair times(Pair a, T b) {
    Pair product = exact_product(a.high, b);
    return (Pair){product.high, mul_add(a.low, b, product.low)};
}

HELPER Pair times(Pair a, Pair b) {
    Pair product = times(a, b.high);
    return (Pair){product.high, mul_add(a.high, b.low, product.low)};
}

HELPER Pair plus(Pair a, Pair b) {
    Pair sum = exact_sum(a.high, b.high);
    return (Pair){sum.high, sum.low + (a.low + b.low)};
}

// a + b with its last bit set if it is inexact, so that a second rounding to fewer bits is as good as a single one.
HELPER T sum_to_odd(T a, T b) {
    Pair sum = exact_sum(a, b);
    Bits toward_zero = bits(sum.high) - ((bits(sum.high) ^ bits(sum.low)) >> (BITS(T) - 1));
    return absolute(sum.low) > 0 ? from_bits(toward_zero | 1) : sum.high;
}
