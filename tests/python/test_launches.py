"""Sizes, faults, warnings and output of a launch."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndrange as nd


@pytest.fixture(scope="module")
def ranges():
    return nd.Program("""
kernel void sizes(global int *out) {
    if (get_global_linear_id() == 0)
        for (int d = 0; d < 3; d++) {
            out[d] = get_global_size(d);
            out[3 + d] = get_local_size(d);
            out[6 + d] = get_global_offset(d);
            out[9] = get_work_dim();
        }
}
kernel void coordinates(global int *out) {
    out[get_global_linear_id()] = get_global_id(0) + 10 * get_global_id(1) + 100 * get_global_id(2);
}
kernel void with_barrier(global int *out) { barrier(CLK_GLOBAL_MEM_FENCE); out[get_global_id(0)] = get_local_size(0); }
kernel void with_local(global int *out, local int *cell) {
    cell[get_local_id(0)] = 1;
    out[get_global_id(0)] = cell[get_local_id(0)];
}
kernel void with_group_function(global int *out) { out[get_global_id(0)] = work_group_reduce_add(1); }
__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void required(global int *out) { out[get_global_id(0)] = work_group_reduce_add(1); }
""")


def sizes_of(ranges, **keywords):
    out = np.zeros(10, np.int32)
    assert ranges.sizes(out, **keywords) is None
    return out.tolist()


def test_sizes_are_ints_or_tuples(ranges):
    assert sizes_of(ranges, global_size=6, local_size=3, offset=4) == [6, 1, 1, 3, 1, 1, 4, 0, 0, 1]
    assert sizes_of(ranges, global_size=(np.int64(6), 4), local_size=[3, 2]) == [6, 4, 1, 3, 2, 1, 0, 0, 0, 2]
    assert sizes_of(ranges, global_size=np.uint8(6), local_size=None, offset=None, device="cpu")[0] == 6
    assert sizes_of(ranges, **{"_".join(["global", "size"]): 5})[0] == 5


def test_grid_and_block(ranges):
    assert sizes_of(ranges, grid=(2, 3), block=4) == [8, 3, 1, 4, 1, 1, 0, 0, 0, 2]


def test_dimension_zero_is_the_first_size(ranges):
    out = np.zeros((2, 3, 4), np.int32)
    ranges.coordinates(out, global_size=(4, 3, 2), offset=(1, 2, 3))
    z, y, x = np.indices(out.shape)
    assert_array_equal(out, (x + 1) + 10 * (y + 2) + 100 * (z + 3))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({}, TypeError, "needs global_size="),
        ({"global_size": 4.0}, TypeError, "global_size=4.0. Divide with //"),
        ({"global_size": "4"}, TypeError, "int or a tuple"),
        ({"global_size": -1}, ValueError, "global_size=-1"),
        ({"global_size": 2**64}, ValueError, "global_size=18446744073709551616"),
        ({"global_size": ()}, ValueError, "1 to 3 dimensions"),
        ({"global_size": (1, 1, 1, 1)}, ValueError, "1 to 3 dimensions"),
        ({"global_size": (4, 4), "local_size": 2}, ValueError, r"local_size=2 as in global_size=\(4, 4\)"),
        ({"global_size": 4, "offset": (1, 1)}, ValueError, "offset="),
        ({"global_size": 4, "local_size": 0}, ValueError, "at least 1 work-item"),
        ({"global_size": 1 << 20, "local_size": 1 << 20}, ValueError, "1024"),
        ({"grid": 4}, TypeError, "grid= and block="),
        ({"grid": 4, "block": 4, "global_size": 16}, TypeError, "grid= and block="),
        ({"grid": 2**62, "block": 8}, ValueError, "cannot run"),
        ({"globalsize": 4}, TypeError, "no keyword 'globalsize'.* global_size="),
        ({"global_size": 4, "queue": "cpu"}, TypeError, "nd.Queue"),
        ({"global_size": 4, "after": [None]}, TypeError, "list of events"),
        ({"global_size": 4, "device": "gpu:99"}, nd.Error, r"number 99. Found: cpu \("),
    ],
)
def test_bad_keywords(ranges, keywords, error, message):
    out = np.zeros(10, np.int32)
    with pytest.raises(error, match=message):
        ranges.sizes(out, **keywords)
    assert not out.any()


@pytest.mark.parametrize("size", [0, (3, 0)])
def test_an_empty_range_does_nothing(ranges, queue, size):
    out = np.zeros(4, np.int32)
    ranges.with_barrier(out, global_size=size)
    ranges.with_barrier(out[:0], global_size=size, queue=queue).wait()
    assert not out.any()


def test_the_local_size_need_not_divide_the_global_size(ints):
    out = np.zeros(1000, np.int32)
    ints.iota(out, global_size=1000, local_size=64)
    assert_array_equal(out, np.arange(1000))


@pytest.mark.parametrize("name", ["with_barrier", "with_local", "with_group_function"])
def test_cooperating_work_items_need_whole_groups(ranges, name):
    out = np.zeros(1000, np.int32)
    arguments = (out, nd.Local(1024)) if name == "with_local" else (out,)
    with pytest.raises(ValueError, match="local_size=50, or global_size=1024.*uneven=True"):
        ranges[name](*arguments, global_size=1000, local_size=64)
    with pytest.raises(ValueError, match="such as local_size=250"):
        ranges[name](*arguments, global_size=1000)
    assert not out.any()
    ranges[name](*arguments, global_size=1000, local_size=64, uneven=True)
    assert out.tolist() == ([1] * 1000 if name == "with_local" else [64] * 960 + [40] * 40)
    out[:] = 0
    ranges[name](*arguments, global_size=1000, uneven=True)
    assert out.all()


def test_a_required_local_size_is_used(ranges):
    out = np.zeros(24, np.int32)
    ranges.required(out, global_size=24)
    assert out.tolist() == [8] * 24
    with pytest.raises(ValueError, match="local size 8 must divide global_size=20. Use global_size=24"):
        ranges.required(out, global_size=20)
    with pytest.raises(ValueError, match="8"):
        ranges.required(out, global_size=24, local_size=4)


def test_a_bad_read_says_where(saxpy):
    x, y = np.ones(1000, np.float32), np.zeros(1000, np.float32)
    with pytest.raises(nd.KernelError) as caught:
        saxpy(2.0, x, y, global_size=1024)
    assert str(caught.value) == (
        "saxpy, line 4: work-item 1000 reads x[1000], but x has 1000 elements\n    y[i] += a * x[i];"
    )
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.kind, error.line, error.argument, error.index, error.work_item) == ("read", 4, "x", 1000, (1000,))


def test_a_bad_write_changes_nothing_outside_and_the_next_launch_works(ranges):
    memory = np.full(100, -1, np.int32)
    with pytest.raises(nd.KernelError) as caught:
        ranges.coordinates(memory[10:20], global_size=(4, 8))
    error = caught.value
    assert (error.kind, error.argument, error.index, error.work_item) == ("write", "out", 10, (2, 2))
    assert (np.delete(memory, np.s_[10:20]) == -1).all()
    ranges.coordinates(memory[10:20], global_size=10)
    assert_array_equal(memory[10:20], np.arange(10))


def test_bounds_zero_forgives_reads_and_off_checks_nothing(ints):
    memory, out = np.arange(1, 9, dtype=np.int32), np.full(8, -1, np.int32)
    lenient = nd.kernel(ints.source, "copy", bounds="zero")
    lenient(memory[:4], out, global_size=8)
    assert out.tolist() == [1, 2, 3, 4, 0, 0, 0, 0]
    with pytest.raises(nd.KernelError, match=r"writes to\[4\]"):
        lenient(memory, out[:4], global_size=8)
    nd.kernel(ints.source, "copy", bounds="off")(memory[:4], out, global_size=8)
    assert_array_equal(out, memory)


def test_integer_division_by_zero_warns(queue):
    divide = nd.kernel("kernel void divide(global int *x) {\n x[get_global_id(0)] = 12 / x[get_global_id(0)]; }")
    x = np.array([1, 0, 4], np.int32)
    with pytest.warns(RuntimeWarning, match="line 2.*by zero") as caught:
        divide(x, global_size=3)
    assert [warning.filename for warning in caught] == [__file__]
    assert (x[0], x[2]) == (12, 3)
    with warnings.catch_warnings(action="error"):
        divide(np.ones(3, np.int32), global_size=3)
        event = divide(np.zeros(3, np.int32), global_size=3, queue=queue)
        with pytest.raises(RuntimeWarning):
            event.wait()
        queue.finish()


def test_integer_vectors_are_divided_by_components():
    divide = nd.kernel("""
