"""Rendering and geometry."""

import numpy as np
from case import Case, Launch, Local, case, f32, f64, held_out_case, i32, round_up, u8, u32, yardstick_case


@yardstick_case
def mandelbrot(rng):
    w, h, limit = 1024, 768, 256
    out = np.zeros((h, w), i32)
    source = """
    kernel void mandelbrot(global int *out, int w, int h, int limit) {
        int x = get_global_id(0), y = get_global_id(1), n = 0;
        float cr = -2.0f + 3.0f * x / w, ci = -1.2f + 2.4f * y / h, zr = 0.0f, zi = 0.0f;
        while (n < limit && zr * zr + zi * zi <= 4.0f) {
            float t = zr * zr - zi * zi + cr;
            zi = 2.0f * zr * zi + ci;
            zr = t;
            n++;
        }
        out[y * w + x] = n;
    }"""

    def expected():
        c = (-2 + 3 * np.arange(0, w, 3) / w) + 1j * (-1.2 + 2.4 * np.arange(0, h, 3) / h)[:, None]
        z, count = np.zeros_like(c), np.zeros(c.shape, i32)
        for _ in range(limit):
            live = abs(z) <= 2
            z[live] = z[live] ** 2 + c[live]
            count += live
        return count

    launch = Launch("mandelbrot", (w, h), None, [out, i32(w), i32(h), i32(limit)])
    return Case(source, [launch], out, expected, 2e-2, lambda got: got[::3, ::3])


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


@yardstick_case
def haversine_f64(rng):
    n = 500_000
    lat, lon, out = rng.uniform(-1.5, 1.5, n), rng.uniform(-3, 3, n), np.zeros(n)
    source = """
    kernel void haversine(global const double *lat, global const double *lon, global double *out,
                          double lat0, double lon0) {
        int i = get_global_id(0);
        double a = pow(sin((lat[i] - lat0) / 2), 2) + cos(lat0) * cos(lat[i]) * pow(sin((lon[i] - lon0) / 2), 2);
        out[i] = 12742.0 * asin(sqrt(a));
    }"""

    def expected():
        a = np.sin((lat - 0.9) / 2) ** 2 + np.cos(0.9) * np.cos(lat) * np.sin((lon - 0.2) / 2) ** 2
        return 12742 * np.arcsin(np.sqrt(a))

    return Case(source, [Launch("haversine", (n,), None, [lat, lon, out, f64(0.9), f64(0.2)])], out, expected, 1e-12)


