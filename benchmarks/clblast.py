"""Time CLBlast's single-precision gemm, with its default settings, on one driver."""

import argparse
import ctypes
import time
from pathlib import Path
from typing import Any

import numpy as np
from bench import open_cpu_context

ROW_MAJOR, NOT_TRANSPOSED = 101, 111


def gigaflops(context: Any, n: int, seconds: float) -> float:
    import pyopencl as cl

    queue = cl.CommandQueue(context)
    matrices = np.random.default_rng(0).random((3, n, n), np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=matrix) for matrix in matrices]
    size, handle = ctypes.c_size_t(n), ctypes.c_void_p(queue.int_ptr)
    a, b, c = ((ctypes.c_void_p(buffer.int_ptr), ctypes.c_size_t(0), size) for buffer in buffers)
    layout = (ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, size, size, size)
    gemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm

    def run() -> float:
        start = time.perf_counter()
        if status := gemm(*layout, ctypes.c_float(1), *a, *b, ctypes.c_float(0), *c, ctypes.byref(handle), None):
            raise RuntimeError(f"CLBlast failed with status {status}")
        queue.finish()
        return time.perf_counter() - start

    run()
    times, end = [], time.perf_counter() + seconds
    while time.perf_counter() < end:
        times.append(run())
    cl.enqueue_copy(queue, matrices[2], buffers[2])
    np.testing.assert_allclose(matrices[2], matrices[0] @ matrices[1], rtol=1e-4)
    return 2e-9 * n**3 / float(np.median(times[len(times) // 2 :]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the driver's")
    parser.add_argument("--sizes", type=int, nargs="+", default=[256, 1024])
    parser.add_argument("--seconds", type=float, default=3, help="for each size; the later half counts")
    options = parser.parse_args()
    context = open_cpu_context(str(options.library.resolve()))
    for n in options.sizes:
        print(f"{n} x {n}: {gigaflops(context, n, options.seconds):.1f} GFLOP/s")


if __name__ == "__main__":
    main()
