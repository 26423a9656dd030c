"""A kernel's launch, arguments and arrays, and the places in them that a work-item may use without a race."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from .case import Geometry, Local, View
from .indices import WIDE_TYPES, Index, arithmetic, divide, number
from .values import Type, any_type

RECORD_FIELDS = {"c": Type("char"), "f": Type("float"), "s[0]": Type("ushort"), "s[2]": Type("ushort")}
RECORD_FIELDS |= {"l": Type("long")}
RECORD = "typedef struct { char c; float f; ushort s[3]; long l; uint2 v; } Record;"
RECORD_SIZE = 32


@dataclass
class Array:
    name: str
    type: Type
    length: Index
    space: str = "global"
    slots: int = 0  # that each work-item owns
    layout: str = ""  # where slot `{s}` of this work-item is
    mode: str = "own"  # of a group's array until the next barrier: "own", "read" or a kind of atomic update


def any_geometry(rng, has_groups, is_cuda):
    dimensions = rng.choice([1, 1, 1, 2, 2, 3])
    if has_groups or is_cuda:
        sizes = [[1, 3, 8, 17, 32, 35, 64, 64, 100, 128, 256], [1, 2, 3, 4, 5, 8, 8, 16], [1, 2, 3, 4, 8]]
        local = tuple(rng.choice(sizes[dimensions - 1]) for _ in range(dimensions))
        size = tuple(each * rng.randint(1, 6 - dimensions) for each in local)
        if not is_cuda and rng.random() < 0.2:
            size = tuple(each + rng.randrange(step) for each, step in zip(size, local, strict=True))
    else:
        sizes = [[1, 7, 64, 97, 256, 331, 1000, 1024, 4099], [1, 3, 4, 8, 13, 32, 37, 64, 70], [1, 2, 5, 8, 16, 19]]
        local, size = None, tuple(rng.choice(sizes[dimensions - 1]) for _ in range(dimensions))
    offsets = [0, 1, 5, 32, 200, 65500] if rng.random() < 0.3 and not is_cuda else [0]
    return Geometry(size, local, tuple(rng.choice(offsets) for _ in size))


class Memory:
    """Collects the kernel's parameters and first lines as things are asked of it."""

    def __init__(self, rng, indices, geometry, is_cuda):
        self.rng, self.indices, self.geometry, self.is_cuda = rng, indices, geometry, is_cuda
        self.data = np.random.default_rng(rng.getrandbits(64))
        self.parameters, self.arguments, self.prologue, self.shared = [], {}, [], 0
        self._declare_ids()

    def add(self, declaration, name, value):
        self.parameters.append(f"{declaration}{name}")
        self.arguments[name] = value

    def scalar(self, name, value):
        type_name = self.rng.choice(WIDE_TYPES) if value >= 0 else "int"
        self.add(f"{type_name} ", name, Type(type_name).dtype.type(value))
        return Index(name, value, value, type_name)

    def declare(self, name, text, low, high, is_uniform):
        type_name = self.rng.choice(WIDE_TYPES)
        self.prologue.append(f"const {type_name} {name} = {text};")
        self.indices.known.append(Index(name, low, high, type_name, is_uniform))
        return self.indices.known[-1]

    def _linear(self, ids, sizes):
        order = list(zip(ids, sizes, strict=True))
        if self.rng.random() < 0.3:
            self.rng.shuffle(order)
        linear = order[-1][0]
        for each, size in reversed(order[:-1]):
            linear = arithmetic(arithmetic(linear, "*", size), "+", each)
        return linear

    def _declare_ids(self):
        """`g` counts all work-items from zero, and `l` the `L` of one group."""
        rng, geometry = self.rng, self.geometry
        ids, sizes, local_ids, local_sizes = [], [], [], []
        for d, (size, offset) in enumerate(zip(geometry.size, geometry.offset, strict=True)):
            by_hand = f"get_group_id({d}) * get_enqueued_local_size({d}) + get_local_id({d}) + {offset}"
            if geometry.local and size % geometry.local[d] == 0:
                by_hand = by_hand.replace("enqueued_", "")
            spelled = by_hand if geometry.local and rng.random() < 0.3 else f"get_global_id({d})"
            own = self.declare("xyz"[d], spelled, offset, offset + size - 1, False)
            ids.append(arithmetic(own, "-", number(offset)) if offset else own)
            spelled = rng.choice([f"get_global_size({d})", size, None]) or self.scalar(f"size{d}", size)
            sizes.append(self.declare("XYZ"[d], spelled, size, size, True))
            if geometry.local:
                most = min(geometry.local[d], size)
                local_ids.append(self.declare(f"l{d}", f"get_local_id({d})", 0, most - 1, False))
                local_sizes.append(self.declare(f"L{d}", f"get_local_size({d})", size % most or most, most, True))
                self.declare(f"group{d}", f"get_group_id({d})", 0, (size - 1) // most, True)
        self.item = self.declare("g", self._linear(ids, sizes), 0, geometry.items - 1, False)
        if len(ids) == 1 and rng.random() < 0.5:
            width = number(rng.choice([4, 7, 16, 20, 32, 50]))
            for name, operator in [("i_row", "/"), ("i_column", "%")]:
                part = divide(self.item, operator, width)
                self.declare(name, part, part.low, part.high, False)
        if geometry.local:
            self.group_size = prod(geometry.local)
            self.declare("l", self._linear(local_ids, local_sizes), 0, self.group_size - 1, False)
            least = prod(each.low for each in local_sizes)
            self.declare("L", " * ".join(map(str, local_sizes)), least, self.group_size, True)
        for name in ("p", "q"):
            self.indices.known.append(self.scalar(name, rng.choice([0, 1, 2, 3, 5, 8, 31, 64, 100, 255, -1, -7])))

    def random_data(self, of, count):
        shape = (count, of.width) if of.width > 1 else count
        if of.is_float:
            return (self.data.standard_normal(shape) * self.rng.choice([1, 100])).astype(of.dtype)
        if self.rng.random() < 0.4:
            return self.data.integers(0, 20, shape).astype(of.dtype)
        return self.data.integers(0, 2**64, shape, np.uint64).astype(of.dtype)

    def _element_type(self):
        return any_type(self.rng, [1] if self.is_cuda else [1, 1, 1, 1, 1, 2, 4])

    def input(self, name, of=None, space="global", qualifier="const ", count=0):
        rng, items = self.rng, self.geometry.items
        of = of or self._element_type()
        count = count or rng.choice([items, items, items + 2, 2 * items, 4 * items + 3, 256, 1024, 61, 5])
        count = min(count, 256) if space == "constant" else count
        self.add(f"{space} {qualifier}{of} *", name, self.random_data(of, count))
        length = self.scalar(f"{name}_length", count) if rng.random() < 0.6 else number(count)
        return Array(name, of, length, space)

    def structs(self, name, struct, size, count, qualifier="", raw=None):
        """An array that is passed as its bytes."""
        raw, pointer = raw or f"{name}_bytes", f"global {qualifier}{struct} *"
        self.add(f"global {qualifier}uchar *", raw, self.random_data(Type("uchar"), count * size))
        self.prologue.append(f"{pointer}{name} = ({pointer}){raw};")
        return Array(name, Type("uchar"), number(count))

    def layout(self, item, items, slots):
        """Gives each of `items` work-items `slots` places of its own. Also returns how many places there are."""
        rng, count = self.rng, items
        form = rng.choice(["plain", "plain", "plain", "reversed", "rotated", "swapped", "spaced"])
        if form == "reversed":
            item = f"({items - 1} - {item})"
        elif form == "rotated":
            item = f"(({item} + {rng.randrange(items)}) % {items})"
        elif form == "swapped":
            bits = rng.choice([1, 2, 4, 7, 16, 32])
            item, count = f"({item} ^ {bits})", (items - 1 | (1 << bits.bit_length()) - 1) + 1
        elif form == "spaced":
            item, count = f"(2 * {item})", 2 * items - 1
        return rng.choice([f"{item} * {slots} + {{s}}", f"{{s}} * {count} + {item}"]), count * slots

    def output(self, name, of=None):
        of, slots = of or self._element_type(), self.rng.choice([1, 1, 2, 3, 4, 9])
        layout, count = self.layout("g", self.geometry.items, slots)
        self.add(f"global {of} *", name, self.random_data(of, count))
        return Array(name, of, number(count), "global", slots, layout)

    def aliased_outputs(self, first, second):
        """Two arguments that reach the same places, though the first starts earlier."""
        later, start = self.output(second), self.rng.choice([0, 0, 1, 5])
        self.add(f"global {later.type} *", first, self.random_data(later.type, later.length.low + start))
        self.arguments[second] = View(first, start)
        return [replace(later, name=first, layout=f"{later.layout} + {start}"), later]

    def group_array(self, name, of=None):
        """In local memory, or a group's stretch of global memory. The caller fills it."""
        rng = self.rng
        of, slots = of or self._element_type(), rng.choice([1, 1, 2, 3])
        layout, count = self.layout("l", self.group_size, slots)
        space = rng.choice(["local", "local", "local", "global"])
        if space == "global":
            groups, group = 1, "0"
            for d, (size, step) in enumerate(zip(self.geometry.size, self.geometry.local, strict=True)):
                group += f" + get_group_id({d}) * {groups}"
                groups *= -(-size // step)
            self.add(f"global {of} *", f"all_{name}", self.random_data(of, count * groups))
            self.prologue.append(f"global {of} *{name} = all_{name} + ({group}) * {count};")
        elif self.shared or rng.random() < 0.5:
            self.prologue.append(f"SHARED {of} {name}[{count}];")
        elif self.is_cuda:
            self.prologue.append(f"DYNAMIC({of}, {name}, {count});")
            self.shared = count * of.size
        else:
            self.add(f"local {of} *", name, Local(count, of.size))
        return Array(name, of, number(count), space, slots, layout)

    def own_place(self, array):
        return f"{array.name}[{array.layout.format(s=self.indices.within(number(array.slots)))}]"

    def read(self, array):
        """Of an array that nobody is writing."""
        rng, indices = self.rng, self.indices
        draw = rng.random()
        if draw < 0.2:
            index = indices.any()
            return (
                f"({array.type})({indices.guard(index, array.length)} ? {array.name}[{index}] : ({array.type})(0))",
                array.type,
            )
        width = rng.choice([2, 3, 4])
        if draw < 0.3 and array.type.width == 1 and array.length.low >= width and not self.is_cuda:
            index = indices.within(number(array.length.low // width))
            return f"vload{width}({index}, {array.name})", Type(array.type.scalar, width)
        return f"{array.name}[{indices.within(array.length)}]", array.type
