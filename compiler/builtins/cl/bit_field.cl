// cl_khr_extended_bit_ops.

// The lowest `count` bits, up to all of them. Shifts take their count modulo the width.
HELPER uint low_bits(uint value, uint count) { return count >= 32 ? value : value & ((1u << count) - 1); }
HELPER ulong low_bits(ulong value, uint count) { return count >= 64 ? value : value & ((1ul << count) - 1); }
HELPER uint reversed(uint value) { return __builtin_bitreverse32(value); }
HELPER ulong reversed(ulong value) { return __builtin_bitreverse64(value); }

#define INSERTED(I, ...) bitfield_insert(base[I], field[I], offset, count)
#define EXTRACTED(I, NAME) NAME(base[I], offset, count)
#define VECTORS(N, T)                                                                      \
    BUILTIN T##N bitfield_insert(T##N base, T##N field, uint offset, uint count) {         \
        return (T##N)(LANES(N, INSERTED));                                                 \
    }                                                                                      \
    BUILTIN SIGNED(T, N) bitfield_extract_signed(T##N base, uint offset, uint count) {     \
        return (SIGNED(T, N))(LANES(N, EXTRACTED, bitfield_extract_signed));               \
    }                                                                                      \
    BUILTIN UNSIGNED(T, N) bitfield_extract_unsigned(T##N base, uint offset, uint count) { \
        return (UNSIGNED(T, N))(LANES(N, EXTRACTED, bitfield_extract_unsigned));           \
    }

// WORD is the unsigned type that the work is done in.
#define BIT_FIELDS(T, WORD)                                                                    \
    BUILTIN T bitfield_insert(T base, T field, uint offset, uint count) {                      \
        WORD mask = low_bits(~(WORD)0, count) << offset;                                       \
        return ((WORD)base & ~mask) | ((WORD)field << offset & mask);                          \
    }                                                                                          \
    BUILTIN UNSIGNED(T, ) bitfield_extract_unsigned(T base, uint offset, uint count) {         \
        return low_bits((WORD)base >> offset, count);                                          \
    }                                                                                          \
    BUILTIN SIGNED(T, ) bitfield_extract_signed(T base, uint offset, uint count) {             \
        SIGNED(WORD, ) at_top = (WORD)base << (BITS(WORD) - offset - count);                   \
        return count ? at_top >> (BITS(WORD) - count) : 0;                                     \
    }                                                                                          \
    BUILTIN T bit_reverse(T value) { return reversed((WORD)value) >> (BITS(WORD) - BITS(T)); } \
    VECTORIZE_1(T, bit_reverse, T)                                                             \
    FOR_VECTORS(VECTORS, T)
#define BOTH_SIGNS(T, WORD) BIT_FIELDS(T, WORD) BIT_FIELDS(u##T, WORD)
BOTH_SIGNS(char, uint)
BOTH_SIGNS(short, uint)
BOTH_SIGNS(int, uint)
BOTH_SIGNS(long, ulong)
