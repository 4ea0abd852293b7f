"""Reads any kind of array in place, and turns results back into that kind."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from samebits._arrays.aliases import Array, Axes, DeviceLike, Restore
from samebits._arrays.numpy_arrays import borrow_numpy, obstacle_to_writing_numpy
from samebits._arrays.protocols import (
    adopt_cuda_interface,
    adopt_dlpack,
    is_foreign_device_array,
    obstacle_to_writing_foreign,
    unchanged,
)
from samebits._arrays.torch_tensors import (
    adopt_torch,
    is_torch,
    observe_torch,
    obstacle_to_writing_torch,
    tell_autograd_of_write,
)
from samebits._core import Tensor
from samebits._dtypes import numpy_dtype

__all__ = [
    "NUMBERS",
    "Array",
    "Axes",
    "DeviceLike",
    "adopt",
    "adopt_all",
    "adopt_operands",
    "compute_into",
    "observe",
    "typed_like",
    "writing_to",
]

NUMBERS = (bool, int, float, complex)
_UNTYPED = (*NUMBERS, list, tuple)
_MOST_AXES = 64


def adopt(operation: str, x: Array) -> tuple[Tensor, Restore]:
    """A tensor on the memory of `x`, and the function that gives results the kind of `x`."""
    if type(x) is np.ndarray:
        return borrow_numpy(operation, x), Tensor.numpy
    if isinstance(x, Tensor):
        return x, unchanged
    if is_torch(x):
        return adopt_torch(operation, x)
    if not isinstance(x, np.ndarray | np.generic):
        if hasattr(x, "__dlpack__"):
            return adopt_dlpack(operation, x)
        if hasattr(x, "__cuda_array_interface__"):
            return adopt_cuda_interface(operation, x)
    items = _with_items_read(operation, x)
    try:
        array = np.asanyarray(items)
    except ValueError as error:
        raise ValueError(f"{operation}: the input is not a regular array: {error}") from None
    # Dask drops its chunks' masks on the way, but its `_meta` tells.
    if any(isinstance(one, np.ma.MaskedArray) for one in (array, getattr(x, "_meta", None))):
        raise TypeError(f"{operation}: a masked array would lose its mask; use .filled() first")
    if array.dtype == object and array.ndim == 0:
        raise TypeError(f"{operation}: expected an array of numbers, got {type(x).__name__}")
    return borrow_numpy(operation, np.asarray(array)), Tensor.numpy


def observe(operation: str, x: Array) -> Tensor:
    """The elements of any tensor: with a gradient too, or on a device we cannot compute on."""
    if is_torch(x):
        return observe_torch(operation, x)
    if is_foreign_device_array(x):
        # CuPy and JAX each have a way of their own that every version offers.
        x = x.get() if hasattr(x, "get") else np.asarray(x)
    return adopt(operation, x)[0]


def adopt_all(operation: str, *inputs: Array) -> tuple[list[Tensor], Restore]:
    """As `adopt`. Results take the kind of the first input that is an array."""
    adopted = [adopt(operation, x) for x in inputs]
    first = next((i for i, x in enumerate(inputs) if type(x) not in _UNTYPED), 0)
    return [tensor for tensor, _ in adopted], adopted[first][1]


def adopt_operands(operation: str, inputs: tuple[Array, ...]) -> tuple[list[Any], Restore]:
    """As `adopt_all`, but Python numbers stay as they are, to take the type of the arrays."""
    operands = []
    first = None
    for x in inputs:
        if type(x) in NUMBERS:
            operands.append(x)
            continue
        tensor, restore = adopt(operation, x)
        operands.append(tensor)
        if first is None and type(x) not in _UNTYPED:
            first = restore
    return operands, first or Tensor.numpy


def typed_like(operation: str, values: Array, dtype_name: str) -> Array:
    """Python numbers have no type of their own, so they take this one. Arrays stay as they are."""
    if type(values) not in _UNTYPED:
        return values
    dtype, values = numpy_dtype(dtype_name), _with_items_read(operation, values)
    with suppress(OverflowError, TypeError, ValueError):
        typed = np.array(values, dtype)
        if dtype.kind not in "biu" or np.array_equal(
            typed.astype(object), np.array(values, object)
        ):
            return typed
    raise ValueError(f"{operation}: the values are not a regular array of {dtype_name}")


def compute_into(
    operation: str,
    function: Callable[..., Tensor],
    arguments: tuple[object, ...],
    out: Array,
    device: DeviceLike,
    restore: Restore,
) -> Array:
    """Calls a binding whose last two parameters are `out` and `device`."""
    if out is None:
        return restore(function(*arguments, None, device))
    with writing_to(operation, out) as target:
        function(*arguments, target, device)
    return out


@contextmanager
def writing_to(operation: str, out: Array) -> Iterator[Tensor]:
    """A tensor on the very memory of `out`, for the body to write."""
    if obstacle := _obstacle_to_writing(operation, out):
        raise ValueError(f"{operation}: out {obstacle}")
    yield adopt(operation, out)[0]
    if is_torch(out):
        tell_autograd_of_write(out)


def _obstacle_to_writing(operation: str, out: Array) -> str | None:
    if isinstance(out, np.ndarray):
        return obstacle_to_writing_numpy(out)
    if is_torch(out):
        return obstacle_to_writing_torch(operation, out)
    return obstacle_to_writing_foreign(out)


def _with_items_read(operation: str, x: Array, depth: int = 0) -> Array:
    """Arrays inside a list are read as any other, since NumPy would drop their masks."""
    if depth and hasattr(x, "__array__") and not isinstance(x, np.generic):
        return x if type(x) is np.ndarray else adopt(operation, x)[0].numpy()
    if not isinstance(x, Sequence) or isinstance(x, str | memoryview) or hasattr(x, "__array__"):
        return x
    if all(kind in NUMBERS or issubclass(kind, np.generic) for kind in set(map(type, x))):
        return x
    if depth == _MOST_AXES:
        raise ValueError(f"{operation}: the input is nested more than {_MOST_AXES} deep")
    return [_with_items_read(operation, item, depth + 1) for item in x]
