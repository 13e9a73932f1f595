// Built for the host and for the GPU. Each CHECK gives one result, tagged with its line.

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;
#define PAIR(T) typedef T T##x2 __attribute__((ext_vector_type(2)));
PAIR(f16) PAIR(i16) PAIR(u16)

#define AS(T, value) ({ \
    __auto_type from = (value); T to = 0; \
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from); to; \
})
#define E(name) __builtin_elementwise_##name
#define CHECK(value) *results++ = __LINE__, *results++ = AS(u64, value);
#define FLOAT(value) { __auto_type real = (value); CHECK(real != real ? -1ul : AS(u64, real)) }
#define OPERANDS(T) T a = AS(T, x), b = AS(T, y), c = AS(T, z);
#define RELATIONS ((a < b) | (a <= c) << 1 | (b == c) << 2 | (a != c) << 3 | (a > b) << 4 | (b >= c) << 5)

#define INTEGERS(T, U, BITS) { \
    OPERANDS(T) T one = 1; int n = b & (BITS - 1); \
    CHECK((T)(a + b)) CHECK((T)(a - b + c)) CHECK((T)((U)a * 1u * b)) CHECK((T)((U)a * 1u * b + c)) CHECK(RELATIONS) \
    CHECK((T)(a << n)) CHECK((T)(a >> n)) CHECK((T)((a << 3) + c)) \
    CHECK((T)((a >> 3) & 15)) CHECK((T)((T)(a << 2) >> 5)) \
    CHECK((T)(a & b | ~a & c)) CHECK((T)(a ^ ~b)) CHECK((T)(a | b | c)) CHECK((T)((a ^ b) + c)) CHECK((T)~(a & b)) \
    CHECK((T)(a | one << n)) CHECK((T)(a & ~(one << n))) CHECK((T)(a & ((one << n) - 1))) CHECK((a >> n) & 1 ? b : c) \
    CHECK(E(min)(a, b)) CHECK(E(max)(E(max)(a, c), b)) \
    CHECK(E(max)(E(min)(b, c), a)) CHECK((T)E(min)(E(max)(a, (T)3), (T)99)) \
    CHECK(E(add_sat)(a, b)) CHECK(E(sub_sat)(a, b)) \
    CHECK(E(popcount)(a)) CHECK(E(bitreverse)(a)) CHECK(E(fshr)(a, b, c)) \
    CHECK(__builtin_clzg((U)a, -1)) CHECK(__builtin_ctzg((U)a, -1)) \
    CHECK((T)(a + 1234)) CHECK((T)(b * -77)) CHECK(a < (T)-300) \
    CHECK((T)(b && b != (T)-1 ? a / b : 0)) CHECK((T)(b && b != (T)-1 ? a % b : 0)) CHECK((T)(a / 7)) \
    CHECK((i64)a * (i64)b + z) CHECK((f32)a) CHECK((f64)a) \
}

// Which zero `min` and `max` give is open, as is what they make of a signalling NaN.
#define FLOATS(T) { \
    OPERANDS(T) T p = E(canonicalize)(a), q = E(canonicalize)(b), r = E(canonicalize)(c), zero = 0; \
    FLOAT((T)(a + b)) FLOAT((T)(c - E(abs)(b))) FLOAT((T)(-a * b)) \
    FLOAT((T)(a / b)) FLOAT((T)(c * (T)0.5)) FLOAT((T)(c * (T)1.7)) \
    FLOAT(E(fma)(a, b, c)) FLOAT(E(fma)(a, (T)3.3, -c)) \
    FLOAT(E(fma)(a, b, (T)-9.1)) FLOAT(E(sqrt)(a)) FLOAT(E(copysign)(a, b)) \
    FLOAT(E(floor)(a)) FLOAT(E(ceil)(a)) FLOAT(E(trunc)(a)) \
    FLOAT(E(roundeven)(a)) FLOAT(E(round)(a)) FLOAT(a < b ? -c : b) \
    FLOAT((T)(E(min)(p, q) + zero)) FLOAT((T)(E(max)(E(max)(p, r), q) + zero)) \
    FLOAT((T)(E(min)(E(max)(p, zero), (T)1) + zero)) \
    FLOAT(E(minimum)(a, b)) FLOAT(E(maximum)(a, b)) CHECK(RELATIONS) \
    CHECK(!(a < c)) CHECK(__builtin_islessgreater(a, b)) \
    CHECK(__builtin_isfpclass(a, 0x0a8)) CHECK(__builtin_isfpclass(a, 0x156)) CHECK(__builtin_isfpclass(a, 0x21c)) \
    FLOAT((f16)a) FLOAT((f32)a) FLOAT((f64)a) \
    CHECK(E(abs)(a) < 2e9 ? (i32)a : 0) CHECK(a >= 0 && a < 4e9 ? (u32)a : 0) \
    CHECK(E(abs)(a) < 9e18 ? (i64)a : 0) CHECK(E(abs)(a) < 3e4 ? (i16)a : 0) \
    FLOAT((T)(i16)x) FLOAT((T)(u16)x) FLOAT((T)(u8)(x >> 8)) \
}

