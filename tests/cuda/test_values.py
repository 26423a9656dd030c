"""CUDA's values: those that a GPU gave for the cases in values/, and the errors that NVIDIA states."""

import numpy as np
import pytest

import ndrange as nd
from tests.cuda.values.case import INPUTS, THREADS, read_answers
from tests.cuda.values.cases import CASES

ANSWERS = read_answers()


@pytest.mark.parametrize("name", CASES)
def test_every_tier_gives_what_a_gpu_gave(name, tier):
    case, out = CASES[name], np.zeros(THREADS, np.int64)
    assert case.key in ANSWERS, "record this case on a GPU: python -m tests.cuda.values.record"
    nd.kernel(case.source, language="cuda")(out, *INPUTS, grid=1, block=THREADS)
    np.testing.assert_array_equal(out, ANSWERS[case.key])


def floats(low, high, signs=(1,)):
    """Returns the two positive ends, and floats that are evenly spread among the bit patterns between."""
    patterns = np.linspace(np.float32(low).view("i"), np.float32(high).view("i"), 1 << 18).astype("i")
    return np.concatenate([sign * patterns.view("f") for sign in signs])


def compute(expression, x):
    out = np.empty_like(x)
    body = f"int i = blockIdx.x * 256 + threadIdx.x; float x = all[i], s, c; out[i] = ({expression});"
    kernel = nd.kernel(f"__global__ void k(float *out, const float *all) {{ {body} }}", language="cuda")
    kernel(out, x, grid=len(x) // 256, block=256)
    return out


ANGLES, NEAR_ONE, POSITIVE = floats(1e-3, np.pi, (1, -1)), floats(0.5, 2), floats(1e-45, 3e38)


# The limits are from the table of intrinsic functions in the CUDA C++ Programming Guide.
@pytest.mark.parametrize(
    ("expression", "exact", "x", "power"),
    [
        ("__sinf(x)", np.sin, ANGLES, -21.41),
        ("__cosf(x)", np.cos, ANGLES, -21.19),
        ("__sincosf(x, &s, &c), s", np.sin, ANGLES, -21.41),
        ("__sincosf(x, &s, &c), c", np.cos, ANGLES, -21.19),
        ("__logf(x)", np.log, NEAR_ONE, -21.41),
        ("__log2f(x)", np.log2, NEAR_ONE, -22),
        ("__log10f(x)", np.log10, NEAR_ONE, -24),
    ],
)
def test_absolute_errors_of_intrinsics(expression, exact, x, power):
    assert np.abs(compute(expression, x) - exact(x.astype("d"))).max() <= 2**power


@pytest.mark.parametrize(
    ("expression", "exact", "x", "limit"),
    [
        ("__expf(x)", np.exp, floats(1e-3, 88, (1, -1.2)), lambda x: 2 + np.floor(abs(1.173 * x))),
        ("__exp10f(x)", lambda x: 10**x, floats(1e-3, 38, (1, -1.2)), lambda x: 2 + np.floor(abs(2.97 * x))),
        ("__logf(x)", np.log, POSITIVE, lambda x: 3),
        ("__log2f(x)", np.log2, POSITIVE, lambda x: 2),
        ("__log10f(x)", np.log10, POSITIVE, lambda x: 3),
        ("__fdividef(3, x)", lambda x: 3 / x, floats(2.0**-126, 2.0**126, (1, -1)), lambda x: 2),
        ("__frsqrt_rn(x)", lambda x: 1 / np.sqrt(x), POSITIVE, lambda x: 0),
        ("__tanhf(x)", np.tanh, floats(1e-30, 20, (1, -1)), lambda x: 2**12),
        # These two have no stated limit, only formulas, which give more than this.
        ("__tanf(x)", np.tan, ANGLES, lambda x: 4),
        ("__powf(x, 2.5f)", lambda x: x**2.5, floats(1e-10, 1e10), lambda x: 4 + abs(5 * np.log2(x))),
    ],
)
def test_relative_errors_of_intrinsics(expression, exact, x, limit):
    ulps = np.abs(compute(expression, x).view("i") - exact(x.astype("d")).astype("f").view("i").astype("q"))
    assert (ulps <= limit(x)).all()
