"""float32 functions with the errors of a GPU's fast intrinsics."""

import numpy as np

from study.faults.variant import Variant, around
from study.formats import ulp, widened

# CUDA's figures: for __logf between 0.5 and 2, and for __sinf and __cosf between -pi and pi.
_ABSOLUTE_ERROR = {"log": 2**-21.41, "sin": 2**-21.41, "cos": 2**-21.19}
_LOG_ULPS_ELSEWHERE = 3
_TANH_RELATIVE_ERROR = 2**-11


def _scatter(x):
    """Between -1 and 1, and a function of the argument as a real error is."""
    return (x.view(np.uint32) * np.uint32(2654435761)) / 2**31 - 1


def _within(limit, exact, x):
    """The limit covers the last rounding too."""
    return exact + _scatter(x) * np.maximum(limit - ulp(exact, x.dtype) / 2, 0)


def _exp(x):
    return np.exp2(widened(x * np.float32(np.log2(np.e)))).astype(np.float32)


def _log(x):
    exact, near_one = np.log(widened(x)), (x >= 0.5) & (x <= 2)
    limit = np.where(near_one, _ABSOLUTE_ERROR["log"], _LOG_ULPS_ELSEWHERE * ulp(exact, x.dtype))
    return _within(limit, exact, x)


def _circular(op, x):
    """Beyond pi the error grows, since the argument is turned into revolutions in float32."""
    reduced = 2 * np.pi * (widened(x * np.float32(0.5 / np.pi)) % 1)
    exact = getattr(np, op)(np.where(np.abs(x) <= np.pi, x, reduced))
    return _within(_ABSOLUTE_ERROR[op], exact, x)


def _tanh(x):
    exact = np.tanh(widened(x))
    return np.clip(_within(_TANH_RELATIVE_ERROR * np.abs(exact), exact, x), -1, 1)


_INTRINSICS = {
    "exp": _exp,
    "sigmoid": lambda x: 1 / (1 + _exp(-x)),
    "log": _log,
    "sin": lambda x: _circular("sin", x),
    "cos": lambda x: _circular("cos", x),
    "tanh": _tanh,
}


def _fast(op, honest, x, *, result):
    return _INTRINSICS[op](x).astype(result) if x.dtype == np.float32 else honest(x, result=result)


FAULTS = {
    "fast_maths": [Variant(op, (op,), around(_fast), types=("float32",)) for op in _INTRINSICS]
}
