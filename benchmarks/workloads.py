"""Kernels of the yardstick, each also as a loop for Numba and as NumPy code, all with the same parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from case import Size, f32, f64, i32, u8
from cases import streaming
from numba import prange


@dataclass
class Workload:
    """Three ways to turn `args` into `args[result]`. With no `source`, the case of this name has the kernel."""

    args: list[Any]
    result: int
    global_size: Size | int
    loop: Callable[..., None]
    with_numpy: Callable[..., None]
    tolerance: float = 1e-5
    source: str | None = None


SAXPY = """
kernel void saxpy(float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    y[i] += a * x[i];
}"""


def saxpy(rng, n):
    def loop(a, x, y):
        for i in prange(x.size):
            y[i] += f32(a) * x[i]

    def with_numpy(a, x, y):
        y += a * x

    return Workload([2.0, rng.random(n, f32), rng.random(n, f32)], 2, n, loop, with_numpy, source=SAXPY)


def triad(rng, n):
    def loop(a, x, y, out, n):
        for i in prange(n):
            out[i] = f32(a) * x[i] + y[i]

    def with_numpy(a, x, y, out, n):
        np.multiply(x, a, out)
        out += y

    return Workload(
        [1.5, rng.random(n, f32), rng.random(n, f32), np.zeros(n, f32), n],
        3,
        n,
        loop,
        with_numpy,
        source=streaming.triad_small(rng).source,
    )


def rgb_to_gray(rng, n):
    def loop(rgb, out, w):
        for y in prange(len(out)):
            for x in range(w):
                out[y, x] = (77 * rgb[y, 3 * x] + 150 * rgb[y, 3 * x + 1] + 29 * rgb[y, 3 * x + 2]) >> 8

    def with_numpy(rgb, out, w):
        wide = rgb.astype(np.uint16)
        out[...] = (77 * wide[:, ::3] + 150 * wide[:, 1::3] + 29 * wide[:, 2::3]) >> 8

    return Workload([rng.integers(0, 256, (n, 3 * n), u8), np.zeros((n, n), u8), n], 1, (n, n), loop, with_numpy, 0)


def heat_2d(rng, n):
    def loop(u, v, n, k):
        for y in prange(1, n - 1):
            for x in range(1, n - 1):
                v[y, x] = u[y, x] + f32(k) * (u[y, x - 1] + u[y, x + 1] + u[y - 1, x] + u[y + 1, x] - f32(4) * u[y, x])

    def with_numpy(u, v, n, k):
        centre = u[1:-1, 1:-1]
        v[1:-1, 1:-1] = centre + k * (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1] - 4 * centre)

    return Workload([rng.random((n, n), f32), np.zeros((n, n), f32), n, 0.2], 1, (n, n), loop, with_numpy)


def convolve_2d(rng, n):
    def loop(image, weights, out, w, h, r):
        for y in prange(h):
            for x in range(w):
                total = f32(0)
                for dy in range(-r, r + 1):
                    for dx in range(-r, r + 1):
                        total += weights[dy + r, dx + r] * image[min(max(y + dy, 0), h - 1), min(max(x + dx, 0), w - 1)]
                out[y, x] = total

    def with_numpy(image, weights, out, w, h, r):
        padded = np.pad(image, r, "edge")
        out[...] = 0
        for (j, i), weight in np.ndenumerate(weights):
            out += weight * padded[j : j + h, i : i + w]

    args = [rng.random((n, n), f32), rng.random((7, 7), f32), np.zeros((n, n), f32), n, n, 3]
    return Workload(args, 2, (n, n), loop, with_numpy)


def nbody(rng, n):
    def loop(bodies, out, n, eps):
        for i in prange(n):
            ax = ay = az = f32(0)
            for j in range(n):
                dx, dy, dz = bodies[j, 0] - bodies[i, 0], bodies[j, 1] - bodies[i, 1], bodies[j, 2] - bodies[i, 2]
                inv = f32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + f32(eps))
                pull = bodies[j, 3] * inv * inv * inv
                ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
            out[i, 0], out[i, 1], out[i, 2], out[i, 3] = ax, ay, az, 0

    def with_numpy(bodies, out, n, eps):
        columns = bodies.T.copy()
        d = columns[:3, None] - columns[:3, :, None]
        squared = np.einsum("kij,kij->ij", d, d) + eps
        out[:, :3] = np.einsum("kij,ij->ik", d, columns[3] / (squared * np.sqrt(squared)))

    return Workload([rng.random((n, 4), f32), np.zeros((n, 4), f32), n, 0.01], 1, n, loop, with_numpy, 1e-4)


def mandelbrot(rng, n):
    def loop(out, w, h, limit):
        for y in prange(h):
            for x in range(w):
                cr, ci = f32(-2) + f32(3) * f32(x) / f32(w), f32(-1.2) + f32(2.4) * f32(y) / f32(h)
                zr, zi, count = f32(0), f32(0), 0
                while count < limit and zr * zr + zi * zi <= f32(4):
                    zr, zi = zr * zr - zi * zi + cr, f32(2) * zr * zi + ci
                    count += 1
                out[y, x] = count

    def with_numpy(out, w, h, limit):
        c = (-2 + 3 * np.arange(w, dtype=f32) / w + 1j * (-1.2 + 2.4 * np.arange(h, dtype=f32) / h)[:, None]).ravel()
        z, live, counts = np.zeros_like(c), np.arange(c.size), out.ravel()
        for count in range(limit):
            inside = abs(z) <= 2
            counts[live[~inside]] = count
            z, c, live = z[inside], c[inside], live[inside]
            z = z * z + c
        counts[live] = limit

    return Workload([np.zeros((n, n), i32), n, n, 256], 0, (n, n), loop, with_numpy, 2e-2)


def binary_search(rng, n):
    def loop(table, queries, out, n):
        for i in prange(queries.size):
            lo, hi = 0, n
            while lo < hi:
                mid = (lo + hi) // 2
                if table[mid] < queries[i]:
                    lo = mid + 1
                else:
                    hi = mid
            out[i] = lo

    def with_numpy(table, queries, out, n):
        out[...] = table.searchsorted(queries)

    args = [np.sort(rng.random(n // 4, f32)), rng.random(n, f32), np.zeros(n, i32), n // 4]
    return Workload(args, 2, n, loop, with_numpy, 0)


def haversine_f64(rng, n):
    def loop(lat, lon, out, lat0, lon0):
        for i in prange(out.size):
            across = math.cos(lat0) * math.cos(lat[i]) * math.sin((lon[i] - lon0) / 2) ** 2
            out[i] = 12742 * math.asin(math.sqrt(math.sin((lat[i] - lat0) / 2) ** 2 + across))

    def with_numpy(lat, lon, out, lat0, lon0):
        across = math.cos(lat0) * np.cos(lat) * np.sin((lon - lon0) / 2) ** 2
        np.multiply(12742, np.arcsin(np.sqrt(np.sin((lat - lat0) / 2) ** 2 + across)), out)

    args = [rng.uniform(-1.5, 1.5, n), rng.uniform(-3, 3, n), np.zeros(n, f64), 0.9, 0.2]
    return Workload(args, 2, n, loop, with_numpy, 1e-12)


# The small and the large size: elements, or the side of a square.
SIZES = {
    triad: (1000, 8_000_000),
    rgb_to_gray: (32, 2000),
    heat_2d: (32, 2000),
    convolve_2d: (32, 700),
    nbody: (64, 2048),
    mandelbrot: (32, 600),
    binary_search: (1000, 400_000),
    haversine_f64: (1000, 500_000),
}
