"""Arrays known only by DLPack or `__cuda_array_interface__`, such as JAX's, CuPy's and Numba's."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from samebits import _core
from samebits._arrays.aliases import Array, Restore
from samebits._arrays.numpy_arrays import borrow_numpy
from samebits._core import DeviceError, Tensor

_HOST_DLPACK_DEVICES = (1, 3)  # Plain and pinned.
_CUDA_DLPACK_DEVICES = (2, 13)  # Plain and managed.
OUR_STREAM = 1  # CUDA's legacy default stream.


def borrow_dlpack(
    operation: str,
    x: Array,
    stream_of: Callable[[Array], int | None],
    framework: _core.Framework | None = None,
) -> Tensor:
    """`stream_of` gives the stream on which the library of a CUDA array will next use it."""
    on_cuda = x.__dlpack_device__()[0] in _CUDA_DLPACK_DEVICES
    stream = stream_of(x) if on_cuda else None
    # A producer that names no stream orders its pending work ahead of ours.
    options = {"stream": stream or OUR_STREAM} if on_cuda else {}
    try:
        capsule = x.__dlpack__(**options)
    except BufferError as error:
        try:
            # Only this later form can lend read-only memory.
            capsule = x.__dlpack__(**options, max_version=(1, 0))
        except (BufferError, TypeError):
            raise TypeError(f"{operation}: the array cannot be lent: {error}") from None
    return _core.borrow(operation, capsule, None, stream, framework)


def adopt_dlpack(operation: str, x: Array) -> tuple[Tensor, Restore]:
    package = type(x).__module__.partition(".")[0]
    if package in ("jax", "jaxlib"):
        return _borrow_jax(operation, x), partial(_to_jax, x)
    if package == "cupy":
        # Each device has a current stream of its own.
        with x.device:
            tensor = borrow_dlpack(operation, x, _cupy_stream, _cupy_on(x.device.id))
        return tensor, partial(_to_cupy, x.device)
    if hasattr(x, "__array_namespace__"):
        restore = x.__array_namespace__().from_dlpack
    else:
        restore = getattr(sys.modules.get(package), "from_dlpack", unchanged)
    return borrow_dlpack(operation, x, _stream_in_interface), restore


def adopt_cuda_interface(operation: str, x: Array) -> tuple[Tensor, Restore]:
    interface = x.__cuda_array_interface__
    dtype = np.dtype(interface["typestr"])
    strides = interface.get("strides")
    if interface.get("mask") is not None:
        raise TypeError(f"{operation}: a masked array would lose its mask")
    if not dtype.isnative or any(stride % dtype.itemsize for stride in strides or ()):
        raise TypeError(
            f"{operation}: a CUDA array must be little-endian, with strides of whole elements"
        )
    stream = interface.get("stream")
    steps = None if strides is None else [stride // dtype.itemsize for stride in strides]
    try:
        tensor = _core.borrow_cuda(
            interface["data"][0], dtype.name, interface["shape"], steps, stream, x
        )
    except (TypeError, ValueError, DeviceError) as error:
        raise type(error)(f"{operation}: {error}") from None
    if type(x).__module__.startswith("numba"):
        return tensor, sys.modules["numba.cuda"].as_cuda_array
    return tensor, unchanged


def obstacle_to_writing_foreign(out: Array) -> str | None:
    if type(out).__module__.startswith("jax"):
        return "is a JAX array, which is read-only"
    if interface := getattr(out, "__cuda_array_interface__", None):
        return "is read-only" if interface["data"][1] else None
    # Other DLPack producers may hand out a copy, or memory that must not change.
    return (
        None if isinstance(out, Tensor) else f"must be a writable array, got {type(out).__name__}"
    )


def is_foreign_device_array(x: Array) -> bool:
    if isinstance(x, Tensor | np.ndarray) or not hasattr(x, "__dlpack_device__"):
        return False
    return x.__dlpack_device__()[0] not in _HOST_DLPACK_DEVICES


def unchanged(tensor: Tensor) -> Tensor:
    return tensor


def _stream_in_interface(x: Array) -> int | None:
    """DLPack has no way to ask a producer for its stream, but the other protocol names it."""
    try:
        stream: int | None = x.__cuda_array_interface__.get("stream")
    except (AttributeError, BufferError, RuntimeError, TypeError, ValueError):
        return None  # It lacks the protocol, or lacks it for this element type.
    return stream


def _cupy_stream(x: Array) -> int:
    return sys.modules["cupy"].cuda.get_current_stream().ptr or OUR_STREAM


@cache
def _cupy_on(index: int) -> _core.Framework:
    cuda = sys.modules["cupy"].cuda

    def allocate(size: int) -> tuple[Any, int]:
        with cuda.Device(index):
            block = cuda.alloc(size)
        return block, block.ptr

    return _core.Framework(allocate)


def _to_cupy(device: Any, tensor: Tensor) -> Array:
    with device:
        return sys.modules["cupy"].from_dlpack(tensor)


def _borrow_jax(operation: str, x: Array) -> Tensor:
    if x.dtype.name == "float4_e2m1fn":
        # JAX packs two of them into a byte, and unpacks them for NumPy.
        return borrow_numpy(operation, np.asarray(x))
    # JAX keeps the stream that it computes on to itself.
    return borrow_dlpack(operation, x, lambda _: None)


def _to_jax(model: Array, tensor: Tensor) -> Array:
    jax = sys.modules["jax"]
    # The releases that run on Python 3.10 have only the experimental name.
    home = jax if hasattr(jax, "enable_x64") else jax.experimental
    # Otherwise JAX narrows 64-bit results without a word.
    with home.enable_x64():
        if "float4_e2m1fn" in (model.dtype.name, tensor.dtype):
            return jax.device_put(tensor.numpy(), next(iter(model.devices())))
        return jax.numpy.from_dlpack(tensor)
