// One kernel for each optional feature of the language. A driver compiles those that it has.

kernel void reduce_by_hand(global uint *sums, const global uint *values) {
    local uint partial[256];
    size_t own = get_local_id(0);
    partial[own] = values[get_global_id(0)];
    for (uint step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step) partial[own] += partial[own + step];
    }
    if (own == 0) sums[get_group_id(0)] = partial[0];
}

#ifdef __opencl_c_work_group_collective_functions
kernel void reduce_collective(global uint *sums, const global uint *values) {
    uint sum = work_group_reduce_add(values[get_global_id(0)]);
    if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
#endif

#ifdef __opencl_c_subgroups
kernel void reduce_sub_groups(global uint *sums, const global uint *values) {
    local uint partial[256];
    uint sum = sub_group_reduce_add(values[get_global_id(0)]);
    if (get_sub_group_local_id() == 0) partial[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0) return;
    for (uint i = 1; i < get_num_sub_groups(); i++) sum += partial[i];
    sums[get_group_id(0)] = sum;
}
#endif

#ifdef cl_ext_float_atomics
kernel void float_histogram(global atomic_float *bins, const global uint *values) {
    atomic_fetch_add_explicit(bins + values[get_global_id(0)] % 4096, 1.0f, memory_order_relaxed);
}
#endif

#ifdef cl_khr_integer_dot_product
kernel void byte_products(global int *out, const global uint *values) {
    uint own = values[get_global_id(0)];
    int sum = 0;
    for (int i = 0; i < 256; i++) sum += dot(as_char4(own), as_char4(values[i]));
    out[get_global_id(0)] = sum;
}
#endif

#ifdef __opencl_c_pipes
kernel void produce(write_only pipe uint packets, const global uint *values) {
    write_pipe(packets, values + get_global_id(0));
}

kernel void consume(read_only pipe uint packets, global uint *out) { read_pipe(packets, out + get_global_id(0)); }
#endif

#ifdef __opencl_c_device_enqueue
void descend(global uint *leaves, uint depth) {
    queue_t queue = get_default_queue();
    if (depth == 0) atomic_inc(leaves);
    else enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{ descend(leaves, depth - 1); });
}

kernel void launch_tree(global uint *leaves, uint depth) {
    *leaves = 0;
    descend(leaves, depth);
}
#endif

typedef struct node {
    const global struct node *next;
    ulong value;
} node;

kernel void walk_lists(global ulong *sums, const global node *firsts) {
    ulong sum = 0;
    for (const global node *at = firsts + get_global_id(0); at; at = at->next) sum += at->value;
    sums[get_global_id(0)] = sum;
}

#ifdef __opencl_c_generic_address_space
// Only the data tell which space each pointer is in.
kernel void generic_loads(global uint *out, const global uint *values) {
    local uint near[256];
    size_t own = get_local_id(0);
    uint value = values[get_global_id(0)], sum = 0;
    near[own] = ~value;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint *far = values + get_group_id(0) * 256, *from = value & 1 ? (const uint *)near : far;
    for (uint i = 0; i < 16; i++) sum += from[(own + i) % 256];
    out[get_global_id(0)] = sum;
}
#endif

#ifdef __opencl_c_program_scope_global_variables
global uint table[4096];

kernel void fill_table(const global uint *values) { table[get_global_id(0)] = values[get_global_id(0)]; }

kernel void look_up(global uint *out, const global uint *values) {
    out[get_global_id(0)] = table[table[values[get_global_id(0)] % 4096] % 4096];
}
#endif

#if defined(__opencl_c_atomic_order_acq_rel) && defined(__opencl_c_atomic_scope_device)
kernel void ordered_histogram(global atomic_uint *bins, const global uint *values) {
    atomic_fetch_add_explicit(bins + values[get_global_id(0)] % 4096, 1, memory_order_acq_rel, memory_scope_device);
}
#endif

#if defined(cl_khr_subgroup_ballot) && defined(cl_khr_subgroup_shuffle)
// Counts the odd values in each run of four.
kernel void odd_neighbours(global uint *out, const global uint *values) {
    uint value = values[get_global_id(0)], lane = get_sub_group_local_id();
    uint4 odd = sub_group_ballot(value & 1);
    uint pair = popcount((lane < 32 ? odd.x : odd.y) >> (lane & 30) & 3);
    out[get_global_id(0)] = pair + sub_group_shuffle_xor(pair, 2);
}
#endif

#ifdef cl_khr_extended_bit_ops
kernel void move_bits(global uint *out, const global uint *values) {
    uint value = values[get_global_id(0)];
    for (uint i = 0; i < 16; i++) {
        value = bitfield_insert(bit_reverse(value), bitfield_extract_unsigned(value, i, 9) + 1, 3, 9);
    }
    out[get_global_id(0)] = value;
}
#endif

#ifdef cl_khr_kernel_clock
kernel void read_clocks(global uint *out, const global uint *values) {
    ulong start = clock_read_sub_group();
    uint value = values[get_global_id(0)];
    out[get_global_id(0)] = clock_read_sub_group() >= start ? value : ~value;
}
#endif
