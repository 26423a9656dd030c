"""What reduce, scan, sort and histogram share: their programs, and their arrays."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _platform
from ._buffer import Buffer, allocate, to_device
from ._memory import Memory
from ._paths import LIBRARY
from ._platform import Context, Device
from ._program import Program

if TYPE_CHECKING:
    from numpy.typing import NDArray

_GPU_GROUP = 64


def divide_up(count: int, size: int) -> int:
    """How many pieces of `size` hold `count`."""
    return -(-count // size)


def view(buffer: Buffer, dtype: np.dtype[Any]) -> Buffer:
    """The same memory along one axis, as elements of another dtype of the same size."""
    return buffer._slice(0, dtype, (buffer.size,), buffer.nbytes)._in(buffer.context)


class Place(NamedTuple):
    """Where a call runs."""

    context: Context
    device: Device
    is_cpu: bool

    def program(self, name: str, **defines: object) -> Program:
        """Build a file of the library, or find it built."""
        return _build(self, name, tuple(defines.items()))

    def empty(self, count: int, dtype: np.dtype[Any]) -> Buffer:
        """Room for a result."""
        return allocate(count, dtype, self.context, is_cleared=False)

    def round_up(self, work_items: int) -> int:
        """A global size that leaves a GPU's driver a good choice of local size."""
        return work_items if self.is_cpu else divide_up(work_items, _GPU_GROUP) * _GPU_GROUP


@functools.lru_cache(maxsize=128)
def _build(place: Place, name: str, defines: tuple[tuple[str, object], ...]) -> Program:
    # A CPU runs a walk through memory best as plain serial code, rather than as one SIMD lane of many.
    serial = "__attribute__((reqd_work_group_size(1, 1, 1)))" if place.is_cpu else ""
    path = os.path.join(LIBRARY, f"{name}.cl")
    return Program.from_file(path, defines={**dict(defines), "SERIAL": serial}, context=place.context)


@functools.cache
def _is_cpu(device: Device) -> bool:
    return device.kind == "cpu"


class Input(NamedTuple):
    """A function's array, flat and ready for kernels."""

    place: Place
    elements: Buffer
    shape: tuple[int, ...]
    is_buffer: bool

    def like(self, result: Buffer) -> Buffer | NDArray[Any]:
        """A Buffer if one was given, and otherwise an array."""
        return result if self.is_buffer else np.asarray(result)


def open_input(function: str, given: Any, device: str | Device, codes: str) -> Input:
    """Take an array whose dtype is bool, an integer or one of the floating-point types in `codes`."""
    found = _platform.device(device)
    is_foreign = hasattr(given, "__array__") and not isinstance(given, Memory)  # such as a pandas Series
    if is_foreign or isinstance(given, list | tuple | range):
        given = np.asanyarray(given)
    array = given if isinstance(given, Buffer) else Buffer._import_array(function, given)
    if array.dtype.kind not in "biu" and array.dtype.char not in codes:
        wanted = ", ".join(np.dtype(code).name for code in codes)
        raise TypeError(f"{function} takes bool, integers, {wanted}, but got {array.dtype}. Convert it with .astype()")
    if isinstance(array, Buffer):
        buffer = array
    elif _is_cpu(found):
        buffer = Buffer(np.require(array, array.dtype.newbyteorder("="), ["C", "A"]))
    else:
        buffer = to_device(array, found)  # once, rather than for each launch
    return Input(Place(buffer.context, found, _is_cpu(found)), view(buffer, buffer.dtype), array.shape, array is buffer)
