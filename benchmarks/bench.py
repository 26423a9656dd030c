"""Runs cases on one OpenCL driver, through PyOpenCL or through the ndrange package."""

import os
import statistics
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from case import CASES, Case, Image, Launch, Local, load_groups, require_close

Step = Callable[[], object]


def aligned_copy(array: np.ndarray) -> np.ndarray:
    """OpenCL lets a driver assume that a buffer starts on a 128-byte boundary."""
    raw = np.empty(array.nbytes + 128, np.uint8)
    copy = raw[-raw.ctypes.data % 128 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def salted(source: str) -> str:
    """Return the same program as a text that no cache has seen."""
    return f"typedef int salt_{uuid.uuid4().hex};{source}"


def open_cpu_context(library: str) -> Any:
    """Return a PyOpenCL context for a driver's CPU device. From now on the loader sees no other driver."""
    os.environ.pop("OCL_ICD_FILENAMES", None)
    # Given a folder instead, PyOpenCL's loader would add an installed ndrange.
    os.environ.update(OCL_ICD_VENDORS=library, PYOPENCL_NO_CACHE="1")
    import pyopencl as cl

    return cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU)[:1])


class Bench(ABC):
    """One driver, and the case that is loaded on it."""

    def __init__(self, options: str) -> None:
        load_groups()
        self.options = options
        cell = np.zeros(1, np.int32)
        self.buffers = {id(cell): self.buffer(cell)}
        self.cell = self.buffers[id(cell)]  # outlives every case
        kernel = self.build(salted("kernel void empty(global int *p) { p[0] = 1; }"))["empty"]
        self.empty = self.fixed_step(kernel, Launch("empty", (1,), None, [cell]))
        self.round_trip()

    @abstractmethod
    def build(self, source: str) -> Any:
        """Return the program's kernels, to be indexed by name."""

    @abstractmethod
    def buffer(self, array: np.ndarray) -> Any: ...

    @abstractmethod
    def argument(self, value: np.generic | Local | Image) -> Any: ...

    @abstractmethod
    def step(self, kernel: Any, launch: Launch) -> Step:
        """Return a call that sets the arguments and launches."""

    @abstractmethod
    def copy(self, destination: Any, source: Any) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...

    def fixed_step(self, kernel: Any, launch: Launch) -> Step:
        """Like `step`, for a kernel that only ever has these arguments."""
        return self.step(kernel, launch)

    def arguments(self, launch: Launch) -> list[Any]:
        return [self.buffers[id(a)] if isinstance(a, np.ndarray) else self.argument(a) for a in launch.args]

    def timed(self, steps: list[Step]) -> float:
        start = time.perf_counter()
        for step in steps:
            step()
        self.finish()
        return time.perf_counter() - start

    def round_trip(self) -> float:
        steps = [self.empty]
        return statistics.median(self.timed(steps) for _ in range(2000))

    def load(self, name: str, seed: int) -> float:
        self.prepare(CASES[name](np.random.default_rng(seed)))
        return self.first_result()

    def prepare(self, case: Case) -> None:
        self.case = case
        self.expected = self.case.expected()
        self.arrays = {id(a): a for launch in self.case.launches for a in launch.args if isinstance(a, np.ndarray)}
        self.buffers = {key: self.buffer(array) for key, array in self.arrays.items()}

    def first_result(self) -> float:
        """Return the seconds from source text to the end of the first run."""
        start = time.perf_counter()
        kernels = self.build(salted(self.case.source))
        built = time.perf_counter() - start
        self.steps = [self.step(kernels[launch.kernel], launch) for launch in self.case.launches]
        return built + self.run()

    def run(self) -> float:
        for array in self.case.reset:
            self.copy(self.buffers[id(array)], array)
        self.finish()
        return self.timed(self.steps)

    def measure(self, seconds: float) -> float:
        times, end = [], time.perf_counter() + seconds
        while len(times) < 2 or time.perf_counter() < end:
            times.append(self.run())
        return statistics.median(times)

    def check(self) -> None:
        for key, array in self.arrays.items():
            self.copy(self.buffers[key], array)
        self.run()
        got = np.empty_like(self.case.result)
        self.copy(got, self.buffers[id(self.case.result)])
        require_close(self.case.view(got), self.expected, self.case.tolerance)


