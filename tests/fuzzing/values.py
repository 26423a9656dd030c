"""Expressions of any arithmetic type. Portable ones have one right answer, up to which NaN they give."""

from dataclasses import dataclass

import numpy as np

from .case import DTYPES
from .indices import limits

WIDTHS = [1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 8]


@dataclass(frozen=True)
class Type:
    scalar: str
    width: int = 1

    def __str__(self):
        return self.scalar + (str(self.width) if self.width > 1 else "")

    @property
    def dtype(self):
        return np.dtype(DTYPES[self.scalar])

    @property
    def is_float(self):
        return self.dtype.kind == "f"

    @property
    def size(self):
        return self.dtype.itemsize * self.width

    @property
    def unsigned(self):
        return Type({1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}[self.dtype.itemsize], self.width)

    @property
    def element(self):
        return Type(self.scalar)


def any_type(rng, widths=WIDTHS):
    return Type(rng.choice([*DTYPES, "int", "uint", "float", "float"]), rng.choice(widths))


def digest(text, of):
    """A uint that depends on every bit of a variable."""
    words = []
    for part in [text] if of.width == 1 else [f"{text}.s{i}" for i in range(of.width)]:
        bits = f"(isnan({part}) ? 0 : as_{of.element.unsigned}({part}))" if of.is_float else part
        words.append(f"FOLD({bits})" if of.dtype.itemsize == 8 else f"(uint){bits}")
    return " + ".join(f"{word} * {2 * i + 1}u" if i else word for i, word in enumerate(words))


class Values:
    """`sources` are functions that each give some readable thing and its type."""

    def __init__(self, rng, indices, sources, is_portable):
        self.rng, self.indices, self.sources, self.is_portable = rng, indices, sources, is_portable

    def constant(self, of):
        rng = self.rng
        if of.is_float:
            text = repr(rng.choice([0.0, 1.0, -1.0, 0.5, 3.0, 0.1, 1e6, round(rng.uniform(-50, 50), 3)]))
            return f"({of})({text}{'f' * (of.scalar == 'float')})"
        low, high = limits(of.scalar)
        value = rng.choice([0, 1, 2, 3, 7, low, high, rng.randint(low, high), rng.randrange(100)])
        return f"({of})(({of.scalar}){value % 2**64:#x}ul)"

    def convert(self, text, source, to):
        rng = self.rng
        if source.width != to.width:
            if source.size == to.size and 3 not in (source.width, to.width) and not source.is_float:
                return f"as_{to}({text})"
            if source.width == 1:
                return f"({to})({self.convert(text, source, to.element)})"
            text = f"({text}).s{''.join(str(rng.randrange(source.width)) for _ in range(to.width))}"
            source = Type(source.scalar, to.width)
        if source == to:
            return text
        must_saturate = source.is_float and self.is_portable
        saturates = not to.is_float and (must_saturate or rng.random() < 0.15)
        return f"convert_{to}{'_sat' * saturates}({text})"

    def leaf(self, of):
        if self.rng.random() < 0.12:
            return self.constant(of)
        return self.convert(*self.rng.choice(self.sources)(), of)

    def condition(self):
        if self.rng.random() < 0.6:
            return self.indices.condition(uniform=self.rng.random() < 0.2)
        of = any_type(self.rng, [1])
        if not of.is_float and self.rng.random() < 0.5:
            return f"({self.any(of, 1)} & {1 << self.rng.randrange(3)})"
        return f"({self.any(of, 1)} {self.rng.choice(['<', '>=', '!='])} {self.any(of, 0)})"

    def any(self, of, depth=None):
        rng = self.rng
        depth = rng.choice([0, 1, 1, 2]) if depth is None else depth
        if not depth:
            return self.leaf(of)
        draw = rng.random()
        if draw < 0.1:
            other = any_type(rng)
            return self.convert(self.any(other, depth - 1), other, of)
        if draw < 0.2 and of.width > 1:
            return f"({of})({', '.join(self.leaf(of.element) for _ in range(of.width))})"
        a, b = self.any(of, depth - 1), self.any(of, rng.randrange(depth))
        if draw < 0.28:
            return f"({of})({self.indices.condition(depth=1)} ? {a} : {b})"
        if draw < 0.34:
            return f"({of})({a} < {b} ? {self.leaf(of)} : {self.leaf(of)})"
        return self._real(of, a, b) if of.is_float else f"({of})({self._integer(of, a, b)})"

    def _real(self, of, a, b):
        forms = ["({a} + {b})", "({a} - {b})", "({a} * {b})"] * 2 + ["({a} / {b})", "({a} * {b} + {c})", "(-{a})"]
        forms += ["fma({a}, {b}, {c})", "fabs({a})", "floor({a})", "rint({a})", "sqrt(fabs({a}))"]
        if not self.is_portable:
            forms += ["fmin({a}, {b})", "max({a}, {b})", "exp({a})", "sin({a})", "log({a})", "fmod({a}, {b})"]
        return self.rng.choice(forms).format(a=a, b=b, c=self.leaf(of))

    def _integer(self, of, a, b):
        rng = self.rng
        form = rng.choice(["wraps", "wraps", "wraps", "bits", "divides", "builtin", "builtin"])
        if form == "wraps":
            operator = rng.choice(["+", "+", "-", "*", "<<"])
            if of.width > 1:
                return f"as_{of}(as_{of.unsigned}({a}) {operator} as_{of.unsigned}({b}))"
            wide = "ulong" if of.size == 8 else "uint"
            return f"({wide}){a} {operator} ({wide}){b}" if self.is_portable else f"{a} {operator} {b}"
        if form == "bits":
            return f"{a} {rng.choice(['&', '|', '^', '^', '>>'])} {b}"
        if form == "divides":
            most = f"({of})({rng.choice([63, 2 ** (8 * of.dtype.itemsize - 1) - 1])}ul)"
            safe = [f"(({b} & {most}) | ({of})(1))", f"(~({b} & {most}) & ~({of})(1))", f"({of})({rng.randint(2, 99)})"]
            return f"{a} {rng.choice('/%')} ({of})({rng.choice(safe if self.is_portable else [*safe, b, b])})"
        forms = ["min({a}, {b})", "max({a}, {b})", "add_sat({a}, {b})", "sub_sat({a}, {b})", "hadd({a}, {b})"]
        forms += ["mul_hi({a}, {b})", "rotate({a}, {b})", "popcount({a})", "clz({a})", "~{a}"]
        if not self.is_portable:
            forms += ["convert_{of}(abs({a}))", "convert_{of}(abs_diff({a}, {b}))", "mad_sat({a}, {b}, {b})"]
        return rng.choice(forms).format(a=a, b=b, of=of)
