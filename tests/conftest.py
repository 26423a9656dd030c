import os
import signal
import subprocess
import sys
import textwrap

import pytest

import ndrange as nd

# A job that a script starts in the background inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache, and the user's cache from answering for the compiler."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NDRANGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def saxpy():
    return nd.kernel("""
kernel void saxpy(float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    y[i] += a * x[i];
}""")


@pytest.fixture(scope="session")
def ints():
    """Small kernels on arrays of int32."""
    return nd.Program("""
kernel void copy(global const int *from, global int *to) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }
kernel void iota(global int *x) { x[get_global_id(0)] = get_global_id(0); }
kernel void address(global const void *p, global ulong *out) { *out = (ulong)p; }
kernel void spin(volatile global int *flags) { flags[1] = 1; while (!flags[0]) {} }
""")


@pytest.fixture(params=["oracle", "quick", "tuned", "tuned:1", "tuned:3"])
def tier(request, monkeypatch):
    """Holds the kernels that the test first launches to one tier, and to one of the tuned plans."""
    monkeypatch.setenv("NDRANGE_TIER", request.param)
    monkeypatch.setenv("NDRANGE_VERIFY", "1")
    return request.param


@pytest.fixture
def launch(tier):
    """Builds a source's only kernel and runs it, in each tier."""

    def run(source, size, local, *arguments, bounds="raise", **geometry):
        nd.kernel(source, bounds=bounds)(*arguments, global_size=size, local_size=local, **geometry)

    return run


@pytest.fixture
def queue():
    return nd.Queue()


@pytest.fixture
def gate():
    """A user event that is completed at the end of the test, if the test has not done so."""
    event = nd.UserEvent()
    yield event
    if not event.done:
        event.complete()


@pytest.fixture
def run_python(tmp_path):
    """Runs code, or `python *arguments`, in a new interpreter outside the checkout, and expects success."""

    def run(code=None, *, arguments=(), env=None):
        prelude = "import numpy as np, ndrange as nd\n"
        command = [sys.executable, *(["-c", prelude + textwrap.dedent(code)] if code else arguments)]
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=100)
        assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture
def icd_environment(tmp_path):
    """The environment of a process whose OpenCL loader sees only ndrange. Given a folder, PyOpenCL's adds its own."""
    inherited = {name: value for name, value in os.environ.items() if name != "OCL_ICD_FILENAMES"}
    return inherited | {"OCL_ICD_VENDORS": nd.get_library(), "XDG_CACHE_HOME": str(tmp_path)}
