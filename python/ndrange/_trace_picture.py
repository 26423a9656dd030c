"""Draws a trace: its range, and for each phase and array, work-items against the elements that they touched."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._explanation import USES
from ._picture import (
    BLUE,
    CHARACTER_WIDTH,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    Picture,
    box,
    count,
    label,
    legend,
    paragraph,
    rules,
    svg,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._trace import Launch

_COLOURS = {"read": BLUE, "write": ORANGE, "atomic": PURPLE, "read and write": GREEN}
_BY_USES = ("", "read", "write", "read and write", *["atomic"] * 4)  # a bit for each of USES

_MOST_ITEMS, _MOST_PHASES, _MOST_ARRAYS = 64, 12, 6  # but always one whole group
_MOST_CELLS = 64  # along a panel's side; beyond that, a cell stands for several
_MOST_TIPS = 256  # in a panel
_MOST_MARKED_GROUPS = 512
_CLOSEST_RULES = 4  # pixels


@dataclass
class _Axis:
    """Cuts `size` things into cells."""

    size: int
    pixels: int

    def __post_init__(self) -> None:
        self.per_cell = -(-self.size // _MOST_CELLS)
        self.cells = -(-self.size // self.per_cell)
        self.step = min(12, self.pixels // self.cells)
        self.length = self.step * self.cells


def _spell_size(size: tuple[int, ...]) -> str:
    return " \N{MULTIPLICATION SIGN} ".join(map(str, size))


def _spell_id(coordinates: NDArray[Any]) -> str:
    return str(coordinates[0] if len(coordinates) == 1 else tuple(coordinates.tolist()))


def _spaced(step: float, length: float) -> list[float]:
    return [*np.arange(0, length, step).tolist(), length] if step >= _CLOSEST_RULES else [0, length]


def _draw_range(launch: Launch, recorded: NDArray[Any], drawn: NDArray[Any]) -> str:
    """Dimension 0 runs to the right and dimension 1 down. Layers of groups along dimension 2 lie below one another."""
    (columns, rows, _), (across, down, _) = ((*size, 1, 1)[:3] for size in (launch.global_size, launch.local_size))
    group_columns, group_rows, layers = (*launch.group_count, 1, 1)[:3]
    rows = rows if layers == 1 else group_rows * down * layers
    item_x, item_y = min(14, 640 / columns), min(14, 200 / rows)
    if rows > 1 and 1 / 16 < columns / rows < 16:
        item_x = item_y = min(item_x, item_y)
    width, height, group_x, group_y = columns * item_x, rows * item_y, across * item_x, down * item_y

    def mark(group: int, last: int, colour: str) -> str:
        x, y = group % group_columns * group_x, group // group_columns * group_y
        tip = f"group {group}" if group == last else f"groups {group} to {last}"
        wide = min((last - group + 1) * group_x, width - x)
        return box(1 + x, 1 + y, max(wide, 2), max(min(group_y, height - y), 2), colour, tip)

    starts = np.flatnonzero((np.diff(recorded, prepend=-2) != 1) | (recorded % group_columns == 0))
    runs = np.split(recorded, starts[1:]) if recorded.size else []
    parts = [mark(run[0], run[-1], f"{GREY}66") for run in runs[:: len(runs) // _MOST_MARKED_GROUPS + 1]]
    parts += [mark(group, group, f"{BLUE}99") for group in drawn.tolist()]
    parts.append(rules(1, 1, width, height, _spaced(item_x, width), _spaced(item_y, height), 0.15))
    parts.append(rules(1, 1, width, height, _spaced(group_x, width), _spaced(group_y, height), 0.8))
    return svg(width + 3, height + 3, parts)


def _spell_tip(records: NDArray[Any]) -> str:
    first = records[0]
    deeds = dict.fromkeys(f"{access} on line {line}" for access, line in records[["access", "line"]].tolist())
    return f"work-item {_spell_id(first['global_id'])}, {first['argument']}[{first['index']}]: {', '.join(deeds)}"


def _draw_cells(records: NDArray[Any], cell: NDArray[Any], left: float, top: float, x: _Axis, y: _Axis) -> list[str]:
    uses = np.zeros(y.cells * x.cells, np.uint8)
    for bit, use in enumerate(USES):
        uses[cell[records["access"] == use]] |= 1 << bit
    has_tips = x.per_cell == y.per_cell == 1 and np.count_nonzero(uses) <= _MOST_TIPS
    starts = np.flatnonzero(has_tips | (np.diff(uses, prepend=0) != 0) | (np.arange(uses.size) % x.cells == 0))
    return [
        box(
            left + start % x.cells * x.step,
            top + start // x.cells * y.step,
            (end - start) * x.step,
            y.step,
            _COLOURS[_BY_USES[uses[start]]],
            _spell_tip(records[cell == start]) if has_tips else "",
        )
        for start, end in zip(starts.tolist(), [*starts[1:].tolist(), uses.size], strict=True)
        if uses[start]
    ]


def _draw_panel(records: NDArray[Any], title: str, low: int, high: int, items: NDArray[Any], launch: Launch) -> str:
    x, y = _Axis(high - low + 1, 200), _Axis(items.size, 200)
    title += f", {x.per_cell} to a cell" * (x.per_cell > 1)
    order = np.argsort(items)
    row = order[np.searchsorted(items, records["work_item"], sorter=order)]
    cell = row // y.per_cell * x.cells + (records["index"] - low) // x.per_cell
    ids = np.transpose(np.unravel_index(items[[0, -1]], launch.global_size, order="F")) + launch.offset
    names = [_spell_id(each) for each in ids]
    left, top = 6 + CHARACTER_WIDTH * max(map(len, names)), 32
    parts = [label(left, 12, title), label(left, top - 5, low), label(left - 4, top + 9, names[0], "end")]
    if high > low:
        end = max(x.length, (len(f"{low}{high}") + 1) * CHARACTER_WIDTH)
        parts.append(label(left + end, top - 5, high, "end"))
    if items.size > 1:
        parts.append(label(left - 4, top + y.length, names[1], "end"))
    parts += _draw_cells(records, cell, left, top, x, y)
    if min(x.step, y.step) >= 1.5 * _CLOSEST_RULES:
        parts.append(rules(left, top, x.length, y.length, _spaced(x.step, x.length), _spaced(y.step, y.length), 0.12))
    between_groups = _spaced(math.prod(launch.local_size) / y.per_cell * y.step, y.length)
    is_even = not np.any(np.mod(launch.global_size, launch.local_size))
    parts.append(rules(left, top, x.length, y.length, [0, x.length], between_groups if is_even else [0, y.length], 0.6))
    return svg(left + max(x.length, len(title) * CHARACTER_WIDTH) + 20, top + y.length + 6, parts)


def _draw_phases(records: NDArray[Any], items: NDArray[Any], launch: Launch) -> list[str]:
    names, firsts = np.unique(records["argument"], return_index=True)
    names = names[np.argsort(firsts)].tolist()
    by_name = {name: records[records["argument"] == name] for name in names[:_MOST_ARRAYS]}
    phases = np.unique(records["phase"]).tolist()
    parts = []
    for phase in phases[:_MOST_PHASES]:
        lines = np.unique(records["line"][records["phase"] == phase]).tolist()
        parts.append(paragraph(f"Phase {phase}: line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"))
        for name, own in by_name.items():
            if (now := own[own["phase"] == phase]).size:
                space, size = launch.arrays[name]
                low, high = (0, size - 1) if size <= _MOST_CELLS else (own["index"].min(), own["index"].max())
                low, high = int(min(low, own["index"].min())), int(max(high, own["index"].max()))
                parts.append(_draw_panel(now, f"{space} {name}[{size}]", low, high, items, launch))
    if len(phases) > _MOST_PHASES:
        more = count(len(phases) - _MOST_PHASES, "more phase")
        parts.append(paragraph(f"To see {more}, select rows: trace[trace.phase >= {phases[_MOST_PHASES]}]"))
    if len(names) > _MOST_ARRAYS:
        parts.append(paragraph(f"To see {', '.join(names[_MOST_ARRAYS:])}, select rows by trace.argument"))
    return parts


def draw(records: NDArray[Any], launch: Launch) -> Picture:
    groups = math.prod(launch.group_count)
    title = (
        f"{launch.kernel}: {_spell_size(launch.global_size)} work-items in "
        f"{count(groups, 'group')} of {_spell_size(launch.local_size)}"
    )
    if not records.size:
        return Picture(title, [paragraph("There are no accesses to show.")])
    recorded = np.unique(records["group"])
    drawn = recorded[: max(_MOST_ITEMS // math.prod(launch.local_size), 1)]
    totals = ", ".join(count(int(total), use) for use in USES if (total := np.count_nonzero(records["access"] == use)))
    cut = " Recording stopped at limit=; choose other groups with groups=." if launch.is_cut else ""
    shown = records[np.isin(records["group"], drawn)]
    colours = {name: colour for name, colour in _COLOURS.items() if name != "atomic" or name in shown["access"]}
    return Picture(
        title,
        [
            paragraph(f"{totals} in {count(recorded.size, 'group')}.{cut}"),
            _draw_range(launch, recorded, drawn),
            legend(
                {"groups drawn below": f"{BLUE}99"}
                | ({"also recorded": f"{GREY}66"} if recorded.size > drawn.size else {})
            ),
            paragraph("Work-items run down, and elements across. A barrier ends each phase."),
            legend(colours),
            *_draw_phases(shown, launch.work_items_of(drawn), launch),
        ],
    )
