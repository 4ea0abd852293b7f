"""Operations that ATen lacks, defined so that modes, tracers and transforms see them whole."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from samebits.torch._schemas import Operator
from samebits.torch.lowering.rules import compute

_library = torch.library.Library("samebits", "FRAGMENT")


def define(schema: str, form: Callable[..., Any]) -> Operator:
    """Gives an overload, which then needs a rule like any other.

    `form` makes empty results. The rule must allow more leading axes, which is how `vmap` works.
    """
    name = _library.define(schema)
    func = getattr(torch.ops.samebits, name).default
    _library.impl(name, form, "Meta")
    # A graph that was traced inside may be run outside.
    _library.impl(
        name, lambda *args, **kwargs: compute(func, args, kwargs, None), "CompositeExplicitAutograd"
    )
    torch.library.register_vmap(func, partial(_batched, func), lib=_library)
    return func


def _batched(func: Operator, info: Any, axes: tuple[int | None, ...], *args: Any) -> Any:
    """Puts the batch first in each tensor, ahead of the axes that broadcast."""
    moved = {
        i: x.expand(info.batch_size, *x.shape) if axis is None else x.movedim(axis, 0)
        for i, (x, axis) in enumerate(zip(args, axes, strict=True))
        if isinstance(x, torch.Tensor)
    }
    rank = max(x.dim() for x in moved.values())
    aligned = {i: x[(slice(None), *[None] * (rank - x.dim()))] for i, x in moved.items()}
    return func(*(aligned.get(i, x) for i, x in enumerate(args))), 0
