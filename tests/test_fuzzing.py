"""A few random kernels. `python -m tests.fuzzing` runs any number, also against other drivers."""

from contextlib import closing

import pytest
from fuzzing.checking import Checker, ways_for
from fuzzing.kernels import generate


@pytest.fixture(scope="module")
def checker():
    with closing(Checker()) as each:
        yield each


@pytest.mark.parametrize("seed", range(8))
def test_all_tiers_give_the_same_bits(checker, seed):
    case = generate(seed)
    assert checker.problems(case, ways_for(case)) == {}, str(case)


@pytest.mark.parametrize("seed", range(4))
def test_all_tiers_stop_and_report_the_same_bad_access(checker, seed):
    case = generate(seed, is_wild=True)
    assert checker.problems(case, ways_for(case)) == {}, str(case)
