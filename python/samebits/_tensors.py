"""Moving and fingerprinting arrays."""

from samebits import _core
from samebits._arrays import Array, adopt, observe
from samebits._core import Device, Tensor


def to_device(x: Array, device: str | Device) -> Tensor:
    """A copy of `x` that lives on `device`. Operations on it run there and leave results there."""
    return _core.to_device(adopt("to_device", x)[0], device)


def digest(x: Array) -> str:
    """SHA-256, in hex, of the type, the shape and the elements in C order."""
    return _core.digest(observe("digest", x))
