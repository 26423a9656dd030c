"""A further sample across fields and styles, independent of the others."""

import numpy as np
from case import Case, Image, Launch, Local, case, f32, f64, i32, round_up, u8, u32, u64

# Images and bytes


@case
def nv12_to_rgba(rng):
    h, w = 1080, 1920
    frame, out = rng.integers(16, 236, (h * 3 // 2, w), u8), np.zeros((h, w, 4), u8)
    source = """
    __kernel void nv12_to_rgba(__global const uchar *frame, __global uchar4 *rgba, uint width, uint height) {
        uint x = get_global_id(0);
        uint y = get_global_id(1);
        if (x >= width || y >= height) return;

        __global const uchar *chroma = frame + width * height + (y / 2) * width + (x & ~1u);
        int c = frame[mad24(y, width, x)] - 16;
        int d = chroma[0] - 128;
        int e = chroma[1] - 128;
        uchar4 pixel;
        pixel.x = clamp((298 * c + 409 * e + 128) >> 8, 0, 255);
        pixel.y = clamp((298 * c - 100 * d - 208 * e + 128) >> 8, 0, 255);
        pixel.z = clamp((298 * c + 516 * d + 128) >> 8, 0, 255);
        pixel.w = 255;
        rgba[mad24(y, width, x)] = pixel;
    }"""

    def expected():
        c = 298 * (frame[:h].astype(i32) - 16) + 128
        d, e = (frame[h:, i::2].astype(i32).repeat(2, 0).repeat(2, 1) - 128 for i in range(2))
        return (np.dstack([c + 409 * e, c - 100 * d - 208 * e, c + 516 * d, np.full_like(c, 65535)]) >> 8).clip(0, 255)

    launch = Launch("nv12_to_rgba", (w, round_up(h, 16)), (16, 16), [frame, out, u32(w), u32(h)])
    return Case(source, [launch], out, expected, 0)


@case
def bilateral_image(rng):
    h, w, radius = 181, 251, 2
    image, out = rng.random((h, w), f32), np.zeros((h, w), f32)
    source = """
    __constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

    __kernel void bilateral(__read_only image2d_t src, __global float *dst, int radius, float sigma_space,
                            float sigma_range) {
        const int2 pos = {get_global_id(0), get_global_id(1)};
        float centre = read_imagef(src, nearest, pos).x;
        float sum = 0.0f, norm = 0.0f;
        for (int j = -radius; j <= radius; j++) {
            for (int i = -radius; i <= radius; i++) {
                float value = read_imagef(src, nearest, pos + (int2)(i, j)).x;
                float diff = value - centre;
                float weight = exp(-(i * i + j * j) / (2.0f * sigma_space * sigma_space)
                                   - diff * diff / (2.0f * sigma_range * sigma_range));
                sum += weight * value;
                norm += weight;
            }
        }
        dst[pos.y * get_image_width(src) + pos.x] = sum / norm;
    }"""

    def expected():
        values = np.lib.stride_tricks.sliding_window_view(np.pad(image.astype(f64), radius, "edge"), (h, w))
        distance = ((np.indices(values.shape[:2]) - radius) ** 2).sum(0)[..., None, None]
        weights = np.exp(-distance / 8 - (values - image) ** 2 * 8)
        return (weights * values).sum((0, 1)) / weights.sum((0, 1))

    launch = Launch("bilateral", (w, h), None, [Image(image), out, i32(radius), f32(2), f32(0.25)])
    return Case(source, [launch], out, expected)


@case
def find_pattern(rng):
    n = 3_000_017
    text, pattern = rng.choice(np.frombuffer(b"ACGT", u8), n), np.frombuffer(b"GATTACA", u8)
    found, count = np.zeros(4096, u32), np.zeros(1, u32)
    source = """
    __kernel void search(__global const uchar *text, const uint length, __constant uchar *pattern,
                         const uint pattern_length, __global uint *found, volatile __global uint *count) {
        for (uint pos = get_global_id(0); pos + pattern_length <= length; pos += get_global_size(0)) {
            bool match = true;
            for (uint j = 0; j < pattern_length; j++) {
                if (text[pos + j] != pattern[j]) {
                    match = false;
                    break;
                }
            }
            if (match) found[atomic_inc(count)] = pos;
        }
    }"""

    def expected():
        (at,) = np.all([text[j : n - pattern.size + 1 + j] == letter for j, letter in enumerate(pattern)], 0).nonzero()
        return np.pad(at, (found.size - at.size, 0))

    launch = Launch("search", (65536,), (256,), [text, u32(n), pattern, u32(pattern.size), found, count])
    return Case(source, [launch], found, expected, 0, np.sort, [count])


# Simulation


@case
def fdtd_2d_f64(rng):
    nx, ny, steps = 500, 600, 8
    start = rng.random((3, nx, ny))
    ex, ey, hz = start.copy()
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef double real;

    __kernel void update_e(__global real *ex, __global real *ey, __global real *hz, int t, int nx, int ny) {
        int j = get_global_id(0);
        int i = get_global_id(1);
        if ((i < nx) && (j < ny)) {
            if (i == 0) ey[i * ny + j] = t;
            else ey[i * ny + j] = ey[i * ny + j] - 0.5 * (hz[i * ny + j] - hz[(i - 1) * ny + j]);
            if (j > 0) ex[i * ny + j] = ex[i * ny + j] - 0.5 * (hz[i * ny + j] - hz[i * ny + (j - 1)]);
        }
    }

    __kernel void update_h(__global real *ex, __global real *ey, __global real *hz, int t, int nx, int ny) {
        int j = get_global_id(0);
        int i = get_global_id(1);
        if ((i < nx - 1) && (j < ny - 1))
            hz[i * ny + j] -= 0.7 * (ex[i * ny + (j + 1)] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j]);
    }"""

    def expected():
        x, y, z = start.copy()
        for t in range(steps):
            y[0] = t
            y[1:] -= 0.5 * np.diff(z, axis=0)
            x[:, 1:] -= 0.5 * np.diff(z)
            z[:-1, :-1] -= 0.7 * (np.diff(x)[:-1] + np.diff(y, axis=0)[:, :-1])
        return z

    launches = [
        Launch(kernel, (round_up(ny, 32), round_up(nx, 8)), (32, 8), [ex, ey, hz, i32(t), i32(nx), i32(ny)])
        for t in range(steps)
        for kernel in ("update_e", "update_h")
    ]
    return Case(source, launches, hz, expected, 1e-12, reset=[ex, ey, hz])


@case
def ray_cast_spheres(rng):
    h, w, count = 400, 600, 20
    spheres = np.zeros(count, [("centre", f32, 4), ("colour", f32, 4)])
    spheres["centre"] = rng.uniform([-4, -3, 6, 0.4], [4, 3, 12, 1.2], (count, 4))
    spheres["colour"], out = rng.random((count, 4)), np.zeros((h, w, 4), f32)
    source = """
    typedef struct { float3 origin, direction; } Ray;
    typedef struct { float4 centre; /* w is the radius */ float4 colour; } Sphere;

    bool intersect(const Sphere *sphere, const Ray *ray, float *t) {
        float3 to_centre = sphere->centre.xyz - ray->origin;
        float b = dot(to_centre, ray->direction);
        float discriminant = b * b - dot(to_centre, to_centre) + sphere->centre.w * sphere->centre.w;
        if (discriminant < 0.0f) return false;
        *t = b - sqrt(discriminant);
        return *t > 0.0f;
    }

    __kernel void render(__constant Sphere *spheres, int count, __global float4 *pixels, int width, int height) {
        const int id = get_global_id(0);
        int x = id % width, y = id / width;
        Ray ray;
        ray.origin = (float3)(0.0f, 0.0f, 0.0f);
        ray.direction = normalize((float3)((x - 0.5f * width) / height, (y - 0.5f * height) / height, 1.0f));

        float nearest = 1e20f;
        int hit = -1;
        for (int i = 0; i < count; i++) {
            Sphere sphere = spheres[i];
            float t;
            if (intersect(&sphere, &ray, &t) && t < nearest) {
                nearest = t;
                hit = i;
            }
        }
        if (hit < 0) {
            pixels[id] = (float4)(0.1f);
            return;
        }
        float3 normal = normalize(ray.origin + nearest * ray.direction - spheres[hit].centre.xyz);
        pixels[id] = spheres[hit].colour * (0.2f + max(dot(normal, (float3)(0.6f, 0.0f, -0.8f)), 0.0f));
    }"""

    def expected():
        y, x = np.mgrid[:h:3, :w:3]
        rays = np.dstack([(x - w / 2) / h, (y - h / 2) / h, np.ones(x.shape)])
        rays /= np.linalg.norm(rays, axis=2, keepdims=True)
        centres, radii = spheres["centre"][:, :3].astype(f64), spheres["centre"][:, 3]
        b = rays @ centres.T
        discriminant = b * b - (centres**2).sum(1) + radii**2
        t = np.where(discriminant < 0, 1e20, b - np.sqrt(abs(discriminant)))
        hit, nearest = t.argmin(2), t.min(2, keepdims=True)
        light = ((nearest * rays - centres[hit]) @ [0.6, 0, -0.8] / radii[hit]).clip(0)
        return np.where(nearest < 1e20, spheres["colour"][hit] * (0.2 + light[..., None]), 0.1)

    launch = Launch("render", (w * h,), None, [spheres, i32(count), out, i32(w), i32(h)])
    # Rounding decides whether a ray that grazes a sphere hits it.
    return Case(source, [launch], out, expected, 2e-2, lambda got: got[::3, ::3])


# Sorting, graphs and hashing


@case
def bucket_keys(rng):
    groups, group, each, buckets = 128, 256, 24, 64
    n = groups * group * each
    keys, out = rng.integers(0, 1 << 32, n, u32), np.zeros(n, u32)
    counts = np.zeros((buckets, groups), u32)
    source = """
    #define BUCKETS 64
    #define DIGIT(key) (((key) >> shift) & (BUCKETS - 1))

    __kernel void count_digits(__global const uint *keys, __global uint *counts, uint each, uint shift) {
        __local uint histogram[BUCKETS];
        size_t lid = get_local_id(0), first = get_group_id(0) * get_local_size(0) * each;
        if (lid < BUCKETS) histogram[lid] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < each; i++) atomic_inc(&histogram[DIGIT(keys[first + i * get_local_size(0) + lid])]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < BUCKETS) counts[lid * get_num_groups(0) + get_group_id(0)] = histogram[lid];
    }

    __kernel void scan_counts(__global uint *counts, uint groups) {
        __local uint totals[BUCKETS];
        uint bucket = get_local_id(0), sum = 0;
        for (uint g = 0; g < groups; g++) sum += counts[bucket * groups + g];
        totals[bucket] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum = 0;
        for (uint b = 0; b < bucket; b++) sum += totals[b];
        for (uint g = 0; g < groups; g++) {
            uint count = counts[bucket * groups + g];
            counts[bucket * groups + g] = sum;
            sum += count;
        }
    }

    __kernel void scatter(__global const uint *keys, __global const uint *counts, __global uint *out, uint each,
                          uint shift) {
        __local uint next[BUCKETS];
        size_t lid = get_local_id(0), first = get_group_id(0) * get_local_size(0) * each;
        if (lid < BUCKETS) next[lid] = counts[lid * get_num_groups(0) + get_group_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < each; i++) {
            uint key = keys[first + i * get_local_size(0) + lid];
            out[atomic_inc(&next[DIGIT(key)])] = key;
        }
    }"""
    size, shift = ((groups * group,), (group,)), 26
    launches = [
        Launch("count_digits", *size, [keys, counts, u32(each), u32(shift)]),
        Launch("scan_counts", (buckets,), (buckets,), [counts, u32(groups)]),
        Launch("scatter", *size, [keys, counts, out, u32(each), u32(shift)]),
    ]

    def in_any_order_within_buckets(got):
        return np.array([got >> shift, np.sort(got)])

    def expected():
        return in_any_order_within_buckets(np.sort(keys))

    return Case(source, launches, out, expected, 0, in_any_order_within_buckets)


@case
def shortest_paths(rng):
    n, rounds, far = 20_011, 24, 1 << 30
    degrees = rng.integers(1, 16, n)
    rows = np.append(0, degrees.cumsum()).astype(i32)
    heads, weights = rng.integers(0, n, rows[-1], i32), rng.integers(1, 100, rows[-1], i32)
    cost, active = np.full(n, far, i32), np.zeros(n, i32)
    cost[0], active[0] = 0, 1
    updated = cost.copy()
    source = """
    __kernel void relax_edges(__global const int *rows, __global const int *heads, __global const int *weights,
                              __global int *active, __global const int *cost, __global int *updated, int n) {
        int v = get_local_size(0) * get_group_id(0) + get_local_id(0);
        if (v >= n || !active[v]) return;
        active[v] = 0;
        int end = rows[v + 1];
        for (int edge = rows[v]; edge < end; edge++) atomic_min(&updated[heads[edge]], cost[v] + weights[edge]);
    }

    __kernel void accept(__global int *active, __global int *cost, __global const int *updated, int n) {
        int v = get_local_size(0) * get_group_id(0) + get_local_id(0);
        if (v < n && updated[v] < cost[v]) {
            cost[v] = updated[v];
            active[v] = 1;
        }
    }"""

    def expected():
        best = cost.copy()
        for _ in range(rounds):
            np.minimum.at(best, heads, best.repeat(degrees) + weights)
        return best

    size = (round_up(n, 128),), (128,)
    one_round = [
        Launch("relax_edges", *size, [rows, heads, weights, active, cost, updated, i32(n)]),
        Launch("accept", *size, [active, cost, updated, i32(n)]),
    ]
    return Case(source, one_round * rounds, cost, expected, 0, reset=[active, cost, updated])


@case
def bloom_filter(rng):
    n, bits, hashes = 500_000, 4_000_037, 4
    keys, out = rng.integers(0, 1 << 64, n, u64), np.zeros(n, u8)
    words = np.bitwise_or(*rng.integers(0, 1 << 32, (2, bits // 32 + 1), u32))
    source = """
    static ulong mix64(ulong z) {
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9UL;
        z = (z ^ (z >> 27)) * 0x94d049bb133111ebUL;
        return z ^ (z >> 31);
    }

    __kernel void contains(__global const ulong *keys, __global const uint *filter, __global uchar *present,
                           const uint bits, const int hashes) {
        const size_t gid = get_global_id(0);
        ulong h = mix64(keys[gid]);
        uint h1 = (uint)h, h2 = (uint)(h >> 32);
        uchar result = 1;
        for (int i = 0; i < hashes && result; i++) {
            uint bit = (h1 + i * h2) % bits;
            if (!(filter[bit / 32] & (1u << (bit % 32)))) result = 0;
        }
        present[gid] = result;
    }"""

    def expected():
        z = (keys ^ (keys >> 30)) * u64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> 27)) * u64(0x94D049BB133111EB)
        z ^= z >> 31
        bit = (z.astype(u32) + np.arange(hashes, dtype=u32)[:, None] * (z >> 32).astype(u32)) % bits
        return (words[bit // 32] >> bit % 32 & 1).all(0)

    return Case(source, [Launch("contains", (n,), None, [keys, words, out, u32(bits), i32(hashes)])], out, expected, 0)


# Signal processing and machine learning


@case
def dct_blocks(rng):
    h, w = 1024, 1280
    image, out = rng.random((h, w), f32), np.zeros((h, w), f32)
    basis = (np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) / 2).astype(f32)
    basis[0] /= np.sqrt(2)
    source = """
    __kernel void dct8x8(__global float *output, __global const float *input, __constant float *basis,
                         __local float *inter, const uint width, const uint block) {
        uint i = get_local_id(0), j = get_local_id(1);
        uint corner = get_group_id(1) * block * width + get_group_id(0) * block;

        float acc = 0.0f;
        for (uint k = 0; k < block; k++) acc += basis[j * block + k] * input[corner + k * width + i];
        inter[j * block + i] = acc;
        barrier(CLK_LOCAL_MEM_FENCE);

        acc = 0.0f;
        for (uint k = 0; k < block; k++) acc += inter[j * block + k] * basis[i * block + k];
        output[get_global_id(1) * width + get_global_id(0)] = acc;
    }"""

    def expected():
        blocks = image.astype(f64).reshape(h // 8, 8, w // 8, 8).swapaxes(1, 2)
        return (basis @ blocks @ basis.T).swapaxes(1, 2).reshape(h, w)

    return Case(
        source, [Launch("dct8x8", (w, h), (8, 8), [out, image, basis, Local(64), u32(w), u32(8)])], out, expected
    )


@case
def biquad_channels(rng):
    channels, samples = 512, 4001
    x, out = rng.standard_normal((channels, samples), f32), np.zeros((channels, samples), f32)
    filters = np.zeros(channels, [(name, f32) for name in ("b0", "b1", "b2", "a1", "a2")])
    for name in filters.dtype.names:
        filters[name] = rng.uniform(-0.45, 0.45, channels)
    source = """
    typedef struct { float b0, b1, b2, a1, a2; } Biquad;

    __kernel void biquad(__global const float *in, __global float *out, __global const Biquad *filters, int samples) {
        int channel = get_global_id(0);
        Biquad f = filters[channel];
        float z1 = 0.0f, z2 = 0.0f;
        for (int n = 0; n < samples; n++) {
            float x = in[channel * samples + n];
            float y = f.b0 * x + z1;
            z1 = f.b1 * x - f.a1 * y + z2;
            z2 = f.b2 * x - f.a2 * y;
            out[channel * samples + n] = y;
        }
    }"""

    def expected():
        b0, b1, b2, a1, a2 = (filters[name].astype(f64) for name in filters.dtype.names)
        y, z1, z2 = np.empty((samples, channels)), 0, 0
        for n, sample in enumerate(x.T):
            y[n] = b0 * sample + z1
            z1, z2 = b1 * sample - a1 * y[n] + z2, b2 * sample - a2 * y[n]
        return y.T

    return Case(source, [Launch("biquad", (channels,), None, [x, out, filters, i32(samples)])], out, expected)


@case
def dense_gelu(rng):
    batch, inputs, outputs = 96, 512, 500
    x, weights = rng.standard_normal((batch, inputs), f32), rng.standard_normal((outputs, inputs), f32) / 20
    bias, out = rng.standard_normal(outputs, f32), np.zeros((batch, outputs), f32)
    source = """
    inline float gelu(float x) {
        return 0.5f * x * (1.0f + tanh(0.7978845608f * (x + 0.044715f * x * x * x)));
    }

    __kernel void dense(__global const float *input, __global const float *weights, __global const float *bias,
                        __global float *output, const int inputs, const int outputs, const int total) {
        const int index = get_global_id(0);
        if (index >= total) return;
        const int sample = index / outputs;
        const int neuron = index - sample * outputs;
        float4 acc = (float4)0;
        for (int k = 0; k < inputs / 4; k++)
            acc = mad(vload4(k, input + sample * inputs), vload4(k, weights + neuron * inputs), acc);
        output[index] = gelu(acc.x + acc.y + acc.z + acc.w + bias[neuron]);
    }"""

    def expected():
        z = x.astype(f64) @ weights.T + bias
        return z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3)))

    args = [x, weights, bias, out, i32(inputs), i32(outputs), i32(out.size)]
    return Case(source, [Launch("dense", (round_up(out.size, 256),), (256,), args)], out, expected)


@case
def nearest_neighbours(rng):
    queries, points, dims, k = 1009, 1000, 6, 5
    train, test = (rng.integers(0, 256, (n, dims)).astype(f32) for n in (points, queries))
    out = np.zeros((queries, k), i32)
    source = """
    #define DIMS 6
    #define K 5

    __kernel void knn(__global const float *train, __global const float *test, __global int *neighbours, int points) {
        int q = get_global_id(0);
        float query[DIMS], best[K];
        int ids[K];
        for (int d = 0; d < DIMS; d++) query[d] = test[q * DIMS + d];
        for (int i = 0; i < K; i++) {
            best[i] = MAXFLOAT;
            ids[i] = -1;
        }
        for (int p = 0; p < points; p++) {
            float dist = 0;
            for (int d = 0; d < DIMS; d++) {
                float diff = query[d] - train[p * DIMS + d];
                dist += diff * diff;
            }
            if (dist >= best[K - 1]) continue;
            int i = K - 1;
            for (; i > 0 && best[i - 1] > dist; i--) {
                best[i] = best[i - 1];
                ids[i] = ids[i - 1];
            }
            best[i] = dist;
            ids[i] = p;
        }
        for (int i = 0; i < K; i++) neighbours[q * K + i] = ids[i];
    }"""

    def expected():
        return ((test[:, None] - train) ** 2).sum(2).argsort(kind="stable")[:, :k]

    return Case(source, [Launch("knn", (queries,), None, [train, test, out, i32(points)])], out, expected, 0)


# Finance and linear algebra


@case
def bond_yields_f64(rng):
    n = 4001
    bonds = np.zeros(n, np.dtype([("price", f64), ("coupon", f64), ("periods", i32)], align=True))
    yields, out = rng.uniform(0.005, 0.06, n), np.zeros(n)
    bonds["coupon"], bonds["periods"] = rng.uniform(0.5, 5, n), rng.integers(2, 31, n)
    discount = (1 + yields) ** -bonds["periods"]
    bonds["price"] = bonds["coupon"] * (1 - discount) / yields + 100 * discount
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable

    typedef struct {
        double price;
        double coupon;
        int periods;
    } Bond;

    double present_value(Bond bond, double rate, double *derivative) {
        double value = 0.0;
        *derivative = 0.0;
        for (int t = 1; t <= bond.periods; t++) {
            double cash = bond.coupon + (t == bond.periods ? 100.0 : 0.0);
            double discounted = cash / pow(1.0 + rate, (double)t);
            value += discounted;
            *derivative -= t * discounted / (1.0 + rate);
        }
        return value;
    }

    __kernel void yield_to_maturity(__global const Bond *bonds, __global double *yields, int n) {
        int i = get_global_id(0);
        if (i < n) {
            double rate = 0.03, step;
            int iterations = 0;
            do {
                double derivative;
                double error = present_value(bonds[i], rate, &derivative) - bonds[i].price;
                step = error / derivative;
                rate -= step;
            } while (fabs(step) > 1e-10 && ++iterations < 50);
            yields[i] = rate;
        }
    }"""
    launch = Launch("yield_to_maturity", (round_up(n, 64),), (64,), [bonds, out, i32(n)])
    return Case(source, [launch], out, lambda: yields, 1e-10)


