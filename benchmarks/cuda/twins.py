"""Time ten CUDA kernels beside their OpenCL twins, in turns. Each result is checked against NumPy before and after."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ndrange as nd

HERE = Path(__file__).parent


class Case(NamedTuple):
    inputs: tuple[Any, ...]
    expected: np.ndarray
    grid: int | tuple[int, int]
    block: int | tuple[int, int] = 256
    shared_elements: int = 0


def make_cases(side: int) -> dict[str, Case]:
    """Return a case for each kernel, on about `side` squared elements. `side` is a multiple of 256."""
    rng = np.random.default_rng(0)
    n, half = side * side, side // 2
    x, y = rng.random((2, n), np.float32)
    a, b = rng.random((2, half, half), np.float32)
    square, small, bodies = x.reshape(side, side), rng.integers(0, 256, n, np.uint8), rng.random((2 * side, 4), "f")
    r = bodies[None, :, :3] - bodies[:, None, :3]
    pull = (r * (bodies[:, 3] * ((r * r).sum(2) + 0.1) ** -1.5)[..., None]).sum(1, dtype="d")
    padded = np.pad(x, 3)
    return {
        "saxpy": Case((n, 2.0, x, y), 2 * x + y, n // 256),
        "matmul": Case((half, a, b), a @ b, (half // 16, half // 16), (16, 16)),
        "transpose": Case((side, square), square.T, (side // 32, side // 32), (32, 8)),
        "shuffle_sum": Case((n, x), x.reshape(-1, 256).sum(1), n // 256),
        "dot_product": Case((n, x, y), np.array([x.astype("d") @ y], "f"), 128, shared_elements=256),
        "scan": Case((small.astype("i"),), small.reshape(-1, 256).cumsum(1, "i"), n // 256, shared_elements=256),
        "histogram": Case((n, small), np.bincount(small, minlength=256).astype("I"), 64),
        "stencil": Case((padded,), np.convolve(padded, np.float32([1, 6, 15, 20, 15, 6, 1]), "valid"), n // 256),
        "nbody": Case((len(bodies), bodies), np.pad(pull, [(0, 0), (0, 1)]).astype("f"), len(bodies) // 256),
        "softmax": Case((side, square), np.exp(square) / np.exp(square).sum(1, keepdims=True), side, 32),
    }


def bind(kernel: nd.Kernel, case: Case, out: np.ndarray, *, is_cuda: bool) -> Callable[[], object]:
    launch = partial(kernel, *case.inputs, out, grid=case.grid, block=case.block)
    if not case.shared_elements:
        return launch
    if is_cuda:
        return partial(launch, shared=4 * case.shared_elements)
    return partial(launch, nd.Local(case.shared_elements))


def check(launch: Callable[[], object], case: Case, out: np.ndarray) -> None:
    out[...] = 0
    launch()
    tolerance = 1e-5 * np.abs(case.expected).max() if out.dtype.kind == "f" else 0
    np.testing.assert_allclose(out, case.expected, rtol=0, atol=tolerance)


def median_seconds(launch: Callable[[], object], seconds: float) -> float:
    stamps = [time.perf_counter()]
    while stamps[-1] < stamps[0] + seconds:
        launch()
        stamps.append(time.perf_counter())
    return float(np.median(np.diff(stamps)))


def main() -> None:
    cases = make_cases(1024)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(cases)} (default: all)")
    parser.add_argument("--rounds", type=int, default=10, help="a time is the best round's median")
    parser.add_argument("--seconds", type=float, default=0.1, help="that a round lasts for each twin")
    options = parser.parse_args()
    if unknown := set(options.names) - set(cases):
        parser.error(f"no kernel is called {', '.join(sorted(unknown))}")

    cuda, opencl = nd.Program.from_file(HERE / "tutorial.cu"), nd.Program.from_file(HERE / "twins.cl")
    print(f"{'us':12} {'CUDA':>8} {'OpenCL':>8} {'ratio':>6}")
    ratios = []
    for name in options.names or cases:
        case = cases[name]
        out = np.empty(case.expected.shape, case.expected.dtype)
        twins = bind(cuda[name], case, out, is_cuda=True), bind(opencl[name], case, out, is_cuda=False)
        for launch in twins:
            check(launch, case, out)
        rounds = [[median_seconds(launch, options.seconds) for launch in twins] for _ in range(options.rounds)]
        for launch in twins:
            check(launch, case, out)
        ours, theirs = np.min(rounds, axis=0) * 1e6
        ratios.append(ours / theirs)
        print(f"{name:12} {ours:8.0f} {theirs:8.0f} {ratios[-1]:6.2f}", flush=True)
    print(f"CUDA's time over OpenCL's: geomean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
