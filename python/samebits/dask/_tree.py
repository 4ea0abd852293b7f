"""Hands a reduction to Dask as a tree of summaries, which may be merged in any order."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import dask.array as da
import numpy as np
from dask.core import flatten

from samebits._arrays import Array, Axes


class Summary(Protocol):
    """What is kept of some chunks. Dask may use one twice, so nothing changes it."""

    def merged(self, others: Sequence[Any]) -> "Summary": ...

    def result(self) -> Array:
        """The result has the shape of the kept axes."""


@dataclass(frozen=True)
class Chunk:
    elements: Array
    axes: tuple[int, ...]
    """The reduced ones, in rising order."""
    starts: tuple[int, ...] = ()
    """Where the chunk starts along each reduced axis."""
    whole_sizes: tuple[int, ...] = ()
    """The size of the whole array along each reduced axis."""

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self.elements.shape[axis] for axis in self.axes)

    @property
    def kept_shape(self) -> tuple[int, ...]:
        return tuple(n for axis, n in enumerate(self.elements.shape) if axis not in self.axes)

    def reduced_axes_first(self) -> Array:
        return np.moveaxis(self.elements, self.axes, range(len(self.axes)))

    def terms(self) -> Array:
        """The reduced axes as one, in C order, ahead of the kept ones."""
        return self.reduced_axes_first().reshape(math.prod(self.sizes), *self.kept_shape)

    def global_indices(self, local: Array) -> Array:
        """Turns places in `terms()` into the same places in the whole array."""
        if len(self.axes) == 1:
            return local + self.starts[0]
        places = np.unravel_index(local, self.sizes)
        return np.ravel_multi_index(tuple(map(np.add, places, self.starts)), self.whole_sizes)


class Tree:
    def __init__(
        self, name: str, x: Array, axis: Axes, keepdims: bool, whole: Callable[..., Array]
    ) -> None:
        """`whole` is the operation on one machine."""
        if not isinstance(x, da.Array):
            raise TypeError(f"{name}: expected a Dask array, got {type(x).__name__}")
        if not isinstance(x._meta, np.ndarray | np.generic) or np.ma.isMaskedArray(x._meta):
            raise TypeError(f"{name}: expected plain NumPy chunks, got {type(x._meta).__name__}")
        # A miniature gives the result's type, and any complaint about the arguments at once.
        miniature = np.zeros([0 if size == 0 else 1 for size in x.shape], x.dtype)
        self._dtype = whole(miniature, axis, keepdims=keepdims).dtype
        self._name, self._x, self._keepdims = name, x, keepdims
        self._whole = partial(whole, axis=axis, keepdims=keepdims)
        named = range(x.ndim) if axis is None else np.atleast_1d(axis)
        self._axes = tuple(sorted(int(one) % x.ndim for one in named if x.ndim))

    def reduce(self, summarise: Callable[[Chunk], Summary]) -> Array:
        return self._grow(partial(_summarise, summarise, self._axes))

    def select(self, summarise: Callable[[Chunk], Summary]) -> Array:
        """As `reduce`, with chunks that know their place."""
        if any(math.isnan(size) for size in self._x.shape):
            raise ValueError(
                f"{self._name}: indices need the chunks' sizes; call x.compute_chunk_sizes() first"
            )
        return self._grow(partial(_summarise_in_place, summarise, self._axes))

    def _grow(self, leaf: Callable[..., Summary]) -> Array:
        x, axes, name = self._x, self._axes, f"samebits-{self._name}"
        meta = np.empty((0,) * (x.ndim if self._keepdims else x.ndim - len(axes)), self._dtype)
        if all(x.numblocks[axis] == 1 for axis in axes):
            kept = [axis for axis in range(x.ndim) if self._keepdims or axis not in axes]
            return da.blockwise(
                self._whole,
                kept,
                x,
                range(x.ndim),
                adjust_chunks=dict.fromkeys(axes, 1),
                concatenate=True,
                meta=meta,
                token=name,
            )
        summaries = x.map_blocks(leaf, meta=x._meta, token=f"{name}-summary")
        return da.reduction(
            summaries,
            _merge,
            _finish,
            combine=_merge,
            axis=axes,
            keepdims=self._keepdims,
            dtype=self._dtype,
            concatenate=False,
            meta=meta,
            name=name,
        )


def _summarise(summarise: Callable[[Chunk], Summary], axes: tuple[int, ...], x: Array) -> Summary:
    return summarise(Chunk(np.asanyarray(x), axes))


def _summarise_in_place(
    summarise: Callable[[Chunk], Summary], axes: tuple[int, ...], x: Array, block_info: Any
) -> Summary:
    starts = tuple(block_info[0]["array-location"][axis][0] for axis in axes)
    whole_sizes = tuple(block_info[0]["shape"][axis] for axis in axes)
    return summarise(Chunk(np.asanyarray(x), axes, starts, whole_sizes))


def _merge(nested: Any, axis: tuple[int, ...], keepdims: bool, computing_meta: bool = False) -> Any:
    if computing_meta:
        return nested
    first, *others = flatten([nested])
    return first.merged(others) if others else first


def _finish(
    nested: Any, axis: tuple[int, ...], keepdims: bool, computing_meta: bool = False
) -> Array:
    if computing_meta:
        return nested
    result = np.asarray(_merge(nested, axis, keepdims).result())
    return np.expand_dims(result, axis) if keepdims else result
