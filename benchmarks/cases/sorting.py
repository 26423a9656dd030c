"""Sorting, searching, scans and reductions."""

import numpy as np
from case import Case, Launch, Local, case, f32, f64, held_out_case, i32, round_up, u8, u32, u64, yardstick_case


@yardstick_case
def reduce_tree(rng):
    n, group = 1 << 22, 256
    x, out = rng.random(n, f32), np.zeros(n // group, f32)
    source = """
    kernel void reduce(global const float *x, global float *out, local float *part, int n) {
        int i = get_global_id(0), l = get_local_id(0);
        part[l] = i < n ? x[i] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
            if (l < s) part[l] += part[l + s];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (l == 0) out[get_group_id(0)] = part[0];
    }"""
    launch = Launch("reduce", (n,), (group,), [x, out, Local(group), i32(n)])
    return Case(source, [launch], out, lambda: x.reshape(-1, group).sum(1, f64))


@yardstick_case
def scan_groups(rng):
    n, group = 1 << 21, 256
    x, out = rng.integers(0, 100, n, i32), np.zeros(n, i32)
    source = """
    kernel void scan(global const int *x, global int *out, local int *part) {
        int l = get_local_id(0);
        part[l] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int s = 1; s < get_local_size(0); s *= 2) {
            int left = l >= s ? part[l - s] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            part[l] += left;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[get_global_id(0)] = part[l];
    }"""
    launch = Launch("scan", (n,), (group,), [x, out, Local(group)])
    return Case(source, [launch], out, lambda: x.reshape(-1, group).cumsum(1).ravel(), 0)


@case
def stream_compaction(rng):
    n, size, threshold = 1_000_003, 256, 0.6
    groups = round_up(n, size) // size
    values, out, ranks, totals = rng.random(n, f32), np.zeros(n, f32), np.zeros(n, i32), np.zeros(groups, i32)
    source = """
    #define WG 256
    __kernel void rank_kept(__global const float *in, __global int *ranks, __global int *totals, float limit, int n) {
        __local int sums[2][WG];
        int gid = get_global_id(0), lid = get_local_id(0);
        int keep = gid < n && in[gid] > limit;
        int from = 0;
        sums[from][lid] = keep;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int d = 1; d < WG; d *= 2) {
            if (lid >= d) sums[1 - from][lid] = sums[from][lid] + sums[from][lid - d];
            else sums[1 - from][lid] = sums[from][lid];
            from = 1 - from;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (gid < n) ranks[gid] = sums[from][lid] - keep;
        if (lid == WG - 1) totals[get_group_id(0)] = sums[from][lid];
    }
    __kernel void scan_totals(__global int *totals, int count) {
        int running = 0;
        for (int i = 0; i < count; i++) {
            int t = totals[i];
            totals[i] = running;
            running += t;
        }
    }
    __kernel void scatter(__global const float *in, __global const int *ranks, __global const int *totals,
                          __global float *out, float limit, int n) {
        int gid = get_global_id(0);
        if (gid < n && in[gid] > limit) out[totals[get_group_id(0)] + ranks[gid]] = in[gid];
    }"""

    def expected():
        kept = values[values > f32(threshold)]
        return np.pad(kept, (0, n - len(kept)))

    launches = [
        Launch("rank_kept", (groups * size,), (size,), [values, ranks, totals, f32(threshold), i32(n)]),
        Launch("scan_totals", (1,), (1,), [totals, i32(groups)]),
        Launch("scatter", (groups * size,), (size,), [values, ranks, totals, out, f32(threshold), i32(n)]),
    ]
    return Case(source, launches, out, expected, 0)


@yardstick_case
def histogram_local(rng):
    n = 1 << 22
    data, bins = rng.integers(0, 256, n, u8), np.zeros(256, u32)
    source = """
    kernel void histogram(global const uchar *data, global uint *bins, int n) {
        local uint mine[256];
        mine[get_local_id(0)] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&mine[data[i]]);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&bins[get_local_id(0)], mine[get_local_id(0)]);
    }"""
    launch = Launch("histogram", (256 * 64,), (256,), [data, bins, i32(n)])
    return Case(source, [launch], bins, lambda: np.bincount(data, minlength=256), 0, reset=[bins])


@yardstick_case
def bitonic_sort(rng):
    bits = 16
    start = rng.random(1 << bits, f32)
    keys = start.copy()
    source = """
    kernel void exchange(global float *keys, uint j, uint k) {
        uint i = get_global_id(0), other = i ^ j;
        if (other > i) {
            float a = keys[i], b = keys[other];
            if (((i & k) == 0) == (a > b)) { keys[i] = b; keys[other] = a; }
        }
    }"""
    launches = [
        Launch("exchange", keys.shape, None, [keys, u32(1 << j), u32(1 << k)])
        for k in range(1, bits + 1)
        for j in reversed(range(k))
    ]
    return Case(source, launches, keys, lambda: np.sort(start), 0, reset=[keys])


@case
def sort_tiles(rng):
    tiles, size = 256, 512
    keys, out = rng.integers(0, 1 << 32, (tiles, size), u32), np.zeros((tiles, size), u32)
    source = """
    #define TILE 512

    inline void compare_and_swap(__local uint *a, __local uint *b, uint ascending) {
        if ((*a > *b) == ascending) {
            uint t = *a;
            *a = *b;
            *b = t;
        }
    }

    __kernel __attribute__((reqd_work_group_size(TILE / 2, 1, 1)))
    void sort_tile(__global const uint *src, __global uint *dst) {
        __local uint keys[TILE];
        const uint lid = get_local_id(0);
        src += get_group_id(0) * TILE + lid;
        dst += get_group_id(0) * TILE + lid;
        keys[lid] = src[0];
        keys[lid + TILE / 2] = src[TILE / 2];

        for (uint size = 2; size <= TILE; size <<= 1) {
            uint ascending = (lid & (size / 2)) == 0;
            for (uint stride = size / 2; stride > 0; stride >>= 1) {
                barrier(CLK_LOCAL_MEM_FENCE);
                uint pos = 2 * lid - (lid & (stride - 1));
                compare_and_swap(&keys[pos], &keys[pos + stride], ascending);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        dst[0] = keys[lid];
        dst[TILE / 2] = keys[lid + TILE / 2];
    }"""
    launch = Launch("sort_tile", (keys.size // 2,), (size // 2,), [keys, out])
    return Case(source, [launch], out, lambda: np.sort(keys), 0)


@case
def merge_sort(rng):
    n, passes = 30_011, 15
    start = rng.integers(0, 1 << 32, n, u32)
    a, b = start.copy(), np.zeros(n, u32)
    source = """
    // How many keys of data[first, last) go before `key`.
    uint rank_in(__global const uint *data, uint first, uint last, uint key, bool inclusive) {
        uint lo = first, hi = last;
        while (lo < hi) {
            uint mid = (lo + hi) >> 1;
            uint other = data[mid];
            if (other < key || (inclusive && other == key)) lo = mid + 1;
            else hi = mid;
        }
        return lo - first;
    }

    __kernel void merge_pass(__global const uint *src, __global uint *dst, uint run, uint n) {
        uint i = get_global_id(0);
        if (i >= n) return;
        uint left = i / (2 * run) * (2 * run);
        uint middle = min(left + run, n), right = min(left + 2 * run, n);
        uint key = src[i];
        if (i < middle) dst[i + rank_in(src, middle, right, key, false)] = key;
        else dst[left + (i - middle) + rank_in(src, left, middle, key, true)] = key;
    }"""
    launches = [
        Launch("merge_pass", (round_up(n, 64),), (64,), [*((a, b), (b, a))[s % 2], u32(1 << s), u32(n)])
        for s in range(passes)
    ]
    return Case(source, launches, b, lambda: np.sort(start), 0, reset=[a])


@case
def odd_even_sort(rng):
    rows, n = 503, 128
    data = rng.integers(-(10**6), 10**6, (rows, n), i32)
    source = """
    void order_pair(__local int *a, __local int *b) {
        if (*a > *b) {
            int t = *a;
            *a = *b;
            *b = t;
        }
    }
    __kernel void sort_rows(__global int *data, __local int *row, int n) {
        int t = get_local_id(0);
        __global int *mine = data + get_group_id(0) * n;
        row[2 * t] = mine[2 * t];
        row[2 * t + 1] = mine[2 * t + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int phase = 0; phase < n; phase++) {
            int i = 2 * t + (phase & 1);
            if (i + 1 < n) order_pair(&row[i], &row[i + 1]);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        mine[2 * t] = row[2 * t];
        mine[2 * t + 1] = row[2 * t + 1];
    }"""
    launch = Launch("sort_rows", (rows * n // 2,), (n // 2,), [data, Local(n), i32(n)])
    return Case(source, [launch], data, lambda: np.sort(data), 0, reset=[data])


@case
def rank_sort(rng):
    n, size = 6007, 128
    keys, order = rng.integers(0, 5000, n).astype(f32), np.zeros(n, u32)
    source = """
    __kernel void argsort(__global const float *keys, __global uint *order, __local float *block, uint n) {
        uint i = get_global_id(0), lid = get_local_id(0), size = get_local_size(0);
        float mine = i < n ? keys[i] : 0.0f;
        uint rank = 0;
        for (uint start = 0; start < n; start += size) {
            block[lid] = start + lid < n ? keys[start + lid] : INFINITY;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint k = 0; k < size; k++) {
                float other = block[k];
                if (other < mine || (other == mine && start + k < i)) rank++;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (i < n) order[rank] = i;
    }"""
    launch = Launch("argsort", (round_up(n, size),), (size,), [keys, order, Local(size), u32(n)])
    return Case(source, [launch], order, lambda: keys.argsort(kind="stable"), 0)


@case
def insertion_sort_rows(rng):
    rows, n = 20_000, 24
    start = rng.standard_normal((rows, n), f32)
    data = start.copy()
    source = """
    __kernel void sort_rows(__global float *data, const int length) {
        __global float *row = data + get_global_id(0) * length;
        for (int i = 1; i < length; i++) {
            float value = row[i];
            int j = i - 1;
            while (j >= 0 && row[j] > value) {
                row[j + 1] = row[j];
                j--;
            }
            row[j + 1] = value;
        }
    }"""
    launch = Launch("sort_rows", (rows,), None, [data, i32(n)])
    return Case(source, [launch], data, lambda: np.sort(start), 0, reset=[data])


@case
def counting_sort(rng):
    n, bins = 200_003, 1024
    keys, out = rng.integers(0, bins, n, i32), np.zeros(n, i32)
    counts, offsets = np.zeros(bins, i32), np.zeros(bins, i32)
    source = """
    __kernel void count_keys(__global const int *keys, __global int *counts, int n) {
        int i = get_global_id(0);
        if (i < n) atomic_inc(&counts[keys[i]]);
    }

    // One work-group, with two counts for each work-item.
    __kernel void exclusive_scan(__global const int *in, __global int *out, __local int *temp, int n) {
        int tid = get_local_id(0);
        temp[2 * tid] = in[2 * tid];
        temp[2 * tid + 1] = in[2 * tid + 1];
        for (int stride = 1; stride < n; stride *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int right = (tid + 1) * stride * 2 - 1;
            if (right < n) temp[right] += temp[right - stride];
        }
        if (tid == 0) temp[n - 1] = 0;
        for (int stride = n / 2; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int right = (tid + 1) * stride * 2 - 1;
            if (right < n) {
                int left = temp[right - stride];
                temp[right - stride] = temp[right];
                temp[right] += left;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[2 * tid] = temp[2 * tid];
        out[2 * tid + 1] = temp[2 * tid + 1];
    }

    __kernel void place_keys(__global const int *keys, __global int *offsets, __global int *sorted, int n) {
        int i = get_global_id(0);
        if (i < n) {
            int key = keys[i];
            sorted[atomic_add(&offsets[key], 1)] = key;
        }
    }"""
    grid = (round_up(n, 256),)
    launches = [
        Launch("count_keys", grid, (256,), [keys, counts, i32(n)]),
        Launch("exclusive_scan", (bins // 2,), (bins // 2,), [counts, offsets, Local(bins), i32(bins)]),
        Launch("place_keys", grid, (256,), [keys, offsets, out, i32(n)]),
    ]
    return Case(source, launches, out, lambda: np.sort(keys), 0, reset=[counts])


@case
def radix_split(rng):
    n, group = 1 << 18, 256
    keys, out = rng.integers(0, 1 << 32, n, u32), np.zeros(n, u32)
    source = """
    uint scan_inclusive(uint value, __local uint *sums) {
        uint lid = get_local_id(0);
        sums[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint offset = 1; offset < get_local_size(0); offset <<= 1) {
            uint other = lid >= offset ? sums[lid - offset] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            sums[lid] += other;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        return sums[lid];
    }
    __kernel void sort_blocks(__global const uint *in, __global uint *out, uint first_bit,
                              __local uint *sums, __local uint *moved) {
        uint lid = get_local_id(0), size = get_local_size(0);
        uint key = in[get_global_id(0)];
        for (uint bit = first_bit; bit < first_bit + 4; bit++) {
            uint zero = !((key >> bit) & 1);
            uint before = scan_inclusive(zero, sums) - zero;
            moved[zero ? before : sums[size - 1] + lid - before] = key;
            barrier(CLK_LOCAL_MEM_FENCE);
            key = moved[lid];
        }
        out[get_global_id(0)] = key;
    }"""

    def expected():
        blocks = keys.reshape(-1, group)
        return np.take_along_axis(blocks, np.argsort(blocks >> 8 & 15, 1, kind="stable"), 1).ravel()

    launch = Launch("sort_blocks", (n,), (group,), [keys, out, u32(8), Local(group), Local(group)])
    return Case(source, [launch], out, expected, 0)


@case
def bucket_keys(rng):
    groups, group, each, buckets = 128, 256, 24, 64
    n = groups * group * each
    keys, out = rng.integers(0, 1 << 32, n, u32), np.zeros(n, u32)
    counts = np.zeros((buckets, groups), u32)
    source = """
    #define BUCKETS 64
    #define DIGIT(key) (((key) >> shift) & (BUCKETS - 1))

    __kernel void count_digits(__global const uint *keys, __global uint *counts, uint each, uint shift) {
        __local uint histogram[BUCKETS];
        size_t lid = get_local_id(0), first = get_group_id(0) * get_local_size(0) * each;
        if (lid < BUCKETS) histogram[lid] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < each; i++) atomic_inc(&histogram[DIGIT(keys[first + i * get_local_size(0) + lid])]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < BUCKETS) counts[lid * get_num_groups(0) + get_group_id(0)] = histogram[lid];
    }

    __kernel void scan_counts(__global uint *counts, uint groups) {
        __local uint totals[BUCKETS];
        uint bucket = get_local_id(0), sum = 0;
        for (uint g = 0; g < groups; g++) sum += counts[bucket * groups + g];
        totals[bucket] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum = 0;
        for (uint b = 0; b < bucket; b++) sum += totals[b];
        for (uint g = 0; g < groups; g++) {
            uint count = counts[bucket * groups + g];
            counts[bucket * groups + g] = sum;
            sum += count;
        }
    }

    __kernel void scatter(__global const uint *keys, __global const uint *counts, __global uint *out, uint each,
                          uint shift) {
        __local uint next[BUCKETS];
        size_t lid = get_local_id(0), first = get_group_id(0) * get_local_size(0) * each;
        if (lid < BUCKETS) next[lid] = counts[lid * get_num_groups(0) + get_group_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < each; i++) {
            uint key = keys[first + i * get_local_size(0) + lid];
            out[atomic_inc(&next[DIGIT(key)])] = key;
        }
    }"""
    size, shift = ((groups * group,), (group,)), 26
    launches = [
        Launch("count_digits", *size, [keys, counts, u32(each), u32(shift)]),
        Launch("scan_counts", (buckets,), (buckets,), [counts, u32(groups)]),
        Launch("scatter", *size, [keys, counts, out, u32(each), u32(shift)]),
    ]

    def in_any_order_within_buckets(got):
        return np.array([got >> shift, np.sort(got)])

    def expected():
        return in_any_order_within_buckets(np.sort(keys))

    return Case(source, launches, out, expected, 0, in_any_order_within_buckets)


@case
def top_k_by_argmax(rng):
    rows, cols, k = 500, 1500, 5
    start = rng.standard_normal((rows, cols), f32)
    scores, out = start.copy(), np.zeros((rows, k), i32)
    source = """
    #define WG 64

    // A work-group finds its row's maximum and strikes it out, k times.
    __kernel void top_k(__global float *scores, __global int *top, int cols, int k) {
        __local float values[WG];
        __local int indices[WG];
        int row = get_group_id(0), lid = get_local_id(0);

        for (int rank = 0; rank < k; rank++) {
            float best = -INFINITY;
            int best_index = 0;
            for (int c = lid; c < cols; c += WG) {
                float v = scores[row * cols + c];
                if (v > best) { best = v; best_index = c; }
            }
            values[lid] = best;
            indices[lid] = best_index;
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            for (int s = WG / 2; s > 0; s >>= 1) {
                if (lid < s && values[lid + s] > values[lid]) {
                    values[lid] = values[lid + s];
                    indices[lid] = indices[lid + s];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            if (lid == 0) {
                top[row * k + rank] = indices[0];
                scores[row * cols + indices[0]] = -INFINITY;
            }
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
    }"""

    def chosen(got):  # compare the scores, since ties may fall either way
        return np.take_along_axis(start, got, 1)

    launch = Launch("top_k", (rows * 64,), (64,), [scores, out, i32(cols), i32(k)])
    return Case(source, [launch], out, lambda: np.sort(start)[:, : -k - 1 : -1], 0, chosen, [scores])


@yardstick_case
def binary_search(rng):
    table, queries = np.sort(rng.random(100_000, f32)), rng.random(400_000, f32)
    out = np.zeros(queries.size, i32)
    source = """
    kernel void search(global const float *table, global const float *queries, global int *out, int n) {
        float q = queries[get_global_id(0)];
        int lo = 0, hi = n;
        while (lo < hi) {
            int mid = (lo + hi) / 2;
            if (table[mid] < q) lo = mid + 1; else hi = mid;
        }
        out[get_global_id(0)] = lo;
    }"""
    launch = Launch("search", queries.shape, None, [table, queries, out, i32(table.size)])
    return Case(source, [launch], out, lambda: np.searchsorted(table, queries), 0)


@held_out_case
def group_by_totals(rng):
    n, groups, size, kinds, cutoff = 3_000_000, 64, 64, 6, 2200
    day, kind = rng.integers(0, 2500, n, np.int16), rng.integers(0, kinds, n, u8)
    cents, discount = rng.integers(100, 10_000_000, n, i32), rng.integers(0, 11, n, u8)
    out = np.zeros((groups, kinds), np.int64)
    source = """
    #define KINDS 6
    // SELECT kind, SUM(cents * (100 - discount)) WHERE day <= cutoff GROUP BY kind
    __kernel void totals(__global const short *day, __global const uchar *kind, __global const int *cents,
                         __global const uchar *discount, ulong rows, short cutoff, __global long *partial,
                         __local long *scratch) {
        const size_t lid = get_local_id(0), size = get_local_size(0);
        const size_t chunk = (rows + get_num_groups(0) - 1) / get_num_groups(0);
        const size_t begin = get_group_id(0) * chunk, end = min((ulong)(begin + chunk), rows);
        long sums[KINDS] = {0};
        for (size_t r = begin + lid; r < end; r += size) {
            if (day[r] > cutoff) continue;
            sums[kind[r]] += (long)cents[r] * (100 - discount[r]);
        }
        for (int k = 0; k < KINDS; k++) scratch[k * size + lid] = sums[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < KINDS) {
            long total = 0;
            for (size_t i = 0; i < size; i++) total += scratch[lid * size + i];
            partial[get_group_id(0) * KINDS + lid] = total;
        }
    }"""

    def expected():
        return np.bincount(kind, cents * (100.0 - discount) * (day <= cutoff))

    args = [day, kind, cents, discount, u64(n), np.int16(cutoff), out, Local(kinds * size, 8)]
    return Case(source, [Launch("totals", (groups * size,), (size,), args)], out, expected, 0, lambda got: got.sum(0))
