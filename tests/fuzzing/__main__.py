"""Check that random kernels give the bits that GCC computes for them, in every tier, with and without checks."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from .checking import Checker, ways_for
from .kernels import FEATURES, generate


def check(seeds, options):
    """Returns how many kernels ran, and how many failed."""
    ran = failed = 0
    deadline = time.monotonic() + options.seconds
    with closing(Checker(options.patience)) as checker:
        for seed in seeds:
            if time.monotonic() > deadline:
                break
            ran += 1
            case = generate(seed, options.wild, options.without)
            problems = checker.problems(case, ways_for(case, options.brief))
            if not problems:
                continue
            failed += 1
            report = [f"seed {seed} ({way}): {problem}" for way, problem in problems.items()]
            if options.reduce:
                checker.reduce(case, *next(iter(problems.items())))
                report.append(str(case))
            print("\n".join(report), flush=True)
    return ran, failed


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzzing", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many kernels")
    parser.add_argument("-j", type=int, default=1, help="how many to run at once")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no kernel after this long")
    parser.add_argument("--patience", type=float, default=60, help="the seconds after which a run counts as hung")
    parser.add_argument("--without", nargs="+", default=[], choices=FEATURES, help="leave these out of the kernels")
    parser.add_argument("--brief", action="store_true", help="try one kind of tuned code instead of five")
    parser.add_argument("--wild", action="store_true", help="give each kernel an access that may be out of range")
    parser.add_argument("--reduce", action="store_true", help="cut down and print each kernel that fails")
    parser.add_argument("--show", action="store_true", help="only print the kernels")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    if options.show:
        print(*(generate(seed, options.wild, options.without) for seed in seeds), sep="\n")
        return 0
    remaining = iter(seeds)
    with ThreadPoolExecutor(options.j) as pool:
        counts = list(pool.map(lambda _: check(remaining, options), range(options.j)))
    ran, failed = map(sum, zip(*counts, strict=True))
    print(f"{ran} kernels, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
