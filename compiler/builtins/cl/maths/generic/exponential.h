// Exponential and hyperbolic functions.

// Past 2^±EXP2_LIMIT every result overflows or is zero.
#define EXP2_LIMIT ((T)(BIAS + PRECISION + 2))
#define EXP_LIMIT ((T)(EXP2_LIMIT * M_LN2))

// e^r - 1, for |r| <= ln(2) / 2.
HELPER T expm1_reduced(T r) { return mul_add(r * r, POLYNOMIAL(r, EXP_TAIL), r); }

HELPER T exp_reduced(T r) { return POLYNOMIAL(r, 1, 1, EXP_TAIL); }

// x - n * the split constant, whose first piece is short enough for an exact product.
#define REDUCE(X, N, ...) mul_add(N, -PIECE(1, __VA_ARGS__), mul_add(N, -PIECE(0, __VA_ARGS__), X))

// e^x, for |x| <= EXP_LIMIT.
HELPER Scaled exp_scaled(Pair x) {
    Whole n = nearest_product(x.high, (T)M_LOG2E);
    return (Scaled){exp_reduced(REDUCE(x.high, n.real, LN_2) + x.low), n.integer};
}

// 2^x, for |x| <= 2 * EXP2_LIMIT.
HELPER Scaled exp2_scaled(Pair x) {
    Whole n = nearest_product(x.high, 1);
    return (Scaled){exp_reduced((x.high - n.real + x.low) * (T)M_LN2), n.integer};
}

// Adding -0 changes nothing, so the optimiser drops it.
HELPER Pair single(T x) { return (Pair){x, -0.0f}; }

HELPER T exp2_of(Pair x) {
    Scaled power = exp2_scaled(absolute(x.high) > EXP2_LIMIT ? single(with_sign(EXP2_LIMIT, x.high)) : x);
    return scale(power.mantissa, power.exponent);
}

// e^x * 2^n, for small n.
HELPER T exp_times_power(T x, int n) {
    Scaled power = exp_scaled(single(PICK(bounded(x, -EXP_LIMIT, EXP_LIMIT), x)));
    // In double, bounding and scaling cost more than a branch around them.
    if (PRECISION > 24 && USUALLY(absolute(x) < 700)) return add_exponent(power.mantissa, power.exponent + n);
    T result = scale(power.mantissa, power.exponent + n);
    return PRECISION > 24 && absolute(x) > EXP_LIMIT ? (x < 0 ? 0 : INFINITE) : result;
}

HELPER bool has_accurate_exp2(void) { return PICK(has_accurate_units(), false); }

// 2^guess * e^error. The guess errs toward zero, so it overflows or is flushed only if the result is.
HELPER T corrected_exp2(T guess, T error) {
    T power = device_exp2(guess);
    return absolute(guess) < BIAS + 1 ? mul_add(power, error, power) : power;
}

HELPER T accurate_exp(T x) {
    if (!has_accurate_exp2()) return exp_times_power(x, 0);
    T guess = x * (T)M_LOG2E;
    return corrected_exp2(guess, mul_add(guess, (T)((T)M_LN2 - M_LN2), residual(x, guess, (T)M_LN2)));
}

RAW T exp(T x) { return uses_native() ? native_exp((float)x) : accurate_exp(x); }

RAW T exp2(T x) {
    return uses_native() || has_accurate_exp2() ? device_exp2(x) : exp2_of(single(bounded(x, -EXP2_LIMIT, EXP2_LIMIT)));
}

RAW T exp10(T x) {
    const T log2_10 = M_LN10 / M_LN2, limit = EXP2_LIMIT / log2_10;
    if (is_relaxed()) return native_exp10((float)x);
    x = bounded(x, -limit, limit);
    Whole n = nearest_product(x, log2_10);
    return scale(exp_reduced(REDUCE(x, n.real, LOG10_2) * (T)M_LN10), n.integer);
}

RAW T expm1(T x) {
    T limited = bounded(x, -PRECISION, (BIAS + 1.25f) * (T)M_LN2);
    Whole n = nearest_product(limited, (T)M_LOG2E);
    // 2^n itself may overflow where the result does not.
    T half_power = power_of_two(n.integer - 1);
    T result = 2 * mul_add(half_power, expm1_reduced(REDUCE(limited, n.real, LN_2)), half_power - 0.5f);
    return absolute(x) < EPSILON ? x : result;
}

// e^-a / 2 from e^a / 2, or something as negligible.
HELPER T other_half(T half_exp) { return rough_quotient(0.25f, half_exp < 0x1p40f ? half_exp : 0x1p40f); }

RAW T sinh(T x) {
    T a = absolute(x), half_exp = exp_times_power(a, -1);
    return a < EPSILON ? x : a < 1 ? ODD_POLYNOMIAL(x, SINH_TAIL) : with_sign(half_exp - other_half(half_exp), x);
}

RAW T cosh(T x) {
    T half_exp = exp_times_power(absolute(x), -1);
    return half_exp + other_half(half_exp);
}

RAW T tanh(T x) {
    T a = absolute(x), doubled = 2 * (a > 20 ? 20 : a);
    Scaled power = exp_scaled(single(doubled));
    // The rounding of the exponent matters less as the exponent grows.
    T growth = has_accurate_exp2() ? device_exp2(doubled * (T)M_LOG2E) : power.mantissa * power_of_two(power.exponent);
    T result = a < 0.625f ? ODD_POLYNOMIAL(a, TANH_TAIL) : 1 - rough_quotient(2, growth + 1);
    return emulates_denormals() && a < EPSILON ? x : with_sign(result, x);
}
