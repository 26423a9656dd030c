"""The rewrites that only large or particular launches reach, in every tier."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

from tests.fuzzing.case import Fenced

STRIDED = "for (int i = get_global_id(0); i < n; i += get_global_size(0))"


@pytest.mark.parametrize(("n", "size"), [(1 << 19, 4096), (400_003, 1031), (300_000, 5000)])
def test_a_grid_stride_loop_visits_each_element_once(launch, n, size):
    x, last = np.arange(n, dtype=np.int32), np.zeros(size, np.int32)
    source = f"""kernel void k(global int *x, global int *last, int n) {{
        int seen[2] = {{0, 0}};
        {STRIDED} {{ seen[i & 1] += 1; x[i] += i; }}
        last[get_global_id(0)] = seen[0] + seen[1];
    }}"""
    launch(source, size, None, x, last, n)
    same(x, 2 * np.arange(n))
    same(last, np.bincount(np.arange(n) % size))


def test_a_grid_stride_loop_before_a_reduction(launch):
    x, sums = np.arange(500_009, dtype=np.int32) % 97, np.zeros(16, np.int32)
    source = f"""kernel void k(global const int *x, global int *sums, int n) {{
        local int part[128];
        int l = get_local_id(0), sum = 0;
        {STRIDED} sum += x[i];
        part[l] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int s = 64; s; s >>= 1) {{ if (l < s) part[l] += part[l + s]; barrier(CLK_LOCAL_MEM_FENCE); }}
        if (!l) sums[get_group_id(0)] = part[0];
    }}"""
    launch(source, 2048, 128, x, sums, x.size)
    same(sums, np.bincount(np.arange(x.size) % 2048 // 128, x))


@pytest.mark.parametrize("dtype", ["int", "uint"])
@pytest.mark.parametrize(
    ("name", "combine"),
    [
        ("add", np.add),
        ("sub", np.subtract),
        ("min", np.minimum),
        ("max", np.maximum),
        ("and", np.bitwise_and),
        ("xor", np.bitwise_xor),
    ],
)
def test_threads_that_count_apart_add_up(launch, dtype, name, combine):
    rng = np.random.default_rng(0)
    values, bins = (rng.integers(0, 1 << 32, n).astype(np.int32 if dtype == "int" else np.uint32) for n in (60_001, 8))
    expected = bins.copy()
    combine.at(expected, np.arange(values.size) % 7, values)
    source = f"""kernel void k(global {dtype} *bins, global const {dtype} *values) {{
        atomic_{name}(&bins[get_global_id(0) % 7], values[get_global_id(0)]);
    }}"""
    launch(source, values.size, None, bins, values)
    same(bins, expected)


@pytest.mark.parametrize("start", [0, 1, 4])
def test_a_large_output_is_whole_at_any_alignment(launch, start):
    out = np.full(4_000_010, -1, np.int32)
    launch("kernel void k(global int *out) { out[get_global_id(0)] = get_global_id(0); }", 4_000_003, None, out[start:])
    same(out, np.concatenate([[-1] * start, np.arange(4_000_003), [-1] * (7 - start)]))


@pytest.mark.parametrize(("name", "dtype"), [("uchar", np.uint8), ("float", np.float32), ("double", np.float64)])
def test_a_transposition(launch, name, dtype):
    a, out = (np.arange(67 * 131) % 251).astype(dtype).reshape(67, 131), np.zeros((131, 67), dtype)
    source = f"""kernel void k(global const {name} *a, global {name} *out) {{
        int x = get_global_id(0), y = get_global_id(1);
        out[x * 67 + y] = a[y * 131 + x];
    }}"""
    launch(source, (131, 67), None, a, out)
    same(out, a.T)


@pytest.mark.parametrize("length", [1, 5, 16, 17, 32, 63, 65])
@pytest.mark.parametrize(("name", "dtype"), [("uchar", np.uint8), ("float", np.float32)])
def test_a_small_table(launch, name, dtype, length):
    table = Fenced((np.arange(length) * 3 + 1).astype(dtype), at_end=True).array
    index, out = np.random.default_rng(0).integers(0, length + 3, 300, np.int32), np.zeros(300, dtype)
    source = f"""kernel void k(constant {name} *table, global const int *index, global {name} *out) {{
        out[get_global_id(0)] = table[index[get_global_id(0)]];
    }}"""
    index[:200] %= length
    launch(source, 300, None, table, index, out, bounds="zero")
    same(out, np.append(table, [0, 0, 0])[index])
