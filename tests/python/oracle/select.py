"""Selection: mark every element that could win, then let the tie rule pick one."""

from collections import namedtuple

import numpy as np

from .order import element_at, numbers_of, ranks_of, rows_to_select_from

FirstLast = namedtuple("FirstLast", "first last")
Mode = namedtuple("Mode", "values indices")
CountedMode = namedtuple("CountedMode", "values indices counts")


def _extreme_marks(rows, extreme):
    numbers = numbers_of(rows)
    nan = np.isnan(numbers)
    with np.errstate(invalid="ignore"):
        best = extreme(numbers, axis=1, keepdims=True)
    return np.where(nan.any(axis=1, keepdims=True), nan, numbers == best)


def _position(marks, which):
    if which == "first":
        return marks.argmax(axis=1).astype(np.int64)
    if which == "last":
        return marks.shape[1] - 1 - _position(marks[:, ::-1], "first")
    raise ValueError(f"expected 'first' or 'last', got {which!r}")


def _extreme_index(extreme, x, axis, keepdims, ties):
    rows, shape = rows_to_select_from(x, axis, keepdims)
    return _position(_extreme_marks(rows, extreme), ties).reshape(shape)


def _extreme_value(extreme, x, axis, keepdims):
    rows, shape = rows_to_select_from(x, axis, keepdims)
    return element_at(rows, _position(_extreme_marks(rows, extreme), "first")).reshape(shape)


def argmax(x, axis=None, *, keepdims=False, ties="first"):
    return _extreme_index(np.max, x, axis, keepdims, ties)


def argmin(x, axis=None, *, keepdims=False, ties="first"):
    return _extreme_index(np.min, x, axis, keepdims, ties)


def argmax_first_last(x, axis=None, *, keepdims=False):
    return FirstLast(*(argmax(x, axis, keepdims=keepdims, ties=end) for end in FirstLast._fields))


def argmin_first_last(x, axis=None, *, keepdims=False):
    return FirstLast(*(argmin(x, axis, keepdims=keepdims, ties=end) for end in FirstLast._fields))


def max(x, axis=None, *, keepdims=False):
    return _extreme_value(np.max, x, axis, keepdims)


def min(x, axis=None, *, keepdims=False):
    return _extreme_value(np.min, x, axis, keepdims)


def mode(x, axis=-1, *, keepdims=False, ties="smallest", index="last", return_counts=False):
    if ties not in ("smallest", "largest"):
        raise ValueError(f"expected 'smallest' or 'largest', got {ties!r}")
    rows, shape = rows_to_select_from(x, axis, keepdims)

    rank = ranks_of(rows)
    row_and_rank = np.arange(len(rows))[:, None] * rows.size + rank
    _, group, sizes = np.unique(row_and_rank, return_inverse=True, return_counts=True)
    frequency = sizes[group].reshape(rows.shape)

    counts = frequency.max(axis=1, keepdims=True).astype(np.int64)
    preference = rank + 1 if ties == "largest" else rows.size - rank
    preference = np.where(frequency == counts, preference, 0)
    indices = _position(preference == preference.max(axis=1, keepdims=True), index)

    result = Mode(element_at(rows, indices).reshape(shape), indices.reshape(shape))
    return CountedMode(*result, counts.reshape(shape)) if return_counts else result
