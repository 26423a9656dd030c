"""Measures what each of the compiler's rewrites is worth, by switching it off in every case where it applies."""

import argparse
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from bench import PackageBench
from case import SETS, select
from contest import add_timing_options, save_figures

# No rewrite has this name, so its row shows the noise.
CONTROL = "(nothing)"


@contextmanager
def dumped_rewrites() -> Iterator[IO[str]]:
    """Have the compiler name its rewrites, in a file."""
    saved = os.dup(sys.stderr.fileno())
    with tempfile.TemporaryFile("w+") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
        os.environ["NDRANGE_DUMP"] = "rewrites"
        try:
            yield log
        finally:
            del os.environ["NDRANGE_DUMP"]
            os.dup2(saved, sys.stderr.fileno())


def slowdowns(name: str, options: argparse.Namespace) -> dict[str, float]:
    """Return, for each rewrite that the case gets, its steady time without that rewrite over its time with all."""
    bench, steps = PackageBench(), {}

    def measure(disabled: str, seconds: float) -> float:
        os.environ["NDRANGE_DISABLE"] = disabled
        if disabled not in steps:
            bench.first_result()
            steps[disabled] = bench.steps
        bench.steps = steps[disabled]
        return bench.measure(seconds)

    os.environ["NDRANGE_DISABLE"] = ""
    bench.load(name, options.seed)
    with dumped_rewrites() as log:
        measure("", options.tuning)
        log.seek(0)
        applied = set(re.findall(r": rewrite (\w+)", log.read().lower()))
    best = dict.fromkeys(["", CONTROL, *sorted(applied.intersection(options.only or applied))], float("inf"))
    if len(best) == 2:
        return {}
    for disabled in list(best)[1:]:
        measure(disabled, options.tuning)
        bench.check()
    for _ in range(options.rounds):
        for disabled in best:
            best[disabled] = min(best[disabled], measure(disabled, options.seconds))
    return {disabled: time / best[""] for disabled, time in best.items() if disabled}


def take_cores(shares: "multiprocessing.Queue[list[int]]") -> None:
    os.sched_setaffinity(0, shares.get())
    os.environ["NDRANGE_CACHE"] = "off"
    warnings.simplefilter("ignore")


def print_table(figures: dict[str, dict[str, float]]) -> None:
    by_rewrite = defaultdict(dict)
    for name, ratios in figures.items():
        for rewrite, ratio in ratios.items():
            by_rewrite[rewrite][name] = ratio
    print(f"{'Slowdown without':24}{'cases':>6}{'mean':>7}  worst")
    for rewrite, ratios in sorted(by_rewrite.items()):
        worst = ", ".join(f"{name} {ratios[name]:.2f}" for name in sorted(ratios, key=ratios.get, reverse=True)[:3])
        print(f"{rewrite:24}{len(ratios):6}{statistics.geometric_mean(ratios.values()):7.2f}  {worst}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="fields, sets or cases; by default all but the held-out ones")
    parser.add_argument("--only", type=lambda names: names.lower().split(","), help="rewrites, between commas")
    parser.add_argument("--tuning", type=float, default=1.0, help="seconds that a kernel runs before it is timed")
    parser.add_argument("--cores", type=int, default=2, help="for each case; as many cases as fit run side by side")
    add_timing_options(parser)
    parser.set_defaults(seconds=0.03)
    options = parser.parse_args()
    # These figures decide which rewrites stay, and that is tuning.
    names = [name for name in select(options.names) if options.names or name not in SETS["held_out"]]
    cores = sorted(os.sched_getaffinity(0))
    spawn, jobs = multiprocessing.get_context("spawn"), max(1, len(cores) // options.cores)
    shares, figures = spawn.Queue(), {}
    for job in range(jobs):
        shares.put(cores[job * options.cores :][: options.cores])
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with spawn.Pool(jobs, take_cores, [shares]) as pool:
        for name, ratios in zip(names, pool.imap(partial(slowdowns, options=options), names), strict=True):
            figures[name] = ratios
            save_figures(options, figures)
    print_table(figures)


if __name__ == "__main__":
    main()
