"""Check that random kernels give the same bits in every tier, with and without checks, and on other drivers."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from .checking import Checker, Way, ways_for
from .kernels import generate


def check(seeds, options):
    """Returns how many kernels ran, ran on peers too, failed, and differed only on the first peer."""
    ran = compared = failed = outvoted = 0
    deadline = time.monotonic() + options.seconds
    with closing(Checker()) as checker:
        for seed in seeds:
            if time.monotonic() > deadline:
                break
            ran += 1
            case = generate(seed, options.wild)
            compared += bool(options.peer) and case.is_portable
            problems = checker.problems(case, ways_for(case, options.peer[:1], options.brief))
            if not problems:
                continue
            is_outvoted = all(way.peer for way in problems) and any(
                not checker.problems(case, [Way("", peer=peer)]) for peer in options.peer[1:]
            )
            failed, outvoted = failed + (not is_outvoted), outvoted + is_outvoted
            report = [f"seed {seed} ({way}): {problem}" for way, problem in problems.items()]
            if options.reduce and not is_outvoted:
                checker.reduce(case, *next(iter(problems.items())))
                report.append(str(case))
            print("\n".join(report), flush=True)
    return ran, compared, failed, outvoted


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzzing", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many kernels")
    parser.add_argument("-j", type=int, default=1, help="how many to run at once")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no kernel after this long")
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="LIBRARY",
        help="a driver to compare with; later ones settle disputes",
    )
    parser.add_argument("--brief", action="store_true", help="try one tuned plan with checks instead of four")
    parser.add_argument("--wild", action="store_true", help="give each kernel an access that may be out of range")
    parser.add_argument("--reduce", action="store_true", help="cut down and print each kernel that fails")
    parser.add_argument("--show", action="store_true", help="only print the kernels")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    if options.show:
        print(*(generate(seed, options.wild) for seed in seeds), sep="\n")
        return 0
    remaining = iter(seeds)
    with ThreadPoolExecutor(options.j) as pool:
        counts = list(pool.map(lambda _: check(remaining, options), range(options.j)))
    ran, compared, failed, outvoted = map(sum, zip(*counts, strict=True))
    print(f"{ran} kernels, {compared} on peers too: {failed} failed, and the first peer was outvoted on {outvoted}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
