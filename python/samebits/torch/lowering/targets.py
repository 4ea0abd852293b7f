"""PyTorch's rules for the tensors that an operation writes, which its meta kernels let pass."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from samebits.torch._schemas import (
    Arguments,
    Form,
    Keywords,
    Operator,
    Tensor,
    is_inexact,
    leaves,
    schema_of,
)
from samebits.torch.lowering.forms import forms_of

_OVERLAPS_ITSELF = 1  # at::MemOverlap::Yes


def targets_of(func: Operator, args: Arguments, kwargs: Keywords) -> list[Tensor]:
    """The first argument of an operation in place, or else each `out`, not yet resized."""
    schema = schema_of(func)
    return [args[0]] if schema.in_place else [kwargs[name] for name in schema.outs]


def checked_targets(func: Operator, args: Arguments, kwargs: Keywords) -> list[Tensor]:
    schema = schema_of(func)
    if not (targets := targets_of(func, args, kwargs)):
        return targets
    if pointwise := _pointwise_form(func):
        result = forms_of(pointwise, args, schema.options(kwargs))[0]
    else:
        result = forms_of(func, args, kwargs)[0]
    if result is None:
        return targets
    if not torch.can_cast(result.dtype, targets[0].dtype):
        raise RuntimeError(
            f"result type {result.dtype} can't be cast to the desired output type "
            f"{targets[0].dtype}"
        )
    for target in targets:
        keeps_shape = schema.in_place or (pointwise and any(target is x for x in args))
        if keeps_shape and target.shape != result.shape:
            raise RuntimeError(
                f"output with shape {list(target.shape)} doesn't match the broadcast shape "
                f"{list(result.shape)}"
            )
        if torch._debug_has_internal_overlap(target) == _OVERLAPS_ITSELF:
            raise RuntimeError(
                "unsupported operation: more than one element of the written-to tensor refers to "
                "a single memory location. Please clone() the tensor first."
            )
    return targets


def apart_from(
    targets: Sequence[Tensor], args: Arguments, forms: Sequence[Form | None]
) -> list[Any]:
    """Copies the arguments that share memory with a target, and resizes `out`.

    A first argument that is the result stays as it is.
    """
    written = {x.untyped_storage().data_ptr() for x in targets}

    def safe(x: Any) -> Any:
        is_shared = isinstance(x, torch.Tensor) and x.untyped_storage().data_ptr() in written
        return x.clone() if is_shared else x

    is_result = args and args[0] is targets[0] and forms[0] and args[0].shape == forms[0].shape
    apart = [x if is_result and i == 0 else safe(x) for i, x in enumerate(args)]
    for target, form in zip(targets, forms, strict=False):
        if form is not None and target.shape != form.shape:
            target.resize_(form.shape)
    return apart


def integer_result(func: Operator, args: Arguments, kwargs: Keywords) -> Tensor | None:
    """Integer arithmetic stays so, whatever the type of `out`."""
    schema = schema_of(func)
    pointwise, options = _pointwise_form(func), schema.options(kwargs)
    if not schema.outs or pointwise is None or any(map(is_inexact, leaves(args, options))):
        return None
    (form,) = forms_of(pointwise, args, options)
    return None if form is None or is_inexact(form.dtype) else pointwise(*args, **options)


@cache
def _pointwise_form(func: Operator) -> Any:
    """The same operation with a new tensor as its result, if it is pointwise."""
    is_pointwise = torch.Tag.pointwise in func.tags
    return getattr(torch.ops.aten, schema_of(func).stem) if is_pointwise else None
