"""The choices that an honest back end is free to make."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from study.formats import rounded, wide_type, working_type
from study.kernels import adding


@dataclass(frozen=True)
class Order:
    add: Callable = adding.left_to_right
    scan: Callable = adding.running
    scatter: Callable = adding.scatter_in_order
    narrow: Callable = rounded
    """Takes a finished result to its type."""
    fused: bool = False
    wide: bool = False
    welford: bool = False
    online: bool = False
    """Whether softmax finds its maximum and its sum in one pass."""
    bias_first: bool = False
    stores_steps: bool = False
    """Whether softmax's steps, and a product before its bias, are stored in the result's type."""
    reciprocal: bool = False
    smith: bool = False
    plain_dft: bool = False
    ulps: int = 0
    """How far off the library functions may be."""
    ties: str = "ours"
    """Or "last" or "random"."""
    guards_range: bool = True

    def evaluate(self, formula, *operands, linear=False):
        """In the working type, and again in a wider one if a step leaves the range.

        A `linear` formula loses only rounding to underflow, and cannot hide an overflow.
        """

        def in_type(choice):
            return formula(*(x.astype(choice(x.dtype)) for x in operands))

        if self.wide or not self.guards_range:
            return in_type(wide_type if self.wide else working_type)
        if linear:
            results = in_type(working_type)
            finite = np.isfinite(results)
            return results if finite.all() else np.where(finite, results, in_type(wide_type))
        try:
            with np.errstate(over="raise", under="raise"):
                return in_type(working_type)
        except FloatingPointError:
            return in_type(wide_type)
