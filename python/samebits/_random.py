"""Random numbers that depend only on a key and on their position."""

from collections.abc import Sequence

import numpy as np

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt
from samebits._dtypes import DTypeLike, dtype_name

Size = int | Sequence[int]


def typed_key(key: Array) -> Array:
    """NumPy would make floats of Python integers that no one of its types holds."""
    if isinstance(key, list | tuple) and all(type(number) is int for number in key):
        return np.array([number % 2**64 for number in key], np.uint64)
    return key


def random_bits(key: Array, size: Size, *, device: DeviceLike = None) -> Array:
    """uint32 words of Philox4x32-10. `key` is two integers: a seed and an offset."""
    tensor, restore = adopt("random_bits", typed_key(key))
    return restore(_core.random_bits(tensor, size, None, device))


def random_uniform(
    key: Array, size: Size, *, dtype: DTypeLike = "float32", device: DeviceLike = None
) -> Array:
    """Numbers from 0 up to but not including 1. `key` is two integers: a seed and an offset."""
    tensor, restore = adopt("random_uniform", typed_key(key))
    return restore(_core.random_uniform(tensor, size, dtype_name(dtype), device))


def random_normal(
    key: Array, size: Size, *, dtype: DTypeLike = "float32", device: DeviceLike = None
) -> Array:
    """Numbers of mean 0 and variance 1. `key` is two integers: a seed and an offset."""
    tensor, restore = adopt("random_normal", typed_key(key))
    return restore(_core.random_normal(tensor, size, dtype_name(dtype), device))
