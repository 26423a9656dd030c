"""Kernels of the shapes that tuned code rewrites, with their right answers."""

import mmap

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

import ndrange as nd
from tests.fuzzing.case import Fenced

FLAT_PRODUCT = """kernel void k(global const int *a, global int *out, int n) {
    int i = get_global_id(0), row = i / n, column = i % n, sum = 0;
    for (int j = 0; j < n; j++) sum += a[row % n * n + j] * a[j * n + column];
    out[i] = sum;
}"""


def numbers(*shape, below=100, dtype=np.int32):
    return Fenced(np.random.default_rng(0).integers(0, below, shape).astype(dtype), at_end=True).array


@pytest.mark.parametrize(("n", "size"), [(37, 37 * 37), (37, 1000), (16, 250), (5, 25)])
def test_a_flattened_range_may_end_within_a_row(launch, n, size):
    a, out = numbers(n, n), numbers(size)
    launch(FLAT_PRODUCT, size, None, a, out, n)
    same(out, (a @ a).ravel()[:size])


def test_a_fault_in_a_flattened_range_names_the_work_item(launch):
    with pytest.raises(nd.KernelError) as caught:
        launch(FLAT_PRODUCT, 37 * 37, None, numbers(37, 37), numbers(1000), 37)
    assert (caught.value.work_item, caught.value.index) == ((1000,), 1000)


def test_explain_tells_of_rows(monkeypatch):
    monkeypatch.setenv("NDRANGE_TIER", "tuned:1")
    kernel, arguments = nd.kernel(FLAT_PRODUCT), (numbers(37, 37), numbers(37 * 37), 37)
    kernel(*arguments, global_size=37 * 37)
    assert "in rows of 37" in repr(kernel.explain(*arguments, global_size=37 * 37))


@pytest.mark.parametrize("local", [1, 3, 8])
def test_tiny_groups_keep_their_ids(launch, local):
    out = numbers(120, 2)
    source = "kernel void k(global int2 *out) { out[get_global_id(0)] = (int2)(get_group_id(0), get_local_id(0)); }"
    launch(source, 120, local, out)
    same(out.T, np.divmod(np.arange(120), local))


def test_loops_with_clamped_ends(launch):
    x, taps, out = numbers(500), numbers(21), numbers(520)
    source = """kernel void k(global const int *x, global const int *taps, global int *out, int n, int m) {
        int i = get_global_id(0), sum = 0;
        for (int j = max(0, i - n + 1); j <= min(i, m - 1); j++) sum += taps[j] * x[i - j];
        out[i] = sum;
    }"""
    launch(source, 520, None, x, taps, out, 500, 21)
    same(out, np.convolve(x, taps))


def test_the_last_stretch_of_bytes_may_be_short(launch):
    text, out = numbers(3001, dtype=np.uint8), numbers(131)
    source = """kernel void k(global const uchar *text, global int *out, int n) {
        int first = get_global_id(0) * 23, sum = 0;
        for (int i = first; i < min(first + 23, n); i++) sum += text[i];
        out[get_global_id(0)] = sum;
    }"""
    launch(source, 131, None, text, out, 3001)
    same(out, np.add.reduceat(text.astype(int), np.arange(0, 3001, 23)))


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ("abs(i - 3)", lambda i: abs(i - 3)),
        ("i < 3 ? 2 - i : i - 3", lambda i: np.where(i < 3, 2 - i, i - 3)),
        ("max(i - 2, 0)", lambda i: np.maximum(i - 2, 0)),
        ("min(i, 5)", lambda i: np.minimum(i, 5)),
    ],
)
def test_borders_after_a_store(launch, index, expected):
    a, out = numbers(700), numbers(2, 700)
    source = f"""kernel void k(global const int *a, global int *out) {{
        int i = get_global_id(0);
        out[i] = a[i];
        if (i > 0) out[700 + i] = a[{index}];
    }}"""
    launch(source, 700, None, a, out)
    same(out[1, 1:], a[expected(np.arange(1, 700))])


def test_a_store_is_not_moved_past_a_read_of_it(launch):
    a, out, seen = numbers(200), numbers(200), numbers(200)
    source = """kernel void k(global const int *a, global int *out, global int *seen) {
        int i = get_global_id(0);
        if (a[i] < 30) { out[i] = 1; seen[i] = out[i + a[i] / 100]; }
        else if (a[i] < 60) { seen[i] = 7; out[i] = 2; }
        else { out[i] = 3; seen[i] = 8; }
    }"""
    launch(source, 200, None, a, out, seen)
    same(out, np.select([a < 30, a < 60], [1, 2], 3))
    same(seen, np.select([a < 30, a < 60], [1, 7], 8))


@pytest.mark.parametrize(
    "formula", ["(x * 128 + y) / 3", "(x * 129 + y * 128) >> 3", "(x * 200 + y * 200) >> 3", "(x - y * 129) >> 1"]
)
def test_sums_of_bytes_at_the_limits_of_16_bits(launch, formula):
    x, y = np.indices((256, 256), np.uint8).reshape(2, -1)
    out = numbers(65536)
    source = f"""kernel void k(global const uchar *a, global const uchar *b, global int *out) {{
        int i = get_global_id(0), x = a[i], y = b[i];
        out[i] = {formula};
    }}"""
    launch(source, 65536, None, x, y, out)
    same(out, eval(formula.replace("/", "//"), {"x": x.astype(int), "y": y.astype(int)}))


