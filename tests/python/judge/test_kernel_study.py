"""A sample of the study of fused kernels, which `make study-kernels` runs whole."""

import samebits as sb
from kernel_study import LIGHT_SOURCES, sample


def judged(honest, faults):
    for case in sample(honest=honest, faults=faults, sources=LIGHT_SOURCES):
        yield case, sb.judge(case.reference, case.inputs, case.outputs, **case.declarations)


def test_honest_kernels_raise_no_alarm():
    assert [str(case) for case, report in judged(100, 0) if not report.ok] == []


def test_each_kind_of_fault_is_flagged_and_most_are_named():
    results = list(judged(0, 65))
    assert sum(not report.ok for _, report in results) >= 63
    assert sum(bool(set(report.causes[:2]) & set(case.causes)) for case, report in results) >= 52
