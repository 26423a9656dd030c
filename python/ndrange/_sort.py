"""Sorting."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._dtypes import c_type
from ._fold import choose_operator, fold, scan_into
from ._library import Input, divide_up, open_input, view

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._buffer import Buffer
    from ._platform import Device

_CPU_DIGIT_BITS, _GPU_DIGIT_BITS = 8, 4
_CPU_RUN, _GPU_RUN = 1 << 16, 128
_COUNT, _OFFSET, _INDEX = np.dtype(np.uint32), np.dtype(np.uint64), np.dtype(np.int64)


def _key_range(given: Input) -> tuple[int, int]:
    """Return what to subtract from an element's bits, and how many bits of the difference matter."""
    dtype = given.elements.dtype
    if dtype.kind == "f" or len(given.elements) == 0:
        return 0, 8 * dtype.itemsize
    least, greatest = (int(fold(given.place, given.elements, choose_operator(each, dtype))) for each in ("min", "max"))
    return least % (1 << 8 * dtype.itemsize), max((greatest - least).bit_length(), 1)


def _sort(function: str, array: Any, device: str | Device, with_indices: bool) -> Any:
    given = open_input(function, array, device, "efd")
    if len(given.shape) != 1:
        raise ValueError(f"{function} needs an array with one axis, but got shape {given.shape}. Pass its .ravel()")
    place, dtype, count = given.place, given.elements.dtype, len(given.elements)
    bits = np.dtype(f"u{dtype.itemsize}")
    digit_bits, length = (_CPU_DIGIT_BITS, _CPU_RUN) if place.is_cpu else (_GPU_DIGIT_BITS, _GPU_RUN)
    defines: dict[str, object] = {"WITH_INDICES": 1} if with_indices else {}
    if dtype.kind == "f":
        defines["INFINITY_BITS"] = f"(T){np.array(np.inf, dtype).view(bits)}"
    program = place.program("sort", T=c_type(bits), DIGIT_BITS=digit_bits, **defines)

    least, key_bits = _key_range(given)
    runs = place.round_up(divide_up(count, length))
    counts, ends = place.empty(runs << digit_bits, _COUNT), place.empty(runs << digit_bits, _OFFSET)
    rooms = [(place.empty(count, bits), place.empty(count * with_indices, _INDEX)) for _ in range(2)]
    keys: Buffer = view(given.elements, bits)
    indices = None
    for turn, shift in enumerate(range(0, key_bits, digit_bits)):
        digits = keys, count, length, least, shift
        program["count_digits"](*digits, counts, global_size=runs, device=place.device)
        scan_into(ends, place, counts, choose_operator("+", _COUNT))
        keys, moved = rooms[turn % 2]
        carried = (turn == 0, indices, moved) if with_indices else ()
        program["distribute"](*digits, ends, keys, *carried, global_size=runs, device=place.device)
        indices = moved
    return given.like(moved if with_indices else view(keys, dtype))


def sort(array: ArrayLike | Buffer, *, device: str | Device = "cpu") -> Any:
    """Return a sorted copy of an array with one axis, with NaNs last. A Buffer gives a Buffer."""
    return _sort("nd.sort", array, device, with_indices=False)


def argsort(array: ArrayLike | Buffer, *, device: str | Device = "cpu") -> Any:
    """Return the int64 indices that sort an array. Equal elements keep their order. A Buffer gives a Buffer."""
    return _sort("nd.argsort", array, device, with_indices=True)
