"""The text that printf gives."""

import numpy as np
import pytest

import ndrange as nd

CASES = [
    (r'"plain %% text"', "plain % text"),
    (r'"%5d|%-5d|%05d|%+.3i|% d", 1, 2, -3, 4, 5', "    1|2    |-0003|+004| 5"),
    (r'"%u %#x %#o %X", -1, 255, 8, 0xabc', "4294967295 0xff 010 ABC"),
    (r'"%hhd %hu %ld %lu %zu", 255, -1, -1L << 40, -1L, sizeof(int)', "-1 65535 -1099511627776 18446744073709551615 4"),
    (r'"%.2f %e %G %a %8.1f", 1.5f, 0.25, 1e-10, 0.5f, 2.5h', "1.50 2.500000e-01 1E-10 0x1p-1      2.5"),
    (r'"%f %F", INFINITY, NAN', "inf NAN"),
    (r'"%c|%3s|%.1s|%-3c|", 65, "ab", "cd", 66', "A| ab|c|B  |"),
    (r'"%.1v4hlf", (float4)(1, 2, 3, 4)', "1.0,2.0,3.0,4.0"),
    (r'"%v3hhd %#v2hx", (char3)(-1, 0, 1), (ushort2)(10, 65535)', "-1,0,1 0xa,0xffff"),
    (r'"%v2hg %v2lg %v2ld", (half2)(0.5h, 2), (double2)(3, 4), (long2)(-5, 6)', "0.5,2 3,4 -5,6"),
    (r'"%v16hlu", (uint16)(7)', ",".join("7" * 16)),
    (r'"%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8', "12345678"),
    (r'"%d%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8, 9', "123456789"),
    (r'"%p", (global int *)0', "0x0"),
    (r'get_global_id(0) ? "no" : "%s", get_global_id(0) ? "no" : "yes"', "yes"),
    (r'"%*d|%*d|%.*f|%.*f|%*.*s|", 3, 1, -3, 2, 1, 0.25, -1, 0.5, 4, 2, "abc"', "  1|2  |0.2|0.500000|  ab|"),
    (r'"%*v2hld", 2, (int2)(1, 2)', " 1, 2"),
    # Formats that do not fit their arguments.
    (r'"%f %d", 3, 2.5f', "3.000000 2"),
    (r'"%d %d", 1', "1 %d"),
    (r'"none", 1, (int4)(2)', "none"),
    (r'"%n %y %", 1', "%n %y %"),
    (r'"%s %s", 12345, 0', "(not a string) (null)"),
    (r'"%v4hld", 1', "1"),
    (r'"%*d", 1', "%*d"),
    (r'"%*d", INT_MIN, 1', "1".ljust(4096)),
    (r'"%99999999999d", 1', "1".rjust(4096)),
]


def test_conversions(capsys):
    calls = "".join(f'printf({arguments}); printf("\\n");' for arguments, _ in CASES)
    nd.kernel(f"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k() {{ {calls} }}")(global_size=1)
    assert capsys.readouterr().out.splitlines() == [text for _, text in CASES]


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_work_items_print_in_order_from_any_function(capsys, options):
    source = r"""
    int say(int n) { return printf("%d ", n); }
    kernel void k() { for (int i = 0; i < get_global_id(0) % 3; i++) say(say(get_global_id(0))); }"""
    nd.kernel(source, options=options)(global_size=100)
    assert capsys.readouterr().out == "".join(f"{n} 0 " * (n % 3) for n in range(100))


def test_strings_are_read_from_any_memory_at_the_call(capsys, launch):
    source = r"""
    global char kept[] = "kept";
    kernel void k(global char *text, constant char *fixed, global char *none) {
        int i = get_global_id(0);
        local char near[20][2];
        char own[3] = {'a' + i, 'b', 'c'};
        near[i][0] = 'A' + i, near[i][1] = 0;
        printf("%s %.*s %s %.3s %.*s %s %s\n", text + i, i, fixed, near[i], own, -1, kept, none, "");
        barrier(CLK_GLOBAL_MEM_FENCE);
        text[i] = own[0] = near[i][0] = kept[0] = '!';
    }"""
    text = "the quick brown fox"
    launch(source, 20, 20, np.int8([*text.encode(), 0]), np.int8([*text.encode()]), None)
    lines = [f"{text[i:]} {text[:i]} {chr(65 + i)} {chr(97 + i)}bc kept (null) " for i in range(20)]
    assert capsys.readouterr().out.splitlines() == lines


def test_a_string_is_bounded_and_checked(capsys):
    k = nd.kernel('kernel void k(global const char *text) {\n printf("%s", text); }')
    k(np.full(5000, ord("x"), "b"), global_size=1)
    assert capsys.readouterr().out == "x" * 4096
    with pytest.raises(nd.KernelError, match=r"reads text\[9\], but text has 9 elements") as caught:
        k(np.full(9, ord("x"), "b"), global_size=1)
    assert caught.value.line == 2
