"""NumPy ufuncs from functions in OpenCL C."""

from __future__ import annotations

import copyreg
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._build import PICKLE_FORMAT, check_pickle_format
from ._description import Function, Parameter, list_functions
from ._options import Bounds, Options, join_options
from ._program import Program

_KERNEL_KINDS = "dense", "strided", "serial"


class _Overload(NamedTuple):
    """A function that can be one of a ufunc's loops."""

    name: str
    heading: str
    inputs: list[Parameter]
    results: list[Parameter]  # none or one
    pointers: list[Parameter]

    @property
    def operands(self) -> list[Parameter]:
        return [*self.inputs, *self.results, *self.pointers]


def _as_overload(function: Function) -> _Overload:
    result, *parameters = function.result_and_parameters
    heading = f"{result.type_name} {function.name}({', '.join(map(str, parameters))})"
    inputs, pointers = ([each for each in parameters if each.is_pointer == wanted] for wanted in (False, True))
    overload = _Overload(function.name, heading, inputs, [result] * (result.type_name != "void"), pointers)
    if not inputs or inputs + pointers != parameters or overload.operands == inputs:
        raise ValueError(
            f"`{heading}` cannot be a ufunc, which takes one or more numbers, and then either returns one, or writes "
            "its outputs through pointers that come last"
        )
    if result.is_pointer or any(each.is_array for each in overload.operands):
        raise TypeError(f"`{heading}` cannot be a ufunc, which takes and gives single numbers, not arrays")
    for each in overload.operands:
        if _number(each).kind not in "biufc":
            raise TypeError(
                f"`{heading}` cannot be a ufunc, because NumPy has no number like {each.type_name.rstrip('*')}. "
                "Use scalars, or float2 and double2 for complex numbers"
            )
    return overload


def _number(operand: Parameter) -> np.dtype[Any]:
    dtype = np.dtype("V") if operand.dtype is None else operand.dtype
    return np.dtype(dtype.base.char.upper()) if dtype.shape == (2,) and dtype.base.char in "fd" else dtype


def _type_numbers(operands: list[Parameter]) -> bytes:
    return bytes(_number(each).num for each in operands)


def _find_overloads(program: Program, name: str | None) -> list[_Overload]:
    functions = [each for each in list_functions(program._build) if not each.is_kernel]
    own = [each.name for each in functions if not each.is_included]
    if not own and (name is None or not functions):
        raise ValueError("nd.ufunc needs a function that is not a kernel, such as `float f(float x) { return 2 * x; }`")
    overloads = [_as_overload(each) for each in functions if each.name == (own[-1] if name is None else name)]
    if not overloads:
        names = dict.fromkeys(own or [each.name for each in functions])
        raise ValueError(f"the source has no function {name!r}. It has {', '.join(names)}")
    if len({(len(each.inputs), len(each.operands)) for each in overloads}) > 1:
        listed = " and ".join(f"`{each.heading}`" for each in overloads)
        raise ValueError(f"a ufunc's overloads need equally many inputs and outputs, unlike {listed}")
    return overloads


def _write_kernels(function: _Overload, number: int) -> str:
    """Write the three kernels that ufunc.c launches."""
    types = {k: each.type_name.rstrip("*") for k, each in enumerate(function.operands)}
    inputs, outputs = range(len(function.inputs)), range(len(function.inputs), len(types))
    pointed = outputs[len(outputs) - len(function.pointers) :]
    call = f"{function.name}({', '.join([*(f'nd_{k}' for k in inputs), *(f'&nd_{k}' for k in pointed)])});"

    def body(read: str, write: str) -> str:
        return " ".join(
            [
                *(f"{types[k]} nd_{k} = {read.format(k=k, type=types[k])};" for k in inputs),
                *(f"{types[k]} nd_{k} = 0;" for k in outputs),
                f"nd_{outputs[0]} = {call}" if function.results else call,
                *(f"{write.format(k=k, type=types[k])} = nd_{k};" for k in outputs),
            ]
        )

    dense = body("nd_repeated >> {k} & 1 ? nd_at{k}[0] : nd_at{k}[nd_i]", "nd_at{k}[nd_i]")
    strided = body(*["*(global {type} *)(nd_at{k} + nd_start{k} + nd_i * nd_step{k})"] * 2)
    pointers = ", ".join(f"global {each} *nd_at{k}" for k, each in types.items())
    walks = ", ".join(f"global char *nd_at{k}, long nd_start{k}, long nd_step{k}" for k in types)
    return f"""
kernel void {function.name}_dense{number}({pointers}, long nd_repeated) {{ long nd_i = get_global_id(0); {dense} }}
kernel void {function.name}_strided{number}({walks}) {{ long nd_i = get_global_id(0); {strided} }}
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void {function.name}_serial{number}({walks}, long nd_count) {{
    for (long nd_i = 0; nd_i < nd_count; nd_i++) {{ {strided} }}
}}"""


def _assemble(version: int, program: Program, _source: str, name: str, identity: complex | None) -> np.ufunc:
    """Pickles name this function. Their format has a place for the source, which the program makes needless."""
    check_pickle_format(version)
    overloads = _find_overloads(program, name)
    headings = {_type_numbers(each.operands): each.heading for each in overloads}
    # The kernels say which loops there are, since a pickle may have them for only some of the overloads.
    kernels = {each.name: each for each in list_functions(program._build) if each.is_kernel}
    dense = [kernels[each] for n in range(len(overloads)) if (each := f"{name}_dense{n}") in kernels]
    numbers = [_type_numbers(each.result_and_parameters[1:-1]) for each in dense]
    # NumPy takes the first loop to which the inputs can be cast safely, so the narrowest must come first.
    ranks: list[int] = [np.dtype(code).num for code in "?bBhHiIlLefdFD"]
    order = sorted(range(len(numbers)), key=lambda n: [ranks.index(each) for each in numbers[n]])
    return _core.make_ufunc(
        name,
        "\n".join(["Compiled from OpenCL C:", *(f"    {headings[numbers[n]]}" for n in order)]),
        b"".join(numbers[n] for n in order),
        tuple(tuple(program[f"{name}_{kind}{n}"] for kind in _KERNEL_KINDS) for n in order),
        len(overloads[0].inputs),
        identity,
        (PICKLE_FORMAT, program, "", name, identity),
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
    options = f"-nd-overloads {join_options(options)}"
    overloads = _find_overloads(Program(source, options, defines, bounds=bounds), name)
    kernels = [_write_kernels(each, n) for n, each in enumerate(overloads)]
    program = Program("\n".join([source, "", *kernels]), options, defines, bounds=bounds)
    return _assemble(PICKLE_FORMAT, program, "", overloads[0].name, identity)


_reduce_by_name = copyreg.dispatch_table.get(np.ufunc, np.ufunc.__reduce__)


def _reduce(function: np.ufunc) -> Any:
    recipe = _core.ufunc_recipe(function)
    return _reduce_by_name(function) if recipe is None else (_assemble, recipe)


copyreg.pickle(np.ufunc, _reduce)
