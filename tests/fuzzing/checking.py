"""Runs a case in several ways, each of which must give what the oracle gives."""

import multiprocessing
import os
import random
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

import ndrange as nd

from .case import Fenced, Geometry, Local, View
from .peer import run_on_peer

PATIENCE_S = 120


@dataclass(frozen=True)
class Way:
    tier: str
    bounds: str = "raise"
    is_unstable: bool = False  # another launch comes first, so that the code cannot count on what differs
    peer: str = ""

    def __str__(self):
        return self.peer or f"{self.tier}, bounds={self.bounds}{', unstable arguments' * self.is_unstable}"


ORACLE = Way("oracle")


def ways_for(case, peers=(), is_brief=False):
    rng = random.Random(case.seed)
    first, second, third, fourth = (f"tuned:{plan}" for plan in rng.sample(range(1, 12), 4))
    ways = [Way("quick"), Way("tuned:0"), Way(first), Way(second), Way(rng.choice(["tuned:0", third]), "raise", True)]
    if not case.is_wild:
        ways.append(Way(rng.choice(["quick", "tuned:0", fourth]), "off"))
    if is_brief:
        ways = [ways[0], rng.choice(ways[1:5]), *ways[5:]]
    return ways + [Way("", peer=peer) for peer in peers if case.is_portable]


def _decoy(case):
    """The same kernel with other sizes and numbers, which returns at once."""
    rng, geometry = random.Random(case.seed), case.geometry
    share = rng.choice([0.3, 1])

    def changed(value):
        if rng.random() > share:
            return value
        if isinstance(value, View):
            return case.arguments[value.of]
        if isinstance(value, Local):
            return replace(value, count=value.count + 1)
        return np.concatenate([value, value[:1]]) if isinstance(value, np.ndarray) else value + type(value)(1)

    def others(sizes, step):
        return sizes and tuple(max(each + step, 1) if rng.random() < share else each for each in sizes)

    geometry = Geometry(others(geometry.size, 1), others(geometry.local, -1), others(geometry.offset, 1))
    arguments = {name: changed(each) for name, each in case.arguments.items()}
    return replace(case, arguments=arguments | {"zero": np.int32(1)}, geometry=geometry)


def _launch(kernel, case):
    rng = random.Random(case.seed)
    arrays = {name: value for name, value in case.arguments.items() if isinstance(value, np.ndarray)}
    fenced = {name: Fenced(array, at_end=rng.random() < 0.7) for name, array in arrays.items()}
    results = {name: each.array for name, each in fenced.items()}

    def argument(name, value):
        if isinstance(value, View):
            return results[value.of][value.start :]
        return nd.Local(value.count) if isinstance(value, Local) else results.get(name, value)

    arguments, geometry = [argument(*each) for each in case.arguments.items()], case.geometry
    try:
        kernel(*arguments, global_size=geometry.size, local_size=geometry.local, offset=geometry.offset, uneven=True)
    except nd.KernelError as error:
        if not case.is_wild or error.argument != "wild":
            raise
        fault = {"fault": np.array([*np.ravel(error.work_item), error.index])}
        results = fault | (results if error.kind == "read" else {})  # a bad read gives zero, and the kernel goes on
    finally:
        if broken := [name for name, each in fenced.items() if not each.is_intact()]:
            raise AssertionError(f"wrote outside {broken}")
    return {name: array.copy() for name, array in results.items() if name != "wild"}


def run(case, way):
    """Returns the arrays, and the fault if there was one."""
    if way.peer:
        return run_on_peer(case, way.peer)
    os.environ.update(NDRANGE_TIER=way.tier, NDRANGE_VERIFY="1")
    warnings.simplefilter("ignore", RuntimeWarning)
    kernel = nd.kernel(case.source, options="-w", bounds=way.bounds)
    if way.is_unstable:
        _launch(kernel, _decoy(case))
    return _launch(kernel, case)


def _serve(pipe):
    with suppress(EOFError):
        while True:
            case, way = pipe.recv()
            try:
                pipe.send(run(case, way))
            except Exception as error:
                pipe.send(f"{type(error).__name__}: {error}")


def _difference(expected, found):
    if expected.keys() != found.keys():
        return f"fault {found.get('fault')} instead of {expected.get('fault')}"
    for name, right in expected.items():
        got, bits = found[name], f"u{right.itemsize}"
        wrong = np.flatnonzero((got.view(bits) != right.view(bits)) & ((got == got) | (right == right)))
        if wrong.size:
            at = wrong[0]
            return f"{name}[{at}] is {got.flat[at]} instead of {right.flat[at]} ({wrong.size} of {right.size} differ)"
    return None


class Checker:
    """Keeps a process for each driver, and replaces one that crashes or hangs."""

    def __init__(self):
        self._processes = {}

    def _run(self, case, way):
        if way.peer not in self._processes:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
            theirs.close()
            self._processes[way.peer] = process, ours
        process, pipe = self._processes[way.peer]
        pipe.send((case, way))
        has_answered = pipe.poll(PATIENCE_S)
        with suppress(EOFError, ConnectionError):
            if has_answered:
                return pipe.recv()
        process.kill()
        process.join()
        del self._processes[way.peer]
        return f"Crash: exit code {process.exitcode}" if has_answered else "Hang: no answer"

    def problems(self, case, ways):
        """Maps each way that fails to what is wrong."""
        expected = self._run(case, ORACLE)
        if isinstance(expected, str):
            return {ORACLE: expected}
        found = {way: self._run(case, way) for way in ways if way != ORACLE}
        problems = {way: each if isinstance(each, str) else _difference(expected, each) for way, each in found.items()}
        return {way: text if ":" in text else f"Mismatch: {text}" for way, text in problems.items() if text}

    def reduce(self, case, way, problem):
        """Takes out statements, in place, for as long as the same kind of problem remains."""

        def prune(parent):
            has_pruned = False
            for statement in parent.body[::-1]:
                whole = parent.body
                if not statement.needed:
                    parent.body = [each for each in whole if each is not statement]
                    if self.problems(case, [way]).get(way, "").partition(":")[0] == problem.partition(":")[0]:
                        has_pruned = True
                        continue
                parent.body = whole
                has_pruned |= prune(statement)
            return has_pruned

        while prune(case.kernel):
            pass

    def close(self):
        for process, pipe in self._processes.values():
            pipe.close()
            process.join()
        self._processes.clear()
