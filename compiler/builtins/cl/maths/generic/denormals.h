// The operations of a device that flushes denormals which OpenCL demands. Each takes the device's result unless a
// cheap test shows that a denormal may have mattered, and then works on multiples by 2^LIFT.

// For |x| < 1.
HELPER T lift(T x) { return exponent_field(x) == 0 ? lift_denormal(x) : add_exponent(x, LIFT); }

// Undoes `lift`. `offset` is 1 + |x|, rounded once from x's exact value: below 2, its fraction is the denormal.
HELPER T lower(T x, T offset) {
    return absolute(x) < 1 ? with_sign(from_bits(bits(offset) - ONE_BITS), x) : add_exponent(x, -LIFT);
}

RAW T __add(T a, T b) {
    T result = a + b;
    // Beside a number with an exponent field of 64 or more a denormal is lost in rounding, and none can result.
    if (RARELY((magnitude(a) | magnitude(b)) - 1 < 64 * SMALLEST_NORMAL_BITS - 1)) {
        T sum = lift(a) + lift(b);
        result = lower(sum, 1 + absolute(sum));
    }
    return result;
}

RAW T __multiply(T a, T b) {
    T result = a * b;
    // A flushed operand or result gives zero, or NaN with an infinity.
    if (RARELY(!(absolute(result) > 0) & !is_zero(a) & !is_zero(b))) {
        bool is_ordered = magnitude(a) < magnitude(b);
        T small = lift(absolute(is_ordered ? a : b)), large = absolute(is_ordered ? b : a);
        T offset = fused_in_range(small, large, 1);
        result = times_sign(times_sign(is_finite(large) ? lower(small * large, offset) : large, a), b);
    }
    return result;
}

// From 2^-450 on, products and their sums with anything are normal or zero.
HELPER bool is_tiny(T x) { return magnitude(x) - 1 < bits(power_of_two(-450)) - 1; }

// One test for both operations, of which the factors' part is shared by all their products.
RAW T __multiply_add(T a, T b, T c) {
    T result = mul_add(a, b, c);
    if (RARELY(is_tiny(a) | is_tiny(b) | is_tiny(c))) result = __add(__multiply(a, b), c);
    return result;
}

// What to compare in place of x. A denormal may count as zero unless the other is a denormal or zero too.
RAW T __comparable(T x, T other) {
    return exponent_field(from_bits(bits(x) | bits(other))) == 0 ? lift_denormal(x) : x;
}

BUILTIN T __minimum(T a, T b) { return b < a || is_nan(a) ? b : a; }
BUILTIN T __maximum(T a, T b) { return b > a || is_nan(a) ? b : a; }

// Rounds to the same integers as x, and is no denormal.
HELPER T roundable(T x) { return magnitude(x) - 1 < SMALLEST_NORMAL_BITS - 1 ? with_sign(0.25f, x) : x; }
RAW T __floor(T x) { return __builtin_elementwise_floor(roundable(x)); }
RAW T __ceil(T x) { return __builtin_elementwise_ceil(roundable(x)); }
