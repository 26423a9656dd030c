"""Expressions of any arithmetic type. Each has one right answer, up to which NaN they give."""

from dataclasses import dataclass

import numpy as np

from .case import DTYPES
from .indices import limits

WIDTHS = [1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 8]
INTEGERS = [name for name, code in DTYPES.items() if code[0] != "f"]
OPENCL_BUILTINS = ["add_sat({a}, {b})", "sub_sat({a}, {b})", "hadd({a}, {b})", "rhadd({a}, {b})", "mul_hi({a}, {b})"]
OPENCL_BUILTINS += ["rotate({a}, {b})", "popcount({a})", "clz({a})", "mad_sat({a}, {b}, {b})"]
OPENCL_BUILTINS += ["as_{of}(abs({a}))", "as_{of}(abs_diff({a}, {b}))"]
CUDA_BUILTINS = [f"__{name}({{a}})" for name in ("popc", "popcll", "clz", "clzll", "ffs")] + ["abs((long){a})"]
CUDA_BUILTINS += [f"__{u}{name}({{a}}, {{b}})" for u in ("", "u") for name in ("mulhi", "mul64hi", "mul24")]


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


def any_type(rng, widths):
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

    def __init__(self, rng, indices, sources, is_cuda):
        self.rng, self.indices, self.sources, self.is_cuda = rng, indices, sources, is_cuda

    def type(self, widths=WIDTHS):
        return any_type(self.rng, [1] if self.is_cuda else widths)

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
        is_truncated = source.is_float and not to.is_float
        if self.is_cuda:
            return f"TO_INTEGER({to}, {text})" if is_truncated else f"({to})({text})"
        if is_truncated and rng.random() < 0.3:
            low, high = (f"({source})(({source.scalar}){each // 2}l)" for each in limits(to.scalar))
            return f"convert_{to}(fmin(fmax({text} + ({source})(0), {low}), {high}))"
        saturates = is_truncated or (not to.is_float and rng.random() < 0.15)
        return f"convert_{to}{'_sat' * saturates}({text})"

    def leaf(self, of):
        if self.rng.random() < 0.12:
            return self.constant(of)
        return self.convert(*self.rng.choice(self.sources)(), of)

    def condition(self):
        if self.rng.random() < 0.6:
            return self.indices.condition(uniform=self.rng.random() < 0.2)
        of = self.type([1])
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
            other = self.type()
            return self.convert(self.any(other, depth - 1), other, of)
        if draw < 0.2 and of.width > 1:
            return f"({of})({', '.join(self.leaf(of.element) for _ in range(of.width))})"
        a, b = self.any(of, depth - 1), self.any(of, rng.randrange(depth))
        if draw < 0.28:
            return f"({of})({self.indices.condition(depth=1)} ? {a} : {b})"
        if draw < 0.34:
            return f"({of})(IF_LESS({a}, {b}, {self.leaf(of)}, {self.leaf(of)}))"
        return self._real(of, a, b) if of.is_float else f"({of})({self._integer(of, a, b)})"

    def _real(self, of, a, b):
        forms = ["({a} + {b})", "({a} - {b})", "({a} * {b})"] * 2 + ["({a} / {b})", "({a} * {b} + {c})", "(-{a})"]
        forms += ["fma({a}, {b}, {c})", "fabs({a})", "floor({a})", "rint({a})", "sqrt(fabs({a}))"]
        # Adding zero leaves no minus zero and no signalling NaN, on which implementations may differ.
        forms += ["fmin({a} + ({of})(0), {b} + ({of})(0))", "fmod({a}, {b})"]
        return self.rng.choice(forms).format(a=a, b=b, c=self.leaf(of), of=of)

    def rough(self):
        """Returns what only the device can compute to the bit, with its type."""
        of = Type(self.rng.choice(["float", "float", "double"]), self.type().width)
        a, b = self.any(of, 1), self.leaf(of)
        if self.rng.random() < 0.2 and not self.is_cuda:
            to = Type(self.rng.choice(INTEGERS), of.width)
            return f"convert_{to}({a})", to
        forms = [f"exp({a})", f"sin({a})", f"log({a})", f"max({a}, {b})", f"fmin({a}, {b})", f"{a} * {b} + {b}"]
        return self.rng.choice(forms), of

    def _shift(self, of, a, b):
        rng, macro = self.rng, self.rng.choice(["SHIFT_LEFT", "SHIFT_RIGHT"])
        promoted = "int" if of.width == 1 and of.size < 4 else of
        # NVIDIA's compiler makes what it likes of a count that is too large and constant.
        count = f"(uint)({b} + zero){rng.choice(['', ' % 80', ' % 32'])}" if self.is_cuda else b
        return f"{macro}(({promoted})({a}), {count})"

    def _integer(self, of, a, b):
        rng = self.rng
        form = rng.choice(["wraps", "wraps", "wraps", "bits", "shifts", "divides", "builtin", "builtin"])
        if form == "wraps":
            return f"{a} {rng.choice('++-*')} {b}"
        if form == "bits":
            return f"{a} {rng.choice('&|^^')} {b}"
        if form == "shifts":
            return self._shift(of, a, b)
        if form == "divides":
            most = f"({of})({rng.choice([63, 2 ** (8 * of.dtype.itemsize - 1) - 1])}ul)"
            safe = [f"(({b} & {most}) | ({of})(1))", f"(~({b} & {most}) & ~({of})(1))", f"({of})({rng.randint(2, 99)})"]
            return f"{rng.choice(['QUOTIENT', 'REMAINDER'])}({a}, ({of})({rng.choice([*safe, b])}))"
        forms = ["min({a}, {b})", "max({a}, {b})", "~{a}", *(CUDA_BUILTINS if self.is_cuda else OPENCL_BUILTINS)]
        return rng.choice(forms).format(a=a, b=b, of=of)
