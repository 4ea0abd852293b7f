"""Tensor operations with the same bits on every device, and a judge for other people's results."""

import importlib as _importlib
from types import ModuleType as _ModuleType

from samebits import _core, _nvrtc, fft, testing
from samebits._accumulator import Accumulator
from samebits._core import Device, DeviceError, Tensor
from samebits._diff import Difference, Mismatch, diff
from samebits._elementwise import (
    abs,
    add,
    astype,
    divide,
    fma,
    maximum,
    minimum,
    multiply,
    negative,
    sqrt,
    subtract,
)
from samebits._files import load
from samebits._judge import Finding, Report, judge
from samebits._machine import devices, get_num_threads, set_num_threads
from samebits._maths import cos, erf, exp, expm1, log, log1p, rsqrt, sigmoid, sin, tanh
from samebits._random import random_bits, random_normal, random_uniform
from samebits._recipes import log_softmax, matmul, softmax
from samebits._select import (
    FirstLast,
    Mode,
    ModeWithCounts,
    argmax,
    argmax_first_last,
    argmin,
    argmin_first_last,
    max,
    min,
    mode,
)
from samebits._sorting import Selected, argsort, cummax, cummin, kthvalue, median_low, sort, topk
from samebits._sums import cumsum, index_add, mean, norm, std, sum, var, vecdot
from samebits._tensors import digest, to_device

__version__ = _core.version()
_nvrtc.register_pip_directories()

__all__ = [
    "Accumulator",
    "Device",
    "DeviceError",
    "Difference",
    "Finding",
    "FirstLast",
    "Mismatch",
    "Mode",
    "ModeWithCounts",
    "Report",
    "Selected",
    "Tensor",
    "__version__",
    "abs",
    "add",
    "argmax",
    "argmax_first_last",
    "argmin",
    "argmin_first_last",
    "argsort",
    "astype",
    "cos",
    "cummax",
    "cummin",
    "cumsum",
    "devices",
    "diff",
    "digest",
    "divide",
    "erf",
    "exp",
    "expm1",
    "fft",
    "fma",
    "get_num_threads",
    "index_add",
    "judge",
    "kthvalue",
    "load",
    "log",
    "log1p",
    "log_softmax",
    "matmul",
    "max",
    "maximum",
    "mean",
    "median_low",
    "min",
    "minimum",
    "mode",
    "multiply",
    "negative",
    "norm",
    "random_bits",
    "random_normal",
    "random_uniform",
    "rsqrt",
    "set_num_threads",
    "sigmoid",
    "sin",
    "softmax",
    "sort",
    "sqrt",
    "std",
    "subtract",
    "sum",
    "tanh",
    "testing",
    "to_device",
    "topk",
    "var",
    "vecdot",
]


def __getattr__(name: str) -> _ModuleType:
    """The adapters load on first use, since each imports its framework."""
    if name in ("dask", "torch"):
        return _importlib.import_module(f"samebits.{name}")
    raise AttributeError(f"module 'samebits' has no attribute '{name}'")
