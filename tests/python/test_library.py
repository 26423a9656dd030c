"""reduce, scan, sort, histogram and the random numbers, against NumPy."""

import functools
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndrange as nd
from ndrange import _library, _sort

LENGTHS = 1, 2, 9, 63, 64, 65, 255, 257, 4095, 4096, 4097, 4096 + 64, 3 * 4096 - 1, 300_007
AFFINE = "(int)((a >> 16) * (b >> 16) << 16 | ((a & 0xffff) * (b >> 16) + b & 0xffff))"  # not commutative


def values(dtype, count):
    rng, dtype = np.random.default_rng(count), np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)
    normal = rng.normal(size=count) + 1j * rng.normal(size=count)
    return normal.real > 0 if dtype.kind == "b" else (normal if dtype.kind == "c" else normal.real).astype(dtype)


@pytest.fixture(params=["as a CPU", "as a GPU"])
def each_layout(request, monkeypatch):
    """Also runs on the CPU device the way the work is divided for a GPU."""
    monkeypatch.setattr(_library, "_is_cpu", lambda device: request.param == "as a CPU")


def test_sums_of_any_length(each_layout):
    for count in LENGTHS:
        x = values(np.int32, count)
        assert_array_equal(nd.reduce(x), x.sum(), strict=True)
        assert_array_equal(nd.scan(x), x.cumsum(), strict=True)
        assert_array_equal(nd.scan(x, exclusive=True), x.cumsum() - x, strict=True)


def test_a_custom_operator_keeps_the_order(each_layout):
    def compose(a, b):
        return ((a >> 16) * (b >> 16) << 16 | ((a & 0xFFFF) * (b >> 16) + b & 0xFFFF)) & 0xFFFFFFFF

    for count in 1, 20, 4097, 70_001:
        x = values(np.uint32, count) | 0x10000
        expected = list(itertools.accumulate(x.tolist(), compose))
        assert nd.reduce(x, AFFINE) == expected[-1]
        assert nd.scan(x, AFFINE).tolist() == expected
    assert nd.scan(x, AFFINE, 0x10000, exclusive=True).tolist() == [0x10000, *expected[:-1]]


@pytest.mark.parametrize(
    ("operator", "function", "dtype"),
    [
        ("+", np.add, "?"),
        ("*", np.multiply, "u1"),
        ("min", np.minimum, "i2"),
        (np.maximum, np.maximum, "u8"),
        ("&", np.bitwise_and, "?"),
        ("|", np.bitwise_or, "i1"),
        ("^", np.bitwise_xor, "i8"),
        ("a +\nb", np.logical_or, "?"),
    ],
)
def test_operators(operator, function, dtype):
    x = values(dtype, 5000)
    x |= operator == "*"
    assert_array_equal(nd.reduce(x, operator), function.reduce(x), strict=True)
    assert_array_equal(nd.scan(x, operator), function.accumulate(x), strict=True)


def test_floating_point_folds():
    x = np.full(3_000_000, 0.1, np.float32)
    assert_allclose(nd.reduce(x), x.sum(dtype=np.float64), rtol=2e-6)
    assert_allclose(nd.scan(x), x.cumsum(dtype=np.float64), rtol=1e-4)
    assert nd.reduce(x[:64], dtype=np.float64) == x[:64].sum(dtype=np.float64)
    z = np.exp(1j * values("d", 5000))
    assert_allclose(nd.scan(z, "*"), z.cumprod())
    assert_allclose(nd.reduce(z.astype("F")), z.sum(), rtol=1e-5)
    x[77_777] = np.nan
    assert np.isnan(nd.reduce(x, "min"))
    assert_array_equal(nd.scan(x[:99_999], "max"), np.maximum.accumulate(x[:99_999]))


def test_empty_arrays():
    none = np.empty(0, np.float32)
    assert (nd.reduce(none), nd.reduce(none, "*"), nd.reduce(none, "max", -np.inf)) == (0, 1, -np.inf)
    for function in nd.scan, functools.partial(nd.scan, exclusive=True), nd.sort:
        assert_array_equal(function(none), none, strict=True)
    assert nd.argsort(none.astype(int)).shape == (0,)
    assert all(map(np.array_equal, nd.histogram(none, 3), np.histogram(none, 3)))


def test_any_array_is_read_in_c_order_and_a_buffer_gives_a_buffer():
    x = values(np.int32, 600).reshape(20, 30)
    x.flags.writeable = False
    for each in x, x.T, x[::-2, 1::3], x.astype(">i4"), x[0, 0, ...], [3, 1, 2]:
        assert_array_equal(nd.scan(each), np.cumsum(each))
    buffer = nd.to_device(x.ravel(), context=nd.Context())[3:]
    for ours, numpys in (nd.scan, np.cumsum), (nd.sort, np.sort), (nd.argsort, np.argsort):
        assert isinstance(ours(buffer), nd.Buffer)
        assert_array_equal(ours(buffer).get(), numpys(x.ravel()[3:]))
    assert_array_equal(buffer.get(), x.ravel()[3:])


