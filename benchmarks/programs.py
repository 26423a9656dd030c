"""Time published programs and packages from their first launch, on ndrange and on other OpenCL drivers.

A job runs ten times in a new process with an empty home folder (cold), and then in another, with the caches that the
first one left (warm). A result that agrees with no other driver's scores nothing. On ndrange, that or a failure makes
the exit status 1.
"""

import argparse
import importlib.util
import math
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from case import require_close
from contest import ANSWER_S, SUBJECT, Times, lead, save_figures, summarise
from published import JOBS
from yardstick import peer_libraries

RUNS = 10
FIGURES = "cold, first result", "cold, ten runs", "warm, first result", "warm, ten runs"
RECORD = "record.pickle"
# OpenCV prints one of these, and then does the work without OpenCL.
FALLBACK = re.compile("OpenCL program build log|OpenCL error.*")
Results = list[np.ndarray]


@dataclass
class Outcome:
    """One job on one driver: a time for each of FIGURES, and the results of each process's first and last run."""

    times: list[float] = field(default_factory=lambda: [math.inf] * len(FIGURES))
    results: list[Results] = field(default_factory=list)


def perform(name: str) -> None:
    """Run a job in this process, and leave its times and results in the current folder."""
    if importlib.util.find_spec("pyopencl"):
        importlib.import_module("pyopencl")
        os.environ.pop("PYOPENCL_HOME", None)  # Its loader would add an installed ndrange to the driver under test.
    run, times, results = JOBS[name].make(np.random.default_rng(0)), [], []
    for number in range(RUNS):
        start = time.perf_counter()
        latest = run()
        times.append(time.perf_counter() - start)
        if number in (0, RUNS - 1):
            results.append([np.array(each) for each in latest])
    Path(RECORD).write_bytes(pickle.dumps(([times[0], sum(times)], results)))


def isolate(library: str, home: str) -> dict[str, str]:
    """Return an environment with one driver, and with every cache in `home`."""
    Path(home, "only.icd").write_text(library + "\n")
    foreign = "OCL_ICD_", "XDG_", "PYOPENCL_", "POCL_CACHE", "NDRANGE_CACHE"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    environment |= dict.fromkeys(["HOME", "TMPDIR", "OPENCV_OPENCL_CACHE_DIR", "OCL_ICD_VENDORS"], home + "/")
    environment |= {"PYOPENCL_CTX": "0", "OPENCV_OPENCL_DEVICE": ":CPU:0", "OPENBLAS_NUM_THREADS": "1"}
    # A peer from conda needs the C++ library of its environment, and the program would load the system's first.
    beside = [path for folder in Path(library).parents[:2] if (path := folder / "libstdc++.so.6").exists()]
    return environment | ({"LD_PRELOAD": str(beside[0])} if beside else {})


def measure(name: str, library: str) -> Outcome:
    outcome = Outcome([])
    with tempfile.TemporaryDirectory() as home:
        command, environment = [sys.executable, Path(__file__).resolve(), "--perform", name], isolate(library, home)
        for _ in "cold", "warm":
            done = subprocess.run(command, cwd=home, env=environment, capture_output=True, timeout=ANSWER_S)
            output = (done.stdout + done.stderr).decode(errors="replace").strip()
            if done.returncode:
                raise RuntimeError(f"status {done.returncode}: {output[-200:]}")
            if complaint := FALLBACK.search(output):
                raise RuntimeError(complaint[0])
            times, results = pickle.loads(Path(home, RECORD).read_bytes())
            outcome.times += times
            outcome.results += results
    return outcome


def agrees(outcome: Outcome, expected: Results, tolerance: float) -> bool:
    try:
        for results in outcome.results:
            for got, wanted in zip(results, expected, strict=True):
                require_close(got, wanted, tolerance)
    except ValueError:
        return False
    return True


def compete(name: str, libraries: dict[str, str]) -> dict[str, Outcome]:
    """Run a job once on each driver. One that fails, or that no other driver bears out, gets infinite times."""
    finished = {}
    for label, library in libraries.items():
        try:
            finished[label] = measure(name, library)
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            print(f"{name} on {label}: {error}", file=sys.stderr)
    outcomes = dict.fromkeys(libraries, Outcome())
    for label, outcome in finished.items():
        others = [other.results[0] for other in finished.values() if other is not outcome]
        if any(agrees(outcome, expected, JOBS[name].tolerance) for expected in others or outcome.results[:1]):
            outcomes[label] = outcome
        else:
            print(f"{name} on {label}: the results agree with no other driver's", file=sys.stderr)
    return outcomes


def best_times(rounds: list[dict[str, Outcome]], figure: int) -> Times:
    """A driver that failed in any round has failed."""
    times = {label: [outcomes[label].times[figure] for outcomes in rounds] for label in rounds[0]}
    return {label: math.inf if math.inf in each else min(each) for label, each in times.items()}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"the jobs, or how their names start (default: {', '.join(JOBS)})")
    parser.add_argument("--icd", help=f"path of {SUBJECT}'s library (default: the installed package's)")
    parser.add_argument("--peer", action="append", metavar="NAME[=LIBRARY]", help="instead of all from peers.sh")
    parser.add_argument("--rounds", type=int, default=3, help="the best one counts")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    parser.add_argument("--perform", help=argparse.SUPPRESS)
    return parser


def choose(options: argparse.Namespace) -> tuple[list[str], dict[str, str]]:
    """Return the jobs and the drivers' libraries."""
    if options.rounds < 1:
        raise ValueError("--rounds must be at least 1")
    if unknown := [start for start in options.names if not any(name.startswith(start) for name in JOBS)]:
        raise ValueError(f"no job's name starts with {', '.join(unknown)}")
    names = [name for name in JOBS if name.startswith(tuple(options.names) or "")]
    if missing := sorted({JOBS[name].needs for name in names if not JOBS[name].is_installed}):
        raise ValueError(f"{', '.join(missing)} must be installed: see README.md, or name other jobs")
    if not options.icd and not importlib.util.find_spec("ndrange"):
        raise ValueError("the ndrange package is not installed: install it, or name its library with --icd")
    subject = os.path.abspath(options.icd or importlib.import_module("ndrange").get_library())
    return names, peer_libraries(options.peer) | {SUBJECT: subject}


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if options.perform:
        perform(options.perform)
        return 0
    try:
        names, libraries = choose(options)
    except ValueError as error:
        parser.error(str(error))

    tables: dict[str, dict[str, Times]] = {figure: {} for figure in FIGURES}
    print(f"{'ms':42}" + "".join(f"{label:>11}" for label in [*libraries, "lead"]))
    for name in names:
        rounds = [compete(name, libraries) for _ in range(options.rounds)]
        for index, figure in enumerate(FIGURES):
            times = tables[figure][name] = best_times(rounds, index)
            cells = "".join(f"{seconds * 1e3:11.0f}" for seconds in times.values())
            print(f"{'' if index else name:22}{figure:20}{cells}{lead(times):10.2f}x", flush=True)

    summary = {figure: summarise(list(table.values())) for figure, table in tables.items()}
    print(f"\n{'lead':20}{'mean':>11}{'worst':>11}")
    for figure, (mean, worst) in summary.items():
        slowest = min(names, key=lambda name: lead(tables[figure][name]))
        print(f"{figure:20}{mean:10.2f}x{worst:10.2f}x  {slowest}")
    save_figures(options, {"summary": summary, **tables})
    return any(times[SUBJECT] == math.inf for times in tables[FIGURES[0]].values())


if __name__ == "__main__":
    sys.exit(main())
