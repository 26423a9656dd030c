"""Programs, kernels and ufuncs in other processes."""

import gc
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndrange as nd
from ndrange import _build

SOFTPLUS = "float softplus(float x) { return log1p(exp(x)); }"


def test_everything_works_in_another_process(run_python, tmp_path):
    program = nd.Program(
        "typedef struct { int a; } S;\nkernel void add(global S *x, global const int *y) { x->a += N + y[5]; }",
        defines={"N": 3},
        bounds="zero",
    )
    plus = nd.ufunc("int plus(int a, int b) { return a + b + N; }", identity=-2, defines={"N": 2})
    things = program, program.add, plus, np.add, nd.to_device(np.int32([4, 5]))
    (tmp_path / "things").write_bytes(pickle.dumps(things))
    run_python("""
        import pickle
        program, add, plus, numpys, buffer = pickle.load(open("things", "rb"))
        x = np.zeros(1, program.dtype("S"))
        program.add(x, buffer, global_size=1)
        add(x, buffer, global_size=1)
        assert x["a"] == 6 and "x->a += N" in add.program.source
        assert type(plus) is np.ufunc and plus.identity == -2 and plus.reduce(buffer.get()) == 11
        assert numpys is np.add
    """)


def test_a_pickle_brings_its_headers_as_they_were(tmp_path, monkeypatch):
    folder = tmp_path / 'my "kernels"'
    files = {
        "main/k.cl": '#include <a.h>\n#include "deep/b.h"\n#include "d.h"\n#include <ndrange/random.h>\n'
        "kernel void k(global uint *x) { x[0] = A + B + C + D; x[1] = nd_random_bits(0, 0, 0).x; }",
        "other/a.h": "#define A 1",
        "main/deep/b.h": '#include "../../c.h"\n#define B 20',
        "c.h": '#pragma once\n#include "c.h"\n#define C 300',
        "here/d.h": "#define D 4000",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.chdir(folder / "here")
    program = nd.Program.from_file(folder / "main/k.cl", options="-I../other")
    (folder / "other/a.h").write_text("#define A 9")
    saved = pickle.dumps(program.k)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(folder / "main")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    kernel, x = pickle.loads(saved), np.zeros(2, np.uint32)
    kernel(x, global_size=1)
    assert x.tolist() == [4321, 0x6627E8D5]
    assert pickle.dumps(kernel) == saved
    assert len(list(Path().glob("ndrange-*"))) == 1
    del kernel
    _build._build_once.cache_clear()
    gc.collect()
    assert list(Path().glob("ndrange-*")) == []


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        ("#define NAME(x) #x\n#include NAME(a.h)", "a"),
        ('#/* a comment */include/**/"a.h"', "a"),
        ('#include \\\n"a.h"', "a"),
        ('%:include "a.h"', "a"),
        ('// #include "a.h"\n/*\n#include "b.h"\n*/', ""),
        ('constant char text[] = "#include <a.h>";', ""),
        # Another device may take these branches.
        ("#ifndef __NDRANGE__\n#include <b.h>\n#include <absent.h>\n#include\n#endif", "abc"),
        ('#define NAME "c.h"\n#include NAME', "ac"),
    ],
)
def test_a_pickle_holds_the_headers_that_a_compiler_may_read(tmp_path, monkeypatch, lines, names):
    files = {"a": "", "b": '#include "c.h"', "c": '#if 0\n#include "none/../a.h"\n#include "./c.h"\n#endif'}
    for name, text in files.items():
        (tmp_path / f"{name}.h").write_text(f"{text}\n// the text of {name}")
    monkeypatch.chdir(tmp_path)
    saved = pickle.dumps(nd.kernel(lines + "\nkernel void k() {}"))
    assert "".join(name for name in files if f"the text of {name}".encode() in saved) == names


def test_a_skipped_header_counts_towards_no_limit(tmp_path):
    with open(tmp_path / "vast.h", "wb") as file:
        file.truncate(17 << 20)
    kernel = nd.kernel('#if 0\n#include "vast.h"\n#endif\nkernel void k() {}', options=["-I", tmp_path])
    assert len(pickle.dumps(kernel)) < 1000


def test_format_1_stays_readable_and_a_later_one_is_refused():
    saved = (
        b"cndrange._program\nKernel\n(cndrange._build\n_rebuild\n(I1\nVkernel void k(global int *x) { *x = N; }\n"
        b"V-D N=7\nV<source>\nVcpu\n(t(ttRVk\ntR."
    )
    x = np.zeros(1, np.int32)
    pickle.loads(saved)(x, global_size=1)
    assert x == 7
    with pytest.raises(ValueError, match="has format 2, but this ndrange reads format 1"):
        pickle.loads(saved.replace(b"I1\n", b"I2\n"))


@pytest.mark.parametrize("device", nd.devices()[1:], ids=lambda device: device.name)
def test_a_source_for_another_device_alone(device, tmp_path):
    source = "#ifdef __NDRANGE__\n#error\n#endif\n#include <n.h>\nkernel void k(global int *x) { *x = N; }"
    (tmp_path / "n.h").write_text("#define N 5")
    saved, x = pickle.dumps(nd.kernel(source, device=device, options=["-I", tmp_path])), np.zeros(1, np.int32)
    (tmp_path / "n.h").unlink()
    pickle.loads(saved)(x, global_size=1, device=device)
    assert x == 5


def test_loading_again_does_not_compile_again(saxpy):
    saved = pickle.dumps(saxpy)
    assert pickle.loads(saved)._build is pickle.loads(saved)._build


def test_importing_ndrange_imports_nothing_optional(run_python):
    run_python("import sys; assert not {'dask', 'IPython', 'matplotlib'} & set(sys.modules)")


def test_dask_on_worker_processes(tmp_path, monkeypatch):
    import dask.array as da
    from dask.distributed import Client

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    softplus, other = nd.ufunc(SOFTPLUS), nd.ufunc(SOFTPLUS.replace("log1p", "-log1p"))
    smooth = nd.kernel("""
    kernel void smooth(global const float *x, global float *y) {
        int i = get_global_id(0), n = get_global_size(0);
        y[i] = x[max(i - 1, 0)] + x[i] + x[min(i + 1, n - 1)];
    }""")

    def smoothed(block):
        out = np.empty_like(block)
        smooth(block, out, global_size=block.size)
        return out

    x = np.random.default_rng(0).normal(size=40_000).astype(np.float32)
    blocks = da.from_array(x, 7000)
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, **local) as client:
        assert_array_equal(blocks.map_blocks(softplus).compute(), softplus(x))
        assert_array_equal((softplus(blocks) + other(blocks)).compute(), 0)  # the same name, but not the same task
        assert_array_equal(blocks.map_overlap(smoothed, depth=1, boundary="none").compute(), smoothed(x))
        assert list(client.run(lambda: nd.device().max_compute_units).values()) == [1, 1]
        with pytest.raises(nd.KernelError, match=r"reads x\[") as caught:
            client.submit(smooth, x[:3], x[:4].copy(), global_size=4).result()
        assert caught.value.line == 4


def test_every_kind_of_argument_pickles():
    pixels = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    arguments = (
        nd.Local(5),
        nd.Sampler(normalized=True, addressing="repeat", filter="linear"),
        nd.Image(pixels, channels=1, normalized=True, layered=True),
    )
    copies = pickle.loads(pickle.dumps(arguments))
    assert repr(copies) == repr(arguments)
    assert copies[2].normalized
    assert copies[2].get().tolist() == pixels.tolist()
