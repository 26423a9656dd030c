"""What earlier releases wrote still opens, in a new process and with the headers of its sources long gone."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "stored"
FILES = sorted(FOLDER.glob("[0-9]*/*"))


def test_the_first_release_left_both_kinds_of_file():
    assert {path.suffix for path in FILES if path.parent.name == "0.1.0"} == {".pickle", ".bin"}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_file_opens_and_computes_the_same(run_python, icd_environment, path):
    run_python(arguments=[FOLDER / "samples.py", path], env=icd_environment)
