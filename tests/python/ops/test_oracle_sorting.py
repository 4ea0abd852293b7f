"""The sorting oracle against Python's own stable sort, and PyTorch where that is well defined."""

import math

import numpy as np
import pytest
import torch

import oracle
from inputs import FLOAT32, REALS, awkward, awkward_rows
from oracle import assert_same_bits
from oracle.order import numbers_of


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("descending", [False, True])
def test_the_order_is_that_of_pythons_sort(dtype, descending):
    for row in awkward_rows(dtype, 70):
        keys = [(1, 0) if math.isnan(one) else (0, one) for one in numbers_of(row).tolist()]
        order = np.array(sorted(range(70), key=keys.__getitem__, reverse=descending))
        assert_same_bits(oracle.argsort(row, descending=descending), order)
        assert_same_bits(oracle.sort(row, descending=descending), row[order])
        assert_same_bits(oracle.topk(row, 9, largest=descending), (row[order[:9]], order[:9]))
        if not descending:
            assert_same_bits(oracle.kthvalue(row, 9), (row[order[8], ...], order[8, ...]))


@pytest.mark.parametrize("dtype", [FLOAT32, np.dtype(np.int64)], ids=str)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_medians_and_running_extremes_are_pytorchs(dtype, axis):
    x = awkward(dtype, (6, 7, 30), axis)
    for ours, theirs in [("median_low", "median"), ("cummax", "cummax"), ("cummin", "cummin")]:
        indices = getattr(torch, theirs)(torch.from_numpy(x), axis).indices.numpy()
        places = np.expand_dims(indices, axis) if indices.ndim < x.ndim else indices
        values = np.take_along_axis(x, places, axis).reshape(indices.shape)
        assert_same_bits(getattr(oracle, ours)(x, axis), (values, indices), ours)


def test_shapes():
    x, scalar = np.zeros((2, 3, 4)), np.array(1.0)
    assert oracle.topk(x, 2, 1).values.shape == (2, 2, 4)
    assert oracle.kthvalue(x, 2, 1, keepdims=True).indices.shape == (2, 1, 4)
    assert oracle.cummin(x[:, :0], 1).indices.shape == (2, 0, 4)
    assert oracle.sort(scalar).shape == oracle.topk(scalar, 1).values.shape == ()
    assert oracle.topk(scalar, 0).values.shape == (0,)
