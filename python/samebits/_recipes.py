"""The matrix product and softmax, for real floating types."""

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt, adopt_all, adopt_operands, compute_into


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
