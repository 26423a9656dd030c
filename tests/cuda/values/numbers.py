"""Operators, conversions and functions whose results are exact. Each case is named by its expression."""

from itertools import product

from .case import Case

INTEGERS = ["char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long long", "size_t"]
MODES = ["rn", "rz", "ru", "rd"]


def value(expression):
    return Case(f"o[t] = bits({expression});")


def over_pairs(expression):
    """Folds what the expression gives for `t` and every `u` and `v` into one number."""
    fold = f"h = (h ^ h >> 29 ^ bits({expression})) * 0x9E3779B97F4A7C15;"
    loop = "for (int u = 0; u < 64; u++) { int v = (7 * u + 3 * t) % 64;"
    return Case(f"unsigned long long h = 0; {loop} {fold} }} o[t] = h >> 48;")


def shifts():
    counts = ["n[t]", "n[t] * 5 - 40", "w[t]", "(n[t] + 0x100000000ll)", "(char)(n[t] * 4)"]
    for kind, operator in product(["short", "int", "unsigned", "long long", "size_t"], ["<<", ">>"]):
        yield from (f"({kind})w[63 - t] {operator} {count}" for count in counts)
        yield from (f"({kind})w[t] {operator} {count}" for count in ["n[40]", "(n[63] + 1)"])
    # Where nvcc itself folds a shift past the width, it often gives zero for the whole expression. These survive.
    yield from ["(int)w[t] << 32", "(unsigned)w[t] >> 70", "w[t] << 70"]
    yield from ["(1u << n[t]) - 1", "(1ull << n[t] + 1) - 1", "~0u >> 32 - n[t]", "n[t >> n[32]]", "1 << (n[t] & 31)"]
    yield "(unsigned)w[t] << n[t] % 33 | (unsigned)w[t] >> 32 - n[t] % 33"
    yield from ["(1u << 32) - 1", "(-8 >> 40) + 3", "(1ull << 64) + 5", "(0x80000000u >> 32) + 1"]


def conversions():
    for kind, real in product([*INTEGERS, "bool"], ["f[t]", "d[t]"]):
        yield f"({kind}){real}"
    for kind, real in product(["unsigned char", "short", "int", "unsigned", "long long"], ["5e9f", "-3e19", "NAN"]):
        yield f"({kind}){real} + 1"
    yield from ["(char)w[t]", "(float)w[t]", "(float)(long long)w[t]", "(double)w[t]", "(float)d[t]", "(wchar_t)w[t]"]
    yield from ["(float)(unsigned)w[t]", "(float)(int)f[t]", "(int)(float)(int)w[t]", "(int)(double)f[t]"]
    for mode in MODES:
        for to in ["int", "uint", "ll", "ull"]:
            yield from [f"__float2{to}_{mode}(f[t])", f"__double2{to}_{mode}(d[t])", f"__{to}2float_{mode}(w[t])"]
        yield from [f"__ll2double_{mode}(w[t])", f"__ull2double_{mode}(w[t])", f"__double2float_{mode}(d[t])"]
    yield from ["__int2double_rn(w[t])", "__uint2double_rn(w[t])", "__double2hiint(d[t])", "__double2loint(d[t])"]
    yield from [
        "pow(f[t], 2)",
        "pow(d[t], n[0])",
        "std::abs(f[t])",
        "std::isnan(d[t])",
        "isnan(n[t])",
    ]
    yield "__hiloint2double(w[t], w[63 - t])"


def rounding():
    for name in ["lrint", "lround", "llrint", "llround", "ilogb", "logb", "rint", "nearbyint", "round", "trunc"]:
        yield from [f"{name}f(f[t])", f"{name}(d[t])"]
    for name in ["floor", "ceil", "sqrt", "fabs", "abs", "isnan", "isinf", "isfinite", "signbit"]:
        yield from [f"{name}(f[t])", f"{name}(d[t])"]
    yield from ["__saturatef(f[t])", "__frsqrt_rn(f[t])", 'nanf("")', 'nan("")']
    for mode in MODES:
        yield from [f"__fsqrt_{mode}(f[t])", f"__dsqrt_{mode}(d[t])", f"__frcp_{mode}(f[t])", f"__drcp_{mode}(d[t])"]


def bit_functions():
    for name in ["__popc", "__clz", "__ffs", "__brev"]:
        yield from [f"{name}(w[t])", f"{name}ll(w[t])", f"{name}(1u << n[t])", f"{name}ll(1ull << n[t])"]
    yield from ["abs((int)w[t]) >> 1", "abs((short)w[t])", "llabs(w[t])", "labs(w[t])", "abs((long long)w[t])"]


