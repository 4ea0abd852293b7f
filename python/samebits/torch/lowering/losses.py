"""Losses."""

import math
from functools import partial
from typing import Any

import torch

from samebits import _core
from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import Call, Value, layer, layers
from samebits.torch.lowering.formulas import rule_with_defaults, widened
from samebits.torch.lowering.table import composite, rule

aten = torch.ops.aten

NONE, MEAN, SUM = range(3)
REDUCTIONS = ("none", "mean", "sum")


@rule("mse_loss")
def _squared_error(call: Call, x: Value, target: Value, reduction: int = MEAN) -> Value:
    return layer("mse_loss", x, target, REDUCTIONS[reduction], call.dtype)


@rule("mse_loss_backward")
def _squared_error_gradient(
    call: Call, grad: Value, x: Value, target: Value, reduction: int
) -> Value:
    return layer("mse_loss_gradient", grad, x, target, REDUCTIONS[reduction], call.dtype)


def _of_classes(
    x: Value, target: Value, weight: Value | None, reduction: int, ignore_index: int, *_: Any
) -> tuple[Any, ...]:
    if target.dtype not in ("int64", "uint8"):
        raise RuntimeError(f"expected an int64 target, but got {target.dtype}")
    return x, target, weight, REDUCTIONS[reduction], ignore_index


@rule("nll_loss_forward nll_loss2d_forward")
def _likelihood(call: Call, *args: Any) -> list[Value]:
    return layers("nll_loss", *_of_classes(*args))


@rule("nll_loss_backward nll_loss2d_backward")
def _likelihood_gradient(call: Call, grad: Value, *args: Any) -> Value:
    return layer("nll_loss_gradient", grad, *_of_classes(*args))


def _elementwise(name: str, place: int, call: Call, *args: Any) -> Value:
    """`place` is that of the reduction among the arguments."""
    terms = layer(name, *widened(call, [*args[:place], *args[place + 1 :]]))
    return terms if args[place] == NONE else terms.reduce(REDUCTIONS[args[place]], None)


def _elementwise_gradient(name: str, place: int, call: Call, grad: Value, *args: Any) -> Value:
    (grad,) = call.widen(grad)
    if args[place] == MEAN:
        grad = _core.map("divide", [grad, math.prod(call.shape)])
    return layer(name, grad, *widened(call, [*args[:place], *args[place + 1 :]]))


def _check_probabilities(x: Tensor, target: Tensor, *_: Any) -> None:
    for name, p in (("input", x), ("target", target)):
        if not ((p >= 0) & (p <= 1)).all():
            raise RuntimeError(f"all elements of {name} should be between 0 and 1")


def _check_margin(x: Tensor, target: Tensor, reduction: int = MEAN, margin: float = 1) -> None:
    if not margin >= 0:
        raise RuntimeError(f"the loss does not support a negative beta or delta, got {margin}")


for _overload, _name, _place, _check in [
    ("binary_cross_entropy", "binary_cross_entropy", 3, _check_probabilities),
    ("smooth_l1_loss", "smooth_l1", 2, _check_margin),
    ("huber_loss", "huber", 2, _check_margin),
    ("soft_margin_loss", "soft_margin", 2, None),
]:
    rule_with_defaults(_overload, partial(_elementwise, _name, _place), check=_check)
    _gradient = partial(_elementwise_gradient, f"{_name}_gradient", _place)
    rule_with_defaults(f"{_overload}_backward", _gradient)
_name = "binary_cross_entropy_with_logits"
rule_with_defaults(_name, partial(_elementwise, _name, 4))


def _reduced(losses: Tensor, reduction: int) -> Tensor:
    return losses if reduction == NONE else losses.mean() if reduction == MEAN else losses.sum()


def _require_rows(x: Tensor) -> None:
    if x.dim() > 2 or x.shape[-1:] == (0,):
        raise RuntimeError(f"Expected non-empty vector or matrix, but got {list(x.shape)}")


@composite("multi_margin_loss")
def _multi_margin(
    x: Tensor,
    target: Tensor,
    p: float = 1,
    margin: float = 1,
    weight: Tensor | None = None,
    reduction: int = MEAN,
) -> Tensor:
    _require_rows(x)
    rows = torch.atleast_2d(x)
    if p not in (1, 2) or target.dim() > 1 or target.numel() != len(rows):
        raise RuntimeError("expected p of 1 or 2, and one target for each row")
    if weight is not None and (weight.dim() > 1 or weight.numel() != rows.shape[1]):
        raise RuntimeError(f"inconsistent weight size, expected {rows.shape[1]}")
    classes = target.reshape(-1, 1)
    shortfalls = (margin - rows.gather(1, classes) + rows).relu().scatter(1, classes, 0) ** p
    losses = shortfalls.mean(1)
    if weight is not None:
        losses = losses * weight.reshape(-1)[classes[:, 0]]
    return _reduced(losses.reshape(target.shape), reduction)


@composite("multilabel_margin_loss")
def _multilabel_margin(x: Tensor, target: Tensor, reduction: int = MEAN) -> Tensor:
    _require_rows(x)
    rows, classes = torch.atleast_2d(x, target)
    if rows.shape != classes.shape or (x.dim() == 2) != (target.dim() == 2):
        raise RuntimeError(f"inconsistent target size {list(target.shape)} for {list(x.shape)}")
    if (classes < -1).any():
        raise RuntimeError("argument #2 'target' is out of range")
    # The first -1 ends a row's targets.
    counts = (classes < 0).cumsum(1) == 0
    classes = classes.where(counts, 0)
    is_other = torch.zeros_like(classes).scatter_add(1, classes, counts.long()) == 0
    shortfalls = (1 - rows.gather(1, classes)[:, :, None] + rows[:, None]).relu()
    totals = shortfalls.where(counts[:, :, None] & is_other[:, None], 0).sum((1, 2))
    return _reduced((totals / rows.shape[1]).reshape(x.shape[:-1]), reduction)


@composite("cross_entropy_loss")
def _cross_entropy(
    x: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    reduction: int = MEAN,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
) -> Tensor:
    """The layer's steps are apart here, so that the targets and weights get derivatives too."""
    if label_smoothing > 1:
        raise RuntimeError(f"label_smoothing must be between 0.0 and 1.0. Got: {label_smoothing}")
    axis = min(x.dim() - 1, 1)
    logs = x.log_softmax(axis)
    by_class = (-1, *[1] * (x.dim() - axis - 1))
    if target.shape == x.shape:
        if not target.is_floating_point() or ignore_index >= 0:
            raise RuntimeError("class probabilities must be floating, and have no ignore_index")
        if weight is not None and weight.shape != (x.shape[axis],):
            raise RuntimeError(f"expected a weight for each of the {x.shape[axis]} classes")
        if label_smoothing > 0:
            target = target * (1 - label_smoothing) + label_smoothing / x.shape[axis]
        terms = logs * target if weight is None else logs * target * weight.view(by_class)
        return _reduced(-terms.sum(axis), reduction)
    loss = aten.nll_loss_nd(logs, target, weight, reduction, ignore_index)
    if label_smoothing <= 0:
        return loss
    kept = target != ignore_index
    spread = -(logs if weight is None else logs * weight.view(by_class)).sum(axis).where(kept, 0)
    if reduction != NONE:
        spread = spread.sum()
    if reduction == MEAN:
        spread = spread / (kept if weight is None else weight[target[kept]]).sum()
    return loss * (1 - label_smoothing) + spread * (label_smoothing / x.shape[axis])
