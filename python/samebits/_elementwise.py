"""How the elementwise functions reach the library, and `astype`."""

from functools import partial

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt, adopt_operands, compute_into
from samebits._dtypes import DTypeLike, dtype_name
from samebits._references.graph import traceable, tracers, tracing


def apply(operation: str, given: tuple[Array, ...], out: Array, device: DeviceLike) -> Array:
    if tracers and (trace := tracing(operation, partial(_apply_to, operation))):
        return trace(given, out, device)
    if out is None:
        result = _core.elementwise_on_plain_arrays(operation, given, device)
        if result is not None:
            return result
    operands, restore = adopt_operands(operation, given)
    return compute_into(operation, _core.elementwise, (operation, operands), out, device, restore)


def _apply_to(
    operation: str, operands: tuple[Array, ...], out: Array = None, device: DeviceLike = None
) -> Array:
    return apply(operation, operands, out, device)


@traceable
def astype(x: Array, dtype: DTypeLike, *, device: DeviceLike = None) -> Array:
    """A copy in another type, rounded once.

    Floating to integer cuts and saturates, with 0 for NaN. Integer to integer wraps. A number
    too large for a float8 type becomes infinity in float8_e5m2 and NaN in the others.
    """
    tensor, restore = adopt("astype", x)
    return restore(_core.astype(tensor, dtype_name(dtype), device))
