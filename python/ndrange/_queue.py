"""Queues, their commands, and events that the host completes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from . import _core, _platform
from ._core import Event
from ._dtypes import convert
from ._mapping import Mapping
from ._platform import Context, Device, context_or_default

if TYPE_CHECKING:
    from ._memory import Memory

After: TypeAlias = Event | Iterable[Event] | None

_PATTERN_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)  # those that clEnqueueFillBuffer takes


class Queue(_core.Queue):
    """Commands for one `device` of a `context`, which run in order unless `out_of_order` is set.

    No command waits unless it is given `blocking=True`. Each starts once the events in `after` have completed, and
    keeps its arrays alive until it is over. Leaving a `with` block calls `finish`.
    """

    device: Device
    context: Context
    out_of_order: bool

    def __new__(
        cls, device: str | Device = "cpu", *, context: Context | None = None, out_of_order: bool = False
    ) -> Self:
        return cls._create(_platform.device(device), context_or_default(context), out_of_order, is_default=False)

    @classmethod
    def _create(cls, device: Device, context: Context, out_of_order: bool, is_default: bool) -> Self:
        context._adopt(device)
        self = super().__new__(cls, context, device._handles[0], not out_of_order, is_default)
        self.device, self.context, self.out_of_order = device, context, out_of_order
        return self

    def copy(self, dst: Any, src: Any, *, after: After = None, blocking: bool = False) -> Event:
        """Copy between arrays, Buffers or Images of one dtype and size, element by element in C order."""
        return _wait_if(blocking, self._copy(dst, src, after))

    def fill(self, dst: Any, value: Any, *, after: After = None, blocking: bool = False) -> Event:
        """Set every element of an array, a Buffer or an Image to `value`, which is broadcast as in NumPy."""
        target = dst if isinstance(dst, _core.Memory) else _core.Memory._import_array("fill: dst", dst)
        item = convert(value, target.dtype, "fill", "dst")
        try:
            broadcast = np.broadcast_to(item, target.shape)
        except ValueError:
            raise ValueError(f"fill: a value of shape {item.shape} does not broadcast to {target.shape}") from None
        if item.ndim == 0 and item.nbytes in _PATTERN_SIZES:
            if isinstance(target, np.ndarray) and target.flags.carray and target.dtype.isnative:
                target = _core.Memory._share(self.context, target)
            if isinstance(target, _core.Memory) and target._image_type is None:
                return _wait_if(blocking, self._fill(target, item.tobytes(), after))
        return self.copy(target, broadcast, after=after, blocking=blocking)

    def map(self, buffer: Memory, *, after: After = None, blocking: bool = False) -> Mapping:
        """Bring a Buffer's memory to the host without a copy: `with queue.map(buffer) as array`."""
        if not isinstance(buffer, _core.Memory):
            raise TypeError(f"map needs a Buffer or an Image, but got {type(buffer).__name__}")
        if buffer.context is not self.context:
            raise ValueError("map got memory of another context. Give it and the queue the same context=")
        array, event = self._map(buffer, default_queue(self.context), after)
        return Mapping(array, _wait_if(blocking, event))

    def marker(self, *, after: After = None, blocking: bool = False) -> Event:
        """Return an event that completes with those in `after`, or if there are none, with all earlier commands."""
        return _wait_if(blocking, self._marker(after))

    def barrier(self, *, after: After = None, blocking: bool = False) -> Event:
        """A marker that also holds back every later command, even in an out-of-order queue."""
        return _wait_if(blocking, self._barrier(after))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:  # otherwise a user event that the block was to complete could hold this up for ever
            self.finish()

    def __repr__(self) -> str:
        return f"<ndrange.Queue {'out of order' if self.out_of_order else 'in order'} on {self.device.name!r}>"


def default_queue(context: Context, device: str | Device = "cpu") -> Queue:
    """The queue of the calls that are given none. Nothing in it waits for another queue."""
    found = _platform.device(device)
    return context._queues.get(found) or context._queues.setdefault(found, Queue._create(found, context, False, True))


def _wait_if(blocking: bool, event: Event) -> Event:
    if blocking:
        event.wait()
    return event


class UserEvent(Event):
    """An event that the host completes, to hold back the commands that run `after` it."""

    def __new__(cls, *, context: Context | None = None) -> Self:
        return super().__new__(cls, context_or_default(context))

    def complete(self) -> None:
        """Let the commands that wait for this event run."""
        self._set_status(0)

    def fail(self) -> None:
        """Make the commands that wait for this event fail without running."""
        self._set_status(-1)
