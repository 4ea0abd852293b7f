"""Sums and what is built from them: the exact value, rounded once."""

import math
from fractions import Fraction

import numpy as np

from .axes import as_rows, axis_back, axis_last
from .bits import is_float, native
from .exact import Exact
from .rounding import round_once, round_sqrt_once, store


def _is_integer(dtype):
    return dtype.kind in "biu"


def _parts(x):
    return [x.real, x.imag] if x.dtype.kind == "c" else [x]


def _part_type(dtype):
    return np.empty(0, dtype).real.dtype if dtype.kind == "c" else dtype


def _result_type(default, asked):
    if asked is None:
        return default
    asked = np.dtype(asked)
    if not (asked.kind == "c" if default.kind == "c" else is_float(asked)):
        raise TypeError(f"a result that would be {default} cannot be {asked}")
    return asked


def _sum_type(dtype):
    if _is_integer(dtype):
        return np.dtype(np.uint64 if dtype.kind == "u" else np.int64)
    return dtype


def _mean_type(dtype):
    return np.dtype(np.float64) if _is_integer(dtype) else dtype


def _assemble(parts, dtype):
    result = np.empty(parts[0].shape, dtype)
    for target, values in zip(_parts(result), parts, strict=True):
        target[...] = store(values, target.dtype)
    return result


def _finish(totals, dtype, divisor=1):
    """The array of `dtype` for the exact totals of one real part or two complex ones."""
    if dtype.kind == "b":
        return totals[0].numerator != 0
    if _is_integer(dtype):
        return totals[0].wrapped(dtype)
    return _assemble([total.rounded(_part_type(dtype), divisor) for total in totals], dtype)


def sum(x, axis=None, *, keepdims=False, dtype=None):
    rows, shape = as_rows(native(x), axis, keepdims)
    dtype = _result_type(_sum_type(rows.dtype), dtype)
    return _finish([Exact.of(part).row_sums() for part in _parts(rows)], dtype).reshape(shape)


def mean(x, axis=None, *, keepdims=False, dtype=None):
    rows, shape = as_rows(native(x), axis, keepdims)
    dtype = _result_type(_mean_type(rows.dtype), dtype)
    count = rows.shape[1]
    if count == 0:
        return _assemble([np.full(shape, np.nan) for _ in _parts(rows)], dtype)
    totals = [Exact.of(part).row_sums() for part in _parts(rows)]
    return _finish(totals, dtype, divisor=count).reshape(shape)


def _spread(rounding, x, axis, keepdims, dtype, correction):
    rows, shape = as_rows(native(x), axis, keepdims)
    dtype = _result_type(_part_type(_mean_type(rows.dtype)), dtype)
    if not correction >= 0:
        raise ValueError(f"correction must not be negative, got {correction}")
    count = rows.shape[1]
    if count <= correction:
        return store(np.full(shape, np.nan), dtype)

    terms = Exact.of(np.stack(_parts(rows), axis=1))  # row, part, element
    # The deviations are scaled by the count, so that they stay integers.
    deviations = terms.numerator * count - terms.numerator.sum(axis=2, keepdims=True)
    squares = (deviations * deviations).sum(axis=(1, 2))
    divisor = (count * terms.denominator) ** 2 * (count - Fraction(float(correction)))
    values = [rounding(one * divisor.denominator, divisor.numerator, dtype) for one in squares]
    return store(np.where(terms.finite.all(axis=(1, 2)), values, np.nan), dtype).reshape(shape)


def var(x, axis=None, *, keepdims=False, dtype=None, correction=0):
    return _spread(round_once, x, axis, keepdims, dtype, correction)


def std(x, axis=None, *, keepdims=False, dtype=None, correction=0):
    return _spread(round_sqrt_once, x, axis, keepdims, dtype, correction)


def norm(x, axis=None, *, keepdims=False, dtype=None):
    rows, shape = as_rows(native(x), axis, keepdims)
    dtype = _result_type(_part_type(_mean_type(rows.dtype)), dtype)
    terms = np.hstack(_parts(rows))
    squares = Exact.product(terms, terms).row_sums()
    return store(squares.rounded(dtype, rounding=round_sqrt_once), dtype).reshape(shape)


def vecdot(x, y, axis=-1):
    x, y = axis_last(native(x), axis), axis_last(native(y), axis)
    if x.dtype != y.dtype:
        raise TypeError(f"the types differ: {x.dtype} and {y.dtype}")
    if x.shape[-1] != y.shape[-1]:
        raise ValueError(f"the lengths differ: {x.shape[-1]} and {y.shape[-1]}")
    x, y = np.broadcast_arrays(x, y)
    shape = x.shape[:-1]
    x, y = (one.reshape(math.prod(shape), one.shape[-1]) for one in (x, y))

    if x.dtype.kind == "c":
        # conj(a + bi) (c + di) = (ac + bd) + (ad - bc) i, each of the four products being a term.
        left = np.hstack([x.real, x.imag])
        real = Exact.product(left, np.hstack([y.real, y.imag]))
        imag = Exact.product(left, np.hstack([y.imag, -y.real]))
        products = [real, imag]
    else:
        products = [Exact.product(x, y)]
    return _finish([terms.row_sums() for terms in products], _sum_type(x.dtype)).reshape(shape)


def cumsum(x, axis=-1, *, dtype=None, out=None):
    x = native(x)
    dtype = _result_type(_sum_type(x.dtype), dtype)

    def prefixes(ufunc, array):
        return ufunc.accumulate(array, axis=-1)

    totals = [Exact.of(part).added(prefixes) for part in _parts(axis_last(x, axis))]
    result = axis_back(_finish(totals, dtype), x, axis)
    if out is None:
        return result
    if out.dtype != result.dtype:
        raise TypeError(f"out must be {result.dtype}, got {out.dtype}")
    if out.shape != result.shape:
        raise ValueError(f"out must have shape {result.shape}, got {out.shape}")
    out[...] = result
    return out


def index_add(x, index, source, axis=0):
    x, index, source = native(x), native(index), native(source)
    old, new = axis_last(x, axis), axis_last(source, axis)
    size = old.shape[-1]
    if x.dtype != source.dtype or (index.size and index.dtype.kind not in "iu"):
        raise TypeError(f"cannot add {source.dtype} to {x.dtype} at {index.dtype} indices")
    if index.ndim != 1 or new.shape != (*old.shape[:-1], len(index)):
        raise ValueError(f"{source.shape} and {index.shape} do not fit {x.shape}")
    if ((index < 0) | (index >= size)).any():
        raise IndexError(f"an index is outside [0, {size})")
    index = index.astype(np.int64)

    def scatter(ufunc, array):
        totals = array[..., :size].copy()
        ufunc.at(totals, (..., index), array[..., size:])
        return totals

    terms = np.concatenate([old, new], axis=-1)
    result = _finish([Exact.of(part).added(scatter) for part in _parts(terms)], x.dtype)
    untouched = ~np.isin(np.arange(size), index)
    result[..., untouched] = old[..., untouched]
    return axis_back(result, x, axis)
