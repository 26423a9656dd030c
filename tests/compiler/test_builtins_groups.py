"""Work-item functions, atomics, asynchronous copies, and work-group and sub-group functions."""

import numpy as np
import pytest

import ndrange as nd
from tests.compiler.expressions import TYPES, check

GROUP = 72  # two whole sub-groups and one of eight
ITEMS = np.arange(2 * GROUP)
LANES = ITEMS % GROUP % 32
GROUPS = ITEMS // GROUP
SUB_GROUPS = ITEMS - LANES
OPERATIONS = {"add": np.add, "min": np.minimum, "max": np.maximum}


def small_numbers(name):
    return np.random.default_rng(0).integers(0, 20, ITEMS.size).astype(TYPES[name])


def within(teams, function, x):
    """Applies a function to the values of each team."""
    result = np.empty_like(x)
    for team in np.unique(teams):
        result[teams == team] = function(x[teams == team])
    return result


def test_work_item_functions():
    kernel = nd.kernel("""
    kernel void ask(global uint *out, uint beyond) {
        vstore8((uint8)(get_global_id(1), get_local_linear_id(), get_group_id(0), get_sub_group_id(),
                        get_sub_group_size(), get_num_sub_groups(), get_global_size(beyond), get_local_id(beyond)),
                get_global_linear_id(), out);
    }""")
    out = np.zeros((5, 18, 8), np.uint32)
    kernel(out, 3, global_size=(18, 5), local_size=(9, 5), offset=(100, 200))
    y, x = np.mgrid[:5, :18]
    local = y * 9 + x % 9
    expected = np.broadcast_arrays(y + 200, local, x // 9, local // 32, np.where(local < 32, 32, 13), 2, 1, 0)
    np.testing.assert_array_equal(out, np.stack(expected, -1))


@pytest.mark.parametrize(
    ("scope", "name"),
    [("work_group", "int"), ("work_group", "double"), ("sub_group", "uchar"), ("sub_group", "float")],
)
def test_reductions_and_scans(scope, name):
    teams = GROUPS if scope == "work_group" else SUB_GROUPS
    x = small_numbers(name)
    highest = np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).max
    table = {f"{scope}_broadcast(x, 5)": within(teams, lambda v: v[5], x)}
    for suffix, operation in OPERATIONS.items():
        table[f"{scope}_reduce_{suffix}(x)"] = within(teams, operation.reduce, x)
        table[f"{scope}_scan_inclusive_{suffix}(x)"] = within(teams, operation.accumulate, x)
    table[f"{scope}_scan_exclusive_min(x)"] = within(teams, lambda v: [highest, *np.minimum.accumulate(v[:-1])], x)
    table[f"{scope}_any(x == 7)"] = within(teams, np.any, x == 7).astype(np.int32)
    check(table, local_size=GROUP, x=x)


def test_sub_group_shuffles_and_ballots():
    x = small_numbers("long")
    table = {
        "sub_group_shuffle_xor(x, 5)": x[SUB_GROUPS + (LANES ^ 5)],
        "sub_group_shuffle_up(x, 3)": within(SUB_GROUPS, lambda v: [*v[:3], *v[:-3]], x),
        "sub_group_shuffle_down(x, 3)": within(SUB_GROUPS, lambda v: [*v[3:], *v[-3:]], x),
        "sub_group_clustered_rotate(x, -1, 4)": within(ITEMS // 4, lambda v: np.roll(v, 1), x),
        "sub_group_clustered_reduce_xor(x, 8)": within(ITEMS // 8, np.bitwise_xor.reduce, x),
        "sub_group_ballot(x > 9).x": within(SUB_GROUPS, np.sum, (x > 9) << LANES),
        "sub_group_ballot_inclusive_scan(sub_group_ballot(x > 9))": within(SUB_GROUPS, np.cumsum, (x > 9) * 1),
    }
    check(table, local_size=GROUP, x=x)


def test_sub_group_functions_see_only_the_work_items_on_their_path():
    x = small_numbers("int")
    odd, paths = x % 2 == 1, 2 * SUB_GROUPS + x % 2
    table = {
        "x % 2 ? sub_group_non_uniform_scan_inclusive_add(x) : sub_group_broadcast_first(x)": np.where(
            odd, within(paths, np.cumsum, x), within(paths, lambda v: v[0], x)
        ),
        "x % 2 ? sub_group_elect() : sub_group_non_uniform_reduce_max((char)x)": np.where(
            odd, within(paths, np.min, LANES) == LANES, within(paths, np.max, x)
        ),
        "work_group_reduce_add(i % 72 < 32 ? sub_group_reduce_add(1) : 0)": np.full(x.size, 32 * 32),
    }
    check(table, local_size=GROUP, x=x)


ADD_BY_EXCHANGES = "T old = 0; while (!atomic_compare_exchange_weak(p, &old, old + x))"


@pytest.mark.parametrize(
    ("name", "statement", "operation"),
    [
        ("int", "atomic_add(plain, x)", np.add),
        ("uint", "atomic_max(plain, x)", np.maximum),
        ("long", "atom_min(plain, x)", np.minimum),
        ("ulong", "atomic_fetch_xor_explicit(p, x, memory_order_relaxed, memory_scope_device)", np.bitwise_xor),
        ("float", "atomic_fetch_sub(p, x)", np.subtract),
        ("double", "atomic_fetch_max(p, x)", np.maximum),
        ("float", ADD_BY_EXCHANGES, np.add),
    ],
)
def test_atomics_lose_no_update(name, statement, operation):
    kernel = nd.kernel(f"""
    typedef {name} T;
    kernel void update(global const T *values, global T *bins) {{
        T x = values[get_global_id(0)];
        global T *plain = bins + get_global_id(0) % 3;
        global atomic_{name} *p = (global atomic_{name} *)plain;
        {statement};
    }}""")
    values = np.random.default_rng(0).integers(-50, 50, 30_000).astype(TYPES[name])
    bins = np.zeros(3, TYPES[name])
    kernel(values, bins, global_size=values.size)
    np.testing.assert_array_equal(bins, operation.reduce(values.reshape(-1, 3), initial=0))


@pytest.mark.parametrize("version", ["CL1.2", "CL3.0"])
def test_asynchronous_copies(version):
    source = """
    kernel void gather(global const int3 *from, global int3 *to) {
        local int3 tile[50];
        event_t event = async_work_group_strided_copy(tile, from + get_group_id(0), 50, 2, 0);
        wait_group_events(1, &event);
        event = async_work_group_copy(to + 50 * get_group_id(0), tile, 50, 0);
        wait_group_events(1, &event);
    }"""
    values = np.arange(400, dtype=np.int32).reshape(50, 2, 4)
    out = np.zeros((2, 50, 4), np.int32)
    nd.kernel(source, options=f"-cl-std={version}")(values, out, global_size=24, local_size=12)
    np.testing.assert_array_equal(out, values.transpose(1, 0, 2))
