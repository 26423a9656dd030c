"""Arguments are checked against the kernel's signature."""

import array
import ctypes
import inspect
import mmap

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

import ndrange as nd
from tests.fuzzing.case import DTYPES

SCALARS = DTYPES | {"half": "f2"}
TYPES = [*SCALARS, "float2", "float3", "float4", "double2", "Particle"]


@pytest.fixture(scope="module")
def typed():
    """For each type T, `store_T(out, value)` and `twice_T(x)`."""
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    source += "typedef struct { float3 position; short charge; } Particle;\n"
    source += "kernel void twice_Particle(global Particle *x) { x[get_global_id(0)].charge *= 2; }\n"
    for name in TYPES:
        source += f"kernel void store_{name}(global {name} *out, {name} value) {{ *out = value; }}\n"
    for name in TYPES[:-1]:
        source += f"kernel void twice_{name}(global {name} *x) {{ x[get_global_id(0)] *= 2; }}\n"
    return nd.Program(source)


@pytest.fixture(params=["blocking", "queued"])
def launch(request, queue):
    """Launches a kernel in one of the two ways, and waits for it."""

    def run(kernel, *arguments, **keywords):
        if request.param == "blocking":
            kernel(*arguments, **keywords)
        else:
            kernel(*arguments, **keywords, queue=queue).wait()

    return run


class Tensor:
    """Offers only DLPack, in its older form."""

    def __init__(self, data):
        self.data = data

    def __dlpack__(self, stream=None):
        return self.data.__dlpack__()

    def __dlpack_device__(self):
        return self.data.__dlpack_device__()


def misaligned(values):
    result = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    result[...] = values
    return result


LAYOUTS = {
    "sliced": lambda a: a[::2, 1:-1],
    "reversed": lambda a: a[::-1, ::-1],
    "column": lambda a: a[:, 2],
    "transposed": lambda a: a.T,
    "axes moved": lambda a: a.reshape(2, 3, 8).transpose(1, 0, 2),
    "fortran": np.asfortranarray,
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "swapped and sliced": lambda a: a.astype(a.dtype.newbyteorder())[:, ::3],
    "misaligned": misaligned,
}


@pytest.mark.parametrize(
    "wrap", [lambda a: a, memoryview, Tensor, np.ctypeslib.as_ctypes, lambda a: a.view(np.recarray)]
)
def test_memory_is_used_in_place(ints, launch, wrap):
    data, address = np.zeros(9, np.int32)[1:], np.zeros(1, np.uint64)
    launch(ints.address, wrap(data), address, global_size=1)
    assert address[0] == data.ctypes.data
    launch(ints.iota, wrap(data), global_size=8)
    assert_array_equal(data, np.arange(8))


def test_the_standard_librarys_buffers(typed):
    for name, data in [
        ("int", array.array("i", [1, 2])),
        ("double", (ctypes.c_double * 2)(1, 2)),
        ("uchar", bytearray([1, 2])),
        ("char", bytearray([1, 2])),
    ]:
        typed[f"twice_{name}"](data, global_size=2)
        assert list(data) == [2, 4]
    with mmap.mmap(-1, 16) as pages:
        typed.store_uchar(pages, 7, global_size=1)
        assert pages[0] == 7


def test_dlpack_from_another_device_is_refused(ints):
    class Remote(Tensor):
        def __dlpack__(self, stream=None):
            raise BufferError("it is on a GPU")

    with pytest.raises(TypeError, match="'x'.*memory on the CPU.*it is on a GPU"):
        ints.iota(Remote(np.zeros(1, np.int32)), global_size=1)


