"""CUDA C++ on the CPU device."""

import math
import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ndrange as nd

TUTORIAL = Path(__file__).parents[2] / "benchmarks" / "cuda"


def cuda(source, name=None, **keywords):
    return nd.kernel(source, name, language="cuda", **keywords)


def each_thread(expression, dtype="int", block=64, before=""):
    """Returns what the expression gives in each thread `t` of one block."""
    out = np.zeros(block, {"int": "i", "unsigned": "I", "double": "d", "long long": "q"}[dtype])
    source = f"__global__ void k({dtype} *out) {{ int t = threadIdx.x; {before} out[t] = {expression}; }}"
    cuda(source)(out, grid=1, block=block)
    return out


@pytest.mark.parametrize("tier", ["quick", "tuned"], indirect=True)
def test_tutorial_kernels_match_numpy(tier):
    twins = runpy.run_path(str(TUTORIAL / "twins.py"))
    program, cases = nd.Program.from_file(TUTORIAL / "tutorial.cu"), twins["make_cases"](256)
    assert list(program.kernels) == list(cases)
    assert program.log == ""
    for name, case in cases.items():
        out = np.empty(case.expected.shape, case.expected.dtype)
        twins["check"](twins["bind"](program[name], case, out, is_cuda=True), case, out)


@pytest.mark.parametrize(
    ("before", "root", "options"),
    [
        ("", "sqrtf", ""),
        ("", "ROOT", "-DROOT=sqrtf"),
        ("", "sq\\\nrtf", ""),
        ("#define SINGLE(name) name##f", "SINGLE(sqrt)", ""),
        ('#include "root.h"', "ROOT", ""),
    ],
)
def test_a_function_is_found_however_its_name_is_spelled(before, root, options, tmp_path, monkeypatch):
    (tmp_path / "root.h").write_text("#define ROOT sqrtf")
    monkeypatch.chdir(tmp_path)
    x = np.full(1, 9, np.float32)
    cuda(f"{before}\n__global__ void k(float *x) {{ *x = {root}(*x); }}", options=options)(x, grid=1, block=1)
    assert x[0] == 3


