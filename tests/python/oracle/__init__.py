"""What every operation must return, worked out slowly from the mathematics.

Nothing here imports samebits: shared code would share its bugs.
"""

from .bits import assert_same_bits, bits_of, from_bits, is_float
from .digest import digest
from .rounding import round_once, round_sqrt_once
from .select import argmax, argmax_first_last, argmin, argmin_first_last, max, min, mode
from .sums import cumsum, index_add, mean, norm, std, sum, var, vecdot

__all__ = [
    "argmax",
    "argmax_first_last",
    "argmin",
    "argmin_first_last",
    "assert_same_bits",
    "bits_of",
    "cumsum",
    "digest",
    "from_bits",
    "index_add",
    "is_float",
    "max",
    "mean",
    "min",
    "mode",
    "norm",
    "round_once",
    "round_sqrt_once",
    "std",
    "sum",
    "var",
    "vecdot",
]
