"""Finding drivers, moving no more than is needed, and failing well: each in a process of its own, with a mock GPU."""

import ctypes.util
import itertools
import os
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

import ndrange as nd
from tests.api.test_c_programs import build

FOLDER = Path(__file__).parent
POCL = "libpocl.so.2"

pytestmark = pytest.mark.skipif(not ctypes.util.find_library("pocl"), reason="needs PoCL, as in pocl-opencl-icd")

PRELUDE = """
import ctypes, os, pytest

class Mock:
    def __getattr__(self, name):
        return ctypes.c_long.in_dll(ctypes.CDLL(os.environ["OCL_ICD_VENDORS"]), name)

    def moved(self):
        "The bytes up and down since the last call."
        counts = self.uploaded.value, self.downloaded.value
        self.uploaded.value = self.downloaded.value = 0
        return counts

mock, N = Mock(), 1024
add = nd.kernel("kernel void add(global int *x, global int *y) { y[get_global_id(0)] += x[get_global_id(0)]; }")
ones = np.ones(N, np.int32)
"""
NAMES = "print(*(each.name for each in nd.devices()[1:]), sep='|')"


@pytest.fixture(scope="module")
def mock_driver(tmp_path_factory):
    library = tmp_path_factory.mktemp("mock driver") / "libmock.so"
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-isystem", nd.get_include()]
    subprocess.run([*compiler, *flags, FOLDER.parent / "c/mock_driver.c", "-o", library], check=True)
    return library


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OCL_ICD_")}
    return inherited | {name: str(value) for name, value in settings.items()}


@pytest.fixture
def run_on_mock(run_python, mock_driver):
    return lambda code: run_python(PRELUDE + textwrap.dedent(code), env=environment(OCL_ICD_VENDORS=mock_driver))


def write_icd_files(folder, **libraries):
    folder.mkdir(parents=True, exist_ok=True)
    for name, library in libraries.items():
        (folder / f"{name}.icd").write_text(f"{library}\n")
    return folder


def test_a_driver_of_opencl_1_2_and_icd_2_passes_the_tests_of_devices(run_python, mock_driver):
    arguments = ["-m", "pytest", "-q", "-p", "no:cacheprovider", FOLDER / "test_vendor_devices.py"]
    result = run_python(arguments=arguments, env=environment(OCL_ICD_VENDORS=mock_driver, MOCK_ICD=2))
    assert " passed" in result.stdout


