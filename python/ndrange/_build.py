"""A compiled source. Its pickle holds the source, the options and the headers, and no machine code."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import Any, Self

from . import _core, _cuda
from ._headers import OWN_FOLDER, Headers, list_headers
from ._options import searching
from ._platform import Context, Device
from ._queue import default_queue

PICKLE_FORMAT = 1
SOURCE_NAME = "<source>"  # what the compiler calls the text that it is given


class Build(_core.Program):
    """What a Program and its kernels share. It refers to neither, so machine code is freed without a collection."""

    source: str
    options: str
    context: Context
    log: str
    name: str
    headers: Headers
    needed_device: str | Device  # "cpu" unless the source builds only for another
    base: Build | None  # the build that this one extends, and whose variables it shares

    def __new__(
        cls, source: str, options: str, context: Context, device: Device, name: str, base: Build | None = None
    ) -> Self:
        self = super().__new__(cls, context, source)
        searched = searching(OWN_FOLDER) * ("include" in source) + options
        cpu = default_queue(context).device
        self.needed_device = "cpu" if device == cpu else device
        if device != cpu:  # the source may be for that device alone
            context._adopt(device)
            with contextlib.suppress(_core.BuildError):
                if self.compile(os.fsencode(searched), cpu._handles[0])[0]:
                    self.needed_device = "cpu"
        built, log = self.compile(os.fsencode(searched), device._handles[0], *([base] if base else []))
        self.source, self.options, self.context, self.base = source, options, context, base
        self.log = log.replace(f"{SOURCE_NAME}:", f"{name}:").rstrip()
        if not built:
            raise _core.BuildError(self.log + _cuda.advise(source, options))
        self.name, self.headers = name, list_headers(self)
        return self

    def extended(self, text: str) -> Build:
        """Build again for the CPU, with `text` after the source and with the same `__device__` variables."""
        cpu = default_queue(self.context).device
        return _build_with(self.headers, self.source + text, self.options, self.context, cpu, self.name, self)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.base:
            return _extend_once, (self.base, self.source.removeprefix(self.base.source))
        return _rebuild, (PICKLE_FORMAT, self.source, self.options, self.name, self.needed_device, *self.headers)


def check_pickle_format(version: int) -> None:
    """Refuse a pickle of a later format."""
    if version != PICKLE_FORMAT:
        raise ValueError(f"this pickle has format {version}, but this ndrange reads format {PICKLE_FORMAT}. Upgrade it")


def _rebuild(version: int, *contents: Any) -> Build:
    """Pickles name this function."""
    check_pickle_format(version)
    return _build_once(*contents)


@functools.lru_cache(maxsize=64)  # a worker unpickles a kernel for every task, and should keep its tuned code
def _build_once(source: str, options: str, name: str, device: str | Device, *contents: Any) -> Build:
    return _build_with(Headers(*contents), source, options, Context.default(), Device(device), name)


@functools.lru_cache(maxsize=64)
def _extend_once(base: Build, text: str) -> Build:
    """Pickles name this function."""
    return base.extended(text)


def _build_with(
    headers: Headers, source: str, options: str, context: Context, device: Device, name: str, base: Build | None = None
) -> Build:
    copies, folders = headers.restore()
    build = Build(source, searching(*folders) + options, context, device, name, base)
    vars(build).update(options=options, headers=headers, copies=copies)  # another device may read them later
    return build
