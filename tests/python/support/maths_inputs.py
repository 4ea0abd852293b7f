"""Arguments that take the maths functions through every range, and close to rounding boundaries."""

import functools
import math
from pathlib import Path

import gmpy2
import numpy as np
from gmpy2 import mpfr

from elementwise_inputs import around, exponent_range, near, specials, with_exponents
from inputs import FLOAT64, precision, random_bits
from oracle import from_bits

HARD_INPUTS = Path(__file__).resolve().parents[3] / "src/ops/maths/hard_inputs.txt"
WIDE = 320

# Each function's values at -inf, -0, +0 and +inf.
AT_INFINITIES_AND_ZEROS = [
    ("exp", [0, 1, 1, np.inf]),
    ("expm1", [-1, -0.0, 0, np.inf]),
    ("log", [np.nan, -np.inf, -np.inf, np.inf]),
    ("log1p", [np.nan, -0.0, 0, np.inf]),
    ("sin", [np.nan, -0.0, 0, np.nan]),
    ("cos", [np.nan, 1, 1, np.nan]),
    ("tanh", [-1, -0.0, 0, 1]),
    ("sigmoid", [0, 0.5, 0.5, 1]),
    ("erf", [-1, -0.0, 0, 1]),
    ("rsqrt", [np.nan, -np.inf, np.inf, 0]),
    *((op, [np.nan, -0.0, 0, np.nan]) for op in ("tan", "asin", "atanh")),
    *((op, [-np.inf, -0.0, 0, np.inf]) for op in ("sinh", "asinh")),
    *((op, [np.nan, -np.inf, -np.inf, np.inf]) for op in ("log2", "log10")),
    ("acos", [np.nan, np.pi / 2, np.pi / 2, np.nan]),
    ("atan", [-np.pi / 2, -0.0, 0, np.pi / 2]),
    ("cosh", [np.inf, 1, 1, np.inf]),
    ("acosh", [np.nan, np.nan, np.nan, np.inf]),
    ("exp2", [0, 1, 1, np.inf]),
]


@functools.cache
def listed_hard_inputs():
    """The arrays in the library's list, by function and name of type."""
    bits = {}
    for line in HARD_INPUTS.read_text().splitlines():
        if words := line.partition("#")[0].split():
            op, dtype, *patterns = words
            bits.setdefault((op, dtype), []).extend(int(one, 16) for one in patterns)
    return {(op, dtype): from_bits(patterns, dtype) for (op, dtype), patterns in bits.items()}


def _thresholds(dtype):
    """Where some function overflows, underflows, or starts to round to its limit."""
    lowest, overflow = exponent_range(dtype)
    digits = precision(dtype)
    powers = [overflow, 1 - lowest, -lowest, 1 - lowest - digits, *range(digits - 1, digits + 4)]
    logarithms = np.array(powers) * math.log(2)
    return [*logarithms, *logarithms / 2, *np.sqrt([0.5, 2]), *np.arange(1, 65) / 8]


@functools.cache
def whole_range(dtype):
    """The same for every function: each binade, the range in common use, and the edges."""
    rng = np.random.default_rng(dtype.itemsize)
    lowest, overflow = exponent_range(dtype)
    digits = precision(dtype)
    small_binades = np.arange(-digits - 8, 12)
    groups = [
        specials(dtype),
        random_bits(dtype, 1500, rng),
        with_exponents(dtype, np.arange(lowest, overflow), rng),
        with_exponents(dtype, rng.choice(small_binades, 3000), rng),
        near(rng.uniform(-7, 7, 3000), dtype),
        near(rng.uniform(lowest - 2, overflow + 2, 1500) * math.log(2), dtype),
        around(_thresholds(dtype), dtype, 3),
        # With few bits, the first terms of a series are exact, and often make a tie.
        around(np.ldexp([[1], [3], [5], [7]], small_binades).ravel(), dtype, 1),
        around([1], dtype, 100),
    ]
    to_one = near(1 + with_exponents(FLOAT64, rng.integers(-digits, 0, 500), rng), dtype)
    return np.concatenate([*groups, to_one, -to_one])


def with_subnormal_results(op, dtype):
    rng = np.random.default_rng(dtype.itemsize)
    lowest, digits = exponent_range(dtype)[0], precision(dtype)
    if op in ("exp", "exp2", "sigmoid"):
        scale = 1 if op == "exp2" else math.log(2)
        return near(rng.uniform(lowest - 2, lowest + digits, 2000) * scale, dtype)
    return with_exponents(dtype, rng.integers(lowest, lowest + digits, 2000), rng)


@functools.cache
def near_right_angles(dtype):
    """Small multiples of pi/2, and for each exponent the number that comes closest to one."""
    digits, overflow = precision(dtype), exponent_range(dtype)[1]
    closest = []
    with gmpy2.context(precision=overflow + WIDE):
        right_angle = gmpy2.const_pi() / 2
        for exponent in range(-digits, overflow - digits + 1):
            # The last denominator that fits, of the continued fraction of 2^exponent / (pi/2).
            rest, previous, best = gmpy2.exp2(exponent) / right_angle, 0, 1
            while best < 2**digits:
                rest = 1 / gmpy2.frac(rest)
                previous, best = best, int(gmpy2.floor(rest)) * best + previous
            closest.append(math.ldexp(previous, exponent))
        multiples = [float(k * right_angle / 2) for k in range(1, 200)]
    return np.concatenate([around(closest, dtype, 0), around(multiples, dtype, 1)])


