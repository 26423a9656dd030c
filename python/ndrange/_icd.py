"""Registers the library with OpenCL's loaders, so that other programs find it."""

import os
import shutil
import site
import sys
import sysconfig
from pathlib import Path

from . import _vendors
from ._paths import PACKAGE, get_library

_HOOK = "_ndrange_vendors"


def _site_folder() -> Path:
    """The folder whose `.pth` files Python reads: the one that holds this package, if it does."""
    own = Path(PACKAGE).parent
    return own if str(own) in (*site.getsitepackages(), site.USER_SITE) else Path(sysconfig.get_path("purelib"))


def _icd_files(system: bool) -> list[Path]:
    if system:
        return [Path(_vendors.SYSTEM_FOLDER, _vendors.FILE_NAME)]
    is_conda = Path(sys.prefix, "conda-meta").is_dir()
    merged = _site_folder() / _vendors.FOLDER_NAME / _vendors.FILE_NAME
    return [merged] + [Path(sys.prefix, "etc/OpenCL/vendors", _vendors.FILE_NAME)] * is_conda


def _hook_files() -> dict[Path, str]:
    return {
        _site_folder() / f"{_HOOK}.py": Path(_vendors.__file__).read_text(),
        _site_folder() / f"{_HOOK}.pth": f"import {_HOOK}; {_HOOK}.announce()\n",
    }


def install(system: bool) -> list[Path]:
    """Register the library with the system's loaders, or else with this environment's. Return the files written."""
    files = dict.fromkeys(_icd_files(system), get_library() + "\n") | ({} if system else _hook_files())
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    if not system:  # Those who use the environment may not be allowed to write in it.
        _vendors.merge(str(_site_folder() / _vendors.FOLDER_NAME))
    return list(files)


def uninstall(system: bool) -> list[Path]:
    """Remove what `install` wrote, and return those files. Those of another installation stay."""
    files = [path for path in _icd_files(system) if path.is_file() and _is_ours(path.read_text().strip())]
    merged = _site_folder() / _vendors.FOLDER_NAME
    has_hook = merged / _vendors.FILE_NAME in files
    if has_hook:
        files += [path for path in _hook_files() if path.exists()]
    for path in reversed(files):
        path.unlink()
    if has_hook:
        shutil.rmtree(merged)
        for compiled in _site_folder().glob(f"__pycache__/{_HOOK}.*"):
            compiled.unlink()
    return files


def _is_ours(library: str) -> bool:
    return os.path.realpath(library) == os.path.realpath(get_library())