def test_coordinates():
    out = np.zeros((4, 9, 10, 4, 3), np.uint32)
    cuda("""
    extern "C" __global__ void k(uint3 *out) {
        dim3 size(gridDim.x * blockDim.x, gridDim.y * blockDim.y);
        uint3 t = threadIdx, b = blockIdx;
        out += 4 * (((b.z * blockDim.z + t.z) * size.y + b.y * blockDim.y + t.y) * size.x + b.x * blockDim.x + t.x);
        out[0] = t, out[1] = b, out[2] = blockDim, out[3] = gridDim;
    }""")(out, grid=(2, 3, 2), block=(5, 3, 2))
    ids = np.moveaxis(np.indices((4, 9, 10))[::-1], 0, -1)
    expected = np.broadcast_arrays(ids % (5, 3, 2), ids // (5, 3, 2), (5, 3, 2), (2, 3, 2))
    np.testing.assert_array_equal(out, np.stack(expected, axis=3))


T = np.arange(64)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("__shfl_sync(~0, t, 35)", T // 32 * 32 + 3),
        ("__shfl_sync(~0, (double)t, 9, 8)", T // 8 * 8 + 1),
        ("__shfl_up_sync(~0, (long long)t, 3)", np.where(T % 32 < 3, T, T - 3)),
        ("__shfl_up_sync(~0, t, 3, 8)", np.where(T % 8 < 3, T, T - 3)),
        ("__shfl_down_sync(~0, (short)t, 3)", np.where(T % 32 > 28, T, T + 3)),
        ("__shfl_down_sync(~0, t, 3, 16)", np.where(T % 16 > 12, T, T + 3)),
        ("__shfl_xor_sync(~0, t, 5)", T ^ 5),
        (
            "__shfl_xor(t, 1) + __shfl_up(0, 1) + __shfl_down(0, 1) + __shfl(0, 1) + __any(0) + __all(0) + __ballot(0)",
            T ^ 1,
        ),
        ("__shfl_xor_sync(~0, t, 8, 8)", T & ~8),
        ("__ballot_sync(~0, t < 35)", np.where(T < 32, 2**32 - 1, 7)),
        ("t % 2 ? __activemask() : 0", T % 2 * 0xAAAAAAAA),
        (
            "__any_sync(t & 16 ? 0xffff0000 : 0xffff, t == 40) + 2 * __all_sync(~0, t != 40)",
            (T // 16 == 2) + 2 * (T < 32),
        ),
        ("__syncthreads_count(t % 4) + 100 * __syncthreads_or(t == 9) + 1000 * __syncthreads_and(t)", 148),
    ],
)
def test_warps(expression, expected):
    np.testing.assert_array_equal(each_thread(expression, "unsigned"), expected)


def test_a_warp_stays_in_step_through_volatile_shared_memory(tier):
    x, out = np.arange(128, dtype=np.int32) ** 2, np.zeros(2, np.int32)
    cuda("""
    __device__ void last_warp(volatile int *s, int t) {
        s[t] += s[t + 32]; s[t] += s[t + 16]; s[t] += s[t + 8]; s[t] += s[t + 4]; s[t] += s[t + 2]; s[t] += s[t + 1];
    }
    __global__ void k(const int *x, int *out) {
        extern __shared__ int s[];
        s[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
        __syncthreads();
        if (threadIdx.x < 32) last_warp(s, threadIdx.x);
        if (threadIdx.x == 0) out[blockIdx.x] = s[0];
    }""")(x, out, grid=2, block=64, shared=256)
    np.testing.assert_array_equal(out, x.reshape(2, 64).sum(1))


def test_atomics(tier):
    i, u, big, f, d = (
        np.int32([0, 0, 5, 5, -1, 0, 0, 0]),
        np.zeros(2, "I"),
        np.zeros(1, "Q"),
        np.zeros(3, "f"),
        np.zeros(1),
    )
    cuda("""
    __device__ float atomicMax(float *p, float x) {
        int old = *(int *)p, assumed;
        do {
            assumed = old;
            old = atomicCAS((int *)p, assumed, __float_as_int(fmaxf(x, __int_as_float(assumed))));
        } while (old != assumed);
        return __int_as_float(old);
    }
    __global__ void k(int *i, unsigned *u, unsigned long long *big, float *f, double *d) {
        int t = blockIdx.x * blockDim.x + threadIdx.x;
        atomicAdd(i, t), atomicSub(i + 1, 2), atomicMin(i + 2, -t), atomicMax(i + 3, t);
        atomicAnd(i + 4, ~t), atomicOr(i + 5, t), atomicXor(i + 6, t + 1), atomicExch(i + 7, 7);
        atomicInc(u, 9), atomicDec(u + 1, 9), atomicAdd(big, 1ULL << 40);
        atomicAdd(f, 0.5f), atomicMax(f + 1, t), atomicExch(f + 2, 2.5f), atomicAdd(d, 0.25);
        __threadfence();
    }""")(i, u, big, f, d, grid=4, block=32)
    assert i.tolist() == [8128, -256, -127, 127, -128, 127, 128, 7]
    assert [*u, *big, *f, *d] == [8, 2, 128 << 40, 64, 127, 2.5, 32]


def test_maths():
    unary = (
        "acos asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log log10 log1p log2"
    )
    cases = {}
    for name in [*unary.split(), "sin", "sinh", "sqrt", "tan", "tanh", "trunc"]:
        cases[f"{name}f(x)"] = cases[f"std::{name}((double)x)"] = getattr(math, name)(0.75)
    for name in ["atan2", "copysign", "fmod", "hypot", "pow", "remainder"]:
        cases[f"{name}f(x, -2)"] = cases[f"{name}(x, -2.0)"] = getattr(math, name)(0.75, -2)
    for name in ["exp", "log", "log2", "log10", "sin", "cos", "tan"]:
        cases[f"__{name}f(x)"] = getattr(math, name)(0.75)
    cases |= {"acoshf(1)": 0, "sinpif(.5)": 1, "cospi(1)": -1, "exp10f(2)": 100, "__exp10f(2)": 100, "logbf(9)": 3}
    cases |= {"rintf(2.5)": 2, "roundf(2.5)": 3, "nearbyintf(3.5)": 4, "lrintf(2.5)": 2, "lround(-2.5)": -3}
    cases |= {"rsqrtf(4)": 0.5, "__frsqrt_rn(4)": 0.5, "tgammaf(5)": 24, "sqrt(9)": 3, "normcdf(0.0)": 0.5}
    cases |= {"pow(x, 2)": 0.5625, "__powf(4, x)": 8**0.5, "fdimf(3, 1)": 2, "fmaf(x, 4, 1)": 4, "fma(2., 3., 1.)": 7}
    cases |= {
        "ldexpf(x, 2)": 3,
        "scalbn(1., 3)": 8,
        "ilogbf(9)": 3,
        "nextafter(1., 2.) > 1": 1,
        "__fdividef(3, 2)": 1.5,
    }
    cases |= {"(s = frexpf(12, &e), s + e)": 4.75, "(s = modff(2.5, &c), s - c)": -1.5, "__saturatef(2)": 1}
    cases |= {"(sincosf(x, &s, &c), s / c)": math.tan(0.75), "(__sincosf(x, &s, &c), s / c)": math.tan(0.75)}
    cases |= {"min(-1, 2)": -1, "min(-1, 2u)": 2, "max(x, NAN)": 0.75, "max(x, 1.5)": 1.5, "abs(-x)": 0.75}
    cases |= {"abs(-3)": 3, "llabs(-3)": 3, "isnan(NAN) + isinf(-INFINITY) + isfinite(x) + signbit(-0.)": 4}
    cases |= {"__popc(7)": 3, "__popcll(~0ULL)": 64, "__clz(0)": 32, "__clzll(1)": 63, "__ffs(8)": 4, "__ffsll(0)": 0}
    cases |= {"__brev(e)": 2**31, "__brevll(e)": 2**63, "__mul24(-3, 4)": -12, "__umul24(3, 4)": 12}
    cases |= {
        "__mulhi(-4, 1 << 30)": -1,
        "__umulhi(8, 1 << 30)": 2,
        "__mul64hi(1LL << 62, 8)": 2,
        "__umul64hi(~0, 3)": 2,
    }
    cases |= {"__float2int_rn(2.5f)": 2, "__float2int_ru(x)": 1, "__float2uint_rd(-x)": 0, "__double2int_rz(-1.5)": -1}
    cases |= {"__int2float_rn(3)": 3, "__uint2float_rz(3)": 3, "__double2float_ru(.5)": 0.5, "__ldg(&x)": 0.75}
    cases |= {"__fmul_rn(x, 2)": 1.5, "__dsqrt_rn(4)": 2, "__fmaf_rn(x, 4, 1)": 4, "__fma_rn(x, 4, 1)": 4}
    body = "".join(f"e = one; *out++ = {expression};\n" for expression in cases)
    out = np.zeros(len(cases))
    cuda(f"__global__ void k(double *out, float x, int one) {{ float s, c; int e; {body} }}")(
        out, 0.75, 1, grid=1, block=1
    )
    assert dict(zip(cases, out, strict=True)) == pytest.approx(cases, rel=1e-4)


def test_memcpy_and_memset(tier):
    before = "int a[3] = {}; memset(a, 1, t % 3); memcpy(a + 1, &t, 4);"
    np.testing.assert_array_equal(each_thread("a[0] + a[1]", before=before), np.choose(T % 3, [0, 1, 257]) + T)


@pytest.mark.parametrize("index", ["i >> s << s | i & 3", "__mul24(blockIdx.x, 64) + threadIdx.x", "(i << s) >> 2"])
def test_shifted_indices_need_no_gather(index):
    body = f"int i = blockIdx.x * 64 + threadIdx.x; out[i] = x[{index}];"
    k = cuda(f"__global__ void k(int *out, const int *x, int s) {{ {body} }}")
    out, x = np.zeros(4096, "i"), np.arange(4096, dtype="i")
    assert "gather" not in str(k.explain(out, x, 2, grid=64, block=64))
    k(out, x, 2, grid=64, block=64)
    np.testing.assert_array_equal(out, x)


def test_a_source_may_bring_what_cuda_lacks_or_has():
    source = """
    __device__ float rcbrtf(float x) { return 1; }
    __host__ __device__ double sqrt(double x) { return 20; }
    extern "C" __device__ int __nd_query(int) { return 300; }
    extern "C" __device__ int __print_text() { return 4000; }
    __device__ int mul_hi;
    using namespace std;
    __global__ void popcount(float *x) {
        *x = rcbrtf(8) + sqrt(4.) + __nd_query(0) + __print_text() + mul_hi + threadIdx.x;
        x[1] = sqrtf(9) + sqrt(16) + __mulhi(1 << 30, 40) + std::min<float>(2.5f, 100) + max('a', 'b');
        printf("%s", x + 2);
    }"""
    x = np.zeros(3, "f")
    cuda(source)(x, grid=1, block=1)
    assert x.tolist() == [4321, 3 + 4 + 10 + 2.5 + 98, 0]


def test_vectors_structs_and_classes(tier):
    program = nd.Program(
        """
        struct Base { double scale; };
        struct Affine : Base {
            float3 shift;
            __device__ float3 operator()(const float3 &p) const {
                return make_float3(scale * p.x + shift.x, scale * p.y + shift.y, scale * p.z + shift.z);
            }
        };
        template <class T> __device__ void swap(T &a, T &b) { T c = a; a = b; b = c; }
        __global__ void k(float3 *points, Affine f, float2 more, bool flip) {
            auto move = [&](float3 p) { p.x += more.x, p.y += more.y; return f(p); };
            float3 p = move(points[threadIdx.x]);
            if (flip) swap(p.x, p.z);
            points[threadIdx.x] = p;
        }""",
        language="cuda",
    )
    points, affine = np.arange(60, dtype="f").reshape(20, 3), np.array((2, (1, 2, 3)), program.dtype("Affine"))
    expected = (2 * (points + np.array([10, 20, 0])) + (1, 2, 3))[:, ::-1]
    program.k(points, affine, (10, 20), True, grid=1, block=20)
    np.testing.assert_array_equal(points, expected)
    with pytest.raises(TypeError, match=r"needs shape \(n, 3\)"):
        program.k(np.zeros((20, 4), "f"), affine, (0, 0), False, grid=1, block=20)


def test_templates():
    source = """
    namespace demo { static __global__ void plain() {} }
    template <typename T, int N = 1> __global__ void add(T *x) { __shared__ T s[N]; s[0] = N; x[threadIdx.x] += s[0]; }
    template __global__ void add<int, 2>(int *);
    """
    program = nd.Program(source, language="cuda")
    assert list(program.kernels) == ["demo::plain", "add<int, 2>"]
    for name, dtype, expected in [("add<int,2>", "i", 2), ("add<double>", "d", 1), ("add<unsigned, 2 + 3>", "I", 5)]:
        x = np.zeros(1, dtype)
        pickle.loads(pickle.dumps(program[name]))(x, grid=1, block=1)
        assert x == expected
        assert program[name] is program[name]
    assert cuda(source, "add<float, 4>").parameters == ("float *x",)
    with pytest.raises(nd.BuildError, match="'flot'"):
        program["add<flot>"]
    with pytest.raises(ValueError, match=r'program\["name<float>"\]'):
        cuda("template <class T> __global__ void k(T *x) {}")


COUNTERS = """
__device__ int total = 100, *last;
template <class T> __device__ T own = 7;
template <class T> __device__ int &calls() { static int count; return count; }
template <class T, int N> __global__ void add(int *out) {
    static int table[2] = {N, 2 * N};
    *out = (total += N) + 1000 * ++own<T> + 100000 * ++calls<T>();
    last = table;
}
__global__ void read(int *out) { *out = total + 1000 * last[1]; }
"""


def result_of(kernel):
    out = np.zeros(1, "i")
    kernel(out, grid=1, block=1)
    return out[0]


def test_instances_share_the_programs_variables(tier):
    program = nd.Program(COUNTERS, language="cuda")
    names = ["add<int, 1>", "add<int, 2>", "add<char, 4>", "read", "add<int, 1>", "read"]
    assert [result_of(program[name]) for name in names] == [108101, 209103, 108107, 8107, 310108, 2108]
    with pytest.raises(nd.BuildError):
        program["add<void, 1>"]
    survivor = program["add<int, 2>"].program["add<char, 8>"]
    del program
    assert result_of(survivor) == 209116
    assert result_of(nd.Program(COUNTERS, language="cuda")["add<int, 1>"]) == 108101


def test_pickled_instances_share_variables_with_each_other(run_python):
    program = nd.Program(COUNTERS, language="cuda")
    result_of(program["add<int, 1>"])
    pickles = [pickle.dumps(program[name]) for name in ["add<int, 1>", "add<int, 2>", "read"]]
    code = f"""
    import pickle
    out = np.zeros(1, "i")
    for each in {pickles}:
        pickle.loads(each)(out, grid=1, block=1)
        print(*out)
    """
    assert run_python(code).stdout.split() == ["108101", "209103", "4103"]


def test_instances_that_are_built_at_once_share_variables():
    source = "static __device__ int n; template <int N> __global__ void k(int *out) { *out = atomicAdd(&n, 1); }"
    program = nd.Program(source, language="cuda")
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda n: result_of(program[f"k<{n}>"]), range(12))) == list(range(12))


