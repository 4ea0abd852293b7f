"""A report for each situation that the HTML page must show."""

import numpy as np

import samebits as sb


def lone_failure(shape=(1000, 1000), at=(700, 300)):
    """A bit is flipped in one sum; the others are exact."""
    x, got = np.ones(shape, np.float32), np.full(shape, 3, np.float32)
    got[at] = 3.5
    return sb.judge("add", (x, 2 * x), got)


def unwritten_tail():
    """Of exp on 64 x 1000 values, the columns from 992 on are left zero."""
    x = np.random.default_rng(0).standard_normal((64, 1000), np.float32)
    got = sb.exp(x)
    got[:, 992:] = 0
    return sb.judge("exp", x, got)


def skipped_terms():
    """All 300 sums lack their last eight terms."""
    x = np.random.default_rng(0).standard_normal((300, 1000), np.float32)
    return sb.judge("sum", x, x[:, :992].sum(axis=1), axis=1)


def honest_sums():
    """Left-to-right sums of 500 rows of normal values."""
    x = np.random.default_rng(0).standard_normal((500, 1000), np.float32)
    return sb.judge("sum", x, np.cumsum(x, axis=1)[:, -1], axis=1)


def inconclusive_sum():
    """One sum whose terms cancel, so that rounding could swamp it."""
    return sb.judge("sum", np.float32([1e8, 1, -1e8]), np.float32(0))


def single_wrong_index():
    return sb.judge("argmax", np.full(3, -np.inf, np.float32), 3)


def unexplained_selection():
    """Of six argmax results, the one at 4 is wrong for no known reason."""
    x = np.float32([[5, 2, 9, 1]] * 6)
    return sb.judge("argmax", x, [2, 2, 2, 2, 1, 2], axis=1)


def no_results():
    x = np.ones((0, 3), np.float32)
    return sb.judge("add", (x, x), x)


def one_sided_difference():
    """Three of 3 x 2 x 100 ones are larger: by 2 at [0, 1, 32], by 0.5 at [2, 0, 98] and 99."""
    a = np.ones((3, 2, 100), np.float16)
    b = a.copy()
    b[0, 1, 32], b[2, 0, 98:] = 3, 1.5
    return sb.diff(a, b)


def nan_difference():
    """One of five elements is NaN on one side."""
    return sb.diff(np.ones(5), np.array([1, 1, np.nan, 1, 1]))


def mapping_difference():
    same, long_key = {"bias": np.ones(3)}, "model.layers.0.self_attention.projection.weight"
    return sb.diff({**same, long_key: np.ones(4)}, {**same, long_key: np.zeros(4), "extra": [1]})


def no_difference(shape=(4, 5)):
    return sb.diff(np.ones(shape), np.ones(shape))
