"""Arithmetic, casts and activations."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import torch

import samebits as sb
from samebits.torch._call import Call, Uncovered, working_type
from samebits.torch._kernels.table import KERNELS, kernel
from samebits.torch._schemas import Tensor, is_inexact

_LARGEST_WHOLE_POWER = 64


def _common_type(call: Call, operands: tuple[Any, ...]) -> Any:
    """PyTorch's promotion. It is the result's type, unless that was given as `out` or is real."""
    tensors = [x for x in operands if isinstance(x, torch.Tensor)]
    types = [x.dtype for x in tensors if x.dim()] or [x.dtype for x in tensors] or [call.dtype]
    common = reduce(torch.promote_types, types)
    outranked = not is_inexact(common) or (call.dtype.is_complex and not common.is_complex)
    return call.dtype if outranked else common


def apply(function: Callable[..., Any], call: Call, *operands: Any) -> Tensor:
    """One of our elementwise functions."""
    common = _common_type(call, operands)

    def typed(x: Any) -> Any:
        if not isinstance(x, torch.Tensor):
            return x
        # Such a tensor acts as a number, which a 16-bit operation keeps in float32.
        is_number = x.dim() == 0 and (x.dtype != common or x.device != call.home)
        return x.item() if is_number and len(operands) > 1 else call.cast(x, common)

    given = [typed(x) for x in operands]
    if not any(isinstance(x, torch.Tensor) for x in given):
        given[0] = torch.tensor(given[0], dtype=working_type(common), device=call.home)
        return call.run(function, *given)
    if common != call.dtype:
        return call.run(function, *given)
    out = call.output()
    call.run(function, *given, out=out)
    return out


SAME_NAMES = "abs sqrt exp expm1 log log1p sin cos tanh sigmoid erf rsqrt maximum minimum"
KERNELS.update({name: partial(apply, getattr(sb, name)) for name in SAME_NAMES.split()})
KERNELS.update(
    mul=partial(apply, sb.multiply),
    neg=partial(apply, sb.negative),
    clamp_min=partial(apply, sb.maximum),
    clamp_max=partial(apply, sb.minimum),
    reciprocal=lambda call, x: apply(sb.divide, call, 1, x),
    relu=lambda call, x: apply(sb.maximum, call, x, 0),
)


def _formula(name: str, call: Call, *operands: Any) -> Tensor:
    return call.pointwise(name, *operands)


KERNELS.update(
    silu=partial(_formula, "silu"),
    lerp=partial(_formula, "lerp"),
    silu_backward=partial(_formula, "silu_gradient"),
    tanh_backward=partial(_formula, "tanh_gradient"),
    sigmoid_backward=partial(_formula, "sigmoid_gradient"),
    addcmul=lambda call, *operands, value=1: call.pointwise("addcmul", *operands, value),
    addcdiv=lambda call, *operands, value=1: call.pointwise("addcdiv", *operands, value),
)


@kernel("add")
def _add(call: Call, x: Any, y: Any, alpha: Any = 1) -> Tensor:
    return apply(sb.add, call, x, y) if alpha == 1 else apply(sb.fma, call, y, alpha, x)


@kernel("sub")
def _subtract(call: Call, x: Any, y: Any, alpha: Any = 1) -> Tensor:
    return apply(sb.subtract, call, x, y) if alpha == 1 else apply(sb.fma, call, y, -alpha, x)


@kernel("rsub")
def _subtract_from(call: Call, x: Any, y: Any, alpha: Any = 1) -> Tensor:
    return _subtract(call, y, x, alpha)


@kernel("div")
def _divide(call: Call, x: Any, y: Any, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is not None:
        raise Uncovered("with a rounding mode")
    return apply(sb.divide, call, x, y)


def _without_rounding(name: str, call: Call, x: Tensor, decimals: int = 0) -> Tensor:
    if decimals or x.is_complex():
        raise Uncovered("with decimals or complex numbers")
    # The product only resets the NaNs.
    return apply(sb.multiply, call, getattr(torch, name)(x), 1)


KERNELS.update(
    {
        name: partial(_without_rounding, name)
        for name in ("floor", "ceil", "trunc", "round", "sign", "sgn")
    }
)


@kernel("_to_copy")
def _convert(call: Call, x: Tensor, **_: Any) -> Tensor:
    return x


@kernel("copy")
def _copy(call: Call, x: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return call.cast(source, x.dtype).expand(x.shape)


@kernel("arange")
def _arange(call: Call, *limits: Any, **_: Any) -> Tensor:
    _require_whole_limits(call, *limits)
    start = limits[0] if len(limits) > 1 else 0
    return _progression(call, start, limits[2] if len(limits) > 2 else 1)


def _require_whole_limits(call: Call, *limits: Any) -> None:
    if not is_inexact(call.dtype) and any(limit != int(limit) for limit in limits):
        raise Uncovered("of integers between limits that are not whole")


def _progression(call: Call, start: Any, step: Any) -> Tensor:
    counts = call.cast(torch.arange(call.shape[0], device=call.home), torch.float64)
    return call.run(sb.fma, counts, step, start)


@kernel("linspace")
def _linspace(call: Call, start: Any, end: Any, steps: int, **_: Any) -> Tensor:
    start, end = float(start), float(end)
    _require_whole_limits(call, start, end)
    points = _progression(call, start, (end - start) / max(steps - 1, 1))
    if steps > 1:
        points[-1] = end
    return points


@kernel("clamp")
def _clamp(call: Call, x: Tensor, least: Any = None, most: Any = None) -> Tensor:
    if most is None:
        return apply(sb.maximum, call, x, least)
    return apply(sb.minimum, call, x if least is None else apply(sb.maximum, call, x, least), most)


@kernel("hardtanh")
def _hardtanh(call: Call, x: Tensor, least: Any = -1, most: Any = 1) -> Tensor:
    return _clamp(call, x, least, most)


@kernel("hardtanh_backward")
def _hardtanh_gradient(call: Call, grad: Tensor, x: Tensor, least: Any, most: Any) -> Tensor:
    return grad.masked_fill((x <= least) | (x >= most), 0)


@kernel("threshold_backward")
def _relu_gradient(call: Call, grad: Tensor, x: Tensor, threshold: Any) -> Tensor:
    return grad.masked_fill(x <= threshold, 0)


@kernel("leaky_relu")
def _leaky_relu(call: Call, x: Tensor, slope: Any = 0.01) -> Tensor:
    return _leaky_relu_gradient(call, x, x, slope, False)


@kernel("leaky_relu_backward")
def _leaky_relu_gradient(call: Call, grad: Tensor, x: Tensor, slope: Any, _: bool) -> Tensor:
    return torch.where(x > 0, grad, call.run(sb.multiply, grad, slope))


@kernel("gelu")
def _gelu(call: Call, x: Tensor, approximate: str = "none") -> Tensor:
    return call.pointwise("gelu_tanh" if approximate == "tanh" else "gelu", x)


@kernel("gelu_backward")
def _gelu_gradient(call: Call, grad: Tensor, x: Tensor, approximate: str = "none") -> Tensor:
    return call.pointwise(
        "gelu_tanh_gradient" if approximate == "tanh" else "gelu_gradient", grad, x
    )


@kernel("pow")
def _power(call: Call, base: Any, exponent: Any) -> Tensor:
    if isinstance(exponent, int | float):
        if exponent == 0:
            return torch.ones_like(base, dtype=call.dtype)
        if abs(exponent) == 0.5:
            return apply(sb.sqrt if exponent > 0 else sb.rsqrt, call, base)
        if abs(exponent) <= _LARGEST_WHOLE_POWER and exponent == int(exponent):
            return call.pointwise("whole_power", base, exponent)
    if working_type(call.dtype) != torch.float32:
        raise Uncovered(f"for {call.dtype}, unless to a small whole number or a half")
    x, n = (
        call.cast(z, torch.float64).to(call.home)
        if isinstance(z, torch.Tensor)
        else torch.tensor(z, dtype=torch.float64, device=call.home)
        for z in (base, exponent)
    )
    result = call.formula("power_of_magnitude", [x, n], [call.new(call.shape, torch.float64)])
    # C's rules. Only comparisons and exact remainders decide them.
    is_one = (n == 0) | (x == 1) | ((x == -1) & n.isinf())
    result = torch.where(x.signbit() & (n.fmod(2).abs() == 1), -result, result)
    no_root = (x < 0) & x.isfinite() & (n != n.floor())
    return result.masked_fill(no_root, math.nan).masked_fill(is_one, 1)
