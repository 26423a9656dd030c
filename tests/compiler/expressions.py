"""Evaluates OpenCL C expressions over arrays, many in one kernel, and compares them with what they should give."""

import numpy as np

import ndrange as nd

INTEGERS = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
}
FLOATS = {"half": np.float16, "float": np.float32, "double": np.float64}
TYPES = INTEGERS | FLOATS
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}
HALF_PRAGMA = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"


def wrapped(values, dtype):
    """Python integers, modulo the range of an integer type."""
    return np.array([int(value) % 2**64 for value in values], np.uint64).astype(dtype)


def check(table, width="", local_size=None, **inputs):
    """`table` maps expressions in the inputs' names to expected arrays. With a width, the inputs are vectors."""
    outputs = {f"out{k}": np.zeros_like(expected) for k, expected in enumerate(table.values())}
    arrays = {f"{name}_in": values for name, values in inputs.items()} | outputs
    load = f"vload{width}(i, {{}})" if width else "{}[i]"
    store = f"vstore{width}({{}}, i, {{}})" if width else "{1}[i] = {0}"
    parameters = ", ".join(f"global {NAMES[array.dtype]} *{name}" for name, array in arrays.items())
    lines = [f"{NAMES[values.dtype]}{width} {name} = {load.format(name + '_in')}" for name, values in inputs.items()]
    lines += [store.format(expression, name) for expression, name in zip(table, outputs, strict=True)]
    body = ";\n".join(lines)
    kernel = nd.kernel(f"{HALF_PRAGMA}kernel void check({parameters}) {{\nsize_t i = get_global_id(0);\n{body};\n}}")
    kernel(*arrays.values(), global_size=outputs["out0"].size // int(width or 1), local_size=local_size)
    for (expression, expected), actual in zip(table.items(), outputs.values(), strict=True):
        np.testing.assert_array_equal(actual, expected, err_msg=expression)
