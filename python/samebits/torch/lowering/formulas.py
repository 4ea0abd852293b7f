"""The overloads that are one elementwise layer, which takes their arguments in their order."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from samebits.torch._schemas import Arguments, Operator, Tensor
from samebits.torch.lowering.call import (
    COMPLEX,
    FLOATING,
    Call,
    Term,
    Value,
    layer,
    layers,
    torch_type,
)
from samebits.torch.lowering.overloads import with_defaults
from samebits.torch.lowering.table import (
    Condition,
    composite,
    decomposition,
    found,
    never,
    on_integers,
    rule,
)

aten = torch.ops.aten


def widened(call: Call, arguments: Arguments) -> list[Value | None]:
    return [None if x is None else call.widen(x)[0] for x in arguments]


def rule_with_defaults(overloads: str, build: Callable[..., Any], **options: Any) -> None:
    """`build` gets every argument by position."""

    def complete(func: Operator, call: Call, *args: Any, **kwargs: Any) -> Any:
        return build(call, *with_defaults(func, args, kwargs))

    for func in found(overloads):
        rule(func, **options)(partial(complete, func))


def _formula(overloads: str, name: str, exact: Condition = never) -> None:
    def build(call: Call, *args: Any) -> list[Value]:
        results = layers(name, *widened(call, args))
        return [y.broadcast(call.form(slot).shape) for slot, y in enumerate(results)]

    rule_with_defaults(overloads, build, exact=exact)


for _name in "elu softplus mish hardsigmoid hardswish logit".split():  # noqa: SIM905
    _formula(_name, _name)
    _formula(f"{_name}_backward", f"{_name}_gradient")
for _name in "celu hardshrink sinc deg2rad rad2deg frac logaddexp logaddexp2".split():  # noqa: SIM905
    _formula(_name, _name)
for _name in ("threshold", "fmax", "fmin", "heaviside"):
    _formula(_name, _name, on_integers)
_formula("hardshrink_backward softshrink_backward", "shrink_gradient")
_formula("_prelu_kernel", "prelu")
_formula("_prelu_kernel_backward", "prelu_gradient")
_formula("xlogy.Tensor xlogy.Scalar_Self xlogy.Scalar_Other", "xlogy")
_formula("special_xlog1py special_xlog1py.self_scalar special_xlog1py.other_scalar", "xlog1py")
_formula("ldexp.Tensor", "ldexp")
_formula("special_entr", "entr")
_formula("floor_divide floor_divide.Scalar", "floor_divide", on_integers)


@rule("angle", types=FLOATING | COMPLEX)
def _angle(call: Call, x: Value) -> Value:
    return layer("phase", x) if x.dtype in COMPLEX else layer("angle", *call.widen(x))


@rule("softshrink")
def _softshrink(call: Call, x: Value, margin: float = 0.5) -> Value:
    if not 0 <= margin <= torch.finfo(torch_type(x.dtype)).max:
        raise RuntimeError(f"lambda must be in range [0, input_dtype.max], but found {margin}")
    return layer("softshrink", *call.widen(x, margin))


@rule("log_sigmoid_forward")
def _log_sigmoid(call: Call, x: Value) -> list[Value]:
    # The second result is a buffer whose shape PyTorch picks by device. We never read it.
    call.amend(1, shape=call.shape, strides=call.form(0).strides)
    return [layer("log_sigmoid", *call.widen(x)), call.filled(0, 1)]


@rule("log_sigmoid_backward")
def _log_sigmoid_gradient(call: Call, grad: Value, x: Value, buffer: Value) -> Value:
    return layer("log_sigmoid_gradient", *call.widen(grad, x))


@rule("glu")
def _glu(call: Call, x: Value, dim: int = -1) -> Value:
    return layer("glu", *call.widen(x), dim)


@rule("glu_backward")
def _glu_gradient(call: Call, grad: Value, x: Value, dim: int) -> Value:
    return layer("glu_gradient", *call.widen(grad, x), dim)


@rule("nan_to_num", exact=on_integers)
def _nan_to_num(call: Call, x: Value, *given: Term) -> Value:
    largest = torch.finfo(torch_type(x.dtype)).max
    pairs = zip((*given, None, None, None), (0, largest, -largest), strict=False)
    return layer("nan_to_num", *call.widen(x, *(b if a is None else a for a, b in pairs)))


def _in_float64(name: str, call: Call, *args: Any) -> Value:
    """A long formula keeps digits to spare for a narrower result."""
    return layer(name, *(x.cast("float64") if isinstance(x, Value) else x for x in args))


for _name in ("erfc", "erfinv", "lgamma", "digamma", "polygamma", "mvlgamma"):
    rule(_name)(partial(_in_float64, _name))
for _name in ("erfcx", "ndtri", "log_ndtr"):
    rule(f"special_{_name}")(partial(_in_float64, _name))


@decomposition("polygamma_")
def _polygamma_in_place(x: Tensor, order: int) -> Tensor:
    return aten.polygamma.out(order, x, out=x)


@composite("rrelu")
def _rrelu(
    x: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    generator: Any = None,
) -> Tensor:
    if not lower <= upper:
        raise RuntimeError("Lower bound should be less than or equal to the upper bound")
    if not training:
        return aten.leaky_relu(x, (lower + upper) / 2)
    return aten._prelu_kernel(x, torch.empty_like(x).uniform_(lower, upper, generator=generator))


@decomposition("polar")
def _polar(size: Tensor, angle: Tensor) -> Tensor:
    if size.dtype != angle.dtype or not size.is_floating_point():
        raise RuntimeError("Expected both inputs to be Half, Float or Double tensors of one type")
    return torch.complex(size * angle.cos(), size * angle.sin())


@decomposition("allclose")
def _allclose(*args: Any, **kwargs: Any) -> bool:
    return bool(torch.isclose(*args, **kwargs).all())