class PyOpenCLBench(Bench):
    """Any driver's library, as the only one that the loader sees."""

    def __init__(self, library: str, options: str = "") -> None:
        self.context = open_cpu_context(library)
        import pyopencl as cl

        self.cl, self.queue = cl, cl.CommandQueue(self.context)
        super().__init__(options)

    def build(self, source: str) -> Any:
        program = self.cl.Program(self.context, source).build(self.options, cache_dir=False)
        return {kernel.function_name: kernel for kernel in program.all_kernels()}

    def buffer(self, array: np.ndarray) -> Any:
        flags = self.cl.mem_flags.READ_WRITE | self.cl.mem_flags.USE_HOST_PTR
        return self.cl.Buffer(self.context, flags, hostbuf=aligned_copy(array))

    def argument(self, value: np.generic | Local | Image) -> Any:
        if isinstance(value, Local):
            return self.cl.LocalMemory(value.count * value.itemsize)
        if isinstance(value, Image):
            cl, pixels = self.cl, value.pixels
            order = cl.channel_order.RGBA if pixels.ndim == 3 else cl.channel_order.R
            kind = cl.channel_type.UNORM_INT8 if pixels.dtype == np.uint8 else cl.channel_type.FLOAT
            flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
            return cl.create_image(self.context, flags, cl.ImageFormat(order, kind), pixels.shape[1::-1], None, pixels)
        return value.tobytes()

    def enqueuer(self, kernel: Any, launch: Launch) -> Step:
        return partial(self.cl.enqueue_nd_range_kernel, self.queue, kernel, launch.global_size, launch.local_size)

    def step(self, kernel: Any, launch: Launch) -> Step:
        arguments, enqueue = self.arguments(launch), self.enqueuer(kernel, launch)

        def step() -> None:
            for index, value in enumerate(arguments):
                kernel.set_arg(index, value)
            enqueue()

        return step

    def fixed_step(self, kernel: Any, launch: Launch) -> Step:
        self.step(kernel, launch)()
        return self.enqueuer(kernel, launch)

    def copy(self, destination: Any, source: Any) -> None:
        self.cl.enqueue_copy(self.queue, destination, source)

    def finish(self) -> None:
        self.queue.finish()


class PackageBench(Bench):
    """ndrange's own blocking calls on NumPy arrays, each with these keywords."""

    def __init__(self, options: str = "", **keywords: Any) -> None:
        import ndrange

        self.nd, self.keywords = ndrange, keywords
        super().__init__(f"-cl-std=CL1.2 {options}")

    def build(self, source: str) -> Any:
        return self.nd.Program(source, options=self.options)

    def buffer(self, array: np.ndarray) -> Any:
        return aligned_copy(array)

    def argument(self, value: np.generic | Local | Image) -> Any:
        if isinstance(value, Local):
            return self.nd.Local(value.count)
        if isinstance(value, Image):
            return self.nd.Image(aligned_copy(value.pixels), normalized=value.pixels.dtype == np.uint8)
        return value

    def typed(self, kernel: Any, parameter: str, value: Any) -> Any:
        """Other drivers take any bytes for a pointer to a struct, but the package wants its dtype."""
        for word in parameter.split()[:-1] if isinstance(value, np.ndarray) else []:
            with suppress(KeyError):
                return value.reshape(-1).view(np.uint8).view(kernel.program.dtype(word))
        return value

    def step(self, kernel: Any, launch: Launch) -> Step:
        arguments = map(partial(self.typed, kernel), kernel.parameters, self.arguments(launch))
        sizes = {"global_size": launch.global_size, "local_size": launch.local_size}
        return partial(kernel, *arguments, **sizes, **self.keywords)

    def copy(self, destination: Any, source: Any) -> None:
        destination[...] = source

    def finish(self) -> None:
        """Every call has already waited."""
