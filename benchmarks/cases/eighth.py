"""A third sample of kernels in the manner of notebooks and course exercises."""

import hashlib
import math

import numpy as np
from case import Case, Launch, Local, case, f32, f64, i32, round_up, u8, u32, u64

# Linear algebra


@case
def complex_matmul(rng):
    m, k, n = 211, 180, 233
    a, b = rng.standard_normal((m, k, 2), f32), rng.standard_normal((k, n, 2), f32)
    c = np.zeros((m, n, 2), f32)
    source = """
    typedef float2 cfloat;

    cfloat cmul(cfloat a, cfloat b) {
        return (cfloat)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
    }

    __kernel void cgemm(const int M, const int N, const int K,
                        __global const cfloat *A, __global const cfloat *B, __global cfloat *C) {
        const int col = get_global_id(0);
        const int row = get_global_id(1);
        if (row < M && col < N) {
            cfloat sum = (cfloat)(0.0f, 0.0f);
            for (int k = 0; k < K; k++)
                sum += cmul(A[row * K + k], B[k * N + col]);
            C[row * N + col] = sum;
        }
    }"""

    def expected():
        product = np.einsum("ik,kj->ij", a[..., 0] + 1j * a[..., 1], b[..., 0] + 1j * b[..., 1])
        return np.stack([product.real, product.imag], -1)

    launch = Launch("cgemm", (round_up(n, 8), round_up(m, 8)), (8, 8), [i32(m), i32(n), i32(k), a, b, c])
    return Case(source, [launch], c, expected)


@case
def transposed_matvec_f64(rng):
    rows, cols = 3000, 2000
    a, x, start = rng.standard_normal((rows, cols)), rng.standard_normal(rows), rng.standard_normal(cols)
    y = start.copy()
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    // y = alpha * A^T x + beta * y
    __kernel void gemv_t(unsigned int rows, unsigned int cols, double alpha, __global const double *A,
                         __global const double *x, double beta, __global double *y) {
        size_t j = get_global_id(0);
        double dot = 0.0;
        for (size_t i = 0; i < rows; ++i)
            dot += A[i * cols + j] * x[i];
        y[j] = alpha * dot + beta * y[j];
    }"""
    launch = Launch("gemv_t", (cols,), None, [u32(rows), u32(cols), f64(0.7), a, x, f64(0.3), y])
    return Case(source, [launch], y, lambda: 0.7 * np.einsum("ij,i->j", a, x) + 0.3 * start, 1e-12, reset=[y])


# Stencils


@case
def advect_smoke(rng):
    h, w, steps, dt = 480, 640, 4, 0.8
    y, x = np.mgrid[:h, :w]
    u, v = (4 * np.sin(x / 70) * np.cos(y / 50)).astype(f32), (-3 * np.cos(x / 70) * np.sin(y / 50)).astype(f32)
    start = rng.random((h, w), f32)
    a, b = start.copy(), np.zeros_like(start)
    source = """
    #define IX(i, j) ((i) + width * (j))

    kernel void advect(global float *d, global const float *d0, global const float *u, global const float *v,
                       float dt) {
        int i = get_global_id(0), j = get_global_id(1);
        int width = get_global_size(0), height = get_global_size(1);

        // Trace the cell's centre back in time.
        float x = clamp(i - dt * u[IX(i, j)], 0.5f, width - 1.5f);
        float y = clamp(j - dt * v[IX(i, j)], 0.5f, height - 1.5f);
        int i0 = (int)x, j0 = (int)y;
        float s = x - i0, t = y - j0;
        d[IX(i, j)] = mix(mix(d0[IX(i0, j0)], d0[IX(i0 + 1, j0)], s),
                          mix(d0[IX(i0, j0 + 1)], d0[IX(i0 + 1, j0 + 1)], s), t);
    }"""

    def expected():
        px, py = np.clip(x - dt * u, 0.5, w - 1.5), np.clip(y - dt * v, 0.5, h - 1.5)
        i, j, d = px.astype(int), py.astype(int), start
        s, t = px - i, py - j
        for _ in range(steps):
            d = (d[j, i] * (1 - s) + d[j, i + 1] * s) * (1 - t) + (d[j + 1, i] * (1 - s) + d[j + 1, i + 1] * s) * t
        return d

    launches = [Launch("advect", (w, h), None, [*((b, a), (a, b))[s % 2], u, v, f32(dt)]) for s in range(steps)]
    return Case(source, launches, a, expected, 1e-4, reset=[a])


@case
def multigrid_transfer_f64(rng):
    n, nc = 1025, 513
    start, f = rng.standard_normal((n, n)), rng.standard_normal((n, n))
    u, r, coarse = start.copy(), np.zeros((n, n)), np.zeros((nc, nc))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    __kernel void residual(__global const double *u, __global const double *f, __global double *r, int n, double h) {
        int j = get_global_id(0) + 1, i = get_global_id(1) + 1;
        if (i >= n - 1 || j >= n - 1) return;
        r[i * n + j] = f[i * n + j] - (4.0 * u[i * n + j] - u[(i - 1) * n + j] - u[(i + 1) * n + j]
                                       - u[i * n + j - 1] - u[i * n + j + 1]) / (h * h);
    }

    __kernel void full_weighting(__global const double *fine, __global double *coarse, int nc) {
        int j = get_global_id(0) + 1, i = get_global_id(1) + 1;
        if (i >= nc - 1 || j >= nc - 1) return;
        int n = 2 * nc - 1, c = 2 * i * n + 2 * j;
        coarse[i * nc + j] = 0.25 * fine[c] + 0.125 * (fine[c - 1] + fine[c + 1] + fine[c - n] + fine[c + n])
            + 0.0625 * (fine[c - n - 1] + fine[c - n + 1] + fine[c + n - 1] + fine[c + n + 1]);
    }

    __kernel void prolong(__global const double *coarse, __global double *fine, int n) {
        int j = get_global_id(0) + 1, i = get_global_id(1) + 1;
        if (i >= n - 1 || j >= n - 1) return;
        int nc = (n + 1) / 2, c = (i / 2) * nc + j / 2;
        double e;
        if (i % 2 == 0 && j % 2 == 0) e = coarse[c];
        else if (i % 2 == 0) e = 0.5 * (coarse[c] + coarse[c + 1]);
        else if (j % 2 == 0) e = 0.5 * (coarse[c] + coarse[c + nc]);
        else e = 0.25 * (coarse[c] + coarse[c + 1] + coarse[c + nc] + coarse[c + nc + 1]);
        fine[i * n + j] += e;
    }"""

    def smooth(grid):
        grid = (grid[:-2] + 2 * grid[1:-1] + grid[2:]) / 4
        return np.pad((grid[:, :-2] + 2 * grid[:, 1:-1] + grid[:, 2:]) / 4, 1)

    def expected():
        around = start[:-2, 1:-1] + start[2:, 1:-1] + start[1:-1, :-2] + start[1:-1, 2:]
        residual = np.pad(f[1:-1, 1:-1] - (4 * start[1:-1, 1:-1] - around) / 0.25, 1)
        spread = np.zeros((n, n))
        spread[::2, ::2] = smooth(residual)[::2, ::2]
        return start + 4 * smooth(spread)

    launches = [
        Launch("residual", (n - 1, n - 1), (16, 16), [u, f, r, i32(n), f64(0.5)]),
        Launch("full_weighting", (nc - 1, nc - 1), (16, 16), [r, coarse, i32(nc)]),
        Launch("prolong", (n - 1, n - 1), (16, 16), [coarse, u, i32(n)]),
    ]
    return Case(source, launches, u, expected, 1e-12, reset=[u])


