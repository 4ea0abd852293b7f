"""Arithmetic and maths functions, element by element.

Shapes broadcast and types promote as in the array API.
`out` has exactly the result's type and shape, and may overlap the operands.
"""

# Written by scripts/generate_names.py from src/ops/table.h.

from samebits._arrays import Array, DeviceLike
from samebits._elementwise import apply

__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "ceil",
    "cos",
    "cosh",
    "divide",
    "erf",
    "exp",
    "exp2",
    "expm1",
    "floor",
    "fma",
    "fmod",
    "hypot",
    "log",
    "log1p",
    "log2",
    "log10",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "pow",
    "remainder",
    "round",
    "rsqrt",
    "sigmoid",
    "sin",
    "sinh",
    "sqrt",
    "subtract",
    "tan",
    "tanh",
    "trunc",
    "where",
]


def add(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """x + y. Integers wrap."""
    return apply("add", (x, y), out, device)


def subtract(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """x - y. Integers wrap."""
    return apply("subtract", (x, y), out, device)


def multiply(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """x * y. Integers wrap, and complex numbers follow a fixed recipe."""
    return apply("multiply", (x, y), out, device)


def divide(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """x / y, for floating and complex types. The latter follow a fixed recipe."""
    return apply("divide", (x, y), out, device)


def maximum(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The larger of each pair. -0 is below +0, and any NaN gives NaN."""
    return apply("maximum", (x, y), out, device)


def minimum(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The smaller of each pair. -0 is below +0, and any NaN gives NaN."""
    return apply("minimum", (x, y), out, device)


def fma(x: Array, y: Array, z: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """x * y + z, rounded once."""
    return apply("fma", (x, y, z), out, device)


def negative(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """-x. Only the sign bit of a floating element changes."""
    return apply("negative", (x,), out, device)


def abs(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """|x|. Of a complex number, the exact magnitude rounded once."""
    return apply("abs", (x,), out, device)


def sqrt(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The correctly rounded square root, for real floating types."""
    return apply("sqrt", (x,), out, device)


def where(x: Array, y: Array, z: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """y where x is true, and elsewhere z. All three take part in promotion."""
    return apply("where", (x, y, z), out, device)


def floor(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The largest whole number that is not above x."""
    return apply("floor", (x,), out, device)


def ceil(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The least whole number that is not below x."""
    return apply("ceil", (x,), out, device)


def trunc(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """x without its fraction."""
    return apply("trunc", (x,), out, device)


def round(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The nearest whole number, and of two the even one."""
    return apply("round", (x,), out, device)


def fmod(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """What x / y leaves, with the sign of x. It is exact."""
    return apply("fmod", (x, y), out, device)


def remainder(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """What x / y leaves, with the sign of y, as in Python."""
    return apply("remainder", (x, y), out, device)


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


def hypot(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """sqrt(x^2 + y^2), correctly rounded."""
    return apply("hypot", (x, y), out, device)


def tan(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The tangent of an angle of any size, in radians, correctly rounded."""
    return apply("tan", (x,), out, device)


def asin(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The inverse sine, correctly rounded."""
    return apply("asin", (x,), out, device)


def acos(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The inverse cosine, correctly rounded."""
    return apply("acos", (x,), out, device)


def atan(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The inverse tangent, correctly rounded."""
    return apply("atan", (x,), out, device)


def sinh(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The hyperbolic sine, correctly rounded."""
    return apply("sinh", (x,), out, device)


def cosh(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The hyperbolic cosine, correctly rounded."""
    return apply("cosh", (x,), out, device)


def asinh(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The inverse hyperbolic sine, correctly rounded."""
    return apply("asinh", (x,), out, device)


def acosh(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The inverse hyperbolic cosine, correctly rounded."""
    return apply("acosh", (x,), out, device)


def atanh(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The inverse hyperbolic tangent, correctly rounded."""
    return apply("atanh", (x,), out, device)


def exp2(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """2^x, correctly rounded."""
    return apply("exp2", (x,), out, device)


def log2(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The logarithm to base 2, correctly rounded."""
    return apply("log2", (x,), out, device)


def log10(x: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The logarithm to base 10, correctly rounded."""
    return apply("log10", (x,), out, device)


def atan2(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """The angle whose tangent is x / y, from -pi to pi, correctly rounded."""
    return apply("atan2", (x, y), out, device)


def pow(x: Array, y: Array, *, out: Array = None, device: DeviceLike = None) -> Array:
    """x^y, correctly rounded."""
    return apply("pow", (x, y), out, device)
