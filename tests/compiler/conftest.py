import fcntl
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def nd_opt_program():
    """nd-opt is not installed, so it is made in the folder that last built the library."""
    folder = max(ROOT.glob("build/*/libndrange.so"), key=lambda path: path.stat().st_mtime).parent
    with open(folder / "CMakeCache.txt") as settings:
        fcntl.flock(settings, fcntl.LOCK_EX)
        cmake = re.search(r"^CMAKE_COMMAND:INTERNAL=(.*)", settings.read(), re.MULTILINE)[1]
        subprocess.run([cmake, "--build", folder, "--target", "nd-opt"], check=True)
    return folder / "nd-opt"


@pytest.fixture
def nd_opt(nd_opt_program, tmp_path):
    """Runs nd-opt on OpenCL C, text IR or both. Gives its output, or under `fails` its complaint."""

    def run(*arguments, source=None, ir=None, fails=False, **environment):
        files = {tmp_path / name: text for name, text in {"k.cl": source, "k.ll": ir}.items() if text}
        for path, text in files.items():
            path.write_text(text)
        environment = os.environ | {"NDRANGE_VERIFY": "1"} | environment
        result = subprocess.run([nd_opt_program, *arguments, *files], capture_output=True, text=True, env=environment)
        assert result.returncode == int(fails), result.stderr
        return result.stderr if fails else result.stdout

    return run
