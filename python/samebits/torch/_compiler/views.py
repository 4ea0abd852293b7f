"""PyTorch's views in our graph. Each takes the value, its result's shape and its arguments."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import torch

from samebits.torch._schemas import Operator
from samebits.torch.lowering.call import Value

aten = torch.ops.aten

Shape = tuple[int, ...]


def _reshape(x: Value, shape: Shape, *_: Any) -> Value:
    return x.reshape(shape)


def _transpose(x: Value, shape: Shape, first: int = 0, second: int = -1) -> Value:
    order = list(range(x.ndim))
    if order:
        order[first], order[second] = order[second], order[first]
    return x.permute(order)


def _slice(x: Value, shape: Shape, dim: int = 0, start: int | None = None, *_: Any) -> Value:
    return x.slice(dim, slice(start, None).indices(x.shape[dim])[0], shape[dim])


def _select(x: Value, shape: Shape, dim: int, index: int) -> Value:
    return x.slice(dim, index % x.shape[dim], 1).reshape(shape)


def _split(x: Value, shapes: Sequence[Shape], _: Any, dim: int = 0) -> list[Value]:
    lengths = [shape[dim] for shape in shapes]
    return [x.slice(dim, end - n, n) for n, end in zip(lengths, accumulate(lengths), strict=True)]


def _unbind(x: Value, shapes: Sequence[Shape], dim: int = 0) -> list[Value]:
    return [_select(x, shape, dim, i) for i, shape in enumerate(shapes)]


RESHAPES = (aten.view.default, aten._unsafe_view.default)

VIEWS: dict[Operator, Callable[..., Any]] = {
    **dict.fromkeys((*RESHAPES, aten.alias.default, aten.detach.default), _reshape),
    **dict.fromkeys((aten.squeeze.default, aten.squeeze.dim, aten.squeeze.dims), _reshape),
    aten.unsqueeze.default: _reshape,
    aten.t.default: _transpose,
    aten.transpose.int: _transpose,
    aten.permute.default: lambda x, shape, order: x.permute(order),
    aten.expand.default: lambda x, shape, *_: x.broadcast(shape),
    aten.slice.Tensor: _slice,
    aten.select.int: _select,
    aten.split.Tensor: _split,
    aten.split_with_sizes.default: _split,
    aten.unbind.int: _unbind,
}
