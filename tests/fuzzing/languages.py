"""The generator writes OpenCL C's words. This spells them for each language, and for the reference."""

import re

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
FENCE = "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"

# What C++ leaves undefined or cannot spell. runtime/common.h gives each its meaning for the reference.
MACROS = {
    "SHIFT_LEFT": "(a, b) ((a) << (b))",
    "SHIFT_RIGHT": "(a, b) ((a) >> (b))",
    "QUOTIENT": "(a, b) ((a) / (b))",
    "REMAINDER": "(a, b) ((a) % (b))",
    "IF_LESS": "(a, b, then, otherwise) ((a) < (b) ? (then) : (otherwise))",
    "TO_INTEGER": "(T, x) ((T)(x))",
    "WILD": "(index, length) wild[index]",
    "DYNAMIC": "(T, name, length) extern __shared__ T name[]",
    "ROUGHLY": '(...) { _Pragma("STDC FP_CONTRACT ON") __VA_ARGS__ }',
    "TURN": "",
}
SHARED = {"opencl": "local", "cuda": "__shared__"}

SPACES = (r"\b(global|local|private|constant) ", "")
CUDA_IDS = {
    "global_id": "(blockIdx.# * blockDim.# + threadIdx.#)",
    "global_size": "(gridDim.# * blockDim.#)",
    "local_id": "threadIdx.#",
    "local_size": "blockDim.#",
    "group_id": "blockIdx.#",
}
CUDA_ATOMICS = {"xchg": "Exch", "cmpxchg": "CAS"}
CUDA = [
    SPACES,
    (r"\bkernel ", "__global__ "),
    (r"get_(\w+)\((\d)\)", lambda found: CUDA_IDS[found[1]].replace("#", "xyz"[int(found[2])])),
    (r"atomic_(\w+)", lambda found: "atomic" + CUDA_ATOMICS.get(found[1], found[1].title())),
    (re.escape(BARRIER), "__syncthreads();"),
    (re.escape(FENCE), "__threadfence();"),
    (r"\bas_uint\b", "__float_as_uint"),
    (r"\bas_ulong\b", "__double_as_longlong"),
    ("__builtin_mem", "mem"),
]
PLAIN = [
    SPACES,
    (r"\b(kernel|__global__) ", ""),
    (r"\b(mem(cpy|set))\b", r"__builtin_\1"),
    (r"\(([a-z]+[2348])\)\(", r"\1("),
    (r"\.s(\d)\b", r".s[\1]"),
    (r"\.s(\d+)", r'.swizzle("\1")'),
]


def _respelled(text, rules):
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _in_language(text, language):
    return "typedef unsigned char uchar;\n" + _respelled(text, CUDA) if language == "cuda" else text


def for_device(text, language):
    macros = [f"#define {name}{rest}\n" for name, rest in MACROS.items() if name in text]
    text = _in_language(text, language).replace("SHARED", SHARED[language])
    return "".join(["#pragma STDC FP_CONTRACT OFF\n", *macros, text])


def for_reference(text, language):
    return _respelled(_in_language(text, language), PLAIN)