def _exact(op):
    """To the precision of the context."""
    others = {"sigmoid": lambda x: 1 / (1 + gmpy2.exp(-x)), "rsqrt": gmpy2.rec_sqrt}
    return others.get(op) or getattr(gmpy2, op)


def _ulp(y):
    return gmpy2.exp2(max(gmpy2.get_exp(y) - 53, -1074))


def _tie_beside(y):
    return (gmpy2.floor(y / _ulp(y)) + 0.5) * _ulp(y)


def distances_from_a_tie(op, x):
    """Of the exact results for float64 arguments, in ulps."""
    with gmpy2.context(precision=WIDE):
        results = [_exact(op)(mpfr(one)) for one in x.tolist()]
        return np.array([float(abs(y - _tie_beside(y)) / _ulp(y)) for y in results])


def _solved(function, slope, start):
    """The argument near `start` whose result is a tie.

    This works where function(x) - slope * x is almost flat: rounding the argument then hardly moves
    the result off the tie, or moves it by whole ulps to another.
    """

    def flat(x):
        return function(x) - slope * x

    x = mpfr(start)
    target = _tie_beside(function(x)) - slope * x
    for _ in range(8):
        step = x * 2.0**-100
        x -= (flat(x) - target) * step / (flat(x + step) - flat(x))
    return float(x)


def _scanned(function, start):
    """Of 2^16 neighbouring arguments, the nearest to a tie by a parabola through three results."""
    x, spacing, steps = mpfr(start), math.ulp(start), np.arange(2.0**16)
    ulp = _ulp(function(x))
    before, here, after = (function(x + step * spacing) / ulp for step in (-1, 0, 1))
    terms = here, (after - before) / 2, (after + before) / 2 - here
    constant, linear, square = (float(gmpy2.frac(one)) for one in terms)
    places = constant + steps * (linear + steps * square)
    return start + spacing * np.argmin(np.abs(places - np.floor(places) - 0.5))


def _powers(low, high):
    powers = np.exp2(np.linspace(low, high, 20))
    return [*powers, *-powers]


# For each function, the slopes and the places at which `_solved` works.
FLAT = {
    "exp": [(0, _powers(-50, -20))],
    "expm1": [(1, _powers(-49.5, -20.5)), (0, np.linspace(-35, -15, 20))],
    "log1p": [(1, _powers(-49.5, -20.5))],
    "sin": [(1, _powers(-23.5, -10.5))],
    **{
        op: [(1, _powers(-23.5, -10.5))] for op in ("tan", "asin", "atan", "sinh", "asinh", "atanh")
    },
    "cos": [(0, _powers(-25, -10))],
    "cosh": [(0, _powers(-25, -10))],
    "exp2": [(0, _powers(-50, -20))],
    "tanh": [(1, _powers(-23.5, -10.5)), (0, np.linspace(8, 17, 20))],
    "sigmoid": [(0, _powers(-48, -20)), (0, np.linspace(15, 35, 20))],
    "erf": [(0, [*np.linspace(3.5, 5.7, 20), *np.linspace(-5.8, -5.3, 20)])],
}
# Places where no special form helps, so that the whole of a function's general route is used.
_ORDINARY = {
    "exp": [*_powers(-3, 9.4), -709.1, -710.3],
    "expm1": [*_powers(-6, 3), 30.3, 700.7],
    "log": np.abs([*_powers(-1000, 1000), *np.linspace(0.51, 1.99, 20)]),
    "log1p": [*_powers(-8, -0.1), 3.3, 1e10, 1e300],
    "sin": _powers(-3, 20),
    "cos": _powers(-3, 20),
    "tanh": _powers(-6, 2.5),
    "sigmoid": [*_powers(-3, 3.5), -40.4, -300.3, -709.1],
    "erf": [*_powers(-6, 1.7), 1e-20, 1e-300],
    "acosh": 1 + np.abs([*_powers(-8, 8), 1e20, 1e300]),
    "asinh": [*_powers(-6, 8), 1e20, 1e300],
    "rsqrt": np.abs([*_powers(-1000, 1000), *np.linspace(1.01, 3.99, 20)]),
}


@functools.cache
def near_ties(op):
    """float64 arguments whose exact results are mostly 2^-14 to 2^-55 ulp from a tie."""
    function = _exact(op)
    with gmpy2.context(precision=WIDE):
        starts = _ORDINARY.get(op, [x for x in _powers(-6, 2.5) if gmpy2.is_finite(function(x))])
        x = [_scanned(function, float(start)) for start in np.unique(starts)]
        for slope, starts in FLAT.get(op, []):
            x += [_solved(function, slope, start) for start in starts]
    # Next to 1, the first terms of these two series can add up to a tie exactly.
    if op == "log":
        for bits in range(8):
            for odd in range(2**bits | 1, 2 ** (bits + 1), 2)[:8]:
                step = math.ldexp(odd, bits - 52)
                x += [1 + step, 1 - step]
    if op == "rsqrt":
        x += [math.ldexp(1 - odd * 2.0**-52, e) for odd in range(1, 20, 2) for e in (-1000, 0, 90)]
    return np.array(x)
