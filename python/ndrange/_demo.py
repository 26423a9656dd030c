"""A first run: three of the example kernels, each checked against NumPy."""

import os
import time

import numpy as np

import ndrange as nd

from ._paths import PACKAGE


def _example(name: str) -> nd.Kernel:
    return nd.Program.from_file(os.path.join(PACKAGE, "examples", f"{name}.cl"))[name]


def _draw_mandelbrot() -> None:
    shades = " .:-=+*#%@"
    steps = np.empty((21, 72), np.int32)
    _example("mandelbrot")(steps, (-2.2, -1.2), (0.8, 1.2), 3 * len(shades) - 1, global_size=steps.shape[::-1])
    print("\n".join("".join(shades[count // 3] for count in row).rstrip() for row in steps))


def _multiply_matrices(n: int = 512) -> None:
    a, b = np.random.default_rng(0).random((2, n, n), np.float32)
    product = np.empty_like(a)
    matmul = _example("matmul")
    times = []
    for _ in range(5):
        start = time.perf_counter()
        matmul(a, b, product, n, global_size=(n, n))
        times.append(time.perf_counter() - start)
    np.testing.assert_allclose(product, a @ b, rtol=1e-4)
    print(f"matmul, {n} x {n}: {min(times) * 1e3:.1f} ms, {2 * n**3 / min(times) / 1e9:.0f} GFLOP/s; agrees with NumPy")


def _overrun_an_array() -> None:
    saxpy = _example("saxpy")
    x, y = np.ones(1000, np.float32), np.zeros(1000, np.float32)
    saxpy(2.0, x, y, global_size=x.size)
    np.testing.assert_array_equal(y, 2 * x)
    print("saxpy, 1000 elements: agrees with NumPy. The same with 1024 work-items:")
    try:
        saxpy(2.0, x, y, global_size=1024)
    except nd.KernelError as error:
        print(f"ndrange.KernelError: {error}")


def run() -> None:
    """Print the results."""
    cpu = nd.device("cpu")
    print(f"Running on {cpu.name}, {cpu.max_compute_units} threads\n")
    _draw_mandelbrot()
    print()
    _multiply_matrices()
    _overrun_an_array()
