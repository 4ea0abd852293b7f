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


# An entry binds the arguments and returns the call, so that no wrapper of ours is timed.
# "torch" is given tensors, and the others NumPy arrays.
PEERS: dict[str, dict[str, Callable[..., Call]]] = {
    "mode": {"torch": lambda x, axis: partial(torch.mode, x, axis), "SciPy": _scipy_mode},
    "argmax": {
        "NumPy": lambda x, axis: partial(np.argmax, x, axis),
        "torch": lambda x, axis: partial(torch.argmax, x, axis),
    },
}


def cpu_peers(
    operation: str, arrays: list[NDArray[Any]], keywords: dict[str, Any]
) -> dict[str, Call]:
    """Calls that all read the very same memory."""
    tensors = [_as_torch(array) for array in arrays]
    return {
        name: bind(*(tensors if name == "torch" else arrays), **keywords)
        for name, bind in PEERS.get(operation, {}).items()
    }


def _as_torch(array: NDArray[Any]) -> Any:
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
