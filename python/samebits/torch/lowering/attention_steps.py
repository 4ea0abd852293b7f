"""The steps of attention, each with derivatives of every order. They hold all the scores."""

import math
from typing import Any, NamedTuple

import torch

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import REAL, Call, Value, layer
from samebits.torch.lowering.contractions import matmul, rows
from samebits.torch.lowering.differentiable import Differentiable, primals
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.table import rule


def _product_form(x: Tensor, y: Tensor, is_open: Tensor) -> Tensor:
    if x.shape[-1] != y.shape[-2]:
        raise RuntimeError(f"attention has {x.shape[-1]} keys but {y.shape[-2]} values")
    return x.new_empty((*x.shape[:-1], y.shape[-1]))


masked_matmul_operator = define(
    "masked_matmul(Tensor x, Tensor y, Tensor is_open) -> Tensor", _product_form
)
_open_keys_operator = define(
    "open_keys(Tensor mask) -> Tensor", lambda mask: mask.new_empty(mask.shape, dtype=torch.bool)
)
_scores_operator = define(
    "attention_scores(Tensor product, Tensor? mask, Tensor? is_open, SymInt width, float? scale)"
    " -> Tensor",
    lambda product, *_: product.new_empty(product.shape),
)


@rule(masked_matmul_operator)
def _masked_matmul(call: Call, x: Value, y: Value, is_open: Value) -> Value:
    return layer("masked_matmul", x, y, is_open)


@rule(_open_keys_operator, types=REAL)
def _open_keys(call: Call, mask: Value) -> Value:
    return layer("open_keys", mask)


@rule(_scores_operator)
def _scores(call: Call, *args: Any) -> Value:
    return layer("attention_scores", *args)


class Masking(NamedTuple):
    added: Tensor | None = None
    is_open: Tensor | None = None


def masking_of(mask: Tensor | None, is_causal: bool, q: Tensor, k: Tensor) -> Masking:
    if is_causal:
        earlier = torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool, device=q.device).tril()
        closed = False if mask is None or mask.dtype == torch.bool else -math.inf
        mask = earlier if mask is None else mask.where(earlier, closed)
    if mask is None:
        return Masking()
    return Masking(None if mask.dtype == torch.bool else mask, open_keys(mask, k.shape[-2]))


def shares_of(q: Tensor, k: Tensor, masking: Masking, scale: float | None) -> Tensor:
    product = key_product(q, k.mT, masking.is_open)
    if masking.is_open is not None:
        shape = masking.is_open.shape
        if torch.broadcast_shapes(shape, product.shape) != product.shape:
            raise RuntimeError(
                f"attn_mask of shape {list(shape)} does not broadcast to {list(product.shape)}"
            )
    return torch.ops.aten._safe_softmax(Scores.apply(product, *masking, q.shape[-1], scale), -1)


def key_product(x: Tensor, y: Tensor, is_open: Tensor | None) -> Tensor:
    return matmul(x, y) if is_open is None else _KeyProduct.apply(*_in_one_batch(x, y), is_open)


def weighted_sum(x: Tensor, y: Tensor, is_open: Tensor | None) -> Tensor:
    return matmul(x, y) if is_open is None else _WeightedSum.apply(*_in_one_batch(x, y), is_open)


def open_keys(mask: Tensor, count: int) -> Tensor:
    """Which of `count` keys take part, in a shape that broadcasts to the scores."""
    mask = torch.atleast_2d(mask.detach())
    if mask.dtype != torch.bool:
        mask = _open_keys_operator(mask)
    return mask.expand(*mask.shape[:-1], count)


def _in_one_batch(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """As in `matmul`, one matrix on the right is not repeated."""
    if y.dim() == 2:
        return x, y
    batch = torch.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    return x.expand(*batch, -1, -1), y.expand(*batch, -1, -1)


def _right_gradient(x: Tensor, y: Tensor, grad: Tensor) -> Tensor:
    return matmul(rows(x).mT, rows(grad)) if y.dim() == 2 else matmul(x.mT, grad)


class Scores(Differentiable):
    """The scaled product plus the mask, and -inf at the closed keys."""

    @staticmethod
    def forward(
        product: Tensor, mask: Tensor | None, is_open: Tensor | None, width: int, scale: Any
    ) -> Tensor:
        return _scores_operator(product, mask, is_open, width, scale)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.scaling = inputs[3:]
        Differentiable.setup_context(ctx, inputs[2:3], output)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        grad = zero_if_closed(grad, *ctx.saved_tensors)
        wanted = ctx.needs_input_grad
        of_product = Scores.apply(grad, None, None, *ctx.scaling) if wanted[0] else None
        return of_product, grad if wanted[1] else None, None, None, None

    @staticmethod
    def tangent(ctx: Any, of_product: Tensor, of_mask: Tensor | None, *_: Any) -> Tensor:
        tangent = Scores.apply(of_product, of_mask, None, *ctx.scaling)
        return zero_if_closed(tangent, *ctx.saved_tensors)


def zero_if_closed(x: Tensor, is_open: Tensor | None) -> Tensor:
    return x if is_open is None else x.where(is_open, 0)


class _KeyProduct(Differentiable):
    """A product with a column for each key. The caller discards those of the closed keys."""

    @staticmethod
    def forward(x: Tensor, y: Tensor, is_open: Tensor) -> Tensor:
        return matmul(x, y)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, y, is_open = ctx.saved_tensors
        wanted = ctx.needs_input_grad
        of_x = _WeightedSum.apply(grad, y.mT, is_open) if wanted[0] else None
        return of_x, _right_gradient(x, y, grad) if wanted[1] else None, None

    @staticmethod
    def tangent(ctx: Any, x_tangent: Tensor, y_tangent: Tensor, _: Any) -> Tensor:
        x, y, is_open = primals(ctx)
        return _KeyProduct.apply(x_tangent, y, is_open) + _KeyProduct.apply(x, y_tangent, is_open)


class _WeightedSum(Differentiable):
    """A product over each row's open keys. The weights of the others are zero."""

    @staticmethod
    def forward(x: Tensor, y: Tensor, is_open: Tensor) -> Tensor:
        return masked_matmul_operator(x, y, is_open)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, y, is_open = ctx.saved_tensors
        wanted = ctx.needs_input_grad
        of_x = _KeyProduct.apply(grad, y.mT, is_open).where(is_open, 0) if wanted[0] else None
        return of_x, _right_gradient(x, y, grad) if wanted[1] else None, None

    @staticmethod
    def tangent(ctx: Any, x_tangent: Tensor, y_tangent: Tensor, _: Any) -> Tensor:
        x, y, is_open = primals(ctx)
        return _WeightedSum.apply(x_tangent, y, is_open) + _WeightedSum.apply(x, y_tangent, is_open)
