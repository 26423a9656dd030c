"""Where the package keeps what is not Python."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))
LIBRARY = os.path.join(PACKAGE, "library")


def get_include() -> str:
    """Return the folder that holds `ndrange.h` and `CL/`, for a C compiler's `-I`."""
    return os.path.join(PACKAGE, "include")


def get_library() -> str:
    """Return the path of `libndrange.so`, to link with or to name in an `.icd` file."""
    return os.path.join(PACKAGE, "lib", "libndrange.so")
