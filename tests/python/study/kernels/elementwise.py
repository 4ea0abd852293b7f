"""Arithmetic and library functions on flat arrays."""

import math

import numpy as np

import samebits as sb
from study.formats import (
    is_integer,
    joined,
    limits,
    part_type,
    rounded,
    ulp,
    widened,
    working_type,
)

LIBRARY = {
    **{op: getattr(np, op) for op in ("exp", "expm1", "log", "log1p", "sin", "cos", "tanh")},
    "sigmoid": lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))),
    "erf": lambda x: np.vectorize(math.erf, otypes=[float])(x.astype(float)).astype(x.dtype),
    "rsqrt": lambda x: 1 / np.sqrt(x),
}


def library_function(order, op, x):
    exact = LIBRARY[op](widened(x))
    nearest = order.narrow(exact, x.dtype)
    # There is no wider erf, so its own error must fit in the allowance.
    allowed = order.ulps - (op == "erf")
    if allowed <= 0:
        return nearest
    step = ulp(exact, x.dtype)
    off = rounded(exact + np.random.default_rng(0).uniform(-1, 1, len(x)) * allowed * step, x.dtype)
    # Libraries get zeros, subnormals and exact results such as exp(0) right.
    ordinary = (np.abs(exact) > 2 * float(limits(x.dtype).tiny)) & (widened(nearest) != exact)
    return np.where(ordinary & (np.abs(widened(off) - exact) <= allowed * step), off, nearest)


def _complex_multiply(order, x, y):
    def products(a, b, c, d):
        return (widened(a) * widened(b) + c * d).astype(a.dtype) if order.fused else a * b + c * d

    return joined(
        products(x.real, y.real, -x.imag, y.imag), products(x.real, y.imag, x.imag, y.real)
    )


def _complex_divide(order, x, y):
    a, b, c, d = x.real, x.imag, y.real, y.imag
    if order.smith:
        swap = np.abs(c) < np.abs(d)
        a, b, c, d = np.where(swap, [b, -a, d, -c], [a, b, c, d])
        ratio = d / c
        real, imaginary, divisor = a + b * ratio, b - a * ratio, c + d * ratio
    else:
        real, imaginary, divisor = a * c + b * d, b * c - a * d, c * c + d * d
    return joined(real / divisor, imaginary / divisor)


def _complex_abs(order, x):
    return np.sqrt(x.real * x.real + x.imag * x.imag)


_COMPLEX = {"multiply": _complex_multiply, "divide": _complex_divide, "abs": _complex_abs}


def _astype(order, x, result):
    if result.kind == "b":
        return x != 0
    if is_integer(result) and not is_integer(x.dtype):
        whole = np.nan_to_num(np.trunc(x.astype(np.longdouble)))
        return np.clip(whole, np.iinfo(result).min, np.iinfo(result).max).astype(result)
    if result.kind == "c" and x.dtype.kind != "c":
        return order.narrow(x, part_type(result)).astype(result)
    return order.narrow(x, result)


def _extreme_of_pair(op, x, y):
    """NumPy's own take either zero."""
    best = getattr(np, op)(x, y)
    if is_integer(x.dtype):
        return best
    return np.where(x == y, np.where(np.signbit(x) == (op == "minimum"), x, y), best)


def compute(order, op, *operands, result):
    x = operands[0]
    if op == "astype":
        return _astype(order, x, result)
    if op in LIBRARY:
        return library_function(order, op, x)
    if op in _COMPLEX and x.dtype.kind == "c":
        return order.narrow(order.evaluate(lambda *z: _COMPLEX[op](order, *z), *operands), result)
    if op == "fma":
        # NumPy has none, and only one result is legal.
        return rounded(sb.fma(*operands), result)
    operands = [operand.astype(working_type(operand.dtype)) for operand in operands]
    if op in ("maximum", "minimum"):
        return _extreme_of_pair(op, *operands).astype(result)
    return order.narrow(getattr(np, op)(*operands), result)
