"""Sums, norms of vectors and softmax."""

import math
from functools import partial
from typing import Any

import torch

from samebits.torch._schemas import Dims, Tensor, axes_of
from samebits.torch.lowering.call import (
    COMPLEX,
    FLOATING,
    NUMBERS,
    REAL,
    Call,
    Uncovered,
    Value,
    cast,
    layer,
    working_type,
)
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.table import decomposition, on_integers, rule

sum_of_rows_operator = define(
    "sum_of_rows(Tensor x, ScalarType dtype) -> Tensor",
    lambda x, dtype: x.new_empty((*x.shape[:-2], x.shape[-1]), dtype=dtype),
)


def _terms(call: Call, x: Value) -> tuple[Value, str | None]:
    """With the total's type. PyTorch converts the terms first, which a wider type need not."""
    if x.dtype in FLOATING and call.dtype in ("float64", working_type(x.dtype)):
        return x, call.dtype
    return cast(x, call.dtype), None


def _total(
    name: str, call: Call, x: Value, dim: Dims = None, keepdim: bool = False, dtype: Any = None
) -> Value:
    x, total = _terms(call, x)
    return x.reduce(name, axes_of(dim), total)


rule("sum sum.dim_IntList", types=NUMBERS, exact=on_integers)(partial(_total, "sum"))
rule("mean mean.dim", types=NUMBERS)(partial(_total, "mean"))


@rule("cumsum", types=NUMBERS, exact=on_integers)
def _cumsum(call: Call, x: Value, dim: int, dtype: Any = None) -> Value:
    x, total = _terms(call, x)
    return layer("cumsum", x, dim, total)


@rule(sum_of_rows_operator)
def _sum_of_rows(call: Call, x: Value, dtype: str) -> Value:
    return x.reduce("sum", (-2,), dtype)


def _spread(
    name: str,
    call: Call,
    x: Value,
    dim: Dims = None,
    correction: float | None = None,
    keepdim: bool = False,
) -> Value:
    if correction is not None and correction < 0:
        raise Uncovered("with a negative correction")
    return layer(name, x, axes_of(dim), 1.0 if correction is None else float(correction))


def _with_mean(name: str, call: Call, x: Value, dim: Dims = None, **options: Any) -> list[Value]:
    return [_spread(name, call, x, dim, **options), x.reduce("mean", axes_of(dim))]


for _name in ("var", "std"):
    rule(f"{_name}.correction", types=NUMBERS)(partial(_spread, _name))
    rule(f"{_name}_mean.correction", types=NUMBERS)(partial(_with_mean, _name))


@rule("linalg_vector_norm", types=FLOATING | COMPLEX)
@rule(
    "norm.Scalar norm.ScalarOpt_dtype norm.ScalarOpt_dim norm.ScalarOpt_dim_dtype",
    types=FLOATING | COMPLEX,
)
def _norm(
    call: Call,
    x: Value,
    order: float | None = 2,
    dim: Dims = None,
    keepdim: bool = False,
    dtype: Any = None,
) -> Value:
    order = 2 if order is None else order
    if not keepdim and x.ndim and len(call.shape) > x.ndim - len(axes_of(dim) or x.shape):
        # An old meta kernel keeps an axis of length 1 that is counted from the end.
        dropped = {axis % x.ndim for axis in axes_of(dim) or ()}
        shape = tuple(n for axis, n in enumerate(x.shape) if axis not in dropped)
        call.amend(0, shape=shape, strides=torch.empty(shape, device="meta").stride())
    if call.dtype in COMPLEX:
        raise Uncovered("with a complex result")
    return layer("vector_norm", x, float(order), axes_of(dim), call.dtype)


@rule("nansum", types=REAL, exact=on_integers)
def _nansum(
    call: Call, x: Value, dim: Dims = None, keepdim: bool = False, dtype: Any = None
) -> Value:
    x, total = _terms(call, x)
    return layer("nansum", x, axes_of(dim), total)


@rule("prod prod.dim_int", types=REAL, exact=on_integers)
def _prod(
    call: Call, x: Value, dim: Dims = None, keepdim: bool = False, dtype: Any = None
) -> Value:
    x, total = _terms(call, x)
    return layer("prod", x, axes_of(dim), total)


@rule("cumprod", types=REAL, exact=on_integers)
def _cumprod(call: Call, x: Value, dim: int, dtype: Any = None) -> Value:
    x, total = _terms(call, x)
    return layer("cumprod", x, dim, total)


@rule("logcumsumexp _logcumsumexp")
def _logcumsumexp(call: Call, x: Value, dim: int) -> Value:
    return layer("logcumsumexp", x, dim)


@decomposition("trace", exact=on_integers)
def _trace(x: Tensor) -> Tensor:
    if x.dim() != 2:
        raise RuntimeError(f"expected a matrix, but got a tensor with {x.dim()} dimensions")
    return x.diagonal().sum()


@rule("logsumexp")
def _logsumexp(call: Call, x: Value, dim: Dims, keepdim: bool = False) -> Value:
    if math.prod(x.shape) == 0:
        return call.filled(-math.inf)
    return layer("logsumexp", *call.widen(x), axes_of(dim))


def _softmax(name: str, call: Call, x: Value, dim: int, *_: Any) -> Value:
    return layer(name, x.cast(call.dtype), dim)


def _softmax_gradient(name: str, call: Call, grad: Value, y: Value, dim: int, _: Any) -> Value:
    return layer(name, *call.widen(grad, y), dim)


for _name in ("softmax", "log_softmax"):
    rule(f"_{_name}")(partial(_softmax, _name))
    rule(f"_{_name}_backward_data")(partial(_softmax_gradient, f"{_name}_gradient"))
rule("_safe_softmax")(partial(_softmax, "safe_softmax"))


def _softmax_into(func: Any, x: Tensor, dim: int, dtype: Any = None, *, out: Tensor) -> Tensor:
    return func(x if dtype is None else x.to(dtype), dim, False, out=out)


for _name in ("softmax", "log_softmax"):
    decomposition(f"{_name}.int_out")(
        partial(_softmax_into, getattr(torch.ops.aten, f"_{_name}").out)
    )
