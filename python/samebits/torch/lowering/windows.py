"""The gradients of padding and unfolding, which add each element to the place that it came from."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from samebits.torch._schemas import Operator, Tensor
from samebits.torch.lowering.table import decomposition

aten = torch.ops.aten


def _added_back(grad: Tensor, shape: Sequence[int], read: Callable[[Tensor], Tensor]) -> Tensor:
    """`read` moves the elements of the last axes, which have that shape, and may pad with zeros."""
    count = math.prod(shape)
    # Every device has these moves for float64, which holds the numbers exactly.
    numbers = torch.arange(1, count + 1, device=grad.device).double().reshape(shape)
    places = read(numbers).long()
    leading = grad.shape[: grad.dim() - places.dim()]
    if grad.shape[len(leading) :] != places.shape:
        raise RuntimeError(f"expected the last sizes {list(places.shape)}, got {list(grad.shape)}")
    terms = grad.reshape(math.prod(leading), places.numel())
    totals = grad.new_zeros(len(terms), count + 1).index_add(1, places.flatten(), terms)
    return totals[:, 1:].reshape(*leading, *shape).contiguous()


def _padding_gradient(pad: Operator, grad: Tensor, x: Tensor, margins: Sequence[int]) -> Tensor:
    shape = x.shape[-len(margins) // 2 :]
    return _added_back(grad, shape, lambda numbers: pad(numbers[None], margins)[0])


for _name in (f"{kind}_pad{n}d" for kind in ("reflection", "replication") for n in (1, 2, 3)):
    decomposition(f"{_name}_backward")(partial(_padding_gradient, getattr(aten, _name).default))


@decomposition("unfold_backward")
def _unfold_gradient(grad: Tensor, shape: Sequence[int], dim: int, size: int, step: int) -> Tensor:
    if not shape:
        return grad.sum()
    dim %= len(shape)
    totals = _added_back(
        grad.movedim(dim, -2), shape[dim : dim + 1], lambda numbers: numbers.unfold(0, size, step)
    )
    return totals.movedim(-1, dim).contiguous()


@decomposition("col2im")
def _fold(columns: Tensor, shape: Sequence[int], kernel: Sequence[int], *sliding: Any) -> Tensor:
    if columns.dim() not in (2, 3) or min(kernel) < 1 or columns.shape[-2] % math.prod(kernel):
        raise RuntimeError(f"columns of the shape {list(columns.shape)} do not suit the kernel")
    return _added_back(
        columns.unflatten(-2, (columns.shape[-2] // math.prod(kernel), math.prod(kernel))),
        shape,
        lambda numbers: aten.im2col(numbers[None], kernel, *sliding),
    )
