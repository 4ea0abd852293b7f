"""How far a complex product or quotient is from the exact one."""

import gmpy2
import numpy as np

from elementwise_inputs import exponent_range
from inputs import precision
from oracle.conversion import part_type


def worst_complex_error(op, z, w, got):
    """In ulps of the exact result's magnitude, and how many results were normal."""
    part = part_type(z.dtype)
    lowest, overflow = exponent_range(part)
    digits, errors = precision(part), []
    # At this precision, nothing that is lost could show in a hundredth of an ulp.
    with gmpy2.context(precision=200):
        largest = (1 - gmpy2.exp2(3 - digits)) * gmpy2.exp2(overflow)
        for x, y, result in zip(
            *(map(gmpy2.mpc, one.tolist()) for one in (z, w, got)), strict=True
        ):
            exact = x * y if op == "multiply" else x / y
            ulp = gmpy2.get_exp(abs(exact)) - digits
            if exact != 0 and ulp >= lowest and max(abs(exact.real), abs(exact.imag)) <= largest:
                errors.append(float(abs(result - exact) / gmpy2.exp2(ulp)))
    return np.max(errors), len(errors)