def pairs():
    for name in ["__mul24", "__umul24", "__mulhi", "__umulhi", "__mul64hi", "__umul64hi", "umin", "umax", "llmin"]:
        yield f"{name}(w[t], w[u])"
    yield from [f"{name}(w[t], w[u])" for name in ["llmax", "ullmin", "ullmax", "__rhadd", "__uhadd", "__urhadd"]]
    yield "__hadd((int)w[t], (int)w[u])"
    for name in ["__sad", "__usad", "__byte_perm", *(f"__funnelshift_{way}" for way in ["l", "lc", "r", "rc"])]:
        yield from [f"{name}(w[t], w[u], w[v])", f"{name}(w[t], w[u], n[v])"]
    yield from [f"__dp4a(({kind})w[t], ({kind})w[u], ({kind})w[v])" for kind in ["int", "unsigned"]]
    for name, x in product(["fmin", "fmax", "min", "max", "fmod", "remainder", "fdim", "copysign", "nextafter"], "fd"):
        yield f"{name}({x}[t], {x}[u])"
    for x, mode in product("fd", MODES):
        yield from (f"__{x}{name}_{mode}({x}[t], {x}[u])" for name in ["add", "sub", "mul", "div"])
        yield f"__fma{x.strip('d')}_{mode}({x}[t], {x}[u], {x}[v])"
    for x in "fd":
        yield from [f"{x}[t] / {x}[u]", f"fma({x}[t], {x}[u], {x}[v])"]
        yield from [f"__{x}mul_rn({x}[t], {x}[u]) + {x}[v]", f"__{x}add_rn({x}[t] * {x}[u], {x}[v])"]
        yield from [f"ldexp({x}[t], (u - 32) * (u - 32) * (u - 32) / 9)", f"scalbn({x}[t], (int)w[u])"]
        yield from (f"__{x}div_{mode}({x}[t] * {x}[v], {x}[u] * {x}[u])" for mode in MODES[1:])
        yield from (f"__fma{x.strip('d')}_{mode}({x}[t], {x}[u], -__{x}mul_rn({x}[t], {x}[u]))" for mode in MODES[1:])
        yield f"scalbln({x}[t], (long)w[u])"
    yield from ["fdividef(f[t], f[u])", "fmaxf(f[t], 0)", "fminf(0, f[t])", "fminf(f[t], -0.f)", "fmaxf(-0.f, f[t])"]
    for name, a, b in product(["min", "max"], *[["int", "unsigned"]] * 2):
        yield f"{name}(({a})w[t], ({b})w[u])"
    yield from ["min((long long)w[t], w[u])", "max((long)w[t], (long)w[u])", "min((char)w[t], (short)w[u])"]
    yield from ["min(f[t], d[u])", "fmax(f[t], n[u])", "fmod(f[t], n[u])", "fma(f[t], f[u], 1)", "fmaxf(d[t], w[u])"]


def special_values():
    """Where a function is approximate, this compares only whether it gives NaN, an infinity or zero, and the sign."""
    unary = "acos acosh asin asinh atan atanh cbrt cos cosh cospi erf erfc exp exp10 exp2 expm1 lgamma log log10 log1p"
    for name in [*unary.split(), "log2", "rsqrt", "sin", "sinh", "sinpi", "tan", "tanh", "tgamma", "normcdf", "rcbrt"]:
        yield f"kind({name}f(f[t])) + 16 * kind({name}(d[t]))"
    for name in ["exp", "exp10", "log", "log2", "log10", "tanh"]:
        yield f"kind(__{name}f(f[t]))"
    yield from [f"kind(__{name}f(f[t % 19]))" for name in ["sin", "cos", "tan"]]
    for name, u in product(["powf", "__powf", "atan2f", "hypotf", "__fdividef"], [0, 1, 3, 4, 6, 7, 16, 50]):
        yield f"kind({name}(f[t], f[{u}]))"


KIND = """template <class T> __device__ int kind(T x) {
    return x != x ? 9 : (isinf(x) ? 2 : x != 0) + 4 * (bool)signbit(x);
}"""


def types():
    """The size of a result, and whether it is real or signed."""
    unary = "sqrt exp fabs floor round rint nearbyint logb ilogb lrint llround isnan isinf isfinite signbit erf"
    for name in [*unary.split(), "abs"]:
        yield [f"{name}({x})" for x in ["f[t]", "d[t]", "t", "(short)t", "1ll"]]
    yield [f"{name}({x}[t])" for name, x in product(["rsqrt", "exp10", "sinpi", "normcdf", "rcbrt"], "fd")]
    mixes = ["f[t], f[t]", "f[t], d[t]", "d[t], f[t]", "f[t], 2", "d[t], 2", "2, f[t]", "2, 2", "f[t], 2u", "f[t], 2ll"]
    for name in ["pow", "std::pow", "atan2", "fmod", "fmin", "fmax", "hypot", "copysign", "fdim", "remainder"]:
        yield [f"{name}({mix})" for mix in mixes]
    yield [f"nextafter({mix})" for mix in mixes]
    yield [f"fma({mix}, {last})" for mix, last in product(mixes, ["f[t]", "1"])]
    yield [f"{name}({x}, {n})" for name, x, n in product(["ldexp", "scalbn"], ["f[t]", "d[t]", "t"], ["2", "2u"])]
    mixes = ["1, 1", "1, 1u", "1l, 1ul", "1ll, 1ll", "1ull, 1ll", "'a', 'b'", "f[t], f[t]", "f[t], d[t]", "true, 1"]
    yield [f"{name}({mix})" for name, mix in product(["min", "max"], mixes)]
    yield [f"{name}(1)" for name in ["__popc", "__popcll", "__clz", "__clzll", "__ffs", "__brev", "__brevll", "labs"]]
    yield ["threadIdx.x", "blockDim.x", "warpSize", "INFINITY", "NAN", "HUGE_VAL", "M_PI", "'a'", "sizeof t", "f - f"]


TYPE = "template <class T> __device__ int type(T) { return sizeof(T) + 100 * (T(0.5) != 0) + 1000 * (T(-1) < 0); }"

CASES = {each: value(each) for each in [*shifts(), *conversions(), *rounding(), *bit_functions()]}
CASES |= {each: over_pairs(each) for each in pairs()}
CASES |= {each: Case(f"o[t] = {each};", KIND) for each in special_values()}
CASES |= {
    f"type of {group[0]}": Case(" ".join(f"if (t == {t}) o[t] = type({x});" for t, x in enumerate(group)), TYPE)
    for group in types()
}
