"""Runs a case on another OpenCL driver, through the system's loader."""

import ctypes
import functools
import os
import tempfile
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from .case import Local, View

ALL_DEVICES, COPY_HOST_POINTER, BUILD_LOG = c_uint64(0xFFFFFFFF), c_uint64(1 << 5), 0x1183


class Peer:
    def __init__(self, library):
        self.folder = tempfile.TemporaryDirectory()
        Path(self.folder.name, "peer.icd").write_text(library + "\n")
        os.environ.pop("OCL_ICD_FILENAMES", None)
        os.environ.update(OCL_ICD_VENDORS=self.folder.name, XDG_CACHE_HOME=self.folder.name, POCL_KERNEL_CACHE="0")
        self.loader = ctypes.CDLL("libOpenCL.so.1")
        platform, self.device = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        self.call("clGetDeviceIDs", platform, ALL_DEVICES, 1, byref(self.device), None)
        self.context = self.create("clCreateContext", None, 1, byref(self.device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, self.device, c_uint64(0))

    def call(self, name, *arguments):
        if status := getattr(self.loader, name)(*arguments):
            raise RuntimeError(f"{name} gave {status}")

    def create(self, name, *arguments):
        function, status = getattr(self.loader, name), c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(status)))
        if status:
            raise RuntimeError(f"{name} gave {status.value}")
        return handle

    def build(self, source):
        text = ctypes.c_char_p(source.encode())
        program = self.create("clCreateProgramWithSource", self.context, 1, byref(text), None)
        if self.loader.clBuildProgram(program, 0, None, b"-w -cl-fp32-correctly-rounded-divide-sqrt", None, None):
            log = ctypes.create_string_buffer(1 << 16)
            self.call("clGetProgramBuildInfo", program, self.device, BUILD_LOG, c_size_t(len(log)), log, None)
            raise RuntimeError(log.value.decode())
        kernel = self.create("clCreateKernel", program, b"k")
        self.call("clReleaseProgram", program)
        return kernel

    def run(self, case):
        arrays = {name: value.copy() for name, value in case.arguments.items() if isinstance(value, np.ndarray)}
        extents = {name: (c_size_t(array.nbytes), c_void_p(array.ctypes.data)) for name, array in arrays.items()}
        buffers = {
            name: self.create("clCreateBuffer", self.context, COPY_HOST_POINTER, *extent)
            for name, extent in extents.items()
        }
        # OpenCL has no view at any offset, so the kernel moves its pointer.
        views = {name: value for name, value in case.arguments.items() if isinstance(value, View)}
        moves = "".join(f"{name} += {view.start}; " for name, view in views.items())
        kernel = self.build(case.source.replace("uint h = 1;", f"{moves}uint h = 1;"))
        for i, (name, value) in enumerate(case.arguments.items()):
            if isinstance(value, Local):
                size, address = value.count * value.element_size, None
            elif isinstance(value, np.generic):
                size, address = value.nbytes, value.tobytes()
            else:
                size, address = ctypes.sizeof(c_void_p), byref(buffers[views[name].of if name in views else name])
            self.call("clSetKernelArg", kernel, i, c_size_t(size), address)
        geometry = case.geometry
        sizes = [each and (c_size_t * 3)(*each) for each in (geometry.offset, geometry.size, geometry.local)]
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, len(geometry.size), *sizes, 0, None, None)
        for name, buffer in buffers.items():
            self.call("clEnqueueReadBuffer", self.queue, buffer, 1, c_size_t(0), *extents[name], 0, None, None)
            self.call("clReleaseMemObject", buffer)
        self.call("clReleaseKernel", kernel)
        return arrays


_load = functools.cache(Peer)


def run_on_peer(case, library):
    return _load(library).run(case)
