import gc
import threading
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndrange as nd

X = np.random.default_rng(0).integers(-1000, 1000, (37, 53), np.int32)


@pytest.fixture(scope="module")
def subtract():
    return nd.ufunc("""
double minus(double a, double b) { return a - b; }
int minus(int a, int b) { return a - b; }
static inline float minus(const float a, const float b) { return a - b; }
""")


def test_it_is_a_ufunc_with_a_loop_for_each_overload_narrowest_first(subtract):
    assert type(subtract) is np.ufunc
    assert (subtract.__name__, subtract.nin, subtract.nout) == ("minus", 2, 1)
    assert subtract.types == ["ii->i", "ff->f", "dd->d"]
    assert "float minus(" in subtract.__doc__
    assert [subtract(X.astype(code), X.astype(code)).dtype.char for code in "hilefd"] == list("iidffd")
    assert subtract(X.astype(np.float32), 0.5).dtype == np.float32
    assert subtract(3.5, 1) == 2.5


@pytest.mark.parametrize(
    "use",
    [
        lambda f, x: f(x, x[::-1]),
        lambda f, x: f(x, x[0]),
        lambda f, x: f(x[:, :1], x[0]),
        lambda f, x: f(np.int32(7), x),
        lambda f, x: f(x.ravel()[::-3], x.ravel()[::3]),
        lambda f, x: f(x.T, x.T.astype(">i4")),
        lambda f, x: f(x[:0], x[0]),
        lambda f, x: f(x, x[3].copy(), out=x),
        lambda f, x: f(x.ravel()[1:], x.ravel()[:-1], out=x.ravel()[1:]),
        lambda f, x: f(x.ravel()[1:], x.ravel()[:-1], out=x.ravel()[:-1]),
        lambda f, x: (f(x[:, 1::2], x[0, 0], out=x[:, :-1:2]), x)[1],
        lambda f, x: f(x, x[0], out=np.zeros_like(x), where=x > 0),
        lambda f, x: f.reduce(x, 0, np.int32),
        lambda f, x: f.reduce(x, 1, np.int32),
        lambda f, x: f.reduce(x.ravel()[::-1], 0, np.int32),
        lambda f, x: f.accumulate(x, 0, np.int32),
        lambda f, x: f.accumulate(x.ravel(), 0, np.int32),
        lambda f, x: f.accumulate(x, 1, np.int32, x),
        lambda f, x: f.reduceat(x[0], [0, 5, 6, 40], 0, np.int32),
        lambda f, x: f.outer(x[0], x[1]),
        lambda f, x: (f.at(x[0], [1, 1, 2], x[1, :3]), x)[1],
        lambda f, x: f(np.ma.masked_less(x, 0), x[0]).filled(5),
    ],
)
def test_it_behaves_like_numpys_own(subtract, use):
    assert_array_equal(use(subtract, X.copy()), use(np.subtract, X.copy()), strict=True)


def test_long_arrays_from_several_threads(subtract):
    x, results = np.arange(300_001, dtype=np.int32), {}

    def work(k):
        results[k] = subtract(x, np.int32(k)), subtract.accumulate(x + k, dtype=np.int32)

    threads = [threading.Thread(target=work, args=(k,)) for k in range(3)]
    [each.start() for each in threads]
    [each.join() for each in threads]
    for k in range(3):
        assert_array_equal(results[k], [x - k, np.subtract.accumulate(x + k, dtype=np.int32)])


def test_an_identity_allows_empty_and_many_axes():
    add = nd.ufunc("long plus(long a, long b) { return a + b; }", identity=0)
    assert (add.identity, add.reduce(X, None), add.reduce(X[0, :0])) == (0, X.sum(), 0)


def test_several_outputs_bools_halves_and_complex_numbers():
    split = nd.ufunc("int split(int n, int by, int *rest, bool *odd) { *rest = n % by; *odd = n & 1; return n / by; }")
    assert split.types == ["ii->ii?"]
    assert_array_equal(split(abs(X), np.int32(7)), [*np.divmod(abs(X), 7), X & 1])
    parts = nd.ufunc("""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
void parts(float2 z, half *re, double2 *swapped) { *re = z.x; *swapped = (double2)(z.y, z.x); }""")
    assert parts.types == ["F->eD"]
    assert [each.tolist() for each in parts(np.complex64([1 + 2j, 3 - 4j]))] == [[1, 3], [2 + 1j, -4 + 3j]]


