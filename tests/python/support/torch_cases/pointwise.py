"""Arithmetic, activations and powers."""

import itertools
import math
from functools import partial

import torch
import torch.nn.functional as F

from .case import TWO_TYPES, calls, layer, short_name
from .inputs import BF16, F16, F32, F64, FLOATS

SHAPE = (7, 67)
pointwise = partial(layer, kinds=["special"])

ACTIVATIONS = {
    "relu": F.relu,
    "leaky_relu": F.leaky_relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "silu": F.silu,
    "gelu": F.gelu,
    "gelu tanh": partial(F.gelu, approximate="tanh"),
}
UNARY = {
    "leaky_relu slope=-0.3": partial(F.leaky_relu, negative_slope=-0.3),
    "hardtanh": partial(F.hardtanh, min_val=-0.3, max_val=1.5),
    "relu6": F.relu6,
}
# PyTorch composes the gradients of these from other operations.
WITHOUT_GRADIENT = {
    "clamp": lambda x: x.clamp(-0.3, 1.5),
    "clamp min=0": lambda x: x.clamp(min=0),
    "clamp max=-0": lambda x: x.clamp(max=-0.0),
    "clamp crossed": lambda x: x.clamp(1, -1),
    "relu in place": lambda x: x.relu_(),
    "silu in place": partial(F.silu, inplace=True),
    "leaky_relu in place": partial(F.leaky_relu_, negative_slope=0.3),
    "number - x": lambda x: 0.3 - x,
    "number / x": lambda x: 0.3 / x,
    "x / number": lambda x: x / 0.3,
    "x * number": lambda x: x * 0.3,
    "x + number alpha": lambda x: x.add(0.3, alpha=0.7),
    **{
        name: getattr(torch, name)
        for name in [
            "abs",
            "neg",
            "reciprocal",
            "sqrt",
            "rsqrt",
            "exp",
            "expm1",
            "log",
            "log1p",
            "sin",
            "cos",
            "erf",
            "floor",
            "ceil",
            "trunc",
            "round",
            "sign",
        ]
    },
}
BINARY = {
    "add": torch.add,
    "mul": torch.mul,
    "div": torch.div,
    "maximum": torch.maximum,
    "add alpha": partial(torch.add, alpha=0.3),
    "sub alpha": partial(torch.sub, alpha=0.3),
    "rsub alpha": partial(torch.rsub, alpha=0.3),
    "addcmul": lambda x, y: torch.addcmul(x, y, x.flip(-1), value=0.3),
    "addcdiv": lambda x, y: torch.addcdiv(x, y, x.flip(-1), value=0.3),
}
TERNARY = {
    "addcmul": torch.addcmul,
    "addcdiv": torch.addcdiv,
    "addcmul value": partial(torch.addcmul, value=-0.3),
    "addcdiv value": partial(torch.addcdiv, value=-0.3),
    "addcmul in place": partial(torch.Tensor.addcmul_, value=0.3),
    "lerp weights": torch.lerp,
    "clamp limits": torch.clamp,
}
# The second is below ½, but not once it is rounded to float32.
LERP_WEIGHTS = (0.3, 0.49999999, 0.5, 0.9, 1.0, -2.5)
WHOLE_POWERS = (-64, -7, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 11, 37, 64)
OTHER_POWERS = (0.3, -1.5, 65, -66, 1e30, math.inf, -math.inf, math.nan)


def _special(*shape, dtype=None):
    return lambda of: of.special(*shape, dtype=dtype)


