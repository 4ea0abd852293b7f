"""The types that signatures share."""

from collections.abc import Callable
from typing import Any, TypeAlias

from samebits._core import Device, Tensor

Array: TypeAlias = Any
"""A NumPy, PyTorch, DLPack or CUDA-interface array, a `Tensor`, a list or a scalar."""

Axes: TypeAlias = int | tuple[int, ...] | None
DeviceLike: TypeAlias = str | Device | None

Restore: TypeAlias = Callable[[Tensor], Array]
"""Gives a result the kind of an input."""
