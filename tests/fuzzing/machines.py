"""Control flow that no nest of loops describes."""

from .case import Statement
from .indices import Index, number, signed
from .statements import MOST_TURNS, Statements


class Machines(Statements):
    def nested_forms(self):
        return super().nested_forms() + [self.machine] * 8 * ("goto" in self.features) + [self.tangle]

    def tangle(self):
        """A loop with two ways in."""
        name, label, trips = self.name("j"), self.name("middle"), signed(self.trip_count())
        head = f"{{ int {name} = 0, {name}_end = {trips}; if {self.values.condition()} goto {label};\n"
        head += f"for (; {name} < {name}_end; {name}++) {{"
        with self.scope([Index(name, 0, trips.high, "int", False)], ["break;", "continue;"], max(trips.high, 1)):
            halves = [Statement(start, self.block(most=1), "}", needed=True) for start in ("{", f"{label}: {{")]
        return Statement(head, halves, "} }")

    def machine(self, group_block=None):
        """States that jump to each other until the fuel runs out. With `group_block`, a group goes through together."""
        rng, name, uniform = self.rng, self.name("m"), bool(group_block) or self.rng.random() < 0.15
        count = rng.choice([3, 3, 4, 4, 5, 5, 6, 7, 8, 9, 10, 11, 12])
        fuel = max(min(rng.choice([8, 20, 50]), MOST_TURNS // self.turns), 2)
        jumps = [f"goto {name}_{state};" for state in range(count)]
        seed = self.indices.any(1, True) if uniform else self.rng.choice(["h + g", self.indices.any(1)])
        style, share = rng.choice([0, 0.2, 0.6]), rng.choice([0, 0.15, 0.5])

        def condition():
            if rng.random() >= style:
                return f"({name} & {1 << rng.randrange(2, 8)})"
            return self.indices.condition(True) if uniform else self.values.condition()

        def transfer():
            if rng.random() >= style:
                return f"if {condition()} {rng.choice(jumps)}"
            cases = " ".join(f"case {value}: {rng.choice(jumps)}" for value in rng.sample(range(4), rng.randint(1, 4)))
            both = f"if {condition()} {rng.choice(jumps)} else {rng.choice([*jumps, f'goto {name}_end;'])}"
            return rng.choice([both, f"switch ({name} >> 3 & 3) {{ {cases} }}"])

        def state(i):
            head = f"{name}_{i}: if (--{name}_fuel < 0) goto {name}_end;"
            head += f" {name} = {name} * {rng.choice([5, 13, 77])} + {i};"
            has_work = self.budget > 0 and rng.random() < share
            work = [Statement("{", (group_block or self.block)(most=1), "}")] if has_work else []
            return Statement(head, [*work, Statement(transfer())])

        body = [Statement(transfer()) for _ in range(rng.random() < 0.4)]
        known = [Index(f"(int)({name} & 255)", 0, 255, "int", bool(group_block))]
        with self.scope(known, [] if group_block else jumps, fuel):
            states = [state(i) for i in range(count)]
            if rng.random() < 0.3:  # the jumps then lead into and out of a loop
                first = rng.randrange(count)
                inside = slice(first, rng.randint(first + 1, count))
                head = f"while ({name}_fuel-- > 0 && {condition()}) {{"
                states[inside] = [Statement(head, states[inside], "}")]
        amount = fuel if rng.random() < 0.6 else self.indices.within(number(fuel + 1), uniform=uniform)
        head = f"{{ uint {name} = {seed}; int {name}_fuel = {amount};"
        return Statement(head, body + states, f"{name}_end: h = h * 31u + {name}; }}")