def test_an_instance_that_is_too_large_leaves_the_others_working():
    source = "template <int N> __global__ void k(int *out) { static int x[N]; *out = ++x[N - 1]; }"
    program = nd.Program(source, language="cuda")
    assert result_of(program["k<1>"]) == 1
    with pytest.raises(nd.BuildError, match=r"<source>:1:.*with 'x', .* 256 MiB"):
        program["k<1 << 26>"]
    assert [result_of(program[name]) for name in ["k<2>", "k<1>"]] == [1, 2]


VIEWS = """
struct View { const int *p; int n; };
struct Long { int before[40]; View view; int after[400]; };
__constant__ int a[4], b[4];
"""


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "View v[] = {{a + 1, 1}, {&b[3] - 1, 1}}; *out = *v[t].p + *v[1 - t].p;"),
        ("", "Long x = {{5, 6}, {a, 2}, {7}}; *out = x.view.p[1] + b[2] + x.before[t] - x.after[t] + x.view.n;"),
        ("", "size_t x[] = {(size_t)a + 4, (size_t)(b + 2)}; *out = *(int *)x[t] + *(int *)x[t + 1];"),
        ("", "static const View v[] = {{a, 1}, {b, 2}}; *out = v[t].p[v[t].n] + v[1].p[2];"),
        ("", "constexpr const int *v[] = {a, b}; *out = [=] { return v[t][1]; }() + [&] { return v[t + 1][2]; }();"),
        ("__device__ const int *v[] = {a, b};", "*out = v[t][1] + v[t + 1][2];"),
        ("__constant__ View v = {a, 1}, w = {b, 2};", "View copy = v; *out = copy.p[copy.n] + w.p[w.n];"),
        (
            "struct Ring { const Ring *next; const int *p; }; __device__ const Ring r[] = {{r + 1, a}, {r, b}};"
            "__device__ const Ring *const start[] = {r + 1, r};",
            "*out = start[t]->next->p[1] + start[t]->next->next->p[2];",
        ),
    ],
)
@pytest.mark.parametrize("debug", [False, True])
def test_initialisers_may_hold_the_address_of_an_unset_constant(before, body, debug, tier):
    k = cuda(f"{VIEWS} {before} __global__ void k(int *out) {{ int t = threadIdx.x; {body} }}")
    out = np.zeros(1, "i")
    for scale in [1, 3]:
        k(out, scale * np.int32([1, 2, 3, 4]), scale * np.int32([10, 20, 30, 40]), grid=1, block=1, debug=debug)
        assert out == 32 * scale


