"""A generated kernel with its launch."""

import mmap
from ctypes import CDLL, c_size_t, c_void_p
from dataclasses import dataclass, field
from math import prod

import numpy as np

from .languages import for_device

DTYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "float": "f4",
    "double": "f8",
}


@dataclass(eq=False)
class Statement:
    """`head`, then `body`, then `tail`. A kernel stays valid without any that is not `needed`, if it still builds."""

    head: str
    body: list["Statement"] = field(default_factory=list)
    tail: str = ""
    needed: bool = False

    def lines(self):
        yield from self.head.splitlines()
        for statement in self.body:
            yield from (f"    {line}" for line in statement.lines())
        yield from self.tail.splitlines()


@dataclass
class Geometry:
    size: tuple[int, ...]
    local: tuple[int, ...] | None
    offset: tuple[int, ...]

    @property
    def items(self):
        return prod(self.size)


@dataclass
class View:
    """The array of another argument, from an element on."""

    of: str
    start: int


@dataclass
class Local:
    count: int
    element_size: int


@dataclass
class Case:
    seed: int
    kernel: Statement
    arguments: dict[str, np.ndarray | np.generic | View | Local]
    geometry: Geometry
    shared: int  # the bytes of CUDA's dynamic shared memory
    language: str
    is_wild: bool  # it has one access that may be out of range

    @property
    def text(self):
        return "\n".join(self.kernel.lines()) + "\n"

    @property
    def source(self):
        return for_device(self.text, self.language)

    def __str__(self):
        spelled = (
            f"{name}={value.dtype}{list(value.shape)}" if isinstance(value, np.ndarray) else f"{name}={value}"
            for name, value in self.arguments.items()
        )
        return f"// seed {self.seed}: {self.geometry}, shared={self.shared}\n// {', '.join(spelled)}\n{self.source}"


class Fenced:
    """A copy of an array with a page that cannot be touched at one end, and known bytes at the other."""

    FILLER = 0xA5

    def __init__(self, array, at_end):
        page = mmap.PAGESIZE
        room = (array.nbytes // page + 2) * page
        memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
        for start in (0, page + room):
            assert CDLL(None).mprotect(c_void_p(memory.ctypes.data + start), c_size_t(page), 0) == 0
        inside = memory[page : page + room]
        cut = room - array.nbytes if at_end else array.nbytes
        self._margin, own = (inside[:cut], inside[cut:]) if at_end else (inside[cut:], inside[:cut])
        self._margin[:] = self.FILLER
        self.array = own.view(array.dtype).reshape(array.shape)
        self.array[...] = array

    def is_intact(self):
        return bool((self._margin == self.FILLER).all())
