// Ten kernels as CUDA tutorials write them. twins.cl has the same in OpenCL C.
#include <cuda_runtime.h>

#define TILE 16
#define RADIUS 3
#define FULL_MASK 0xffffffff

__global__ void saxpy(int n, float a, const float *__restrict__ x, const float *__restrict__ y, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = a * x[i] + y[i];
}

__global__ void matmul(int n, const float *a, const float *b, float *out) {
    __shared__ float as[TILE][TILE];
    __shared__ float bs[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    float sum = 0;
    for (int t = 0; t < n / TILE; t++) {
        as[ty][tx] = a[row * n + t * TILE + tx];
        bs[ty][tx] = b[(t * TILE + ty) * n + col];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; k++)
            sum += as[ty][k] * bs[k][tx];
        __syncthreads();
    }
    out[row * n + col] = sum;
}

__global__ void transpose(int n, const float *in, float *out) {
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x;
    y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

template <typename T> __device__ __forceinline__ T warp_sum(T value) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value += __shfl_down_sync(FULL_MASK, value, offset);
    return value;
}

__global__ void shuffle_sum(int n, const float *in, float *out) {
    __shared__ float partial[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    float sum = warp_sum(i < n ? in[i] : 0.0f);
    if (lane == 0)
        partial[warp] = sum;
    __syncthreads();
    if (warp == 0) {
        sum = warp_sum(lane < blockDim.x / warpSize ? partial[lane] : 0.0f);
        if (lane == 0)
            out[blockIdx.x] = sum;
    }
}

__global__ void dot_product(int n, const float *x, const float *y, float *out) {
    extern __shared__ float cache[];
    unsigned int tid = threadIdx.x;
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + tid; i < n; i += blockDim.x * gridDim.x)
        sum += x[i] * y[i];
    cache[tid] = sum;
    __syncthreads();
    for (unsigned int s = blockDim.x / 2; s > 0; s >>= 1) {
        if (tid < s)
            cache[tid] += cache[tid + s];
        __syncthreads();
    }
    if (tid == 0)
        atomicAdd(out, cache[0]);
}

__global__ void scan(const int *in, int *out) {
    extern __shared__ int temp[];
    int tid = threadIdx.x, i = blockIdx.x * blockDim.x + tid;
    temp[tid] = in[i];
    __syncthreads();
    for (int stride = 1; stride < blockDim.x; stride *= 2) {
        int left = tid >= stride ? temp[tid - stride] : 0;
        __syncthreads();
        temp[tid] += left;
        __syncthreads();
    }
    out[i] = temp[tid];
}

__global__ void histogram(int n, const unsigned char *in, unsigned int *out) {
    __shared__ unsigned int bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        atomicAdd(&bins[in[i]], 1);
    __syncthreads();
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__constant__ float weights[2 * RADIUS + 1] = {1, 6, 15, 20, 15, 6, 1};

// `in` has RADIUS more elements at each end.
__global__ void stencil(const float *in, float *out) {
    __shared__ float temp[256 + 2 * RADIUS];
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = threadIdx.x + RADIUS;
    temp[j] = in[i + RADIUS];
    if (threadIdx.x < RADIUS) {
        temp[j - RADIUS] = in[i];
        temp[j + 256] = in[i + RADIUS + 256];
    }
    __syncthreads();
    float sum = 0;
    for (int offset = -RADIUS; offset <= RADIUS; offset++)
        sum += weights[offset + RADIUS] * temp[j + offset];
    out[i] = sum;
}

__device__ float3 attract(float4 self, float4 other, float3 pull) {
    float3 r = make_float3(other.x - self.x, other.y - self.y, other.z - self.z);
    float inverse = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + 0.1f);
    float s = other.w * inverse * inverse * inverse;
    pull.x += r.x * s;
    pull.y += r.y * s;
    pull.z += r.z * s;
    return pull;
}

__global__ void nbody(int n, const float4 *bodies, float4 *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[i];
    float3 pull = {0, 0, 0};
    for (int j = 0; j < n; j++)
        pull = attract(self, bodies[j], pull);
    out[i] = make_float4(pull.x, pull.y, pull.z, 0);
}

__global__ void softmax(int width, const float *in, float *out) {
    const float *row = in + blockIdx.x * width;
    float most = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < width; i += warpSize)
        most = fmaxf(most, row[i]);
    for (int mask = 16; mask > 0; mask >>= 1)
        most = fmaxf(most, __shfl_xor_sync(FULL_MASK, most, mask));
    for (int i = threadIdx.x; i < width; i += warpSize)
        sum += expf(row[i] - most);
    for (int mask = 16; mask > 0; mask >>= 1)
        sum += __shfl_xor_sync(FULL_MASK, sum, mask);
    for (int i = threadIdx.x; i < width; i += warpSize)
        out[blockIdx.x * width + i] = expf(row[i] - most) / sum;
}