def test_each_block_has_its_own_shared_addresses(tier):
    out = np.zeros((50, 64), "i")
    cuda("""
    __device__ int *half(int n) { extern __shared__ int s[]; int *both[] = {s, s + 64}; return both[n]; }
    __global__ void k(int *out) {
        int t = threadIdx.x;
        half(t & 1)[t] = blockIdx.x * 64 + t;
        __syncthreads();
        out[blockIdx.x * 64 + t] = half(~t & 1)[63 - t];
    }""")(out, grid=50, block=64, shared=512)
    np.testing.assert_array_equal(out, np.arange(3200).reshape(50, 64)[:, ::-1])


def test_dynamic_shared_arrays_are_one_memory(tier):
    k = cuda("""
    extern __shared__ unsigned char bytes[];
    __device__ int *words() { extern __shared__ int memory[]; return memory; }
    __global__ void k(int *out) {
        __shared__ int fixed;
        if (threadIdx.x == 0) fixed = 1000;
        words()[threadIdx.x] = 256 * threadIdx.x;
        __syncthreads();
        out[threadIdx.x] = fixed + bytes[4 * (63 - threadIdx.x) + 1];
    }""")
    out = np.zeros(64, "i")
    k(out, grid=1, block=64, shared=256, queue=nd.Queue()).wait()
    np.testing.assert_array_equal(out, 1063 - T)


