"""Pickles and program binaries that a release wrote, which every later one must open.

    python tests/stored/samples.py          writes a folder beside this file for the installed release
    python tests/stored/samples.py FILE     opens one of them and checks what it computes

The OpenCL loader must list ndrange first. A folder is never written again, so a check may only be made stricter.
"""

import contextlib
import os
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import ndrange as nd

HEADERS = {"parts/step.h": '#include "base.h"\n#define STEP (BASE + 1)\n', "parts/base.h": "#define BASE 40\n"}
STEP = '#include "step.h"\n'
SHIFT = "kernel void shift(global int *x, int n) { x[get_global_id(0)] += n * STEP; }"
CUDA_SHIFT = 'extern "C" __global__ void shift(int *x, int n) { x[threadIdx.x] += n * STEP; }'
MIRROR = """template <typename T> __global__ void mirror(T *x) {
    extern __shared__ T all[];
    all[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = all[blockDim.x - 1 - threadIdx.x];
}
template __global__ void mirror<float>(float *);"""
BODY = "typedef struct { char tag; double mass; float2 at; } Body; kernel void k(global Body *b) { b->at.y = b->mass; }"
BODY_DTYPE = np.dtype([("tag", "i1"), ("mass", "f8"), ("at", "f4", 2)], align=True)
PIXELS = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)


def result_of(kernel, x, *arguments, **keywords):
    kernel(x, *arguments, grid=1, block=len(x), **keywords)
    return x.tolist()


def shifts(kernel):
    assert result_of(kernel, np.int32([1, 2, 3]), 2) == [83, 84, 85]


def mirrors(kernel):
    assert result_of(kernel, np.float32([1, 2, 3]), shared=12) == [3, 2, 1]


def has_bodies(program):
    bodies = np.array([(1, 2.5, (0, 0))], BODY_DTYPE)
    program.k(bodies, global_size=1)
    assert program.dtype("Body") == BODY_DTYPE and bodies["at"].tolist() == [[0, 2.5]]


def reads_zeros(kernel):
    assert result_of(kernel, np.int32([1, 2, 3]), np.int32([7])) == [7, 0, 0]


def is_a_sum(ufunc):
    assert ufunc.types == ["ii->i", "dd->d"] and ufunc.identity == -41
    assert ufunc.reduce(np.int32([1, 2]), dtype=np.int32) == 44 and ufunc(0.25, 1.0) == 42.25


def samples_the_middle(things):
    image, sampler = things
    source = (
        "kernel void k(global float4 *o, image2d_t i, sampler_t s) { *o = read_imagef(i, s, (float2)(1.5f, 0.25f)); }"
    )
    found = np.zeros(4, np.float32)
    nd.kernel(source)(found, image, sampler, global_size=1)
    assert_array_equal(np.rint(255 * found), PIXELS[0, 1])


def holds(expected):
    return lambda memory: assert_array_equal(memory.get(), expected, strict=True)


def is_like(make):
    return make, lambda loaded: assert_array_equal(repr(loaded), repr(make()))


# How to make each thing, and how to check it.
PICKLES = {
    "kernel": (lambda: nd.kernel(SHIFT, defines={"STEP": 41}), shifts),
    "program_with_headers": (lambda: nd.Program(STEP + SHIFT, "-I parts"), lambda program: shifts(program.shift)),
    "program_with_struct": (lambda: nd.Program(BODY), has_bodies),
    "kernel_with_bounds": (
        lambda: nd.kernel(
            "kernel void k(global int *x, global int *y) { x[get_local_id(0)] = y[get_local_id(0)]; }", bounds="zero"
        ),
        reads_zeros,
    ),
    "cuda_kernel": (lambda: nd.kernel(STEP + CUDA_SHIFT, options="-I parts", language="cuda"), shifts),
    "cuda_template": (lambda: nd.Program(MIRROR, language="cuda")["mirror<float>"], mirrors),
    "ufunc": (
        lambda: nd.ufunc(
            STEP + "\n".join(f"{t} add({t} a, {t} b) {{ return a + b + STEP; }}" for t in ("double", "int")),
            identity=-41,
            options="-I parts",
        ),
        is_a_sum,
    ),
    "buffer": (lambda: nd.to_device(PIXELS)[1:], holds(PIXELS[1:])),
    "buffer_of_structs": (lambda: nd.Buffer(np.ones(2, BODY_DTYPE)), holds(np.ones(2, BODY_DTYPE))),
    "image_and_sampler": (
        lambda: (nd.Image(PIXELS, normalized=True), nd.Sampler(normalized=True, addressing="repeat")),
        samples_the_middle,
    ),
    "local": is_like(lambda: nd.Local(12)),
    "device": is_like(lambda: nd.device("cpu")),
}

TIMES_STEP = STEP + "int times_step(int n) { return n * STEP; }"
CALLER = "int times_step(int); kernel void shift(global int *x, int n) { x[get_global_id(0)] += times_step(n); }"


def make_binaries(cl, context):
    caller, callee = cl.Program(context, CALLER).compile(), cl.Program(context, TIMES_STEP).compile("-I parts")
    return {
        "executable": cl.Program(context, STEP + SHIFT).build("-I parts"),
        "executable_cuda": cl.Program(context, CUDA_SHIFT).build("-nd-language=cuda -DSTEP=41"),
        "executable_linked": cl.link_program(context, [caller, callee]),
        "object": callee,
        "library": cl.link_program(context, [callee], "-create-library"),
    }


def check_binary(cl, context, path):
    program = cl.Program(context, context.devices, [path.read_bytes()])
    if path.stem.startswith("executable"):
        program.build()
    else:
        program = cl.link_program(context, [cl.Program(context, CALLER).compile(), program])

    def launch(x, n, grid, block):
        queue, buffer = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
        cl.Kernel(program, "shift")(queue, (grid * block,), (block,), buffer, np.int32(n))
        cl.enqueue_copy(queue, x, buffer)

    shifts(launch)


def open_opencl():
    os.environ["PYOPENCL_NO_CACHE"] = "1"
    import pyopencl as cl

    return cl, cl.Context(cl.get_platforms()[0].get_devices()[:1])


def write(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as sources, contextlib.chdir(sources):
        os.mkdir("parts")
        for name, text in HEADERS.items():
            Path(name).write_text(text)
        for name, (make, _) in PICKLES.items():
            (folder / f"{name}.pickle").write_bytes(pickle.dumps(make()))
        for name, program in make_binaries(*open_opencl()).items():
            (folder / f"{name}.bin").write_bytes(program.binaries[0])


if __name__ == "__main__":
    if len(sys.argv) == 1:
        write(Path(__file__).resolve().with_name(nd.__version__))
    elif (path := Path(sys.argv[1])).suffix == ".bin":
        check_binary(*open_opencl(), path)
    else:
        PICKLES[path.stem][1](pickle.loads(path.read_bytes()))
