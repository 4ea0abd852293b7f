"""The judge's rates on the whole study. `python -m study --failures` lists what it gets wrong."""

from collections import Counter

import pytest

from study import faults, operations, scoring, tables
from study.libraries import LIBRARIES


@pytest.fixture(scope="module")
def scores():
    return scoring.run()


@pytest.fixture(scope="module")
def honest(scores):
    return [each for each in scores if each.is_honest]


@pytest.fixture(scope="module")
def planted(scores):
    return [each for each in scores if each.is_planted]


def test_honest_results_raise_no_false_alarm(honest):
    assert len(honest) >= 2000
    assert sum(each.source in LIBRARIES for each in honest) >= 1200
    assert {each.op for each in honest} == set(operations.ALL)
    assert tables.failures(honest) == ""


def test_every_kind_of_fault_is_planted_in_every_variant(planted):
    variants = Counter(cause for cause, _ in {(each.source, each.variant) for each in planted})
    assert variants == {cause: len(listed) for cause, listed in faults.FAULTS.items()}
    assert len(variants) == 23
    assert len(planted) >= 1000


def test_planted_faults_are_flagged(planted):
    missed = [each for each in planted if not each.flagged]
    assert len(missed) <= 0.02 * len(planted), tables.failures(missed)


def test_planted_faults_have_the_right_cause_among_the_first_two(planted):
    unexplained = [each for each in planted if not each.has_right_cause]
    assert len(unexplained) <= 0.10 * len(planted), tables.failures(unexplained)


def test_a_lone_wrong_value_is_flagged_and_seldom_gets_a_guessed_cause(scores):
    lone = [each for each in scores if each.is_lone]
    assert len(lone) >= 400
    assert sum(each.flagged for each in lone) >= 0.98 * len(lone), tables.failures(lone)
    assert sum(each.has_guessed_cause for each in lone) < 0.01 * len(lone), tables.failures(lone)
