"""Building programs, and finding their kernels and types."""

import gc
import weakref
from fractions import Fraction

import numpy as np
import pytest

import ndrange as nd

TWO = "kernel void one(global int *x) { *x = 1; } kernel void two(global int *x) { *x = 2; }"
STORE = "kernel void store(global float *x) { *x = VALUE; }"


def result_of(kernel, dtype=np.int32):
    out = np.zeros(1, dtype)
    kernel(out, global_size=1)
    return out[0]


def test_kernels_are_attributes_and_items():
    program = nd.Program(TWO)
    assert (result_of(program.one), result_of(program["two"])) == (1, 2)
    assert list(program.kernels) == ["one", "two"]
    assert list(program) == ["one", "two"]
    assert ("one" in program, "three" in program) == (True, False)
    assert {"one", "two"} <= set(dir(program))
    with pytest.raises(AttributeError, match="no kernel 'three'. It has one, two"):
        _ = program.three
    with pytest.raises(KeyError, match="It has one, two"):
        program["three"]


def test_a_kernel_named_like_an_attribute_is_an_item():
    program = nd.Program("kernel void source(global int *x) { *x = 3; }")
    assert program.source.startswith("kernel")
    assert result_of(program["source"]) == 3


def test_kernel_takes_the_only_or_the_named_one():
    assert result_of(nd.kernel(TWO, "two")) == 2
    with pytest.raises(ValueError, match="It has one, two. Choose one with name="):
        nd.kernel(TWO)
    with pytest.raises(ValueError, match="no kernel 'three'"):
        nd.kernel(TWO, name="three")
    with pytest.raises(TypeError, match="name is a string"):
        nd.kernel(TWO, {"N": 1})
    for source in "void helper(void) {}", "":
        with pytest.raises(ValueError, match="It has none"):
            nd.kernel(source)


def test_a_kernel_describes_itself(saxpy):
    assert saxpy.name == "saxpy"
    assert repr(saxpy) == "<ndrange.Kernel saxpy(float a, global const float *x, global float *y)>"
    assert list(saxpy.program.kernels) == ["saxpy"]


def test_a_syntax_error_shows_the_line_and_a_caret():
    with pytest.raises(nd.BuildError) as caught:
        nd.kernel("\nkernel void k(global int *x) {\n    x[0] = oops;\n}", defines={"N": 1})
    first, line, caret = str(caught.value).splitlines()[:3]
    assert ":3:12: error: use of undeclared identifier 'oops'" in first
    assert caret.index("^") == line.index("oops")
    assert isinstance(caught.value, nd.Error)


def test_an_undefined_function_is_a_build_error():
    with pytest.raises(nd.BuildError, match="missing"):
        nd.kernel("int missing(void); kernel void k(global int *x) { *x = missing(); }")


def test_warnings_are_in_the_log():
    assert "careful" in nd.Program("#warning careful\n" + TWO).log
    with pytest.raises(nd.BuildError, match="careful"):
        nd.Program("#warning careful\n" + TWO, options="-Werror")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (3, 3),
        (-0.5, -0.5),
        (True, 1),
        (None, 1),
        (np.float32(0.1), np.float32(0.1)),
        (np.int64(7), 7),
        (np.array(2.5), 2.5),
        (-np.inf, -np.inf),
        ("(1 + 2) * 4", 12),
        (r'sizeof("a \"b\\")', 6),
    ],
)
def test_defines(value, expected):
    assert result_of(nd.kernel(STORE, defines={"VALUE": value}), np.float32) == expected


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.dtype("f4"), np.complex128])
def test_a_dtype_defines_its_type(dtype):
    kernel = nd.kernel("kernel void k(global T *x) { *x = (T)3; }", defines={"T": dtype})
    assert result_of(kernel, dtype).real == 3


@pytest.mark.parametrize("value", [(1, 2), 1j, Fraction(1, 2), np.ones(2), np.longdouble])
def test_a_define_whose_python_spelling_would_mislead_is_refused(value):
    with pytest.raises(TypeError, match="needs a real number|no built-in type"):
        nd.Program(STORE, defines={"VALUE": value})


def test_a_list_of_options_keeps_a_value_whole(tmp_path):
    folder = tmp_path / "my headers"
    folder.mkdir()
    (folder / "value.h").write_text("#define VALUE (BASE)\n")
    for given in folder, str(folder):
        kernel = nd.kernel('#include "value.h"\n' + STORE, options=["-I", given, "-D", "BASE=1 + 2"])
        assert result_of(kernel, np.float32) == 3
    assert result_of(nd.kernel(TWO, "two", options=None)) == 2


