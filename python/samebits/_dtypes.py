"""Element types by name."""

import importlib.util
from typing import Any, TypeAlias

import numpy as np

DTypeLike: TypeAlias = Any
"""A name such as "float32", or a NumPy, PyTorch or JAX type."""


def dtype_name(dtype: DTypeLike) -> str | None:
    """The library checks the name, so that its error can name the operation."""
    if dtype is None or (isinstance(dtype, str) and dtype == "bfloat16"):
        return dtype
    try:
        return str(np.dtype(dtype).name)
    except (SyntaxError, TypeError, ValueError):
        return str(dtype).removeprefix("torch.")


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError("NumPy has no bfloat16 of its own; install ml_dtypes") from None
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def is_floating(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype.name == "bfloat16"


def numpy_has(name: str) -> bool:
    return name != "bfloat16" or importlib.util.find_spec("ml_dtypes") is not None
