"""Selections. One order serves them all: -inf < ... < -0 = +0 < ... < +inf < NaN."""

from typing import Literal, NamedTuple, overload

from samebits import _core
from samebits._arrays import Array, Axes, DeviceLike, adopt
from samebits._references.graph import traceable

Occurrence = Literal["first", "last"]
ModeTies = Literal["smallest", "largest"]


class FirstLast(NamedTuple):
    """Where an extreme occurs, from `argmax_first_last` or `argmin_first_last`."""

    first: Array
    """The int64 index of its first occurrence."""
    last: Array
    """The int64 index of its last occurrence."""


class Mode(NamedTuple):
    """The result of `mode`."""

    values: Array
    """The most frequent values."""
    indices: Array
    """An int64 index at which each occurs."""


class ModeWithCounts(NamedTuple):
    """The result of `mode` with `return_counts=True`."""

    values: Array
    """The most frequent values."""
    indices: Array
    """An int64 index at which each occurs."""
    counts: Array
    """How often each occurs, as int64."""


@traceable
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


@traceable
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


@traceable
def argmax_first_last(
    x: Array, axis: int | None = None, *, keepdims: bool = False, device: DeviceLike = None
) -> FirstLast:
    """The first and the last index of the largest element, from one pass."""
    tensor, restore = adopt("argmax_first_last", x)
    return FirstLast(*map(restore, _core.argmax_first_last(tensor, axis, keepdims, device)))


@traceable
def argmin_first_last(
    x: Array, axis: int | None = None, *, keepdims: bool = False, device: DeviceLike = None
) -> FirstLast:
    """The first and the last index of the smallest element, from one pass."""
    tensor, restore = adopt("argmin_first_last", x)
    return FirstLast(*map(restore, _core.argmin_first_last(tensor, axis, keepdims, device)))


@traceable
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


@traceable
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
@traceable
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
