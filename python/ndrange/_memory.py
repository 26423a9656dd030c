"""What Buffers and Images have in common: their views."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from . import _core
from ._dtypes import record_format
from ._mapping import Mapping, as_array
from ._queue import default_queue

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from ._platform import Context

_DLPACK_CPU = 1


class Memory(_core.Memory):
    """Memory that kernels use. Every view, `get` and `set` first waits for the commands that are pending on it.

    Only programs and queues of its `context` take it.
    """

    context: Context
    _export_error: BaseException | None = None

    def _in(self, context: Context) -> Self:
        self.context = context
        return self

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def map(self) -> Mapping:
        """Give a view without a copy: `with buffer.map() as array`."""
        self._wait(not self.read_only)
        return default_queue(self.context).map(self)

    def get(self) -> NDArray[Any]:
        """Return a copy of the contents."""
        self._wait(False)
        result = np.empty(self.shape, self.dtype)
        default_queue(self.context).copy(result, self, blocking=True)
        return result

    def set(self, array: Any) -> None:
        """Replace the contents with those of an array of the same dtype and size."""
        self._wait(True)
        if isinstance(array, Memory):
            array._wait(False)
        default_queue(self.context).copy(self, array, blocking=True)

    def _export(self) -> tuple[NDArray[Any], bytes | None]:
        """Serve the buffer protocol."""
        self._export_error = None
        try:
            array = self.map().array
        except BaseException as error:
            self._export_error = error
            raise
        return array, record_format(self.dtype) if self.dtype.names else None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        # NumPy tries the buffer protocol first, drops whatever that raises, and comes here. A kernel's fault or a
        # Ctrl-C must not be lost that way. An error that reached any Python code has that code's frame on top.
        error, self._export_error = self._export_error, None
        if error and error.__traceback__ and error.__traceback__.tb_frame.f_code is Memory._export.__code__:
            raise error
        return as_array(self.map().array, dtype, copy)

    def __dlpack__(self, **options: Any) -> Any:
        return self.map().array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU, 0
