"""Shows ndrange to every OpenCL loader of this Python, by naming a folder that has the usual drivers and then ndrange.

`ndrange icd --install` copies this file into `site-packages`, and has Python call `announce` as it starts. So it
imports nothing that costs time, and must do no harm once ndrange is gone.
"""

import os
import sys
import zlib

SYSTEM_FOLDER = "/etc/OpenCL/vendors"
FOLDER_NAME = "ndrange-vendors"  # The library knows this name, and takes it for no choice of the user's.
FILE_NAME = "ndrange.icd"


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.readline().strip()
    except OSError:
        return b""


def _list_drivers(library: bytes) -> list[bytes]:
    """The system's drivers and this environment's, once each and in the order in which loaders find them, then ours."""
    folders = os.environ.get("OPENCL_VENDOR_PATH") or SYSTEM_FOLDER, sys.prefix + "/etc/OpenCL/vendors"
    paths = [os.path.join(folder, name) for folder in folders if os.path.isdir(folder) for name in os.listdir(folder)]
    found = dict.fromkeys(_read(path) for path in paths if path.endswith(".icd"))
    return [*(driver for driver in found if driver not in (b"", library)), library]


def _write_folder(folder: str, drivers: list[bytes]) -> None:
    """Loaders take files in the file system's order, whatever their names, so that decides what each one holds."""
    draft = f"{folder}-{os.urandom(4).hex()}"
    os.mkdir(draft)
    for number in range(len(drivers)):
        open(f"{draft}/{number}.icd", "xb").close()
    for name, driver in zip(os.listdir(draft), drivers, strict=True):
        with open(f"{draft}/{name}", "wb") as file:
            file.write(driver + b"\n")
    try:
        os.rename(draft, folder)
    except OSError:
        if not os.path.isdir(folder):  # Otherwise another Python was quicker.
            raise


def merge(root: str) -> str:
    """Return the folder for today's drivers. Each list of them has its own, so that none changes under a loader."""
    library = _read(os.path.join(root, FILE_NAME))
    os.stat(library)
    drivers = _list_drivers(library)
    folder = os.path.join(root, f"{zlib.crc32(b':'.join(drivers)):08x}")
    if not os.path.isdir(folder):
        _write_folder(folder, drivers)
    return folder + "/"  # CUDA's loader adds no slash of its own.


def announce() -> None:
    """Set `OCL_ICD_VENDORS`, unless it is set, or ndrange is gone, or a new driver cannot be added."""
    if os.environ.get("OCL_ICD_VENDORS"):
        return
    try:
        os.environ["OCL_ICD_VENDORS"] = merge(os.path.join(os.path.dirname(os.path.abspath(__file__)), FOLDER_NAME))
    except OSError:
        return
