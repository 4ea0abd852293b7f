"""Attention, as in docs/torch/layers.md, one query at a time."""

import math

import ml_dtypes
import numpy as np

from .bits import widen
from .conversion import astype
from .elementwise import add, multiply
from .layers import safe_softmax, softmax_gradient
from .products import matmul, working_type
from .sums import sum


def _open_keys(shape, mask, causal):
    """Also what is added to the scores, if anything."""
    allowed = np.tri(*shape[-2:], dtype=bool) if causal else True
    if mask is None or mask.dtype == bool:
        return np.broadcast_to(allowed & (True if mask is None else mask), shape), None
    lowest = float(ml_dtypes.finfo(mask.dtype).min)
    added = np.broadcast_to(np.where(allowed, widen(mask), -np.inf), shape)
    is_open = ~np.isin(added, [-np.inf, lowest])
    for row in np.ndindex(shape[:-1]):
        if not is_open[row].any():
            is_open[row] = lowest in added[row]
    return is_open, added


def _over_open_keys(x, y, is_open):
    result = np.empty((*x.shape[:-1], y.shape[-1]), x.dtype)
    for row in np.ndindex(x.shape[:-1]):
        first = is_open[row].argmax()
        values = np.where(is_open[row][:, None], y[row[:-1]], 0)
        result[row] = matmul(x[row][first:], values[first:])
    return result


def _steps(q, k, v, mask, causal, scale):
    """The operands have the same leading axes, but k and v may have fewer heads."""
    q, k, v = (astype(x, working_type(x.dtype)) for x in (q, k, v))
    if q.ndim > 2:
        k, v = (x.repeat(q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    scale = 1 / math.sqrt(q.shape[-1]) if scale is None else scale
    scores = multiply(matmul(q, k.swapaxes(-1, -2)), scale)
    is_open, added = _open_keys(scores.shape, mask, causal)
    scores = scores if added is None else add(scores, astype(added, q.dtype))
    return q, k, v, scale, is_open, safe_softmax(np.where(is_open, scores, -np.inf), -1)


def attention(q, k, v, mask=None, causal=False, scale=None, dropout=lambda shares: shares):
    *_, values, _, is_open, shares = _steps(q, k, v, mask, causal, scale)
    return astype(_over_open_keys(dropout(shares), values, is_open), q.dtype)


def _summed_like(x, terms):
    padded = (1,) * (terms.ndim - x.ndim) + x.shape
    axes = tuple(axis for axis, size in enumerate(padded) if size != terms.shape[axis])
    return astype(sum(terms, axes) if axes else terms, x.dtype).reshape(x.shape)


def _by_shared_head(x, terms):
    if x.shape != terms.shape:
        terms = sum(terms.reshape(*x.shape[:-2], -1, *x.shape[-2:]), -3)
    return astype(terms, x.dtype)


def attention_gradient(grad, q, k, v, mask=None, causal=False, scale=None):
    """For q, k, v and a mask that is added."""
    queries, keys, values, scale, is_open, shares = _steps(q, k, v, mask, causal, scale)
    grad = astype(grad, shares.dtype)
    of_shares = np.where(is_open, matmul(grad, values.swapaxes(-1, -2)), 0)
    of_scores = np.where(is_open, softmax_gradient(of_shares, shares, -1), 0)
    of_product = multiply(of_scores, scale)
    gradients = (
        astype(_over_open_keys(of_product, keys, is_open), q.dtype),
        _by_shared_head(k, matmul(of_product.swapaxes(-1, -2), queries)),
        _by_shared_head(v, matmul(shares.swapaxes(-1, -2), grad)),
    )
    if mask is None or mask.dtype == bool:
        return gradients
    assert not causal, "the mask's gradient would be summed in two steps"
    return *gradients, _summed_like(mask, of_scores)
