"""Buffers."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypeAlias

import numpy as np

from ._memory import Memory
from ._platform import Context, Device, context_or_default
from ._queue import default_queue

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

_NOTHING = np.dtype([])  # an array of it checks a shape, and takes no memory


class Buffer(Memory):
    """An array for kernels. `Buffer(array)` shares the memory of a contiguous array, and keeps it alive.

    `np.asarray`, `memoryview`, `np.from_dlpack` and `map` give views without a copy, after the commands that are
    pending on the buffer. `buffer[a:b]` is a Buffer on the same memory.
    """

    def __new__(cls, array: Any, *, context: Context | None = None) -> Self:
        context = context_or_default(context)
        if isinstance(array, cls) and array.context is context and array.ndim:
            return array[:]
        return cls._share(context, cls._import_array("Buffer", array))._in(context)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a Buffer with no axes has no length")
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Self:
        if not isinstance(rows, slice):
            raise TypeError(
                "a Buffer takes only a slice of its first axis. For anything else, index np.asarray(buffer)"
            )
        start, stop, step = rows.indices(len(self))
        if step != 1:
            raise ValueError("a slice of a Buffer is contiguous. For a step, slice np.asarray(buffer)")
        count = max(stop - start, 0)
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        return self._slice(start * row_bytes, self.dtype, (count, *self.shape[1:]), count * row_bytes)._in(self.context)

    def __repr__(self) -> str:
        return f"<ndrange.Buffer shape={self.shape} dtype={self.dtype}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Buffer, (self.get(),)


def allocate(shape: Shape, dtype: DTypeLike, context: Context, is_cleared: bool) -> Buffer:
    """Make a Buffer that owns its memory. Unless `is_cleared`, the caller must write all of it."""
    item = np.empty(0, dtype)  # NumPy gives strings a length, and makes axes of a subarray
    if item.dtype.hasobject or not item.dtype.isnative:
        raise TypeError(f"a Buffer holds plain data in native byte order, which dtype {item.dtype} is not")
    extents = np.empty(shape, _NOTHING).shape + item.shape[1:]
    size = math.prod(extents) * item.itemsize
    if size > sys.maxsize:
        raise MemoryError(f"cannot allocate {size} bytes for a Buffer of shape {extents}")
    return Buffer._allocate(context, item.dtype, extents, size, is_cleared)._in(context)


def zeros(shape: Shape, dtype: DTypeLike = np.float32, *, context: Context | None = None) -> Buffer:
    """Return a Buffer that owns its memory, which is all zero."""
    return allocate(shape, dtype, context_or_default(context), is_cleared=True)


def empty(shape: Shape, dtype: DTypeLike = np.float32, *, context: Context | None = None) -> Buffer:
    """The same as `zeros`, since every new Buffer reads as zero."""
    return zeros(shape, dtype, context=context)


def to_device(array: Any, device: str | Device = "cpu", *, context: Context | None = None) -> Buffer:
    """Return a Buffer on `device` that owns a copy of `array`, in C order and native byte order."""
    source = Buffer._import_array("to_device", array, False)
    queue = default_queue(context_or_default(context), device)
    buffer = allocate(source.shape, source.dtype.newbyteorder("="), queue.context, is_cleared=False)
    queue.copy(buffer, source, blocking=True)
    return buffer
