"""The cell magics of `%load_ext ndrange`. Nothing here imports IPython."""

from __future__ import annotations

import sys
from typing import Any

from ._core import BuildError
from ._program import Program

_LANGUAGES = {"opencl": "OpenCL C"}
_HELP = """Compile the cell as {language}, and define each of its kernels as a variable of the same name.

The rest of the first line holds build options, in which {{name}} stands for a Python variable:

    %%{magic} -D TILE={{tile}} -nd-bounds=zero
"""


def _register(shell: Any, language: str) -> None:
    def magic(line: str, cell: str) -> None:
        try:
            # The magic itself is the cell's first line.
            program = Program("\n" + cell, line, language=language, _name="<cell>")
        except BuildError as error:
            lines = f"BuildError: {error}".splitlines()
            vars(error)["_render_traceback_"] = lambda: lines  # Python's frames would only hide the diagnostics
            raise
        if program.log:
            print(program.log, file=sys.stderr)
        if not program.kernels:
            print("This cell defines no kernel, and other cells cannot call its functions.", file=sys.stderr)
        shell.push(program.kernels)

    magic.__doc__ = _HELP.format(language=_LANGUAGES[language], magic=language)
    shell.register_magic_function(magic, "cell", language)


def load_ipython_extension(shell: Any) -> None:
    """Serve `%load_ext ndrange`."""
    for language in _LANGUAGES:
        _register(shell, language)
