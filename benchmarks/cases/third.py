"""Another sample across fields and styles, independent of the others."""

import zlib

import numpy as np
from case import Case, Image, Launch, Local, case, f32, f64, i32, round_up, u8, u32

# Images and bytes


@case
def median_filter(rng):
    h, w = 421, 607
    image, out = rng.integers(0, 256, (h, w), u8), np.zeros((h, w), u8)
    source = """
    __kernel void median3x3(__global const uchar *in, __global uchar *out, int width, int height) {
        const int x = get_global_id(0);
        const int y = get_global_id(1);
        if (x >= width || y >= height) return;

        uchar window[9];
        int count = 0;
        for (int j = -1; j <= 1; j++) {
            for (int i = -1; i <= 1; i++) {
                int xx = min(max(x + i, 0), width - 1);
                int yy = min(max(y + j, 0), height - 1);
                window[count++] = in[yy * width + xx];
            }
        }
        for (int i = 0; i < 5; i++) {
            for (int j = i + 1; j < 9; j++) {
                if (window[j] < window[i]) {
                    uchar tmp = window[i];
                    window[i] = window[j];
                    window[j] = tmp;
                }
            }
        }
        out[y * width + x] = window[4];
    }"""

    def expected():
        return np.median(np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "edge"), (3, 3)), (2, 3))

    launch = Launch("median3x3", (round_up(w, 32), round_up(h, 8)), (32, 8), [image, out, i32(w), i32(h)])
    return Case(source, [launch], out, expected, 0)


@case
def alpha_blend(rng):
    n = 1920 * 1080
    top, bottom = rng.integers(0, 256, (2, n, 4), u8)
    out = np.zeros((n, 4), u8)
    source = """
    __kernel void blend(__global const uchar4 *top, __global const uchar4 *bottom, __global uchar4 *out,
                        const float opacity) {
        size_t i = get_global_id(0);
        float4 a = convert_float4(top[i]);
        float4 b = convert_float4(bottom[i]);
        float4 colour = mix(b, a, opacity * a.w / 255.0f);
        colour.w = 255.0f;
        out[i] = convert_uchar4_sat_rte(colour);
    }"""

    def expected():
        a, b = top[::13].astype(f64), bottom[::13]
        colour = np.rint(b + (a - b) * 0.83 * a[:, 3:] / 255)
        colour[:, 3] = 255
        return colour

    launch = Launch("blend", (n,), None, [top, bottom, out, f32(0.83)])
    return Case(source, [launch], out, expected, 1e-3, lambda got: got[::13])


@case
def gaussian_image(rng):
    h, w = 300, 400
    image, out = rng.integers(0, 256, (h, w, 4), u8), np.zeros((h, w, 4), f32)
    source = """
    __kernel void gaussian(__read_only image2d_t src, __global float4 *dst, int width, int height) {
        const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        float weights[9] = {1.0f, 2.0f, 1.0f, 2.0f, 4.0f, 2.0f, 1.0f, 2.0f, 1.0f};
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        if (at.x < width && at.y < height) {
            int k = 0;
            float4 colour = (float4)(0.0f);
            for (int y = at.y - 1; y <= at.y + 1; y++)
                for (int x = at.x - 1; x <= at.x + 1; x++)
                    colour += read_imagef(src, sampler, (int2)(x, y)) * (weights[k++] / 16.0f);
            dst[at.y * width + at.x] = colour;
        }
    }"""

    def expected():
        p = np.pad(image / 255, [(1, 1), (1, 1), (0, 0)], "edge")
        p = p[:-2] + 2 * p[1:-1] + p[2:]
        return (p[:, :-2] + 2 * p[:, 1:-1] + p[:, 2:]) / 16

    launch = Launch("gaussian", (round_up(w, 16), round_up(h, 16)), (16, 16), [Image(image), out, i32(w), i32(h)])
    return Case(source, [launch], out, expected)


# Simulation


