"""What every elementwise operation shares: promotion, Python scalars, broadcasting and `out`."""

import math

import numpy as np

from .bits import is_float, native
from .conversion import astype, part_type
from .rounding import round_once

# In ascending order, each with the type it gets when there is no array to take one from.
SCALARS = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
FLOAT32 = np.dtype(np.float32)


def kind_of(dtype):
    """b, i, f or c. Unsigned integers count as i, and bfloat16 as f."""
    return "f" if is_float(dtype) else dtype.kind.replace("u", "i")


def promote(a, b):
    if a == b or b.kind == "b":
        return a
    if a.kind == "b":
        return b
    kinds = {kind_of(a), kind_of(b)}
    if "i" not in kinds:
        size = max(4, part_type(a).itemsize, part_type(b).itemsize)
        return np.dtype(f"c{2 * size}" if "c" in kinds else f"f{size}")
    if kinds == {"i"}:
        lowest = min(np.iinfo(one).min for one in (a, b))
        highest = max(np.iinfo(one).max for one in (a, b))
        for size in (1, 2, 4, 8):
            candidate = np.dtype(f"{'i' if lowest else 'u'}{size}")
            if np.iinfo(candidate).min <= lowest and highest <= np.iinfo(candidate).max:
                return candidate
    raise TypeError(f"{a} and {b} have no common type")


def _with_scalar(dtype, scalar):
    if kind_of(dtype) in "fc":
        return promote(dtype, np.dtype(np.complex64)) if type(scalar) is complex else dtype
    if type(scalar) in (float, complex):
        raise TypeError(f"{dtype} and a Python {type(scalar).__name__} have no common type")
    return np.dtype(np.int64) if dtype.kind == "b" and type(scalar) is int else dtype


def _result_type(arrays, scalars):
    if not arrays:
        return np.dtype(SCALARS[max(map(type, scalars), key=list(SCALARS).index)])
    dtype = arrays[0].dtype
    for array in arrays:
        dtype = promote(dtype, array.dtype)
    for scalar in scalars:
        dtype = _with_scalar(dtype, scalar)
    return dtype


def _typed(scalar, dtype):
    if type(scalar) is not int:
        return astype(scalar, dtype)
    if kind_of(dtype) == "i":
        if np.iinfo(dtype).min <= scalar <= np.iinfo(dtype).max:
            return np.array(scalar, dtype)
    elif math.isfinite(rounded := round_once(scalar, 1, part_type(dtype))):
        return astype(rounded, dtype)
    raise ValueError(f"{scalar} does not fit in {dtype}")


def apply(operands, out, widens=True, **by_kind):
    """An operation, given as a function of equally typed, flat arrays for each kind it accepts."""
    # np.float64 derives from float, so isinstance would take it for a Python scalar.
    operands = [one if type(one) in SCALARS else native(one) for one in operands]
    scalars = [one for one in operands if type(one) in SCALARS]
    dtype = _result_type([one for one in operands if type(one) not in SCALARS], scalars)
    if kind_of(dtype) not in by_kind:
        raise TypeError(f"the operation is not defined for {dtype}")

    through_float32 = widens and bool(scalars) and is_float(dtype) and dtype.itemsize == 2
    working = FLOAT32 if through_float32 else dtype
    typed = [(_typed if type(one) in SCALARS else astype)(one, working) for one in operands]
    typed = np.broadcast_arrays(*typed)
    result = by_kind[kind_of(dtype)](*(one.ravel() for one in typed)).reshape(typed[0].shape)
    if through_float32:
        result = astype(result, dtype)

    if out is None:
        return result
    if out.dtype != result.dtype:
        raise TypeError(f"out must be {result.dtype}, got {out.dtype}")
    if out.shape != result.shape:
        raise ValueError(f"out must have shape {result.shape}, got {out.shape}")
    out[...] = result
    return out