# Images and bytes


@case
def ordered_dither(rng):
    h, w, levels = 1080, 1920, 4
    image, out = rng.integers(0, 256, (h, w, 4), u8), np.zeros((h, w, 4), u8)
    source = """
    __constant int bayer[4][4] = {{0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}};

    __kernel void dither(__global const uchar4 *src, __global uchar4 *dst, int width, int height, int levels) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        if (x >= width || y >= height) return;

        uchar4 pixel = src[y * width + x];
        float threshold = (bayer[y % 4][x % 4] + 0.5f) / 16.0f;
        float gap = 255.0f / (levels - 1);
        float4 colour = floor(convert_float4(pixel) / gap + threshold) * gap;
        uchar4 result = convert_uchar4_sat(colour + 0.5f);
        result.w = pixel.w;
        dst[y * width + x] = result;
    }"""

    def expected():
        bayer = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], f32)
        threshold = np.tile((bayer + 0.5) / 16, (h // 4, w // 4))[..., None]
        return np.dstack([np.floor(image[..., :3] / f32(85) + threshold) * 85, image[..., 3]])

    launch = Launch("dither", (w, round_up(h, 16)), (16, 16), [image, out, i32(w), i32(h), i32(levels)])
    return Case(source, [launch], out, expected, 0)


@case
def run_length_decode(rng):
    runs = 400_009
    counts, symbols = rng.geometric(1 / 12, runs).astype(u32), rng.integers(0, 256, runs, u8)
    offsets, out = (counts.cumsum() - counts).astype(u32), np.zeros(int(counts.sum()), u8)
    source = """
    kernel void decode(global const uchar *symbols, global const uint *counts, global const uint *offsets,
                       global uchar *out, const uint runs) {
        uint run = get_global_id(0);
        if (run >= runs) return;
        uint start = offsets[run];
        for (uint k = 0; k < counts[run]; k++)
            out[start + k] = symbols[run];
    }"""
    launch = Launch("decode", (round_up(runs, 128),), (128,), [symbols, counts, offsets, out, u32(runs)])
    return Case(source, [launch], out, lambda: np.repeat(symbols, counts), 0)


# Simulation


@case
def epidemic_sweep(rng):
    n, steps, dt = 10_000, 400, 0.25
    scenarios = np.zeros(n, [(name, f32) for name in ("beta", "sigma", "gamma", "infected")])
    for name, low, high in ("beta", 0.2, 0.9), ("sigma", 0.15, 0.5), ("gamma", 0.05, 0.2), ("infected", 10, 500):
        scenarios[name] = rng.uniform(low, high, n)
    out = np.zeros((n, 2), f32)
    source = """
    typedef struct { float beta, sigma, gamma, infected; } Scenario;

    void seir(const float *y, float *dy, Scenario p, float population) {
        float infections = p.beta * y[0] * y[2] / population;
        dy[0] = -infections;
        dy[1] = infections - p.sigma * y[1];
        dy[2] = p.sigma * y[1] - p.gamma * y[2];
        dy[3] = p.gamma * y[2];
    }

    __kernel void sweep(__global const Scenario *scenarios, __global float *out, float population, float dt,
                        int steps) {
        int id = get_global_id(0);
        Scenario p = scenarios[id];
        float y[4] = {population - p.infected, 0.0f, p.infected, 0.0f};
        float slope[4], middle[4], peak = 0.0f;
        for (int t = 0; t < steps; t++) {
            seir(y, slope, p, population);
            for (int k = 0; k < 4; k++) middle[k] = y[k] + 0.5f * dt * slope[k];
            seir(middle, slope, p, population);
            for (int k = 0; k < 4; k++) y[k] += dt * slope[k];
            if (y[2] > peak) peak = y[2];
        }
        out[2 * id] = peak;
        out[2 * id + 1] = y[3];
    }"""

    def expected():
        beta, sigma, gamma, infected = (scenarios[name].astype(f64) for name in scenarios.dtype.names)

        def slope(y):
            infections, onsets, recoveries = beta * y[0] * y[2] / 1e6, sigma * y[1], gamma * y[2]
            return np.array([-infections, infections - onsets, onsets - recoveries, recoveries])

        y, peak = np.array([1e6 - infected, np.zeros(n), infected, np.zeros(n)]), 0
        for _ in range(steps):
            y += dt * slope(y + 0.5 * dt * slope(y))
            peak = np.maximum(peak, y[2])
        return np.stack([peak, y[3]], 1)

    return Case(source, [Launch("sweep", (n,), None, [scenarios, out, f32(1e6), f32(dt), i32(steps)])], out, expected)


@case
def elastic_pendulums_f64(rng):
    n, steps, dt = 4999, 100, 0.005
    angle, stiffness = rng.uniform(-1.2, 1.2, n), rng.uniform(20, 60, n)
    start = 1.1 * np.stack([np.sin(angle), -np.cos(angle)], 1)
    position, velocity = start.copy(), np.zeros((n, 2))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #define G 9.81
    #define REST_LENGTH 1.0

    double2 acceleration(double2 r, double k) {
        double len = length(r);
        double2 a = -k * (len - REST_LENGTH) * r / len;
        a.y -= G;
        return a;
    }

    kernel void verlet(global double2 *pos, global double2 *vel, global const double *k, double dt, int steps, int n) {
        size_t i = get_global_id(0);
        if (i >= n) return;
        double2 r = pos[i], v = vel[i], a = acceleration(r, k[i]);
        for (int s = 0; s < steps; s++) {
            r += v * dt + 0.5 * a * dt * dt;
            double2 next = acceleration(r, k[i]);
            v += 0.5 * (a + next) * dt;
            a = next;
        }
        pos[i] = r;
        vel[i] = v;
    }"""

    def acceleration(r):
        return -stiffness * (1 - 1 / np.hypot(*r)) * r - [[0], [9.81]]

    def expected():
        r, v = start.T.copy(), 0
        a = acceleration(r)
        for _ in range(steps):
            r += v * dt + 0.5 * a * dt * dt
            previous, a = a, acceleration(r)
            v = v + 0.5 * (previous + a) * dt
        return r.T

    launch = Launch("verlet", (round_up(n, 64),), (64,), [position, velocity, stiffness, f64(dt), i32(steps), i32(n)])
    return Case(source, [launch], position, expected, 1e-10, reset=[position, velocity])


# Sorting, scans and selection


@case
def counting_sort(rng):
    n, bins = 200_003, 1024
    keys, out = rng.integers(0, bins, n, i32), np.zeros(n, i32)
    counts, offsets = np.zeros(bins, i32), np.zeros(bins, i32)
    source = """
    __kernel void count_keys(__global const int *keys, __global int *counts, int n) {
        int i = get_global_id(0);
        if (i < n) atomic_inc(&counts[keys[i]]);
    }

    // One work-group, with two counts for each work-item.
    __kernel void exclusive_scan(__global const int *in, __global int *out, __local int *temp, int n) {
        int tid = get_local_id(0);
        temp[2 * tid] = in[2 * tid];
        temp[2 * tid + 1] = in[2 * tid + 1];
        for (int stride = 1; stride < n; stride *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int right = (tid + 1) * stride * 2 - 1;
            if (right < n) temp[right] += temp[right - stride];
        }
        if (tid == 0) temp[n - 1] = 0;
        for (int stride = n / 2; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int right = (tid + 1) * stride * 2 - 1;
            if (right < n) {
                int left = temp[right - stride];
                temp[right - stride] = temp[right];
                temp[right] += left;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[2 * tid] = temp[2 * tid];
        out[2 * tid + 1] = temp[2 * tid + 1];
    }

    __kernel void place_keys(__global const int *keys, __global int *offsets, __global int *sorted, int n) {
        int i = get_global_id(0);
        if (i < n) {
            int key = keys[i];
            sorted[atomic_add(&offsets[key], 1)] = key;
        }
    }"""
    grid = (round_up(n, 256),)
    launches = [
        Launch("count_keys", grid, (256,), [keys, counts, i32(n)]),
        Launch("exclusive_scan", (bins // 2,), (bins // 2,), [counts, offsets, Local(bins), i32(bins)]),
        Launch("place_keys", grid, (256,), [keys, offsets, out, i32(n)]),
    ]
    return Case(source, launches, out, lambda: np.sort(keys), 0, reset=[counts])


@case
def insertion_sort_rows(rng):
    rows, n = 20_000, 24
    start = rng.standard_normal((rows, n), f32)
    data = start.copy()
    source = """
    __kernel void sort_rows(__global float *data, const int length) {
        __global float *row = data + get_global_id(0) * length;
        for (int i = 1; i < length; i++) {
            float value = row[i];
            int j = i - 1;
            while (j >= 0 && row[j] > value) {
                row[j + 1] = row[j];
                j--;
            }
            row[j + 1] = value;
        }
    }"""
    launch = Launch("sort_rows", (rows,), None, [data, i32(n)])
    return Case(source, [launch], data, lambda: np.sort(start), 0, reset=[data])


@case
def top_k_by_argmax(rng):
    rows, cols, k = 500, 1500, 5
    start = rng.standard_normal((rows, cols), f32)
    scores, out = start.copy(), np.zeros((rows, k), i32)
    source = """
    #define WG 64

    // A work-group finds its row's maximum and strikes it out, k times.
    __kernel void top_k(__global float *scores, __global int *top, int cols, int k) {
        __local float values[WG];
        __local int indices[WG];
        int row = get_group_id(0), lid = get_local_id(0);

        for (int rank = 0; rank < k; rank++) {
            float best = -INFINITY;
            int best_index = 0;
            for (int c = lid; c < cols; c += WG) {
                float v = scores[row * cols + c];
                if (v > best) { best = v; best_index = c; }
            }
            values[lid] = best;
            indices[lid] = best_index;
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            for (int s = WG / 2; s > 0; s >>= 1) {
                if (lid < s && values[lid + s] > values[lid]) {
                    values[lid] = values[lid + s];
                    indices[lid] = indices[lid + s];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            if (lid == 0) {
                top[row * k + rank] = indices[0];
                scores[row * cols + indices[0]] = -INFINITY;
            }
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
    }"""

    def chosen(got):  # compare the scores, since ties may fall either way
        return np.take_along_axis(start, got, 1)

    launch = Launch("top_k", (rows * 64,), (64,), [scores, out, i32(cols), i32(k)])
    return Case(source, [launch], out, lambda: np.sort(start)[:, : -k - 1 : -1], 0, chosen, [scores])


# Graphs


def _clustered_graph(rng, n, edges, reach):
    """Return the sorted sources and targets of an undirected graph's edges, and where each vertex's edges start."""
    a = rng.integers(0, n, edges)
    b = (a + rng.integers(1, reach, edges)) % n
    sources, targets = np.divmod(np.unique(np.concatenate([a * n + b, b * n + a])), n)
    return sources.astype(i32), targets.astype(i32), np.searchsorted(sources, np.arange(n + 1)).astype(i32)


@case
def jaccard_edges(rng):
    n, reach = 6007, 32
    sources, targets, offsets = _clustered_graph(rng, n, 45_000, reach)
    edges = len(sources)
    out = np.zeros(edges, f32)
    source = """
    bool contains(global const int *list, int size, int key) {
        int low = 0, high = size - 1;
        while (low <= high) {
            int mid = (low + high) / 2;
            if (list[mid] == key) return true;
            if (list[mid] < key) low = mid + 1;
            else high = mid - 1;
        }
        return false;
    }

    kernel void jaccard(global const int *src, global const int *dst, global const int *offsets,
                        global float *similarity, int edges) {
        for (int e = get_global_id(0); e < edges; e += get_global_size(0)) {
            int u = src[e], v = dst[e];
            int degree_u = offsets[u + 1] - offsets[u], degree_v = offsets[v + 1] - offsets[v];
            int common = 0;
            for (int k = offsets[u]; k < offsets[u + 1]; k++)
                if (contains(dst + offsets[v], degree_v, dst[k])) common++;
            similarity[e] = (float)common / (degree_u + degree_v - common);
        }
    }"""

    def expected():
        window = 4 * reach  # spans the neighbours of both ends of an edge
        linked = np.zeros((n, window), bool)
        ahead = (targets - sources + reach) % n
        linked[sources, ahead] = True
        shifted = (np.arange(window) + reach - ahead[:, None]) % window
        common, degree = (linked[sources] & linked[targets[:, None], shifted]).sum(1), np.diff(offsets)
        return common / (degree[sources] + degree[targets] - common)

    launch = Launch("jaccard", (8192,), (128,), [sources, targets, offsets, out, i32(edges)])
    return Case(source, [launch], out, expected)


@case
def label_propagation(rng):
    n, classes, steps = 50_000, 10, 4
    sources, targets, offsets = _clustered_graph(rng, n, 250_000, 500)
    start = rng.integers(0, classes, n, i32)
    a, b = start.copy(), np.zeros_like(start)
    source = """
    #define CLASSES 10

    __kernel void vote(__global const int *row_ptr, __global const int *neighbours,
                       __global const int *labels, __global int *new_labels) {
        int v = get_global_id(0);
        int votes[CLASSES] = {0};
        for (int e = row_ptr[v]; e < row_ptr[v + 1]; e++)
            votes[labels[neighbours[e]]]++;

        int best = labels[v];
        for (int c = 0; c < CLASSES; c++)
            if (votes[c] > votes[best]) best = c;
        new_labels[v] = best;
    }"""

    def expected():
        labels = start
        for _ in range(steps):
            votes = np.bincount(sources * classes + labels[targets], minlength=n * classes).reshape(n, classes)
            labels = np.where(votes[np.arange(n), labels] == votes.max(1), labels, votes.argmax(1))
        return labels

    launches = [Launch("vote", (n,), None, [offsets, targets, *((a, b), (b, a))[s % 2]]) for s in range(steps)]
    return Case(source, launches, a, expected, 0, reset=[a])


@case
def list_ranking(rng):
    n, steps = 150_001, 18
    order, successor = rng.permutation(n), np.full(n, -1, i32)
    successor[order[:-1]] = order[1:]
    a, b = (successor, (successor >= 0).astype(i32)), (np.zeros(n, i32), np.zeros(n, i32))
    source = """
    #define NIL -1

    __kernel void jump(__global const int *next, __global const int *rank,
                       __global int *next_out, __global int *rank_out, const unsigned int n) {
        unsigned int i = get_global_id(0);
        if (i < n) {
            int successor = next[i];
            if (successor != NIL) {
                rank_out[i] = rank[i] + rank[successor];
                next_out[i] = next[successor];
            } else {
                rank_out[i] = rank[i];
                next_out[i] = NIL;
            }
        }
    }"""
    launches = [Launch("jump", (round_up(n, 256),), (256,), [*(a + b, b + a)[s % 2], u32(n)]) for s in range(steps)]
    return Case(source, launches, a[1], lambda: n - 1 - np.argsort(order), 0, reset=list(a))


# Hashing


@case
def fnv_strings(rng):
    n, buckets = 250_000, 100_003
    lengths = rng.integers(3, 30, n)
    starts = (np.cumsum(lengths + 1) - lengths - 1).astype(u32)
    text, out = rng.integers(ord("a"), ord("z") + 1, int(lengths.sum()) + n, np.int8), np.zeros(n, u32)
    text[starts + lengths] = 0
    source = """
    ulong fnv1a(global const char *s) {
        ulong hash = 14695981039346656037UL;
        while (*s) {
            hash ^= (uchar)*s++;
            hash *= 1099511628211UL;
        }
        return hash;
    }

    kernel void hash_words(global const char *text, global const uint *starts, global uint *bucket, uint buckets) {
        size_t gid = get_global_id(0);
        bucket[gid] = fnv1a(text + starts[gid]) % buckets;
    }"""

    def expected():
        hashes = np.full(n, 14695981039346656037, u64)
        for k in range(lengths.max()):
            live = lengths > k
            hashes[live] = (hashes[live] ^ text[starts[live] + k].astype(u64)) * u64(1099511628211)
        return hashes % u64(buckets)

    return Case(source, [Launch("hash_words", (n,), None, [text, starts, out, u32(buckets)])], out, expected, 0)


@case
def md5_records(rng):
    n = 40_000
    records = np.zeros(n, [("length", u32), ("bytes", u8, 44)])
    records["length"], records["bytes"] = rng.integers(8, 45, n), rng.integers(32, 127, (n, 44))
    sines, out = np.array([int(abs(math.sin(i + 1)) * 2**32) for i in range(64)], u32), np.zeros((n, 4), u32)
    source = """
    typedef struct { uint length; uchar bytes[44]; } Record;

    __constant uint SHIFTS[16] = {7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};

    __kernel void md5(__global const Record *records, __constant uint *K, __global uint4 *digests) {
        uint id = get_global_id(0);
        uint length = records[id].length;
        uint m[16];
        for (int i = 0; i < 16; i++) m[i] = 0;
        for (uint i = 0; i < length; i++) m[i / 4] |= (uint)records[id].bytes[i] << (i % 4 * 8);
        m[length / 4] |= 0x80u << (length % 4 * 8);
        m[14] = length * 8;

        const uint4 initial = (uint4)(0x67452301u, 0xefcdab89u, 0x98badcfeu, 0x10325476u);
        uint a = initial.x, b = initial.y, c = initial.z, d = initial.w;
        for (int i = 0; i < 64; i++) {
            uint f, g;
            if (i < 16)      { f = (b & c) | (~b & d); g = i; }
            else if (i < 32) { f = (d & b) | (~d & c); g = (5 * i + 1) % 16; }
            else if (i < 48) { f = b ^ c ^ d;          g = (3 * i + 5) % 16; }
            else             { f = c ^ (b | ~d);       g = (7 * i) % 16; }
            f += a + K[i] + m[g];
            a = d;
            d = c;
            c = b;
            b += rotate(f, SHIFTS[i / 16 * 4 + i % 4]);
        }
        digests[id] = initial + (uint4)(a, b, c, d);
    }"""

    def expected():
        messages = (row[:length] for row, length in zip(records["bytes"], records["length"], strict=True))
        return np.frombuffer(b"".join(hashlib.md5(m).digest() for m in messages), u32).reshape(n, 4)

    return Case(source, [Launch("md5", (n,), (64,), [records, sines, out])], out, expected, 0)


# Signal processing


@case
def delay_and_sum(rng):
    channels, samples, nx, nz = 64, 2048, 128, 300
    pitch, dx, dz, samples_per_mm = 0.3, 0.15, 0.15, 20.0
    time = np.arange(samples)
    rf = np.sin(time * rng.uniform(0.1, 0.3, (channels, 1)) + rng.uniform(0, 6, (channels, 1))).astype(f32)
    window, out = np.hanning(channels).astype(f32), np.zeros((nz, nx), f32)
    source = """
    __kernel void beamform(__global const float *rf, __constant float *apodisation, __global float *image,
                           int channels, int samples, float pitch, float dx, float dz, float samples_per_mm) {
        int ix = get_global_id(0), iz = get_global_id(1), nx = get_global_size(0);
        float x = (ix - 0.5f * nx) * dx, z = 5.0f + iz * dz;
        float sum = 0.0f;
        for (int ch = 0; ch < channels; ch++) {
            float offset = x - (ch - 0.5f * channels) * pitch;
            float delay = (z + sqrt(offset * offset + z * z)) * samples_per_mm;
            int k = (int)floor(delay);
            if (k >= 0 && k < samples - 1) {
                float frac = delay - k;
                sum += apodisation[ch] * ((1.0f - frac) * rf[ch * samples + k] + frac * rf[ch * samples + k + 1]);
            }
        }
        image[iz * nx + ix] = sum;
    }"""

    def expected():
        x, z, image = (np.arange(nx) - nx / 2) * dx, 5 + np.arange(nz)[:, None] * dz, 0
        for ch in range(channels):
            delay = (z + np.hypot(x - (ch - channels / 2) * pitch, z)) * samples_per_mm
            image = image + window[ch] * np.interp(delay, time, rf[ch], right=0)
        return image

    args = [rf, window, out, i32(channels), i32(samples), f32(pitch), f32(dx), f32(dz), f32(samples_per_mm)]
    return Case(source, [Launch("beamform", (nx, nz), None, args)], out, expected, 1e-3)


@case
def direct_dft(rng):
    n = 701
    signal, re, im = rng.standard_normal(n, f32), np.zeros(n, f32), np.zeros(n, f32)
    power = np.zeros(n, f32)
    source = """
    __kernel void dft(__global const float *x, __global float *re, __global float *im, __global float *power, int N) {
        int k = get_global_id(0);
        float sum_re = 0, sum_im = 0;
        for (int n = 0; n < N; n++) {
            float angle = 2 * M_PI_F * k * n / N;
            sum_re += x[n] * cos(angle);
            sum_im -= x[n] * sin(angle);
        }
        re[k] = sum_re;
        im[k] = sum_im;
        power[k] = (sum_re * sum_re + sum_im * sum_im) / N;
    }"""
    launch = Launch("dft", (n,), None, [signal, re, im, power, i32(n)])
    return Case(source, [launch], power, lambda: abs(np.fft.fft(signal)) ** 2 / n, 2e-3)


@case
def stockham_fft_local(rng):
    batch, n = 1500, 256
    signal, out = rng.standard_normal((batch, n, 2), f32), np.zeros((batch, n, 2), f32)
    source = """
    #define N 256
    #define T (N / 4)

    float2 twiddle(float2 a, float angle) {
        float c, s = sincos(angle, &c);
        return (float2)(a.x * c - a.y * s, a.x * s + a.y * c);
    }

    kernel void fft256(global const float2 *in, global float2 *out) {
        local float2 ping[N], pong[N];
        local float2 *x = ping, *y = pong;
        uint t = get_local_id(0), base = get_group_id(0) * N;
        for (uint i = t; i < N; i += T) x[i] = in[base + i];
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint p = 1; p < N; p *= 4) {
            uint k = t & (p - 1), j = (t - k) * 4 + k;
            float angle = -M_PI_F * k / (2 * p);
            float2 u0 = x[t], u1 = twiddle(x[t + T], angle);
            float2 u2 = twiddle(x[t + 2 * T], 2 * angle), u3 = twiddle(x[t + 3 * T], 3 * angle);
            float2 v0 = u0 + u2, v1 = u0 - u2, v2 = u1 + u3, v3 = (u1 - u3).yx * (float2)(1.0f, -1.0f);
            y[j] = v0 + v2;
            y[j + p] = v1 + v3;
            y[j + 2 * p] = v0 - v2;
            y[j + 3 * p] = v1 - v3;
            barrier(CLK_LOCAL_MEM_FENCE);

            local float2 *swap = x;
            x = y;
            y = swap;
        }
        for (uint i = t; i < N; i += T) out[base + i] = x[i];
    }"""

    def expected():
        spectrum = np.fft.fft(signal[..., 0] + 1j * signal[..., 1])
        return np.stack([spectrum.real, spectrum.imag], -1)

    return Case(source, [Launch("fft256", (batch * n // 4,), (n // 4,), [signal, out])], out, expected)


# Statistics


@case
def mixture_responsibilities(rng):
    n, dims, k = 50_021, 6, 8
    points, means = rng.standard_normal((n, dims), f32), rng.standard_normal((k, dims), f32)
    variances, weights = rng.uniform(0.5, 2, (k, dims)).astype(f32), rng.dirichlet(np.ones(k)).astype(f32)
    log_norm, out = -0.5 * np.log(2 * np.pi * variances).sum(1), np.zeros((n, k), f32)
    source = """
    __kernel void e_step(__global const float *X, __global const float *mu, __global const float *var,
                         __global const float *weight, __global const float *log_norm, __global float *resp,
                         const int n, const int D, const int K) {
        const int i = get_global_id(0);
        if (i >= n) return;

        float total = 0.0f;
        for (int k = 0; k < K; k++) {
            float mahalanobis = 0.0f;
            for (int d = 0; d < D; d++) {
                float diff = X[i * D + d] - mu[k * D + d];
                mahalanobis += diff * diff / var[k * D + d];
            }
            resp[i * K + k] = weight[k] * exp(log_norm[k] - 0.5f * mahalanobis);
            total += resp[i * K + k];
        }
        for (int k = 0; k < K; k++) resp[i * K + k] /= total;
    }"""

    def expected():
        density = weights * np.exp(log_norm - 0.5 * ((points[:, None] - means) ** 2 / variances).sum(2, dtype=f64))
        return density / density.sum(1, keepdims=True)

    args = [points, means, variances, weights, log_norm, out, i32(n), i32(dims), i32(k)]
    return Case(source, [Launch("e_step", (round_up(n, 128),), (128,), args)], out, expected)


# Finance


@case
def implied_volatility_f64(rng):
    n, rate = 30_000, 0.03
    quotes = np.zeros(n, [(name, f64) for name in ("spot", "strike", "years", "price")])
    spot, years, volatility = rng.uniform(50, 150, n), rng.uniform(0.25, 2, n), rng.uniform(0.15, 0.6, n)
    strike, out = spot * rng.uniform(0.85, 1.15, n), np.zeros(n)
    cdf, spread = np.vectorize(lambda x: 0.5 * math.erfc(-x / math.sqrt(2))), volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + rate * years) / spread + spread / 2
    quotes["spot"], quotes["strike"], quotes["years"] = spot, strike, years
    quotes["price"] = spot * cdf(d1) - strike * np.exp(-rate * years) * cdf(d1 - spread)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef struct { double spot, strike, years, price; } Quote;

    double norm_cdf(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }
    double norm_pdf(double x) { return exp(-0.5 * x * x) / sqrt(2.0 * M_PI); }

    __kernel void implied_vol(__global const Quote *quotes, __global double *vol, double r) {
        int i = get_global_id(0);
        Quote q = quotes[i];
        double sigma = 0.5;
        for (int iteration = 0; iteration < 50; iteration++) {
            double d1 = (log(q.spot / q.strike) + (r + 0.5 * sigma * sigma) * q.years) / (sigma * sqrt(q.years));
            double d2 = d1 - sigma * sqrt(q.years);
            double error = q.spot * norm_cdf(d1) - q.strike * exp(-r * q.years) * norm_cdf(d2) - q.price;
            if (fabs(error) < 1e-8) break;
            sigma -= error / (q.spot * norm_pdf(d1) * sqrt(q.years));
        }
        vol[i] = sigma;
    }"""
    return Case(source, [Launch("implied_vol", (n,), None, [quotes, out, f64(rate)])], out, lambda: volatility, 1e-7)


@case
def value_at_risk(rng):
    scenarios, assets = 100_000, 12
    factor = np.linalg.cholesky(0.0004 * (0.3 + 0.7 * np.eye(assets))).astype(f32)
    holdings, seeds = rng.uniform(1e3, 1e4, assets).astype(f32), rng.integers(1, 2**32, scenarios, u32)
    losses = np.zeros(scenarios, f32)
    source = """
    #define ASSETS 12

    float next_float(uint *state) {
        *state ^= *state << 13;
        *state ^= *state >> 17;
        *state ^= *state << 5;
        return ((*state >> 8) + 1) / 16777216.0f;
    }

    float gaussian(uint *state) {
        float u1 = next_float(state);
        float u2 = next_float(state);
        return sqrt(-2.0f * log(u1)) * cos(2.0f * M_PI_F * u2);
    }

    kernel void simulate(global const uint *seeds, constant float *L, constant float *holdings, global float *loss) {
        size_t s = get_global_id(0);
        uint state = seeds[s];
        float z[ASSETS];
        for (int i = 0; i < ASSETS; i++) z[i] = gaussian(&state);

        float profit = 0.0f;
        for (int i = 0; i < ASSETS; i++) {
            float log_return = 0.0f;
            for (int j = 0; j <= i; j++) log_return += L[i * ASSETS + j] * z[j];
            profit += holdings[i] * (exp(log_return) - 1.0f);
        }
        loss[s] = -profit;
    }"""

    def expected():
        state, draws = seeds.copy(), np.zeros((2 * assets, scenarios))
        for draw in draws:
            state ^= state << 13
            state ^= state >> 17
            state ^= state << 5
            draw[:] = ((state >> 8) + 1) / 2**24
        z = np.sqrt(-2 * np.log(draws[::2])) * np.cos(2 * np.pi * draws[1::2])
        return -np.einsum("i,is->s", holdings, np.expm1(np.einsum("ij,js->is", factor, z)))

    launch = Launch("simulate", (scenarios,), None, [seeds, factor, holdings, losses])
    return Case(source, [launch], losses, expected, 1e-4)


# Machine learning


@case
def cross_entropy_loss(rng):
    n, classes = 12_000, 100
    logits, labels = 3 * rng.standard_normal((n, classes), f32), rng.integers(0, classes, n, i32)
    groups = round_up(n, 128) // 128
    partial = np.zeros(groups, f32)
    source = """
    __kernel void cross_entropy(__global const float *logits, __global const int *labels, __global float *partial,
                                __local float *scratch, int batch, int classes) {
        int sample = get_global_id(0), lid = get_local_id(0);
        float loss = 0.0f;
        if (sample < batch) {
            __global const float *z = &logits[sample * classes];
            float largest = z[0];
            for (int c = 1; c < classes; c++) largest = fmax(largest, z[c]);
            float sum = 0.0f;
            for (int c = 0; c < classes; c++) sum += exp(z[c] - largest);
            loss = largest + log(sum) - z[labels[sample]];
        }
        scratch[lid] = loss;
        barrier(CLK_LOCAL_MEM_FENCE);

        if (lid == 0) {
            float total = 0.0f;
            for (int i = 0; i < get_local_size(0); i++) total += scratch[i];
            partial[get_group_id(0)] = total / batch;
        }
    }"""

    def expected():
        loss = np.log(np.exp(logits, dtype=f64).sum(1)) - logits[np.arange(n), labels]
        return np.add.reduceat(loss, np.arange(0, n, 128)) / n

    args = [logits, labels, partial, Local(128), i32(n), i32(classes)]
    return Case(source, [Launch("cross_entropy", (groups * 128,), (128,), args)], partial, expected)


@case
def depthwise_convolution(rng):
    batch, channels, size, k, stride, pad = 2, 64, 112, 3, 2, 1
    side = (size + 2 * pad - k) // stride + 1
    x, out = rng.standard_normal((batch, channels, size, size), f32), np.zeros((batch, channels, side, side), f32)
    weights, bias = rng.standard_normal((channels, k, k), f32), rng.standard_normal(channels, f32)
    source = """
    __kernel void depthwise(__global const float *input, __global const float *weights, __global const float *bias,
                            __global float *output, int total, int C, int H, int W, int OH, int OW,
                            int K, int stride, int pad) {
        int index = get_global_id(0);
        if (index >= total) return;
        int ow = index % OW;
        int oh = (index / OW) % OH;
        int c = (index / (OW * OH)) % C;
        int n = index / (OW * OH * C);

        float acc = bias[c];
        for (int kh = 0; kh < K; kh++) {
            for (int kw = 0; kw < K; kw++) {
                int ih = oh * stride - pad + kh, iw = ow * stride - pad + kw;
                if (ih < 0 || ih >= H || iw < 0 || iw >= W) continue;
                acc += input[((n * C + c) * H + ih) * W + iw] * weights[(c * K + kh) * K + kw];
            }
        }
        output[index] = fmin(fmax(acc, 0.0f), 6.0f);
    }"""

    def expected():
        padded = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (k, k), (2, 3))[:, :, ::stride, ::stride]
        return np.clip(np.einsum("nchwij,cij->nchw", windows, weights) + bias[:, None, None], 0, 6)

    args = [x, weights, bias, out, *map(i32, (out.size, channels, size, size, side, side, k, stride, pad))]
    return Case(source, [Launch("depthwise", (round_up(out.size, 256),), (256,), args)], out, expected)
