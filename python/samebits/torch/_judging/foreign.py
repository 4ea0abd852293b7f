"""The one thing that an audit can say of a fused kernel it does not know: finite input must not
give NaN."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import torch

from samebits._judge import judge
from samebits._report import Report
from samebits.torch._schemas import Arguments, Keywords, Operator, Tensor, has_no_data, leaves

# The name is all that is known of another library's kernel.
_DEFINED_EVERYWHERE = re.compile(
    "attention|attn|sdpa|transformer|softmax|gelu|silu|(layer|group|batch|instance|rms)_?norm"
)


@cache
def _is_fused(func: Operator) -> bool:
    return _DEFINED_EVERYWHERE.search(func.name().lower()) is not None


def _floats(values: Any) -> Iterator[Tensor]:
    for x in leaves([values], {}):
        is_plain = isinstance(x, torch.Tensor) and x.layout == torch.strided and not x.is_nested
        if is_plain and x.is_floating_point() and not has_no_data(x):
            yield x if x.element_size() > 1 else x.float()


def must_avoid_nan(func: Operator, args: Arguments, kwargs: Keywords) -> bool:
    """Whether the mathematical result of this call is a number everywhere."""
    if not _is_fused(func):
        return False
    given = dict(zip((a.name for a in func._schema.arguments), args, strict=False)) | dict(kwargs)
    if given.get("eps") == 0 or any(x.is_nested for x in args if isinstance(x, torch.Tensor)):
        return False

    def is_sound(name: str, x: Tensor) -> bool:
        if name.endswith("_var"):
            return bool((x.isfinite() & (x >= 0)).all())
        if re.search("mask|attn_bias", name) and x.dim() > 0 and not given.get("is_causal"):
            # A mask may hide keys, as long as each query sees one.
            return bool((x < torch.inf).all() and x.isfinite().any(-1).all())
        return bool(x.isfinite().all())

    return all(is_sound(name, x) for name, value in given.items() for x in _floats(value))


def report_on_nan(func: Operator, result: Any) -> Report | None:
    outputs = list(_floats(result))
    # What a forward kernel saves beside its result may have padding that it never wrote.
    for output in outputs if "backward" in func.name() else outputs[:1]:
        if output.isnan().any():
            return _failure(str(func), output.detach())
    return None


def _failure(op: str, output: Tensor) -> Report:
    """The judge finds where the NaNs lie, as failures of a copy."""
    numbers = torch.where(output.isnan(), torch.ones_like(output), output)
    places = judge("astype", numbers, output, dtype=output.dtype)
    count = int(output.isnan().sum())
    findings = [found._replace(detail="NaN from finite input") for found in places.findings]
    lines = [
        f"{op}: wrong (not a legal result).",
        f"{count} of {output.numel()} results are NaN, though the input is finite.",
        *places.notes,
    ]
    return replace(
        places,
        op=op,
        causes=[],
        explanations={},
        counts=dict.fromkeys(places.counts, 0) | {"wrong": count},
        findings=findings,
        text="\n".join(lines),
    )
