"""Products of any rank, each in an order that no size or stride changes."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import torch

from samebits.torch._schemas import SHORT_FLOATS, Operator, Tensor, split_as_pytorch
from samebits.torch.lowering.call import Call, Uncovered, Value
from samebits.torch.lowering.differentiable import Differentiable, primals
from samebits.torch.lowering.products import vecdot_operator
from samebits.torch.lowering.table import UNDER_VMAP, composite

aten = torch.ops.aten


def rows(x: Tensor) -> Tensor:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


@composite("matmul")
def matmul(x: Tensor, y: Tensor) -> Tensor:
    if x.dim() == 0 or y.dim() == 0:
        raise RuntimeError("both arguments to matmul need to be at least 1D")
    if y.dim() == 1:
        return matmul(x, y.unsqueeze(1)).squeeze(-1)
    if y.dim() == 2:
        return aten._unsafe_view(rows(x).mm(y), (*x.shape[:-1], y.shape[1]))
    if x.dim() == 1:
        return matmul(x.unsqueeze(0), y).squeeze(-2)
    batch = torch.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    x, y = (z.expand(*batch, -1, -1).reshape(math.prod(batch), *z.shape[-2:]) for z in (x, y))
    return aten._unsafe_view(x.bmm(y), (*batch, x.shape[1], y.shape[2]))


def _linear_in_one(call: Call, x: Value, weight: Value, bias: Value | None = None) -> Value:
    operands = [each for each in (x, weight, bias) if each is not None]
    if weight.ndim != 2 or len({each.dtype for each in operands}) > 1 or (bias and bias.ndim > 1):
        raise Uncovered("in one call")
    return x.reshape((math.prod(x.shape[:-1]), x.shape[-1])).matmul(weight.permute((1, 0)), bias)


@composite("linear", whole=_linear_in_one)
def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if bias is None:
        return matmul(x, weight.t())
    if weight.dim() != 2 or bias.dim() > 1:
        return matmul(x, weight.t()) + bias
    return aten._unsafe_view(bias.addmm(rows(x), weight.t()), (*x.shape[:-1], len(weight)))


@composite("einsum")
def _einsum(equation: str, operands: Sequence[Tensor], *, path: Any = None) -> Tensor:
    """`path` is the order that opt_einsum, if it is installed, finds cheapest for these sizes."""
    return split_as_pytorch(aten.einsum.default, equation, operands)


@composite("linalg_multi_dot")
def _multi_dot(factors: Sequence[Tensor]) -> Tensor:
    ranks = [x.dim() for x in factors]
    if len(ranks) < 2 or not {ranks[0], ranks[-1]} <= {1, 2} or not set(ranks[1:-1]) <= {2}:
        raise RuntimeError(
            "multi_dot(): expected two or more matrices, of which the first and the last may be "
            f"vectors, but got the ranks {ranks}"
        )
    return reduce(matmul, factors)


@composite("chain_matmul")
def _chain_matmul(matrices: Sequence[Tensor]) -> Tensor:
    if not matrices or any(x.dim() != 2 for x in matrices):
        raise RuntimeError("chain_matmul(): expected one or more matrices")
    return _multi_dot(matrices) if len(matrices) > 1 else matrices[0].clone()


@composite("tensordot")
def _tensordot(x: Tensor, y: Tensor, x_axes: Sequence[int], y_axes: Sequence[int]) -> Tensor:
    if len(x_axes) != len(y_axes):
        raise RuntimeError("both dimension lists should have same length")
    count = len(x_axes)
    x = x.movedim(tuple(x_axes), tuple(range(-count, 0)))
    y = y.movedim(tuple(y_axes), tuple(range(count)))
    for axis in range(count):
        lengths = x.shape[axis - count], y.shape[axis]
        # PyTorch broadcasts an axis of length 1 by summing its partner first.
        if lengths[0] != lengths[1] == 1:
            x = x.sum(axis - count, keepdim=True, dtype=x.dtype)
        elif lengths[1] != lengths[0] == 1:
            y = y.sum(axis, keepdim=True, dtype=y.dtype)
        elif lengths[0] != lengths[1]:
            raise RuntimeError(f"contracted dimensions need to match, but got the sizes {lengths}")
    left, right, depth = x.shape[: x.dim() - count], y.shape[count:], math.prod(y.shape[:count])
    product = x.reshape(math.prod(left), depth).mm(y.reshape(depth, math.prod(right)))
    return aten._unsafe_view(product, (*left, *right))


@composite("inner")
def _inner(x: Tensor, y: Tensor) -> Tensor:
    if x.dim() == 0 or y.dim() == 0:
        return x * y
    if x.shape[-1] != y.shape[-1]:
        raise RuntimeError(
            "inner() the last dimension must match on both input tensors but got shapes "
            f"{list(x.shape)} and {list(y.shape)}"
        )
    return _tensordot(x, y, [-1], [-1])


class _Vecdot(Differentiable):
    @staticmethod
    def forward(x: Tensor, y: Tensor) -> Tensor:
        return vecdot_operator(x, y)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, y = ctx.saved_tensors
        return grad.conj().unsqueeze(-1) * y, grad.unsqueeze(-1) * x

    @staticmethod
    def tangent(ctx: Any, x_tangent: Tensor, y_tangent: Tensor) -> Tensor:
        x, y = primals(ctx)
        return _Vecdot.apply(x_tangent, y) + _Vecdot.apply(x, y_tangent)


@composite("linalg_vecdot")
def _vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    return _Vecdot.apply(*(z.movedim(dim, -1) for z in torch.broadcast_tensors(x, y)))


def _exact_dot(x: Tensor, y: Tensor) -> Tensor:
    """`vmap` would make it a matrix product."""
    is_valid = x.dim() == 1 and x.shape == y.shape and x.dtype == y.dtype
    return _Vecdot.apply(x, y) if is_valid else NotImplemented


def _narrowed_once(func: Operator, *operands: Tensor, **factors: Any) -> Tensor:
    """`vmap` would narrow the product before it adds the bias."""
    dtype = operands[0].dtype
    if dtype not in SHORT_FLOATS or any(x.dtype != dtype for x in operands):
        return NotImplemented
    return func(*(x.float() for x in operands), **factors).to(dtype)


UNDER_VMAP[aten.vdot.default] = _exact_dot
UNDER_VMAP[aten.dot.default] = lambda x, y: _exact_dot(x.conj(), y)
for func in (aten.addmm.default, aten.addmv.default, aten.baddbmm.default):
    UNDER_VMAP[func] = partial(_narrowed_once, func)
