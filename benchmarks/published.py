"""Work for published OpenCL programs and packages, which are used unmodified and as their manuals show.

A job imports its package and makes its input, and returns a function that is timed. That does the work once, and
returns its results on the host. Whatever builds kernels is inside it, and cached if a user would keep it.
"""

import importlib.util
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

f32 = np.float32
Run = Callable[[], list[Any]]
Maker = Callable[[np.random.Generator], Run]


@dataclass
class Job:
    make: Maker
    needs: str  # a module or a command
    tolerance: float  # on each result's |ours - theirs| / |theirs|, in the 2-norm

    @property
    def is_installed(self) -> bool:
        return bool(shutil.which(self.needs) or importlib.util.find_spec(self.needs))


JOBS: dict[str, Job] = {}


def job(needs: str, tolerance: float = 1e-3) -> Callable[[Maker], Maker]:
    return lambda make: JOBS.setdefault(make.__name__, Job(make, needs, tolerance)).make


@cache
def context() -> Any:
    """Intel's runtime refuses a context that only its queue holds."""
    import pyopencl as cl

    return cl.Context(cl.get_platforms()[0].get_devices()[:1])


@cache
def queue() -> Any:
    import pyopencl as cl

    return cl.CommandQueue(context())


def spots(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Round spots on a noisy ground, like cells under a microscope, between 0 and 255."""
    image, axes = 10 * rng.random(shape, f32), np.ogrid[(slice(-8, 8),) * len(shape)]
    spot = np.exp(-sum(axis**2 for axis in axes) / 18).astype(f32)
    for corner in rng.integers(0, np.subtract(shape, 16), (image.size // (4 * spot.size), len(shape))):
        image[tuple(slice(start, start + 16) for start in corner)] += rng.uniform(100, 200) * spot
    return image.clip(0, 255)


def opencv_run(pixels: np.ndarray, process: Callable[[Any], list[Any]]) -> Run:
    import cv2

    def run() -> list[Any]:
        if not cv2.ocl.useOpenCL():
            raise RuntimeError("OpenCV found no OpenCL device")
        return [result.get() for result in process(cv2.UMat(pixels))]

    return run


@job("cv2", 0.05)  # Equalising a dull picture magnifies each driver's rounding.
def opencv_preprocess(rng):
    import cv2

    def process(frame):
        small = cv2.resize(frame, (960, 540))
        grey = cv2.cvtColor(cv2.GaussianBlur(small, (5, 5), 0), cv2.COLOR_BGR2GRAY)
        return [cv2.cvtColor(small, cv2.COLOR_BGR2YCrCb), cv2.equalizeHist(grey), cv2.flip(small, 1)]

    return opencv_run(np.dstack([spots(rng, 1080, 1920) for _ in "bgr"]).astype(np.uint8), process)


@job("cv2", 0.02)
def opencv_outlines(rng):
    import cv2

    def process(frame):
        smooth = cv2.medianBlur(frame, 5)
        mask = cv2.threshold(smooth, 60, 255, cv2.THRESH_BINARY)[1]
        opened = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        return [opened, cv2.Canny(smooth, 40, 100), cv2.Laplacian(smooth, cv2.CV_32F, ksize=3)]

    return opencv_run(spots(rng, 720, 1280).astype(np.uint8), process)


@job("cv2", 0.01)
def opencv_pyramid(rng):
    import cv2

    def process(frame):
        levels = [cv2.warpAffine(frame, cv2.getRotationMatrix2D((512, 512), 7, 1), (1024, 1024))]
        for _ in range(4):
            levels.append(cv2.pyrDown(levels[-1]))
        return [cv2.absdiff(fine, cv2.pyrUp(coarse)) for fine, coarse in zip(levels, levels[1:], strict=False)]

    return opencv_run(spots(rng, 1024, 1024), process)


@job("cv2", 0.02)
def opencv_flow(rng):
    import cv2

    scene = spots(rng, 330, 490).astype(np.uint8)
    later = scene[3:323, 2:482].copy()
    return opencv_run(
        scene[:320, :480].copy(),
        lambda frame: [cv2.calcOpticalFlowFarneback(frame, cv2.UMat(later), None, 0.5, 2, 13, 2, 5, 1.1, 0)],
    )


@job("pyclesperanto", 0.02)
def clesperanto_nuclei(rng):
    import pyclesperanto as cle

    image = spots(rng, 512, 512)

    def run():
        flat = cle.top_hat(cle.gaussian_blur(image, sigma_x=1, sigma_y=1), radius_x=6, radius_y=6)
        labels = cle.pull(cle.connected_component_labeling(cle.threshold_otsu(flat)))
        return [cle.pull(flat), labels > 0, labels.max()]

    return run


@job("pyclesperanto")
def clesperanto_stack(rng):
    import pyclesperanto as cle

    stack = spots(rng, 40, 192, 192)

    def run():
        edges = cle.sobel(cle.gaussian_blur(stack, sigma_x=1.5, sigma_y=1.5, sigma_z=1.5))
        return [cle.pull(cle.maximum_z_projection(edges)), cle.pull(cle.mean_z_projection(edges))]

    return run


@job("silx", 0.01)
def silx_tomography(rng):
    from silx.opencl.backprojection import Backprojection
    from silx.opencl.projection import Projection

    section = spots(rng, 192, 192)
    forward = cache(lambda: Projection(section.shape, 180, ctx=queue().context))
    backward = cache(lambda: Backprojection((180, 192), ctx=queue().context))
    return lambda: [backward().filtered_backprojection(forward().projection(section))]


@job("silx", 0)
def silx_despeckle(rng):
    from silx.opencl.medfilt import MedianFilter2D

    frame = spots(rng, 256, 256)
    median = cache(lambda: MedianFilter2D(frame.shape, (5, 5), ctx=queue().context))
    return lambda: [median().medfilt2d(frame)]


@job("gputools")
def gputools_denoise(rng):
    import gputools

    image, volume = spots(rng, 256, 384), spots(rng, 32, 128, 128)
    return lambda: [gputools.denoise.nlm2(image, 8, 2, 3), gputools.max_filter(volume, 5)]


@job("reikna")
def reikna_spectrum(rng):
    from reikna import cluda
    from reikna.fft import FFT, FFTShift

    signals = rng.standard_normal((512, 4096), f32).view(np.complex64)
    thread = cache(lambda: cluda.ocl_api().Thread(queue()))
    steps = cache(lambda: [step(signals, axes=(1,)).compile(thread()) for step in (FFT, FFTShift)])

    def run():
        data = thread().to_device(signals)
        for step in steps():
            step(data, data)
        return [data.get().view(f32)]

    return run


@job("pyvkfft")
def vkfft_round_trip(rng):
    from pyopencl import array
    from pyvkfft.fft import fftn, ifftn

    volume = rng.standard_normal((60, 128, 256), f32).view(np.complex64)

    def run():
        spectrum = fftn(array.to_device(queue(), volume))
        return [ifftn(spectrum * spectrum).get().view(f32)]

    return run


@job("pyopencl")
def pyopencl_statistics(rng):
    from pyopencl import array, clmath

    prices = rng.lognormal(size=2_000_000).astype(f32)

    def run():
        logs = clmath.log(array.to_device(queue(), prices))
        gains = array.if_positive(logs, logs, array.zeros_like(logs))
        return [array.dot(logs, logs).get(), array.min(logs).get(), array.cumsum(gains).get()]

    return run


@job("pyopencl", 0)
def pyopencl_distinct(rng):
    from pyopencl import algorithm, array

    keys = rng.integers(0, 1 << 16, 500_000, np.uint32)
    sort = cache(lambda: algorithm.RadixSort(queue().context, "uint *keys", "keys[i]", ["keys"]))

    def run():
        (ordered,), _ = sort()(array.to_device(queue(), keys), key_bits=16)
        distinct, count, _ = algorithm.unique(ordered)
        return [distinct.get()[: count.get()]]

    return run


def clfft_run(*options: str) -> Run:
    """Each run is a whole process, which checks its own result."""

    def run() -> list[Any]:
        output = subprocess.run(["clFFT-client", "--cpu", *options], capture_output=True, text=True).stdout
        if "*PASS*" not in output:
            raise RuntimeError("clFFT-client did not pass its test")
        return []

    return run


@job("clFFT-client")
def clfft_batch(rng):
    return clfft_run("-x", "2048", "-b", "512")


@job("clFFT-client")
def clfft_volume(rng):
    return clfft_run("-x", "96", "-y", "96", "-z", "96")
