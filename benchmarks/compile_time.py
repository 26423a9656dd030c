"""Compare the time and memory from source text to a first result, for a short and a long generated kernel.

The kernel is of the kind that chemistry codes generate: it computes every reaction's rate and every species' production
in one cell, with no loop. Each build has a new process, which has already built a one-line kernel.
"""

import argparse
import math
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from bench import Bench, PackageBench, PyOpenCLBench
from case import Case, Launch, f32, f64, i32
from contest import Contender, Contest

CELLS = 1024
LINES_PER_SPECIES = 25


def kinetics(lines: int) -> Case:
    """Return a kernel of about that many lines, whose species grow in number with its reactions."""
    rng = np.random.default_rng(0)
    species = max(3, lines // LINES_PER_SPECIES)
    temperature, amounts = rng.uniform(600, 2000, CELLS).astype(f32), rng.random((species, CELLS), f32)
    out, expected, t, c = np.zeros_like(amounts), np.zeros(amounts.shape), temperature.astype(f64), amounts.astype(f64)
    text = [
        "kernel void rates(global const float *temperature, global const float *amounts, global float *out, int n) {",
        "int i = get_global_id(0);",
        "if (i >= n) return;",
        "float T = temperature[i], logT = log(T), invT = 1.0f / T, k, q;",
        *(f"float c{s} = amounts[{s} * n + i], w{s} = 0.0f;" for s in range(species)),
    ]
    while len(text) < lines - species - 1:
        a, b, product = rng.choice(species, 3, replace=False)
        scale, power, energy, reverse, hot = rng.uniform([0.1, -0.3, 100, 0.1, 0.1], [5, 0.3, 3000, 2, 1]).round(3)
        text.append(f"k = {scale}f * exp({power}f * logT - {energy}f * invT);")
        k = scale * t**power * np.exp(-energy / t)
        form = rng.integers(8)
        if form == 0:
            text.append(f"if (T > 1000.0f) k *= {hot}f + 1e-4f * T;")
            k = np.where(t > 1000, k * (hot + 1e-4 * t), k)
        elif form == 1:
            text.append(f"k /= 1.0f + {hot}f * k * c{a};")
            k /= 1 + hot * k * c[a]
        text.append(f"q = k * (c{a} * c{b} - {reverse}f * c{product});")
        text += [f"w{a} -= q;", f"w{b} -= q;", f"w{product} += q;"]
        expected[[a, b, product]] += np.outer([-1, -1, 1], k * (c[a] * c[b] - reverse * c[product]))
    text += [*(f"out[{s} * n + i] = w{s};" for s in range(species)), "}"]
    launch = Launch("rates", (CELLS,), None, [temperature, amounts, out, i32(CELLS)])
    return Case("\n".join(text), [launch], out, lambda: expected)


def memory(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


class Meter:
    def __init__(self, make: Callable[[], Bench]) -> None:
        self.bench = make()

    def cost(self, lines: int) -> tuple[float, int, int]:
        """Return the seconds, the growth in bytes of resident memory up to its peak, and that peak."""
        self.bench.prepare(kinetics(lines))
        before = memory("VmRSS")
        seconds = self.bench.first_result()
        peak = memory("VmHWM")
        self.bench.check()
        return seconds, peak - before, peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs=2, default=[500, 5000], metavar=("SHORT", "LONG"))
    parser.add_argument("--icd", help="a driver's library, to use through PyOpenCL (default: the ndrange package)")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    make = partial(PyOpenCLBench, str(Path(options.icd).resolve())) if options.icd else PackageBench

    best = np.full((2, 3), math.inf)
    for _ in range(options.rounds):
        for row, lines in zip(best, options.lines, strict=True):
            with Contest(meter=Contender(partial(Meter, make))) as contest:
                try:
                    np.minimum(row, contest["meter"].call("cost", lines), out=row)
                except RuntimeError as error:
                    print(f"{lines} lines: {error}", file=sys.stderr)
                    return 1
    print(f"{'lines':>8}{'first result, ms':>20}{'added memory, MB':>20}{'peak memory, MB':>20}")
    for lines, row in zip(options.lines, best * [1e3, 1e-6, 1e-6], strict=True):
        print(f"{lines:8}" + "".join(f"{value:20.1f}" for value in row))
    print(f"{'ratio':>8}" + "".join(f"{value:19.1f}x" for value in best[1] / best[0]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