def _mixed_types():
    for name, function in BINARY.items():
        for first, second in [(F16, BF16), (BF16, F32), (F32, F64), (F64, F16)]:
            operands = SHAPE, _special(SHAPE[1], dtype=second)
            title = f"{name} with {short_name(second)}"
            yield from pointwise(title, function, *operands, dtypes=[first], order=0)
        for second, dtypes in [(F64, (F16, BF16, F32)), (F32, (BF16, F64)), (BF16, (BF16,))]:
            operands = SHAPE, lambda of, second=second: of.shares(dtype=second)
            title = f"{name} with 0-d {short_name(second)}"
            yield from pointwise(title, function, *operands, dtypes=dtypes, order=0)
        operands = SHAPE, lambda of: of.integers(-5000, 5000, SHAPE[1])
        yield from pointwise(f"{name} with int64", function, *operands, dtypes=TWO_TYPES, order=0)
    for name, out in itertools.product(["mul", "add alpha"], [F16, F64]):
        yield from calls(f"{name} into {short_name(out)}", partial(_into, name, out), TWO_TYPES)
    yield from calls("add in place with float64", _add_wider, TWO_TYPES)
    yield from calls("mul of two 0-d", lambda of: of.shares() * of.shares(dtype=F32))
    yield from calls("0-d int64 * number", lambda of: of.integers(1, 9999) * 0.3, [F32])
    yield from calls(
        "copy_ from float64", lambda of: of.tied(*SHAPE).copy_(of.special(67, dtype=F64))
    )
    yield from calls("lerp 0-d weight", _lerp_by_tensor)
    for source, target in itertools.permutations(FLOATS, 2):
        cast = partial(torch.Tensor.to, dtype=target)
        yield from pointwise(f"to {short_name(target)}", cast, SHAPE, dtypes=[source], order=0)


def _into(name, dtype, of):
    return BINARY[name](of.special(*SHAPE), of.special(*SHAPE), out=torch.empty(SHAPE, dtype=dtype))


def _add_wider(of):
    return of.special(*SHAPE).add_(of.special(*SHAPE, dtype=F64), alpha=0.3)


def _lerp_by_tensor(of):
    return [torch.lerp(of.special(*SHAPE), of.special(*SHAPE), of.shares()) for _ in range(4)]


def _powers():
    for n in (*WHOLE_POWERS, 0.5, -0.5, *OTHER_POWERS):
        dtypes = (F16, BF16, F32) if n in OTHER_POWERS else FLOATS
        dtypes = [dtype for dtype in dtypes if dtype != F16 or n != 1e30]
        power = partial(torch.pow, exponent=n)
        order = int(n in (-2, 2, 3, 5, 0.5, 0.3))
        yield from pointwise(f"pow {n}", power, SHAPE, dtypes=dtypes, order=order)
    narrow = (F16, BF16, F32)
    yield from pointwise("pow tensors", torch.pow, SHAPE, SHAPE, dtypes=narrow, order=0)
    for name, exponent in {
        "ties": lambda of: of.tied(*SHAPE),
        "int64": lambda of: of.integers(-9, 9, *SHAPE),
        "0-d float64": lambda of: of.shares(dtype=F64),
    }.items():
        yield from pointwise(f"pow to {name}", torch.pow, SHAPE, exponent, dtypes=narrow, order=0)
    for base in (0.3, 2, -1, 0, 10000.0):
        yield from pointwise(
            f"pow of {base}", partial(torch.pow, base), SHAPE, dtypes=narrow, order=0
        )
    for n in (0.5, 2.0, 7.0, 0.3):
        yield from calls(f"pow {n} of int64", lambda of, n=n: of.integers(-9, 99, 99) ** n, [F32])


def cases():
    for name, function in ACTIVATIONS.items():
        # PyTorch's second derivative of the tanh form calls cosh.
        yield from pointwise(name, function, SHAPE, order=1 if name == "gelu tanh" else 2)
        yield from pointwise(f"{name} long", function, (3, 4099), dtypes=[F32])
    for name, function in UNARY.items():
        yield from pointwise(name, function, SHAPE)
    for name, function in WITHOUT_GRADIENT.items():
        yield from pointwise(name, function, SHAPE, order=0)
    yield from pointwise("clamp off its limits", lambda x: x.clamp(-0.3, 1.3), SHAPE, dtypes=[F32])
    for name, function in BINARY.items():
        yield from pointwise(f"{name} broadcast", function, SHAPE, (7, 1), order=0)
    for name in ("add alpha", "sub alpha", "mul"):
        yield from layer(name, BINARY[name], SHAPE, SHAPE[1:], dtypes=TWO_TYPES)
    for name, function in TERNARY.items():
        yield from pointwise(name, function, SHAPE, SHAPE, SHAPE, order=0)
    for weight in LERP_WEIGHTS:
        lerp = partial(torch.lerp, weight=weight)
        yield from pointwise(f"lerp {weight}", lerp, SHAPE, SHAPE, order=0)
    yield from calls("arange", lambda of: torch.arange(-0.7, 30, 0.3, dtype=of.dtype))
    yield from calls("linspace", lambda of: torch.linspace(-0.7, 30.1, 99, dtype=of.dtype))
    yield from _mixed_types()
    yield from _powers()
