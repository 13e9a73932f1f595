// The vector and pointer forms of the functions whose scalar form each type defines in its own way.

// M(NAME) for each function of one shape.
#define FOR_UNARY(M)                                                                                           \
    M(acos) M(acosh) M(acospi) M(asin) M(asinh) M(asinpi) M(atan) M(atanh) M(atanpi) M(cbrt) M(cos) M(cosh)    \
    M(cospi) M(erf) M(erfc) M(exp) M(exp10) M(exp2) M(expm1) M(lgamma) M(log) M(log10) M(log1p) M(log2) M(logb) \
    M(rsqrt) M(sin) M(sinh) M(sinpi) M(sqrt) M(tan) M(tanh) M(tanpi) M(tgamma)
#define FOR_BINARY(M) M(atan2) M(atan2pi) M(fmod) M(hypot) M(pow) M(powr) M(remainder)
#define FOR_COUNTED(M) M(ldexp) M(pown) M(rootn)

OVERLOAD T __frexp(T x, private int *exponent);
OVERLOAD T __lgamma_r(T x, private int *sign);
OVERLOAD T __remquo(T x, T y, private int *low_bits);
OVERLOAD T __sincos(T x, private T *cos_x);

FOR_UNARY(VECTORIZE_UNARY)
FOR_BINARY(VECTORIZE_BINARY)
#define VECTORIZE_COUNTED(NAME) VECTORIZE_2(T, NAME, T, int)
FOR_COUNTED(VECTORIZE_COUNTED)
VECTORIZE_1(int, ilogb, T)

#define LDEXP(N, ...) BUILTIN VECTOR(N) ldexp(VECTOR(N) x, int n) { return ldexp(x, (int##N)n); }
FOR_VECTORS(LDEXP)

TWO_RESULTS(frexp, int)
TWO_RESULTS(lgamma_r, int)
TWO_RESULTS(sincos, T)

#define REMQUO(SPACE, ...)                            \
    BUILTIN T remquo(T x, T y, SPACE int *low_bits) { \
        int result;                                   \
        T rest = __remquo(x, y, &result);             \
        *low_bits = result;                           \
        return rest;                                  \
    }                                                 \
    FOR_VECTORS(REMQUO_VECTOR, SPACE)
#define REMQUO_VECTOR(N, SPACE)                                                  \
    BUILTIN VECTOR(N) remquo(VECTOR(N) x, VECTOR(N) y, SPACE int##N *low_bits) { \
        int results[N];                                                          \
        VECTOR(N) rest = (VECTOR(N))(LANES(N, REMQUO_LANE));                     \
        *low_bits = (int##N)(LANES(N, ELEMENT, results));                        \
        return rest;                                                             \
    }
#define REMQUO_LANE(I, ...) __remquo(x[I], y[I], &results[I])
FOR_WRITABLE_SPACES(REMQUO)
