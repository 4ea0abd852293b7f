"""Honest 16-bit products on simulated tensor cores."""

import numpy as np

from oracle.tensor_cores import product
from study import honest
from study.assembly import as_matrices
from study.formats import rounded
from study.kernels import adding


@np.errstate(all="ignore")
def matmul(gpu, splits, x, y, bias=None):
    """Whole, the total starts from the bias. Split along k, the bias is added last."""
    a, b, shape = as_matrices(x, y)
    full = (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])
    start = np.broadcast_to(0 if bias is None else bias, shape).astype(np.float32).reshape(full)
    if splits == 1:
        total = product(a, b, gpu, x.dtype.name, start)
    else:
        parts = zip(np.array_split(a, splits, -1), np.array_split(b, splits, -2), strict=True)
        partials = [product(*part, gpu, x.dtype.name) for part in parts]
        total = adding.left_to_right(np.stack([*partials, start], axis=-1))
    total = total.reshape(shape)
    # Like every honest order, it avoids an overflow on the way.
    if not np.isfinite(total).all():
        wide = honest.backend("higher_precision")["matmul"](x, y, bias)
        total = np.where(np.isfinite(total), total, wide.astype(np.float32))
    return np.asarray(rounded(total, x.dtype))
