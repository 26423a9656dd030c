"""Separate compilation and program binaries, as PyOpenCL reaches them."""

import textwrap

import pytest

PRELUDE = """
import ctypes, pathlib, pyopencl as cl, pytest
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)

def compiled(source, options="", **headers):
    embedded = [(f"lib/{name}.h", cl.Program(context, text)) for name, text in headers.items()]
    return cl.Program(context, source).compile(options, headers=embedded)

def result_of(program):
    out, buffer = np.zeros(1, np.int32), cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 4)
    cl.Kernel(program, "k")(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, out, buffer)
    return out[0]

# PyOpenCL's own link_program releases a program that failed to link twice.
def link_log(*inputs):
    link = ctypes.CDLL(nd.get_library()).clLinkProgram
    link.argtypes, link.restype = [ctypes.c_void_p] * 9, ctypes.c_void_p
    handles, status = (ctypes.c_void_p * len(inputs))(*[each.int_ptr for each in inputs]), ctypes.c_int()
    program = link(context.int_ptr, 0, None, None, len(inputs), handles, None, None, ctypes.byref(status))
    assert status.value == cl.status_code.LINK_PROGRAM_FAILURE
    return cl.Program.from_int_ptr(program, False).get_build_info(context.devices[0], cl.program_build_info.LOG)

def loaded(binary):
    return cl.Program(context, context.devices, [bytes(binary)])
"""


@pytest.fixture
def run_client(run_python, icd_environment):
    return lambda code: run_python(PRELUDE + textwrap.dedent(code), env=icd_environment | {"PYOPENCL_NO_CACHE": "1"})


def test_a_binary_needs_none_of_its_files_and_notices_damage(run_client):
    run_client("""
        header = pathlib.Path("value.h")
        header.write_text("#define VALUE (40 + EXTRA)")
        source = '#include "value.h"\\nkernel void k(global int *x) { *x = VALUE; }'
        (binary,) = cl.Program(context, source).build("-DEXTRA=2").binaries
        header.write_text("#error changed")
        assert result_of(loaded(binary).build()) == 42

        later_format = binary[:8] + b"\\2" + binary[9:]
        cut_short = [binary[:size] for size in range(1, len(binary))]
        for damaged in [binary.replace(b"40", b"41"), later_format, *cut_short]:
            with pytest.raises(cl.Error, match="INVALID_BINARY"):
                loaded(damaged)
    """)


def test_objects_and_libraries_link(run_client):
    run_client("""
        headers = {"outer": '#include "inner.h"\\ninline int one(void) { return ONE; }', "inner": "#define ONE 1"}
        common = "#include <lib/outer.h>\\nstatic int own(void) { return OWN; } extern constant int n; int f(void);"
        main = compiled(common + "kernel void k(global int *x) { *x = f() + own() + one(); }", "-DOWN=20", **headers)
        helper = compiled(common + "int f(void) { return own() + n + one(); }", "-DOWN=300", **headers)
        library = cl.link_program(context, [helper, compiled("constant int n = 4000;")], "-create-library")
        assert result_of(cl.link_program(context, [main, loaded(library.binaries[0])])) == 4322

        assert "undefined function 'f'" in link_log(main)
        assert "undefined variable 'n'" in link_log(main, helper)
        assert "'f': symbol multiply defined" in link_log(main, library, helper)
        assert "does not match the definition of 'f'" in link_log(main, compiled("float f(float a) { return a; }"))
    """)
