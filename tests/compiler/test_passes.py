"""Each pass, run alone by nd-opt, does its job on one small kernel and leaves a near miss as it is."""

import re
from typing import NamedTuple

import pytest


class Example(NamedTuple):
    """The pass changes how often `mark` appears in the IR of `body`, but not in that of `near_miss`."""

    name: str
    mark: str
    body: str
    near_miss: str
    options: str = ""
    removes: bool = False


def kernel(body):
    return f"""typedef struct {{ int a, b; }} pair;
    kernel void k(global int *x, global int *y, int n) {{
        int i = get_global_id(0);
        global uchar *p = (global uchar *)x, *q = (global uchar *)y;
        {body}
    }}"""


SUM = "int s = 0; for ({}) s += y[{}]; x[i] = s;".format
TILE = "uint l = get_local_id(0); local int t[8][{}]; t[l / 12][l % 12] = i; barrier(1); x[i] = t[n][n];".format
WATCHED = "--tier watched"

# fmt: off
EXAMPLES = [
    Example("bind_parameters", r"%n to", "x[n] = 0;", "x[i] = 0;", removes=True),
    Example("end_at_traps", "@__nd_report_trap", "if (n < 0) __builtin_trap();", "if (n < 0) return; x[i] = 0;"),
    Example("guard_private_arrays", "@__nd_guard", "int a[4]; a[n] = 1; x[i] = a[0];", "int a = n; x[i] = a;"),
    Example("define_behaviour", "@__nd_divide", "x[i] /= n;", "x[i] /= 3;"),
    Example("define_behaviour", "@__nd_truncate", "x[i] = as_float(y[i]);", "x[i] = as_int((float)y[i]);"),
    Example("define_behaviour", "unreachable", "if (n) __builtin_unreachable(); x[i] = 0;", "", removes=True),
    Example("release_private_arrays", "call.*@__nd_guard", "int a[2]; a[1] = n; x[i] = a[1];",
            "int a[2]; a[1] = n; x[i] = *(a + 2);", removes=True),
    Example("split_into_scalars", "load <", "vstore2(vload2(i, x), i, y);", "x[i] = y[i];", removes=True),
    Example("fold_constant_loads", "store i32 77", "constant int w[] = {1, 77, 77}; x[i] = w[1];",
            "constant int w[] = {1, 77, 77}; x[i] = w[n];"),
    Example("truncate_early", "mul i32", "x[i] = get_global_id(0) * 5 + 1;", "x[i] = get_global_id(0) * 5 >> 33;"),
    Example("make_reducible", "\nheader:", "if (n) goto b; a: x[i]++; b: if (--y[i]) goto a;",
            "a: x[i]++; if (--y[i]) goto a;"),
    Example("insert_yields", "@__nd_yield", "while (atomic_xchg(x, 1));", "while (y[n++]) atomic_inc(x);"),
    Example("specialise", "i64 77", "x[i] = n;", "x[i] = y[i];", "--set n=77"),
    Example("recover_global_ids", r"@__nd_query\(i32 13\)", "x[get_group_id(0) * 64 + get_local_id(0)] = 0;",
            "x[get_group_id(0) * 32 + get_local_id(0)] = 0;", "--local 64"),
    Example("reveal_constants", "sdiv", "x[i] /= n;", "x[i] /= n - 12;", "--set n=12"),
    Example("separate_objects", "!tbaa", "x[i] = y[i];", "barrier(1);"),
    Example("unroll_short_loops", "phi", SUM("int k = 0; k < 3; k++", "i + k"), SUM("int k = 0; k < n; k++", "i + k"),
            removes=True),
    Example("merge_stores", "phi", "if (i & 1) x[i] = y[i]; else if (i & 2) x[i] = y[i + 1] * 3; else x[i] = y[i * 2];",
            "if (i & 1) x[i] = y[i]; else if (i & 2) x[i] = y[i + 1] * 3;"),
    Example("fold_range", "; rows of 100", "x[i] = y[i / n] + i % n;", "x[i] = y[y[i] / n];", "--set n=100"),
    Example("unroll_along_rows", "load", SUM("int k = 0; k < n; k++", "i * n + k"),
            SUM("int k = 0; k < n; k++", "k * n + i"), "--set n=500"),
    Example("choose_work_units", "; flat", "x[i] = 0;", "x[i] = 0; barrier(1);"),
    Example("restore_indices", "call.*umax", "x[i] = y[max((uint)i, 1u) - 1];", "x[i] = y[min(i, 7)];"),
    Example("restore_indices", "ashr", "int j = get_global_id(0) * n + 1; x[j] = 0;", "x[i] = y[i] >> 3;",
            removes=True),
    Example("lower_memory", "= load|store ", "x[i] = y[i];", "", removes=True),
    Example("rejoin_indices", r"mul i64 %\d+, 4,", TILE(12), TILE(13), "--local 96"),
    Example("narrow_arithmetic", "add i16", "p[i] = min(p[i] + q[i] + q[i + 1], 255);",
            "p[i] = min(y[i] + y[i + 1], 255);"),
    Example("keep_in_step", "call.*@__nd_barrier", SUM("int k = i; k < n; k += get_global_size(0)", "k"),
            SUM("int k = i; k < n; k += 2", "k"), "--local 256 --set n=10000000 --set y=10000000"),
    Example("separate_counters", r"phi i32 \[ 0,", "for (int k = i; k < n; k += 256) { x[k] = 0; barrier(1); }",
            "for (int k = i; k < n; k *= 3) { x[k] = 0; barrier(1); }"),
    Example("cut_at_barriers", "\ndefine", "int t = x[i]; barrier(1); y[i] = t;", "y[i] = x[i];"),
    Example("drop_unchanged_carries", "call void @__nd_access",
            "int t = x[i]; for (int k = 0; k < n; k++) { barrier(1); y[i] += t; }",
            "int t = x[i]; for (int k = 0; k < n; k++) { barrier(1); t *= y[i]; } x[i] = t;", removes=True),
    Example("decide_early", "(?s)smin.*call void @__nd_access.*call void @__nd_access",
            "y[i] = 0; x[i] = x[min(i + 1, n - 1)];", "y[i] = 0; x[i] = x[min(x[i], n - 1)];"),
    Example("hoist_checks", "@__nd_hoisted_check", SUM("int k = 0; k < n; k++", "i + k"),
            SUM("int k = 0; x[k]; k++", "i + k")),
    Example("count_loops", "@__nd_last_iteration", SUM("int k = x[i], end = y[i]; k < end; k++", "k"),
            SUM("int k = x[i]; y[k]; k++", "k")),
    Example("vectorise", r"store <\d+ x i32>", "x[i] = y[i];", ""),
    Example("hide_short_counters", "freeze", SUM("int k = 0; k < n; k++", "k & 3"), SUM("int k = 0; k < n; k++", "k"),
            "--global 1 --set y=4"),
    Example("fence_products", "llvm.arithmetic.fence", "x[i] = (long)(short)x[i] * (short)y[i] >> 20;",
            "x[i] = x[i] * y[i];"),
    Example("promote_triples", "load <3", "int3 v = i; v.x = n; x[i] = v.x + v.z;", "int4 v = i; x[i] = v.x;",
            WATCHED, removes=True),
    Example("watch_starts_and_copies", r"(?s)@__nd_watch.*memcpy.*call i64 @__nd_watch",
            "((global pair *)x)[i] = ((global pair *)y)[i];", "x[i] = y[i];", WATCHED),
    Example("drop_unchanged_components", "store i32", "((global int4 *)x)[i].y = 1;", "((global int4 *)x)[i] = 1;",
            WATCHED, removes=True),
    Example("watch_accesses", "call i64 @__nd_watch", "x[i] = y[i];", "", WATCHED),
    Example("drop_clean_uses", "call i64 @__nd_watch", "for (int k = 0; k < n; k++) x[k] = 0;", "if (y[i]) x[i] = 0;",
            WATCHED, removes=True),
    Example("watch_resumptions", "call i64 @__nd_watch", "barrier(1); x[i] = 0;", "x[i] = 0;", WATCHED),
]
# fmt: on


