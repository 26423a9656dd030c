"""How many cores the CPU device counts, and where its threads run."""

import ctypes
import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMPILE = [*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", "-D_GNU_SOURCE"]
CORES = sorted(os.sched_getaffinity(0))
NO_QUOTA = 2**63 - 1

UNIFIED = "30 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
SPLIT = """31 1 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset
32 1 0:28 {} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct
33 1 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
"""


def split_quota(group, quota):
    return {f"{group}/cpu.cfs_quota_us": quota, f"{group}/cpu.cfs_period_us": 100000}


@pytest.fixture(scope="module")
def cgroup_cores(tmp_path_factory):
    library = tmp_path_factory.mktemp("cgroups") / "cgroups.so"
    subprocess.run([*COMPILE, "-I", ROOT / "csrc", ROOT / "csrc/host/cgroups.c", "-o", library], check=True)
    function = ctypes.CDLL(library).nd_cgroup_cores
    function.restype = ctypes.c_long
    return function


@pytest.mark.parametrize(
    ("groups", "mounts", "files", "cores"),
    [
        ("0::/", UNIFIED, {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", UNIFIED, {"a/b/cpu.max": "max 100000"}, NO_QUOTA),
        ("0::/a/b", UNIFIED, {"a/b/cpu.max": "300000 100000", "a/c/cpu.max": "1000 100000"}, 3),
        ("0::/a/b/c", UNIFIED, {"a/b/c/cpu.max": "800000 100000", "a/cpu.max": "200000 50000"}, 4),
        ("0::/a:b c", UNIFIED.replace("/cgroup ", r"/cgroup/x\040y "), {"x y/a:b c/cpu.max": "1000 100000"}, 1),
        ("0::/../other", UNIFIED, {"cpu.max": "100000 100000"}, NO_QUOTA),
        (
            "3:cpuset:/x\n2:cpu,cpuacct:/slurm/job\n0::/",
            SPLIT.format("/"),
            split_quota("cpu,cpuacct/slurm/job", -1)
            | split_quota("cpu,cpuacct/slurm", 500000)
            | split_quota("cpu,cpuacct/x", 100000)
            | split_quota("cpuset/slurm", 100000),
            5,
        ),
        ("2:cpu,cpuacct:/docker/1f", SPLIT.format("/docker/1f"), split_quota("cpu,cpuacct", 250000), 3),
        ("2:cpu,cpuacct:/docker/1f/in", SPLIT.format("/docker/1f"), split_quota("cpu,cpuacct/in", 200000), 2),
        ("2:cpu,cpuacct:/docker/1f0", SPLIT.format("/docker/1f"), split_quota("cpu,cpuacct", 100000), NO_QUOTA),
        ("nonsense\n0::/", "more nonsense\n - cgroup2", {}, NO_QUOTA),
    ],
)
def test_the_tightest_quota_above_the_process_counts(cgroup_cores, tmp_path, groups, mounts, files, cores):
    tree = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (tree | {"proc/self/cgroup": groups, "proc/self/mountinfo": mounts}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cgroup_cores(bytes(tmp_path)) == cores


def test_there_is_no_quota_without_proc(cgroup_cores, tmp_path):
    assert cgroup_cores(bytes(tmp_path)) == NO_QUOTA


@pytest.fixture(scope="module")
def other_openmp(tmp_path_factory):
    """A statement that loads a library with the compiler's own libgomp."""
    library = tmp_path_factory.mktemp("openmp") / "other.so"
    source = b"int omp_get_num_procs(void); int count(void) { return omp_get_num_procs(); }"
    subprocess.run([*COMPILE, "-fopenmp", "-xc", "-", "-o", library], input=source, check=True)
    return f"ctypes.CDLL({str(library)!r})"


@pytest.fixture
def threads(run_python):
    """The compute units, the caller's mask and those of our threads, after a long launch in a new process."""

    def run(before="", after="", **variables):
        code = f"""
import ctypes, os, time, numpy as np
{before}
others = set(os.listdir("/proc/self/task"))
import ndrange as nd
units = nd.device("cpu").max_compute_units
{after}
kernel = nd.kernel("kernel void k(global float *x) {{ x[get_global_id(0)] = tgamma(x[get_global_id(0)]); }}")
for _ in range(3):
    kernel(np.ones(1 << 20, np.float32), global_size=1 << 20)
while len(ours := set(os.listdir("/proc/self/task")) - others) < units - 1:
    time.sleep(0.001)
print(units, sorted(os.sched_getaffinity(0)), {{tuple(sorted(os.sched_getaffinity(int(id)))) for id in ours}}, sep=";")
"""
        inherited = {name: value for name, value in os.environ.items() if "OMP_" not in name}
        result = run_python(arguments=["-c", code], env=inherited | {"NDRANGE_VENDORS": "0"} | variables)
        assert result.stderr == ""
        return result.stdout.strip().split(";")

    return run


BINDINGS = [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}, {"GOMP_CPU_AFFINITY": str(CORES[0])}]
LIMITS = {"OMP_DYNAMIC": "true", "OMP_THREAD_LIMIT": "1", "OMP_STACKSIZE": "100000G", "OMP_MAX_ACTIVE_LEVELS": "0"}
NOISE = {"OMP_DISPLAY_ENV": "verbose", "OMP_DISPLAY_AFFINITY": "true", "OMP_SCHEDULE": "?", "GOMP_DEBUG": "1"}


@pytest.mark.parametrize("variables", [*BINDINGS, LIMITS, NOISE], ids=lambda variables: next(iter(variables)))
def test_openmp_variables_change_nothing(threads, variables):
    assert threads(**variables) == threads()


def test_omp_num_threads_limits_the_team(threads):
    assert threads(OMP_NUM_THREADS="1")[:2] == ["1", str(CORES)]


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("variables", BINDINGS, ids=lambda variables: next(iter(variables)))
def test_another_runtime_binds_only_the_caller(threads, other_openmp, variables, when):
    units, _, masks = threads()
    assert threads(**{when: other_openmp}, **variables) == [units, str(CORES[:1]), masks]


def test_a_mask_from_before_the_binding_is_kept(threads, other_openmp):
    narrowed = f"os.sched_setaffinity(0, {CORES[-1:]}); {other_openmp}"
    assert threads(narrowed, OMP_PROC_BIND="true")[:2] == ["1", str(CORES[-1:])]
