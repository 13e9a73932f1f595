// C11 atomics.
//
// The form with an order and a scope holds an instruction for each pair of them. Inlining it at a call with constants
// leaves one.
#include "atomic.h"
#include "handles.h"

// V is the operand's type, which for atomic_intptr_t and atomic_uintptr_t may have the other sign.
#define UPDATE(R, NAME, T, V, SPACE)                                                                   \
    BUILTIN R atomic_##NAME##_explicit(volatile SPACE atomic_##T *object, V value, memory_order order, \
                                       memory_scope scope) {                                           \
        return __opencl_atomic_##NAME(OBJECT(T, SPACE), (T)value, order, scope);                       \
    }                                                                                                  \
    SHORT_FORMS(R, atomic_##NAME, (volatile SPACE atomic_##T *object, V value), (object, value))

#define ACCESSES(T, SPACE)                                                                                      \
    BUILTIN void atomic_init(volatile SPACE atomic_##T *object, T value) { *(SPACE T *)object = value; }        \
    BUILTIN T atomic_load_explicit(volatile SPACE atomic_##T *object, memory_order order, memory_scope scope) { \
        return __opencl_atomic_load(OBJECT(T, SPACE), order, scope);                                            \
    }                                                                                                           \
    SHORT_FORMS(T, atomic_load, (volatile SPACE atomic_##T *object), (object))                                  \
    UPDATE(void, store, T, T, SPACE)                                                                            \
    UPDATE(T, exchange, T, T, SPACE)

#define INTEGER(T, V, SPACE)          \
    UPDATE(T, fetch_add, T, V, SPACE) \
    UPDATE(T, fetch_sub, T, V, SPACE) \
    UPDATE(T, fetch_min, T, V, SPACE) \
    UPDATE(T, fetch_max, T, V, SPACE) \
    UPDATE(T, fetch_and, T, V, SPACE) \
    UPDATE(T, fetch_or, T, V, SPACE)  \
    UPDATE(T, fetch_xor, T, V, SPACE)

#define FLAG(SPACE)                                                                                        \
    BUILTIN bool atomic_flag_test_and_set_explicit(volatile SPACE atomic_flag *object, memory_order order, \
                                                   memory_scope scope) {                                   \
        return atomic_exchange_explicit(object, 1, order, scope);                                          \
    }                                                                                                      \
    SHORT_FORMS(bool, atomic_flag_test_and_set, (volatile SPACE atomic_flag *object), (object))            \
    BUILTIN void atomic_flag_clear_explicit(volatile SPACE atomic_flag *object, memory_order order,        \
                                            memory_scope scope) {                                          \
        atomic_store_explicit(object, 0, order, scope);                                                    \
    }                                                                                                      \
    SHORT_FORMS(void, atomic_flag_clear, (volatile SPACE atomic_flag *object), (object))

#define INTEGER_TYPE(T, SPACE) ACCESSES(T, SPACE) INTEGER(T, T, SPACE)
#define IN_SPACE(SPACE)         \
    INTEGER_TYPE(int, SPACE)    \
    INTEGER_TYPE(uint, SPACE)   \
    INTEGER_TYPE(long, SPACE)   \
    INTEGER_TYPE(ulong, SPACE)  \
    INTEGER(long, ulong, SPACE) \
    INTEGER(ulong, long, SPACE) \
    ACCESSES(half, SPACE)       \
    ACCESSES(float, SPACE)      \
    ACCESSES(double, SPACE)     \
    FLAG(SPACE)
IN_SPACE(global)
IN_SPACE(local)
IN_SPACE(generic)

// Clang 22's own declarations of a half's stores give the value an atomic type, and so have other symbols.
#define HALF_OBJECT(NUMBER) "PU3AS" #NUMBER "VU7_AtomicDhS_"
#define HALF_STORES(SPACE, NUMBER)                                                                             \
    NAMED("_Z12atomic_store" HALF_OBJECT(NUMBER), void, store_##SPACE, SPACE atomic_half *to, half value) {    \
        atomic_store(to, value);                                                                               \
    }                                                                                                          \
    NAMED("_Z21atomic_store_explicit" HALF_OBJECT(NUMBER) "12memory_order", void, ordered_store_##SPACE,       \
          SPACE atomic_half *to, half value, memory_order order) {                                             \
        atomic_store_explicit(to, value, order);                                                               \
    }                                                                                                          \
    NAMED("_Z21atomic_store_explicit" HALF_OBJECT(NUMBER) "12memory_order12memory_scope", void,                \
          scoped_store_##SPACE, SPACE atomic_half *to, half value, memory_order order, memory_scope scope) {   \
        atomic_store_explicit(to, value, order, scope);                                                        \
    }
HALF_STORES(global, 1)
HALF_STORES(local, 3)
HALF_STORES(generic, 4)
