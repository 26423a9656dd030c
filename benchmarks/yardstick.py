"""Time the same kernels on ndrange and on other OpenCL drivers, or on ndrange set up in another way.

Each driver runs in a process of its own, on NumPy's memory, with a source that no
cache has seen. A result is computed afresh and checked against NumPy before and
after it is timed. A wrong one scores nothing, and makes the exit status 1.
"""

import argparse
import importlib.util
import json
import os
import sys
from functools import partial
from pathlib import Path

from bench import PackageBench, PyOpenCLBench
from case import load_groups, select
from contest import SUBJECT, Contender, Contest, Times, add_timing_options, any_failed, lead, save_figures, summarise

PEERS_ROOT = Path(os.environ.get("YARDSTICK_PEERS", Path.home() / ".cache/yardstick"))
PEERS = {"intel": "intel/lib/intel-ocl-cpu/libintelocl.so", "pocl": "pocl/lib/libpocl.so.2"}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="fields, sets and cases to run (default: all)")
    parser.add_argument("--list", action="store_true", help="print the fields and sets with their cases")
    parser.add_argument("--summarise", type=Path, metavar="FILE", help="print the means of a run saved by --json")
    parser.add_argument("--against", choices=["peers", "unchecked", "one-core", "nothing"], default="peers")
    parser.add_argument("--peer", action="append", metavar="NAME[=LIBRARY]", help="instead of all from peers.sh")
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--icd", help=f"path of {SUBJECT}'s library (default: the installed package's)")
    subject.add_argument("--package", action="store_true", help=f"call {SUBJECT} through its package, not PyOpenCL")
    subject.add_argument("--peers-only", action="store_true", help=f"leave {SUBJECT} out")
    add_timing_options(parser)
    return parser


def peer_libraries(given: list[str] | None) -> dict[str, str]:
    libraries = {}
    for peer in given or PEERS:
        label, _, library = peer.partition("=")
        if not library:
            if label not in PEERS or not (PEERS_ROOT / PEERS[label]).exists():
                raise ValueError(f"{label} is not installed: run peers.sh, or use --peer NAME=LIBRARY or --against")
            library = str(PEERS_ROOT / PEERS[label])
        libraries[label] = library
    return libraries


def find_peers(given: list[str] | None) -> Contest:
    return Contest({label: Contender(partial(PyOpenCLBench, path)) for label, path in peer_libraries(given).items()})


def find_subject(options: argparse.Namespace, has_pyopencl: bool) -> partial:
    if options.icd:
        return partial(PyOpenCLBench, str(Path(options.icd).resolve()))
    if not importlib.util.find_spec("ndrange"):
        raise ValueError("the ndrange package is not installed: install it, or name its library with --icd")
    if options.package or not has_pyopencl:
        return partial(PackageBench)
    import ndrange

    return partial(PyOpenCLBench, ndrange.get_library())


def make_contest(options: argparse.Namespace) -> Contest:
    has_pyopencl = bool(importlib.util.find_spec("pyopencl"))
    if not has_pyopencl and (options.icd or options.against == "peers"):
        raise ValueError("peers and --icd need PyOpenCL; without it, use the ndrange package and --against")
    if options.peers_only:
        return find_peers(options.peer)
    contest = find_peers(options.peer) if options.against == "peers" else Contest()
    subject = find_subject(options, has_pyopencl)
    if options.against == "unchecked":
        contest["unchecked"] = Contender(partial(subject, "-nd-bounds=off"))
    elif options.against == "one-core":
        contest["one core"] = Contender(subject, OMP_NUM_THREADS="1")
    contest[SUBJECT] = Contender(subject)
    return contest


def print_means(steady: dict[str, Times], first: dict[str, Times]) -> None:
    """Print the geometric means of the leads in each field and set, over those of its cases that ran."""
    print(f"{'lead':24}{'cases':>11}{'steady':>11}{'first result':>14}{'worst steady':>14}")
    for group, members in (load_groups() | {"all": select([])}).items():
        if ran := [name for name in members if name in steady]:
            mean, worst = summarise([steady[name] for name in ran])
            first_mean, _ = summarise([first[name] for name in ran])
            count, slowest = f"{len(ran)} of {len(members)}", min(ran, key=lambda name: lead(steady[name]))
            print(f"{group:24}{count:>11}{mean:10.2f}x{first_mean:13.2f}x{worst:13.2f}x  {slowest}")


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if options.list:
        print("\n".join(f"{group}: {' '.join(names)}" for group, names in load_groups().items()))
        return 0
    if options.summarise:
        saved = json.loads(options.summarise.read_text())
        if not saved["summary"]:
            parser.error(f"that run did not compare {SUBJECT} with anything")
        print_means(saved["steady"], saved["first"])
        return any_failed(saved["steady"])
    try:
        names, contest = select(options.names), make_contest(options)
    except ValueError as error:
        parser.error(str(error))

    steady, first, summary = {}, {}, {}
    with contest:
        print(contest.header("steady, ms"), "  first result, ms")
        for name in names:
            steady[name], first[name] = contest.time(name, options)
            print(contest.row(name, steady[name], 1e3), *(f"{t * 1e3:7.0f}" for t in first[name].values()), flush=True)
        round_trip = {label: contender.call("round_trip") for label, contender in contest.items()}
        print(contest.row("round trip, us", round_trip, 1e6))

    if contest.has_lead:
        summary["geomean"], summary["worst"] = summarise(list(steady.values()))
        summary["first_result"], _ = summarise(list(first.values()))
        summary["round_trip"] = lead(round_trip)
        print()
        print_means(steady, first)
        if "unchecked" in contest and summary["geomean"]:
            print(f"mean cost of bounds checks: {1 / summary['geomean'] - 1:.1%}")
    save_figures(options, {"summary": summary, "steady": steady, "first": first})
    return any_failed(steady)


if __name__ == "__main__":
    sys.exit(main())
