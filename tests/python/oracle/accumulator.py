"""Version 1 of an accumulator's byte form, written from its terms."""

import hashlib
import math
import struct

import ml_dtypes
import numpy as np

from .bits import is_float
from .exact import Exact

MINUS_ZERO, ZERO, POSITIVE, NEGATIVE, PLUS_INFINITY, MINUS_INFINITY, NAN = (
    bytes([kind]) for kind in range(7)
)


def header(name, shape, count, squares=False, version=1):
    fields = f"<5sBB{len(name)}sBB{len(shape)}QQ"
    return struct.pack(
        fields, b"SBACC", version, len(name), name.encode(), squares, len(shape), *shape, count
    )


def number(units):
    """A whole number other than 0, as its 32-bit digits without the zeros at either end."""
    magnitude = abs(units)
    skipped = ((magnitude & -magnitude).bit_length() - 1) // 32
    magnitude >>= 32 * skipped
    digits = (magnitude.bit_length() + 31) // 32
    sign = NEGATIVE if units < 0 else POSITIVE
    return sign + bytes([skipped, digits]) + magnitude.to_bytes(4 * digits, "little")


def sealed(body):
    return body + hashlib.sha256(body).hexdigest()[:16].encode()


def encode(x, shape=(), squares=False):
    """The bytes of an accumulator of this shape that was given `x`."""
    count = math.prod(x.shape[: x.ndim - len(shape)])
    parts = np.stack([x.real, x.imag], axis=-1) if x.dtype.kind == "c" else x[..., None]
    rows = parts.reshape(count, math.prod(shape) * parts.shape[-1]).T
    # Sums count in the least positive number of the type, and squares in its square.
    least = ml_dtypes.finfo(rows.dtype).smallest_subnormal if is_float(rows.dtype) else 1
    per_one = float(least).as_integer_ratio()[1]
    columns = [_numbers(Exact.of(rows).row_sums(), per_one)]
    if squares:
        columns.append(_numbers(Exact.product(rows, rows).row_sums(), per_one**2))
    body = b"".join(b"".join(numbers) for numbers in zip(*columns, strict=True))
    return sealed(header(x.dtype.name, shape, count, squares) + body)


def _numbers(sums, per_one):
    for i, numerator in enumerate(sums.numerator):
        if sums.nan[i] or (sums.plus_inf[i] and sums.minus_inf[i]):
            yield NAN
        elif not sums.finite[i]:
            yield PLUS_INFINITY if sums.plus_inf[i] else MINUS_INFINITY
        elif numerator == 0:
            yield ZERO if sums.not_minus_zero[i] else MINUS_ZERO
        else:
            yield number(numerator * per_one // sums.denominator)