@case
def sgemm_register_tiles(rng):
    m, n, k = 256, 288, 320
    a, b, c = rng.random((k, m), f32), rng.random((n, k), f32), np.zeros((n, m), f32)
    source = """
    #define TS 32
    #define WPT 8
    #define RTS (TS / WPT)

    // Column-major, with WPT results for each work-item.
    __kernel void sgemm(const int M, const int N, const int K, const __global float *A, const __global float *B,
                        __global float *C) {
        const int row = get_local_id(0);
        const int col = get_local_id(1);
        const int global_row = TS * get_group_id(0) + row;
        const int global_col = TS * get_group_id(1) + col;
        __local float a_tile[TS][TS];
        __local float b_tile[TS][TS];

        float acc[WPT];
        for (int w = 0; w < WPT; w++) acc[w] = 0.0f;

        for (int t = 0; t < K / TS; t++) {
            for (int w = 0; w < WPT; w++) {
                a_tile[col + w * RTS][row] = A[(TS * t + col + w * RTS) * M + global_row];
                b_tile[col + w * RTS][row] = B[(global_col + w * RTS) * K + TS * t + row];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < TS; k++)
                for (int w = 0; w < WPT; w++) acc[w] += a_tile[k][row] * b_tile[col + w * RTS][k];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int w = 0; w < WPT; w++) C[(global_col + w * RTS) * M + global_row] = acc[w];
    }"""
    launch = Launch("sgemm", (m, n // 8), (32, 4), [i32(m), i32(n), i32(k), a, b, c])
    return Case(source, [launch], c, lambda: b.astype(f64) @ a)
