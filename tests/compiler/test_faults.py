"""A wrong kernel harms nothing, and every tier explains it alike."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

import ndrange as nd
from tests.fuzzing.case import Fenced

PRELUDE = """\
constant int table[50] = {1, 2, 3};
global int counts[50];
typedef struct { int values[50]; } Row;
kernel void k(global int *x, constant int *c, local int *shared, global int *out, Row row, int far) {
    int i = get_global_id(0), mine[50];
    local int tile[50];
    for (int j = 0; j < 50; j++) mine[j] = j + far;
"""
LINE = PRELUDE.count("\n") + 1


@pytest.fixture
def fault(launch):
    """Runs a statement for 100 work-items, with arrays of 50 elements, and returns the error."""

    def run(statement, **keywords):
        x, c = (Fenced(np.zeros(50, np.int32), at_end=False) for _ in range(2))
        row = np.zeros((), [("values", np.int32, 50)])[()]
        source = f"{PRELUDE}{statement}\nout[i] += mine[i % 50] + tile[i % 50]; }}"
        with pytest.raises(nd.KernelError) as caught:
            launch(source, 100, 100, x.array, c.array, nd.Local(50), np.zeros(100, np.int32), row, 1 << 30, **keywords)
        assert x.is_intact() and c.is_intact()
        assert caught.value.line == LINE
        assert statement in str(caught.value)
        return caught.value

    return run


def summary(error):
    return error.kind, error.argument, error.index, *np.ravel(error.work_item)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("out[i] = x[i];", ("read", "x", 50, 50)),
        ("x[i] = 1;", ("write", "x", 50, 50)),
        ("out[i] = x[i - 1];", ("read", "x", -1, 0)),
        ("x[40 - i] = 1;", ("write", "x", -1, 41)),
        ("x[i * i] = 1;", ("write", "x", 64, 8)),
        ("if (i == 77) x[far] = 1;", ("write", "x", 1 << 30, 77)),
        ("if (i > 2) x[(long)i << 32] = 1;", ("write", "x", 3 << 32, 3)),
        ("x[(uint)(i - 1)] = 1;", ("write", "x", 2**32 - 1, 0)),
        ("out[i] = c[3 * i];", ("read", "c", 51, 17)),
        ("out[i] = table[i];", ("read", "table", 50, 50)),
        ("counts[i] = 1;", ("write", "counts", 50, 50)),
        ("shared[i] = 1;", ("write", "shared", 50, 50)),
        ("tile[i + 5] = 1;", ("write", "tile", 50, 45)),
        ("mine[i] = 1;", ("write", "mine", 50, 50)),
        ("out[i] = mine[50];", ("read", "mine", 50, 0)),
        ("for (int j = 0; j <= 50; j++) out[i] += mine[j];", ("read", "mine", 50, 0)),
        ("out[i] = row.values[i];", ("read", "row", 200, 50)),
        ("out[i] = vload4(i, x).w;", ("read", "x", 51, 12)),
        ("vstore2((int2)(1), i, x);", ("write", "x", 50, 25)),
        ("out[i] = ((global long *)(x + 1))[i] >> 30;", ("read", "x", 50, 24)),
        ("atomic_inc(x + i);", ("write", "x", 50, 50)),
        ("out[i] = atomic_add(x + 50, i);", ("write", "x", 50, 0)),
        ("atomic_cmpxchg(tile + i, 0, 1);", ("write", "tile", 50, 50)),
        ("*(i % 2 ? x + i : out + i) = 1;", ("write", "x", 51, 51)),
        ("int *p = i % 2 ? (int *)mine : (int *)out; p[i] = 1;", ("write", "mine", 51, 51)),
        ("global int *p = x; for (int j = 0; j < i; j++) p += 1 + (j == far); *p = 1;", ("write", "x", 50, 50)),
    ],
)
def test_access_out_of_range(fault, statement, expected):
    assert summary(fault(statement)) == expected


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("if (i == 9) *(global int *)0 = 1;", "writes through a null pointer"),
        ("out[i] = *(i < 9 ? x : 0);", "reads through a null pointer"),
        ("if (i >= 9) *(global int *)(ulong)far = 1;", "writes address 0x40000000"),
        ("*(global int *)((ulong)x + 164 + 4 * i) = 1;", "in none of the kernel's writable memory"),
        ("global int *p[] = {x, out}; p[far & 1][i + 41] = 1;", "writes"),
    ],
)
def test_null_and_forged_pointers(fault, statement, words):
    error = fault(statement)
    assert words in str(error)
    assert summary(error)[-1] == 9


@pytest.mark.parametrize(
    ("copy", "kind", "argument"), [("tile, x + 10, 50", "read", "x"), ("x + 10, tile, 50", "write", "x")]
)
def test_async_copy_out_of_range(fault, copy, kind, argument):
    error = fault(f"event_t done = async_work_group_copy({copy}, 0); wait_group_events(1, &done);")
    assert summary(error)[:3] == (kind, argument, 50)


def test_write_faults_even_if_reads_give_zero(fault):
    assert summary(fault("x[i] = c[i + 20];", bounds="zero")) == ("write", "x", 50, 50)


def test_reads_may_give_zero(launch):
    x, out = Fenced(np.arange(1, 38, dtype=np.int32), at_end=True).array, np.zeros((100, 2), np.int32)
    source = """kernel void k(global const int *x, global int2 *out) {
        int i = get_global_id(0);
        out[i] = (int2)(x[i - 3], x[i * i]);
    }"""
    launch(source, 100, None, x, out, bounds="zero")
    index = np.column_stack([np.arange(100) - 3, np.arange(100) ** 2])
    same(out, np.where((index >= 0) & (index < 37), index + 1, 0))


def test_a_bad_read_does_not_spoil_its_neighbour(launch):
    x, out = np.arange(1, 129, dtype=np.int32), np.zeros(64, np.int32)
    source = """kernel void k(global const int *x, global const uint *at, global int *out) {
        uint i = at[get_global_id(0)];
        out[get_global_id(0)] = 1000 * x[i - 1] + x[i];
    }"""
    at = np.arange(64, dtype=np.uint32) % 9
    launch(source, 64, None, x, at, out, bounds="zero")
    same(out, 1000 * at + at + 1)


def test_lowest_work_item_is_named_in_each_dimension(launch):
    source = """kernel void k(global int *x) {
        int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
        x[(i - 5) * 40 + (j - 6) * 2 + (k - 7)] = 1;
    }"""
    with pytest.raises(nd.KernelError) as caught:
        launch(source, (20, 20, 2), None, np.zeros(771, np.int32), offset=(5, 6, 7))
    assert summary(caught.value) == ("write", "x", 772, 24, 12, 7)


@pytest.mark.parametrize(
    ("statement", "kind"),
    [("write_imagef(to, (int2)(i, 1), 1.0f);", "write"), ("out[i] = read_imagef(from, (int2)(i, 1)).x;", "read")],
)
def test_image_access_out_of_range(launch, statement, kind):
    pixels = [Fenced(np.zeros((3, 20, 4), np.float32), at_end=False) for _ in range(2)]
    source = f"""kernel void k(read_only image2d_t from, write_only image2d_t to, global float *out) {{
        int i = get_global_id(0);
        {statement}
    }}"""
    with pytest.raises(nd.KernelError, match="outside the image") as caught:
        launch(source, 32, None, *(nd.Image(each.array) for each in pixels), np.zeros(32, np.float32))
    assert (caught.value.kind, caught.value.line, summary(caught.value)[-1]) == (kind, 3, 20)
    assert not pixels[1].array[2].any() and pixels[1].is_intact()


def test_different_barriers(launch):
    source = """kernel void k(global int *out) {
        if (get_global_id(0) < 37) {
            out[get_global_id(0)] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
        } else {
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = 2;
        }
    }"""
    with pytest.raises(nd.KernelError, match=r"line 4: work-item 32 waits .* work-item 37 .* line 6") as caught:
        launch(source, 64, 16, np.zeros(64, np.int32))
    assert caught.value.kind == "barrier"


def test_different_barriers_are_not_merged(launch):
    source = """kernel void k(global int *out) {
        if (get_local_id(0) % 2)
            barrier(CLK_LOCAL_MEM_FENCE);
        else
            barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = 1;
    }"""
    with pytest.raises(nd.KernelError, match=r"line 5: work-item 0 waits .* work-item 1 .* line 3"):
        launch(source, 16, 16, np.zeros(16, np.int32))


def test_finished_items_count_as_arrived(launch):
    out = np.zeros(64, np.int32)
    source = """kernel void k(global int *out, int n) {
        local int tile[32];
        int i = get_global_id(0), l = get_local_id(0);
        if (i >= n) return;
        for (int turn = 0; turn <= l % 3; turn++) { tile[l] = i + turn; barrier(CLK_LOCAL_MEM_FENCE); }
        out[i] = tile[l];
    }"""
    launch(source, 64, 32, out, 45)
    i = np.arange(64)
    same(out, np.where(i < 45, i + i % 32 % 3, 0))


def test_endless_search_ends_at_its_bad_write(launch):
    source = "kernel void k(global int *x) { for (long i = 0;; i++) x[i] = 1; }"
    with pytest.raises(nd.KernelError, match=r"x\[10\]"):
        launch(source, 1, None, np.zeros(10, np.int32))


def test_local_and_private_memory_show_nothing_of_another_launch(tier):
    kernel = nd.kernel("""kernel void k(local int *shared, global int *out, int secret, int n) {
        local int tile[64];
        int l = get_local_id(0), mine[64];
        if (secret) {
            shared[l] = tile[l] = secret;
            for (int j = 0; j < n; j++) mine[j] = secret;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[l] = shared[l] + tile[l] + mine[l];
    }""")
    out = np.zeros(64, np.int32)
    for secret in (7, 0, 7, 0):
        kernel(nd.Local(64), out, secret, 64, global_size=64, local_size=64)
        same(out, 3 * secret)


@pytest.mark.parametrize("type_name", ["int", "uchar", "ulong", "int4"])
def test_division_by_zero_warns_and_gives_zero(launch, type_name):
    out = np.zeros(40, np.int32)
    source = f"""kernel void k(global int *out) {{
        {type_name} a = 100, b = (int)get_global_id(0) % 20 != 13 ? 7 : 0;
        {type_name} result = a / b + a % b;
        out[get_global_id(0)] = result{".z" * type_name.endswith("4")};
    }}"""
    with pytest.warns(RuntimeWarning, match="line 3: work-item 13 divides an integer by zero"):
        launch(source, 40, None, out)
    same(out, np.where(np.arange(40) % 20 == 13, 0, 16))


@pytest.mark.parametrize(
    "access", ["pair[out[i] ? 2 : 1] = 3", "pair[0] = pair[out[i] ? 2 : 1]", "pair[0] = *(out[i] ? pair + 2 : pair)"]
)
def test_an_overrun_that_is_one_of_two_constant_indices(launch, access):
    source = f"""kernel void k(global int *out) {{
        int i = get_global_id(0), pair[2];
        for (int j = 0; j < 2; j++) pair[j] = i + j;
        {access};
        out[i] = pair[0] + pair[1];
    }}"""
    with pytest.raises(nd.KernelError, match=r"work-item 5 (read|write)s pair\[2\], but pair has 2 elements"):
        launch(source, 64, None, (np.arange(64) == 5).astype(np.int32))


@pytest.mark.parametrize("bounds", ["raise", "off"])
@pytest.mark.parametrize("trap", ["__builtin_trap", "__builtin_debugtrap"])
def test_a_trap_is_a_fault_that_ends_its_work_item(launch, trap, bounds):
    source = f"""kernel void k(global int *x) {{
        barrier(0);
        if (get_local_id(0) > 8 && x[get_global_id(0)] < 0) {trap}();
        barrier(0);
        x[get_global_id(0)] = 5;
    }}"""
    x = np.where(np.isin(np.arange(32), [11, 20]), -1, 0).astype(np.int32)
    with pytest.raises(nd.KernelError, match="line 3: work-item 11 reaches a trap") as caught:
        launch(source, 32, 32, x, bounds=bounds)
    assert caught.value.kind == "trap"
    assert x[11] == x[20] == -1


@pytest.mark.parametrize(
    ("index", "value"), [("__builtin_clz(v)", 0), ("__builtin_ctz(v)", 0), ("(uint)__builtin_abs(v) >> 26", -(2**31))]
)
def test_an_input_that_c_leaves_undefined_cannot_excuse_an_access(launch, index, value):
    source = f"kernel void k(global int *x, global int *y) {{ int v = x[get_global_id(0)]; y[{index}] = 1; }}"
    with pytest.raises(nd.KernelError, match=r"writes y\[32\]"):
        launch(source, 64, None, np.full(64, value, np.int32), Fenced(np.zeros(32, np.int32), at_end=True).array)


def test_a_lost_pointer_cannot_write_a_constant(tier):
    program = nd.Program("""constant int table[] = {1, 2, 3, 4};
    global int counter;
    kernel void find(global ulong *at) { at[0] = (ulong)&table[2], at[1] = (ulong)&counter; }
    kernel void store(ulong at) { *(global int *)at = 9; }
    kernel void look(global int *out, int n) { out[0] = table[n], out[1] = counter; }""")
    addresses, out = np.zeros(2, np.uint64), np.zeros(2, np.int32)
    program.find(addresses, global_size=1)
    with pytest.raises(nd.KernelError, match="writes"):
        program.store(addresses[0], global_size=1)
    program.store(addresses[1], global_size=1)
    program.look(out, 2, global_size=1)
    assert list(out) == [3, 9]


@pytest.mark.parametrize("write", ["*stray = 1;", "atomic_inc(stray);", "vstore2((int2)1, 0, stray);"])
@pytest.mark.parametrize("qualifier", ["const", ""])
def test_a_lost_pointer_cannot_write_a_read_only_argument(launch, tmp_path, write, qualifier):
    np.zeros(64, np.int32).tofile(tmp_path / "table")
    table, out = np.memmap(tmp_path / "table", np.int32, "r"), np.zeros(2, np.int32)
    source = f"""kernel void k(global int *out, global {qualifier} int *table, long distance) {{
        global int *halves[2] = {{out, out + 1}}, *stray = halves[table[get_global_id(0)]] + distance;
        {write}
    }}"""
    with pytest.raises(nd.KernelError, match=r"writes table\[5\], but table is read-only"):
        launch(source, 2, None, out, table, (table.ctypes.data - out.ctypes.data) // 4 + 5)