@held_out_case
def volume_render(rng):
    n, side = 96, 160
    z, y, x = np.mgrid[-1 : 1 : n * 1j, -1 : 1 : n * 1j, -1 : 1 : n * 1j]
    volume = (230 * np.exp(-3 * (x * x + 2 * y * y + z * z)) + rng.integers(0, 25, (n, n, n))).astype(u8)
    colours, out = rng.random((256, 4), f32), np.zeros((side, side, 4), f32)
    colours[:, 3] = np.clip(np.arange(256) - 40, 0, None) / 900
    source = """
    __kernel void render(__global const uchar *volume, __constant float4 *transfer, __global float4 *picture,
                         int n, float zoom) {
        int px = get_global_id(0), py = get_global_id(1), side = get_global_size(0);
        float3 pos = (float3)(px * zoom, py * zoom, 0.0f);
        float3 dir = (float3)((px - side / 2) / 512.0f, (py - side / 2) / 512.0f, 0.75f);
        float4 colour = (float4)(0.0f);
        while (all(pos >= 0.0f) && all(pos < (float)n)) {
            int3 v = convert_int3(pos);
            float4 s = transfer[volume[(v.z * n + v.y) * n + v.x]];
            if (s.w > 0.0f) {
                s.xyz *= s.w;
                colour += (1.0f - colour.w) * s;
                if (colour.w > 0.95f) break;
            }
            pos += dir;
        }
        picture[py * side + px] = colour;
    }"""

    def expected():
        py, px = np.mgrid[:side, :side]
        position = np.array([px * 0.625, py * 0.625, 0 * px])
        direction = np.array([(px - side // 2) / 512, (py - side // 2) / 512, 0 * px + 0.75])
        colour, live = np.zeros((side, side, 4)), np.ones((side, side), bool)
        while (live := live & ((position >= 0) & (position < n)).all(0) & (colour[..., 3] <= 0.95)).any():
            sample = colours[volume[tuple(position[::-1, live].astype(int))]].astype(f64)
            sample[:, :3] *= sample[:, 3:]
            colour[live] += (1 - colour[live, 3:]) * sample
            position += direction
        return colour

    # Rounding decides whether a ray at the threshold takes one more step.
    launch = Launch("render", (side, side), (8, 8), [volume, colours, out, i32(n), f32(0.625)])
    return Case(source, [launch], out, expected, 5e-4)


@held_out_case
def point_in_polygon_f64(rng):
    n, corners = 20_000, 300
    angle, radius = np.sort(rng.uniform(0, 2 * np.pi, corners)), rng.uniform(0.5, 1, corners)
    polygon = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    points, out = rng.uniform(-1, 1, (n, 2)), np.zeros(n, np.int8)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    __kernel void contains(__global const double2 *points, int count, __global const double2 *ring, int corners,
                           __global char *result) {
        int id = get_global_id(0);
        if (id < count) {
            double2 p = points[id];
            bool inside = false;
            double2 a = ring[corners - 1];
            for (int i = 0; i < corners; i++) {
                double2 b = ring[i];
                if ((a.y > p.y) != (b.y > p.y)) {
                    double crossing = a.x + (p.y - a.y) / (b.y - a.y) * (b.x - a.x);
                    if (p.x < crossing) inside = !inside;
                }
                a = b;
            }
            result[id] = inside;
        }
    }"""

    def expected():
        (x, y), inside = points.T, np.zeros(n, bool)
        for (ax, ay), (bx, by) in zip(np.roll(polygon, 1, 0), polygon, strict=True):
            inside ^= ((ay > y) != (by > y)) & (x < ax + (y - ay) / (by - ay) * (bx - ax))
        return inside

    launch = Launch("contains", (round_up(n, 64),), (64,), [points, i32(n), polygon, i32(corners), out])
    return Case(source, [launch], out, expected, 0)


@held_out_case
def rasterise_triangles(rng):
    n, side, reach = 16_000, 512, 12
    corners = (rng.integers(0, side - reach, (n, 1, 2)) + rng.integers(0, reach, (n, 3, 2))).astype(i32)
    depths, out = rng.integers(0, 1 << 20, n, u32), np.full((side, side), 1 << 20, u32)
    source = """
    inline int edge(int2 a, int2 b, int2 p) { return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x); }

    kernel void rasterise(global const int2 *corners, global const uint *depths, volatile global uint *zbuffer,
                          int width) {
        int t = get_global_id(0);
        int2 a = corners[3 * t], b = corners[3 * t + 1], c = corners[3 * t + 2];
        if (edge(a, b, c) <= 0) return;  // It faces away.
        int2 lo = min(a, min(b, c)), hi = max(a, max(b, c)), p;
        for (p.y = lo.y; p.y <= hi.y; p.y++)
            for (p.x = lo.x; p.x <= hi.x; p.x++)
                if ((edge(a, b, p) | edge(b, c, p) | edge(c, a, p)) >= 0)
                    atomic_min(&zbuffer[p.y * width + p.x], depths[t]);
    }"""

    def expected():
        def edge(a, b, p):
            return (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])

        (a, b, c), nearest = corners.transpose(1, 2, 0), np.full((side, side), 1 << 20, u32)
        for offset in np.ndindex(reach, reach):
            p = (corners.min(1) + offset).T
            hit = (edge(a, b, c) > 0) & (edge(a, b, p) >= 0) & (edge(b, c, p) >= 0) & (edge(c, a, p) >= 0)
            np.minimum.at(nearest, (p[1, hit], p[0, hit]), depths[hit])
        return nearest

    launch = Launch("rasterise", (n,), None, [corners, depths, out, i32(side)])
    return Case(source, [launch], out, expected, 0, reset=[out])
