// Remainders, by long division with many bits a step. Every step is exact.

HELPER T remainder_of(T x, T y, bool to_nearest, private int *low_bits) {
    Scaled dividend = split(absolute(x)), divisor = split(absolute(y));
    T unit = divisor.mantissa, inverse = rough_reciprocal(unit), rest = dividend.mantissa;
    int gap = dividend.exponent - divisor.exponent;
    uint count = 0;
    if (gap < 0) rest *= gap == -1 ? 0.5f : 0.25f;
    int left = gap;
    do {
        int step = __builtin_elementwise_max(__builtin_elementwise_min(left, PICK(19, 29)), 0);
        rest *= power_of_two(step);
        Whole digit = nearest_product(rest, inverse);
        rest = residual(rest, digit.real, unit);
        count = (count << step) + digit.integer;
        left -= step;
    } while (left > 0);
    if (rest < 0) rest += unit, count--;
    if (to_nearest && (2 * rest > unit || (2 * rest == unit && count & 1))) rest -= unit, count++;

    bool is_invalid = !is_finite(x) || is_zero(y) || is_nan(y);
    bool is_unchanged = is_infinite(y) || (gap < 0 && count == 0);
    count = is_invalid || is_unchanged ? 0 : count & 0x7f;
    *low_bits = is_negative(x) != is_negative(y) ? -count : count;
    T result = times_sign(rest == 0 ? 0 : ldexp(rest, divisor.exponent), x);
    return is_invalid ? NOT_A_NUMBER : is_unchanged ? x : result;
}

RAW T __remquo(T x, T y, private int *low_bits) { return remainder_of(x, y, true, low_bits); }

RAW T remainder(T x, T y) {
    int unused;
    return __remquo(x, y, &unused);
}

RAW T fmod(T x, T y) {
    int unused;
    return remainder_of(x, y, false, &unused);
}
