"""Reads arrays from binary files and from text. Nothing in a file is ever run."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import DTypeLike
from samebits._files.numpy_files import save
from samebits._files.source import Source, element_type, split_key

__all__ = ["Source", "element_type", "load", "save", "split_key"]


def load(
    path: str | os.PathLike[str],
    *,
    dtype: DTypeLike = None,
    shape: int | tuple[int, ...] | None = None,
) -> NDArray[Any]:
    """The array in a file: .npy, .npz, .safetensors, .pt, .pth, .pb, .bin, .csv, .json or text.

    `"results.npz:values"` picks one of several arrays. `dtype` and `shape` describe a file that
    carries none, and must agree with one that does. Large binary files are mapped read-only.
    Rounded text gives an array whose `printing` tells `judge` and `diff` its precision.
    A file that cannot be read raises ValueError.
    """
    wanted = None if dtype is None else element_type(dtype)
    source = Source.open(os.fspath(path))
    if wanted is not None and source.dtype is not None and source.dtype.name != wanted.name:
        raise ValueError(f"{source.name}: holds {source.dtype}, not {wanted}; convert with astype")
    return source.read(wanted, (shape,) if isinstance(shape, int | np.integer) else shape)
