"""Values that no register holds as they are: pairs, structs, and integers of odd widths."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

import ndrange as nd
from tests.fuzzing.case import Fenced


def test_hash_table_insert(launch):
    source = """kernel void k(global int *keys, global int *values) {
        int key = get_global_id(0) % 50 + 1;
        for (int slot = key * 7 & 3;; slot = (slot + 1) % 64) {
            int found = atomic_cmpxchg(keys + slot, 0, key);
            if (found == 0) values[slot] = 2 * key;
            if (found == 0 || found == key) return;
        }
    }"""
    keys, values = np.zeros(64, np.int32), np.zeros(64, np.int32)
    launch(source, 512, None, keys, values)
    same(np.sort(keys[keys > 0]), np.arange(1, 51))
    same(values, 2 * keys)


def test_pairs_from_both_arms_of_a_branch(launch):
    source = """kernel void k(global int *x, global long2 *out) {
        int i = get_global_id(0), r;
        bool overflows = i & 1 ? __builtin_add_overflow(i << 25, 1 << 30, &r) : __builtin_mul_overflow(i, 1 << 26, &r);
        int found = i & 2 ? atomic_cmpxchg(x + i, 0, 5) : atomic_cmpxchg(x + i, 1, 7);
        out[i] = (long2)(r * 2L + overflows, found);
    }"""
    i = np.arange(60)
    x, out = (i % 3).astype(np.int32), np.zeros((60, 2), np.int64)
    launch(source, 60, None, x, out)
    exact = np.where(i & 1, (i << 25) + (1 << 30), i << 26)
    same(out.T, [exact.astype(np.int32).astype(np.int64) * 2 + (exact >= 2**31), i % 3])
    same(x, np.where(i % 3 == np.where(i & 2, 0, 1), np.where(i & 2, 5, 7), i % 3))


def test_pointers_are_compared_and_swapped(launch):
    source = """kernel void k(global ulong *head, global int *x) {
        global int *mine = x + get_global_id(0), *was = 0;
        if (__atomic_compare_exchange_n((global int *global *)head, &was, mine, false, 5, 5))
            was = mine;
        atomic_inc(was);
    }"""
    x = np.zeros(40, np.int32)
    launch(source, 40, None, np.zeros(1, np.uint64), x)
    assert x.max() == x.sum() == 40


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize("width", [3, 5, 6, 7, 9, 11, 15])
def test_moves_of_odd_widths_touch_only_their_bytes(launch, width, debug):
    source = f"""kernel void k(global uchar *bytes) {{
        {"uint" if width < 4 else "ulong" if width < 8 else "unsigned long long"} v = 0;
        __builtin_memcpy(&v, bytes + {width} * get_global_id(0), {width});
        v = v * 3 + 5;
        __builtin_memcpy(bytes + {width} * get_global_id(0), &v, {width});
    }}"""
    before = np.random.default_rng(width).integers(0, 256, (37, width), np.uint8)
    data = Fenced(before, at_end=True).array
    launch(source, 37, None, data, debug=debug)
    expected = [(int.from_bytes(row, "little") * 3 + 5) % 256**width for row in before]
    assert [int.from_bytes(row, "little") for row in data] == expected


def test_bit_fields_of_odd_widths(tier):
    source = """struct __attribute__((packed)) Node { unsigned long child : 24; char kind; long cost : 40; char end; };
    __global__ void k(unsigned char *bytes) { Node &n = ((Node *)bytes)[threadIdx.x]; n.child += 513; n.cost -= 2; }"""
    data = np.ones((21, 10), np.uint8)
    nd.kernel(source, language="cuda")(data, grid=1, block=21)
    same(data, [[2, 3, 1, 1, 255, 0, 1, 1, 1, 1]] * 21)


FACTORS = {
    "abs(a >> 2)": lambda a: np.abs(a >> 2),
    "min(a, (short)99)": lambda a: np.minimum(a, 99),
    "(a % 1000)": lambda a: np.fmod(a, 1000),
    "(a / 7)": lambda a: np.trunc(a / 7).astype(np.int64),
    "(char)a": lambda a: a.astype(np.int8).astype(np.int64),
    "(a > 0 ? a : -3)": lambda a: np.where(a > 0, a, -3),
    "-12345": lambda a: np.full_like(a, -12345),
}


@pytest.mark.parametrize("processor", ["", "x86-64-v3", "x86-64"])
def test_wide_products_of_narrow_values_keep_their_sign(run_python, monkeypatch, tmp_path, processor):
    cases = [(factor, shift) for factor in FACTORS for shift in (17, 20, 30)]
    kernels = "".join(
        f"""kernel void k{n}(global short *out, global const short *x, global const short *y) {{
            int i = get_global_id(0); short a = x[i]; out[i] = (long){factor} * y[i] >> {shift};
        }}"""
        for n, (factor, shift) in enumerate(cases)
    )
    x, y = np.random.default_rng(0).integers(-32768, 32768, (2, 256), np.int16)
    np.save(tmp_path / "in.npy", [x, y])
    monkeypatch.setenv("NDRANGE_CPU", processor)
    monkeypatch.setenv("NDRANGE_TIER", "tuned")
    run_python(f"""
        program, out = nd.Program({kernels!r}), np.zeros(({len(cases)}, 256), np.int16)
        for n, row in enumerate(out):
            program[f"k{{n}}"](row, *np.load("in.npy"), global_size=256)
        np.save("out.npy", out)""")
    same(np.load(tmp_path / "out.npy"), [FACTORS[factor](x.astype(np.int64)) * y >> shift for factor, shift in cases])


RUNNABLE = [
    ("_BitInt(100) a = x[t]; a <<= 70; x[t] = a / 3 >> 70;", 3),
    ("_BitInt(7) a = x[t] + 60; barrier(0); x[t] = a;", -59),
    ("float _Complex z = x[t]; z = t < 99 ? -z : z; x[t] = __real__ z;", -9),
    ("float2 a[2]; for (int i = 0; i < 2; i++) { ((long *)a)[i] = x[t]; a[i].y = 0; } x[t] = *(long *)(a + 1);", 9),
    ("x[t] = as_long((int2)(1, 2)) >> 32;", 2),
    ("__builtin_memset(x + t, 1, 3);", 0x10101),
]


@pytest.mark.parametrize(("statements", "result"), RUNNABLE)
def test_what_builds_runs(launch, statements, result):
    x = np.full(20, 9, np.int32)
    launch(f"kernel void k(global int *x) {{ int t = get_global_id(0); {statements} }}", 20, 20, x)
    same(x, result)


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        ("sampler_t s; *x = read_imagef(image, s, (float2)0).x;", "same parameter or constant"),
        ("*x = __builtin_astype(image, long);", "another type"),
        ("void *p = &&end; end: *x = (long)p;", "computed goto"),
    ],
)
def test_what_cannot_run_is_refused_at_its_line(statements, reason):
    with pytest.raises(nd.BuildError, match=f"<source>:2:.*{reason}"):
        nd.Program(f"kernel void k(global int *x, read_only image2d_t image) {{\n{statements}\n}}")
