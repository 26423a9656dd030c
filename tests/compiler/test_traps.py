"""Valid OpenCL C with one right answer each, in shapes from public bug reports and from what a vectoriser risks."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

i32, u32 = np.int32, np.uint32


def test_conditional_barriers_in_nested_loops(launch):
    out = np.zeros((24, 2), i32)
    source = """
    kernel void k(global int2 *out, int p, int q) {
        global int2 *mine = out + get_global_id(0);
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 2; b++) {
                mine->x += 1;
                if (p) barrier(CLK_GLOBAL_MEM_FENCE);
                if (q) barrier(CLK_GLOBAL_MEM_FENCE);
                mine->y += 10;
            }
        if (p > q) barrier(CLK_GLOBAL_MEM_FENCE);
    }"""
    launch(source, (24,), (12,), out, i32(1), i32(0))
    same(out, [[6, 60]] * 24)


def test_load_stays_before_its_barrier(launch):
    out = np.zeros(70, i32)
    source = """
    kernel void k(global int *out) {
        local int ring[35];
        int l = get_local_id(0);
        ring[l] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        int next = ring[(l + 1) % 35], first = ring[0];
        barrier(CLK_LOCAL_MEM_FENCE);
        ring[l] = next;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = ring[l] * 100 + first;
    }"""
    launch(source, (70,), (35,), out)
    ids = np.arange(70).reshape(2, 35)
    same(out, (np.roll(ids, -1, 1) * 100 + ids[:, :1]).ravel())


def test_exit_never_taken_between_barriers(launch):
    out = np.zeros(32, i32)
    source = """
    kernel void k(global int *out, int live, int poison) {
        int i = get_global_id(0);
        for (int phase = 1; phase <= 2; phase++) {
            if (i < live) { if (i == poison) return; out[i] += phase; }
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
    }"""
    launch(source, (32,), (16,), out, i32(21), i32(-1))
    same(out, [3] * 21 + [0] * 11)


def test_counter_leaves_a_divergent_loop(launch):
    limit, out = np.arange(100, dtype=i32) * 7 % 13, np.zeros(100, i32)
    source = """
    kernel void k(global const int *limit, global int *out) {
        int i = get_global_id(0), n = 0, marked = -1;
        for (;; n++) { if (i == 37 && n == 3) marked = n; if (n >= limit[i]) break; }
        out[i] = n * 10 + marked;
    }"""
    launch(source, (100,), None, limit, out)
    same(out, limit * 10 + np.where(np.arange(100) == 37, 3, -1))


def test_compare_and_swap_loops(launch):
    top = np.zeros(1, i32)
    source = """
    kernel void k(volatile global int *total) {
        volatile local int sum;
        int seen;
        if (get_local_id(0) == 0) sum = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        do seen = sum; while (atomic_cmpxchg(&sum, seen, seen + (int)get_global_id(0)) != seen);
        barrier(CLK_LOCAL_MEM_FENCE);
        do seen = *total; while (atomic_cmpxchg(total, seen, seen + sum) != seen);
    }"""
    launch(source, (400,), (10,), top)
    same(top, [10 * sum(range(400))])


def test_large_private_array_across_barrier(launch):
    out = np.zeros(1024, i32)
    source = """
    kernel void k(global int *out, int n) {
        int i = get_global_id(0), mine[8192], sum = 0;
        for (int j = 0; j < n; j++) mine[(j * 5 + i) % n] = j;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < n; j++) sum += mine[j];
        out[i] = sum + mine[i];
    }"""
    launch(source, (1024,), (512,), out, i32(8192))
    same(out, sum(range(8192)))


def test_structs_by_value(launch):
    pair = np.array((1.5, 2.25), [("a", "f8"), ("b", "f8")])[()]
    mixed = np.array((3, 1 << 40, 7), np.dtype([("c", "i1"), ("l", "i8"), ("s", "i2")], align=True))[()]
    out = np.zeros(40)
    source = """
    typedef struct { double a, b; } Pair;
    typedef struct { char c; long l; short s; } Mixed;
    kernel void k(Pair p, int n, Mixed m, global double *out) {
        m.s += get_global_id(0);
        out[get_global_id(0)] = p.a + p.b + n + m.c + m.l + m.s;
    }"""
    launch(source, (40,), None, pair, i32(100), mixed, out)
    same(out, 113.75 + 2**40 + np.arange(40))


def test_idle_items_neither_divide_nor_load(launch):
    d, table, out = np.arange(64, dtype=i32) % 3, np.arange(4, dtype=i32), np.zeros(64, i32)
    source = """
    kernel void k(global const int *d, global const int *table, global int *out, int zero, int far) {
        int i = get_global_id(0);
        if (d[i]) out[i] = 12 / d[i] + table[d[i] ? d[i] : far];
        if (d[i] > 5) out[i] = table[far] / zero;
    }"""
    launch(source, (64,), None, d, table, out, i32(0), i32(1 << 30))
    same(out, np.array([0, 13, 8])[d])


def test_division_by_zero_is_not_fatal(launch):
    out = np.zeros((16, 2), i32)
    source = """
    kernel void k(global int2 *out, int zero, int lowest) {
        int i = get_global_id(0);
        out[i] = (int2)(i % zero + lowest / (zero - 1), 7);
    }"""
    with pytest.warns(RuntimeWarning):
        launch(source, (16,), None, out, i32(0), i32(-(2**31)))
    same(out[:, 1], 7)


def test_one_buffer_as_two_arguments(launch):
    x = np.arange(300, dtype=i32)
    source = """
    kernel void k(global int *a, global const int *b) {
        int i = get_global_id(0);
        for (int r = 0; r < 4; r++) a[i] += b[i];
    }"""
    launch(source, (300,), None, x, x)
    same(x, np.arange(300) * 16)


def test_narrow_index_wraps_inside_a_vector(launch):
    table, out = np.arange(256, dtype=i32), np.zeros((64, 2), i32)
    source = """
    kernel void k(global const int *table, global int2 *out, uint start) {
        uchar small = get_global_id(0) + 243;
        uint wide = start + (uint)get_global_id(0);
        out[get_global_id(0)] = (int2)(table[small], wide < 100 ? table[wide] : -1);
    }"""
    launch(source, (64,), None, table, out, u32(2**32 - 13))
    i = np.arange(64)
    same(out, np.column_stack([(i + 243) % 256, np.where(i >= 13, i - 13, -1)]))


def test_goto_into_a_loop(launch):
    out = np.zeros(50, i32)
    source = """
    kernel void k(global int *out) {
        int i = get_global_id(0), n = i % 5, v = 0;
        if (i & 1) goto middle;
        while (n > 0) { v += 100; middle: v += 1; n--; }
        out[i] = v;
    }"""
    launch(source, (50,), None, out)
    same(out, [(1 + 101 * max(i % 5 - 1, 0)) if i & 1 else 101 * (i % 5) for i in range(50)])
