"""Time calls from Python: a kernel through the ndrange package, the same loop in Numba with prange, and NumPy.

Each contender has a process of its own, which is stopped during the others' turns. Every result is
checked before and after it is timed. A wrong one scores nothing, and makes the exit status 1.
"""

import argparse
import sys
import time
import timeit
from functools import partial

import numba
import numpy as np
import workloads
from case import CASES, f32, f64, require_close
from contest import (
    SUBJECT,
    Contender,
    Contest,
    add_timing_options,
    any_failed,
    lead,
    median_call,
    save_figures,
    summarise,
)

CALL = "saxpy 64"


class Caller:
    """One contender, and the workload that is loaded on it."""

    def __init__(self, label: str) -> None:
        self.label = label

    def load(self, title: str, seed: int) -> float:
        """Return the seconds from source text to the end of the first call."""
        name, size = title.split()
        self.work = work = getattr(workloads, name)(np.random.default_rng(seed), int(size))
        self.result = work.args[work.result]
        self.initial = self.result.copy()
        precise = [a.astype(f64 if a.dtype == f32 else a.dtype) if np.ndim(a) else a for a in work.args]
        work.with_numpy(*precise)
        self.expected = precise[work.result]

        names = {f"a{index}": value for index, value in enumerate(work.args)}
        arguments = ", ".join(names)
        start = time.perf_counter()
        if self.label == SUBJECT:
            import ndrange

            source = work.source or CASES[name](np.random.default_rng(seed)).source
            start = time.perf_counter()
            names["k"] = ndrange.kernel(source)
            arguments += f", global_size={work.global_size}"
        elif self.label == "numba":
            # OpenCL C's rules: a * b + c may be fused, and a division by zero does not raise.
            names["k"] = numba.njit(work.loop, parallel=True, fastmath={"contract"}, error_model="numpy")
        else:
            names["k"] = work.with_numpy
        # The call is spelt out as a user would write it, because unpacking arguments has a cost of its own.
        self.timer = timeit.Timer(f"k({arguments})", globals=names)
        self.timer.timeit(1)
        return time.perf_counter() - start

    def measure(self, seconds: float) -> float:
        return median_call(self.timer, seconds)

    def check(self) -> None:
        self.result[...] = self.initial
        self.timer.timeit(1)
        require_close(self.result, self.expected, self.work.tolerance)


def main() -> int:
    sizes = {make.__name__: pair for make, pair in workloads.SIZES.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of call, {', '.join(sizes)} (default: all)")
    add_timing_options(parser)
    options = parser.parse_args()
    names = options.names or ["call", *sizes]
    if unknown := set(names) - {"call", *sizes}:
        parser.error(f"no workload is called {', '.join(sorted(unknown))}")
    titles = [f"{name} {size}" for name in names for size in sizes.get(name, ())]

    steady, summary = {}, {}
    with Contest({label: Contender(partial(Caller, label)) for label in ("numba", "numpy", SUBJECT)}) as contest:
        print(contest.header("steady, us"))
        for title in [CALL] * ("call" in names) + titles:
            steady[title], _ = contest.time(title, options)
            print(contest.row(title, steady[title], 1e6), flush=True)

    def against(rival: str, title: str) -> dict[str, float]:
        return {label: steady[title][label] for label in (rival, SUBJECT)}

    if CALL in steady:
        summary["call"] = lead(against("numba", CALL))
        print(f"lead of a call ({CALL}) over numba: {summary['call']:.2f}x")
    if titles:
        tables = {rival: [against(rival, title) for title in titles] for rival in ("numba", "numpy")}
        for rival, table in (tables | {"the faster": [steady[title] for title in titles]}).items():
            mean, worst = summarise(table)
            summary[rival] = {"geomean": mean, "worst": worst}
            print(f"lead of the kernels over {rival}: geomean {mean:.2f}x, worst {worst:.2f}x")
    save_figures(options, {"summary": summary, "steady": steady})
    return any_failed(steady)


if __name__ == "__main__":
    sys.exit(main())