def test_a_series_is_taken_as_its_values():
    pandas = pytest.importorskip("pandas", exc_type=ImportError)
    assert nd.scan(pandas.Series([3, 1, 2], index=[2, 1, 0])).tolist() == [3, 4, 6]


def test_pending_commands_come_first(ints, queue):
    buffer = nd.zeros(100_000, np.int32)
    for _ in range(20):
        ints.add(buffer, 1, global_size=buffer.size, queue=queue)
    assert nd.reduce(buffer) == 20 * buffer.size


def test_sorting_any_length(each_layout):
    for count in *LENGTHS[:8], 65_536, 140_001:
        x = values(np.int32, count) >> count % 29
        assert_array_equal(nd.sort(x), np.sort(x), strict=True)
        assert_array_equal(nd.argsort(x), np.argsort(x, kind="stable"), strict=True)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "u8", "e", "f", "d"])
def test_sorting_any_dtype(dtype):
    x = values(dtype, 3000)
    if x.dtype.kind == "f":
        limits = np.finfo(dtype)
        x[::3] = np.resize([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, limits.min, limits.smallest_subnormal], 1000)
    assert nd.sort(x).tobytes() == np.sort(x, kind="stable").tobytes()
    assert_array_equal(nd.argsort(x), np.argsort(x, kind="stable"))
    assert_array_equal(nd.sort(np.full(3, x[1])), np.full(3, x[1]))


SPECIAL = np.float32([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1e-45])
SPREADS = {
    "every bit": lambda integers, reals: integers,
    "barely wider than the table": lambda integers, reals: integers >> 47,
    "descending": lambda integers, reals: np.sort(integers)[::-1],
    "clusters that insertion cannot finish": lambda integers, reals: integers & ~0x00FFFFFFFFFF0000,
    "ties": lambda integers, reals: reals.round(2),
    "special values": lambda integers, reals: np.where(integers % 50, reals, np.resize(SPECIAL, reals.size)),
    "mostly one value": lambda integers, reals: np.maximum(reals, 0),
}


@pytest.mark.parametrize("name", SPREADS)
def test_sorting_through_buckets(name, monkeypatch):
    monkeypatch.setattr(_sort, "_FEWEST_FOR_BUCKETS", 70_001)
    x = SPREADS[name](values("i8", 70_001), values("d", 70_001).astype("f"))
    assert nd.sort(x).tobytes() == np.sort(x, kind="stable").tobytes()
    assert_array_equal(nd.argsort(x), np.argsort(x, kind="stable"))


