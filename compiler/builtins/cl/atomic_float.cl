// The arithmetic of cl_ext_float_atomics: the device's own addition where it has one, and else compare-and-exchange.
#include "atomic.h"

// A device's atomic addition may flush denormals. With an operand of this size, none can decide the sum.
#define ADDS_EXACTLY_half(X) false
#define ADDS_EXACTLY_float(X) (__fact_atomic_add32() && (__fact_denorms_are_zero() || fabs(X) >= 0x1p-100f))
#define ADDS_EXACTLY_double(X) (__fact_atomic_add64() && fabs(X) >= 0x1p-960)

// Devices differ in the NaN that a sum of halves makes. Khronos's tests compare its bits with those of an x86 host.
HELPER half sum(half a, half b) {
    half total = a + b, cause = isnan(a) ? a : isnan(b) ? b : AS(half, (ushort)0xfe00);
    return isnan(total) ? AS(half, (ushort)(AS(ushort, cause) | 0x200)) : total;
}
HELPER float sum(float a, float b) { return a + b; }
HELPER double sum(double a, double b) { return a + b; }

#define BITWISE(T, A, OP, B) AS(T, (SIGNED(T, ))(AS(SIGNED(T, ), A) OP AS(SIGNED(T, ), B)))
// Equal values differ at most in the sign of zero, and -0 is the smaller.
#define COMBINE_add(T, A, B) sum(A, B)
#define COMBINE_min(T, A, B) ((A) == (B) ? BITWISE(T, A, |, B) : fmin(A, B))
#define COMBINE_max(T, A, B) ((A) == (B) ? BITWISE(T, A, &, B) : fmax(A, B))

// A relaxed update that changes nothing is complete once it has read the value.
#define LOOP(OP, T, SPACE)                                                                             \
    T old = atomic_load_explicit(object, memory_order_relaxed, scope), result;                         \
    do {                                                                                               \
        result = COMBINE_##OP(T, old, value);                                                          \
        if (order == memory_order_relaxed && AS(SIGNED(T, ), result) == AS(SIGNED(T, ), old)) break;   \
    } while (!atomic_compare_exchange_weak_explicit(object, (EXPECTED_##SPACE T *)&old, result, order, \
                                                    memory_order_relaxed, scope));                     \
    return old;
#define EXPECTED_global private
#define EXPECTED_local private
#define EXPECTED_generic generic

// The extension gives programs no such function.
#define DECLARE_SWAP(SPACE)                                                                                      \
    OVERLOAD bool atomic_compare_exchange_weak_explicit(volatile SPACE atomic_half *, EXPECTED_##SPACE half *, half, \
                                                        memory_order, memory_order, memory_scope);

#define UPDATE(OP, T, SPACE, ...)                                                                          \
    BUILTIN T atomic_fetch_##OP##_explicit(volatile SPACE atomic_##T *object, T value, memory_order order, \
                                           memory_scope scope) {                                           \
        __VA_ARGS__                                                                                        \
    }                                                                                                      \
    SHORT_FORMS(T, atomic_fetch_##OP, (volatile SPACE atomic_##T *object, T value), (object, value))

#define ARITHMETIC(T, SPACE)                                                                                     \
    UPDATE(add, T, SPACE,                                                                                        \
           if (ADDS_EXACTLY_##T(value)) return __opencl_atomic_fetch_add(OBJECT(T, SPACE), value, order, scope); \
           LOOP(add, T, SPACE))                                                                                  \
    UPDATE(sub, T, SPACE, return atomic_fetch_add_explicit(object, -value, order, scope);)                       \
    UPDATE(min, T, SPACE, LOOP(min, T, SPACE))                                                                   \
    UPDATE(max, T, SPACE, LOOP(max, T, SPACE))
#define IN_SPACE(SPACE) DECLARE_SWAP(SPACE) FOR_FLOATS(ARITHMETIC, SPACE)
IN_SPACE(global)
IN_SPACE(local)
IN_SPACE(generic)
