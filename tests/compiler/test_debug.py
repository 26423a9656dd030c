"""debug=True finds races, uninitialised values and skipped barriers, and leaves correct kernels alone."""

import inspect
import warnings
from functools import partial

import numpy as np
import pytest

import ndrange as nd
from tests.compiler import test_traps
from tests.fuzzing.checking import _difference, _launch, build
from tests.fuzzing.kernels import generate

PRELUDE = """kernel void k(global int *x, global int *y) {
    int i = get_global_id(0), l = get_local_id(0), n = get_local_size(0); local int tile[64];
"""  # so a body starts on line 3


def run(body, *, helpers="", **keywords):
    x, y = np.arange(256, dtype=np.int32), np.zeros(256, np.int32)
    kernel = nd.kernel(helpers + PRELUDE + body + "\n}")
    kernel(x, y, **{"global_size": 128, "local_size": 64, "debug": True} | keywords)
    return y


def fault(body, **keywords):
    with pytest.raises(nd.KernelError) as caught:
        run(body, **keywords)
    return caught.value


def test_a_race_names_both_work_items_and_both_lines():
    error = fault("tile[l] = x[i];\ny[i] = tile[(l + 1) % n];")
    assert str(error) == (
        "k, line 3: work-item 1 writes tile[1], which work-item 0 reads on line 4: "
        "a data race, since no barrier lies between them\n"
        "    tile[l] = x[i];\n"
        "    y[i] = tile[(l + 1) % n];"
    )
    assert (error.kind, error.argument, error.index) == ("race", "tile", 1)
    assert (error.line, error.work_item, error.other_line, error.other_work_item) == (3, (1,), 4, (0,))


BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
LANES = "sub_group_barrier(CLK_LOCAL_MEM_FENCE);"

RACES = {
    "a sum without atomics": ("y[0] += x[i];", "y", 0, 1, 0),
    "a sum of zeros": ("y[0] += y[i + 1];", "y", 0, 1, 0),
    "different values": ("y[3] = i;", "y", 3, 1, 0),
    "a shift of equal values": ("y[i] = y[i + 1];", "y", 1, 1, 0),
    "between groups, despite a barrier": (f"y[i] = 1; {BARRIER} x[i] = y[i + 1];", "y", 64, 64, 63),
    "one write for each group": ("if (l == 0) y[0] = i;", "y", 0, 64, 0),
    "no second barrier": (
        f"for (int r = 0; r < 2; r++) {{ tile[l] = x[i] + r; {BARRIER} y[i] += tile[n - 1 - l]; }}",
        *("tile", 31, 32, 31),
    ),
    "a reset beside atomics": ("if (i == 0) y[0] = 0; atomic_add(y, 1);", "y", 0, 1, 0),
    "a read beside atomics": (f"tile[l] = 0; {BARRIER} atomic_inc(tile); y[i] = tile[0];", "tile", 0, 1, 0),
    "another sub-group": (f"tile[l] = i; {LANES} y[i] = tile[l ^ 32];", "tile", 32, 0, 32),
    "lanes that skip the barrier": (f"tile[l] = i; if (l < 4) {{ {LANES} y[i] = tile[l + 4]; }}", "tile", 4, 0, 4),
    "a byte of a word": ("if (i == 0) y[1] = -1; if (i == 9) ((global char *)y)[6] = 3;", "y", 1, 9, 0),
    "through a lost pointer": ("*(global int *)((ulong)y + 4 * (i / 2)) = i + 1;", "y", 0, 1, 0),
    "in a builtin": ("vstore2((int2)(i), 0, y + i);", "y", 1, 1, 0),
    "volatile": ("volatile local int *v = tile; v[l] = i; y[i] = v[l / 2];", "tile", 0, 1, 0),
}


