"""Has CMake build the core, builds the extension, and puts both in the package."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build import build
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).parent))  # pip leaves it out
from toolchain.choice import ROOT, prepare_build_folder

SHIPPED_KERNELS = "examples", "library"


def opencl_headers(folder: Path) -> Path:
    """The folder holding CL/ that CMake found."""
    cache = (folder / "CMakeCache.txt").read_text()
    return Path(cache.partition("\nOPENCL_INCLUDE_DIR:PATH=")[2].partition("\n")[0])


class BuildAfresh(build):
    """setuptools would ship whatever an earlier build left, files deleted since included."""

    def run(self) -> None:
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()


class BuildWithCore(build_ext):
    """Builds libndrange.so first, and puts it in the package with its headers and the example kernels."""

    def run(self) -> None:
        core = prepare_build_folder("dev" if self.inplace else "release")
        subprocess.run(["cmake", "--build", core, "--target", "ndrange"], check=True)
        (extension,) = self.extensions
        extension.library_dirs.append(str(core))
        # Debian's Python.h reaches into /usr/include, where a conda compiler does not look.
        extension.extra_compile_args += [f"-idirafter{opencl_headers(core)}", "-idirafter/usr/include"]
        super().run()
        module = Path(self.get_ext_fullpath(extension.name))
        if self.inplace:
            self.link_parts(core, module.parent)
        else:
            self.copy_parts(core, module.parent)
            self.register_with_pyopencl(module.parents[1])
            # Python's link flags and conda's compiler both add folders of this machine.
            subprocess.run(["patchelf", "--set-rpath", "$ORIGIN/lib", module], check=True)

    @staticmethod
    def link_parts(core: Path, package: Path) -> None:
        kernels = {name: ROOT / "kernels" / name for name in SHIPPED_KERNELS}
        for name, target in {"lib": core, "include": ROOT / "include", **kernels}.items():
            (package / name).unlink(missing_ok=True)
            (package / name).symlink_to(target)

    @staticmethod
    def copy_parts(core: Path, package: Path) -> None:
        subprocess.run(["cmake", "--install", core, "--prefix", package.resolve()], check=True)
        shutil.copytree(opencl_headers(core) / "CL", package / "include/CL", ignore=shutil.ignore_patterns("*.hpp"))
        for name in SHIPPED_KERNELS:
            shutil.copytree(ROOT / "kernels" / name, package / name)

    @staticmethod
    def register_with_pyopencl(packages: Path) -> None:
        """PyOpenCL's loader reads its own folder. The installer owns what we put there, and so removes it too."""
        (packages / "pyopencl/.libs").mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "python/for_pyopencl/ndrange.icd", packages / "pyopencl/.libs")
        shutil.copy(ROOT / "python/for_pyopencl/pyopencl.py", packages)


def files(pattern: str) -> list[str]:
    return sorted(str(path.relative_to(ROOT)) for path in ROOT.glob(pattern))


setup(
    ext_modules=[
        Extension(
            "ndrange._core",
            sources=files("python/ext/*.c"),
            depends=files("python/ext/*.h") + files("include/*.h"),
            include_dirs=["include"],
            libraries=["ndrange", "m"],
            extra_compile_args=[
                *("-std=gnu17", "-O2", "-g0", "-Wall", "-Wextra", "-fvisibility=hidden", "-fno-plt"),
                f"-isystem{numpy.get_include()}",
            ],
            extra_link_args=["-Wl,-rpath,$ORIGIN/lib"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build": BuildAfresh, "build_ext": BuildWithCore},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
