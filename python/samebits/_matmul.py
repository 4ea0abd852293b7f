"""The matrix product, for real floating types."""

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt_all, adopt_operands, compute_into
from samebits._references.graph import traceable


@traceable
def matmul(
    x: Array, y: Array, bias: Array = None, *, out: Array = None, device: DeviceLike = None
) -> Array:
    """x @ y, as in NumPy, and then `bias` added.

    Each block of 256 terms is one chain of fused multiply-adds, and the blocks are added in order.
    """
    (a, b), restore = adopt_all("matmul", x, y)
    last, _ = adopt_operands("matmul", () if bias is None else (bias,))
    return compute_into("matmul", _core.matmul, (a, b, last), out, device, restore)
