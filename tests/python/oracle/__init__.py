"""What every operation must return, worked out slowly from the mathematics.

Nothing here imports samebits: shared code would share its bugs.
"""

from . import maths, piecewise
from .bits import assert_same_bits, bits_of, from_bits, is_float
from .conversion import astype
from .digest import digest
from .elementwise import abs, add, divide, fma, maximum, minimum, multiply, negative, sqrt, subtract
from .expansions import grow_expansions
from .fourier import fft, fft2, fftn, ifft, ifft2, ifftn, irfft, irfft2, irfftn, rfft, rfft2, rfftn
from .maths import *  # noqa: F403
from .philox import random_bits, random_normal, random_uniform
from .piecewise import *  # noqa: F403
from .products import log_softmax, matmul, softmax
from .rounding import round_once, round_sqrt_once
from .running_products import cumprod, prod
from .select import argmax, argmax_first_last, argmin, argmin_first_last, max, min, mode
from .sorting import argsort, cummax, cummin, kthvalue, median_low, sort, topk
from .sums import cumsum, index_add, mean, norm, std, sum, var, vecdot

__all__ = [
    "abs",
    "add",
    "argmax",
    "argmax_first_last",
    "argmin",
    "argmin_first_last",
    "argsort",
    "assert_same_bits",
    "astype",
    "bits_of",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "digest",
    "divide",
    "fft",
    "fft2",
    "fftn",
    "fma",
    "from_bits",
    "grow_expansions",
    "ifft",
    "ifft2",
    "ifftn",
    "index_add",
    "irfft",
    "irfft2",
    "irfftn",
    "is_float",
    "kthvalue",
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
    "prod",
    "random_bits",
    "random_normal",
    "random_uniform",
    "rfft",
    "rfft2",
    "rfftn",
    "round_once",
    "round_sqrt_once",
    "softmax",
    "sort",
    "sqrt",
    "std",
    "subtract",
    "sum",
    "topk",
    "var",
    "vecdot",
]
__all__ += maths.__all__ + piecewise.__all__
