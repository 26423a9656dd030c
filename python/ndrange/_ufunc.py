"""NumPy ufuncs from functions in OpenCL C."""

from __future__ import annotations

import copyreg
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._build import PICKLE_FORMAT, check_pickle_format
from ._options import Bounds, Options, join_options
from ._program import Program

_OVERLOADABLE = "__attribute__((overloadable)) "
_NOT_CODE = (
    r"""/\*.*?\*/|//(?:\\\n|[^\n])*|^[ \t]*\#(?:/\*.*?\*/|\\\n|[^\n])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    r"|\b__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)|\b(?:static|inline|extern|restrict|private|__private)\b"
    r"|\bconst\b(?![\w\s]*\*)"
)
_HEAD = r"\s*(?P<result>\w[\w\s*]*)\b(?P<name>\w+)\s*\((?P<parameters>[^()]*)\)\s*(?P<end>[{;])"
_KERNEL_KINDS = "dense", "strided", "serial"


class _Function(NamedTuple):
    """A definition, with its types as the source spells them."""

    name: str
    result: str
    inputs: list[str]
    pointees: list[str]
    parameters: str

    @property
    def operands(self) -> list[str]:
        return [*self.inputs, *[self.result] * (self.result != "void"), *self.pointees]

    def __str__(self) -> str:
        return f"{self.result} {self.name}({self.parameters})"


def _heads(source: str) -> Iterator[re.Match[str]]:
    """The declarations and definitions of functions, at their positions in the source."""
    code = re.sub(_NOT_CODE, lambda found: " " * len(found[0]), source, flags=re.DOTALL | re.MULTILINE)
    depth = start = 0
    for mark in re.finditer(r"[{};]", code):
        if depth == 0 and (head := re.compile(_HEAD).fullmatch(code, start, mark.end())):
            yield head
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        start = mark.end()


def _allow_overloads(source: str) -> tuple[str, set[str]]:
    """Give the attribute to functions that share a name, and return those names too."""
    heads = list(_heads(source))
    counts = Counter(head["name"] for head in heads if head["end"] == "{")
    shared = {name for name, count in counts.items() if count > 1}
    cuts = [0, *(head.start("name") for head in heads if head["name"] in shared), len(source)]
    return _OVERLOADABLE.join(source[start:end] for start, end in pairwise(cuts)), shared


def _describe(head: re.Match[str]) -> _Function:
    result, parameters = (" ".join(head[part].split()) for part in ("result", "parameters"))
    types = [re.sub(r"\w+ ?$", "", each).strip() for each in parameters.split(",")]
    inputs = [each for each in types if "*" not in each]
    pointees = [each.removesuffix("*").strip() for each in types[len(inputs) :]]
    function = _Function(head["name"], result, inputs, pointees, parameters)
    if not inputs or not all(inputs) or types[: len(inputs)] != inputs or function.operands == inputs:
        raise ValueError(
            f"`{function}` cannot be a ufunc, which takes one or more numbers, and then either returns one, or writes "
            "its outputs through pointers that come last"
        )
    if any(re.search(r"[^\w ]|\b(__)?(global|local|constant|const)\b", each) for each in function.operands):
        raise TypeError(f"`{function}` cannot be a ufunc, which takes and gives single numbers, not arrays")
    return function


def _find_overloads(source: str, name: str | None) -> list[_Function]:
    heads = [
        head for head in _heads(source) if head["end"] == "{" and not re.search(r"\b(__)?kernel\b", head["result"])
    ]
    names = list(dict.fromkeys(head["name"] for head in heads))
    if not heads:
        raise ValueError("nd.ufunc needs a function that is not a kernel, such as `float f(float x) { return 2 * x; }`")
    if name is not None and name not in names:
        raise ValueError(f"the source has no function {name!r}. It has {', '.join(names)}")
    overloads = [_describe(head) for head in heads if head["name"] == (name or heads[-1]["name"])]
    if len({(len(each.inputs), len(each.operands)) for each in overloads}) > 1:
        listed = " and ".join(f"`{each}`" for each in overloads)
        raise ValueError(f"a ufunc's overloads need equally many inputs and outputs, unlike {listed}")
    return overloads


def _write_kernels(function: _Function, number: int) -> str:
    """The three kernels that ufunc.c launches, and a struct from which to read the types."""
    types = dict(enumerate(function.operands))
    inputs, outputs = range(len(function.inputs)), range(len(function.inputs), len(types))
    pointed = outputs[len(outputs) - len(function.pointees) :]
    call = f"{function.name}({', '.join([*(f'nd_{k}' for k in inputs), *(f'&nd_{k}' for k in pointed)])});"

    def body(read: str, write: str) -> str:
        return " ".join(
            [
                *(f"{types[k]} nd_{k} = {read.format(k=k, type=types[k])};" for k in inputs),
                *(f"{types[k]} nd_{k} = 0;" for k in outputs),
                call if function.result == "void" else f"nd_{outputs[0]} = {call}",
                *(f"{write.format(k=k, type=types[k])} = nd_{k};" for k in outputs),
            ]
        )

    dense = body("nd_repeated >> {k} & 1 ? nd_at{k}[0] : nd_at{k}[nd_i]", "nd_at{k}[nd_i]")
    strided = body(*["*(global {type} *)(nd_at{k} + nd_start{k} + nd_i * nd_step{k})"] * 2)
    pointers = ", ".join(f"global {each} *nd_at{k}" for k, each in types.items())
    walks = ", ".join(f"global char *nd_at{k}, long nd_start{k}, long nd_step{k}" for k in types)
    return f"""
typedef struct {{ {" ".join(f"{each} nd_{k};" for k, each in types.items())} }} nd_operands{number};
kernel void {function.name}_dense{number}({pointers}, long nd_repeated) {{ long nd_i = get_global_id(0); {dense} }}
kernel void {function.name}_strided{number}({walks}) {{ long nd_i = get_global_id(0); {strided} }}
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void {function.name}_serial{number}({walks}, long nd_count) {{
    for (long nd_i = 0; nd_i < nd_count; nd_i++) {{ {strided} }}
}}"""


def _operand_dtypes(program: Program, function: _Function, number: int) -> list[np.dtype[Any]]:
    record = program.dtype(f"nd_operands{number}")
    dtypes = []
    for k, spelling in enumerate(function.operands):
        dtype = record[k]
        if dtype.shape == (2,) and dtype.base.char in "fd":
            dtype = np.dtype(dtype.base.char.upper())
        if dtype.kind not in "biufc":
            raise TypeError(
                f"`{function}` cannot be a ufunc, because NumPy has no number like {spelling}. "
                "Use scalars, or float2 and double2 for complex numbers"
            )
        dtypes.append(dtype)
    return dtypes


def _assemble(version: int, program: Program, source: str, name: str, identity: complex | None) -> np.ufunc:
    """Pickles name this function."""
    check_pickle_format(version)
    overloads = _find_overloads(source, name)
    numbers = [bytes(d.num for d in _operand_dtypes(program, each, n)) for n, each in enumerate(overloads)]
    # NumPy takes the first loop to which the inputs can be cast safely, so the narrowest must come first.
    ranks: list[int] = [np.dtype(code).num for code in "?bBhHiIlLefdFD"]
    order = sorted(range(len(overloads)), key=lambda n: [ranks.index(each) for each in numbers[n]])
    return _core.make_ufunc(
        name,
        "\n".join(["Compiled from OpenCL C:", *(f"    {overloads[n]}" for n in order)]),
        b"".join(numbers[n] for n in order),
        tuple(tuple(program[f"{name}_{kind}{n}"] for kind in _KERNEL_KINDS) for n in order),
        len(overloads[0].inputs),
        identity,
        (PICKLE_FORMAT, program, source, name, identity),
    )


def ufunc(
    source: str,
    name: str | None = None,
    *,
    identity: complex | None = None,
    options: Options = "",
    defines: Mapping[str, object] | None = None,
    bounds: Bounds = "raise",
) -> np.ufunc:
    """Make a `numpy.ufunc` of the last function in `source`, or of the one called `name`. It runs on the CPU.

    Each function of that name is one loop. Pointer parameters, which come last, are further outputs, and `float2` and
    `double2` are complex numbers. `identity` is where `reduce` starts; giving one also says that the order of the
    elements does not matter, which a reduction over several axes needs. The other keywords are those of `Program`.
    """
    if not isinstance(source, str):
        raise TypeError(f"nd.ufunc needs source text, but got {type(source).__name__}")
    source, options = io.StringIO(source.removeprefix("\ufeff"), newline=None).read(), join_options(options)
    functions, shared = _allow_overloads(source)
    Program(functions, options, defines, bounds=bounds)  # by itself, so that its errors come before ours
    overloads = _find_overloads(source, name)
    # Without these, another overload would stand in for one that the preprocessor has left out.
    declarations = [f"{_OVERLOADABLE}{each};" for each in overloads if each.name in shared]
    kernels = [_write_kernels(each, n) for n, each in enumerate(overloads)]
    program = Program("\n".join([functions, "", *declarations, *kernels]), options, defines, bounds=bounds)
    return _assemble(PICKLE_FORMAT, program, source, overloads[0].name, identity)


_reduce_by_name = copyreg.dispatch_table.get(np.ufunc, np.ufunc.__reduce__)


def _reduce(function: np.ufunc) -> Any:
    recipe = _core.ufunc_recipe(function)
    return _reduce_by_name(function) if recipe is None else (_assemble, recipe)


copyreg.pickle(np.ufunc, _reduce)
