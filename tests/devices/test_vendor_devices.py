"""Every installed driver's devices, such as PoCL's: alone, and in one context with the CPU."""

import contextlib
import threading

import numpy as np
import pytest

import ndrange as nd

SOURCE = """
typedef struct { char tag; double weight; float4 where; } Particle;
kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }
kernel void copy(global const int *from, global int *to) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void chain(global const int *from, global int *to, int n) { for (int i = 0; i < n; i++) to[i] = from[i] + 1; }
kernel void mixed(Particle one, global Particle *all, constant float4 *scale, global int *none) {
    all[get_global_id(0)].where = one.where * scale[0] + (float)one.weight + one.tag + (none == 0);
}
kernel void sums(global const int *x, global int *out, local int *shared) {
    shared[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    int total = 0;
    for (int i = 0; i < get_local_size(0); i++) total += shared[i];
    out[get_group_id(0)] = total;
}
kernel void ids(global int *out) { out[get_global_id(1) * 8 + get_global_id(0)] = VALUE + sizeof(TEXT); }
kernel void shift(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, sampler, at + (int2)(1, 0)));
}
"""
# One size, so that a driver which compiles for each local size does so once.
N = 1024


@pytest.fixture(scope="module")
def program():
    return nd.Program("\ufeff" + SOURCE, defines={"VALUE": "(3 + 4)", "TEXT": '"a b"'})


def pytest_generate_tests(metafunc):
    others = nd.devices()[1:]
    metafunc.parametrize("device", others, ids=[each.kind for each in others])


def numbers(count=N):
    return np.arange(count, dtype=np.int32)


def test_a_device_describes_itself(device):
    assert device != nd.device("cpu")
    assert nd.device(device.name).name == device.name
    assert device.properties["max_work_group_size"] >= 64
    assert "cl_khr_byte_addressable_store" in device.extensions
    assert not {"cl_khr_gl_sharing", "cl_khr_spir", "cl_khr_command_buffer"} & set(device.extensions)
    assert device.svm_capabilities == 0


def test_arrays_of_any_layout(program, device):
    x, strided = numbers(), numbers(2 * N)
    x.flags.writeable = False
    program.copy(x, strided[::-2], global_size=N, device=device)
    assert np.array_equal(strided[::-2], x)
    assert np.array_equal(strided[::2], numbers(2 * N)[::2])


def test_what_a_kernel_leaves_alone_survives(program, device):
    to = np.full(2 * N, -1, np.int32)
    program.copy(numbers(), to, global_size=N, device=device)
    assert np.array_equal(to, np.r_[numbers(), np.full(N, -1)])


def test_structs_constants_and_null(program, device):
    particles = np.zeros(4, program.dtype("Particle"))
    one = np.array((1, 2.0, (1, 2, 3, 4)), particles.dtype)[()]
    misaligned = np.full(5, 10, np.float32)[1:]
    program.mixed(one, particles, misaligned, None, global_size=4, device=device)
    assert particles["where"].tolist() == [[14, 24, 34, 44]] * 4