@pytest.mark.parametrize("dtype", ["f8", "i4", "f2", ">f8", "?", "U1", "m8[s]", "f4,f4"])
def test_a_wrong_dtype_names_the_parameter_both_types_and_the_fix(saxpy, dtype):
    y = np.zeros(4, np.float32)
    with pytest.raises(TypeError) as caught:
        saxpy(2.0, np.ones(4, dtype), y, global_size=4)
    for part in "saxpy", "'x'", "global const float *", str(np.dtype(dtype)), ".astype(np.float32)":
        assert part in str(caught.value)
    assert not y.any()


def test_equivalent_dtypes_are_accepted_and_signs_are_not_ignored(typed):
    x = np.ones(2, np.longlong)
    typed.twice_long(x, global_size=2)
    mask = np.zeros(1, bool)
    typed.store_uchar(mask, True, global_size=1)
    assert (x.tolist(), mask.tolist()) == ([2, 2], [True])
    with pytest.raises(TypeError, match="needs uint64, but the array has int64"):
        typed.twice_ulong(x, global_size=2)


def test_a_wrong_count_shows_the_signature(saxpy):
    x = np.ones(4, np.float32)
    with pytest.raises(TypeError, match=r"saxpy\(float a, .* takes 3 arguments, but got 2. .* parameter 'y'"):
        saxpy(2.0, x, global_size=4)
    with pytest.raises(TypeError, match="takes 3 arguments, but got 4. .*global_size="):
        saxpy(2.0, x, x, 4)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1, 2], "got list. Make an array of it with np.asarray"),
        (3, "got int. Check the order"),
        (np.int32(3), "got int32. Check the order"),
        ("text", "needs an array or a Buffer, but got str"),
        (nd.Local(4), "got Local"),
        (np.ma.masked_array(np.zeros(2, np.int32)), r"masked array.*\.filled"),
        (np.zeros(2, object), "dtype object"),
        (np.zeros(2, [("a", object)]), "references to objects"),
    ],
)
def test_what_is_not_plain_memory_is_refused(ints, given, message):
    with pytest.raises(TypeError, match=f"'p'.*{message}"):
        ints.address(given, np.zeros(1, np.uint64), global_size=1)


