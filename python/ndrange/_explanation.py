"""How the CPU device vectorises a launch."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from . import _core

# In the order of the enums in ndrange_types.h.
USES = ("read", "write", "atomic")
_PATTERNS = ("scalar", "broadcast", "contiguous", "strided", "gathered")
_CHECKS = ("none", "loop", "vector", "lane")

_CHECK_TEXTS = {
    "none": "no bounds check",
    "loop": "bounds checked before the loop",
    "vector": "bounds checked once a vector",
    "lane": "bounds checked in each lane",
}


class Access(NamedTuple):
    """A read, write or atomic in the generated code, and where the lanes of a vector go."""

    file: str  # empty for the program's own source
    line: int
    source: str
    argument: str  # empty if it depends on the path taken
    access: str  # "read", "write" or "atomic"
    pattern: str  # "contiguous", "broadcast", "strided", "gathered", or "scalar" if there is one lane
    stride: int | None  # bytes between lanes, if strided
    check: str  # of the bounds: "none", before the "loop", once for a "vector", or in each "lane"

    def _describe(self) -> tuple[str, str, str]:
        pattern = "scattered" if (self.pattern, self.access) == ("gathered", "write") else self.pattern
        apart = f", {self.stride} bytes apart" if self.stride else ""
        return f"{self.access} {self.argument or 'through a pointer'}", pattern + apart, _CHECK_TEXTS[self.check]


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `Kernel.explain` returns. Print it, or read its attributes.

    `width` work-items of `kernel` run at once: `columns` along `dimension`, times `rows` along `row_dimension`.
    Unless `row_length` is 0, a one-dimensional range runs as rows that long, and dimension 1 counts them.
    `accesses` lists the distinct ones by line. `ir` is the vector code in LLVM's IR, and `assembly` the machine code.
    """

    kernel: str
    columns: int
    dimension: int
    rows: int
    row_dimension: int
    row_length: int
    accesses: tuple[Access, ...]
    ir: str
    assembly: str

    @property
    def width(self) -> int:
        """How many work-items run at once."""
        return self.columns * self.rows

    def __repr__(self) -> str:
        lanes = f"lanes along dimension {self.dimension}"
        if self.rows > 1:
            lanes = f"{self.columns} {lanes} by {self.rows} along dimension {self.row_dimension}"
        lines = [f"{self.kernel}: width {self.width}, {lanes if self.width > 1 else 'one work-item at a time'}"]
        if self.row_length:
            lines[0] += f", with the range in rows of {self.row_length}"
        cells = {access: access._describe() for access in self.accesses}
        first, second = (max((len(row[i]) for row in cells.values()), default=0) for i in range(2))
        for (file, line, source), accesses in groupby(self.accesses, lambda access: access[:3]):
            lines.append(f"line {line}{f' of {file}' if file else ''}: {source}")
            lines += [
                f"    {what:{first}}  {how:{second}}  {check}" for what, how, check in map(cells.__getitem__, accesses)
            ]
        return "\n".join(lines)


def explain(kernel: _core.Kernel, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Explanation:
    columns, dimension, rows, row_dimension, row_length, raw, ir, assembly = kernel._explain(arguments, keywords)
    if not columns:
        raise ValueError(f"{kernel.name} has nothing to explain, because its range is empty")
    distinct = dict.fromkeys(
        Access(
            file,
            line,
            source,
            name,
            USES[use],
            _PATTERNS[pattern],
            stride if _PATTERNS[pattern] == "strided" else None,
            _CHECKS[check],
        )
        for file, line, source, name, use, pattern, stride, check in raw
    )
    accesses = tuple(sorted(distinct, key=lambda access: (access.file, access.line)))
    return Explanation(kernel.name, columns, dimension, rows, row_dimension, row_length, accesses, ir, assembly)
