"""Each stage's verifier refuses what that stage may not hold."""

import pytest

DECLARATIONS = """
declare i64 @__nd_query(i32)
declare void @__nd_barrier()
declare ptr @__nd_guard(ptr)
declare void @elsewhere()
"""
CYCLE = """%c = trunc i64 %id to i1
    br i1 %c, label %a, label %b
a:  br label %b
b:  br i1 %c, label %a, label %end
end:"""


def function(body):
    return f"{DECLARATIONS}define void @k(i32 %n) {{\n%id = call i64 @__nd_query(i32 13)\n{body}\nret void\n}}"


def verify(nd_opt, stage, body, fails):
    return nd_opt("--before", "linked", "--pass", stage, ir=function(body), fails=fails)


@pytest.mark.parametrize(
    ("stage", "body", "complaint"),
    [
        ("linked", "%g = call ptr @__nd_guard(ptr null)", "an operation of another stage"),
        ("prepared", "%m = add i32 %n, 1", "a parameter"),
        ("prepared", "%q = udiv i64 1, %id", "a division that may trap"),
        ("prepared", "%i = fptosi float 1.0 to i32", "a conversion that may overflow"),
        ("prepared", "%a = alloca i32\n store i64 0, ptr %a", "an unguarded array"),
        ("prepared", "%a = alloca [4 x i8]\n %p = getelementptr i8, ptr %a, i64 %id", "an unguarded array"),
        ("prepared", "switch i64 %id, label %next []\nnext:", "a switch"),
        ("prepared", CYCLE, "a cycle with several entries"),
        ("tuned", "%m = add i32 %n, 1", "a parameter"),
        ("lowered", "%v = load i32, ptr null", "a pointer, a vector or a struct"),
        ("lowered", "%v = bitcast i64 %id to <2 x i32>", "a pointer, a vector or a struct"),
        ("lowered", "call void @elsewhere()", "a call"),
        ("lowered", CYCLE, "a cycle with several entries"),
        ("scalar", "call void @__nd_barrier()", "an operation of another stage"),
        ("vector", "", "an operation of another stage"),
    ],
)
def test_a_verifier_refuses(nd_opt, stage, body, complaint):
    assert f"nd-opt: {complaint} was not translated" in verify(nd_opt, stage, body, fails=True)


@pytest.mark.parametrize(
    ("stage", "body"),
    [
        ("linked", "%q = udiv i32 1, %n"),
        ("prepared", "%q = udiv i64 %id, 3\n %a = alloca i64\n store i64 %q, ptr %a"),
        ("tuned", CYCLE),
        ("lowered", "call void @__nd_barrier()"),
        ("scalar", "%f = uitofp i64 %id to float"),
    ],
)
def test_a_verifier_accepts(nd_opt, stage, body):
    assert "define void @k" in verify(nd_opt, stage, body, fails=False)
