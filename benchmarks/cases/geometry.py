"""Rendering and geometry."""

import numpy as np
from case import Case, Launch, Local, case, f32, f64, i32, round_up, u8, u32, yardstick_case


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
