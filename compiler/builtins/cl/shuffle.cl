// shuffle2 without the branch for each lane that libclc's has, and shuffle on half, which it lacks.

#define SHUFFLE2(M, N, T)                                                                           \
    BUILTIN T##N shuffle2(T##M a, T##M b, UNSIGNED(T, N) mask) {                                    \
        return (mask & (UNSIGNED(T, ))M) != (UNSIGNED(T, ))0 ? shuffle(b, mask) : shuffle(a, mask); \
    }
#define SHUFFLE_HALF(M, N, T) \
    BUILTIN T##N shuffle(T##M a, ushort##N mask) { return as_half##N(shuffle(as_short##M(a), mask)); }

#define TO_EACH_WIDTH(F, M, T) F(M, 2, T) F(M, 4, T) F(M, 8, T) F(M, 16, T)
#define EACH_PAIR(T, F) TO_EACH_WIDTH(F, 2, T) TO_EACH_WIDTH(F, 4, T) TO_EACH_WIDTH(F, 8, T) TO_EACH_WIDTH(F, 16, T)
FOR_SCALARS(EACH_PAIR, SHUFFLE2)
EACH_PAIR(half, SHUFFLE_HALF)
