// The source of format-1.bin.
typedef struct {
    int scale, offset;
} Line;

constant int PRIMES[] = {2, 3, 5, 7};

kernel void k(global int *out) {
    *out = 6 * PRIMES[3 - get_global_id(0)];
}

__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void group_sums(global int *sums, global const float *squares, local int *roots, Line line) {
    size_t id = get_local_id(0);
    roots[id] = line.scale * convert_int_rte(sqrt(squares[get_global_id(0)])) + line.offset * PRIMES[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&sums[get_group_id(0)], roots[3 - id]);
}
