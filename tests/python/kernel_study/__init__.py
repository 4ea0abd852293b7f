"""Measures the judge of whole functions. Run it with `python -m kernel_study`."""

from kernel_study.cases import LIGHT_SOURCES, SOURCES, fault_case, honest_case
from kernel_study.samples import get_case, sample

__all__ = ["LIGHT_SOURCES", "SOURCES", "fault_case", "get_case", "honest_case", "sample"]