def test_none_is_a_null_pointer(ints):
    address = np.ones(1, np.uint64)
    ints.address(None, address, global_size=1)
    assert address[0] == 0
    for nothing in None, np.zeros(0, np.int32):
        with pytest.raises(nd.KernelError):
            ints.iota(nothing, global_size=1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_kernel_sees_ravel_and_its_writes_reach_the_array(ints, launch, layout):
    base = np.arange(100, 148, dtype=np.int32).reshape(6, 8)
    expected_base = base.copy()
    a, seen = LAYOUTS[layout](base), np.zeros(LAYOUTS[layout](base).size, np.int32)
    launch(ints.copy, a, seen, global_size=a.size)
    assert_array_equal(seen, a.ravel())
    launch(ints.iota, a, global_size=a.size - 1)
    assert a.ravel().tolist() == [*range(a.size - 1), seen[-1]]
    LAYOUTS[layout](expected_base)[...] = a
    assert_array_equal(base, expected_base)


@pytest.mark.parametrize(("name", "dtype"), [("uchar", "u1"), ("short", "i2"), ("double", "f8"), ("double2", ">c16")])
def test_strided_arrays_of_other_item_sizes(typed, name, dtype):
    x = np.arange(6).astype(dtype)
    typed[f"twice_{name}"](x[::2], global_size=3)
    assert x.tolist() == [0, 1, 4, 3, 8, 5]


def test_the_copies_are_ordered_like_the_launch(ints, queue, gate):
    source, result = np.zeros(8, np.int32), np.zeros(8, np.int32)
    ints.iota(source, global_size=8, queue=queue, after=[gate])
    ints.copy(source[::2], result[::2], global_size=4, queue=queue)
    ints.add(result, 1, global_size=8, queue=queue)
    assert not result.any()
    gate.complete()
    queue.finish()
    assert result.tolist() == [1, 1, 3, 1, 5, 1, 7, 1]


def test_a_written_copy_may_not_overlap(ints, launch):
    a = np.arange(16, dtype=np.int32).reshape(4, 4)
    for other in a, a[1], a.T, nd.Buffer(a):
        with pytest.raises(ValueError, match=r"'to'.*overlaps the one for 'from'.*\.copy\(\)"):
            launch(ints.copy, other, a.T, global_size=4)
    with pytest.raises(ValueError, match="'x'.*overlaps itself"):
        launch(ints.iota, as_strided(a, (3, 3), (4, 4)), global_size=9)
    assert_array_equal(a.ravel(), np.arange(16))


def test_copies_that_are_only_read_or_only_interleave_are_fine(ints, launch):
    a = np.arange(16, dtype=np.int32).reshape(4, 4)
    launch(ints.copy, a.T, a, global_size=16)
    assert_array_equal(a.T.ravel(), np.arange(16))
    launch(ints.copy, a[:, 0], a[:, 1], global_size=4)
    assert a[:, 1].tolist() == [0, 1, 2, 3]
    launch(ints.copy, np.broadcast_to(np.int32(5), (4, 4)), a, global_size=16)
    assert (a == 5).all()


def test_overlapping_contiguous_arrays_alias(launch):
    carry = nd.kernel(
        "kernel void f(global int *from, global int *to) { for (int i = 0; i < 63; i++) to[i] = from[i]; }"
    )
    a = np.arange(7, 71, dtype=np.int32)
    launch(carry, a[:-1], a[1:], global_size=1)
    assert (a == 7).all()


def test_read_only_arrays_are_only_read(ints):
    frozen, out = np.arange(4, dtype=np.int32), np.zeros(4, np.int32)
    frozen.flags.writeable = False
    for given in frozen, frozen[::-1], memoryview(frozen), nd.Buffer(frozen)[1:]:
        with pytest.raises(ValueError, match="'x'.*is written, but the array is read-only"):
            ints.iota(given, global_size=1)
    nd.kernel("kernel void f(global int *no_const, global int *out) { *out = no_const[3]; }")(
        frozen, out, global_size=1
    )
    assert out[0] == 3
    with pytest.raises(ValueError, match="read-only"):
        nd.kernel("kernel void f(global const int *x) { *(global int *)x = 1; }")(frozen, global_size=1)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("float4", np.ones((3, 4), np.float32)),
        ("float4", np.ones(13, np.float32)[1:]),
        ("float2", np.full(3, 1 + 2j, np.complex64)),
        ("double2", np.full(3, 1 + 2j)),
    ],
)
def test_arrays_of_vectors(typed, name, x):
    expected = 2 * x
    typed[f"twice_{name}"](x, global_size=3)
    assert_array_equal(x, expected)


def test_arrays_that_do_not_make_vectors(typed):
    padded = np.ones((3, 4), np.float32)
    typed.twice_float3(padded, global_size=3)
    assert (padded[:, :3] == 2).all()
    for shape in (4, 3), (12,):
        with pytest.raises(TypeError, match=r"'x'.*shape \(n, 4\).*padded to 4.*vload3"):
            typed.twice_float3(np.ones(shape, np.float32), global_size=1)
    with pytest.raises(TypeError, match=r"shape \(n, 4\), but the last axis has 3"):
        typed.twice_float4(np.ones((4, 3), np.float32), global_size=1)
    with pytest.raises(TypeError, match="complex128 as double2"):
        typed.twice_float2(np.ones(4, np.complex128), global_size=1)
    with pytest.raises(TypeError, match="complex64 as float2"):
        typed.twice_float(np.ones(4, np.complex64), global_size=1)


