// The kernels of tutorial.cu, as they would be written in OpenCL C.
#define TILE 16
#define RADIUS 3

kernel void saxpy(int n, float a, global const float *x, global const float *y, global float *out) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = a * x[i] + y[i];
}

kernel void matmul(int n, global const float *a, global const float *b, global float *out) {
    local float as[TILE][TILE], bs[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int row = get_global_id(1), col = get_global_id(0);
    float sum = 0;
    for (int t = 0; t < n / TILE; t++) {
        as[ty][tx] = a[row * n + t * TILE + tx];
        bs[ty][tx] = b[(t * TILE + ty) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < TILE; k++)
            sum += as[ty][k] * bs[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + col] = sum;
}

kernel void transpose(int n, global const float *in, global float *out) {
    local float tile[32][33];
    int tx = get_local_id(0), ty = get_local_id(1);
    int x = get_group_id(0) * 32 + tx, y = get_group_id(1) * 32 + ty;
    for (int j = 0; j < 32; j += 8)
        tile[ty + j][tx] = in[(y + j) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = get_group_id(1) * 32 + tx;
    y = get_group_id(0) * 32 + ty;
    for (int j = 0; j < 32; j += 8)
        out[(y + j) * n + x] = tile[tx][ty + j];
}

float sub_group_sum(float value) {
    for (int offset = 16; offset > 0; offset /= 2)
        value += sub_group_shuffle_down(value, offset);
    return value;
}

kernel void shuffle_sum(int n, global const float *in, global float *out) {
    local float partial[32];
    int i = get_global_id(0), lane = get_sub_group_local_id(), sub_group = get_sub_group_id();
    float sum = sub_group_sum(i < n ? in[i] : 0.0f);
    if (lane == 0)
        partial[sub_group] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (sub_group == 0) {
        sum = sub_group_sum(lane < get_num_sub_groups() ? partial[lane] : 0.0f);
        if (lane == 0)
            out[get_group_id(0)] = sum;
    }
}

kernel void dot_product(int n, global const float *x, global const float *y, global atomic_float *out,
                        local float *cache) {
    uint tid = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += x[i] * y[i];
    cache[tid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (tid < s)
            cache[tid] += cache[tid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tid == 0)
        atomic_fetch_add_explicit(out, cache[0], memory_order_relaxed);
}

kernel void scan(global const int *in, global int *out, local int *temp) {
    int tid = get_local_id(0), i = get_global_id(0);
    temp[tid] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 1; stride < get_local_size(0); stride *= 2) {
        int left = tid >= stride ? temp[tid - stride] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        temp[tid] += left;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = temp[tid];
}

kernel void histogram(int n, global const uchar *in, global uint *out) {
    local uint bins[256];
    int tid = get_local_id(0);
    bins[tid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&bins[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[tid], bins[tid]);
}

constant float weights[2 * RADIUS + 1] = {1, 6, 15, 20, 15, 6, 1};

kernel void stencil(global const float *in, global float *out) {
    local float temp[256 + 2 * RADIUS];
    int i = get_global_id(0), j = get_local_id(0) + RADIUS;
    temp[j] = in[i + RADIUS];
    if (get_local_id(0) < RADIUS) {
        temp[j - RADIUS] = in[i];
        temp[j + 256] = in[i + RADIUS + 256];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int offset = -RADIUS; offset <= RADIUS; offset++)
        sum += weights[offset + RADIUS] * temp[j + offset];
    out[i] = sum;
}

kernel void nbody(int n, global const float4 *bodies, global float4 *out) {
    int i = get_global_id(0);
    float3 self = bodies[i].xyz, pull = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 r = other.xyz - self;
        float inverse = rsqrt(r.x * r.x + r.y * r.y + r.z * r.z + 0.1f);
        pull += r * (other.w * inverse * inverse * inverse);
    }
    out[i] = (float4)(pull, 0);
}

kernel void softmax(int width, global const float *in, global float *out) {
    global const float *row = in + get_group_id(0) * width;
    float most = -INFINITY, sum = 0;
    for (int i = get_local_id(0); i < width; i += 32)
        most = fmax(most, row[i]);
    for (int mask = 16; mask > 0; mask >>= 1)
        most = fmax(most, sub_group_shuffle_xor(most, mask));
    for (int i = get_local_id(0); i < width; i += 32)
        sum += exp(row[i] - most);
    for (int mask = 16; mask > 0; mask >>= 1)
        sum += sub_group_shuffle_xor(sum, mask);
    for (int i = get_local_id(0); i < width; i += 32)
        out[get_group_id(0) * width + i] = exp(row[i] - most) / sum;
}
