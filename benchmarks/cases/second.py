"""A sample across fields and styles, in the manner of SDK samples and GPU benchmark suites."""

import hashlib

import numpy as np
from case import Case, Image, Launch, Local, case, f32, f64, i32, round_up, u8, u32

# Images and bytes


@case
def sobel_edges(rng):
    h, w = 1201, 1913
    image, out = rng.integers(0, 256, (h, w), u8), np.zeros((h, w), u8)
    source = """
    __kernel void sobel(__global const uchar *src, __global uchar *dst, const uint width, const uint height) {
        uint x = get_global_id(0);
        uint y = get_global_id(1);
        if (x >= 1 && x < width - 1 && y >= 1 && y < height - 1) {
            uint c = y * width + x;
            int p00 = src[c - width - 1], p01 = src[c - width], p02 = src[c - width + 1];
            int p10 = src[c - 1],                               p12 = src[c + 1];
            int p20 = src[c + width - 1], p21 = src[c + width], p22 = src[c + width + 1];
            float gx = p02 + 2 * p12 + p22 - p00 - 2 * p10 - p20;
            float gy = p20 + 2 * p21 + p22 - p00 - 2 * p01 - p02;
            dst[c] = convert_uchar_sat(sqrt(gx * gx + gy * gy) * 0.25f);
        }
    }"""

    def expected():
        p = image.astype(f32)
        down, across = p[:-2] + 2 * p[1:-1] + p[2:], p[:, :-2] + 2 * p[:, 1:-1] + p[:, 2:]
        return np.pad(np.hypot(down[:, 2:] - down[:, :-2], across[2:] - across[:-2]) // 4, 1).clip(0, 255)

    launch = Launch("sobel", (round_up(w, 16), round_up(h, 16)), (16, 16), [image, out, u32(w), u32(h)])
    return Case(source, [launch], out, expected, 1e-3)


@case
def rotate_image(rng):
    h, w, angle = 600, 800, 0.4
    image, out = rng.random((h, w), f32), np.zeros((h, w), f32)
    source = """
    __constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

    __kernel void rotate_image(__read_only image2d_t input, __global float *output, int width, int height,
                               float theta) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        float2 centre = (float2)(width / 2.0f, height / 2.0f);
        float dx = x - centre.x, dy = y - centre.y;
        float s = sin(theta), c = cos(theta);
        float2 from = (float2)(dx * c - dy * s, dx * s + dy * c) + centre;
        output[y * width + x] = read_imagef(input, sampler, from).x;
    }"""

    def expected():
        z = (np.arange(w) - w / 2 + 1j * (np.arange(h)[:, None] - h / 2)) * np.exp(1j * angle)
        (x, a), (y, b) = np.divmod(z.real + w / 2 - 0.5, 1), np.divmod(z.imag + h / 2 - 0.5, 1)
        return sum(
            image[(y + j).clip(0, h - 1).astype(int), (x + i).clip(0, w - 1).astype(int)]
            * abs((1 - i - a) * (1 - j - b))
            for j, i in np.ndindex(2, 2)
        )

    launch = Launch("rotate_image", (w, h), None, [Image(image), out, i32(w), i32(h), f32(angle)])
    return Case(source, [launch], out, expected, 5e-3)


@case
def bright_pixels(rng):
    n, threshold = 1_500_007, 200
    pixels = rng.integers(0, 256, (n, 4), u8)
    found, total = np.zeros(n, u32), np.zeros(1, u32)
    source = """
    __kernel void select_bright(__global const uchar4 *pixels, __global uint *found, __global uint *total,
                                const uint threshold, const uint n) {
        __local uint count, base;
        size_t id = get_global_id(0);
        if (get_local_id(0) == 0) count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);

        bool keep = false;
        uint slot = 0;
        if (id < n) {
            uint4 p = convert_uint4(pixels[id]);
            keep = (p.x + 2 * p.y + p.z) / 4 > threshold;
            if (keep) slot = atomic_inc(&count);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        if (get_local_id(0) == 0) base = atomic_add(total, count);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (keep) found[base + slot] = id;
    }"""

    def expected():
        (at,) = np.nonzero(pixels @ [1, 2, 1, 0] // 4 > threshold)
        return np.pad(at, (n - at.size, 0))

    launch = Launch("select_bright", (round_up(n, 256),), (256,), [pixels, found, total, u32(threshold), u32(n)])
    return Case(source, [launch], found, expected, 0, np.sort, [total])


# Simulation


@case
def chip_temperature(rng):
    n, steps = 768, 4
    start, power = rng.uniform(320, 345, (n, n)).astype(f32), rng.random((n, n), f32)
    a, b = start.copy(), np.zeros_like(start)
    source = """
    #define BLOCK 16
    #define AMBIENT 300.0f

    __kernel void thermal_step(__global const float *power, __global const float *src, __global float *dst,
                               int cols, int rows, float step_div_cap, float Rx, float Ry, float Rz) {
        __local float t[BLOCK + 2][BLOCK + 2];
        int tx = get_local_id(0), ty = get_local_id(1);
        int col = get_group_id(0) * BLOCK + tx;
        int row = get_group_id(1) * BLOCK + ty;
        int index = row * cols + col;

        t[ty + 1][tx + 1] = src[index];
        if (tx == 0) t[ty + 1][0] = col > 0 ? src[index - 1] : src[index];
        if (tx == BLOCK - 1) t[ty + 1][BLOCK + 1] = col < cols - 1 ? src[index + 1] : src[index];
        if (ty == 0) t[0][tx + 1] = row > 0 ? src[index - cols] : src[index];
        if (ty == BLOCK - 1) t[BLOCK + 1][tx + 1] = row < rows - 1 ? src[index + cols] : src[index];
        barrier(CLK_LOCAL_MEM_FENCE);

        float here = t[ty + 1][tx + 1];
        dst[index] = here + step_div_cap * (power[index]
                   + (t[ty][tx + 1] + t[ty + 2][tx + 1] - 2.0f * here) / Ry
                   + (t[ty + 1][tx] + t[ty + 1][tx + 2] - 2.0f * here) / Rx
                   + (AMBIENT - here) / Rz);
    }"""

    def expected():
        t = start.astype(f64)
        for _ in range(steps):
            p = np.pad(t, 1, "edge")
            flow = (p[:-2, 1:-1] + p[2:, 1:-1] - 2 * t) / 5 + (p[1:-1, :-2] + p[1:-1, 2:] - 2 * t) / 3
            t += 0.5 * (power + flow + (300 - t) / 80)
        return t

    constants = [i32(n), i32(n), f32(0.5), f32(3), f32(5), f32(80)]
    launches = [
        Launch("thermal_step", (n, n), (16, 16), [power, *((a, b), (b, a))[s % 2], *constants]) for s in range(steps)
    ]
    return Case(source, launches, a, expected, 1e-6, reset=[a])


@case
def lennard_jones(rng):
    side, cutoff = 24, 5.0
    n = side**3
    cells = np.indices((side,) * 3).reshape(3, n).T
    position, force = np.zeros((n, 4), f32), np.zeros((n, 4), f32)
    position[:, :3] = cells + rng.uniform(-0.15, 0.15, (n, 3))
    offsets = np.array([o for o in np.ndindex(5, 5, 5) if o != (2, 2, 2)]) - 2
    neighbours = np.ascontiguousarray((cells + offsets[:, None]) % side @ [side * side, side, 1], i32)
    source = """
    __kernel void lj_force(__global float4 *force, __global const float4 *position, __global const int *neighbours,
                           const int neighbour_count, const float cutsq, const float lj1, const float lj2,
                           const int atoms) {
        uint idx = get_global_id(0);
        float4 ipos = position[idx];
        float4 f = (float4)(0.0f, 0.0f, 0.0f, 0.0f);
        for (int j = 0; j < neighbour_count; j++) {
            float4 jpos = position[neighbours[j * atoms + idx]];
            float dx = ipos.x - jpos.x;
            float dy = ipos.y - jpos.y;
            float dz = ipos.z - jpos.z;
            float r2 = dx * dx + dy * dy + dz * dz;
            if (r2 < cutsq) {
                float r2inv = 1.0f / r2;
                float r6inv = r2inv * r2inv * r2inv;
                float scale = r2inv * r6inv * (lj1 * r6inv - lj2);
                f.x += dx * scale;
                f.y += dy * scale;
                f.z += dz * scale;
            }
        }
        force[idx] = f;
    }"""

    def expected():
        d = position[::7].astype(f64) - position[neighbours[:, ::7]]
        r2 = (d * d).sum(2, keepdims=True)
        return (d * (r2 < cutoff) * (1.5 * r2**-7 - 2 * r2**-4)).sum(0)

    args = [force, position, neighbours, i32(len(offsets)), f32(cutoff), f32(1.5), f32(2), i32(n)]
    return Case(source, [Launch("lj_force", (n,), (128,), args)], force, expected, 1e-4, lambda got: got[::7])


@case
def bin_particles(rng):
    n, side = 700_001, 64
    particles = np.zeros(n, [("x", f32), ("y", f32), ("vx", f32), ("vy", f32), ("charge", i32)])
    particles["x"], particles["y"], particles["charge"] = *rng.normal(0, 0.4, (2, n)), rng.integers(1, 4, n)
    grid = np.zeros((side, side), i32)
    source = """
    typedef struct {
        float x, y;
        float vx, vy;
        int charge;
    } Particle;

    int cell_of(float v, int side) {
        return clamp((int)floor(v * (side / 2)) + side / 2, 0, side - 1);
    }

    __kernel void deposit(__global const Particle *particles, __global int *grid, int side, int n) {
        int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
        if (i >= n) return;
        Particle p = particles[i];
        atomic_add(&grid[cell_of(p.y, side) * side + cell_of(p.x, side)], p.charge);
    }"""

    def expected():
        x, y = ((np.floor(particles[axis] * (side // 2)).astype(int) + side // 2).clip(0, side - 1) for axis in "xy")
        return np.bincount(y * side + x, particles["charge"], side * side).reshape(side, side)

    launch = Launch("deposit", (round_up(n, 256),), (256,), [particles, grid, i32(side), i32(n)])
    return Case(source, [launch], grid, expected, 0, reset=[grid])


# Sorting, graphs and hashing


@case
def merge_sort(rng):
    n, passes = 30_011, 15
    start = rng.integers(0, 1 << 32, n, u32)
    a, b = start.copy(), np.zeros(n, u32)
    source = """
    // How many keys of data[first, last) go before `key`.
    uint rank_in(__global const uint *data, uint first, uint last, uint key, bool inclusive) {
        uint lo = first, hi = last;
        while (lo < hi) {
            uint mid = (lo + hi) >> 1;
            uint other = data[mid];
            if (other < key || (inclusive && other == key)) lo = mid + 1;
            else hi = mid;
        }
        return lo - first;
    }

    __kernel void merge_pass(__global const uint *src, __global uint *dst, uint run, uint n) {
        uint i = get_global_id(0);
        if (i >= n) return;
        uint left = i / (2 * run) * (2 * run);
        uint middle = min(left + run, n), right = min(left + 2 * run, n);
        uint key = src[i];
        if (i < middle) dst[i + rank_in(src, middle, right, key, false)] = key;
        else dst[left + (i - middle) + rank_in(src, left, middle, key, true)] = key;
    }"""
    launches = [
        Launch("merge_pass", (round_up(n, 64),), (64,), [*((a, b), (b, a))[s % 2], u32(1 << s), u32(n)])
        for s in range(passes)
    ]
    return Case(source, launches, b, lambda: np.sort(start), 0, reset=[a])


@case
def breadth_first_search(rng):
    n, levels = 200_000, 12
    nodes = np.zeros(n, [("first_edge", i32), ("edge_count", i32)])
    degrees = nodes["edge_count"] = rng.integers(2, 11, n)
    nodes["first_edge"] = degrees.cumsum() - degrees
    edges = rng.integers(0, n, degrees.sum(), i32)
    frontier, updating, visited = np.zeros((3, n), np.int8)
    cost, more = np.full(n, -1, i32), np.zeros(1, i32)
    frontier[0], visited[0], cost[0] = 1, 1, 0
    source = """
    typedef struct {
        int first_edge;
        int edge_count;
    } Node;

    __kernel void expand(__global const Node *nodes, __global const int *edges, __global char *frontier,
                         __global char *updating, __global const char *visited, __global int *cost, const int n) {
        int tid = get_global_id(0);
        if (tid < n && frontier[tid]) {
            frontier[tid] = false;
            for (int e = nodes[tid].first_edge; e < nodes[tid].first_edge + nodes[tid].edge_count; e++) {
                int id = edges[e];
                if (!visited[id]) {
                    cost[id] = cost[tid] + 1;
                    updating[id] = true;
                }
            }
        }
    }

    __kernel void commit(__global char *frontier, __global char *updating, __global char *visited,
                         __global int *more, const int n) {
        int tid = get_global_id(0);
        if (tid < n && updating[tid]) {
            frontier[tid] = true;
            visited[tid] = true;
            updating[tid] = false;
            *more = 1;
        }
    }"""

    def expected():
        depth, tails = cost.copy(), np.repeat(np.arange(n), degrees)
        for level in range(levels):
            heads = edges[depth[tails] == level]
            depth[heads[depth[heads] < 0]] = level + 1
        return depth

    size = (round_up(n, 256),), (256,)
    level = [
        Launch("expand", *size, [nodes, edges, frontier, updating, visited, cost, i32(n)]),
        Launch("commit", *size, [frontier, updating, visited, more, i32(n)]),
    ]
    return Case(source, level * levels, cost, expected, 0, reset=[frontier, visited, cost])


@case
def sha256_short(rng):
    n, words = 40_000, 8
    messages, digests = rng.integers(0, 1 << 32, (n, words), u32), np.zeros((n, 8), u32)
    primes = np.array([p for p in range(2, 312) if all(p % q for q in range(2, p))])

    def fractions(roots):
        return ", ".join(f"{int(root % 1 * 2**32):#x}u" for root in roots)

    source = f"""
    __constant uint K[64] = {{{fractions(np.cbrt(primes))}}};
    __constant uint H[8] = {{{fractions(np.sqrt(primes[:8]))}}};"""
    source += """
    #define ROTR(x, n) rotate((x), (uint)(32 - (n)))

    inline uint ch(uint x, uint y, uint z) { return (x & y) ^ (~x & z); }
    inline uint maj(uint x, uint y, uint z) { return (x & y) ^ (x & z) ^ (y & z); }

    void compress(uint *state, uint *w) {
        for (int t = 16; t < 64; t++) {
            uint s0 = ROTR(w[t - 15], 7) ^ ROTR(w[t - 15], 18) ^ (w[t - 15] >> 3);
            uint s1 = ROTR(w[t - 2], 17) ^ ROTR(w[t - 2], 19) ^ (w[t - 2] >> 10);
            w[t] = w[t - 16] + s0 + w[t - 7] + s1;
        }
        uint a = state[0], b = state[1], c = state[2], d = state[3];
        uint e = state[4], f = state[5], g = state[6], h = state[7];
        for (int t = 0; t < 64; t++) {
            uint t1 = h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + ch(e, f, g) + K[t] + w[t];
            uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + maj(a, b, c);
            h = g; g = f; f = e; e = d + t1;
            d = c; c = b; b = a; a = t1 + t2;
        }
        state[0] += a; state[1] += b; state[2] += c; state[3] += d;
        state[4] += e; state[5] += f; state[6] += g; state[7] += h;
    }

    __kernel void sha256(__global const uint *messages, __global uint *digests, uint words) {
        size_t gid = get_global_id(0);
        uint w[64], state[8];
        for (uint i = 0; i < 16; i++) w[i] = i < words ? messages[gid * words + i] : 0;
        w[words] = 0x80000000u;
        w[15] = words * 32;
        for (int i = 0; i < 8; i++) state[i] = H[i];
        compress(state, w);
        for (int i = 0; i < 8; i++) digests[gid * 8 + i] = state[i];
    }"""

    def expected():
        return np.array([np.frombuffer(hashlib.sha256(row).digest(), ">u4") for row in messages.astype(">u4")])

    return Case(source, [Launch("sha256", (n,), None, [messages, digests, u32(words)])], digests, expected, 0)


# Signal processing and machine learning


@case
def fir_filter(rng):
    n, taps = 400_000, 63
    signal, coefficients = rng.standard_normal(n + taps - 1, f32), np.hamming(taps).astype(f32)
    out = np.zeros(n, f32)
    source = """
    __kernel void fir(__global const float *input, __constant float *coeff, __global float *output, uint num_taps) {
        uint tid = get_global_id(0);
        float sum = 0;
        for (uint i = 0; i < num_taps; i++)
            sum += coeff[i] * input[tid + num_taps - 1 - i];
        output[tid] = sum;
    }"""
    launch = Launch("fir", (n,), (128,), [signal, coefficients, out, u32(taps)])
    return Case(source, [launch], out, lambda: np.convolve(signal.astype(f64), coefficients, "valid"))


@case
def softmax_rows(rng):
    rows, cols, group = 1024, 1000, 128
    logits, out = 3 * rng.standard_normal((rows, cols), f32), np.zeros((rows, cols), f32)
    source = """
    __kernel void softmax(__global const float *x, __global float *y, const int cols, __local float *scratch) {
        const int lid = get_local_id(0);
        const int size = get_local_size(0);
        x += get_group_id(0) * cols;
        y += get_group_id(0) * cols;

        float top = -FLT_MAX;
        for (int i = lid; i < cols; i += size) top = fmax(top, x[i]);
        scratch[lid] = top;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int stride = size / 2; stride > 0; stride /= 2) {
            if (lid < stride) scratch[lid] = fmax(scratch[lid], scratch[lid + stride]);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        top = scratch[0];
        barrier(CLK_LOCAL_MEM_FENCE);

        float sum = 0.0f;
        for (int i = lid; i < cols; i += size) {
            float e = exp(x[i] - top);
            y[i] = e;
            sum += e;
        }
        scratch[lid] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int stride = size / 2; stride > 0; stride /= 2) {
            if (lid < stride) scratch[lid] += scratch[lid + stride];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int i = lid; i < cols; i += size) y[i] /= scratch[0];
    }"""

    def expected():
        e = np.exp(logits.astype(f64))
        return e / e.sum(1, keepdims=True)

    launch = Launch("softmax", (rows * group,), (group,), [logits, out, i32(cols), Local(group)])
    return Case(source, [launch], out, expected)


@case
def image_to_columns(rng):
    channels, side, k = 48, 56, 3
    image, out = rng.random((channels, side, side), f32), np.zeros((channels, k, k, side, side), f32)
    source = """
    #define KERNEL_LOOP(i, n) for (int i = get_global_id(0); i < (n); i += get_global_size(0))

    __kernel void im2col(const int n, __global const float *image, const int height, const int width,
                         const int ksize, const int pad, const int stride, const int height_col,
                         const int width_col, __global float *columns) {
        KERNEL_LOOP(index, n) {
            int w_out = index % width_col;
            int h_out = (index / width_col) % height_col;
            int channel = index / width_col / height_col;
            int h_in = h_out * stride - pad;
            int w_in = w_out * stride - pad;
            __global float *col = columns + (channel * ksize * ksize * height_col + h_out) * width_col + w_out;
            for (int i = 0; i < ksize; ++i) {
                for (int j = 0; j < ksize; ++j) {
                    int h = h_in + i, w = w_in + j;
                    *col = (h >= 0 && w >= 0 && h < height && w < width)
                         ? image[(channel * height + h) * width + w] : 0;
                    col += height_col * width_col;
                }
            }
        }
    }"""

    def expected():
        return np.lib.stride_tricks.sliding_window_view(np.pad(image, [(0, 0), (1, 1), (1, 1)]), (side, side), (1, 2))

    args = [i32(image.size), image, *map(i32, (side, side, k, 1, 1, side, side)), out]
    return Case(source, [Launch("im2col", (128 * 256,), (256,), args)] * 2, out, expected, 0)


# Finance and linear algebra


@case
def binomial_options(rng):
    options, steps = 256, 254
    spot, strike, years = (rng.uniform(lo, hi, options).astype(f32) for lo, hi in [(20, 40), (15, 45), (0.25, 5)])
    out = np.zeros(options, f32)
    source = """
    #define RISK_FREE 0.02f
    #define VOLATILITY 0.30f

    __kernel void binomial(int steps, __global const float *spot, __global const float *strike,
                           __global const float *years, __global float *price, __local float *value) {
        unsigned int tid = get_local_id(0);
        unsigned int bid = get_group_id(0);
        float dt = years[bid] / steps;
        float vsdt = VOLATILITY * sqrt(dt);
        float growth = exp(RISK_FREE * dt);
        float u = exp(vsdt), d = 1.0f / u;
        float pu = (growth - d) / (u - d);
        float up = pu / growth, down = (1.0f - pu) / growth;

        float profit = spot[bid] * exp(vsdt * (2.0f * tid - steps)) - strike[bid];
        value[tid] = profit > 0.0f ? profit : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int j = steps; j > 0; j--) {
            float v = 0.0f;
            if (tid < j) v = up * value[tid + 1] + down * value[tid];
            barrier(CLK_LOCAL_MEM_FENCE);
            if (tid < j) value[tid] = v;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (tid == 0) price[bid] = value[0];
    }"""

    def expected():
        dt = years.astype(f64) / steps
        u, growth = np.exp(0.3 * np.sqrt(dt)), np.exp(0.02 * dt)
        p = (growth - 1 / u) / (u - 1 / u)
        value = np.maximum(spot * u ** (2.0 * np.arange(steps + 1)[:, None] - steps) - strike, 0)
        for _ in range(steps):
            value = (p * value[1:] + (1 - p) * value[:-1]) / growth
        return value[0]

    args = [i32(steps), spot, strike, years, out, Local(steps + 1)]
    return Case(source, [Launch("binomial", (options * (steps + 1),), (steps + 1,), args)], out, expected, 1e-3)


@case
def normal_product_f64(rng):
    nx, ny = 1400, 1300
    a, x, tmp, y = rng.random((nx, ny)), rng.random(ny), np.zeros(nx), np.zeros(ny)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef double DATA_TYPE;

    __kernel void times_a(__global DATA_TYPE *A, __global DATA_TYPE *x, __global DATA_TYPE *tmp, int nx, int ny) {
        int i = get_global_id(0);
        if (i < nx) {
            tmp[i] = 0;
            for (int j = 0; j < ny; j++) tmp[i] += A[i * ny + j] * x[j];
        }
    }

    __kernel void times_at(__global DATA_TYPE *A, __global DATA_TYPE *y, __global DATA_TYPE *tmp, int nx, int ny) {
        int j = get_global_id(0);
        if (j < ny) {
            y[j] = 0;
            for (int i = 0; i < nx; i++) y[j] += A[i * ny + j] * tmp[i];
        }
    }"""
    launches = [
        Launch("times_a", (round_up(nx, 32),), (32,), [a, x, tmp, i32(nx), i32(ny)]),
        Launch("times_at", (round_up(ny, 32),), (32,), [a, y, tmp, i32(nx), i32(ny)]),
    ]
    return Case(source, launches, y, lambda: a.T @ (a @ x), 1e-12)
