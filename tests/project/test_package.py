"""The package as a user gets it: its command line, its example kernels and other OpenCL clients."""

import contextlib
import ctypes
import os
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndrange as nd

ROOT = Path(__file__).parents[2]


def test_a_launch_on_two_gigabytes_adds_little_memory(run_python):
    result = run_python("""
        import resource
        x = np.ones(1 << 29, np.float32)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        twice = nd.kernel("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }")
        twice(x, global_size=x.size)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
        assert x.min() == x.max() == 2
    """)
    assert int(result.stdout) * 1024 < 50e6


def test_the_command_line(run_python):
    def output(*arguments):
        return run_python(arguments=["-m", "ndrange", *arguments]).stdout

    assert output("icd") == nd.get_library() + "\n"
    assert os.path.isfile(nd.get_library())
    assert os.path.isfile(os.path.join(nd.get_include(), "ndrange.h"))
    assert f"cpu: {nd.device('cpu').name}" in output("info")
    assert f'version = "{nd.__version__}"' in (ROOT / "pyproject.toml").read_text()
    demo = output("demo")
    assert demo.count("agrees with NumPy") == 2
    assert "reads x[1000]" in demo


@pytest.mark.parametrize("name", ["libgomp.so.1", "libsleef.so.3", "libz.so.1", "libzstd.so.1"])
def test_a_bundled_library_is_not_given_to_others(name):
    (path,) = Path(nd.get_library()).parent.glob(name.partition(".")[0] + "[.-]*so*")
    bundled = ctypes.CDLL(path, os.RTLD_NOLOAD)
    with contextlib.suppress(OSError):  # nobody else has it
        assert ctypes.CDLL(name, os.RTLD_NOLOAD)._handle != bundled._handle


@pytest.mark.skipif(os.path.islink(nd.get_include()), reason="a build in place uses the toolchain's files")
def test_an_installed_package_needs_nothing_of_the_build():
    assert Path(nd.get_include(), "CL/cl.h").is_file()
    for binary in [Path(nd._core.__file__), *Path(nd.get_library()).parent.rglob("*.so*")]:
        assert bytes(ROOT / "build") not in binary.read_bytes()


def test_the_build_refuses_other_systems(monkeypatch):
    check_system = runpy.run_path(ROOT / "toolchain/choice.py")["check_system"]
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    with pytest.raises(SystemExit, match="only on Linux on x86-64, and this is linux on aarch64"):
        check_system()


def test_pyopencl_runs_unmodified(run_python, icd_environment):
    result = run_python(arguments=[str(ROOT / "tests/api/pyopencl_client.py")], env=icd_environment)
    assert result.stdout.strip() == nd.Platform().name


def example(name):
    return nd.Program.from_file(ROOT / "kernels/examples" / f"{name}.cl")[name]


def test_the_group_sums_example():
    x, sums = np.arange(1000, dtype=np.float32), np.zeros(16, np.float32)
    example("group_sums")(x, x.size, nd.Local(64), sums, global_size=1024, local_size=64)
    assert_allclose(sums, np.add.reduceat(x, range(0, 1000, 64)))


def test_the_heat_example():
    old = np.random.default_rng(0).random((9, 21), np.float32)
    new, expected = np.empty_like(old), old.copy()
    example("heat")(old, new, 0.2, global_size=old.shape[::-1])
    expected[1:-1, 1:-1] += 0.2 * (
        old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:] - 4 * old[1:-1, 1:-1]
    )
    assert_allclose(new, expected, atol=1e-6)


def test_the_mandelbrot_example():
    steps = np.empty((1, 4), np.int32)
    example("mandelbrot")(steps, (-1.5, -1), (2.5, 1), 50, global_size=(4, 1))
    assert steps.tolist() == [[50, 50, 3, 2]]  # c = -1, 0, 1 and 2
