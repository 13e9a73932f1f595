// Powers and roots, as 2^(y log2 x) with the exponent in a Pair.

// a^y for an a without a sign. Any power of 1 is 1, and so is any 0th power.
HELPER T raise(T a, Pair y, bool has_low) {
    if (is_relaxed()) return y.high == 0 ? 1 : native_powr((float)a, (float)y.high);
    Pair logarithm = log2_pair(a), exponent = has_low ? times(logarithm, y) : times(logarithm, y.high);
    T result = has_accurate_exp2() ? device_exp2(exponent.high) : exp2_of(exponent);
    if (has_accurate_exp2()) result = mul_add(result, exponent.low * (T)M_LN2, result);
    if (RARELY(!is_positive_normal(a) | !is_within(result, 2 - BIAS, BIAS))) {
        if (has_accurate_exp2()) {
            T half_way = corrected_exp2(exponent.high / 2, exponent.low * (T)(M_LN2 / 2));
            result = half_way * half_way;
        }
        if (counts_as_zero(a) || is_infinite(a)) result = is_infinite(a) == is_negative(y.high) ? 0 : INFINITE;
        if (is_nan(a) || is_nan(y.high)) result = NOT_A_NUMBER;
        if (a == 1 || is_zero(y.high)) result = 1;
    }
    return result;
}

RAW T pow(T x, T y) {
    T result = raise(absolute(x), single(y), false);
    if (RARELY(is_negative(x))) {
        T whole = __builtin_elementwise_trunc(y);
        bool is_whole = bits(whole) == bits(y) && !is_nan(y), is_odd = __builtin_elementwise_trunc(y / 2) != whole / 2;
        result = is_whole ? (is_odd ? -result : result) : is_finite(x) && !counts_as_zero(x) ? NOT_A_NUMBER : result;
    }
    return result;
}

RAW T powr(T x, T y) {
    T result = raise(absolute(x), single(y), false);
    if (is_relaxed()) return result;
    bool is_undecided = is_zero(y) ? counts_as_zero(x) || !is_finite(x) : x == 1 && !is_finite(y);
    return is_undecided || (is_negative(x) && !counts_as_zero(x)) ? NOT_A_NUMBER : result;
}

HELPER Pair exactly(int n) { return PICK(ordered_sum(n & -256, n & 255), single(n)); }

RAW T pown(T x, int n) {
    T result = raise(absolute(x), exactly(n), PRECISION == 24);
    return n & 1 ? with_sign(result, x) : result;
}

RAW T rootn(T x, int n) {
    Pair degree = exactly(n);
    T inverse = quotient(1, degree.high);
    T rest = mul_add(-inverse, degree.low, residual(1, inverse, degree.high)) * inverse;
    T result = raise(absolute(x), (Pair){inverse, rest}, true);
    return n & 1 ? with_sign(result, x) : n == 0 || (is_negative(x) && !counts_as_zero(x)) ? NOT_A_NUMBER : result;
}

RAW T cbrt(T x) {
    Scaled parts = split(absolute(x));
    // The offset keeps the dividend positive.
    int third = (uint)(parts.exponent + 3 * BIAS) / 3 - BIAS;
    T cube = add_exponent(parts.mantissa, parts.exponent - 3 * third);
    T guess = device_exp2(device_log2(cube) * (1 / 3.0f));
#pragma unroll
    for (int step = 0; step < PICK(1, 2); step++) {
        guess = mul_add(rough_quotient(cube, guess * guess) - guess, (T)(1 / 3.0), guess);
    }
    return is_regular(x) ? with_sign(add_exponent(guess, third), x) : x;
}