@pytest.mark.parametrize("order", "=S")
def test_arrays_of_structs(typed, order):
    particles = np.zeros(3, typed.dtype("Particle").newbyteorder(order))
    particles["charge"], particles["position"] = [1, 200, -3], 1.5
    typed.twice_Particle(particles, global_size=3)
    assert particles["charge"].tolist() == [2, 400, -6]
    assert (particles["position"] == 1.5).all()
    with pytest.raises(TypeError, match=r'layout of Particle.*dtype\("Particle"\)'):
        typed.twice_Particle(np.zeros(3, [("position", "f4", 3), ("charge", "i2")]), global_size=3)


@pytest.mark.parametrize("name", [name for name, dtype in SCALARS.items() if dtype[0] != "f"])
def test_integers_are_checked_against_their_range(typed, name):
    store, out = typed[f"store_{name}"], np.zeros(1, SCALARS[name])
    limits = np.iinfo(out.dtype)
    for value in limits.min, limits.max, np.int64(5), np.uint8(6), np.array(7), True, np.False_:
        store(out, value, global_size=1)
        assert int(out[0]) == value
    for value in limits.min - 1, limits.max + 1, 10**30:
        with pytest.raises(OverflowError, match=f"'value'.*cannot hold {value}.*{limits.min} to {limits.max}"):
            store(out, value, global_size=1)
    for value in 2.0, np.float32(2), np.array(2.0):
        with pytest.raises(TypeError, match=r"'value'.*needs an integer.*int\(\)"):
            store(out, value, global_size=1)


@pytest.mark.parametrize(("name", "too_large"), [("half", 65520), ("float", 1e39), ("double", 10**400)], ids=str)
def test_reals_are_rounded_and_checked(typed, name, too_large):
    store, out = typed[f"store_{name}"], np.zeros(1, SCALARS[name])
    for value in 0.1, -1, np.float64(0.3), np.int16(9), np.array(2.5), np.inf, np.nan, np.finfo(out.dtype).max:
        store(out, value, global_size=1)
        assert_array_equal(out, out.dtype.type(value))
    with pytest.raises(OverflowError, match="'value'.*cannot hold"):
        store(out, too_large, global_size=1)
    for value in "1", np.str_("1"), None, 1j, np.complex64(1), np.ones(1):
        with pytest.raises(TypeError, match="'value'.*needs a real number"):
            store(out, value, global_size=1)


def test_vectors_and_structs_by_value(typed):
    out = np.zeros(4, np.float32)
    for name, value, expected in [
        ("float4", (1, 2.5, 3, 4), [1, 2.5, 3, 4]),
        ("float3", np.arange(3), [0, 1, 2]),
        ("float4", 7, [7] * 4),
        ("float2", 1 - 2j, [1, -2]),
    ]:
        typed[f"store_{name}"](out, value, global_size=1)
        assert out[: len(expected)].tolist() == expected
    with pytest.raises(TypeError, match="needs 4 values for a float4, but got 2"):
        typed.store_float4(out, [1, 2], global_size=1)

    first, second = np.zeros((2, 1), typed.dtype("Particle"))
    typed.store_Particle(first, ((1, 2, 3), -4), global_size=1)
    typed.store_Particle(second, first[0], global_size=1)
    assert (second["position"][0, :3].tolist(), second["charge"][0]) == ([1, 2, 3], -4)
    with pytest.raises(TypeError, match="NumPy record"):
        typed.store_Particle(first, 1, global_size=1)


def test_more_arguments_than_fit_on_the_stack(launch):
    parameters = "".join(f", double4 v{i}, global int *p{i}" for i in range(20))
    total = nd.kernel(f"kernel void f(global double *out{parameters}) {{ *out = v0.x + v19.w + *p0 + *p19; }}")
    out = np.zeros(1)
    launch(total, out, *(each for i in range(20) for each in (i + 1, np.full(1, 100 * i, np.int32))), global_size=1)
    assert out[0] == 1 + 20 + 0 + 1900


