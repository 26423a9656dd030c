"""Time nd.ufunc beside NumPy and Numba, and nd.reduce, scan, sort and histogram beside NumPy and PyOpenCL on the peers.

Every contender allocates its result, and PyOpenCL's data stays on its device. Each has a process of its own, which
is stopped during the others' turns. A wrong result scores nothing, and makes the exit status 1.
"""

import argparse
import math
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bench import PyOpenCLBench
from case import f32, require_close
from contest import SUBJECT, Contender, Contest, add_timing_options, any_failed, median_call, save_figures
from yardstick import peer_libraries

LARGE, SMALL = 10_000_000, 100
# Each is valid in OpenCL C and in Python, given these names.
EXPRESSIONS = {
    "arithmetic": "(x * x + y * y) / (x * y + x + y)",
    "maths": "exp(-x * x) * sin(y) + sqrt(x + y)",
}
FUNCTIONS = "exp", "sin", "sqrt"
ALGORITHMS = ["reduce float32", "scan float32", "scan int64", "sort uint32", "sort float32", "histogram float32"]
HISTOGRAM = 256, (0, 1)
WITH_NUMPY = {
    "reduce": np.sum,
    "scan": np.cumsum,
    "sort": np.sort,
    "histogram": lambda x: np.histogram(x, *HISTOGRAM)[0],
}


def in_python(expression: str, module: Any) -> Callable[..., Any]:
    return eval(f"lambda x, y: {expression}", {name: getattr(module, name) for name in FUNCTIONS})


def make_ufunc(label: str, expression: str) -> Callable[..., Any]:
    if label == SUBJECT:
        import ndrange

        return ndrange.ufunc(f"float f(float x, float y) {{ return {expression}; }}")
    if label == "numba":
        import numba

        return numba.vectorize(["f4(f4, f4)"], target="parallel", fastmath={"contract"})(in_python(expression, math))
    return in_python(expression, np)


def with_ndrange(name: str, x: np.ndarray) -> Callable[[], Any]:
    import ndrange

    return (lambda: ndrange.histogram(x, *HISTOGRAM)[0]) if name == "histogram" else partial(getattr(ndrange, name), x)


def with_pyopencl(bench: PyOpenCLBench, name: str, x: np.ndarray) -> Callable[[], Any]:
    from pyopencl import algorithm, array

    queue = bench.queue
    on_device = array.to_device(queue, x)
    if name == "sort":
        radix = algorithm.RadixSort(queue.context, "uint *x", key_expr="x[i]", sort_arg_names=["x"])
        start = lambda: radix(on_device, key_bits=32)[0][0]  # noqa: E731
    else:
        start = partial(array.sum if name == "reduce" else array.cumsum, on_device)
    return lambda: (start(), queue.finish())[0]


class Caller:
    """One contender, and the call that is loaded on it."""

    def __init__(self, label: str, library: str | None = None) -> None:
        self.label, self.bench = label, library and PyOpenCLBench(library)

    def load(self, title: str, seed: int) -> float:
        name, detail = title.split()
        rng = np.random.default_rng(seed)
        if name in EXPRESSIONS:
            x, y = rng.random((2, int(detail)), f32) + f32(0.5)
            self.expected = in_python(EXPRESSIONS[name], np)(x.astype(float), y.astype(float))
            self.call = partial(make_ufunc(self.label, EXPRESSIONS[name]), x, y)
            self.tolerance = 1e-5
            return 0
        x = rng.random(LARGE, f32) if detail == "float32" else rng.integers(1 << 32, size=LARGE, dtype=detail)
        is_rounded = detail == "float32" and name in ("reduce", "scan")
        self.expected = WITH_NUMPY[name](x.astype(float) if is_rounded else x)
        self.tolerance = 1e-3 * is_rounded
        if self.bench:
            self.call = with_pyopencl(self.bench, name, x)
        else:
            self.call = with_ndrange(name, x) if self.label == SUBJECT else partial(WITH_NUMPY[name], x)
        return 0

    def measure(self, seconds: float) -> float:
        return median_call(timeit.Timer(self.call), seconds)

    def check(self) -> None:
        result = self.call()
        require_close(np.ravel(result.get() if self.bench else result), np.ravel(self.expected), self.tolerance)


def compare(contest: Contest, titles: list[str], scale: float, options: argparse.Namespace) -> dict[str, Any]:
    """Print each time, and in brackets how many times ndrange's it is."""
    table = {}
    for title in titles:
        if options.names and title.split()[0] not in options.names:
            continue
        # PyOpenCL has no histogram, and its radix sort takes only unsigned keys.
        only_ours = title in ("sort float32", "histogram float32")
        able = Contest({label: each for label, each in contest.items() if not only_ours or label in ("numpy", SUBJECT)})
        times = table[title] = able.time(title, options)[0]
        cells = (f"{label} {t * scale:.2f} ({t / times[SUBJECT]:.1f}x)" for label, t in times.items())
        print(f"{title:22}{'ms' if scale == 1e3 else 'us'}: " + "".join(f"{cell:26}" for cell in cells), flush=True)
    return table


def main() -> int:
    known = [*EXPRESSIONS, *WITH_NUMPY]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--peer", action="append", metavar="NAME[=LIBRARY]", help="instead of all from peers.sh")
    parser.add_argument("--no-peers", action="store_true", help="leave PyOpenCL out")
    add_timing_options(parser)
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no case is called {', '.join(sorted(unknown))}")
    try:
        peers = {} if options.no_peers else peer_libraries(options.peer)
    except ValueError as error:
        parser.error(str(error))

    def contest(libraries: dict[str, str | None]) -> Contest:
        everyone = {SUBJECT: None, "numpy": None} | libraries
        return Contest({label: Contender(partial(Caller, label, library)) for label, library in everyone.items()})

    with contest({"numba": None}) as ufuncs:
        table = compare(ufuncs, [f"{name} {SMALL}" for name in EXPRESSIONS], 1e6, options)
        table |= compare(ufuncs, [f"{name} {LARGE}" for name in EXPRESSIONS], 1e3, options)
    with contest(peers) as algorithms:
        table |= compare(algorithms, ALGORITHMS, 1e3, options)
    save_figures(options, table)
    return any_failed(table)


if __name__ == "__main__":
    sys.exit(main())
