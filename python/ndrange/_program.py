"""Programs and kernels."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from . import _core, _cuda, _html, _platform
from ._build import SOURCE_NAME, Build
from ._explanation import Explanation, explain
from ._options import Bounds, Options, searching, spell_options
from ._platform import Context, Device, context_or_default
from ._queue import Queue, default_queue
from ._trace import Groups, Trace, trace


class BuildOptions(TypedDict, total=False):
    """The keywords of `Program`."""

    options: Options
    defines: Mapping[str, object] | None
    language: str | None
    bounds: Bounds
    device: str | Device | None
    context: Context | None


class Program:
    """Compiled OpenCL C, or with `language="cuda"` CUDA C++. Its kernels are its attributes, and also its items.

    `options` are OpenCL's build options, and `defines` become macros. `bounds` says what an access outside an array
    does: `"raise"` gives a `KernelError`; `"zero"` lets a read give zero, while a write still raises; `"off"` drops
    the checks, so that a wrong kernel can crash Python. Raises `BuildError` if the source does not compile.

    It is built now for `device`, by default the context's first, and for any other at the first launch there.
    """

    def __init__(
        self,
        source: str,
        options: Options = "",
        defines: Mapping[str, object] | None = None,
        language: str | None = None,
        bounds: Bounds = "raise",
        *,
        device: str | Device | None = None,
        context: Context | None = None,
        _path: str | None = None,
        _name: str = SOURCE_NAME,
    ) -> None:
        if not isinstance(source, str):
            raise TypeError(f"a program needs source text, but got {type(source).__name__}. For a file, use from_file")
        if source.endswith((".cl", ".cu")) and not any(character in source for character in "\n{;"):
            raise ValueError(f"{source!r} is a file's name rather than source text. Use nd.Program.from_file")
        spelled = spell_options(options, defines, language, bounds)
        if _path:
            spelled = searching(os.path.dirname(os.path.abspath(_path))) + spelled
        context = context_or_default(context)
        first = context.devices[0] if device is None else _platform.device(device)
        self._adopt(Build(source, spelled, context, first, _path or _name))

    def _adopt(self, build: Build) -> Self:
        self._build = build
        self._kernels = {name: Kernel(build, name) for name in build.kernel_names().split(";") if name}
        for name, each in self._kernels.items():
            if not hasattr(Program, name):
                vars(self).setdefault(name, each)
        return self

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], **keywords: Unpack[BuildOptions]) -> Self:
        """Compile a UTF-8 file, whose `#include` lines search its own folder first. Takes the keywords of `Program`."""
        if keywords.get("language") is None and os.fsdecode(path).lower().endswith(".cu"):
            keywords["language"] = "cuda"
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return cls(file.read(), **keywords, _path=os.fsdecode(path))

    @property
    def kernels(self) -> dict[str, Kernel]:
        """The kernels by name, in the source's order."""
        return dict(self._kernels)

    @property
    def source(self) -> str:
        """The text that was compiled."""
        return self._build.source

    @property
    def log(self) -> str:
        """The compiler's warnings."""
        return self._build.log

    @property
    def context(self) -> Context:
        """The context whose queues and buffers the kernels take."""
        return self._build.context

    def dtype(self, name: str) -> np.dtype[Any]:
        """Return the dtype of a struct or union, by its tag or typedef name, with the compiler's offsets and padding.

        A vector is a subarray, of four values if it has three components.
        """
        found = self._build.dtype(str(name).removeprefix("struct ").removeprefix("union "))
        if found is None:
            raise KeyError(f"the program defines no struct or union named {name!r}")
        return found

    def _list_kernels(self) -> str:
        if not self._kernels:
            if _cuda.OPTION in self._build.options:
                return _cuda.NO_KERNELS
            return "It has none: a kernel is declared as `kernel void name(...)`"
        return f"It has {', '.join(self._kernels)}"

    def _find(self, name: str) -> Kernel | None:
        """Return the kernel of this name, which may be an instance of a CUDA template that is yet to be compiled."""
        if not isinstance(name, str):
            raise TypeError(f"a kernel's name is a string, but got {name!r}. {self._list_kernels()}")
        build = self._build
        if name not in self._kernels and _cuda.names_instance(name, build.options):
            instance = build.extended(_cuda.spell_instance(name))
            self._kernels[name] = Kernel(
                instance, _cuda.find_instance(name, instance.kernel_names(), build.kernel_names())
            )
        return self._kernels.get(name)

    def __getitem__(self, name: str) -> Kernel:
        found = self._find(name)
        if found is None:
            raise KeyError(f"the program has no kernel {name!r}. {self._list_kernels()}")
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self.kernels)

    def __getattr__(self, name: str) -> Kernel:
        advice = f" {self._list_kernels()}" if "_kernels" in vars(self) else ""
        raise AttributeError(f"the program has no kernel {name!r}.{advice}")

    def __repr__(self) -> str:
        return f"<ndrange.Program with {', '.join(self._kernels) or 'no kernels'}>"

    def _repr_html_(self) -> str:
        return _html.with_source(self, self.source)

    def __getstate__(self) -> Build:
        return self._build

    __setstate__ = _adopt


