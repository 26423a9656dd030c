"""Time kernels on one core and on all, beside what the machine gives to as many copies that share nothing.

Cores that are busy together may run at a lower clock, or be halves of one core. The copies show the most that any
runtime could get.
"""

import argparse
import os
import statistics
from concurrent.futures import ThreadPoolExecutor

from bench import PackageBench
from case import select
from contest import Contender, Contest, add_timing_options, save_figures

COMPUTE_BOUND = ["mandelbrot", "nbody", "monte_carlo_pi", "matmul_naive", "haversine_f64", "black_scholes"]


def together(contenders: list[Contender], *request: object) -> list[float]:
    with ThreadPoolExecutor(len(contenders)) as pool:
        return list(pool.map(lambda contender: contender.call(*request), contenders))


def time_case(name: str, team: Contender, copies: list[Contender], options: argparse.Namespace) -> list[float]:
    """Return the time on one core, on all, and of the copies for each result that they give between them."""
    for group in ([team], copies):
        together(group, "load", name, options.seed)
        together(group, "measure", 6 * options.seconds)
        together(group, "check")
    rounds = [
        (
            copies[0].call("measure", options.seconds),
            team.call("measure", options.seconds),
            statistics.harmonic_mean(together(copies, "measure", options.seconds)) / len(copies),
        )
        for _ in range(options.rounds)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=COMPUTE_BOUND, help="fields, sets and cases to run")
    add_timing_options(parser)
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    copies = [Contender(PackageBench, OMP_NUM_THREADS="1") for _ in range(cores)]
    # Started here, since a contender dies with the thread that starts it.
    with Contest(team=Contender(PackageBench), **{str(i): each for i, each in enumerate(copies)}) as contest:
        for contender in contest.values():
            contender.start()
        print(f"{'ms':24}{'one core':>10}{f'{cores} cores':>10}{'speed-up':>10}{'copies':>10}")
        speed_ups, figures = [], {}
        for name in select(options.names):
            one, team, apart = time_case(name, contest["team"], copies, options)
            figures[name] = {"one core": one, "all cores": team, "copies": apart}
            speed_ups.append((one / team, one / apart))
            print(f"{name:24}{one * 1e3:10.2f}{team * 1e3:10.3f}{one / team:9.1f}x{one / apart:9.1f}x", flush=True)
    print(f"{'mean':44}", *(f"{statistics.geometric_mean(each):8.1f}x" for each in zip(*speed_ups, strict=True)))
    save_figures(options, figures)


if __name__ == "__main__":
    main()