@pytest.mark.parametrize(
    ("dtype", "bins", "limits"),
    [
        ("f", 10, None),
        ("f", 1000, (-1, 0.7)),
        ("f", 1, (np.float64(0.1), np.float64(0.3))),
        ("d", 77, (-1e-3, 3)),
        ("d", [-np.inf, -1, 0, 0, 0.1, 2], None),
        ("u1", 256, (0, 256)),
        ("u1", 7, None),
        ("i8", [-(2**62), 0, 2**62 + 1, 2**62 + 2], None),
        ("i8", 9, None),
        ("u8", 1000, None),
        ("i1", 700, (-300.5, 100.25)),
        ("i2", [-1e9, -1e8, -0.5, 3, 3, 1e5, np.inf], None),
        ("u1", 3, (300, 400)),
        ("u1", 3, (-9, -1)),
        ("f", [-1e300, -1e39, 1e-50, 0.1, 1e300], None),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_histograms(each_layout, dtype, bins, limits):
    x = values(dtype, 20_011)
    if x.dtype.kind == "f":
        edges = np.histogram_bin_edges(x, bins, limits).astype(dtype)
        beside = [np.nextafter(edges, side, dtype=dtype) for side in (-np.inf, np.inf)] * (limits is not None)
        x = np.concatenate([x, edges, *beside, np.full(int(limits is not None), np.nan, dtype)])
    for ours, numpys in zip(nd.histogram(x, bins, limits), np.histogram(x, bins, limits), strict=True):
        assert_array_equal(ours, numpys, strict=True)


@pytest.mark.parametrize(
    ("dtype", "middle"), [("i8", 2**53), ("i8", -(2**60)), ("i8", 2**63 - 5000), ("u8", 2**64 - 5000)]
)
def test_a_histogram_rounds_large_integers_as_numpy_does(dtype, middle):
    x = np.array(range(middle - 5000, middle + 5000), dtype)
    for edges in np.unique(x.astype(float)), np.unique(x.astype(float))[1:-1:2]:
        assert_array_equal(nd.histogram(x, edges)[0], np.histogram(x.astype(float), edges)[0])


@pytest.mark.parametrize("device", nd.devices()[1:], ids=lambda device: device.name)
def test_other_devices(device, monkeypatch):
    monkeypatch.setattr(_library, "_is_cpu", lambda device: False)
    x = values(np.float32, 500)  # few kernels, since other drivers take seconds to compile each
    assert_array_equal(nd.argsort(x, device=device), np.argsort(x, kind="stable"))  # which also folds and scans
    assert_array_equal(nd.histogram(x, 50, (-2, 2), device=device)[0], np.histogram(x, 50, (-2, 2))[0])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: nd.reduce(x, "&"), TypeError, "'&' does not work on float32"),
        (lambda x: nd.reduce(x, np.subtract), TypeError, "an operator is one of"),
        (lambda x: nd.reduce(x, ["+"]), TypeError, "an operator is one of"),
        (lambda x: nd.reduce(x, "sum"), nd.BuildError, "An operator is one of"),
        (lambda x: nd.reduce(x, dtype=int), TypeError, "cannot be combined as dtype=int64"),
        (lambda x: nd.reduce(x[:0], "min"), ValueError, "needs identity="),
        (lambda x: nd.reduce(x.astype("e")), TypeError, "but got float16"),
        (lambda x: nd.reduce(np.ma.array(x)), TypeError, "masked"),
        (lambda x: nd.scan(x, "a + b", exclusive=True), ValueError, "needs identity="),
        (lambda x: nd.scan(x.astype(int), "max", 0.5, exclusive=True), TypeError, "cannot hold 0.5"),
        (lambda x: nd.sort(x.reshape(2, 2)), ValueError, "one axis"),
        (lambda x: nd.sort(x.astype(str)), TypeError, "nd.sort"),
        (lambda x: nd.histogram(x, 0), ValueError, "from 1 to"),
        (lambda x: nd.histogram(x, 10**12), ValueError, "from 1 to"),
        (lambda x: nd.histogram(x, "auto"), TypeError, "a number of bins"),
        (lambda x: nd.histogram(x, None), TypeError, "a number of bins"),
        (lambda x: nd.histogram(x, [2, 1]), ValueError, "increase"),
        (lambda x: nd.histogram(x, [0, np.nan]), ValueError, "real numbers"),
        (lambda x: nd.histogram(x * np.nan), ValueError, "not finite"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(np.ones(4, np.float32))


@pytest.fixture(scope="module")
def generators():
    return nd.Program("""
#include <ndrange/random.h>
kernel void bits(ulong seed, ulong item, ulong draw, global uint4 *out) { *out = nd_random_bits(seed, item, draw); }
kernel void sample(global float4 *uniform, global float4 *normal, global double2 *uniform2, global double2 *normal2) {
    int i = get_global_id(0);
    uniform[i] = nd_random_uniform(1, i, 0), normal[i] = nd_random_normal(1, i, 1);
    uniform2[i] = nd_random_uniform_double(1, i, 2), normal2[i] = nd_random_normal_double(1, i, 3);
}""")


@pytest.mark.parametrize("device", nd.devices(), ids=lambda device: device.kind)
def test_random_bits_are_philoxs_published_ones(generators, device):
    out = np.empty(4, np.uint32)
    generators.bits(0, 0, 0, out, global_size=1, device=device)
    assert out.tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    generators.bits(0x299F31D0_A4093822, 0x85A308D3_243F6A88, 0x03707344_13198A2E, out, global_size=1, device=device)
    assert out.tolist() == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


def test_random_numbers_have_their_distributions(generators):
    count = 100_000
    samples = [np.empty((count, width), dtype) for width, dtype in [(4, "f"), (4, "f"), (2, "d"), (2, "d")]]
    generators.sample(*samples, global_size=count)
    for uniform, normal in samples[:2], samples[2:]:
        assert 0 <= uniform.min() < uniform.max() < 1
        assert_allclose(np.quantile(uniform, [0.1, 0.5, 0.9], axis=0).T - [0.1, 0.5, 0.9], 0, atol=0.01)
        assert_allclose(np.quantile(normal, [0.02275, 0.5, 0.84134], axis=0).T - [-2, 0, 1], 0, atol=0.04)
    assert_allclose(np.corrcoef(np.hstack(samples).T), np.eye(12), atol=0.02)
