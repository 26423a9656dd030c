"""`ndrange run`, on programs that know nothing of ndrange."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ndrange as nd

FOLDER = Path(__file__).parents[1] / "c"
RUN = [sys.executable, "-m", "ndrange", "run"]
CLIENT = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)

def launch(source):
    x = np.zeros(16, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=x)
    cl.Program(context, source).build().k(queue, x.shape, (4,), buffer).wait()
    return x
"""


def run(*arguments, **settings):
    env = os.environ | {"PYOPENCL_NO_CACHE": "1"} | settings
    return subprocess.run([*RUN, *arguments], env=env, capture_output=True, text=True)


def run_client(*options, code):
    result = run(*options, sys.executable, "-c", CLIENT + code)
    assert result.returncode == 0, result.stderr
    return result


def test_a_program_whose_loader_heeds_no_variable(tmp_path):
    names = {*re.findall(r"\bcl[A-Z]\w+", (FOLDER / "saxpy.c").read_text()), "clGetGLContextInfoKHR"}
    (tmp_path / "deaf.c").write_text("".join(f"int {name}(void) {{ return -1001; }}" for name in names))
    (tmp_path / "deaf.map").write_text("OPENCL_1.2 { cl*; };")
    (tmp_path / "gl.c").write_text("int clGetGLContextInfoKHR(void), (*kept)(void) = clGetGLContextInfoKHR;")
    for arguments in (
        ["-shared", "-fPIC", "deaf.c", "-Wl,-soname,libOpenCL.so.1,--version-script=deaf.map", "-o", "libOpenCL.so.1"],
        [FOLDER / "saxpy.c", "gl.c", "-I", nd.get_include(), "libOpenCL.so.1", "-o", "saxpy"],
    ):
        subprocess.run([*shlex.split(os.environ.get("CC", "cc")), *arguments], cwd=tmp_path, check=True)
    result = run(tmp_path / "saxpy", FOLDER / "saxpy.cl", LD_LIBRARY_PATH=str(tmp_path))
    assert (result.stdout, result.stderr) == ("ndrange, groups of up to 1024: the sum is 1498500\n", "")


def test_a_bundled_loader_lists_only_ndrange_whatever_was_chosen():
    code = CLIENT + "print([each.name for each in cl.get_platforms()])"
    result = run(sys.executable, "-c", code, OCL_ICD_FILENAMES="libpocl.so.2", PYOPENCL_CTX="1")
    assert result.stdout == "['ndrange']\n"


@pytest.mark.parametrize("name", ["libOpenCL.so", "libOpenCL.so.1"])
def test_a_loader_that_is_opened_by_name_is_ndrange(name):
    assert run(sys.executable, "-c", f"import ctypes; ctypes.CDLL({name!r}).ndrange_cpu_device").returncode == 0


@pytest.mark.parametrize(("options", "kind"), [([], "CPU"), (["--gpu"], "GPU")])
def test_the_device_is_given_to_those_who_ask_for_any_type(options, kind):
    code = f"""
for wanted in cl.device_type.GPU, cl.device_type.CPU, cl.device_type.ACCELERATOR:
    assert [each.type for each in cl.Context(dev_type=wanted).devices] == [cl.device_type.{kind}]
print(launch("kernel void k(global int *x) {{ x[get_global_id(0)] = 2; }}").sum())"""
    assert run_client(*options, code=code).stdout == "32\n"


def test_arguments_status_and_signals_pass_through():
    result = run("--", "sh", "-c", 'printf "[%s]" "$@"; exit 7', "sh", "--debug", "--", "-h", "a b", "")
    assert (result.stdout, result.returncode) == ("[--debug][--][-h][a b][]", 7)
    assert run("printf", "[%s]", "--", "--gpu").stdout == "[--][--gpu]"
    assert run("sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE
    with subprocess.Popen([*RUN, "sh", "-c", "echo $$; exec sleep 60"], stdout=subprocess.PIPE) as child:
        assert int(child.stdout.readline()) == child.pid
        child.terminate()
        assert child.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [([], 2, "name the program"), (["./absent"], 127, "No such file"), (["/"], 126, "cannot run /")],
)
def test_what_cannot_be_run(command, status, words):
    result = run(*command)
    assert result.returncode == status and words in result.stderr and "Traceback" not in result.stderr


def test_debug_reports_each_mistake_once_and_the_program_goes_on():
    source = """kernel void k(global int *x) {
    local int tile[4], unset[4];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = i;
    if (l) x[i] = tile[l - 1];
    if (i == 9) x[i] = unset[l];
    x[i + 16] = 1;
    x[i] += x[i - 16];
    x[i] = i + 1;
}"""
    result = run_client("--debug", code=f"for _ in range(3): print(launch({source!r}).sum())")
    assert result.stdout == "136\n" * 3
    reports = sorted(re.findall(r"^ndrange: k, (.*)", result.stderr, re.MULTILINE))
    assert [report.partition(":")[0] for report in reports] == ["line 5", "line 6", "line 7", "line 8"]
    for report, words in zip(reports, ["line 4: a data race", "uninitialised", "x[16]", "x[-16]"], strict=True):
        assert words in report
    assert "    x[i + 16] = 1;" in result.stderr


def test_debug_tells_kernels_of_one_name_apart_and_is_silent_about_right_ones():
    bodies = "*x = get_global_id(0);", "x[1] = get_global_id(0);", "atomic_inc(x);"
    code = "".join(f"launch('kernel void k(global int *x) {{ {body} }}')\n" for body in bodies)
    assert run_client("--debug", code=code).stderr.count("a data race") == 2
    assert run_client(code=code).stderr == ""


def test_debug_leaves_the_package_its_exceptions():
    code = """
import numpy as np, ndrange as nd, pytest
k, x = nd.kernel("kernel void k(global int *x, int n) { x[n] = get_global_id(0); }"), np.zeros(1, np.int32)
k(x, 0, global_size=2)
with pytest.raises(nd.KernelError, match="race"): k(x, 0, global_size=2, debug=True)
with pytest.raises(nd.KernelError, match="has 1 element"): k(x, 1, global_size=2)"""
    result = run("--debug", sys.executable, "-c", code)
    assert result.returncode == 0 and result.stderr.count("a data race") == 1
