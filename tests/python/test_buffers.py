"""Buffers and their views."""

import gc
import mmap
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndrange as nd


def mapped(buffer):
    with buffer.map() as array:
        return array


VIEWS = {
    "asarray": np.asarray,
    "memoryview": lambda buffer: np.asarray(memoryview(buffer)),
    "dlpack": np.from_dlpack,
    "map": mapped,
}
READERS = {**VIEWS, "get": nd.Buffer.get}


def address_in_kernel(ints, memory):
    address = np.zeros(1, np.uint64)
    ints.address(memory, address, global_size=1)
    return address[0]


@pytest.mark.parametrize("view", VIEWS)
def test_nothing_is_copied_in_either_direction(ints, view):
    array = np.zeros(100, np.int32)
    shared, owned = nd.Buffer(array), nd.zeros(100, np.int32)
    assert address_in_kernel(ints, shared) == array.ctypes.data == VIEWS[view](shared).ctypes.data
    assert address_in_kernel(ints, owned) == VIEWS[view](owned).ctypes.data


def test_a_buffer_keeps_its_array_alive_and_unresized():
    array = np.arange(4, dtype=np.int32)
    buffer, alive = nd.Buffer(array)[1:], weakref.ref(array)
    del array
    assert buffer.get().tolist() == [1, 2, 3]
    del buffer
    assert alive() is None

    array, data = np.zeros(4), bytearray(4)
    buffers = nd.Buffer(array), nd.Buffer(data)
    with pytest.raises(ValueError, match="resize"):
        array.resize(1000, refcheck=False)
    with pytest.raises(BufferError):
        data.extend(bytes(1000))
    del buffers
    data.extend(b"now")


@pytest.mark.parametrize(
    ("array", "error", "message"),
    [
        (np.zeros((3, 2)).T, ValueError, "not contiguous"),
        (np.zeros(3, ">f4"), ValueError, "byte order"),
        (np.zeros(9, np.uint8)[1:].view(np.int32), ValueError, "not aligned"),
        (np.zeros(3, object), TypeError, "object"),
        (np.ma.zeros(3), TypeError, "masked"),
        ([1, 2], TypeError, "np.asarray"),
    ],
)
def test_what_cannot_be_shared_is_refused(array, error, message):
    with pytest.raises(error, match=message):
        nd.Buffer(array)


@pytest.mark.parametrize("shape", [5, (2, 3), (), (0, 3), np.int64(2)])
def test_owned_buffers(shape):
    expected = np.zeros(shape, np.int16)
    for buffer in nd.empty(shape, np.int16), nd.zeros(shape, "i2"), nd.to_device(expected, device="cpu"):
        for name in "shape", "dtype", "ndim", "size", "nbytes":
            assert getattr(buffer, name) == getattr(expected, name)
        assert np.asarray(buffer).shape == expected.shape
    assert_array_equal(nd.zeros(shape, np.int16).get(), expected, strict=True)


def test_impossible_buffers():
    with pytest.raises(ValueError, match="negative"):
        nd.empty((2, -1), np.int32)
    with pytest.raises(TypeError, match="plain data"):
        nd.empty(2, object)
    for shape in 1 << 50, (1 << 40, 1 << 40):
        with pytest.raises(MemoryError):
            nd.empty(shape, np.int32)
    with pytest.raises(nd.Error, match="no GPU"):
        nd.to_device(np.zeros(1), device="gpu:99")


def test_to_device_get_and_set_copy():
    array = np.arange(6, dtype=">i4").reshape(2, 3).T
    buffer = nd.to_device(array)
    array[...] = buffer.get()[...] = 0
    assert_array_equal(buffer.get(), np.arange(6, dtype=np.int32).reshape(2, 3).T, strict=True)
    buffer.set(np.ones(6, np.int32))
    assert (buffer.get() == 1).all()


@pytest.mark.parametrize("reader", READERS)
def test_views_wait_for_pending_work(ints, queue, gate, reader):
    buffer = nd.zeros(8, np.int32)
    ints.iota(buffer[2:], global_size=6, queue=queue, after=[gate])
    threading.Timer(0.02, gate.complete).start()
    assert READERS[reader](buffer).tolist() == [0, 0, 0, 1, 2, 3, 4, 5]


def test_a_blocking_launch_waits_for_pending_work_on_its_buffers(ints, queue, gate):
    buffer, out = nd.zeros(4, np.int32), np.zeros(4, np.int32)
    ints.iota(buffer, global_size=4, queue=queue, after=[gate])
    threading.Timer(0.02, gate.complete).start()
    ints.copy(buffer, out, global_size=4)
    assert out.tolist() == [0, 1, 2, 3]


