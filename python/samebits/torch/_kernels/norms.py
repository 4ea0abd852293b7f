"""Layer, batch and group norm."""

from collections.abc import Sequence
from typing import Any

import torch

import samebits as sb
from samebits.torch._call import Call, working_type
from samebits.torch._kernels.table import kernel
from samebits.torch._schemas import Tensor

Gradients = list[Tensor | None]


def _shaped(x: Tensor | None, shape: Sequence[int], missing: float) -> Any:
    return missing if x is None else x.reshape(shape)


def _affine(weight: Tensor | None, bias: Tensor | None, shape: Sequence[int]) -> tuple[Any, Any]:
    """Adding +0 would change a -0, so a missing bias is -0."""
    return _shaped(weight, shape, 1), _shaped(bias, shape, -0.0)


def _kept(x: Tensor, axes: Sequence[int]) -> list[int]:
    return [1 if axis in axes else size for axis, size in enumerate(x.shape)]


def _normalise(
    call: Call, x: Tensor, axes: Sequence[int], weight: Any, bias: Any, eps: float
) -> list[Tensor]:
    """The result, the mean, r and the variance."""
    call.widen(1, 2)
    statistics = [call.new(_kept(x, axes), working_type(x.dtype)).zero_() for _ in range(3)]
    outputs = [torch.empty_like(x), *statistics]
    call.formula("normalise", [x, weight, bias, eps], outputs, axes)
    return outputs


def _gradients(
    call: Call,
    name: str,
    operands: Sequence[Any],
    axes: Sequence[int],
    shared: Sequence[int],
    wanted: Sequence[bool],
) -> Gradients:
    """The weight and bias are `shared` along some axes."""
    grad, x = operands[:2]
    outputs = [torch.empty_like(x)]
    if wanted[1]:
        outputs.append(torch.empty_like(x, dtype=working_type(x.dtype)))
    call.formula(name, operands, outputs, axes)
    results: Gradients = [outputs[0] if wanted[0] else None, None, None]
    for slot, terms in ((1, outputs[-1]), (2, grad)):
        if wanted[slot]:
            results[slot] = call.run(sb.sum, terms, tuple(shared), dtype=call.form(slot).dtype)
    return results


@kernel("native_layer_norm")
def _layer_norm(
    call: Call, x: Tensor, shape: Sequence[int], weight: Tensor, bias: Tensor, eps: float
) -> list[Tensor]:
    axes = range(x.dim() - len(shape), x.dim())
    return _normalise(call, x, axes, *_affine(weight, bias, shape), eps)[:3]


@kernel("native_layer_norm_backward")
def _layer_norm_gradients(
    call: Call,
    grad: Tensor,
    x: Tensor,
    shape: Sequence[int],
    mean: Tensor,
    r: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    wanted: Sequence[bool],
) -> Gradients:
    first = x.dim() - len(shape)
    operands = [grad, x, _shaped(weight, shape, 1), mean, r]
    return _gradients(
        call, "normalise_gradient", operands, range(first, x.dim()), range(first), wanted
    )


def _all_but_channels(x: Tensor) -> list[int]:
    return [0, *range(2, x.dim())]


@kernel("native_batch_norm")
def _batch_norm(
    call: Call,
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor,
    running_var: Tensor,
    training: bool,
    momentum: float,
    eps: float,
) -> list[Tensor]:
    axes = _all_but_channels(x)
    shape = _kept(x, axes)
    affine = _affine(weight, bias, shape)
    if not training:
        given = running_mean.view(shape), running_var.view(shape)
        result = call.pointwise("standardise", x, *affine, eps, *given)
        # The gradient reads the running statistics again.
        return [result, call.output(1).zero_(), call.output(2).zero_()]
    result, mean, r, variance = _normalise(call, x, axes, *affine, eps)
    count = x.numel() // x.shape[1]
    if running_mean is not None and count > 1:
        unbiased = call.run(sb.multiply, variance, count / (count - 1))
        for old, new in ((running_mean, mean), (running_var, unbiased)):
            call.formula("lerp", [old, new.flatten(), momentum], [old])
    return [result, mean, r]


@kernel("native_batch_norm_backward")
def _batch_norm_gradients(
    call: Call,
    grad: Tensor,
    x: Tensor,
    weight: Tensor | None,
    running_mean: Tensor,
    running_var: Tensor,
    mean: Tensor,
    r: Tensor,
    training: bool,
    eps: float,
    wanted: Sequence[bool],
) -> Gradients:
    axes = _all_but_channels(x)
    shape = _kept(x, axes)
    operands = [grad, x, _shaped(weight, shape, 1)]
    if training:
        operands += [mean.view(shape), r.view(shape)]
        return _gradients(call, "normalise_gradient", operands, axes, axes, wanted)
    operands += [running_mean.view(shape), running_var.view(shape), eps]
    return _gradients(call, "standardise_gradient", operands, (), axes, wanted)


@kernel("native_group_norm")
def _group_norm(
    call: Call, x: Tensor, weight: Tensor | None, bias: Tensor | None, *sizes: Any
) -> list[Tensor]:
    samples, channels, places, groups, eps = sizes
    shape = (groups, channels // groups, 1)
    x = x.reshape(samples, *shape[:2], places)
    return _normalise(call, x, (2, 3), *_affine(weight, bias, shape), eps)[:3]


@kernel("native_group_norm_backward")
def _group_norm_gradients(
    call: Call, grad: Tensor, x: Tensor, mean: Tensor, r: Tensor, weight: Tensor | None, *sizes: Any
) -> Gradients:
    samples, channels, places, groups, wanted = sizes
    shape = (groups, channels // groups, 1)
    operands = [z.reshape(samples, *shape[:2], places) for z in (grad, x)]
    operands += [_shaped(weight, shape, 1), mean[..., None, None], r[..., None, None]]
    return _gradients(call, "normalise_gradient", operands, (2, 3), (0, 3), wanted)
