"""What the front end accepts, what it refuses, and what it tells about kernels."""

import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ndrange as nd


def kernel_with(body, before=""):
    return f"{before}\nkernel void k(global int *x) {{ {body} }}"


def run(source, size=4, **keywords):
    x = np.arange(size, dtype=np.int32)
    nd.kernel(source, "k", **keywords)(x, global_size=1, local_size=1)
    return x.tolist()


@pytest.fixture
def capped_memory():
    """Allows the process 2 GiB more address space than it has. Time is capped as in every test."""
    usual = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (2 << 30), usual[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, usual)


def doubling_macros(first, count=60):
    return f"#define M0 {first}\n" + "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(count))


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("inline int twice(int a) { return 2 * a; }", "x[0] = twice(x[3]);", 6),
        ("kernel void other(global int *y) { local int t[2]; t[1] = 7; *y = t[1]; }", "other(x);", 7),
        ("int never(int); int unused(void) { return never(1); }", "x[0] = 1;", 1),
        ("__attribute__((noinline, optnone, used)) int one(void) { return 1; }", "x[0] = one();", 1),
        (
            "typedef struct { int a; } S; __attribute__((overloadable)) int abs(S s) { return abs(s.a); }",
            "x[0] = abs((S){-3}) + abs(-4);",
            7,
        ),
        ("float length(global int *p) { return *p; }", "x[0] = length(x + 2) + length((float2)(3, 4));", 7),
        ("int max(int a, int b) { return 9; }", "x[0] = max(1, 2);", 9),
        ("kernel void step(global int *y) { *y = step(1.0f, 2.0f); }", "step(x);", 1),
        ("", "int big = INT_MAX - 1 + x[1]; x[0] = big + 1 < big;", 1),
        ("", "*(global float *)x = 1.0f; x[0] >>= 23;", 127),
        ("constant float table[] = {NAN, INFINITY};", "x[0] = isnan(table[x[0]]) + isinf(table[x[1]]);", 2),
        ("constant float4 v = (float4)(1, (float2)(2, 3), 4);", "x[0] = ((constant float *)&v)[x[2]];", 3),
        ("int values[] = {4, 5, 6}; global int *ends[] = {values, &values[2]};", "x[0] = *ends[x[1]];", 6),
        (
            'struct S { char c; double d; constant char *s; }; constant struct S s[] = {{1, 2, "ab"}, {3, 4, "cd"}};',
            "x[0] = s[x[1]].c + s[x[1]].d + s[x[1]].s[x[1]];",
            7 + ord("d"),
        ),
        (
            "int space(int *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }",
            "local int l; int p; x[0] = space(x) * 100 + space(&l) * 10 + space(&p);",
            124,
        ),
        (
            "",
            "local int l; int p, *each[] = {x, &l, &p}; x[0] = !!to_local(each[x[1]]) + !!to_private(each[x[2]]);",
            2,
        ),
        ("", "x[0] = __builtin_ldexpf(x[3], x[2]) + __builtin_powi(x[2], x[3]);", 20),
        ("", "x[0] = __builtin_elementwise_pow((float4)x[2], (float4)x[3]).w + __builtin_cosf(x[0]) + 0.5f;", 9),
        ("", "x[0] = " + "!" * 9001 + "x[0];", 1),
        ("constant int table[] = {" + "-1, " * 20000 + "};", "x[0] = table[x[1]];", -1),
    ],
    ids=lambda value: str(value)[:24],
)
def test_valid_code(before, body, expected):
    assert run(kernel_with(body, before))[0] == expected


def test_long_long_has_128_bits(launch):
    source = """kernel void k(global const ulong *x, global ulong *out, global ulong *memory) {
        int i = get_global_id(0);
        unsigned long long own = x[i] * 6364136223846793005ULL, shared = x[0] * 0x123456789ABCDEFULL;
        barrier(CLK_LOCAL_MEM_FENCE);
        global unsigned long long *wide = (global unsigned long long *)memory;
        wide[i] += own + shared;
        out += 4 * i;
        out[0] = own % 1000000007ULL;
        out[1] = (long long)own / -(long long)x[i];
        out[2] = (unsigned long long)(x[i] * 0x1p30) >> 64;
        out[3] = (double)own * 0x1p-100;
    }"""
    x = np.arange(1, 33, dtype=np.uint64) << np.uint64(58)
    out, memory = np.zeros((32, 4), np.uint64), np.ones((32, 2), np.uint64)
    launch(source, 32, 16, x, out, memory)
    factor = 6364136223846793005
    for n, row, (low, high) in zip(x.tolist(), out.tolist(), memory.tolist(), strict=True):
        assert row == [n * factor % 1000000007, 2**64 - factor, n >> 34, n * factor >> 100]
        assert low + (high << 64) == 1 + 2**64 + n * factor + 2**58 * 0x123456789ABCDEF


