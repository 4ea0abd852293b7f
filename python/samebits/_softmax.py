"""Softmax and its logarithm, for real floating types."""

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt, compute_into
from samebits._references.graph import traceable


@traceable
def softmax(x: Array, axis: int = -1, *, out: Array = None, device: DeviceLike = None) -> Array:
    """exp(d) / sum(exp(d)), with d = x - max(x) and an exact sum."""
    tensor, restore = adopt("softmax", x)
    return compute_into("softmax", _core.softmax, (tensor, axis), out, device, restore)


@traceable
def log_softmax(x: Array, axis: int = -1, *, out: Array = None, device: DeviceLike = None) -> Array:
    """d - log(sum(exp(d))), with d = x - max(x) and an exact sum."""
    tensor, restore = adopt("log_softmax", x)
    return compute_into("log_softmax", _core.log_softmax, (tensor, axis), out, device, restore)
