"""IEEE arithmetic, element by element. Shapes broadcast and types promote as in the array API.

`out` has exactly the result's type and shape, and may overlap the operands.
"""

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt, adopt_operands, compute_into
from samebits._dtypes import DTypeLike, dtype_name


def apply(operation: str, given: tuple[Array, ...], out: Array, device: DeviceLike) -> Array:
    if out is None:
        result = _core.elementwise_on_plain_arrays(operation, given, device)
        if result is not None:
            return result
    operands, restore = adopt_operands(operation, given)
    return compute_into(operation, _core.elementwise, (operation, operands), out, device, restore)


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
    """x / y, for floating and complex types. Complex numbers follow a fixed recipe."""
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


def astype(x: Array, dtype: DTypeLike, *, device: DeviceLike = None) -> Array:
    """A copy in another type, rounded once.

    Floating to integer cuts and saturates, with 0 for NaN. Integer to integer wraps.
    """
    tensor, restore = adopt("astype", x)
    return restore(_core.astype(tensor, dtype_name(dtype), device))
