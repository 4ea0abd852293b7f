"""MPFR applied to each element, with the precision, range and subnormals of one of our types."""

import ml_dtypes
import numpy as np
from gmpy2 import context, mpfr

from .bits import is_float, widen
from .rounding import store


def context_of(dtype):
    """MPFR's significands lie in [1/2, 1), so its exponents are one above IEEE 754's."""
    info = ml_dtypes.finfo(dtype)
    fraction_bits, lowest, overflow = int(info.nmant), int(info.minexp), int(info.maxexp)
    return context(
        precision=fraction_bits + 1,
        emin=lowest - fraction_bits + 1,
        emax=overflow,
        subnormalize=True,
    )


def _exact(x):
    """Converted out here, since a narrow context would apply its range to the operands too."""
    numbers = widen(x) if is_float(x.dtype) else x
    return [mpfr(one, 64) for one in numbers.ravel().tolist()]


def evaluate(function, dtype, *operands):
    """An array of `dtype`, from a function of MPFR numbers that has rounded to it."""
    operands = np.broadcast_arrays(*operands)
    values = [float(one) for one in map(function, *map(_exact, operands))]
    return store(values, dtype).reshape(operands[0].shape)


def rounded_once(name, dtype, *operands):
    """MPFR's function of that name."""
    return evaluate(getattr(context_of(dtype), name), dtype, *operands)
