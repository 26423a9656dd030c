"""Prints the bytes that resident memory grows by over builds, then launches: `memory_growth.py 5000 1000000`."""

import gc
import itertools
import os
import sys
from pathlib import Path

import numpy as np

import ndrange as nd

os.environ["NDRANGE_CACHE"] = "off"
x, queue, serial = np.zeros(64, np.int32), nd.Queue(), itertools.count()
add = nd.kernel("kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }")


def build(_):
    n = next(serial)
    nd.kernel(f"kernel void k{n}(global int *x) {{ x[get_global_id(0)] = max(x[0] * 0, {n}); }}")(x, global_size=1)
    assert x[0] == n


def launch(turn):
    if turn % 2:
        add(x, turn % 7, global_size=64)
    else:
        add(nd.Buffer(x), 1, global_size=64, queue=queue)
    if turn % 1000 == 0:  # or the figure would show how far the queue once fell behind
        queue.finish()


def resident_after(action, count):
    for turn in range(count):
        action(turn)
    queue.finish()
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


for action, warm_up, count in (build, 50, int(sys.argv[1])), (launch, 20_000, int(sys.argv[2])):
    before = resident_after(action, warm_up)
    print(resident_after(action, count) - before)
