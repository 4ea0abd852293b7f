"""NumPy, and what is spelled alike in JAX."""

import numpy as np

from study import operations as ops
from study.formats import BFLOAT16, named, working_type
from study.libraries.library import Library

_SAME_NAME = (
    *("argmax", "argmin", "max", "min", "sum", "mean", "var", "std", "vecdot", "cumsum"),
    *(*ops.BASIC, "maximum", "minimum", "negative", "abs", "sqrt"),
    *("exp", "expm1", "log", "log1p", "sin", "cos", "tanh"),
)


def array_api(xp):
    def typed(function):
        return lambda *inputs, dtype=None, **arguments: function(
            *inputs, **arguments, **({"dtype": named(dtype)} if dtype else {})
        )

    return {
        **{op: typed(getattr(xp, op)) for op in _SAME_NAME},
        **{op: getattr(xp.fft, op) for op in ops.TRANSFORMS},
        "matmul": lambda x, y, bias=None: x @ y if bias is None else x @ y + bias,
        "norm": xp.linalg.vector_norm,
        "astype": lambda x, dtype: x.astype(named(dtype)),
    }


def _sorting(function):
    def directed(x, axis, descending):
        ascending = function(x, axis)
        return np.flip(ascending, axis) if descending else ascending

    return directed


def _ranked(x, rank, axis, keepdims=False):
    indices = np.take(np.argpartition(x, rank, axis), [rank], axis)
    pair = np.take_along_axis(x, indices, axis), indices
    return pair if keepdims else tuple(y.squeeze(axis) for y in pair)


def _index_add(x, index, source, axis):
    total = x.copy()
    np.add.at(np.moveaxis(total, axis, 0), index, np.moveaxis(source, axis, 0))
    return total


def _softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return (powers / powers.sum(axis, working_type(x.dtype), keepdims=True)).astype(x.dtype)


def _log_softmax(x, axis):
    shifted = x - x.max(axis, keepdims=True)
    total = np.exp(shifted).sum(axis, working_type(x.dtype), keepdims=True)
    return (shifted - np.log(total)).astype(x.dtype)


def _offers(op, dtype):
    if dtype == np.float16 and op in ("irfft", "irfftn"):
        return False
    # Of booleans it is a logical function, not a sum.
    if dtype == np.bool_ and op == "vecdot":
        return False
    # bfloat16 is ml_dtypes' addition to NumPy, and it has only the universal functions.
    return dtype != BFLOAT16 or op in (
        *ops.ELEMENTWISE,
        *ops.EXTREMES,
        "sum",
        "cumsum",
        "index_add",
    )


NUMPY = Library(
    array_api(np)
    | {
        "sort": _sorting(np.sort),
        "argsort": _sorting(np.argsort),
        "kthvalue": lambda x, k, **arguments: _ranked(x, k - 1, **arguments),
        "index_add": _index_add,
        "softmax": _softmax,
        "log_softmax": _log_softmax,
    },
    "numpy",
    _offers,
)