@pytest.mark.parametrize("variable", ["OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "CONDA_PREFIX", "VIRTUAL_ENV"])
def test_where_drivers_are_found(run_python, mock_driver, tmp_path, variable):
    folder = write_icd_files(tmp_path / "etc/OpenCL/vendors", mock=mock_driver, again=mock_driver)
    value = {"OCL_ICD_FILENAMES": f"{POCL}:{mock_driver}", "OCL_ICD_VENDORS": folder}.get(variable, tmp_path)
    names = run_python(NAMES, env=environment(**{variable: value})).stdout.strip().split("|")
    assert names.count("Mock GPU") == 1
    assert (len(names) == 1) == (variable == "OCL_ICD_VENDORS")


def test_nvidias_library_needs_no_icd_file(run_python, mock_driver, tmp_path):
    shutil.copy(mock_driver, tmp_path / "libnvidia-opencl.so.1")
    assert "Mock GPU" in run_python(NAMES, env=environment(LD_LIBRARY_PATH=tmp_path)).stdout
    assert run_python(NAMES, env=environment(LD_LIBRARY_PATH=tmp_path, NDRANGE_VENDORS=0)).stdout == "\n"


def test_info_and_the_error_for_no_gpu_say_why_drivers_failed(run_python, mock_driver, tmp_path):
    folder = write_icd_files(tmp_path / "v", gone="libgone.so \r", empty="", other="libm.so.6", mock=mock_driver)
    env = environment(OCL_ICD_VENDORS=folder, MOCK_ICD="broken")
    error = (
        "import pytest\nwith pytest.raises(nd.Error, match='no GPU') as caught: nd.Queue('gpu')\nprint(caught.value)"
    )
    for text in run_python(arguments=["-m", "ndrange", "info"], env=env).stdout, run_python(error, env=env).stdout:
        assert "libgone.so: cannot open" in text
        assert "empty.icd: it names no library" in text
        assert "libm.so.6: it is not an OpenCL driver" in text
        assert "libmock.so: its dispatch table has only one of the two tags" in text


def test_ndrange_does_not_find_itself_and_shows_a_loader_only_its_cpu(run_python, tmp_path):
    library = Path(nd.get_library())
    twin = shutil.copy(library, tmp_path / "libtwin.so")
    folder = write_icd_files(tmp_path / "v", own=library, twin=twin, pocl=POCL)
    code = """
        import pyopencl as cl
        print(len(nd.devices()), {len(each.get_devices()) for each in cl.get_platforms() if each.name == "ndrange"})"""
    env = environment(OCL_ICD_VENDORS=folder, LD_LIBRARY_PATH=library.parent)
    assert run_python(code, env=env).stdout == "2 {1}\n"
    assert run_python(code, env=env | {"NDRANGE_VENDORS": "1"}).stdout == "2 {2}\n"


@pytest.mark.parametrize("order", [" ".join(order) for order in itertools.permutations(["numba", "pocl", "ours"])])
def test_three_llvms_share_a_process(run_python, tmp_path, order):
    code = f"""
import numpy as np
x = np.zeros(1, np.int32)
def launch(device):
    import ndrange as nd
    nd.kernel("kernel void k(global int *x) {{ *x += 1; }}")(x, global_size=1, device=device)
def numba():
    import numba
    x[0] = numba.njit(lambda n: n + 1)(x[0])
def pocl():
    import ctypes
    ctypes.CDLL({POCL!r})
    launch("cpu:1")
def ours():
    launch("cpu")
for step in 2 * {order.split()}:
    globals()[step]()
print(x)"""
    assert run_python(arguments=["-c", code], env=environment(OCL_ICD_VENDORS=POCL)).stdout == "[6]\n"


def test_work_on_the_cpu_loads_no_driver_and_carries_over(run_on_mock):
    run_on_mock("""
        import pickle
        y = nd.zeros(N, np.int32)
        add(ones, y, global_size=N, queue=nd.Queue()).wait()
        view = np.asarray(y)
        pickle.loads(pickle.dumps(nd.device("cpu")))
        assert "libmock" not in open("/proc/self/maps").read()
        add(ones, y, global_size=N, device="gpu")
        assert (view == 2).all()""")


def test_the_calls_of_a_c_program_that_reach_the_driver(mock_driver, tmp_path):
    program = build(tmp_path / "tests", FOLDER.parent / "c/harness.c", FOLDER.parent / "c/on_mock.c", mock_driver)
    for name in subprocess.check_output([program], text=True).split():
        subprocess.run([program, name], env=environment(OCL_ICD_VENDORS=mock_driver), timeout=60, check=True)


def test_bytes_move_only_when_they_are_needed(run_on_mock):
    run_on_mock("""
        size, y = ones.nbytes, ones.copy()
        for wrap in np.asarray, nd.Buffer:
            add(wrap(ones), wrap(y), global_size=N, device="gpu")
            assert mock.moved() == (2 * size, size)

        x, y = nd.to_device(ones, "gpu"), nd.empty(2 * N, np.int32)
        queue = nd.Queue("gpu")
        queue.fill(y, 0)
        queue.copy(y[N:], x)
        for _ in range(3):
            add(x, y[:N], global_size=N, queue=queue)
            add(x, y[N - 1 : -1], global_size=N, device="gpu")
        assert mock.moved() == (size, 0)

        add(x, y[:N], global_size=N)
        assert mock.moved() == (0, 2 * size)
        add(x, y, global_size=N, device="gpu")
        assert mock.moved() == (size, 0)
        assert (np.asarray(y[:3]) == 5).all()
        assert mock.moved() == (0, 12)

        view = np.asarray(y)
        assert view[-2:].tolist() == [4, 1]
        mock.moved()
        add(x, y, global_size=N, device="gpu")
        assert mock.moved() == (2 * size, 2 * size)
        del view
        for _ in range(3):
            add(x, y, global_size=N, device="gpu")
        assert mock.moved() == (2 * size, 0)
        assert mock.pinned_bytes.value == 0

        large = np.arange(3 << 20, dtype=np.int32)
        assert np.array_equal(nd.to_device(large, "gpu").get(), large)
        assert mock.pinned_bytes.value == 2 * large.nbytes

        before = mock.live_buffers.value
        for _ in range(10):
            add(ones, nd.zeros(2 * N, np.int32)[N:], global_size=N, device="gpu")
        assert mock.live_buffers.value == before""")


def test_launches_reach_the_driver_before_earlier_ones_are_over(run_on_mock):
    run_on_mock("""
        x, y, queue = nd.to_device(ones, "gpu"), nd.to_device(ones, "gpu"), nd.Queue("gpu")
        mock.is_held.value = 1
        events = [add(x, y, global_size=N, queue=queue) for _ in range(100)]
        assert mock.launches.value == 100 and not events[0].done
        on_host = ones.copy()
        add(ones, on_host, global_size=N, queue=nd.Queue()).wait()
        mock.is_held.value = 0
        assert (y.get() == 101).all() and (on_host == 2).all()""")


def test_a_local_size_past_the_devices_limit_is_refused(run_on_mock):
    run_on_mock("""
        with pytest.raises(ValueError, match="up to 64 in dimension 2, not 128"):
            add(ones, ones.copy(), global_size=(1, 1, 128), local_size=(1, 1, 128), device="gpu")""")


def test_bytes_pass_between_two_drivers(run_python, mock_driver):
    code = """
        y = nd.zeros(N, np.int32)
        for device in "gpu", "cpu:1", "gpu", "cpu", "cpu:1":
            add(ones, y, global_size=N, device=device)
        assert (y.get() == 5).all()"""
    run_python(PRELUDE + textwrap.dedent(code), env=environment(OCL_ICD_VENDORS=mock_driver, OCL_ICD_FILENAMES=POCL))


def test_a_full_device_and_a_lost_one_leave_the_host_intact(run_on_mock):
    run_on_mock("""
        y, buffer, stranded = ones.copy(), nd.to_device(ones), nd.to_device(ones, "gpu")
        mock.is_full.value = 1
        for attempt in lambda: add(ones, y, global_size=N, device="gpu"), lambda: nd.to_device(ones, "gpu"):
            with pytest.raises(nd.Error, match="Mock GPU could not allocate.*out of memory"):
                attempt()
        mock.is_full.value = 0

        for target, queue in (y, None), (buffer, None), (buffer, nd.Queue("gpu")):
            mock.is_lost.value, mock.crashes_next_launch.value = 0, 1
            with pytest.raises(nd.Error, match="Mock GPU could not run add.*may be lost"):
                add(ones, target, global_size=N, device="gpu", queue=queue)
                queue.finish()
            assert (np.array(target) == 1).all()

        for attempt in stranded.get, lambda: np.asarray(stranded), lambda: add(ones, stranded, global_size=N):
            with pytest.raises(nd.Error, match="could not give data back"):
                attempt()
        stranded.set(ones)
        add(buffer, stranded, global_size=N)
        assert (stranded.get() == 2).all()""")


def test_after_fork_the_gpu_recommends_spawn_and_the_cpu_works(run_on_mock):
    run_on_mock("""
        y, on_gpu = ones.copy(), nd.to_device(ones, "gpu")
        add(ones, y, global_size=N, device="gpu")
        if not os.fork():
            launch = lambda kernel: kernel(ones, y, global_size=N, device="gpu")
            fresh = nd.kernel(add.program.source)
            for attempt in lambda: launch(add), lambda: launch(fresh), lambda: nd.Queue("gpu"), on_gpu.get:
                with pytest.raises(nd.Error, match="after fork.*spawn"):
                    attempt()
            del on_gpu, add
            fresh(ones, y, global_size=N)
            os._exit(int((y != 3).any()))
        assert os.wait()[1] == 0
        add(ones, on_gpu, global_size=N, device="gpu")
        assert (on_gpu.get() == 2).all()""")


def test_only_what_is_forwarded_is_advertised(run_python, mock_driver):
    code = """
        gpu = nd.device("gpu")
        assert set(gpu.extensions) == {"cl_khr_subgroups", "cl_khr_int64_base_atomics"}
        assert list(gpu.opencl_c_features) == ["__opencl_c_images"]
        assert gpu.version.startswith("OpenCL 1.2 ") and gpu.opencl_c_version.startswith("OpenCL C 1.2 ")"""
    run_python(code, env=environment(OCL_ICD_VENDORS=mock_driver, MOCK_BOASTS=1))


def test_the_library_needs_no_doubles(run_python, mock_driver):
    code = """
        for x in np.arange(-50, 950, dtype=np.int32) ** 3, np.linspace(-1, 2, 1000, dtype=np.float32):
            for bins in 7, [-1e3, 0.1, 0.5, 1e6]:
                assert (nd.histogram(x, bins, device="gpu")[0] == np.histogram(x, bins)[0]).all()
        assert (nd.sort(-x.astype(float), device="gpu") == -x[::-1]).all()
        assert np.isclose(nd.scan(x, device="gpu")[-1], x.sum())"""
    run_python(code, env=environment(OCL_ICD_VENDORS=mock_driver, MOCK_BOASTS=1))


def test_an_argument_that_is_only_read_is_not_downloaded(run_on_mock):
    run_on_mock("""
        kernel = nd.kernel('''
            int second(global int *p) { return p[1]; }
            kernel void k(global int *x, global int *y) {
                global int *row = x + get_global_id(0);
                if (x && row < x + 9) *y = second(row++) + vload2(0, x).y + ((global int2 *)x)->x + *row;
            }''')
        y = np.zeros(1, np.int32)
        kernel(ones, y, global_size=1, device="gpu")
        assert y == 4 and mock.moved()[1] == 4""")
