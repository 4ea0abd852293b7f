"""Arrays of exact real numbers that remember what IEEE 754 adds: NaN, infinities and -0."""

from dataclasses import dataclass

import numpy as np

from .bits import is_float, widen
from .rounding import round_once


@dataclass(frozen=True)
class Exact:
    """Each element is `numerator / denominator`, unless a flag says otherwise.

    The flags say whether *any* term behind the element had the property, so they merge by `or`.
    """

    numerator: np.ndarray  # Python integers; 0 for a term that is not finite
    denominator: int
    nan: np.ndarray
    plus_inf: np.ndarray
    minus_inf: np.ndarray
    minus_zero: np.ndarray
    not_minus_zero: np.ndarray

    @classmethod
    def of(cls, x):
        """The elements of a real array with at least one axis."""
        if not is_float(x.dtype):
            integers = x.astype(np.uint8) if x.dtype == bool else x
            return cls._flagged(integers.astype(object), 1, np.zeros(x.shape))
        x = widen(x)
        fraction, exponent = np.frexp(np.where(np.isfinite(x), x, 0.0))
        significand = np.ldexp(fraction, 53).astype(np.int64).astype(object)
        exponent = exponent - 53
        lowest = int(exponent.min(initial=0))
        return cls._flagged(significand << (exponent - lowest).astype(object), 1 << -lowest, x)

    @classmethod
    def product(cls, x, y):
        """The elements of x * y, for real arrays of one type."""
        a, b = cls.of(x), cls.of(y)
        numerator = a.numerator * b.numerator
        if not is_float(x.dtype):
            return cls._flagged(numerator, 1, np.zeros(numerator.shape))
        with np.errstate(invalid="ignore"):
            like = _as_unit(widen(x)) * _as_unit(widen(y))
        return cls._flagged(numerator, a.denominator * b.denominator, like)

    @classmethod
    def _flagged(cls, numerator, denominator, like):
        minus_zero = (like == 0) & np.signbit(like)
        specials = np.isnan(like), like == np.inf, like == -np.inf
        return cls(numerator, denominator, *specials, minus_zero, ~minus_zero)

    @property
    def finite(self):
        return ~(self.nan | self.plus_inf | self.minus_inf)

    def added(self, merge):
        """Terms added up as `merge(ufunc, array)` groups them."""
        flags = self.nan, self.plus_inf, self.minus_inf, self.minus_zero, self.not_minus_zero
        merged = (merge(np.logical_or, flag) for flag in flags)
        return Exact(merge(np.add, self.numerator), self.denominator, *merged)

    def row_sums(self):
        return self.added(lambda ufunc, array: ufunc.reduce(array, axis=1))

    def rounded(self, dtype, divisor=1, rounding=round_once):
        """Each element over `divisor`, rounded to `dtype` and held as float64."""
        denominator = self.denominator * divisor
        values = [rounding(one, denominator, dtype) for one in self.numerator.flat]
        values = np.array(values, np.float64).reshape(self.numerator.shape)
        values[self.minus_zero & ~self.not_minus_zero] = -0.0
        values[self.plus_inf] = np.inf
        values[self.minus_inf] = -np.inf
        values[self.nan | (self.plus_inf & self.minus_inf)] = np.nan
        return values

    def wrapped(self, dtype):
        """Whole numbers reduced modulo the range of an integer type."""
        return (self.numerator % 2**64).astype(np.uint64).astype(dtype)


def _as_unit(x):
    """Ordinary numbers replaced by their sign, so that a product cannot overflow or underflow."""
    return np.where(np.isfinite(x) & (x != 0), np.copysign(1.0, x), x)
