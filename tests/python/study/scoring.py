"""Puts a case before the judge, and before `torch.testing.assert_close`."""

from dataclasses import dataclass

import numpy as np
import torch

import samebits as sb
from study import fault_cases, honest_cases, library_faults, lone_cases, reference
from study.formats import is_integer
from study.libraries.torch_ import as_tensor

SOURCES = honest_cases.COUNTS | fault_cases.COUNTS | lone_cases.COUNTS
"""The number of cases from each source."""


@dataclass(frozen=True)
class Score:
    source: str
    op: str
    variant: str
    description: str
    verdict: str
    causes: list[str]
    flagged: bool
    close: bool
    """Whether `assert_close` accepts it, at its defaults, against our own result."""
    close_if_nans_are_equal: bool
    known_faults: list[library_faults.LibraryFault]

    @property
    def is_planted(self):
        return self.source in fault_cases.COUNTS

    @property
    def is_lone(self):
        return self.source in lone_cases.COUNTS

    @property
    def is_honest(self):
        return self.source in honest_cases.COUNTS and not self.known_faults

    @property
    def has_guessed_cause(self):
        return self.is_lone and not set(self.causes) <= set(lone_cases.EVIDENT)

    @property
    def has_right_cause(self):
        right = {self.source, *(cause for fault in self.known_faults for cause in fault.causes)}
        return self.flagged and not right.isdisjoint(self.causes[:2])

    @property
    def failure(self):
        """What the judge got wrong, if anything."""
        if self.is_honest:
            return "false alarm" if self.flagged else None
        if not self.flagged:
            return "miss"
        if self.is_lone:
            return "guessed cause" if self.has_guessed_cause else None
        has_cause = self.is_planted or any(fault.causes for fault in self.known_faults)
        return "wrong cause" if has_cause and not self.has_right_cause else None


def make_case(source, number):
    (maker,) = (each for each in (honest_cases, fault_cases, lone_cases) if source in each.COUNTS)
    return maker.make(source, number)


def judged(case):
    problem = case.problem
    return sb.judge(problem.op, problem.inputs, case.outputs, rules=case.rules, **problem.arguments)


def _is_close(outputs, ours):
    def tensors(arrays):
        return [as_tensor(y.astype(np.int64) if is_integer(y.dtype) else y) for y in arrays]

    count = min(len(outputs), len(ours))
    try:
        torch.testing.assert_close(tensors(outputs[:count]), tensors(ours[:count]), equal_nan=True)
    except (AssertionError, RuntimeError):  # Its message about huge complex numbers overflows.
        return False
    return True


def score_of(case):
    report, ours = judged(case), reference.ours(case.problem)
    close, known_faults = _is_close(case.outputs, ours), library_faults.confirmed_in(case)
    return Score(
        source=case.source,
        op=case.problem.op,
        variant=case.variant,
        description=" - ".join([str(case), *(fault.what for fault in known_faults)]),
        verdict=report.verdict,
        causes=report.causes,
        flagged=not report.ok,
        # By default it rejects every NaN, even a right one.
        close=close and not (ours[0] != ours[0]).any(),
        close_if_nans_are_equal=close,
        known_faults=known_faults,
    )


def run(sources=SOURCES, operations=None, first=0):
    """Cases are numbered from `first`, and any number is a case."""
    cases = (make_case(name, first + number) for name in sources for number in range(SOURCES[name]))
    return [score_of(case) for case in cases if not operations or case.problem.op in operations]
