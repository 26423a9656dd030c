"""Work-items that wait for each other. A fault here shows as a hang, which pytest's timeout ends."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

import ndrange as nd

UNITS = nd.device("cpu").max_compute_units
RELEASE = "atomic_xchg(lock, 0);"
LOCKS = {
    "swap": ("while (atomic_cmpxchg(lock, 0, 1));", RELEASE),
    "swap from an argument": ("while (atomic_cmpxchg(lock, zero, id + 1) != zero);", RELEASE),
    "exchange": ("while (atomic_xchg(lock, 1));", "*lock = 0;"),
    "or": ("while (atomic_or(lock, 4) & 4);", "atomic_and(lock, ~4);"),
    "max": ("while (atomic_max(lock, 1));", RELEASE),
    "test first": ("do while (*lock); while (atomic_xchg(lock, 1));", RELEASE),
    "semaphore": ("for (int v; !((v = *lock) < 1 && atomic_cmpxchg(lock, v, v + 1) == v););", "atomic_dec(lock);"),
    "masked swap": ("int v; do v = *lock & ~1; while (atomic_cmpxchg(lock, v, v | 1) != v);", "atomic_inc(lock);"),
    "swap that also tests": (
        "int v; do v = *lock; while (atomic_cmpxchg(lock, v, v | 1) != v || v & 1);",
        "atomic_and(lock, ~1);",
    ),
    "ticket": ("int mine = atomic_inc(lock); while (lock[1] != mine);", "lock[1] = mine + 1;"),
    "through an array": ("int got[2] = {1, 1}; while (got[zero]) got[zero] = atomic_xchg(lock, 1);", RELEASE),
    "through a branch": ("int won = 0; while (!won) if (!atomic_xchg(lock, 1)) won = out[id] = 1;", RELEASE),
    "with a back-off": (
        "for (int n = 1; atomic_xchg(lock, 1); n = min(2 * n, 8)) for (int i = 0; i < n; i++) lock[1];",
        RELEASE,
    ),
    "with a limit": ("for (int i = 0; i < 1 << 30 && atomic_xchg(lock, 1); i++);", RELEASE),
    "by goto": ("if (id & 1) goto b; a: if (*lock) goto a; b: if (atomic_xchg(lock, 1)) goto a;", RELEASE),
}


@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize("spelling", LOCKS)
def test_every_work_item_gets_the_lock_alone(launch, spelling, space):
    acquire, release = LOCKS[spelling]
    source = f"""kernel void k(global int *global_cells, global int *out, int zero) {{
        local int local_cells[3];
        int id = get_global_id(0);
        if (get_local_id(0) < 3)
            local_cells[get_local_id(0)] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        {space} int *count = {space}_cells + 2;
        volatile {space} int *lock = {space}_cells;
        {acquire}
        mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        int place = (*count)++;
        mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        {release}
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = place;
    }}"""
    out = np.zeros((3, 70) if space == "local" else (1, 210), np.int32)
    launch(source, 210, 70, np.zeros(3, np.int32), out, 0)
    same(np.sort(out), np.indices(out.shape)[1])


@pytest.mark.parametrize("local", [(1, 1), (96, 1), (5, 7), (32, 4)])
@pytest.mark.parametrize(
    ("look", "debug"),
    [("*turn", False), ("*turn", True), ("atomic_add(turn, 0)", False), ("(mem_fence(1), *plain)", False)],
)
def test_work_items_may_take_turns_backwards(launch, local, look, debug):
    source = f"""kernel void k(global int *plain, global int *order) {{
        volatile global int *turn = plain;
        int id = get_local_id(1) * get_local_size(0) + get_local_id(0);
        while ({look} != get_local_size(0) * get_local_size(1) - 1 - id);
        order[id] = atomic_inc(turn);
    }}"""
    order = np.zeros(local[0] * local[1], np.int32)
    launch(source, local, local, np.zeros(1, np.int32), order, debug=debug)
    same(order, np.arange(order.size)[::-1])


def test_values_outlive_many_waits_and_barriers(launch):
    source = """kernel void k(global int *lock, global long *total, global long *out, int rounds) {
        int id = get_global_id(0);
        long own = id, history[3] = {0};
        for (int round = 0; round < rounds; round++) {
            if (id % 7 == 6 && round == 2)
                return;
            while (atomic_xchg(lock, 1));
            *total += own;
            atomic_xchg(lock, 0);
            history[round % 3] += own = own * 3 + round;
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
        out[id] = history[0] - history[1] + history[2];
    }"""
    total, out, expected = np.zeros(1, np.int64), np.zeros(120, np.int64), np.zeros(120, np.int64)
    launch(source, 120, 40, np.zeros(1, np.int32), total, out, 5)
    own, stays, expected_total = np.arange(120), np.arange(120) % 7 != 6, 0
    for turn in range(5):
        expected_total += own[stays | (turn < 2)].sum()
        own = own * 3 + turn
        expected += own * stays * (-1 if turn % 3 == 1 else 1)
    assert total[0] == expected_total
    same(out, expected)


def test_sub_group_functions_wait_for_lanes_that_wait(tier):
    source = """kernel void k(global int *lock, global int *out) {
        for (int round = 0; round < 2; round++) {
            out[get_global_id(0)] += sub_group_reduce_add(1) + popcount(sub_group_ballot(1).x);
            while (atomic_xchg(lock, 1));
            lock[1]++;
            atomic_xchg(lock, 0);
        }
        out[get_global_id(0)] += sub_group_scan_inclusive_add(1);
    }"""
    lock, out = np.zeros(2, np.int32), np.zeros(128, np.int32)
    nd.kernel(source, options="-cl-std=CL3.0")(lock, out, global_size=128, local_size=64)
    assert lock[1] == 256
    same(out, 129 + np.arange(128) % 32)


@pytest.mark.parametrize("wait", ["while (!*flag);", "while (!sub_group_any(*flag));"])
def test_a_sub_group_may_wait_for_a_later_one(tier, wait):
    source = f"""kernel void k(volatile global int *flag, global int *out) {{
        if (get_sub_group_id() == 0)
            {wait}
        int sum = sub_group_reduce_add((int)get_local_id(0));
        if (get_local_id(0) == 63)
            *flag = sum;
        while (!*flag);
        out[get_local_id(0)] = *flag - sum;
    }}"""
    out = np.zeros(64, np.int32)
    nd.kernel(source, options="-cl-std=CL3.0")(np.zeros(1, np.int32), out, global_size=64, local_size=64)
    same(out, np.repeat([32 * 32, 0], 32))


@pytest.mark.parametrize("debug", [False, True])
def test_a_warp_shares_a_lock_around_volatile_shared_memory(tier, debug):
    source = """__global__ void k(int *out) {
        __shared__ int door;
        __shared__ volatile int count;
        if (threadIdx.x == 0) door = 0, count = 0;
        __syncthreads();
        while (atomicCAS(&door, 0, 1));
        count = count + 1;
        out[threadIdx.x] = __activemask() >> threadIdx.x % 32 & 1;
        atomicExch(&door, 0);
        out[threadIdx.x] += __popc(__ballot_sync(~0u, 1));
        __syncthreads();
        out[threadIdx.x] += count;
    }"""
    out = np.zeros(96, np.int32)
    nd.kernel(source, language="cuda")(out, grid=1, block=96, debug=debug)
    same(out, 1 + 32 + 96)


GRID_BARRIER = """kernel void k(volatile global int *arrived, global int *seen) {
    if (get_local_id(0) == 0) {
        atomic_inc(arrived);
        while (*arrived < get_num_groups(0) * get_num_groups(1));
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_min(seen, *arrived);
}"""


@pytest.mark.parametrize("grid", [(UNITS, 1), (1, UNITS)])
def test_as_many_groups_as_compute_units_run_side_by_side(grid):
    kernel = nd.kernel(GRID_BARRIER)
    for _ in range(2000):
        seen = np.int32([1000])
        kernel(np.zeros(1, np.int32), seen, grid=grid, block=(8, 1))
        assert seen[0] == UNITS


def test_groups_run_side_by_side_while_another_launch_has_the_team(ints):
    flags, seen = np.zeros(2, np.int32), np.int32([1000])
    spinner = threading.Thread(target=lambda: ints.spin(flags, grid=UNITS, block=1))
    spinner.start()
    try:
        while not flags[1]:
            pass
        nd.kernel(GRID_BARRIER)(np.zeros(1, np.int32), seen, grid=UNITS, block=8)
    finally:
        flags[0] = 1
        spinner.join()
    assert seen[0] == UNITS


def test_a_long_chain_of_groups_outlasts_the_switch_to_tuned_code():
    kernel = nd.kernel("""kernel void k(volatile global int *sums) {
        int group = get_group_id(0);
        if (get_local_id(0) == 0) {
            while (!sums[group]);
            sums[group + 1] = sums[group] + 1;
        }
    }""")
    for groups in (3, 300_000):
        sums = np.zeros(groups + 1, np.int32)
        sums[0] = 1
        kernel(sums, grid=groups, block=64)
        same(sums, np.arange(groups + 1) + 1)


def test_a_fault_ends_those_that_wait_for_its_work_item(launch):
    source = """kernel void k(volatile global int *flag) {
        if (get_global_id(0) == get_global_size(0) - 1)
            flag[1] = 1;
        while (!*flag);
    }"""
    with pytest.raises(nd.KernelError, match=r"writes flag\[1\]"):
        launch(source, 16 * UNITS, 16, np.zeros(1, np.int32))


@pytest.mark.parametrize(
    "update",
    [
        "atomic_fetch_add(count, 1);",
        "atomic_fetch_add_explicit(count, 1, memory_order_release);",
        "atomic_fetch_add_explicit(count, 1, memory_order_relaxed, memory_scope_all_svm_devices);",
        "mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_fetch_add_explicit(count, 1, memory_order_relaxed);",
    ],
)
def test_atomics_that_order_memory_are_not_deferred(update):
    def is_deferred(statement):
        kernel = nd.kernel(f"kernel void k(global atomic_int *count) {{ {statement} }}", options="-cl-std=CL3.0")
        return "atomicrmw" not in kernel.explain(np.zeros(1, np.int32), global_size=1 << 16).ir

    assert is_deferred("atomic_fetch_add_explicit(count, 1, memory_order_relaxed);")
    assert not is_deferred(update)


@pytest.mark.parametrize(
    "loop",
    [
        "int v; do v = *x; while (atomic_cmpxchg(x, v, v * 3 + 1) != v);",
        "int v = *x, was; do { was = v; v = atomic_cmpxchg(x, was, was * 3 + 1); } while (v != was);",
        "int v = *x; while (!atomic_compare_exchange_weak((global atomic_int *)x, &v, v * 3 + 1));",
    ],
)
def test_a_lock_free_loop_does_not_yield(tier, loop):
    kernel = nd.kernel(f"kernel void k(global int *x) {{ {loop} }}", options="-cl-std=CL3.0")
    x = np.zeros(1, np.int32)
    kernel(x, global_size=19, local_size=1)
    assert x[0] == (3**19 - 1) // 2
    # A kernel that may wait runs group by group, and these groups have one work-item.
    assert kernel.explain(x, global_size=1024, local_size=1).width > 1


def test_a_store_that_the_runtime_makes_releases_a_lock_only_once(launch):
    locks = np.zeros(4 * 2, np.uint32)
    source = """kernel void k(global uint *locks) {
        for (int round = 0; round < 3000; round++) {
            volatile global uint *lock = locks + 4 * min((int)get_global_id(0), 1);
            while (atomic_cmpxchg(lock, 0u, 1u));
            lock[1]++;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            *lock = 0;
        }
    }"""
    launch(source, 128, 2, locks)
    assert list(locks[1::4]) == [3000, 127 * 3000]