def test_local_counts_elements():
    last = nd.kernel("kernel void f(local double *cells, int i, global double *out) { cells[i] = i; *out = cells[i]; }")
    out, sizes = np.zeros(1), {"global_size": 1, "local_size": 1}
    last(nd.Local(10), 9, out, **sizes)
    assert out[0] == 9
    with pytest.raises(nd.KernelError, match=r"cells\[10\]"):
        last(nd.Local(10), 10, out, **sizes)
    with pytest.raises(TypeError, match=r"'cells'.*needs nd.Local\(count\)"):
        last(out, 0, out, **sizes)
    for count in 1 << 30, 1 << 62:
        with pytest.raises((ValueError, nd.Error), match="memory"):
            last(nd.Local(count), 0, out, **sizes)
    with pytest.raises(ValueError, match="at least 1"):
        nd.Local(0)


def test_a_vector_takes_its_components_in_order_and_no_number_comes_from_under_a_mask(ints):
    pandas = pytest.importorskip("pandas", exc_type=ImportError)
    store, out = nd.kernel("kernel void k(int4 v, global int4 *out) { *out = v; }"), np.zeros(4, np.int32)
    store(pandas.Series([1, 2, 3, 4], index=[3, 2, 1, 0]), out, global_size=1)
    assert out.tolist() == [1, 2, 3, 4]
    with pytest.raises(TypeError, match="parameter 'v'.*but got Buffer"):
        store(nd.zeros(4, np.int32), out, global_size=1)
    with pytest.raises(TypeError, match="needs an integer, but got MaskedArray"):
        ints.add(out, np.ma.array(3, mask=True), global_size=1)


NEEDS_VERSIONS = pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs DLPack 1.0")


class Versioned(Tensor):
    """Also speaks DLPack 1.0. Like PyArrow, it gives read-only memory in the older form too, which cannot say so."""

    def __init__(self, data, is_writable=True):
        super().__init__(data)
        self.view = data.view()
        self.view.flags.writeable = is_writable

    def __dlpack__(self, max_version=None, **options):
        return self.view.__dlpack__(max_version=max_version, **options) if max_version else self.data.__dlpack__()


@NEEDS_VERSIONS
def test_what_dlpack_marks_read_only_is_never_written(ints, launch, queue):
    data, out = np.int32([4, 5, 6]), np.zeros(3, np.int32)
    frozen = Versioned(data, is_writable=False)
    for write in [
        lambda: launch(ints.iota, frozen, global_size=3),
        lambda: launch(ints.iota, nd.Buffer(frozen), global_size=3),
        lambda: queue.fill(frozen, 1),
        lambda: queue.copy(frozen, out),
    ]:
        with pytest.raises(ValueError, match="read-only"):
            write()
    launch(ints.copy, frozen, Versioned(out), global_size=3)
    assert data.tolist() == out.tolist() == [4, 5, 6]


class Growing:
    """Like a PyTorch tensor, it gives up its memory when resized, unless an ndarray has been made of that."""

    def __init__(self):
        self.data, self.is_fixed = np.zeros(4, np.int32), False

    def __dlpack__(self, **options):
        return self.data.__dlpack__(**options)

    def __array__(self):
        self.is_fixed = True
        return self.data[:]

    def resize(self, size):
        if self.is_fixed:
            raise RuntimeError("the storage is not resizable")
        self.data.resize(size, refcheck=False)


@pytest.mark.parametrize("use", ["launch", "copy", "fill", "Buffer"])
def test_a_tensor_cannot_be_resized_under_a_pending_command(ints, queue, gate, use):
    tensor = Growing()
    {
        "launch": lambda: ints.add(tensor, 3, global_size=4, queue=queue, after=gate),
        "copy": lambda: queue.copy(tensor, np.full(4, 3, np.int32), after=gate),
        "fill": lambda: queue.fill(tensor, 3, after=gate),
        "Buffer": lambda: ints.add(nd.Buffer(tensor), 3, global_size=4, queue=queue, after=gate),
    }[use]()
    with pytest.raises(RuntimeError, match="not resizable"):
        tensor.resize(1 << 20)
    gate.complete()
    queue.finish()
    assert tensor.data.tolist() == [3] * 4