def test_variables(tier):
    program = nd.Program(
        """
        __constant__ float mask[2][2], unused[4];
        __constant__ int offset;
        __device__ int calls;
        const int table[] = {100, 200};
        __global__ void k(float *out) { out[0] = offset + mask[1][0] + table[calls++]; }
        __global__ void count(float *out) { *out = calls; }""",
        language="cuda",
    )
    assert program.k.parameters == ("float *out", "__constant__ float *mask", "int offset")
    out, mask = np.zeros(1, "f"), np.float32([[1, 2], [3, 4]])
    for expected in [113, 213]:
        program.k(out, mask, 10, grid=1, block=1)
        assert out == expected
    program.count(out, grid=1, block=1)
    assert out == 2


def test_printf(capfd):
    cuda('__global__ void k() { printf("%s %u %.1f %lld\\n", "thread", threadIdx.x, 0.5f, -1LL); }')(grid=1, block=2)
    assert capfd.readouterr().out == "thread 0 0.5 -1\nthread 1 0.5 -1\n"


def test_printf_with_formats_that_are_made_at_run_time(capfd, tier):
    formats = np.array([b"%*d|%s|%p\n", b"%.*s|%s\n", b"100%% %y\n", b""], "S16")
    counts = np.zeros(5, "i")
    cuda("""
    __global__ void k(const char *formats, int *counts) {
        int t = threadIdx.x;
        __shared__ char word[8];
        char own[3] = {'a', 'b', char('0' + t)};
        if (t == 0) memcpy(word, "shared", 7);
        __syncthreads();
        const char *format = t < 4 ? formats + 16 * t : nullptr;
        counts[t] = t ? printf(format, 3, own, word) : printf(format, -3, 7, word + 1, (int *)16);
    }""")(formats.view("b"), counts, grid=1, block=5)
    assert capfd.readouterr().out == "7  |hared|0x10\nab1|shared\n100% %y\n"
    assert counts.tolist() == [4, 3, 0, 0, -1]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("x[t + 1] = 0;", r"work-item 7 writes x\[8\], but x has 8 elements"),
        ("atomicAdd(&x[t * 2], 1);", r"work-item 4 writes x\[8\]"),
        ("__shared__ int tile[4]; tile[t] = 1; x[t] = tile[0];", r"writes tile\[4\], but tile has 4 elements"),
        ("extern __shared__ int s[]; s[t] = 1; x[t] = s[0];", r"writes s\[6\], but s has 6 elements"),
        ("int own[3] = {1, 2, t}; x[t] = own[t];", r"reads own\[3\], but own has 3 elements"),
        ('char s[2] = {65, 66}; printf("%s", s);', r"reads s\[2\], but s has 2 elements"),
        ('printf("%.4s", x + t + 1);', r"work-item 7 reads x\[8\]"),
        ("assert(t != 5);", "work-item 5 fails an assertion"),
        ("if (t < 4) __syncthreads(); else __syncthreads();", "barrier"),
    ],
)
def test_faults_name_the_users_line(statement, message):
    k = cuda(f"__global__ void k(int *x) {{\n    int t = threadIdx.x;\n    {statement}\n}}")
    with pytest.raises(nd.KernelError, match=message) as caught:
        k(np.zeros(8, "i"), grid=1, block=8, shared=24)
    assert caught.value.line == 3
    assert statement in str(caught.value)


