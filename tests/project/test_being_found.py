"""How loaders come to list ndrange: by its installation alone, and after `ndrange icd --install`."""

import ctypes.util
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import ndrange as nd
from ndrange import _icd, _vendors
from tests.devices.test_drivers import POCL, environment, mock_driver, write_icd_files  # noqa: F401

pytestmark = pytest.mark.skipif(not ctypes.util.find_library("pocl"), reason="needs PoCL, as in pocl-opencl-icd")

SHIPPED = Path(__file__).parents[2] / "python/for_pyopencl"
PYOPENCL = Path(importlib.util.find_spec("pyopencl").origin).parent
OTHER = "Portable Computing Language"
BY_PYOPENCL = "import pyopencl; print(*(each.name for each in pyopencl.get_platforms()), sep='\\n')"
VARIABLE = "import os; print(os.environ.get('OCL_ICD_VENDORS'))"
BY_THE_SYSTEM = """
from ctypes import *
loader, platforms, name = CDLL("libOpenCL.so.1"), (c_void_p * 8)(), create_string_buffer(99)
loader.clGetPlatformIDs(8, platforms, None)
for platform in filter(None, platforms):
    loader.clGetPlatformInfo(c_void_p(platform), 0x902, c_size_t(99), name, None)
    print(name.value.decode())
"""


class Environment:
    """A virtual environment that is laid out as pip would, on a system whose only driver is PoCL."""

    def __init__(self, root):
        self.root, self.system = root / "env", write_icd_files(root / "system", pocl=POCL)
        venv.create(self.root, symlinks=True)
        (self.packages,) = self.root.glob("lib/python*/site-packages")
        (self.packages / "ndrange").symlink_to(Path(nd.__file__).parent)
        (self.packages / "pyopencl/.libs").mkdir(parents=True)
        shutil.copy(SHIPPED / "ndrange.icd", self.packages / "pyopencl/.libs")
        shutil.copy(SHIPPED / "pyopencl.py", self.packages)
        (self.packages / "the_rest.pth").write_text("\n".join(sys.path))

    def add_pyopencl(self):
        ignored = shutil.ignore_patterns("*.icd")
        shutil.copytree(PYOPENCL, self.packages / "pyopencl", dirs_exist_ok=True, ignore=ignored)

    def run(self, *arguments, **settings):
        env = environment(OPENCL_VENDOR_PATH=self.system, PYTHONPATH="", PYTHONDONTWRITEBYTECODE="", **settings)
        command = [self.root / "bin/python", *arguments]
        result = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    def icd(self, action):
        return self.run("-m", "ndrange", "icd", action)

    def files(self):
        return {path for path in self.root.rglob("*") if not path.is_dir()}


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path)


@pytest.mark.skipif(os.path.islink(nd.get_include()), reason="a build in place is not installed")
def test_the_installed_package_needs_no_further_step(run_python):
    assert run_python(arguments=["-c", BY_PYOPENCL], env=environment()).stdout.splitlines().count("ndrange") == 1
    assert subprocess.check_output([Path(sys.executable).with_name("ndrange"), "icd"], text=True).strip() == (
        nd.get_library()
    )


def test_pyopencl_lists_ndrange_after_the_systems_drivers_and_only_once(env):
    env.add_pyopencl()
    assert env.run("-c", BY_PYOPENCL) == [OTHER, "ndrange"]
    write_icd_files(env.system, own=nd.get_library())
    assert sorted(env.run("-c", BY_PYOPENCL, OCL_ICD_FILENAMES=nd.get_library())) == [OTHER, "ndrange"]


def test_each_loader_of_a_process_lists_it_even_when_loaded_again(env):
    env.add_pyopencl()
    write_icd_files(env.system, own=nd.get_library())
    unload = "import _ctypes; _ctypes.dlclose(loader._handle)"
    assert env.run("-c", "\n".join([BY_THE_SYSTEM, unload, BY_THE_SYSTEM, BY_PYOPENCL])).count("ndrange") == 3


