// Sub-group queries, votes and ballots.
//
// A group is cut into sub-groups in the order of its linear local ids, and only the last may be short.
#include "vulkan/sub_group.h"

#define WIDTH __fact_sub_group_size()

HELPER uint items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

BUILTIN uint get_max_sub_group_size(void) { return WIDTH; }
BUILTIN uint get_num_sub_groups(void) { return (items() + WIDTH - 1) / WIDTH; }
BUILTIN uint get_sub_group_id(void) { return device_sub_group_id(); }
// The mask tells the optimiser the range.
BUILTIN uint get_sub_group_local_id(void) { return device_lane() & (WIDTH - 1); }

BUILTIN uint get_sub_group_size(void) {
    return items() % WIDTH == 0 ? WIDTH : min(WIDTH, items() - device_sub_group_id() * WIDTH);
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
    uint enqueued = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    return (enqueued + WIDTH - 1) / WIDTH;
}

BUILTIN int sub_group_elect(void) { return device_elect(); }
BUILTIN int sub_group_all(int predicate) { return device_all(predicate); }
BUILTIN int sub_group_any(int predicate) { return device_any(predicate); }
BUILTIN int sub_group_non_uniform_all(int predicate) { return device_all(predicate); }
BUILTIN int sub_group_non_uniform_any(int predicate) { return device_any(predicate); }

#define ALL_EQUAL(T, ...)                                             \
    BUILTIN int sub_group_non_uniform_all_equal(T value) {            \
        return device_all(value == sub_group_broadcast_first(value)); \
    }
FOR_SCALARS(ALL_EQUAL)

HELPER uint word_below(uint lane, uint first) {
    return first >= WIDTH || lane <= first ? 0 : lane >= first + 32 ? ~0u : (1u << (lane - first)) - 1;
}

// The bits of the lanes before this one. Words past the sub-group's width fold to 0.
HELPER uint4 below(uint lane) {
    return (uint4)(word_below(lane, 0), word_below(lane, 32), word_below(lane, 64), word_below(lane, 96));
}

HELPER uint count(uint4 bits) { return popcount(bits.x) + popcount(bits.y) + popcount(bits.z) + popcount(bits.w); }

BUILTIN uint4 get_sub_group_lt_mask(void) { return below(get_sub_group_local_id()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return below(get_sub_group_local_id() + 1); }
BUILTIN uint4 get_sub_group_eq_mask(void) { return get_sub_group_le_mask() ^ get_sub_group_lt_mask(); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return below(WIDTH) ^ get_sub_group_lt_mask(); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return below(WIDTH) ^ get_sub_group_le_mask(); }

BUILTIN uint4 sub_group_ballot(int predicate) { return device_ballot(predicate) & below(WIDTH); }
BUILTIN uint sub_group_ballot_bit_count(uint4 bits) { return count(bits & below(WIDTH)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 bits) { return count(bits & get_sub_group_le_mask()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 bits) { return count(bits & get_sub_group_lt_mask()); }
BUILTIN int sub_group_inverse_ballot(uint4 bits) { return sub_group_ballot_bit_extract(bits, device_lane()); }

BUILTIN int sub_group_ballot_bit_extract(uint4 bits, uint lane) {
    return bits[(lane & (WIDTH - 1)) / 32 % 4] >> (lane % 32) & 1;
}

BUILTIN uint sub_group_ballot_find_lsb(uint4 bits) {
    bits &= below(WIDTH);
    return bits.x ? ctz(bits.x) : bits.y ? 32 + ctz(bits.y) : bits.z ? 64 + ctz(bits.z) : 96 + ctz(bits.w);
}

BUILTIN uint sub_group_ballot_find_msb(uint4 bits) {
    bits &= below(WIDTH);
    return bits.w ? 127 - clz(bits.w) : bits.z ? 95 - clz(bits.z) : bits.y ? 63 - clz(bits.y) : 31 - clz(bits.x);
}
