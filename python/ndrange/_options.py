"""Turns a program's keywords into OpenCL's build options."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np

from . import _cuda
from ._dtypes import c_type

Bounds: TypeAlias = Literal["raise", "zero", "off"]
Options: TypeAlias = str | Iterable[str | os.PathLike[str]] | None

_NOT_FINITE = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}


def _quote(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'


def searching(*folders: str) -> str:
    """Options to go before others, so that `#include` looks in these folders first."""
    return "".join(f"-I {_quote(each)} " for each in folders)


def join_options(options: Options) -> str:
    """One string. An item that follows a bare `-I` or `-D` is its whole value, as on a command line."""
    if options is None or isinstance(options, str):
        return options or ""
    is_list = isinstance(options, Iterable) and not isinstance(options, Mapping)
    items = list(options) if is_list else []
    if not is_list or not all(isinstance(each, str | os.PathLike) for each in items):
        raise TypeError(f"options= needs a string or a list of them, but got {options!r}. Macros go in defines=")
    pairs = pairwise(["", *map(os.fsdecode, items)])
    return " ".join(_quote(item) if before in ("-I", "-D") else item for before, item in pairs)


def _spell_value(name: str, value: object) -> str:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return c_type(np.dtype(value))
    if isinstance(value, int | np.integer | np.bool_):
        return str(int(value))
    if isinstance(value, float | np.floating):
        return _NOT_FINITE.get(str(value), str(value) + "f" * isinstance(value, np.float32))
    if not isinstance(value, str):  # Python's spelling of (1, 2), 1j or a fraction is valid C, with another meaning
        raise TypeError(f"defines= needs a real number, a dtype or source text for {name}, but got {value!r}")
    if "\n" in value or "\r" in value:
        raise ValueError(f"defines= needs each value on one line, but that of {name} has several")
    return value


def _spell_define(name: str, value: object) -> str:
    if not (isinstance(name, str) and name.partition("(")[0].isidentifier()):
        raise ValueError(f"defines= needs the names of macros as its keys, but got {name!r}")
    return "-D " + _quote(name if value is None else f"{name}={_spell_value(name, value)}")


def spell_options(options: Options, defines: Mapping[str, object] | None, language: str | None, bounds: Bounds) -> str:
    """The user's own options come last, so that they prevail."""
    if language not in (None, "opencl", "cuda"):
        raise ValueError(f'language= is "opencl" or "cuda", but got {language!r}. A version is options="-cl-std=CL1.2"')
    if bounds not in ("raise", "zero", "off"):
        raise ValueError(f'bounds= is "raise", "zero" or "off", but got {bounds!r}')
    if defines is not None and not isinstance(defines, Mapping):
        raise TypeError(f"defines= needs a dict such as {{'N': 16}}, but got {type(defines).__name__}")
    given = join_options(options)
    standard = [_cuda.OPTION] if language == "cuda" else [] if "-cl-std=" in given else ["-cl-std=CL3.0"]
    macros = [_spell_define(name, value) for name, value in (defines or {}).items()]
    return " ".join([*standard, f"-nd-bounds={bounds}", *macros, given])
