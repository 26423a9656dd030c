"""Particles and ordinary differential equations."""

import numpy as np
from case import Case, Launch, case, f32, f64, held_out_case, i32, round_up, u32, yardstick_case


@yardstick_case
def nbody(rng):
    n = 4096
    bodies, out = rng.random((n, 4), f32), np.zeros((n, 4), f32)
    source = """
    kernel void nbody(global const float4 *bodies, global float4 *out, int n, float eps) {
        int i = get_global_id(0);
        float3 p = bodies[i].xyz, acc = 0.0f;
        for (int j = 0; j < n; j++) {
            float3 d = bodies[j].xyz - p;
            float inv = rsqrt(dot(d, d) + eps);
            acc += d * (bodies[j].w * inv * inv * inv);
        }
        out[i] = (float4)(acc, 0.0f);
    }"""

    def expected():
        d = bodies[None, :, :3].astype(f64) - bodies[::31, None, :3]
        return (d * (bodies[:, 3] * ((d * d).sum(2) + 0.01) ** -1.5)[..., None]).sum(1)

    launch = Launch("nbody", (n,), (64,), [bodies, out, i32(n), f32(0.01)])
    return Case(source, [launch], out, expected, 1e-4, lambda got: got[::31, :3])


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
def bouncing_particles(rng):
    n, steps, dt = 200_003, 5, 1 / 64
    start = np.zeros(n, [("position", f32, 4), ("velocity", f32, 4)])
    start["position"][:, :3], start["velocity"][:, :3] = rng.random((n, 3)), rng.normal(0, 2, (n, 3))
    particles = start.copy()
    source = """
    typedef struct {
        float4 position;
        float4 velocity;
    } Particle;

    void collide_with_floor(Particle *p, float restitution) {
        if (p->position.y < 0.0f) {
            p->position.y = -p->position.y;
            p->velocity.y *= -restitution;
        }
    }

    __kernel void integrate(__global Particle *particles, float dt, float drag, uint count) {
        uint index = get_global_id(0);
        if (index >= count) return;
        const float4 gravity = (float4)(0.0f, -9.81f, 0.0f, 0.0f);
        Particle p = particles[index];
        p.velocity += (gravity - drag * length(p.velocity) * p.velocity) * dt;
        p.position += p.velocity * dt;
        collide_with_floor(&p, 0.8f);
        particles[index] = p;
    }"""

    def expected():
        x, v = start["position"].astype(f64), start["velocity"].astype(f64)
        for _ in range(steps):
            v += ([0, -9.81, 0, 0] - 0.1 * np.linalg.norm(v, axis=1, keepdims=True) * v) * dt
            x += v * dt
            v[x[:, 1] < 0, 1] *= -0.8
            x[:, 1] = abs(x[:, 1])
        return x

    launch = Launch("integrate", (round_up(n, 128),), (128,), [particles, f32(dt), f32(0.1), u32(n)])
    return Case(source, [launch] * steps, particles, expected, 1e-4, lambda got: got["position"], [particles])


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
def lorenz_rk4_f64(rng):
    n, steps, dt = 4099, 200, 0.005
    start, rho, end = rng.uniform(-10, 10, (n, 3)), np.linspace(10, 40, n), np.zeros((n, 3))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #define DIM 3
    void lorenz(const double *y, double rho, double *dydt) {
        dydt[0] = 10.0 * (y[1] - y[0]);
        dydt[1] = y[0] * (rho - y[2]) - y[1];
        dydt[2] = y[0] * y[1] - 8.0 / 3.0 * y[2];
    }
    __kernel void integrate(__global const double *start, __global const double *rhos, __global double *end,
                            double dt, int steps, int n) {
        int id = get_global_id(0);
        if (id >= n) return;
        double y[DIM], k1[DIM], k2[DIM], k3[DIM], k4[DIM], trial[DIM], rho = rhos[id];
        for (int i = 0; i < DIM; i++) y[i] = start[id * DIM + i];
        for (int s = 0; s < steps; s++) {
            lorenz(y, rho, k1);
            for (int i = 0; i < DIM; i++) trial[i] = y[i] + 0.5 * dt * k1[i];
            lorenz(trial, rho, k2);
            for (int i = 0; i < DIM; i++) trial[i] = y[i] + 0.5 * dt * k2[i];
            lorenz(trial, rho, k3);
            for (int i = 0; i < DIM; i++) trial[i] = y[i] + dt * k3[i];
            lorenz(trial, rho, k4);
            for (int i = 0; i < DIM; i++) y[i] += dt / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
        }
        for (int i = 0; i < DIM; i++) end[id * DIM + i] = y[i];
    }"""

    def slope(x, y, z):
        return np.array([10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z])

    def expected():
        y = start.T
        for _ in range(steps):
            k = [slope(*y)]
            for part in 0.5, 0.5, 1:
                k.append(slope(*(y + part * dt * k[-1])))
            y = y + dt / 6 * (k[0] + 2 * k[1] + 2 * k[2] + k[3])
        return y.T

    launch = Launch("integrate", (round_up(n, 64),), (64,), [start, rho, end, f64(dt), i32(steps), i32(n)])
    return Case(source, [launch], end, expected, 1e-9)


@case
def elastic_pendulums_f64(rng):
    n, steps, dt = 4999, 100, 0.005
    angle, stiffness = rng.uniform(-1.2, 1.2, n), rng.uniform(20, 60, n)
    start = 1.1 * np.stack([np.sin(angle), -np.cos(angle)], 1)
    position, velocity = start.copy(), np.zeros((n, 2))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #define G 9.81
    #define REST_LENGTH 1.0

    double2 acceleration(double2 r, double k) {
        double len = length(r);
        double2 a = -k * (len - REST_LENGTH) * r / len;
        a.y -= G;
        return a;
    }

    kernel void verlet(global double2 *pos, global double2 *vel, global const double *k, double dt, int steps, int n) {
        size_t i = get_global_id(0);
        if (i >= n) return;
        double2 r = pos[i], v = vel[i], a = acceleration(r, k[i]);
        for (int s = 0; s < steps; s++) {
            r += v * dt + 0.5 * a * dt * dt;
            double2 next = acceleration(r, k[i]);
            v += 0.5 * (a + next) * dt;
            a = next;
        }
        pos[i] = r;
        vel[i] = v;
    }"""

    def acceleration(r):
        return -stiffness * (1 - 1 / np.hypot(*r)) * r - [[0], [9.81]]

    def expected():
        r, v = start.T.copy(), 0
        a = acceleration(r)
        for _ in range(steps):
            r += v * dt + 0.5 * a * dt * dt
            previous, a = a, acceleration(r)
            v = v + 0.5 * (previous + a) * dt
        return r.T

    launch = Launch("verlet", (round_up(n, 64),), (64,), [position, velocity, stiffness, f64(dt), i32(steps), i32(n)])
    return Case(source, [launch], position, expected, 1e-10, reset=[position, velocity])