def test_the_source_may_hold_helpers_macros_and_comments():
    source = """\ufeff// float ignored(float é) { return '{'; }\r
#define BODY(x) \\\r
    { return SCALE * (x); }\r
typedef REAL real;\r
typedef struct { real a; } box;\r
constant int table[] = {1, 2};\r
real scaled(real x) { BODY(x) }\r
/* } */ __attribute__((always_inline)) unsigned int\r
rounded(real x, unsigned char k) { box b = {scaled(x)}; return b.a + table[k]; }\r
kernel void unrelated(global int *x) {} // no end of line"""
    defines = {"SCALE": 3, "REAL": "double", "function": "+"}
    assert nd.ufunc(source, defines=defines)(1.5, np.uint8(1)) == 6
    assert nd.ufunc(source, "scaled", defines=defines)(1.5) == 4.5


@pytest.mark.parametrize(
    ("source", "types"),
    [
        ("#define LOOP(T) T f(T x) { return x + 1; }\nLOOP(double) LOOP(int)", "id"),
        ("#define f_of(T) T f(T x)\nf_of(int);\nf_of(float) { return x + 1; }\nf_of(int) { return x + 1; }", "if"),
        ("#if 0\nlong f(long x) { return x; }\n#endif\nint f(int x) { return x + 1; }", "i"),
        ("int f(int x) { return x + 1; }\n#ifdef NEVER\nit's { int g(int x) { return x; }\n#endif", "i"),
        ("#if 1\nint f(int x) {\n#else\nlong f(long x) {\n#endif\nreturn x + 1; }", "i"),
        ("int f(int x __attribute__((aligned((2 * (2)))))) { return x + 1; }", "i"),
        ("int f(int x) { return x + 1; } /\\\n/ int g(int x) { return x; }", "i"),
        ('int f(int x) { return x + sizeof "} int g(int x) {" / 17; }', "i"),
        ("int (f)(int (x)) <% return x + 1; %>", "i"),
        ("typedef int *out; void f(int x, out y) { *y = x + 1; }", "i"),
        ("#define KERNEL kernel\nint f(int x) { return x + 1; } KERNEL void k() { local int a[2]; }", "i"),
        ("kernel void k(); int f(int); kernel void k() {} short f(short x) { return x + 1; }", "h"),
        ("float fabs(float x) { return x + 1; } float f(float x) { return fabs(x) * abs(-1); }", "f"),
    ],
)
def test_functions_are_found_as_the_compiler_finds_them(source, types):
    f = nd.ufunc(source)
    assert (f.__name__, f.types) == ("f", [f"{code}->{code}" for code in types])
    assert [f(np.array(2, code)) for code in types] == [3] * len(types)


def test_overloads_may_come_from_an_included_file(tmp_path):
    (tmp_path / "more.h").write_text("double f(double x) { return x / 2; } int other(int x) { return -x; }")
    source, options = 'int f(int x) { return x + 1; }\n#include "more.h"', ["-I", tmp_path]
    f = nd.ufunc(source, options=options)
    assert (f(np.int32(3)), f(3.0), nd.ufunc(source, "other", options=options)(np.int32(3))) == (4, 1.5, -3)


def test_it_may_have_a_builtins_name():
    assert nd.ufunc("float step(float x) { return x + 1; }")(np.float32(1)) == 2


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("\nfloat f(float x) { return y; }", nd.BuildError, "2:27: error: use of undeclared identifier 'y'"),
        ("int f(int x) { return x; }\nfloat f(float x) { return y; }", nd.BuildError, "2:.*: error"),
        ("#if 0\nint f(int x) { return x; }\n#endif", ValueError, "a function that is not a kernel"),
        ("#include <ndrange/random.h>", ValueError, "a function that is not a kernel"),
        ("typedef global int *out; void f(int x, out y) {}", TypeError, "not arrays"),
        ("float f(float x[2]) { return x[0]; }", TypeError, "not arrays"),
        ("int f(int x, int **y) { return x; }", TypeError, "not arrays"),
        ("int *f(int x) { return 0; }", TypeError, "not arrays"),
        ("kernel void k(global int *x) {}", ValueError, "a function that is not a kernel"),
        ("", ValueError, "a function that is not a kernel"),
        ("int f(void) { return 1; }", ValueError, "takes one or more numbers"),
        ("void f(int x) {}", ValueError, "returns one"),
        ("void f(int *y, int x) {}", ValueError, "pointers that come last"),
        ("int f(int i, global int *x) { return x[i]; }", TypeError, "not arrays"),
        ("int f(int i, const int *x) { return x[i]; }", TypeError, "not arrays"),
        ("int f(int i, int x[2]) { return x[i]; }", TypeError, "not arrays"),
        ("float f(float4 x) { return x.x; }", TypeError, "no number like float4"),
        ("typedef struct { int a; } S; int f(S x) { return x.a; }", TypeError, "no number like S"),
        ("int f(int x) { return x; } int f(int x, int y) { return y; }", ValueError, "equally many"),
        (b"int f(int x) { return x; }", TypeError, "source text"),
    ],
)
def test_a_source_that_cannot_be_a_ufunc(source, error, message):
    with pytest.raises(error, match=message):
        nd.ufunc(source)


