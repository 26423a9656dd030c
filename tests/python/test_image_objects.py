"""nd.Image and nd.Sampler."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndrange as nd


@pytest.fixture(scope="module")
def images():
    return nd.Program("""
kernel void invert(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 1 - read_imagef(from, at));
}
kernel void sample(read_only image1d_t line, sampler_t sampler, float x, global float *out) {
    *out = read_imagef(line, sampler, x).x;
}
kernel void voxel(read_only image3d_t volume, int4 at, global int4 *out) { *out = read_imagei(volume, at); }
kernel void texel(read_only image2d_array_t layers, int4 at, global int4 *out) { *out = read_imagei(layers, at); }
kernel void cell(read_only image1d_array_t layers, int2 at, global int4 *out) { *out = read_imagei(layers, at); }
""")


def test_an_image_shares_its_array(images, queue):
    pixels = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)
    result = np.zeros(pixels.shape, np.float32)
    target = nd.Image(result)
    images.invert(nd.Image(pixels, normalized=True), target, global_size=(7, 5), queue=queue)
    assert np.asarray(target).ctypes.data == result.ctypes.data
    assert_allclose(result, 1 - pixels / 255, atol=1e-6)
    assert_array_equal(target.get(), result)


@pytest.mark.parametrize(
    ("kernel", "shape", "keywords", "at", "expected"),
    [
        ("voxel", (2, 3, 5), {}, (4, 1, 1, 0), [24, 0, 0, 1]),
        ("voxel", (2, 3, 4), {"channels": 1}, (3, 1, 1, 0), [19, 0, 0, 1]),
        ("texel", (2, 3, 5, 2), {"layered": True}, (4, 1, 1, 0), [48, 49, 0, 1]),
        ("cell", (2, 3, 4), {"layered": True}, (2, 1), [20, 21, 22, 23]),
    ],
)
def test_axes_run_from_layer_to_channel(images, kernel, shape, keywords, at, expected):
    image, out = nd.Image(np.arange(np.prod(shape), dtype=np.int16).reshape(shape), **keywords), np.zeros(4, np.int32)
    images[kernel](image, at, out, global_size=1)
    assert out.tolist() == expected


@pytest.mark.parametrize(
    ("keywords", "x", "expected"),
    [
        ({}, 9.0, 40),
        ({"addressing": "clamp"}, 9.0, 0),
        ({"filter": "linear"}, 1.0, 15),
        ({"normalized": True, "addressing": "repeat"}, 1.3, 20),
        ({"normalized": True, "addressing": "mirrored_repeat"}, 1.3, 30),
    ],
)
def test_samplers(images, keywords, x, expected):
    out = np.zeros(1, np.float32)
    images.sample(nd.Image(np.float32([10, 20, 30, 40])), nd.Sampler(**keywords), x, out, global_size=1)
    assert out[0] == expected


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: nd.Image(np.zeros((4, 4, 3), np.uint8)), ValueError, "alpha"),
        (lambda: nd.Image(np.zeros((4, 4), np.uint8), channels=2), ValueError, "last axis"),
        (lambda: nd.Image(np.zeros((4, 4))), TypeError, "float32, but got float64"),
        (lambda: nd.Image(np.zeros(4, np.int32), normalized=True), TypeError, "8- and 16-bit"),
        (lambda: nd.Image(np.zeros((0, 4), np.uint8)), ValueError, "none empty"),
        (lambda: nd.Image(np.zeros((), np.uint8)), ValueError, "1 to 3 axes"),
        (lambda: nd.Image(np.zeros(4, np.uint8), layered=True), ValueError, "layer axis"),
        (lambda: nd.Image(np.zeros((4, 8), np.uint8).T), ValueError, "not contiguous"),
        (lambda: nd.Sampler(filter="cubic"), ValueError, "'nearest', 'linear'"),
        (lambda: nd.Sampler(addressing="repeat"), ValueError, "normalized=True"),
    ],
)
def test_bad_images_and_samplers(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_image_arguments_are_checked(images):
    plane, out = np.zeros((2, 2), np.float32), np.zeros(1, np.float32)
    line = nd.Image(plane[0])
    with pytest.raises(TypeError, match=r"'from'.*nd.Image\(array\)"):
        images.invert(plane, nd.Image(plane), global_size=1)
    with pytest.raises(TypeError, match=r"'from' \(read_only image2d_t\) got an image1d_t"):
        images.invert(line, nd.Image(plane), global_size=1)
    with pytest.raises(ValueError, match="'to'.*read-only"):
        images.invert(nd.Image(plane), nd.Image(np.broadcast_to(plane, (2, 2))), global_size=1)
    with pytest.raises(TypeError, match="'sampler'.*nd.Sampler"):
        images.sample(line, 0, 0.0, out, global_size=1)
    with pytest.raises(TypeError, match="'out'.*got an Image"):
        images.sample(line, nd.Sampler(), 0.0, line, global_size=1)
