"""Code is compiled beside the launches, and a later program or process goes on from what was learnt."""

import os
import re
import textwrap

import pytest

PRELUDE = """
import os
SOURCE = "kernel void k(global float *x, int n) { int i = get_global_id(0); while (n--) x[i] = x[i] / 2 + 1; }"
log = open("log", "w+")
os.dup2(log.fileno(), 2)
def told():
    return open("log").read()
def launch(kernel, size=64):
    x = np.zeros(size, np.float32)
    kernel(x, 100, global_size=size)
    assert (x == 2).all()
def launch_until(text, kernel):
    while text not in told():
        launch(kernel or nd.kernel(SOURCE))
"""


@pytest.fixture
def told(run_python, tmp_path):
    """Runs code in a new process with the test's cache, and gives each compilation, such as "quick:0 made"."""

    def run(code):
        environment = os.environ | {"NDRANGE_CACHE": str(tmp_path / "cache"), "NDRANGE_DUMP": "tuning"}
        run_python(PRELUDE + textwrap.dedent(code), env=environment)
        return re.findall(r"^k: ((?:quick|tuned):\d+ \w+)", (tmp_path / "log").read_text(), re.MULTILINE)

    return run


def test_a_second_process_starts_in_tuned_code(told):
    assert told("launch_until('plan ', nd.kernel(SOURCE))")[:2] == ["quick:0 made", "tuned:0 made"]
    (only,) = told("launch(nd.kernel(SOURCE))")
    assert re.fullmatch(r"tuned:\d+ recalled", only)


def test_a_program_that_is_rebuilt_for_each_launch_is_compiled_once_and_gets_tuned(told):
    assert told("launch_until('tuned:0', None)")[:2] == ["quick:0 made", "tuned:0 made"]


def test_a_first_launch_in_tuned_code_leaves_code_for_other_sizes(told):
    made = told("""
        k = nd.kernel(SOURCE)
        launch(k, 1 << 20)
        while "quick" not in told():
            pass
        launch(k, 3)""")
    assert sorted(made) == ["quick:0 made", "tuned:0 made"]


def test_programs_of_one_source_keep_their_own_variables(told):
    told("""
        source = "global int count; kernel void k(global int *x) { *x = ++count; }"
        x = np.zeros(1, np.int32)
        for _ in range(3):
            nd.kernel(source)(x, global_size=1)
            assert x[0] == 1""")


@pytest.mark.parametrize("launches", [1, 30, 300])
def test_fork_exit_and_release_may_come_in_the_middle_of_a_compilation(told, launches):
    assert "tuned:0 made" in told(f"""
        for salt in range(40):  # which is more than are kept after their release
            k = nd.kernel(SOURCE + f"// {{salt}}")
            for _ in range({launches}):
                launch(k, 1 << 12 if salt % 8 == 7 else 1)
        if not (child := os.fork()):
            launch_until("plan ", k)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        launch(nd.kernel(SOURCE + "// last"), 1 << 20)""")
