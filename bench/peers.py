"""Each operation as other libraries spell it, called with our arguments."""

import importlib.util
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from bench.timing import Call
from samebits._operations import MATHS


def _scipy_mode(x: NDArray[Any], axis: int | None) -> Call:
    # Imported late, since a GPU machine may have no SciPy.
    import scipy.stats

    return partial(scipy.stats.mode, x, axis)


def _xsum(x: NDArray[Any], axis: None) -> Call:
    import xsum  # Late, as SciPy is.

    # It reads only float64. The widening is not timed, which is in its favour.
    wide = x.astype(np.float64, order="C")

    def total() -> object:
        accumulator = xsum.xsum_large_accumulator()
        xsum.xsum_add(accumulator, wide)
        return xsum.xsum_round(accumulator)

    return total


def _fftw(operation: str, x: NDArray[Any]) -> Call:
    import pyfftw  # Late, as SciPy is.

    # Planning is not timed. It overwrites the input, which must be the very array that is timed.
    kept = x.copy()
    result = getattr(np.fft, operation)(x)
    plan = pyfftw.FFTW(
        x,
        result,
        axes=(-2, -1) if operation.endswith("2") else (-1,),
        flags=["FFTW_MEASURE"],
        threads=torch.get_num_threads(),
    )
    x[...] = kept
    return lambda: plan(output_array=pyfftw.empty_aligned(result.shape, result.dtype))


def _ducc(operation: str, x: NDArray[Any]) -> Call:
    import ducc0

    return partial(
        ducc0.fft.r2c if operation == "rfft" else ducc0.fft.c2c,
        x,
        axes=(-2, -1) if operation.endswith("2") else (-1,),
        nthreads=torch.get_num_threads(),
    )


def _transformers(operation: str) -> dict[str, Callable[..., Call]]:
    def from_module(module: str, x: NDArray[Any], **settings: int) -> Call:
        return partial(getattr(importlib.import_module(module), operation), x, **settings)

    peers: dict[str, Callable[..., Call]] = {
        "torch": partial(partial, getattr(torch.fft, operation)),
        "SciPy": lambda x: from_module("scipy.fft", x, workers=torch.get_num_threads()),
        "FFTW": partial(_fftw, operation),
        "ducc0": partial(_ducc, operation),
    }
    # Optional, since installing it replaces PyTorch's MKL. It then shares that one's threads.
    if importlib.util.find_spec("mkl_fft"):
        peers["mkl_fft"] = partial(from_module, "mkl_fft")
    return peers


def _namesakes(operation: str) -> dict[str, Callable[..., Call]]:
    """The functions of this name. Like ours, they allocate their output in each call."""
    return {
        name: partial(partial, getattr(library, operation))
        for name, library in (("NumPy", np), ("torch", torch))
        if hasattr(library, operation)
    }


# An entry binds the arguments and returns the call, so that no wrapper of ours is timed.
# "torch" is given tensors, and the others NumPy arrays.
PEERS: dict[str, dict[str, Callable[..., Call]]] = {
    "mode": {"torch": lambda x, axis: partial(torch.mode, x, axis), "SciPy": _scipy_mode},
    "argmax": {
        "NumPy": lambda x, axis: partial(np.argmax, x, axis),
        "torch": lambda x, axis: partial(torch.argmax, x, axis),
    },
    "argsort": _namesakes("argsort"),
    "sort": _namesakes("sort"),
    "topk": {
        "torch": lambda x, k: partial(torch.topk, x, k),
        # It neither sorts the winners nor fetches their values, which is in its favour.
        "NumPy": lambda x, k: partial(np.argpartition, x, -k),
    },
    "median_low": {
        "torch": lambda x: partial(torch.median, x, -1),
        "NumPy": lambda x: partial(np.argpartition, x, (x.shape[-1] - 1) // 2),
    },
    "cummax": {"torch": lambda x: partial(torch.cummax, x, -1)},
    "sum": {
        "NumPy": lambda x, axis: partial(np.sum, x, axis),
        "torch": lambda x, axis: partial(torch.sum, x, axis),
    },
    "mean": {"torch": lambda x, axis: partial(torch.mean, x, axis)},
    "var": {"torch": lambda x, axis: partial(torch.var, x, axis, correction=0)},
    "norm": {"torch": lambda x, axis: partial(torch.linalg.vector_norm, x, dim=axis)},
    "vecdot": {"torch": lambda x, y, axis: partial(torch.linalg.vecdot, x, y, dim=axis)},
    "cumsum": {"torch": lambda x, axis: partial(torch.cumsum, x, axis)},
    "index_add": {
        "torch": lambda x, index, source, axis: partial(torch.index_add, x, axis, index, source)
    },
    **{operation: _namesakes(operation) for operation in ("add", "multiply", "divide", *MATHS)},
    "matmul": _namesakes("matmul"),
    "softmax": {"torch": lambda x, axis: partial(torch.softmax, x, axis)},
    "log_softmax": {"torch": lambda x, axis: partial(torch.log_softmax, x, axis)},
    "layer_norm": {
        "torch": lambda x, weight, bias, axis, eps: partial(
            functional.layer_norm, x, x.shape[axis:], weight, bias, eps
        )
    },
    "rms_norm": {
        "torch": lambda x, weight, axis, eps: partial(
            functional.rms_norm, x, x.shape[axis:], weight, eps
        )
    },
    "gelu": {"torch": partial(partial, functional.gelu)},
    "random_uniform": {"torch": lambda key, size: partial(torch.rand, size, device=key.device)},
    "random_normal": {"torch": lambda key, size: partial(torch.randn, size, device=key.device)},
    **{operation: _transformers(operation) for operation in ("fft", "rfft", "fft2")},
}

# Timed only where a target names them.
SPECIALISTS: dict[str, Callable[..., Call]] = {"xsum": _xsum}


def cpu_peers(
    operation: str,
    arrays: list[NDArray[Any]],
    keywords: dict[str, Any],
    specialist: str | None = None,
) -> dict[str, Call]:
    """Calls that all read the very same memory, if they can read its type."""
    tensors = [as_torch(array) for array in arrays]
    extra = {specialist: SPECIALISTS[specialist]} if specialist else {}
    return {
        name: bind(*(tensors if name == "torch" else arrays), **keywords)
        for name, bind in (PEERS.get(operation, {}) | extra).items()
    }


def as_torch(array: NDArray[Any]) -> Any:
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
