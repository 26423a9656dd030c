"""Compare ndrange on the first GPU with that GPU's driver used directly, or check the benchmark cases there.

Both run in this process, in turns. Each figure is the median of the turns.
"""

import argparse
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from bench import PackageBench
from case import CASES, select

import ndrange as nd

BYTES = 256 << 20
TURNS = 15
SOURCE = """
kernel void empty(global float *x) { x[0] = 1; }
kernel void stream(global float *x) { x[get_global_id(0)] += 1; }
kernel void arithmetic(global float *x) {
    float value = x[get_global_id(0)];
    for (int i = 0; i < 2000; i++) value = fma(value, 0.999f, 0.001f);
    x[get_global_id(0)] = value;
}
kernel void shuffle_bits(global uint *x) {
    uint value = x[get_global_id(0)];
    for (int i = 0; i < 200; i++) value = value * 1664525 + 1013904223 ^ value >> 7;
    x[get_global_id(0)] = value;
}"""


def load_calls() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("gpu_calls.c"), Path(folder, "calls.so")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-I", nd.get_include(), source, "-o", library], check=True)
        calls = ctypes.CDLL(str(library))
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    calls.open_driver.argtypes, calls.open_driver.restype = [ctypes.c_char_p, ctypes.c_char_p, size], pointer
    calls.choose_kernel.argtypes = [pointer, ctypes.c_char_p]
    for function, count in (calls.launch_time, 2), (calls.kernel_time, 1), (calls.transfer_time, 2):
        function.argtypes, function.restype = [pointer, *[size] * count], ctypes.c_double
    return calls


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def in_turns(*measures: Callable[[], float]) -> list[float]:
    turns = [[measure() for measure in measures] for _ in range(TURNS + 1)][1:]
    return [statistics.median(column) for column in zip(*turns, strict=True)]


def show(title: str, direct: float, ours: float) -> None:
    print(f"{title:34}{direct * 1e6:12.1f}{ours * 1e6:12.1f}{(ours - direct) * 1e6:+12.1f}{direct / ours:9.3f}x")


def compare(library: str) -> None:
    calls, program = load_calls(), nd.Program(SOURCE)
    os.environ["NDRANGE_VENDORS"] = "1"  # the calls come as from a loader
    drivers = [calls.open_driver(os.fsencode(each), SOURCE.encode(), BYTES) for each in (library, nd.get_library())]
    if not all(drivers):
        sys.exit(f"{library} or ndrange gives no GPU to run on")

    def both(kernel: str, function: Any, *arguments: int) -> list[float]:
        for driver in drivers:
            calls.choose_kernel(driver, kernel.encode())
        return in_turns(*(partial(function, driver, *arguments) for driver in drivers))

    print(f"{nd.device('gpu').name + ', us':34}{'driver':>12}{'ndrange':>12}{'difference':>12}{'speed':>10}")
    show("kernel bound by memory", *both("stream", calls.kernel_time, BYTES // 4))
    show("kernel bound by arithmetic", *both("arithmetic", calls.kernel_time, BYTES // 16))
    round_trip = both("empty", calls.launch_time, 1, 1000)
    show("enqueue and finish", *round_trip)
    show("each of 1000 launches, one finish", *both("empty", calls.launch_time, 1000, 1))
    launch = partial(program.empty, nd.to_device(np.zeros(1, np.float32), "gpu"), global_size=1, device="gpu")
    show("a blocking launch from Python", round_trip[0], *in_turns(partial(timed, launch, 1000)))

    array, queue = np.random.default_rng(0).random(BYTES // 4, np.float32), nd.Queue("gpu")
    buffer, back = nd.empty(array.shape, array.dtype), np.zeros_like(array)
    for title, host, pair in ("upload", array, (buffer, array)), ("download", back, (back, buffer)):
        direct = partial(calls.transfer_time, drivers[0], host.ctypes.data, title == "upload")
        show(
            f"{title} of 256 MiB from NumPy",
            *in_turns(direct, partial(timed, partial(queue.copy, *pair, blocking=True))),
        )
    if not np.array_equal(buffer.get(), array):
        sys.exit("the array came back changed")
    split(program.shuffle_bits)


def split(kernel: nd.Kernel) -> None:
    """One job on the slices of one buffer. The CPU takes a share in proportion to its speed."""
    start, cpu, gpu = np.arange(BYTES // 4, dtype=np.uint32), nd.Queue(), nd.Queue("gpu")
    buffer, results = nd.empty(start.shape, start.dtype), []

    def run(cut: int) -> None:
        with cpu, gpu:
            kernel(buffer[:cut], global_size=cut, queue=cpu)
            kernel(buffer[cut:], global_size=start.size - cut, queue=gpu)
            mapping = gpu.map(buffer[cut:])
        del mapping

    def measure(cut: int) -> float:
        times = []
        for _ in range(5):
            buffer.set(start)
            times.append(timed(partial(run, cut)))
        results.append(buffer.get())
        return statistics.median(times)

    on_cpu, on_gpu = measure(start.size), measure(0)
    share = on_gpu / (on_cpu + on_gpu)
    shared = measure(int(share * start.size) // 1024 * 1024)
    if not all(np.array_equal(each, results[0]) for each in results):
        sys.exit("the split job gave another answer than the CPU alone")
    print(f"one job from host to host, ms: CPU {on_cpu * 1e3:.1f}, GPU {on_gpu * 1e3:.1f}, ", end="")
    print(f"both {shared * 1e3:.1f} with {share:.0%} on the CPU; the answers agree")


def check_cases(names: list[str]) -> bool:
    """The references count on exact division, which OpenCL gives only on request."""
    bench, failures = PackageBench("-cl-fp32-correctly-rounded-divide-sqrt", device="gpu"), 0
    for name in names:
        try:
            bench.prepare(CASES[name](np.random.default_rng(0)))
            bench.first_result()
            bench.check()
        except Exception as error:
            failures += 1
            print(f"{name}: {error}", flush=True)
    print(f"{len(names) - failures} of {len(names)} cases are right on {nd.device('gpu').name}")
    return not failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", default="libnvidia-opencl.so.1", help="the GPU's own library")
    parser.add_argument("--cases", nargs="*", metavar="NAME", help="check these fields, sets or cases, or all, instead")
    options = parser.parse_args()
    if options.cases is None:
        compare(options.driver)
    elif not check_cases(select(options.cases)):
        sys.exit(1)


if __name__ == "__main__":
    main()