@case
def epidemic_sweep(rng):
    n, steps, dt = 10_000, 400, 0.25
    scenarios = np.zeros(n, [(name, f32) for name in ("beta", "sigma", "gamma", "infected")])
    for name, low, high in ("beta", 0.2, 0.9), ("sigma", 0.15, 0.5), ("gamma", 0.05, 0.2), ("infected", 10, 500):
        scenarios[name] = rng.uniform(low, high, n)
    out = np.zeros((n, 2), f32)
    source = """
    typedef struct { float beta, sigma, gamma, infected; } Scenario;

    void seir(const float *y, float *dy, Scenario p, float population) {
        float infections = p.beta * y[0] * y[2] / population;
        dy[0] = -infections;
        dy[1] = infections - p.sigma * y[1];
        dy[2] = p.sigma * y[1] - p.gamma * y[2];
        dy[3] = p.gamma * y[2];
    }

    __kernel void sweep(__global const Scenario *scenarios, __global float *out, float population, float dt,
                        int steps) {
        int id = get_global_id(0);
        Scenario p = scenarios[id];
        float y[4] = {population - p.infected, 0.0f, p.infected, 0.0f};
        float slope[4], middle[4], peak = 0.0f;
        for (int t = 0; t < steps; t++) {
            seir(y, slope, p, population);
            for (int k = 0; k < 4; k++) middle[k] = y[k] + 0.5f * dt * slope[k];
            seir(middle, slope, p, population);
            for (int k = 0; k < 4; k++) y[k] += dt * slope[k];
            if (y[2] > peak) peak = y[2];
        }
        out[2 * id] = peak;
        out[2 * id + 1] = y[3];
    }"""

    def expected():
        beta, sigma, gamma, infected = (scenarios[name].astype(f64) for name in scenarios.dtype.names)

        def slope(y):
            infections, onsets, recoveries = beta * y[0] * y[2] / 1e6, sigma * y[1], gamma * y[2]
            return np.array([-infections, infections - onsets, onsets - recoveries, recoveries])

        y, peak = np.array([1e6 - infected, np.zeros(n), infected, np.zeros(n)]), 0
        for _ in range(steps):
            y += dt * slope(y + 0.5 * dt * slope(y))
            peak = np.maximum(peak, y[2])
        return np.stack([peak, y[3]], 1)

    return Case(source, [Launch("sweep", (n,), None, [scenarios, out, f32(1e6), f32(dt), i32(steps)])], out, expected)


