"""The programs in tests/c, linked directly against the library and run with no Python in the process."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import ndrange as nd

FOLDER = Path(__file__).parents[1] / "c"
SOURCES = Path(__file__).parents[2] / "csrc"
TEST_FILES = sorted(FOLDER.glob("test_*.c"))
TEST_NAMES = [name for path in TEST_FILES for name in re.findall(r"^TEST\((\w+)\)", path.read_text(), re.MULTILINE)]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build(program, *sources):
    library = Path(nd.get_library())
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = ["-std=gnu17", "-Wall", "-Wextra", "-Werror", "-pthread", "-I", nd.get_include()]
    run(*compiler, *flags, *sources, library, f"-Wl,-rpath,{library.parent}", "-o", program)
    return program


@pytest.fixture(scope="module")
def c_tests(tmp_path_factory):
    # The library hides the tuning policy. That it builds from these files alone also shows that it needs no LLVM.
    policy = ["-I", SOURCES, *(SOURCES / "devices/cpu/tuning" / name for name in ("policy.c", "contest.c")), "-lm"]
    return build(tmp_path_factory.mktemp("c") / "tests", FOLDER / "harness.c", *TEST_FILES, *policy)


@pytest.mark.parametrize("name", TEST_NAMES)
def test_c(c_tests, name):
    if name in (FOLDER / "test_vendors.c").read_text() and len(nd.devices()) < 2:
        pytest.skip("needs another OpenCL driver")
    run(c_tests, name)


def test_a_plain_opencl_program_runs_without_python(tmp_path):
    program = build(tmp_path / "saxpy", FOLDER / "saxpy.c")
    assert run(program, FOLDER / "saxpy.cl") == "ndrange, groups of up to 1024: the sum is 1498500\n"
    assert "libpython" not in run("ldd", program)
