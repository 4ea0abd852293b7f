"""Connectionist temporal classification."""

from collections.abc import Sequence
from typing import Any

import torch

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import Call, Value, layer
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.table import decomposition, rule

Lengths = Tensor | Sequence[int]

_OPERANDS = "Tensor logs, Tensor targets, Tensor input_lengths, Tensor target_lengths, int blank"
_loss_operator = define(f"ctc_loss({_OPERANDS}) -> Tensor", lambda x, *_: x.new_empty(x.shape[1]))
_gradient_operator = define(
    f"ctc_loss_gradient(Tensor grad, {_OPERANDS}, bool zero_infinity) -> Tensor",
    lambda grad, x, *_: x.new_empty(x.shape),
)


@rule(_loss_operator)
def _loss(call: Call, *args: Any) -> Value:
    return layer("ctc_loss", *args)


@rule(_gradient_operator)
def _gradient(call: Call, *args: Any) -> Value:
    return layer("ctc_loss_gradient", *args)


def _as_tensors(*lengths: Lengths) -> list[Tensor]:
    """As numbers they would be part of the outline, and each batch would need a new program."""
    return [torch.as_tensor(each, dtype=torch.int64, device="cpu") for each in lengths]


@decomposition("_ctc_loss _ctc_loss.Tensor")
def _ctc_loss(
    logs: Tensor, targets: Tensor, frames: Lengths, labels: Lengths, blank: int = 0, *_: bool
) -> tuple[Tensor, Tensor]:
    """The second result is PyTorch's table for the gradient, which we work out again instead."""
    lengths = _as_tensors(frames, labels)
    losses = _loss_operator(logs, targets, *lengths, blank)
    longest = max(lengths[1].flatten().tolist(), default=0)
    return losses, logs.new_zeros(logs.shape[1], len(logs), 2 * longest + 1)


@decomposition("_ctc_loss_backward _ctc_loss_backward.Tensor")
def _ctc_loss_gradient(
    grad: Tensor, logs: Tensor, targets: Tensor, frames: Lengths, labels: Lengths, *rest: Any
) -> Tensor:
    _, _, blank, *zero_infinity = rest
    return _gradient_operator(
        grad, logs, targets, *_as_tensors(frames, labels), blank, any(zero_infinity)
    )


@decomposition("_use_cudnn_ctc_loss _use_cudnn_ctc_loss.Tensor")
def _uses_cudnn(*_: Any) -> bool:
    return False
