"""Builds the wheel that is published, in dist/. conda-forge's toolchain links against glibc 2.28 on any system."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from .choice import ROOT, activate, check_system, make_conda_environment

POLICY = "manylinux_2_28_x86_64"
SIZE_LIMIT = 50_000_000
# For each thing in the wheel that is not ours: the package that has its licence, and where.
LICENCES = {
    "llvm/LICENSE.TXT": ("llvmdev", "info/licenses/llvm/LICENSE.TXT"),
    "clang/LICENSE.TXT": ("clangdev", "info/licenses/clang/LICENSE.TXT"),
    "sleef/LICENSE.txt": ("sleef", "info/licenses/LICENSE.txt"),
    "opencl-headers/LICENSE": ("opencl-headers", "info/licenses/LICENSE"),
    "zlib/LICENSE": ("zlib", "info/licenses/LICENSE"),
    "zstd/LICENSE": ("zstd", "info/licenses/LICENSE"),
    "libgomp-libstdc++-libgcc/COPYING.RUNTIME": ("libgcc", "share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION"),
    "libgomp-libstdc++-libgcc/COPYING3": ("ld_impl_linux-64", "info/licenses/COPYING3"),  # GCC's packages lack it
}


def read_licences(prefix: Path) -> dict[str, bytes]:
    """The licences' texts, and a list of the packages from which the bundled code comes."""
    records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    packages = {record["name"]: record for record in records}
    texts = {}
    for name, (package, place) in LICENCES.items():
        path = Path(packages[package]["link"]["source"], place)
        if not path.exists():
            sys.exit(f"There is no {path}. If conda's package cache was cleaned, delete {prefix} and try again.")
        texts[name] = path.read_bytes()
    bundled = ["llvmdev", "clangdev", "sleef", "opencl-headers", "zlib", "zstd", "libgomp", "libstdcxx", "libgcc"]
    lines = ["{name} {version} ({build}): {license}\n".format_map(packages[name]) for name in bundled]
    heading = "This wheel holds code from these conda-forge packages, whose recipes name its source:\n\n"
    return texts | {"BUNDLED.txt": "".join([heading, *lines]).encode()}


def check(wheel: Path, build_paths: list[Path]) -> None:
    """Stop if the wheel is too large or names a folder of this machine."""
    if wheel.stat().st_size > SIZE_LIMIT:
        sys.exit(f"{wheel.name} has {wheel.stat().st_size} bytes, and the limit is {SIZE_LIMIT}")
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            for path in build_paths:
                if bytes(path) in content:
                    sys.exit(f"{name} holds the path {path}")


def main() -> None:
    check_system()
    prefix = make_conda_environment()
    licences = read_licences(prefix)
    activate(prefix)  # auditwheel needs its patchelf
    os.environ["NDRANGE_TOOLCHAIN"] = str(prefix)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-v", "--no-deps", "-w", folder, ROOT], check=True)
        (plain,) = Path(folder).glob("*.whl")
        with zipfile.ZipFile(plain, "a", zipfile.ZIP_DEFLATED) as archive:
            (own,) = (name for name in archive.namelist() if name.endswith(".dist-info/licenses/LICENSE"))
            for name, text in licences.items():
                archive.writestr(own.removesuffix("LICENSE") + name, text)
        # This refuses what the policy forbids, tags the wheel and writes its RECORD anew.
        repair = ["auditwheel", "repair", "--plat", POLICY, "--only-plat", "-z", "9", "-w", folder, str(plain)]
        subprocess.run([sys.executable, "-m", *repair], check=True)
        (wheel,) = Path(folder).glob(f"*{POLICY}.whl")
        check(wheel, [ROOT / "csrc", ROOT / "kernels", ROOT / "build", prefix, Path(folder)])
        (ROOT / "dist").mkdir(exist_ok=True)
        print(f"{shutil.copy(wheel, ROOT / 'dist')}: {wheel.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
