"""Sorting, and the selections that a sort defines."""

import operator
from collections import namedtuple

import numpy as np

from .axes import axis_back, axis_last
from .order import element_at, numbers_of, ordered, ranks_of, rows_to_select_from

Selected = namedtuple("Selected", "values indices")


def _stable_order(lines, descending=False):
    # The position breaks every tie, so the result does not rest on NumPy's sort being stable.
    ranks, length = ranks_of(lines).astype(np.int64), lines.shape[-1]
    return np.argsort((-ranks if descending else ranks) * length + np.arange(length), axis=-1)


def _along(x, axis, choose):
    """The elements and the indices that `choose` names in each line of x."""
    x = ordered(x)
    lines = axis_last(x, axis)
    indices = choose(lines).astype(np.int64)
    values = np.take_along_axis(lines, indices, axis=-1)
    return Selected(axis_back(values, x, axis), axis_back(indices, x, axis))


def _one_of_each(x, axis, keepdims, choose):
    rows, shape = rows_to_select_from(x, axis, keepdims)
    indices = choose(rows).astype(np.int64)
    return Selected(element_at(rows, indices).reshape(shape), indices.reshape(shape))


def _checked(k, lowest, lines):
    if not lowest <= operator.index(k) <= lines.shape[-1]:
        raise ValueError(f"k must be from {lowest} to {lines.shape[-1]}, got {k}")
    return operator.index(k)


def sort(x, axis=-1, *, descending=False):
    return _along(x, axis, lambda lines: _stable_order(lines, descending)).values


def argsort(x, axis=-1, *, descending=False):
    return _along(x, axis, lambda lines: _stable_order(lines, descending)).indices


def topk(x, k, axis=-1, *, largest=True):
    return _along(
        x, axis, lambda lines: _stable_order(lines, largest)[..., : _checked(k, 0, lines)]
    )


def kthvalue(x, k, axis=-1, *, keepdims=False):
    def choose(rows):
        return _stable_order(rows)[:, _checked(k, 1, rows) - 1]

    return _one_of_each(x, axis, keepdims, choose)


def median_low(x, axis=-1, *, keepdims=False):
    def choose(rows):
        nan = np.isnan(numbers_of(rows))
        middle = _stable_order(rows)[:, (rows.shape[1] - 1) // 2]
        return np.where(nan.any(axis=1), nan.argmax(axis=1), middle)

    return _one_of_each(x, axis, keepdims, choose)


def _running_best(lines, sign):
    merit = np.where(np.isnan(numbers_of(lines)), lines.size, sign * ranks_of(lines))
    leads = merit == np.maximum.accumulate(merit, axis=-1)
    return np.maximum.accumulate(np.where(leads, np.arange(lines.shape[-1]), 0), axis=-1)


def cummax(x, axis=-1):
    return _along(x, axis, lambda lines: _running_best(lines, 1))


def cummin(x, axis=-1):
    return _along(x, axis, lambda lines: _running_best(lines, -1))
