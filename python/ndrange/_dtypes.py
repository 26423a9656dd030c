"""NumPy's dtypes: their names in OpenCL C and in the buffer protocol, and the values that they hold."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long"}
_REALS = {"e": "half", "f": "float", "d": "double", "F": "float2", "D": "double2"}


def c_type(dtype: np.dtype[Any]) -> str:
    """The type in OpenCL C that stores a number."""
    if dtype.kind in "biu":
        return "u" * (dtype.kind != "i") + _INTEGERS[dtype.itemsize]
    if dtype.char not in _REALS:
        raise TypeError(f"OpenCL C has no built-in type for {dtype}")
    return _REALS[dtype.char]


def convert(value: Any, dtype: np.dtype[Any], subject: str, target: str) -> NDArray[Any]:
    """Make an array of `value`, unless `dtype` cannot hold it."""
    if dtype.kind in "biufc":
        given = np.asarray(float(value) if isinstance(value, int) and dtype.kind in "fc" else value)
        if given.dtype.kind not in {"f": "biuf", "c": "biufc"}.get(dtype.kind, "biu"):
            raise TypeError(
                f"{subject}: {target} has dtype {dtype}, which cannot hold {value!r}. Convert the value first"
            )
        with np.errstate(over="ignore"):
            item = given.astype(dtype)
        if np.any(np.isinf(item) != np.isinf(given) if dtype.kind in "fc" else item != given):
            raise OverflowError(f"{subject}: {value!r} is out of the range of {dtype}")
        return item
    return np.array(value, dtype)


@functools.cache  # a buffer's user holds no reference to its format
def record_format(dtype: np.dtype[Any]) -> bytes:
    """NumPy's own format for a record leaves out the padding at its end, so NumPy cannot read it back."""

    def spell(dtype: np.dtype[Any]) -> str:
        if dtype.subdtype:
            return f"({','.join(map(str, dtype.shape))}){spell(dtype.base)}"
        if not dtype.names or not dtype.fields:
            return np.empty(0, dtype).data.format
        text, end = "", 0
        for name in dtype.names:
            field, offset = dtype.fields[name][:2]
            text += f"{'x' * (offset - end)}{spell(field)}:{name}:"
            end = offset + field.itemsize
        return f"T{{{text}{'x' * (dtype.itemsize - end)}}}"

    return f"^{spell(dtype)}".encode()
