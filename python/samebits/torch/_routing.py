"""Takes each operation as it leaves autograd, and computes it as its entry in the table says."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._subclasses import FakeTensor

from samebits.torch._schemas import (
    Arguments,
    Keywords,
    Operator,
    has_nested_kernel,
    is_composite,
    is_plain,
    leaves,
    schema_of,
    split_as_pytorch,
)
from samebits.torch._scope import Scope
from samebits.torch._stack import reentering, tracking_writes
from samebits.torch.lowering.call import Uncovered
from samebits.torch.lowering.fallbacks import run_exact, run_fallback
from samebits.torch.lowering.rules import compute
from samebits.torch.lowering.steps import run_steps
from samebits.torch.lowering.table import (
    Decomposition,
    Fallback,
    IndexDecomposition,
    Rule,
    entry_of,
)


def route(
    mode: Any,
    scope: Scope,
    func: Operator,
    types: Sequence[type],
    args: Arguments,
    kwargs: Keywords,
) -> Any:
    lowering, is_exact = entry_of(func)
    if is_exact(args, kwargs):
        return run_exact(func, args, kwargs)
    if any(kind is not torch.Tensor and kind is not FakeTensor for kind in types):
        return NotImplemented  # The subclass comes back with plain tensors.
    try:
        if isinstance(lowering, Rule):
            return compute(func, args, kwargs, scope.device, learns=True)
        if isinstance(lowering, Fallback):
            return run_fallback(lowering, func, args, kwargs, scope.device)
        if isinstance(lowering, IndexDecomposition):
            return run_steps(lowering, func, args, kwargs, scope.device)
        if lowering or is_composite(func):
            with reentering(mode, func):
                return split(lowering, func, args, kwargs)
        what = str(func)
    except Uncovered as reason:
        what = f"{func} {reason}"
    if not any(isinstance(x, torch.Tensor) and x.is_meta for x in leaves(args, kwargs)):
        scope.lapse(what)
    return run_pytorchs(func, args, kwargs)


def run_pytorchs(func: Operator, args: Arguments, kwargs: Keywords) -> Any:
    if not is_composite(func) and not schema_of(func).name.startswith("_foreach_"):
        return func(*args, **kwargs)
    with tracking_writes(func):
        return func(*args, **kwargs)


def split(ours: Decomposition | None, func: Operator, args: Arguments, kwargs: Keywords) -> Any:
    tensors = [x for x in leaves(args, kwargs) if isinstance(x, torch.Tensor)]
    if ours and (not ours.above_autograd or all(map(is_plain, tensors))):
        return ours.split(*args, **kwargs)
    if not is_composite(func) or (any(x.is_nested for x in tensors) and has_nested_kernel(func)):
        raise Uncovered("for a tensor that is not dense")
    return split_as_pytorch(func, *args, **kwargs)
