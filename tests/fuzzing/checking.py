"""Runs a case in several ways, each of which must give what the reference gives."""

import functools
import multiprocessing
import os
import random
import tempfile
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

import ndrange as nd

from .case import Fenced, Geometry, Local, View
from .reference import Reference

# The reference cannot know these, so the other tiers are held to the oracle's.
LEFT_TO_THE_DEVICE = ["rough", "fault"]


@dataclass(frozen=True)
class Way:
    tier: str
    bounds: str = "raise"
    is_unstable: bool = False  # another launch comes first, so that the code cannot count on what differs

    def __str__(self):
        return self.tier + ", bounds=off" * (self.bounds == "off") + ", unstable arguments" * self.is_unstable


REFERENCE, ORACLE = Way("reference"), Way("oracle")


def ways_for(case, is_brief=False):
    rng = random.Random(case.seed)
    first, second, third, fourth = (f"tuned:{plan}" for plan in rng.sample(range(1, 12), 4))
    tuned = [Way("tuned:0"), Way(first), Way(second), Way(rng.choice(["tuned:0", third]), "raise", True)]
    if not case.is_wild:
        tuned.append(Way(rng.choice(["quick", "tuned:0", fourth] if not is_brief else ["tuned:0", fourth]), "off"))
    return [ORACLE, Way("quick"), *([rng.choice(tuned)] if is_brief else tuned)]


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


def _sizes(case):
    geometry = case.geometry
    if case.language == "opencl":
        return {"global_size": geometry.size, "local_size": geometry.local, "offset": geometry.offset, "uneven": True}
    grid = tuple(size // block for size, block in zip(geometry.size, geometry.local, strict=True))
    return {"grid": grid, "block": geometry.local} | ({"shared": case.shared} if case.shared else {})


def _comparable(arrays, has_strayed):
    """Writes to `wild` may race, and where a key lands in `table` depends on the order."""
    arrays = {
        name: np.sort(each) if name == "table" else each.copy() for name, each in arrays.items() if name != "wild"
    }
    return {"has_strayed": np.uint8([has_strayed])} | arrays


def _launch(kernel, case):
    rng = random.Random(case.seed)
    arrays = {name: value for name, value in case.arguments.items() if isinstance(value, np.ndarray)}
    fenced = {name: Fenced(array, at_end=rng.random() < 0.7) for name, array in arrays.items()}
    results = {name: each.array for name, each in fenced.items()}

    def argument(name, value):
        if isinstance(value, View):
            return results[value.of][value.start :]
        return nd.Local(value.count) if isinstance(value, Local) else results.get(name, value)

    try:
        kernel(*(argument(*each) for each in case.arguments.items()), **_sizes(case))
    except nd.KernelError as error:
        if not case.is_wild or error.argument != "wild":
            raise
        fault = {"fault": np.array([*np.ravel(error.work_item), error.index])}
        results = fault | (results if error.kind == "read" else {})  # a bad read gives zero, and the kernel goes on
    finally:
        if broken := [name for name, each in fenced.items() if not each.is_intact()]:
            raise AssertionError(f"wrote outside {broken}")
    return _comparable(results, "fault" in results)


def build(case, options="-w", bounds="raise"):
    return nd.kernel(case.source, language=case.language, options=options, bounds=bounds)


def _run_on_device(case, way):
    os.environ.update(NDRANGE_TIER=way.tier, NDRANGE_VERIFY="1", NDRANGE_CACHE="off")
    warnings.simplefilter("ignore", RuntimeWarning)
    kernel = build(case, bounds=way.bounds)
    if way.is_unstable:
        _launch(kernel, _decoy(case))
    return _launch(kernel, case)


def _serve(pipe, folder):
    reference = functools.cache(lambda: Reference(folder))
    with suppress(EOFError):
        while True:
            case, way = pipe.recv()
            try:
                pipe.send(_comparable(*reference().run(case)) if way == REFERENCE else _run_on_device(case, way))
            except Exception as error:
                pipe.send(f"{type(error).__name__}: {error}")


def _difference(expected, found):
    for name, got in found.items():
        right, bits = expected.get(name, got), f"u{got.itemsize}"
        wrong = np.flatnonzero((got.view(bits) != right.view(bits)) & ((got == got) | (right == right)))
        if wrong.size:
            at = wrong[0]
            return f"{name}[{at}] is {got.flat[at]} instead of {right.flat[at]} ({wrong.size} of {right.size} differ)"
    return None


class Checker:
    """Keeps one process for the reference and one for the device, and replaces one that crashes or hangs."""

    def __init__(self, patience_s=60):
        self._processes, self._folder, self._patience_s = {}, tempfile.TemporaryDirectory(), patience_s

    def _run(self, case, way):
        side = way == REFERENCE
        if side not in self._processes:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._folder.name), daemon=True)
            process.start()
            theirs.close()
            self._processes[side] = process, ours
        process, pipe = self._processes[side]
        pipe.send((case, way))
        has_answered = pipe.poll(self._patience_s)
        with suppress(EOFError, ConnectionError):
            if has_answered:
                return pipe.recv()
        process.kill()
        process.join()
        del self._processes[side]
        return f"Crash: exit code {process.exitcode}" if has_answered else "Hang: no answer"

    def problems(self, case, ways):
        """Maps each way that fails to what is wrong. A hang ends the trial."""
        answer = self._run(case, REFERENCE)
        if isinstance(answer, str):
            return {REFERENCE: answer}
        expected = {name: array for name, array in answer.items() if name not in LEFT_TO_THE_DEVICE}
        problems = {}
        for way in ways:
            found = self._run(case, way)
            if isinstance(found, str):
                problems[way] = found
                if found.startswith("Hang"):
                    break
            elif difference := _difference(expected, found):
                problems[way] = f"Mismatch: {difference}"
            else:
                expected = found | expected
        return problems

    def reduce(self, case, way, problem):
        """Takes out statements, in place, for as long as the same kind of problem remains."""
        needs_oracle = problem.startswith(tuple(f"Mismatch: {name}[" for name in LEFT_TO_THE_DEVICE))
        ways = [ORACLE] * needs_oracle + [way] * (way != REFERENCE)

        def prune(parent):
            has_pruned = False
            for statement in parent.body[::-1]:
                whole = parent.body
                if not statement.needed:
                    parent.body = [each for each in whole if each is not statement]
                    if self.problems(case, ways).get(way, "").partition(":")[0] == problem.partition(":")[0]:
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
        self._folder.cleanup()
