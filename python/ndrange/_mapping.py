"""A Buffer's memory as an array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from ._core import Event


class Mapping:
    """A Buffer's memory on the host, from `Queue.map`. It stays mapped for as long as any view of it lives.

    `event` completes when the memory may be used.
    """

    event: Event

    def __init__(self, array: NDArray[Any], event: Event) -> None:
        self._array: NDArray[Any] | None = array
        self.event = event

    @property
    def array(self) -> NDArray[Any]:
        """The memory, after a wait for `event`."""
        if self._array is None:
            raise ValueError("this mapping has ended. Map the buffer again")
        self.event.wait()
        return self._array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return as_array(self.array, dtype, copy)

    def __enter__(self) -> NDArray[Any]:
        return self.array

    def __exit__(self, *_: object) -> None:
        self._array = None

    def __repr__(self) -> str:
        state = "that has ended" if self._array is None else f"shape={self._array.shape} dtype={self._array.dtype}"
        return f"<ndrange.Mapping {state}>"


def as_array(view: NDArray[Any], dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    """Answer NumPy's `__array__` protocol, to which NumPy 1 passes no `copy`."""
    return np.asarray(view, dtype) if copy is None else np.array(view, dtype, copy=copy)
