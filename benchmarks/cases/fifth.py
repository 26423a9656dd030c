"""A sample of kernels in the manner of SDK examples and the academic benchmark suites."""

import base64

import numpy as np
from case import Case, Launch, Local, case, f32, f64, i32, round_up, u8, u32, u64

# Images and bytes


@case
def demosaic_bayer(rng):
    h, w = 1080, 1920
    raw, out = rng.integers(0, 256, (h, w), u8), np.zeros((h, w, 4), u8)
    source = """
    int sample(__global const uchar *raw, int x, int y, int width, int height) {
        return raw[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
    }
    #define AT(dx, dy) sample(raw, x + (dx), y + (dy), width, height)
    __kernel void demosaic(__global const uchar *raw, __global uchar4 *rgba, int width, int height) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        if (x >= width || y >= height) return;
        int centre = AT(0, 0);
        int across = AT(-1, 0) + AT(1, 0);
        int down = AT(0, -1) + AT(0, 1);
        int corners = AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1);
        int r, g, b;
        if (y % 2 == 0) {
            if (x % 2 == 0) { r = centre; g = (across + down) / 4; b = corners / 4; }
            else { r = across / 2; g = centre; b = down / 2; }
        } else {
            if (x % 2 == 0) { r = down / 2; g = centre; b = across / 2; }
            else { r = corners / 4; g = (across + down) / 4; b = centre; }
        }
        rgba[y * width + x] = (uchar4)(r, g, b, 255);
    }"""

    def expected():
        p = np.pad(raw, 1, "edge").astype(np.int16)
        across, down = p[1:-1, :-2] + p[1:-1, 2:], p[:-2, 1:-1] + p[2:, 1:-1]
        corners, cross = (p[:-2, :-2] + p[:-2, 2:] + p[2:, :-2] + p[2:, 2:]) // 4, (across + down) // 4
        across, down = across // 2, down // 2
        rgba = np.full((h, w, 4), 255, u8)
        sites = [(raw, cross, corners), (across, raw, down), (down, raw, across), (corners, cross, raw)]
        for site, planes in enumerate(sites):
            where = np.s_[site // 2 :: 2, site % 2 :: 2]
            rgba[where][..., :3] = np.stack([plane[where] for plane in planes], -1)
        return rgba

    launch = Launch("demosaic", (w, round_up(h, 16)), (16, 16), [raw, out, i32(w), i32(h)])
    return Case(source, [launch], out, expected, 0)


@case
def stereo_disparity(rng):
    h, w, depth = 240, 320, 16
    left, right = rng.integers(0, 256, (2, h, w), u8)
    out = np.zeros((h, w), u8)
    source = """
    #define RADIUS 2
    __kernel void disparity(__global const uchar *left, __global const uchar *right, __global uchar *out,
                            const int width, const int height, const int max_disparity) {
        const int x = get_global_id(0), y = get_global_id(1);
        if (x < RADIUS + max_disparity || x >= width - RADIUS || y < RADIUS || y >= height - RADIUS) {
            out[y * width + x] = 0;
            return;
        }
        uint best_cost = UINT_MAX;
        int best = 0;
        for (int d = 0; d < max_disparity; d++) {
            uint cost = 0;
            for (int j = -RADIUS; j <= RADIUS; j++)
                for (int i = -RADIUS; i <= RADIUS; i++)
                    cost += abs(left[(y + j) * width + x + i] - right[(y + j) * width + x + i - d]);
            if (cost < best_cost) {
                best_cost = cost;
                best = d;
            }
        }
        out[y * width + x] = best;
    }"""

    def expected():
        gaps = np.stack([abs(left.astype(i32) - np.roll(right, d, 1))[:, depth:] for d in range(depth)])
        costs = sum(gaps[:, j : h - 4 + j, i : w - depth - 4 + i] for j in range(5) for i in range(5))
        return np.pad(costs.argmin(0), ((2, 2), (depth + 2, 2)))

    launch = Launch("disparity", (w, h), (16, 8), [left, right, out, i32(w), i32(h), i32(depth)])
    return Case(source, [launch], out, expected, 0)


@case
def base64_encode(rng):
    n = 2_000_003
    data, out = rng.integers(0, 256, 3 * n, u8), np.zeros(4 * n, np.int8)
    source = """
    __constant char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    __kernel void encode(__global const uchar *in, __global char *out, const unsigned int triples) {
        size_t id = get_global_id(0);
        if (id >= triples) return;
        uint bits = (in[3 * id] << 16) | (in[3 * id + 1] << 8) | in[3 * id + 2];
        out[4 * id + 0] = alphabet[(bits >> 18) & 63];
        out[4 * id + 1] = alphabet[(bits >> 12) & 63];
        out[4 * id + 2] = alphabet[(bits >> 6) & 63];
        out[4 * id + 3] = alphabet[bits & 63];
    }"""
    launch = Launch("encode", (round_up(n, 128),), (128,), [data, out, u32(n)])
    return Case(source, [launch], out, lambda: np.frombuffer(base64.b64encode(data), u8), 0)


# Simulation


@case
def coulomb_grid(rng):
    n, count, spacing = 128, 601, 0.25
    atoms = (rng.random((count, 4)) * [32, 32, 8, 1] + [0, 0, 1, 0]).astype(f32)
    out = np.zeros((n, n), f32)
    source = """
    __kernel void potential(__constant float4 *atoms, int count, float spacing, __global float *grid) {
        unsigned int ix = get_global_id(0), iy = get_global_id(1);
        float x = spacing * ix, y = spacing * iy;
        float energy = 0.0f;
        for (int k = 0; k < count; k++) {
            float dx = x - atoms[k].x;
            float dy = y - atoms[k].y;
            float dz = atoms[k].z;
            energy += atoms[k].w * rsqrt(dx * dx + dy * dy + dz * dz);
        }
        grid[get_global_size(0) * iy + ix] = energy;
    }"""

    def expected():
        x, y, z, charge = atoms.astype(f64).T
        axis = spacing * np.arange(n)[:, None]
        return np.array([(charge / np.sqrt((axis - x) ** 2 + (row - y) ** 2 + z * z)).sum(1) for row in axis])

    return Case(source, [Launch("potential", (n, n), (16, 16), [atoms, i32(count), f32(spacing), out])], out, expected)


@case
def cloth_springs(rng):
    n, stiffness, dt = 509, 40.0, 0.01
    position = np.zeros((n, n, 4), f32)
    position[..., 1], position[..., 0] = np.indices((n, n))
    position[..., :3] += 0.3 * rng.random((n, n, 3), f32)
    velocity = 0.1 * rng.random((n, n, 4), f32) * f32([1, 1, 1, 0])
    out = np.zeros_like(velocity)
    source = """
    float4 spring(float4 from, float4 to, float rest, float stiffness) {
        float4 d = to - from;
        return normalize(d) * stiffness * (length(d) - rest);
    }
    __kernel void cloth(__global const float4 *pos, __global const float4 *vel, __global float4 *new_vel,
                        int n, float stiffness, float dt) {
        int col = get_global_id(0), row = get_global_id(1);
        if (col >= n || row >= n) return;
        int id = row * n + col;
        float4 p = pos[id], v = vel[id];
        float4 force = (float4)(0.0f, 0.0f, -9.81f, 0.0f) - 0.1f * v;
        if (col > 0) force += spring(p, pos[id - 1], 1.0f, stiffness);
        if (col < n - 1) force += spring(p, pos[id + 1], 1.0f, stiffness);
        if (row > 0) force += spring(p, pos[id - n], 1.0f, stiffness);
        if (row < n - 1) force += spring(p, pos[id + n], 1.0f, stiffness);
        new_vel[id] = row == 0 ? (float4)(0.0f) : v + force * dt;
    }"""

    def expected():
        force = [0, 0, -9.81, 0] - 0.1 * velocity.astype(f64)
        for axis in (0, 1):
            d = np.diff(position.astype(f64).swapaxes(0, axis), axis=0)
            pull = stiffness * d * (1 - 1 / np.sqrt(np.square(d).sum(-1, keepdims=True)))
            force.swapaxes(0, axis)[:-1] += pull
            force.swapaxes(0, axis)[1:] -= pull
        return (velocity + force * dt) * (np.arange(n) > 0)[:, None, None]

    args = [position, velocity, out, i32(n), f32(stiffness), f32(dt)]
    return Case(source, [Launch("cloth", (round_up(n, 8),) * 2, (8, 8), args)], out, expected)


@case
def speckle_diffusion(rng):
    rows, cols, q0, rate = 1002, 916, 0.05, 0.5
    image = 1 + rng.random((rows, cols), f32)
    c, out = np.zeros_like(image), np.zeros_like(image)
    source = """
    __kernel void coefficient(__global const float *J, __global float *C, int rows, int cols, float q0sqr) {
        int e = get_group_id(0) * get_local_size(0) + get_local_id(0);
        if (e < rows * cols) {
            int i = e / cols, j = e % cols;
            float Jc = J[e];
            float dN = J[max(i - 1, 0) * cols + j] - Jc, dS = J[min(i + 1, rows - 1) * cols + j] - Jc;
            float dW = J[i * cols + max(j - 1, 0)] - Jc, dE = J[i * cols + min(j + 1, cols - 1)] - Jc;
            float G2 = (dN * dN + dS * dS + dW * dW + dE * dE) / (Jc * Jc);
            float L = (dN + dS + dW + dE) / Jc;
            float den = 1 + 0.25f * L;
            float qsqr = (0.5f * G2 - L * L / 16) / (den * den);
            float c = 1 / (1 + (qsqr - q0sqr) / (q0sqr * (1 + q0sqr)));
            if (c < 0) c = 0;
            else if (c > 1) c = 1;
            C[e] = c;
        }
    }
    __kernel void diffuse(__global const float *J, __global const float *C, __global float *out,
                          int rows, int cols, float lambda) {
        int e = get_group_id(0) * get_local_size(0) + get_local_id(0);
        if (e < rows * cols) {
            int i = e / cols, j = e % cols;
            int north = i > 0 ? e - cols : e, south = i < rows - 1 ? e + cols : e;
            int west = j > 0 ? e - 1 : e, east = j < cols - 1 ? e + 1 : e;
            float D = C[e] * (J[north] - J[e]) + C[south] * (J[south] - J[e])
                    + C[e] * (J[west] - J[e]) + C[east] * (J[east] - J[e]);
            out[e] = J[e] + 0.25f * lambda * D;
        }
    }"""

    def expected():
        j = image.astype(f64)
        p = np.pad(j, 1, "edge")
        north, south, west, east = p[:-2, 1:-1] - j, p[2:, 1:-1] - j, p[1:-1, :-2] - j, p[1:-1, 2:] - j
        gradient, laplacian = (north**2 + south**2 + west**2 + east**2) / j**2, (north + south + west + east) / j
        q = (gradient / 2 - laplacian**2 / 16) / (1 + laplacian / 4) ** 2
        k = np.pad(np.clip(1 / (1 + (q - q0) / (q0 * (1 + q0))), 0, 1), (0, 1), "edge")
        return j + rate / 4 * (k[:-1, :-1] * (north + west) + k[1:, :-1] * south + k[:-1, 1:] * east)

    size = (round_up(rows * cols, 256),)
    launches = [
        Launch("coefficient", size, (256,), [image, c, i32(rows), i32(cols), f32(q0)]),
        Launch("diffuse", size, (256,), [image, c, out, i32(rows), i32(cols), f32(rate)]),
    ]
    return Case(source, launches, out, expected)


# Sorting and graphs


@case
def radix_split(rng):
    n, group = 1 << 18, 256
    keys, out = rng.integers(0, 1 << 32, n, u32), np.zeros(n, u32)
    source = """
    uint scan_inclusive(uint value, __local uint *sums) {
        uint lid = get_local_id(0);
        sums[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint offset = 1; offset < get_local_size(0); offset <<= 1) {
            uint other = lid >= offset ? sums[lid - offset] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            sums[lid] += other;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        return sums[lid];
    }
    __kernel void sort_blocks(__global const uint *in, __global uint *out, uint first_bit,
                              __local uint *sums, __local uint *moved) {
        uint lid = get_local_id(0), size = get_local_size(0);
        uint key = in[get_global_id(0)];
        for (uint bit = first_bit; bit < first_bit + 4; bit++) {
            uint zero = !((key >> bit) & 1);
            uint before = scan_inclusive(zero, sums) - zero;
            moved[zero ? before : sums[size - 1] + lid - before] = key;
            barrier(CLK_LOCAL_MEM_FENCE);
            key = moved[lid];
        }
        out[get_global_id(0)] = key;
    }"""

    def expected():
        blocks = keys.reshape(-1, group)
        return np.take_along_axis(blocks, np.argsort(blocks >> 8 & 15, 1, kind="stable"), 1).ravel()

    launch = Launch("sort_blocks", (n,), (group,), [keys, out, u32(8), Local(group), Local(group)])
    return Case(source, [launch], out, expected, 0)


@case
def connected_components(rng):
    n, steps = 100_003, 4
    starts = np.concatenate([[0], np.minimum(rng.geometric(1 / 8, n), 200).cumsum()])
    nodes = np.stack([starts[:-1], np.diff(starts)], 1).astype(i32).view([("first_edge", i32), ("degree", i32)])
    edges = rng.integers(0, n, starts[-1], i32)
    labels = [rng.permutation(n).astype(i32), np.zeros(n, i32), np.zeros(n, i32)]
    source = """
    typedef struct { int first_edge; int degree; } Node;
    __kernel void propagate(__global const Node *nodes, __global const int *edges, __global const int *label,
                            __global int *next, __global int *changed, const int count) {
        int v = get_global_id(0);
        if (v < count) {
            int lowest = label[v];
            for (int e = nodes[v].first_edge; e < nodes[v].first_edge + nodes[v].degree; e++) {
                int other = label[edges[e]];
                if (other < lowest) lowest = other;
            }
            if (lowest != label[v]) *changed = 1;
            next[v] = lowest;
        }
    }"""

    def expected():
        label = labels[0]
        for _ in range(steps):
            label = np.minimum(label, np.minimum.reduceat(label[edges], starts[:-1]))
        return label

    changed, size = np.zeros(1, i32), (round_up(n, 64),)
    launches = [
        Launch("propagate", size, (64,), [nodes, edges, labels[a], labels[b], changed, i32(n)])
        for a, b in [(0, 1), (1, 2), (2, 1), (1, 2)]
    ]
    return Case(source, launches, labels[2], expected, 0)


@case
def edit_distances(rng):
    n, longest = 20_011, 24
    words, lengths = rng.integers(97, 103, (n, longest), u8), rng.integers(8, longest + 1, n, i32)
    query, out = rng.integers(97, 103, 19, u8), np.zeros(n, i32)
    source = """
    #define MAX_LEN 24
    __kernel void levenshtein(__global const char *words, __global const int *lengths, __constant char *query,
                              int query_len, __global int *distance, int count) {
        int id = get_global_id(0);
        if (id >= count) return;
        __global const char *word = words + id * MAX_LEN;
        int row[MAX_LEN + 1];
        for (int j = 0; j <= query_len; j++) row[j] = j;
        for (int i = 1; i <= lengths[id]; i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= query_len; j++) {
                int above = row[j];
                int cost = word[i - 1] == query[j - 1] ? 0 : 1;
                row[j] = min(min(above + 1, row[j - 1] + 1), diagonal + cost);
                diagonal = above;
            }
        }
        distance[id] = row[query_len];
    }"""

    def expected():
        table = np.zeros((longest + 1, len(query) + 1, n), np.int8)
        table += np.add.outer(range(longest + 1), range(len(query) + 1)).astype(np.int8)[..., None]
        for i, j in np.ndindex(longest, len(query)):
            gap = np.minimum(table[i, j + 1], table[i + 1, j]) + 1
            table[i + 1, j + 1] = np.minimum(gap, table[i, j] + (words[:, i] != query[j]))
        return table[lengths, -1, np.arange(n)]

    launch = Launch(
        "levenshtein",
        (round_up(n, 64),),
        (64,),
        [words.view(np.int8), lengths, query.view(np.int8), i32(len(query)), out, i32(n)],
    )
    return Case(source, [launch], out, expected, 0)


# Hashing and signals


@case
def minhash_signatures(rng):
    documents, tokens, hashes = 1009, 100, 64
    text, seeds = rng.integers(0, 50_000, (documents, tokens), u32), rng.integers(0, 1 << 63, hashes, u64)
    out = np.zeros((documents, hashes), u32)
    source = """
    inline ulong mix64(ulong h) {
        h ^= h >> 33;
        h *= 0xff51afd7ed558ccdUL;
        h ^= h >> 33;
        h *= 0xc4ceb9fe1a85ec53UL;
        return h ^ (h >> 33);
    }
    __kernel void minhash(__global const uint *text, __global const ulong *seeds, __global uint *signature,
                          uint tokens, uint hashes) {
        size_t document = get_global_id(0), which = get_global_id(1);
        uint lowest = 0xffffffffu;
        for (uint t = 0; t < tokens; ++t)
            lowest = min(lowest, (uint)mix64(text[document * tokens + t] ^ seeds[which]));
        signature[document * hashes + which] = lowest;
    }"""

    def lowest(seed):
        h = text.astype(u64) ^ seed
        for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
            h = (h ^ h >> u64(33)) * u64(factor)
        return (h ^ h >> u64(33)).astype(u32).min(1)

    launch = Launch("minhash", (documents, hashes), None, [text, seeds, out, u32(tokens), u32(hashes)])
    return Case(source, [launch], out, lambda: np.stack([lowest(seed) for seed in seeds], 1), 0)


@case
def mri_fourier_sum(rng):
    voxels, samples = 4096, 384
    x, y, z = rng.random((3, voxels), f32) - f32(0.5)
    k, out = rng.random((samples, 4), f32) * f32([8, 8, 8, 1]), np.zeros((voxels, 2), f32)
    source = """
    #define TWO_PI 6.2831853071795864f
    struct sample { float kx, ky, kz, magnitude; };
    __kernel void fourier(int samples, __global const float *x, __global const float *y, __global const float *z,
                          __global const struct sample *k, __global float2 *q) {
        int v = get_global_id(0);
        float re = 0.0f, im = 0.0f;
        for (int s = 0; s < samples; s++) {
            float phase = TWO_PI * (k[s].kx * x[v] + k[s].ky * y[v] + k[s].kz * z[v]);
            re += k[s].magnitude * cos(phase);
            im += k[s].magnitude * sin(phase);
        }
        q[v] = (float2)(re, im);
    }"""

    def expected():
        phase = 2 * np.pi * sum(np.outer(axis.astype(f64), k[:, d]) for d, axis in enumerate((x, y, z)))
        return np.stack([(wave(phase) * k[:, 3]).sum(1) for wave in (np.cos, np.sin)], 1)

    return Case(
        source,
        [
            Launch(
                "fourier",
                (voxels,),
                (256,),
                [i32(samples), x, y, z, k.view([(name, f32) for name in ("kx", "ky", "kz", "magnitude")]), out],
            )
        ],
        out,
        expected,
        1e-4,
    )


# Machine learning and statistics


@case
def max_pooling(rng):
    planes, n, m = 128, 113, 56
    x, out = rng.standard_normal((planes, n, n), f32), np.zeros((planes, m, m), f32)
    source = """
    __kernel void max_pool(const int total, __global const float *in, const int height, const int width,
                           const int out_height, const int out_width, const int size, const int stride,
                           __global float *out) {
        for (int index = get_global_id(0); index < total; index += get_global_size(0)) {
            const int ox = index % out_width;
            const int oy = (index / out_width) % out_height;
            const int plane = index / out_width / out_height;
            const int y_end = min(oy * stride + size, height), x_end = min(ox * stride + size, width);
            __global const float *slice = in + plane * height * width;
            float best = -FLT_MAX;
            for (int y = oy * stride; y < y_end; ++y)
                for (int x = ox * stride; x < x_end; ++x)
                    best = fmax(best, slice[y * width + x]);
            out[index] = best;
        }
    }"""

    def expected():
        return np.maximum.reduce([x[:, j : j + 2 * m : 2, i : i + 2 * m : 2] for j, i in np.ndindex(3, 3)])

    args = [i32(out.size), x, *map(i32, (n, n, m, m, 3, 2)), out]
    return Case(source, [Launch("max_pool", (128 * 256,), (256,), args)], out, expected, 0)


@case
def layer_norm(rng):
    rows, width, group = 2048, 768, 64
    x, out = rng.standard_normal((rows, width), f32), np.zeros((rows, width), f32)
    gain, bias = rng.random((2, width), f32)
    source = """
    __kernel void layer_norm(__global const float *x, __global const float *gain, __global const float *bias,
                             __global float *y, int width, __local float2 *partial) {
        int lid = get_local_id(0), step = get_local_size(0);
        x += get_group_id(0) * width;
        y += get_group_id(0) * width;
        float2 sums = (float2)(0.0f, 0.0f);
        for (int i = lid; i < width; i += step) {
            sums.x += x[i];
            sums.y += x[i] * x[i];
        }
        partial[lid] = sums;
        for (int s = step / 2; s > 0; s /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < s) partial[lid] += partial[lid + s];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        float mean = partial[0].x / width;
        float scale = 1.0f / sqrt(partial[0].y / width - mean * mean + 1e-5f);
        for (int i = lid; i < width; i += step) y[i] = (x[i] - mean) * scale * gain[i] + bias[i];
    }"""

    def expected():
        return (x - x.mean(1, f64, keepdims=True)) / np.sqrt(x.var(1, f64, keepdims=True) + 1e-5) * gain + bias

    launch = Launch("layer_norm", (rows * group,), (group,), [x, gain, bias, out, i32(width), Local(group, 8)])
    return Case(source, [launch], out, expected)


@case
def symmetric_update_f64(rng):
    n, m = 250, 200
    a, start = rng.random((n, m)), rng.random((n, n))
    c = start.copy()
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef double DATA_TYPE;
    __kernel void syrk(__global DATA_TYPE *a, __global DATA_TYPE *c, DATA_TYPE alpha, DATA_TYPE beta, int m, int n) {
        int j = get_global_id(0);
        int i = get_global_id(1);
        if ((i < n) && (j < n)) {
            c[i * n + j] *= beta;
            int k;
            for (k = 0; k < m; k++) {
                c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
            }
        }
    }"""
    launch = Launch("syrk", (round_up(n, 32), round_up(n, 8)), (32, 8), [a, c, f64(1.5), f64(1.2), i32(m), i32(n)])
    return Case(source, [launch], c, lambda: 1.2 * start + 1.5 * np.einsum("ik,jk", a, a), 1e-12, reset=[c])
