"""Arithmetic, casts and activations."""

from functools import partial, reduce
from typing import Any

import torch

from samebits import _core
from samebits._operations import MATHS
from samebits.torch._schemas import Arguments, Keywords
from samebits.torch.lowering.call import (
    COMPLEX,
    FLOATING,
    INTEGRAL,
    STORED,
    Call,
    Term,
    Value,
    cast,
    layer,
    name_of,
    require_type,
    torch_type,
    working_type,
)
from samebits.torch.lowering.table import Condition, never, on_integers, rule

_INEXACT = FLOATING | COMPLEX

_arithmetic = partial(rule, takes_numbers=True)


def _promoted(a: str, b: str) -> str:
    return a if a == b else name_of(torch.promote_types(torch_type(a), torch_type(b)))


def _common_type(call: Call, operands: tuple[Term, ...]) -> str:
    """PyTorch's promotion. It is the result's type, unless that was given as `out` or is real."""
    values = [x for x in operands if isinstance(x, Value)]
    types = [x.dtype for x in values if x.ndim] or [x.dtype for x in values] or [call.dtype]
    common = reduce(_promoted, types)
    outranked = common in INTEGRAL or (call.dtype in COMPLEX and common not in COMPLEX)
    return call.dtype if outranked else common


def apply(name: str, call: Call, *operands: Term) -> Value:
    """A row of the operation table, with PyTorch's promotion."""
    common = _common_type(call, operands)
    # A 0-d tensor of another type acts as a number, which a 16-bit operation keeps in float32.
    is_number = [
        not isinstance(x, Value) or (x.ndim == 0 and x.dtype != common and len(operands) > 1)
        for x in operands
    ]
    working = working_type(common) if any(is_number) else common
    terms = [
        call.typed(x if number else cast(x, common), working)
        for x, number in zip(operands, is_number, strict=True)
    ]
    result = _core.map(name, terms)
    return result if working == common else result.cast(common)


def _primitive(
    overloads: str, name: str, types: frozenset[str] = FLOATING, exact: Condition = never
) -> None:
    _arithmetic(overloads, types=types, exact=exact)(partial(apply, name))


for _name in {"sqrt", *MATHS} - {"pow"}:
    _primitive(_name, _name)
_primitive("fmod.Tensor fmod.Scalar", "fmod", exact=on_integers)
_primitive(
    "remainder.Tensor remainder.Scalar remainder.Scalar_Tensor", "remainder", exact=on_integers
)
_arithmetic("copysign.Tensor copysign.Scalar")(partial(apply, "copysign"))
_primitive("abs", "abs", _INEXACT, on_integers)
_primitive("neg", "negative", _INEXACT, on_integers)
_primitive("mul.Tensor mul.Scalar", "multiply", _INEXACT, on_integers)
_primitive("maximum", "maximum", exact=on_integers)
_primitive("minimum", "minimum", exact=on_integers)

for _name in ("floor", "ceil", "trunc", "round"):
    rule(_name, exact=on_integers)(partial(apply, _name))
_arithmetic("clamp_min clamp_min.Tensor", exact=on_integers)(partial(apply, "maximum"))
_arithmetic("clamp_max clamp_max.Tensor", exact=on_integers)(partial(apply, "minimum"))


def _scaled_sum(call: Call, x: Term, y: Term, alpha: Any) -> Value:
    require_type(call.dtype, FLOATING)
    return apply("fma", call, y, alpha, x)


@_arithmetic("add.Tensor add.Scalar", types=_INEXACT, exact=on_integers)
def _add(call: Call, x: Term, y: Term, alpha: Any = 1) -> Value:
    return apply("add", call, x, y) if alpha == 1 else _scaled_sum(call, x, y, alpha)


@_arithmetic("sub.Tensor sub.Scalar", types=_INEXACT, exact=on_integers)
def _subtract(call: Call, x: Term, y: Term, alpha: Any = 1) -> Value:
    return apply("subtract", call, x, y) if alpha == 1 else _scaled_sum(call, x, y, -alpha)


@_arithmetic("rsub.Tensor rsub.Scalar", types=_INEXACT, exact=on_integers)
def _subtract_from(call: Call, x: Term, y: Term, alpha: Any = 1) -> Value:
    return _subtract(call, y, x, alpha)


def _rounds_integers(args: Arguments, kwargs: Keywords) -> bool:
    return bool(kwargs.get("rounding_mode")) and on_integers(args, kwargs)


@_arithmetic(
    "div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode", types=_INEXACT, exact=_rounds_integers
)
def _divide(call: Call, x: Term, y: Term, rounding_mode: str | None = None) -> Value:
    if rounding_mode is None:
        return apply("divide", call, x, y)
    require_type(call.dtype, FLOATING)
    return layer(f"{rounding_mode}_divide", *call.widen(x, y))


@rule("reciprocal", types=_INEXACT)
def _reciprocal(call: Call, x: Value) -> Value:
    return apply("divide", call, 1, x)


