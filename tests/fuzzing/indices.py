"""Integer expressions whose bounds are known, so that they can be made to fit an array."""

from dataclasses import dataclass, replace

import numpy as np

from .case import DTYPES

WIDE_TYPES = ["int", "int", "int", "uint", "long", "ulong"]


@dataclass(frozen=True)
class Index:
    text: str
    low: int
    high: int
    type: str = "int"
    is_uniform: bool = True  # within a group

    def __str__(self):
        return self.text


def limits(type_name):
    info = np.iinfo(DTYPES[type_name])
    return int(info.min), int(info.max)


def holds(type_name, low, high):
    least, most = limits(type_name)
    return least <= low and high <= most


def number(value):
    return Index(f"({value})" if value < 0 else str(value), value, value, "int" if abs(value) < 2**31 else "long")


def cast(index, type_name):
    if index.type == type_name:
        return index
    low, high = (index.low, index.high) if holds(type_name, index.low, index.high) else limits(type_name)
    return Index(f"({type_name}){index}", low, high, type_name, index.is_uniform)


def signed(index):
    """As an int or a long, so that it can be compared with any other."""
    return cast(index, "int" if holds("int", index.low, index.high) and index.type != "long" else "long")


def arithmetic(a, operator, b, type_name=None):
    """Unsigned types wrap. A signed one that would overflow gives way to a wider one."""
    corners = [{"+": x + y, "-": x - y, "*": x * y}[operator] for x in (a.low, a.high) for y in (b.low, b.high)]
    low, high = min(corners), max(corners)
    type_name = type_name or (a.type if a.type in WIDE_TYPES else "int")
    needed = min(low, a.low, b.low), max(high, a.high, b.high)
    while not type_name.startswith("u") and not holds(type_name, *needed):
        type_name = "long" if type_name == "int" else "ulong"
    if not holds(type_name, low, high):
        low, high = limits(type_name)
    text = f"({cast(a, type_name)} {operator} {cast(b, type_name)})"
    return Index(text, low, high, type_name, a.is_uniform and b.is_uniform)


def _in_one_type(a, b):
    type_name = a.type if a.type in WIDE_TYPES and holds(a.type, b.low, b.high) else "long"
    return cast(a, type_name), cast(b, type_name)


def _joined(text, low, high, a, b):
    return Index(text, low, high, a.type, a.is_uniform and b.is_uniform)


def extreme(pick, a, b):
    a, b = _in_one_type(a, b)
    return _joined(f"{pick.__name__}({a}, {b})", pick(a.low, b.low), pick(a.high, b.high), a, b)


