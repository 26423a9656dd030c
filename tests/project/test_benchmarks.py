"""The benchmark of whole programs scores only what ran on the right driver and gave the right results."""

import importlib
import json
import math
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def programs(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module("programs")


def test_a_job_runs_cold_and_warm_and_a_peer_that_cannot_be_loaded_scores_nothing(run_python, tmp_path):
    options = ["pyopencl_statistics", "--peer", "gone=/gone/libgone.so", "--rounds", "1", "--json", "figures.json"]
    run_python(arguments=[FOLDER / "programs.py", *options])
    figures = json.loads((tmp_path / "figures.json").read_text())
    for phase in "cold", "warm":
        first, ten = (figures[f"{phase}, {until}"]["pyopencl_statistics"] for until in ("first result", "ten runs"))
        assert 0 < first["ndrange"] < ten["ndrange"] < ten["gone"] == math.inf


def test_a_driver_whose_last_result_is_wrong_scores_nothing(programs, monkeypatch):
    def measure(name, library):
        return programs.Outcome([1.0] * 4, [[np.ones(3)], [np.full(3, float(library))]])

    monkeypatch.setattr(programs, "measure", measure)
    outcomes = programs.compete("pyopencl_statistics", {"a": "1", "b": "1.0001", "ndrange": "1.1"})
    assert programs.best_times([outcomes], 0) == {"a": 1, "b": 1, "ndrange": math.inf}