kernel void divide(global long4 *x, global const long4 *y) {
    int i = get_global_id(0);
    x[i] = x[i] / y[i] * 1000 + x[i] % y[i] * 100 + x[i] / 7;
}""")
    x = np.arange(80).reshape(20, 4)
    y, expected = x % 5 + 1, x // (x % 5 + 1) * 1000 + x % (x % 5 + 1) * 100 + x // 7
    divide(x, y, global_size=20)
    assert_array_equal(x, expected)
    y[7, 2] = 0
    with pytest.warns(RuntimeWarning, match="line 4.*by zero"):
        divide(x, y, global_size=20)


def test_printf_goes_to_sys_stdout_in_order_even_after_a_fault(capsys, queue):
    speak = nd.kernel('kernel void speak(global int *x) { int i = get_global_id(0); printf("é%d ", i); x[i] = 1; }')
    x = np.zeros(100, np.int32)
    expected = "".join(f"é{i} " for i in range(100))
    speak(x, global_size=100)
    assert capsys.readouterr().out == expected
    with pytest.raises(nd.KernelError):
        speak(x[:99], global_size=100)
    assert capsys.readouterr().out == expected
    speak(x, global_size=2, queue=queue)
    speak(x, global_size=1, offset=7, queue=queue).wait()
    queue.finish()
    assert capsys.readouterr().out == "é0 é1 é7 "


@pytest.mark.parametrize("kibibytes", [64, 256])
def test_spills_do_not_overflow_a_small_stack(run_python, kibibytes):
    run_python(f"""
        import threading
        terms = "".join(f"sum += pow(y, {{1 + j % 7}}.5) * exp(-y / {{j + 1}});" for j in range(200))
        head = "kernel void k(global double *x) {{ double y = x[get_global_id(0)], sum = 0;"
        k, x = nd.kernel(head + terms + "x[get_global_id(0)] = sum; }}"), np.ones(64)
        threading.stack_size({kibibytes} << 10)
        thread = threading.Thread(target=lambda: k(x, global_size=64))
        thread.start()
        thread.join()
        np.testing.assert_allclose(x, np.exp(-1 / np.arange(1, 201)).sum())""")
