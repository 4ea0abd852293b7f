"""The matrix product, softmax and random numbers, for real floating types."""

from collections.abc import Sequence

import numpy as np

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt, adopt_all, adopt_operands, compute_into
from samebits._dtypes import DTypeLike, dtype_name

Size = int | Sequence[int]


def matmul(
    x: Array, y: Array, bias: Array = None, *, out: Array = None, device: DeviceLike = None
) -> Array:
    """x @ y, as in NumPy, and then `bias` added.

    Each block of 256 terms is one chain of fused multiply-adds, and the blocks are added in order.
    """
    (a, b), restore = adopt_all("matmul", x, y)
    last, _ = adopt_operands("matmul", () if bias is None else (bias,))
    return compute_into("matmul", _core.matmul, (a, b, last), out, device, restore)


def softmax(x: Array, axis: int = -1, *, out: Array = None, device: DeviceLike = None) -> Array:
    """exp(d) / sum(exp(d)), with d = x - max(x) and an exact sum."""
    tensor, restore = adopt("softmax", x)
    return compute_into("softmax", _core.softmax, (tensor, axis), out, device, restore)


def log_softmax(x: Array, axis: int = -1, *, out: Array = None, device: DeviceLike = None) -> Array:
    """d - log(sum(exp(d))), with d = x - max(x) and an exact sum."""
    tensor, restore = adopt("log_softmax", x)
    return compute_into("log_softmax", _core.log_softmax, (tensor, axis), out, device, restore)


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