def test_a_gpu_stays_the_default_device(env, mock_driver):  # noqa: F811
    env.add_pyopencl()
    write_icd_files(env.system, pocl=mock_driver)
    code = "import pyopencl as cl; print([each.get_devices()[0].version[:18] for each in cl.get_platforms()][1:])"
    for _ in "before", "after":
        assert env.run("-c", code) == ["['OpenCL 3.0 ndrange']"]
        env.icd("--install")


def test_pyopencl_is_absent_until_it_is_installed_here_or_further_along_the_path(env):
    assert env.run("-c", "import pyopencl; print(pyopencl.__file__)") == [str(PYOPENCL / "__init__.py")]
    (env.packages / "the_rest.pth").unlink()
    code = "try: import pyopencl.array\nexcept ModuleNotFoundError as error: print(error.name)"
    assert env.run("-c", code) == ["pyopencl"]


def test_registering_reaches_every_loader_once_and_follows_the_systems_drivers(env):
    env.add_pyopencl()
    assert env.run("-c", BY_THE_SYSTEM) == [OTHER]
    env.icd("--install")
    for listing in BY_THE_SYSTEM, BY_PYOPENCL:
        assert env.run("-c", listing) == [OTHER, "ndrange"]
    (env.system / "pocl.icd").unlink()
    assert env.run("-c", BY_THE_SYSTEM) == ["ndrange"]
    write_icd_files(env.system, later=POCL)
    write_icd_files(env.root / "etc/OpenCL/vendors", same=POCL)
    assert env.run("-c", BY_THE_SYSTEM) == [OTHER, "ndrange"]
    assert env.run("-c", BY_THE_SYSTEM, OCL_ICD_VENDORS=POCL) == [OTHER]


def test_registering_hides_no_driver_from_ndrange_itself(env, mock_driver, tmp_path):  # noqa: F811
    env.icd("--install")
    shutil.copy(mock_driver, tmp_path / "libnvidia-opencl.so.1")
    assert "gpu: Mock GPU" in env.run("-m", "ndrange", "info", LD_LIBRARY_PATH=tmp_path)


def test_registering_keeps_the_order_in_which_loaders_find_drivers(env):
    write_icd_files(env.system, **{name: f"lib{name}.so" for name in "abcdef"})
    env.icd("--install")
    (folder,) = map(Path, env.run("-c", VARIABLE))
    before, after = ([(each / name).read_text() for name in os.listdir(each)] for each in (env.system, folder))
    assert after[:-1] == before and os.path.samefile(after[-1].strip(), nd.get_library())


def test_a_registration_is_ignored_if_its_folder_cannot_be_made_or_the_library_is_gone(env):
    env.icd("--install")
    (folder,) = map(Path, env.run("-c", VARIABLE))
    shutil.rmtree(folder)
    folder.touch()  # Permissions would not stop root.
    assert env.run("-c", VARIABLE) == ["None"]
    (folder.parent / _vendors.FILE_NAME).write_text("/gone/libndrange.so\n")
    assert env.run("-c", VARIABLE) == ["None"]


def test_unregistering_removes_exactly_what_was_written(env):
    (env.root / "conda-meta").mkdir()
    folder = write_icd_files(env.root / "etc/OpenCL/vendors", other="libother.so")
    before = env.files()
    env.icd("--install")
    assert os.path.samefile((folder / "ndrange.icd").read_text().strip(), nd.get_library())
    env.icd("--uninstall")
    assert env.files() == before
    write_icd_files(folder, ndrange="/another/installation/libndrange.so")
    assert env.icd("--uninstall") == ["Nothing to remove"]


def test_registering_with_the_system_writes_one_file(monkeypatch, tmp_path):
    monkeypatch.setattr(_vendors, "SYSTEM_FOLDER", str(tmp_path))
    assert _icd.install(system=True) == [tmp_path / "ndrange.icd"] == list(tmp_path.iterdir())
    assert _icd.uninstall(system=True) == [tmp_path / "ndrange.icd"]
    assert not list(tmp_path.iterdir())