def test_a_large_table_of_designators_is_within_the_limits():
    table = "constant int a[][5000] = {" + "".join(f"[{i % 2}][{i}] = {i}," for i in range(5000)) + "[2][3 ... 9] = 8};"
    assert run(kernel_with("x[0] = a[x[1]][4999]; x[1] = a[x[2]][x[3]];", table)) == [4999, 8, 2, 3]


def test_a_users_overload_does_not_reach_into_builtins():
    before = "__attribute__((overloadable)) float tgamma(float a) { return -1; }"
    assert run(kernel_with("x[0] = tgamma(4.0f); x[1] = tgamma((float2)(x[3] + 1)).y + 0.5f;", before))[:2] == [-1, 6]


def test_a_pointer_keeps_its_address_space_whoever_made_it():
    source = """kernel void k(global int *x) {
        x[0] = !!to_local(*(local int *global *)(x + 2)) + 2 * !!to_global(*(private int *global *)(x + 2));
    }"""
    assert run(source)[0] == 1


def test_program_scope_variables_persist_and_belong_to_one_program():
    source = kernel_with("x[0] = ++count;", "int count = 10;")
    x = np.zeros(1, np.int32)
    counter = nd.kernel(source)
    counter(x, global_size=1)
    counter(x, global_size=1)
    assert (x[0], run(source)[0]) == (12, 11)


