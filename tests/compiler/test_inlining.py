"""Only the calls that can run are inlined, and faults on constants survive it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndrange as nd

CHOICES = {
    "if": "if (mode == {m}) return {call};",
    "arithmetic": "if ((long)mode * 3 % 16 == {m} * 3 % 16 && mode > -1) return {call};",
    "switch": "switch (mode) {{ case {m}: return {call}; }}",
    "helper": "if (is(mode, {m})) return {call};",
    "loop": "for (int i = 0; i < 1; i++) if (mode == {m}) return {call};",
}


def tree(choice, levels):
    """Each level picks one of eight calls by its mode."""
    source = "bool is(int a, int b) { return a == b; } float level0(float x, int mode) { return x + 1; }\n"
    for n in range(levels):
        cases = "".join(choice.format(m=m, call=f"level{n}(x * {m + 1}, mode)") for m in range(8))
        source += f"float level{n + 1}(float x, int mode) {{ {cases} return 0; }}\n"
    return source


@pytest.mark.parametrize("choice", CHOICES)
def test_branches_that_a_constant_rules_out_do_not_count(choice):
    x = np.ones(4, np.float32)
    source = tree(CHOICES[choice], 12) + "kernel void k(global float *x) { x[0] = level12(x[0], 1); }"
    nd.kernel(source)(x, global_size=1)
    assert x[0] == 2**12 + 1


def test_the_limit_is_for_one_kernel():
    source = "int f0(int a) {" + "a = a * 3 + 1;" * 500 + "return a; }"
    source += "int f1(int a) {" + "a = f0(a);" * 700 + "return a; }"
    source += "".join(f"kernel void large{i}(global int *x) {{ *x = f1(*x); }}" for i in range(3))
    source += "kernel void small(global int *x) { *x = 5; }"
    x = np.zeros(1, np.int32)
    nd.Program(source).small(x, global_size=1)
    assert x[0] == 5


def test_a_dead_branch_is_still_checked_but_no_part_of_the_signature():
    source = "void f(global int *x, bool on) {{ if (on) {{ {} }} }}\nkernel void k(global int *x) {{ f(x, false); }}"
    for body, message in [("f(x, on);", "recursive"), ('__asm__("nop");', "inline assembly")]:
        with pytest.raises(nd.BuildError, match=f"<source>:1:.*{message}"):
            nd.kernel(source.format(body))
    x = np.zeros(1, np.int32)
    x.flags.writeable = False
    nd.kernel(source.format("*x = 1;"))(x, global_size=1)


@pytest.mark.parametrize("body", ["if (7 / zero) *x = 1;", "*x = divide(7, zero);", "*x = inside();"])
def test_a_division_by_a_constant_zero_is_still_reported(body):
    source = "int divide(int a, int b) { return a / b; } int inside(void) { int zero = 0; return 7 / zero; }"
    kernel = nd.kernel(f"{source} kernel void k(global int *x) {{ int zero = 0; {body} }}")
    with pytest.warns(match="by zero"):
        kernel(np.zeros(1, np.int32), global_size=1)


def test_a_kernel_that_another_calls_keeps_its_faults():
    program = nd.Program("""
    constant int table[2] = {1, 2};
    kernel void inner(global int *x, int i) { *x = table[i]; }
    kernel void good(global int *x) { inner(x, 1); }
    kernel void bad(global int *x) { inner(x, 2); }""")
    x = np.zeros(1, np.int32)
    program.good(x, global_size=1)
    assert_array_equal(x, 2)
    with pytest.raises(nd.KernelError, match=r"line 3: work-item 0 reads table\[2\]"):
        program.bad(x, global_size=1)


def test_a_callee_has_its_own_copy_of_a_struct_and_may_never_return():
    x = np.zeros(2, np.int32)
    nd.kernel("""
    typedef struct { int a[4]; } box;
    int spoil(box b, int i) { b.a[i] = 9; return b.a[1]; }
    int never(void) { for (;;) {} }
    kernel void k(global int *x) {
        box b = {{1, 2, 3, 4}};
        x[0] = spoil(b, 1) + (x[1] ? never() : 0);
        x[1] = b.a[1];
    }""")(x, global_size=1)
    assert_array_equal(x, [9, 2])
