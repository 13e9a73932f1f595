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

#ifdef __opencl_c_ext_fp32_global_atomic_add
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
