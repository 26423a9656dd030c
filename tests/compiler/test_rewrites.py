"""Each rewrite leaves its mark on the vector code of one small kernel, and no longer does once it is switched off."""

import re
from typing import NamedTuple

import pytest

from tests.compiler.test_passes import EXAMPLES, SUM, kernel


class Rewrite(NamedTuple):
    """With the rewrite, `mark` appears more often in the vector code of `body`, or less often if it `removes` that."""

    name: str
    mark: str
    body: str
    options: str = ""
    removes: bool = False
    cpu: str = "x86-64-v3"


GATHERED = r"masked\.gather|= load i32,"
KNOWN = "--set x=8192 --set y=8192"
IN_LOCAL = "int l = get_local_id(0); local int t[256]; {} barrier(1); x[i] = t[l];".format

# fmt: off
# These are the rewrites that are no pass of their own.
REWRITES = [
    Rewrite("unroll_large_loops", "ashr <",
            "int a[60]; for (int k = 0; k < 60; k++) a[k] = (y[i + k] * 7 >> 3 ^ n) + x[k]; x[i] = a[n];"),
    Rewrite("privatise_reductions", "atomicrmw", "atomic_inc(&x[y[i] & 255]);", "--set x=256 --global 1000000",
            removes=True),
    Rewrite("interleave_arrays", GATHERED, "int a[40]; for (int k = 0; k < n; k++) a[k] = i; x[i] = a[n / 2];",
            removes=True),
    Rewrite("skip_idle_tiles", "sub i64 256,|label %loop",
            IN_LOCAL("t[l] = i; barrier(1); if (l < 8) t[l] += t[l + 8];"), "--local 256", removes=True),
    Rewrite("assume_limit", GATHERED, SUM("int k = max(0, i - 4090); k <= min(i, 20); k++", "i - k"), KNOWN,
            removes=True),
    Rewrite("assume_no_mirror", r"= load <8 x i32>, ptr", "x[i] = y[abs(i - 2)];", KNOWN),
    Rewrite("assume_selection", r"= load <8 x i32>, ptr", "x[i] = y[i < n ? i : 2 * n - i];", KNOWN),
    Rewrite("assume_low_bits_kept", r"= load <8 x i32>, ptr", "x[i] = y[(i + 1) & n];", KNOWN),
    Rewrite("interleave_accesses", r"store i32 %", "x[2 * i] = y[i]; x[2 * i + 1] = -y[i];", KNOWN, removes=True),
    Rewrite("anchor_accesses", r"getelementptr i8, ptr %\d+, i64 4000\b", "x[i] = y[i] + y[i + 1000];", KNOWN),
    Rewrite("transpose_tiles", r"= load i32,", "int j = get_global_id(1); x[j * 64 + i] = y[i * 64 + j];",
            f"{KNOWN} --global 64,64", removes=True),
    Rewrite("sort_stored_lanes", r"store i32 %", "x[i ^ 1] = y[i];", KNOWN, removes=True),
    Rewrite("blend_stores", r"masked\.store", IN_LOCAL("t[l] = 0; if (y[i]) t[l] = x[i];"), f"{KNOWN} --local 256",
            removes=True),
    Rewrite("discard_idle_stores", "!unpredictable", "if (y[i]) x[i] = 1;", KNOWN, cpu="zen3"),
    Rewrite("stream_stores", "!nontemporal", "x[i] = i;", "--set x=100000000 --global 100000000"),
    Rewrite("permute_tables", "permd", "x[i] = y[x[i] & 7];", KNOWN),
    Rewrite("gather_bytes", "= load i8,", "x[i] = q[x[i]];", KNOWN, removes=True),
    Rewrite("combine_atomics", r"vector\.reduce\.add", "atomic_add(x, y[i]); y[i] = x[1];", KNOWN),
    Rewrite("unroll_atomics", "load volatile", IN_LOCAL("atomic_inc(&t[y[i] & 255]);"), f"{KNOWN} --local 256"),
    Rewrite("narrow_operands", "itofp <8 x i32>", "x[i] = as_int((float)(get_global_id(0) + 1) / y[i]);", KNOWN),
]
# fmt: on


def rewrites_in(output):
    return set(re.findall(r"^; rewrite (\w+)", output.lower(), re.MULTILINE))


@pytest.mark.parametrize("example", REWRITES, ids=lambda example: example.name)
def test_a_rewrite_leaves_its_mark(nd_opt, example):
    on, off = (
        nd_opt(*example.options.split(), source=kernel(example.body), NDRANGE_CPU=example.cpu, NDRANGE_DISABLE=names)
        for names in ("", example.name)
    )
    assert example.name in rewrites_in(on) - rewrites_in(off)
    gained = len(re.findall(example.mark, on)) - len(re.findall(example.mark, off))
    assert gained < 0 if example.removes else gained > 0


def test_every_other_rewrite_is_made_by_the_example_of_a_pass(nd_opt):
    tested = {example.name for example in REWRITES}
    for example in EXAMPLES:
        if example.name not in {"vectorise", "lower_memory"}:
            tested |= rewrites_in(nd_opt("--pass", example.name, *example.options.split(), source=kernel(example.body)))
    assert tested == set(re.findall(r"^rewrite +(\w+)", nd_opt("--list").lower(), re.MULTILINE))
