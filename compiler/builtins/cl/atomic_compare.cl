// C11's compare-and-exchange. It compares bits, and never fails spuriously.

// Returns the old value. The order for failure is never stronger than that for success, so the latter serves both.
#define SWAP(T, SPACE)                                                                                  \
    BUILTIN T __compare_exchange(SPACE atomic_##T *object, T expected, T value, memory_order order,     \
                                 memory_scope scope) {                                                  \
        switch (order) {                                                                                \
            CASE(relaxed, relaxed) CASE(acquire, acquire) CASE(release, relaxed) CASE(acq_rel, acquire) \
        default:                                                                                        \
            CASE(seq_cst, seq_cst)                                                                      \
        }                                                                                               \
    }
#define CASE(SUCCESS, FAILURE)                                                                    \
    case memory_order_##SUCCESS:                                                                  \
        __opencl_atomic_compare_exchange_strong(object, &expected, value, memory_order_##SUCCESS, \
                                                memory_order_##FAILURE, scope);                   \
        return expected;

// Programs do pass an order for failure that acquires with one for success that does not.
HELPER memory_order covering(memory_order success, memory_order failure) {
    if (failure == memory_order_relaxed || success == memory_order_seq_cst) return success;
    if (failure == memory_order_seq_cst || success == memory_order_relaxed) return failure;
    return success == memory_order_acquire ? success : memory_order_acq_rel;
}

// The atomic type that carries T's bits. There is no atomic_ushort.
#define CARRIER(T) PASTE(CARRIER_, UNSIGNED(T, ))
#define CARRIER_ushort half
#define CARRIER_uint uint
#define CARRIER_ulong ulong

#define FORMS(NAME, T, SPACE, EXPECTED)                                                                       \
    BUILTIN bool NAME##_explicit(volatile SPACE atomic_##T *object, EXPECTED T *expected, T value,            \
                                 memory_order success, memory_order failure, memory_scope scope) {            \
        typedef UNSIGNED(T, ) Bits;                                                                           \
        typedef CARRIER(T) C;                                                                                 \
        Bits wanted = AS(Bits, *expected);                                                                    \
        Bits old = AS(Bits, __compare_exchange((SPACE PASTE(atomic_, CARRIER(T)) *)object, AS(C, wanted),     \
                                               AS(C, value), covering(success, failure), scope));             \
        if (old != wanted) *expected = AS(T, old);                                                            \
        return old == wanted;                                                                                 \
    }                                                                                                         \
    BUILTIN bool NAME##_explicit(volatile SPACE atomic_##T *object, EXPECTED T *expected, T value,            \
                                 memory_order success, memory_order failure) {                                \
        return NAME##_explicit(object, expected, value, success, failure, memory_scope_device);               \
    }                                                                                                         \
    BUILTIN bool NAME(volatile SPACE atomic_##T *object, EXPECTED T *expected, T value) {                     \
        return NAME##_explicit(object, expected, value, memory_order_seq_cst, memory_order_seq_cst,           \
                               memory_scope_device);                                                          \
    }
#define STRENGTHS(T, SPACE, EXPECTED)                         \
    FORMS(atomic_compare_exchange_strong, T, SPACE, EXPECTED) \
    FORMS(atomic_compare_exchange_weak, T, SPACE, EXPECTED)
#define TYPES(SPACE, EXPECTED)                                         \
    STRENGTHS(int, SPACE, EXPECTED) STRENGTHS(uint, SPACE, EXPECTED)   \
    STRENGTHS(long, SPACE, EXPECTED) STRENGTHS(ulong, SPACE, EXPECTED) \
    FOR_FLOATS(STRENGTHS, SPACE, EXPECTED)

#define SWAPS(SPACE) SWAP(half, SPACE) SWAP(uint, SPACE) SWAP(ulong, SPACE)
#define NAMED(SPACE) SWAPS(SPACE) TYPES(SPACE, private) TYPES(SPACE, global) TYPES(SPACE, local)
NAMED(global)
NAMED(local)
SWAPS(generic)
TYPES(generic, generic)
