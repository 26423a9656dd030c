"""Run benchmark cases with debug=True, and time them beside `oclgrind --data-races`.

Each case first runs whole, and must give the right result and no report. Oclgrind interprets, so the timing is of
the first launch's first groups, on the part of each array that they touch. Times are CPU time on one thread.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from typing import Any

import numpy as np
from bench import Bench, PackageBench, PyOpenCLBench
from case import CASES, Case, Launch, select

import ndrange as nd

OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
SHRUNK_SECONDS = 0.003


def shrink(bench: PackageBench, case: Case, seconds: float) -> Case:
    launch = case.launches[0]
    kernel, arguments = bench.build(case.source)[launch.kernel], bench.arguments(launch)
    whole = kernel.trace(*arguments, global_size=launch.global_size, local_size=launch.local_size, groups=0)
    local = whole.launch.local_size
    groups, size = max(int(math.prod(whole.launch.group_count) * SHRUNK_SECONDS / seconds), 1), []
    for step, available in zip(local, whole.launch.group_count, strict=True):
        size.append(step * min(groups, available))
        groups = max(groups // available, 1)
    trace = kernel.trace(*arguments, global_size=size, local_size=local, limit=10**8)

    def cut(declaration: str, value: Any) -> Any:
        name = declaration.split()[-1].lstrip("*")
        if not isinstance(value, np.ndarray) or name not in trace.launch.arrays:
            return value
        per_element = value.size // trace.launch.arrays[name][1]
        return value.ravel()[: (trace["index"][trace.argument == name].max(initial=0) + 1) * per_element].copy()

    small = Launch(launch.kernel, tuple(size), local, list(map(cut, kernel.parameters, launch.args)))
    return replace(case, launches=[small], expected=lambda: np.zeros(0), reset=[])


def cpu_seconds(bench: Bench, case: Case) -> tuple[float, float]:
    """From source to the first result, and for a later launch."""
    bench.prepare(case)
    times = []
    for run in bench.first_result, bench.run:
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return times[0], times[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="fields, sets and cases to run")
    parser.add_argument("--oclgrind", default=OCLGRIND, help="its ICD library, or '' to leave it out")
    options = parser.parse_args()
    ratios, failures = [], 0
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(XDG_CACHE_HOME=cache, OCLGRIND_DATA_RACES="1", OCLGRIND_NUM_THREADS="1")
        ours, theirs = PackageBench(debug=True), PyOpenCLBench(options.oclgrind) if options.oclgrind else None
        for name in select(options.names):
            case = CASES[name](np.random.default_rng(0))
            try:
                ours.prepare(case)
                kernels = ours.build(case.source)
                ours.steps = [ours.step(kernels[launch.kernel], launch) for launch in case.launches]
                start = time.process_time()
                ours.check()
                seconds = (time.process_time() - start) / len(case.launches)
            except (nd.KernelError, ValueError) as error:
                print(f"{name}: {error}", flush=True)
                failures += 1
                continue
            if theirs:
                small = shrink(ours, case, seconds)
                (first, later), (their_first, their_later) = cpu_seconds(ours, small), cpu_seconds(theirs, small)
                ratios.append((their_later / later, their_first / first))
                times = f"{later * 1e3:7.2f} ms, Oclgrind {their_later * 1e3:7.0f} ms"
                print(f"{name:20}{times}: {ratios[-1][0]:5.0f}x, with the build {ratios[-1][1]:4.0f}x", flush=True)
    if ratios:
        later, first = map(statistics.geometric_mean, zip(*ratios, strict=True))
        print(f"geometric mean {later:.0f}x, with the build {first:.0f}x; least {min(ratios)[0]:.0f}x")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
