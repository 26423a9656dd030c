"""The cell magics of `%load_ext ndrange`. Nothing here imports IPython."""

from __future__ import annotations

import sys
from typing import Any

from ._core import BuildError
from ._description import list_functions
from ._program import Kernel, Program

_LANGUAGES = {"opencl": "OpenCL C", "cuda": "CUDA C++"}
_HELP = """Compile the cell as {language}, and define each of its kernels as a variable of the same name.

The rest of the first line holds build options, in which {{name}} stands for a Python variable:

    %%{magic} -D TILE={{tile}} -nd-bounds=zero
"""


class _Template:
    """A CUDA kernel template, whose instances are its items: `total["float", 256]`."""

    def __init__(self, program: Program, name: str) -> None:
        self.program, self.name = program, name

    def __getitem__(self, arguments: object) -> Kernel:
        listed = arguments if isinstance(arguments, tuple) else [arguments]
        spelled = (str(each).lower() if isinstance(each, bool) else str(each) for each in listed)
        return self.program[f"{self.name}<{', '.join(spelled)}>"]

    def __call__(self, *_: object, **__: object) -> None:
        raise TypeError(f'{self.name} is a template. Give its arguments first, as in {self.name}["float"](...)')

    def __repr__(self) -> str:
        return f"<ndrange kernel template {self.name}>"


def _variables(program: Program) -> dict[str, object]:
    functions = list_functions(program._build)
    templates = {each.name: _Template(program, each.name) for each in functions if each.is_kernel and each.is_template}
    return {name: each for name, each in {**templates, **program.kernels}.items() if name.isidentifier()}


def _register(shell: Any, language: str) -> None:
    def magic(line: str, cell: str) -> None:
        try:
            # The magic itself is the cell's first line.
            program = Program("\n" + cell, line, language=language, _name="<cell>")
        except BuildError as error:
            shown = [f"BuildError: {error}"]  # as one item, since not every %xmode puts newlines between them
            vars(error)["_render_traceback_"] = lambda: shown  # Python's frames would only hide the diagnostics
            raise
        if program.log:
            print(program.log, file=sys.stderr)
        variables = _variables(program)
        if not variables:
            print("This cell defines no kernel, and other cells cannot call its functions.", file=sys.stderr)
        shell.push(variables)

    magic.__doc__ = _HELP.format(language=_LANGUAGES[language], magic=language)
    shell.register_magic_function(magic, "cell", language)


def load_ipython_extension(shell: Any) -> None:
    """Serve `%load_ext ndrange`."""
    for language in _LANGUAGES:
        _register(shell, language)
