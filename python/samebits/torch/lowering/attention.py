"""Attention, in which a query's closed keys take no part."""

from typing import Any

import torch

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.attention_steps import (
    Scores,
    key_product,
    masking_of,
    shares_of,
    weighted_sum,
    zero_if_closed,
)
from samebits.torch.lowering.call import Call, Value, layer, layers, working_type
from samebits.torch.lowering.contractions import matmul
from samebits.torch.lowering.differentiable import Differentiable, is_transformed
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.random import dropout, require_probability
from samebits.torch.lowering.table import composite, rule

_SETTINGS = "Tensor? mask, bool causal, float? scale, float p"


def _result_form(q: Tensor, k: Tensor, v: Tensor, *settings: Any) -> tuple[Tensor, Tensor | None]:
    *_, p, shares_heads = settings
    leading = [list(x.shape[:-2]) for x in (q, k, v)]
    for axes in leading[1:] if shares_heads else ():
        axes[-1] *= q.shape[-3] // axes[-1]
    result = q.new_empty((*_broadcast(*leading), q.shape[-2], v.shape[-1]))
    # PyTorch's fused kernels keep the order of the queries' axes, on which a `view` may rely.
    if q.dim() == 4 and result.shape == q.shape and q.stride(-1) == 1 and not p:
        result = torch.empty_like(q)
    return result, q.new_empty(2, dtype=torch.int64) if p else None


def _broadcast(*shapes: Any) -> Any:
    return shapes[0] if shapes.count(shapes[0]) == len(shapes) else torch.broadcast_shapes(*shapes)


_attention_operator = define(
    f"attention(Tensor q, Tensor k, Tensor v, {_SETTINGS}, bool shares_heads)"
    " -> (Tensor result, Tensor? key)",
    _result_form,
)
_gradient_operator = define(
    f"attention_gradient(Tensor grad, Tensor q, Tensor k, Tensor v, {_SETTINGS}, Tensor? key)"
    " -> (Tensor, Tensor, Tensor)",
    lambda grad, *operands: tuple(x.new_empty(x.shape) for x in operands[:3]),
)
_dropout_operator = define(
    "dropout_by_key(Tensor key, Tensor x, float p) -> (Tensor result, Tensor kept)",
    lambda key, x, p: (x.new_empty(x.shape), x.new_empty(x.shape, dtype=torch.bool)),
)


@rule(_attention_operator)
def _fused(call: Call, *args: Any) -> list[Value | None]:
    *operands, p, _ = args
    key = call.key() if p else None
    return [layer("attention", *operands, key, p), key]


@rule(_gradient_operator)
def _fused_gradient(call: Call, *args: Any) -> list[Value]:
    *operands, p, key = args
    return layers("attention_gradient", *operands, key, p)[:3]


@rule(_dropout_operator)
def _dropout_by_key(call: Call, *args: Any) -> list[Value]:
    return layers("dropout", *args)


