"""Pricing and risk."""

import itertools
import math

import numpy as np
from case import Case, Launch, Local, case, f32, f64, held_out_case, i32, round_up, u32, yardstick_case


@yardstick_case
def black_scholes(rng):
    n = 1_000_000
    spot, strike, years = (rng.uniform(lo, hi, n).astype(f32) for lo, hi in [(5, 30), (1, 50), (0.25, 10)])
    out = np.zeros(n, f32)
    source = """
    float normal_cdf(float d) { return 0.5f + 0.5f * erf(d * M_SQRT1_2_F); }
    kernel void price(global const float *spot, global const float *strike, global const float *years,
                      global float *out, float rate, float vol) {
        int i = get_global_id(0);
        float s = spot[i], k = strike[i], t = years[i], spread = vol * sqrt(t);
        float d = (log(s / k) + (rate + 0.5f * vol * vol) * t) / spread;
        out[i] = s * normal_cdf(d) - k * exp(-rate * t) * normal_cdf(d - spread);
    }"""

    def expected():
        s, k, t = (v[::101].astype(f64) for v in (spot, strike, years))
        cdf = np.vectorize(lambda d: 0.5 + 0.5 * math.erf(d / math.sqrt(2)))
        d = (np.log(s / k) + 0.065 * t) / (0.3 * np.sqrt(t))
        return s * cdf(d) - k * np.exp(-0.02 * t) * cdf(d - 0.3 * np.sqrt(t))

    launch = Launch("price", (n,), None, [spot, strike, years, out, f32(0.02), f32(0.3)])
    return Case(source, [launch], out, expected, view=lambda got: got[::101])


@case
def binomial_options(rng):
    options, steps = 256, 254
    spot, strike, years = (rng.uniform(lo, hi, options).astype(f32) for lo, hi in [(20, 40), (15, 45), (0.25, 5)])
    out = np.zeros(options, f32)
    source = """
    #define RISK_FREE 0.02f
    #define VOLATILITY 0.30f

    __kernel void binomial(int steps, __global const float *spot, __global const float *strike,
                           __global const float *years, __global float *price, __local float *value) {
        unsigned int tid = get_local_id(0);
        unsigned int bid = get_group_id(0);
        float dt = years[bid] / steps;
        float vsdt = VOLATILITY * sqrt(dt);
        float growth = exp(RISK_FREE * dt);
        float u = exp(vsdt), d = 1.0f / u;
        float pu = (growth - d) / (u - d);
        float up = pu / growth, down = (1.0f - pu) / growth;

        float profit = spot[bid] * exp(vsdt * (2.0f * tid - steps)) - strike[bid];
        value[tid] = profit > 0.0f ? profit : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int j = steps; j > 0; j--) {
            float v = 0.0f;
            if (tid < j) v = up * value[tid + 1] + down * value[tid];
            barrier(CLK_LOCAL_MEM_FENCE);
            if (tid < j) value[tid] = v;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (tid == 0) price[bid] = value[0];
    }"""

    def expected():
        dt = years.astype(f64) / steps
        u, growth = np.exp(0.3 * np.sqrt(dt)), np.exp(0.02 * dt)
        p = (growth - 1 / u) / (u - 1 / u)
        value = np.maximum(spot * u ** (2.0 * np.arange(steps + 1)[:, None] - steps) - strike, 0)
        for _ in range(steps):
            value = (p * value[1:] + (1 - p) * value[:-1]) / growth
        return value[0]

    args = [i32(steps), spot, strike, years, out, Local(steps + 1)]
    return Case(source, [Launch("binomial", (options * (steps + 1),), (steps + 1,), args)], out, expected, 1e-3)


@case
def asian_option(rng):
    paths, steps = 8192, 50
    seeds, payoff = rng.integers(0, 1 << 32, paths, u32), np.zeros(paths, f32)
    source = """
    float next_float(uint *seed) {
        *seed = *seed * 1664525u + 1013904223u;
        return ((*seed >> 8) + 1) / 16777216.0f;
    }

    float gaussian(uint *seed) {
        float u1 = next_float(seed);
        float u2 = next_float(seed);
        return sqrt(-2.0f * log(u1)) * cos(2.0f * M_PI_F * u2);
    }

    __kernel void asian_call(__global const uint *seeds, __global float *payoff, float spot, float strike,
                             float rate, float sigma, float maturity, int steps) {
        int path = get_global_id(0);
        uint seed = seeds[path];
        float dt = maturity / steps;
        float price = spot, total = 0.0f;
        for (int t = 0; t < steps; t++) {
            price *= exp((rate - 0.5f * sigma * sigma) * dt + sigma * sqrt(dt) * gaussian(&seed));
            total += price;
        }
        payoff[path] = exp(-rate * maturity) * fmax(total / steps - strike, 0.0f);
    }"""

    def expected():
        state, dt = seeds, 1 / steps
        u = np.array([((state := state * u32(1664525) + u32(1013904223)) >> 8) + 1 for _ in range(2 * steps)]) / 2**24
        z = np.sqrt(-2 * np.log(u[::2])) * np.cos(2 * np.pi * u[1::2])
        prices = 100 * np.exp(np.cumsum(0.03 * dt + 0.2 * np.sqrt(dt) * z, 0))
        return np.exp(-0.05) * np.maximum(prices.mean(0) - 95, 0)

    args = [seeds, payoff, *map(f32, (100, 95, 0.05, 0.2, 1)), i32(steps)]
    return Case(source, [Launch("asian_call", (paths,), (64,), args)], payoff, expected, 1e-4)


