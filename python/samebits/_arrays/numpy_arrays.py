"""NumPy arrays."""

from typing import Any

import numpy as np

from samebits import _core
from samebits._core import Tensor
from samebits._dtypes import ML_DTYPES


def borrow_numpy(operation: str, x: np.ndarray[Any, Any]) -> Tensor:
    dtype = x.dtype
    bits_of = None if dtype.char in "?bBhHiIlLqQefdFD" else dtype.name
    if bits_of is not None:
        if bits_of not in ML_DTYPES:
            raise TypeError(
                f"{operation}: expected bool, integer, floating or complex elements, got {dtype}"
            )
        x = x.view(f"{dtype.byteorder}u{dtype.itemsize}")
    if _needs_copy(x):
        x = x.astype(x.dtype.newbyteorder("="))
    return _core.borrow(operation, x, bits_of)


def _needs_copy(x: np.ndarray[Any, Any]) -> bool:
    dtype = x.dtype
    # Only complex elements can be aligned without their strides being whole elements.
    uneven = dtype.kind == "c" and any(stride % dtype.itemsize for stride in x.strides)
    return uneven or not (dtype.isnative and x.flags.aligned)


def obstacle_to_writing_numpy(out: np.ndarray[Any, Any]) -> str | None:
    if not out.flags.writeable:
        return "is read-only"
    return "must be aligned and in native byte order" if _needs_copy(out) else None