def test_debug_finds_a_missing_barrier():
    k = cuda("__global__ void k(int *x) { __shared__ int s[64]; int t = threadIdx.x; s[t] = t; x[t] = s[63 - t]; }")
    with pytest.raises(nd.KernelError, match=r"s\[\d+\]"):
        k(np.zeros(64, "i"), grid=1, block=64, debug=True)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__global__ void k() {}\nvoid run() { k<<<1, 1>>>(); }", "<source>:2:.*host code"),
        ("#include <stdio.h>\n#include <iostream>\nint main() { std::cout << 1; }", "<source>:3:.*host code"),
        ("void f(float *p) { cudaMalloc(&p, 4); }", "host code"),
        ("#include <cuda_fp16.h>", "NVIDIA's toolkit"),
        ("#include <missing.h>", "'missing.h' file not found"),
        ("int f() { return 1; } __global__ void k() { f(); }", "__host__ function"),
        ("__global__ void k(int *x) {} __global__ void k(float *x) {}", "'k' cannot be overloaded"),
        ("__constant__ int *p; __global__ void k(int *x) { *x = *p; }", "__constant__ pointer"),
        (
            "__constant__ int a[2]; __device__ int *cursor = a;\n__global__ void k(int *x) { *x = *cursor++; }",
            "<source>:2:.*'cursor' outlives a launch",
        ),
        ("namespace a { extern __device__ int n; }\n__global__ void k(int *x) { *x = a::n; }", ":2:.*variable 'a::n'"),
        (
            "__device__ void f(int) {} __device__ void (*table[])(int) = {f};\n"
            "__global__ void k(bool *x) { *x = table[*x]; }",
            r"<source>:2:.*'f\(int\)' is used through a pointer",
        ),
        (
            "namespace a {\n__device__ void f(int) {} }\n__device__ void (*p)(int) = a::f; __global__ void k() {}",
            r"<source>:2: error: 'a::f\(int\)' is used through a pointer.*\n +2 \| __device__ void f",
        ),
        (
            "struct A {\n__device__ virtual void f() {} };\n__device__ A a; __global__ void k() {}",
            r"<source>:2: error: 'A::f\(\)' is used through a pointer; .*virtual functions",
        ),
        (
            "struct A { __device__ virtual void f() = 0; }; struct B : A { __device__ void f(); };\n"
            "__global__ void k(B *x) { B b; *x = b; }",
            r"<source>:\d+:.*undefined function 'B::f\(\)'",
        ),
        ("__global__ void k(int &x) {}", "must be a number, a struct or a pointer"),
        ("__device__ int f(int n) { return n ? f(n - 1) : 0; } __global__ void k(int *x) { *x = f(*x); }", "recursive"),
        ('__global__ void k() { asm("exit;"); }', "inline assembly"),
        ("__global__ void k(int **x) { *x = new int; }", "operator new"),
        ("struct A { __device__ virtual void f() {} }; __global__ void k(A *a) { a->f(); }", "function pointers"),
        ("template <int N> struct A : A<N + 1> {}; A<0> a;", "maximum depth"),
    ],
)
def test_what_is_unsupported_is_a_build_error(source, message):
    with pytest.raises(nd.BuildError, match=message) as caught:
        nd.Program(source, language="cuda")
    assert "<source>:" in str(caught.value)
    assert "_Z" not in str(caught.value)


