"""What the lanes of a sub-group or warp do together, also when only some of them are on a path."""

from contextlib import contextmanager

from .case import Statement
from .indices import number, signed
from .statements import Statements, mix
from .values import INTEGERS, Type

EXTENTS = ["reduce", "scan_inclusive", "scan_exclusive"]
FOLDS = [f"{extent}_{name}" for extent in EXTENTS for name in ("add", "min", "max")]
MORE_FOLDS = [f"{extent}_{name}" for extent in EXTENTS for name in ("mul", "and", "or", "xor")]
# The lane that each reads, as NVIDIA's guide has it.
WARP_SHUFFLES = {
    "__shfl_sync": "(lane & -{width}) + operand % {width}",
    "__shfl_up_sync": "lane % {width} >= operand ? lane - operand : lane",
    "__shfl_down_sync": "lane % {width} + operand < {width} ? lane + operand : lane",
    "__shfl_xor_sync": "(lane ^ operand) / {width} <= lane / {width} ? lane ^ operand : lane",
}
UINT = Type("uint")


class SubGroups(Statements):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.mask, self.loops_in_step = "0xffffffffu", 0
        if "sub-groups" in self.features:
            linear = "threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)"
            self.memory.declare(
                "lane", f"({linear}) % 32" if self.is_cuda else "get_sub_group_local_id()", 0, 31, False
            )

    def in_step(self):
        """A statement at which it is known which lanes are together."""
        self.budget -= 1
        forms = [self.warp_function if self.is_cuda else self.sub_group_function] * 4 + [self.any]
        nested = [self.warp_branch, self.warp_loop] if self.is_cuda else [self.lanes_branch, self.lanes_loop]
        return self.rng.choice(forms + nested * (self.budget > 0))()

    def jump_condition(self):
        """A compiler that saw a jump to be certain could move the calls before it out of their loop."""
        condition = super().jump_condition()
        return f"({condition} && bytes[lane] != 77)" if self.loops_in_step else condition

    def _lanes_block(self, exits=()):
        def draw():
            if exits and self.rng.random() < 0.25:
                return Statement(f"if {self.jump_condition()} {self.rng.choice(exits)}")
            return self.in_step()

        return self.block(draw)

    def lanes_branch(self):
        return self.branch(block=self._lanes_block)

    @contextmanager
    def loop_in_step(self, counter, turns):
        """Yields what the body must start with, for the reference to tell its turns apart."""
        is_marked = "sub-groups" in self.features and not self.is_cuda
        self.loops_in_step += is_marked
        with self.scope([counter], turns=turns):
            yield " TURN" * is_marked
        self.loops_in_step -= is_marked

    def lanes_loop(self):
        head, counter, turns = self.loop_head()
        with self.loop_in_step(counter, turns) as marker:
            return Statement(f"{head} {{{marker}", self._lanes_block(["break;", "continue;"]), "}")

    def _lane(self, uniform=False):
        return f"(uint){self.indices.within(number(32), uniform=uniform)}"

    def sub_group_function(self):
        rng, kind = self.rng, self.rng.choice(["fold", "fold", "move", "move", "vote"])
        if kind == "vote":
            vote = f"{self.values.condition()} != 0"
            forms = [f"sub_group_ballot({vote}).s0", f"sub_group_any({vote}) != 0", f"sub_group_all({vote}) != 0"]
            return self.mixed(rng.choice([*forms, "sub_group_elect() != 0"]), UINT)
        of = Type(rng.choice([*INTEGERS, "int", "uint", "float", "float", "double"]))
        value = f"({of}){self.values.any(of)}"
        if kind == "move":
            forms = [f"shuffle{each}({value}, {self._lane()})" for each in ("", "_xor", "_up", "_down")]
            call = rng.choice([*forms, f"broadcast({value}, {self._lane(True)})", f"broadcast_first({value})"])
        elif of.is_float or rng.random() < 0.1:
            call = f"clustered_reduce_add({value}, {rng.choice([2, 4, 16, 32, 32])})"
        else:
            call = f"{rng.choice([rng.choice(FOLDS), 'non_uniform_' + rng.choice(FOLDS + MORE_FOLDS)])}({value})"
        return self.mixed(f"sub_group_{call}", of)

    @contextmanager
    def _under(self, mask):
        outer, self.mask = self.mask, mask
        yield
        self.mask = outer

    def warp_branch(self):
        name, outer = self.name("mask"), self.mask
        head = f"{{ bool is_taken = {self.values.condition()}; uint {name} = __ballot_sync({outer}, is_taken);"
        masks = iter([name, f"({outer} & ~{name})"])

        def block():
            with self._under(next(masks)):
                return self._lanes_block()

        return Statement(head, [self.branch("(is_taken)", block)], "}")

    def warp_loop(self):
        name, counter, trips = self.name("mask"), self.name("j"), signed(self.trip_count())
        head = f"for (uint {name} = {self.mask}, {counter} = 0, {counter}_end = {trips};\n"
        head += f"     ({name} = __ballot_sync({name}, {counter} < {counter}_end)) >> lane & 1; {counter}++) {{"
        with self._under(name), self.scope(turns=max(trips.high, 1)):
            return Statement(head, self._lanes_block(), "}")

    def warp_function(self):
        rng = self.rng

        def somewhere(call):
            """Lanes that name the same mask meet even in different arms of a branch."""
            if rng.random() < 0.8:
                return f"value = {call()};"
            return f"if {self.values.condition()} value = {call()};\nelse value = {call()};"

        if rng.random() < 0.35:
            name = rng.choice(["__ballot_sync", "__ballot_sync", "__any_sync", "__all_sync"])
            test = " != 0" * (name != "__ballot_sync")
            text = somewhere(lambda: f"{name}({self.mask}, {self.values.condition()} != 0){test}")
            return Statement(f"{{ uint value; {text} {mix('value', UINT).head} }}")
        of = Type(rng.choice(["int", "uint", "long", "ulong", "float", "double"]))
        (name, source), width = rng.choice(list(WARP_SHUFFLES.items())), rng.choice([32, 32, 32, 16, 8, 2])
        text = somewhere(lambda: f"{name}({self.mask}, ({of}){self.values.any(of)}, operand, {width})")
        # What comes from a lane that takes no part is undefined.
        return Statement(
            f"{{ int operand = {self._lane(rng.random() < 0.7)}; {of} value; {text}\n"
            f"if (__ballot_sync({self.mask}, 1) >> ({source.format(width=width)}) & 1) {mix('value', of).head} }}"
        )
