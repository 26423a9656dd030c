"""Registers the library with OpenCL's loaders, so that other programs find it."""

import importlib.util
import sys
from pathlib import Path

from ._paths import get_library

_FILE_NAME = "ndrange.icd"


def vendor_folders(system: bool) -> list[Path]:
    """The folders that the system's loader reads, or else those of the loaders in this Python environment."""
    if system:
        return [Path("/etc/OpenCL/vendors")]
    folders = []
    if Path(sys.prefix, "conda-meta").is_dir():
        folders.append(Path(sys.prefix, "etc/OpenCL/vendors"))
    pyopencl = importlib.util.find_spec("pyopencl")
    if pyopencl and pyopencl.origin and (bundled := Path(pyopencl.origin).with_name(".libs")).is_dir():
        folders.append(bundled)
    return folders


def install(folder: Path) -> Path:
    """Write the file that names this library, and return its path."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _FILE_NAME).write_text(get_library() + "\n")
    return folder / _FILE_NAME


def uninstall(folder: Path) -> Path | None:
    """Remove the file that `install` wrote and return its path. That of another installation stays."""
    path = folder / _FILE_NAME
    if not path.is_file() or path.read_text().strip() != get_library():
        return None
    path.unlink()
    return path
