"""The disk cache saves compilations, and whatever is wrong with it is only a miss."""

import gc
import os
import random
import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndrange as nd

# The variable keeps a second program from simply sharing the code of the first.
SOURCE = "global int own; kernel void k(global int *x) { x[get_global_id(0)] = VALUE; }"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    gc.collect()  # An earlier test's program may write to the cache when it goes.
    folder = tmp_path / "new folder" / "cache"
    monkeypatch.setenv("NDRANGE_CACHE", str(folder))
    monkeypatch.delenv("NDRANGE_VERIFY", raising=False)
    monkeypatch.setenv("NDRANGE_TIER", "quick")  # Otherwise what is written depends on how long a launch takes.
    return folder


def run(source=SOURCE, size=20, **options):
    x = np.zeros(20, np.int32)
    nd.kernel(source, **options)(x, global_size=size)
    return x


def entries(cache):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in cache.iterdir()}


def test_a_second_build_writes_nothing(cache):
    assert_array_equal(run(defines={"VALUE": 3}), 3)
    first = entries(cache)
    assert len(first) >= 2  # the program and its code
    assert_array_equal(run(defines={"VALUE": 3}), 3)
    assert entries(cache) == first


def test_options_and_included_files_are_part_of_the_key(cache, tmp_path):
    for value in (1, 2):
        assert_array_equal(run(defines={"VALUE": value}), value)
        (tmp_path / "table.h").write_text(
            f"constant int table[] = {{{value}, {value}}};\n#define VALUE table[x[0] > 9]\n"
        )
        assert_array_equal(run('#include "table.h"\n' + SOURCE, options=f'-I "{tmp_path}"'), value)


def test_cached_code_still_names_its_faults(cache):
    for _ in range(2):
        with pytest.raises(nd.KernelError, match=r"line 1: work-item 20 writes x\[20\], but x has 20 elements"):
            run(size=21, defines={"VALUE": 1})


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "grown"])
def test_a_damaged_entry_is_a_miss(cache, damage):
    run(defines={"VALUE": 5})
    wholes = {entry: entry.read_bytes() for entry in cache.iterdir()}
    for entry, whole in wholes.items():
        middle = len(whole) // 2
        damaged = {
            "empty": b"",
            "cut": whole[:middle],
            "flipped": whole[:middle] + bytes(b ^ 1 for b in whole[middle:]),
            "grown": whole + b"x",
        }
        entry.write_bytes(damaged[damage])
    assert_array_equal(run(defines={"VALUE": 5}), 5)
    assert all(len(entry.read_bytes()) == len(whole) for entry, whole in wholes.items())


@pytest.mark.parametrize("setting", ["off", "", "file/cache"])
def test_an_absent_or_unwritable_cache_is_a_miss(tmp_path, monkeypatch, setting):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    monkeypatch.setenv("NDRANGE_CACHE", setting)
    assert_array_equal(run(defines={"VALUE": 6}), 6)
    assert os.listdir(tmp_path) == ["file"]


BUILDER = f"""
import sys, numpy as np, ndrange as nd
print(flush=True)
for value in range(int(sys.argv[1])):
    x = np.zeros(20, np.int32)
    nd.kernel({SOURCE!r}, defines={{"VALUE": value}})(x, global_size=20)
    assert (x == value).all()
"""


def test_processes_share_a_cache_while_some_are_killed(cache):
    def start(count):
        return subprocess.Popen([sys.executable, "-c", BUILDER, str(count)], stdout=subprocess.PIPE)

    with start(30) as first, start(30) as second:
        for _ in range(2):
            with start(10**6) as victim, start(10**6) as other:
                victim.stdout.readline()
                time.sleep(random.uniform(0.02, 0.1))
                victim.kill()
                other.kill()
    assert first.returncode == second.returncode == 0
    with start(40) as last:
        last.communicate()
    assert last.returncode == 0
