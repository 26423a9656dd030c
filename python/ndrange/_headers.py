"""The files that a source includes, which travel with it in a pickle."""

from __future__ import annotations

import os
import re
import weakref
from typing import NamedTuple

_INCLUDE = rb'#[ \t]*include[ \t]*(?:"([^"\r\n\0]+)"|<([^>\r\n\0]+)>)'
_WORD = r'(?:"(?:\\.|[^"\\])*"|\\.|[^\s"\\])+'  # of build options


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


def _search_folders(options: str) -> list[str]:
    words = iter(re.sub(r'\\(["\\ ])|"', r"\1", word) for word in re.findall(_WORD, options))
    return [os.path.abspath(each) for each in [*(w[2:] or next(words) for w in words if w.startswith("-I")), "."]]


def read_headers(source: str, options: str) -> Headers:
    """Follow every `#include`, even one behind an `#if`, since another device may take that branch."""
    if "include" not in source:
        return Headers()
    folders = _search_folders(options)
    files: dict[str, bytes] = {}
    unread: list[tuple[list[str], bytes]] = [([], source.encode())]
    while unread:
        beside, text = unread.pop()
        for quoted, angled in re.findall(_INCLUDE, text):
            places = beside + folders if quoted else folders
            paths = (os.path.join(folder, os.fsdecode(quoted or angled)) for folder in places)
            path = next((os.path.abspath(each) for each in paths if os.path.isfile(each)), None)
            if path and path not in files and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    files[path] = file.read()
                unread.append(([os.path.dirname(path)], files[path]))
    return Headers(tuple(folders), tuple(files.items())) if files else Headers()
