"""Exact rationals, and their square roots, rounded once to a floating type.

Results are Python floats: float64 holds every value of the narrower types, so storing one of them
in its type rounds nothing further.
"""

import functools
import math

import ml_dtypes
import numpy as np

from .bits import bits_of

QUIET_NAN = {"float16": 0x7E00, "bfloat16": 0x7FC0, "float32": 0x7FC00000, "float64": 0x7FF8 << 48}


@functools.cache
def _format(dtype):
    """Stored fraction bits, and the exponents of the smallest normal and of overflow."""
    info = ml_dtypes.finfo(dtype)
    return int(info.nmant), int(info.minexp), int(info.maxexp)


def _scaled(numerator, denominator, exponent):
    """The ratio divided by 2**exponent."""
    if exponent >= 0:
        return numerator, denominator << exponent
    return numerator << -exponent, denominator


def round_once(numerator, denominator, dtype):
    """The value of `dtype` nearest to a ratio of integers, ties to even. The denominator is > 0."""
    if numerator < 0:
        return -round_once(-numerator, denominator, dtype)
    if numerator == 0:
        return 0.0
    fraction_bits, lowest, overflow = _format(dtype)

    exponent = numerator.bit_length() - denominator.bit_length()
    top, bottom = _scaled(numerator, denominator, exponent)
    if top < bottom:
        exponent -= 1

    ulp = max(exponent, lowest) - fraction_bits
    top, bottom = _scaled(numerator, denominator, ulp)
    steps, rest = divmod(top, bottom)
    if 2 * rest > bottom or (2 * rest == bottom and steps % 2 == 1):
        steps += 1
    return math.inf if steps.bit_length() + ulp > overflow else math.ldexp(steps, ulp)


def round_sqrt_once(numerator, denominator, dtype):
    """The value of `dtype` nearest to the square root of a non-negative ratio."""
    # With a root of over 60 bits, no rounding boundary lies strictly between two neighbouring
    # integers, so their midpoint rounds as any inexact root between them does.
    shift = max(0, 64 - (numerator.bit_length() - denominator.bit_length()) // 2)
    numerator <<= 2 * shift
    root = math.isqrt(numerator // denominator)
    inexact = root * root * denominator != numerator
    return round_once(2 * root + inexact, 2 << shift, dtype)


def store(values, dtype):
    """Already rounded float64 values as an array of `dtype`, each NaN being the computed one."""
    values = np.asarray(values, np.float64)
    result = values.astype(dtype)
    bits_of(result)[np.isnan(values)] = QUIET_NAN[result.dtype.name]
    return result
