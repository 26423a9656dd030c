"""The files that a source includes, which travel with it in a pickle."""

from __future__ import annotations

import os
import weakref
from typing import NamedTuple

from . import _core
from ._paths import LIBRARY

OWN_FOLDER = os.path.join(LIBRARY, "include")


class Headers(NamedTuple):
    """The files that a source includes by name, as they were when it was built. Every path is absolute."""

    folders: tuple[str, ...] = ()
    files: tuple[tuple[str, bytes], ...] = ()

    def restore(self) -> tuple[object, list[str]]:
        """Write temporary copies. Return an object with which they go, and the folders to search for them."""
        if not self.files:
            return None, []
        import shutil
        import tempfile

        root, process = tempfile.mkdtemp(prefix="ndrange-"), os.getpid()
        owner: set[None] = set()  # anything that takes a weak reference
        weakref.finalize(owner, lambda: shutil.rmtree(root, ignore_errors=True) if os.getpid() == process else None)
        for folder in self.folders:
            os.makedirs(root + folder, exist_ok=True)
        for path, text in self.files:
            os.makedirs(root + os.path.dirname(path), exist_ok=True)
            with open(root + path, "wb") as file:
                file.write(text)
        return owner, [root + folder for folder in self.folders]


def list_headers(program: _core.Program) -> Headers:
    """Return what a program that was just built includes, except ndrange's own headers, which every process has."""
    searched, included = program.includes()
    folders = [os.path.abspath(each) for each in map(os.fsdecode, searched) if each != OWN_FOLDER]
    files: dict[str, bytes] = {}
    for path, text in included:
        if not os.fsdecode(path).startswith(OWN_FOLDER + os.sep):
            files.setdefault(os.path.abspath(os.fsdecode(path)), text)
    return Headers(tuple(folders), tuple(files.items())) if files else Headers()
