// Work-group collectives: each sub-group combines its own values, and passes one result on through local memory.

// One 8-byte slot for each sub-group. It becomes a variable while linking, so other kernels have none.
PURE local void *__group_slots(void);

// The first barrier waits for those who still read the previous collective's slots.
#define SHARE(T, WRITES, SLOT, VALUE)  \
    local T *slots = __group_slots();  \
    barrier(CLK_LOCAL_MEM_FENCE);      \
    if (WRITES) slots[SLOT] = VALUE;   \
    barrier(CLK_LOCAL_MEM_FENCE);

#define COMBINE_add(A, B) ((A) + (B))
#define COMBINE_min min
#define COMBINE_max max

#define COLLECTIVES(T, OP, IDENTITY)                                                                      \
    /* The first `count` slots combined, with the reads shared out among this sub-group. */               \
    HELPER T gather_##OP(local T *slots, uint count) {                                                    \
        uint lane = get_sub_group_local_id(), lanes = get_sub_group_size();                               \
        T all = lane < count ? slots[lane] : IDENTITY;                                                    \
        if (get_num_sub_groups() > lanes) {                                                               \
            _Pragma("nounroll") for (uint i = lane + lanes; i < count; i += lanes) {                      \
                all = COMBINE_##OP(all, slots[i]);                                                        \
            }                                                                                             \
        }                                                                                                 \
        return sub_group_reduce_##OP(all);                                                                \
    }                                                                                                     \
    BUILTIN T work_group_reduce_##OP(T value) {                                                           \
        T all = sub_group_reduce_##OP(value);                                                             \
        uint count = get_num_sub_groups();                                                                \
        if (count == 1) return all;                                                                       \
        SHARE(T, get_sub_group_local_id() == 0, get_sub_group_id(), all)                                  \
        if (all_sub_groups_are_full()) return gather_##OP(slots, count);                                  \
        /* A short sub-group would add in another order, and get another floating-point sum. */           \
        all = slots[0];                                                                                   \
        _Pragma("nounroll") for (uint i = 1; i < count; i++) all = COMBINE_##OP(all, slots[i]);           \
        return all;                                                                                       \
    }                                                                                                     \
    /* Combines the earlier sub-groups' values with `own`. */                                             \
    HELPER T after_earlier_##OP(T own, T inclusive) {                                                     \
        if (get_num_sub_groups() == 1) return own;                                                        \
        SHARE(T, get_sub_group_local_id() == get_sub_group_size() - 1, get_sub_group_id(), inclusive)     \
        T earlier = gather_##OP(slots, get_sub_group_id());                                               \
        return COMBINE_##OP(earlier, own);                                                                \
    }                                                                                                     \
    BUILTIN T work_group_scan_inclusive_##OP(T value) {                                                   \
        T own = sub_group_scan_inclusive_##OP(value);                                                     \
        return after_earlier_##OP(own, own);                                                              \
    }                                                                                                     \
    BUILTIN T work_group_scan_exclusive_##OP(T value) {                                                   \
        T own = sub_group_scan_exclusive_##OP(value);                                                     \
        return after_earlier_##OP(own, COMBINE_##OP(own, value));                                         \
    }

HELPER bool all_sub_groups_are_full(void) {
    return (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)) % __fact_sub_group_size() == 0;
}

#define BROADCASTS(T)                                                                                     \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                               \
        SHARE(T, get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z, 0, value)          \
        return slots[0];                                                                                  \
    }                                                                                                     \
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
