"""Records the answers that are missing and drops those of no case. Needs an NVIDIA GPU, nvcc and CuPy."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cupy as cp

from .case import INPUTS, THREADS, read_answers, write_answers
from .cases import CASES

# CuPy's own compiling would flush denormals, which nvcc does not by default. Without the relaxation, it refuses
# most overloads of <cmath> for mixed types.
NVCC = [
    "nvcc",
    "-cubin",
    "-std=c++17",
    "--expt-relaxed-constexpr",
    "-w",
    f"-arch=sm_{cp.cuda.Device().compute_capability}",
]


def compile_case(name, folder):
    source = Path(folder, f"{CASES[name].key}.cu")
    source.write_text(CASES[name].source)
    result = subprocess.run([*NVCC, source], cwd=folder, capture_output=True, text=True)
    if result.returncode:
        print(f"{name}: {result.stderr.splitlines()[0]}", file=sys.stderr)
    return source.with_suffix(".cubin")


def run(binary):
    out, inputs = cp.zeros(THREADS, cp.int64), [cp.asarray(each) for each in INPUTS]
    cp.RawModule(path=str(binary)).get_function("k")((1,), (THREADS,), (out, *inputs))
    return out.get()


def main():
    names = {case.key: name for name, case in CASES.items()}
    answers = {key: answer for key, answer in read_answers().items() if key in names}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        for binary in pool.map(lambda name: compile_case(name, folder), [names[k] for k in names if k not in answers]):
            if binary.exists():
                answers[binary.stem] = run(binary)
                write_answers(answers)  # a case that faults leaves the GPU unusable for the rest
    write_answers(answers)
    return len(answers) != len(names)


if __name__ == "__main__":
    sys.exit(main())
