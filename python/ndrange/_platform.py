"""The platform, its devices and contexts."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from . import _core, _html, _properties

if TYPE_CHECKING:
    from ._queue import Queue

_KINDS = {1 << 1: "cpu", 1 << 2: "gpu", 1 << 3: "accelerator"}


class _Described:
    """Has OpenCL properties as attributes."""

    _table: ClassVar[_properties.Table]
    _handles: tuple[int, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self._table:
            raise AttributeError(f"{type(self).__name__} has no property {name!r}", name=name, obj=self)
        code, decode = self._table[name]
        return decode(_core.info(code, *self._handles))

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._table]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Described) and self._handles == other._handles

    def __hash__(self) -> int:
        return hash(self._handles)

    @property
    def properties(self) -> dict[str, Any]:
        """Every OpenCL property, by name, but for those that an older driver does not know."""
        known = {}
        for name in self._table:
            with contextlib.suppress(ValueError):
                known[name] = getattr(self, name)
        return known


class Platform(_Described):
    """ndrange as an OpenCL platform, with `name`, `vendor`, `version`, `profile` and `extensions`."""

    _table = _properties.PLATFORM

    @property
    def devices(self) -> list[Device]:
        """The same as `nd.devices()`."""
        return devices()

    def __repr__(self) -> str:
        return f"<ndrange.Platform {self.name!r}: {self.version}>"


class Device(_Described):
    """Something that runs kernels. `Device(name)` is the same as `nd.device(name)`.

    Its OpenCL properties are attributes:
    `CL_DEVICE_NAME` is `name`, and `CL_DEVICE_LOCAL_MEM_SIZE` is `local_mem_size`.
    """

    _table = _properties.DEVICE
    name: str

    def __init__(self, name: str | Device = "cpu") -> None:
        self._handles = device(name)._handles

    @classmethod
    def _from_handle(cls, handle: int) -> Self:
        self = cls.__new__(cls)
        self._handles = (handle,)
        return self

    @property
    def kind(self) -> str:
        """`"cpu"`, `"gpu"`, `"accelerator"` or `"custom"`."""
        return next((kind for bit, kind in _KINDS.items() if self.type & bit), "custom")

    @property
    def platform(self) -> Platform:
        """The platform to which every device belongs."""
        return Platform()

    @property
    def _selector(self) -> str:
        """The shortest name by kind, such as "gpu" or "gpu:1"."""
        position = 0 if self == device() else [each for each in devices() if each.kind == self.kind].index(self)
        return f"{self.kind}:{position}" if position else self.kind

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._selector,)  # a handle means nothing in another process

    def __repr__(self) -> str:
        return f"<ndrange.Device {self.kind} {self.name!r}>"

    def _repr_html_(self) -> str:
        return _html.with_properties(self, self.properties)


def devices() -> list[Device]:
    """Return every device, ndrange's own CPU device first. The first call loads the installed OpenCL drivers."""
    return [Device._from_handle(handle) for handle in _properties.sizes(_core.all_devices())]


def device(name: str | Device = "cpu") -> Device:
    """Find a device by kind (`"cpu"`, `"gpu"`), by kind and position (`"gpu:1"`), or by part of its name.

    `"cpu"` always means ndrange's own. Raises `Error` if there is no such device.
    """
    if isinstance(name, Device):
        return name
    if not isinstance(name, str) or not name:
        raise TypeError(f'a device is a Device or a name such as "cpu" or "gpu", but got {name!r}')
    return _find_device(name)


@functools.cache
def _find_device(name: str) -> Device:
    wanted = name.casefold()
    if wanted in ("cpu", "cpu:0"):
        return Device._from_handle(_core.cpu_device())
    found = devices()
    kind, colon, position = wanted.partition(":")
    if kind in _KINDS.values() and (position.isdecimal() or not colon):
        matches = [each for each in found if each.kind == kind][int(position or 0) :]
        missing = f"there is no {kind.upper()} device" + (f" number {position}" if colon else "")
    else:
        matches = [each for each in found if wanted in each.name.casefold()]
        missing = f"no device has {name!r} in its name"
    if not matches:
        listed = ", ".join(f"{each._selector} ({each.name})" for each in found)
        raise _core.Error(f"{missing}. Found: {listed}{describe_driver_problems()}")
    return matches[0]


def describe_driver_problems() -> str:
    """Text to append that says why drivers gave no device; empty if all did."""
    lines = _core.driver_problems().splitlines()
    return "\n  ".join(["\nThese drivers gave no device:", *lines]) if lines else ""


class Context(_core.Context):
    """Devices that share programs, buffers and events.

    Whatever is made without `context=` belongs to `Context.default()`. A context gains a device when it is first
    used with it.
    """

    _default: ClassVar[dict[None, Context]] = {}  # `setdefault` lets only one of several threads make it
    _devices: dict[Device, None]
    _queues: dict[Device, Queue]

    def __new__(cls, devices: str | Device | Iterable[str | Device] = "cpu") -> Self:
        listed: Any = devices if isinstance(devices, Iterable) and not isinstance(devices, str) else [devices]
        chosen = [device(each) for each in listed]
        if not chosen:
            raise ValueError("a context needs at least one device")
        self = super().__new__(cls, *chosen[0]._handles)
        self._devices, self._queues = {}, {}
        for each in chosen:
            self._adopt(each)
        return self

    @staticmethod
    def default() -> Context:
        """Return the context of everything that was given none."""
        return Context._default.get(None) or Context._default.setdefault(None, Context())

    @property
    def devices(self) -> list[Device]:
        """The devices that it holds now."""
        return list(self._devices)

    def _adopt(self, device: Device) -> None:
        self._add_device(*device._handles)
        self._devices[device] = None

    def __repr__(self) -> str:
        return f"<ndrange.Context of {', '.join(repr(each.name) for each in self._devices)}>"


def context_or_default(context: Context | None) -> Context:
    """Check a `context=` argument."""
    if context is None:
        return Context.default()
    if not isinstance(context, Context):
        raise TypeError(f"context= needs an nd.Context, but got {type(context).__name__}")
    return context
