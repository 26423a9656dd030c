"""The linear form and the range of an integer, from text IR."""

import random
import re

import pytest

INPUTS = """define void @k(ptr %p) {
    %i = load i64, ptr %p
    %j = load i64, ptr %p
    %n = load i32, ptr %p
    %byte = load i8, ptr %p
    %small = zext i8 %byte to i32
"""


def describe(nd_opt, lines):
    output = nd_opt("--before", "specialise", "--integers", ir=INPUTS + "\n".join(lines) + "\nret void\n}")
    return {
        name: (bounds, form) for name, bounds, form in re.findall(r"^; (\w+) in (\[.*?\])(?: = )?(.*)", output, re.M)
    }


@pytest.mark.parametrize(
    ("lines", "form"),
    [
        ("%a = add i64 %i, 2; %b = shl i64 %a, 2; %r = sub i64 %b, %j", "8 + 4 * i + -1 * j"),
        ("%a = mul i64 %i, 3; %r = add i64 %a, %i", "0 + 4 * i"),
        ("%a = shl i64 %i, 1; %r = or disjoint i64 %a, 1", "1 + 2 * i"),
        ("%r = or i64 %i, 1", "0 + 1 * r"),
        ("%a = mul i64 %i, %j; %r = add i64 %a, 5", "5 + 1 * a"),
        ("%a = add i32 %n, 1; %r = sext i32 %a to i64", "1 + 1 * n, may wrap"),
        ("%a = add i32 %n, -1; %r = zext i32 %a to i64", "-1 + 1 * n, may wrap at zero"),
        ("%a = add i32 %small, 1; %r = sext i32 %a to i64", "1 + 1 * small"),
    ],
)
def test_a_form(nd_opt, lines, form):
    assert describe(nd_opt, lines.split("; "))["r"][1] == form


@pytest.mark.parametrize(
    ("line", "bounds"),
    [
        ("mul i32 %small, -2", "[-510, 0]"),
        ("urem i32 %n, 10", "[0, 9]"),
        ("add i32 %n, 1", "[-2147483648, 2147483647]"),
    ],
)
def test_a_range(nd_opt, line, bounds):
    assert describe(nd_opt, [f"%r = {line}"])["r"][0] == bounds


@pytest.mark.parametrize("seed", range(10))
def test_a_form_equals_its_value_whatever_wraps(nd_opt, seed):
    rng = random.Random(seed)
    operations = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__, "xor": int.__xor__, "shl": int.__lshift__}
    values, lines = {"i": rng.getrandbits(64), "j": rng.getrandbits(64)}, []
    for index in range(40):
        operation, first = rng.choice(list(operations)), rng.choice(list(values))
        second = (
            rng.randrange(64) if operation == "shl" else rng.choice([-1, rng.getrandbits(63), rng.choice(list(values))])
        )
        lines.append(f"%v{index} = {operation} i64 %{first}, {'%' * (second in values)}{second}")
        values[f"v{index}"] = operations[operation](values[first], values.get(second, second)) % 2**64
    forms = {name: form for name, (_, form) in describe(nd_opt, lines).items() if name in values and form}
    assert len(forms) > 30
    assert {name: eval(form, {}, values) % 2**64 for name, form in forms.items()} == {n: values[n] for n in forms}
