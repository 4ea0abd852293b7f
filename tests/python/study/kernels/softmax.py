"""softmax and log_softmax of rows."""

import numpy as np

from study.formats import wide_type, working_type
from study.kernels import adding
from study.kernels.elementwise import library_function

_ONLINE_STEPS = 16


def _exp(order, x):
    return np.exp(x) if order.wide else library_function(order, "exp", x.ravel()).reshape(x.shape)


def _online_total(rows):
    """The running sum is rescaled whenever a block raises the running maximum."""
    peak, total = np.full(len(rows), np.finfo(rows.dtype).min), np.zeros(len(rows), rows.dtype)
    for block in np.array_split(rows, min(_ONLINE_STEPS, rows.shape[1]), axis=1):
        raised = np.maximum(peak, block.max(axis=1))
        total = total * np.exp(peak - raised) + adding.pairwise(np.exp(block - raised[:, None]))
        peak = raised
    return total


def normalise(order, op, rows, *, result, shifts=True):
    def stored(step):
        narrow = step.astype(result).astype(step.dtype) if order.stores_steps else step
        return np.where(np.isfinite(narrow), narrow, step)

    if not rows.size:
        return rows.astype(result)
    x = rows.astype((wide_type if order.wide else working_type)(rows.dtype))
    shifted = stored(x - x.max(axis=1, keepdims=True)) if shifts else x
    powers = stored(_exp(order, shifted))
    total = stored(_online_total(x) if order.online else order.add(powers))[:, None]
    if op == "log_softmax":
        return order.narrow(shifted - stored(np.log(total)), result)
    return order.narrow(powers * (1 / total) if order.reciprocal else powers / total, result)
