"""Each operation as other libraries spell it, called with our arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bench.timing import Call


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


def _namesakes(operation: str) -> dict[str, Callable[..., Call]]:
    """The functions of this name. Like ours, they allocate their output in each call."""
    return {
        name: partial(partial, getattr(library, operation))
        for name, library in (("NumPy", np), ("torch", torch))
        if hasattr(library, operation)
    }


MATHS = ("exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "sigmoid", "erf", "rsqrt")

# An entry binds the arguments and returns the call, so that no wrapper of ours is timed.
# "torch" is given tensors, and the others NumPy arrays.
PEERS: dict[str, dict[str, Callable[..., Call]]] = {
    "mode": {"torch": lambda x, axis: partial(torch.mode, x, axis), "SciPy": _scipy_mode},
    "argmax": {
        "NumPy": lambda x, axis: partial(np.argmax, x, axis),
        "torch": lambda x, axis: partial(torch.argmax, x, axis),
    },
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
    tensors = [_as_torch(array) for array in arrays]
    extra = {specialist: SPECIALISTS[specialist]} if specialist else {}
    return {
        name: bind(*(tensors if name == "torch" else arrays), **keywords)
        for name, bind in (PEERS.get(operation, {}) | extra).items()
    }


def _as_torch(array: NDArray[Any]) -> Any:
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
