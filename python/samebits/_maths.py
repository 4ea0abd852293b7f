"""Maths functions for the four real floating types. Each gives the exact value, rounded once."""

from samebits._arrays import Array, DeviceLike
from samebits._elementwise import apply


def exp(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """e^x, correctly rounded."""
    return apply("exp", (x,), out, device)


def expm1(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """e^x - 1, correctly rounded."""
    return apply("expm1", (x,), out, device)


def log(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The natural logarithm, correctly rounded."""
    return apply("log", (x,), out, device)


def log1p(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """log(1 + x), correctly rounded."""
    return apply("log1p", (x,), out, device)


def sin(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The sine of an angle of any size, in radians, correctly rounded."""
    return apply("sin", (x,), out, device)


def cos(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The cosine of an angle of any size, in radians, correctly rounded."""
    return apply("cos", (x,), out, device)


def tanh(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The hyperbolic tangent, correctly rounded."""
    return apply("tanh", (x,), out, device)


def sigmoid(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """1 / (1 + e^-x), correctly rounded."""
    return apply("sigmoid", (x,), out, device)


def erf(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The error function, correctly rounded."""
    return apply("erf", (x,), out, device)


def rsqrt(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """1 / sqrt(x), correctly rounded."""
    return apply("rsqrt", (x,), out, device)