@pytest.mark.parametrize(
    ("before", "body", "message"),
    [
        ("int f(int a) { return f(a); }", "f(1);", r":1:23: error: this call of 'f' is recursive.*\n.*\n +\| {23}\^"),
        ("int f(int);", "x[0] = f(1);", ":2:39: error: undefined function 'f'"),
        ("__attribute__((overloadable)) int f(float4);", "f(1);", r"undefined function 'f\(float vector\[4\]\)'"),
        ("void __nd_barrier(void);", "__nd_barrier();", "undefined function '__nd_barrier'"),
        ("extern constant int n;", "x[0] = n;", "undefined variable 'n'"),
        ("", '__asm__("nop");', "inline assembly"),
        ('__asm__("nop");', "", ":1:1: .*inline assembly"),
        ('int f(int a) { return a; } int g(int) __attribute__((alias("f")));', "", ":1:32: .*alias"),
        ("kernel __attribute__((overloadable)) void j() {}", "", ":1:43: .*'j' cannot be inline or overloadable"),
        ("inline kernel void j() {}", "", ":1:20: .*'j' cannot be inline"),
        ("kernel void __nd_j() {}", "", r":1: error: the name '__nd_j' is reserved\n +1 \| kernel void __nd_j"),
        ("kernel void j();", "j();", ":2:32: error: undefined function 'j'"),
        ('int f(int) __asm__("_Z3sinf");', "x[0] = f(1);", r":2:39: .*does not match the builtin 'sin\(float\)'"),
        ('float f(int) __asm__("llvm.sqrt.f32");', "x[0] = f(1);", ":2: error: .* an assembly label"),
        ("", "int a[1 << 23]; a[x[0]] = 1; x[1] = a[x[2]];", ":2: error: the private variables of 'k'"),
        ("", "int *p = __builtin_alloca(x[0]); x[1] = *p;", "fixed size"),
        ("", "x[0] = (long)__builtin_frame_address(0);", "not supported"),
        ("", "x[0] = __builtin_lroundf(x[1]);", ":2:39: error: this builtin is not supported"),
        ("", "__builtin___clear_cache(x, x + 1);", r":2:\d+: error: this builtin"),
        ("", "__sync_fetch_and_nand(x, 1);", ":2:32: error: this atomic operation"),
        ("", "__sync_fetch_and_add((global long long *)x, 1);", ":2:32: error: an atomic operation needs"),
        ("", "x[0] = x[1] * 0.1L;", ":2:39: error: the only floating-point types"),
        ("kernel void wide(long long n) {}", "", ":1: error: 'long long n' of kernel 'wide' has more than 64 bits"),
        ("#pragma clang __debug crash", "", "pragma is not supported"),
        ("", '_Pragma("clang __debug overflow_stack")', "pragma is not supported"),
        ("char huge[1L << 40];", "x[0] = huge[x[1]];", "limit of 256 MiB"),
        ("//" + "x" * (16 << 20), "", "limit is 16 MiB"),
        ("", "x[0] = " + "!" * 100_000 + "1;", "limit of 10000"),
        ("", "x[0] = " + "x[1] + " * 100_000 + "1;", "limit of 10000"),
        ("", "if (*x) {}" + " else if (*x) {}" * 100_000, "limit of 10000"),
        ("", "x[0] = " + "*x && " * 1000 + "1;", "limit of 10000"),
        ("constant int a[] = {[1L << 31] = 1};", "", "skip or repeat exceed the limit of 2000000"),
        ("", "int a[] = {[0 ... 1 << 30] = 1};", "skip or repeat"),
        ("", "int a[][1 << 20] = {[0 ... 999] = {[999999] = 1}};", "skip or repeat"),
        ("", "struct { int b[1 << 20]; } a[] = {[0 ... 999].b[999999] = 1};", "skip or repeat"),
        ('constant char s[1L << 36] = "a";', "", "initialisers exceed the limit of 256 MiB"),
        ("local int *constant p[1L << 32] = {0};", "", "initialisers exceed"),
        ("", 'x[0] = (char[1L << 36]){"a"}[*x];', "initialisers exceed"),
        ("".join(f'constant char s{i}[200 << 20] = "a";' for i in range(40)), "", "initialisers exceed"),
        ("typedef int wide __attribute__((ext_vector_type(1 << 27)));", "wide a = *x;", "limit of 64"),
        (
            "struct s0 { int a; };" + "".join(f"struct s{i + 1} {{ struct s{i} a, b; }};" for i in range(50)),
            "struct s50 a;",
            "members exceed the limit of 100000",
        ),
        ("", "int a[1 << 26]; a[*x] = 1; *x = a[1];", "268435456 bytes, but the limit is 16 MiB"),
        ("", "(" * 100_000, "maximum of 256"),
        ("#if " + "!" * 5_000_000 + "1\n#endif", "", "nest deeper"),
        (doubling_macros(""), "M60", "limit of 10000000 tokens"),
        ("#define A(a) " + "a " * 1000, "A(A(A(A(A(;)))))", "limit of 10000000 tokens"),
        ("#define P(a) a##a\n#define D(a) P(a)", "int " + "D(" * 50 + "a" + ")" * 50 + ";", "limit of 65536 bytes"),
        ("#define Q(a) #a\n#define D(a) Q(a)", "D(" * 50 + "a" + ")" * 50 + ";", "limit of 65536 bytes"),
        ("".join(f"typedef int t{i};" for i in range(100_001)), "", "limit of 100000"),
        (
            "void f0(void) {}" + "".join(f"void f{i + 1}(void) {{ f{i}(); f{i}(); }}" for i in range(80)),
            "f80();",
            "limit of 2000000 instructions",
        ),
    ],
    ids=lambda value: value[:24],
)
@pytest.mark.usefixtures("capped_memory")
def test_refused_code(before, body, message):
    with pytest.raises(nd.BuildError, match=message):
        nd.Program(kernel_with(body, before))


def test_includes_come_from_the_given_folders_before_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "a b").mkdir()
    (tmp_path / "a b" / "first.h").write_text('#pragma once\n#include "../second.h"\nconstant int first = 1;')
    (tmp_path / "first.h").write_text("#error the wrong one")
    (tmp_path / "second.h").write_text("#define SECOND 2")
    (tmp_path / "third.h").write_text("#define THIRD 3")
    monkeypatch.chdir(tmp_path)
    includes = '#include "first.h"\n#include <first.h>\n#include "third.h"'
    assert run(kernel_with("x[0] = first + SECOND + THIRD;", includes), options='-I "a b"')[0] == 6


