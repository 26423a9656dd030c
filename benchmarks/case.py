"""What a benchmark case is made of, and how cases are found."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

f32, f64, i32, u32, u64, u8 = np.float32, np.float64, np.int32, np.uint32, np.uint64, np.uint8
Size = tuple[int, ...]


@dataclass
class Local:
    """A `local` pointer argument with room for `count` elements."""

    count: int
    itemsize: int = 4


@dataclass
class Image:
    """A read-only `image2d_t` argument, of shape (y, x) or (y, x, 4), with float or normalised byte pixels."""

    pixels: np.ndarray


@dataclass
class Launch:
    """One enqueue. Arrays among `args` become buffers, shared between launches."""

    kernel: str
    global_size: Size
    local_size: Size | None
    args: list[np.ndarray | np.generic | Local | Image]


@dataclass
class Case:
    """Launches that are timed together, and what `result` must hold afterwards."""

    source: str
    launches: list[Launch]
    result: np.ndarray
    expected: Callable[[], np.ndarray]
    tolerance: float = 1e-5  # on |got - expected| / |expected|, in the 2-norm
    view: Callable[[np.ndarray], np.ndarray] = lambda got: got
    reset: list[np.ndarray] = field(default_factory=list)  # restored before each run


Maker = Callable[[np.random.Generator], Case]
CASES: dict[str, Maker] = {}
SETS: dict[str, list[str]] = {"yardstick": [], "held_out": []}


def case(make: Maker, member_of: str | None = None) -> Maker:
    if CASES.setdefault(make.__name__, make) is not make:
        raise ValueError(f"two cases are called {make.__name__}")
    if member_of:
        SETS[member_of].append(make.__name__)
    return make


yardstick_case = partial(case, member_of="yardstick")
held_out_case = partial(case, member_of="held_out")


def load_groups() -> dict[str, list[str]]:
    """Fill CASES, and return the names of the cases in each field and then in each set. A field is a file."""
    fields = sorted(path.stem for path in Path(__file__).with_name("cases").glob("*.py"))
    modules = {name: importlib.import_module(f"cases.{name}").__name__ for name in fields}
    return {key: [name for name in CASES if CASES[name].__module__ == modules[key]] for key in fields} | SETS


def select(names: list[str]) -> list[str]:
    """Expand names of fields, sets and cases into names of cases. No names means all."""
    groups = load_groups()
    if unknown := [name for name in names if name not in groups and name not in CASES]:
        raise ValueError(f"no field, set or case is called {', '.join(unknown)}")
    return list(dict.fromkeys(member for name in names or groups for member in groups.get(name, [name])))


def round_up(n: int, step: int) -> int:
    return -(-n // step) * step


def require_close(got: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    expected = np.asarray(expected, f64)
    if got.shape != expected.shape:
        raise ValueError(f"wrong result: shape {got.shape} instead of {expected.shape}")
    # Not np.linalg.norm, whose BLAS threads would go on spinning while the next thing is timed.
    error = np.sqrt(np.square(got - expected).sum() / np.square(expected).sum())
    if not error <= tolerance:
        raise ValueError(f"wrong result: relative error {error:.2g}")