def test_options_and_the_language_version():
    version = "kernel void k(global int *x) { *x = __OPENCL_C_VERSION__ + EXTRA; }"
    assert result_of(nd.kernel(version, options="-DEXTRA=0", language="opencl")) == 300
    assert result_of(nd.kernel(version, options=["-cl-std=CL1.2", "-D EXTRA=1"])) == 121


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"options": "-frobnicate"}, nd.BuildError, "frobnicate"),
        ({"bounds": "clamp"}, ValueError, '"raise", "zero" or "off"'),
        ({"language": "fortran"}, ValueError, "fortran"),
        ({"defines": {"a b": 1}}, ValueError, "'a b'"),
        ({"defines": {"A": "1\n2"}}, ValueError, "one line"),
        ({"defines": {"A": "1\r2"}}, ValueError, "one line"),
        ({"options": {"A": 1}}, TypeError, "Macros go in defines="),
        ({"options": b"-w"}, TypeError, "a string or a list"),
        ({"defines": ["A"]}, TypeError, "dict"),
        ({"context": "cpu"}, TypeError, "nd.Context"),
    ],
)
def test_bad_keywords(keywords, error, message):
    with pytest.raises(error, match=message):
        nd.Program(TWO, **keywords)


def test_a_path_is_not_source(tmp_path):
    with pytest.raises(TypeError, match="from_file"):
        nd.Program(tmp_path / "a.cl")
    with pytest.raises(ValueError, match="from_file"):
        nd.Program("kernels/a.cl")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    folder = tmp_path / 'my "kernels" é'
    folder.mkdir()
    (folder / "value.h").write_text("#define VALUE (BASE + 1)\n")
    path = folder / "a b.cl"
    path.write_bytes(f'// café\r\n#include "value.h"\r\n{STORE}\r\n'.encode(encoding))
    assert result_of(nd.Program.from_file(path, defines={"BASE": 4}).store, np.float32) == 5


def test_a_files_own_folder_is_searched_first(tmp_path):
    for name, value in ("own", 1), ("other", 2):
        (tmp_path / name).mkdir()
        (tmp_path / name / "value.h").write_text(f"#define VALUE {value}\n")
    path = tmp_path / "own/a.cl"
    path.write_text('#include "value.h"\n' + STORE)
    assert result_of(nd.Program.from_file(path, options=["-I", tmp_path / "other"]).store, np.float32) == 1


def test_a_suffix_in_capitals_is_cuda_too(tmp_path):
    (tmp_path / "A.CU").write_text("__global__ void k(int *x) { *x = 4; }")
    assert result_of(nd.Program.from_file(tmp_path / "A.CU").k) == 4


def test_errors_in_a_file_name_it(tmp_path):
    path = tmp_path / "broken.cl"
    with pytest.raises(FileNotFoundError):
        nd.Program.from_file(path)
    path.write_text("\nkernel void k() { oops; }")
    with pytest.raises(nd.BuildError, match=r"broken\.cl:2:19"):
        nd.Program.from_file(path)


def test_dtypes_follow_the_compilers_layout():
    program = nd.Program("""
typedef struct { char tag; float3 position; double mass; short cells[2][3]; } Particle;
struct Pair { Particle ends[2]; union { int i; float f; }; };
typedef struct __attribute__((packed)) { char c; int i; } Packed;
kernel void sizes(global int *x) { *x = sizeof(struct Pair); }
""")
    particle = program.dtype("Particle")
    assert particle == np.dtype(
        {
            "names": ["tag", "position", "mass", "cells"],
            "formats": ["i1", ("f4", 4), "f8", ("i2", (2, 3))],
            "offsets": [0, 16, 32, 40],
            "itemsize": 64,
        }
    )
    pair = program.dtype("struct Pair")
    assert pair.itemsize == result_of(program.sizes) == 144
    assert dict(pair.fields) == {"ends": (np.dtype((particle, 2)), 0), "i": (np.int32, 128), "f": (np.float32, 128)}
    assert program.dtype("Packed") == np.dtype([("c", "i1"), ("i", "i4")])
    with pytest.raises(KeyError, match="no struct or union named 'Planet'"):
        program.dtype("Planet")


def test_a_dropped_program_is_freed_without_the_collector():
    gc.disable()
    try:
        program = nd.Program(TWO)
        kernel, alive = program.one, weakref.ref(program)
        del program
        assert alive() is None
        assert result_of(kernel) == 1
        alive = weakref.ref(kernel)
        del kernel
        assert alive() is None
    finally:
        gc.enable()
