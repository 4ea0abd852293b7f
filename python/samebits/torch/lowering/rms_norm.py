"""RMS norm, with derivatives of every order."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from samebits.torch._schemas import Tensor, split_as_pytorch
from samebits.torch.lowering.call import Call, Value, layers, working_type
from samebits.torch.lowering.differentiable import Differentiable, primals
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.reductions import sum_of_rows_operator
from samebits.torch.lowering.table import composite, rule


def _forward_form(x: Tensor, weight: Tensor | None, rank: int, _: float) -> tuple[Tensor, Tensor]:
    r = x.new_empty((*x.shape[:-rank], *[1] * rank), dtype=working_type(x.dtype))
    return torch.empty_like(x), r


rms_norm_operator = define(
    "rms_norm(Tensor x, Tensor? weight, int rank, float eps) -> (Tensor result, Tensor r)",
    _forward_form,
)
rms_norm_gradient_operator = define(
    "rms_norm_gradient(Tensor grad, Tensor x, Tensor? weight, Tensor r, int rank)"
    " -> (Tensor of_x, Tensor terms_of_weight)",
    lambda grad, x, weight, r, rank: (torch.empty_like(x), torch.empty_like(x, dtype=r.dtype)),
)


@rule(rms_norm_operator)
def _forward(call: Call, x: Value, weight: Value | None, rank: int, eps: float) -> list[Value]:
    return layers("rms_norm", x, weight, tuple(range(-rank, 0)), eps)


@rule(rms_norm_gradient_operator)
def _gradient(
    call: Call, grad: Value, x: Value, weight: Value | None, r: Value, rank: int
) -> list[Value]:
    return layers("rms_norm_gradient", grad, x, weight, r, tuple(range(-rank, 0)))


@composite("rms_norm")
def _rms_norm(
    x: Tensor, shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    for given in (x.shape[-len(shape) :], shape if weight is None else weight.shape):
        if tuple(given) != tuple(shape):
            raise RuntimeError(f"rms_norm: expected the shape {list(shape)}, got {list(given)}")
    if not x.is_floating_point() or not shape:
        return split_as_pytorch(torch.ops.aten.rms_norm.default, x, shape, weight, eps)
    if eps is None:
        eps = torch.finfo(working_type(x.dtype)).eps
    return _RmsNorm.apply(x, weight, len(shape), eps)[0]


class _Jacobian:
    """Of h = x·r. It is symmetric, and so serves gradients and tangents alike."""

    def __init__(self, x: Tensor, rank: int, eps: float) -> None:
        self._axes = tuple(range(-rank, 0))
        x = x.to(working_type(x.dtype))
        self._r = (self._mean(x * x) + eps).rsqrt()
        self.h = x * self._r

    def times(self, u: Tensor) -> Tensor:
        return self._r * (u - self.h * self._mean(u * self.h))

    def _mean(self, x: Tensor) -> Tensor:
        return x.mean(self._axes, keepdim=True)


class _RmsNorm(Differentiable):
    @staticmethod
    def forward(x: Tensor, weight: Tensor | None, rank: int, eps: float) -> tuple[Tensor, Tensor]:
        return rms_norm_operator(x, weight, rank, eps)  # type: ignore[no-any-return]

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        x, weight, ctx.rank, ctx.eps = inputs
        ctx.mark_non_differentiable(output[1])
        Differentiable.setup_context(ctx, (x, weight, output[1]), output)

    @staticmethod
    def backward(ctx: Any, grad: Tensor, _: Any) -> tuple[Tensor | None, ...]:
        x, weight, r = ctx.saved_tensors
        if torch.is_grad_enabled() or torch.autograd.forward_ad._current_level >= 0:
            # These steps have the fused formula's bits, and derivatives of their own.
            jacobian = _Jacobian(x, ctx.rank, ctx.eps)
            grad = grad.to(r.dtype)
            of_x = jacobian.times(grad if weight is None else grad * weight.to(r.dtype)).to(x.dtype)
            terms = grad * jacobian.h
        else:
            of_x, terms = rms_norm_gradient_operator(grad, x, weight, r, ctx.rank)
        if not ctx.needs_input_grad[1]:
            return of_x, None, None, None
        terms = terms.reshape(math.prod(x.shape[: -ctx.rank]), weight.numel())
        return of_x, _SumOfRows.apply(terms, weight.dtype).reshape(weight.shape), None, None

    @staticmethod
    def tangent(ctx: Any, x_tangent: Tensor, weight_tangent: Tensor, *_: Any) -> tuple[Any, None]:
        x, weight, r = primals(ctx)
        jacobian = _Jacobian(x, ctx.rank, ctx.eps)
        tangent = jacobian.times(x_tangent.to(r.dtype))
        if weight is not None:
            tangent = tangent * weight + jacobian.h * weight_tangent
        return tangent.to(x.dtype), None


class _SumOfRows(Differentiable):
    """Rounded once to a narrower type, to which `torch.sum` would first convert the terms."""

    @staticmethod
    def forward(terms: Tensor, dtype: Any) -> Tensor:
        return sum_of_rows_operator(terms, dtype)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.shape, ctx.dtype = inputs[0].shape, inputs[1]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return grad.expand(ctx.shape), None

    @staticmethod
    def tangent(ctx: Any, tangent: Tensor, _: Any) -> Tensor:
        return _SumOfRows.apply(tangent, ctx.dtype)
