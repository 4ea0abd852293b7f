"""Seeded terms whose sums separate the exact value rounded once from nearly that."""

import functools
import math

import numpy as np

from inputs import awkward_rows, largest, least, nans, precision, random_bits
from oracle import is_float

# Either side of where a vector, an unrolled group or a block ends.
VECTOR_LENGTHS = [1, 2, 3, 4, *(n + step for n in (8, 16, 48, 128, 256) for step in (-1, 0, 1))]
BLOCK_LENGTHS = [n + step for n in (2048, 4096, 16384) for step in (-1, 0, 1)]


def _finite(dtype, length, rng):
    """Every exponent is equally likely."""
    x = random_bits(dtype, length, rng)
    with np.errstate(invalid="ignore"):
        x[~np.isfinite(x)] = 1
    return x


def _normal(dtype, length, rng):
    return rng.standard_normal(length).astype(dtype)


def _huge(dtype, length, rng):
    return (rng.uniform(0.5, 1, length) * largest(dtype)).astype(dtype)


def _subnormal(dtype, length, rng):
    reach = 2 ** precision(dtype)
    return (rng.integers(-reach, reach, length) * least(dtype)).astype(dtype)


def _centred(dtype, length, rng):
    x = rng.standard_normal(length)
    return (x - x.mean()).astype(dtype)


def _nearly_constant(dtype, length, rng):
    """Their variance is all but lost in the difference of two sums."""
    return (2 ** precision(dtype) - rng.integers(1, 4, length)).astype(dtype)


def _rising(dtype, length, rng):
    """A scale taken from the first terms is wrong for the later ones."""
    x = _finite(dtype, length, rng)
    return x[np.argsort(np.abs(x.astype(np.float64)))]


def hidden(survivors, filler, dtype, length, rng):
    """The survivors, as far as they fit, shuffled among terms of `filler` that cancel exactly."""
    survivors = np.array(survivors[:length], dtype)
    pairs, odd = divmod(length - len(survivors), 2)
    half = filler(dtype, pairs, rng)
    return rng.permutation(np.concatenate([survivors, half, -half, np.zeros(odd, dtype)]))


def _tie(dtype, rng, nudge):
    """A number and half of its last place, which a third term may push either way."""
    bits = precision(dtype)
    number = rng.integers(2 ** (bits - 1), 2**bits) * 2.0 ** (4 - bits)
    sign = rng.choice([-1, 1])
    return [sign * number, sign * 2.0 ** (3 - bits), rng.choice([-1, 1]) * nudge]


def _with_one(special, dtype, length, rng):
    x = _normal(dtype, length, rng)
    x[rng.integers(length)] = special
    return x


def _float_rows(dtype, length, rng):
    size = dtype, length, rng
    tiny, top = least(dtype), largest(dtype)
    half_place_of_top = math.ldexp(1, math.frexp(top)[1] - precision(dtype) - 1)
    one_plus_zero = np.full(length, -0.0, dtype)
    one_plus_zero[rng.integers(length)] = 0
    return [
        _normal(*size),
        hidden(_tie(dtype, rng, tiny), _normal, *size),
        _finite(*size),
        hidden(_tie(dtype, rng, 0), _normal, *size),
        hidden(_tie(dtype, rng, tiny), _finite, *size),
        _centred(*size),
        _nearly_constant(*size),
        _with_one(-np.inf, *size),
        _subnormal(*size),
        hidden([], _finite, *size),
        hidden([tiny], _huge, *size),
        _rising(*size),
        hidden([top, half_place_of_top, 0], _normal, *size),
        hidden([-top, -half_place_of_top, tiny], _huge, *size),
        _huge(*size),
        np.full(length, rng.standard_normal(), dtype),
        _with_one(np.inf, *size),
        _with_one(rng.choice(nans(dtype)), *size),
        hidden([np.inf, -np.inf], _normal, *size),
        np.full(length, -0.0, dtype),
        one_plus_zero,
    ]


@functools.cache
def hard_rows(dtype, length, seed=0):
    """One read-only row of each kind."""
    rng = np.random.default_rng([seed, length])
    if dtype.kind == "c":
        real = hard_rows(np.finfo(dtype).dtype, length, seed)
        imaginary = hard_rows(real.dtype, length, seed + 1)
        # Parts of one kind, then of different kinds, where one must not disturb the other.
        rows = np.empty((len(real) + 7, length), dtype)
        rows.real = np.concatenate([real, real[::3]])
        rows.imag = np.concatenate([imaginary, imaginary[::-3]])
    elif is_float(dtype):
        rows = np.stack(_float_rows(dtype, length, rng))
    else:
        rows = awkward_rows(dtype, length, seed=seed)
    rows.flags.writeable = False
    return rows


def hard(dtype, shape, axis=-1, seed=0):
    """A C-ordered array whose lines along `axis` are hard rows."""
    others = list(shape)
    length = others.pop(axis)
    count = math.prod(others)
    batches = -(-count // len(hard_rows(dtype, length, seed)))
    rows = np.concatenate([hard_rows(dtype, length, seed + i) for i in range(batches)])[:count]
    return np.ascontiguousarray(np.moveaxis(rows.reshape(*others, length), -1, axis))


def varied(dtype, shape, seed=0):
    """Finite terms of many sizes, none of which hides the others, along any axis."""
    rng = np.random.default_rng(seed)
    if dtype.kind in "biu":
        return random_bits(dtype, shape, rng)
    parts = rng.standard_normal((2, *shape)) * 2.0 ** rng.integers(-8, 2, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)


def near_ties(dtype, result_type, length):
    """Rows that sum to a tie of `result_type`, or miss one by each smaller power of 2."""
    rng = np.random.default_rng(length)
    lowest = math.frexp(least(dtype))[1] - 1
    highest = 2 - precision(result_type)
    # Every distance that a sum in two float64 numbers might just miss, and a few far beyond.
    exponents = [*range(highest, max(highest - 120, lowest), -1), *range(lowest, highest, 97)]
    return np.stack(
        [
            hidden(_tie(result_type, rng, nudge), _normal, dtype, length, rng)
            for nudge in [0] * 8 + [2.0**exponent for exponent in exponents]
        ]
    )


@functools.cache
def last_bits(dtype, length):
    """Rows that sum to the last bit of one small term, which each row makes half as large.

    The other terms repeat before they cancel, so whatever is cut off them piles up.
    """
    rng = np.random.default_rng(length)
    bits = precision(dtype)
    rows = np.zeros((min(60, -math.frexp(least(dtype))[1] - bits), length), dtype)
    for gap, row in enumerate(rows):
        count = (length - 2) // 2
        row[: 2 * count] = np.repeat([1, -1], count) * rng.uniform(1, 2)
        row[-2] = row[count - 1]
        row[count - 1], row[-1] = (1 + 2.0 ** (1 - bits)) * 2.0**-gap, -(2.0**-gap)
    return rows
