"""Finds or makes the toolchain, and sets up a CMake build folder with it.

NDRANGE_TOOLCHAIN chooses the route: `system`, `conda`, or the path of a conda environment that has the packages in
conda-forge.txt. By default the system's is tried first.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONDA_PACKAGES = (ROOT / "toolchain/conda-forge.txt").read_text().split()
DEBIAN_PACKAGES = (ROOT / "toolchain/debian.txt").read_text().split()
NO_TOOLCHAIN = f"""ndrange needs LLVM 22 and some other tools to build. Either install them, which on Debian is

    sudo apt-get install {" ".join(DEBIAN_PACKAGES)}

or put micromamba, mamba or conda on the PATH, and the build will get them from conda-forge as if by

    micromamba create -p toolchain -c conda-forge {" ".join(CONDA_PACKAGES)}
"""


def check_system() -> None:
    """Stop, before anything is fetched or compiled, where no toolchain would help."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit(f"ndrange runs only on Linux on x86-64, and this is {sys.platform} on {platform.machine()}")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        sys.exit("ndrange needs Python's headers to build. On Debian: sudo apt-get install python3-dev")


def make_conda_environment() -> Path:
    """Return the cached environment, which is made on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "ndrange" / f"toolchain-{hashlib.sha256(' '.join(CONDA_PACKAGES).encode()).hexdigest()[:8]}"
    complete = prefix / ".complete"
    if not complete.exists():
        tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if tool is None:
            sys.exit(NO_TOOLCHAIN)
        shutil.rmtree(prefix, ignore_errors=True)
        command = [tool, "create", "-y", "-p", str(prefix), "--override-channels", "-c", "conda-forge", *CONDA_PACKAGES]
        if subprocess.run(command).returncode != 0:
            sys.exit(f"{tool} could not make the toolchain. {NO_TOOLCHAIN}")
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
    """Set up a build folder. If that fails, CMake has said why."""
    if shutil.which("cmake") and subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja"]).returncode == 0:
        return True
    (folder / "CMakeCache.txt").unlink(missing_ok=True)  # it would remember the wrong tools
    return False


def prepare_build_folder(name: str) -> Path:
    """Choose the toolchain, and return the folder in which it builds. The folder stays for the next build."""
    check_system()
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
    sys.exit(NO_TOOLCHAIN)
