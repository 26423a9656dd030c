"""Small kernels whose results the optimiser and the vectoriser could get wrong."""

import numpy as np
import pytest
from fuzzing.case import Fenced
from numpy.testing import assert_array_equal as same

import ndrange as nd


def test_vectors_of_integers_divide(launch):
    a, out = np.arange(-80, 80, dtype=np.int64).reshape(40, 4), np.zeros((40, 4), np.int64)
    source = """kernel void k(global const long4 *a, global long4 *out) {
        long4 v = a[get_global_id(0)];
        out[get_global_id(0)] = v / 7 + 1000 % (v | 1);
    }"""
    launch(source, 40, None, a, out)
    same(out, np.trunc(a / 7) + np.fmod(1000, a | 1))


def test_wide_product_crosses_a_barrier(launch):
    x = np.arange(32, dtype=np.uint64) << np.uint64(58)
    expected = [sum(int(each) * (turn << 40) >> 64 for turn in range(100)) for each in x]
    source = """kernel void k(global ulong *x, int turns) {
        ulong mine = x[get_global_id(0)], sum = 0;
        for (ulong turn = 0; turn < turns; turn++) { barrier(CLK_LOCAL_MEM_FENCE); sum += mul_hi(mine, turn << 40); }
        x[get_global_id(0)] = sum;
    }"""
    launch(source, 32, 32, x, 100)
    same(x, np.array(expected, np.uint64))


COUNTING = """kernel void k(global int *counts, global const int *column, int turns) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0), j = get_global_id(1), sum = 0;
    for (int turn = 0; turn < turns; turn++) sum += column[(turn * 64 + i) % 4096];
    atomic_add(&counts[j * 64 + i], sum == turns);
}"""


@pytest.mark.parametrize("rows", [1, 3, 5, 6])
def test_each_item_runs_once_when_groups_are_not_whole_tiles(launch, rows):
    counts = np.zeros((rows * 40, 64), np.int32)
    launch(COUNTING, (64, rows * 40), (16, rows), counts, np.ones(4096, np.int32), 300)
    same(counts, 1)


def test_each_item_runs_once_when_code_is_replaced_during_a_launch(monkeypatch):
    monkeypatch.delenv("NDRANGE_TIER", raising=False)
    source = COUNTING.replace("get_group_id(0) * get_local_size(0) + get_local_id(0)", "get_global_id(0)")
    counts = np.zeros((1124, 64), np.int32)
    nd.kernel(source)(counts, np.ones(4096, np.int32), 20000, global_size=(64, 1124))
    same(counts, 1)
