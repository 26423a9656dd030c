"""An ordinary PyOpenCL program, which reaches its driver through the ICD loader. Prints the platform's name."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pyopencl.clmath as cl_math
from numpy.testing import assert_allclose, assert_array_equal

(platform,) = cl.get_platforms()
context = cl.Context(platform.get_devices(cl.device_type.CPU))
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)

source = """
__kernel void reverse(__global int *x, __local int *tile, int add) {
    int id = get_local_id(0);
    tile[id] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[get_local_size(0) - 1 - id] + add;
}"""
built = cl.Program(context, source).build(cache_dir=False)
reloaded = cl.Program(context, context.devices, built.binaries).build()
x = np.arange(256, dtype=np.int32)
for program in built, reloaded:
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
    event = cl.Kernel(program, "reverse")(queue, x.shape, (64,), buffer, cl.LocalMemory(256), np.int32(1))
    result = np.empty_like(x)
    cl.enqueue_copy(queue, result, buffer, wait_for=[event])
    assert_array_equal(result, x.reshape(4, 64)[:, ::-1].ravel() + 1)
    assert event.profile.end >= event.profile.start

try:
    cl.Program(context, "__kernel void broken() { oops; }").build(cache_dir=False)
except cl.RuntimeError as error:
    assert "oops" in str(error)
else:
    raise AssertionError("a broken program was built")

try:
    cl.link_program(context, [cl.Program(context, "int absent(); __kernel void k() { absent(); }").compile()])
except cl.RuntimeError as error:
    assert error.code == cl.status_code.LINK_PROGRAM_FAILURE
else:
    raise AssertionError("an incomplete program was linked")

values = np.linspace(0, 1, 10_001, dtype=np.float32)
on_device = cl_array.to_device(queue, values)
assert_allclose(cl_math.exp(2 * on_device).get(), np.exp(2 * values), rtol=1e-6)
assert_allclose(cl_array.sum(on_device).get(), values.sum(), rtol=1e-5)
assert_array_equal(cl_array.cumsum(cl_array.to_device(queue, x)).get(), x.cumsum())
print(platform.name)
