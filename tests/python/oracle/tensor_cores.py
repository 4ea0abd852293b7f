"""Matrix products as NVIDIA's tensor cores compute them.

Products are exact. A block of them and the running total are aligned to the largest exponent among
them, and each is truncated there. Their exact sum, truncated again, is the next running total.
"""

from typing import NamedTuple

import numpy as np


class Unit(NamedTuple):
    block: int
    fraction_bits: int


def _units(fraction_bits, sixteen, tf32=None, float8=None):
    units = dict.fromkeys(("float16", "bfloat16"), Unit(sixteen, fraction_bits))
    if tf32:
        units["tf32"] = Unit(tf32, fraction_bits)
    if float8:
        units |= dict.fromkeys(("float8_e4m3fn", "float8_e5m2"), Unit(float8, 13))
    return units


UNITS = {
    "V100": {"float16": Unit(4, 23)},
    "A100": _units(24, 8, 4),
    "Ada": _units(24, 8, 4, 16),
    "H100": _units(25, 16, 8, 32),
    "B200": _units(25, 16, 8),
}
"""For each GPU, the kinds of operand whose arithmetic is known."""

# A subnormal is not normalised, so it counts with the exponent of the least normal number.
_LEAST_EXPONENT = {
    "float16": -14,
    "bfloat16": -126,
    "tf32": -126,
    "float32": -126,
    "float8_e4m3fn": -6,
    "float8_e5m2": -14,
}
_EXPONENT_OF_ZERO = -400
_FLOAT32_FRACTION_BITS = 23
_TF32_FRACTION_BITS = 10


def _exponents(x, kind):
    exponents = np.maximum(np.frexp(x)[1] - 1, _LEAST_EXPONENT[kind])
    return np.where(x == 0, _EXPONENT_OF_ZERO, exponents)


def _truncated(x, last_place):
    return np.ldexp(np.trunc(np.ldexp(x, -last_place)), last_place)


def _operand(x, kind):
    x = np.asarray(x).astype(np.float64)
    return _truncated(x, _exponents(x, kind) - _TF32_FRACTION_BITS) if kind == "tf32" else x


@np.errstate(over="ignore", invalid="ignore")
def product(a, b, gpu, kind, c=None):
    """`a @ b + c` in float32, for matrices or stacks of them. The total starts from `c`.

    The operands must hold values of `kind`, except that "tf32" drops the low bits of a float32.
    """
    if kind not in UNITS[gpu]:
        raise ValueError(f"no arithmetic is known for {kind} on {gpu}")
    block, fraction_bits = UNITS[gpu][kind]
    kept = min(fraction_bits, _FLOAT32_FRACTION_BITS)
    a, b = _operand(a, kind)[..., None], _operand(b, kind)[..., None, :, :]
    a_exponents, b_exponents = _exponents(a, kind), _exponents(b, kind)
    *batch, rows, length, columns = np.broadcast_shapes(a.shape, b.shape)
    total = np.broadcast_to(0 if c is None else c, (*batch, rows, columns)).astype(np.float32)
    for start in range(0, length, block):
        terms, total = np.s_[..., start : start + block, :], total.astype(np.float64)
        largest = (a_exponents[terms] + b_exponents[terms]).max(axis=-2)
        last_place = np.maximum(largest, _exponents(total, "float32")) - fraction_bits
        products = _truncated(a[terms] * b[terms], last_place[..., None, :])
        total = products.sum(axis=-2) + _truncated(total, last_place)
        total = _truncated(total, _exponents(total, "float32") - kept).astype(np.float32)
    return total
