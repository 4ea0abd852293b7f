"""Pairs of doubles that hold a sum exactly, or refuse its next term."""

import math
from fractions import Fraction

import numpy as np

from .bits import widen
from .rounding import store


def _grown(high, low, term):
    """None if the term is refused."""
    total = high + term
    if not (math.isfinite(high) and math.isfinite(term)):
        return store([total], np.float64)[0], low
    if math.isinf(total):
        return None
    rest = Fraction(high) + Fraction(term) - Fraction(total)
    if rest == 0:
        return total, low
    tail = float(low) + float(rest)
    return (total, tail) if math.isfinite(tail) and tail == Fraction(low) + rest else None


def grow_expansions(pairs, terms):
    """The new pairs, and the places of the refused terms."""
    pairs, refused = np.array(pairs), []
    for place, term in enumerate(widen(terms).ravel().tolist()):
        if grown := _grown(float(pairs[0, place]), pairs[1, place], term):
            pairs[:, place] = grown
        else:
            refused.append(place)
    return pairs, np.array(refused, np.int64)
