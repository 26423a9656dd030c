"""Queues, their commands and events, and OpenCL's own model."""

import contextlib
import pickle
import time
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndrange as nd

KINDS = {
    "array": lambda values: values.copy(),
    "strided": lambda values: np.repeat(values, 2)[::2],
    "swapped": lambda values: values.astype(values.dtype.newbyteorder()),
    "buffer": nd.to_device,
    "slice": lambda values: nd.to_device(np.insert(values, 0, values[0]))[1:],
    "image": lambda values: nd.Image(values.copy()),
}


def test_a_queued_launch_does_not_wait(ints, queue, gate):
    x = np.zeros(4, np.int32)
    event = ints.iota(x, global_size=4, queue=queue, after=[gate])
    assert isinstance(event, nd.Event)
    assert (event.done, event.name, event.queue, x.any()) == (False, "iota", queue, False)
    assert event.status in ("queued", "submitted")
    gate.complete()
    event.wait()
    assert (event.done, event.status, x.tolist()) == (True, "complete", [0, 1, 2, 3])
    assert list(event.times) == sorted(event.times)
    assert event.duration == pytest.approx((event.times[3] - event.times[2]) * 1e-9)
    assert event.duration > 0


def test_work_advances_when_nobody_waits(ints, queue):
    x = np.zeros(4, np.int32)
    ints.iota(x, global_size=4, queue=queue)
    while not x[1:].all():
        time.sleep(0.001)
    assert x.tolist() == [0, 1, 2, 3]


def test_events_order_commands_across_queues(ints, gate):
    x = np.zeros(4, np.int32)
    first = ints.iota(x, global_size=4, queue=nd.Queue(), after=gate)
    second = ints.add(x, 10, global_size=4, queue=nd.Queue("cpu"), after=(each for each in [first]), device="cpu")
    gate.complete()
    ints.add(x, 100, global_size=4, after=[second])
    assert x.tolist() == [110, 111, 112, 113]


def test_out_of_order_queues_markers_and_barriers(ints, gate):
    held, free = np.zeros((2, 4), np.int32)
    with nd.Queue(out_of_order=True) as queue:
        ints.iota(held, global_size=4, queue=queue, after=[gate])
        marker = queue.marker()
        ints.iota(free, global_size=4, queue=queue).wait()
        queue.barrier()
        last = ints.copy(held, free, global_size=4, queue=queue)
        assert (marker.done, last.done, held.any(), free.any()) == (False, False, False, True)
        gate.complete()
    assert (marker.done, free.tolist()) == (True, [0, 1, 2, 3])


def test_a_command_keeps_its_arrays_alive_only_until_it_is_over(ints, queue, gate):
    source, out = np.arange(1 << 18, dtype=np.int32), np.zeros(1 << 18, np.int32)
    alive = weakref.ref(source)
    ints.copy(source, out, global_size=out.size, queue=queue, after=[gate])
    del source
    assert alive() is not None
    gate.complete()
    queue.finish()
    assert alive() is None
    assert_array_equal(out, np.arange(out.size))


def test_finished_commands_are_let_go_without_a_wait(ints, queue):
    x = np.zeros(4, np.int32)
    alive, event = weakref.ref(x), ints.iota(x, global_size=4, queue=queue)
    del x
    while not event.done:
        time.sleep(0.001)
    for _ in range(10):
        queue.marker()
    assert alive() is None


@pytest.mark.parametrize("size", [(4, 5), (5, 4)], ids=["read", "write"])
@pytest.mark.parametrize("first", ["own", "later", "dependent", "finish"])
def test_a_fault_is_raised_once(ints, queue, first, size):
    event = ints.copy(*(np.zeros(n, np.int32) for n in size), global_size=5, queue=queue)
    x = np.zeros(4, np.int32)
    later = ints.iota(x, global_size=4, queue=queue)
    dependent = nd.Queue().marker(after=[event])
    waits = {"own": event.wait, "later": later.wait, "dependent": dependent.wait, "finish": queue.finish}
    with pytest.raises(nd.KernelError, match=r"\[4\]"):
        waits[first]()
    for name in "own", "later", "finish":
        waits[name]()
    assert x.tolist() == [0, 1, 2, 3]


def test_later_faults_are_notes_of_the_first(ints, queue):
    for n in range(1, 8):
        ints.iota(np.zeros(n, np.int32), global_size=8, queue=queue)
    with pytest.raises(nd.KernelError) as caught:
        queue.finish()
    assert caught.value.index == 1
    assert "x[2]" in caught.value.__notes__[0]
    assert caught.value.__notes__[-1] == "And 2 more."
    queue.finish()


def test_a_failure_stops_the_commands_that_wait_for_it(ints, queue, gate):
    x = np.zeros(8, np.int32)
    event = ints.iota(x[::2], global_size=4, queue=queue, after=[gate])
    gate.fail()
    with pytest.raises(nd.Error, match="iota did not run"):
        event.wait()
    with pytest.raises(nd.Error, match="marked as failed"):
        ints.iota(x, global_size=8, after=[gate])
    with pytest.raises(nd.Error):
        gate.complete()
    assert (event.status, x.any()) == ("failed", False)
    ints.iota(x, global_size=8, queue=queue).wait()
    assert x[7] == 7


def test_a_refused_launch_leaves_the_queue_working(ints, queue, gate):
    x = np.ones(8, np.int32)
    with pytest.raises(ValueError, match="1024"):
        ints.iota(x[::2], global_size=4096, local_size=4096, queue=queue, after=[gate])
    gate.complete()
    queue.finish()
    assert (x == 1).all()


