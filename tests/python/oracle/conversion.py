"""astype."""

import math

import numpy as np

from .bits import is_float, native, widen
from .mpfr import rounded_once
from .storage_types import decode, encode, is_storage


def complex_of(real, imag):
    """Assembled by moving the parts: `real + 1j * imag` would mix them."""
    result = np.empty(real.shape, f"c{2 * real.itemsize}")
    result.real, result.imag = real, imag
    return result


def part_type(dtype):
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def wrapped(numbers, dtype):
    """Python integers reduced modulo the range of an integer type."""
    remainders = [one % 256**dtype.itemsize for one in np.ravel(numbers).tolist()]
    return np.array(remainders, f"u{dtype.itemsize}").view(dtype).reshape(np.shape(numbers))


def _saturated(x, dtype):
    lowest, highest = np.iinfo(dtype).min, np.iinfo(dtype).max
    # Python compares a float with an integer exactly.
    values = [
        0 if math.isnan(one) else math.trunc(min(max(one, lowest), highest))
        for one in widen(x).ravel().tolist()
    ]
    return np.array(values, dtype).reshape(x.shape)


def astype(x, dtype):
    x, dtype = native(x), np.dtype(dtype)
    if x.dtype == dtype:
        return x.copy()
    if is_storage(x.dtype):
        # By way of float32, which is exact, so that float64 too gets the computed NaN.
        return astype(rounded_once("plus", np.dtype("f4"), decode(x)), dtype)
    if dtype.kind == "c":
        parts = (x.real, x.imag) if x.dtype.kind == "c" else (x, np.zeros(x.shape))
        return complex_of(*(rounded_once("plus", part_type(dtype), part) for part in parts))
    if x.dtype.kind == "c":
        raise TypeError(f"{dtype} has no room for the imaginary part of {x.dtype}")
    if is_storage(dtype):
        return encode(widen(x) if is_float(x.dtype) else x, dtype)
    if is_float(dtype):
        return rounded_once("plus", dtype, x)
    if dtype.kind == "b":
        return np.asarray((widen(x) if is_float(x.dtype) else x) != 0)
    return _saturated(x, dtype) if is_float(x.dtype) else wrapped(x, dtype)