@pytest.mark.parametrize("name", RACES)
def test_a_race_is_found(name):
    body, argument, index, item, other = RACES[name]
    error = fault(body)
    assert (error.kind, error.argument, error.index) == ("race", argument, index)
    assert (error.work_item, error.other_work_item) == ((item,), (other,))
    assert ("different groups" in str(error)) == (item // 64 != other // 64)


def test_a_race_between_arguments_that_overlap(ints):
    a = np.zeros(9, np.int32)
    with pytest.raises(nd.KernelError, match=r"work-item 1 writes to\[1\], which work-item 0 reads"):
        ints.copy(a[1:], a[:-1], global_size=8, debug=True)


def test_a_race_on_an_image():
    kernel = nd.kernel("kernel void k(write_only image2d_t to) { write_imagef(to, (int2)(1), get_global_id(0)); }")
    with pytest.raises(nd.KernelError, match="work-item 1 writes a pixel of to, which work-item 0 writes"):
        kernel(nd.Image(np.zeros((5, 5), np.float32)), global_size=2, debug=True)


def test_a_race_in_two_dimensions_with_an_offset_and_uneven_groups():
    kernel = nd.kernel("""kernel void k(global int *y) {
        int i = get_global_id(0), j = get_global_id(1);
        if ((i == 11 && j == 21) || (i == 14 && j == 26)) y[0] = i;
    }""")
    with pytest.raises(nd.KernelError) as caught:
        kernel(np.zeros(1, np.int32), global_size=(5, 7), local_size=(4, 4), offset=(10, 20), debug=True)
    assert (caught.value.work_item, caught.value.other_work_item) == ((14, 26), (11, 21))


UNINITIALISED = {
    "a sum": ("int sum;\nfor (int j = 0; j < 4; j++) sum += x[j];\ny[i] = sum;", "sum", 0, 0, 4, 5),
    "on one path": ("int v; if (i != 70) v = 1;\ny[i] = v;", "v", 0, 70, 4, 4),
    "a private array": ("int a[4]; a[0] = a[1] = a[3] = 1;\ny[i] = a[i % 4];", "a", 2, 2, 4, 4),
    "across a barrier": (f"int a[2]; a[i == 5] = 1;\nint v = a[0]; {BARRIER}\ny[i] = v;", "a", 0, 5, 4, 5),
    "what another group left": (f"if (i < 64) tile[l] = 1; {BARRIER}\ny[i] = tile[l];", "tile", 0, 64, 4, 4),
    "a branch": ("if (tile[l] > 0)\ny[i] = 1;", "tile", 0, 0, 3, 3),
    "a switch": ("int v = tile[l];\nswitch (v + 1) { case 1: y[i] = 1; case 7: x[i] = 1; }", "tile", 0, 0, 3, 4),
    "an index": ("int j = tile[l];\ny[i] = x[j];", "tile", 0, 0, 3, 4),
    "a histogram": (f"atomic_inc(&tile[l / 2]); {BARRIER}\natomic_add(&y[l], tile[l]);", "tile", 0, 0, 3, 4),
    "a component": ("int4 v; v.x = 1; v.z = 2;\ny[i] = v.x + v.y;", "v", 0, 0, 4, 4),
    "one of three": ("float3 v, w = 1; v.x = w.y; v.y = 2;\nw += v;\ny[i] = w.x + w.z;", "v", 0, 0, 4, 5),
    "a copied field": ("struct { int a, b; } s, t; s.a = 1;\nt = s;\ny[i] = t.b;", "s", 0, 0, 4, 5),
    "a group's sum": ("int v; if (l) v = 1;\ny[i] = work_group_reduce_add(v);", "v", 0, 0, 4, 4),
    "an endless loop": ("int step;\nfor (int j = 0; j < 9; j += step) y[i]++;", "step", 0, 0, 4, 4),
}


@pytest.mark.parametrize("name", UNINITIALISED)
def test_an_uninitialised_value_is_traced_to_its_read(name):
    body, argument, index, item, line, used_on = UNINITIALISED[name]
    error = fault(body)
    assert (error.kind, error.argument, error.index, error.work_item) == ("uninitialised", argument, index, (item,))
    assert (error.line, error.other_line) == (line, used_on)


def test_the_words_for_an_uninitialised_value():
    assert str(fault("float t;\nt += 1;\ny[i] = t;")) == (
        "k, line 4: work-item 0 reads t, which is uninitialised, and the value is used on line 5\n"
        "    t += 1;\n"
        "    y[i] = t;"
    )


@pytest.mark.parametrize(
    "body",
    [
        f"if (i >= 100) return;\ntile[l] = 1; {BARRIER} y[i] = tile[n - 1 - l];",
        f"y[i] = 1;\nif (i < 100) {BARRIER}",
        f"y[i] = 1;\nfor (int r = 0; r < 2 + (i < 100); r++) {BARRIER}",
    ],
)
def test_work_items_that_finish_while_others_wait(body):
    run(body, debug=False)
    error = fault(body)
    assert "work-item 64 waits at this barrier, but work-item 100 of the same group finished without" in str(error)
    assert (error.kind, error.line, error.work_item, error.other_work_item) == ("barrier", 4, (64,), (100,))


CORRECT = {
    "a tree": f"""tile[l] = x[i];
        for (int s = n / 2; s; s /= 2) {{ {BARRIER} if (l < s) tile[l] += tile[l + s]; }}
        if (l == 0) y[i] = tile[0];""",
    "global memory across a barrier": f"x[i] *= 2; {BARRIER} y[i] = x[i ^ 63];",
    "one value from all": "y[200] = 7; tile[0] = 5; y[i] = tile[0] + y[200];",
    "neighbouring bytes": "((global char *)y)[i] = i;",
    "components": "global int4 *v = (global int4 *)y + i / 2; if (i % 2) (*v).x = i; else (*v).yz = (int2)(i);",
    "atomics": f"tile[l] = 0; {BARRIER} atomic_add(&tile[i % 3], i); {BARRIER} atomic_max(&y[l % 5], tile[l]);",
    "a look before an atomic": "if (x[i] > y[x[i] % 2]) atomic_max(&y[x[i] % 2], x[i]);",
    "a loop around an exchange": "int old; do old = *y; while (atomic_cmpxchg(y, old, old + i) != old);",
    "a lock": "for (bool done = false; !done;) if (!atomic_xchg(y, 1)) { y[1] += i; atomic_xchg(y, 0); done = true; }",
    "the last group sums": f"""x[i] = 2 * i; {BARRIER}
        if (l == 0) tile[0] = atomic_inc(y) == get_num_groups(0) - 1;
        {BARRIER} if (tile[0]) y[1 + l] = x[l] + x[n + l];""",
    "a sub-group's barrier": f"tile[l] = i; {LANES} y[i] = tile[l ^ 31];",
    "some lanes' barrier": f"tile[l] = i; if (l < 4) {{ {LANES} y[i] = tile[3 - l]; }}",
    "group functions": """int v; if (l == 3) v = i;
        y[i] = work_group_broadcast(v, 3) + work_group_scan_inclusive_add(i) + sub_group_reduce_max(i);
        if (i % 3) y[i] += sub_group_non_uniform_reduce_add(i) + sub_group_shuffle_down(i, 1);""",
    "a whole group returns": f"if (i >= 64) return; {BARRIER} y[i] = 1;",
    "returning after the last barrier": f"{BARRIER} if (l) return; y[i] = 1;",
    "reading ahead": f"if (l < 9) tile[l] = i; {BARRIER} int v = tile[l] * 2; if (l < 9) y[i] = v;",
    "selecting": f"if (l < 9) tile[l] = i; {BARRIER} y[i] = select((int2)(1), (int2)(tile[l]), (int2)(-(l < 9))).x;",
    "set on every path": "int v; if (i % 2) v = 1; else v = 2; y[i] = v;",
    "padding": """typedef struct { char c; int v; } S; S s, t; s.c = 1; s.v = i; t = s;
        ((global S *)y)[i].c = t.c; ((global S *)y)[i] = t; y[2 * i] = t.c;""",
    "three components": f"""local float3 v[64]; float3 p; p.x = i; p.y = 1; p.z = 2;
        v[l].x = p.x; v[l].yz = p.yz; {BARRIER} if (i < 64) ((global float3 *)y)[i] = v[n - 1 - l];""",
    "an asynchronous copy": f"""local float3 v[32]; if (l < 32) v[l].x = v[l].y = v[l].z = i; {BARRIER}
        event_t e = async_work_group_copy((global float3 *)y + i / 64 * 32, v, 32, 0); wait_group_events(1, &e);""",
    "results through pointers": "float c; int e; y[i] = 100 * sincos(i * 1e5f, &c) + frexp(c, &e); y[i] += e;",
    "a constant's bits": "y[i] = i * as_float((uchar4)(65)) + as_short2((char4)(1)).y;",
    "an initialised array": "int a[100] = {0}, b[3] = {4, 5, 6}; a[i % 100] = 1; y[i] = a[l] + b[i % 3];",
}


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_kernel_gives_the_same_result_and_no_report(name):
    padding = np.s_[3::4] if name in ("three components", "an asynchronous copy") else np.s_[:0]
    checked, plain = (np.delete(run(CORRECT[name], debug=debug), padding) for debug in (True, False))
    assert checked.any()
    np.testing.assert_array_equal(checked, plain)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_kernel_gives_the_same_bits_and_no_report(seed):
    case = generate(seed)
    kernel = build(case, "-w -cl-opt-disable")
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        assert _difference(_launch(kernel, case), _launch(partial(kernel, debug=True), case)) is None


TRAPS = [
    each
    for each in vars(test_traps).values()
    if inspect.isfunction(each) and str(inspect.signature(each)) == "(launch)"
]


@pytest.mark.parametrize("trap", TRAPS, ids=lambda trap: trap.__name__)
def test_a_trap_gives_no_report(trap):
    def launch(source, size, local, *arguments, **geometry):
        nd.kernel(source)(*arguments, global_size=size, local_size=local, debug=True, **geometry)

    trap(launch)


def test_a_bad_access_is_still_the_error():
    error = fault("y[2 * i + 2] = 1;")
    assert (error.kind, error.index, error.work_item) == ("write", 256, (127,))


def test_program_variables_are_shared_with_ordinary_launches():
    kernel = nd.kernel("global int calls; kernel void k(global int *y) { *y = ++calls; }")
    y = np.zeros(1, np.int32)
    for debug in (False, True, False):
        kernel(y, global_size=1, debug=debug)
    assert y[0] == 3
    with pytest.raises(nd.KernelError, match="work-item 1 reads calls, which work-item 0 writes"):
        kernel(y, global_size=2, debug=True)


def test_a_queue_reports_at_the_wait_and_goes_on(queue, ints):
    kernel, y = nd.kernel("kernel void k(global int *y) { *y = get_global_id(0); }"), np.zeros(4, np.int32)
    event = kernel(y, global_size=2, debug=True, queue=queue)
    with pytest.raises(nd.KernelError, match="data race"):
        event.wait()
    ints.iota(y, global_size=4, debug=True, queue=queue).wait()
    assert y.tolist() == [0, 1, 2, 3]
