"""Structs of odd sizes, unions, bit-fields, and copies of a few bytes."""

from dataclasses import dataclass, replace

from .case import Statement
from .indices import number
from .memory import RECORD_SIZE, Array
from .statements import Statements, mix
from .values import INTEGERS, Type


@dataclass
class Struct:
    """It has no padding, which a copy would be free to change."""

    name: str
    size: int
    fields: list[tuple[str, Type]]
    source: Array
    target: Array


class Aggregates(Statements):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.structs = [self._struct() for _ in range(self.rng.randint(1, 2) * ("aggregates" in self.features))]

    def simple_forms(self):
        forms = [self.copy_struct, self.update_field, self.pun, self.pun, self.copy_bytes, self.copy_bytes]
        return super().simple_forms() + 2 * forms * bool(self.structs)

    def _members(self, size):
        """Yields declarations with their types, first bits and widths."""
        rng, at = self.rng, 0
        while left := 8 * size - at:
            name, of = self.name("f"), Type(rng.choice(INTEGERS))
            if self.is_cuda and (at % 8 or rng.random() < 0.4):
                width = min(rng.choice([1, 3, 8 - at % 8, 8 - at % 8, 12, 17, 24, 24, 40, 48, 56]), 8 * of.size, left)
                yield name, f"{of} {name} : {width};", of, at, width
            elif (width := 8 * of.size) <= left:
                yield name, f"{of} {name};", of, at, width
            else:
                continue
            at += width

    def _struct(self):
        rng, name, size = self.rng, self.name("Odd"), self.rng.choice([3, 3, 4, 5, 6, 6, 7, 8, 11, 12])
        members = list(self._members(size))
        is_natural = all(
            size % of.size == 0 and at % (8 * of.size) + bits <= 8 * of.size for *_, of, at, bits in members
        )
        packed = "" if is_natural and rng.random() < 0.8 else "__attribute__((packed)) "
        self.definitions.append(f"typedef struct {packed}{{ {' '.join(each[1] for each in members)} }} {name};")
        layout, count = self.memory.layout("g", self.memory.geometry.items, slots := rng.choice([1, 1, 2]))
        source = self.memory.structs(f"from_{name}", name, size, rng.choice([count, 50]), "const ")
        target = replace(self.memory.structs(f"to_{name}", name, size, count), slots=slots, layout=layout)
        return Struct(name, size, [(field, of) for field, _, of, *_ in members], source, target)

    def _place(self, struct):
        if self.rng.random() < 0.3:
            return self.memory.own_place(struct.target)
        return f"{struct.source.name}[{self.indices.within(struct.source.length)}]"

    def _work_on(self, head, variables, last):
        """Statements that can read and assign some more variables, between a head and a last one."""
        with self.scope():
            self.variables += variables
            changes = [self.update(*self.rng.choice(variables)) for _ in range(self.rng.randrange(3))]
            body = changes + (self.block(most=2) if self.budget > 0 and self.rng.random() < 0.3 else [])
        mixes = [mix(*each) for each in self.rng.sample(variables, min(len(variables), self.rng.randrange(3)))]
        return Statement(f"{{ {head}", [*body, *mixes, Statement(last)], "}")

    def copy_struct(self):
        struct, name = self.rng.choice(self.structs), self.name("r")
        first, second, condition = self._place(struct), self._place(struct), self.values.condition()
        head = self.rng.choice(
            [
                f"{struct.name} {name} = {first};",
                f"{struct.name} {name} = {first}; if {condition} {name} = {second};",
                f"{struct.name} {name} = {condition} ? {first} : {second};",
                f"{struct.name} {name}s[2] = {{{first}, {second}}}, {name} = {name}s[!{condition}];",
            ]
        )
        fields = [(f"{name}.{field}", of) for field, of in struct.fields]
        return self._work_on(head, fields, f"{self.memory.own_place(struct.target)} = {name};")

    def update_field(self):
        struct = self.rng.choice(self.structs)
        (first, of), (second, other) = self.rng.choices(struct.fields, k=2)
        change = self.update(f"{self.memory.own_place(struct.target)}.{first}", of)
        return Statement("{", [change, self.mixed(f"{self._place(struct)}.{second}", other)], "}")

    def pun(self):
        rng, struct, name = self.rng, self.rng.choice(self.structs), self.name("u")
        word = Type(rng.choice([each for each in INTEGERS if Type(each).size > 1]))
        part, count = Type(rng.choice(INTEGERS[:4])), -(-struct.size // word.size)
        parts = count * word.size // part.size
        words = ", ".join(self.values.any(word, 0) for _ in range(count))
        head = f"union {{ {word} words[{count}]; {part} parts[{parts}]; {struct.name} odd; }} {name} = {{{{{words}}}}};"
        head += f"\n{rng.choice(['', '', f'if {self.values.condition()} '])}{name}.odd = {self._place(struct)};"
        where = rng.randrange(parts) if rng.random() < 0.8 else self.indices.within(number(parts))
        variables = [(f"{name}.words[{i}]", word) for i in range(count)] + [(f"{name}.parts[{where}]", part)]
        variables += [(f"{name}.odd.{field}", of) for field, of in rng.sample(struct.fields, 1)]
        return self._work_on(head, variables, f"{self.memory.own_place(struct.target)} = {name}.odd;")

    def copy_bytes(self):
        rng, struct, name = self.rng, self.rng.choice(self.structs), self.name("v")
        of = Type(rng.choice(["int", "uint", "long", "ulong"]))
        read, written = rng.randint(of.size // 2 + 1, of.size), rng.randint(2, min(of.size, struct.size))
        start = self.indices.within(number(self.records.length.low * RECORD_SIZE - read + 1))
        head = f"{of} {name} = {self.values.any(of, 0)}; __builtin_memcpy(&{name}, bytes + {start}, {read});"
        target = f"(global uchar *)&{self.memory.own_place(struct.target)} + {rng.randint(0, struct.size - written)}"
        ways = [f"cpy({target}, &{name}"] * 3 + [f"set({target}, (int){name}", f"cpy({target}, bytes + {start} / 2"]
        return self._work_on(head, [(name, of)], f"__builtin_mem{rng.choice(ways)}, {written});")
