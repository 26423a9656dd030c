"""Includes and calls between the folders of C code run one way. Both are read from the sources, not from a build."""

import functools
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CSRC = ROOT / "csrc"

# A layer is a folder without its subfolders, except that these files stand apart, above the rest of their folder.
TOPS = {
    "compiler (top)": ["compiler/*.c", "compiler/steps.h"],
    "compiler/frontend (top)": [f"compiler/frontend/{name}.c" for name in ("build", "compile", "link", "recall")],
}

# Other layers see the front end only through the headers directly in compiler/, so they may call it but not include it.
FRONT_END = ["compiler", "compiler/frontend/*.c"]
IR = [*FRONT_END, "compiler/llvm", "compiler/ir", "compiler/targets"]
PASS = [*IR, "compiler/analysis", "compiler/passes"]
PASSES = [f"compiler/passes/{stage}" for stage in ("prepare", "tune", "lower", "watch")]
LANGUAGE = ["compiler", "compiler/llvm", "compiler/ir", "compiler/frontend"]

# Each layer may use itself, base/ and host/, and the layers or files that are listed for it.
ALLOWED = {
    "base": [],
    "host": [],
    "compiler": [],
    "compiler/llvm": ["compiler"],
    "compiler/targets": [],
    "compiler/ir": ["compiler", "compiler/llvm"],
    "compiler/frontend": LANGUAGE,
    "compiler/frontend/opencl": LANGUAGE,
    "compiler/frontend/cuda": LANGUAGE,
    "compiler/frontend (top)": [
        *LANGUAGE,
        "compiler/frontend/opencl",
        "compiler/frontend/cuda",
        "compiler/cache/store.[ch]",
    ],
    "compiler/cache": IR,
    "compiler/analysis": IR,
    "compiler/passes": IR,
    **dict.fromkeys(PASSES, PASS),
    "compiler/vectorise": [*IR, "compiler/analysis"],
    "compiler (top)": [*PASS, *PASSES, "compiler/vectorise", "compiler/cache"],
    "core": [],
    "devices": ["core", *FRONT_END],
    "devices/passthrough": ["core", "devices", *FRONT_END],
    "devices/cpu/run": FRONT_END,
    "devices/cpu/watch": [*FRONT_END, "devices/cpu/run"],
    "devices/cpu/tuning": [
        "compiler",
        "compiler/pipeline.c",
        "compiler/cache/code.c",
        "core/lock.[ch]",
        "devices/cpu/run",
    ],
    "devices/cpu": ["core", "devices", "devices/cpu/*/*", "compiler/targets", *FRONT_END],
    "api": ["core"],
}

# The core declares these for the layers above it to define: the ICD's table, and each back end's root devices.
HOOKS = {"nd_dispatch", "nd_cpu_device", "nd_vendor_devices"}

# The formatter starts a definition in the first column, and indents all that is inside it.
DEFINITION = r"^(?!static |typedef |extern )\w[^(=;{\n]*?\b(\w+)(?:\([^;{]*\{|(?:\[.*\])* =)"
NOT_CODE = r"""//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"""
USE = r"(?<!\.)(?<!->)\b((?:nd|ndrange)_\w+|cl[A-Z]\w+(?=\())"


def sources(folder):
    files = sorted(path for path in (ROOT / folder).rglob("*") if path.suffix in {".c", ".h", ".cpp"})
    assert files
    return files


def includes(folder):
    pattern = r'^#include ["<](.+?)[">]'
    return [(path, name) for path in sources(folder) for name in re.findall(pattern, path.read_text(), re.M)]


def layer_of(path):
    tops = [name for name, patterns in TOPS.items() if any(path.match(f"csrc/{each}") for each in patterns)]
    return tops[0] if tops else path.parent.relative_to(CSRC).as_posix()


@functools.cache
def dependencies():
    """Return each file that includes another or names what another defines, with that file and the name."""
    code = {path: re.sub(NOT_CODE, "", path.read_text()) for path in sources("csrc")}
    homes = {name: path for path in code if path.suffix != ".h" for name in re.findall(DEFINITION, code[path], re.M)}
    found = [(path, CSRC / name, name) for path, name in includes("csrc") if (CSRC / name).exists()]
    for path, text in code.items():
        bodies = "\n".join(re.findall(r"(?:^ |^#define| = ).*", text, re.M))
        found += [(path, homes[name], name) for name in set(re.findall(USE, bodies)) - HOOKS if name in homes]
    return found


def may_use(layer, path):
    below = {"base": [], "host": ["base"]}.get(layer, ["base", "host"])
    return any(each == layer_of(path) or path.match(f"csrc/{each}") for each in [layer, *below, *ALLOWED[layer]])


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_includes_and_calls_only_what_it_may(layer):
    used = [(user.name, home, name) for user, home, name in dependencies() if layer_of(user) == layer]
    assert [each for each in used if not may_use(layer, each[1])] == []


def test_the_layers_form_no_cycle():
    order = TopologicalSorter()
    for user, home, _ in dependencies():
        order.add(layer_of(user), *{layer_of(home)} - {layer_of(user)})
    assert set(order.static_order()) == set(ALLOWED)


def test_calls_are_seen_in_c_and_cpp_and_to_entry_points():
    seen = {(layer_of(user), layer_of(home), name) for user, home, name in dependencies()}
    assert ("devices/passthrough", "compiler/frontend", "nd_program_save") in seen
    assert ("compiler/llvm", "base", "nd_arena_try") in seen
    assert ("compiler/frontend (top)", "compiler/llvm", "nd_clang_compile") in seen
    assert ("api", "api", "clReleaseProgram") in seen


@pytest.mark.parametrize("folder", ["include", "python/ext"])
def test_clients_include_nothing_from_inside(folder):
    assert [(path, name) for path, name in includes(folder) if (CSRC / name).exists()] == []


def test_no_include_goes_up_a_folder():
    assert [each for folder in ("csrc", "include", "python/ext") for each in includes(folder) if ".." in each[1]] == []


def test_the_tuning_policy_includes_nothing_that_could_make_it_impure():
    pure = {"base/numbers.h", "compiler/tiers.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "stdlib.h", "string.h"}
    pure |= {f"devices/cpu/tuning/{name}.h" for name in ("constants", "contest", "policy")}
    assert {
        name for path, name in includes("csrc/devices/cpu/tuning") if path.stem in {"constants", "contest", "policy"}
    } <= pure


def test_every_folder_has_a_rule():
    assert {layer_of(path) for path in sources("csrc")} == set(ALLOWED)


@pytest.mark.parametrize(
    ("folder", "foreign"),
    [("csrc", "Python|numpy/"), ("csrc/compiler", r"CL/|ndrange\.h"), ("csrc/core", "llvm"), ("csrc/api", "llvm")],
)
def test_a_layer_keeps_clear_of_what_it_should_not_know(folder, foreign):
    assert [(path, name) for path, name in includes(folder) if re.match(foreign, name)] == []
