"""Threads, interrupts, lifetimes and exit."""

import contextlib
import gc
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ndrange as nd


def once_spinning(flags, action):
    """Do something on another thread as soon as the `spin` kernel has started."""

    def watch():
        while not flags[1]:
            time.sleep(0.001)
        action()

    threading.Thread(target=watch, daemon=True).start()


def test_the_gil_is_released_and_the_array_held_while_a_kernel_runs(ints):
    flags, refusals = np.zeros(2, np.int32), []

    def resize_then_release():
        try:
            flags.resize(1 << 20)
        except ValueError as error:
            refusals.append(error)
        flags[0] = 1

    once_spinning(flags, resize_then_release)
    ints.spin(flags, global_size=1)
    assert len(refusals) == 1


@contextlib.contextmanager
def switch_interval(seconds):
    usual = sys.getswitchinterval()
    sys.setswitchinterval(seconds)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def test_the_gil_is_released_during_a_build():
    start, ran = threading.Event(), []
    with switch_interval(1000):  # so that the other thread runs only if this one lets go
        threading.Thread(target=lambda: ran.append(start.wait())).start()
        start.set()
        assert any(nd.kernel(f"kernel void k{i}() {{}}") and ran for i in range(200))


@pytest.mark.parametrize("size", [1, 1 << 16])
@pytest.mark.parametrize("wait", ["launch", "event", "finish", "view"])
def test_ctrl_c_stops_an_endless_kernel(ints, queue, wait, size):
    flags = np.zeros(2, np.int32)
    buffer = nd.Buffer(flags)
    once_spinning(flags, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        event = ints.spin(buffer, global_size=size, queue=None if wait == "launch" else queue)
        {"event": event.wait, "finish": queue.finish, "view": lambda: np.asarray(buffer)}[wait]()
    ints.add(buffer, 5, global_size=2, queue=queue)
    queue.finish()
    assert flags.tolist() == [5, 6]
    if wait != "launch":
        with pytest.raises(nd.Error, match="spin was cancelled"):
            event.wait()


@pytest.mark.parametrize("ending", ["", "barrier(CLK_LOCAL_MEM_FENCE);"])
def test_a_loop_with_heavy_turns_polls_after_few_of_them(launch, ending):
    """The poll that sees Ctrl-C also ends a kernel that has made a bad write, which shows it without a clock."""
    source = f"""
    kernel void k(volatile global int *turns, global float *x) {{
        float a = x[get_global_id(0)];
        turns[1 + (int)a] = 0;
        do {{
            for (int i = 0; i < 500; i++) a = sin(a) + exp(-a) + erf(a) + tgamma(a + 1) * 1e-9f;
            if (!get_global_id(0)) turns[0]++;
            {ending}
        }} while (a > -9);
    }}"""
    turns = np.zeros(1, np.int32)
    with pytest.raises(nd.KernelError):
        launch(source, 256, 256, turns, np.ones(256, np.float32))
    assert turns[0] < 40


def test_ctrl_c_stops_a_wait_for_a_user_event(gate):
    threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        gate.wait()
    assert not gate.done


def test_many_threads_share_a_kernel_and_a_queue(ints, queue):
    def work(n):
        x, buffer = np.zeros(2 * (n + 1) ** 4, np.int32), nd.zeros(8, np.int32)
        own = nd.kernel("kernel void f(global int *x) { x[get_global_id(0)] += N; }", defines={"N": n})
        for _ in range(100):
            ints.add(x, n, global_size=x.size)
            ints.add(x[::2], 1, global_size=x.size // 2, queue=queue).wait()
            own(buffer, global_size=8, queue=queue)
        with pytest.raises(nd.KernelError) as caught:
            ints.iota(np.zeros(n, np.int32), global_size=n + 1)
        return set(x[::2]), set(x[1::2]), set(buffer.get()), caught.value.index

    with switch_interval(1e-5), ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [({100 * n + 100}, {100 * n}, {100 * n}, n) for n in range(8)]


def test_pending_memory_cannot_be_resized(ints, queue, gate):
    array, data = np.zeros(8, np.int32), bytearray(16)
    ints.copy(array[::2], memoryview(data).cast("i"), global_size=4, queue=queue, after=[gate])
    with pytest.raises(ValueError, match="resize"):
        array.resize(1000, refcheck=False)
    with pytest.raises(BufferError):
        data.clear()
    gate.complete()
    queue.finish()
    array.resize(1000, refcheck=False)
    data.clear()


@pytest.mark.parametrize("order", list(itertools.permutations(["context", "kernel", "queue", "buffer"]))[::3])
def test_objects_can_be_dropped_in_any_order(order):
    context, out = nd.Context(), np.zeros(4, np.int32)
    held = {
        "kernel": nd.kernel("kernel void f(global int *x) { x[get_global_id(0)] = 7; }", context=context),
        "queue": nd.Queue(context=context),
        "buffer": nd.empty(4, np.int32, context=context),
        "context": context,
    }
    gate = nd.UserEvent(context=context)
    del context
    held["kernel"](held["buffer"], global_size=4, queue=held["queue"], after=[gate])
    event = held["queue"].copy(out, held["buffer"])
    for name in order:
        del held[name]
        gc.collect(0)
    gate.complete()
    event.wait()
    assert out.tolist() == [7] * 4


def test_launches_and_refusals_leak_no_references(saxpy, queue):
    x, y, wrong = np.ones(8, np.float32), np.ones(16, np.float32), np.ones(8)

    def exercise():
        saxpy(np.float32(0), memoryview(x), y[::2], global_size=[8])
        saxpy(0, nd.Buffer(x), y[::2], global_size=8, queue=queue).wait()
        np.asarray(nd.to_device(x)[1:])
        for arguments, size in ((0, x, wrong), 8), ((0, y, y[::2]), 8), ((0, x, y), 9), ((0, x, y), -1), ((), 1):
            with pytest.raises((TypeError, ValueError, nd.KernelError)):
                saxpy(*arguments, global_size=size)

    def counts():
        queue.finish()
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()  # it keeps the names looked up
        gc.collect()
        return [sys.getrefcount(each) for each in (x, y, wrong, saxpy, queue, x.dtype)], sys.getallocatedblocks()

    exercise()
    references, blocks = counts()
    for _ in range(500):
        exercise()
    later_references, later_blocks = counts()
    assert later_references == references
    assert later_blocks - blocks < 250


SPIN = "spin = nd.kernel('kernel void spin(volatile global int *x) { while (!x[0]) x[1] = 1; }')"


def test_exit_waits_for_no_user_event_and_no_daemon(run_python):
    result = run_python(f"""
        import threading
        {SPIN}
        speak = nd.kernel('kernel void speak() {{ printf("last words"); }}')
        for queue in nd.Queue(), nd.Queue(out_of_order=True):
            held = spin(np.zeros(2, np.int32), global_size=1, queue=queue, after=[nd.UserEvent()])
            spin(np.zeros(2, np.int32), global_size=1, queue=nd.Queue(), after=[held])
            speak(global_size=1, queue=queue)
        flags = np.zeros(2, np.int32)
        threading.Thread(target=lambda: spin(flags, global_size=1), daemon=True).start()
        while not flags[1]:
            pass
    """)
    assert (result.stdout, result.stderr) == ("last words", "")


def test_exit_waits_for_what_can_still_run(run_python, tmp_path):
    run_python(f"""
        import threading
        {SPIN}
        flags, out, context = np.zeros(2, np.int32), np.memmap("out", np.int32, "w+", shape=4), nd.Context()
        queue = nd.Queue()
        spin(flags, global_size=1, queue=queue)
        nd.Queue(context=context).fill(out[1:2], 5)
        nd.Queue().fill(out[::2], 7, after=queue.marker())
        release = threading.Timer(1, flags.fill, [1])
        release.daemon = True
        release.start()
    """)
    assert np.fromfile(tmp_path / "out", np.int32).tolist() == [7, 5, 7, 0]


@pytest.mark.parametrize("ending", ["atexit.register(print, flush=True)", "print(flush=True); time.sleep(100)"])
def test_one_ctrl_c_cancels_what_is_pending_at_exit(ending):
    code = f"""import atexit, time, numpy as np, ndrange as nd
{SPIN}
for queue in 2 * [nd.Queue()] + [nd.Queue()]:
    spin(np.zeros(4, np.int32)[::2], global_size=4096, queue=queue)
{ending}"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.3)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
        finally:
            child.kill()


def test_a_fault_that_nobody_waited_for_is_shown_at_exit(run_python):
    result = run_python("""
        nd.kernel("kernel void f(global int *x) { x[9] = 1; }")(np.zeros(1, np.int32), global_size=1, queue=nd.Queue())
    """)
    assert "writes x[9]" in result.stderr


def test_a_child_works_whatever_other_threads_were_doing_at_the_fork(run_python):
    run_python("""
        import itertools, os, signal, threading, time
        os.environ["NDRANGE_CACHE"] = "off"
        source = "kernel void k(global int *x, int n) { x[get_global_id(0)] = n + N; }"
        newest, steady, is_over = [nd.kernel(source, defines={"N": 0})], nd.kernel(source, defines={"N": 0}), False

        def check(kernel, size, **options):
            x, y = np.zeros((2, size), np.int32)
            kernel(x, 0, global_size=size)
            kernel(y, 5, global_size=size, queue=nd.Queue()).wait()
            assert (y - x == 5).all()

        def compile_all_the_time():
            for n in itertools.takewhile(lambda _: not is_over, itertools.count()):
                newest[0] = nd.kernel(source, defines={"N": n})
                check(newest[0], 8)

        def launch_all_the_time():
            while not is_over:
                check(steady, 1 << 18)

        threads = [threading.Thread(target=work) for work in (compile_all_the_time, launch_all_the_time)]
        for thread in threads:
            thread.start()
        try:
            for turn in range(20):
                time.sleep(0.002 * (turn % 5))
                if not os.fork():
                    signal.alarm(30)
                    check(newest[0], 8), check(steady, 1 << 18), check(nd.kernel(source, defines={"N": -1}), 8)
                    os._exit(0)
                assert os.wait()[1] == 0
        finally:
            is_over = True
    """)


def test_running_out_of_address_space_is_an_error(run_python):
    run_python("""
        import pytest, resource
        source = "kernel void k(global int *x) { *x = 7; }"
        kernel, x, usual = nd.kernel(source), np.zeros(1, np.int32), resource.getrlimit(resource.RLIMIT_AS)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (50 << 20), usual[1]))
        for action in lambda: nd.empty(1 << 27, np.uint8), lambda: nd.kernel(source + " "):
            with pytest.raises(MemoryError):
                action()
        with pytest.raises(nd.Error, match="out of memory"):
            kernel(x, global_size=1)
        resource.setrlimit(resource.RLIMIT_AS, usual)
        kernel(x, global_size=1)
        assert x[0] == 7
    """)


def test_builds_and_launches_leave_nothing_behind(run_python):
    result = run_python(arguments=[str(Path(__file__).with_name("memory_growth.py")), "250", "500000"])
    after_builds, after_launches = map(int, result.stdout.split())
    assert after_builds < 1 << 20
    assert after_launches < 10 << 20  # a few MB come once, with tuning and with background threads