#define PAIRS(T) { \
    OPERANDS(T) \
    CHECK(a + b.yx) CHECK(a - (T)3) CHECK(a * b.xx + c) \
    CHECK(a << (b & (T)15)) CHECK(a >> (b & (T)15)) CHECK(a + ((T){-5, 1000})) \
    CHECK(E(min)(a, b)) CHECK(E(max)(a, c.yy)) CHECK(E(add_sat)(a, b)) CHECK(E(sub_sat)(a, b)) CHECK(((T){a.y, b.x})) \
}

static inline __attribute__((always_inline)) void evaluate(u64 x, u64 y, u64 z, u64 *results) {
    INTEGERS(i8, u8, 8)
    INTEGERS(u8, u8, 8)
    INTEGERS(i16, u16, 16)
    INTEGERS(u16, u16, 16)
    INTEGERS(i32, u32, 32)
    INTEGERS(u32, u32, 32)
    INTEGERS(i64, u64, 64)
    INTEGERS(u64, u64, 64)
    FLOATS(f16)
    FLOATS(f32)
    FLOATS(f64)
    PAIRS(i16x2)
    PAIRS(u16x2)
    {
        OPERANDS(f16x2)
        f16x2 sum = a + -b.yx, product = a * (f16x2)(f16)2, fused = E(fma)(a, b.yy, ((f16x2){1, 0.3}));
        FLOAT(sum.x) FLOAT(sum.y) FLOAT(product.x) FLOAT(product.y) FLOAT(fused.x) FLOAT(fused.y)
        FLOAT(E(fma)((f32)a.y, -(f32)b.x, AS(f32, z)))
    }
    {
        OPERANDS(f32) int exponent;
        FLOAT(__builtin_ldexpf(a, (i32)y % 300))
        FLOAT(__builtin_frexpf(a, &exponent)) CHECK(__builtin_isfinite(a) ? exponent : 0)
    }
    {
        OPERANDS(f64) int exponent;
        FLOAT(__builtin_ldexp(a, (i32)y % 2200))
        FLOAT(__builtin_frexp(a, &exponent)) CHECK(__builtin_isfinite(a) ? exponent : 0)
    }
    CHECK(__builtin_bswap64(x)) CHECK(((u32)x & 0xff00) | (u32)y >> 24 | (u32)y << 16) CHECK((u32)(x >> 8 * (y & 3)))
    CHECK((x & 0xffffff) * (y & 0xffffff)) CHECK(((i64)x >> 40) * ((i64)y >> 40))
    CHECK(((i32)x >> 8) * ((i32)y >> 8) + (i32)z)
    CHECK((u64)((unsigned __int128)x * y >> 64))
    CHECK((u64)((__int128)(i64)x * (i64)y >> 64)) CHECK(__builtin_clrsb((i32)x))
    CHECK(x + 0x80001234ul) CHECK(x & -0x1234l) CHECK(E(abs)((i32)x | 1))
    {
        volatile u16 array[100];
        for (u32 index = 0; index < 100; index++) array[index] = x * index;
        u32 steps = 0;
        for (u32 value = y & 255; value > 1; steps++) value = value & 1 ? 3 * value + 1 : value / 2;
        CHECK(array[z % 100] + steps)
    }
}

#ifdef __AMDGCN__
// With UNIFORM a wave takes one case, so that the scalar unit computes it.
__attribute__((amdgpu_kernel)) void run(const u64 *restrict cases, u64 *restrict results, u64 stride) {
    u32 index = __builtin_amdgcn_workgroup_id_x();
#ifndef UNIFORM
    index = index * 64 + __builtin_amdgcn_workitem_id_x();
#endif
    evaluate(cases[3 * index], cases[3 * index + 1], cases[3 * index + 2], results + stride * index);
}
#else
void run(const u64 *operands, u64 *results) { evaluate(operands[0], operands[1], operands[2], results); }
#endif
