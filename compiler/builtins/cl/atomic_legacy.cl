// OpenCL C 1.x's atomics. They order no other access.

#define SCOPE_global __MEMORY_SCOPE_DEVICE
#define SCOPE_local __MEMORY_SCOPE_WRKGRP
#define UPDATE(OPERATION, T, SPACE, VALUE) \
    __scoped_atomic_##OPERATION((SPACE T *)pointer, VALUE, __ATOMIC_RELAXED, SCOPE_##SPACE)

#define BINARY(NAME, OPERATION, T, SPACE) \
    BUILTIN T NAME(volatile SPACE T *pointer, T value) { return UPDATE(OPERATION, T, SPACE, value); }

#define ATOMICS(PREFIX, T, SPACE)                                                                         \
    BINARY(PREFIX##add, fetch_add, T, SPACE)                                                              \
    BINARY(PREFIX##sub, fetch_sub, T, SPACE)                                                              \
    BINARY(PREFIX##min, fetch_min, T, SPACE)                                                              \
    BINARY(PREFIX##max, fetch_max, T, SPACE)                                                              \
    BINARY(PREFIX##and, fetch_and, T, SPACE)                                                              \
    BINARY(PREFIX##or, fetch_or, T, SPACE)                                                                \
    BINARY(PREFIX##xor, fetch_xor, T, SPACE)                                                              \
    BINARY(PREFIX##xchg, exchange_n, T, SPACE)                                                            \
    BUILTIN T PREFIX##inc(volatile SPACE T *pointer) { return UPDATE(fetch_add, T, SPACE, 1); }           \
    BUILTIN T PREFIX##dec(volatile SPACE T *pointer) { return UPDATE(fetch_sub, T, SPACE, 1); }           \
    BUILTIN T PREFIX##cmpxchg(volatile SPACE T *pointer, T expected, T value) {                           \
        __scoped_atomic_compare_exchange_n((SPACE T *)pointer, &expected, value, false, __ATOMIC_RELAXED, \
                                           __ATOMIC_RELAXED, SCOPE_##SPACE);                              \
        return expected;                                                                                  \
    }

#define IN_SPACE(SPACE)                                                     \
    ATOMICS(atomic_, int, SPACE)                                            \
    ATOMICS(atomic_, uint, SPACE)                                           \
    ATOMICS(atom_, int, SPACE)                                              \
    ATOMICS(atom_, uint, SPACE)                                             \
    ATOMICS(atom_, long, SPACE)                                             \
    ATOMICS(atom_, ulong, SPACE)                                            \
    BUILTIN float atomic_xchg(volatile SPACE float *pointer, float value) { \
        return as_float(UPDATE(exchange_n, uint, SPACE, as_uint(value)));   \
    }
IN_SPACE(global)
IN_SPACE(local)
