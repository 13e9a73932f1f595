// Sine, cosine and tangent, of radians and of half turns.

// rest + quadrant * pi / 2, with |rest| at most a little above pi / 4.
typedef struct {
    T rest;
    uint quadrant;
} Angle;

// The 64 bits that start `shift` bits into the first of two words.
HELPER ulong window(ulong first, ulong second, uint shift) { return first << shift | second >> 1 >> (63 - shift); }

HELPER ulong word_of_two_over_pi(uint index) {
#if PRECISION == 24
    // So few words are cheaper to select than to load. A fifth would only reach bits that do not matter.
    const ulong4 words = {TWO_OVER_PI};
    return index & 2 ? (index & 1 ? words.w : words.z) : (index & 1 ? words.y : words.x);
#else
    static constant ulong words[] = {TWO_OVER_PI};
    return words[index];
#endif
}

// Payne and Hanek's reduction: multiplies by those bits of 2 / pi that give the quadrant and the fraction.
HELPER Angle reduce_large(T a) {
    ulong significand = bits(a) & (SMALLEST_NORMAL_BITS - 1) | SMALLEST_NORMAL_BITS;
    uint start = exponent_field(a) - BIAS - FRACTION + 62, index = start / 64, shift = start % 64;
    ulong second = word_of_two_over_pi(index + 1), third = word_of_two_over_pi(index + 2);
    ulong high = window(word_of_two_over_pi(index), second, shift), middle = window(second, third, shift);
    // The angle in whole turns, as a fraction of 64 bits, and in double 64 more.
    ulong turns = significand * high, low = 0;
    if (PRECISION == 24) {
        turns += significand * (middle >> 32) >> 32;
    } else {
        ulong carried = mul_hi(significand, window(third, word_of_two_over_pi(index + 3), shift));
        low = significand * middle + carried;
        turns += mul_hi(significand, middle) + (low < carried);
    }
    long fraction = turns << 2;
    // No number is closer to a multiple of pi / 2 than 2^-30 in float and 2^-62 in double.
    uint spare = PICK(0, clz(fraction ^ fraction >> 63) - 1);
    if (PRECISION > 24) fraction = window(fraction | low >> 62, low << 2, spare);
    T rest = (T)fraction * (PI / 2) * power_of_two(-64 - (int)spare);
    return (Angle){is_finite(a) ? rest : NOT_A_NUMBER, (turns + (1ul << 61)) >> 62};
}

// For an angle without a sign. Cody and Waite's reduction subtracts pi / 2 in pieces whose products are exact.
HELPER Angle reduce(T a) {
    Whole n = nearest_product(a, (T)M_2_PI);
    const T whole[] = {HALF_PI}, shortened[] = {HALF_PI_SHORT};
    T rest = a;
#pragma unroll
    for (int i = 0; i < 3; i++) rest = mul_add(n.real, is_fused() ? -whole[i] : -shortened[i], rest);
    Angle angle = {is_fused() ? rest : mul_add(n.real, -shortened[3], rest), n.integer};
    if (RARELY(a >= (is_fused() ? PICK(0x1p17f, 0x1p30) : PICK(0x1.8p12f, 0x1p22)))) angle = reduce_large(a);
    return angle;
}

HELPER T sine_reduced(T r) { return ODD_POLYNOMIAL(r, SIN_TAIL); }
HELPER T cosine_reduced(T r) { return mul_add(r * r, POLYNOMIAL(r * r, COS_TAIL), 1); }

HELPER T sine(Angle angle) {
    T value = angle.quadrant & 1 ? cosine_reduced(angle.rest) : sine_reduced(angle.rest);
    return times_sign(value, from_top(angle.quadrant << 30));
}

HELPER T cosine(Angle angle) { return sine((Angle){angle.rest, angle.quadrant + 1}); }

// An odd function's value at x, from that at |x|. Its slope at 0 is 1.
HELPER T odd(T value, T x) { return emulates_denormals() && absolute(x) < EPSILON ? x : times_sign(value, x); }

RAW T sin(T x) { return is_relaxed() ? native_sin((float)x) : odd(sine(reduce(absolute(x))), x); }

RAW T cos(T x) { return is_relaxed() ? native_cos((float)x) : cosine(reduce(absolute(x))); }

RAW T __sincos(T x, private T *cos_x) {
    Angle angle = reduce(absolute(x));
    *cos_x = is_relaxed() ? native_cos((float)x) : cosine(angle);
    return is_relaxed() ? native_sin((float)x) : odd(sine(angle), x);
}

HELPER T tangent(Angle angle) {
    T s = sine_reduced(angle.rest), c = cosine_reduced(angle.rest);
    return quotient(angle.quadrant & 1 ? -c : s, angle.quadrant & 1 ? s : c);
}

RAW T tan(T x) { return is_relaxed() ? native_tan((float)x) : odd(tangent(reduce(absolute(x))), x); }

HELPER Angle reduce_half_turns(T a) {
    // Large numbers are even, and an infinity turns into a NaN.
    T within_turn = a - 2 * __builtin_elementwise_floor(a / 2);
    Whole n = nearest_product(within_turn, 2);
    return (Angle){mul_add(n.real, -0.5f, within_turn) * PI, n.integer};
}

HELPER T without_negative_zero(T x) { return from_bits(bits(x) == SIGN_BIT ? 0 : bits(x)); }

// It is not RAW, so a denormal product is right.
BUILTIN T __times_pi(T x) { return x * PI; }

HELPER T odd_in_half_turns(T value, T x) {
    return emulates_denormals() && absolute(x) < EPSILON ? __times_pi(x) : times_sign(value, x);
}

RAW T sinpi(T x) { return odd_in_half_turns(without_negative_zero(sine(reduce_half_turns(absolute(x)))), x); }

RAW T cospi(T x) { return without_negative_zero(cosine(reduce_half_turns(absolute(x)))); }

RAW T tanpi(T x) {
    Angle angle = reduce_half_turns(absolute(x));
    T on_axis = times_sign(angle.quadrant & 1 ? INFINITE : 0, from_top(angle.quadrant << 30));
    return odd_in_half_turns(angle.rest == 0 ? on_axis : tangent(angle), x);
}
