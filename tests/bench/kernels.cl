// Written as applications write them: plain, and not tuned for any driver.

kernel void transpose(global float *out, global const float *in, int width, int height) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (left + x < width && top + y < height) tile[y][x] = in[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < height && left + y < width) out[(left + y) * height + top + x] = tile[x][y];
}

kernel void sparse(global float *y, global const int *starts, global const int *columns, global const float *values,
                   global const float *x) {
    int row = get_global_id(0);
    float sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; at++) sum += values[at] * x[columns[at]];
    y[row] = sum;
}

kernel void scan(global uint *out, global const uint *in, local uint *sums) {
    uint id = get_local_id(0), size = get_local_size(0);
    sums[id] = in[get_global_id(0)];
    for (uint step = 1; step < size; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = id >= step ? sums[id - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += before;
    }
    out[get_global_id(0)] = sums[id];
}

kernel void bitonic(global uint *keys, uint run, uint distance) {
    uint id = get_global_id(0), low = id % distance + id / distance * 2 * distance;
    uint a = keys[low], b = keys[low + distance];
    if ((a > b) == ((low & run) == 0)) keys[low] = b, keys[low + distance] = a;
}

kernel void stencil(global float *out, global const float *in, int n) {
    int x = get_global_id(0) + 1, y = get_global_id(1) + 1, z = get_global_id(2) + 1, at = (z * n + y) * n + x;
    out[at] = 0.4f * in[at] + 0.1f * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n]);
}

kernel void product(global float *c, global const float *a, global const float *b, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

kernel void convolve(global float *out, global const float *in, constant float *taps, int width, int side) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++) sum += taps[row * side + column] * in[(y + row) * width + x + column];
    out[y * width + x] = sum;
}

kernel void collatz(global uint *steps) {
    ulong value = get_global_id(0) + 1;
    uint count = 0;
    for (; value != 1; count++) value = value % 2 ? 3 * value + 1 : value / 2;
    steps[get_global_id(0)] = count;
}

kernel void median(global uint *out, global const uint *in) {
    uint window[15];
    for (int count = 0; count < 15; count++) {
        uint value = in[get_global_id(0) + count];
        int at = count;
        for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
        window[at] = value;
    }
    out[get_global_id(0)] = window[7];
}

kernel void option_price(global float *call, global const float *spot, global const float *years) {
    size_t id = get_global_id(0);
    float s = spot[id] + 0.5f, t = years[id] + 0.25f, spread = 0.3f * sqrt(t), d = (log(s) + 0.065f * t) / spread;
    call[id] = s * (0.5f + 0.5f * tanh(0.8f * d)) - exp(-0.02f * t) * (0.5f + 0.5f * tanh(0.8f * (d - spread)));
}

kernel void scatter(global uint *bins, global const uint *keys, uint count) {
    atomic_inc(&bins[keys[get_global_id(0)] % count]);
}

kernel void grey(global uchar *out, global const uchar4 *in) {
    uint4 pixel = convert_uint4(in[get_global_id(0)]);
    out[get_global_id(0)] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

kernel void increment(global uint *values) { values[get_global_id(0)]++; }

kernel void increment_mirrored(global uint *values) { values[get_global_id(0) ^ 63]++; }

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void potential(global double *out, global const double *places, int count) {
    double here = places[get_global_id(0)], sum = 0;
    for (int other = 0; other < count; other++) {
        double distance = places[other] - here;
        sum += exp(-distance * distance) / sqrt(distance * distance + 1);
    }
    out[get_global_id(0)] = sum;
}
#endif

#ifdef __IMAGE_SUPPORT__
constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void enlarge(write_only image2d_t out, read_only image2d_t in) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, smooth, convert_float2(at) * 0.5f + 0.5f));
}

kernel void box_filter(write_only image2d_t out, read_only image2d_t in) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++) sum += read_imagef(in, exact, at + (int2)(x, y));
    write_imagef(out, at, sum / 25);
}
#endif
