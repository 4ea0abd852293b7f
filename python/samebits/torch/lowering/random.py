"""Random tensors and dropout."""

from typing import Any

import torch

from samebits import _core
from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import (
    FLOATING,
    INTEGRAL,
    NUMBERS,
    REAL,
    STORED,
    Call,
    Term,
    Uncovered,
    Value,
    layer,
    layers,
    require_type,
    torch_type,
    working_type,
)
from samebits.torch.lowering.table import composite, decomposition, rule

aten = torch.ops.aten


@rule("rand rand.generator rand_like rand_like.generator", types=STORED)
def _rand(call: Call, like: Any, **_: Any) -> Value:
    require_type(call.dtype, FLOATING)
    return layer("random_uniform", call.key(), call.shape, call.dtype)


@rule("uniform")
def _uniform(call: Call, x: Value, a: float = 0.0, b: float = 1.0) -> Value:
    if a > b:
        raise RuntimeError(f"uniform_ expects from <= to, got {a} and {b}")
    if max(-a, b) > torch.finfo(torch_type(call.dtype)).max:
        raise RuntimeError(f"uniform_ expects limits within {call.dtype}, got {a} and {b}")
    if b - a > torch.finfo(torch_type(working_type(call.dtype))).max:
        raise RuntimeError(f"uniform_ expects to - from to be finite in {call.dtype}, got {b - a}")
    return layer("uniform", call.key(), call.shape, call.dtype, a, b)


@rule("randn randn.generator randn_like randn_like.generator", types=STORED)
def _randn(call: Call, like: Any, **_: Any) -> Value:
    require_type(call.dtype, FLOATING)
    return layer("random_normal", call.key(), call.shape, call.dtype)


def _check_deviations(mean: Any, std: Any = 1.0, *_: Any) -> None:
    if isinstance(std, torch.Tensor) and not std.is_complex() and not (std >= 0).all():
        raise RuntimeError("normal expects all elements of std >= 0.0")


@rule("normal.float_float normal.Tensor_float")
@rule("normal.float_Tensor normal.Tensor_Tensor", check=_check_deviations)
def _normal(call: Call, mean: Term, std: Term = 1.0, size: Any = None, **_: Any) -> Value:
    if not isinstance(std, Value) and not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std}")
    return layer("normal", call.key(), call.shape, working_type(call.dtype), mean, std)


@rule("normal_functional")
def _fill_normal(call: Call, x: Value, mean: float = 0.0, std: float = 1.0) -> Value:
    return _normal(call, mean, std)


def _check_probabilities(x: Tensor, p: Any = None) -> None:
    p = x if p is None else p
    if not ((p >= 0) & (p <= 1)).all():
        raise RuntimeError("bernoulli expects probabilities from 0 to 1")


@rule("bernoulli bernoulli.Tensor", types=REAL, check=_check_probabilities)
def _bernoulli(call: Call, x: Value, p: Value | None = None) -> Value:
    p = x if p is None else p
    # PyTorch's comparison takes a 0-d tensor as a number.
    is_wide = p.dtype == "float64" and (p.ndim > 0 or not call.shape)
    return layer("bernoulli", call.key(), call.shape, p if is_wide else p.cast("float32"))


@rule("bernoulli.p", types=STORED)
def _bernoulli_of_number(call: Call, x: Value, p: float = 0.5) -> Value:
    if not 0 <= p <= 1:
        raise RuntimeError(f"bernoulli expects a probability from 0 to 1, got {p}")
    return layer("bernoulli", call.key(), call.shape, call.typed(p, "float32"))


def require_probability(p: float) -> None:
    if not 0 <= p <= 1:
        raise RuntimeError(f"dropout probability has to be between 0 and 1, but got {p}")


@composite("dropout")
def dropout(x: Tensor, p: float, train: bool) -> Tensor:
    require_probability(p)
    return aten.native_dropout(x, p, True)[0] if train and p > 0 else x


@rule("native_dropout", types=NUMBERS)
def _dropout(call: Call, x: Value, p: float, train: bool | None) -> list[Value]:
    if train is False:
        return [x, call.filled(1, 1)]
    require_type(call.dtype, FLOATING)
    return layers("dropout", call.key(), *call.widen(x), p)


@rule("native_dropout_backward")
def _dropout_gradient(call: Call, grad: Value, kept: Value, scale: float) -> Value:
    return layer("dropout_gradient", *call.widen(grad), kept, scale)


@rule("exponential")
def _exponential(call: Call, x: Value, rate: float = 1.0) -> Value:
    return layer("exponential", call.key(), call.shape, working_type(call.dtype), rate)


@rule("cauchy")
def _cauchy(call: Call, x: Value, median: float = 0, sigma: float = 1) -> Value:
    if not sigma > 0:
        raise RuntimeError(f"cauchy_ expects sigma > 0.0, but found sigma={sigma}")
    return layer("cauchy", call.key(), call.shape, call.dtype, median, sigma)


@rule("geometric", types=REAL)
def _geometric(call: Call, x: Value, p: float) -> Value:
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_ expects p to be in (0, 1), but got p={p}")
    return layer("geometric", call.key(), call.shape, working_type(call.dtype), p)


@rule("log_normal")
def _log_normal(call: Call, x: Value, mean: float = 1, std: float = 2) -> Value:
    if not std > 0:
        raise RuntimeError(f"log_normal_ expects std > 0.0, but found std={std}")
    return _core.map("exp", [_normal(call, mean, std)])