def change_in_marks(nd_opt, example, body):
    before, after = (
        len(re.findall(example.mark, nd_opt(action, example.name, *example.options.split(), source=kernel(body))))
        for action in ("--before", "--pass")
    )
    return before - after if example.removes else after - before


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_a_pass_does_its_job(nd_opt, example):
    assert change_in_marks(nd_opt, example, example.body) > 0


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_a_pass_leaves_a_near_miss_alone(nd_opt, example):
    assert change_in_marks(nd_opt, example, example.near_miss) == 0


def test_pairs_that_meet_in_a_phi_are_split(nd_opt):
    ir = """define void @k(ptr %p, ptr %q, i1 %c) {
      br i1 %c, label %a, label %b
    a:
      %x = cmpxchg ptr %p, i32 0, i32 1 monotonic monotonic
      br label %join
    b:
      %y = cmpxchg ptr %q, i32 0, i32 1 monotonic monotonic
      br label %join
    join:
      %pair = phi {i32, i1} [%x, %a], [%y, %b]
      %old = extractvalue {i32, i1} %pair, 0
      store i32 %old, ptr %p
      ret void
    }"""
    result = nd_opt("--pass", "split_aggregates", ir=ir)
    assert "phi i32" in result
    assert "phi {" not in result


def test_every_pass_has_an_example(nd_opt):
    passes = set(re.findall(r"^\w+ +pass +(\w+)", nd_opt("--list"), re.MULTILINE))
    assert passes == {example.name for example in EXAMPLES} | {"split_aggregates"}


@pytest.mark.parametrize("name", ["merge_stores", "hoist_checks", "fence_products"])
def test_printed_ir_can_be_edited_and_given_back(nd_opt, name):
    source = kernel("x[i] = y[i] + 12345;")
    edited = nd_opt("--before", name, source=source).replace("12345", "54321")
    result = nd_opt("--pass", name, "--pass", "adce", source=source, ir=edited)
    assert "54321" in result
    assert "12345" not in result


def test_a_step_that_the_tier_lacks_is_an_error(nd_opt):
    complaint = nd_opt("--pass", "merge_stores", "--tier", "quick", source=kernel(""), fails=True)
    assert "never comes to 'merge_stores'" in complaint
