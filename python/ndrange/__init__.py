"""Run OpenCL kernels on NumPy arrays.

>>> import numpy as np, ndrange as nd
>>> twice = nd.kernel("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }")
>>> x = np.ones(3, np.float32)
>>> twice(x, global_size=x.size)
>>> x
array([2., 2., 2.], dtype=float32)
"""

import atexit as _atexit
import typing as _typing

from . import _core
from ._buffer import Buffer, empty, to_device, zeros
from ._core import BuildError, Error, Event, KernelError, Local
from ._explanation import Explanation
from ._fold import reduce, scan
from ._histogram import histogram
from ._image import Image, Sampler
from ._magics import load_ipython_extension
from ._mapping import Mapping
from ._paths import get_include, get_library
from ._picture import Picture
from ._platform import Context, Device, Platform, device, devices
from ._program import Kernel, Program, kernel
from ._queue import Queue, UserEvent
from ._sort import argsort, sort
from ._timeline import timeline
from ._trace import Trace
from ._ufunc import ufunc

__all__ = [
    "Buffer",
    "BuildError",
    "Context",
    "Device",
    "Error",
    "Event",
    "Explanation",
    "Image",
    "Kernel",
    "KernelError",
    "Local",
    "Mapping",
    "Picture",
    "Platform",
    "Program",
    "Queue",
    "Sampler",
    "Trace",
    "UserEvent",
    "argsort",
    "device",
    "devices",
    "empty",
    "get_include",
    "get_library",
    "histogram",
    "kernel",
    "load_ipython_extension",
    "reduce",
    "scan",
    "sort",
    "timeline",
    "to_device",
    "ufunc",
    "zeros",
]

_atexit.register(_core.shut_down)

if _typing.TYPE_CHECKING:
    __version__: str
else:

    def __getattr__(name: str) -> str:
        if name == "__version__":  # asked for late, so that an import sets up no device
            return device().driver_version
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
