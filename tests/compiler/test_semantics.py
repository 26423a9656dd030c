"""Small kernels whose results the optimiser and the vectoriser could get wrong."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

import ndrange as nd
from tests.fuzzing.case import Fenced


def test_vectors_of_integers_divide(launch):
    a, out = np.arange(-80, 80, dtype=np.int64).reshape(40, 4), np.zeros((40, 4), np.int64)
    source = """kernel void k(global const long4 *a, global long4 *out) {
        long4 v = a[get_global_id(0)];
        out[get_global_id(0)] = v / 7 + 1000 % (v | 1);
    }"""
    launch(source, 40, None, a, out)
    same(out, np.trunc(a / 7) + np.fmod(1000, a | 1))


@pytest.mark.parametrize(("type_name", "count"), [("uchar", 256), ("ushort", 65536)])
def test_float_out_of_range_still_gives_a_narrow_index(launch, type_name, count):
    x = np.tile(np.array([3, 300, 70000, 1e9, -5, -1e9, 255, 2e9], np.float32), 8)
    table, out = Fenced(np.arange(count, dtype=np.int32), at_end=True).array, np.zeros(64, np.int32)
    source = f"""kernel void k(global const float *x, global const int *table, global int *out) {{
        out[get_global_id(0)] = table[({type_name})x[get_global_id(0)]];
    }}"""
    launch(source, 64, None, x, table, out)
    same(out, x.astype(np.int64) % count)


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_floats_convert_to_integers_alike_at_every_width(launch, real):
    x = np.tile(np.array([2.5, -2.5, 3e9, 5e9, 1e19, -1e30, np.inf, np.nan], real), 5)
    out = np.zeros((40, 4), np.int64)
    source = f"""kernel void k(global const {"float" if real is np.float32 else "double"} *x, global long4 *out) {{
        int i = get_global_id(0);
        out[i] = (long4)((int)x[i], (uint)x[i], (long)x[i], (ulong)x[i]);
    }}"""
    launch(source, 40, None, x, out)
    same(out, np.tile(out[:8], (5, 1)))
    same(out[:8, 0], [2, -2] + [-(2**31)] * 6)
    same(out[:8, 1], [2, 2**32 - 2, int(x[2])] + [2**31] * 5)
    same(out[:8, 2], [int(each) for each in x[:4]] + [-(2**63)] * 4)
    same(out[:8, 3].view(np.uint64), np.array([int(each) % 2**64 for each in x[:5]] + [2**63] * 3, np.uint64))


def test_idle_lanes_stay_within_private_memory(launch):
    out = np.zeros((100, 9), np.int32)
    source = """kernel void k(global int *out, int n) {
        int i = get_local_id(0), j = get_local_id(1), mine[4000];
        ((char *)mine)[n] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int turn = 0; turn < n; turn++) out[i * 9 + j] += mine[turn];
    }"""
    launch(source, (100, 9), (100, 9), out, 40)
    same(out, 1)


def test_zeros_of_either_sign_are_picked_alike_at_every_width(launch):
    x = np.tile(np.array([[0.0, -0.0], [-0.0, 0.0], [np.nan, -1], [1, np.nan]], np.float32), (10, 1))
    out = np.zeros((40, 4), np.float32)
    source = """kernel void k(global const float2 *x, global float4 *out) {
        float2 v = x[get_global_id(0)];
        out[get_global_id(0)] = (float4)(fmin(v.x, v.y), fmax(v.x, v.y), fmin(v.x, 0.0f), fmax(0.0f, v.x));
    }"""
    launch(source, 40, None, x, out)
    expected = np.array([[-0.0, -0.0, 0, 0], [0, 0, 0, 0], [-1, -1, 0, 0], [1, 1, 0, 1]], np.float32)
    same(out.view(np.uint32), np.tile(expected, (10, 1)).view(np.uint32))


@pytest.mark.parametrize("acquire", ["while (atomic_cmpxchg(lock, 0, 1)) {}", "while (atomic_xchg(lock, 1)) {}"])
def test_work_items_take_turns_at_a_lock(launch, acquire):
    cells = np.zeros((3, 2), np.int32)
    source = f"""kernel void k(volatile global int *cells) {{
        volatile global int *lock = cells + get_global_id(0) % 3 * 2;
        {acquire}
        lock[1] += 2;
        atomic_xchg(lock, 0);
    }}"""
    launch(source, 300, None, cells)
    same(cells[:, 1], 200)


def test_overlapping_move(launch):
    x = np.tile(np.arange(8, dtype=np.int32), (20, 1))
    source = """kernel void k(global int *x) {
        int i = get_global_id(0);
        __builtin_memmove(x + 8 * i + i % 2, x + 8 * i + 1 - i % 2, 28);
    }"""
    launch(source, 20, None, x)
    same(x, [[1, 2, 3, 4, 5, 6, 7, 7], [0, 0, 1, 2, 3, 4, 5, 6]] * 10)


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


def test_idle_items_do_not_follow_an_unchecked_pointer(launch):
    x, out = Fenced(np.arange(5, dtype=np.int32), at_end=True).array, np.zeros(64, np.int32)
    source = """kernel void k(global const int *x, global int *out, global const int *wanted, ulong zero) {
        size_t i = get_global_id(0);
        if (wanted[i]) out[i] = ((global const int *)((ulong)x ^ zero))[2 * i];
    }"""
    launch(source, 64, None, x, out, (np.arange(64) < 3).astype(np.int32), 0, bounds="off")
    same(out, [0, 2, 4] + [0] * 61)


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


@pytest.mark.parametrize(("options", "expected"), [("", [64, 65]), ("-cl-denorms-are-zero", [0, 0])])
def test_denormals_are_kept_unless_the_option_says_otherwise(tier, options, expected):
    x = np.array([0, 1], np.int32).view(np.float32)
    nd.kernel("kernel void k(global float *x) { x[get_global_id(0)] += as_float(64); }", options=options)(
        x, global_size=2
    )
    same(x.view(np.int32), expected)
    assert np.float32(1e-40) * np.float32(2) > 0


@pytest.mark.parametrize("shift", [16, 20, 31, 32, 40, 48, 60])
@pytest.mark.parametrize(("dtype", "name"), [(np.int16, "short"), (np.uint16, "ushort")])
def test_high_bits_of_a_long_product_of_shorts(launch, dtype, name, shift):
    a, b = np.random.default_rng(shift).integers(0, 1 << 16, (2, 256)).astype(dtype)
    out = np.zeros(256, dtype)
    source = f"""kernel void k(global const {name} *a, global const {name} *b, global {name} *out) {{
        size_t i = get_global_id(0);
        out[i] = (ulong)((long)a[i] * b[i]) >> {shift};
    }}"""
    launch(source, 256, None, a, b, out)
    same(out, ((a.astype(np.int64) * b).view(np.uint64) >> np.uint64(shift)).astype(dtype))


@pytest.mark.parametrize(("whole", "dtype"), [("uint", np.uint32), ("ulong", np.uint64)])
def test_large_floats_made_of_local_ids_convert_to_unsigned(launch, whole, dtype):
    out, top = np.zeros(64, dtype), 1 << (8 * np.dtype(dtype).itemsize - 1)
    source = f"""kernel void k(global {whole} *out) {{
        out[get_global_id(0)] = ({whole})({top}.0 + 4096.0 * get_local_id(0));
    }}"""
    launch(source, 64, 8, out)
    same(out, dtype(top) + 4096 * (np.arange(64, dtype=dtype) % 8))


def test_gathers_structs_at_an_unsigned_index_near_its_limit(run_python, tier, monkeypatch):
    monkeypatch.setenv("NDRANGE_CPU", "x86-64-v3")  # so that AMD's processors use the instruction too
    run_python('''
        table, out = np.arange(400).reshape(100, 4), np.zeros(32, np.int64)
        nd.kernel("""typedef struct { long a, b, c, d; } Four;
        kernel void k(global const Four *table, global long *out) {
            int i = get_global_id(0);
            for (int j = 0; j < 2; j++)
                if (j <= get_group_id(0)) out[i] += table[max((uint)(i * i * -3), 0xfffffff2u) - 0xffffffe0L + j].c;
        }""")(table.view([(name, np.int64) for name in "abcd"]).ravel(), out, global_size=32, local_size=16)
        i = np.arange(32)
        rows = np.maximum(i * i * -3 % 2**32, 0xFFFFFFF2) - 0xFFFFFFE0
        assert (out == table[rows, 2] + (i >= 16) * table[rows + 1, 2]).all()
    ''')


def test_branch_in_a_loop_that_some_registers_of_lanes_never_enter(launch):
    a, out = np.arange(512, dtype=np.uint32) * 7, np.zeros(128, np.uint32)
    source = """kernel void k(global const uint *a, global uint *out) {
        uint i = get_global_id(1) * 32 + get_global_id(0), h = a[i];
        for (int j = 0; j < (int)(get_local_id(0) / 8 & 3); j++) {
            if ((h & 63) == 53) continue;
            h = h * 31 + a[i + 64 * j] + a[i * 2];
        }
        out[i] = h;
    }"""
    launch(source, (32, 4), (32, 1), a, out)
    i, h = np.arange(128), a[:128]
    for j in range(3):
        h = np.where((j < i % 32 // 8) & (h & 63 != 53), h * 31 + a[i + 64 * j] + a[i * 2], h)
    same(out, h)


@pytest.mark.parametrize("plan", range(1, 8))
def test_an_index_that_wraps_after_two_bits_beside_one_that_may_wrap_after_32(monkeypatch, plan):
    monkeypatch.setenv("NDRANGE_TIER", f"tuned:{plan}")
    table, x = Fenced(np.arange(5, dtype=np.uint8), at_end=True).array, np.arange(600, dtype=np.int32)
    out = np.zeros(300, np.int32)
    nd.kernel("""kernel void k(global const uchar *table, global const int *x, global int *out) {
        int i = get_global_id(0), g = i - 5;
        long l = get_local_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[g] = g < 80 ? x[l * 2 - g + 401] : table[g & 3];
    }""")(table, x, out, global_size=300, local_size=100, offset=5)
    g = np.arange(300)
    assert (out == np.where(g < 80, g % 100 * 2 - g + 401, g & 3)).all()
