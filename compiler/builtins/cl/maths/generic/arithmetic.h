// Division, roots and fma, which Vulkan's instructions need not get right.

RAW T __scale_exactly(T x, T rest, int n) {
    int field = exponent_field(x) + n;
    // Two more bits make room for the rest.
    Bits significand = (bits(x) & (SMALLEST_NORMAL_BITS - 1) | SMALLEST_NORMAL_BITS) << 2;
    significand += rest == 0 ? 0 : is_negative(rest) == is_negative(x) ? 1 : -1;
    uint shift = 2 + __builtin_elementwise_min((uint)(1 - field), (uint)PRECISION + 1);
    Bits denormal = (significand + ((Bits)1 << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
    return with_sign(field > 2 * BIAS ? INFINITE : field > 0 ? add_exponent(x, n) : from_bits(denormal), x);
}

// Stands for x in an operation whose result depends only on x's sign and class.
HELPER T representative(T x) { return is_regular(x) ? with_sign(1, x) : x; }

// The nearest quotient, and a - that * b. Of a close quotient and its neighbour, the nearer leaves the smaller residual.
HELPER Pair nearest_quotient(T a, T b) {
    T close = quotient(a, b), rest = residual(a, close, b);
    if (divides_exactly()) return (Pair){close, rest};
    T other = from_bits(bits(close) + (is_negative(rest) == is_negative(a) ? 1 : -1));
    T other_rest = residual(a, other, b);
    return absolute(other_rest) < absolute(rest) ? (Pair){other, other_rest} : (Pair){close, rest};
}

HELPER T divide_anywhere(T a, T b) {
    Scaled x = split(a), y = split(b);
    Pair ratio = nearest_quotient(x.mantissa, y.mantissa);
    T regular = __scale_exactly(ratio.high, times_sign(ratio.low, b), x.exponent - y.exponent);
    T inverse = is_nan(b) ? b : with_sign(is_zero(b) ? INFINITE : is_infinite(b) ? 0 : 1, b);
    return is_regular(a) && is_regular(b) ? regular : representative(a) * inverse;
}

HELPER T divide_exactly(T a, T b) {
    const int limit = (BIAS - 2 * PRECISION) / 2;
    T result = nearest_quotient(a, b).high;
    if (RARELY(!is_within(absolute(a), -limit, limit) | !is_within(absolute(b), -limit, limit))) {
        // Zero is too common a dividend for the long way.
        result = is_zero(a) && is_regular(b) ? times_sign(a, b) : divide_anywhere(a, b);
    }
    return result;
}

HELPER bool rounds_correctly(void) { return PICK(__fact_correctly_rounded_divide_sqrt(), true); }

RAW T __divide(T a, T b) {
    if (rounds_correctly()) return divide_exactly(a, b);
    // Vulkan's bound holds only for divisors whose reciprocal is normal.
    T factor = absolute(b) > 0x1p126f ? 0.25f : has_denormals() && absolute(b) < 0x1p-126f ? 0x1p24f : 1;
    return a * factor / (b * factor);
}

// With an even exponent, and a mantissa in [1, 4).
HELPER Scaled split_evenly(T x) {
    Scaled parts = split(x);
    return (Scaled){add_exponent(parts.mantissa, parts.exponent & 1), parts.exponent & -2};
}

HELPER bool roots_exactly(void) { return divides_exactly() && !emulates_denormals(); }

RAW T sqrt(T x) {
    if (roots_exactly() || (!rounds_correctly() && has_accurate_units())) return __builtin_elementwise_sqrt(x);
    Scaled parts = split_evenly(x);
    T square = parts.mantissa, result = root(square);
    if (rounds_correctly() && !divides_exactly()) {
        // Tuckerman's test: the root is the nearest if its products with its two neighbours enclose the square.
        T above = from_bits(bits(result) + 1), below = from_bits(bits(result) - 1);
        result = residual(square, result, above) > 0 ? above : residual(square, result, below) <= 0 ? below : result;
    }
    T special = is_negative(x) && !is_zero(x) ? NOT_A_NUMBER : x;
    return bits(x) - 1 < INFINITY_BITS - 1 ? add_exponent(result, parts.exponent >> 1) : special;
}

RAW T rsqrt(T x) {
    if (roots_exactly()) return 1 / __builtin_elementwise_sqrt(x);
    if (PRECISION == 24 && has_accurate_units()) return device_rsqrt(x);
    Scaled parts = split_evenly(x);
    T square = parts.mantissa, result = widen(device_rsqrt(narrow(square)));
    if (PRECISION > 24) {
        T error = mul_add(-square * result, result, 1);
        result = mul_add(result * error, mul_add(error, 0.375f, 0.5f), result);
    }
    T special = is_zero(x) ? with_sign(INFINITE, x) : x == INFINITE ? 0 : NOT_A_NUMBER;
    return bits(x) - 1 < INFINITY_BITS - 1 ? add_exponent(result, -(parts.exponent >> 1)) : special;
}

// a * b + c rounded once, and what that left out (Boldo and Melquiond, 2008).
HELPER Pair fma_in_range(T a, T b, T c) {
    if (is_fused()) {
        T result = __builtin_elementwise_fma(a, b, c);
        Pair product = exact_product(a, b), sum = exact_sum(product.high, c);
        return (Pair){result, sum.high - result + sum_to_odd(sum.low, product.low)};
    }
    Pair product = exact_product(a, b), sum = exact_sum(product.high, c);
    return exact_sum(sum.high, sum_to_odd(sum.low, product.low));
}

HELPER T fma_anywhere(T a, T b, T c) {
    Scaled x = split(a), y = split(b), z = split(c);
    int exponent = x.exponent + y.exponent, gap = z.exponent - exponent;
    // A far smaller addend only breaks ties, and a far smaller product does nothing.
    T addend = is_zero(c) ? 0 : add_exponent(z.mantissa, __builtin_elementwise_max(gap, -3 * PRECISION));
    Pair sum = fma_in_range(x.mantissa, y.mantissa, addend);
    T regular = sum.high == 0 ? 0 : __scale_exactly(sum.high, sum.low, exponent);
    if (is_regular(a) && is_regular(b)) return !is_finite(c) || (gap > PRECISION + 3 && !is_zero(c)) ? c : regular;
    T product = representative(a) * representative(b);
    return is_zero(product) && !is_zero(c) ? c : product + c;
}

// The next narrower type's products are exact in T, so this gives its fma.
RAW T __sum_to_odd(T a, T b) { return sum_to_odd(a, b); }
OVERLOAD double __sum_to_odd(double a, double b);

RAW T __fma(T a, T b, T c) {
    if (PRECISION == 24 && __fact_fp64()) return __sum_to_odd((double)a * b, (double)c);
    const int limit = (BIAS - 2 * PRECISION) / 2;
    T result = fma_in_range(a, b, c).high;
    bool is_moderate = is_within(absolute(a), -limit, limit) & is_within(absolute(b), -limit, limit);
    if (RARELY(!is_moderate | !(is_zero(c) | is_within(absolute(c), -2 * limit, 2 * limit)))) {
        result = fma_anywhere(a, b, c);
    }
    return result;
}
