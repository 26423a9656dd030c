"""A build that the cache has seen parses nothing, and yet gives all that parsing would."""

import gc
import warnings

import numpy as np
import pytest

import ndrange as nd

INCLUDER = """
#include "value.h"
kernel void k(global int *x) { *x = VALUE; }"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    gc.collect()  # An earlier test's program may write to the cache when it goes.
    monkeypatch.setenv("NDRANGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


def entries(cache):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in cache.iterdir()}


def result_of(kernel):
    x = np.zeros(1, np.int32)
    kernel(x, global_size=1)
    return x[0]


def test_a_second_build_describes_the_same_program_and_writes_nothing(cache, tmp_path):
    (tmp_path / "node.h").write_text("typedef struct node { global struct node *next; float2 at[3]; } node;")
    source = """
    #include "node.h"
    typedef struct { int key; float4 value; } pair;
    kernel void k(global node *nodes, global const pair *from, global pair *to) { *to = *from; }"""
    first = nd.kernel(source)
    written = entries(cache)
    second = nd.kernel(source)
    assert written
    assert entries(cache) == written
    assert repr(second.parameters) == repr(first.parameters)


def test_a_changed_new_or_shadowing_file_is_noticed(tmp_path):
    for name in ("near", "far"):
        (tmp_path / name).mkdir()
    for folder, value in [("far", 1), ("far", 2), ("near", 3), ("near", 4)]:
        (tmp_path / folder / "value.h").write_text(f"#define VALUE {value}")
        assert [result_of(nd.kernel(INCLUDER, options="-I near -I far")) for _ in range(2)] == [value, value]
    (tmp_path / "near" / "value.h").unlink()
    assert result_of(nd.kernel(INCLUDER, options="-I near -I far")) == 2
    (tmp_path / "far" / "value.h").unlink()
    with pytest.raises(nd.BuildError, match="file not found"):
        nd.kernel(INCLUDER, options="-I near -I far")


def test_a_file_that_is_only_asked_about_is_noticed(tmp_path):
    source = """
    #if __has_include("extra.h")
    kernel void k(global int *x) { *x = 1; }
    #else
    kernel void k(global int *x) { *x = 2; }
    #endif"""
    assert result_of(nd.kernel(source)) == 2
    (tmp_path / "extra.h").touch()
    assert result_of(nd.kernel(source)) == 1


def test_the_working_directory_is_noticed(tmp_path, monkeypatch):
    for value in (1, 2):
        (tmp_path / str(value)).mkdir()
        monkeypatch.chdir(tmp_path / str(value))
        (tmp_path / str(value) / "value.h").write_text(f"#define VALUE {value}")
        assert result_of(nd.kernel(INCLUDER)) == value


def test_warnings_are_given_again():
    logs = []
    for _ in range(2):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            logs.append(nd.Program("#warning beware\nkernel void k(global int *x) { *x = 1; }").log)
    assert "beware" in logs[0]
    assert logs[0] == logs[1]


def test_each_program_has_variables_and_addresses_of_its_own():
    source = """
    int counts[3] = {0, 10};
    global int *constant middle = &counts[1];
    constant long address = (long)&counts[2];
    kernel void k(global int *x) { *x = ++*middle + 100 * (address == (long)&counts[2]); }"""
    kernels = [nd.kernel(source) for _ in range(3)]
    assert [result_of(kernel) for kernel in kernels * 2] == [111] * 3 + [112] * 3


def test_a_failed_build_is_not_kept(cache):
    for _ in range(2):
        with pytest.raises(nd.BuildError, match="undefined function 'f'"):
            nd.kernel("void f(void); kernel void k() { f(); }")
    assert not cache.exists()