@case
def lattice_boltzmann(rng):
    ny, nx, steps, omega = 256, 400, 4, 1.7
    cx, cy = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]])
    weights = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1])[:, None, None] / 36
    start = (weights * rng.uniform(0.9, 1.1, (9, ny, nx))).astype(f32)
    solid = (np.hypot(np.arange(nx) - 100, np.arange(ny)[:, None] - 128) < 30).astype(i32)
    a, b = start.copy(), np.zeros_like(start)
    source = """
    #define Q 9
    __constant int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
    __constant int cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    __constant int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    __constant float w[Q] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

    float equilibrium(int k, float rho, float ux, float uy) {
        float cu = 3.0f * (cx[k] * ux + cy[k] * uy);
        return w[k] * rho * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
    }

    __kernel void stream_collide(__global const float *restrict src, __global float *restrict dst,
                                 __global const int *restrict solid, int nx, int ny, float omega) {
        int x = get_global_id(0), y = get_global_id(1);
        int cell = y * nx + x;
        float f[Q], rho = 0.0f, ux = 0.0f, uy = 0.0f;
        for (int k = 0; k < Q; k++) {
            int xs = (x - cx[k] + nx) % nx;
            int ys = (y - cy[k] + ny) % ny;
            f[k] = src[k * nx * ny + ys * nx + xs];
            rho += f[k];
            ux += cx[k] * f[k];
            uy += cy[k] * f[k];
        }
        if (solid[cell]) {
            for (int k = 0; k < Q; k++) dst[k * nx * ny + cell] = f[opposite[k]];
        } else {
            ux /= rho;
            uy /= rho;
            for (int k = 0; k < Q; k++) dst[k * nx * ny + cell] = f[k] + omega * (equilibrium(k, rho, ux, uy) - f[k]);
        }
    }"""

    def expected():
        f = start.astype(f64)
        for _ in range(steps):
            f = np.array([np.roll(f[k], (cy[k], cx[k]), (0, 1)) for k in range(9)])
            rho = f.sum(0)
            ux, uy = np.tensordot(cx, f, 1) / rho, np.tensordot(cy, f, 1) / rho
            cu = 3 * (cx[:, None, None] * ux + cy[:, None, None] * uy)
            rest = weights * rho * (1 + cu + cu * cu / 2 - 1.5 * (ux * ux + uy * uy))
            f = np.where(solid, f[[0, 3, 4, 1, 2, 7, 8, 5, 6]], f + omega * (rest - f))
        return f

    launches = [
        Launch("stream_collide", (nx, ny), None, [*((a, b), (b, a))[s % 2], solid, i32(nx), i32(ny), f32(omega)])
        for s in range(steps)
    ]
    return Case(source, launches, a, expected, reset=[a])


@case
def bouncing_particles(rng):
    n, steps, dt = 200_003, 5, 1 / 64
    start = np.zeros(n, [("position", f32, 4), ("velocity", f32, 4)])
    start["position"][:, :3], start["velocity"][:, :3] = rng.random((n, 3)), rng.normal(0, 2, (n, 3))
    particles = start.copy()
    source = """
    typedef struct {
        float4 position;
        float4 velocity;
    } Particle;

    void collide_with_floor(Particle *p, float restitution) {
        if (p->position.y < 0.0f) {
            p->position.y = -p->position.y;
            p->velocity.y *= -restitution;
        }
    }

    __kernel void integrate(__global Particle *particles, float dt, float drag, uint count) {
        uint index = get_global_id(0);
        if (index >= count) return;
        const float4 gravity = (float4)(0.0f, -9.81f, 0.0f, 0.0f);
        Particle p = particles[index];
        p.velocity += (gravity - drag * length(p.velocity) * p.velocity) * dt;
        p.position += p.velocity * dt;
        collide_with_floor(&p, 0.8f);
        particles[index] = p;
    }"""

    def expected():
        x, v = start["position"].astype(f64), start["velocity"].astype(f64)
        for _ in range(steps):
            v += ([0, -9.81, 0, 0] - 0.1 * np.linalg.norm(v, axis=1, keepdims=True) * v) * dt
            x += v * dt
            v[x[:, 1] < 0, 1] *= -0.8
            x[:, 1] = abs(x[:, 1])
        return x

    launch = Launch("integrate", (round_up(n, 128),), (128,), [particles, f32(dt), f32(0.1), u32(n)])
    return Case(source, [launch] * steps, particles, expected, 1e-4, lambda got: got["position"], [particles])


