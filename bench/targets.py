"""What we aim for. A ratio is the fastest peer's time over ours."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from samebits._cases import keywords
from samebits._core import Case
from samebits._operations import DOMAINS, OPERATIONS


class Target(NamedTuple):
    ratio: float
    against: str | None = None
    """The one peer that counts, if not the fastest."""
    ahead_of: str | None = None
    """A specialist that we must also be faster than."""
    over_frameworks: float | None = None
    """A second ratio, against the faster of FRAMEWORKS."""


def _maths_case(op: str, dtype: str = "float32") -> str:
    return op + f" {dtype}[4194304] {DOMAINS.get(op, 'normal')}" * len(OPERATIONS[op].inputs)


def _maths_targets(dtype: str, names: str, target: Target) -> dict[str, Target]:
    return {_maths_case(op, dtype): target for op in names.split()}


_RARER_MATHS = "hypot tan asin acos atan sinh cosh asinh acosh atanh exp2 log2 log10 atan2 pow"

FRAMEWORKS = ("torch", "SciPy")


AVX512_TARGETS = {
    "mode float32[600,100] normal axis=-1": Target(8),
    "mode float16[600,100] normal axis=-1": Target(8),
    "mode float32[4096,1024] normal axis=-1": Target(15),
    "mode int64[4096,1024] classes axis=-1": Target(40),
    "argmax float32[16777216] normal axis=None": Target(1.1),
    "argmax float32[4096,4096] normal axis=-1": Target(1.1),
    "argmax float32[4096,4096] normal axis=0": Target(15),
    "argmax bfloat16[64,131072] normal axis=-1": Target(8),
    "argmax float32[10] normal axis=None": Target(0.5, against="torch"),
    "argsort float32[256,32768] normal": Target(2.5),
    "topk float32[256,32768] normal k=50": Target(4),
    "sum float32[16777216] normal axis=None": Target(0.9, against="torch"),
    "sum float64[16777216] normal axis=None": Target(0.85, against="torch"),
    "sum float32[1048576,16] normal axis=-1": Target(1.5, against="torch"),
    "sum float32[4096,4096] normal axis=0": Target(0.75),
    "sum float32[16777216] cancelling axis=None": Target(0.15, against="torch", ahead_of="xsum"),
    "cumsum float32[16777216] normal axis=-1": Target(1),
    "mean float32[16777216] normal axis=None": Target(0.7),
    "var float32[16777216] normal axis=None": Target(0.7),
    "norm float32[16777216] normal axis=None": Target(0.7),
    "vecdot float32[16777216] normal float32[16777216] normal axis=-1": Target(0.7),
    "index_add float32[4096] normal int64[4194304] places float32[4194304] normal axis=0": (
        Target(0.7)
    ),
    "index_add float32[4096,256] normal int64[32768] places float32[32768,256] normal axis=0": (
        Target(0.7)
    ),
    "add float32[4194304] normal float32[4194304] normal": Target(0.95),
    "add float32[10] normal float32[10] normal": Target(0.5, against="torch"),
    "multiply complex64[4194304] normal complex64[4194304] normal": Target(0.95),
    "divide complex64[4194304] normal complex64[4194304] normal": Target(2),
    "exp float32[4194304] normal": Target(1.2),
    "exp float32[4194304] masked": Target(0.9),
    **_maths_targets("float32", "expm1 sin cos tanh", Target(1, against="torch")),
    **{
        f"fft {dtype}[{shape}] normal": Target(0.8, over_frameworks=1.2)
        for dtype in ("complex64", "complex128")
        for shape in ("1024,1024", "1048576", "1000000", "1000003")
    },
    "matmul float32[1024,1024] normal float32[1024,1024] normal": Target(0.9),
    "softmax float32[4096,4096] normal axis=-1": Target(0.7),
}
AVX2_SHARE = 2 / 3

COMMON_TARGETS = {
    "mode float32[4194304] normal axis=-1": Target(6),
    **_maths_targets("float32", "log log1p erf sigmoid rsqrt", Target(0.9, against="torch")),
    **_maths_targets("float32", _RARER_MATHS, Target(0.7, against="torch")),
    **_maths_targets("float64", "erf rsqrt sin cos sigmoid", Target(0.5)),
    **_maths_targets("float64", _RARER_MATHS, Target(0.3)),
}
"""These hold for every instruction set, and so do the rest for the CPU."""

LAYER_TARGETS = {"layer_norm": Target(0.5), "rms_norm": Target(1), "gelu": Target(0.4)}

MEMORY_BOUND = {
    "mode int64[4096,1024] classes axis=-1",
    "argmax float32[16777216] normal axis=None",
    "argmax float32[4096,4096] normal axis=-1",
    "argmax float32[4096,4096] normal axis=0",
    "sum float32[16777216] normal axis=None",
    "sum float64[16777216] normal axis=None",
    "sum float32[1048576,16] normal axis=-1",
    "sum float32[4096,4096] normal axis=0",
    "add float32[4194304] normal float32[4194304] normal",
}
SHARE_OF_BANDWIDTH = 0.9
"""Of the speed of a bare read or copy. With that, a case that waits for memory is done."""

ORDINARY_TARGET = Target(0.5, against="torch")

TUNED_SHAPES = {
    **{
        f"{op} float32[1021,2053] axis={axis}": ORDINARY_TARGET
        for op in ("sum", "mean")
        for axis in (-1, 0)
    },
    "multiply float32[1021,2053] transposed float32[2053]": Target(0.8, against="torch"),
    "multiply bfloat16[1021,2053] bfloat16[2053]": Target(0.8, against="torch"),
}

DIGEST_TARGET = Target(0.9)

JUDGING_TARGETS = {"diff": Target(10), "judge": Target(3)}

CLUSTER_TARGETS = {
    "all_reduce": Target(1 / 2),
    "GradientSum": Target(1 / 1.25),
    "sum": Target(1 / 1.3),
}

GPU_TARGETS = {
    "mode": Target(2),
    **dict.fromkeys(("argmax", "topk"), Target(1)),
    "add": Target(0.9),
    "sum": Target(0.85),
    **dict.fromkeys(("softmax", "layer_norm", "rms_norm", "matmul"), Target(0.7)),
    **dict.fromkeys(("sort", "argsort", "fft", "cumsum"), Target(0.6)),
}

_SORTING_OPERATIONS = {"mode", "sort", "argsort", "topk", "median_low"}
_LARGE_PRIME = 1000003


def cpu_target(case: Case, device: str) -> Target | None:
    if case.operation in LAYER_TARGETS:
        return LAYER_TARGETS[case.operation]
    target = AVX512_TARGETS.get(case.name)
    if target and device == "cpu:avx2":
        second = target.over_frameworks and target.over_frameworks * AVX2_SHARE
        return target._replace(ratio=target.ratio * AVX2_SHARE, over_frameworks=second)
    return target or COMMON_TARGETS.get(case.name)


def memory_limit(case: Case, inputs: Sequence[NDArray[Any]], threads: int) -> int | None:
    """Bytes of scratch allowed; None if only a constant per thread is."""
    if case.operation == "index_add":
        return 16 * inputs[1].size
    if "fft" in case.operation:
        times = 16 if inputs[0].size == _LARGE_PRIME else 3
        return times * inputs[0].nbytes
    if case.operation not in _SORTING_OPERATIONS:
        return None
    (x,) = inputs
    axis = keywords(case).get("axis", -1)
    row: int = x.size if axis is None else x.shape[axis]
    in_flight = min(x.size, threads * row)
    return (24 if x.itemsize == 8 else 16) * in_flight
