"""Pooling."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch._prims_common import suggest_memory_format

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import REAL, Call, Value, layer, layers
from samebits.torch.lowering.table import composite, decomposition, rule

Sizes = Sequence[int]


def _windows(rank: int, size: Sizes, stride: Sizes = (), *rest: Any) -> tuple[Any, ...]:
    """One size may stand for all axes, and an empty stride for the size."""
    return tuple(size) * (rank // len(size)), stride or None, *rest


@composite("max_pool1d")
def _max_pool1d(*args: Any) -> Tensor:
    return torch.ops.aten.max_pool1d_with_indices(*args)[0]


def _sliding(name: str, rank: int, call: Call, x: Value, *settings: Any) -> list[Value]:
    return layers(name, x, *_windows(rank, *settings))


def _adaptive(name: str, call: Call, x: Value, size: Sizes) -> list[Value]:
    return layers(name, x, size)


def _max_gradient(rank: int, call: Call, grad: Value, x: Value, *rest: Any) -> Value:
    return layer("max_pool_gradient", grad, x, rest[-1], rank)


def _average_gradient(rank: int, call: Call, grad: Value, x: Value, *settings: Any) -> Value:
    return layer("average_pool_gradient", grad, x, *_windows(rank, *settings))


def _adaptive_gradient(rank: int, call: Call, grad: Value, x: Value) -> Value:
    return layer("adaptive_average_pool_gradient", grad, x, grad.shape[-rank:])


def _unpool(
    rank: int, x: Tensor, indices: Tensor, size: Sizes, stride: Sizes = (), *_: Any
) -> Tensor:
    if any(step <= 0 for step in stride):
        raise RuntimeError(f"strides should be greater than zero, but got {list(stride)}")
    if indices.shape != x.shape or len(size) != rank or x.dim() - rank not in (1, 2):
        raise RuntimeError(f"expected indices of the input's shape, and {rank} sizes")
    if indices.dtype != torch.int64 or 0 in x.shape[1:]:
        raise RuntimeError("expected int64 indices, and no empty axis but that of the batch")
    zeros = x.new_zeros(*x.shape[:-rank], *size)
    planes = zeros.flatten(-rank).scatter(-1, indices.flatten(-rank), x.flatten(-rank))
    layout = suggest_memory_format(x) if rank == 2 else torch.contiguous_format
    return planes.view_as(zeros).contiguous(memory_format=layout)


for _n in (2, 3):
    rule(f"max_pool{_n}d_with_indices", types=REAL)(partial(_sliding, "max_pool", _n))
    rule(f"avg_pool{_n}d", types=REAL)(partial(_sliding, "average_pool", _n))
    rule(f"adaptive_max_pool{_n}d", types=REAL)(partial(_adaptive, "adaptive_max_pool"))
    rule(f"_adaptive_avg_pool{_n}d", types=REAL)(partial(_adaptive, "adaptive_average_pool"))
    rule(f"max_pool{_n}d_with_indices_backward")(partial(_max_gradient, _n))
    rule(f"adaptive_max_pool{_n}d_backward")(partial(_max_gradient, _n))
    rule(f"avg_pool{_n}d_backward")(partial(_average_gradient, _n))
    rule(f"_adaptive_avg_pool{_n}d_backward")(partial(_adaptive_gradient, _n))
    decomposition(f"max_unpool{_n}d")(partial(_unpool, _n))
