"""A picture of when commands ran."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ._core import Event
from ._picture import BLUE, CHARACTER_WIDTH, GREY, ORANGE, Picture, box, count, label, legend, paragraph, rules, svg

if TYPE_CHECKING:
    from ._queue import Queue

_COLOURS = {"kernel": BLUE, "transfer": ORANGE, "marker or barrier": GREY}
_WIDTH, _MARGIN, _ROW, _HEADING = 720, 30, 22, 20


def _kind_of(event: Event) -> str:
    return (
        "kernel" if event._dimensions else "transfer" if event.name in ("copy", "fill", "map") else "marker or barrier"
    )


def _spell_time(nanoseconds: float) -> str:
    unit, size = next(pair for pair in (("s", 1e9), ("ms", 1e6), ("µs", 1e3), ("ns", 0)) if nanoseconds >= pair[1])
    return f"{nanoseconds / (size or 1):.4g} {unit}"


def _ticks(span: int) -> range:
    power = 10 ** max(math.floor(math.log10(span / 8)), 0)
    return range(0, span + 1, next(step * power for step in (1, 2, 5, 10) if span <= 8 * step * power))


def _share_out(events: list[Event]) -> list[list[Event]]:
    """Rows in which no two commands overlap."""
    rows: list[list[Event]] = []
    for event in sorted(events, key=lambda event: event.times[2]):
        row = next((row for row in rows if row[-1].times[3] <= event.times[2]), None)
        if row is None:
            rows.append([event])
        else:
            row.append(event)
    return rows


def _draw_command(event: Event, y: float, origin: int, scale: float) -> str:
    queued, _, start, end = event.times
    x, width = _MARGIN + (start - origin) * scale, max((end - start) * scale, 1.5)
    tip = f"{event.name}: {_spell_time(end - start)}, after waiting {_spell_time(start - queued)}"
    fits = len(event.name) * CHARACTER_WIDTH + 6 < width
    name = label(x + 3, y + 13, event.name, colour="#000") if fits else ""
    return box(x, y, width - (width > 3), _ROW - 4, _COLOURS[_kind_of(event)], tip) + name


def timeline(events: Event | Iterable[Event]) -> Picture:
    """Wait for the events, and draw when each command ran, in a band for each queue.

    User events and commands that failed have no times, and are left out.
    """
    given = list(events) if isinstance(events, Iterable) else [events]
    if strangers := [each for each in given if not isinstance(each, Event)]:
        advice = ". A launch returns one only if it is given queue=" if strangers[0] is None else ""
        raise TypeError(f"timeline needs events, but got {type(strangers[0]).__name__}{advice}")
    queues: dict[Queue, list[Event]] = {}
    for event in dict.fromkeys(given):
        if event.queue is not None:
            event.wait()
            if event.status == "complete":
                queues.setdefault(event.queue, []).append(event)
    commands = [event for each in queues.values() for event in each]
    if not commands:
        return Picture("Timeline", [paragraph("No command ran.")])

    origin = min(event.times[2] for event in commands)
    span = max(max(event.times[3] for event in commands) - origin, 1)
    scale, y, parts = _WIDTH / span, 0, []
    for number, (queue, own) in enumerate(queues.items(), 1):
        order = ", out of order" if queue.out_of_order else ""
        parts.append(label(_MARGIN, y + 14, f"queue {number}: {queue.device.name}{order}"))
        rows = _share_out(own)
        y += _HEADING
        height = len(rows) * _ROW
        parts.append(rules(_MARGIN, y - 2, _WIDTH, height, [tick * scale for tick in _ticks(span)], [0, height], 0.25))
        for row in rows:
            parts += [_draw_command(event, y, origin, scale) for event in row]
            y += _ROW
    parts += [
        label(_MARGIN + tick * scale, y + 12, _spell_time(tick) if tick else 0, "middle") for tick in _ticks(span)
    ]
    kinds = {kind: colour for kind, colour in _COLOURS.items() if kind in map(_kind_of, commands)}
    title = f"{count(len(commands), 'command')} on {count(len(queues), 'queue')} in {_spell_time(span)}"
    return Picture(title, [legend(kinds), svg(_WIDTH + 2 * _MARGIN, y + 18, parts)])
