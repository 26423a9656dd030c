"""What one work-item does between barriers."""

from contextlib import contextmanager
from dataclasses import replace

from .case import Statement
from .indices import WIDE_TYPES, Index, Indices, arithmetic, cast, extreme, holds, number, signed
from .memory import RECORD, RECORD_FIELDS, RECORD_SIZE, Array, Memory
from .values import Type, Values, digest

MOST_TURNS = 150  # of nested loops together


def mix(text, of):
    return Statement(f"h = h * 31u + {digest(text, of)};")


class Statements:
    def __init__(self, rng, geometry, features):
        self.rng, self.features, self.is_cuda = rng, features, "cuda" in features
        self.indices = Indices(rng, self._index_from_data)
        self.memory = memory = Memory(rng, self.indices, geometry, self.is_cuda)
        self.inputs = [memory.input("a"), memory.input("b", space=rng.choice(["global", "global", "constant"]))]
        self.inputs.append(memory.input("c", self.inputs[0].type))
        self.picks = memory.input("picks", Type(rng.choice(["int", "uchar", "ushort", "long"])))
        self.records = memory.structs(
            "records", "Record", RECORD_SIZE, rng.choice([geometry.items, 50]), "const ", "bytes"
        )
        self.fields = RECORD_FIELDS | ({"v.y": Type("uint")} if self.is_cuda else {"v": Type("uint", 2)})
        self.outputs = memory.aliased_outputs("out", "same") if rng.random() < 0.25 else [memory.output("out")]
        self.leave = "LEAVE"
        self.group_arrays, self.definitions = [], [RECORD]
        self.variables, self.private_arrays, self.jumps = [("h", Type("uint"))], [], []
        sources = [self._variable, self._variable, self._index, self._input, self._input, self._input, self._other]
        self.values = Values(rng, self.indices, sources, self.is_cuda)
        self.names, self.turns, self.budget = 0, 1, rng.choice([2, 4, 6, 10, 16])

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    @contextmanager
    def scope(self, known=(), jumps=(), turns=1):
        lists = [self.indices.known, self.variables, self.private_arrays, self.jumps]
        lengths = [len(each) for each in lists]
        self.indices.known += known
        self.jumps += jumps
        self.turns *= turns
        yield
        self.turns //= turns
        for each, length in zip(lists, lengths, strict=True):
            del each[length:]

    def _index_from_data(self, uniform):
        bits = self.rng.choice([1, 3, 7, 63, 255])
        if not uniform and self.rng.random() < 0.3:
            return Index(f"(h & {bits})", 0, bits, "uint", False)
        index = self.indices.within(self.picks.length, self.indices.leaf(uniform))
        return Index(f"(int)(picks[{index}] & {bits})", 0, bits, "int", index.is_uniform)

    def _variable(self):
        name, of = self.rng.choice(self.variables)
        return f"({of})({name})" if "." in name else name, of  # a bit-field would be promoted by its width

    def _index(self):
        index = self.indices.any()
        return f"({index.type}){index}", Type(index.type)

    def _input(self):
        readable = [array for array in self.group_arrays if array.mode == "read"]
        return self.memory.read(self.rng.choice(self.inputs + readable * 4))

    def _other(self):
        if self.rng.random() < 0.3:
            field, of = self.rng.choice(list(self.fields.items()))
            return f"records[{self.indices.within(self.records.length)}].{field}", of
        array = self._own_array()
        return self.memory.own_place(array), array.type

    def _own_array(self):
        own = [array for array in self.group_arrays if array.mode == "own"]
        return self.rng.choice(self.outputs + 2 * own + 2 * self.private_arrays)

    def block(self, draw=None, most=3):
        """Ends by mixing its variables into the checksum, so that they count."""
        with self.scope():
            first = len(self.variables)
            body = [(draw or self.any)() for _ in range(self.rng.randint(1, most if self.budget > 0 else 1))]
            return body + [mix(*variable) for variable in self.variables[first:]]

    def simple_forms(self):
        forms = [self.declare, self.declare, self.assign, self.assign, self.store, self.store, self.store]
        forms += [self.declare_index, self.pointer, self.declare_array, self.copy_record, self.jump, self.rough]
        forms += [self.read_neighbours, self.store_neighbours, self.store_either_way, self.read_row]
        return forms + [self.jump] * (2 * bool(self.jumps))

    def nested_forms(self):
        return [self.branch, self.branch, self.guard, self.loop, self.loop, self.walk, self.switch]

    def any(self):
        self.budget -= 1
        return self.rng.choice(self.simple_forms() + self.nested_forms() * (self.budget > 0))()

    def rough(self):
        text, of = self.values.rough()
        return Statement(f"ROUGHLY({of} value = {text}; rough[g] = rough[g] * 31u + {digest('value', of)};)")

    def declare(self):
        name, of = self.name("v"), self.values.type()
        statement = Statement(f"{of} {name} = {self.values.any(of)};")
        self.variables.append((name, of))
        return statement

    def declare_index(self):
        name, index = self.name("i"), self.indices.any()
        self.indices.known.append(replace(index, text=name))
        return Statement(f"const {index.type} {name} = {index};")

    def declare_array(self):
        name, of = self.name("t"), self.values.type([1, 1, 1, 2, 4])
        count, counter = self.rng.choice([2, 3, 4, 8, 13, 40]), self.name("j")
        if self.rng.random() < 0.4:
            text = f"{of} {name}[{count}] = {{{self.values.any(of, 0)}, {self.values.constant(of)}}};"
        else:
            with self.scope([Index(counter, 0, count - 1)]):
                fill = f"{name}[{counter}] = {self.values.any(of, 1)};"
            text = f"{of} {name}[{count}];\nfor (int {counter} = 0; {counter} < {count}; {counter}++) {fill}"
        self.private_arrays.append(Array(name, of, number(count), "private", count, "{s}"))
        self.variables.append((self.memory.own_place(self.private_arrays[-1]), of))
        return Statement(text)

    def assign(self):
        name, of = self.rng.choice(self.variables)
        if name == "h":
            return self.mixed(*self.rng.choice(self.values.sources)())
        if of.width > 1 and self.rng.random() < 0.4:
            return Statement(f"{name}.s{self.rng.randrange(of.width)} = {self.values.any(of.element)};")
        return Statement(f"{name} = {self.values.any(of)};")

    def mixed(self, text, of):
        return Statement(f"{{ {of} value = {text}; {mix('value', of).head} }}")

    def update(self, place, of):
        operator = self.rng.choice(["=", "=", "+=" if of.is_float else "^="])
        return Statement(f"{place} {operator} {self.values.any(of)};")

    def store(self):
        array = self._own_array()
        return self.update(self.memory.own_place(array), array.type)

    def read_neighbours(self):
        """Elements side by side, in any order, perhaps with a store among them."""
        array, name = self.rng.choice(self.inputs), self.name("i")
        count = min(self.rng.choice([2, 3, 4, 5, 9]), array.length.low)
        row = self.indices.within(number(array.length.low // count))
        first = self.rng.choice([self.indices.within(number(array.length.low - count + 1)), f"{row} * {count}"])
        body = [self.mixed(f"{array.name}[{name} + {i}]", array.type) for i in range(count)]
        return self._shuffled(f"{{ const {self.rng.choice(WIDE_TYPES)} {name} = {first};", body)

    def store_neighbours(self):
        array = self._own_array()
        places = [f"{array.name}[{array.layout.format(s=slot)}]" for slot in range(min(array.slots, 9))]
        body = [Statement(f"{place} = {self.values.any(array.type, 0)};") for place in places]
        return self._shuffled("{", body + [self.mixed(place, array.type) for place in places[: self.rng.randrange(4)]])

    def store_either_way(self):
        """Every way through a branch stores to one place, perhaps among other accesses."""
        array = self._own_array()
        place = self.memory.own_place(array)
        heads = [f"{'else ' * bool(i)}if {self.values.condition()} {{" for i in range(self.rng.randint(1, 2))]
        ways = []
        for head in [*heads, "else {"]:
            body = [self.update(place, array.type), *[self.mixed(place, array.type)] * (self.rng.random() < 0.2)]
            ways.append(replace(self._shuffled(head, body), needed=True))
        return Statement("{", ways, "}")

    def read_row(self):
        """A short loop body along a stretch of an input, whose ends may be clamped."""
        rng, array, name = self.rng, self.rng.choice(self.inputs), self.name("j")
        most = max(min(rng.choice([5, 16, 37, 70]), 4 * MOST_TURNS // self.turns, array.length.low), 1)
        start = signed(self.indices.within(array.length))
        end = arithmetic(start, "+", number(most) if rng.random() < 0.6 else self.indices.within(number(most + 1)))
        if rng.random() < 0.4:
            start = arithmetic(self.indices.within(number(array.length.low // most)), "*", number(most))
            end = arithmetic(start, "+", number(most))
        else:
            end = extreme(min, end, signed(array.length))
        type_name = rng.choice(WIDE_TYPES)
        head = f"for ({type_name} {name} = {start}, {name}_end = {end}; {name} < {name}_end; {name}++) {{"
        return Statement(head, [self.mixed(f"{array.name}[{name}]", array.type)], "}")

    def _shuffled(self, head, body):
        body += [self.store()] * self.rng.randrange(2)
        if self.rng.random() < 0.5:
            self.rng.shuffle(body)
        return Statement(head, body, "}")

    def pointer(self):
        """One of two places, chosen by a condition, by a table or through an integer."""
        rng = self.rng
        if rng.random() < 0.5:
            first, second = self.inputs[0], self.inputs[2]
            places = [f"&{each.name}[{self.indices.within(each.length)}]" for each in (first, second)]
        else:
            first = self._own_array()
            others = [each for each in self.outputs + self.private_arrays if each.type == first.type]
            second = rng.choice([first, *(each for each in others if each.space == first.space)])
            places = [f"&{self.memory.own_place(each)}" for each in (first, second)]
        target = f"{first.space} {'const ' * (not first.slots)}{first.type} *"
        condition = self.values.condition()
        chosen = f"{condition} ? {places[0]} : {places[1]}"
        head = rng.choice(
            [
                f"{target}at = {chosen};",
                f"{target}at = {places[0]}; if {condition} {{ h++; at = {places[1]}; }}",
                f"{target}both[] = {{{places[0]}, {places[1]}}}; {target}at = both[!{condition}];",
                f"{target}at = ({target})((uintptr_t)({chosen}) ^ (uintptr_t)zero);",
            ]
        )
        body = [self.mixed("*at", first.type), *[self.update("*at", first.type)] * bool(first.slots)]
        return Statement(f"{{ {head}", body, "}")

    def copy_record(self):
        name, rng = self.name("r"), self.rng
        first, second = (f"records[{self.indices.within(self.records.length)}]" for _ in range(2))
        if rng.random() < 0.5:
            text = f"Record {name} = {first}; if {self.values.condition()} {name} = {second};"
        else:
            pick = self.indices.within(number(2))
            text = f"Record {name}s[2] = {{{first}, {second}}}, {name} = {name}s[{pick}];"
        self.variables += [(f"{name}.{field}", of) for field, of in rng.sample(list(self.fields.items()), 2)]
        if rng.random() < 0.3:
            self.variables.append((f"{name}.s[{self.indices.within(number(3))}]", Type("ushort")))
        return Statement(text)

    def jump_condition(self):
        return self.values.condition()

    def jump(self):
        return Statement(f"if {self.jump_condition()} {self.rng.choice(self.jumps * 3 + [self.leave])}")

    def branch(self, condition=None, block=None):
        block = block or self.block
        parts = [Statement(f"if {condition or self.values.condition()} {{", block(), "}", needed=True)]
        if self.rng.random() < 0.5:
            parts.append(Statement("else {", block(), "}"))
        return Statement("", parts)

    def guard(self):
        """Inside it, an index is known to fit an array."""
        name, index, length = self.name("i"), self.indices.any(), self.rng.choice(self.inputs).length
        test = self.indices.guard(replace(index, text=name), length)
        low, high = max(index.low, 0), min(index.high, length.high - 1)
        with self.scope([replace(index, text=name, low=min(low, max(high, 0)), high=max(high, 0))]):
            return Statement(f"{{ const {index.type} {name} = {index}; if ({test}) {{", self.block(), "} }")

    def trip_count(self, uniform=False):
        most = max(min(self.rng.choice([2, 3, 4, 9, 20]), MOST_TURNS // self.turns), 1)
        return number(most) if self.rng.random() < 0.3 else self.indices.within(number(most + 1), uniform=uniform)

    def loop_head(self, uniform=False):
        """Returns a `for`, its counter, and how often it may turn."""
        rng, name = self.rng, self.name("j")
        trips, step = signed(self.trip_count(uniform)), rng.choice([1, 1, 1, 2, 3, 32])
        start = self.indices.any(rng.randrange(2), uniform) if rng.random() < 0.4 else number(0)
        start = signed(start if holds("int", start.low, start.high) else cast(start, "short"))
        end = arithmetic(start, "+", arithmetic(trips, "*", number(step)))
        fitting = [each for each in WIDE_TYPES if holds(each, start.low - step * (each[0] != "u"), end.high + step)]
        type_name, is_uniform = rng.choice(fitting), end.is_uniform
        start, end = cast(start, type_name), cast(end, type_name)
        # Both ends are read once, since the body may change what they depend on.
        if rng.random() < 0.25:
            head = f"for ({type_name} {name}_end = {start}, {name} = {end}; {name} > {name}_end; {name} -= {step})"
            counter = Index(name, min(start.low + step, end.high), end.high, type_name, is_uniform)
        else:
            head = f"for ({type_name} {name} = {start}, {name}_end = {end}; {name} < {name}_end; {name} += {step})"
            counter = Index(name, start.low, max(end.high - step, start.low), type_name, is_uniform)
        return head, counter, max(trips.high, 1)

    def loop(self):
        head, counter, turns = self.loop_head()
        label = self.name("after")
        with self.scope([counter], ["break;", "continue;", f"goto {label};"], turns):
            return Statement(f"{head} {{", self.block(), f"}} {label}:;")

    def grid_stride_loop(self):
        """Long enough, and with strides wide enough, for the compiler to keep the work-items in step."""
        items, name, type_name = self.memory.geometry.items, self.name("j"), self.rng.choice(WIDE_TYPES)
        spacing = -(-4096 // items)
        array = self.memory.input("stream", Type("float"), count=self.rng.choice([2**19, 2**19 + 777]))
        head = f"for ({type_name} {name} = g * {spacing}; {name} < {array.length}; {name} += X * {spacing}) {{"
        with self.scope([Index(name, 0, array.length.high - 1, type_name, False)], ["continue;"], MOST_TURNS):
            return Statement(head, [self.mixed(f"stream[{name}]", array.type), *self.block(most=1)], "}")

    def walk(self):
        """Bumps a pointer through an input, up to a count or to another pointer."""
        array, name, step = self.rng.choice(self.inputs), self.name("w"), self.rng.choice([1, 1, 2, 3])
        trips = signed(self.trip_count())
        room = array.length.low - trips.high * step
        if room < 1:
            return self.loop()
        start = f"{array.name} + {self.indices.within(number(room))}"
        head = f"for ({array.space} const {array.type} *{name} = {start}, *{name}_end = {name} + {trips} * {step}; "
        head += f"{name} {self.rng.choice(['<', '!='])} {name}_end; {name} += {step}) {{"
        with self.scope([], ["break;", "continue;"], max(trips.high, 1)):
            return Statement(head, [self.mixed(f"*{name}", array.type), *self.block(most=1)], "}")

    def switch(self):
        rng, selector = self.rng, self.indices.within(number(6))
        labels = [f"case {value}" for value in rng.sample(range(6), rng.randint(1, 3))] + ["default"]
        rng.shuffle(labels)
        cases = [Statement(f"{label}: {{", self.block(most=1), "}" + " break;" * rng.randrange(2)) for label in labels]
        return Statement(f"switch ({selector}) {{", cases, "}")