def _check_rates(rate: Tensor, *_: Any) -> None:
    if not (rate >= 0).all():
        raise RuntimeError("invalid Poisson rate, expected rate to be non-negative")


@rule("poisson", check=_check_rates)
def _poisson(call: Call, rate: Value, generator: Any = None) -> Value:
    return layer("poisson_draw", call.key(), rate)


@rule("binomial")
def _binomial(call: Call, count: Value, p: Value, generator: Any = None) -> Value:
    return layer("binomial_draw", call.key(), count.broadcast(call.shape), p)


# As in PyTorch, these two avoid the ends of their range, where a log density is infinite.


@rule("_standard_gamma")
def _gamma(call: Call, shape: Value, generator: Any = None) -> Value:
    least = torch.finfo(torch_type(call.dtype)).tiny
    return _core.map("maximum", [layer("gamma_draw", call.key(), shape), least])


@rule("_sample_dirichlet")
def _dirichlet(call: Call, concentration: Value, generator: Any = None) -> Value:
    limits = torch.finfo(torch_type(call.dtype))
    shares = _core.map("maximum", [layer("dirichlet_draw", call.key(), concentration), limits.tiny])
    return _core.map("minimum", [shares, 1 - limits.eps / 2])


@rule("_standard_gamma_grad")
def _gamma_gradient(call: Call, *operands: Value) -> Value:
    return layer("gamma_draw_gradient", *operands)


@rule("_dirichlet_grad")
def _dirichlet_gradient(call: Call, *operands: Value) -> Value:
    return layer("dirichlet_draw_gradient", *operands)


def _limits_of(name: str) -> tuple[Any, Any]:
    if name == "bool":
        return 0, 1
    limits = (torch.iinfo if name in INTEGRAL else torch.finfo)(torch_type(name))
    return limits.min, limits.max


def _integers(call: Call, low: int, high: int) -> Value:
    if low >= high:
        raise RuntimeError(f"random integers need low < high, got {low} and {high}")
    if high - low > 2**63 or high > 2**63:
        raise Uncovered("over more than 2^63 values")
    lowest, highest = _limits_of(call.dtype)
    if low < lowest or high - 1 > highest:
        raise RuntimeError(
            f"random integers from {low} to {high - 1} are out of bounds for {call.dtype}"
        )
    least, most = low, high - 1
    if call.dtype not in INTEGRAL:
        # Both move inward to numbers that the type holds, so that no rounding can pass them.
        least, most = -_held_below(-least, call.dtype), _held_below(most, call.dtype)
        if least > most:
            raise RuntimeError(f"{call.dtype} holds no integer from {low} to {high - 1}")
    return layer("random_integers", call.key(), call.shape, low, high - 1, least, most)


def _held_below(number: int, name: str) -> int:
    spacing = 2 ** max(abs(number).bit_length() - _digits(name), 0)
    return int(number - number % spacing)


def _digits(name: str) -> int:
    return round(1 / float(torch.finfo(torch_type(name)).eps)).bit_length()


@rule("randint randint.generator randint.low randint.low_generator", types=STORED)
def _randint(call: Call, *limits_and_size: Any, **_: Any) -> Value:
    low, high = (0, *limits_and_size[:-1])[-2:]
    return _integers(call, low, high)


@rule(
    "randint_like randint_like.generator randint_like.low_dtype randint_like.low_generator_dtype",
    types=STORED,
)
def _randint_like(call: Call, x: Value, *limits: int, **_: Any) -> Value:
    return _randint(call, *limits, x.shape)


@decomposition("randint_like.Tensor randint_like.Tensor_generator")
def _randint_below_tensor(x: Tensor, high: Tensor, **options: Any) -> Tensor:
    return aten.randint_like(x, int(high), **options)


@rule("random random.to random.from", types=STORED)
def _fill_integers(call: Call, x: Value, *limits: int | None) -> Value:
    low, high = (0, *limits)[-2:] if limits else (0, None)
    if high is None:
        high = (_limits_of(x.dtype)[1] if x.dtype in INTEGRAL else 2 ** _digits(x.dtype)) + 1
    return _integers(call, low or 0, high)


@rule("randperm randperm.generator", types=NUMBERS)
def _permutation(call: Call, count: int, **_: Any) -> Value:
    if call.dtype in INTEGRAL and count - 1 > _limits_of(call.dtype)[1]:
        raise RuntimeError(f"a permutation of {count} is out of bounds for {call.dtype}")
    return layer("permutation", call.key(), count)


def _check_weights(p: Tensor, *_: Any) -> None:
    if not (((p >= 0) & p.isfinite()).all() and (p > 0).any(-1).all()):
        raise RuntimeError("multinomial expects finite weights, none below 0 and some above it")


@rule("multinomial", types=REAL, check=_check_weights)
def _multinomial(call: Call, p: Value, count: int, replacement: bool = False) -> Value:
    if p.dtype not in FLOATING:
        raise RuntimeError(f"multinomial only supports floating-point weights, got {p.dtype}")
    if call.dtype != "int64":
        raise RuntimeError(f"multinomial expects an int64 out, got {call.dtype}")
    if count <= 0 or not (replacement or count <= p.shape[-1]):
        raise RuntimeError(f"multinomial cannot draw {count} samples from {p.shape[-1]} weights")
    return layer("multinomial", call.key(), p, count, replacement)
