"""Tensor operations with the same bits on every device, and a judge for other people's results."""

from samebits import _nvrtc, testing
from samebits._core import (
    Device,
    DeviceError,
    Tensor,
    __version__,
    devices,
    get_num_threads,
    set_num_threads,
)
from samebits._files import load
from samebits._judge import Finding, Report, judge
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
from samebits._tensors import digest, to_device

_nvrtc.register_pip_directories()

__all__ = [
    "Device",
    "DeviceError",
    "Finding",
    "FirstLast",
    "Mode",
    "ModeWithCounts",
    "Report",
    "Tensor",
    "__version__",
    "argmax",
    "argmax_first_last",
    "argmin",
    "argmin_first_last",
    "devices",
    "digest",
    "get_num_threads",
    "judge",
    "load",
    "max",
    "min",
    "mode",
    "set_num_threads",
    "testing",
    "to_device",
]