def test_local_memory(program, device):
    out = np.zeros(N // 64, np.int32)
    program.sums(numbers(), out, nd.Local(64), global_size=N, local_size=64, device=device)
    assert np.array_equal(out, numbers().reshape(-1, 64).sum(1))


def test_offsets_and_macros(program, device):
    out = np.zeros((8, 8), np.int32)
    program.ids(out, global_size=(2, 3), offset=(4, 1), device=device)
    assert (out[1:4, 4:6] == 11).all()
    assert out.sum() == 66


def test_images_and_samplers(program, device):
    pixels = np.random.default_rng(0).random((8, 16, 4), np.float32)
    out = np.zeros_like(pixels)
    program.shift(nd.Image(pixels), nd.Image(out), nd.Sampler(), global_size=(16, 8), device=device)
    assert np.array_equal(out, np.concatenate([pixels[:, 1:], pixels[:, -1:]], axis=1))


@pytest.mark.parametrize("wrap", [np.asarray, nd.Buffer, nd.to_device])
@pytest.mark.parametrize("distance", [0, 1, 256])
def test_overlapping_arguments_alias_as_on_the_cpu(program, device, wrap, distance):
    expected, given = numbers(), wrap(numbers())
    program.chain(expected, expected[distance:], N - distance, global_size=1)
    if distance == 1 and device.version.startswith("OpenCL 1."):
        with pytest.raises(nd.Error, match="overlaps another argument"):
            program.chain(given, given[distance:], N - distance, global_size=1, device=device)
        expected = numbers()
    else:
        program.chain(given, given[distance:], N - distance, global_size=1, device=device)
    assert np.array_equal(given, expected)


@pytest.mark.parametrize(("source", "target"), [(0, N), (N, 0), (N, N), (3, N + 3)])
def test_two_slices_of_one_buffer(program, device, source, target):
    buffer, expected = nd.to_device(numbers(3 * N), device), numbers(3 * N)
    program.chain(buffer[source : source + N], buffer[target : target + N], N, global_size=1, device=device)
    expected[target : target + N] = expected[source : source + N] + 1
    assert np.array_equal(buffer, expected)


def test_a_live_view_is_never_stale(program, device):
    buffer = nd.zeros(N, np.int32)
    program.add(buffer, 1, global_size=N, device=device)
    view = np.asarray(buffer)
    view += 10
    program.add(buffer, 100, global_size=N, device=device)
    assert (view == 111).all()
    view += 1000
    del view
    program.add(buffer, 10000, global_size=N, device=device)
    assert (buffer.get() == 11111).all()


@pytest.mark.parametrize("cut", [N, N + 3])
def test_the_cpu_and_the_device_write_disjoint_slices_at_once(program, device, cut):
    buffer = nd.to_device(numbers(cut + N))
    with nd.Queue() as cpu, nd.Queue(device) as other:
        for _ in range(20):
            program.add(buffer[:cut], 1, global_size=cut, queue=cpu)
            program.add(buffer[cut:], 2, global_size=N, queue=other)
    assert np.array_equal(buffer, numbers(cut + N) + np.repeat([20, 40], [cut, N]))


def test_events_order_commands_across_devices(program, device, gate):
    a, b, result = nd.to_device(numbers()), nd.empty(N, np.int32), np.zeros(N, np.int32)
    cpu, other = nd.Queue(), nd.Queue(device)
    event = gate
    for _ in range(10):
        event = program.copy(a, b, global_size=N, queue=other, after=event)
        event = program.add(b, 1, global_size=N, queue=cpu, after=event)
        event = launch = program.copy(b, a, global_size=N, queue=other, after=event)
    event = other.copy(result, a, after=event)
    assert not launch.done
    gate.complete()
    event.wait()
    assert np.array_equal(result, numbers() + 10)
    assert list(launch.times) == sorted(launch.times)
    assert launch.duration > 0


def test_nothing_runs_after_a_failed_event(program, device, gate):
    buffer, queue = nd.to_device(numbers(), device), nd.Queue(device)
    event = program.add(buffer, 1, global_size=N, queue=queue, after=gate)
    gate.fail()
    with pytest.raises(nd.Error, match="did not run"):
        event.wait()
    assert np.array_equal(buffer, numbers())


def test_random_commands_on_random_slices_agree_with_numpy(program, device):
    random = np.random.default_rng(5)
    expected = np.zeros((2, 4 * N), np.int32)
    buffers = [nd.zeros(4 * N, np.int32) for _ in expected]
    queues, event, view = [nd.Queue(), nd.Queue(device), nd.Queue(device, out_of_order=True)], None, None
    for step in range(600):
        queue, which = queues[random.integers(3)], random.integers(2)
        start, other = (int(each) * (128 if random.random() < 0.5 else 127) for each in random.integers(24, size=2))
        target, source = buffers[which][start : start + N], buffers[1 - which][other : other + N]
        mirror, original = expected[which, start : start + N], expected[1 - which, other : other + N]
        match random.integers(7):
            case 0:
                event = program.add(target, step, global_size=N, queue=queue, after=event)
                mirror += step
            case 1:
                event = program.copy(source, target, global_size=N, queue=queue, after=event)
                mirror[:] = original
            case 2:
                event = queue.copy(target, source, after=event)
                mirror[:] = original
            case 3:
                event = queue.fill(target, step, after=event)
                mirror[:] = step
            case 4:
                event = queue.copy(target, numbers() + step, after=event)
                mirror[:] = numbers() + step
            case 5:
                assert np.array_equal(target.get(), mirror)
            case 6 if view is None and step % 3 == 0:
                view = np.asarray(target)
                view += 1
                mirror += 1
            case 6:
                view = None
    assert np.array_equal(buffers, expected)


def test_threads_share_a_kernel_and_a_queue(program, device):
    buffers, queue = [nd.to_device(numbers(), device) for _ in range(4)], nd.Queue(device)

    def work(index):
        for _ in range(50):
            program.add(buffers[index], index, global_size=N, device=device)
            program.add(buffers[index], 1, global_size=N, queue=queue)

    threads = [threading.Thread(target=work, args=(index,)) for index in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [np.unique(buffer.get() - numbers()).tolist() for buffer in buffers] == [[50], [100], [150], [200]]


@pytest.mark.parametrize("count", [1 << 20, 10_000_019])
def test_large_transfers(device, count):
    assert np.array_equal(nd.to_device(numbers(count), device).get(), numbers(count))


def test_uneven_groups_work_or_the_error_gives_sizes(program, device):
    x = numbers(1000)
    if device.properties.get("non_uniform_work_group_support"):
        program.add(x, 1, global_size=1000, local_size=64, device=device)
        assert np.array_equal(x, numbers(1000) + 1)
    else:
        with pytest.raises(ValueError, match=r"no uneven groups.* global size 1024 .* local size 50"):
            program.add(x, 1, global_size=1000, local_size=64, device=device)


def test_arguments_are_checked_as_on_the_cpu(program, device):
    with pytest.raises(TypeError, match="parameter 'x'"):
        program.add(np.zeros(N), 1, global_size=N, device=device)


def test_the_drivers_build_log_becomes_the_error(device):
    source = "kernel void k(global int *x) {\n#ifndef __NDRANGE__\n  not_for_the_driver;\n#endif\n *x = ONE; }"
    kernel, x = nd.kernel(source, defines={"ONE": 1}), np.zeros(1, np.int32)
    for _ in range(2):
        with pytest.raises(nd.BuildError, match=r"(?s)could not build.*:3:.*not_for_the_driver"):
            kernel(x, global_size=1, device=device)
    kernel(x, global_size=1)
    assert x == 1


def test_a_kernel_that_only_the_driver_can_compile(device):
    source = """
    #ifdef __NDRANGE__
    #error only for the driver
    #endif
    kernel void k(global const float *x, global float2 *y, uint n) { y[get_global_id(0)] = x[get_global_id(0)] * n; }"""
    with pytest.raises(nd.BuildError, match="only for the driver"):
        nd.kernel(source)
    kernel, x, y = nd.kernel(source, device=device), np.ones(4, np.float32), np.zeros((4, 2), np.float32)
    x.flags.writeable = False
    kernel(x, y, 3, global_size=4, device=device)
    assert (y == 3).all()
    with pytest.raises(TypeError, match="parameter 'x'"):
        kernel(np.ones(4), y, 3, global_size=4, device=device)
    with pytest.raises(nd.BuildError, match="only for the driver"):
        kernel(x, y, 3, global_size=4)


# Each writes 7 to x[i] as a driver compiles it, and nothing as we do. Only our front end defines __NDRANGE__.
HIDDEN_WRITES = {
    "#if": ("", "\n#ifndef __NDRANGE__\n x[i] = 7;\n#endif\n"),
    "#if and const": ("const", "\n#ifndef __NDRANGE__\n ((global int *)x)[i] = 7;\n#endif\n"),
    "if": ("", "if (IS_DRIVER) x[i] = 7;"),
    "if and const": ("const", "if (IS_DRIVER) ((global int *)x)[i] = 7;"),
    "call": ("", "IS_DRIVER && set(x + i);"),
    "builtin": ("", "switch (IS_DRIVER) { case 1: atomic_add(&x[i], 7); }"),
    "copy": ("", "global int *p = 0; for (int n = 0; n < IS_DRIVER; n++) { p = x; p[i] += 7; }"),
    "struct": ("", "struct { global int *p; } s = {x}; if (IS_DRIVER) s.p[i] = 7;"),
}


@pytest.mark.parametrize("spelling", HIDDEN_WRITES)
def test_a_write_that_only_the_driver_compiles_comes_back(device, spelling):
    qualifier, statement = HIDDEN_WRITES[spelling]
    kernel = nd.kernel(f"""
    #define QUOTE(text) #text
    #define EXPAND(text) QUOTE(text)
    #define IS_DRIVER (sizeof(EXPAND(__NDRANGE__)) == sizeof("__NDRANGE__"))
    int set(global int *p) {{ return *p = 7; }}
    kernel void k(global {qualifier} int *x) {{ int i = get_global_id(0); {statement} }}""")
    for x in np.zeros(N, np.int32), np.zeros(2 * N, np.int32)[::2], nd.zeros(N, np.int32):
        kernel(x, global_size=N)
        assert not np.array(x).any()
        kernel(x, global_size=N, device=device)
        assert (np.array(x) == 7).all()
    frozen = np.frombuffer(bytes(4 * N), np.int32)
    with contextlib.nullcontext() if qualifier else pytest.raises(ValueError, match="written.*read-only"):
        kernel(frozen, global_size=N, device=device)
    assert not frozen.any()


@pytest.mark.parametrize("size", [N, N + 1])
def test_a_new_buffer_reads_as_zero(program, device, size):
    nd.Queue(device)
    buffer = nd.empty(size, np.int32)
    buffer[:2].set(np.int32([5, 6]))
    program.add(buffer, 1, global_size=N, device=device)
    assert buffer.get().tolist() == [6, 7] + [1] * (N - 2) + [0] * (size - N)
