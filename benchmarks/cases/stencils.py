"""Stencils: differential equations and automata on grids."""

import numpy as np
from case import Case, Launch, case, f32, f64, held_out_case, i32, round_up, u8, u32, yardstick_case


@yardstick_case
def heat_2d(rng):
    n, steps = 1000, 10
    start = rng.random((n, n), f32)
    a, b = start.copy(), start.copy()
    source = """
    kernel void heat(global const float *u, global float *v, int n, float k) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
        int i = y * n + x;
        v[i] = u[i] + k * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - 4.0f * u[i]);
    }"""

    def expected():
        u = start.astype(f64)
        for _ in range(steps):
            u[1:-1, 1:-1] += 0.2 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1])
        return u

    grid = (round_up(n, 16),) * 2
    launches = [Launch("heat", grid, (16, 16), [*((a, b), (b, a))[s % 2], i32(n), f32(0.2)]) for s in range(steps)]
    return Case(source, launches, a, expected, reset=[a])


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


@yardstick_case
def laplace_3d_f64(rng):
    n = 130
    u, out = rng.random((n, n, n)), np.zeros((n, n, n))
    source = """
    #define AT(x, y, z) u[((z) * n + (y)) * n + (x)]
    kernel void laplace(global const double *u, global double *out, int n) {
        int x = get_global_id(0) + 1, y = get_global_id(1) + 1, z = get_global_id(2) + 1;
        out[(z * n + y) * n + x] = AT(x - 1, y, z) + AT(x + 1, y, z) + AT(x, y - 1, z) + AT(x, y + 1, z)
                                 + AT(x, y, z - 1) + AT(x, y, z + 1) - 6.0 * AT(x, y, z);
    }"""
    inner = (slice(1, -1),) * 3

    def expected():
        return (sum(np.roll(u, s, axis) for s in (-1, 1) for axis in range(3)) - 6 * u)[inner]

    launch = Launch("laplace", (n - 2,) * 3, None, [u, out, i32(n)])
    return Case(source, [launch], out, expected, 1e-12, lambda got: got[inner])


