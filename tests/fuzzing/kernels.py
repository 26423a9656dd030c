"""Whole kernels: what a group does together, and the one wild access."""

import random

import numpy as np

from .aggregates import Aggregates
from .atomics import Atomics
from .case import Case, Statement
from .indices import arithmetic, number
from .languages import BARRIER
from .machines import Machines
from .memory import any_geometry
from .statements import mix
from .sub_groups import FOLDS, SubGroups
from .values import Type
from .widths import Widths

# The share of kernels that have each. A kernel with a few features has enough of each to find its faults.
FEATURES = {"cuda": 0.3, "goto": 0.3, "aggregates": 0.25, "widths": 0.3, "swaps": 0.2, "locks": 0.1, "sub-groups": 0.25}
MACROS = """\
#define FOLD(bits) ((uint)(bits) + 5u * (uint)((ulong)(bits) >> 32))
#define LEAVE { sums[g] = h; return; }"""


class Kernel(Machines, Aggregates, Widths, Atomics, SubGroups):
    def __init__(self, seed, is_wild, without):
        rng = random.Random(f"{seed} {is_wild}")
        features = {name for name, share in FEATURES.items() if rng.random() < share} - set(without)
        style = rng.choice(["flat", "flat", "groups", "barriers", "barriers"])
        super().__init__(
            rng, any_geometry(rng, style != "flat" or "sub-groups" in features, "cuda" in features), features
        )
        self.has_barriers = style == "barriers"
        self.leaves_early = rng.random() < (0.3 + 0.3 * self.is_cuda if self.has_barriers else 1)
        self.leave = "LEAVE" if self.leaves_early else "h ^= 5u;"
        self.wants_wild_access = is_wild
        self.opening = []

    def alone(self):
        """A statement that all who have not returned reach, and that has no barrier."""
        return self.in_step() if "sub-groups" in self.features and self.rng.random() < 0.6 else self.any()

    def any(self):
        if self.wants_wild_access and self.rng.random() < 0.15:
            return self.wild_access()
        return super().any()

    def barrier(self, modes=None):
        """Each of the group's arrays is used in one way from one barrier to the next."""
        for i, array in enumerate(self.group_arrays):
            ways = ["own", "read", "read"] + [self.any_update()] * (str(array.type) in ("int", "uint"))
            array.mode = modes[i] if modes else self.rng.choice(ways)
        return Statement(BARRIER, needed=True)

    def _modes(self):
        return [array.mode for array in self.group_arrays]

    def group_block(self, exits=(), most=4):
        """Leaves the arrays in the modes in which it found them, and so does each of its exits."""
        modes = self._modes()

        def draw():
            if exits and self._modes() == modes and self.rng.random() < 0.3:
                return Statement(f"if {self.indices.condition(uniform=True)} {self.rng.choice(exits)}")
            return self.together()

        body = self.block(draw, most)
        return body + [self.barrier(modes)] if self._modes() != modes or self.rng.random() < 0.3 else body

    def together(self):
        forms = [self.alone] * 7 + [self.barrier] * 3 + [self.exchange, self.exchange, self.first_items]
        forms += [self.group_loop, self.group_loop, self.group_branch, self.tree] * (self.budget > 0)
        forms += (
            [self.group_machine]
            * 2
            * (self.budget > 0 and "goto" in self.features and "sub-groups" not in self.features)
        )
        forms += [self.group_function] * (2 if self.is_cuda else not self.leaves_early)
        return self.rng.choice(forms)()

    def group_loop(self):
        self.budget -= 1
        head, counter, turns = self.loop_head(uniform=True)
        with self.loop_in_step(counter, turns) as marker:
            return Statement(f"{head} {{{marker}", self.group_block(["break;", "continue;"]), "}")

    def group_machine(self):
        self.budget -= 1
        return self.machine(self.group_block)

    def group_branch(self):
        self.budget -= 1
        return self.branch(self.indices.condition(uniform=True), self.group_block)

    def first_items(self):
        """A stretch between barriers in which only some local ids have work."""
        own = f"l{self.rng.randrange(len(self.memory.geometry.size))}"
        bound = self.indices.within(number(self.rng.choice([2, 9, 40])), uniform=True)
        test = self.rng.choice([f"{own} < {bound}", f"{own} <= {bound}", f"{own} == {bound}", f"{bound} > {own}"])
        body = [self.barrier(self._modes()), Statement(f"if ({test}) {{", [self.store(), self.atomic()], "}")]
        return Statement("{", [*body, self.barrier(self._modes())], "}")

    def exchange(self):
        array, modes = self.rng.choice(self.group_arrays), self._modes()
        body = [self.barrier(["own"] * len(modes)), self.update(self.memory.own_place(array), array.type)]
        body += [self.barrier(["read"] * len(modes)), self.mixed(*self.memory.read(array)), self.barrier(modes)]
        return Statement("{", body, "}")

    def tree(self):
        self.budget -= 1
        array = self.rng.choice(self.group_arrays)
        at, operator, size = array.name, "+=" if array.type.is_float else "^=", self.memory.group_size
        head, step = self.rng.choice(
            [
                (
                    f"for (int s = {1 << size.bit_length() - 1}; s > 0; s >>= 1)",
                    f"if (l < s && l + s < L) {at}[l] {operator} {at}[l + s];",
                ),
                (
                    "for (uint s = 1; s < L; s *= 2)",
                    f"if (l % (2 * s) == 0 && l + s < L) {at}[l] {operator} {at}[l + s];",
                ),
                (
                    "for (uint s = 1; s < L; s *= 2)",
                    f"{array.type} left = 0; if (l >= s) left = {at}[l - s]; {BARRIER} {at}[l] {operator} left;",
                ),
            ]
        )
        return Statement(f"{BARRIER}\n{head} {{\n    {step}\n    {BARRIER}\n}}")

    def group_function(self):
        if self.is_cuda:
            name, vote = self.rng.choice(["count", "count", "and", "or"]), self.values.condition()
            return self.mixed(f"__syncthreads_{name}({vote} != 0){' != 0' * (name != 'count')}", Type("int"))
        of = Type(self.rng.choice(["int", "uint", "ulong"]))
        return self.mixed(f"work_group_{self.rng.choice(FOLDS)}({self.values.any(of)})", of)

    def _fill_group_arrays(self):
        body = []
        for name in ["s0", "s1"][: self.rng.randint(1, 2)]:
            array = self.memory.group_array(name, Type("uint") if self.rng.random() < 0.3 else None)
            value = self.values.convert("(i * 7 + (int)g)", Type("int"), array.type)
            body.append(Statement(f"for (int i = l; i < {array.length}; i += L) {name}[i] = {value};", needed=True))
            self.group_arrays.append(array)
        return [*body, self.barrier()]

    def _sum_group_arrays(self):
        body = [self.barrier(["read"] * len(self.group_arrays))]
        for array in self.group_arrays:
            head = f"for (int i = l; i < {array.length}; i += L)"
            body.append(Statement(f"{head} {mix(f'{array.name}[i]', array.type).head}"))
        return body

    def wild_access(self):
        """Reaches past an array of its own, which nothing else relies on."""
        rng, indices = self.rng, self.indices
        self.wants_wild_access = False
        of, count = self.values.type([1, 1, 1, 4]), rng.choice([2, 16, 100, 256, self.memory.geometry.items + 1])
        action = rng.choice(["read", "read", "write", "write", "atomic", "neighbours"])
        space = rng.choice(["global", "global", "private", "local" if self.has_barriers else "global"])
        of = Type("int") if action == "atomic" else of
        if space == "private" and action != "atomic":
            count = min(count, 16)
            self.opening.append(f"{of} wild[{count}]; for (int i = 0; i < {count}; i++) wild[i] = i + g;")
        elif space == "local":
            count = min(count, 256)
            self.opening.append(f"SHARED {of} wild[{count}]; for (int i = l; i < {count}; i += L) wild[i] = i;")
            self.opening.append(BARRIER)
        else:
            self.memory.add(f"global {of} *", "wild", self.memory.random_data(of, count))
        miss = number(rng.choice([1, 1, -1, -1, 2, 9, 2**31 - 300, -(2**32), 2**32, 2**40]))
        index = indices.any() if rng.random() < 0.3 else arithmetic(indices.within(number(count)), "+", miss)
        if action == "read":
            return self.mixed(f"WILD({index}, {count})", of)
        if action == "neighbours":
            reads = [self.mixed(f"WILD(at + {i}, {count})", of) for i in range(-1, rng.randint(1, 3))]
            return Statement(f"{{ uint at = {indices.within(number(count))};", reads, "}")
        if action == "atomic":
            return Statement(f"atomic_add(&WILD({index}, {count}), 1);")
        # LLVM may drop a store to private memory that is never read.
        check = mix(f"wild[h % {count}]", of).head * (space == "private")
        return Statement(f"WILD({index}, {count}) = {self.values.any(of)}; {check}")

    def build(self, seed):
        memory, is_wild = self.memory, self.wants_wild_access
        has_locks = self.has_barriers and "locks" in self.features
        clear_locks, sum_locks = ([each] for each in self.group_locks()) if has_locks else ([], [])
        body = clear_locks + self._fill_group_arrays() if self.has_barriers else []
        with self.scope():
            if len(memory.geometry.size) == 1 and self.rng.random() < 0.15:
                body += [self.declare(), self.grid_stride_loop()]
            while self.budget > 0:
                body.append(self.together() if self.has_barriers else self.alone())
            body += [self.wild_access()] if self.wants_wild_access else []
            body += [mix(*variable) for variable in self.variables[1:]]
        body += self._sum_group_arrays() + sum_locks if self.has_barriers else []
        body.append(Statement("LEAVE", needed=True))
        memory.add("global uint *", "sums", np.zeros(memory.geometry.items, np.uint32))
        memory.add("global uint *", "rough", np.zeros(memory.geometry.items, np.uint32))
        memory.add("int ", "zero", np.int32(0))

        head = [MACROS, *self.definitions, f"kernel void k({', '.join(memory.parameters)}) {{"]
        opening = ["if (zero) return;", *memory.prologue, "uint h = 1;", *self.opening]
        kernel = Statement("\n".join(head), [Statement("\n".join(opening), needed=True), *body], "}")
        return Case(
            seed,
            kernel,
            memory.arguments,
            memory.geometry,
            memory.shared,
            "cuda" if self.is_cuda else "opencl",
            is_wild,
        )


def generate(seed, is_wild=False, without=()):
    return Kernel(seed, is_wild, without).build(seed)
