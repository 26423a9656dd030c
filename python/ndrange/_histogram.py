"""Histograms."""

from __future__ import annotations

import builtins
import math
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
_EXACT_INTEGERS = 2.0**53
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


def _round_up(edges: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """For each edge, the least value that NumPy's comparison puts at or above it. None may be beyond all values."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            nearest = edges.astype(dtype)
        return np.where(nearest < edges, np.nextafter(nearest, dtype.type(np.inf)), nearest)
    least = np.iinfo(dtype).min
    if edges.dtype.kind != "f":
        return np.asarray(np.maximum(edges, least), dtype)
    whole = np.ceil(np.maximum(edges, least))
    is_coarse = (np.abs(whole) >= _EXACT_INTEGERS) & (whole > least)
    rounded = np.where(is_coarse, 0, whole).astype(dtype)
    for i in np.flatnonzero(is_coarse):
        rounded[i] = _least_converting_to(whole[i])
    return rounded


def _least_converting_to(edge: float) -> int:
    middle = (int(math.nextafter(edge, -math.inf)) + int(edge)) // 2
    return middle + (float(middle) < float(edge))


def _translate(edges: NDArray[Any], dtype: np.dtype[Any]) -> tuple[NDArray[Any], Any]:
    """The least element of each bin that can have any, and the greatest of the last, all of its own dtype."""
    top = edges[-1]
    if dtype.kind == "f":
        return _round_up(edges[:-1], dtype), -_round_up(-edges[-1:], dtype)[0]
    least, most = (edges.dtype.type(each) for each in (np.iinfo(dtype).min, np.iinfo(dtype).max))
    lows = _round_up(edges[:-1][(edges[:-1] <= most) & (top >= least)], dtype)
    if not least <= top < most:
        return lows, np.iinfo(dtype).max
    beyond = np.nextafter(edges[-1:], np.inf) if edges.dtype.kind == "f" else edges[-1:] + 1
    return lows, int(_round_up(beyond, dtype)[0]) - 1


def _find_line(edges: NDArray[Any], first: Any, real: np.dtype[Any]) -> tuple[Any, Any]:
    """The scale and shift that take an element's distance from `first` to within half a bin of its place, or 0."""
    bins, limits = len(edges) - 1, np.finfo(real)
    with np.errstate(all="ignore"):
        exact = edges.astype(np.float64)
        scale = bins / (exact[-1] - exact[0])
        error = np.abs((exact - exact[0]) * scale - np.arange(bins + 1)).max() + 3 * bins * float(limits.eps)
        if first.dtype.kind != "f":  # NumPy rounds large integers before it compares them
            error += 2 * np.spacing(max(abs(exact[0]), abs(exact[-1]))) * scale
        if error < 0.45 and bins * limits.tiny * 2 < scale < limits.max / 2:
            return scale, np.clip((np.float64(first) - exact[0]) * scale, 0, bins)
    return 0, 0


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
    dtype = np.dtype(np.uint8) if given.elements.dtype.kind == "b" else given.elements.dtype
    compared = edges.astype(np.float64 if common.kind == "f" else np.result_type(common, dtype))
    lows, last = _translate(compared, dtype)
    place, count, totals = given.place, len(lows), np.zeros(len(edges) - 1, np.int64)
    if count == 0:
        return totals, edges
    real, distance = (dtype, dtype) if dtype.kind == "f" else (np.dtype(np.float32), np.dtype(f"u{dtype.itemsize}"))
    line = _find_line(compared, lows[0], real)
    copies = 1 if place.is_cpu or count * _GPU_COPIES > _GPU_COUNTS else _GPU_COPIES
    program = place.program("histogram", T=dtype, DISTANCE=distance, REAL=real, COPIES=copies, IS_EVEN=bool(line[0]))
    for start in builtins.range(0, len(given.elements), _LONGEST_LAUNCH):
        part = given.elements[start : start + _LONGEST_LAUNCH]
        counts = zeros((copies, count), np.uint32, context=place.context)
        size = place.round_up(len(part))
        program.histogram(part, len(part), lows, count, last, *line, counts, global_size=size, device=place.device)
        totals[:count] += counts.get().sum(axis=0, dtype=np.int64)
    return totals, edges