def test_a_blocking_launch_holds_a_tensor_only_against_other_threads(run_python):
    run_python(f"""
import threading
{inspect.getsource(Growing)}
kernel, tensor = nd.kernel("kernel void k(global int *x) {{ *x += 1; }}"), Growing()
kernel(tensor, global_size=1)
assert not tensor.is_fixed
threading.Thread(target=threading.Event().wait, daemon=True).start()
kernel(tensor, global_size=1)
assert tensor.is_fixed and tensor.data[0] == 2""")


def test_a_read_only_file_may_be_larger_than_memory(ints, tmp_path):
    with open(tmp_path / "sparse", "wb") as file:
        file.seek(nd.device("cpu").max_mem_alloc_size // 4 * 4)
        file.write(np.int32(9).tobytes())
    mapped, out = np.memmap(tmp_path / "sparse", np.int32, "r"), np.zeros(1, np.int32)
    nd.kernel("kernel void k(global int *x, long i, global int *out) { *out = x[i]; }")(
        mapped, mapped.size - 1, out, global_size=1
    )
    (tmp_path / "sparse").unlink()
    assert out[0] == 9


@pytest.mark.parametrize(("real", "dtype", "other"), [("float", "c8", "c16"), ("double", "c16", "c8")])
def test_complex_numbers(real, dtype, other):
    program = nd.Program(f"""
    typedef struct {{ char tag; {real} _Complex z, row[2]; }} S;
    kernel void add(global {real} _Complex *z, {real} _Complex c) {{ z[get_global_id(0)] += c; }}
    kernel void field(global S *all, S one) {{ all->z = one.z + one.row[1]; }}""")
    for c in 3, 0.5, 2 + 1j, np.complex64(1j), np.array(4 - 2j):
        z = np.array([1 + 1j, 9, -2j], dtype)
        program.add(z[::2], c, global_size=2)
        assert z.tolist() == [1 + 1j + c, 9, -2j + c]
    for wrong in other, "f4", "f8", "i8", f"V{z.itemsize}":
        with pytest.raises(TypeError, match=f"'z'.*needs {z.dtype}"):
            program.add(np.zeros((4, 2), wrong), 1, global_size=1)
    for wrong in "1", None, np.ones(3):
        with pytest.raises(TypeError, match="'c'"):
            program.add(z, wrong, global_size=1)
    records = np.zeros(1, np.dtype([("tag", "i1"), ("z", dtype), ("row", dtype, 2)], align=True))
    assert program.dtype("S") == records.dtype
    program.field(records, (0, 1 + 2j, 3j), global_size=1)
    assert records["z"] == 1 + 5j
    pairs = np.dtype([("tag", "i1"), ("z", z.real.dtype, 2), ("row", dtype, 2)], align=True)
    with pytest.raises(TypeError, match="layout of S"):
        program.field(np.zeros(1, pairs), records, global_size=1)


def test_complex_integers_are_pairs():
    kernel = nd.kernel("kernel void k(global int _Complex *z, int _Complex c) { z[1] += c; }")
    z = np.ones((2, 2), np.int32)
    kernel(z, (2, 3), global_size=1)
    kernel(z, 10, global_size=1)
    assert z.tolist() == [[1, 1], [13, 4]]
    for arguments in (np.ones(2, np.complex64), 1), (np.ones((2, 3), np.int32), 1), (z, 0.5j):
        with pytest.raises(TypeError):
            kernel(*arguments, global_size=1)


@pytest.mark.parametrize("wrap", [np.asarray, nd.Buffer])
@pytest.mark.parametrize(
    ("declaration", "fitting", "others"),
    [
        ("float p[][3]", [(4, 3), (2, 2, 3), (12,), (0, 3)], [(3, 4), (2, 6), (6, 1), (4,), ()]),
        ("float (*p)[2][3]", [(5, 2, 3), (2, 3), (5, 6)], [(5, 3, 2), (4, 3), (2, 4, 3)]),
        ("float4 (*p)[2]", [(3, 2, 4), (3, 8)], [(2, 3, 4), (3, 4, 2)]),
    ],
)
def test_the_rows_of_an_array_must_be_the_pointers(wrap, declaration, fitting, others):
    kernel = nd.kernel(f"kernel void k(global {declaration}, global int *calls) {{ ++*calls; }}")
    calls = np.zeros(1, np.int32)
    for shape in fitting:
        kernel(wrap(np.zeros(shape, np.float32)), calls, global_size=1)
    for shape in others:
        with pytest.raises(TypeError, match="'p'.*needs (rows of )?shape"):
            kernel(wrap(np.zeros(shape, np.float32)), calls, global_size=1)
    assert calls == len(fitting)


def test_the_rows_of_a_field_must_be_the_structs():
    kernel = nd.kernel("typedef struct { int m[2][3]; } S; kernel void k(global S *s) { s->m[1][0] = 1; }")
    right = np.zeros(1, [("m", "i4", (2, 3))])
    kernel(right, global_size=1)
    assert right["m"][0, 1, 0] == 1
    with pytest.raises(TypeError, match="layout of S"):
        kernel(np.zeros(1, [("m", "i4", (3, 2))]), global_size=1)


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("_BitInt(7)", -64, 63),
        ("unsigned _BitInt(20)", 0, 2**20 - 1),
        ("_BitInt(63)", -(2**62), 2**62 - 1),
    ],
)
def test_integers_that_numpy_lacks(name, least, most):
    program = nd.Program(f"""
    kernel void store(global long *out, {name} n) {{ *out = n; }}
    kernel void first(global long *out, global {name} *p) {{ *out = *p; }}""")
    out = np.zeros(1, np.int64)
    for value in least, most, 5:
        program.store(out, value, global_size=1)
        assert out[0] == value
    for value in least - 1, most + 1:
        with pytest.raises(OverflowError, match="'n'.*cannot hold"):
            program.store(out, value, global_size=1)
    for dtype in "i1", "u4", "i8":
        with pytest.raises(TypeError, match="'p'.*which NumPy lacks") as caught:
            program.first(out, np.zeros(16, dtype), global_size=1)
    program.first(out, np.int64([9, 0]).view(str(caught.value).split('"')[1]), global_size=1)
    assert out[0] == 9