def test_views_do_not_wait_for_other_memory(ints, queue, gate):
    buffer = nd.zeros(8, np.int32)
    event = ints.iota(buffer[4:], global_size=4, queue=queue, after=[gate])
    assert np.asarray(buffer[:4]).tolist() == [0] * 4
    assert not event.done


@pytest.mark.parametrize("reader", READERS)
def test_a_view_raises_a_fault_once(ints, queue, reader):
    buffer = nd.zeros(4, np.int32)
    event = ints.iota(buffer, global_size=5, queue=queue)
    with pytest.raises(nd.KernelError, match=r"x\[4\]"):
        READERS[reader](buffer)
    assert READERS[reader](buffer).shape == (4,)
    event.wait()
    queue.finish()


def test_live_views_are_never_stale(ints):
    buffer = nd.zeros(4, np.int32)
    view, other = np.asarray(buffer), memoryview(buffer)
    ints.iota(buffer, global_size=4)
    assert view.tolist() == other.tolist() == [0, 1, 2, 3]
    view[0], other[1] = 10, 20
    ints.add(buffer, 1, global_size=4)
    assert view.tolist() == [11, 21, 3, 4]


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_outlives_its_buffer(view):
    array = VIEWS[view](nd.to_device(np.arange(1 << 20))[3:])
    gc.collect()
    assert_array_equal(array, np.arange(3, 1 << 20))


def test_slices_share_memory_at_any_offset(ints):
    buffer = nd.zeros(10, np.int32)
    ints.iota(buffer[1:][2:-3], global_size=4)
    assert buffer.get().tolist() == [0, 0, 0, 0, 1, 2, 3, 0, 0, 0]
    with pytest.raises(nd.KernelError, match="x has 4 elements"):
        ints.iota(buffer[3:7], global_size=5)
    rows = nd.to_device(np.arange(6, dtype=np.int8).reshape(3, 2))
    assert (rows[-1:].get().tolist(), len(rows), rows[2:1].shape, rows[3:].shape) == ([[4, 5]], 3, (0, 2), (0, 2))
    with pytest.raises(ValueError, match="contiguous"):
        buffer[::2]
    with pytest.raises(TypeError, match="np.asarray"):
        buffer[0]


def test_buffers_are_checked_like_arrays(saxpy):
    with pytest.raises(TypeError, match="'y'.*needs float32, but the array has float64"):
        saxpy(1, nd.zeros(4, np.float32), nd.zeros(4, np.float64), global_size=4)
    with pytest.raises(TypeError, match="'a'.*Check the order"):
        saxpy(nd.zeros(4, np.float32), 1, 1, global_size=4)


def test_a_view_of_a_read_only_array_is_read_only():
    buffer = nd.Buffer(b"abc")
    assert buffer.read_only
    assert not np.asarray(buffer).flags.writeable
    assert bytes(buffer) == b"abc"
    with pytest.raises(ValueError, match="read-only"):
        buffer.set(np.zeros(3, np.uint8))


@pytest.mark.parametrize("name", ["Padded", "Nested", "Either"])
def test_views_keep_a_structs_padding(name):
    dtype = nd.Program("""
typedef struct { char tag; float4 position; float mass; } Padded;
typedef struct { Padded ends[2]; long id; } Nested;
typedef union { int i; float f; } Either;
""").dtype(name)
    buffer = nd.zeros(3, dtype)
    assert_array_equal(np.asarray(buffer), np.zeros(3, dtype), strict=True)
    assert np.asarray(buffer).ctypes.data == mapped(buffer).ctypes.data


@pytest.mark.parametrize(("shape", "dtype"), [(np.array(5), "f4"), ([2, 0], "i1"), (3, "S"), (3, "U"), (2, "(3,)i2")])
def test_shapes_and_dtypes_are_read_as_numpy_reads_them(shape, dtype):
    assert_array_equal(nd.zeros(shape, dtype).get(), np.zeros(shape, dtype), strict=True)


@pytest.mark.parametrize("shape", [(1,) * 70, (0, 2**70)])
def test_a_shape_that_no_view_could_have_is_refused(shape):
    with pytest.raises(ValueError, match="dimension"):
        nd.empty(shape)


def test_a_mapping_describes_itself():
    mapping = nd.zeros(3).map()
    with mapping:
        assert repr(mapping) == "<ndrange.Mapping shape=(3,) dtype=float32>"
    assert repr(mapping) == "<ndrange.Mapping that has ended>"


@pytest.mark.parametrize("size", [1 << 20, 1 << 24, 1 << 28])
def test_a_new_buffer_takes_no_memory_until_it_is_used(size):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    nd.zeros(1)
    before = resident()
    buffers = [nd.zeros(size, np.uint8) for _ in range((1 << 28) // size)]
    assert resident() - before < 1 << 26
    assert not np.asarray(buffers[-1][-4096:]).any()
