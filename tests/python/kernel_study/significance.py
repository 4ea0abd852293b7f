"""Decides without the judge whether a fault has moved a result.

It has if, in some output, its rms or largest error against float64 is at least `MARGIN` times the
worst of three: eager PyTorch's, the same kernel's without the fault, and one rounding to the
input's type. In a float8 output, only the error beyond that of the nearest float8 value counts.
"""

import torch

from kernel_study.baselines import errors, largest, rms

MARGIN = 4


def _errors(y, wide):
    if y.element_size() > 1:
        return errors(y, wide)
    return (errors(y, wide) - errors(wide.to(y.dtype), wide)).clamp(min=0)


def error_ratio(outputs, others, wides, dtype):
    """The errors of `outputs` over the worst of `others`, in the output where that is most."""
    rounding = torch.finfo(getattr(torch, dtype)).eps / 2
    ratios = []
    for y, wide, *sound in zip(outputs, wides, *others, strict=True):
        for size in (rms, largest):
            worst = max(rounding * size(wide), *(size(_errors(each, wide)) for each in sound))
            ratios.append(size(_errors(y, wide)) / max(worst, torch.finfo(torch.float64).tiny))
    return max(ratios)
