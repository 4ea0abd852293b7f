"""Tensor operations with the same bits on every device, and a judge for other people's results."""

import importlib as _importlib
from types import ModuleType as _ModuleType

from samebits import _core, _nvrtc, _primitives, fft, nn, testing
from samebits._accumulator import Accumulator
from samebits._core import Device, DeviceError, Tensor
from samebits._diff import Difference, Mismatch
from samebits._elementwise import astype
from samebits._files import load, load_all
from samebits._judge import judge
from samebits._machine import devices, get_num_threads, set_num_threads
from samebits._mapping_diff import ArrayDifference, MappingDifference, diff
from samebits._matmul import matmul
from samebits._primitives import *  # noqa: F403
from samebits._products import cumprod, prod
from samebits._random import random_bits, random_normal, random_uniform
from samebits._report import Finding, Report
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
from samebits._softmax import log_softmax, softmax
from samebits._sorting import Selected, argsort, cummax, cummin, kthvalue, median_low, sort, topk
from samebits._sums import cumsum, index_add, mean, norm, std, sum, var, vecdot
from samebits._tensors import digest, to_device

__version__ = _core.version()
_nvrtc.register_pip_directories()

__all__ = [
    "Accumulator",
    "ArrayDifference",
    "Device",
    "DeviceError",
    "Difference",
    "Finding",
    "FirstLast",
    "MappingDifference",
    "Mismatch",
    "Mode",
    "ModeWithCounts",
    "Report",
    "Selected",
    "Tensor",
    "__version__",
    "argmax",
    "argmax_first_last",
    "argmin",
    "argmin_first_last",
    "argsort",
    "astype",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "devices",
    "diff",
    "digest",
    "fft",
    "get_num_threads",
    "index_add",
    "judge",
    "kthvalue",
    "load",
    "load_all",
    "log_softmax",
    "matmul",
    "max",
    "mean",
    "median_low",
    "min",
    "mode",
    "nn",
    "norm",
    "prod",
    "random_bits",
    "random_normal",
    "random_uniform",
    "set_num_threads",
    "softmax",
    "sort",
    "std",
    "sum",
    "testing",
    "to_device",
    "topk",
    "var",
    "vecdot",
]
__all__ += _primitives.__all__


def __getattr__(name: str) -> _ModuleType:
    """The adapters load on first use, since each imports its framework."""
    if name in ("dask", "torch"):
        return _importlib.import_module(f"samebits.{name}")
    raise AttributeError(f"module 'samebits' has no attribute '{name}'")
