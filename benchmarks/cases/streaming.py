"""Copying and rearranging arrays, with little arithmetic."""

import numpy as np
from case import Case, Launch, case, f32, held_out_case, i32, round_up, u8, u32, yardstick_case


def _triad(rng, n, repeats):
    x, y, out = rng.random(n, f32), rng.random(n, f32), np.zeros(n, f32)
    source = """
    kernel void triad(float a, global const float *x, global const float *y, global float *out, int n) {
        int i = get_global_id(0);
        if (i < n) out[i] = a * x[i] + y[i];
    }"""
    launch = Launch("triad", (round_up(n, 256),), (256,), [f32(1.5), x, y, out, i32(n)])
    return Case(source, [launch] * repeats, out, lambda: 1.5 * x + y)


@yardstick_case
def triad_large(rng):
    return _triad(rng, 16_000_003, 1)


@yardstick_case
def triad_small(rng):
    return _triad(rng, 10_007, 100)


@yardstick_case
def transpose_tiled(rng):
    h, w = 1504, 2000
    a, out = rng.random((h, w), f32), np.zeros((w, h), f32)
    source = """
    kernel void transpose(global const float *a, global float *out, int w, int h) {
        local float tile[16][17];
        int lx = get_local_id(0), ly = get_local_id(1);
        int x0 = get_group_id(0) * 16, y0 = get_group_id(1) * 16;
        tile[ly][lx] = a[(y0 + ly) * w + x0 + lx];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[(x0 + ly) * h + y0 + lx] = tile[lx][ly];
    }"""
    return Case(source, [Launch("transpose", (w, h), (16, 16), [a, out, i32(w), i32(h)])], out, lambda: a.T, 0)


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


@held_out_case
def unpack_raw12(rng):
    pairs, black = 3_000_000, 256
    pixels = rng.integers(0, 4096, (pairs, 2))
    low = pixels[:, 0] & 15 | (pixels[:, 1] & 15) << 4
    packed, out = np.column_stack([pixels >> 4, low]).astype(u8), np.zeros((pairs, 2), np.uint16)
    source = """
    __kernel void unpack(__global const uchar *packed, __global ushort *out, const ushort black, const uint pairs) {
        const size_t gid = get_global_id(0);
        if (gid >= pairs)
            return;
        const uchar3 b = vload3(gid, packed);
        ushort2 p;
        p.x = (b.x << 4) | (b.z & 0x0F);
        p.y = (b.y << 4) | (b.z >> 4);
        vstore2(sub_sat(p, (ushort2)(black)), gid, out);
    }"""
    launch = Launch("unpack", (round_up(pairs, 128),), (128,), [packed, out, np.uint16(black), u32(pairs)])
    return Case(source, [launch], out, lambda: np.maximum(pixels - black, 0), 0)


@case
def grid_stride_axpy(rng):
    n = 1_000_000
    x, y = rng.random(n, f32), rng.random(n, f32)
    source = """
    kernel void axpy(float a, global const float *x, global float *y, long n) {
        for (long i = get_global_id(0); i < n; i += get_global_size(0)) y[i] += a * x[i];
    }"""
    launch = Launch("axpy", (8192,), (128,), [f32(1.5), x, y, np.int64(n)])
    return Case(source, [launch], y, lambda: y + 1.5 * x, reset=[y])


@case
def append_the_positive(rng):
    n = 500_000
    x, kept, count = rng.standard_normal(n, f32), np.zeros(n, f32), np.zeros(1, i32)
    source = """
    kernel void keep(global const float *x, global float *kept, global int *count) {
        float value = x[get_global_id(0)];
        if (value > 0) kept[atomic_inc(count)] = value;
    }"""
    launch = Launch("keep", (n,), None, [x, kept, count])
    return Case(source, [launch], kept, lambda: np.sort(np.maximum(x, 0)), view=np.sort, reset=[count])


@case
def piecewise_blend(rng):
    n = 250_000
    t, a, b, out = rng.random(n, f32), rng.random(n, f32), rng.random(n, f32), np.zeros(n, f32)
    source = """
    kernel void blend(global const float *t, global const float *a, global const float *b, global float *out) {
        int i = get_global_id(0);
        if (t[i] < 0.3f) out[i] = a[i];
        else if (t[i] > 0.7f) out[i] = b[i];
        else out[i] = sqrt(a[i] * b[i]);
    }"""
    launch = Launch("blend", (n,), None, [t, a, b, out])
    return Case(source, [launch], out, lambda: np.where(t < f32(0.3), a, np.where(t > f32(0.7), b, np.sqrt(a * b))))
