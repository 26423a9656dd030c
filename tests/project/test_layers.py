"""Dependencies between the folders of C code run one way."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = {path.name for path in (ROOT / "csrc").iterdir()}

# What each folder may include from csrc/, besides itself.
ALLOWED = {
    "include": [],
    "python/ext": [],
    "csrc/base": [],
    "csrc/host": ["base/"],
    "csrc/compiler": ["base/", "host/"],
    "csrc/core": ["base/", "host/"],
    "csrc/api": ["base/", "host/", "core/"],
    "csrc/devices/passthrough": ["base/", "host/", "core/"],
    "csrc/devices/cpu": ["base/", "host/", "core/", "compiler/"],
    "csrc/devices/cpu/run": ["base/", "host/", "compiler/"],
    "csrc/devices/cpu/tuning": ["base/", "host/", "core/lock.h", "compiler/", "devices/cpu/run/team.h"],
    "csrc/devices/cpu/watch": ["base/", "compiler/", "devices/cpu/run/"],
}


def includes(folder):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in {".c", ".h", ".cpp"}]
    assert files
    return [(path, name) for path in files for name in re.findall(r'^#include ["<](.+?)[">]', path.read_text(), re.M)]


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_layer_includes_only_those_below_it(folder):
    allowed = (*ALLOWED[folder], folder.removeprefix("csrc/") + "/")
    ours = [(path, name) for path, name in includes(folder) if name.split("/")[0] in LAYERS | {".."}]
    assert [(path, name) for path, name in ours if not name.startswith(allowed)] == []


def test_the_tuning_policy_includes_nothing_that_could_make_it_impure():
    pure = {"base/numbers.h", "compiler/tiers.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "stdlib.h"}
    pure |= {f"devices/cpu/tuning/{name}.h" for name in ("constants", "contest", "policy")}
    assert {name for path, name in includes("csrc/devices/cpu/tuning") if path.stem != "variants"} <= pure


def test_every_folder_has_a_rule():
    ruled = [ROOT / folder for folder in ALLOWED]
    assert [path for path in (ROOT / "csrc").rglob("*.c") if not any(map(path.is_relative_to, ruled))] == []


@pytest.mark.parametrize(
    ("folder", "foreign"),
    [("csrc", "Python|numpy/"), ("csrc/compiler", r"CL/|ndrange\.h"), ("csrc/core", "llvm"), ("csrc/api", "llvm")],
)
def test_a_layer_keeps_clear_of_what_it_should_not_know(folder, foreign):
    assert [(path, name) for path, name in includes(folder) if re.match(foreign, name)] == []
