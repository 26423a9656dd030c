"""Writes each fuzzer's first inputs into FOLDER/NAME-corpus: `python seeds.py FOLDER`."""

import struct
import sys
from pathlib import Path


def numbers(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def texts(*values):
    return b"".join(numbers(len(value)) + value for value in values)


DATA = 0xDA7A0000
UNIT = texts(b"-D N=1", b'#include "a.h"\nkernel void k() {}') + numbers(1) + texts(b"a.h", b"int f();")
SEEDS = {
    "options": [
        rb'-cl-std=CL3.0 -D A -DB=\"c\" -U D -I "a folder" -nd-bounds=zero -Werror -cl-opt-disable',
        b"-create-library -enable-link-options -cl-fast-relaxed-math",
    ],
    "binary": [
        b"ndrange\0" + numbers(1, 2, 0, 1) + UNIT,
        b"ndrange\0" + numbers(1, 1, 3, 2) + UNIT * 2,
        b"ndrange\0" + numbers(2, 2, 0, 1) + UNIT + texts(b"snapshot") + bytes(32),
    ],
    # No kernels, functions or types, and one variable of 8 bytes that holds its own address.
    "snapshot": [bytes(200), b"\0\0\0\1" + b"\1x\0" * 3 + b"\1\1\x08\x08\0\1\0\0\1\x08\0\0\1" + bytes(7)],
    "cache": [bytes(400), bytes(200) + b"name\0file.cl\0\x7fELF"],
    "printf": [
        b"%-8.3d %#v2hlx %s %e %c %p %%\n" + numbers(0x40106040313040, DATA, 1, 2, 3, DATA + 7, 1 << 62, 65, 9),
        b"%f\0text\n" + numbers(0x6040, DATA, 0x7FF8 << 48, 0x40, DATA + 3),
        b"\n" + numbers(0x50303050, 1) + b"%*.*s\0\0\0" + numbers(9, 3, 1) + b"a long text\0\0\0\0\0",
    ],
}

for name, seeds in SEEDS.items():
    corpus = Path(sys.argv[1], f"{name}-corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
