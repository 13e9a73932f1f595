// Arc sine, cosine and tangent, in radians and in half turns.

// For a <= 1/2 this is asin a. Above, it is acos(a) / 2, which is the arc sine of sqrt((1 - a) / 2).
HELPER T arc_reduced(T a) {
    T square = a > 0.5f ? mul_add(a, -0.5f, 0.5f) : a * a;
    T s = a <= 0.5f ? a : a < 1 ? root(square) : a == 1 ? 0 : NOT_A_NUMBER;
    return mul_add(s * square, POLYNOMIAL(square, ASIN_TAIL), s);
}

// pi / 2 - x.
HELPER T complement(T x) { return PIECE(0, HALF_PI) - x + PIECE(1, HALF_PI); }

RAW T asin(T x) {
    T a = absolute(x), arc = arc_reduced(a);
    return odd(a > 0.5f ? complement(2 * arc) : arc, x);
}

RAW T acos(T x) {
    T a = absolute(x), arc = arc_reduced(a);
    return a > 0.5f ? 2 * (x < 0 ? complement(arc) : arc) : complement(with_sign(arc, x));
}

// For a in [0, 1].
RAW T __atan_reduced(T a) { return odd(ODD_POLYNOMIAL(a, ATAN_TAIL), a); }

RAW T atan(T x) {
    T a = absolute(x), arc = __atan_reduced(a > 1 ? rough_quotient(1, a < 0x1p60f ? a : 0x1p60f) : a);
    return with_sign(a > 1 ? PIECE(0, HALF_PI) - (arc - PIECE(1, HALF_PI)) : arc, x);
}

// The functions below are not RAW, so their denormal quotients and products are right.

HELPER T in_half_turns(T x) { return PICK(mul_add(x, M_1_PI_F, x * (float)(M_1_PI - M_1_PI_F)), x * M_1_PI); }

HELPER T direction(T y, T x, T half_turn) {
    bool is_steep = magnitude(y) > magnitude(x);
    T small = absolute(is_steep ? x : y), large = absolute(is_steep ? y : x);
    T arc = __atan_reduced(small / large);
    if (half_turn == 1) arc = in_half_turns(arc);
    if (bits(small) == bits(large)) arc = half_turn / 4;
    if (counts_as_zero(large)) arc = 0;
    if (is_steep && !counts_as_zero(large)) arc = half_turn / 2 - arc;
    if (is_negative(x)) arc = half_turn - arc;
    return is_nan(large) ? large : with_sign(arc, y);
}

BUILTIN T atan2(T y, T x) { return direction(y, x, PI); }
BUILTIN T atan2pi(T y, T x) { return direction(y, x, 1); }
BUILTIN T asinpi(T x) { return asin(x) * (T)M_1_PI; }
BUILTIN T acospi(T x) { return acos(x) * (T)M_1_PI; }
BUILTIN T atanpi(T x) { return atan(x) * (T)M_1_PI; }