def divide(a, operator, positive):
    a, b = _in_one_type(a, positive)
    if operator == "%":
        low, high = max(min(a.low, 0), 1 - b.high), min(max(a.high, 0), b.high - 1)
    else:
        corners = [abs(x) // y * (-1 if x < 0 else 1) for x in (a.low, a.high) for y in (b.low, b.high)]
        low, high = min(corners), max(corners)
    return _joined(f"({a} {operator} {b})", low, high, a, b)


def bitwise(a, operator, b):
    a, b = _in_one_type(a, b)
    naturals = [each.high for each in (a, b) if each.low >= 0]
    top = 1 << max(a.high, b.high, ~a.low, ~b.low, 0).bit_length()
    low, high = (0, min(naturals)) if operator == "&" and naturals else (0 if len(naturals) == 2 else -top, top - 1)
    return _joined(f"({a} {operator} {b})", low, high, a, b)


def choose(condition, is_uniform, a, b):
    a, b = _in_one_type(a, b)
    either = _joined(f"({condition} ? {a} : {b})", min(a.low, b.low), max(a.high, b.high), a, b)
    return replace(either, is_uniform=either.is_uniform and is_uniform)


class Indices:
    """Draws expressions over `known`, the ids, sizes, counters and constants that are in scope."""

    def __init__(self, rng, from_data):
        self.rng = rng
        self.known = []
        self.from_data = from_data  # gives an index that depends on memory or on variables

    def leaf(self, uniform):
        pool = [each for each in self.known if each.is_uniform or not uniform]
        # The first few are the ids, and the last few the nearest counters.
        weights = [1 + 5 * (not each.is_uniform) + 4 * each.text.startswith(("i", "j")) for each in pool]
        return self.rng.choices(pool, weights)[0]

    def small(self):
        return number(self.rng.choice([1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 31, 32, 33, 64, 100, 128, 255, 256]))

    def positive(self):
        pool = [each for each in self.known if each.low > 0 and each.high < 2**20]
        return self.rng.choice(pool) if pool and self.rng.random() < 0.45 else self.small()

    def any(self, depth=None, uniform=False):
        rng = self.rng
        depth = rng.choice([0, 1, 1, 2, 2, 3]) if depth is None else depth
        if not depth:
            return self.from_data(uniform) if rng.random() < 0.07 else self.leaf(uniform)
        a = self.any(depth - 1, uniform)
        b = self.any(rng.randrange(depth), uniform or rng.random() < 0.5) if rng.random() < 0.4 else self.small()
        divisor = self.positive()
        divisor = self.small() if uniform and not divisor.is_uniform else divisor
        type_name = rng.choice(WIDE_TYPES) if rng.random() < 0.2 else None
        form = rng.choice(
            ["sum"] * 5
            + ["stride"] * 3
            + ["row", "mirror", "extreme", "divide", "bits", "shift", "wrap", "choose"] * 2
            + ["reflect"]
        )
        if form == "sum":
            return arithmetic(a, rng.choice("+-"), b, type_name)
        if form == "stride":
            return arithmetic(a, "*", number(rng.choice([2, 2, 3, 4, 5, 8, 17, -1, -2, -3])), type_name)
        if form == "row":
            return arithmetic(arithmetic(self.leaf(uniform), "*", divisor), "+", a, type_name)
        if form == "mirror":
            return arithmetic(b, "-", a, type_name)
        if form == "reflect" and holds("int", a.low - 300, a.high):
            a = arithmetic(cast(a, "int"), "-", self.small())
            text = rng.choice([f"(int)abs({a})", f"({a} < 0 ? -{a} - 1 : {a})"])
            return Index(text, 0, max(-a.low, a.high), "int", a.is_uniform)
        if form == "extreme":
            return extreme(rng.choice([min, max]), a, b)
        if form == "divide":
            return divide(a, rng.choice("/%"), divisor)
        if form == "bits":
            mask = number(rng.choice([1, 3, 7, 15, 63, 255, 1023, -1, -2, -8, -64, 6, 48]))
            return bitwise(a, rng.choice("&&^|"), rng.choice([b, mask]))
        if form == "shift":
            amount = rng.randint(1, 8)
            type_name = a.type if a.type in WIDE_TYPES else "int"
            return Index(f"({a} >> {amount})", a.low >> amount, a.high >> amount, type_name, a.is_uniform)
        if form == "choose":
            is_uniform = uniform or rng.random() < 0.3
            return choose(self.condition(is_uniform, depth - 1), is_uniform, a, b)
        return self._wrapped(a)

    def _wrapped(self, index):
        """Passes the top of a narrow type somewhere within the range."""
        narrow = self.rng.choice(["uchar", "uchar", "char", "ushort", "short", "uint", "int"])
        start = number(limits(narrow)[1] - self.rng.randrange(70))
        return cast(arithmetic(index, "+", start, "ulong" if narrow.endswith("int") else None), narrow)

    def condition(self, uniform=False, depth=None):
        rng = self.rng
        a = self.any(depth, uniform)
        if depth is None and rng.random() < 0.2:
            return f"({self.condition(uniform, 1)} {rng.choice(['&&', '||'])} {self.condition(uniform, 0)})"
        if rng.random() < 0.6:
            b = number(rng.randint(max(min(a.low, 2**31), -(2**31)), max(min(a.high, a.low + 300, 2**31), -(2**31))))
        else:
            b = self.any(rng.randrange(2) if depth != 0 else 0, uniform or rng.random() < 0.6)
        a, b = _in_one_type(a, b)
        return f"({a} {rng.choice(['<', '<', '<=', '>', '>=', '==', '!='])} {b})"

    def within(self, length, index=None, uniform=False):
        """An index below the least that `length` can be, or else below its value."""
        rng = self.rng
        index = index or self.any(uniform=uniform)
        last = arithmetic(signed(length), "-", number(1))
        if index.high - index.low < length.low and abs(index.low) < 2**40 and rng.random() < 0.9:
            least, most = -index.low, length.low - 1 - index.high
            shift = rng.choice([least, most, rng.randint(least, most), min(max(0, least), most)])
            return arithmetic(index, "+", number(shift)) if shift else index
        form = rng.choice(["clamp", "clamp", "remainder", "mask", "around"])
        if form == "mask":
            return bitwise(index, "&", rng.choice([last, number((1 << length.low.bit_length() - 1) - 1)]))
        if form == "around" and -length.low <= index.low and index.high < 2 * length.low:
            i, n = signed(index), signed(length)
            text = f"({i} < 0 ? {i} + {n} : {i} >= {n} ? {i} - {n} : {i})"
            return Index(text, 0, last.high, "long" if "long" in (i.type, n.type) else "int", index.is_uniform)
        if form == "clamp":
            return extreme(min, index if index.low >= 0 else extreme(max, index, number(0)), last)
        if index.low < 0 and rng.random() < 0.5:
            index = replace(arithmetic(divide(signed(index), "%", length), "+", length), low=0)
        return divide(index if index.low >= 0 else cast(index, "uint"), "%", length)

    def guard(self, index, length):
        """The test that an index is in range."""
        if self.rng.random() < 0.4:
            return f"(ulong){index} < (ulong){length}"
        return f"{signed(index)} >= 0 && {signed(index)} < {signed(length)}"
