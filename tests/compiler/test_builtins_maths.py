"""The maths, common and geometric builtins, against long double references and the specification's ulp limits."""

import ctypes
import ctypes.util

import numpy as np
import pytest

import ndrange as nd

TYPES = {"half": np.float16, "float": np.float32, "double": np.float64}
PI = np.arccos(np.longdouble(-1))
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def from_libm(name):
    function = ctypes.CFUNCTYPE(ctypes.c_longdouble, ctypes.c_longdouble)((name, LIBM))
    return lambda x: np.array([function(float(value)) for value in x], np.longdouble)


def remainder(x, y):
    rest = np.fmod(abs(x), 2 * abs(y))
    rest -= np.where(2 * rest >= 3 * abs(y), 2 * abs(y), np.where(2 * rest > abs(y), abs(y), 0))
    return rest * np.copysign(1, x)


def sinpi(x):
    turn = remainder(x, 2)
    turn = np.where(abs(turn) > 0.5, np.copysign(1, turn) - turn, turn)
    return np.where(turn == 0, np.copysign(0, x), np.sin(PI * turn))


def cospi(x):
    return np.sin(PI * (0.5 - abs(remainder(x, 2))))


def powr(x, y):
    undefined = (x < 0) | np.isnan(y * np.log(abs(x)))
    return np.where(undefined, np.nan, abs(x) ** y)


def rootn(x, n):
    root = abs(x) ** (1 / n)
    return np.where(n % 2 == 1, np.copysign(root, x), np.where((x < 0) | (n == 0), np.nan, root))


# An expression in x, y and the int n: its limit in ulp, the limit for half, and its reference.
UNARY = {
    "acos(x)": (4, 2, np.arccos),
    "acosh(x)": (4, 2, np.arccosh),
    "acospi(x)": (5, 2, lambda x: np.arccos(x) / PI),
    "asin(x)": (4, 2, np.arcsin),
    "asinh(x)": (4, 2, np.arcsinh),
    "asinpi(x)": (5, 2, lambda x: np.arcsin(x) / PI),
    "atan(x)": (5, 2, np.arctan),
    "atanh(x)": (5, 2, np.arctanh),
    "atanpi(x)": (5, 2, lambda x: np.arctan(x) / PI),
    "cbrt(x)": (2, 2, np.cbrt),
    "ceil(x)": (0, 0, np.ceil),
    "cos(x)": (4, 2, np.cos),
    "cosh(x)": (4, 2, np.cosh),
    "cospi(x)": (4, 2, cospi),
    "degrees(x)": (2, 2, lambda x: x * 180 / PI),
    "erf(x)": (16, 4, from_libm("erfl")),
    "exp(x)": (3, 2, np.exp),
    "exp10(x)": (3, 2, lambda x: 10**x),
    "exp2(x)": (3, 2, np.exp2),
    "expm1(x)": (3, 2, np.expm1),
    "erfc(x)": (16, 4, from_libm("erfcl")),
    "fabs(x)": (0, 0, abs),
    "floor(x)": (0, 0, np.floor),
    "frexp(x, &n)": (0, 0, lambda x: np.frexp(x)[0]),
    "(frexp(x, &n), n)": (0, 0, lambda x: np.frexp(x)[1]),
    "log(x)": (3, 2, np.log),
    "log10(x)": (3, 2, np.log10),
    "log1p(x)": (2, 2, np.log1p),
    "log2(x)": (3, 2, np.log2),
    "logb(x)": (0, 0, from_libm("logbl")),
    "modf(x, &y)": (0, 0, lambda x: np.modf(x)[0]),
    "radians(x)": (2, 2, lambda x: x * PI / 180),
    "rint(x)": (0, 0, np.rint),
    "round(x)": (0, 0, from_libm("roundl")),
    "rsqrt(x)": (2, 1, lambda x: 1 / np.sqrt(x)),
    "sign(x)": (0, 0, lambda x: np.where(x == 0, x, np.nan_to_num(np.sign(x)))),
    "sin(x)": (4, 2, np.sin),
    "sincos(x, &y)": (4, 2, np.sin),
    "(sincos(x, &y), y)": (4, 2, np.cos),
    "sinh(x)": (4, 2, np.sinh),
    "sinpi(x)": (4, 2, sinpi),
    "sqrt(x)": (0.5, 0.5, np.sqrt),
    "tan(x)": (5, 2, np.tan),
    "tanh(x)": (5, 2, np.tanh),
    "tanpi(x)": (6, 2, lambda x: sinpi(x) / cospi(x)),
    "tgamma(x)": (16, 4, from_libm("tgammal")),
    "trunc(x)": (0, 0, np.trunc),
}
BINARY = {
    "atan2(x, y)": (6, 2, np.arctan2),
    "atan2pi(x, y)": (6, 2, lambda x, y: np.arctan2(x, y) / PI),
    "fdim(x, y)": (0.501, 0.5, lambda x, y: np.where(x <= y, 0, x - y)),
    "fmod(x, y)": (0, 0, np.fmod),
    "hypot(x, y)": (4, 2, np.hypot),
    "pow(x, y)": (16, 4, np.power),
    "powr(x, y)": (16, 4, powr),
    "remainder(x, y)": (0, 0, remainder),
}
WITH_INTEGER = {
    "ldexp(x, n)": (0.5, 0.5, lambda x, n: np.ldexp(x, n.astype(np.int32))),
    "pown(x, n)": (16, 4, np.power),
    "rootn(x, n)": (16, 4, rootn),
}