@pytest.mark.parametrize("count", [17, 100, 256])
def test_tables_of_bytes(launch, count):
    table = numbers(count, below=256, dtype=np.uint8)
    picks, out = numbers(999, below=count, dtype=np.uint8), numbers(999, dtype=np.uint8)
    source = """kernel void k(global const uchar *table, global const uchar *picks, global uchar *out) {
        out[get_global_id(0)] = table[picks[get_global_id(0)]];
    }"""
    launch(source, 999, None, table, picks, out)
    same(out, table[picks])


@pytest.mark.parametrize("dtype", [np.uint32, np.int32])
def test_one_divisor_for_all_lanes_is_exact(launch, dtype):
    top = np.iinfo(dtype).max
    divisors = np.array([1, 3, 7, 49, 65537, top - 1, top], dtype)
    a = np.concatenate([top - np.arange(50), np.arange(50) * 49, top // 65537 * 65537 - np.arange(4)]).astype(dtype)
    out, name = np.zeros((7, a.size), dtype), "uint" if dtype is np.uint32 else "int"
    source = f"""kernel void k(global const {name} *a, global const {name} *divisors, global {name} *out) {{
        size_t x = get_global_id(0), y = get_global_id(1);
        out[y * get_global_size(0) + x] = a[x] / divisors[y];
    }}"""
    launch(source, (a.size, 7), None, a, divisors, out)
    same(out, a // divisors[:, None])


def test_a_tile_filled_by_quotient_and_remainder(launch):
    a, out = numbers(20, 20), numbers(16, 16)
    source = """kernel void k(global const int *a, global int *out) {
        local int tile[20][20];
        int x = get_local_id(0), y = get_local_id(1);
        for (int i = 16 * y + x; i < 400; i += 256) tile[i / 20][i % 20] = a[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[16 * y + x] = tile[y + 4][x + 3];
    }"""
    launch(source, (16, 16), (16, 16), a, out)
    same(out, a[4:, 3:19])


def test_an_index_that_overflows_in_a_loop_is_still_checked(launch):
    a, out = numbers(64), numbers(40)
    source = """kernel void k(global const int *a, global int *out, global const int *starts) {
        int start = starts[get_global_id(0)], sum = 0;
        global const int *p = a - (long)start;
        for (uint j = 0; j < out[0] + 50; j++) sum += p[(int)(start + j)];
        out[get_global_id(0)] = sum;
    }"""
    out[:] = 0
    with pytest.raises(nd.KernelError, match="reads"):
        launch(source, 1, None, a, out, np.full(1, 2**31 - 20, np.int32))


@pytest.mark.parametrize("local", [1, 8, 64])
@pytest.mark.parametrize("look", ["atomic_add(done + group - 1, 0)", "done[group - 1]"])
def test_a_group_may_wait_for_the_one_before(launch, local, look):
    done = np.zeros(64, np.int32)
    source = f"""kernel void k(volatile global int *done) {{
        int group = get_group_id(0), before = 0;
        if (get_local_id(0)) return;
        while (group && !(before = {look}));
        atomic_xchg(done + group, before + 1);
    }}"""
    launch(source, 64 * local, local, done)
    same(done, np.arange(1, 65))


def test_pairs_in_local_memory_are_swapped_only_where_they_should_be(launch):
    rows = numbers(5, 128)
    expected = np.sort(rows)
    source = """kernel void k(global int *rows) {
        local int row[128];
        int t = get_local_id(0);
        vstore2(vload2(get_global_id(0), rows), t, row);
        for (int phase = 0; phase < 128; phase++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int i = 2 * t + phase % 2;
            if (i + 1 < 128 && row[i] > row[i + 1]) vstore2(vload2(0, row + i).yx, 0, row + i);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        vstore2(vload2(t, row), get_global_id(0), rows);
    }"""
    launch(source, 5 * 64, 64, rows)
    same(rows, expected)


def test_an_atomic_far_into_a_huge_buffer(launch):
    huge = np.frombuffer(mmap.mmap(-1, 2**31 + 4096), np.uint8)
    source = """kernel void k(global uchar *bytes, global const uint *places) {
        atomic_inc((global int *)(bytes + places[get_global_id(0)]));
    }"""
    launch(source, 64, None, huge, 2**31 + 4 * np.arange(64, dtype=np.uint32))
    same(huge[2**31 :].view(np.int32), np.arange(1024) < 64)


def test_a_volatile_read_stays_in_its_loop():
    kernel = nd.kernel("""kernel void k(volatile global int *counter, global int *changes) {
        int last = *counter;
        for (int j = 0; j < 4000; j++) { int now = *counter; *changes += now != last; last = now; }
    }""")
    assert "fence" in kernel.explain(numbers(1), numbers(1), global_size=1).ir


def test_a_group_may_wait_for_all_before_it(launch):
    done = np.zeros(64, np.int32)
    source = """kernel void k(volatile global int *done) {
        int group = get_group_id(0), j = 0;
        if (get_local_id(0)) return;
        while (j < group) j += done[j];
        done[group] = 1;
    }"""
    launch(source, 512, 8, done)
    same(done, 1)


@pytest.mark.parametrize("index", ["min(i, 7) + 1000000L", "min(i >> 8, 1) - 1"])
def test_a_store_far_outside_a_private_array_is_not_dropped(launch, index):
    source = f"""kernel void k(global int *out) {{
        int i = get_global_id(0), own[4] = {{i, i, i, i}};
        own[{index}] = 5;
        out[i] = own[1];
    }}"""
    with pytest.raises(nd.KernelError, match="writes own"):
        launch(source, 100, None, numbers(100))
