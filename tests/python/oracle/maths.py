"""The correctly rounded functions, from MPFR."""

import functools

import gmpy2

from .mpfr import context_of, evaluate, rounded_once
from .promotion import apply

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cos",
    "cosh",
    "erf",
    "exp",
    "exp2",
    "expm1",
    "hypot",
    "log",
    "log1p",
    "log2",
    "log10",
    "pow",
    "rsqrt",
    "sigmoid",
    "sin",
    "sinh",
    "tan",
    "tanh",
]


def _from_mpfr(name):
    def function(*operands, out=None):
        return apply(operands, out, False, f=lambda *x: rounded_once(name, x[0].dtype, *x))

    return function


exp = _from_mpfr("exp")
expm1 = _from_mpfr("expm1")
log = _from_mpfr("log")
log1p = _from_mpfr("log1p")
sin = _from_mpfr("sin")
cos = _from_mpfr("cos")
tanh = _from_mpfr("tanh")
erf = _from_mpfr("erf")
hypot = _from_mpfr("hypot")
acos = _from_mpfr("acos")
acosh = _from_mpfr("acosh")
asin = _from_mpfr("asin")
asinh = _from_mpfr("asinh")
atan = _from_mpfr("atan")
atan2 = _from_mpfr("atan2")
atanh = _from_mpfr("atanh")
cosh = _from_mpfr("cosh")
exp2 = _from_mpfr("exp2")
log10 = _from_mpfr("log10")
log2 = _from_mpfr("log2")
pow = _from_mpfr("pow")
sinh = _from_mpfr("sinh")
tan = _from_mpfr("tan")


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
