"""PyTorch's CPU kernels."""

import numpy as np
import torch

from study import operations as ops
from study.formats import BFLOAT16, is_half, is_integer
from study.libraries.library import Library


def as_tensor(x):
    if not isinstance(x, np.ndarray):
        return x
    if not x.flags.writeable or min(x.strides, default=0) < 0:
        x = x.copy()
    if x.dtype == BFLOAT16:
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(x)


def _as_array(tensor):
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(BFLOAT16)
    return tensor.resolve_conj().numpy()


def _adapted(function):
    spelling = {"axis": "dim", "axes": "dim", "keepdims": "keepdim"}

    def call(*inputs, **arguments):
        if "dtype" in arguments:
            arguments["dtype"] = getattr(torch, arguments["dtype"])
        arguments = {spelling.get(name, name): value for name, value in arguments.items()}
        return tuple(map(_as_array, ops.as_tuple(function(*map(as_tensor, inputs), **arguments))))

    return call


def _matmul(x, y, bias=None):
    if bias is None:
        return x @ y
    fused = {(2, 1): torch.addmv, (2, 2): torch.addmm, (3, 3): torch.baddbmm}.get((x.ndim, y.ndim))
    return fused(bias, x, y) if fused else x @ y + bias


_SAME_NAME = (
    *("argmax", "argmin", "sort", "argsort", "topk", "kthvalue", *ops.RUNNING),
    *("sum", "mean", "var", "std", "cumsum", *ops.SOFTMAXES),
    *(*ops.BASIC, "maximum", "minimum", "negative", "abs", "sqrt", *ops.MATHS),
)
_FUNCTIONS = {
    **{op: getattr(torch, op) for op in _SAME_NAME},
    **{op: getattr(torch.fft, op) for op in ops.TRANSFORMS},
    "max": torch.amax,
    "min": torch.amin,
    "mode": lambda x, return_counts, **arguments: torch.mode(x, **arguments),
    "median_low": torch.median,
    "norm": torch.linalg.vector_norm,
    "vecdot": torch.linalg.vecdot,
    "matmul": _matmul,
    "index_add": lambda x, index, source, dim: x.index_add(dim, index, source),
    "astype": lambda x, dtype: x.to(dtype),
}


def _offers(op, dtype):
    if is_integer(dtype):
        has_kernels = dtype.kind == "i" or dtype == np.uint8
        return has_kernels and op not in ("mean", "norm", "vecdot", *ops.SPREADS, *ops.TRANSFORMS)
    return not (is_half(dtype) and op in ops.TRANSFORMS)


TORCH = Library({op: _adapted(function) for op, function in _FUNCTIONS.items()}, "torch", _offers)