@composite("scaled_dot_product_attention")
def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    _check_types(query, key, value, attn_mask)
    require_probability(dropout_p)
    settings = attn_mask, is_causal, scale, dropout_p
    is_recorded = torch.is_grad_enabled() and torch._C._any_requires_grad(
        query, key, value, attn_mask
    )
    needs_steps = is_transformed() or (is_recorded and torch._C._any_requires_grad(attn_mask))
    if not is_recorded and not needs_steps:
        return _attention_operator(query, key, value, *settings, enable_gqa)[0]
    q, k, v = (x.to(working_type(query.dtype)) for x in (query, key, value))
    if enable_gqa:
        k, v = (x.repeat_interleave(q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    batch = _broadcast(q.shape[:-2], k.shape[:-2])
    # One matrix of keys or values has another gradient, which is one product over the batch.
    if needs_steps or _broadcast(batch, v.shape[:-2]) != batch or 2 in (k.dim(), v.dim()):
        masking = masking_of(attn_mask, is_causal, q, k)
        shares = dropout(shares_of(q, k, masking, scale), dropout_p, True)
        return weighted_sum(shares, v, masking.is_open).to(query.dtype)
    # These are the views that the steps make, whose order is that in which gradients are added up.
    q, k, v = (x.expand(*batch, -1, -1) for x in (q, k.mT, v))
    return _FusedAttention.apply(q, k.mT, v, *settings)[0].to(query.dtype)


def _check_types(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> None:
    if not query.dtype == key.dtype == value.dtype or not query.is_floating_point():
        raise RuntimeError("Expected query, key, and value to have the same floating dtype")
    if min(query.dim(), key.dim(), value.dim()) < 2:
        raise RuntimeError("Expected query, key, and value to all be at least 2 dimensional")
    if mask is not None and mask.dtype not in (torch.bool, torch.float32, query.dtype):
        raise RuntimeError(
            "Expected attn_mask dtype to be bool or float or to match query dtype, but got "
            f"attn_mask.dtype: {mask.dtype} and query.dtype: {query.dtype} instead."
        )


class _FusedAttention(torch.autograd.Function):  # type: ignore[misc]
    """Its further results hold no data. They stand for the shares before and after dropout, whose
    gradients a second derivative adds up just as it does among the steps.
    """

    @staticmethod
    def forward(
        ctx: Any, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, *settings: Any
    ) -> tuple[Tensor, ...]:
        result, key = _attention_operator(q, k, v, mask, *settings, False)
        shape = (*q.shape[:-1], k.shape[-2])
        stand_ins = [q.new_empty_strided(shape, [0] * q.dim()) for _ in range(2)]
        ctx.settings = settings
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(q, k, v, mask, key, *stand_ins)
        return result, *stand_ins

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None, *of_stand_ins: Tensor | None) -> tuple[Any, ...]:
        saved = ctx.saved_tensors
        others = [x for x in of_stand_ins if x is not None]
        if grad is None and not others:
            return (None,) * 7
        if others or torch.is_grad_enabled() or is_transformed() or _is_batched(grad):
            gradients = _gradients_by_steps(grad, of_stand_ins, saved, *ctx.settings)
        else:
            gradients = _gradient_operator(grad, *saved[:4], *ctx.settings, saved[4])
        return *gradients, None, None, None, None


def _is_batched(x: Tensor) -> bool:
    return bool(torch._C._functorch.is_legacy_batchedtensor(x))


def _gradients_by_steps(
    grad: Tensor | None, of_stand_ins: Any, saved: Any, causal: bool, scale: float | None, p: float
) -> tuple[Tensor | None, ...]:
    q, k, v, mask, key, *stand_ins = saved
    with torch.no_grad():
        masking = masking_of(mask, causal, q, k)
        values = shares_of(q, k, masking, scale)
        survivors, kept = _dropout_operator(key, values, p) if p else (values, None)
    shares, dropped = map(_StandFor.apply, stand_ins, (values, survivors))
    is_open = masking.is_open
    of_v, pulled = None, of_stand_ins[1]
    if grad is not None:
        # A plain product's gradient passes a view, where its two uses are added up first.
        grad = grad.view_as(grad) if is_open is None else grad
        pulled = _sum(pulled, zero_if_closed(key_product(grad, v.mT, is_open), is_open))
        of_v = matmul(dropped.mT, grad)
    if pulled is not None and kept is not None:
        pulled = pulled * (kept.to(q.dtype) * (1 / (1 - p) if p < 1 else 0))
    pulled = torch.ops.aten._softmax_backward_data(
        _sum(of_stand_ins[0], pulled), shares, -1, q.dtype
    )
    pulled = Scores.apply(zero_if_closed(pulled, is_open), None, None, q.shape[-1], scale)
    return weighted_sum(pulled, k, is_open), matmul(q.mT, pulled).mT, of_v


def _sum(x: Tensor | None, y: Tensor | None) -> Tensor | None:
    return x if y is None else y if x is None else x + y


class _StandFor(Differentiable):
    """The values, whose gradient goes to their stand-in."""

    @staticmethod
    def forward(stand_in: Tensor, values: Tensor) -> Tensor:
        return values.detach()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return grad, None
