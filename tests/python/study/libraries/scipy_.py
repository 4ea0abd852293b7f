"""SciPy: its transforms, special functions and BLAS."""

import numpy as np
import scipy.fft
import scipy.linalg
import scipy.special

from study import operations as ops
from study.assembly import as_matrices, as_rows
from study.libraries.library import Library


def _norm(x, axis, keepdims=False):
    """Only for one vector at a time does SciPy call the BLAS."""
    rows, axes, kept = as_rows(x, axis)
    norms = np.array([scipy.linalg.norm(row, check_finite=False) for row in rows], x.real.dtype)
    return np.expand_dims(norms.reshape(kept), axes if keepdims else ())


def _vecdot(x, y, axis):
    dot = scipy.linalg.get_blas_funcs("dotc", (x,))
    (rows, _, kept), (others, _, _) = as_rows(x, axis), as_rows(y, axis)
    return np.array(list(map(dot, rows, others)), x.dtype).reshape(kept)


def _matmul(x, y, bias=None):
    gemm, (a, b, shape) = scipy.linalg.get_blas_funcs("gemm", (x,)), as_matrices(x, y)
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (np.broadcast_to(z, (*batch, *z.shape[-2:])) for z in (a, b))
    c = np.broadcast_to(x.dtype.type(0) if bias is None else bias, shape)
    c = c.reshape(*batch, a.shape[-2], b.shape[-1])
    return np.reshape([gemm(1, a[i], b[i], 1, c[i]) for i in np.ndindex(batch)], shape)


SCIPY = Library(
    {
        **{op: getattr(scipy.fft, op) for op in ops.TRANSFORMS},
        **{op: getattr(scipy.special, op) for op in ("erf", "expm1", "log1p", *ops.SOFTMAXES)},
        "sigmoid": scipy.special.expit,
        "norm": _norm,
        "vecdot": _vecdot,
        "matmul": _matmul,
    },
    "numpy",
    lambda op, dtype: dtype.kind in "fc" and dtype.itemsize > 2,
)
