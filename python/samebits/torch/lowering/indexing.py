"""Reads and writes by index. Where indices repeat, sums are exact or the last write stays."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from samebits.torch._schemas import SHORT_FLOATS, Arguments, Keywords, Tensor
from samebits.torch.lowering.call import (
    COMPLEX,
    FLOATING,
    INTEGRAL,
    NUMBERS,
    Call,
    Uncovered,
    Value,
    layer,
)
from samebits.torch.lowering.forms import forms_of
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.pointwise import apply
from samebits.torch.lowering.steps import Steps
from samebits.torch.lowering.table import by_index, decomposition, on_integers, rule


@rule("index_add", types=NUMBERS, exact=on_integers)
def _index_add(
    call: Call, x: Value, dim: int, index: Value, source: Value, alpha: Any = 1
) -> Value:
    if source.dtype != x.dtype or index.dtype not in ("int32", "int64"):
        raise RuntimeError(
            f"index_add expects a source of {x.dtype} and an index of int32 or int64, got "
            f"{source.dtype} and {index.dtype}"
        )
    if alpha != 1:
        if x.dtype in INTEGRAL or (isinstance(alpha, complex) and x.dtype not in COMPLEX):
            raise Uncovered(f"with such an alpha for torch.{x.dtype}")
        source = apply("multiply", call, source, alpha)
    return layer("index_add", x, index, source, dim)


@rule("embedding_dense_backward", types=FLOATING | COMPLEX)
def _embedding_gradient(
    call: Call, grad: Value, indices: Value, count: int, padding: int, by_frequency: bool
) -> Value:
    return layer("embedding_gradient", grad, indices, count, padding, by_frequency)


def _as_bits(x: Tensor) -> Tensor:
    """PyTorch gathers and scatters 16-bit floats through float32, which changes their NaNs."""
    return x.view(torch.int16) if x.dtype in SHORT_FLOATS else x


def _keeps_nans(args: Arguments, kwargs: Keywords) -> bool:
    return args[0].dtype not in SHORT_FLOATS


@by_index("gather", exact=_keeps_nans)
def _gather(steps: Steps, x: Tensor, dim: int, index: Tensor, sparse_grad: bool = False) -> Tensor:
    return _as_bits(x).gather(dim, index).view(x.dtype)


def _places(x: Tensor, pick: Callable[[Tensor], Tensor]) -> Tensor:
    """The numbers, in C order, of the elements that `pick` reads. The others cost nothing."""
    places = pick(torch.zeros((), dtype=torch.int64, device=x.device).expand(x.shape))
    for axis, size in enumerate(x.shape):
        numbers = torch.arange(size, device=x.device).view(-1, *[1] * (x.dim() - axis - 1))
        places = places * size + pick(numbers.expand(x.shape))
    return places


def _write(steps: Steps, x: Tensor, places: Tensor, values: Tensor, accumulate: bool) -> Tensor:
    if values.dtype != x.dtype:
        raise RuntimeError(
            f"expected values of the destination's type {x.dtype}, got {values.dtype}"
        )
    while values.dim() > places.dim() and len(values) == 1:
        values = values[0]
    values = values.to(x.device).expand(places.shape).flatten()
    places = places.flatten()
    if accumulate:
        return steps.compute(torch.ops.aten.index_add.default, x.flatten(), 0, places, values)
    # Every write to a place carries the last value, so their order no longer matters.
    distinct, numbers = places.unique(return_inverse=True)
    turns = torch.arange(len(places), device=x.device)
    last = torch.zeros_like(distinct).scatter_reduce_(0, numbers, turns, "amax")
    result = steps.output()
    if result is not x:
        result.copy_(x)
    # `put_` would raise under `torch.use_deterministic_algorithms`.
    result[None].index_put_(torch.unravel_index(distinct, (1, *x.shape)), values[last])
    return result


_reduction_operator = define(
    "scatter_reduce(Tensor x, Tensor places, Tensor source, str reduction, bool own) -> Tensor",
    lambda x, *_: x.new_empty(x.shape),
)


@rule(_reduction_operator)
def _reduction(call: Call, x: Value, places: Value, source: Value, *how: Any) -> Value:
    if how[0] == "mean":
        return layer("scatter_mean", x, places, source, how[1])
    return layer("scatter_reduce", x, places, source, *how)


def _reduce_at(
    steps: Steps, x: Tensor, places: Tensor, values: Tensor, reduction: str, own: bool
) -> Tensor:
    """With `own`, an element of `x` takes part in its reduction."""
    if reduction not in ("prod", "mean", "amax", "amin"):
        raise RuntimeError(
            f"reduce argument must be sum, prod, mean, amax or amin, got {reduction}"
        )
    if values.dtype != x.dtype:
        raise RuntimeError(f"expected values of the type {x.dtype}, got {values.dtype}")
    operands = x.flatten(), places.flatten(), values.expand(places.shape).flatten()
    return steps.compute(_reduction_operator, *operands, reduction, own)


@by_index("index_reduce", exact=on_integers)
def _index_reduce(steps: Steps, x: Tensor, *where: Any, include_self: bool = True) -> Tensor:
    dim, index, source, reduction = where
    places = _places(x, lambda numbers: numbers.index_select(dim, index))
    return _reduce_at(steps, x, places, source.reshape(places.shape), reduction, include_self)


@by_index("put")
def _put(
    steps: Steps, x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False
) -> Tensor:
    places = _places(x, lambda numbers: numbers.take(index))
    return _write(steps, x, places, source.reshape(places.shape), accumulate)


@by_index("index_put _index_put_impl _unsafe_index_put")
def _index_put(
    steps: Steps,
    x: Tensor,
    indices: Sequence[Tensor | None],
    values: Tensor,
    accumulate: bool = False,
    unsafe: bool = False,
) -> Tensor:
    places = _places(x, lambda numbers: torch.ops.aten.index(numbers, indices))
    return _write(steps, x, places, values, accumulate)


@by_index("scatter.src scatter.value scatter.reduce scatter.value_reduce")
def _scatter(
    steps: Steps,
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Any,
    reduce: str | None = None,
    own: bool = True,
) -> Tensor:
    if index.numel() == 0:
        return x if steps.target is x else steps.output().copy_(x)
    if isinstance(source, torch.Tensor):
        source = source[tuple(map(slice, index.shape))] if source.dim() else source
    else:
        source = x.new_full((), source)
    places = _places(x, lambda numbers: numbers.gather(dim, index))
    if reduce in (None, "add"):
        return _write(steps, x, places, source, reduce is not None)
    return _reduce_at(steps, x, places, source, "prod" if reduce == "multiply" else reduce, own)


@by_index("scatter_add", exact=on_integers)
def _scatter_add(steps: Steps, x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return _scatter(steps, x, dim, index, source, "add")


@by_index("scatter_reduce.two", exact=on_integers)
def _scatter_reduce(steps: Steps, x: Tensor, *where: Any, include_self: bool = True) -> Tensor:
    dim, index, source, reduce = where
    if reduce != "sum":
        return _scatter(steps, x, dim, index, source, reduce, include_self)
    if not include_self:
        x = _as_bits(x).scatter(dim, index, 0).view(x.dtype)
    return _scatter_add(steps, x, dim, index, source)


@by_index("index_copy")
def _index_copy(steps: Steps, x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return _write(
        steps, x, _places(x, lambda numbers: numbers.index_select(dim, index)), source, False
    )


def _within_shape(x: Tensor, indices: Sequence[Tensor | None]) -> list[Tensor | None]:
    pairs = zip(indices, x.shape, strict=False)
    return [None if index is None else index.clamp(-size, size - 1) for index, size in pairs]


@decomposition("_unsafe_masked_index")
def _masked_index(x: Tensor, mask: Tensor, indices: Sequence[Tensor | None], fill: Any) -> Tensor:
    if x.numel() == 0:
        return x.new_full(forms_of(torch.ops.aten.index.Tensor, (x, indices), {})[0].shape, fill)  # type: ignore[union-attr]
    return torch.ops.aten.index(x, _within_shape(x, indices)).masked_fill(~mask, fill)


@decomposition("_unsafe_masked_index_put_accumulate")
def _masked_add(
    x: Tensor, mask: Tensor, indices: Sequence[Tensor | None], values: Tensor
) -> Tensor:
    if x.numel() == 0:
        return x.clone()
    return torch.ops.aten.index_put(
        x, _within_shape(x, indices), values.masked_fill(~mask, 0), True
    )
