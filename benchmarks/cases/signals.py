"""Signal processing."""

import numpy as np
from case import Case, Launch, Local, case, f32, f64, held_out_case, i32, round_up, u32


@case
def fir_filter(rng):
    n, taps = 400_000, 63
    signal, coefficients = rng.standard_normal(n + taps - 1, f32), np.hamming(taps).astype(f32)
    out = np.zeros(n, f32)
    source = """
    __kernel void fir(__global const float *input, __constant float *coeff, __global float *output, uint num_taps) {
        uint tid = get_global_id(0);
        float sum = 0;
        for (uint i = 0; i < num_taps; i++)
            sum += coeff[i] * input[tid + num_taps - 1 - i];
        output[tid] = sum;
    }"""
    launch = Launch("fir", (n,), (128,), [signal, coefficients, out, u32(taps)])
    return Case(source, [launch], out, lambda: np.convolve(signal.astype(f64), coefficients, "valid"))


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
def mix_and_decimate(rng):
    outputs, factor, count, period = 100_003, 8, 47, 1000
    n = (outputs - 1) * factor + count
    radio, taps = rng.integers(-2048, 2048, (n, 2), np.int16), np.hamming(count).astype(f32)
    mixed, out = np.zeros((n, 2), f32), np.zeros((outputs, 2), f32)
    source = """
    typedef float2 cfloat;
    inline cfloat cmul(cfloat a, cfloat b) { return (cfloat)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
    __kernel void shift(__global const short2 *iq, __global cfloat *out, int cycles, int period, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        float phase = -2.0f * M_PI_F * (i * cycles % period) / period;
        out[i] = cmul(convert_float2(iq[i]) / 2048.0f, (cfloat)(cos(phase), sin(phase)));
    }
    __kernel void decimate(__global const cfloat *in, __constant float *taps, __global cfloat *out,
                           int num_taps, int factor, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        cfloat sum = (cfloat)(0.0f, 0.0f);
        for (int k = 0; k < num_taps; k++) sum += taps[k] * in[i * factor + k];
        out[i] = sum;
    }"""

    def expected():
        shifted = (radio / 2048).view(complex)[:, 0] * np.exp(-2j * np.pi * 137 / period * np.arange(n))
        return sum(tap * shifted[k::factor][:outputs] for k, tap in enumerate(taps))[:, None].view(f64)

    launches = [
        Launch("shift", (round_up(n, 256),), (256,), [radio, mixed, i32(137), i32(period), i32(n)]),
        Launch("decimate", (round_up(outputs, 64),), (64,), [mixed, taps, out, i32(count), i32(factor), i32(outputs)]),
    ]
    return Case(source, launches, out, expected)


@case
def delay_and_sum(rng):
    channels, samples, nx, nz = 64, 2048, 128, 300
    pitch, dx, dz, samples_per_mm = 0.3, 0.15, 0.15, 20.0
    time = np.arange(samples)
    rf = np.sin(time * rng.uniform(0.1, 0.3, (channels, 1)) + rng.uniform(0, 6, (channels, 1))).astype(f32)
    window, out = np.hanning(channels).astype(f32), np.zeros((nz, nx), f32)
    source = """
    __kernel void beamform(__global const float *rf, __constant float *apodisation, __global float *image,
                           int channels, int samples, float pitch, float dx, float dz, float samples_per_mm) {
        int ix = get_global_id(0), iz = get_global_id(1), nx = get_global_size(0);
        float x = (ix - 0.5f * nx) * dx, z = 5.0f + iz * dz;
        float sum = 0.0f;
        for (int ch = 0; ch < channels; ch++) {
            float offset = x - (ch - 0.5f * channels) * pitch;
            float delay = (z + sqrt(offset * offset + z * z)) * samples_per_mm;
            int k = (int)floor(delay);
            if (k >= 0 && k < samples - 1) {
                float frac = delay - k;
                sum += apodisation[ch] * ((1.0f - frac) * rf[ch * samples + k] + frac * rf[ch * samples + k + 1]);
            }
        }
        image[iz * nx + ix] = sum;
    }"""

    def expected():
        x, z, image = (np.arange(nx) - nx / 2) * dx, 5 + np.arange(nz)[:, None] * dz, 0
        for ch in range(channels):
            delay = (z + np.hypot(x - (ch - channels / 2) * pitch, z)) * samples_per_mm
            image = image + window[ch] * np.interp(delay, time, rf[ch], right=0)
        return image

    args = [rf, window, out, i32(channels), i32(samples), f32(pitch), f32(dx), f32(dz), f32(samples_per_mm)]
    return Case(source, [Launch("beamform", (nx, nz), None, args)], out, expected, 1e-3)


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
def direct_dft(rng):
    n = 701
    signal, re, im = rng.standard_normal(n, f32), np.zeros(n, f32), np.zeros(n, f32)
    power = np.zeros(n, f32)
    source = """
    __kernel void dft(__global const float *x, __global float *re, __global float *im, __global float *power, int N) {
        int k = get_global_id(0);
        float sum_re = 0, sum_im = 0;
        for (int n = 0; n < N; n++) {
            float angle = 2 * M_PI_F * k * n / N;
            sum_re += x[n] * cos(angle);
            sum_im -= x[n] * sin(angle);
        }
        re[k] = sum_re;
        im[k] = sum_im;
        power[k] = (sum_re * sum_re + sum_im * sum_im) / N;
    }"""
    launch = Launch("dft", (n,), None, [signal, re, im, power, i32(n)])
    return Case(source, [launch], power, lambda: abs(np.fft.fft(signal)) ** 2 / n, 2e-3)


