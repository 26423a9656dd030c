"""A second sample of kernels in the manner of notebooks and course exercises."""

import numpy as np
from case import Case, Launch, Local, case, f32, f64, i32, round_up, u8, u32

# Linear algebra


@case
def tridiagonal_systems(rng):
    systems, n = 8009, 64
    lower, upper, rhs = rng.uniform(-1, 1, (3, systems, n)).astype(f32)
    diagonal, x = 3 + rng.random((systems, n), f32), np.zeros((systems, n), f32)
    source = """
    #define MAX_N 128
    __kernel void thomas(__global const float *a, __global const float *b, __global const float *c,
                         __global const float *d, __global float *x, int n, int num_systems) {
        int system = get_global_id(0);
        if (system >= num_systems) return;
        int base = system * n;
        float cp[MAX_N], dp[MAX_N];
        cp[0] = c[base] / b[base];
        dp[0] = d[base] / b[base];
        for (int i = 1; i < n; i++) {
            float m = 1.0f / (b[base + i] - a[base + i] * cp[i - 1]);
            cp[i] = c[base + i] * m;
            dp[i] = (d[base + i] - a[base + i] * dp[i - 1]) * m;
        }
        x[base + n - 1] = dp[n - 1];
        for (int i = n - 2; i >= 0; i--) x[base + i] = dp[i] - cp[i] * x[base + i + 1];
    }"""

    def expected():
        guess = np.zeros((systems, n + 2), f32)
        for _ in range(40):  # Jacobi's iteration gains a factor of 1.5 or more each time
            guess[:, 1:-1] = (rhs - lower * guess[:, :-2] - upper * guess[:, 2:]) / diagonal
        return guess[:, 1:-1]

    launch = Launch("thomas", (round_up(systems, 64),), (64,), [lower, diagonal, upper, rhs, x, i32(n), i32(systems)])
    return Case(source, [launch], x, expected)


@case
def batched_cholesky(rng):
    count, n = 2003, 16
    roots = rng.standard_normal((count, n, n), f32)
    matrices, factors = roots @ roots.swapaxes(1, 2) + n * np.eye(n, dtype=f32), np.zeros((count, n, n), f32)
    source = """
    #define N 16
    // One work-group for each matrix, one work-item for each row.
    __kernel void cholesky(__global const float *matrices, __global float *factors) {
        __local float A[N][N];
        const int row = get_local_id(0);
        const size_t offset = get_group_id(0) * N * N;
        for (int j = 0; j < N; j++) A[j][row] = matrices[offset + j * N + row];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < N; k++) {
            if (row == k) A[k][k] = sqrt(A[k][k]);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (row > k) A[row][k] /= A[k][k];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int j = k + 1; j <= row; j++) A[row][j] -= A[row][k] * A[j][k];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int j = 0; j < N; j++) factors[offset + row * N + j] = j <= row ? A[row][j] : 0.0f;
    }"""
    launch = Launch("cholesky", (count * n,), (n,), [matrices, factors])
    return Case(source, [launch], factors, lambda: np.linalg.cholesky(matrices))


# Stencils