@case
def implied_volatility_f64(rng):
    n, rate = 30_000, 0.03
    quotes = np.zeros(n, [(name, f64) for name in ("spot", "strike", "years", "price")])
    spot, years, volatility = rng.uniform(50, 150, n), rng.uniform(0.25, 2, n), rng.uniform(0.15, 0.6, n)
    strike, out = spot * rng.uniform(0.85, 1.15, n), np.zeros(n)
    cdf, spread = np.vectorize(lambda x: 0.5 * math.erfc(-x / math.sqrt(2))), volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + rate * years) / spread + spread / 2
    quotes["spot"], quotes["strike"], quotes["years"] = spot, strike, years
    quotes["price"] = spot * cdf(d1) - strike * np.exp(-rate * years) * cdf(d1 - spread)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef struct { double spot, strike, years, price; } Quote;

    double norm_cdf(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }
    double norm_pdf(double x) { return exp(-0.5 * x * x) / sqrt(2.0 * M_PI); }

    __kernel void implied_vol(__global const Quote *quotes, __global double *vol, double r) {
        int i = get_global_id(0);
        Quote q = quotes[i];
        double sigma = 0.5;
        for (int iteration = 0; iteration < 50; iteration++) {
            double d1 = (log(q.spot / q.strike) + (r + 0.5 * sigma * sigma) * q.years) / (sigma * sqrt(q.years));
            double d2 = d1 - sigma * sqrt(q.years);
            double error = q.spot * norm_cdf(d1) - q.strike * exp(-r * q.years) * norm_cdf(d2) - q.price;
            if (fabs(error) < 1e-8) break;
            sigma -= error / (q.spot * norm_pdf(d1) * sqrt(q.years));
        }
        vol[i] = sigma;
    }"""
    return Case(source, [Launch("implied_vol", (n,), None, [quotes, out, f64(rate)])], out, lambda: volatility, 1e-7)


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
def mortgage_cashflows_f64(rng):
    n = 10_007
    loans = np.zeros(n, [("balance", f64), ("rate", f64), ("months", i32), ("age", i32)])
    loans["balance"], loans["rate"] = rng.uniform(5e4, 8e5, n), rng.uniform(0.02, 0.08, n)
    loans["months"], loans["age"] = rng.choice([120, 180, 240, 360], n), rng.integers(0, 60, n)
    discount, values = np.cumprod(1 / (1 + rng.uniform(0.03, 0.05, 360) / 12)), np.zeros(n)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef struct { double balance, rate; int months, age; } Loan;
    __kernel void present_value(__global const Loan *loans, __global const double *discount,
                                __global double *values, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        Loan loan = loans[i];
        double r = loan.rate / 12.0;
        int remaining = loan.months - loan.age;
        double payment = loan.balance * r / (1.0 - pow(1.0 + r, (double)-remaining));
        double value = 0.0;
        for (int m = 0; m < remaining; m++) {
            double prepay_rate = 0.005 * min(loan.age + m + 1, 30) / 30.0;
            loan.balance -= payment - loan.balance * r;
            double prepaid = prepay_rate * loan.balance;
            value += (payment + prepaid) * discount[m];
            loan.balance -= prepaid;
            payment *= 1.0 - prepay_rate;
        }
        values[i] = value;
    }"""

    def expected():
        balance, r, remaining = loans["balance"], loans["rate"] / 12, loans["months"] - loans["age"]
        payment, total = balance * r / (1 - (1 + r) ** -remaining), np.zeros(n)
        for month, factor in enumerate(discount):
            early, balance = 0.005 * np.minimum(loans["age"] + month + 1, 30) / 30, balance * (1 + r) - payment
            total += (month < remaining) * (payment + early * balance) * factor
            balance, payment = balance * (1 - early), payment * (1 - early)
        return total

    launch = Launch("present_value", (round_up(n, 128),), (128,), [loans, discount, values, i32(n)])
    return Case(source, [launch], values, expected, 1e-10)


