// vloadn and vstoren. Each is one access with the element's alignment, which the optimiser raises where it can.

#define LOOSE(N, T) typedef T##N __attribute__((aligned(sizeof(T)))) Loose_##T##N;
FOR_SCALARS(ALL_VECTORS, LOOSE)

// Programs pass negative offsets, which an unsigned index would let the optimiser rule out.
#define AT(N) (pointer + (ptrdiff_t)offset * N)

#define LOAD(N, T, SPACE)                                          \
    BUILTIN T##N vload##N(size_t offset, const SPACE T *pointer) { \
        return *(const SPACE Loose_##T##N *)AT(N);                 \
    }
#define STORE(N, T, SPACE) \
    BUILTIN void vstore##N(T##N data, size_t offset, SPACE T *pointer) { *(SPACE Loose_##T##N *)AT(N) = data; }

// Clang would widen an access to a 3-vector to four lanes.
#define LOADS(SPACE, T)                                                      \
    LOAD(2, T, SPACE) LOAD(4, T, SPACE) LOAD(8, T, SPACE) LOAD(16, T, SPACE) \
    BUILTIN T##3 vload3(size_t offset, const SPACE T *pointer) { return (T##3)(AT(3)[0], AT(3)[1], AT(3)[2]); }
#define STORES(SPACE, T)                                                         \
    STORE(2, T, SPACE) STORE(4, T, SPACE) STORE(8, T, SPACE) STORE(16, T, SPACE) \
    BUILTIN void vstore3(T##3 data, size_t offset, SPACE T *pointer) {           \
        AT(3)[0] = data.x;                                                       \
        AT(3)[1] = data.y;                                                       \
        AT(3)[2] = data.z;                                                       \
    }

#define ACCESSES(T, ...) FOR_READABLE_SPACES(LOADS, T) FOR_WRITABLE_SPACES(STORES, T)
FOR_SCALARS(ACCESSES)
