"""Keeps `import pyopencl` failing where PyOpenCL is not installed. This file belongs to ndrange.

ndrange puts a file in `pyopencl/.libs/`, for PyOpenCL's loader to find. Python would take that folder alone for an
empty package. It prefers this module to such a folder, and the real package to this module.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

# PyOpenCL may be further along the path, unless what is there is another copy of this file.
_found = (PathFinder.find_spec(__name__, [folder]) for folder in sys.path)
_packages = (spec for spec in _found if spec and spec.origin and os.path.basename(spec.origin) == "__init__.py")
_spec = next(_packages, None)
if not _spec or not _spec.loader:
    raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)
sys.modules[__name__] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[__name__])
