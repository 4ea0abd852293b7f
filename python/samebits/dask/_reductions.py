"""Each reduction, as a tree and the summary that it merges."""

from functools import partial

import samebits
from samebits._arrays import Array, Axes
from samebits._dtypes import DTypeLike
from samebits._select import Mode, ModeTies, ModeWithCounts, Occurrence
from samebits.dask._leaders import Leaders
from samebits.dask._subtotal import Subtotal
from samebits.dask._tally import Tally, as_records
from samebits.dask._tree import Tree


def sum(x: Array, axis: Axes = None, *, keepdims: bool = False, dtype: DTypeLike = None) -> Array:
    """The exact sum of a Dask array, with the arguments and the bits of `samebits.sum`."""
    tree = Tree("sum", x, axis, keepdims, partial(samebits.sum, dtype=dtype))
    return tree.reduce(partial(Subtotal.of, "sum", {"dtype": dtype}))


def mean(x: Array, axis: Axes = None, *, keepdims: bool = False, dtype: DTypeLike = None) -> Array:
    """The exact mean of a Dask array, with the arguments and the bits of `samebits.mean`."""
    tree = Tree("mean", x, axis, keepdims, partial(samebits.mean, dtype=dtype))
    return tree.reduce(partial(Subtotal.of, "mean", {"dtype": dtype}))


def var(
    x: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    correction: float = 0,
    dtype: DTypeLike = None,
) -> Array:
    """The exact variance of a Dask array, with the arguments and the bits of `samebits.var`."""
    options = {"correction": correction, "dtype": dtype}
    tree = Tree("var", x, axis, keepdims, partial(samebits.var, **options))
    return tree.reduce(partial(Subtotal.of, "var", options))


def argmax(
    x: Array, axis: int | None = None, *, keepdims: bool = False, ties: Occurrence = "first"
) -> Array:
    """As `samebits.argmax`. Indices count through the whole array."""
    pick = partial(samebits.argmax, ties=ties)
    return Tree("argmax", x, axis, keepdims, pick).select(partial(Leaders.of, pick))


def argmin(
    x: Array, axis: int | None = None, *, keepdims: bool = False, ties: Occurrence = "first"
) -> Array:
    """As `samebits.argmin`. Indices count through the whole array."""
    pick = partial(samebits.argmin, ties=ties)
    return Tree("argmin", x, axis, keepdims, pick).select(partial(Leaders.of, pick))


def mode(
    x: Array,
    axis: int | None = -1,
    *,
    keepdims: bool = False,
    ties: ModeTies = "smallest",
    index: Occurrence = "last",
    return_counts: bool = False,
) -> Mode | ModeWithCounts:
    """As `samebits.mode`. Compute the fields together, so that they share the work."""
    tree = Tree("mode", x, axis, keepdims, partial(as_records, ties=ties, index=index))
    records = tree.select(partial(Tally.of, ties, index))
    if return_counts:
        return ModeWithCounts(records["values"], records["indices"], records["counts"])
    return Mode(records["values"], records["indices"])
