"""Reading, sampling and writing images."""

import itertools

import numpy as np
import pytest

import ndrange as nd

# The coordinates' swizzle, the shape without channels, and whether the first axis counts layers.
KINDS = {
    "image1d_t": ("x", (7,), False),
    "image1d_array_t": ("xy", (3, 7), True),
    "image2d_t": ("xy", (5, 7), False),
    "image2d_array_t": ("xyzw", (3, 5, 7), True),
    "image3d_t": ("xyzw", (3, 5, 7), False),
}


def addressed(index, size, addressing):
    """Indices into an axis that has one pixel of border colour at its end."""
    if addressing == "repeat":
        return index % size
    if addressing == "mirrored_repeat":
        return np.minimum(index % (2 * size), ~index % (2 * size))
    if addressing == "clamp":
        return np.where((index >= 0) & (index < size), index, size)
    return index.clip(0, size - 1)


def sampled(pixels, points, layered, sampler):
    taps = []
    for axis, size in enumerate(pixels.shape[:-1]):
        u = points[:, pixels.ndim - 2 - axis].astype(np.float64)
        if layered and axis == 0:
            taps.append([(np.rint(u).astype(int).clip(0, size - 1), np.ones_like(u))])
            continue
        u = u * (size if sampler.normalized else 1) - (sampler.filter == "linear") / 2
        weights = [1 - u % 1, u % 1] if sampler.filter == "linear" else [np.ones_like(u)]
        first = np.floor(u).astype(int)
        taps.append([(addressed(first + k, size, sampler.addressing), weight) for k, weight in enumerate(weights)])
    bordered = np.pad(pixels, [(0, 1)] * (pixels.ndim - 1) + [(0, 0)])
    corners = (zip(*corner, strict=True) for corner in itertools.product(*taps))
    return sum(bordered[indices] * np.prod(weights, 0)[:, None] for indices, weights in corners)


@pytest.mark.parametrize("kind", KINDS)
def test_sampling(kind):
    swizzle, shape, layered = KINDS[kind]
    kernel = nd.kernel(f"""
    kernel void sample({kind} image, sampler_t sampler, global const float4 *points, global float4 *out) {{
        out[get_global_id(0)] = read_imagef(image, sampler, points[get_global_id(0)].{swizzle});
    }}""")
    random = np.random.default_rng(0)
    pixels = random.random((*shape, 4), np.float32)
    points = random.uniform(-1.5, 3.5, (300, 4)).astype(np.float32)
    out = np.zeros_like(points)
    image = nd.Image(pixels, channels=4, layered=layered)
    for addressing, filtering in itertools.product(
        ["clamp_to_edge", "clamp", "repeat", "mirrored_repeat"], ["nearest", "linear"]
    ):
        sampler = nd.Sampler(normalized=addressing != "clamp", addressing=addressing, filter=filtering)
        kernel(image, sampler, points, out, global_size=len(points))
        np.testing.assert_allclose(out, sampled(pixels, points, layered, sampler), atol=1e-5, err_msg=repr(sampler))


@pytest.mark.parametrize(
    ("dtype", "channels", "suffix", "written", "stored", "read"),
    [
        (np.uint8, 4, "f", [-1, 0.5, 2, np.nan], [0, 128, 255, 0], [0, 128 / 255, 1, 0]),
        (np.int8, 1, "f", [-2, 1, 1, 1], [-128], [-1, 0, 0, 1]),
        (np.int16, 2, "f", [-1, 1, 1, 1], [-32767, 32767], [-1, 1, 0, 1]),
        (np.float16, 4, "f", [1 + 2**-12, -2, 1e6, 0], [1, -2, np.inf, 0], [1, -2, np.inf, 0]),
        (np.int8, 4, "i", [-300, -5, 5, 300], [-128, -5, 5, 127], [-128, -5, 5, 127]),
        (np.int32, 2, "i", [-(2**31), 7, 8, 9], [-(2**31), 7], [-(2**31), 7, 0, 1]),
        (np.uint16, 1, "ui", [2**31, 7, 8, 9], [65535], [65535, 0, 0, 1]),
    ],
)
def test_formats(dtype, channels, suffix, written, stored, read):
    name, colour_type = {"f": ("float4", np.float32), "i": ("int4", np.int32), "ui": ("uint4", np.uint32)}[suffix]
    kernel = nd.kernel(f"""
    kernel void round_trip(read_write image1d_t image, global {name} *colour) {{
        write_image{suffix}(image, 1, *colour);
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
        *colour = read_image{suffix}(image, 1);
    }}""")
    pixels, colour = np.zeros((3, channels), dtype), np.array(written, colour_type)
    normalized = suffix == "f" and pixels.dtype.kind != "f"
    kernel(
        nd.Image(pixels if channels > 1 else pixels[:, 0], channels=channels, normalized=normalized),
        colour,
        global_size=1,
    )
    np.testing.assert_array_equal(pixels, [[0] * channels, stored, [0] * channels])
    np.testing.assert_array_equal(colour, np.array(read, colour_type))


def test_outside_an_unchecked_image_reads_give_the_border_and_writes_are_dropped():
    text = """
    kernel void shift(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1)) - 2;
        write_imagei(to, at, read_imagei(from, at - 1) + get_image_dim(from).y);
    }"""
    kernel = nd.kernel(text, bounds="off")
    source = np.arange(1, 36, dtype=np.int32).reshape(5, 7)
    target = np.zeros_like(source)
    kernel(nd.Image(source), nd.Image(target), global_size=(16, 16))
    np.testing.assert_array_equal(target, np.pad(source, 1)[:5, :7] + 5)
