"""How devices, programs and kernels show themselves in a notebook. They take their colours from its theme."""

from __future__ import annotations

import io
from collections.abc import Mapping

from ._picture import escape

_LEFT = 'style="text-align: left; vertical-align: top"'


def _folded(subject: object, content: str) -> str:
    return f"<details><summary><code>{escape(repr(subject))}</code></summary>{content}</details>"


def with_properties(subject: object, properties: Mapping[str, object]) -> str:
    """The repr, which opens to show a table."""
    texts = {name: " ".join(map(str, v)) if isinstance(v, tuple) else str(v) for name, v in properties.items()}
    rows = (f"<tr><th {_LEFT}>{name}</th><td {_LEFT}>{escape(text)}</td></tr>" for name, text in texts.items())
    return _folded(subject, f"<table>{''.join(rows)}</table>")


def with_source(subject: object, source: str) -> str:
    """The repr, which opens to show the source with the line numbers that errors use."""
    lines = io.StringIO(source.rstrip(), newline=None).read().split("\n")
    numbered = (f'<span style="opacity: 0.6">{n:3}</span>  {escape(line)}' for n, line in enumerate(lines, 1))
    return _folded(subject, '<pre style="overflow-x: auto">' + "\n".join(numbered) + "</pre>")
