"""Histograms."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING, Any

import numpy as np

from ._buffer import zeros
from ._fold import choose_operator, fold
from ._library import Input, open_input

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._buffer import Buffer
    from ._platform import Device

_MOST_BINS = 1 << 30
_LONGEST_LAUNCH = 1 << 31  # so that 32-bit counts cannot wrap
_GPU_COPIES, _GPU_COUNTS = 64, 1 << 18


def _find_edges(given: Input, bins: Any, range: tuple[float, float] | None) -> NDArray[Any]:
    """NumPy's own edges, which depend on no element but the least and the greatest."""
    if np.ndim(bins) == 0 and not hasattr(bins, "__index__"):
        advice = ". np.histogram_bin_edges works those out" * isinstance(bins, str)
        raise TypeError(f"nd.histogram needs a number of bins or their edges, but got {bins!r}{advice}")
    if not 1 <= (bins if np.ndim(bins) == 0 else len(bins) - 1) <= _MOST_BINS:
        raise ValueError(f"nd.histogram needs from 1 to {_MOST_BINS} bins")
    dtype = given.elements.dtype
    needs_extremes = range is None and np.ndim(bins) == 0 and len(given.elements) > 0
    extremes = [
        fold(given.place, given.elements, choose_operator(each, dtype)) for each in ("min", "max") * needs_extremes
    ]
    return np.histogram_bin_edges(np.array(extremes, np.uint8 if dtype.kind == "b" else dtype), bins, range)


def _even_scale(edges: NDArray[Any]) -> Any:
    """The bins per unit, if scaling by that finds a value's nearest edge; else 0."""
    if edges.dtype.kind != "f":
        return 0
    with np.errstate(all="ignore"):
        scale = edges.dtype.type(len(edges) - 1) / (edges[-1] - edges[0])
        return scale if np.all(np.abs((edges - edges[0]) * scale - np.arange(len(edges))) < 0.25) else 0


def histogram(
    array: ArrayLike | Buffer,
    bins: int | ArrayLike = 10,
    range: tuple[float, float] | None = None,
    *,
    device: str | Device = "cpu",
) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Return the counts and the edges that `np.histogram` gives for an array or a Buffer.

    `bins` is a number of equal bins over `range`, which is by default that of the elements, or else the edges.
    """
    given = open_input("nd.histogram", array, device, "fd")
    edges = _find_edges(given, bins, range)
    common = np.result_type(given.elements.dtype, edges.dtype)
    if common.kind not in "biu" and common.char not in "efd" or np.any(edges != edges):
        raise ValueError(f"nd.histogram needs edges that are real numbers of up to 64 bits, but got {edges!r}")
    compared = edges.astype(np.float32 if common.char == "e" else common)
    place, count, scale = given.place, len(edges) - 1, _even_scale(compared)
    copies = 1 if place.is_cpu or count * _GPU_COPIES > _GPU_COUNTS else _GPU_COPIES
    types = {"IN": given.elements.dtype, "T": compared.dtype}
    kernel = place.program("histogram", **types, COPIES=copies, IS_EVEN=bool(scale))["histogram"]
    totals = np.zeros(count, np.int64)
    for start in builtins.range(0, len(given.elements), _LONGEST_LAUNCH):
        part = given.elements[start : start + _LONGEST_LAUNCH]
        counts = zeros((copies, count), np.uint32, context=place.context)
        size = place.round_up(len(part))
        kernel(part, len(part), compared, count, scale, counts, global_size=size, device=place.device)
        totals += counts.get().sum(axis=0, dtype=np.int64)
    return totals, edges
