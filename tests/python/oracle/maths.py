"""The correctly rounded functions, from MPFR."""

import functools

import gmpy2

from .mpfr import context_of, evaluate, rounded_once
from .promotion import apply


def _from_mpfr(name):
    def function(x, *, out=None):
        return apply((x,), out, f=lambda x: rounded_once(name, x.dtype, x))

    return function


exp = _from_mpfr("exp")
expm1 = _from_mpfr("expm1")
log = _from_mpfr("log")
log1p = _from_mpfr("log1p")
sin = _from_mpfr("sin")
cos = _from_mpfr("cos")
tanh = _from_mpfr("tanh")
erf = _from_mpfr("erf")


def _in_context(function, x):
    return evaluate(functools.partial(function, context_of(x.dtype)), x.dtype, x)


def _rsqrt(context, x):
    # MPFR gives +inf for both zeros; IEEE 754 keeps the sign.
    return context.div(1, x) if x == 0 else context.rec_sqrt(x)


def rsqrt(x, *, out=None):
    return apply((x,), out, f=functools.partial(_in_context, _rsqrt))


@functools.cache
def _directed(precision):
    modes = gmpy2.RoundDown, gmpy2.RoundUp
    return [gmpy2.context(precision=precision, round=mode) for mode in modes]


def _sigmoid(context, x):
    """Bounds that close in until both round alike.

    No fixed precision is obviously enough: near 0 the value is 1/2 + x/4 - x^3/48, and the first
    two terms can be a midpoint. The loop ends because the value is irrational unless x is 0.
    """
    if gmpy2.is_nan(x):
        return x
    precision = 63
    while True:
        down, up = _directed(precision)
        power = down.exp(down.minus(x))
        low = context.plus(down.div(1, up.add(1, up.next_above(power))))
        if low == context.plus(up.div(1, down.add(1, power))):
            return low
        precision *= 2


def sigmoid(x, *, out=None):
    return apply((x,), out, f=functools.partial(_in_context, _sigmoid))