each_type = pytest.mark.parametrize("ctype", TYPES)


def evaluate(ctype, expression, x, y=0, n=0):
    kernel = nd.kernel(f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef {ctype} T;
        typedef {ctype}2 T2;
        typedef {ctype}3 T3;
        typedef {ctype}4 T4;
        kernel void run(global T *out, global const T *xs, global const T *ys, global const int *ns) {{
            size_t i = get_global_id(0);
            T x = xs[i], y = ys[i];
            int n = ns[i];
            out[i] = {expression};
        }}""")
    x, y, n = np.broadcast_arrays(np.atleast_1d(x), y, n)
    out = np.empty(x.size, TYPES[ctype])
    kernel(out, x.astype(out.dtype), y.astype(out.dtype), n.astype(np.int32), global_size=x.size)
    return out


def special_values(ctype):
    info = np.finfo(TYPES[ctype])
    limits = [info.smallest_subnormal, info.tiny, info.max, 1 - info.epsneg, 1 + info.eps, 0.5 - info.epsneg / 2]
    positive = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 8, 16, 17, np.inf, np.nan, *limits], info.dtype)
    return np.concatenate([positive, -positive])


def samples(ctype, seed):
    """Values of every size, and around where the functions change method, cancel, overflow and underflow."""
    info, rng, count = np.finfo(TYPES[ctype]), np.random.default_rng(seed), 700
    unit = rng.uniform(-1, 1, (7, count))
    groups = [
        np.ldexp(unit[0], rng.integers(info.minexp - info.nmant, info.maxexp, count)),
        np.ldexp(unit[1], rng.integers(-30, 35, count)),
        1 + np.ldexp(unit[2], rng.integers(-info.nmant, 0, count)),
        unit[3] * 3,
        unit[4] * 45,
        unit[5] * (info.maxexp + info.nmant),
        np.rint(np.ldexp(unit[6], rng.integers(1, 34, count))) * np.pi / 2,
    ]
    return rng.permutation(np.concatenate(groups).astype(info.dtype))


def assert_within(result, expected, limit, *inputs):
    """Zeros, infinities and NaNs must match exactly; an overflow counts as the next power of two."""
    info = np.finfo(result.dtype)
    expected = np.asarray(expected, np.longdouble)
    top = np.longdouble(2) ** info.maxexp
    exponent = np.clip(np.frexp(expected)[1] - 1, info.minexp, info.maxexp - 1)
    error = np.ldexp(abs(np.clip(result, -top, top) - np.clip(expected, -top, top)), info.nmant - exponent)
    same = (result == expected) & (np.signbit(result) == np.signbit(expected))
    right = np.where((expected == 0) | np.isinf(expected), same, error <= limit)
    right = np.where(np.isnan(expected), np.isnan(result), right)
    wrong = np.flatnonzero(~right)[:5]
    assert not wrong.size, f"{[value[wrong] for value in inputs]} gave {result[wrong]}, not {expected[wrong]}"


def check(ctype, expression, entry, **inputs):
    limit, half_limit, reference = entry
    expected = reference(*(value.astype(np.longdouble) for value in inputs.values()))
    result = evaluate(ctype, expression, **inputs)
    assert_within(result, expected, half_limit if ctype == "half" else limit, *inputs.values())


def with_all_pairs(x, y, special_x, special_y):
    grid_x, grid_y = np.meshgrid(special_x, special_y)
    return np.append(x, grid_x), np.append(y, grid_y)


@each_type
@pytest.mark.parametrize("expression", UNARY)
def test_unary(ctype, expression):
    check(ctype, expression, UNARY[expression], x=np.append(samples(ctype, 1), special_values(ctype)))


@each_type
@pytest.mark.parametrize("expression", BINARY)
def test_binary(ctype, expression):
    x, y = with_all_pairs(samples(ctype, 1), samples(ctype, 2), special_values(ctype), special_values(ctype))
    check(ctype, expression, BINARY[expression], x=x, y=y)


@each_type
@pytest.mark.parametrize("expression", WITH_INTEGER)
def test_with_integer(ctype, expression):
    n = np.clip(np.nan_to_num(samples("double", 2)), -(2**31), 2**31 - 1).astype(np.int32)
    x, n = with_all_pairs(samples(ctype, 1), n, special_values(ctype), [*range(-10, 19), 2**30 + 63, -(2**31)])
    check(ctype, expression, WITH_INTEGER[expression], x=x, n=n)


@each_type
def test_pow_across_the_whole_range_of_results(ctype):
    rng, info = np.random.default_rng(3), np.finfo(TYPES[ctype])
    x = rng.uniform(0.6, 1.5, 20000).astype(info.dtype)
    y = (rng.uniform(info.minexp - info.nmant, info.maxexp, x.size) / np.log2(x)).astype(info.dtype)
    check(ctype, "pow(x, y)", BINARY["pow(x, y)"], x=x, y=y)


@pytest.mark.parametrize("exponent", [2, 3, -1, 0.5, -1.5, 2.25])
def test_a_constant_exponent_gives_the_same_bits_as_a_variable_one(exponent):
    x = samples("float", 1)
    constant = evaluate("float", f"pow(x, (T){exponent})", x)
    np.testing.assert_array_equal(constant, evaluate("float", "pow(x, y)", x, exponent))


@pytest.mark.parametrize(("ctype", "start"), [("float", -33), ("double", -168)])
def test_tgamma_beside_the_poles_where_it_underflows(ctype, start):
    x = np.add.outer(np.arange(start - 20, start), [1e-5, 1e-3, 0.5, -1e-4]).ravel().astype(TYPES[ctype])
    check(ctype, "tgamma(x)", UNARY["tgamma(x)"], x=x)


@pytest.mark.parametrize("ctype", ["float", "double"])
@pytest.mark.parametrize(("name", "peak"), [("sin", np.pi / 2), ("cos", 0), ("tanh", 20), ("erf", 6)])
def test_bounded_functions_reach_one_and_never_pass_it(ctype, name, peak):
    near = peak + np.linspace(-1, 1, 4001) * 10 * np.finfo(TYPES[ctype]).eps ** 0.5
    result = evaluate(ctype, f"{name}(x)", np.append(near, np.linspace(-20, 20, 20001)))
    assert result[2000] == abs(result).max() == 1


@each_type
def test_nextafter(ctype):
    x, y = with_all_pairs(samples(ctype, 1), samples(ctype, 2), special_values(ctype), special_values(ctype))
    assert_within(evaluate(ctype, "nextafter(x, y)", x, y), np.where(x == y, y, np.nextafter(x, y)), 0, x, y)


INF, NAN = np.inf, np.nan
# An expression, then values of x, of y and of the exact result.
EXACT = [
    ("log10(x)", [1, 10, 100, 1000, 10000], 0, [0, 1, 2, 3, 4]),
    ("pow(x, y)", [10, 2, 3, 4, 2], [3, -14, 5, 1.5, 10], [1000, 2**-14, 243, 8, 1024]),
    ("cbrt(x)", [27, -125, 1000], 0, [3, -5, 10]),
    ("fract(x, &y)", [-0.0, INF, -INF, NAN, -1.25], 0, [-0.0, 0, -0.0, NAN, 0.75]),
    ("fract(x, &y) < 1", [-(2**-24)], 0, [1]),
    ("(remquo(x, y, &n), n)", [7, -5, 1, INF, 2**15], [2, 2, 0, 1, 3 * 2**-14], [4, -2, 0, 0, 43]),
    ("(lgamma_r(x, &n), n)", [2, 0, -2, -0.5, -1.5], 0, [1, 0, 0, -1, 1]),
    ("lgamma(x)", [1, 2, 0, -3, -INF], 0, [0, 0, INF, INF, INF]),
    ("ilogb(x) == FP_ILOGB0 ? 99 : ilogb(x)", [0, 2**-24, -12], 0, [99, -24, 3]),
    ("fmax(x, y)", [1, NAN, 3], [2, 2, NAN], [2, 2, 3]),
    ("fmin(x, y)", [1, NAN, 3], [2, 2, NAN], [1, 2, 3]),
    ("maxmag(x, y)", [-3, -2, NAN], [2, 2, -1], [-3, 2, -1]),
    ("minmag(x, y)", [-3, -2, NAN], [2, 2, -1], [2, -2, -1]),
    ("clamp(x, (T)0, y)", [-1, 1, 3, NAN], 2, [0, 1, 2, 0]),
    ("mix((T)2, y, x)", [0, 0.25, 1], 6, [2, 3, 6]),
    ("step(y, x)", [1, 2, 3], 2, [0, 1, 1]),
    ("smoothstep((T)0, y, x)", [-1, 1, 2, 5], 4, [0, 0.15625, 0.5, 1]),
    ("dot((T4)(x, y, 1, 2), (T4)(1, 2, 3, 4))", [1], 2, [16]),
    ("dot(cross((T3)(x, y, 3), (T3)(4, 5, 6)), (T3)(1, 10, 100))", [1], 2, [-243]),
    ("distance((T2)(x, y), (T2)(1, 1))", [4, 1], [5, 1], [5, 0]),
    ("normalize((T3)(x, y, 0)).x", [-0.0, -INF, 1, 1], [0, 1, -INF, NAN], [-0.0, -1, 0, NAN]),
]


@each_type
@pytest.mark.parametrize(("expression", "x", "y", "expected"), EXACT, ids=[case[0] for case in EXACT])
def test_exact_results(ctype, expression, x, y, expected):
    assert_within(evaluate(ctype, expression, x, y), expected, 0, np.array(x))


def test_half_fma_rounds_once():
    # The product lies halfway between two halves, and the addend is too small to show in a float.
    result = evaluate("half", "fma(x, (T)683, y)", [3, 3], [2**-24, -(2**-24)])
    assert result.tolist() == [2050, 2048]


@each_type
def test_length_and_direction_survive_overflow_and_underflow(ctype):
    x, y = (np.nan_to_num(samples(ctype, seed)) for seed in (1, 2))
    x[x == 0] = 1
    y[::2] = x[::2] / 3
    size = np.hypot(x.astype(np.longdouble), y)
    check(ctype, "length((T3)(x, 0, y))", (4, 1, np.hypot), x=x, y=y)
    assert_within(evaluate(ctype, "normalize((T4)(x, 0, y, 0)).x", x, y), x / size, 4, x, y)


@pytest.mark.parametrize("prefix", ["native_", "half_"])
@pytest.mark.parametrize("call", ["cos", "exp", "exp2", "exp10", "log", "log2", "log10", "rsqrt", "sin", "tan"])
def test_approximations(prefix, call):
    x = np.linspace(-30, 30, 5000, dtype=np.float32)
    expected = UNARY[f"{call}(x)"][2](x.astype(np.float64))
    np.testing.assert_allclose(evaluate("float", f"{prefix}{call}(x)", x), expected, rtol=2e-5)


@each_type
@pytest.mark.parametrize("width", [3, 16])
def test_vector_forms_match_the_scalar_ones_in_every_address_space(ctype, width):
    kernel = nd.kernel(f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void run(global const {ctype} *in, global {ctype} *out, global {ctype}{width} *spare) {{
            local int{width} exponent;
            {ctype}{width} x = vload{width}(0, in), whole;
            vstore{width}(ldexp(tanh(x), 2), 0, out);
            vstore{width}(frexp(x, &exponent) + convert_{ctype}{width}(exponent), 1, out);
            vstore{width}(modf(x, spare) - *spare, 2, out);
            vstore{width}(fract(x, &whole) * fmax(whole, ({ctype})1), 3, out);
        }}""")
    x = np.linspace(-3.3, 5.1, width).astype(TYPES[ctype])
    out = np.empty((4, width), x.dtype)
    kernel(x, out, np.empty(width + width % 2, x.dtype), global_size=1, local_size=1)
    fraction, exponent = np.frexp(x)
    part, whole = np.modf(x)
    expected = [
        4 * evaluate(ctype, "tanh(x)", x),
        fraction + exponent.astype(x.dtype),
        part - whole,
        (x - np.floor(x)) * np.maximum(np.floor(x), 1),
    ]
    np.testing.assert_array_equal(out, expected)