def test_inputs_that_fit_no_overload():
    twice = nd.ufunc("float twice(float x) { return 2 * x; }")
    with pytest.raises(TypeError, match=r"float twice\(float x\)\nConvert the inputs"):
        twice(np.ones(3))
    assert twice(np.ones(3), dtype=np.float32).tolist() == [2, 2, 2]


@pytest.mark.parametrize("shape", [(3, 1), (5000, 1), (40, 900)])
def test_a_fault_is_raised_and_the_ufunc_still_works(shape):
    look_up = nd.ufunc("constant int table[] = {5, 6};\nint look_up(int i, int j) { return table[i + j]; }")
    rows, columns = np.zeros((shape[0], 1), np.int32), np.zeros(shape[1], np.int16)
    rows[1] = 2
    for call in look_up, lambda a, b: look_up.accumulate(a + b, 0, np.int32):
        with pytest.raises(nd.KernelError, match=r"line 2: .* reads table\[\d\]"):
            call(rows, columns)
    assert np.all(look_up(rows // 2, columns) == 5 + rows // 2)


def test_only_integer_division_warns():
    with pytest.warns(RuntimeWarning, match="line 1"):
        nd.ufunc("int over(int a) { return 1 / a; }")(np.int32([1, 0]))
    with warnings.catch_warnings(action="error"):
        result = nd.ufunc("float f(float a) { return log(a) / a; }")(np.float32([1, 0, -1]))
    assert_array_equal(result, [0, -np.inf, np.nan])


def test_ctrl_c_stops_it(run_python):
    run_python("""
        import signal
        forever = nd.ufunc("int forever(int x, int y) { while (x != y) x *= 1; return x; }")
        assert forever(np.int32(1), np.int32(1)) == 1
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for size in 1, 3000:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            try:
                forever(np.ones((size, 1), np.int32), np.zeros(size, np.int32))
                raise SystemExit("it returned")
            except KeyboardInterrupt:
                pass
        assert forever(np.int32(2), np.int32(2)) == 2
    """)


def test_dropping_it_frees_its_kernels():
    def kernels():
        gc.collect()
        return sum(isinstance(each, nd.Kernel) and each.name.startswith("dropped") for each in gc.get_objects())

    dropped = nd.ufunc("int dropped(int x) { return x; }")
    assert kernels() > 0
    assert dropped(np.int32(4)) == 4
    del dropped
    assert kernels() == 0


def test_xarray_keeps_its_labels(subtract):
    import xarray

    a, b = xarray.DataArray([1.0, 2.0], {"x": [10, 20]}), xarray.DataArray([1.0, 5.0, 9.0], dims="y")
    assert subtract(a, b).identical(a - b)


def test_maths_functions():
    x = np.linspace(-5, 5, 1001, dtype=np.float32)
    softplus = nd.ufunc("float softplus(float x) { return log1p(exp(x)); }")
    assert_allclose(softplus(x), np.logaddexp(0, x), rtol=1e-6)


@pytest.mark.parametrize("newline", ["\r", "\r\n"])
def test_any_line_ending_and_any_iterable_of_options(newline):
    source = "\ufeff// doubles\n#define TIMES \\\n    *\nint f(int x) { return x TIMES N; }\n".replace("\n", newline)
    assert nd.ufunc(source, options=iter(["-DN=2"]))(np.int32(4)) == 8


def test_complex_types_are_complex_numbers():
    turn = nd.ufunc("double _Complex turn(double _Complex z, double x) { return z * x + 1; }")
    assert turn([1j, 2 - 1j], 3).tolist() == [1 + 3j, 7 - 3j]
