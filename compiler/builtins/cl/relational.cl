// The relational functions on half, which libclc lacks. It has those of the other types.

// Comparisons give what these functions must: 1 for true on scalars, and all ones in a vector's lane.
#define TRUTH_ int
#define TRUTH_2 short2
#define TRUTH_3 short3
#define TRUTH_4 short4
#define TRUTH_8 short8
#define TRUTH_16 short16

#define MAGNITUDE(N, X) (as_short##N(X) & (short)0x7fff)
#define INFINITE ((short)0x7c00)
#define SMALLEST_NORMAL ((short)0x0400)

#define RELATIONAL(N, ...)                                                            \
    BUILTIN TRUTH_##N isequal(half##N a, half##N b) { return a == b; }                \
    BUILTIN TRUTH_##N isnotequal(half##N a, half##N b) { return a != b; }             \
    BUILTIN TRUTH_##N isgreater(half##N a, half##N b) { return a > b; }               \
    BUILTIN TRUTH_##N isgreaterequal(half##N a, half##N b) { return a >= b; }         \
    BUILTIN TRUTH_##N isless(half##N a, half##N b) { return a < b; }                  \
    BUILTIN TRUTH_##N islessequal(half##N a, half##N b) { return a <= b; }            \
    BUILTIN TRUTH_##N islessgreater(half##N a, half##N b) { return a < b || a > b; }  \
    BUILTIN TRUTH_##N isordered(half##N a, half##N b) { return a == a && b == b; }    \
    BUILTIN TRUTH_##N isunordered(half##N a, half##N b) { return a != a || b != b; }  \
    BUILTIN TRUTH_##N isfinite(half##N a) { return MAGNITUDE(N, a) < INFINITE; }      \
    BUILTIN TRUTH_##N isinf(half##N a) { return MAGNITUDE(N, a) == INFINITE; }        \
    BUILTIN TRUTH_##N isnan(half##N a) { return MAGNITUDE(N, a) > INFINITE; }         \
    BUILTIN TRUTH_##N isnormal(half##N a) {                                           \
        return MAGNITUDE(N, a) >= SMALLEST_NORMAL && MAGNITUDE(N, a) < INFINITE;      \
    }                                                                                 \
    BUILTIN TRUTH_##N signbit(half##N a) { return as_short##N(a) < (short)0; }        \
    BUILTIN half##N select(half##N a, half##N b, short##N c) { return c ? b : a; }    \
    BUILTIN half##N select(half##N a, half##N b, ushort##N c) { return c ? b : a; }   \
    BUILTIN half##N bitselect(half##N a, half##N b, half##N c) {                      \
        return as_half##N(bitselect(as_short##N(a), as_short##N(b), as_short##N(c))); \
    }
FOR_WIDTHS(RELATIONAL)