@rule("round.decimals", exact=on_integers)
def _round(call: Call, x: Value, decimals: int) -> Value:
    return (
        layer("round_decimals", *call.widen(x, decimals)) if decimals else apply("round", call, x)
    )


@rule("sign", exact=on_integers)
@rule("sgn", types=_INEXACT, exact=on_integers)
def _sign(call: Call, x: Value) -> Value:
    return layer("direction" if x.dtype in COMPLEX else "sign", x)


@rule("pow.Tensor_Scalar", types=_INEXACT, exact=on_integers)
@rule("pow.Tensor_Tensor pow.Scalar", exact=on_integers)
def _power(call: Call, base: Term, exponent: Term) -> Value:
    is_number = isinstance(exponent, int | float)
    if is_number and exponent == 0:
        return call.filled(1)
    require_type(call.dtype, FLOATING)
    if is_number and abs(exponent) == 0.5:
        return apply("sqrt" if exponent > 0 else "rsqrt", call, base)
    if is_number and abs(exponent) <= _core.LARGEST_WHOLE_POWER and exponent == int(exponent):
        return layer("whole_power", *call.widen(base), int(exponent))
    if call.dtype == "float64":
        return apply("pow", call, base, exponent)
    return layer("power", *(call.typed(x, "float64") for x in (base, exponent)), call.dtype)


@_arithmetic("addcmul", exact=on_integers)
def _addcmul(call: Call, *operands: Value, value: Term = 1) -> Value:
    return layer("addcmul", *call.widen(*operands, value))


@_arithmetic("addcdiv")
def _addcdiv(call: Call, *operands: Value, value: Term = 1) -> Value:
    return layer("addcdiv", *call.widen(*operands, value))


@_arithmetic("lerp.Scalar lerp.Tensor")
def _lerp(call: Call, start: Value, end: Value, weight: Term) -> Value:
    return layer("lerp", *call.widen(start, end, weight))


def _keeps_type(args: Arguments, kwargs: Keywords) -> bool:
    wanted = kwargs["out"].dtype if "out" in kwargs else kwargs.get("dtype")
    return wanted in (None, args[0].dtype) or on_integers(args, kwargs)


@rule("_to_copy", types=STORED, exact=_keeps_type)
def _convert(call: Call, x: Value, **_: Any) -> Value:
    return x


def _has_one_type(args: Arguments, kwargs: Keywords) -> bool:
    return args[0].dtype == args[1].dtype or on_integers(args, kwargs)


@rule("copy", types=STORED, exact=_has_one_type)
def _copy(call: Call, x: Value, source: Value, non_blocking: bool = False) -> Value:
    if torch.broadcast_shapes(source.shape, x.shape) != x.shape:
        raise RuntimeError(f"cannot copy the shape {list(source.shape)} to {list(x.shape)}")
    return cast(source.broadcast(x.shape), x.dtype)


@_arithmetic("clamp clamp.Tensor", exact=on_integers)
def _clamp(call: Call, x: Value, least: Term = None, most: Term = None) -> Value:
    if least is not None:
        x = apply("maximum", call, x, least)
    return x if most is None else apply("minimum", call, x, most)


@rule("relu", exact=on_integers)
def _relu(call: Call, x: Value) -> Value:
    return apply("maximum", call, x, 0)


@_arithmetic("hardtanh", exact=on_integers)
def _hardtanh(call: Call, x: Value, least: Any = -1, most: Any = 1) -> Value:
    return _clamp(call, x, least, most)


def _limit(x: Value, number: float) -> float:
    """PyTorch compares in the type of `x`, to which it rounds a number by way of float32."""
    require_type(x.dtype, FLOATING)
    return float(torch.tensor(number, dtype=torch_type(x.dtype), device="cpu"))


@rule("hardtanh_backward")
def _hardtanh_gradient(call: Call, grad: Value, x: Value, least: float, most: float) -> Value:
    return layer("hardtanh_gradient", grad, x, _limit(x, least), _limit(x, most))


@rule("threshold_backward", exact=on_integers)
def _relu_gradient(call: Call, grad: Value, x: Value, threshold: float) -> Value:
    return layer("relu_gradient", grad, x, _limit(x, threshold))


@rule("leaky_relu")
def _leaky_relu(call: Call, x: Value, slope: float = 0.01) -> Value:
    return layer("leaky_relu", x, float(slope))


@rule("leaky_relu_backward")
def _leaky_relu_gradient(call: Call, grad: Value, x: Value, slope: float, _: bool) -> Value:
    return layer("leaky_relu_gradient", grad, x, float(slope))


def _widened(name: str, call: Call, *operands: Value, **options: Any) -> Value:
    return layer(name, *call.widen(*operands), **options)


rule("silu")(partial(_widened, "silu"))
rule("gelu")(partial(_widened, "gelu"))
for _name in ("silu", "gelu", "tanh", "sigmoid"):
    rule(f"{_name}_backward")(partial(_widened, f"{_name}_gradient"))
