"""The one order of every selection and sort.

Values are compared as numbers, never as integer keys, so that a slip in a key cannot be shared.
"""

import numpy as np

from .axes import as_rows
from .bits import is_float, native, widen


def ordered(x):
    x = native(x)
    if not is_float(x.dtype) and x.dtype.kind not in "biu":
        raise TypeError(f"{x.dtype} has no order")
    return x


def rows_to_select_from(x, axis, keepdims):
    rows, shape = as_rows(ordered(x), axis, keepdims)
    if rows.shape[1] == 0:
        raise ValueError("there is nothing to select from")
    return rows, shape


def numbers_of(x):
    return widen(x) if is_float(x.dtype) else x


def ranks_of(x):
    """For each element, how many distinct values of the array are below it."""
    # np.unique has the order we need: the zeros are one value, and so are the NaNs, placed last.
    return np.unique(numbers_of(x), return_inverse=True, equal_nan=True)[1].reshape(x.shape)


def element_at(rows, indices):
    return rows[np.arange(len(rows)), indices]
