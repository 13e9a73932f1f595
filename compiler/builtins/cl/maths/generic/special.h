// The error and gamma functions.

// (erf x - x) / x, for |x| <= 1.
RAW T __erf_excess(T x) { return POLYNOMIAL(x * x, ERF_TAIL); }

// erfc a, for a >= 1/2 and up to where it rounds to zero.
HELPER Scaled erfc_scaled(T a, Pair square) {
    T inverse = rough_quotient(1, a + 3), factor = inverse * POLYNOMIAL((a - 3) * inverse, SCALED_ERFC);
    Scaled power = exp_scaled((Pair){-square.high, -square.low});
    return (Scaled){power.mantissa * factor, power.exponent};
}

// For a >= 1, where the rounding of the square is lost in the difference.
RAW T __erf_outer(T a) {
    a = a > 6 ? 6 : a;
    Scaled rest = erfc_scaled(a, (Pair){a * a, 0});
    return mul_add(-rest.mantissa, power_of_two(rest.exponent), 1);
}

BUILTIN T erf(T x) {
    return with_sign(magnitude(x) < ONE_BITS ? mul_add(x, __erf_excess(x), x) : __erf_outer(absolute(x)), x);
}

RAW T erfc(T x) {
    const T limit = PICK(10.25f, 27.5f);
    T a = absolute(x) > limit ? limit : absolute(x);
    Scaled parts = erfc_scaled(a, exact_product(a, a));
    T outer = scale(parts.mantissa, parts.exponent);
    return a < 0.5f ? 1 - mul_add(x, __erf_excess(x), x) : x < 0 ? 2 - outer : outer;
}

// From here on Stirling's series is precise enough.
#define STIRLING_FROM 7.5f

// gamma x = product^±1 / (1 + excess), with the positive power from x = 1/2 on.
typedef struct {
    T product, excess;
    bool divides;
} Recurrence;

// For EPSILON <= |x| < STIRLING_FROM. Steps to the nearest argument in [1/2, 3/2].
HELPER Recurrence gamma_recurrence(T x) {
    Whole n = nearest_product(x, 1);
    T r = x - n.real, product = 1;
    bool divides = n.integer < 1;
    for (T i = divides ? n.real : 1, end = divides ? 1 : n.real; i < end; i++) product *= r + i;
    return (Recurrence){product, r * POLYNOMIAL(r, GAMMA_TAIL), divides};
}

// log2(gamma a) - (a - 1/2) log2 a + a log2 e - log2 sqrt(2 pi).
HELPER T stirling_correction(T a) {
    T inverse = rough_quotient(1, a < 0x1p60f ? a : 0x1p60f);
    return inverse * POLYNOMIAL(inverse * inverse, STIRLING_TAIL);
}

HELPER bool is_pole(T x) { return is_negative(x) && __builtin_elementwise_trunc(x) == x; }

// For |x| >= EPSILON.
RAW T __gamma(T x) {
    T a = absolute(x);
    if (is_pole(x)) return NOT_A_NUMBER;
    if (a < STIRLING_FROM) {
        Recurrence steps = gamma_recurrence(x);
        T inverse = 1 + steps.excess;
        return quotient(steps.divides ? 1 : steps.product, steps.divides ? steps.product * inverse : inverse);
    }
    // Past this every result overflows or is zero.
    const T limit = PICK(48, 200);
    a = a > limit ? limit : a;
    Pair exponent = plus(times(log2_pair(a), a - 0.5f), times((Pair){LOG2_E}, -a));
    exponent = plus(exponent, plus((Pair){LOG2_ROOT_TAU}, single(stirling_correction(a))));
    Scaled power = exp2_scaled(exponent);
    if (x < 0) power = (Scaled){quotient(PI, a * sinpi(x) * power.mantissa), -power.exponent};
    return ldexp(power.mantissa, power.exponent);
}

BUILTIN T tgamma(T x) { return magnitude(x) < bits(EPSILON) ? 1 / x : __gamma(x); }

RAW T lgamma(T x) {
    T a = absolute(x), result;
    if (a < STIRLING_FROM) {
        Recurrence steps = gamma_recurrence(x);
        T logarithm = __log(a < EPSILON ? a : absolute(steps.product));
        result = (steps.divides ? -logarithm : logarithm) - log1p(steps.excess);
    } else {
        T logarithm = __log(a), rest = (PIECE(0, LOG2_ROOT_TAU) + stirling_correction(a)) * (T)M_LN2;
        result = mul_add(a, logarithm - 1, mul_add(logarithm, -0.5f, rest));
        if (x < 0) result = -__log(absolute(a * sinpi(a)) * (T)M_1_PI) - result;
    }
    return is_infinite(x) || (x <= -1 && is_pole(x)) ? INFINITE : result;
}

BUILTIN T __lgamma_r(T x, private int *sign) {
    T below = __builtin_elementwise_floor(x);
    bool is_odd = __builtin_elementwise_floor(below / 2) != below / 2;
    *sign = x > 0 ? 1 : below == x || is_nan(x) ? 0 : is_odd ? -1 : 1;
    return lgamma(x);
}
