"""Arithmetic that widens narrow integers and narrows the result again, as fixed-point code does."""

from .case import Statement
from .indices import limits, number
from .memory import RECORD_SIZE
from .statements import Statements, mix
from .values import INTEGERS, Type

NARROW = ["char", "uchar", "short", "short", "short", "ushort", "int"]
WIDE = ["int", "uint", "long", "long", "ulong"]


class Widths(Statements):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        if "widths" in self.features:
            self.samples = [self.memory.input(name, Type(self.rng.choice(NARROW))) for name in ("left", "right")]
            self.narrowed = self.memory.output("narrowed", Type(self.rng.choice(NARROW)))

    def simple_forms(self):
        forms = [self.fixed_point] * 14 + [self.overflow] * 3
        return super().simple_forms() + forms * ("widths" in self.features) + [self.filter_bytes]

    def _term(self, leaf, depth):
        """An `int`, often near the limits of 16 bits."""
        if not depth:
            return leaf()
        rng = self.rng
        a, b = self._term(leaf, depth - 1), self._term(leaf, rng.randrange(depth))
        limit, factor = rng.choice([0, 255, -100, 32767, 40000]), rng.choice([2, 3, 77, 128, 129, 257])
        forms = [f"({a} + {b})", f"({a} - {b})", f"({a} * {factor})", f"({a} / {factor})", f"({a} % {factor})"]
        forms += [f"({a} >> {rng.choice([1, 2, 4, 8])})", f"(int)abs({a})"] * 3
        forms += [f"({a} ^ {b})", f"max({a}, {b})", f"min({a}, {limit})", f"(int)({rng.choice(NARROW)}){a}"]
        forms += [f"({a} < {limit} ? {b} : 7)", f"((uint){a} < (uint){b} ? 1 : 300)"]
        return rng.choice(forms)

    def _byte(self):
        return f"{self.rng.choice(['(int)', '(int)(char)'])}bytes[{self.indices.within(number(RECORD_SIZE))}]"

    def _sample(self):
        if self.rng.random() < 0.2:
            return f"(int){self.values.leaf(Type(self.rng.choice(NARROW)))}"
        array = self.rng.choice(self.samples)
        return f"(int){array.name}[{self.indices.within(array.length, self.rng.choice([self.memory.item, None]))}]"

    def filter_bytes(self):
        of, terms = Type(self.rng.choice(["int", "int", "uchar", "short"])), self.rng.choice([1, 2, 2])
        return self.mixed(f"({of})({' + '.join(self._term(self._byte, 2) for _ in range(terms))})", of)

    def _product(self, wide):
        a, b = (self._term(self._sample, self.rng.randrange(3)) for _ in range(2))
        return f"({wide}){a} * ({wide}){b}"

    def fixed_point(self):
        return Statement("{", [self._narrowed_product() for _ in range(self.rng.randint(1, 4))], "}")

    def _narrowed_product(self):
        rng, wide = self.rng, self.rng.choice(WIDE)
        is_stored = rng.random() < 0.6
        of = self.narrowed.type if is_stored else Type(rng.choice(NARROW))
        shift = rng.choice([rng.choice([7, 8, 15, 16]), rng.randrange(8 * Type(wide).size), rng.randrange(32)])
        more = rng.choice(
            ["", "", "", "", f" + ({wide}){1 << shift >> 1}", f" {rng.choice('+-')} {self._product(wide)}"]
        )
        text = f"(({self._product(wide)}{more}) >> {shift})"
        if rng.random() < 0.25:
            low, high = (f"({wide}){each}l" for each in limits(of.scalar))
            forms = [f"min({text}, {high})", f"min(max({text}, {low}), {high})"]
            text = rng.choice(forms + [f"convert_{of}_sat({text})"] * (not self.is_cuda))
        if is_stored:
            return Statement(f"{self.memory.own_place(self.narrowed)} {rng.choice(['=', '^=', '+='])} ({of}){text};")
        return self.mixed(f"({of}){text}", of)

    def overflow(self):
        """The operands and the result may each have a type of their own."""
        rng, of = self.rng, Type(self.rng.choice(INTEGERS))

        def call():
            types = [of if rng.random() < 0.75 else Type(rng.choice(INTEGERS)) for _ in range(2)]
            a, b = (f"({each}){self.values.any(each, 0)}" for each in types)
            return f"__builtin_{rng.choice(['add', 'sub', 'mul'])}_overflow({a}, {b}, &result)"

        calls = call() if rng.random() < 0.5 else f"{self.values.condition()} ? {call()} : {call()}"
        reaction = rng.choice(["h += 77u;", f"result = {self.values.constant(of)};"])
        return Statement(f"{{ {of} result; if ({calls}) {reaction} {mix('result', of).head} }}")
