"""Reads arrays from binary files and from text. Nothing in a file is ever run."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import DTypeLike
from samebits._files.errors import about
from samebits._files.numpy_files import save
from samebits._files.source import Source, element_type, split_key
from samebits._mappings import LazyArrays

__all__ = ["Source", "element_type", "load", "load_all", "save", "split_key"]


def load(
    path: str | os.PathLike[str],
    *,
    dtype: DTypeLike = None,
    shape: int | tuple[int, ...] | None = None,
    decimals: int | None = None,
) -> NDArray[Any]:
    """The array in a file: .npy, .npz, .safetensors, .pt, .pb, .bin, .csv, .json or text.

    `"results.npz:values"` picks one of several arrays. `dtype` and `shape` describe a file that
    carries none, and must agree with one that does. Rounded text gives an array whose `printing`
    tells `judge` and `diff` its precision; `decimals` states it for text that does not show it.
    A file that cannot be read raises ValueError.
    """
    wanted = None if dtype is None else element_type(dtype)
    source = Source.open(os.fspath(path))
    if wanted is not None and source.dtype is not None and source.dtype.name != wanted.name:
        raise ValueError(f"{source.name}: holds {source.dtype}, not {wanted}; convert with astype")
    sizes = (shape,) if isinstance(shape, int | np.integer) else shape
    return _owned(source, source.read(wanted, sizes, decimals=decimals))


def load_all(path: str | os.PathLike[str]) -> Mapping[str, NDArray[Any]]:
    """The arrays in a container, a sharded checkpoint or a folder, each read when it is asked for.

    `"run.pt:model"` picks those whose keys start with "model.".
    """
    source = Source.open(os.fspath(path))

    def read(key: str) -> NDArray[Any]:
        member = source.member(key)
        return _owned(member, member.read())

    return LazyArrays({key: partial(read, key) for key in source.every_key})


def _owned(source: Source, array: NDArray[Any]) -> NDArray[Any]:
    """A mapped array would change with its file, and end the process if that got shorter."""
    if source.text is not None:
        return array
    with about(source.name):
        return np.array(array)
