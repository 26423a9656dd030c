"""Runs another program with ndrange as its only OpenCL driver."""

import os
import signal
import sys
from typing import NoReturn

from ._paths import get_library

# A shell gives these statuses.
_CANNOT_RUN, _NOT_FOUND = 126, 127


def _environment(debug: bool, gpu: bool) -> dict[str, str]:
    library = get_library()
    stand_in = os.path.join(os.path.dirname(library), "loader")
    settings = {
        # A program that asks for libOpenCL by name gets ours, whatever its loader would have heeded.
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [stand_in, os.environ.get("LD_LIBRARY_PATH")])),
        # Others bring a loader. ocl-icd takes the first for a library; Khronos's finds no folder, and takes the second.
        "OCL_ICD_VENDORS": library,
        "OCL_ICD_FILENAMES": library,
        "OCL_ICD_DEFAULT_PLATFORM": "0",
        "NDRANGE_VENDORS": "0",
        "NDRANGE_DEVICE_TYPE": "gpu" if gpu else "any",
    }
    # These choose among platforms that are now hidden.
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYOPENCL_CTX", "PYOPENCL_TEST")}
    return inherited | settings | ({"NDRANGE_DEBUG": "1"} if debug else {})


def run(command: list[str], *, debug: bool, gpu: bool) -> NoReturn:
    """Become the program, so that its signals, streams and exit status need no passing on."""
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores these, and the program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, _environment(debug, gpu))
    except OSError as error:
        print(f"ndrange: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN)
