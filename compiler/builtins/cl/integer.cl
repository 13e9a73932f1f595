// The integer multiplications. libclc's take 64-bit products apart, mask 24-bit operands and overflow signed sums.
// It has the other integer functions as single intrinsics.

#define WIDE_char int
#define WIDE_uchar uint
#define WIDE_short int
#define WIDE_ushort uint
#define WIDE_int long
#define WIDE_uint ulong
#define WIDE_long _BitInt(128)
#define WIDE_ulong unsigned _BitInt(128)

#define MAD_HI(N, T)                                                 \
    BUILTIN T##N mad_hi(T##N a, T##N b, T##N c) {                    \
        typedef UNSIGNED(T, N) Wrapping;                             \
        Wrapping sum = AS(Wrapping, mul_hi(a, b)) + AS(Wrapping, c); \
        return AS(T##N, sum);                                        \
    }
FOR_SIGNED(ALL_WIDTHS, MAD_HI)
FOR_WIDTHS(MAD_HI, ulong)

#define MUL_HI(T)                                                          \
    BUILTIN T mul_hi(T a, T b) { return (T)((WIDE_##T)a * b >> BITS(T)); } \
    VECTORIZE_2(T, mul_hi, T, T)
MUL_HI(long)
MUL_HI(ulong)

#define MAD_SAT(T, LOWEST, HIGHEST)                                            \
    BUILTIN T mad_sat(T a, T b, T c) {                                         \
        WIDE_##T exact = (WIDE_##T)a * b + c;                                  \
        return exact < LOWEST ? LOWEST : exact > HIGHEST ? HIGHEST : (T)exact; \
    }                                                                          \
    VECTORIZE_3(T, mad_sat, T, T, T)
MAD_SAT(char, CHAR_MIN, CHAR_MAX)
MAD_SAT(uchar, 0, UCHAR_MAX)
MAD_SAT(short, SHRT_MIN, SHRT_MAX)
MAD_SAT(ushort, 0, USHRT_MAX)
MAD_SAT(int, INT_MIN, INT_MAX)
MAD_SAT(uint, 0, UINT_MAX)

BUILTIN ulong mad_sat(ulong a, ulong b, ulong c) { return mul_hi(a, b) ? ULONG_MAX : add_sat(a * b, c); }
VECTORIZE_3(ulong, mad_sat, ulong, ulong, ulong)

BUILTIN long mad_sat(long a, long b, long c) {
    ulong low = (ulong)a * (ulong)b + (ulong)c;
    long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
    return high == (long)low >> 63 ? (long)low : high < 0 ? LONG_MIN : LONG_MAX;
}
VECTORIZE_3(long, mad_sat, long, long, long)

// The result for operands past 24 bits is ours to define, and a full product costs no more.
#define MUL24(N, T)                                                                        \
    BUILTIN T##N mul24(T##N a, T##N b) { return AS(T##N, as_uint##N(a) * as_uint##N(b)); } \
    BUILTIN T##N mad24(T##N a, T##N b, T##N c) {                                           \
        return AS(T##N, as_uint##N(a) * as_uint##N(b) + as_uint##N(c));                    \
    }
FOR_WIDTHS(MUL24, int)
FOR_WIDTHS(MUL24, uint)
