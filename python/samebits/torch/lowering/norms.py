"""Layer, batch, group and weight norm."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from samebits.torch._schemas import Tensor, split_as_pytorch
from samebits.torch.lowering.call import Call, Value, layer, layers, working_type
from samebits.torch.lowering.table import composite, decomposition, rule

aten = torch.ops.aten

Gradients = list[Value | None]


def _shaped(shape: Sequence[int], *values: Value | None) -> list[Any]:
    return [None if x is None else x.reshape(shape) for x in values]


def _normalise(
    call: Call, x: Value, affine: Sequence[Value | None], axes: Sequence[int], eps: float
) -> list[Value]:
    """The result, the mean, the reciprocal deviation and the variance."""
    # The gradient reads these, and PyTorch picks their type by device and version.
    for slot in (1, 2):
        call.amend(slot, dtype=working_type(call.dtype))
    if math.prod(x.shape) == 0:
        return [x, call.filled(0, 1), call.filled(0, 2), call.filled(0, 2)]
    return layers("layer_norm", x, *affine, tuple(axes), eps)


def _gradients(
    call: Call, parts: Sequence[Value], grad: Value, shared: Sequence[int], wanted: Sequence[bool]
) -> Gradients:
    """`parts` are the input's gradient and the terms of the weight's, which has `shared` axes."""
    results: Gradients = [parts[0] if wanted[0] else None, None, None]
    for slot, terms in ((1, parts[1]), (2, grad)):
        if wanted[slot]:
            results[slot] = terms.reduce("sum", tuple(shared), call.dtype_of(slot))
    return results


@rule("native_layer_norm")
def _layer_norm(
    call: Call, x: Value, shape: Sequence[int], weight: Value, bias: Value, eps: float
) -> list[Value]:
    axes = range(x.ndim - len(shape), x.ndim)
    return _normalise(call, x, _shaped(shape, weight, bias), axes, eps)[:3]


@rule("native_layer_norm_backward")
def _layer_norm_gradients(
    call: Call,
    grad: Value,
    x: Value,
    shape: Sequence[int],
    mean: Value,
    rstd: Value,
    weight: Value | None,
    bias: Value | None,
    wanted: Sequence[bool],
) -> Gradients:
    first = x.ndim - len(shape)
    statistics = _shaped((*x.shape[:first], *[1] * len(shape)), mean, rstd)
    axes = tuple(range(first, x.ndim))
    parts = layers("layer_norm_gradient", grad, x, *_shaped(shape, weight), *statistics, axes)
    return _gradients(call, parts, grad, range(first), wanted)


@composite("batch_norm")
def _batch_norm_on_any_device(x: Tensor, *args: Any) -> Tensor:
    if x.numel() == 0:
        return split_as_pytorch(aten.batch_norm.default, x, *args)
    # The last argument allows cuDNN.
    return aten.native_batch_norm(x, *args[:-1])[0]


def _by_channel(x: Value, *values: Value | None) -> list[Any]:
    for each in values:
        if each is not None and math.prod(each.shape) != x.shape[1]:
            raise RuntimeError(f"expected {x.shape[1]} channels, got the shape {list(each.shape)}")
    return _shaped((1, x.shape[1], *[1] * (x.ndim - 2)), *values)


def _all_but_channels(x: Value) -> tuple[int, ...]:
    return (0, *range(2, x.ndim))


@rule("native_batch_norm")
def _batch_norm(
    call: Call,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value | None,
    running_var: Value | None,
    training: bool,
    momentum: float,
    eps: float,
) -> list[Value]:
    affine, running = _by_channel(x, weight, bias), _by_channel(x, running_mean, running_var)
    if not training:
        # The gradient reads the running statistics again.
        for slot in (1, 2):
            call.amend(slot, shape=(0,), strides=(1,))
        result = layer("frozen_norm", x, *affine, *running, eps)
        return [result, call.filled(0, 1), call.filled(0, 2)]
    axes = _all_but_channels(x)
    result, mean, rstd, variance = _normalise(call, x, affine, axes, eps)
    count = math.prod(x.shape[axis] for axis in axes)
    if running_mean is not None and running_var is not None and count > 1 and x.shape[1]:
        updated = layers("running_statistics", *running, mean, variance, count, momentum)
        call.update(running_mean, updated[0])
        call.update(running_var, updated[1])
    return [result, mean, rstd]


decomposition("_native_batch_norm_legit")(aten.native_batch_norm.default)


@decomposition("_native_batch_norm_legit.no_stats")
def _batch_norm_without_statistics(x: Tensor, weight: Tensor, bias: Tensor, *rest: Any) -> Any:
    return aten.native_batch_norm(x, weight, bias, None, None, *rest)


@decomposition("_native_batch_norm_legit_no_training")
def _batch_norm_in_evaluation(*args: Any) -> Any:
    return aten.native_batch_norm(*args[:5], False, *args[5:])


def _with_reserve(training: bool, *args: Any) -> tuple[Tensor, ...]:
    """The last result is room that cuDNN would keep for the gradient."""
    results = aten.native_batch_norm(*args[:5], training, *args[5:])
    return *results, args[0].new_empty(0, dtype=torch.uint8)


decomposition("_batch_norm_with_update")(partial(_with_reserve, True))
decomposition("_batch_norm_no_update")(partial(_with_reserve, False))


@decomposition("batch_norm_backward")
def _batch_norm_gradients_with_reserve(*args: Any) -> Any:
    return aten.native_batch_norm_backward(*args[:-1])


@composite("_weight_norm")
def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    return v * (g / torch.norm_except_dim(v, 2, dim))


@decomposition("renorm")
def _renorm(x: Tensor, order: float, dim: int, largest: float) -> Tensor:
    if not order > 0 or largest < 0 or x.dim() < 2:
        raise RuntimeError("renorm needs an order above 0, a maxnorm of 0 or more, and a matrix")
    others = [axis for axis in range(x.dim()) if axis != range(x.dim())[dim]]
    norms = torch.linalg.vector_norm(x, order, others, True, dtype=working_type(x.dtype))
    return (x * (largest / (norms + 1e-7)).where(norms > largest, 1)).to(x.dtype)


@rule("native_batch_norm_backward")
def _batch_norm_gradients(
    call: Call,
    grad: Value,
    x: Value,
    weight: Value | None,
    running_mean: Value | None,
    running_var: Value | None,
    mean: Value | None,
    rstd: Value | None,
    training: bool,
    eps: float,
    wanted: Sequence[bool],
) -> Gradients:
    axes = _all_but_channels(x)
    if training:
        parts = layers("layer_norm_gradient", grad, x, *_by_channel(x, weight, mean, rstd), axes)
    else:
        operands = _by_channel(x, weight, running_mean, running_var)
        parts = layers("frozen_norm_gradient", grad, x, *operands, eps)
    return _gradients(call, parts, grad, axes, wanted)


@rule("native_group_norm")
def _group_norm(
    call: Call, x: Value, weight: Value | None, bias: Value | None, *sizes: Any
) -> list[Value]:
    samples, channels, places, groups, eps = sizes
    shape = (groups, channels // groups, 1)
    x = x.reshape((samples, *shape[:2], places))
    return _normalise(call, x, _shaped(shape, weight, bias), (2, 3), eps)[:3]


@rule("native_group_norm_backward")
def _group_norm_gradients(
    call: Call, grad: Value, x: Value, mean: Value, rstd: Value, weight: Value | None, *sizes: Any
) -> Gradients:
    samples, channels, places, groups, wanted = sizes
    shape = (groups, channels // groups, 1)
    grad, x = _shaped((samples, *shape[:2], places), grad, x)
    operands = *_shaped(shape, weight), *_shaped((samples, groups, 1, 1), mean, rstd)
    parts = layers("layer_norm_gradient", grad, x, *operands, (2, 3))
    return _gradients(call, parts, grad, (0, 3), wanted)
