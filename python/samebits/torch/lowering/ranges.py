"""Evenly spaced numbers, and the windows that are functions of them."""

from functools import partial
from typing import Any

import torch

from samebits import _core
from samebits.torch._schemas import Operator, Tensor
from samebits.torch.lowering.call import INTEGRAL, NUMBERS, STORED, Call, Uncovered, Value, layer
from samebits.torch.lowering.table import decomposition, on_integers, rule


def _require_covered(call: Call, *limits: Any) -> None:
    if any(isinstance(limit, complex) for limit in limits):
        raise Uncovered("between complex numbers")
    if call.dtype in INTEGRAL and any(limit != int(limit) for limit in limits):
        raise Uncovered("of integers between limits that are not whole")


@rule("arange arange.start arange.start_step", types=STORED, exact=on_integers)
def _arange(call: Call, *limits: Any, **_: Any) -> Value:
    _require_covered(call, *limits)
    start = limits[0] if len(limits) > 1 else 0
    step = limits[2] if len(limits) > 2 else 1
    if call.dtype not in INTEGRAL:
        return layer("arange", *(call.typed(x, "float64") for x in (start, step)), call.shape[0])
    # Some releases count these in floating point.
    call.amend(0, shape=(len(range(*map(int, limits))),), strides=(1,))
    return layer("arange", *(call.typed(int(x), "int64") for x in (start, step)), call.shape[0])


@rule("linspace", types=NUMBERS)
def _linspace(call: Call, start: Any, end: Any, steps: int, **_: Any) -> Value:
    _require_covered(call, start, end)
    ends = [call.typed(float(x), "float64") for x in (start, end)]
    return layer("linspace", *ends, steps)


@rule("logspace")
def _logspace(call: Call, start: Any, end: Any, steps: int, base: float = 10, **_: Any) -> Value:
    return _core.map("pow", [base, _linspace(call, start, end, steps)])


def _between_tensors(func: Operator, start: Any, end: Any, *rest: Any, **options: Any) -> Tensor:
    tensors = [x for x in (start, end) if isinstance(x, torch.Tensor)]
    if any(x.dim() for x in tensors):
        raise RuntimeError(f"{func.__name__} only supports 0-dimensional start and end tensors")
    ends = [x.item() if isinstance(x, torch.Tensor) else x for x in (start, end)]
    return func(*ends, *rest, **options)


for _name in ("linspace", "logspace"):
    decomposition(f"{_name}.Tensor_Tensor {_name}.Tensor_Scalar {_name}.Scalar_Tensor")(
        partial(_between_tensors, getattr(torch.ops.aten, _name).default)
    )


@rule("range.step", types=NUMBERS)
def _closed_range(call: Call, start: Any, end: Any, step: Any = 1, **_: Any) -> Value:
    return layer("arange", *(call.typed(x, "float64") for x in (start, step)), call.shape[0])


def _window(
    terms: tuple[float, ...],
    call: Call,
    length: int,
    periodic: bool = True,
    *given: float,
    **_: Any,
) -> Value:
    """Hamming's window may be given its terms. Bartlett's has none."""
    if length <= 1:
        return call.filled(1)
    span = call.typed(length - (not periodic), "float64")
    if not terms:
        return layer("triangular_window", span, length)
    return layer("cosine_window", span, length, *given, *terms[len(given) :])


rule("hann_window hann_window.periodic")(partial(_window, (0.5, 0.5, 0)))
rule("blackman_window blackman_window.periodic")(partial(_window, (0.42, 0.5, 0.08)))
rule("bartlett_window bartlett_window.periodic")(partial(_window, ()))
rule(
    "hamming_window hamming_window.periodic hamming_window.periodic_alpha "
    "hamming_window.periodic_alpha_beta"
)(partial(_window, (0.54, 0.46, 0)))


def _frequencies(
    is_real: bool, n: int, d: float = 1.0, *, dtype: Any = None, **options: Any
) -> Tensor:
    numbers = torch.ops.aten.arange(n // 2 + 1 if is_real else n, **options)
    cycles = numbers if is_real else numbers.where(2 * numbers < n, numbers - n)
    return cycles.to(dtype or torch.get_default_dtype()) / (n * d)


decomposition("fft_fftfreq")(partial(_frequencies, False))
decomposition("fft_rfftfreq")(partial(_frequencies, True))
