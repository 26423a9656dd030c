"""Sorting."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._fold import choose_operator, fold, scan_into
from ._library import Input, divide_up, open_input, view

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._buffer import Buffer
    from ._platform import Device

_CPU_DIGIT_BITS, _GPU_DIGIT_BITS = 8, 4
_CPU_RUN, _GPU_RUN = 1 << 16, 128
_COUNT, _OFFSET, _INDEX = np.dtype(np.uint32), np.dtype(np.uint64), np.dtype(np.int64)

_BUCKETS, _SHARE = 1 << _CPU_DIGIT_BITS, 4  # the share is one work-item's
_FEWEST_FOR_BUCKETS = 1 << 19
_TABLE_BITS, _SAMPLES = 16, 1 << 14


class _Room(NamedTuple):
    """Elements, and their indices if those are wanted."""

    elements: Buffer
    indices: Buffer | None


def _key_range(given: Input) -> tuple[int, int]:
    """Return what to subtract from an element's bits, and how many bits of the difference matter."""
    dtype = given.elements.dtype
    if dtype.kind == "f" or len(given.elements) == 0:
        return 0, 8 * dtype.itemsize
    least, greatest = (int(fold(given.place, given.elements, choose_operator(each, dtype))) for each in ("min", "max"))
    return least % (1 << 8 * dtype.itemsize), max((greatest - least).bit_length(), 1)


class _Sorter:
    """The steps of one sort, whose kernels are in sort.cl."""

    def __init__(self, given: Input, with_indices: bool) -> None:
        dtype, place = given.elements.dtype, given.place
        self.place, self.count, self.with_indices = place, len(given.elements), with_indices
        self.bits = np.dtype(f"u{dtype.itemsize}")
        self.input = _Room(view(given.elements, self.bits), None)
        self.least, self.key_bits = _key_range(given)
        self.digit_bits, self.length = (_CPU_DIGIT_BITS, _CPU_RUN) if place.is_cpu else (_GPU_DIGIT_BITS, _GPU_RUN)
        self.runs = place.round_up(divide_up(self.count, self.length))
        defines = {"T": self.bits, "OFFSET": _COUNT if self.count < 1 << 32 else _OFFSET, "WITH_INDICES": with_indices}
        floats = {"INFINITY_BITS": f"(T){np.array(np.inf, dtype).view(self.bits)}"} if dtype.kind == "f" else {}
        self.program = place.program("sort", DIGIT_BITS=self.digit_bits, **defines, **floats)

    def by_digits(self) -> _Room:
        """Make a pass over the whole array for each digit."""
        rooms, last = [self._make_room(self.count) for _ in range(2)], self.input
        for turn, shift in enumerate(range(0, self.key_bits, self.digit_bits)):
            digits = self._digits(last, shift, None)
            self._launch("distribute", self.runs, *digits, self._find_ends(digits), last.indices, *rooms[turn % 2])
            last = rooms[turn % 2]
        return last

    def by_buckets(self) -> _Room | None:
        """Cut the keys into ranges that hold about equally many, and sort each in a cache. None if that cannot pay."""
        shift = self.key_bits - _TABLE_BITS
        if not self.place.is_cpu or self.count < _FEWEST_FOR_BUCKETS or shift <= 0:
            return None
        samples = np.empty(_SAMPLES, np.int32)
        self._launch("sample", _SAMPLES, self.input.elements, self.count // _SAMPLES, self.least, shift, samples)
        lows = np.append(0, np.sort(samples)[:: _SAMPLES // _BUCKETS][1:])
        widths = np.diff(lows, append=1 << _TABLE_BITS)
        digits = self._digits(self.input, shift, np.repeat(np.arange(_BUCKETS, dtype=np.uint8), widths))
        ends = self._find_ends(digits)
        counts = np.diff(np.asarray(ends)[self.runs - 1 :: self.runs].astype(np.int64), prepend=0)
        if counts.max() > self.count // max(self.place.device.max_compute_units, 4):  # one thread would do too much
            return None
        result = self._make_room(self.count)
        self._launch("distribute", self.runs, *digits, ends, None, *result)

        spares = counts.reshape(-1, _SHARE).max(axis=1)
        buckets = np.empty(_BUCKETS, self.program.dtype("bucket"))
        buckets["start"], buckets["count"] = counts.cumsum() - counts, counts
        buckets["spare_start"] = np.repeat(spares.cumsum() - spares, _SHARE)
        buckets["least"] = (lows.astype(self.bits) << self.bits.type(shift)) + self.bits.type(self.least)
        buckets["bits"] = shift + np.frexp(widths - 1)[1]
        self._launch("sort_buckets", len(spares), buckets, _SHARE, *result, *self._make_room(spares.sum()))
        return result

    def _launch(self, name: str, size: int, *arguments: object) -> None:
        self.program[name](*arguments, global_size=size, device=self.place.device)

    def _make_room(self, count: int) -> _Room:
        return _Room(self.place.empty(count, self.bits), self.place.empty(count, _INDEX) if self.with_indices else None)

    def _digits(self, source: _Room, shift: int, table: NDArray[np.uint8] | None) -> tuple[object, ...]:
        """The arguments that both kernels of a pass begin with."""
        return source.elements, self.count, self.length, self.least, shift, table

    def _find_ends(self, digits: tuple[object, ...]) -> Buffer:
        counts, ends = (self.place.empty(self.runs << self.digit_bits, each) for each in (_COUNT, _OFFSET))
        self._launch("count_digits", self.runs, *digits, counts)
        return scan_into(ends, self.place, counts, choose_operator("+", _COUNT))


def _sort(function: str, array: Any, device: str | Device, with_indices: bool) -> Any:
    given = open_input(function, array, device, "efd")
    if len(given.shape) != 1:
        raise ValueError(f"{function} needs an array with one axis, but got shape {given.shape}. Pass its .ravel()")
    sorter = _Sorter(given, with_indices)
    elements, indices = sorter.by_buckets() or sorter.by_digits()
    return given.like(view(elements, given.elements.dtype) if indices is None else indices)


def sort(array: ArrayLike | Buffer, *, device: str | Device = "cpu") -> Any:
    """Return a sorted copy of an array with one axis, with NaNs last. A Buffer gives a Buffer."""
    return _sort("nd.sort", array, device, with_indices=False)


def argsort(array: ArrayLike | Buffer, *, device: str | Device = "cpu") -> Any:
    """Return the int64 indices that sort an array. Equal elements keep their order. A Buffer gives a Buffer."""
    return _sort("nd.argsort", array, device, with_indices=True)
