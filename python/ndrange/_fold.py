"""Reduction and scan."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._buffer import Buffer
from ._core import BuildError
from ._dtypes import c_type, convert
from ._library import Place, divide_up, open_input

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from ._platform import Device
    from ._program import Program

_FLOATS = "fdFD"
_LANES = 64
_CPU_RUN, _GPU_RUN = 4096, 256

# The ufunc that does the same, the kinds of dtype, and the expression. A NaN wins, as in NumPy.
_OPERATORS: dict[str, tuple[np.ufunc, str, str]] = {
    "+": (np.add, "iufc", "a + b"),
    "*": (np.multiply, "iufc", "a * b"),
    "min": (np.minimum, "biuf", "(a < b) | (a != a) ? a : b"),
    "max": (np.maximum, "biuf", "(a > b) | (a != a) ? a : b"),
    "&": (np.bitwise_and, "biu", "a & b"),
    "|": (np.bitwise_or, "biu", "a | b"),
    "^": (np.bitwise_xor, "biu", "a ^ b"),
}
_NAMES = {function: name for name, (function, _, _) in _OPERATORS.items()}
_COMPLEX_PRODUCT = "(T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)"


class Operator(NamedTuple):
    """An operator on values of one dtype."""

    expression: str
    dtype: np.dtype[Any]
    is_commutative: bool
    identity: Any


def choose_operator(given: str | np.ufunc, elements: np.dtype[Any], dtype: DTypeLike | None = None) -> Operator:
    """Interpret `operator=` and `dtype=`."""
    name = _NAMES.get(given, given) if isinstance(given, np.ufunc) else given
    if not isinstance(name, str):
        raise TypeError(f'an operator is one of {" ".join(_OPERATORS)}, or an expression like "a + b"; got {given!r}')
    return _make_operator(name, elements, None if dtype is None else np.dtype(dtype))


@functools.lru_cache(maxsize=128)
def _make_operator(name: str, elements: np.dtype[Any], dtype: np.dtype[Any] | None) -> Operator:
    function, kinds, expression = _OPERATORS.get(name, (None, "biufc", " ".join(name.splitlines())))
    if dtype is None:
        dtype = np.zeros(1, elements).sum().dtype if name in ("+", "*") else elements
    is_supported = dtype.isnative and (dtype.kind in "biu" or dtype.char in _FLOATS)
    if not is_supported or dtype.kind not in kinds:
        raise TypeError(f"the operator {name!r} does not work on {dtype}")
    if not np.can_cast(elements, dtype, "same_kind") or (dtype.kind == "c" and dtype != elements):
        raise TypeError(f"elements of {elements} cannot be combined as dtype={dtype}. Convert them with .astype()")
    if function is None:
        return Operator(f"({expression}) != 0" if dtype.kind == "b" else expression, dtype, False, None)
    if name == "*" and dtype.kind == "c":
        expression = _COMPLEX_PRODUCT
    identity = None if function.identity is None else function.reduce(np.empty(0, dtype), dtype=dtype)
    return Operator(expression, dtype, True, identity)


def _run_length(place: Place) -> int:
    return _CPU_RUN if place.is_cpu else _GPU_RUN


def _program(place: Place, elements: Buffer, operator: Operator) -> Program:
    types = {"IN": c_type(elements.dtype), "T": c_type(operator.dtype)}
    try:
        return place.program("fold", **types, OPERATOR=operator.expression, LANES=_LANES, RUN=_run_length(place))
    except BuildError as error:
        error.add_note(f"An operator is one of {' '.join(_OPERATORS)}, or an expression in a and b, here {types['T']}")
        raise


def _fold_columns(place: Place, elements: Buffer, operator: Operator) -> Buffer:
    count, run = len(elements), _run_length(place)
    tiles = divide_up(count, run)
    columns = place.empty((tiles - 1) * _LANES + min(count - (tiles - 1) * run, _LANES), operator.dtype)
    kernel = _program(place, elements, operator)["fold_columns"]
    kernel(elements, count, columns, global_size=(_LANES, tiles), device=place.device)
    return columns


def _fold_runs(place: Place, elements: Buffer, operator: Operator, length: int) -> Buffer:
    totals = place.empty(divide_up(len(elements), length), operator.dtype)
    kernel = _program(place, elements, operator)["fold_runs"]
    kernel(elements, len(elements), length, totals, global_size=place.round_up(len(totals)), device=place.device)
    return totals


def fold(place: Place, elements: Buffer, operator: Operator) -> Any:
    """Combine one or more elements into a NumPy scalar."""
    run = _run_length(place)
    while len(elements) > run:
        by_columns = operator.is_commutative
        elements = (
            _fold_columns(place, elements, operator) if by_columns else _fold_runs(place, elements, operator, run)
        )
    return _fold_runs(place, elements, operator, run).get()[0]


def scan_into(out: Buffer, place: Place, elements: Buffer, operator: Operator) -> Buffer:
    """Write the inclusive scan to `out`, and return that."""
    count, run = len(elements), _run_length(place)
    carries = None
    if count > run:
        if operator.is_commutative:
            totals = _fold_runs(place, _fold_columns(place, elements, operator), operator, _LANES)
        else:
            totals = _fold_runs(place, elements, operator, run)
        carries = scan_into(place.empty(len(totals), operator.dtype), place, totals, operator)
    kernel = _program(place, elements, operator)["scan_runs"]
    kernel(elements, count, carries, out, global_size=place.round_up(divide_up(count, run)), device=place.device)
    return out


def _identity(operator: Operator, given: complex | None, need: str) -> NDArray[Any]:
    if given is None and operator.identity is None:
        raise ValueError(f"{need} needs identity=, the value that this operator combines with any other to no effect")
    return convert(operator.identity if given is None else given, operator.dtype, "identity", "the result")


def reduce(
    array: ArrayLike | Buffer,
    operator: str | np.ufunc = "+",
    identity: complex | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: str | Device = "cpu",
) -> Any:
    """Combine all the elements of an array or a Buffer into one NumPy scalar.

    `operator` is one of `+ * min max & | ^`, the NumPy ufunc for one of those, or an OpenCL C expression in `a` and
    `b`, which must be associative but need not be commutative. `identity` is the result for an empty array. `dtype` is
    that of the arithmetic and the result; as in NumPy, sums and products of integers have 64 bits by default.
    """
    given = open_input("nd.reduce", array, device, _FLOATS)
    chosen = choose_operator(operator, given.elements.dtype, dtype)
    if len(given.elements) == 0:
        return _identity(chosen, identity, "nd.reduce of an empty array")[()]
    return fold(given.place, given.elements, chosen)


def scan(
    array: ArrayLike | Buffer,
    operator: str | np.ufunc = "+",
    identity: complex | None = None,
    *,
    exclusive: bool = False,
    dtype: DTypeLike | None = None,
    device: str | Device = "cpu",
) -> Any:
    """Return the running results of an operator over the flattened array, as `np.cumsum` does for a sum.

    A Buffer gives a Buffer, and anything else an array. With `exclusive`, each result leaves out its own element, and
    the first is `identity`. The other arguments are those of `reduce`.
    """
    given = open_input("nd.scan", array, device, _FLOATS)
    chosen = choose_operator(operator, given.elements.dtype, dtype)
    out = given.place.empty(len(given.elements), chosen.dtype)
    if exclusive:
        first = _identity(chosen, identity, "an exclusive scan")
        out[:1].set(np.broadcast_to(first, out[:1].shape))
        scan_into(out[1:], given.place, given.elements[:-1], chosen)
    else:
        scan_into(out, given.place, given.elements, chosen)
    return given.like(out)
