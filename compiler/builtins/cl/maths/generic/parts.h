// Functions that take numbers apart, compare their sizes or step through them. Half has them too.

BUILTIN T nextafter(T x, T toward) {
    Int from = is_negative(x) ? -magnitude(x) : magnitude(x);
    Int to = is_negative(toward) ? -magnitude(toward) : magnitude(toward);
    Bits next = from == 0 ? bits(toward) & SIGN_BIT | 1 : bits(x) + ((from < to) != is_negative(x) ? 1 : -1);
    return is_nan(x) ? x : is_nan(toward) || from == to ? toward : from_bits(next);
}
VECTORIZE_BINARY(nextafter)

// Whether x is the larger in size, or else in value.
HELPER bool outweighs(T x, T y) { return magnitude(x) == magnitude(y) ? is_negative(y) : magnitude(x) > magnitude(y); }

BUILTIN T maxmag(T x, T y) { return is_nan(y) || (!is_nan(x) && outweighs(x, y)) ? x : y; }
BUILTIN T minmag(T x, T y) { return outweighs(x, y) ? y : x; }
VECTORIZE_BINARY(maxmag)
VECTORIZE_BINARY(minmag)

BUILTIN T __fract(T x, private T *whole) {
    *whole = __builtin_elementwise_floor(x);
    T rest = x - *whole;
    return is_zero(x) || is_infinite(x) ? with_sign(0, x) : bits(rest) == ONE_BITS ? from_bits(ONE_BITS - 1) : rest;
}
TWO_RESULTS(fract, T)

BUILTIN T __modf(T x, private T *whole) {
    *whole = __builtin_elementwise_trunc(x);
    return with_sign(is_infinite(x) ? 0 : x - *whole, x);
}
TWO_RESULTS(modf, T)