@case
def red_black_sor(rng):
    n, sweeps, omega = 513, 8, 1.5
    u, f = rng.standard_normal((2, n, n))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    kernel void sor(global double *u, global const double *f, uint n, double h2, double omega, uint colour) {
        size_t j = get_global_id(0) + 1;
        size_t i = get_global_id(1) + 1;
        if ((i + j) % 2 != colour) return;
        double around = u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
        u[i * n + j] = (1.0 - omega) * u[i * n + j] + 0.25 * omega * (around - h2 * f[i * n + j]);
    }"""

    def expected():
        v, colours = u.copy(), np.indices((n - 2, n - 2)).sum(0) % 2
        inner = v[1:-1, 1:-1]
        for turn in range(2 * sweeps):
            target = (v[:-2, 1:-1] + v[2:, 1:-1] + v[1:-1, :-2] + v[1:-1, 2:] - 0.01 * f[1:-1, 1:-1]) / 4
            inner += (colours == turn % 2) * omega * (target - inner)
        return v

    sweep = [Launch("sor", (n - 2, n - 2), None, [u, f, u32(n), f64(0.01), f64(omega), u32(c)]) for c in (0, 1)]
    return Case(source, sweep * sweeps, u, expected, 1e-10, reset=[u])


@case
def gray_scott(rng):
    h, w, steps, feed, kill = 384, 512, 10, 0.055, 0.062
    a, b = rng.random((h, w, 2), f32) * f32([1, 0.5]), np.zeros((h, w, 2), f32)
    source = """
    int wrap(int i, int n) { return (i + n) % n; }
    __kernel void react(__global const float2 *in, __global float2 *out, int width, int height,
                        float feed, float kill) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        float2 c = in[y * width + x];
        float2 laplacian = in[y * width + wrap(x - 1, width)] + in[y * width + wrap(x + 1, width)]
                         + in[wrap(y - 1, height) * width + x] + in[wrap(y + 1, height) * width + x] - 4.0f * c;
        float reaction = c.x * c.y * c.y;
        float2 change = (float2)(feed * (1.0f - c.x) - reaction, reaction - (feed + kill) * c.y);
        out[y * width + x] = c + (float2)(0.16f, 0.08f) * laplacian + change;
    }"""

    def expected():
        c = a.transpose(2, 0, 1).astype(f64, order="C")
        for _ in range(steps):
            (u, v), (du, dv) = c, sum(np.roll(c, k, axis) for k in (-1, 1) for axis in (1, 2)) - 4 * c
            c = c + [0.16 * du + feed * (1 - u) - u * v * v, 0.08 * dv + u * v * v - (feed + kill) * v]
        return c.transpose(1, 2, 0)

    rest = [i32(w), i32(h), f32(feed), f32(kill)]
    launches = [Launch("react", (w, h), (16, 16), [*pair, *rest]) for pair in ((a, b), (b, a))]
    return Case(source, launches * (steps // 2), a, expected, reset=[a])


# Images and bytes


@case
def hough_lines(rng):
    h, w, angles, reach = 480, 640, 180, 800
    edges, votes = (rng.random((h, w)) < 0.015) * u8(255), np.zeros((angles, 2 * reach + 1), i32)
    theta = np.radians(np.arange(angles) + 0.5)
    cosines, sines = np.cos(theta).astype(f32), np.sin(theta).astype(f32)
    source = """
    __kernel void hough(__global const uchar *edges, __constant float *cos_table, __constant float *sin_table,
                        __global int *accumulator, int width, int num_angles, int max_rho) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        if (edges[y * width + x] == 0) return;
        for (int t = 0; t < num_angles; t++) {
            int rho = (int)round(x * cos_table[t] + y * sin_table[t]);
            atomic_inc(&accumulator[t * (2 * max_rho + 1) + rho + max_rho]);
        }
    }"""

    def expected():
        y, x = np.nonzero(edges)
        distances = np.rint(np.outer(cosines, x) + np.outer(sines, y)).astype(int) + reach
        return np.array([np.bincount(row, minlength=votes.shape[1]) for row in distances])

    launch = Launch("hough", (w, h), None, [edges, cosines, sines, votes, i32(w), i32(angles), i32(reach)])
    # Rounding moves a few votes to the next bin.
    return Case(source, [launch], votes, expected, 5e-3, reset=[votes])


@case
def rgb_to_hsv(rng):
    n = 1280 * 720
    rgb, hsv = rng.integers(0, 256, (n, 3), u8), np.zeros((n, 3), f32)
    source = """
    float3 to_hsv(float3 c) {
        float high = max(c.x, max(c.y, c.z));
        float delta = high - min(c.x, min(c.y, c.z));
        float hue;
        if (delta == 0.0f) hue = 0.0f;
        else if (high == c.x) hue = fmod((c.y - c.z) / delta + 6.0f, 6.0f);
        else if (high == c.y) hue = (c.z - c.x) / delta + 2.0f;
        else hue = (c.x - c.y) / delta + 4.0f;
        return (float3)(hue / 6.0f, high > 0.0f ? delta / high : 0.0f, high);
    }
    __kernel void convert(__global const uchar *rgb, __global float *hsv, const uint pixels) {
        const uint i = get_global_id(0);
        if (i < pixels) vstore3(to_hsv(convert_float3(vload3(i, rgb)) / 255.0f), i, hsv);
    }"""

    def expected():
        r, g, b = planes = rgb.T.astype(f64, order="C")
        high, delta = planes.max(0), np.ptp(planes, 0)
        hue = np.choose(planes.argmax(0), [g - b, b - r + 2 * delta, r - g + 4 * delta]) / delta.clip(1) % 6
        return np.stack([hue / 6, delta / high.clip(1), high / 255], 1)

    return Case(source, [Launch("convert", (round_up(n, 256),), (256,), [rgb, hsv, u32(n)])], hsv, expected)


@case
def integral_image(rng):
    h, w = 1080, 1920
    image, sums = rng.integers(0, 256, (h, w), u8), np.zeros((h, w), u32)
    source = """
    __kernel void sum_rows(__global const unsigned char *image, __global unsigned int *sums, int width) {
        int y = get_global_id(0);
        unsigned int running = 0;
        for (int x = 0; x < width; x++) {
            running += image[y * width + x];
            sums[y * width + x] = running;
        }
    }
    __kernel void sum_columns(__global unsigned int *sums, int width, int height) {
        int x = get_global_id(0);
        for (int y = 1; y < height; y++)
            sums[y * width + x] += sums[(y - 1) * width + x];
    }"""
    launches = [
        Launch("sum_rows", (h,), None, [image, sums, i32(w)]),
        Launch("sum_columns", (w,), None, [sums, i32(w), i32(h)]),
    ]
    return Case(source, launches, sums, lambda: image.cumsum(1).cumsum(0), 0)


# Simulation


@case
def skin_vertices(rng):
    n, bones = 300_007, 50
    vertices = np.zeros(n, [("position", f32, 4), ("weights", f32, 4), ("bones", i32, 4)])
    vertices["position"], vertices["weights"] = rng.uniform([-1, -1, -1, 1], 1, (n, 4)), rng.dirichlet([1] * 4, n)
    vertices["bones"] = rng.integers(0, bones, (n, 4))
    matrices, out = rng.standard_normal((bones, 3, 4), f32), np.zeros((n, 4), f32)
    source = """
    typedef struct { float4 position; float weight[4]; int bone[4]; } Vertex;
    typedef struct { float4 row[3]; } Transform;
    float4 transform(__global const Transform *m, float4 p) {
        return (float4)(dot(m->row[0], p), dot(m->row[1], p), dot(m->row[2], p), 1.0f);
    }
    __kernel void skin(__global const Vertex *vertices, __global const Transform *bones, __global float4 *out, int n) {
        int id = get_global_id(0);
        if (id >= n) return;
        Vertex v = vertices[id];
        float4 p = (float4)(0.0f);
        for (int k = 0; k < 4; k++) p += v.weight[k] * transform(&bones[v.bone[k]], v.position);
        out[id] = p;
    }"""

    def expected():
        moved = np.einsum("nkij,nj->nki", matrices[vertices["bones"]], vertices["position"])
        return np.column_stack([np.einsum("nk,nki->ni", vertices["weights"], moved), np.ones(n)])

    launch = Launch("skin", (round_up(n, 128),), (128,), [vertices.view(u8), matrices, out, i32(n)])
    return Case(source, [launch], out, expected)


@case
def lorenz_rk4_f64(rng):
    n, steps, dt = 4099, 200, 0.005
    start, rho, end = rng.uniform(-10, 10, (n, 3)), np.linspace(10, 40, n), np.zeros((n, 3))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #define DIM 3
    void lorenz(const double *y, double rho, double *dydt) {
        dydt[0] = 10.0 * (y[1] - y[0]);
        dydt[1] = y[0] * (rho - y[2]) - y[1];
        dydt[2] = y[0] * y[1] - 8.0 / 3.0 * y[2];
    }
    __kernel void integrate(__global const double *start, __global const double *rhos, __global double *end,
                            double dt, int steps, int n) {
        int id = get_global_id(0);
        if (id >= n) return;
        double y[DIM], k1[DIM], k2[DIM], k3[DIM], k4[DIM], trial[DIM], rho = rhos[id];
        for (int i = 0; i < DIM; i++) y[i] = start[id * DIM + i];
        for (int s = 0; s < steps; s++) {
            lorenz(y, rho, k1);
            for (int i = 0; i < DIM; i++) trial[i] = y[i] + 0.5 * dt * k1[i];
            lorenz(trial, rho, k2);
            for (int i = 0; i < DIM; i++) trial[i] = y[i] + 0.5 * dt * k2[i];
            lorenz(trial, rho, k3);
            for (int i = 0; i < DIM; i++) trial[i] = y[i] + dt * k3[i];
            lorenz(trial, rho, k4);
            for (int i = 0; i < DIM; i++) y[i] += dt / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
        }
        for (int i = 0; i < DIM; i++) end[id * DIM + i] = y[i];
    }"""

    def slope(x, y, z):
        return np.array([10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z])

    def expected():
        y = start.T
        for _ in range(steps):
            k = [slope(*y)]
            for part in 0.5, 0.5, 1:
                k.append(slope(*(y + part * dt * k[-1])))
            y = y + dt / 6 * (k[0] + 2 * k[1] + 2 * k[2] + k[3])
        return y.T

    launch = Launch("integrate", (round_up(n, 64),), (64,), [start, rho, end, f64(dt), i32(steps), i32(n)])
    return Case(source, [launch], end, expected, 1e-9)