@pytest.mark.parametrize(
    ("text", "message"), [('#include "a.h"\n#include "a.h"', "nested too deeply"), ('#include "."', "not found")]
)
def test_bad_includes(tmp_path, text, message):
    (tmp_path / "a.h").write_text(text)
    with pytest.raises(nd.BuildError, match=message):
        nd.Program('#include "a.h"', options=f'-I "{tmp_path}"')


@pytest.mark.parametrize(
    ("options", "value", "expected"),
    [
        ("-D A -DB=2 -UB -DB=3", "A + B", 4),
        (r'-D "F(a)=(a + 1)" -DS=\"abc\"', "F(sizeof(S))", 5),
        ("-DC='a'", "C", 97),
        ("-Dx2=1 -Dmemory_order=5", "memory_order", 5),
        ("-cl-single-precision-constant", "sizeof(1.0)", 4),
        ("-cl-fast-relaxed-math", "__FAST_RELAXED_MATH__", 1),
        ("-cl-std=CL1.1", "__OPENCL_C_VERSION__ + __OPENCL_VERSION__", 410),
        ("-cl-std=CL2.0", "__OPENCL_C_VERSION__", 200),
    ],
)
def test_options(options, value, expected):
    assert run(kernel_with(f"x[0] = {value};"), options=options)[0] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-D", "-D needs a value"),
        ('-I "a', "inside a quotation"),
        ("-cl-std=CL9.9", "CL9.9 is not supported"),
        ("-nd-bounds=maybe", "raise, zero or off"),
        ("-create-library", "unknown compiler option '-create-library'"),
    ],
)
def test_invalid_options(options, message):
    with pytest.raises(nd.BuildError, match=message):
        nd.Program("", options=options)


@pytest.mark.parametrize(
    ("body", "writes_a"),
    [
        ("b[0] = a[0];", False),
        ("vstore2(vload2(0, a), 0, b);", False),
        ("b[0] = (a + b[1]) - a + !!to_global(a);", False),
        ("struct { global int *from, *to; } s = {a, b}; *s.to = *s.from;", False),
        ("*(b[0] ? a : b) = 1;", True),
        ("atomic_inc(a);", True),
        ("*(global int *)((ulong)a + b[0]) = 1;", True),
        ("global int *both[] = {a, b}; *both[b[0]] = 1;", True),
        ("typedef struct { int v[2]; } S; *(global S *)a = *(global S *)b;", True),
    ],
)
def test_only_written_arguments_need_writable_arrays(body, writes_a):
    kernel = nd.kernel(f"kernel void k(global int *a, global int *b) {{ {body} }}")
    a, b = np.zeros(2, np.int32), np.zeros(2, np.int32)
    a.flags.writeable = False
    if writes_a:
        with pytest.raises(ValueError, match="read-only"):
            kernel(a, b, global_size=1)
    else:
        kernel(a, b, global_size=1)


def test_many_threads_build_at_once():
    def build_and_run(n):
        return run(kernel_with(f"x[0] = max({n}, x[0]);"))[0]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(build_and_run, range(32))) == list(range(32))


def test_a_deep_build_needs_little_of_the_callers_stack(run_python):
    run_python("""
        import threading
        threading.stack_size(256 << 10)
        built = []
        source = "kernel void k(global int *x) { *x = " + "!" * 9000 + "*x; }"
        thread = threading.Thread(target=lambda: built.append(nd.kernel(source)))
        thread.start()
        thread.join()
        assert built
    """)


def test_a_builtins_name_is_free_outside_the_functions_that_call_it():
    x = np.zeros(5, np.int32)
    nd.kernel("""
    int before(int a) { int b = min(a, 2) + max(a, 2); { int max = 100; b += max; } return b + max(a, 9) + abs(a); }
    int min(int a) { return 7; }
    enum { max = 8 };
    int __attribute__((overloadable)) abs(global int *p) { return 50; }
    int clamp(int a) { return 60; }
    kernel void k(global int *x) {
        x[0] = before(3), x[1] = min(1), x[2] = max, x[3] = abs(x) + abs(-1), x[4] = clamp(1);
    }""")(x, global_size=1)
    assert x.tolist() == [117, 7, 8, 51, 60]
