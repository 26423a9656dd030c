"""Updates of shared memory whose final result does not depend on their order."""

import numpy as np

from .case import Statement
from .indices import number
from .languages import FENCE
from .statements import Statements
from .values import Type

# What each makes of the value that it has `seen`.
ATOMICS = {
    "atomic_add": "seen + more",
    "atomic_sub": "seen - more",
    "atomic_min": "min(seen, more)",
    "atomic_max": "max(seen, more)",
    "atomic_and": "seen & more",
    "atomic_or": "seen | more",
    "atomic_xor": "seen ^ more",
}
UPDATES = ATOMICS | {
    "multiply": "seen * (more | 1)",
    "saturate": "min((uint)seen % 65536 + (uint)more % 64, 50000u)",
    "add to a byte": "(seen & ~0xff00) | ((seen + (more & 0xff00)) & 0xff00)",
}
SWAP_LOOPS = [
    "do seen = *(volatile {pointer})at; while (atomic_cmpxchg(at, seen, {next}) != seen);",
    "for ({of} found = {guess}; seen = found, (found = atomic_cmpxchg(at, seen, {next})) != seen;);",
    "for (seen = {guess};;) {{ {of} found = atomic_cmpxchg(at, seen, {next});\n"
    "if (found == seen) break; seen = found; }}",
    "for (seen = {guess};;) {{ {of} found; if (g & 1) found = atomic_cmpxchg(at, seen, {next});\n"
    "else {{ {of} next = {next}; found = atomic_cmpxchg(at, seen, next); }} if (found == seen) break; seen = found; }}",
]
C11_SWAP_LOOP = "seen = {guess}; while (!atomic_compare_exchange_weak(({space} atomic_{of} *)at, &seen, {next}));"
TABLE_SIZE = 32

LOCKS = 3
WORD = "*(volatile {space} uint *)lock"
RELEASES = ["atomic_xchg(lock, 0u);", "atomic_and(lock, 0u);", "atomic_sub(lock, 1u);", f"{WORD} = 0;"]
ATTEMPTS = ["atomic_cmpxchg(lock, 0u, 1u) == 0", "!atomic_xchg(lock, 1u)", "!atomic_or(lock, 1u)"]
ATTEMPTS += [f"!{WORD} && !atomic_cmpxchg(lock, (uint)zero, 1u)"]


class Atomics(Statements):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        rng, memory = self.rng, self.memory
        self.totals = memory.input("totals", Type(rng.choice(["int", "uint"])), qualifier="")
        self.totals.mode = self.any_update()
        memory.add("global uint *", "tickets", np.zeros(3, np.uint32))
        if "swaps" in self.features:
            memory.add("global uint *", "table", np.zeros(TABLE_SIZE, np.uint32))
            self.hash_mask = rng.choice([3, TABLE_SIZE - 1])  # A key that started at two places might be put in twice.
        if "locks" in self.features:
            # Each lock has a word, a count of tickets, and two words that it guards.
            memory.add("global uint *", "locks", np.zeros(4 * LOCKS, np.uint32))
            self.has_tickets = rng.random() < 0.3
        self.lock_spaces = ["global"]

    def simple_forms(self):
        forms = [self.atomic] + [self.atomic] * 4 * ("swaps" in self.features)
        forms += [self.insert] * 2 * ("swaps" in self.features)
        return super().simple_forms() + forms + [self.lock] * 24 * ("locks" in self.features and self.turns <= 4)

    def any_update(self):
        return self.rng.choice(["atomic_add", *(UPDATES if "swaps" in self.features else ATOMICS)])

    def atomic(self):
        rng = self.rng
        array = rng.choice([self.totals, *(each for each in 3 * self.group_arrays if each.mode in UPDATES)])
        index = self.indices.within(array.length, uniform=rng.random() < 0.4)
        place, value = f"&{array.name}[{index}]", self.values.any(array.type)
        if rng.random() < 0.15:  # whoever gets which ticket, the sum is the same
            take = "atomic_add(tickets, 1u)" if self.is_cuda else "atomic_inc(tickets)"
            return Statement(f"{{ uint ticket = {take}; atomic_add(tickets + 1, ticket * ticket); }}")
        if array.mode in ATOMICS and rng.random() > 0.7 * ("swaps" in self.features):
            return Statement(f"{array.mode}({place}, {value});")
        pointer = f"{array.space} {array.type} *"
        loop = rng.choice(SWAP_LOOPS + [C11_SWAP_LOOP] * (not self.is_cuda)).format(
            of=array.type,
            space=array.space,
            pointer=pointer,
            next=f"({array.type})({UPDATES[array.mode]})",
            guess=rng.choice(["0", f"*(volatile {pointer})at"]),
        )
        return Statement(f"{{ {pointer}at = {place}; {array.type} seen, more = {value};\n{loop} }}")

    def insert(self):
        """Into a set with open addressing, which never fills up."""
        rng, done = self.rng, self.name("done")
        key = f"{self.values.any(Type('uint'), 1)} % {rng.randint(2, TABLE_SIZE)} + 1"
        leave = rng.choice(["break;", f"goto {done};"])
        return Statement(
            f"{{ uint key = {key}, slot = key * 7 & {self.hash_mask}; while (true) {{\n"
            "    uint found = atomic_cmpxchg(table + slot, 0u, key);\n"
            f"    if (found == 0) {{ atomic_add(tickets + 2, key); {leave} }}\n"
            f"    if (found == key) {leave}\n"
            f"    slot = (slot + 1) % {TABLE_SIZE};\n"
            f"}} {done}:; }}"
        )

    def group_locks(self):
        """Returns what sets up locks in local memory, and what adds their sums to the checksum."""
        self.lock_spaces += ["local"] * 2
        self.memory.prologue.append(f"SHARED uint local_locks[{4 * LOCKS}];")
        each = f"for (int i = l; i < {4 * LOCKS}; i += L)"
        return Statement(f"{each} local_locks[i] = 0;", needed=True), Statement(f"{each} h = h * 31u + local_locks[i];")

    def lock(self):
        rng, space = self.rng, self.rng.choice(self.lock_spaces)
        which = self.indices.within(number(LOCKS), uniform=rng.random() < 0.4)
        head = f"{space} uint *lock = {'local_' * (space == 'local')}locks + 4 * {which};"
        head += f" volatile {space} uint *guarded = lock + 2; uint more = {self.values.any(Type('uint'), 1)};"
        section = f"{FENCE} guarded[0] += more; guarded[1] = guarded[1] * 3 + 1; {FENCE}"
        if self.has_tickets:
            serving = rng.choice([WORD, "atomic_add(lock, 0u)", "atomic_cmpxchg(lock, ticket, ticket)"])
            text = (
                f"uint ticket = atomic_add(lock + 1, 1u); while ({serving} != ticket);\n{section} atomic_add(lock, 1u);"
            )
        else:
            attempt, section = rng.choice(ATTEMPTS), f"{section} {rng.choice(RELEASES)}"
            text = rng.choice(
                [
                    f"while (!({attempt}));\n{section}",
                    f"for (;;) if ({attempt}) {{\n{section} break; }}",
                    f"for (bool is_done = false; !is_done;) if ({attempt}) {{\n{section} is_done = true; }}",
                ]
            )
        return Statement(f"{{ {head}\n{text.replace('{space}', space)} }}")
