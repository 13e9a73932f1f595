// vload_half and vstore_half. They move the halves' bits as integers, which every device can.

#include "rounding.h"

BUILTIN float __from_half_bits(ushort bits) { return from_half_bits(bits); }
VECTORIZE_1(float, __from_half_bits, ushort)

#define TO_BITS(MODE, F)                                                               \
    BUILTIN ushort __to_half_bits##MODE(F x) { return to_half_bits(x, ROUND##MODE); } \
    VECTORIZE_1(ushort, __to_half_bits##MODE, F)
FOR_MODES(TO_BITS, float)
FOR_MODES(TO_BITS, double)

// The aligned forms step by whole vectors, which for three lanes are four halves.
#define ALIGNED(N, SPACE) ((SPACE ushort##N *)pointer + (ptrdiff_t)offset)

#define ALIGNED_LOAD(N, NAME, SPACE)                                  \
    BUILTIN float##N NAME(size_t offset, const SPACE half *pointer) { \
        return __from_half_bits(*ALIGNED(N, const SPACE));            \
    }
#define VECTOR_LOADS(N, SPACE)                                                    \
    ALIGNED_LOAD(N, vloada_half##N, SPACE)                                        \
    BUILTIN float##N vload_half##N(size_t offset, const SPACE half *pointer) {    \
        return __from_half_bits(vload##N(offset, (const SPACE ushort *)pointer)); \
    }
#define LOADS(SPACE, ...) \
    ALIGNED_LOAD(, vload_half, SPACE) ALIGNED_LOAD(, vloada_half, SPACE) FOR_VECTORS(VECTOR_LOADS, SPACE)
FOR_READABLE_SPACES(LOADS)

#define STORE(N, NAME, MODE, SPACE, F, STATEMENT)                                    \
    BUILTIN void NAME##N##MODE(F##N data, size_t offset, SPACE half *pointer) {      \
        ushort##N bits = __to_half_bits##MODE(data);                                 \
        STATEMENT;                                                                   \
    }
#define ALIGNED_STORE(N, NAME, MODE, SPACE, F) STORE(N, NAME, MODE, SPACE, F, *ALIGNED(N, SPACE) = bits)
#define PACKED_STORE(N, MODE, SPACE, F) \
    STORE(N, vstore_half, MODE, SPACE, F, vstore##N(bits, offset, (SPACE ushort *)pointer))
#define STORES(MODE, SPACE, F)                                                                     \
    FOR_VECTORS(PACKED_STORE, MODE, SPACE, F)                                                      \
    ALIGNED_STORE(, vstore_half, MODE, SPACE, F) ALIGNED_STORE(, vstorea_half, MODE, SPACE, F)     \
    ALIGNED_STORE(2, vstorea_half, MODE, SPACE, F) ALIGNED_STORE(4, vstorea_half, MODE, SPACE, F)  \
    ALIGNED_STORE(8, vstorea_half, MODE, SPACE, F) ALIGNED_STORE(16, vstorea_half, MODE, SPACE, F) \
    STORE(3, vstorea_half, MODE, SPACE, F, vstore3(bits, 0, (SPACE ushort *)ALIGNED(3, SPACE)))
#define STORES_IN(SPACE, ...) FOR_MODES(STORES, SPACE, float) FOR_MODES(STORES, SPACE, double)
FOR_WRITABLE_SPACES(STORES_IN)
