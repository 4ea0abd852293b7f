"""What we aim for. A ratio is the fastest peer's time over ours."""

import math
from typing import NamedTuple

from samebits._cases import keywords
from samebits._core import Case


class Target(NamedTuple):
    ratio: float
    against: str | None = None
    """The one peer that counts, if not the fastest."""


AVX512_TARGETS = {
    "mode float32[600,100] normal axis=-1": Target(8),
    "mode float16[600,100] normal axis=-1": Target(8),
    "mode float32[4096,1024] normal axis=-1": Target(15),
    "mode int64[4096,1024] classes axis=-1": Target(40),
    "mode float32[4194304] normal axis=-1": Target(20),
    "argmax float32[16777216] normal axis=None": Target(1.1),
    "argmax float32[4096,4096] normal axis=-1": Target(1.1),
    "argmax float32[4096,4096] normal axis=0": Target(15),
    "argmax bfloat16[64,131072] normal axis=-1": Target(8),
    "argmax float32[10] normal axis=None": Target(0.5, against="torch"),
}
AVX2_SHARE = 2 / 3

GPU_TARGETS = {"mode": Target(5), "argmax": Target(1)}

_SORTING_OPERATIONS = {"mode"}


def cpu_target(case: Case, device: str) -> Target | None:
    target = AVX512_TARGETS.get(case.name)
    if target and device == "cpu:avx2":
        return target._replace(ratio=target.ratio * AVX2_SHARE)
    return target


def memory_limit(case: Case, shape: tuple[int, ...], itemsize: int, threads: int) -> int | None:
    """Bytes of scratch allowed for the rows in flight; None if only a constant per thread is."""
    if case.operation not in _SORTING_OPERATIONS:
        return None
    axis = keywords(case).get("axis", -1)
    size = math.prod(shape)
    row: int = size if axis is None else shape[axis]
    return (24 if itemsize == 8 else 16) * min(size, threads * row)
