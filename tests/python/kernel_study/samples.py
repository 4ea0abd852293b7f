"""Cases by their ids, through a folder that keeps them."""

from dataclasses import fields
from pathlib import Path

import torch

from kernel_study import cases
from kernel_study.case import Case

_MAKERS = {"honest": cases.honest_case, "fault": cases.fault_case}


def get_case(case_id, cache=None):
    """The case of an id such as "honest-7" or "fault-7". Empty the cache when the study changes."""
    family, _, seed = case_id.partition("-")
    if family not in _MAKERS or not seed.isdecimal():
        raise ValueError(f"expected an id such as honest-7 or fault-7, got '{case_id}'")
    if cache is None:
        return _MAKERS[family](int(seed))
    path = Path(cache) / f"{case_id}.pt"
    if path.exists():
        return Case(**torch.load(path, weights_only=True))
    case = get_case(case_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    # An interrupted run must not leave half a file under the final name.
    unfinished = path.with_suffix(".part")
    torch.save({field.name: getattr(case, field.name) for field in fields(case)}, unfinished)
    unfinished.replace(path)
    return case


def sample(first=0, honest=2000, faults=1000, sources=cases.SOURCES, cache=None):
    """Yields the cases from seed `first` on. Honest seeds of other sources are left out."""
    for seed in range(first, first + honest):
        if cases.source_of(seed) in sources:
            yield get_case(f"honest-{seed}", cache)
    for seed in range(first, first + faults):
        yield get_case(f"fault-{seed}", cache)