def test_mistakes_in_calls(saxpy):
    source = "__global__ void k() { extern __shared__ float s[]; s[0] = 1; }"
    with pytest.raises(nd.BuildError, match='needs language="cuda"'):
        nd.kernel(source)
    k = cuda(source)
    for keywords, kind, message in [
        ({"grid": 1, "block": 1}, TypeError, r"`extern __shared__ s\[\]`, so it needs shared="),
        ({"grid": 1, "block": 1, "shared": 4.0}, TypeError, "a number of bytes"),
        ({"grid": 1, "block": 1, "shared": -4}, ValueError, "a number of bytes"),
        ({"grid": 1, "block": 1, "shared": 1 << 70}, (nd.Error, ValueError, MemoryError), "local memory"),
        ({"shared": 4}, TypeError, "needs grid="),
    ]:
        with pytest.raises(kind, match=message):
            k(**keywords)
    with pytest.raises(TypeError, match="takes no shared="):
        saxpy(1, np.zeros(1, "f"), np.zeros(1, "f"), global_size=1, shared=4)


@pytest.mark.parametrize("device", nd.devices()[1:], ids=lambda device: device.kind)
def test_other_devices_refuse(device):
    source = "__global__ void k() {}"
    with pytest.raises(nd.BuildError, match="CUDA runs only on ndrange's own CPU device"):
        cuda(source, device=device)
    with pytest.raises(nd.BuildError, match="CUDA runs only on ndrange's own CPU device"):
        cuda(source)(grid=1, block=1, device=device)


