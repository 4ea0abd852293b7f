"""Products of real elements, in C order and with an exponent that cannot overflow on the way."""

from samebits import _core
from samebits._arrays import Array, Axes, DeviceLike, adopt
from samebits._dtypes import DTypeLike, dtype_name
from samebits._references.graph import traceable


@traceable
def prod(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
) -> Array:
    """The product, worked out in float64 and then rounded. Its type is that of `sum`."""
    tensor, restore = adopt("prod", x)
    return restore(_core.prod(tensor, axis, keepdims, dtype_name(dtype), device))


@traceable
def cumprod(
    x: Array, axis: int = -1, *, dtype: DTypeLike = None, device: DeviceLike = None
) -> Array:
    """Each element is the `prod` of those up to it."""
    tensor, restore = adopt("cumprod", x)
    return restore(_core.cumprod(tensor, axis, dtype_name(dtype), device))
