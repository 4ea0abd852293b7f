"""Sums. Each result is the exact value rounded once, so no order of the terms changes a bit."""

from samebits import _core
from samebits._arrays import Array, Axes, DeviceLike, adopt, adopt_all, compute_into
from samebits._dtypes import DTypeLike, dtype_name
from samebits._references.graph import traceable


@traceable
def sum(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
) -> Array:
    """The exact sum, rounded once to the type of `x` or to the floating type `dtype`.

    Nothing overflows on the way. Integers and bools give int64, or uint64 if unsigned, and wrap.
    """
    tensor, restore = adopt("sum", x)
    return restore(_core.sum(tensor, axis, keepdims, dtype_name(dtype), device))


@traceable
def mean(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
) -> Array:
    """The exact mean, rounded once: float64 for integers, and NaN if there are no terms."""
    tensor, restore = adopt("mean", x)
    return restore(_core.mean(tensor, axis, keepdims, dtype_name(dtype), device))


@traceable
def norm(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
) -> Array:
    """The exact Euclidean norm, rounded once. It is real, and float64 for integers."""
    tensor, restore = adopt("norm", x)
    return restore(_core.norm(tensor, axis, keepdims, dtype_name(dtype), device))


@traceable
def var(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    correction: float = 0,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
) -> Array:
    """The exact variance with divisor n - `correction`, rounded once.

    It is NaN if that divisor is not positive or a term is not finite.
    """
    tensor, restore = adopt("var", x)
    return restore(_core.var(tensor, axis, keepdims, correction, dtype_name(dtype), device))


@traceable
def std(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    correction: float = 0,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
) -> Array:
    """The square root of the exact variance, rounded once."""
    tensor, restore = adopt("std", x)
    return restore(_core.std(tensor, axis, keepdims, correction, dtype_name(dtype), device))


@traceable
def vecdot(x: Array, y: Array, axis: int = -1, *, device: DeviceLike = None) -> Array:
    """The exact sum of conj(x) * y along an axis of each, rounded once. Other axes broadcast."""
    (a, b), restore = adopt_all("vecdot", x, y)
    return restore(_core.vecdot(a, b, axis, device))


@traceable
def cumsum(
    x: Array,
    axis: int = -1,
    *,
    dtype: DTypeLike = None,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """Every prefix sum, each exact and rounded once.

    `out` has exactly the result's type and shape, and may overlap `x`.
    """
    tensor, restore = adopt("cumsum", x)
    arguments = tensor, axis, dtype_name(dtype)
    return compute_into("cumsum", _core.cumsum, arguments, out, device, restore)


@traceable
def index_add(
    x: Array, index: Array, source: Array, axis: int = 0, *, device: DeviceLike = None
) -> Array:
    """A copy of `x` in which slice i of `source` is added to slice `index[i]`.

    Each destination is the exact sum of its old value and all its terms, rounded once.
    """
    (target, places, terms), restore = adopt_all("index_add", x, index, source)
    return restore(_core.index_add(target, places, terms, axis, device))