@case
def max_drawdown(rng):
    assets, days = 3001, 1260
    prices = (100 * np.exp(rng.normal(2e-4, 0.015, (assets, days)).cumsum(1))).astype(f32)
    out = np.zeros((assets, 2), f32)
    source = """
    __kernel void drawdown(__global const float *prices, __global float2 *out, int num_assets, int num_days) {
        int asset = get_global_id(0);
        if (asset >= num_assets) return;
        __global const float *p = &prices[asset * num_days];
        float peak = p[0], worst = 0.0f;
        int peak_day = 0, longest = 0;
        for (int day = 1; day < num_days; day++) {
            if (p[day] >= peak) {
                peak = p[day];
                peak_day = day;
            } else {
                worst = fmax(worst, (peak - p[day]) / peak);
                longest = max(longest, day - peak_day);
            }
        }
        out[asset] = (float2)(worst, longest / 252.0f);
    }"""

    def expected():
        peaks, day = np.maximum.accumulate(prices, 1), np.arange(days)
        under_water = day - np.maximum.accumulate(day * (prices == peaks), 1)
        return np.stack([(1 - prices / peaks).max(1), under_water.max(1) / 252], 1)

    launch = Launch("drawdown", (round_up(assets, 32),), (32,), [prices, out, i32(assets), i32(days)])
    return Case(source, [launch], out, expected)


@case
def value_at_risk(rng):
    scenarios, assets = 100_000, 12
    factor = np.linalg.cholesky(0.0004 * (0.3 + 0.7 * np.eye(assets))).astype(f32)
    holdings, seeds = rng.uniform(1e3, 1e4, assets).astype(f32), rng.integers(1, 2**32, scenarios, u32)
    losses = np.zeros(scenarios, f32)
    source = """
    #define ASSETS 12

    float next_float(uint *state) {
        *state ^= *state << 13;
        *state ^= *state >> 17;
        *state ^= *state << 5;
        return ((*state >> 8) + 1) / 16777216.0f;
    }

    float gaussian(uint *state) {
        float u1 = next_float(state);
        float u2 = next_float(state);
        return sqrt(-2.0f * log(u1)) * cos(2.0f * M_PI_F * u2);
    }

    kernel void simulate(global const uint *seeds, constant float *L, constant float *holdings, global float *loss) {
        size_t s = get_global_id(0);
        uint state = seeds[s];
        float z[ASSETS];
        for (int i = 0; i < ASSETS; i++) z[i] = gaussian(&state);

        float profit = 0.0f;
        for (int i = 0; i < ASSETS; i++) {
            float log_return = 0.0f;
            for (int j = 0; j <= i; j++) log_return += L[i * ASSETS + j] * z[j];
            profit += holdings[i] * (exp(log_return) - 1.0f);
        }
        loss[s] = -profit;
    }"""

    def expected():
        state, draws = seeds.copy(), np.zeros((2 * assets, scenarios))
        for draw in draws:
            state ^= state << 13
            state ^= state >> 17
            state ^= state << 5
            draw[:] = ((state >> 8) + 1) / 2**24
        z = np.sqrt(-2 * np.log(draws[::2])) * np.cos(2 * np.pi * draws[1::2])
        return -np.einsum("i,is->s", holdings, np.expm1(np.einsum("ij,js->is", factor, z)))

    launch = Launch("simulate", (scenarios,), None, [seeds, factor, holdings, losses])
    return Case(source, [launch], losses, expected, 1e-4)


@held_out_case
def crossover_backtest_f64(rng):
    assets, days, side, fee = 8, 1000, 16, 0.001
    prices = 100 * np.exp(rng.normal(0, 0.015, (assets, days)).cumsum(1))
    out = np.zeros((assets, side, side))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    // A grid search over the spans of two moving averages, for each asset.
    __kernel void backtest(__global const double *prices, int days, double fee, __global double *wealth) {
        int i = get_global_id(0), j = get_global_id(1), asset = get_global_id(2);
        __global const double *close = &prices[asset * days];
        double k_fast = 2.0 / (3 + i), k_slow = 2.0 / (21 + 5 * j);
        double fast = close[0], slow = close[0], cash = 1.0, shares = 0.0;
        for (int d = 1; d < days; d++) {
            fast += k_fast * (close[d] - fast);
            slow += k_slow * (close[d] - slow);
            if (shares == 0.0 && fast > slow) {
                shares = cash * (1.0 - fee) / close[d];
                cash = 0.0;
            } else if (shares > 0.0 && fast < slow) {
                cash = shares * close[d] * (1.0 - fee);
                shares = 0.0;
            }
        }
        wealth[(asset * get_global_size(1) + j) * get_global_size(0) + i] = cash + shares * close[days - 1];
    }"""

    def expected():
        (j, i), closes = np.mgrid[:side, :side], prices.T[:, :, None, None]
        fast, slow, wealth, held = closes[0], closes[0], 1, False
        for before, close in itertools.pairwise(closes):
            fast, slow = fast + 2 / (3 + i) * (close - fast), slow + 2 / (21 + 5 * j) * (close - slow)
            wealth = wealth * np.where(held, close / before, 1) * np.where(held != (fast > slow), 1 - fee, 1)
            held = fast > slow
        return wealth

    launch = Launch("backtest", (side, side, assets), None, [prices, i32(days), f64(fee), out])
    return Case(source, [launch], out, expected, 1e-10)