@case
def fft_radix2(rng):
    bits = 16
    start = rng.standard_normal((1 << bits, 2), f32)
    a, b = start.copy(), np.zeros_like(start)
    source = """
    float2 complex_mul(float2 a, float2 b) {
        return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
    }

    __kernel void fft_pass(__global const float2 *x, __global float2 *y, int p) {
        int i = get_global_id(0);
        int half_n = get_global_size(0);
        int k = i & (p - 1);
        float angle = -M_PI_F * k / p;
        float2 u0 = x[i];
        float2 u1 = complex_mul(x[i + half_n], (float2)(cos(angle), sin(angle)));
        int j = (i << 1) - k;
        y[j] = u0 + u1;
        y[j + p] = u0 - u1;
    }"""

    def expected():
        return np.fft.fft(start @ [1, 1j]).view(f64).reshape(-1, 2)

    launches = [Launch("fft_pass", (len(a) // 2,), None, [*((a, b), (b, a))[s % 2], i32(1 << s)]) for s in range(bits)]
    return Case(source, launches, a, expected, reset=[a])


@case
def stockham_fft_local(rng):
    batch, n = 1500, 256
    signal, out = rng.standard_normal((batch, n, 2), f32), np.zeros((batch, n, 2), f32)
    source = """
    #define N 256
    #define T (N / 4)

    float2 twiddle(float2 a, float angle) {
        float c, s = sincos(angle, &c);
        return (float2)(a.x * c - a.y * s, a.x * s + a.y * c);
    }

    kernel void fft256(global const float2 *in, global float2 *out) {
        local float2 ping[N], pong[N];
        local float2 *x = ping, *y = pong;
        uint t = get_local_id(0), base = get_group_id(0) * N;
        for (uint i = t; i < N; i += T) x[i] = in[base + i];
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint p = 1; p < N; p *= 4) {
            uint k = t & (p - 1), j = (t - k) * 4 + k;
            float angle = -M_PI_F * k / (2 * p);
            float2 u0 = x[t], u1 = twiddle(x[t + T], angle);
            float2 u2 = twiddle(x[t + 2 * T], 2 * angle), u3 = twiddle(x[t + 3 * T], 3 * angle);
            float2 v0 = u0 + u2, v1 = u0 - u2, v2 = u1 + u3, v3 = (u1 - u3).yx * (float2)(1.0f, -1.0f);
            y[j] = v0 + v2;
            y[j + p] = v1 + v3;
            y[j + 2 * p] = v0 - v2;
            y[j + 3 * p] = v1 - v3;
            barrier(CLK_LOCAL_MEM_FENCE);

            local float2 *swap = x;
            x = y;
            y = swap;
        }
        for (uint i = t; i < N; i += T) out[base + i] = x[i];
    }"""

    def expected():
        spectrum = np.fft.fft(signal[..., 0] + 1j * signal[..., 1])
        return np.stack([spectrum.real, spectrum.imag], -1)

    return Case(source, [Launch("fft256", (batch * n // 4,), (n // 4,), [signal, out])], out, expected)


@case
def haar_wavelet(rng):
    signals, n = 1009, 512
    data, out = rng.standard_normal((signals, n), f32), np.zeros((signals, n), f32)
    source = """
    __kernel void haar(__global const float *signals, __global float *coefficients, __local float *work) {
        const size_t t = get_local_id(0);
        const size_t pairs = get_local_size(0);
        const size_t base = get_group_id(0) * 2 * pairs;
        work[t] = signals[base + t];
        work[t + pairs] = signals[base + t + pairs];
        for (size_t active = pairs; active >= 1; active /= 2) {
            float a = 0.0f, b = 0.0f;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (t < active) {
                a = work[2 * t];
                b = work[2 * t + 1];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (t < active) {
                work[t] = (a + b) * M_SQRT1_2_F;
                coefficients[base + active + t] = (a - b) * M_SQRT1_2_F;
            }
        }
        if (t == 0) coefficients[base] = work[0];
    }"""

    def expected():
        smooth, details = data, []
        while smooth.shape[1] > 1:
            even, odd = smooth[:, ::2] / 2**0.5, smooth[:, 1::2] / 2**0.5
            smooth, details = even + odd, [even - odd, *details]
        return np.hstack([smooth, *details])

    return Case(source, [Launch("haar", (signals * n // 2,), (n // 2,), [data, out, Local(n)])], out, expected)


@held_out_case
def lomb_scargle(rng):
    samples, n = 400, 16_384
    times, omegas = np.sort(rng.uniform(0, 30, samples)).astype(f32), np.linspace(0.2, 12, n, dtype=f32)
    flux, out = (np.sin(3.1 * times) + rng.standard_normal(samples)).astype(f32), np.zeros(n, f32)
    source = """
    __kernel void periodogram(__global const float *t, __global const float *y, __global const float *omega,
                              __global float *power, const int samples) {
        const int f = get_global_id(0);
        const float w = omega[f];
        float yc = 0.f, ys = 0.f, cc = 0.f, cs = 0.f;
        for (int j = 0; j < samples; j++) {
            float c, s = sincos(w * t[j], &c);
            yc += y[j] * c;
            ys += y[j] * s;
            cc += c * c;
            cs += c * s;
        }
        const float ss = samples - cc, phase = 0.5f * atan2(2.f * cs, cc - ss);
        const float c = cos(phase), s = sin(phase);
        power[f] = 0.5f * (pown(c * yc + s * ys, 2) / (c * c * cc + 2.f * c * s * cs + s * s * ss) +
                           pown(c * ys - s * yc, 2) / (c * c * ss - 2.f * c * s * cs + s * s * cc));
    }"""

    def expected():
        angle = np.outer(omegas.astype(f64), times)
        angle -= np.angle(np.exp(2j * angle).sum(1, keepdims=True)) / 2
        return sum((wave @ flux) ** 2 / np.square(wave).sum(1) for wave in (np.cos(angle), np.sin(angle))) / 2

    return Case(
        source, [Launch("periodogram", (n,), None, [times, flux, omegas, out, i32(samples)])], out, expected, 1e-4
    )


@case
def full_convolution(rng):
    n, m = 600_000, 31
    signal, taps, out = rng.standard_normal(n, f32), rng.standard_normal(m, f32), np.zeros(n + m - 1, f32)
    source = """
    kernel void convolve(global const float *signal, global const float *taps, global float *out, int n, int m) {
        int i = get_global_id(0);
        if (i >= n + m - 1) return;
        float sum = 0;
        for (int j = max(0, i - n + 1); j <= min(i, m - 1); j++) sum += taps[j] * signal[i - j];
        out[i] = sum;
    }"""
    launch = Launch("convolve", (round_up(out.size, 64),), (64,), [signal, taps, out, i32(n), i32(m)])
    return Case(source, [launch], out, lambda: np.convolve(signal.astype(f64), taps))


@case
def echo_in_a_ring(rng):
    n, delays = 1 << 19, [441, 1_000, 22_050]
    ring, out = rng.standard_normal(n, f32), np.zeros(n, f32)
    source = """
    kernel void echo(global const float *ring, global const uint *state, global float *out) {
        uint i = get_global_id(0), mask = state[0];
        float sum = ring[i], gain = 1;
        for (int k = 1; k <= 3; k++) sum += (gain *= 0.5f) * ring[(i - state[k]) & mask];
        out[i] = sum;
    }"""
    launch = Launch("echo", (n,), None, [ring, np.array([n - 1, *delays], u32), out])
    return Case(
        source, [launch], out, lambda: ring + sum(np.roll(ring, d) / 2 ** (k + 1) for k, d in enumerate(delays))
    )
