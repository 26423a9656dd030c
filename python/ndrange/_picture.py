"""Self-contained pictures. Text and lines take the page's colour, so that they suit light and dark themes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

BLUE, ORANGE, GREEN, PURPLE, GREY = "#3d8fe0", "#e8852a", "#2fa66a", "#b467d6", "#8c8c8c"
CHARACTER_WIDTH = 6.7  # of the labels' font

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "$": "&#36;"})


class Picture:
    """A drawing that shows itself in a notebook. `html` has no scripts, and refers to nothing outside itself.

    `title` is its first line.
    """

    title: str
    html: str

    def __init__(self, title: str, parts: Iterable[str]) -> None:
        self.title = title
        self.html = f'<div style="font:13px sans-serif"><p><b>{escape(title)}</b></p>{"".join(parts)}</div>'

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a web page."""
        head = (
            f'<meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>{escape(self.title)}</title>'
        )
        with open(path, "w", encoding="utf-8") as file:
            file.write(f"<!doctype html>\n{head}\n{self.html}\n")

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return f"<ndrange.Picture: {self.title}>"


def escape(text: object) -> str:
    return str(text).translate(_ESCAPES)


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def paragraph(text: str) -> str:
    return f'<p style="margin:8px 0 4px">{escape(text)}</p>'


def legend(colours: Mapping[str, str]) -> str:
    keys = (
        f'<span style="margin-right:14px"><span style="color:{colour}">&#9632;</span> {escape(name)}</span>'
        for name, colour in colours.items()
    )
    return f'<p style="margin:4px 0">{"".join(keys)}</p>'


def svg(width: float, height: float, parts: Iterable[str]) -> str:
    return (
        f'<svg width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}" fill="currentColor" '
        f'font-size="11" font-family="monospace" style="max-width:100%;height:auto;vertical-align:top">'
        f"{''.join(parts)}</svg>"
    )


def label(x: float, y: float, text: object, anchor: str = "start", colour: str = "currentColor") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}" pointer-events="none">{escape(text)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str, tip: str = "") -> str:
    title = f"<title>{escape(tip)}</title>" if tip else ""
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}">{title}</rect>'


def rules(
    x: float, y: float, width: float, height: float, xs: Iterable[float], ys: Iterable[float], opacity: float
) -> str:
    """Lines across a box, at these distances from its left and its top."""
    path = [f"M{x + at:.1f} {y:.1f}v{height:.1f}" for at in xs] + [f"M{x:.1f} {y + at:.1f}h{width:.1f}" for at in ys]
    return f'<path d="{"".join(path)}" stroke="currentColor" stroke-opacity="{opacity}" fill="none"/>'
