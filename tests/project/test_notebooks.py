"""The magics and the course, in a real Jupyter kernel."""

import json
import re
import sys
import time

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from tests.project.test_manual import ROOT, blocks

LESSONS = sorted(ROOT.glob("notebooks/*.ipynb"))
PATIENCE_S = 100
FORGET = """
get_ipython().extension_manager.loaded.discard("ndrange")
[get_ipython().magics_manager.magics["cell"].pop(name, None) for name in ("opencl", "cuda")]
%reset -f
__spec__ = None  # multiprocessing needs it
"""


class Session:
    def __init__(self, manager):
        self.manager, self.client = manager, manager.client()

    def run(self, code, error=None, on_output=lambda: None):
        """Return all that a cell shows, which must end in the named exception or in none."""
        shown = []

        def collect(message):
            content = message["content"]
            parts = [content.get("text", ""), *content.get("traceback", []), *content.get("data", {}).values()]
            shown.extend(parts)
            if any(parts):
                on_output()

        reply = self.client.execute_interactive(code, output_hook=collect, stop_on_error=False, timeout=PATIENCE_S)
        text = "\n".join(filter(None, map(str, shown)))
        assert reply["content"].get("ename") == error, text
        return text


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One kernel serves every test, since starting it and importing Matplotlib take longer than a lesson."""
    folder = tmp_path_factory.mktemp("jupyter")
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    environment = {"IPYTHONDIR": str(folder), "DASK_TEMPORARY_DIRECTORY": str(folder)}
    (folder / "tested").mkdir()
    (folder / "tested/kernel.json").write_text(json.dumps({"argv": command, "env": environment}))
    manager = KernelManager(
        kernel_name="tested",
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[str(folder)]),
        connection_file=str(folder / "connection.json"),
    )
    manager.start_kernel(cwd=str(folder))
    session = Session(manager)
    try:
        session.client.start_channels()
        session.client.wait_for_ready(PATIENCE_S)
        yield session
    finally:
        session.client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def fresh(running):
    running.run(FORGET)
    return running


@pytest.fixture
def jupyter(fresh):
    fresh.run("%load_ext ndrange\nimport numpy as np, ndrange as nd\nx = np.zeros(4, np.int32)")
    return fresh


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_runs_and_its_solution_passes_its_check(fresh, path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    shown = [fresh.run(cell.source) for cell in code]
    assert "Not yet" in shown[-1]
    assert not re.search(r"Warning|warning:", "".join(shown))

    (solution,) = re.findall(r"```\w+\n(.*?)\n```", notebook.cells[-1].source, re.DOTALL)
    (exercise,) = [number for number, cell in enumerate(code) if "change this" in cell.source]
    for cell in code[exercise:]:
        verdict = fresh.run(re.sub(r".*change this", lambda _: solution, cell.source))
    assert "Right!" in verdict
    assert path.name in path.with_name("README.md").read_text()


def test_a_cell_defines_and_replaces_its_kernels(jupyter):
    cell = "%%opencl -D N={n} -nd-bounds=zero\nkernel void a(global int *x) { x[0] = N + x[9]; }\nkernel void b() {}"
    for n in 3, 5:
        jupyter.run(f"n = {n}")
        assert jupyter.run(cell) == ""
        assert jupyter.run("a(x, global_size=1); print(x[0], b.name)").strip() == f"{n} b"
    assert "defines no kernel" in jupyter.run("%%opencl\nint helper(void) { return 1; }")


def test_the_manuals_cell(jupyter):
    (cell,) = blocks(ROOT / "docs/notebooks.md", "opencl")
    jupyter.run("factor, y = 3, np.ones(2, np.float32)")
    jupyter.run(cell)
    assert jupyter.run("scale(y, global_size=2); print(y)").strip() == "[3. 3.]"


def test_cuda_cells_and_their_templates(jupyter):
    jupyter.run("""%%cuda
