"""Times contenders in turns, each in a process of its own, and compares them."""

import argparse
import ctypes
import json
import math
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

SUBJECT = "ndrange"
ANSWER_S = 120
# Long enough that reading the clock does not count.
SAMPLE_S = 1e-3
PR_SET_PDEATHSIG = 1
Times = dict[str, float]  # seconds by contender; inf for one that failed


def serve(pipe: Connection, make: Callable[[], Any], environment: dict[str, str]) -> None:
    # A stopped process would never notice that its parent has been killed.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.environ.update(environment)
    warnings.simplefilter("ignore")
    server = None
    while True:
        method, *args = pipe.recv()
        try:
            server = server or make()
            pipe.send(getattr(server, method)(*args))
        except Exception as error:
            pipe.send(RuntimeError(str(error)))


class Contender:
    """A handle on the object that `make` returns in a new process, which has an empty cache folder.

    The process is stopped between calls, so its threads neither spin nor compile during another's turn.
    A new one is started after a crash or a hang.
    """

    def __init__(self, make: Callable[[], Any], **environment: str) -> None:
        self.make, self.environment = make, environment
        self.process: Any = None

    def start(self) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        # The timed code uses no BLAS, and a reference that does must leave no threads spinning.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        environment = self.environment | {"XDG_CACHE_HOME": self.scratch.name}
        spawn = multiprocessing.get_context("spawn")
        self.pipe, theirs = spawn.Pipe()
        self.process = spawn.Process(target=serve, args=(theirs, self.make, environment))
        self.process.start()
        theirs.close()

    def call(self, *request: Any) -> Any:
        if not self.process:
            self.start()
        try:
            os.kill(self.process.pid, signal.SIGCONT)
            self.pipe.send(request)
            if not self.pipe.poll(ANSWER_S):
                raise TimeoutError
            answer = self.pipe.recv()
            os.kill(self.process.pid, signal.SIGSTOP)
        except (EOFError, OSError) as error:
            self.close()
            raise RuntimeError("crashed or hung") from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.join()
            self.scratch.cleanup()
            self.process = None


class Contest(dict[str, Contender]):
    """Contenders by label, whose processes end with a `with` block."""

    def __enter__(self) -> "Contest":
        return self

    def __exit__(self, *exception: object) -> None:
        for contender in self.values():
            contender.close()

    def time(self, name: str, options: argparse.Namespace) -> tuple[Times, Times]:
        """Return the steady times of a case, and the times to its first result."""
        steady, first = dict.fromkeys(self, math.inf), dict.fromkeys(self, math.inf)
        failed = set()
        for turn in range(options.rounds + 1):
            for label, contender in self.items():
                if label in failed:
                    continue
                try:
                    if turn == 0:
                        first[label] = contender.call("load", name, options.seed)
                        contender.call("check")
                        contender.call("measure", 2 * options.seconds)
                    else:
                        steady[label] = min(steady[label], contender.call("measure", options.seconds))
                    if turn == options.rounds:
                        contender.call("check")
                except RuntimeError as error:
                    print(f"{name} on {label}: {error}", file=sys.stderr)
                    failed.add(label)
                    first[label] = steady[label] = math.inf
        return steady, first

    @property
    def has_lead(self) -> bool:
        return SUBJECT in self and len(self) > 1

    def header(self, title: str) -> str:
        return f"{title:24}" + "".join(f"{label:>11}" for label in self) + ("     lead" if self.has_lead else "")

    def row(self, title: str, times: Times, scale: float) -> str:
        cells = "".join(f"{t * scale:11.2f}" for t in times.values())
        return f"{title:24}{cells}" + (f"{lead(times):8.2f}x" if self.has_lead else "")


def median_call(timer: timeit.Timer, seconds: float) -> float:
    times, calls, end = [], 1, time.perf_counter() + seconds
    while len(times) < 2 or time.perf_counter() < end:
        times.append(timer.timeit(calls) / calls)
        calls = max(1, int(SAMPLE_S / times[-1]))
    return statistics.median(times)


def add_timing_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.15, help="per contender and round")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, help="also write the figures here")


def save_figures(options: argparse.Namespace, figures: dict[str, Any]) -> None:
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1))


def lead(times: Times) -> float:
    """How many times faster the subject is than the fastest other contender; 0 if it failed."""
    if times[SUBJECT] == math.inf:
        return 0.0
    return min(t for label, t in times.items() if label != SUBJECT) / times[SUBJECT]


def summarise(table: list[Times]) -> tuple[float, float]:
    """Return the geometric mean of the leads, and the worst. A case on which every rival failed has no lead."""
    leads = [value for value in map(lead, table) if value < math.inf] or [math.nan]
    return statistics.geometric_mean(leads) if all(leads) else 0.0, min(leads)


def any_failed(table: dict[str, Times]) -> bool:
    return any(math.inf in times.values() for times in table.values())
