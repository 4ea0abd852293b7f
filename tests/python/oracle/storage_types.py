"""The float8 and float4 types, as the list of numbers that each holds."""

import bisect
import functools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Layout(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    nans: tuple
    """The first is the computed one."""
    infinity: int | None = None


LAYOUTS = {
    "float8_e4m3fn": Layout(4, 3, 7, (0x7F, 0xFF)),
    "float8_e5m2": Layout(5, 2, 15, (0x7E, 0x7D, 0x7F, 0xFD, 0xFE, 0xFF), infinity=0x7C),
    "float8_e4m3fnuz": Layout(4, 3, 8, (0x80,)),
    "float8_e5m2fnuz": Layout(5, 2, 16, (0x80,)),
    "float8_e8m0fnu": Layout(8, 0, 127, (0xFF,)),
    "float4_e2m1fn": Layout(2, 1, 1, ()),
}


def is_storage(dtype):
    return np.dtype(dtype).name in LAYOUTS


def _sign_bit(layout):
    return 2 ** (layout.exponent_bits + layout.fraction_bits)


def _magnitude(code, layout):
    field, fraction = divmod(code, 2**layout.fraction_bits)
    fraction = Fraction(fraction, 2**layout.fraction_bits)
    if field == 0 and layout.fraction_bits > 0:
        return fraction * Fraction(2) ** (1 - layout.bias)
    return (1 + fraction) * Fraction(2) ** (field - layout.bias)


def _value(code, layout):
    if code in layout.nans:
        return math.nan
    negative, rest = divmod(code % (2 * _sign_bit(layout)), _sign_bit(layout))
    magnitude = math.inf if rest == layout.infinity else float(_magnitude(rest, layout))
    return -magnitude if negative else magnitude


@functools.cache
def ladder(name):
    """The magnitude of each code up to the largest number, and of one step beyond it."""
    layout = LAYOUTS[name]
    count = sum(math.isfinite(_value(code, layout)) for code in range(_sign_bit(layout)))
    return [_magnitude(code, layout) for code in range(count + 1)]


def _nearest(magnitude, name):
    steps = ladder(name)
    above = bisect.bisect_left(steps, magnitude)
    if above in (0, len(steps)):
        return min(above, len(steps) - 1)
    lead = (magnitude - steps[above - 1]) - (steps[above] - magnitude)
    # Between two powers of two, the larger is an even number of steps from zero.
    is_even = steps[above] / (steps[above] - steps[above - 1]) % 2 == 0
    return above if lead > 0 or (lead == 0 and is_even) else above - 1


def _code(number, name):
    layout, past = LAYOUTS[name], len(ladder(name)) - 1
    if math.isnan(number):
        return layout.nans[0] if layout.nans else _sign_bit(layout)
    if name == "float8_e8m0fnu" and number <= 0:
        return layout.nans[0]
    code = past if math.isinf(number) else _nearest(abs(Fraction(number)), name)
    if code == past and layout.infinity is None:
        if layout.nans:
            return layout.nans[0]
        code -= 1
    negated = code + _sign_bit(layout)
    return negated if math.copysign(1, number) < 0 and negated not in layout.nans else code


def decode(x):
    """The values as float64."""
    layout = LAYOUTS[x.dtype.name]
    return np.asarray(np.array([_value(code, layout) for code in range(256)])[x.view(np.uint8)])


def encode(x, dtype):
    """`x` has integers or float64 values, which Python holds exactly."""
    codes = [_code(number, dtype.name) for number in x.ravel().tolist()]
    return np.array(codes, np.uint8).reshape(x.shape).view(dtype)
