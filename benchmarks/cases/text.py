"""Strings, sequences and codecs."""

import base64

import numpy as np
from case import Case, Launch, case, f32, held_out_case, i32, round_up, u8, u32


@case
def find_pattern(rng):
    n = 3_000_017
    text, pattern = rng.choice(np.frombuffer(b"ACGT", u8), n), np.frombuffer(b"GATTACA", u8)
    found, count = np.zeros(4096, u32), np.zeros(1, u32)
    source = """
    __kernel void search(__global const uchar *text, const uint length, __constant uchar *pattern,
                         const uint pattern_length, __global uint *found, volatile __global uint *count) {
        for (uint pos = get_global_id(0); pos + pattern_length <= length; pos += get_global_size(0)) {
            bool match = true;
            for (uint j = 0; j < pattern_length; j++) {
                if (text[pos + j] != pattern[j]) {
                    match = false;
                    break;
                }
            }
            if (match) found[atomic_inc(count)] = pos;
        }
    }"""

    def expected():
        (at,) = np.all([text[j : n - pattern.size + 1 + j] == letter for j, letter in enumerate(pattern)], 0).nonzero()
        return np.pad(at, (found.size - at.size, 0))

    launch = Launch("search", (65536,), (256,), [text, u32(n), pattern, u32(pattern.size), found, count])
    return Case(source, [launch], found, expected, 0, np.sort, [count])


@case
def edit_distances(rng):
    n, longest = 20_011, 24
    words, lengths = rng.integers(97, 103, (n, longest), u8), rng.integers(8, longest + 1, n, i32)
    query, out = rng.integers(97, 103, 19, u8), np.zeros(n, i32)
    source = """
    #define MAX_LEN 24
    __kernel void levenshtein(__global const char *words, __global const int *lengths, __constant char *query,
                              int query_len, __global int *distance, int count) {
        int id = get_global_id(0);
        if (id >= count) return;
        __global const char *word = words + id * MAX_LEN;
        int row[MAX_LEN + 1];
        for (int j = 0; j <= query_len; j++) row[j] = j;
        for (int i = 1; i <= lengths[id]; i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= query_len; j++) {
                int above = row[j];
                int cost = word[i - 1] == query[j - 1] ? 0 : 1;
                row[j] = min(min(above + 1, row[j - 1] + 1), diagonal + cost);
                diagonal = above;
            }
        }
        distance[id] = row[query_len];
    }"""

    def expected():
        table = np.zeros((longest + 1, len(query) + 1, n), np.int8)
        table += np.add.outer(range(longest + 1), range(len(query) + 1)).astype(np.int8)[..., None]
        for i, j in np.ndindex(longest, len(query)):
            gap = np.minimum(table[i, j + 1], table[i + 1, j]) + 1
            table[i + 1, j + 1] = np.minimum(gap, table[i, j] + (words[:, i] != query[j]))
        return table[lengths, -1, np.arange(n)]

    launch = Launch(
        "levenshtein",
        (round_up(n, 64),),
        (64,),
        [words.view(np.int8), lengths, query.view(np.int8), i32(len(query)), out, i32(n)],
    )
    return Case(source, [launch], out, expected, 0)


@case
def base64_encode(rng):
    n = 2_000_003
    data, out = rng.integers(0, 256, 3 * n, u8), np.zeros(4 * n, np.int8)
    source = """
    __constant char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    __kernel void encode(__global const uchar *in, __global char *out, const unsigned int triples) {
        size_t id = get_global_id(0);
        if (id >= triples) return;
        uint bits = (in[3 * id] << 16) | (in[3 * id + 1] << 8) | in[3 * id + 2];
        out[4 * id + 0] = alphabet[(bits >> 18) & 63];
        out[4 * id + 1] = alphabet[(bits >> 12) & 63];
        out[4 * id + 2] = alphabet[(bits >> 6) & 63];
        out[4 * id + 3] = alphabet[bits & 63];
    }"""
    launch = Launch("encode", (round_up(n, 128),), (128,), [data, out, u32(n)])
    return Case(source, [launch], out, lambda: np.frombuffer(base64.b64encode(data), u8), 0)


