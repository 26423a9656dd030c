"""Statistics and Monte Carlo methods."""

import numpy as np
from case import Case, Launch, case, f32, f64, held_out_case, i32, round_up, u32, u64, yardstick_case


@yardstick_case
def monte_carlo_pi(rng):
    n, draws = 16384, 1000
    seeds, hits = rng.integers(1, 1 << 32, n, u32), np.zeros(1, u32)
    source = """
    float next(uint *state) {
        *state ^= *state << 13; *state ^= *state >> 17; *state ^= *state << 5;
        return (*state >> 8) * (1.0f / 16777216.0f);
    }
    kernel void darts(global const uint *seeds, global uint *hits, int draws) {
        uint state = seeds[get_global_id(0)], inside = 0;
        for (int k = 0; k < draws; k++) {
            float x = next(&state), y = next(&state);
            if (x * x + y * y < 1.0f) inside++;
        }
        atomic_add(hits, inside);
    }"""

    def expected():
        state, inside = seeds.copy(), 0
        for _ in range(draws):
            radius = 0.0
            for _ in range(2):
                state ^= state << 13
                state ^= state >> 17
                state ^= state << 5
                radius = radius + ((state >> 8) / 2**24) ** 2
            inside += np.count_nonzero(radius < 1)
        return np.array([inside])

    return Case(source, [Launch("darts", (n,), None, [seeds, hits, i32(draws)])], hits, expected, reset=[hits])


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
def column_moments_f64(rng):
    rows, columns = 2003, 1000
    table, out = rng.gamma(2, size=(rows, columns)), np.zeros((columns, 3))
    table[rng.random(table.shape) < 0.02] = np.nan
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    struct summary { double mean, deviation, skewness; };
    __kernel void describe(__global const double *table, __global struct summary *out, long rows, long columns) {
        long c = get_global_id(0);
        double n = 0, mean = 0, m2 = 0, m3 = 0;
        for (long r = 0; r < rows; r++) {
            double x = table[r * columns + c];
            if (isnan(x)) continue;
            n += 1;
            double delta = x - mean, step = delta / n, term = delta * step * (n - 1);
            mean += step;
            m3 += term * step * (n - 2) - 3 * step * m2;
            m2 += term;
        }
        out[c].mean = mean;
        out[c].deviation = sqrt(m2 / (n - 1));
        out[c].skewness = sqrt(n) * m3 / pow(m2, 1.5);
    }"""

    def expected():
        mean = np.nanmean(table, 0)
        scores = (table - mean) / np.nanstd(table, 0)
        return np.stack([mean, np.nanstd(table, 0, ddof=1), np.nanmean(scores * scores * scores, 0)], 1)

    launch = Launch("describe", (columns,), None, [table, out, np.int64(rows), np.int64(columns)])
    return Case(source, [launch], out, expected, 1e-10)


@case
def kernel_density(rng):
    n, points, bandwidth = 5003, 1024, 0.3
    samples, grid = rng.standard_normal(n, f32), np.linspace(-4, 4, points, dtype=f32)
    density = np.zeros(points, f32)
    source = """
    float gaussian(float u) { return exp(-0.5f * u * u) / sqrt(2.0f * M_PI_F); }
    kernel void kde(global const float *samples, unsigned n, global const float *grid, global float *density, float h) {
        size_t i = get_global_id(0);
        density[i] = 0.0f;
        for (unsigned j = 0; j < n; ++j)
            density[i] += gaussian((grid[i] - samples[j]) / h);
        density[i] /= n * h;
    }"""

    def expected():
        u = (grid[:, None].astype(f64) - samples) / bandwidth
        return np.exp(-0.5 * u * u).mean(1) / (bandwidth * np.sqrt(2 * np.pi))

    launch = Launch("kde", (points,), None, [samples, u32(n), grid, density, f32(bandwidth)])
    return Case(source, [launch], density, expected)


@case
def mixture_responsibilities(rng):
    n, dims, k = 50_021, 6, 8
    points, means = rng.standard_normal((n, dims), f32), rng.standard_normal((k, dims), f32)
    variances, weights = rng.uniform(0.5, 2, (k, dims)).astype(f32), rng.dirichlet(np.ones(k)).astype(f32)
    log_norm, out = -0.5 * np.log(2 * np.pi * variances).sum(1), np.zeros((n, k), f32)
    source = """
    __kernel void e_step(__global const float *X, __global const float *mu, __global const float *var,
                         __global const float *weight, __global const float *log_norm, __global float *resp,
                         const int n, const int D, const int K) {
        const int i = get_global_id(0);
        if (i >= n) return;

        float total = 0.0f;
        for (int k = 0; k < K; k++) {
            float mahalanobis = 0.0f;
            for (int d = 0; d < D; d++) {
                float diff = X[i * D + d] - mu[k * D + d];
                mahalanobis += diff * diff / var[k * D + d];
            }
            resp[i * K + k] = weight[k] * exp(log_norm[k] - 0.5f * mahalanobis);
            total += resp[i * K + k];
        }
        for (int k = 0; k < K; k++) resp[i * K + k] /= total;
    }"""

    def expected():
        density = weights * np.exp(log_norm - 0.5 * ((points[:, None] - means) ** 2 / variances).sum(2, dtype=f64))
        return density / density.sum(1, keepdims=True)

    args = [points, means, variances, weights, log_norm, out, i32(n), i32(dims), i32(k)]
    return Case(source, [Launch("e_step", (round_up(n, 128),), (128,), args)], out, expected)


@held_out_case
def permutation_test(rng):
    n, size, treated = 24_576, 64, 28
    data, seeds, out = rng.standard_normal(size, f32), rng.integers(1, 1 << 32, n, u32), np.zeros(n, f32)
    source = """
    #define N 64
    __kernel void shuffled_difference(__global const float *data, __global const uint *seeds, int treated,
                                      __global float *statistic) {
        float sample[N];
        uint x = seeds[get_global_id(0)];
        for (int i = 0; i < N; i++) sample[i] = data[i];
        for (int i = N - 1; i > 0; i--) {
            x ^= x << 13; x ^= x >> 17; x ^= x << 5;
            int j = mul_hi(x, (uint)(i + 1));
            float held = sample[i];
            sample[i] = sample[j];
            sample[j] = held;
        }
        float a = 0, b = 0;
        for (int i = 0; i < N; i++) {
            if (i < treated) a += sample[i];
            else b += sample[i];
        }
        statistic[get_global_id(0)] = a / treated - b / (N - treated);
    }"""

    def expected():
        sample, x, rows = np.tile(data.astype(f64), (n, 1)), seeds.copy(), np.arange(n)
        for i in range(size - 1, 0, -1):
            x ^= x << 13
            x ^= x >> 17
            x ^= x << 5
            j = x.astype(np.int64) * (i + 1) >> 32
            sample[rows, i], sample[rows, j] = sample[rows, j], sample[rows, i]
        return sample[:, :treated].mean(1) - sample[:, treated:].mean(1)

    return Case(source, [Launch("shuffled_difference", (n,), (128,), [data, seeds, i32(treated), out])], out, expected)