@pytest.mark.parametrize("source", KINDS)
@pytest.mark.parametrize("destination", KINDS)
def test_copy(queue, gate, destination, source):
    values = np.arange(1, 7, dtype=np.int32)
    dst = KINDS[destination](0 * values)
    event = queue.copy(dst, KINDS[source](values), after=[gate])
    assert not event.done
    gate.complete()
    event.wait()
    assert_array_equal(np.asarray(dst), values)


def test_copies_are_checked(queue):
    buffer = nd.to_device(np.arange(4, dtype=np.int32))
    with pytest.raises(TypeError, match="dst has dtype int32, but src has int64"):
        queue.copy(buffer, np.zeros(4, np.int64))
    with pytest.raises(ValueError, match="dst has 4 elements, but src has 5"):
        queue.copy(buffer, np.zeros(5, np.int32))
    with pytest.raises(ValueError, match="dst is written, but the array is read-only"):
        queue.copy(b"ab", b"cd")
    with pytest.raises(ValueError, match="overlap"):
        queue.copy(buffer[1:], buffer[:-1])
    assert queue.copy(buffer[:0], np.zeros(0, np.int32), blocking=True).done
    assert buffer.get().tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("kind", KINDS)
def test_fill(queue, kind):
    dst = KINDS[kind](np.zeros(3, np.float32))
    assert queue.fill(dst, 2, blocking=True).done
    assert np.asarray(dst).tolist() == [2, 2, 2]
    queue.fill(dst, [1, 2.5, 3], blocking=True)
    assert np.asarray(dst).tolist() == [1, 2.5, 3]


def test_fill_converts_its_value_with_care(queue):
    records = nd.empty(2, "i4,i4,f4")
    queue.fill(records, (1, 2, 0.5))
    assert records.get().tolist() == [(1, 2, 0.5)] * 2
    with pytest.raises(TypeError, match="uint8, which cannot hold 1.5"):
        queue.fill(nd.empty(2, np.uint8), 1.5)
    for dtype, value in (np.uint8, -1), (np.int8, 128), (np.float32, 1e39):
        with pytest.raises(OverflowError, match="out of the range"):
            queue.fill(nd.empty(2, dtype), value)


def test_map(ints, queue, gate):
    buffer = nd.zeros(4, np.int32)
    ints.iota(buffer, global_size=4, queue=queue, after=[gate])
    mapping = queue.map(buffer)
    queue.map(buffer)  # dropped before it has happened
    assert not mapping.event.done
    gate.complete()
    with mapping as array:
        array *= 2
    assert np.asarray(queue.map(buffer, blocking=True)).tolist() == [0, 2, 4, 6]
    with pytest.raises(ValueError, match="ended"):
        _ = mapping.array
    with pytest.raises(TypeError, match="needs a Buffer"):
        queue.map(array)


def test_devices():
    cpu = nd.device("cpu")
    assert nd.devices()[0] == nd.Platform().devices[0] == cpu == nd.Device("CPU:0") == nd.device(cpu.name[1:].lower())
    assert (cpu.kind, cpu.platform, cpu.max_work_item_dimensions) == ("cpu", nd.Platform(), 3)
    assert cpu.properties["max_work_group_size"] == cpu.max_work_item_sizes[0]
    assert "cl_khr_fp64" in cpu.extensions
    assert "__opencl_c_fp64" in cpu.opencl_c_features
    assert nd.Platform().properties["version"].startswith("OpenCL 3.0")
    for name, message in ("gpu:99", "no GPU device number 99"), ("quantum", "'quantum'"):
        with pytest.raises(nd.Error, match=message) as caught:
            nd.device(name)
        assert cpu.name in str(caught.value)
    with pytest.raises(AttributeError, match="no property 'colour'"):
        _ = cpu.colour


def test_a_device_can_be_sent_to_another_process(run_python):
    run_python(f"import pickle; assert pickle.loads({pickle.dumps(nd.device())!r}).name == nd.device().name")


def test_a_context_of_ones_own(ints):
    context = nd.Context([nd.device("cpu")])
    assert context.devices == nd.Context.default().devices[:1] == [nd.device("cpu")]
    iota = nd.Program(ints.source, context=context).iota
    queue, buffer = nd.Queue(context=context), nd.zeros(4, np.int32, context=context)
    gate = nd.UserEvent(context=context)
    iota(buffer, global_size=4, queue=queue, after=[gate])
    gate.complete()
    assert buffer.get().tolist() == [0, 1, 2, 3]
    for mix in (
        lambda: ints.iota(buffer, global_size=4),
        lambda: ints.iota(np.zeros(4, np.int32), global_size=4, queue=queue),
        lambda: nd.Queue().map(buffer),
        lambda: nd.Queue().fill(buffer, 0),
        lambda: nd.Queue().marker(after=[gate]),
    ):
        with pytest.raises(ValueError, match="context"):
            mix()


def test_a_long_chain_of_events(ints, queue, gate):
    x, event = np.zeros(1, np.int32), gate
    for _ in range(20_000):
        event = ints.add(x, 1, global_size=1, queue=queue, after=[event])
    gate.complete()
    event.wait()
    assert x[0] == 20_000


def test_leaving_a_queue_by_an_exception_does_not_wait(gate):
    with contextlib.suppress(KeyError), nd.Queue() as queue:
        marker = queue.marker(after=[gate])
        raise KeyError
    assert not marker.done


def test_what_cannot_fill_an_array_or_make_a_context_is_named(queue):
    with pytest.raises(ValueError, match=r"shape \(2,\) does not broadcast to \(3,\)"):
        queue.fill(np.zeros(3), [1, 2])
    with pytest.raises(TypeError, match="a device is a Device or a name"):
        nd.Context(nd.Platform())