@held_out_case
def deposit_charge(rng):
    n, side = 100_000, 256
    x, y = rng.uniform(0, side - 1.01, (2, n)).astype(f32)
    charge, grid = rng.uniform(0.5, 1.5, n).astype(f32), np.zeros((side, side), f32)
    source = """
    void add_float(volatile __global float *address, float value) {
        union { unsigned int bits; float real; } seen, wanted;
        do {
            seen.real = *address;
            wanted.real = seen.real + value;
        } while (atomic_cmpxchg((volatile __global unsigned int *)address, seen.bits, wanted.bits) != seen.bits);
    }

    __kernel void deposit(__global const float *x, __global const float *y, __global const float *q,
                          __global float *rho, int nx, int particles) {
        for (int p = get_global_id(0); p < particles; p += get_global_size(0)) {
            float cx, cy;
            float fx = fract(x[p], &cx), fy = fract(y[p], &cy);
            __global float *cell = rho + (int)cy * nx + (int)cx;
            add_float(cell, q[p] * (1 - fx) * (1 - fy));
            add_float(cell + 1, q[p] * fx * (1 - fy));
            add_float(cell + nx, q[p] * (1 - fx) * fy);
            add_float(cell + nx + 1, q[p] * fx * fy);
        }
    }"""

    def expected():
        density = np.zeros((side, side))
        for dy, dx in np.ndindex(2, 2):
            row, column = y.astype(int) + dy, x.astype(int) + dx
            np.add.at(density, (row, column), charge * (1 - abs(x - column)) * (1 - abs(y - row)))
        return density

    launch = Launch("deposit", (8192,), (128,), [x, y, charge, grid, i32(side), i32(n)])
    return Case(source, [launch], grid, expected, reset=[grid])


@held_out_case
def spiking_neurons(rng):
    n, steps, dt = 8192, 200, 0.25
    cells = np.zeros(n, [*((name, f32) for name in "vuabcd"), ("spikes", i32)])
    mix = rng.random(n) ** 2
    cells["v"], cells["u"], cells["a"], cells["b"] = -65, -13, 0.02, 0.2
    cells["c"], cells["d"] = -65 + 15 * mix, 8 - 6 * mix
    start, current = cells.copy(), rng.uniform(0, 15, n).astype(f32)
    source = """
    typedef struct { float v, u, a, b, c, d; int spikes; } Neuron;

    // Izhikevich's model.
    __kernel void integrate(__global Neuron *cells, __global const float *current, float dt, int steps) {
        int id = get_global_id(0);
        Neuron cell = cells[id];
        for (int s = 0; s < steps; s++) {
            cell.v += dt * (0.04f * cell.v * cell.v + 5.0f * cell.v + 140.0f - cell.u + current[id]);
            cell.u += dt * cell.a * (cell.b * cell.v - cell.u);
            if (cell.v >= 30.0f) {
                cell.v = cell.c;
                cell.u += cell.d;
                cell.spikes++;
            }
        }
        cells[id] = cell;
    }"""

    def expected():
        (v, u, a, b, c, d), spikes = (start[name].astype(f64) for name in "vuabcd"), 0
        for _ in range(4 * steps):
            v += dt * (0.04 * v * v + 5 * v + 140 - u + current)
            u += dt * a * (b * v - u)
            fired = v >= 30
            v, u, spikes = np.where(fired, c, v), u + fired * d, spikes + fired
        return spikes

    # Rounding moves a few spikes past the last step.
    launch = Launch("integrate", (n,), (64,), [cells, current, f32(dt), i32(steps)])
    return Case(source, [launch] * 4, cells, expected, 1e-2, view=lambda got: got["spikes"], reset=[cells])
