"""Stable sorts, and the selections that they define, in the order of the other selections."""

from typing import NamedTuple

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt
from samebits._references.graph import traceable


class Selected(NamedTuple):
    """The result of `topk`, `kthvalue`, `median_low`, `cummax` or `cummin`."""

    values: Array
    """The selected elements, with their bits untouched."""
    indices: Array
    """Their int64 indices along the axis."""


@traceable
def sort(x: Array, axis: int = -1, *, descending: bool = False, device: DeviceLike = None) -> Array:
    """The elements in order. Equal ones keep their input order in both directions."""
    tensor, restore = adopt("sort", x)
    return restore(_core.sort(tensor, axis, descending, device))


@traceable
def argsort(
    x: Array, axis: int = -1, *, descending: bool = False, device: DeviceLike = None
) -> Array:
    """The int64 indices that `sort` takes its elements from."""
    tensor, restore = adopt("argsort", x)
    return restore(_core.argsort(tensor, axis, descending, device))


@traceable
def topk(
    x: Array, k: int, axis: int = -1, *, largest: bool = True, device: DeviceLike = None
) -> Selected:
    """The `k` largest or smallest elements, best first. Of equal ones, the earliest win."""
    tensor, restore = adopt("topk", x)
    return Selected(*map(restore, _core.topk(tensor, k, axis, largest, device)))


@traceable
def kthvalue(
    x: Array, k: int, axis: int | None = -1, *, keepdims: bool = False, device: DeviceLike = None
) -> Selected:
    """Entry `k` of the ascending sort, counting from 1."""
    tensor, restore = adopt("kthvalue", x)
    return Selected(*map(restore, _core.kthvalue(tensor, k, axis, keepdims, device)))


@traceable
def median_low(
    x: Array, axis: int | None = -1, *, keepdims: bool = False, device: DeviceLike = None
) -> Selected:
    """The middle entry of the ascending sort, or the lower of two. The first NaN, if any."""
    tensor, restore = adopt("median_low", x)
    return Selected(*map(restore, _core.median_low(tensor, axis, keepdims, device)))


@traceable
def cummax(x: Array, axis: int = -1, *, device: DeviceLike = None) -> Selected:
    """The largest element so far, and its last occurrence. A NaN beats every number."""
    tensor, restore = adopt("cummax", x)
    return Selected(*map(restore, _core.cummax(tensor, axis, device)))


@traceable
def cummin(x: Array, axis: int = -1, *, device: DeviceLike = None) -> Selected:
    """As `cummax`, for the smallest element. Here too a NaN beats every number."""
    tensor, restore = adopt("cummin", x)
    return Selected(*map(restore, _core.cummin(tensor, axis, device)))
