"""Image processing and reconstruction."""

import numpy as np
from case import Case, Image, Launch, Local, case, f32, f64, held_out_case, i32, round_up, u8, u32, yardstick_case


@yardstick_case
def rgb_to_gray(rng):
    h, w = 1080, 1920
    rgb, out = rng.integers(0, 256, (h, w, 3), u8), np.zeros((h, w), u8)
    source = """
    kernel void gray(global const uchar *rgb, global uchar *out, int w) {
        int i = get_global_id(1) * w + get_global_id(0);
        out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
    }"""
    launch = Launch("gray", (w, h), None, [rgb, out, i32(w)])
    return Case(source, [launch], out, lambda: (rgb.astype(i32) @ [77, 150, 29]) >> 8, 0)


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


@yardstick_case
def convolve_2d(rng):
    h, w, r = 720, 1280, 3
    image, weights, out = rng.random((h, w), f32), rng.random((2 * r + 1,) * 2, f32), np.zeros((h, w), f32)
    source = """
    kernel void convolve(global const float *image, constant float *weights, global float *out, int w, int h, int r) {
        int x = get_global_id(0), y = get_global_id(1);
        float sum = 0.0f;
        for (int dy = -r; dy <= r; dy++)
            for (int dx = -r; dx <= r; dx++)
                sum += weights[(dy + r) * (2 * r + 1) + dx + r]
                     * image[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)];
        out[y * w + x] = sum;
    }"""

    def expected():
        padded = np.pad(image, r, mode="edge").astype(f64)
        return sum(weights[j, i] * padded[j : j + h, i : i + w] for j, i in np.ndindex(weights.shape))

    launch = Launch("convolve", (w, h), None, [image, weights, out, i32(w), i32(h), i32(r)])
    return Case(source, [launch], out, expected)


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


@held_out_case
def canny_thinning(rng):
    h, w, low, high = 720, 1280, 60, 150
    gx, gy = rng.integers(-120, 121, (2, h, w), np.int16)
    out = np.zeros((h, w), u8)
    source = """
    #define MAG(i) (abs(gx[i]) + abs(gy[i]))
    __kernel void thin(__global const short *gx, __global const short *gy, __global uchar *edges,
                       int width, int height, int low, int high) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1) return;
        int i = y * width + x;
        int m = MAG(i), dx = abs(gx[i]), dy = abs(gy[i]);
        uchar label = 0;
        if (m > low) {
            int step;
            if (dy * 1000 < dx * 414) step = 1;
            else if (dy * 1000 > dx * 2414) step = width;
            else if ((gx[i] ^ gy[i]) < 0) step = width - 1;
            else step = width + 1;
            if (m > MAG(i - step) && m >= MAG(i + step))
                label = m > high ? 255 : 128;
        }
        edges[i] = label;
    }"""

    def expected():
        dx, dy = np.abs(gx.astype(int)), np.abs(gy.astype(int))
        m, at = dx + dy, np.arange(h * w).reshape(h, w)
        step = np.select([dy * 1000 < dx * 414, dy * 1000 > dx * 2414, (gx ^ gy) < 0], [1, w, w - 1], w + 1)
        peak = (m > low) & (m > m.take(at - step, mode="clip")) & (m >= m.take(at + step, mode="clip"))
        return np.pad((peak * np.where(m > high, 255, 128))[1:-1, 1:-1], 1)

    launch = Launch("thin", (w, h), (16, 16), [gx, gy, out, i32(w), i32(h), i32(low), i32(high)])
    return Case(source, [launch], out, expected, 0)


@held_out_case
def non_local_means(rng):
    h, w, search, strength = 64, 96, 3, 0.8
    noisy, out = rng.random((h, w), f32), np.zeros((h, w), f32)
    source = """
    __constant sampler_t smp = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

    float patch_distance(__read_only image2d_t img, int2 p, int2 q) {
        float d = 0.0f;
        for (int j = -1; j <= 1; j++)
            for (int i = -1; i <= 1; i++) {
                float diff = read_imagef(img, smp, p + (int2)(i, j)).x - read_imagef(img, smp, q + (int2)(i, j)).x;
                d += diff * diff;
            }
        return d;
    }

    __kernel void denoise(__read_only image2d_t img, __global float *out, int search, float h) {
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        float sum = 0.0f, norm = 0.0f;
        for (int dy = -search; dy <= search; dy++)
            for (int dx = -search; dx <= search; dx++) {
                int2 q = p + (int2)(dx, dy);
                float weight = exp(-patch_distance(img, p, q) / (h * h));
                sum += weight * read_imagef(img, smp, q).x;
                norm += weight;
            }
        out[p.y * get_image_width(img) + p.x] = sum / norm;
    }"""

    def expected():
        padded = np.pad(noisy.astype(f64), search + 1, "edge")
        patches = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
        own, total, norm = patches[search:-search, search:-search], 0, 0
        for dy, dx in np.ndindex(2 * search + 1, 2 * search + 1):
            other = patches[dy : dy + h, dx : dx + w]
            weight = np.exp(-np.square(own - other).sum((2, 3)) / strength**2)
            total, norm = total + weight * other[..., 1, 1], norm + weight
        return total / norm

    launch = Launch("denoise", (w, h), None, [Image(noisy), out, i32(search), f32(strength)])
    return Case(source, [launch], out, expected)


