"""Computes a case's answer without LLVM: GCC compiles the kernel as C++, against `runtime`."""

import ctypes
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np

from .case import Local, View
from .languages import for_reference

RUNTIME = Path(__file__).with_name("runtime")
FLAGS = ["-fPIC", "-pipe", "-w", "-Wno-psabi", f"-I{RUNTIME}"]
KERNEL_FLAGS = ["-std=gnu++17", "-O0", "-fwrapv", "-ffp-contract=off", "-fno-exceptions", "-fno-rtti", "-fno-builtin"]
KERNEL_FLAGS += [
    "-frounding-math",  # or GCC takes `0.0f - (float)n` for `-(float)n`, which is wrong for zero
    "-fno-asynchronous-unwind-tables",
    "-fvisibility-inlines-hidden",
    "-fno-gnu-unique",
    "-fno-threadsafe-statics",
]


def find_gcc():
    """$CC, unless that is Clang."""
    compiler = shlex.split(os.environ.get("CC", "gcc"))
    macros = subprocess.run([*compiler, "-dM", "-E", "-x", "c", os.devnull], capture_output=True, check=True).stdout
    return ["gcc"] if b"__clang__" in macros else compiler


class Reference:
    def __init__(self, folder):
        self.compiler, self.folder = find_gcc(), Path(folder)
        self.header, scheduler = self.folder / "runtime.h", self.folder / "scheduler.so"
        self.header.write_text('#include "cuda.h"\n#include "opencl.h"\n')
        self._compile(*KERNEL_FLAGS, "-x", "c++-header", self.header)
        self._compile("-O2", "-shared", RUNTIME / "scheduler.c", "-o", scheduler)
        self.scheduler = ctypes.CDLL(str(scheduler), ctypes.RTLD_GLOBAL)
        self.scheduler.run.restype = ctypes.c_bool

    def _compile(self, *arguments, source=""):
        result = subprocess.run([*self.compiler, *FLAGS, *arguments], input=source, capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(result.stderr)

    def _build(self, case, count):
        arguments = ", ".join(f"argument{{addresses[{i}]}}" for i in range(count))
        entry = f'extern "C" void entry(void **addresses) {{ k({arguments}); }}'
        source = f"namespace {case.language} {{\n{for_reference(case.text, case.language)}{entry}\n}}"
        library = self.folder / "kernel.so"
        options = ["-include", self.header, "-shared", "-nostdlib", "-x", "c++", "-", "-lgcc", "-o", library]
        self._compile(*KERNEL_FLAGS, *options, source=source)
        return ctypes.CDLL(str(library))

    def run(self, case):
        """Returns the arrays, and whether an access was out of range."""
        arrays = {name: value.copy() for name, value in case.arguments.items() if isinstance(value, np.ndarray)}

        def storage(name, value):
            if isinstance(value, View):
                return arrays[value.of][value.start :]
            return (
                np.zeros(value.count * value.element_size, "u1")
                if isinstance(value, Local)
                else arrays.get(name, value)
            )

        values = [storage(*each) for each in case.arguments.items()]
        cells = [np.array(each.ctypes.data if each.ndim else each) for each in values]
        addresses = (ctypes.c_void_p * len(cells))(*(cell.ctypes.data for cell in cells))
        geometry = case.geometry
        parts = [(geometry.size, 1), (geometry.local or (), 1), (geometry.offset, 0)]
        sizes = (ctypes.c_uint64 * 9)(*(each for part, rest in parts for each in (*part, rest, rest, rest)[:3]))
        library = self._build(case, len(cells))
        try:
            if not self.scheduler.run(sizes, library.entry, addresses):
                raise RuntimeError("work-items wait for each other in vain")
        finally:
            ctypes.CDLL(None).dlclose(ctypes.c_void_p(library._handle))
        return arrays, ctypes.c_bool.in_dll(self.scheduler, "has_strayed").value
