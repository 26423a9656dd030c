"""Integer, relational and conversion builtins, and vector loads and stores, against exact arithmetic."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import ndrange as nd
from tests.compiler.expressions import FLOATS, INTEGERS, NAMES, TYPES, check, wrapped

ROUNDINGS = {"_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}


def saturated(value, dtype):
    return min(max(value, np.iinfo(dtype).min), np.iinfo(dtype).max)


def columns(values, count):
    return [np.array(column, values.dtype) for column in zip(*itertools.product(values, repeat=count), strict=True)]


@pytest.mark.parametrize(("name", "width"), [*((name, "") for name in INTEGERS), ("char", "3"), ("ulong", "2")])
def test_integer_functions(name, width):
    dtype = INTEGERS[name]
    bits, top = np.iinfo(dtype).bits, np.iinfo(dtype).max
    unsigned = np.dtype(f"u{bits // 8}")
    edges = [0, 1, 2, -1, -2, 37, top, top - 1, top + 1, top // 3, 1 << bits // 2, 0x9E3779B97F4A7C15]
    x, y, z = columns(wrapped(edges, dtype), 3)

    def exact(function, result=dtype):
        return wrapped(map(function, x.tolist(), y.tolist(), z.tolist()), result)

    table = {
        "abs(x)": exact(lambda x, y, z: abs(x), unsigned),
        "abs_diff(x, y)": exact(lambda x, y, z: abs(x - y), unsigned),
        "add_sat(x, y)": exact(lambda x, y, z: saturated(x + y, dtype)),
        "sub_sat(x, y)": exact(lambda x, y, z: saturated(x - y, dtype)),
        "mad_sat(x, y, z)": exact(lambda x, y, z: saturated(x * y + z, dtype)),
        "hadd(x, y)": exact(lambda x, y, z: (x + y) >> 1),
        "rhadd(x, y)": exact(lambda x, y, z: (x + y + 1) >> 1),
        "mad_hi(x, y, z)": exact(lambda x, y, z: (x * y >> bits) + z),
        "clamp(x, min(y, z), max(y, z))": exact(lambda x, y, z: sorted([x, y, z])[1]),
        "clz(x)": exact(lambda x, y, z: bits - (x % 2**bits).bit_length()),
        "ctz(x)": exact(lambda x, y, z: (x & -x).bit_length() - 1 if x else bits),
        "popcount(x)": exact(lambda x, y, z: (x % 2**bits).bit_count()),
        "rotate(x, y)": exact(lambda x, y, z: (x % 2**bits * (2**bits + 1)) >> (bits - y % bits)),
        "bitselect(x, y, z)": exact(lambda x, y, z: x & ~z | y & z),
        "select(x, y, z)": exact(lambda x, y, z: y if (z >> bits - 1 if width else z) else x),
    }
    if bits < 64:
        wide = np.dtype(f"{x.dtype.kind}{bits // 4}")
        table[f"upsample(x, as_{NAMES[unsigned]}{width}(y))"] = exact(lambda x, y, z: x << bits | y % 2**bits, wide)
    if bits == 32:
        table["mad24(x >> 8, y >> 8, z)"] = exact(lambda x, y, z: (x >> 8) * (y >> 8) + z)
    check(table, width, x=x, y=y, z=z)


@pytest.mark.parametrize("width", ["", "2"])
@pytest.mark.parametrize("name", FLOATS)
def test_relations(name, width):
    limits = np.finfo(FLOATS[name])
    edges = [0, -0.0, 1, -2, limits.smallest_subnormal, limits.tiny, limits.max, np.inf, -np.inf, np.nan]
    x, y = columns(np.array(edges, FLOATS[name]), 2)
    truths = {
        "isequal(x, y)": x == y,
        "isnotequal(x, y)": x != y,
        "isgreater(x, y)": x > y,
        "islessequal(x, y)": x <= y,
        "islessgreater(x, y)": (x < y) | (x > y),
        "isunordered(x, y)": np.isnan(x) | np.isnan(y),
        "isordered(x, y)": ~np.isnan(x) & ~np.isnan(y),
        "isinf(x)": np.isinf(x),
        "isnormal(x)": np.isfinite(x) & (abs(x) >= limits.tiny),
        "signbit(x)": np.signbit(x),
    }
    true = np.dtype(f"i{x.itemsize}").type(-1) if width else np.int32(1)
    check({expression: truth * true for expression, truth in truths.items()}, width, x=x, y=y)


def test_shuffles_and_votes():
    x, mask = np.random.default_rng(0).integers(-(2**31), 2**31, (2, 64, 4), np.int32)
    table = {
        "shuffle(x, as_uint4(mask))": np.take_along_axis(x, mask % 4, 1),
        "shuffle2(x.hi, x.lo, as_uint4(mask))": np.take_along_axis(x, (mask + 2) % 4, 1),
        "(int4)any(x.xyz)": (x[:, :3] < 0).any(1).repeat(4).astype(np.int32),
        "(int4)all(x)": (x < 0).all(1).repeat(4).astype(np.int32),
    }
    check(table, "4", x=x, mask=mask)


def conversion_inputs(dtype):
    """Values at and beside every limit of range and precision."""
    powers = [0, 7, 8, 11, 12, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64]
    whole = [sign * (2**power + step) for power in powers for step in range(-3, 4) for sign in (1, -1)]
    whole += [65519, 65520, 2**60 + 2**36 + 1]
    if np.issubdtype(dtype, np.integer):
        return np.unique(wrapped(whole, dtype))
    others = [0.5, 1.5, 2.5, 0.1, 127.5, 255.5, 1 + 2**-11 + 2**-40, 2**-25, 1e-42, 1e-60, 1e60, np.inf, np.nan]
    with np.errstate(over="ignore"):
        values = np.array([*map(float, whole), *others, *np.negative(others)]).astype(dtype)
        return np.unique(np.concatenate([values, np.nextafter(values, dtype(0))]))


def to_integer(value, dtype, rounding):
    return 0 if math.isnan(value) else saturated(value if math.isinf(value) else rounding(value), dtype)


def to_float(value, dtype, rounding):
    if value == 0 or not math.isfinite(value):
        return value
    limits = np.finfo(dtype)
    exponent = abs(value).bit_length() if isinstance(value, int) else math.frexp(value)[1]
    step = Fraction(2) ** (max(exponent - 1, limits.minexp) - limits.nmant)
    result = rounding(Fraction(value) / step) * step
    if abs(result) <= float(limits.max):
        return float(result)
    return math.copysign(np.inf if rounding(math.copysign(0.75, value)) else limits.max, value)


@pytest.mark.parametrize("name", TYPES)
def test_conversions(name):
    x = conversion_inputs(TYPES[name])
    table = {}
    for suffix, rounding in ROUNDINGS.items():
        for target, dtype in FLOATS.items():
            table[f"convert_{target}{suffix}(x)"] = np.array([to_float(v, dtype, rounding) for v in x.tolist()], dtype)
        for target, dtype in INTEGERS.items():
            if name in FLOATS or suffix == "_rtz":
                expected = [to_integer(value, dtype, rounding) for value in x.tolist()]
                table[f"convert_{target}_sat{suffix}(x)"] = np.array(expected, dtype)
    check(table, x=x)


def test_vector_conversions_round_by_default_as_casts_do():
    x = np.linspace(-100, 100, 48 * 5)
    check({"convert_char3(x)": x.astype(np.int8), "convert_half3(x)": x.astype(np.float16)}, "3", x=x)


def test_half_vectors_of_three_touch_only_their_own_elements():
    kernel = nd.kernel("""
    kernel void spread(global const half *packed, global half *padded) {
        size_t i = get_global_id(0);
        vstorea_half3_rtp(vload_half3(i, packed) + 0x1p-14f, i, padded);
    }""")
    packed = np.arange(1, 3 * 50 + 1, dtype=np.float16)
    padded = np.zeros((50, 4), np.float16)
    kernel(packed, padded.ravel()[:-1], global_size=50)
    np.testing.assert_array_equal(padded[:, :3].ravel(), np.nextafter(packed, np.float16(np.inf)))
    assert not padded[:, 3].any()