# Sorting, graphs and hashing


@case
def sort_tiles(rng):
    tiles, size = 256, 512
    keys, out = rng.integers(0, 1 << 32, (tiles, size), u32), np.zeros((tiles, size), u32)
    source = """
    #define TILE 512

    inline void compare_and_swap(__local uint *a, __local uint *b, uint ascending) {
        if ((*a > *b) == ascending) {
            uint t = *a;
            *a = *b;
            *b = t;
        }
    }

    __kernel __attribute__((reqd_work_group_size(TILE / 2, 1, 1)))
    void sort_tile(__global const uint *src, __global uint *dst) {
        __local uint keys[TILE];
        const uint lid = get_local_id(0);
        src += get_group_id(0) * TILE + lid;
        dst += get_group_id(0) * TILE + lid;
        keys[lid] = src[0];
        keys[lid + TILE / 2] = src[TILE / 2];

        for (uint size = 2; size <= TILE; size <<= 1) {
            uint ascending = (lid & (size / 2)) == 0;
            for (uint stride = size / 2; stride > 0; stride >>= 1) {
                barrier(CLK_LOCAL_MEM_FENCE);
                uint pos = 2 * lid - (lid & (stride - 1));
                compare_and_swap(&keys[pos], &keys[pos + stride], ascending);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        dst[0] = keys[lid];
        dst[TILE / 2] = keys[lid + TILE / 2];
    }"""
    launch = Launch("sort_tile", (keys.size // 2,), (size // 2,), [keys, out])
    return Case(source, [launch], out, lambda: np.sort(keys), 0)


@case
def floyd_warshall(rng):
    n = 256
    start = rng.integers(1, 200, (n, n), u32)
    np.fill_diagonal(start, 0)
    distance, via = start.copy(), np.zeros_like(start)
    source = """
    __kernel void relax(__global uint *distance, __global uint *via, const unsigned int nodes,
                        const unsigned int pass) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        int k = pass;
        int direct = distance[y * nodes + x];
        int detour = distance[y * nodes + k] + distance[k * nodes + x];
        if (detour < direct) {
            distance[y * nodes + x] = detour;
            via[y * nodes + x] = k;
        }
    }"""

    def expected():
        d = start
        for k in range(n):
            d = np.minimum(d, d[:, k, None] + d[k])
        return d

    launches = [Launch("relax", (n, n), (16, 16), [distance, via, u32(n), u32(k)]) for k in range(n)]
    return Case(source, launches, distance, expected, 0, reset=[distance])


@case
def crc32_packets(rng):
    n, longest = 20_011, 400
    lengths = rng.integers(40, longest, n, u32)
    offsets = (lengths.cumsum() - lengths).astype(u32)
    data, out = rng.integers(0, 256, lengths.sum(), u8), np.zeros(n, u32)
    table = np.arange(256, dtype=u32)
    for _ in range(8):
        table = (table >> 1) ^ (table & 1) * u32(0xEDB88320)
    source = """
    __kernel void crc32(__global const uchar *data, __global const uint *offsets, __global const uint *lengths,
                        __constant uint *table, __global uint *result) {
        const size_t packet = get_global_id(0);
        __global const uchar *p = data + offsets[packet];
        uint remaining = lengths[packet];
        uint crc = 0xFFFFFFFF;
        while (remaining--) crc = table[(crc ^ *p++) & 0xFF] ^ (crc >> 8);
        result[packet] = ~crc;
    }"""

    def expected():
        return np.array([zlib.crc32(packet) for packet in np.split(data, offsets[1:])])

    return Case(source, [Launch("crc32", (n,), None, [data, offsets, lengths, table, out])], out, expected, 0)


@case
def hash_table_count(rng):
    n, capacity = 400_000, 1 << 17
    keys = rng.choice(rng.integers(1, 1 << 32, 60_000, u32), n)
    table = np.zeros(capacity, [("key", u32), ("count", u32)])
    source = """
    #define EMPTY 0u

    typedef struct {
        uint key;
        uint count;
    } Slot;

    uint hash(uint k) {
        k ^= k >> 16;
        k *= 0x85ebca6b;
        k ^= k >> 13;
        k *= 0xc2b2ae35;
        return k ^ (k >> 16);
    }

    __kernel void insert(__global Slot *table, uint capacity, __global const uint *keys, uint n) {
        uint tid = get_group_id(0) * get_local_size(0) + get_local_id(0);
        if (tid < n) {
            uint key = keys[tid];
            uint slot = hash(key) & (capacity - 1);
            while (true) {
                uint previous = atomic_cmpxchg(&table[slot].key, EMPTY, key);
                if (previous == EMPTY || previous == key) {
                    atomic_inc(&table[slot].count);
                    return;
                }
                slot = (slot + 1) & (capacity - 1);
            }
        }
    }"""

    def entries(got):
        used = np.sort(got[got["key"] != 0], order="key")
        return np.array([used["key"], used["count"]])

    launch = Launch("insert", (round_up(n, 256),), (256,), [table, u32(capacity), keys, u32(n)])
    return Case(source, [launch], table, lambda: np.array(np.unique(keys, return_counts=True)), 0, entries, [table])


# Signal processing and machine learning


@case
def fft_radix2(rng):
    bits = 16
    start = rng.standard_normal((1 << bits, 2), f32)
    a, b = start.copy(), np.zeros_like(start)
    source = """
    float2 complex_mul(float2 a, float2 b) {
        return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
    }

    __kernel void fft_pass(__global const float2 *x, __global float2 *y, int p) {
        int i = get_global_id(0);
        int half_n = get_global_size(0);
        int k = i & (p - 1);
        float angle = -M_PI_F * k / p;
        float2 u0 = x[i];
        float2 u1 = complex_mul(x[i + half_n], (float2)(cos(angle), sin(angle)));
        int j = (i << 1) - k;
        y[j] = u0 + u1;
        y[j + p] = u0 - u1;
    }"""

    def expected():
        return np.fft.fft(start @ [1, 1j]).view(f64).reshape(-1, 2)

    launches = [Launch("fft_pass", (len(a) // 2,), None, [*((a, b), (b, a))[s % 2], i32(1 << s)]) for s in range(bits)]
    return Case(source, launches, a, expected, reset=[a])


@case
def convolution_layer(rng):
    inputs, outputs, side, k = 16, 32, 58, 3
    edge = side - k + 1
    x, weights = rng.standard_normal((inputs, side, side), f32), rng.standard_normal((outputs, inputs, k, k), f32)
    bias, out = rng.standard_normal(outputs, f32), np.zeros((outputs, edge, edge), f32)
    source = """
    __kernel void conv_relu(__global const float *input, __global const float *weights, __global const float *bias,
                            __global float *output, int in_channels, int in_size, int out_size, int ksize) {
        const int col = get_global_id(0);
        const int row = get_global_id(1);
        const int oc = get_global_id(2);
        float acc = bias[oc];
        for (int ic = 0; ic < in_channels; ic++)
            for (int ky = 0; ky < ksize; ky++)
                for (int kx = 0; kx < ksize; kx++)
                    acc += input[(ic * in_size + row + ky) * in_size + col + kx]
                         * weights[((oc * in_channels + ic) * ksize + ky) * ksize + kx];
        output[(oc * out_size + row) * out_size + col] = acc > 0 ? acc : 0;
    }"""

    def expected():
        windows = np.lib.stride_tricks.sliding_window_view(x.astype(f64), (edge, edge), (1, 2))
        return np.maximum(np.tensordot(weights, windows, 3) + bias[:, None, None], 0)

    args = [x, weights, bias, out, *map(i32, (inputs, side, edge, k))]
    return Case(source, [Launch("conv_relu", (edge, edge, outputs), None, args)], out, expected)


@case
def confusion_matrix(rng):
    n, classes = 500_009, 10
    scores, labels = rng.random((n, classes), f32), rng.integers(0, classes, n, i32)
    matrix = np.zeros((classes, classes), i32)
    source = """
    __kernel void confusion(__global const float *scores, __global const int *labels, __global int *matrix,
                            __local int *counts, int classes, int n) {
        for (int c = get_local_id(0); c < classes * classes; c += get_local_size(0)) counts[c] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) {
            __global const float *row = &scores[i * classes];
            int best = 0;
            for (int c = 1; c < classes; c++)
                if (row[c] > row[best]) best = c;
            atomic_inc(&counts[labels[i] * classes + best]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int c = get_local_id(0); c < classes * classes; c += get_local_size(0))
            if (counts[c]) atomic_add(&matrix[c], counts[c]);
    }"""

    def expected():
        return np.bincount(labels * classes + scores.argmax(1)).reshape(matrix.shape)

    args = [scores, labels, matrix, Local(matrix.size), i32(classes), i32(n)]
    return Case(source, [Launch("confusion", (120 * 128,), (128,), args)], matrix, expected, 0, reset=[matrix])


# Finance and linear algebra


@case
def asian_option(rng):
    paths, steps = 8192, 50
    seeds, payoff = rng.integers(0, 1 << 32, paths, u32), np.zeros(paths, f32)
    source = """
    float next_float(uint *seed) {
        *seed = *seed * 1664525u + 1013904223u;
        return ((*seed >> 8) + 1) / 16777216.0f;
    }

    float gaussian(uint *seed) {
        float u1 = next_float(seed);
        float u2 = next_float(seed);
        return sqrt(-2.0f * log(u1)) * cos(2.0f * M_PI_F * u2);
    }

    __kernel void asian_call(__global const uint *seeds, __global float *payoff, float spot, float strike,
                             float rate, float sigma, float maturity, int steps) {
        int path = get_global_id(0);
        uint seed = seeds[path];
        float dt = maturity / steps;
        float price = spot, total = 0.0f;
        for (int t = 0; t < steps; t++) {
            price *= exp((rate - 0.5f * sigma * sigma) * dt + sigma * sqrt(dt) * gaussian(&seed));
            total += price;
        }
        payoff[path] = exp(-rate * maturity) * fmax(total / steps - strike, 0.0f);
    }"""

    def expected():
        state, dt = seeds, 1 / steps
        u = np.array([((state := state * u32(1664525) + u32(1013904223)) >> 8) + 1 for _ in range(2 * steps)]) / 2**24
        z = np.sqrt(-2 * np.log(u[::2])) * np.cos(2 * np.pi * u[1::2])
        prices = 100 * np.exp(np.cumsum(0.03 * dt + 0.2 * np.sqrt(dt) * z, 0))
        return np.exp(-0.05) * np.maximum(prices.mean(0) - 95, 0)

    args = [seeds, payoff, *map(f32, (100, 95, 0.05, 0.2, 1)), i32(steps)]
    return Case(source, [Launch("asian_call", (paths,), (64,), args)], payoff, expected, 1e-4)


@case
def gaussian_elimination_f64(rng):
    n = 211
    start = rng.random((n, n)) + n * np.eye(n)
    a, m = start.copy(), np.zeros((n, n))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable

    __kernel void multipliers(__global double *m, __global const double *a, const int size, const int t) {
        int id = get_global_id(0);
        if (id < size - 1 - t)
            m[size * (id + t + 1) + t] = a[size * (id + t + 1) + t] / a[size * t + t];
    }

    __kernel void eliminate(__global const double *m, __global double *a, const int size, const int t) {
        int idx = get_global_id(0);
        int idy = get_global_id(1);
        if (idx < size - 1 - t && idy < size - t)
            a[size * (idx + 1 + t) + (idy + t)] -= m[size * (idx + 1 + t) + t] * a[size * t + (idy + t)];
    }"""

    def expected():
        u = start.copy()
        for t in range(n - 1):
            u[t + 1 :] -= np.outer(u[t + 1 :, t] / u[t, t], u[t])
        return u

    launches = [
        Launch(kernel, size, None, [m, a, i32(n), i32(t)])
        for t in range(n - 1)
        for kernel, size in [("multipliers", (n,)), ("eliminate", (n, n))]
    ]
    return Case(source, launches, a, expected, 1e-12, reset=[a])
