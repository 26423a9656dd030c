"""A sample of kernels in the manner of notebooks and course exercises."""

import numpy as np
from case import Case, Launch, Local, case, f32, f64, i32, round_up, u8, u32, u64

# Linear algebra


@case
def conjugate_gradient_f64(rng):
    n, steps, groups = 100_003, 6, 64
    diagonal, b = 2.5 + rng.random(n), rng.standard_normal(n)
    x, r, p, q = np.zeros(n), b.copy(), b.copy(), np.zeros(n)
    partial, rr, pq = np.zeros(groups), np.zeros(steps + 1), np.zeros(steps)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    __kernel void apply(__global const double *diagonal, __global const double *p, __global double *q, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        double sum = diagonal[i] * p[i];
        if (i > 0) sum -= p[i - 1];
        if (i < n - 1) sum -= p[i + 1];
        q[i] = sum;
    }
    __kernel void dot_partial(__global const double *a, __global const double *b, __global double *partial,
                              __local double *scratch, int n) {
        int lid = get_local_id(0);
        double sum = 0.0;
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
        scratch[lid] = sum;
        for (int offset = get_local_size(0) / 2; offset > 0; offset /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < offset) scratch[lid] += scratch[lid + offset];
        }
        if (lid == 0) partial[get_group_id(0)] = scratch[0];
    }
    __kernel void dot_final(__global const double *partial, int count, __global double *out, int slot) {
        double sum = 0.0;
        for (int i = 0; i < count; i++) sum += partial[i];
        out[slot] = sum;
    }
    __kernel void advance(__global double *x, __global double *r, __global const double *p, __global const double *q,
                          __global const double *rr, __global const double *pq, int k, int n) {
        int i = get_global_id(0);
        if (i < n) {
            double alpha = rr[k] / pq[k];
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
    }
    __kernel void turn(__global double *p, __global const double *r, __global const double *rr, int k, int n) {
        int i = get_global_id(0);
        if (i < n) p[i] = r[i] + rr[k + 1] / rr[k] * p[i];
    }"""

    def expected():
        solution, residual, direction = np.zeros(n), b, b
        for _ in range(steps):
            product = diagonal * direction - np.convolve(direction, [1, 0, 1], "same")
            before = residual @ residual
            alpha = before / (direction @ product)
            solution, residual = solution + alpha * direction, residual - alpha * product
            direction = residual + residual @ residual / before * direction
        return solution

    def each(kernel, *args):
        return Launch(kernel, (round_up(n, 256),), (256,), [*args, i32(n)])

    def dot(u, v, out, slot):
        yield Launch("dot_partial", (groups * 128,), (128,), [u, v, partial, Local(128, 8), i32(n)])
        yield Launch("dot_final", (1,), None, [partial, i32(groups), out, i32(slot)])

    launches = [*dot(r, r, rr, 0)]
    for k in range(steps):
        launches += [each("apply", diagonal, p, q), *dot(p, q, pq, k), each("advance", x, r, p, q, rr, pq, i32(k))]
        launches += [*dot(r, r, rr, k + 1), each("turn", p, r, rr, i32(k))]
    return Case(source, launches, x, expected, 1e-10, reset=[x, r, p])


@case
def kronecker_product(rng):
    a, b = rng.random((61, 47), f32), rng.random((29, 37), f32)
    out = np.zeros((61 * 29, 47 * 37), f32)
    source = """
    __kernel void kron(__global const float *A, __global const float *B, __global float *C,
                       const unsigned int a_cols, const unsigned int b_rows, const unsigned int b_cols) {
        unsigned int col = get_global_id(0);
        unsigned int row = get_global_id(1);
        float a = A[(row / b_rows) * a_cols + col / b_cols];
        float b = B[(row % b_rows) * b_cols + col % b_cols];
        C[row * a_cols * b_cols + col] = a * b;
    }"""
    launch = Launch("kron", out.shape[::-1], None, [a, b, out, u32(a.shape[1]), *map(u32, b.shape)])
    return Case(source, [launch], out, lambda: np.kron(a, b))


# Stencils


@case
def upwind_burgers_f64(rng):
    n, steps, ratio = 100_003, 20, 0.4
    u = 0.8 * np.sin(np.linspace(0, 40 * np.pi, n)) + rng.uniform(-0.1, 0.1, n)
    v = np.zeros(n)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    double godunov_flux(double left, double right) {
        double a = fmax(left, 0.0), b = fmin(right, 0.0);
        return 0.5 * fmax(a * a, b * b);
    }
    __kernel void burgers(__global const double *u, __global double *u_new, double dt_over_dx, int n) {
        int i = get_global_id(0);
        if (i < n) {
            int west = (i == 0) ? n - 1 : i - 1;
            int east = (i == n - 1) ? 0 : i + 1;
            u_new[i] = u[i] - dt_over_dx * (godunov_flux(u[i], u[east]) - godunov_flux(u[west], u[i]));
        }
    }"""

    def expected():
        now = u
        for _ in range(steps):
            flux = 0.5 * np.maximum(np.maximum(now, 0) ** 2, np.minimum(np.roll(now, -1), 0) ** 2)
            now = now - ratio * (flux - np.roll(flux, 1))
        return now

    pairs = [(u, v), (v, u)] * (steps // 2)
    launches = [Launch("burgers", (round_up(n, 64),), (64,), [*pair, f64(ratio), i32(n)]) for pair in pairs]
    return Case(source, launches, u, expected, 1e-10, reset=[u])


@case
def wave_3d(rng):
    nz, ny, nx, steps = 70, 80, 90, 2
    now, before = rng.standard_normal((2, nz, ny, nx), f32)
    speed, weights = 0.1 * rng.random((nz, ny, nx), f32), np.array([-5 / 2, 4 / 3, -1 / 12], f32)
    source = """
    #define HALO 2
    #define IDX(x, y, z) (((z) * ny + (y)) * nx + (x))
    __kernel void wave(__global const float *now, __global float *other, __global const float *speed,
                       __constant float *c, int nx, int ny, int nz) {
        int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
        if (x < HALO || y < HALO || z < HALO || x >= nx - HALO || y >= ny - HALO || z >= nz - HALO) return;
        float laplacian = 3.0f * c[0] * now[IDX(x, y, z)];
        for (int k = 1; k <= HALO; k++)
            laplacian += c[k] * (now[IDX(x - k, y, z)] + now[IDX(x + k, y, z)] + now[IDX(x, y - k, z)]
                               + now[IDX(x, y + k, z)] + now[IDX(x, y, z - k)] + now[IDX(x, y, z + k)]);
        other[IDX(x, y, z)] = 2.0f * now[IDX(x, y, z)] - other[IDX(x, y, z)] + speed[IDX(x, y, z)] * laplacian;
    }"""

    def expected():
        u, old, inner = now.copy(), before.copy(), np.s_[2:-2, 2:-2, 2:-2]
        for _ in range(steps):
            laplacian = sum(weights[abs(k)] * np.roll(u, k, axis) for k in range(-2, 3) for axis in range(3))
            old[inner] = (2 * u - old + speed * laplacian)[inner]
            u, old = old, u
        return u

    grid, rest = (round_up(nx, 16), round_up(ny, 4), round_up(nz, 4)), [speed, weights, i32(nx), i32(ny), i32(nz)]
    pairs = [(now, before), (before, now)] * (steps // 2)
    launches = [Launch("wave", grid, (16, 4, 4), [*pair, *rest]) for pair in pairs]
    return Case(source, launches, now, expected, reset=[now, before])


# Images and bytes


@case
def byte_shuffle(rng):
    n, width = 1_000_003, 4
    data, out = rng.integers(0, 256, (n, width), u8), np.zeros((width, n), u8)
    source = """
    // A filter before compression: one plane for each byte of an element, holding differences.
    kernel void shuffle_delta(global const uchar *src, global uchar *dst, uint type_size) {
        size_t i = get_global_id(0);
        size_t count = get_global_size(0);
        for (uint b = 0; b < type_size; ++b) {
            uchar previous = i > 0 ? src[(i - 1) * type_size + b] : 0;
            dst[b * count + i] = src[i * type_size + b] - previous;
        }
    }"""
    launch = Launch("shuffle_delta", (n,), None, [data, out, u32(width)])
    return Case(source, [launch], out, lambda: np.diff(data.T, prepend=u8(0)), 0)


@case
def resize_bilinear(rng):
    h, w, out_h, out_w = 480, 640, 720, 1280
    image, out = rng.integers(0, 256, (h, w, 4), u8), np.zeros((out_h, out_w, 4), u8)
    source = """
    __kernel void resize(__global const uchar4 *src, int src_w, int src_h, __global uchar4 *dst, int dst_w, int dst_h) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        if (x >= dst_w || y >= dst_h) return;
        float sx = clamp((x + 0.5f) * src_w / dst_w - 0.5f, 0.0f, src_w - 1.0f);
        float sy = clamp((y + 0.5f) * src_h / dst_h - 0.5f, 0.0f, src_h - 1.0f);
        int x0 = (int)floor(sx), y0 = (int)floor(sy);
        int x1 = min(x0 + 1, src_w - 1), y1 = min(y0 + 1, src_h - 1);
        float4 top = mix(convert_float4(src[y0 * src_w + x0]), convert_float4(src[y0 * src_w + x1]), sx - x0);
        float4 bottom = mix(convert_float4(src[y1 * src_w + x0]), convert_float4(src[y1 * src_w + x1]), sx - x0);
        dst[y * dst_w + x] = convert_uchar4_sat(mix(top, bottom, sy - y0) + 0.5f);
    }"""

    def stretch(rows, count):
        at = np.clip((np.arange(count) + 0.5) * len(rows) / count - 0.5, 0, len(rows) - 1)
        low, part = at.astype(int), (at % 1)[:, None, None]
        return (rows[low] * (1 - part) + rows[np.minimum(low + 1, len(rows) - 1)] * part).swapaxes(0, 1)

    launch = Launch("resize", (out_w, out_h), (16, 16), [image, i32(w), i32(h), out, i32(out_w), i32(out_h)])
    return Case(source, [launch], out, lambda: np.floor(stretch(stretch(image, out_h), out_w) + 0.5), 3e-3)


@case
def dilate_tiled(rng):
    h, w = 600, 800
    image, out = rng.integers(0, 256, (h, w), u8), np.zeros((h, w), u8)
    source = """
    #define TILE 16
    #define R 2
    __kernel void dilate(__global const uchar *in, __global uchar *out, int width, int height) {
        __local uchar tile[TILE + 2 * R][TILE + 2 * R];
        int tx = get_local_id(0), ty = get_local_id(1);
        int left = get_group_id(0) * TILE - R, top = get_group_id(1) * TILE - R;
        for (int j = ty; j < TILE + 2 * R; j += TILE) {
            for (int i = tx; i < TILE + 2 * R; i += TILE) {
                int gx = left + i, gy = top + j;
                tile[j][i] = (gx >= 0 && gx < width && gy >= 0 && gy < height) ? in[gy * width + gx] : 0;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        int x = get_global_id(0), y = get_global_id(1);
        if (x < width && y < height) {
            uchar brightest = 0;
            for (int j = 0; j <= 2 * R; j++)
                for (int i = 0; i <= 2 * R; i++)
                    brightest = max(brightest, tile[ty + j][tx + i]);
            out[y * width + x] = brightest;
        }
    }"""

    def expected():
        padded = np.pad(image, 2)
        return np.max([padded[j : j + h, i : i + w] for j, i in np.ndindex(5, 5)], 0)

    launch = Launch("dilate", (round_up(w, 16), round_up(h, 16)), (16, 16), [image, out, i32(w), i32(h)])
    return Case(source, [launch], out, expected, 0)


# Simulation


@case
def boids_flocking(rng):
    n = 2003
    # Whole coordinates keep every distance clear of the two radii, whatever the rounding.
    boids = np.hstack([rng.integers(0, 500, (n, 2)), rng.uniform(-3, 3, (n, 2))]).astype(f32)
    out = np.zeros_like(boids)
    source = """
    typedef struct { float2 position; float2 velocity; } Boid;
    __kernel void flock(__global const Boid *boids, __global Boid *next, int count, float sight, float too_close) {
        int id = get_global_id(0);
        if (id >= count) return;
        Boid me = boids[id];
        float2 centre = (float2)(0.0f), heading = (float2)(0.0f), away = (float2)(0.0f);
        int neighbours = 0;
        for (int j = 0; j < count; j++) {
            if (j == id) continue;
            float d = distance(me.position, boids[j].position);
            if (d < sight) {
                centre += boids[j].position;
                heading += boids[j].velocity;
                neighbours++;
                if (d < too_close) away += me.position - boids[j].position;
            }
        }
        if (neighbours > 0) {
            float2 cohesion = centre / (float)neighbours - me.position;
            float2 alignment = heading / (float)neighbours - me.velocity;
            me.velocity += 0.01f * cohesion + 0.125f * alignment + 0.05f * away;
        }
        if (length(me.velocity) > 3.0f) me.velocity = 3.0f * normalize(me.velocity);
        me.position += me.velocity;
        next[id] = me;
    }"""

    def expected():
        position, velocity = boids.astype(f64).view(complex).T
        gaps = position - position[:, None]
        apart = abs(gaps) + np.diag(np.full(n, np.inf))
        seen = apart < 40.5
        pull = (0.01 * gaps + 0.125 * (velocity - velocity[:, None])).sum(1, where=seen) / seen.sum(1).clip(1)
        velocity = velocity + pull - 0.05 * gaps.sum(1, where=apart < 10.5)
        velocity *= np.minimum(1, 3 / abs(velocity))
        return np.stack([position + velocity, velocity], 1).view(f64)

    boid = np.dtype([("position", f32, 2), ("velocity", f32, 2)])
    out = out.view(boid)
    launch = Launch("flock", (round_up(n, 64),), (64,), [boids.view(boid), out, i32(n), f32(40.5), f32(10.5)])
    return Case(source, [launch], out, expected, 1e-6, lambda got: got.view(f32))


@case
def ising_checkerboard(rng):
    n, sweeps, beta = 512, 3, 0.44
    spins, seeds = rng.choice(np.array([-1, 1], np.int8), (n, n)), rng.integers(1, 2**32, (n, n // 2), u32)
    source = """
    float next_uniform(__global uint *state) {
        uint s = *state;
        s ^= s << 13;
        s ^= s >> 17;
        s ^= s << 5;
        *state = s;
        return (s >> 8) / 16777216.0f;
    }
    __kernel void metropolis(__global char *spin, __global uint *seeds, int L, int colour, float beta) {
        int row = get_global_id(1);
        int col = 2 * get_global_id(0) + (row + colour) % 2;
        int around = spin[((row + 1) % L) * L + col] + spin[((row + L - 1) % L) * L + col]
                   + spin[row * L + (col + 1) % L] + spin[row * L + (col + L - 1) % L];
        int dE = 2 * spin[row * L + col] * around;
        float r = next_uniform(&seeds[row * (L / 2) + get_global_id(0)]);
        if (dE <= 0 || r < exp(-beta * dE)) spin[row * L + col] = -spin[row * L + col];
    }"""

    def expected():
        lattice, state, colours = spins, seeds.repeat(2, 1), np.indices((n, n)).sum(0) % 2
        for turn in range(2 * sweeps):
            state ^= state << 13
            state ^= state >> 17
            state ^= state << 5
            cost = 2 * lattice * sum(np.roll(lattice, k, axis) for k in (-1, 1) for axis in (0, 1))
            flips = (colours == turn % 2) & ((state >> 8) / 2**24 < np.exp(-beta * cost))
            lattice = np.where(flips, -lattice, lattice)
        return lattice

    turns = [[spins, seeds, i32(n), i32(turn % 2), f32(beta)] for turn in range(2 * sweeps)]
    launches = [Launch("metropolis", (n // 2, n), None, args) for args in turns]
    # The last bit of exp may decide a flip or two.
    return Case(source, launches, spins, expected, 0.015, reset=[spins, seeds])


# Reductions, scans and graphs


@case
def bounding_box(rng):
    n, size = 1_000_003, 128
    groups = round_up(n, size) // size
    points, boxes = rng.standard_normal((n, 4), f32), np.zeros((groups, 2, 4), f32)
    source = """
    __kernel void bounds(__global const float4 *points, uint n, __global float4 *boxes,
                         __local float4 *low, __local float4 *high) {
        uint gid = get_global_id(0);
        uint lid = get_local_id(0);
        low[lid] = gid < n ? points[gid] : (float4)(INFINITY);
        high[lid] = gid < n ? points[gid] : (float4)(-INFINITY);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint s = get_local_size(0) >> 1; s > 0; s >>= 1) {
            if (lid < s) {
                low[lid] = fmin(low[lid], low[lid + s]);
                high[lid] = fmax(high[lid], high[lid + s]);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (lid == 0) {
            boxes[2 * get_group_id(0)] = low[0];
            boxes[2 * get_group_id(0) + 1] = high[0];
        }
    }"""

    def expected():
        return np.stack([end.reduceat(points, np.arange(0, n, size)) for end in (np.minimum, np.maximum)], 1)

    launch = Launch("bounds", (groups * size,), (size,), [points, u32(n), boxes, Local(size, 16), Local(size, 16)])
    return Case(source, [launch], boxes, expected, 0)


@case
def stream_compaction(rng):
    n, size, threshold = 1_000_003, 256, 0.6
    groups = round_up(n, size) // size
    values, out, ranks, totals = rng.random(n, f32), np.zeros(n, f32), np.zeros(n, i32), np.zeros(groups, i32)
    source = """
    #define WG 256
    __kernel void rank_kept(__global const float *in, __global int *ranks, __global int *totals, float limit, int n) {
        __local int sums[2][WG];
        int gid = get_global_id(0), lid = get_local_id(0);
        int keep = gid < n && in[gid] > limit;
        int from = 0;
        sums[from][lid] = keep;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int d = 1; d < WG; d *= 2) {
            if (lid >= d) sums[1 - from][lid] = sums[from][lid] + sums[from][lid - d];
            else sums[1 - from][lid] = sums[from][lid];
            from = 1 - from;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (gid < n) ranks[gid] = sums[from][lid] - keep;
        if (lid == WG - 1) totals[get_group_id(0)] = sums[from][lid];
    }
    __kernel void scan_totals(__global int *totals, int count) {
        int running = 0;
        for (int i = 0; i < count; i++) {
            int t = totals[i];
            totals[i] = running;
            running += t;
        }
    }
    __kernel void scatter(__global const float *in, __global const int *ranks, __global const int *totals,
                          __global float *out, float limit, int n) {
        int gid = get_global_id(0);
        if (gid < n && in[gid] > limit) out[totals[get_group_id(0)] + ranks[gid]] = in[gid];
    }"""

    def expected():
        kept = values[values > f32(threshold)]
        return np.pad(kept, (0, n - len(kept)))

    launches = [
        Launch("rank_kept", (groups * size,), (size,), [values, ranks, totals, f32(threshold), i32(n)]),
        Launch("scan_totals", (1,), (1,), [totals, i32(groups)]),
        Launch("scatter", (groups * size,), (size,), [values, ranks, totals, out, f32(threshold), i32(n)]),
    ]
    return Case(source, launches, out, expected, 0)


@case
def count_triangles(rng):
    n = 10_007
    a = rng.integers(0, n, 12 * n)
    b = (a + rng.geometric(0.02, len(a))) % n
    low, high = np.divmod(np.unique((np.minimum(a, b) * n + np.maximum(a, b))[a != b]), n)
    offsets, counts = np.searchsorted(low, np.arange(n + 1)).astype(i32), np.zeros(n, u32)
    source = """
    // Each edge leads to its higher vertex, and adjacency lists are sorted.
    __kernel void triangles(__global const int *src, __global const int *dst, __global const int *offsets,
                            __global unsigned int *per_vertex, int num_edges) {
        int e = get_global_id(0);
        if (e >= num_edges) return;
        int u = src[e], v = dst[e];
        int i = offsets[u], j = offsets[v];
        unsigned int found = 0;
        while (i < offsets[u + 1] && j < offsets[v + 1]) {
            if (dst[i] < dst[j]) i++;
            else if (dst[i] > dst[j]) j++;
            else { found++; i++; j++; }
        }
        if (found) atomic_add(&per_vertex[u], found);
    }"""

    def expected():
        above = [set(row.tolist()) for row in np.split(high, offsets[1:-1])]
        return np.array([sum(len(row & above[v]) for v in row) for row in above])

    args = [low.astype(i32), high.astype(i32), offsets, counts, i32(len(low))]
    launch = Launch("triangles", (round_up(len(low), 256),), (256,), args)
    return Case(source, [launch], counts, expected, 0, reset=[counts])


# Hashing and signals


@case
def chacha20_stream(rng):
    blocks = 65_536
    text, out = rng.integers(0, 2**32, (blocks, 16), u32), np.zeros((blocks, 16), u32)
    start = np.concatenate([np.frombuffer(b"expand 32-byte k", u32), rng.integers(0, 2**32, 12, u32)])
    source = """
    #define QUARTER(a, b, c, d) \\
        x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 16u); \\
        x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 12u); \\
        x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 8u);  \\
        x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 7u);
    __kernel void chacha20(__constant uint *start, __global const uint *plain, __global uint *cipher) {
        size_t block = get_global_id(0);
        uint state[16], x[16];
        for (int i = 0; i < 16; i++) state[i] = start[i];
        state[12] = (uint)block;
        for (int i = 0; i < 16; i++) x[i] = state[i];
        for (int i = 0; i < 10; i++) {
            QUARTER(0, 4, 8, 12) QUARTER(1, 5, 9, 13) QUARTER(2, 6, 10, 14) QUARTER(3, 7, 11, 15)
            QUARTER(0, 5, 10, 15) QUARTER(1, 6, 11, 12) QUARTER(2, 7, 8, 13) QUARTER(3, 4, 9, 14)
        }
        for (int i = 0; i < 16; i++) cipher[block * 16 + i] = plain[block * 16 + i] ^ (x[i] + state[i]);
    }"""

    def expected():
        state = start[:, None].repeat(blocks, 1)
        state[12] = np.arange(blocks)
        x = state.copy()
        for turn, column in np.ndindex(20, 4):
            a, b, c, d = (x[4 * row + (column + row * (turn % 2)) % 4] for row in range(4))
            for total, term, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                total += term
                mixed ^= total
                mixed[:] = mixed << bits | mixed >> 32 - bits
        return text ^ (x + state).T

    return Case(source, [Launch("chacha20", (blocks,), None, [start, text, out])], out, expected, 0)


@case
def goertzel_tones(rng):
    frames, length, rate = 4001, 205, 8000
    tones = np.array([697, 770, 852, 941, 1209, 1336, 1477, 1633], f32)
    audio, power = rng.integers(-20_000, 20_000, (frames, length), np.int16), np.zeros((frames, len(tones)), f32)
    source = """
    __kernel void goertzel(__global const short *audio, __constant float *tones, __global float *power,
                           int frame_length, int num_tones, float sample_rate) {
        int gid = get_global_id(0);
        int frame = gid / num_tones;
        int tone = gid % num_tones;
        __global const short *samples = audio + frame * frame_length;
        float coeff = 2.0f * cos(2.0f * M_PI_F * tones[tone] / sample_rate);
        float s1 = 0.0f, s2 = 0.0f;
        for (int i = 0; i < frame_length; i++) {
            float s0 = samples[i] / 32768.0f + coeff * s1 - s2;
            s2 = s1;
            s1 = s0;
        }
        power[gid] = s1 * s1 + s2 * s2 - coeff * s1 * s2;
    }"""

    def expected():
        return abs(audio / 32768 @ np.exp(2j * np.pi / rate * np.outer(np.arange(length), tones))) ** 2

    launch = Launch("goertzel", (power.size,), None, [audio, tones, power, i32(length), i32(len(tones)), f32(rate)])
    return Case(source, [launch], power, expected, 2e-4)


@case
def backproject_sinogram(rng):
    n, views, bins = 256, 90, 367
    angles = np.linspace(0, np.pi, views, endpoint=False)
    directions = np.stack([np.cos(angles), np.sin(angles)], 1).astype(f32)
    sinogram, image = rng.random((views, bins), f32), np.zeros((n, n), f32)
    source = """
    __kernel void backproject(__global const float *sinogram, __constant float2 *direction, __global float *image,
                              const int num_angles, const int num_bins) {
        const int ix = get_global_id(0), iy = get_global_id(1), n = get_global_size(0);
        const float x = ix - 0.5f * (n - 1), y = iy - 0.5f * (n - 1);
        float sum = 0.0f;
        for (int a = 0; a < num_angles; a++) {
            float t = x * direction[a].x + y * direction[a].y + 0.5f * (num_bins - 1);
            int bin = (int)floor(t);
            if (bin >= 0 && bin < num_bins - 1) {
                float w = t - bin;
                sum += (1.0f - w) * sinogram[a * num_bins + bin] + w * sinogram[a * num_bins + bin + 1];
            }
        }
        image[iy * n + ix] = sum * M_PI_F / num_angles;
    }"""

    def expected():
        y, x = np.indices((n, n)) - (n - 1) / 2
        detector, rows = np.arange(bins) - (bins - 1) / 2, zip(directions, sinogram, strict=True)
        return np.pi / views * sum(np.interp(x * c + y * s, detector, row) for (c, s), row in rows)

    launch = Launch("backproject", (n, n), (16, 16), [sinogram, directions, image, i32(views), i32(bins)])
    return Case(source, [launch], image, expected)


# Statistics and finance


@case
def pair_distance_histogram(rng):
    n, bins, box = 1200, 100, 10.0
    x, y, z = box * rng.random((3, n), f32)
    histogram = np.zeros(bins, u32)
    source = """
    #define BINS 100
    inline float nearest_image(float d, float box) { return d - box * round(d / box); }
    __kernel void rdf(__global const float *x, __global const float *y, __global const float *z,
                      __global uint *histogram, int n, float box) {
        __local uint counts[BINS];
        int i = get_global_id(0);
        for (int b = get_local_id(0); b < BINS; b += get_local_size(0)) counts[b] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = i + 1; j < n; j++) {
            float dx = nearest_image(x[i] - x[j], box);
            float dy = nearest_image(y[i] - y[j], box);
            float dz = nearest_image(z[i] - z[j], box);
            int b = (int)(sqrt(dx * dx + dy * dy + dz * dz) / (0.5f * box) * BINS);
            if (b < BINS) atomic_inc(&counts[b]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int b = get_local_id(0); b < BINS; b += get_local_size(0)) atomic_add(&histogram[b], counts[b]);
    }"""

    def expected():
        i, j = np.triu_indices(n, 1)
        squares = sum(((axis[i].astype(f64) - axis[j] + box / 2) % box - box / 2) ** 2 for axis in (x, y, z))
        return np.histogram(np.sqrt(squares), bins, (0, box / 2))[0]

    launch = Launch("rdf", (round_up(n, 64),), (64,), [x, y, z, histogram, i32(n), f32(box)])
    return Case(source, [launch], histogram, expected, 3e-4, reset=[histogram])


@case
def bootstrap_means(rng):
    n, resamples = 997, 5000
    data, means = rng.lognormal(size=n).astype(f32), np.zeros(resamples, f32)
    seeds = rng.integers(0, 2**64, resamples, u64)
    source = """
    uint next_random(ulong *state) {
        *state = *state * 6364136223846793005UL + 1442695040888963407UL;
        return (uint)(*state >> 33);
    }
    kernel void bootstrap(global const float *data, uint n, global const ulong *seeds, global float *means) {
        size_t id = get_global_id(0);
        ulong state = seeds[id];
        float total = 0;
        for (uint k = 0; k < n; k++)
            total += data[next_random(&state) % n];
        means[id] = total / n;
    }"""

    def expected():
        state, total = seeds, np.zeros(resamples)
        for _ in range(n):
            state = state * 6364136223846793005 + 1442695040888963407
            total += data[(state >> 33) % n]
        return total / n

    return Case(source, [Launch("bootstrap", (resamples,), None, [data, u32(n), seeds, means])], means, expected)


@case
def mortgage_cashflows_f64(rng):
    n = 10_007
    loans = np.zeros(n, [("balance", f64), ("rate", f64), ("months", i32), ("age", i32)])
    loans["balance"], loans["rate"] = rng.uniform(5e4, 8e5, n), rng.uniform(0.02, 0.08, n)
    loans["months"], loans["age"] = rng.choice([120, 180, 240, 360], n), rng.integers(0, 60, n)
    discount, values = np.cumprod(1 / (1 + rng.uniform(0.03, 0.05, 360) / 12)), np.zeros(n)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef struct { double balance, rate; int months, age; } Loan;
    __kernel void present_value(__global const Loan *loans, __global const double *discount,
                                __global double *values, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        Loan loan = loans[i];
        double r = loan.rate / 12.0;
        int remaining = loan.months - loan.age;
        double payment = loan.balance * r / (1.0 - pow(1.0 + r, (double)-remaining));
        double value = 0.0;
        for (int m = 0; m < remaining; m++) {
            double prepay_rate = 0.005 * min(loan.age + m + 1, 30) / 30.0;
            loan.balance -= payment - loan.balance * r;
            double prepaid = prepay_rate * loan.balance;
            value += (payment + prepaid) * discount[m];
            loan.balance -= prepaid;
            payment *= 1.0 - prepay_rate;
        }
        values[i] = value;
    }"""

    def expected():
        balance, r, remaining = loans["balance"], loans["rate"] / 12, loans["months"] - loans["age"]
        payment, total = balance * r / (1 - (1 + r) ** -remaining), np.zeros(n)
        for month, factor in enumerate(discount):
            early, balance = 0.005 * np.minimum(loans["age"] + month + 1, 30) / 30, balance * (1 + r) - payment
            total += (month < remaining) * (payment + early * balance) * factor
            balance, payment = balance * (1 - early), payment * (1 - early)
        return total

    launch = Launch("present_value", (round_up(n, 128),), (128,), [loans, discount, values, i32(n)])
    return Case(source, [launch], values, expected, 1e-10)


# Machine learning


@case
def adam_step(rng):
    n, step, rate, beta1, beta2 = 2_000_000, 7, 0.01, 0.9, 0.999
    weights, gradient, m = 0.1 * rng.standard_normal((3, n), f32)
    v = 1e-4 * rng.random(n, f32)
    source = """
    __kernel void adam(__global float *w, __global const float *grad, __global float *m, __global float *v,
                       float lr, float beta1, float beta2, float eps, int t) {
        size_t i = get_global_id(0);
        float g = grad[i];
        m[i] = beta1 * m[i] + (1.0f - beta1) * g;
        v[i] = beta2 * v[i] + (1.0f - beta2) * g * g;
        float m_hat = m[i] / (1.0f - pow(beta1, (float)t));
        float v_hat = v[i] / (1.0f - pow(beta2, (float)t));
        w[i] -= lr * m_hat / (sqrt(v_hat) + eps);
    }"""

    def expected():
        mean = (beta1 * m + (1 - beta1) * gradient) / (1 - beta1**step)
        square = (beta2 * v + (1 - beta2) * gradient**2) / (1 - beta2**step)
        return weights - rate * mean / (np.sqrt(square) + 1e-8)

    launch = Launch("adam", (n,), None, [weights, gradient, m, v, *map(f32, (rate, beta1, beta2, 1e-8)), i32(step)])
    return Case(source, [launch], weights, expected, reset=[weights, m, v])


@case
def logistic_gradient(rng):
    n, features, size, epochs, rate = 20_011, 30, 128, 2, 0.5
    x, labels = rng.standard_normal((n, features), f32), rng.integers(0, 2, n, i32)
    weights, errors = 0.2 * rng.standard_normal(features, f32), np.zeros(n, f32)
    source = """
    float sigmoid(float z) { return 1.0f / (1.0f + exp(-z)); }
    __kernel void residuals(__global const float *X, __global const int *y, __global const float *w,
                            __global float *error, int n, int d) {
        int i = get_global_id(0);
        if (i >= n) return;
        float z = 0.0f;
        for (int j = 0; j < d; j++) z += X[i * d + j] * w[j];
        error[i] = sigmoid(z) - y[i];
    }
    // One work-group for each weight.
    __kernel void descend(__global const float *X, __global const float *error, __global float *w,
                          __local float *partial, float rate, int n, int d) {
        int j = get_group_id(0), t = get_local_id(0), threads = get_local_size(0);
        partial[t] = 0.0f;
        for (int i = t; i < n; i += threads) partial[t] += error[i] * X[i * d + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t == 0) {
            float gradient = 0.0f;
            for (int k = 0; k < threads; k++) gradient += partial[k];
            w[j] -= rate * gradient / n;
        }
    }"""

    def expected():
        w = weights.astype(f64)
        for _ in range(epochs):
            w -= rate * (1 / (1 + np.exp(-x @ w)) - labels) @ x / n
        return w

    shape = [i32(n), i32(features)]
    epoch = [
        Launch("residuals", (round_up(n, size),), (size,), [x, labels, weights, errors, *shape]),
        Launch("descend", (features * size,), (size,), [x, errors, weights, Local(size), f32(rate), *shape]),
    ]
    return Case(source, epoch * epochs, weights, expected, reset=[weights])
