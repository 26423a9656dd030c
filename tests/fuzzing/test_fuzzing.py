"""A few dozen random kernels, against GCC's answers. `python -m tests.fuzzing` runs any number."""

from contextlib import closing

import pytest

from tests.fuzzing.case import Statement
from tests.fuzzing.checking import ORACLE, Checker, ways_for
from tests.fuzzing.kernels import generate


@pytest.fixture(scope="module")
def checker():
    with closing(Checker()) as each:
        yield each


@pytest.mark.parametrize("seed", range(48))
def test_every_tier_gives_the_bits_that_gcc_does(checker, seed):
    case = generate(seed)
    assert checker.problems(case, ways_for(case, is_brief=seed >= 8)) == {}, str(case)


@pytest.mark.parametrize("seed", range(4))
def test_all_tiers_stop_and_report_the_same_bad_access(checker, seed):
    case = generate(seed, is_wild=True)
    assert checker.problems(case, ways_for(case)) == {}, str(case)


def test_a_wrong_answer_is_found_and_reduced(checker):
    case = generate(0)
    fault = Statement("#ifdef __NDRANGE__\nh += g == 0;\n#endif")
    case.kernel.body.insert(-1, fault)
    problem = checker.problems(case, [ORACLE])[ORACLE]
    assert problem.startswith("Mismatch: sums[0]")
    checker.reduce(case, ORACLE, problem)
    assert [each for each in case.kernel.body if not each.needed] == [fault]