@pytest.mark.parametrize(("name", "size"), [("long long", 16), ("unsigned _BitInt(128)", 16)])
def test_other_types_are_taken_only_as_bytes(name, size):
    kernel = nd.kernel(f"typedef struct {{ {name} n; }} S; kernel void k(global {name} *p, S s) {{ *p = s.n; }}")
    out, value = np.zeros(1, f"V{size}"), np.void(bytes(range(size)))
    kernel(out, (value,), global_size=1)
    assert out[0] == value
    for arguments in (out, (1,)), (out.view("f2"), (value,)), (out.view("i2"), (value,)):
        with pytest.raises(TypeError, match="which NumPy lacks"):
            kernel(*arguments, global_size=1)


def test_a_struct_with_bit_fields_has_its_other_fields_checked():
    source = "struct S { int n; unsigned a : 3, b : 5; }; __global__ void k(S *s, S one) { s->n = one.n; }"
    kernel = nd.kernel(source, language="cuda")
    records = np.zeros(2, kernel.program.dtype("S"))
    records["n"][1] = 4
    kernel(records, records[1], grid=1, block=1)
    assert records["n"][0] == 4
    for arguments in (records, ()), (records, (1, 2, 3)), (np.zeros(1, "f4,f4"), records[1]):
        with pytest.raises(TypeError):
            kernel(*arguments, grid=1, block=1)