@case
def run_length_decode(rng):
    runs = 400_009
    counts, symbols = rng.geometric(1 / 12, runs).astype(u32), rng.integers(0, 256, runs, u8)
    offsets, out = (counts.cumsum() - counts).astype(u32), np.zeros(int(counts.sum()), u8)
    source = """
    kernel void decode(global const uchar *symbols, global const uint *counts, global const uint *offsets,
                       global uchar *out, const uint runs) {
        uint run = get_global_id(0);
        if (run >= runs) return;
        uint start = offsets[run];
        for (uint k = 0; k < counts[run]; k++)
            out[start + k] = symbols[run];
    }"""
    launch = Launch("decode", (round_up(runs, 128),), (128,), [symbols, counts, offsets, out, u32(runs)])
    return Case(source, [launch], out, lambda: np.repeat(symbols, counts), 0)


@held_out_case
def count_kmers(rng):
    reads, length, k = 4096, 150, 9
    codes = rng.choice(5, (reads, length), p=[0.29, 0.205, 0.205, 0.29, 0.01])
    bases, counts = np.frombuffer(b"ACGTN", u8)[codes], np.zeros(4**k, u32)
    source = """
    __kernel void count(__global const uchar *reads, int length, int k, __global uint *counts) {
        __global const uchar *sequence = reads + get_global_id(0) * length;
        const uint mask = (1u << 2 * k) - 1;
        uint forward = 0, reverse = 0;
        int valid = 0;
        for (int i = 0; i < length; i++) {
            uint code;
            switch (sequence[i]) {
            case 'A': code = 0; break;
            case 'C': code = 1; break;
            case 'G': code = 2; break;
            case 'T': code = 3; break;
            default: valid = 0; continue;
            }
            forward = (forward << 2 | code) & mask;
            reverse = reverse >> 2 | (3 - code) << 2 * (k - 1);
            if (++valid >= k) atomic_inc(counts + min(forward, reverse));
        }
    }"""

    def expected():
        windows = np.lib.stride_tricks.sliding_window_view(codes, k, 1)
        windows, places = windows[(windows < 4).all(2)], 4 ** np.arange(k)
        return np.bincount(np.minimum(windows @ places[::-1], (3 - windows) @ places), minlength=4**k)

    launch = Launch("count", (reads,), (64,), [bases, i32(length), i32(k), counts])
    return Case(source, [launch], counts, expected, 0, reset=[counts])


@held_out_case
def parse_decimals(rng):
    n = 150_000
    values, places = rng.standard_normal(n) * 10.0 ** rng.integers(0, 5, n), rng.integers(0, 5, n)
    fields = [f"{value:.{digits}f}," for value, digits in zip(values, places, strict=True)]
    text = np.frombuffer("".join(fields).encode(), np.int8).copy()
    starts, out = np.cumsum([0, *map(len, fields[:-1])]).astype(i32), np.zeros(n, f32)
    source = """
    bool is_digit(char c) { return c >= '0' && c <= '9'; }

    kernel void parse(global const char *csv, global const int *starts, global float *column, int fields) {
        int f = get_global_id(0);
        if (f >= fields) return;
        global const char *p = csv + starts[f];
        float sign = 1.0f, scale = 1.0f;
        if (*p == '-') { sign = -1.0f; p++; }
        long digits = 0;
        while (is_digit(*p)) digits = digits * 10 + (*p++ - '0');
        if (*p == '.')
            for (p++; is_digit(*p); p++) {
                digits = digits * 10 + (*p - '0');
                scale *= 10.0f;
            }
        column[f] = *p == ',' ? sign * digits / scale : NAN;
    }"""
    launch = Launch("parse", (round_up(n, 256),), (256,), [text, starts, out, i32(n)])
    return Case(source, [launch], out, lambda: [float(field[:-1]) for field in fields], 1e-6)
