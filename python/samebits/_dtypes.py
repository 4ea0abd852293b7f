"""Element types by name."""

import importlib.util
from typing import Any, TypeAlias

import numpy as np

DTypeLike: TypeAlias = Any
"""A name such as "float32", or a NumPy, PyTorch or JAX type."""

STORAGE_TYPES = (
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e4m3fnuz",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
    "float4_e2m1fn",
)
ML_DTYPES = ("bfloat16", *STORAGE_TYPES)
"""The types that NumPy has only through the ml_dtypes package."""


def dtype_name(dtype: DTypeLike) -> str | None:
    """The library checks the name, so that its error can name the operation."""
    if dtype is None or (isinstance(dtype, str) and dtype in ML_DTYPES):
        return dtype
    try:
        return str(np.dtype(dtype).name)
    except (SyntaxError, TypeError, ValueError):
        return str(dtype).removeprefix("torch.")


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name not in ML_DTYPES:
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError(f"NumPy has no {name} of its own; install ml_dtypes") from None
    if not hasattr(ml_dtypes, name):
        raise TypeError(f"ml_dtypes {ml_dtypes.__version__} has no {name}; upgrade it")
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


def is_floating(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype.name in ML_DTYPES


def numpy_has(name: str) -> bool:
    return name not in ML_DTYPES or importlib.util.find_spec("ml_dtypes") is not None
