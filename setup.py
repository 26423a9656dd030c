"""Finds or makes the toolchain, has CMake build the core, then builds the extension.

NDRANGE_TOOLCHAIN chooses the route: `system`, `conda`, or the path of a conda environment that has the packages in
toolchain/conda-forge.txt. By default the system's is tried first.
"""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

ROOT = Path(__file__).resolve().parent
SHIPPED_KERNELS = "examples", "library"
CONDA_PACKAGES = (ROOT / "toolchain/conda-forge.txt").read_text().split()
DEBIAN_PACKAGES = (ROOT / "toolchain/debian.txt").read_text().split()
SIGNS_OF_A_MISSING_TOOL = (
    "No module named",
    "Cannot find",
    "Could NOT find",
    "_COMPILER",
    "not able to compile",
    "or higher is required",
)
NO_TOOLCHAIN = f"""ndrange needs LLVM 22 to build. Either install it, which on Debian is

    sudo apt-get install {" ".join(DEBIAN_PACKAGES)}

or put micromamba, mamba or conda on the PATH, and the build will get it from conda-forge as if by

    micromamba create -p toolchain -c conda-forge {" ".join(CONDA_PACKAGES)}
"""


def make_conda_environment() -> Path:
    """Return the cached environment, which is made on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "ndrange" / f"toolchain-{hashlib.sha256(' '.join(CONDA_PACKAGES).encode()).hexdigest()[:8]}"
    complete = prefix / ".complete"
    if not complete.exists():
        tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if tool is None:
            raise PlatformError(NO_TOOLCHAIN)
        shutil.rmtree(prefix, ignore_errors=True)
        command = [tool, "create", "-y", "-p", str(prefix), "--override-channels", "-c", "conda-forge", *CONDA_PACKAGES]
        if subprocess.run(command).returncode != 0:
            raise PlatformError(f"{tool} could not make the toolchain. {NO_TOOLCHAIN}")
        complete.touch()
    return prefix


def activate(prefix: Path) -> None:
    """Make CMake and setuptools use a conda environment's tools and libraries."""
    os.environ.update(
        PATH=f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        CMAKE_PREFIX_PATH=str(prefix),
        CC=str(prefix / "bin/x86_64-conda-linux-gnu-gcc"),
        CXX=str(prefix / "bin/x86_64-conda-linux-gnu-g++"),
    )


def configure(folder: Path) -> bool:
    """Set up a build folder. False if the toolchain lacks something."""
    if shutil.which("cmake") is None or shutil.which("ninja") is None:
        return False
    result = subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja"], stderr=subprocess.PIPE, text=True)
    sys.stderr.write(result.stderr)
    if result.returncode == 0:
        return True
    if not any(sign in result.stderr for sign in SIGNS_OF_A_MISSING_TOOL):
        raise PlatformError("CMake failed; its reason is above")
    (folder / "CMakeCache.txt").unlink(missing_ok=True)  # it would remember what was not found
    return False


def prepare_build_folder(name: str) -> Path:
    """Choose the toolchain, and return the folder in which it builds. The folder stays for the next build."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise PlatformError(f"ndrange runs on Linux on x86-64, and this is {sys.platform} on {platform.machine()}")
    route = os.environ.get("NDRANGE_TOOLCHAIN", "")
    folder = ROOT / "build" / name
    if route in ("", "system") and configure(folder):
        return folder
    if route != "system":
        prefix = make_conda_environment() if route in ("", "conda") else Path(route).resolve()
        activate(prefix)
        folder = ROOT / "build" / f"{name}-{prefix.name}"
        if configure(folder):
            return folder
    raise PlatformError(NO_TOOLCHAIN)


def opencl_headers(folder: Path) -> Path:
    """The folder holding CL/ that CMake found."""
    cache = (folder / "CMakeCache.txt").read_text()
    return Path(cache.partition("\nOPENCL_INCLUDE_DIR:PATH=")[2].partition("\n")[0])


class BuildWithCore(build_ext):
    """Builds libndrange.so first, and puts it in the package with its headers and the example kernels."""

    def run(self) -> None:
        core = prepare_build_folder("dev" if self.inplace else "release")
        subprocess.run(["cmake", "--build", core, "--target", "ndrange"], check=True)
        (extension,) = self.extensions
        extension.library_dirs.append(str(core))
        # Debian's Python.h reaches into /usr/include, where a conda compiler does not look.
        extension.extra_compile_args += [f"-idirafter{opencl_headers(core)}", "-idirafter/usr/include"]
        self.force = self.force or not self.inplace
        super().run()
        package = Path(self.get_ext_fullpath(extension.name)).parent
        if self.inplace:
            self.link_parts(core, package)
        else:
            self.copy_parts(core, package)

    @staticmethod
    def link_parts(core: Path, package: Path) -> None:
        kernels = {name: ROOT / "kernels" / name for name in SHIPPED_KERNELS}
        for name, target in {"lib": core, "include": ROOT / "include", **kernels}.items():
            (package / name).unlink(missing_ok=True)
            (package / name).symlink_to(target)

    @staticmethod
    def copy_parts(core: Path, package: Path) -> None:
        for name in ("lib", "include", *SHIPPED_KERNELS):
            shutil.rmtree(package / name, ignore_errors=True)
        subprocess.run(["cmake", "--install", core, "--prefix", package.resolve()], check=True)
        shutil.copytree(opencl_headers(core) / "CL", package / "include/CL", ignore=shutil.ignore_patterns("*.hpp"))
        for name in SHIPPED_KERNELS:
            shutil.copytree(ROOT / "kernels" / name, package / name)


def files(pattern: str) -> list[str]:
    return sorted(str(path.relative_to(ROOT)) for path in ROOT.glob(pattern))


setup(
    ext_modules=[
        Extension(
            "ndrange._core",
            sources=files("python/ext/*.c"),
            depends=files("python/ext/*.h") + files("include/*.h"),
            include_dirs=["include"],
            libraries=["ndrange"],
            extra_compile_args=[
                *("-std=gnu17", "-O2", "-g0", "-Wall", "-Wextra", "-fvisibility=hidden", "-fno-plt"),
                f"-isystem{numpy.get_include()}",
            ],
            extra_link_args=["-Wl,-rpath,$ORIGIN/lib"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithCore},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
