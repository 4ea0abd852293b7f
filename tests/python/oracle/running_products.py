"""`prod` and `cumprod`, in MPFR with the digits of float64 and a range that nothing leaves."""

import itertools
import operator

import gmpy2
import numpy as np

from .axes import as_rows, axis_back, axis_last
from .bits import is_float, native, widen
from .conversion import astype
from .sums import _sum_type


def _prefixes(rows):
    """For each row, the products of none of its elements, of one, and so on."""
    shape = len(rows), rows.shape[1] + 1
    if not is_float(rows.dtype):
        exact = [itertools.accumulate(row, operator.mul, initial=1) for row in rows.tolist()]
        wrapped = np.array([[x % 2**64 for x in row] for row in exact], np.uint64)
        return wrapped.reshape(shape).view(_sum_type(rows.dtype))
    with gmpy2.context(precision=53):
        products = [
            list(map(float, itertools.accumulate(row, operator.mul, initial=gmpy2.mpfr(1))))
            for row in widen(rows).tolist()
        ]
    wide = np.array(products).reshape(shape)
    return astype(np.where(np.isnan(wide), np.nan, wide), rows.dtype)


def prod(x, axis=None):
    rows, shape = as_rows(native(x), axis, False)
    return _prefixes(rows)[:, -1].reshape(shape)


def cumprod(x, axis=-1):
    moved = axis_last(native(x), axis)
    rows = _prefixes(moved.reshape(-1, moved.shape[-1]))[:, 1:]
    return axis_back(rows.reshape(moved.shape), x, axis)
