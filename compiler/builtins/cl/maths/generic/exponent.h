// Functions that read or change the exponent.

RAW T ldexp(T x, int n) {
    if (!emulates_denormals()) return PICK(__builtin_ldexpf, __builtin_ldexp)(x, n);
    Scaled parts = split(x);
    int exponent = parts.exponent + __builtin_elementwise_max(__builtin_elementwise_min(n, 4 * BIAS), -4 * BIAS);
    return is_regular(x) ? __scale_exactly(parts.mantissa, 0, exponent) : x;
}

RAW T __frexp(T x, private int *exponent) {
    Scaled parts = split(x);
    *exponent = is_regular(x) ? parts.exponent + 1 : 0;
    return is_regular(x) ? add_exponent(parts.mantissa, -1) : x;
}

RAW int ilogb(T x) {
    return is_regular(x) ? split(x).exponent : is_zero(x) ? FP_ILOGB0 : is_nan(x) ? FP_ILOGBNAN : INT_MAX;
}

RAW T logb(T x) { return is_regular(x) ? split(x).exponent : is_zero(x) ? -INFINITE : absolute(x); }
