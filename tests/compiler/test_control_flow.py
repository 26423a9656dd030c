"""Cycles with several entries, against the same steps in Python."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same


def random_machine(states, seed):
    rng = random.Random(seed)
    return [(rng.randrange(states), rng.randrange(states)) for _ in range(states)]


def run_machine(jumps, a):
    state, b = 0 if a % 3 else 2, 1
    for _ in range(60):
        a = (a * 5 + state) % 2**32
        b = (b + a * (state % 2)) % 2**32
        state = jumps[state][bool(a & 16)]
    return a ^ b


def machine_source(jumps, start, step=""):
    states = "".join(
        f"s{j}: if (--fuel < 0) goto end; {step} a = a * 5 + {j}; {'b += a;' * (j % 2)}"
        f" if (a & 16) goto s{taken}; else goto s{other};\n"
        for j, (other, taken) in enumerate(jumps)
    )
    return f"""kernel void k(global uint *x) {{
        uint a = {start}, b = 1;
        int fuel = 60;
        if (a % 3 == 0) goto s2;
        {states}
        end: x[get_global_id(0)] = a ^ b;
    }}"""


@pytest.mark.parametrize(("states", "seed"), [(3, 1), (3, 5), (4, 2), (5, 3), (7, 4), (10, 5), (10, 6), (40, 7)])
def test_state_machine(launch, states, seed):
    jumps, x = random_machine(states, seed), np.arange(100, dtype=np.uint32)
    launch(machine_source(jumps, "x[get_global_id(0)]"), 100, None, x)
    same(x, [run_machine(jumps, a) for a in range(100)])


@pytest.mark.parametrize("debug", [False, True])
def test_state_machine_with_barriers(launch, debug):
    jumps, x = random_machine(5, 8), np.zeros(96, np.uint32)
    launch(machine_source(jumps, "get_group_id(0)", "barrier(0);"), 96, 8, x, debug=debug)
    same(x, np.repeat([run_machine(jumps, a) for a in range(12)], 8))


def test_switch_into_a_loop(launch):
    source = """kernel void k(global const int *from, global int *to) {
        int n = get_global_id(0) + 1, sum = 0;
        global const int *p = from;
        switch (n % 4) {
        case 0: do { sum += *p++;
        case 3:      sum += *p++;
        case 2:      sum += *p++;
        case 1:      sum += *p++; } while ((n -= 4) > 0);
        }
        to[get_global_id(0)] = sum;
    }"""
    values, out = np.arange(70, dtype=np.int32) ** 2, np.zeros(70, np.int32)
    launch(source, 70, None, values, out)
    same(out, values.cumsum())


def test_a_region_may_start_inside_two_cycles_with_several_entries(launch):
    def steps(m, fuel=20, state=0):
        while (fuel := fuel - 1) >= 0:
            m = (m * [5, 5, 5, 77, 77, 13][state] + [0, 1, 5, 6, 7, 9][state]) % 2**32
            state = [1, 3 if m & 32 else 2, 3, 0 if m & 32 else 4, 2 if m & 16 else 5, 3 if m & 8 else None][state]
            if state is None:
                break
        return m

    out = np.zeros(8, np.uint32)
    source = """#define STEP(a, b) if (--fuel < 0) goto end; m = m * a + b;
    kernel void k(global uint *out, uint m) {
        int fuel = 20;
        s0: STEP(5, 0)
            STEP(5, 1) barrier(CLK_LOCAL_MEM_FENCE); if (m & 32) goto s3;
        s2: STEP(5, 5) barrier(CLK_LOCAL_MEM_FENCE);
        s3: STEP(77, 6) barrier(CLK_LOCAL_MEM_FENCE); if (m & 32) goto s0;
            STEP(77, 7) if (m & 16) goto s2;
            STEP(13, 9) if (m & 8) goto s3;
        end: out[get_global_id(0)] = m;
    }"""
    launch(source, 8, 8, out, 3)
    assert (out == steps(3)).all()
