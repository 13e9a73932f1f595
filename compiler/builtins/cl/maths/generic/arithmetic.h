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

// The nearest quotient, and a - that * b. Of two neighbours, the nearer leaves the smaller residual.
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

// Takes a step twice, too short and too long. If both round to the same number, that is the nearest (Ziv's test).
// They differ for about one input in 100,000.
HELPER T take_step(Step step, private bool *is_nearest) {
    const T margin = (T)1 / (1ul << (ROUGH_BITS - 1));
    T result = mul_add(step.error, step.slope * (1 - margin), step.value);
    *is_nearest = result == mul_add(step.error, step.slope * (1 + margin), step.value);
    return result;
}

// Products and quotients of two numbers within 2^±MODERATE, and their rounding errors, are normal.
#define MODERATE ((BIAS - 2 * PRECISION) / 2)
HELPER bool is_moderate(T x) { return is_sized_within(x, -MODERATE, MODERATE); }

HELPER T divide_exactly(T a, T b) {
    bool is_nearest = true;
    T reciprocal = rough_reciprocal(b), first = a * reciprocal;
    T result = divides_exactly() ? a / b : take_step((Step){first, residual(a, first, b), reciprocal}, &is_nearest);
    if (RARELY(!is_nearest | !is_moderate(a) | !is_moderate(b))) {
        // Zero is too common a dividend for the long way.
        result = times_sign(a, b);
        if (RARELY(!is_zero(a) | !is_regular(b))) result = divide_anywhere(a, b);
    }
    return result;
}

HELPER bool rounds_correctly(void) { return PICK(__fact_correctly_rounded_divide_sqrt(), true); }

RAW T __divide(T a, T b) {
    if (rounds_correctly()) return divide_exactly(a, b);
    // Vulkan's bound holds only for normal divisors with normal reciprocals. The factor is about b^(-1/4), so it takes
    // the dividend out of the range only if the quotient is.
    T factor = as_float(((~as_uint((float)b) & 0x7e000000) >> 2) + (95 << 23));
    return a * factor / (b * factor);
}

// With an even exponent, and a mantissa in [1, 4).
HELPER Scaled split_evenly(T x) {
    Scaled parts = split(x);
    return (Scaled){add_exponent(parts.mantissa, parts.exponent & 1), parts.exponent & -2};
}

HELPER bool roots_exactly(void) { return divides_exactly() && !emulates_denormals(); }

HELPER bool is_positive_regular(T x) { return bits(x) - 1 < INFINITY_BITS - 1; }

HELPER T sqrt_anywhere(T x) {
    Scaled parts = split_evenly(x);
    T square = parts.mantissa, result = root(square);
    if (!divides_exactly()) {
        // Tuckerman's test: the root is the nearest if its products with its two neighbours enclose the square.
        T above = from_bits(bits(result) + 1), below = from_bits(bits(result) - 1);
        result = residual(square, result, above) > 0 ? above : residual(square, result, below) <= 0 ? below : result;
    }
    T special = is_negative(x) && !is_zero(x) ? NOT_A_NUMBER : x;
    return is_positive_regular(x) ? add_exponent(result, parts.exponent >> 1) : special;
}

RAW T sqrt(T x) {
    if (roots_exactly() || (!rounds_correctly() && has_accurate_units())) return __builtin_elementwise_sqrt(x);
    bool is_nearest = true;
    T result = rounds_correctly() && !divides_exactly() ? take_step(root_step(x), &is_nearest) : root(x);
    if (RARELY(!is_nearest | !is_within(x, -2 * MODERATE, BIAS))) result = sqrt_anywhere(x);
    return result;
}

HELPER T rsqrt_normal(T x) {
    T guess = guess_rsqrt(x), error = mul_add(-x * guess, guess, 1);
    return PICK(guess, mul_add(guess * error, mul_add(error, 0.375f, 0.5f), guess));
}

RAW T rsqrt(T x) {
    if (roots_exactly()) return 1 / __builtin_elementwise_sqrt(x);
    if (PRECISION == 24 && has_accurate_units()) return device_rsqrt(x);
    T result = rsqrt_normal(x);
    if (RARELY(!is_positive_normal(x))) {
        T special = is_zero(x) ? with_sign(INFINITE, x) : x == INFINITE ? 0 : NOT_A_NUMBER;
        result = is_positive_regular(x) ? add_exponent(rsqrt_normal(lift_denormal(x)), LIFT / 2) : special;
    }
    return result;
}

// a * b + c rounded once, and what that left out (Boldo and Melquiond, 2008).
HELPER Pair fma_in_range(T a, T b, T c) {
    Pair product = exact_product(a, b), sum = exact_sum(product.high, c);
    return exact_sum(sum.high, sum_to_odd(sum.low, product.low));
}

HELPER T fused_in_range(T a, T b, T c) {
    return is_fused() ? __builtin_elementwise_fma(a, b, c) : fma_in_range(a, b, c).high;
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
    T result = fused_in_range(a, b, c);
    if (RARELY(!is_moderate(a) | !is_moderate(b) | !(is_zero(c) | is_sized_within(c, -2 * MODERATE, 2 * MODERATE)))) {
        result = fma_anywhere(a, b, c);
    }
    return result;
}
