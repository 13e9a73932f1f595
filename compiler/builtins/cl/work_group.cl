// Work-group collectives. Each sub-group combines its own values and leaves the result in its slot of local memory. The
// first sub-group, which is full whenever there is a second, combines those. A barrier comes before it and one after.

// It becomes a variable while linking, so other kernels have none.
PURE local ulong *__group_slots(void);

// A slot has the same place for every type, so that one collective needs no barrier before the next.
#define RESULT(T) (*(local T *)__group_slots())
#define SLOT(T, SUB_GROUP) (*(local T *)(__group_slots() + 2 + (SUB_GROUP)))
#define WIDTH __fact_sub_group_size()

#define COMBINE_add(A, B) ((A) + (B))
#define COMBINE_min min
#define COMBINE_max max

#define COLLECTIVES(T, OP, IDENTITY)                                                   \
    BUILTIN T work_group_reduce_##OP(T value) {                                        \
        T all = sub_group_reduce_##OP(value);                                          \
        uint count = get_num_sub_groups(), lane = get_sub_group_local_id();            \
        if (count == 1) return all;                                                    \
        if (lane == 0) SLOT(T, get_sub_group_id()) = all;                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                  \
        if (get_sub_group_id() == 0) {                                                 \
            all = lane < count ? SLOT(T, lane) : IDENTITY;                             \
            _Pragma("nounroll") for (uint i = lane + WIDTH; i < count; i += WIDTH) {   \
                all = COMBINE_##OP(all, SLOT(T, i));                                   \
            }                                                                          \
            all = sub_group_reduce_##OP(all);                                          \
            if (lane == 0) RESULT(T) = all;                                            \
        }                                                                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                  \
        return RESULT(T);                                                              \
    }                                                                                  \
    /* Combines the earlier sub-groups' values with `own`. */                          \
    HELPER T after_earlier_##OP(T own, T inclusive) {                                  \
        uint count = get_num_sub_groups(), lane = get_sub_group_local_id();            \
        if (count == 1) return own;                                                    \
        if (lane == get_sub_group_size() - 1) SLOT(T, get_sub_group_id()) = inclusive; \
        barrier(CLK_LOCAL_MEM_FENCE);                                                  \
        if (get_sub_group_id() == 0) {                                                 \
            T carried = IDENTITY;                                                      \
            _Pragma("nounroll") for (uint first = 0; first < count; first += WIDTH) {  \
                T part = first + lane < count ? SLOT(T, first + lane) : IDENTITY;      \
                T before = COMBINE_##OP(carried, sub_group_scan_exclusive_##OP(part)); \
                if (first + lane < count) SLOT(T, first + lane) = before;              \
                carried = sub_group_broadcast(COMBINE_##OP(before, part), WIDTH - 1);  \
            }                                                                          \
        }                                                                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                  \
        T earlier = SLOT(T, get_sub_group_id());                                       \
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);                                        \
        return COMBINE_##OP(earlier, own);                                             \
    }                                                                                  \
    BUILTIN T work_group_scan_inclusive_##OP(T value) {                                \
        T own = sub_group_scan_inclusive_##OP(value);                                  \
        return after_earlier_##OP(own, own);                                           \
    }                                                                                  \
    BUILTIN T work_group_scan_exclusive_##OP(T value) {                                \
        T own = sub_group_scan_exclusive_##OP(value);                                  \
        return after_earlier_##OP(own, COMBINE_##OP(own, value));                      \
    }

// The first barrier waits for those who still read the previous result.
#define BROADCASTS(T)                                                                                            \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
        if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z) RESULT(T) = value;             \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
        return RESULT(T);                                                                                        \
    }                                                                                                            \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); } \
    BUILTIN T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }

// Sums of signed integers wrap, as those within a sub-group do.
#define WRAPPING_SUM(NAME, T) \
    BUILTIN T work_group_##NAME##_add(T value) { return work_group_##NAME##_add((u##T)value); }
#define SIGNED_SUMS(T) WRAPPING_SUM(reduce, T) WRAPPING_SUM(scan_inclusive, T) WRAPPING_SUM(scan_exclusive, T)

#define ORDERED(T, LOWEST, HIGHEST) COLLECTIVES(T, min, HIGHEST) COLLECTIVES(T, max, LOWEST) BROADCASTS(T)
ORDERED(int, INT_MIN, INT_MAX) SIGNED_SUMS(int)
ORDERED(long, LONG_MIN, LONG_MAX) SIGNED_SUMS(long)
ORDERED(uint, 0, UINT_MAX) COLLECTIVES(uint, add, 0)
ORDERED(ulong, 0, ULONG_MAX) COLLECTIVES(ulong, add, 0)

// min and max are undefined for infinities.
#undef COMBINE_min
#undef COMBINE_max
#define COMBINE_min fmin
#define COMBINE_max fmax
#define FLOAT(T, ...) ORDERED(T, -(T)INFINITY, (T)INFINITY) COLLECTIVES(T, add, (T)0)
FOR_FLOATS(FLOAT)

BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((uint)(predicate != 0)); }
BUILTIN int work_group_all(int predicate) { return !work_group_any(!predicate); }