// template <int N> __global__ void x() {}
template <typename T> __device__ T same(T value) { return value; }
__global__ void plain(int *x) { x[threadIdx.x] = same(1); }
template <typename T, int N, bool B>
__global__ void __launch_bounds__(32) add(T *x) { x[threadIdx.x] += N + B; }""")
    launches = 'plain(x, grid=1, block=3); add["int", 5, True](x, grid=1, block=2); print(x)'
    assert jupyter.run(launches).strip() == "[7 7 1 0]"
    assert "add is a template" in jupyter.run("add(x, grid=1, block=1)", "TypeError")
    assert "line 4" in jupyter.run("plain(x, grid=1, block=5)", "KernelError")
    jupyter.run("""%%cuda
#define KERNEL(name) template <typename T> __global__ void name(T *x)
KERNEL(by_macro) { *x = 1; }
template <int N = int{2}> __attribute__((noinline)) __global__ void with_braces(int *x) { x[1] = N; }
#if 0
template <int N> __global__ void x() {}
#endif
__device__ const char *text = "template <int N> __global__ void x()";""")
    launches = 'by_macro["int"](x, grid=1, block=1); with_braces[3](x, grid=1, block=1); print(x[:2])'
    assert jupyter.run(launches).strip() == "[1 3]"


def test_messages_use_the_cells_line_numbers(jupyter):
    failure = jupyter.run("%%opencl\nkernel void k() {\n    oops;\n}", "BuildError")
    assert failure.startswith("BuildError: <cell>:3:5: error: use of undeclared identifier 'oops'")
    assert "<cell>:2:" in jupyter.run("%%opencl\nkernel void k(global int *x) { x[0] == 1;\n    x[4] = 1;\n}")
    assert "k, line 3: work-item 0 writes x[4]" in jupyter.run("k(x, global_size=1)", "KernelError")
    assert "%%cuda" in jupyter.run("%%opencl\n__global__ void k() {}", "BuildError")
    assert "-bad" in jupyter.run("%%opencl -bad\nkernel void k() {}", "BuildError")


def test_objects_show_themselves_with_their_text_escaped(jupyter):
    jupyter.run("%%opencl\nkernel void k(global int *x) {} // <script>")
    for shown in jupyter.run("k"), jupyter.run("k.program"):
        assert "2</span>  kernel void k(global int *x) {} // &lt;script&gt;" in shown
    assert "local_mem_size</th>" in jupyter.run("nd.device()")
    event = jupyter.run("event = k(x, global_size=1, queue=nd.Queue()); event.wait(); event")
    assert re.fullmatch(r"<ndrange.Event k: complete in \d+\.\d{3} ms>", event)


def test_the_kernel_survives_faults_and_an_interrupt(jupyter):
    jupyter.run(r"""%%opencl
kernel void wild(global int *x, long i) { printf("before\n"); x[i] = 1; }
kernel void forged(ulong address) { *(global int *)address = 1; }
kernel void split() { if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE);
                      else barrier(CLK_LOCAL_MEM_FENCE); }
kernel void divide(global int *x) { x[1] = 1 / x[2]; }
kernel void forever(volatile global int *x) { while (!x[3]) {} }""")
    assert jupyter.run("wild(x, 1 << 40, global_size=1)", "KernelError").startswith("before\n")
    jupyter.run("wild(None, 0, global_size=1)", "KernelError")
    jupyter.run("forged(4096, global_size=1)", "KernelError")
    assert "barrier" in jupyter.run("split(global_size=2, local_size=2)", "KernelError")
    assert "RuntimeWarning" in jupyter.run("divide(x, global_size=1)")

    def interrupt_once():
        if pending:
            time.sleep(0.3)
            pending.pop()()

    for launch in "forever(x, global_size=4096)", "forever(x, global_size=4096, queue=nd.Queue()).wait()":
        pending = [jupyter.manager.interrupt_kernel]
        jupyter.run(f"print('starting', flush=True); {launch}", "KeyboardInterrupt", interrupt_once)
    assert jupyter.run("wild(x, 0, global_size=1); print(x[0], x[3])").split() == ["before", "1", "0"]
