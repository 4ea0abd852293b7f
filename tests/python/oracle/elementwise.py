"""Arithmetic: MPFR for floating types, and Python's unbounded integers for the others."""

import operator

import numpy as np

from . import complex_recipes
from .bits import bits_of, from_bits, widen
from .conversion import complex_of, wrapped
from .mpfr import rounded_once
from .promotion import apply
from .rounding import store


def _ieee(name):
    return lambda *operands: rounded_once(name, operands[0].dtype, *operands)


def _wrapping(function):
    def compute(*operands):
        return wrapped(function(*(one.astype(object) for one in operands)), operands[0].dtype)

    return compute


def _each_part(function):
    def compute(*operands):
        real, imag = [one.real for one in operands], [one.imag for one in operands]
        return complex_of(function(*real), function(*imag))

    return compute


def _sign_bit(x):
    return bits_of(np.array(-0.0, x.dtype))


def _flip_sign(x):
    return from_bits(bits_of(x) ^ _sign_bit(x), x.dtype)


def _clear_sign(x):
    return from_bits(bits_of(x) & ~_sign_bit(x), x.dtype)


def _magnitude(z):
    # IEEE 754's hypot lets an infinity hide a NaN. A norm does not.
    real = np.where(np.isnan(z.imag), z.imag, z.real)
    imag = np.where(np.isnan(z.real), z.real, z.imag)
    return rounded_once("hypot", real.dtype, real, imag)


def _extreme(beats):
    def compute(x, y):
        a, b = widen(x), widen(y)
        first = beats(a, b) | ((a == b) & beats(np.copysign(1, a), np.copysign(1, b)))
        return store(np.where(first | np.isnan(a), a, b), x.dtype)

    return compute


def add(x, y, *, out=None):
    real = _ieee("add")
    return apply((x, y), out, b=np.logical_or, i=_wrapping(np.add), f=real, c=_each_part(real))


def subtract(x, y, *, out=None):
    real = _ieee("sub")
    return apply((x, y), out, i=_wrapping(np.subtract), f=real, c=_each_part(real))


def multiply(x, y, *, out=None):
    integer, real = _wrapping(np.multiply), _ieee("mul")
    return apply((x, y), out, b=np.logical_and, i=integer, f=real, c=complex_recipes.multiply)


def divide(x, y, *, out=None):
    return apply((x, y), out, f=_ieee("div"), c=complex_recipes.divide)


def maximum(x, y, *, out=None):
    return apply((x, y), out, b=np.logical_or, i=_wrapping(np.maximum), f=_extreme(operator.gt))


def minimum(x, y, *, out=None):
    return apply((x, y), out, b=np.logical_and, i=_wrapping(np.minimum), f=_extreme(operator.lt))


def fma(x, y, z, *, out=None):
    return apply((x, y, z), out, i=_wrapping(lambda x, y, z: x * y + z), f=_ieee("fma"))


def negative(x, *, out=None):
    return apply((x,), out, i=_wrapping(np.negative), f=_flip_sign, c=_each_part(_flip_sign))


def abs(x, *, out=None):
    return apply((x,), out, b=np.copy, i=_wrapping(np.abs), f=_clear_sign, c=_magnitude)


def sqrt(x, *, out=None):
    return apply((x,), out, f=_ieee("sqrt"))
