"""Comparisons, choices and whole numbers of arrays, in Python's own exact arithmetic."""

import builtins
import math
import operator

import numpy as np

from .bits import bits_of, from_bits, is_float, widen
from .promotion import apply
from .rounding import store

__all__ = [
    "ceil",
    "copysign",
    "equal",
    "floor",
    "fmod",
    "less",
    "less_equal",
    "remainder",
    "round",
    "trunc",
    "where",
]


def _numbers(x):
    return (widen(x) if is_float(x.dtype) else x).tolist()


def _comparison(holds):
    def flags(x, y):
        return np.array(list(map(holds, _numbers(x), _numbers(y))), bool).astype(x.dtype)

    return lambda x, y, *, out=None: apply((x, y), out, False, b=flags, i=flags, f=flags)


less = _comparison(operator.lt)
less_equal = _comparison(operator.le)
equal = _comparison(operator.eq)


def _chosen(x, y, z):
    flags = np.array([one != 0 for one in _numbers(x)], bool)
    return from_bits(np.where(flags, bits_of(y), bits_of(z)), x.dtype)


def where(x, y, z, *, out=None):
    return apply((x, y, z), out, False, b=np.where, i=_chosen, f=_chosen)


def _with_sign(x, y):
    sign = bits_of(np.array(-0.0, x.dtype))
    return from_bits(bits_of(x) & ~sign | bits_of(y) & sign, x.dtype)


def copysign(x, y, *, out=None):
    return apply((x, y), out, False, f=_with_sign)


def _whole(rule):
    def of_floats(x):
        wholes = [math.copysign(rule(a), a) if math.isfinite(a) else a for a in _numbers(x)]
        return store(wholes, x.dtype)

    return lambda x, *, out=None: apply((x,), out, i=np.copy, f=of_floats)


floor = _whole(math.floor)
ceil = _whole(math.ceil)
trunc = _whole(math.trunc)
round = _whole(builtins.round)


def _rest(of_floats, of_integers):
    def floating(x, y):
        return store(list(map(of_floats, _numbers(x), _numbers(y))), x.dtype)

    def whole(x, y):
        pairs = zip(x.tolist(), y.tolist(), strict=True)
        return np.array([of_integers(a, b) if b else 0 for a, b in pairs], x.dtype)

    return lambda x, y, *, out=None: apply((x, y), out, False, i=whole, f=floating)


def _fmod(a, b):
    return math.fmod(a, b) if math.isfinite(a) and b != 0 else math.nan


# Python adds the divisor in float64. For a narrower type, rounding that again is harmless.
remainder = _rest(lambda a, b: a % b if b != 0 else math.nan, operator.mod)
fmod = _rest(_fmod, lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1))