@held_out_case
def tone_map_half(rng):
    h, w, exposure = 360, 640, 0.6
    hdr, out = rng.lognormal(-1, 1.5, (h, w, 4)).astype(np.float16), np.zeros((h, w, 4), u8)
    source = """
    float3 filmic(float3 c) {
        return clamp(c * (2.51f * c + 0.03f) / (c * (2.43f * c + 0.59f) + 0.14f), 0.0f, 1.0f);
    }

    float3 to_srgb(float3 c) {
        return select(1.055f * powr(c, (float3)(1.0f / 2.4f)) - 0.055f, 12.92f * c, c < 0.0031308f);
    }

    kernel void tone_map(global const half *hdr, global uchar4 *ldr, float exposure) {
        size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
        float4 pixel = vload_half4(i, hdr);
        pixel.xyz = to_srgb(filmic(pixel.xyz * exposure));
        ldr[i] = convert_uchar4_sat_rte(pixel * 255.0f);
    }"""

    def expected():
        c = hdr[..., :3].astype(f64) * exposure
        c = np.clip(c * (2.51 * c + 0.03) / (c * (2.43 * c + 0.59) + 0.14), 0, 1)
        c = np.where(c < 0.0031308, 12.92 * c, 1.055 * c ** (1 / 2.4) - 0.055)
        return np.rint(np.dstack([c, hdr[..., 3]]) * 255).clip(0, 255)

    return Case(source, [Launch("tone_map", (w, h), None, [hdr, out, f32(exposure)])], out, expected, 2e-4)


@held_out_case
def motion_search(rng):
    rows, columns = 30, 40
    h, w = 16 * rows, 16 * columns
    previous = rng.integers(0, 256, (h + 16, w + 16), u8)
    frame = previous[5 : 5 + h, 11 : 11 + w] ^ rng.integers(0, 8, (h, w), u8)
    out = np.zeros((rows, columns), u32)
    source = """
    // One group for each macroblock, and one work-item for each candidate vector.
    __kernel __attribute__((reqd_work_group_size(16, 16, 1)))
    void search(__global const uchar *frame, __global const uchar *previous, __global uint *best, int width) {
        __local uchar block[256];
        __local uint winner;
        const int lx = get_local_id(0), ly = get_local_id(1), id = ly * 16 + lx;
        const int x = get_global_id(0), y = get_global_id(1);
        block[id] = frame[y * width + x];
        if (id == 0) winner = UINT_MAX;
        barrier(CLK_LOCAL_MEM_FENCE);

        ushort16 acc = 0;
        for (int row = 0; row < 16; ++row)
            acc += convert_ushort16(abs_diff(vload16(row, block), vload16(0, previous + (y + row) * (width + 16) + x)));
        ushort8 s8 = acc.lo + acc.hi;
        ushort4 s4 = s8.lo + s8.hi;
        uint sad = s4.x + s4.y + s4.z + s4.w;
        atomic_min(&winner, sad << 8 | id);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id == 0) best[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = winner;
    }"""

    def expected():
        errors = (np.abs(previous[y : y + h, x : x + w].astype(i32) - frame) for y, x in np.ndindex(16, 16))
        return np.min([e.reshape(rows, 16, columns, 16).sum((1, 3)) << 8 | i for i, e in enumerate(errors)], 0)

    return Case(source, [Launch("search", (w, h), (16, 16), [frame, previous, out, i32(w)])], out, expected, 0)


@case
def mirrored_row_blur(rng):
    h, w, weights = 720, 1280, np.array([1, 4, 6, 4, 1], f32) / 16
    image, out = rng.random((h, w), f32), np.zeros((h, w), f32)
    source = """
    int reflect(int x, int w) { return x >= w ? 2 * w - 2 - x : (int)abs(x); }
    kernel void blur(global const float *image, constant float *weights, global float *out, int w) {
        int x = get_global_id(0), y = get_global_id(1);
        float sum = 0;
        for (int k = -2; k <= 2; k++) sum += weights[k + 2] * image[y * w + reflect(x + k, w)];
        out[y * w + x] = sum;
    }"""

    def expected():
        padded = np.pad(image, ((0, 0), (2, 2)), "reflect")
        return sum(weight * padded[:, k : k + w] for k, weight in enumerate(weights))

    return Case(source, [Launch("blur", (w, h), None, [image, weights, out, i32(w)])], out, expected)


@case
def box_blur_of_patches(rng):
    count = 2_000
    patches, out = rng.random((count, 18, 18), f32), np.zeros((count, 16, 16), f32)
    source = """
    kernel void blur(global const float *patches, global float *out) {
        local float tile[18][18];
        int l = get_local_id(0), row = l / 16, column = l % 16;
        for (int k = l; k < 18 * 18; k += 256) tile[k / 18][k % 18] = patches[get_group_id(0) * 18 * 18 + k];
        barrier(CLK_LOCAL_MEM_FENCE);
        float sum = 0;
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 3; x++) sum += tile[row + y][column + x];
        out[get_global_id(0)] = sum / 9;
    }"""

    def expected():
        return sum(patches[:, y : y + 16, x : x + 16] for y in range(3) for x in range(3)) / 9

    return Case(source, [Launch("blur", (count * 256,), (256,), [patches, out])], out, expected)


@case
def gradient_in_small_blocks(rng):
    h, w = 600, 800
    image, out = rng.random((h + 1, w + 1), f32), np.zeros((h, w), f32)
    source = """
    kernel void gradient(global const float *image, global float *out, int w) {
        int x = get_group_id(0) * get_local_size(0) + get_local_id(0);
        int y = get_group_id(1) * get_local_size(1) + get_local_id(1);
        global const float *here = image + y * (w + 1) + x;
        out[y * w + x] = fabs(here[1] - here[0]) + fabs(here[w + 1] - here[0]);
    }"""
    launch = Launch("gradient", (w, h), (8, 8), [image, out, i32(w)])
    return Case(source, [launch], out, lambda: abs(np.diff(image)[:h]) + abs(np.diff(image, axis=0)[:, :w]))
