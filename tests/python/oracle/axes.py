"""Work along any axes turned into work along the last."""

import math
import operator

import numpy as np


def axis_number(axis, ndim):
    """The axis counted from the front. A 0-d array acts as if it had one axis."""
    axis, rank = operator.index(axis), max(ndim, 1)
    if not -rank <= axis < rank:
        raise IndexError(f"axis {axis} is out of range for rank {ndim}")
    return axis % rank


def axis_last(x, axis):
    return np.moveaxis(np.atleast_1d(x), axis_number(axis, x.ndim), -1)


def axis_back(result, x, axis):
    """Undoes `axis_last(x, axis)` for a result whose lines may have another length."""
    result = np.moveaxis(result, -1, axis_number(axis, x.ndim)).copy()
    return result.reshape(()) if x.ndim == 0 and result.size == 1 else result


def as_rows(x, axis, keepdims):
    """A matrix with a row for each result, holding its elements in C order; the result's shape."""
    if axis is None:
        reduced = list(range(x.ndim))
    else:
        axes = axis if isinstance(axis, tuple) else (axis,)
        reduced = sorted(axis_number(one, x.ndim) for one in axes)
    if len(set(reduced)) != len(reduced):
        raise ValueError(f"axis {axis} repeats an axis")
    if x.ndim == 0:
        return x.reshape(1, 1), ()

    kept = [one for one in range(x.ndim) if one not in reduced]
    shape = tuple(x.shape[one] for one in kept)
    length = math.prod(x.shape[one] for one in reduced)
    rows = x.transpose(kept + reduced).reshape(math.prod(shape), length)
    if keepdims:
        shape = tuple(1 if one in reduced else size for one, size in enumerate(x.shape))
    return rows, shape
