// Lengths and directions, which must survive squares that overflow or underflow. libclc has dot and cross.

// Whether no square that matters in this sum was lost.
HELPER bool is_safe(T squares) { return is_within(squares, PRECISION + 2 - BIAS, BIAS + 1); }

// The power of two that makes an unsafe vector safe, and its reciprocal.
HELPER T rescaling(T squares) { return squares < 1 ? PICK(0x1p100f, 0x1p600) : PICK(0x1p-70f, 0x1p-600); }
HELPER T unscaling(T squares) { return squares < 1 ? PICK(0x1p-100f, 0x1p-600) : PICK(0x1p70f, 0x1p600); }

BUILTIN T length(T x) { return absolute(x); }
BUILTIN T distance(T a, T b) { return absolute(a - b); }
BUILTIN T normalize(T x) { return is_zero(x) || is_nan(x) ? x : with_sign(1, x); }

#define GEOMETRIC(N)                                                                              \
    BUILTIN T length(VECTOR(N) v) {                                                               \
        T squares = dot(v, v), factor = 1;                                                        \
        if (RARELY(!is_safe(squares))) {                                                          \
            factor = unscaling(squares);                                                          \
            v *= rescaling(squares);                                                              \
            squares = dot(v, v);                                                                  \
        }                                                                                         \
        return sqrt(squares) * factor;                                                            \
    }                                                                                             \
    BUILTIN T distance(VECTOR(N) a, VECTOR(N) b) { return length(a - b); }                        \
    BUILTIN VECTOR(N) normalize(VECTOR(N) v) {                                                    \
        T squares = dot(v, v);                                                                    \
        if (USUALLY(is_safe(squares))) return v * rsqrt(squares);                                 \
        if (any(isinf(v))) v = (VECTOR(N))(LANES(N, AXIS, v)) / rescaling(squares);               \
        VECTOR(N) scaled = v * rescaling(squares);                                                \
        T safe = dot(scaled, scaled), inverse = is_zero(safe) ? 1 : rsqrt(safe);                  \
        /* Scaling down comes last, so that small lanes keep their bits. */                       \
        return squares < 1 ? scaled * inverse : v * inverse * rescaling(squares);                 \
    }
#define AXIS(I, V) (is_nan(V[I]) ? V[I] : with_sign(is_infinite(V[I]), V[I]))
GEOMETRIC(2)
GEOMETRIC(3)
GEOMETRIC(4)

BUILTIN T hypot(T x, T y) { return is_infinite(x) || is_infinite(y) ? INFINITE : length((VECTOR(2))(x, y)); }
