"""What a kernel's mistakes and atomics look like to a client of the standard API."""

import pytest

PRELUDE = """
import os
os.environ["NDRANGE_TIER"] = {tier!r}
import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)

def kernel(source):
    return cl.Program(context, source).build("-cl-std=CL3.0").k

def has_failed(event):
    try:
        event.wait()
    except cl.Error:
        return event.command_execution_status < 0
"""


@pytest.fixture(params=["", "tuned:1"])
def run_client(request, run_python, icd_environment):
    return lambda code: run_python(PRELUDE.format(tier=request.param) + code, env=icd_environment)


def test_a_dropped_write_fails_the_event_and_costs_no_other_work_item(run_client):
    run_client("""
fill = kernel('''kernel void k(global int *out, int n, int turns) {
    int i = get_global_id(0), sum = 0;
    if (i % 100000 == 0) out[n] = 7;
    for (volatile int k = 0; k < (i % 10000 ? 1 : turns); k++) sum += !k;
    out[i] = sum;
}''')
host = np.zeros(1 << 20, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)
assert has_failed(fill(queue, host.shape, None, buffer, np.int32(host.size), np.int32(50000)))
assert host.all()
""")


def test_a_loop_that_drops_writes_for_ever_is_ended(run_client):
    run_client("""
clear = kernel("kernel void k(global int *x) { for (uint i = 9; i >= 0; i--) x[i] = 0; }")
assert has_failed(clear(queue, (64,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 40)))
""")


def test_the_host_sees_relaxed_atomics_in_svm_while_the_kernel_runs(run_client):
    run_client("""
count = kernel('''kernel void k(global int *arrived, volatile global int *go, long turns) {
    atomic_inc(arrived);
    for (long i = 0; i < turns; i++) *go = 1;
}''')
flags = cl.svm_mem_flags.READ_WRITE | cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER | cl.svm_mem_flags.SVM_ATOMICS
arrived, go = (cl.svm_empty(context, flags, 1, np.int32) for _ in range(2))
arrived[0] = go[0] = 0
count(queue, (1,), None, cl.SVM(arrived), cl.SVM(go), np.int64(1 << 60))
queue.flush()
while not go[0]:
    pass
os._exit(int(arrived[0] != 1))
""")
