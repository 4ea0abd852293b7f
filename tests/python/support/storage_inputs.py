"""The float8 and float4 types, and the inputs on which casts to them go wrong."""

import functools
import itertools
import math

import ml_dtypes
import numpy as np
import pytest

import oracle
from oracle.storage_types import LAYOUTS as FORMATS
from oracle.storage_types import ladder

NAN, INF = math.nan, math.inf
STORAGE = [np.dtype(getattr(ml_dtypes, name)) for name in FORMATS]
E4M3, E5M2, E4M3UZ, E5M2UZ, E8M0, E2M1 = STORAGE
FLOAT8 = STORAGE[:-1]

each_type = pytest.mark.parametrize("dtype", STORAGE, ids=str)
each_float8 = pytest.mark.parametrize("dtype", FLOAT8, ids=str)


def every_code(dtype):
    return np.arange(16 if dtype == E2M1 else 256, dtype=np.uint8).view(dtype)


def turning_points(dtype):
    """Each number of the type, the one past its largest, and the ties between them."""
    steps = ladder(dtype.name)
    return steps + [(low + high) / 2 for low, high in itertools.pairwise(steps)]


@functools.cache
def hard_inputs(source, dtype):
    """All of a short type. Of a long one, the turning points, their neighbours and the extremes."""
    if source.kind == "b":
        return np.array([0, 1, 2], np.uint8).view(bool)
    if source.itemsize == 1:
        return np.arange(256, dtype=np.uint8).view(source)
    if source.kind in "iu":
        info = np.iinfo(source)
        near = {s * int(x) + d for x in turning_points(dtype) for s in (1, -1) for d in (-1, 0, 1)}
        return np.array(
            [x for x in {*near, info.min, info.max} if info.min <= x <= info.max], source
        )
    info = ml_dtypes.finfo(source)
    extremes = [0, float(info.smallest_subnormal), float(info.max), INF, NAN]
    with np.errstate(over="ignore"):
        bits = oracle.bits_of(
            np.array([*map(float, turning_points(dtype)), *extremes]).astype(source)
        )
    bits = np.concatenate([bits - 1, bits, bits + 1])
    return np.concatenate([bits, bits ^ (1 << 8 * source.itemsize - 1)]).view(source)