class Kernel(_core.Kernel):
    """A kernel of a Program. Call it to launch it, from any number of threads at once.

    `kernel(*arguments, global_size, local_size=None, offset=None, device="cpu", queue=None, after=None, ...)`

    Sizes are ints or tuples, whose first item is `get_global_id(0)`. `grid=` and `block=` may stand for the two sizes,
    as in CUDA, whose kernels also take `shared=` bytes. The call returns when the kernel is over, unless it is given a
    `queue`: then it returns an `Event` at once. The launch starts once the events in `after` have completed.
    `uneven=True` lets a kernel with barriers or local memory have a smaller last group, or a local size of the device's
    choosing. `debug=True` also raises for data races, uses of uninitialised memory and barriers that some work-items
    never reach.
    """

    _build: Build

    def __new__(cls, build: Build, name: str) -> Self:
        self = super().__new__(cls, build, name, default_queue(build.context))
        self._build = build
        return self

    @property
    def program(self) -> Program:
        """The program that holds this kernel."""
        return Program.__new__(Program)._adopt(self._build)

    def explain(self, *arguments: Any, **keywords: Any) -> Explanation:
        """Tell how the CPU device would vectorise a launch with these arguments, without running it."""
        return explain(self, arguments, keywords)

    def trace(self, *arguments: Any, groups: Groups | None = None, limit: int = 1_000_000, **keywords: Any) -> Trace:
        """Run a launch on the CPU device, and return its accesses to global and local memory.

        Only the work-groups in `groups` are recorded, if that is given: each is a linear id, or a tuple with an id for
        each dimension. Recording stops at the last whole group within `limit` accesses. The whole launch runs anyway.
        """
        return trace(self, arguments, keywords, groups, limit)

    def _choose_queue(self, device: str | Device | None, queue: object) -> Queue:
        """Serve a launch that is not simply on the CPU, or on a queue of the program's context."""
        if queue is None:
            return default_queue(self._build.context, "cpu" if device is None else device)
        if not isinstance(queue, Queue):
            raise TypeError(f"{self.name} needs an nd.Queue for queue=, but got {type(queue).__name__}")
        if queue.context is not self._build.context:
            raise ValueError(f"{self.name} got a queue of another context. Give it and the program the same context=")
        if device is not None and _platform.device(device) != queue.device:
            raise ValueError(f"{self.name} got device={device!r} and a queue on another device. Leave out device=")
        return queue

    def __repr__(self) -> str:
        return f"<ndrange.Kernel {self.name}({', '.join(self.parameters)})>"

    def _repr_html_(self) -> str:
        return _html.with_source(self, self._build.source)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._build, self.name)


def kernel(source: str, name: str | None = None, **keywords: Unpack[BuildOptions]) -> Kernel:
    """Compile `source` and return its only kernel, or the one called `name`. Takes the keywords of `Program`."""
    program = Program(source, **keywords)
    kernels = program.kernels
    if name is None and len(kernels) == 1:
        (name,) = kernels
    if name is None:
        advice = ". Choose one with name=, or use nd.Program" if kernels else ""
        raise ValueError(f"nd.kernel needs a source with one kernel. {program._list_kernels()}{advice}")
    found = program._find(name)
    if found is None:
        raise ValueError(f"the source has no kernel {name!r}. {program._list_kernels()}")
    return found
