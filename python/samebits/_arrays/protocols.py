"""Arrays known only by DLPack or `__cuda_array_interface__`, such as JAX's, CuPy's and Numba's."""

import sys

import numpy as np

from samebits import _core
from samebits._arrays.aliases import Array, Restore
from samebits._core import DeviceError, Tensor

_HOST_DLPACK_DEVICES = (1, 3)  # Plain and pinned.
_CUDA_DLPACK_DEVICES = (2, 13)  # Plain and managed.
_OUR_STREAM = 1  # CUDA's legacy default stream.


def adopt_dlpack(operation: str, x: Array) -> tuple[Tensor, Restore]:
    on_cuda = x.__dlpack_device__()[0] in _CUDA_DLPACK_DEVICES
    # Naming our stream makes the producer order its pending work ahead of ours.
    options = {"stream": _OUR_STREAM} if on_cuda else {}
    try:
        capsule = x.__dlpack__(**options)
    except BufferError as error:
        try:
            # Only this later form can lend read-only memory.
            capsule = x.__dlpack__(**options, max_version=(1, 0))
        except (BufferError, TypeError):
            raise TypeError(f"{operation}: the array cannot be lent: {error}") from None
    package = type(x).__module__.partition(".")[0]
    restore: Restore
    if package in ("jax", "jaxlib"):
        restore = _to_jax
    elif hasattr(x, "__array_namespace__"):
        restore = x.__array_namespace__().from_dlpack
    else:
        restore = getattr(sys.modules.get(package), "from_dlpack", unchanged)
    return _core.borrow(operation, capsule), restore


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

    def restore(result: Tensor) -> Array:
        # The producer must not overwrite its array while we still read it.
        _core.hand_over(result, stream or _OUR_STREAM)
        if type(x).__module__.startswith("numba"):
            return sys.modules["numba.cuda"].as_cuda_array(result)
        return result

    return tensor, restore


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


def _to_jax(tensor: Tensor) -> Array:
    jax = sys.modules["jax"]
    # The releases that run on Python 3.10 have only the experimental name.
    home = jax if hasattr(jax, "enable_x64") else jax.experimental
    # Otherwise JAX narrows 64-bit results without a word.
    with home.enable_x64():
        return jax.numpy.from_dlpack(tensor)
