"""The operations by family, and the types that each takes and gives."""

import numpy as np

from samebits._operations import MATHS as EVERY_MATHS
from samebits._operations import OPERATIONS
from study.formats import is_integer, is_real_float, named, part_type, working_type

# test_judge_matmul_softmax_random.py has the honest and faulty results of these.
_RANDOM = ("random_bits", "random_uniform", "random_normal")
# The study has honest kernels for these. A function that joins them moves every seeded rate.
MATHS = ("exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "sigmoid", "erf", "rsqrt")
_PIECEWISE = ("where", "floor", "ceil", "trunc", "round", "fmod", "remainder")
_LEFT_OUT = {*_RANDOM, *EVERY_MATHS, *_PIECEWISE} - {*MATHS}
ALL = tuple(op for op in OPERATIONS if op not in _LEFT_OUT)

FIRST_LAST = ("argmax_first_last", "argmin_first_last")
ARG_EXTREMES = ("argmax", "argmin", *FIRST_LAST)
EXTREMES = (*ARG_EXTREMES, "max", "min")
RUNNING = ("cummax", "cummin")
SORTS = ("sort", "argsort")
RANKS = ("kthvalue", "median_low")
PAIRS = ("mode", "topk", *RANKS, *RUNNING)
INDEXED = (*ARG_EXTREMES, "argsort", *PAIRS)
PICKS = (*EXTREMES, *SORTS, *PAIRS)

SPREADS = ("var", "std")
REDUCTIONS = ("sum", "mean", "norm", *SPREADS, "vecdot")
SUMS = (*REDUCTIONS, "cumsum", "index_add")
SOFTMAXES = ("softmax", "log_softmax")
ACCUMULATING = (*SUMS, "matmul", *SOFTMAXES)

BASIC = ("add", "subtract", "multiply", "divide")
ARITHMETIC = (*BASIC, "maximum", "minimum", "fma", "negative", "abs", "sqrt", "astype")
ELEMENTWISE = (*ARITHMETIC, *MATHS)

TRANSFORMS = tuple(op for op in ALL if "fft" in op)


def accepts(op, dtype):
    if op in (*MATHS, "sqrt", "matmul", *SOFTMAXES):
        return is_real_float(dtype)
    if op in (*PICKS, "maximum", "minimum") or op.startswith("rfft"):
        return dtype.kind != "c"
    if op == "divide":
        return not is_integer(dtype)
    if op == "fma":
        return dtype.kind not in "bc"
    return dtype.kind != "b" or op not in ("subtract", "negative")


def result_type(op, dtype, asked=None):
    """Of the values, for inputs of type `dtype` and the argument `dtype=asked`."""
    if asked is not None:
        return named(asked)
    if op in TRANSFORMS:
        real = np.dtype("float64") if is_integer(dtype) else working_type(part_type(dtype))
        return real if op.startswith("irfft") else np.result_type(real, np.complex64)
    if is_integer(dtype) and op in ("sum", "cumsum", "vecdot"):
        return np.dtype("uint64" if dtype.kind == "u" else "int64")
    if is_integer(dtype) and op in REDUCTIONS:
        return np.dtype("float64")
    return part_type(dtype) if op in ("abs", "norm", *SPREADS) else dtype


def seeks_largest(op, arguments):
    """Whether the first element that a pick returns is the largest."""
    return "max" in op or arguments.get("largest", False) or arguments.get("descending", False)


def as_tuple(outputs):
    return tuple(outputs) if isinstance(outputs, tuple) else (outputs,)


def transform_lengths(op, shape, arguments):
    """The length of the transform along each of its axes, in their order."""
    if op.endswith("fft"):
        axes, sizes = [arguments.get("axis", -1)], arguments.get("n") and [arguments["n"]]
    else:
        sizes = arguments.get("s")
        axes = arguments.get("axes", (-2, -1) if op.endswith("2") else None)
        axes = range(-len(sizes or shape), 0) if axes is None else axes
    if not sizes:
        sizes = [shape[axis] for axis in axes]
        if op.startswith("irfft"):
            sizes[-1] = 2 * (sizes[-1] - 1)
    return list(zip(axes, sizes, strict=True))