# Sorting and graphs


@case
def rank_sort(rng):
    n, size = 6007, 128
    keys, order = rng.integers(0, 5000, n).astype(f32), np.zeros(n, u32)
    source = """
    __kernel void argsort(__global const float *keys, __global uint *order, __local float *block, uint n) {
        uint i = get_global_id(0), lid = get_local_id(0), size = get_local_size(0);
        float mine = i < n ? keys[i] : 0.0f;
        uint rank = 0;
        for (uint start = 0; start < n; start += size) {
            block[lid] = start + lid < n ? keys[start + lid] : INFINITY;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint k = 0; k < size; k++) {
                float other = block[k];
                if (other < mine || (other == mine && start + k < i)) rank++;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (i < n) order[rank] = i;
    }"""
    launch = Launch("argsort", (round_up(n, size),), (size,), [keys, order, Local(size), u32(n)])
    return Case(source, [launch], order, lambda: keys.argsort(kind="stable"), 0)


@case
def odd_even_sort(rng):
    rows, n = 503, 128
    data = rng.integers(-(10**6), 10**6, (rows, n), i32)
    source = """
    void order_pair(__local int *a, __local int *b) {
        if (*a > *b) {
            int t = *a;
            *a = *b;
            *b = t;
        }
    }
    __kernel void sort_rows(__global int *data, __local int *row, int n) {
        int t = get_local_id(0);
        __global int *mine = data + get_group_id(0) * n;
        row[2 * t] = mine[2 * t];
        row[2 * t + 1] = mine[2 * t + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int phase = 0; phase < n; phase++) {
            int i = 2 * t + (phase & 1);
            if (i + 1 < n) order_pair(&row[i], &row[i + 1]);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        mine[2 * t] = row[2 * t];
        mine[2 * t + 1] = row[2 * t + 1];
    }"""
    launch = Launch("sort_rows", (rows * n // 2,), (n // 2,), [data, Local(n), i32(n)])
    return Case(source, [launch], data, lambda: np.sort(data), 0, reset=[data])


@case
def pagerank_pull(rng):
    n, steps, damping = 30_011, 6, 0.85
    incoming = rng.geometric(0.1, n) - 1
    offsets, sources = np.append(0, incoming.cumsum()).astype(i32), rng.integers(0, n, incoming.sum(), i32)
    degrees, a, b = np.bincount(sources, minlength=n).astype(i32), np.full(n, 1 / n, f32), np.zeros(n, f32)
    source = """
    __kernel void pagerank(__global const int *offsets, __global const int *sources, __global const int *out_degree,
                           __global const float *rank, __global float *new_rank, float damping, int num_pages) {
        int page = get_global_id(0);
        if (page < num_pages) {
            float sum = 0.0f;
            for (int e = offsets[page]; e < offsets[page + 1]; e++) {
                int from = sources[e];
                sum += rank[from] / out_degree[from];
            }
            new_rank[page] = (1.0f - damping) / num_pages + damping * sum;
        }
    }"""

    def expected():
        rank, targets = a, np.arange(n).repeat(incoming)
        for _ in range(steps):
            rank = (1 - damping) / n + damping * np.bincount(targets, rank[sources] / degrees[sources], n)
        return rank

    turns = [[offsets, sources, degrees, *pair, f32(damping), i32(n)] for pair in ((a, b), (b, a))] * (steps // 2)
    launches = [Launch("pagerank", (round_up(n, 256),), (256,), args) for args in turns]
    return Case(source, launches, a, expected, reset=[a])


# Hashing and signals


@case
def murmur3_keys(rng):
    n, longest, seed = 200_003, 40, 42
    lengths, letters = rng.integers(3, longest, n), rng.integers(97, 123, (n, longest), u8)
    used = np.arange(longest) < lengths[:, None]
    offsets, hashes = np.append(0, lengths.cumsum()).astype(u32), np.zeros(n, u32)
    source = """
    uint scramble(uint k) { return rotate(k * 0xcc9e2d51u, 15u) * 0x1b873593u; }
    __kernel void murmur3(__global const uchar *text, __global const uint *offsets, __global uint *hashes, uint seed) {
        size_t id = get_global_id(0);
        __global const uchar *p = text + offsets[id];
        uint len = offsets[id + 1] - offsets[id];
        uint h = seed, k = 0;
        for (uint i = 0; i < len / 4; i++, p += 4) {
            h ^= scramble(p[0] | p[1] << 8 | p[2] << 16 | (uint)p[3] << 24);
            h = rotate(h, 13u) * 5 + 0xe6546b64u;
        }
        switch (len & 3) {
            case 3: k ^= p[2] << 16;
            case 2: k ^= p[1] << 8;
            case 1: k ^= p[0]; h ^= scramble(k);
        }
        h ^= len;
        h = (h ^ (h >> 16)) * 0x85ebca6bu;
        h = (h ^ (h >> 13)) * 0xc2b2ae35u;
        hashes[id] = h ^ (h >> 16);
    }"""

    def expected():
        h = np.full(n, seed, u32)
        for i, k in enumerate((letters * used).view(u32).T * 0xCC9E2D51):
            h ^= (k << 15 | k >> 17) * 0x1B873593
            h = np.where(i < lengths // 4, (h << 13 | h >> 19) * 5 + 0xE6546B64, h)
        h ^= lengths.astype(u32)
        for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
            h = (h ^ h >> shift) * factor
        return h

    launch = Launch("murmur3", (n,), None, [letters[used], offsets, hashes, u32(seed)])
    return Case(source, [launch], hashes, expected, 0)


@case
def mix_and_decimate(rng):
    outputs, factor, count, period = 100_003, 8, 47, 1000
    n = (outputs - 1) * factor + count
    radio, taps = rng.integers(-2048, 2048, (n, 2), np.int16), np.hamming(count).astype(f32)
    mixed, out = np.zeros((n, 2), f32), np.zeros((outputs, 2), f32)
    source = """
    typedef float2 cfloat;
    inline cfloat cmul(cfloat a, cfloat b) { return (cfloat)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
    __kernel void shift(__global const short2 *iq, __global cfloat *out, int cycles, int period, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        float phase = -2.0f * M_PI_F * (i * cycles % period) / period;
        out[i] = cmul(convert_float2(iq[i]) / 2048.0f, (cfloat)(cos(phase), sin(phase)));
    }
    __kernel void decimate(__global const cfloat *in, __constant float *taps, __global cfloat *out,
                           int num_taps, int factor, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        cfloat sum = (cfloat)(0.0f, 0.0f);
        for (int k = 0; k < num_taps; k++) sum += taps[k] * in[i * factor + k];
        out[i] = sum;
    }"""

    def expected():
        shifted = (radio / 2048).view(complex)[:, 0] * np.exp(-2j * np.pi * 137 / period * np.arange(n))
        return sum(tap * shifted[k::factor][:outputs] for k, tap in enumerate(taps))[:, None].view(f64)

    launches = [
        Launch("shift", (round_up(n, 256),), (256,), [radio, mixed, i32(137), i32(period), i32(n)]),
        Launch("decimate", (round_up(outputs, 64),), (64,), [mixed, taps, out, i32(count), i32(factor), i32(outputs)]),
    ]
    return Case(source, launches, out, expected)


@case
def haar_wavelet(rng):
    signals, n = 1009, 512
    data, out = rng.standard_normal((signals, n), f32), np.zeros((signals, n), f32)
    source = """
    __kernel void haar(__global const float *signals, __global float *coefficients, __local float *work) {
        const size_t t = get_local_id(0);
        const size_t pairs = get_local_size(0);
        const size_t base = get_group_id(0) * 2 * pairs;
        work[t] = signals[base + t];
        work[t + pairs] = signals[base + t + pairs];
        for (size_t active = pairs; active >= 1; active /= 2) {
            float a = 0.0f, b = 0.0f;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (t < active) {
                a = work[2 * t];
                b = work[2 * t + 1];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (t < active) {
                work[t] = (a + b) * M_SQRT1_2_F;
                coefficients[base + active + t] = (a - b) * M_SQRT1_2_F;
            }
        }
        if (t == 0) coefficients[base] = work[0];
    }"""

    def expected():
        smooth, details = data, []
        while smooth.shape[1] > 1:
            even, odd = smooth[:, ::2] / 2**0.5, smooth[:, 1::2] / 2**0.5
            smooth, details = even + odd, [even - odd, *details]
        return np.hstack([smooth, *details])

    return Case(source, [Launch("haar", (signals * n // 2,), (n // 2,), [data, out, Local(n)])], out, expected)


# Statistics and finance


@case
def column_moments_f64(rng):
    rows, columns = 2003, 1000
    table, out = rng.gamma(2, size=(rows, columns)), np.zeros((columns, 3))
    table[rng.random(table.shape) < 0.02] = np.nan
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    struct summary { double mean, deviation, skewness; };
    __kernel void describe(__global const double *table, __global struct summary *out, long rows, long columns) {
        long c = get_global_id(0);
        double n = 0, mean = 0, m2 = 0, m3 = 0;
        for (long r = 0; r < rows; r++) {
            double x = table[r * columns + c];
            if (isnan(x)) continue;
            n += 1;
            double delta = x - mean, step = delta / n, term = delta * step * (n - 1);
            mean += step;
            m3 += term * step * (n - 2) - 3 * step * m2;
            m2 += term;
        }
        out[c].mean = mean;
        out[c].deviation = sqrt(m2 / (n - 1));
        out[c].skewness = sqrt(n) * m3 / pow(m2, 1.5);
    }"""

    def expected():
        mean = np.nanmean(table, 0)
        scores = (table - mean) / np.nanstd(table, 0)
        return np.stack([mean, np.nanstd(table, 0, ddof=1), np.nanmean(scores * scores * scores, 0)], 1)

    launch = Launch("describe", (columns,), None, [table, out, np.int64(rows), np.int64(columns)])
    return Case(source, [launch], out, expected, 1e-10)


@case
def kernel_density(rng):
    n, points, bandwidth = 5003, 1024, 0.3
    samples, grid = rng.standard_normal(n, f32), np.linspace(-4, 4, points, dtype=f32)
    density = np.zeros(points, f32)
    source = """
    float gaussian(float u) { return exp(-0.5f * u * u) / sqrt(2.0f * M_PI_F); }
    kernel void kde(global const float *samples, unsigned n, global const float *grid, global float *density, float h) {
        size_t i = get_global_id(0);
        density[i] = 0.0f;
        for (unsigned j = 0; j < n; ++j)
            density[i] += gaussian((grid[i] - samples[j]) / h);
        density[i] /= n * h;
    }"""

    def expected():
        u = (grid[:, None].astype(f64) - samples) / bandwidth
        return np.exp(-0.5 * u * u).mean(1) / (bandwidth * np.sqrt(2 * np.pi))

    launch = Launch("kde", (points,), None, [samples, u32(n), grid, density, f32(bandwidth)])
    return Case(source, [launch], density, expected)


@case
def max_drawdown(rng):
    assets, days = 3001, 1260
    prices = (100 * np.exp(rng.normal(2e-4, 0.015, (assets, days)).cumsum(1))).astype(f32)
    out = np.zeros((assets, 2), f32)
    source = """
    __kernel void drawdown(__global const float *prices, __global float2 *out, int num_assets, int num_days) {
        int asset = get_global_id(0);
        if (asset >= num_assets) return;
        __global const float *p = &prices[asset * num_days];
        float peak = p[0], worst = 0.0f;
        int peak_day = 0, longest = 0;
        for (int day = 1; day < num_days; day++) {
            if (p[day] >= peak) {
                peak = p[day];
                peak_day = day;
            } else {
                worst = fmax(worst, (peak - p[day]) / peak);
                longest = max(longest, day - peak_day);
            }
        }
        out[asset] = (float2)(worst, longest / 252.0f);
    }"""

    def expected():
        peaks, day = np.maximum.accumulate(prices, 1), np.arange(days)
        under_water = day - np.maximum.accumulate(day * (prices == peaks), 1)
        return np.stack([(1 - prices / peaks).max(1), under_water.max(1) / 252], 1)

    launch = Launch("drawdown", (round_up(assets, 32),), (32,), [prices, out, i32(assets), i32(days)])
    return Case(source, [launch], out, expected)


# Machine learning


@case
def embedding_bag(rng):
    words, width, bags, length = 20_000, 100, 2003, 32
    table, out = rng.standard_normal((words, width), f32), np.zeros((bags, width), f32)
    tokens = (rng.zipf(1.1, (bags, length)) % words).astype(i32)
    tokens[np.arange(length) >= rng.integers(8, length + 1, (bags, 1))] = -1
    source = """
    __kernel void mean_embedding(__global const float *table, __global const int *tokens, __global float *out,
                                 const int dim, const int max_length, const int total) {
        const int index = get_global_id(0);
        if (index >= total) return;
        const int bag = index / dim, d = index % dim;
        float sum = 0.0f;
        int count = 0;
        for (; count < max_length; count++) {
            int token = tokens[bag * max_length + count];
            if (token < 0) break;
            sum += table[token * dim + d];
        }
        out[index] = count > 0 ? sum / count : 0.0f;
    }"""
    args = [table, tokens, out, i32(width), i32(length), i32(out.size)]
    launch = Launch("mean_embedding", (round_up(out.size, 256),), (256,), args)
    return Case(source, [launch], out, lambda: table[tokens].mean(1, where=tokens[..., None] >= 0))


@case
def random_forest(rng):
    n, features, trees, depth, classes = 5003, 20, 25, 8, 5
    x, predicted = rng.random((n, features), f32), np.zeros(n, i32)
    slots = np.arange(2 ** (depth + 1) - 1)
    roots = len(slots) * np.arange(trees, dtype=i32)
    nodes = np.zeros((trees, len(slots)), [("feature", i32), ("threshold", f32), ("left", i32), ("right", i32)])
    is_leaf = (slots >= len(slots) // 2) | ((slots > 6) & (rng.random(nodes.shape) < 0.1))
    nodes["feature"] = np.where(is_leaf, -1, rng.integers(0, features, nodes.shape))
    nodes["threshold"], nodes["right"] = rng.uniform(0.2, 0.8, nodes.shape), roots[:, None] + 2 * slots + 2
    nodes["left"] = np.where(is_leaf, rng.integers(0, classes, nodes.shape), nodes["right"] - 1)
    source = """
    #define NUM_CLASSES 5
    // A leaf has feature -1, and its class in `left`.
    typedef struct { int feature; float threshold; int left, right; } Node;
    __kernel void predict(__global const Node *nodes, __global const int *roots, int num_trees,
                          __global const float *X, int num_features, __global int *predicted) {
        int sample = get_global_id(0);
        int votes[NUM_CLASSES] = {0};
        for (int t = 0; t < num_trees; t++) {
            Node node = nodes[roots[t]];
            while (node.feature >= 0)
                node = nodes[X[sample * num_features + node.feature] <= node.threshold ? node.left : node.right];
            votes[node.left]++;
        }
        int best = 0;
        for (int c = 1; c < NUM_CLASSES; c++)
            if (votes[c] > votes[best]) best = c;
        predicted[sample] = best;
    }"""

    def expected():
        at = np.tile(roots, (n, 1))
        for _ in range(depth):
            node = nodes.take(at)
            goes_left = np.take_along_axis(x, node["feature"], 1) <= node["threshold"]
            at = np.select([node["feature"] < 0, goes_left], [at, node["left"]], node["right"])
        return (nodes.take(at)["left"][..., None] == np.arange(classes)).sum(1).argmax(1)

    launch = Launch("predict", (n,), None, [nodes.view(u8), roots, i32(trees), x, i32(features), predicted])
    return Case(source, [launch], predicted, expected, 0)
