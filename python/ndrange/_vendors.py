"""Shows ndrange to every OpenCL loader of this Python, by naming a folder that has it and the usual drivers.

`ndrange icd --install` copies this file beside that folder, and has Python call `announce` as it starts. So it imports
nothing that costs time, and must do no harm once ndrange is gone.
"""

import os
import sys

SYSTEM_FOLDER = "/etc/OpenCL/vendors"
FOLDER_NAME = "ndrange-vendors"  # The library knows this name, and takes it for no choice of the user's.
FILE_NAME = "zz-ndrange.icd"  # Khronos's loader lists drivers by name, and programs take the first.


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read().strip()
    except OSError:
        return b""


def _other_drivers(library: bytes) -> dict[str, str]:
    """The files that the system's loader or this environment's would read, by name, with one for each driver."""
    files, seen = {}, {library, b""}
    for folder in os.environ.get("OPENCL_VENDOR_PATH") or SYSTEM_FOLDER, sys.prefix + "/etc/OpenCL/vendors":
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
            path = os.path.abspath(os.path.join(folder, name))
            if name.endswith(".icd") and (driver := _read(path)) not in seen:
                seen.add(driver)
                files["own-" + name if name in files else name] = path
    return files


def _link(folder: str, files: dict[str, str]) -> None:
    """Make the folder's links those to `files`. Nothing is written unless drivers have come or gone."""
    with os.scandir(folder) as entries:
        links = {entry.name: os.readlink(entry) for entry in entries if entry.is_symlink()}
    for name, _ in links.items() - files.items():
        os.unlink(os.path.join(folder, name))
    for name, path in files.items() - links.items():
        os.symlink(path, os.path.join(folder, name))


def announce() -> None:
    """Set `OCL_ICD_VENDORS`, unless the user has. A folder that is out of date would hide a driver, so is not used."""
    folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), FOLDER_NAME, "")  # CUDA's loader needs the slash.
    library = _read(folder + FILE_NAME)
    if os.environ.get("OCL_ICD_VENDORS") or not os.path.exists(library):
        return
    for _ in range(3):  # Another Python may be making the same changes.
        try:
            _link(folder, _other_drivers(library))
        except OSError:
            continue
        os.environ["OCL_ICD_VENDORS"] = folder
        return
