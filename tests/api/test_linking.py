"""Separate compilation and program binaries, as PyOpenCL reaches them, and how names and addresses are resolved."""

import textwrap

import numpy as np
import pytest

PRELUDE = """
import ctypes, os, pathlib, struct, time, zlib, pyopencl as cl, pytest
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

# The minute in __TIME__ tells under which time zone a source was parsed. This moves it by half an hour.
CLOCK = "kernel void k(global int *x) { *x = __TIME__[3]; }"
def shift_clock():
    os.environ["TZ"] = "XXX-0:30" if os.environ.get("TZ") == "XXX0" else "XXX0"
    time.tzset()
shift_clock()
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

        later_format = binary[:8] + b"\\3" + binary[9:]
        cut_short = [binary[:size] for size in range(1, len(binary))]
        for damaged in [binary.replace(b"40", b"41"), later_format, *cut_short]:
            with pytest.raises(cl.Error, match="INVALID_BINARY"):
                loaded(damaged)
    """)


def test_links_and_binaries_do_not_parse_again(run_client):
    run_client("""
        os.environ["NDRANGE_CACHE"] = "off"
        unit = compiled(CLOCK)
        parsed = result_of(cl.link_program(context, [unit]))
        shift_clock()
        linked = cl.link_program(context, [cl.link_program(context, [unit], "-create-library")])
        assert result_of(linked) == result_of(loaded(linked.binaries[0]).build()) == parsed
        assert result_of(cl.Program(context, CLOCK).build()) != parsed
    """)


def test_a_binary_from_another_build_of_the_library_is_built_from_its_source(run_client):
    run_client("""
        program = cl.Program(context, CLOCK).build()
        parsed, (binary,) = result_of(program), program.binaries
        shift_clock()
        for place in (-9, -100, len(binary) // 2):  # in the seal, and in what it covers
            body = bytearray(binary[:-8])
            body[place] ^= 1
            assert result_of(loaded(body + struct.pack("<Q", zlib.crc32(body))).build()) != parsed
    """)


def test_every_process_makes_the_same_binary(run_client):
    code = """
        os.environ["NDRANGE_CACHE"] = "off"
        source = "constant int t[] = {1, 2}; constant int *constant p = t; int f(int a) { return min(a, p[a]); }"
        program = cl.Program(context, source + "kernel void k(global int *x) { *x = f(*x) + f(1); }").build()
        print(program.binaries[0].hex())
    """
    first = run_client(code).stdout
    assert b"ndrange".hex() in first
    assert run_client(code).stdout == first


def test_the_cache_keeps_no_time_of_day(run_client):
    run_client("""
        def minutes():
            return result_of(cl.Program(context, CLOCK).build()), result_of(cl.link_program(context, [compiled(CLOCK)]))
        before = minutes()
        shift_clock()
        assert all(old != new for old, new in zip(before, minutes()))
    """)


def test_a_binary_starts_its_variables_afresh_and_takes_other_bounds(run_client):
    run_client("""
        source = "int n = 5; global int *p = &n; kernel void k(global int *x) { *x = ++*p; }"
        program = cl.Program(context, source).build("-cl-std=CL3.0")
        assert [result_of(program), result_of(program)] == [6, 7]
        assert result_of(loaded(program.binaries[0]).build()) == 6

        (binary,) = cl.Program(context, "kernel void k(global int *x) { x[0] = x[1] + 3; }").build().binaries
        errors = pathlib.Path("errors")
        os.dup2(os.open(errors, os.O_WRONLY | os.O_CREAT), 2)
        assert result_of(loaded(binary).build("-nd-bounds=zero")) == 3
        assert errors.read_text() == ""
        result_of(loaded(binary).build())
        assert "reads x[1]" in errors.read_text()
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
        assert "<source 4>:2: error: 'f' is defined in two of the sources" in link_log(main, library, helper)
        assert "does not match the definition of 'f'" in link_log(main, compiled("float f(float a) { return a; }"))
    """)


def test_programs_share_variables_on_request(run_client):
    run_client("""
        share = ctypes.CDLL(nd.get_library()).ndrange_build_sharing
        share.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
        def created(kind):
            return cl._cl._Program(context, f"__device__ {kind} n = 5; __global__ void k(int *x) {{ *x = ++n; }}")

        first, same, wider = created("int"), created("int"), created("long")
        assert share(same.int_ptr, b"-nd-language=cuda", None) == cl.status_code.INVALID_PROGRAM
        assert share(same.int_ptr, b"-nd-language=cuda", same.int_ptr) == cl.status_code.INVALID_OPERATION
        assert share(same.int_ptr, b"-nd-language=cuda", first.int_ptr) == cl.status_code.INVALID_PROGRAM_EXECUTABLE
        first._build(options=b"-nd-language=cuda")
        assert [share(each.int_ptr, b"-nd-language=cuda", first.int_ptr) for each in [wider, same]] == [0, 0]
        assert [result_of(each) for each in [first, same, wider, first]] == [6, 7, 6, 8]
    """)


def test_builtins_never_call_a_users_function(launch):
    source = """
    #define OWN __attribute__((overloadable))
    OWN float exp(float x) { return 1; }
    OWN ulong mul_hi(ulong x, ulong y) { return 20; }
    OWN size_t get_local_id(uint d) { return 300; }
    int __nd_query(int x) { return 4000; }
    kernel void k(global long *x) {
        x[0] = exp(0.f) + mul_hi(1UL, 1UL) + get_local_id(0U) + __nd_query(0);
        x[1] = round(exp((float2)x[1]).y) + mul_hi(x[2], x[2]) + work_group_reduce_add(100) + get_local_linear_id();
    }"""
    x = np.int64([0, 2, 1 << 33])
    launch(source, 1, 1, x)
    assert x[:2].tolist() == [4321, 7 + 4 + 100]


@pytest.mark.parametrize(
    "declaration",
    [
        "local int *side[2] = {a, b};",
        "int *const side[2] = {a, &b[1] - 1};",
        "struct { char c; local int *side[2]; } v[2] = {[1] = {1, {a, b}}}; local int **side = v[1].side;",
        "local int **side = (local int *[]){a, (local int *)(local char *)b};",
        "union { ulong bits[2]; local int *p[2]; } v = {{(ulong)a, (ulong)b}}; local int **side = v.p;",
    ],
)
def test_initialisers_may_hold_local_addresses(launch, declaration):
    source = f"""
    kernel void k(global int *out) {{
        local int a[32], b[32];
        {declaration}
        int t = get_local_id(0);
        side[t & 1][t] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = t & 1 ? a[31 - t] : b[31 - t];
    }}"""
    out = np.zeros((40, 32), "i")
    launch(source, out.size, 32, out)
    np.testing.assert_array_equal(out, np.arange(out.size).reshape(40, 32)[:, ::-1])
