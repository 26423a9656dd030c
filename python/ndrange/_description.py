"""The functions that a source defines, as the compiler describes them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from . import _core


class Parameter(NamedTuple):
    """A parameter, or a result, which has no name."""

    name: str
    type_name: str
    dtype: np.dtype[Any] | None  # of the number or vector that it is or points to
    is_pointer: bool
    is_array: bool  # it is declared as one, or points to pointers, to constants or outside private memory

    def __str__(self) -> str:
        return f"{self.type_name} {self.name}"


class Function(NamedTuple):
    """A definition. A template has neither a result nor parameters."""

    name: str
    result_and_parameters: list[Parameter]
    is_kernel: bool
    is_template: bool
    is_included: bool


def list_functions(program: _core.Program) -> list[Function]:
    """Return the functions and kernels of a built program, in the source's order."""
    return [Function(name, [Parameter(*each) for each in typed], *rest) for name, typed, *rest in program.functions()]