@case
def red_black_sor(rng):
    n, sweeps, omega = 513, 8, 1.5
    u, f = rng.standard_normal((2, n, n))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    kernel void sor(global double *u, global const double *f, uint n, double h2, double omega, uint colour) {
        size_t j = get_global_id(0) + 1;
        size_t i = get_global_id(1) + 1;
        if ((i + j) % 2 != colour) return;
        double around = u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
        u[i * n + j] = (1.0 - omega) * u[i * n + j] + 0.25 * omega * (around - h2 * f[i * n + j]);
    }"""

    def expected():
        v, colours = u.copy(), np.indices((n - 2, n - 2)).sum(0) % 2
        inner = v[1:-1, 1:-1]
        for turn in range(2 * sweeps):
            target = (v[:-2, 1:-1] + v[2:, 1:-1] + v[1:-1, :-2] + v[1:-1, 2:] - 0.01 * f[1:-1, 1:-1]) / 4
            inner += (colours == turn % 2) * omega * (target - inner)
        return v

    sweep = [Launch("sor", (n - 2, n - 2), None, [u, f, u32(n), f64(0.01), f64(omega), u32(c)]) for c in (0, 1)]
    return Case(source, sweep * sweeps, u, expected, 1e-10, reset=[u])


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
def lattice_boltzmann(rng):
    ny, nx, steps, omega = 256, 400, 4, 1.7
    cx, cy = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]])
    weights = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1])[:, None, None] / 36
    start = (weights * rng.uniform(0.9, 1.1, (9, ny, nx))).astype(f32)
    solid = (np.hypot(np.arange(nx) - 100, np.arange(ny)[:, None] - 128) < 30).astype(i32)
    a, b = start.copy(), np.zeros_like(start)
    source = """
    #define Q 9
    __constant int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
    __constant int cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    __constant int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    __constant float w[Q] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

    float equilibrium(int k, float rho, float ux, float uy) {
        float cu = 3.0f * (cx[k] * ux + cy[k] * uy);
        return w[k] * rho * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
    }

    __kernel void stream_collide(__global const float *restrict src, __global float *restrict dst,
                                 __global const int *restrict solid, int nx, int ny, float omega) {
        int x = get_global_id(0), y = get_global_id(1);
        int cell = y * nx + x;
        float f[Q], rho = 0.0f, ux = 0.0f, uy = 0.0f;
        for (int k = 0; k < Q; k++) {
            int xs = (x - cx[k] + nx) % nx;
            int ys = (y - cy[k] + ny) % ny;
            f[k] = src[k * nx * ny + ys * nx + xs];
            rho += f[k];
            ux += cx[k] * f[k];
            uy += cy[k] * f[k];
        }
        if (solid[cell]) {
            for (int k = 0; k < Q; k++) dst[k * nx * ny + cell] = f[opposite[k]];
        } else {
            ux /= rho;
            uy /= rho;
            for (int k = 0; k < Q; k++) dst[k * nx * ny + cell] = f[k] + omega * (equilibrium(k, rho, ux, uy) - f[k]);
        }
    }"""

    def expected():
        f = start.astype(f64)
        for _ in range(steps):
            f = np.array([np.roll(f[k], (cy[k], cx[k]), (0, 1)) for k in range(9)])
            rho = f.sum(0)
            ux, uy = np.tensordot(cx, f, 1) / rho, np.tensordot(cy, f, 1) / rho
            cu = 3 * (cx[:, None, None] * ux + cy[:, None, None] * uy)
            rest = weights * rho * (1 + cu + cu * cu / 2 - 1.5 * (ux * ux + uy * uy))
            f = np.where(solid, f[[0, 3, 4, 1, 2, 7, 8, 5, 6]], f + omega * (rest - f))
        return f

    launches = [
        Launch("stream_collide", (nx, ny), None, [*((a, b), (b, a))[s % 2], solid, i32(nx), i32(ny), f32(omega)])
        for s in range(steps)
    ]
    return Case(source, launches, a, expected, reset=[a])


@case
def gray_scott(rng):
    h, w, steps, feed, kill = 384, 512, 10, 0.055, 0.062
    a, b = rng.random((h, w, 2), f32) * f32([1, 0.5]), np.zeros((h, w, 2), f32)
    source = """
    int wrap(int i, int n) { return (i + n) % n; }
    __kernel void react(__global const float2 *in, __global float2 *out, int width, int height,
                        float feed, float kill) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        float2 c = in[y * width + x];
        float2 laplacian = in[y * width + wrap(x - 1, width)] + in[y * width + wrap(x + 1, width)]
                         + in[wrap(y - 1, height) * width + x] + in[wrap(y + 1, height) * width + x] - 4.0f * c;
        float reaction = c.x * c.y * c.y;
        float2 change = (float2)(feed * (1.0f - c.x) - reaction, reaction - (feed + kill) * c.y);
        out[y * width + x] = c + (float2)(0.16f, 0.08f) * laplacian + change;
    }"""

    def expected():
        c = a.transpose(2, 0, 1).astype(f64, order="C")
        for _ in range(steps):
            (u, v), (du, dv) = c, sum(np.roll(c, k, axis) for k in (-1, 1) for axis in (1, 2)) - 4 * c
            c = c + [0.16 * du + feed * (1 - u) - u * v * v, 0.08 * dv + u * v * v - (feed + kill) * v]
        return c.transpose(1, 2, 0)

    rest = [i32(w), i32(h), f32(feed), f32(kill)]
    launches = [Launch("react", (w, h), (16, 16), [*pair, *rest]) for pair in ((a, b), (b, a))]
    return Case(source, launches * (steps // 2), a, expected, reset=[a])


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


@yardstick_case
def game_of_life(rng):
    n = 1000
    board, out = rng.integers(0, 2, (n, n), u8), np.zeros((n, n), u8)
    source = """
    kernel void life(global const uchar *board, global uchar *out, int n) {
        int x = get_global_id(0), y = get_global_id(1), alive = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                if (dx || dy) alive += board[((y + dy + n) % n) * n + (x + dx + n) % n];
        out[y * n + x] = alive == 3 || (alive == 2 && board[y * n + x]);
    }"""

    def expected():
        alive = sum(np.roll(board, (j - 1, i - 1), (0, 1)) for j, i in np.ndindex(3, 3)) - board
        return (alive == 3) | ((alive == 2) & (board == 1))

    return Case(source, [Launch("life", (n, n), None, [board, out, i32(n)])], out, expected, 0)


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


@held_out_case
def shallow_water(rng):
    n, steps, ratio = 256, 12, 0.05
    start = np.zeros((n, n, 4), f32)
    start[..., 0] = 1 + 0.3 * rng.random((n, n), f32)
    a, b = start.copy(), start.copy()
    source = """
    #define G 9.81f
    // A cell holds the depth and the two momenta.
    float4 flux_x(float4 q) { float u = q.y / q.x; return (float4)(q.y, q.y * u + 0.5f * G * q.x * q.x, q.z * u, 0); }
    float4 flux_y(float4 q) { float v = q.z / q.x; return (float4)(q.z, q.y * v, q.z * v + 0.5f * G * q.x * q.x, 0); }

    __kernel void lax_friedrichs(__global const float4 *q, __global float4 *next, int nx, int ny, float dt_dx) {
        const int i = get_global_id(0);
        const int j = get_global_id(1);
        const float4 east = q[j * nx + (i + 1) % nx], west = q[j * nx + (i + nx - 1) % nx];
        const float4 north = q[(j + 1) % ny * nx + i], south = q[(j + ny - 1) % ny * nx + i];
        next[j * nx + i] = 0.25f * (east + west + north + south)
                         - 0.5f * dt_dx * (flux_x(east) - flux_x(west) + flux_y(north) - flux_y(south));
    }"""

    def expected():
        q = start.astype(f64)
        for _ in range(steps):
            new = np.zeros_like(q)
            for axis, momentum in (1, 1), (0, 2):
                flux = q * (q[..., momentum] / q[..., 0])[..., None]
                flux[..., momentum] += 0.5 * 9.81 * q[..., 0] ** 2
                new += np.roll(q / 4 - ratio / 2 * flux, -1, axis) + np.roll(q / 4 + ratio / 2 * flux, 1, axis)
            q = new
        return q

    launches = [
        Launch("lax_friedrichs", (n, n), (32, 4), [*pair, i32(n), i32(n), f32(ratio)]) for pair in ((a, b), (b, a))
    ]
    return Case(source, launches * (steps // 2), a, expected, reset=[a])


@held_out_case
def eikonal_3d(rng):
    n, steps, far = 64, 6, 50
    slowness = rng.uniform(0.5, 1.5, (n, n, n)).astype(f32)
    start = np.where(rng.random((n, n, n)) < 0.005, 0, far).astype(f32)
    a, b = start.copy(), start.copy()
    source = """
    #define AT(x, y, z) t[(clamp(z, 0, n - 1) * n + clamp(y, 0, n - 1)) * n + clamp(x, 0, n - 1)]
    void order(float *lo, float *hi) {
        if (*lo > *hi) { float tmp = *lo; *lo = *hi; *hi = tmp; }
    }

    __kernel void arrive(__global const float *t, __global float *next, __global const float *slowness, int n) {
        int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
        int idx = (z * n + y) * n + x;
        float a = fmin(AT(x - 1, y, z), AT(x + 1, y, z));
        float b = fmin(AT(x, y - 1, z), AT(x, y + 1, z));
        float c = fmin(AT(x, y, z - 1), AT(x, y, z + 1));
        order(&a, &b); order(&b, &c); order(&a, &b);
        float s = slowness[idx], u = s;
        b -= a;
        c -= a;
        if (u > b) {
            u = 0.5f * (b + sqrt(2.0f * s * s - b * b));
            if (u > c)
                u = (b + c + sqrt((b + c) * (b + c) - 3.0f * (b * b + c * c - s * s))) / 3.0f;
        }
        next[idx] = fmin(t[idx], a + u);
    }"""

    def expected():
        t, s, inner = start.astype(f64), slowness.astype(f64), (slice(1, -1),) * 3
        for _ in range(steps):
            padded = np.pad(t, 1, "edge")
            lows = np.sort([np.minimum(np.roll(padded, 1, k), np.roll(padded, -1, k))[inner] for k in range(3)], 0)
            p, q = lows[1:] - lows[0]
            two = (p + np.sqrt(np.abs(2 * s * s - p * p))) / 2
            three = (p + q + np.sqrt(np.abs((p + q) ** 2 - 3 * (p * p + q * q - s * s)))) / 3
            t = np.minimum(t, lows[0] + np.select([s <= p, two <= q], [s, two], three))
        return t

    launches = [Launch("arrive", (n, n, n), (8, 8, 4), [*pair, slowness, i32(n)]) for pair in ((a, b), (b, a))]
    return Case(source, launches * (steps // 2), a, expected, reset=[a])