def test_a_file_as_people_save_it(tmp_path):
    (tmp_path / "math.h").write_text("#define OWN 2\n")
    path = tmp_path / "my kernel.cu"
    text = (
        '// caf\xe9\n#include <assert.h>\n#include "math.h"\n__global__ void k(int *x) { assert(0); *x = OWN * N; }\n'
    )
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    x = np.zeros(1, "i")
    nd.Program.from_file(path, defines={"N": 3, "NDEBUG": None}).k(x, grid=1, block=1)
    assert x == 6


def test_a_binary_remembers_the_language(run_python, icd_environment):
    pytest.importorskip("pyopencl")
    code = """
    import pyopencl as cl
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    source = "#include <cuda.h>\\n__global__ void k(int *x) { extern __shared__ int s[]; x[threadIdx.x] = s[0] = 7; }"
    binaries = cl.Program(context, source).build(["-nd-language=cuda"]).binaries
    program = cl.Program(context, context.devices, binaries).build()
    queue, buffer, x = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 8), np.zeros(2, "i")
    program.k(queue, (2,), (2,), buffer, cl.LocalMemory(4))
    cl.enqueue_copy(queue, x, buffer)
    print(x)
    """
    assert run_python(code, env=icd_environment | {"PYOPENCL_NO_CACHE": "1"}).stdout == "[7 7]\n"
