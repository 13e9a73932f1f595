// Logarithms and the inverse hyperbolic functions. With s = f / (2 + f), log(1 + f) is 2 atanh(s).

// For a positive normal x. The mantissa is in [sqrt(1/2), sqrt(2)).
HELPER Scaled centred(T x) {
    int exponent = (int)(top(x) - top((T)M_SQRT1_2)) >> TOP_FRACTION;
    return (Scaled){add_exponent(x, -exponent), exponent};
}

// The same for any positive finite x.
HELPER Scaled centred_anywhere(T x) {
    bool is_denormal = has_denormals() && exponent_field(x) == 0;
    Scaled parts = centred(is_denormal ? lift_denormal(x) : x);
    return (Scaled){parts.mantissa, parts.exponent - (is_denormal ? LIFT : 0)};
}

// log(1 + f) - f. As 2s is f - sf, the error of s counts only in this smaller part.
HELPER T log_excess(T f, T s) { return s * mul_add(s * s, POLYNOMIAL(s * s, LOG_TAIL), -f); }

HELPER T log_excess(T f) { return log_excess(f, rough_quotient(f, 2 + f)); }

HELPER T with_special_logarithms(T x, T regular) {
    if (PRECISION == 24 && has_accurate_units()) return is_positive_normal(x) ? regular : device_log2(x);
    T special = counts_as_zero(x) ? -INFINITE : is_negative(x) ? NOT_A_NUMBER : x;
    return (has_denormals() ? bits(x) - 1 < INFINITY_BITS - 1 : is_positive_normal(x)) ? regular : special;
}

// log(2^n (1 + f)).
HELPER T log_reduced(T f, T excess, T n) {
    if (PRECISION == 24) return mul_add(n, (T)M_LN2, f + excess);
    return mul_add(n, PIECE(0, LN_2), f + mul_add(n, PIECE(1, LN_2), excess));
}

RAW T __log(T x) {
    Scaled parts = centred_anywhere(x);
    T f = parts.mantissa - 1;
    // This bound leaves room for a rougher quotient.
    T s = PRECISION == 24 && __fact_nvidia() ? f * guess_reciprocal(parts.mantissa + 1) : rough_quotient(f, 2 + f);
    return with_special_logarithms(x, log_reduced(f, log_excess(f, s), parts.exponent));
}

RAW T log(T x) { return uses_native() ? native_log((float)x) : __log(x); }

RAW T log2(T x) {
    if (uses_native()) return device_log2(x);
    Scaled parts = centred_anywhere(x);
    T f = parts.mantissa - 1;
    return with_special_logarithms(x, mul_add(f, (T)M_LOG2E, log_excess(f) * (T)M_LOG2E) + parts.exponent);
}

RAW T log10(T x) {
    if (uses_native()) return native_log10((float)x);
    Scaled parts = centred_anywhere(x);
    T f = parts.mantissa - 1, n = parts.exponent;
    T small = mul_add(log_excess(f), (T)M_LOG10E, mul_add(f, PIECE(1, LOG10_E), n * PIECE(1, LOG10_2)));
    return with_special_logarithms(x, mul_add(n, PIECE(0, LOG10_2), mul_add(f, (T)M_LOG10E, small)));
}

RAW T log1p(T x) {
    T sum = 1 + x, lost = x - (sum - 1);
    Scaled parts = centred(sum);
    T f = mul_add(lost, power_of_two(-__builtin_elementwise_min(parts.exponent, 2 * PRECISION)), parts.mantissa - 1);
    return absolute(x) < EPSILON ? x : with_special_logarithms(sum, log_reduced(f, log_excess(f), parts.exponent));
}

// log2 x for a positive finite x, with about seven more bits than T has.
HELPER Pair log2_pair(T x) {
    Scaled parts = centred_anywhere(x);
    T f = parts.mantissa - 1, inverse = PICK(guess_reciprocal, rough_reciprocal)(parts.mantissa + 1), s = f * inverse;
    if (PRECISION > 24) s = mul_add(mul_add(-s, f, f - 2 * s), inverse, s);
    T s_low = residual(mul_add(s, -2, f), s, f) * inverse, square = s * s;

    const T slope = 2 * PIECE(0, LOG2_E);
    Pair linear = times((Pair){slope, 2 * PIECE(1, LOG2_E)}, s), sum = ordered_sum(parts.exponent, linear.high);
    T derivative = PICK(mul_add(square, slope, slope), mul_add(mul_add(square, square, square), slope, slope));
    T low = mul_add(s_low, derivative, linear.low + sum.low), tail = POLYNOMIAL(square, LOG2_TAIL);
    if (PRECISION == 24) return ordered_sum(sum.high, mul_add(s * square, tail, low));

    Pair cube = times(exact_product(s, s), s), cubic = times(cube, (Pair){LOG2_CUBIC});
    sum = ordered_sum(sum.high, cubic.high);
    return ordered_sum(sum.high, mul_add(cube.high * square, tail, low + sum.low + cubic.low));
}

// From here on, x + sqrt(x^2 ± 1) rounds to 2x.
#define FAR ((T)0x1p28f)

RAW T asinh(T x) {
    T a = absolute(x), square = a * a;
    T result = log1p(a < FAR ? a + quotient(square, 1 + root(1 + square)) : a - 1) + (a < FAR ? 0 : (T)M_LN2);
    return a < EPSILON ? x : with_sign(result, x);
}

RAW T acosh(T x) {
    T excess = x - 1;
    T result = log1p(x < FAR ? excess + root(mul_add(excess, excess, 2 * excess)) : excess) + (x < FAR ? 0 : (T)M_LN2);
    return x > 1 ? result : x == 1 ? 0 : NOT_A_NUMBER;
}

RAW T atanh(T x) {
    T a = absolute(x), result = log1p(quotient(2 * a, 1 - a)) / 2;
    return a < EPSILON ? x : with_sign(a < 1 ? result : a == 1 ? INFINITE : NOT_A_NUMBER, x);
}
