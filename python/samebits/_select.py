"""Selections. One order serves them all: -inf < ... < -0 = +0 < ... < +inf < NaN."""

from typing import Literal, NamedTuple, overload

from samebits import _core
from samebits._arrays import Array, Axes, DeviceLike, adopt

Occurrence = Literal["first", "last"]
ModeTies = Literal["smallest", "largest"]


class FirstLast(NamedTuple):
    first: Array
    last: Array


class Mode(NamedTuple):
    values: Array
    indices: Array


class ModeWithCounts(NamedTuple):
    values: Array
    indices: Array
    counts: Array


def argmax(
    x: Array,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    ties: Occurrence = "first",
    device: DeviceLike = None,
) -> Array:
    """The int64 index of the largest element: its first occurrence, or its last.

    A NaN beats every number. With `axis=None`, the index counts through `x` in C order.
    """
    tensor, restore = adopt("argmax", x)
    return restore(_core.argmax(tensor, axis, keepdims, ties, device))


def argmin(
    x: Array,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    ties: Occurrence = "first",
    device: DeviceLike = None,
) -> Array:
    """As `argmax`, for the smallest element. Here too a NaN beats every number."""
    tensor, restore = adopt("argmin", x)
    return restore(_core.argmin(tensor, axis, keepdims, ties, device))


def argmax_first_last(
    x: Array, axis: int | None = None, *, keepdims: bool = False, device: DeviceLike = None
) -> FirstLast:
    """The first and the last index of the largest element, from one pass."""
    tensor, restore = adopt("argmax_first_last", x)
    return FirstLast(*map(restore, _core.argmax_first_last(tensor, axis, keepdims, device)))


def argmin_first_last(
    x: Array, axis: int | None = None, *, keepdims: bool = False, device: DeviceLike = None
) -> FirstLast:
    """The first and the last index of the smallest element, from one pass."""
    tensor, restore = adopt("argmin_first_last", x)
    return FirstLast(*map(restore, _core.argmin_first_last(tensor, axis, keepdims, device)))


def max(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    device: DeviceLike = None,
) -> Array:
    """The first largest element in C order, with its bits untouched."""
    tensor, restore = adopt("max", x)
    return restore(_core.max(tensor, axis, keepdims, device))


def min(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    device: DeviceLike = None,
) -> Array:
    """The first smallest element in C order, or the first NaN, with its bits untouched."""
    tensor, restore = adopt("min", x)
    return restore(_core.min(tensor, axis, keepdims, device))


@overload
def mode(
    x: Array,
    axis: int | None = ...,
    *,
    keepdims: bool = ...,
    ties: ModeTies = ...,
    index: Occurrence = ...,
    return_counts: Literal[False] = ...,
    device: DeviceLike = ...,
) -> Mode: ...
@overload
def mode(
    x: Array,
    axis: int | None = ...,
    *,
    keepdims: bool = ...,
    ties: ModeTies = ...,
    index: Occurrence = ...,
    return_counts: Literal[True],
    device: DeviceLike = ...,
) -> ModeWithCounts: ...
def mode(
    x: Array,
    axis: int | None = -1,
    *,
    keepdims: bool = False,
    ties: ModeTies = "smallest",
    index: Occurrence = "last",
    return_counts: bool = False,
    device: DeviceLike = None,
) -> Mode | ModeWithCounts:
    """The most frequent value along an axis, and an index at which it occurs.

    Among equally frequent values, `ties` picks the smallest or the largest, and `index` picks the
    winner's last or first occurrence. Both zeros count as one value, and so do all NaNs.
    """
    tensor, restore = adopt("mode", x)
    values, indices, counts = _core.mode(tensor, axis, keepdims, ties, index, device)
    if return_counts:
        return ModeWithCounts(restore(values), restore(indices), restore(counts))
    return Mode(restore(values), restore(indices))
