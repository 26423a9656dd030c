"""The memory accesses of a launch."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

import numpy as np

from . import _core
from ._explanation import USES
from ._picture import Picture
from ._trace_picture import draw

if TYPE_CHECKING:
    from numpy.typing import NDArray

Groups: TypeAlias = SupportsIndex | Iterable[SupportsIndex | tuple[int, ...]]

_SPACES = ("private", "global", "constant", "local")

# nd_traced_access
_RAW = np.dtype(
    [(name, "i8") for name in ("work_item", "group", "local_id", "index")]
    + [(name, "i4") for name in ("phase", "line", "array", "use")]
)


@dataclass(frozen=True)
class Launch:
    """What was traced. `arrays` gives the space and the element count of each array in the trace."""

    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    offset: tuple[int, ...]
    arrays: dict[str, tuple[str, int]]
    is_cut: bool  # at the limit

    @property
    def group_count(self) -> tuple[int, ...]:
        """Along each dimension."""
        return _count_groups(self.global_size, self.local_size)

    def work_items_of(self, groups: NDArray[Any]) -> NDArray[np.int64]:
        """The linear ids of these groups' work-items, group by group."""
        local = np.indices(self.local_size[::-1]).reshape(len(self.local_size), 1, -1)[::-1]
        ids = (_coordinates(groups, self.group_count) * self.local_size).T[:, :, None] + local
        exists = np.less(ids.T, self.global_size).all(axis=-1).T
        return np.asarray(np.ravel_multi_index(tuple(ids[:, exists]), self.global_size, order="F"), np.int64)


class Trace(np.recarray[Any, np.dtype[np.record]]):
    """What `Kernel.trace` returns: a record array with a row for each access, which draws itself in a notebook.

    The fields are `work_item`, `group` and `local_id` (linear ids), `global_id` (one for each dimension), `phase` (the
    barriers passed), `line`, `argument`, `space`, `index` (in elements) and `access` ("read", "write" or "atomic").
    A selection of rows, such as `trace[trace.phase == 1]`, is a Trace too. `launch` holds the sizes.
    """

    launch: Launch

    def __array_finalize__(self, source: object) -> None:
        super().__array_finalize__(source)
        if isinstance(source, Trace):
            vars(self).update(vars(source))

    def __reduce__(self) -> tuple[Any, ...]:
        return _as_trace, (np.asarray(self), self.launch)

    @property
    def counts(self) -> np.recarray[Any, np.dtype[np.record]]:
        """`work_item`, `reads`, `writes` and `atomics`, for each work-item of the groups that have rows here."""
        items = np.sort(self.launch.work_items_of(np.unique(self["group"])))
        row = np.searchsorted(items, self["work_item"])
        columns = [np.bincount(row[self["access"] == use], minlength=items.size) for use in USES]
        return np.rec.fromarrays(
            [items, *columns], [(name, np.int64) for name in ("work_item", "reads", "writes", "atomics")]
        )

    def draw(self) -> Picture:
        """Draw the range, and which work-item touched which element in each phase. Select rows to see other parts."""
        return draw(np.asarray(self).ravel(), self.launch)

    def _repr_html_(self) -> str | None:
        return self.draw().html if self.dtype.names == _FIELDS else None


_FIELDS = ("work_item", "group", "local_id", "global_id", "phase", "line", "argument", "space", "index", "access")


def _as_trace(records: NDArray[Any], launch: Launch) -> Trace:
    result = records.view(Trace)
    result.launch = launch
    return result


def _coordinates(linear: NDArray[Any], sizes: tuple[int, ...]) -> NDArray[np.int64]:
    return np.stack(np.unravel_index(linear, [max(size, 1) for size in sizes], order="F"), axis=-1)


def _count_groups(global_size: Iterable[int], local_size: Iterable[int]) -> tuple[int, ...]:
    return tuple(-(-whole // part) for whole, part in zip(global_size, local_size, strict=True))


def _stated_group_count(keywords: dict[str, Any]) -> tuple[int, ...] | None:
    """None if the device is to choose, or if the launch is going to refuse these sizes."""

    def sizes(name: str) -> list[int]:
        return [operator.index(size) for size in np.atleast_1d(keywords[name])]

    try:
        if keywords.get("grid") is not None:
            return (*sizes("grid"), *[1] * (len(sizes("block")) - len(sizes("grid"))))
        return _count_groups(sizes("global_size"), sizes("local_size"))
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None


def _number_group(group: Any, counts: tuple[int, ...] | None) -> int:
    if isinstance(group, tuple | list):
        if counts is None:
            raise ValueError(f"groups= can name the group {group} by its coordinates only if local_size= is given")
        if len(group) != len(counts) or not all(0 <= at < size for at, size in zip(group, counts, strict=True)):
            raise ValueError(f"groups= names the group {group}, but the launch has {counts} groups")
        return int(np.ravel_multi_index(group, counts, order="F"))
    number = operator.index(group)
    if not 0 <= number < (math.prod(counts) if counts else 2**63):
        known = f"the launch has {math.prod(counts)}" if counts else "their ids start at 0"
        raise ValueError(f"groups= names the group {number}, but {known}")
    return number


def trace(
    kernel: _core.Kernel, arguments: tuple[Any, ...], keywords: dict[str, Any], groups: Groups | None, limit: int
) -> Trace:
    if not (hasattr(limit, "__index__") and 1 <= limit < 2**63):
        raise ValueError(f"limit= is the most accesses to record, an int that is at least 1, but got {limit!r}")
    chosen = None
    if groups is not None:
        counts = _stated_group_count(keywords)
        numbers = [_number_group(group, counts) for group in (groups if np.iterable(groups) else [groups])]
        if not numbers:
            raise ValueError("groups= is empty. Leave it out to record all groups")
        chosen = np.unique(np.array(numbers, np.uint64))
    data, arrays, is_cut, global_size, local_size, offset = kernel._trace(arguments, keywords, chosen, limit)
    raw = np.frombuffer(data, _RAW)
    used = np.bincount(raw["array"], minlength=len(arrays)) > 0
    described = {name: (_SPACES[space], count) for name, count, space in compress(arrays, used)}
    launch = Launch(kernel.name, tuple(global_size), tuple(local_size), tuple(offset), described, is_cut)
    if chosen is not None:
        _number_group(chosen[-1], launch.group_count)

    names = np.array([name if name in described else "" for name, *_ in arrays], str)
    made = {
        "global_id": _coordinates(raw["work_item"], launch.global_size) + offset,
        "argument": names[raw["array"]],
        "space": np.array([_SPACES[space] for *_, space in arrays], str)[raw["array"]],
        "access": np.array(USES)[raw["use"]],
    }
    columns = {name: made[name] if name in made else raw[name] for name in _FIELDS}
    records = np.empty(raw.size, [(name, column.dtype, column.shape[1:]) for name, column in columns.items()])
    for name, column in columns.items():
        records[name] = column
    return _as_trace(records, launch)
