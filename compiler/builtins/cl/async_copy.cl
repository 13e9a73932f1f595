// Async copies. The group's work-items share out the elements at once, and the wait is a barrier.

// A group has few work-items and local memory is small, so 32 bits count both.
#define EACH_ELEMENT(i, count)                                              \
    uint items = get_local_size(0) * get_local_size(1) * get_local_size(2); \
    _Pragma("nounroll") for (uint i = get_local_linear_id(); i < (uint)count; i += items)

// Elements are moved as integers of their size, which keeps the bits of a NaN and the fourth lane of a 3-vector.
#define MOVES(N, T)                                                                                \
    BUILTIN void __gather(local T##N *to, const global T##N *from, size_t count, size_t stride) {  \
        EACH_ELEMENT(i, count) to[i] = from[i * stride];                                           \
    }                                                                                              \
    BUILTIN void __scatter(global T##N *to, const local T##N *from, size_t count, size_t stride) { \
        EACH_ELEMENT(i, count) to[i * stride] = from[i];                                           \
    }
#define ALL_MOVES(T, ...) MOVES(, T) MOVES(2, T) MOVES(4, T) MOVES(8, T) MOVES(16, T)
FOR_UNSIGNED(ALL_MOVES)

#define STORED_
#define STORED_2 2
#define STORED_3 4
#define STORED_4 4
#define STORED_8 8
#define STORED_16 16

#define COPY(N, T, TO, FROM, MOVE)                                                                                 \
    BUILTIN event_t async_work_group_strided_copy(TO T##N *to, const FROM T##N *from, size_t count, size_t stride, \
                                                  event_t event) {                                                 \
        typedef UNSIGNED(T, STORED_##N) Bits;                                                                      \
        MOVE((TO Bits *)to, (const FROM Bits *)from, count, stride);                                               \
        return event;                                                                                              \
    }                                                                                                              \
    BUILTIN event_t async_work_group_copy(TO T##N *to, const FROM T##N *from, size_t count, event_t event) {       \
        typedef UNSIGNED(T, STORED_##N) Bits;                                                                      \
        MOVE((TO Bits *)to, (const FROM Bits *)from, count, 1);                                                    \
        return event;                                                                                              \
    }
FOR_SCALARS(ALL_WIDTHS, COPY, local, global, __gather)
FOR_SCALARS(ALL_WIDTHS, COPY, global, local, __scatter)

#define WAIT(SPACE)                                                    \
    BUILTIN void wait_group_events(int count, SPACE event_t *events) { \
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);           \
    }
WAIT(private)
WAIT(generic)

// A hint, for which shaders have no instruction.
#define PREFETCH(N, T) \
    BUILTIN void prefetch(const global T##N *pointer, size_t count) {}
FOR_SCALARS(ALL_WIDTHS, PREFETCH)
