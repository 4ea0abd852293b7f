"""Seeded operands on which nearly right arithmetic gives other bits than right arithmetic."""

import functools

import ml_dtypes
import numpy as np

from inputs import TYPES, palettes, precision, random_bits
from oracle import bits_of, from_bits, is_float
from oracle.conversion import complex_of, part_type
from oracle.promotion import kind_of
from samebits import _core

_MATHS = [row for row in _core.primitives() if row.group == "maths"]
# The public functions of one argument, and all those of two.
MATHS = [row.name for row in _MATHS if row.is_public and row.inputs == 1]
BINARY_MATHS = [row.name for row in _MATHS if row.inputs == 2]
# The number of operands, and the kinds of type accepted: bool, integer, floating, complex.
ARITHMETIC = {
    "add": (2, "bifc"),
    "subtract": (2, "ifc"),
    "multiply": (2, "bifc"),
    "divide": (2, "fc"),
    "maximum": (2, "bif"),
    "minimum": (2, "bif"),
    "fma": (3, "if"),
    "negative": (1, "ifc"),
    "abs": (1, "bifc"),
    "sqrt": (1, "f"),
}
OPERATIONS = ARITHMETIC | {row.name: (row.inputs, "f") for row in _MATHS if row.is_public}


def typed_operations(operations):
    """Each operation with each type that it accepts."""
    return [
        (op, dtype)
        for op, (_, kinds) in operations.items()
        for dtype in TYPES
        if kind_of(dtype) in kinds
    ]


def every_value(dtype):
    return from_bits(np.arange(256**dtype.itemsize), dtype)


def exponent_range(dtype):
    """Of the smallest subnormal, and of the first power of two that overflows."""
    info = ml_dtypes.finfo(dtype)
    return int(info.minexp) - int(info.nmant), int(info.maxexp)


def near(values, dtype):
    """Roughly these values, for inputs whose last bit does not matter."""
    with np.errstate(all="ignore"):
        return np.asarray(values, np.float64).astype(dtype)


def around(values, dtype, reach):
    """Each value and `reach` neighbours on either side, with both signs."""
    centres = bits_of(near(np.abs(values), dtype)).astype(np.int64).reshape(-1, 1)
    infinity = int(bits_of(np.array(np.inf, dtype)))
    bits = np.unique(np.clip(centres + np.arange(-reach, reach + 1), 0, infinity))
    return np.concatenate([from_bits(bits, dtype), -from_bits(bits, dtype)])


def with_exponents(dtype, exponents, rng, digits=53):
    """Numbers of either sign in those binades, with at most `digits` significant bits."""
    shape = np.shape(exponents)
    significands = rng.integers(2 ** (digits - 1), 2**digits, shape) / 2.0 ** (digits - 1)
    with np.errstate(all="ignore"):
        return near(np.ldexp(significands * rng.choice([-1, 1], shape), exponents), dtype)


@functools.cache
def specials(dtype):
    """The ends of every range, both zeros, and NaNs with payloads."""
    if dtype.kind == "c":
        parts = specials(part_type(dtype))
        return complex_of(*all_tuples(parts, 2))
    if dtype.kind == "b":
        return np.array([False, True])
    if not is_float(dtype):
        return palettes(dtype)[0]
    return np.concatenate([palettes(dtype)[0], np.array([0.5, -1.5, 2, 3], dtype)])


def all_tuples(values, count):
    return [one.ravel() for one in np.meshgrid(*[values] * count, indexing="ij")]


def mixed(dtype, shape, seed=0):
    """Mostly ordinary numbers, with special values and random bits strewn among them."""
    rng = np.random.default_rng([seed, dtype.itemsize])
    if dtype.kind == "c":
        return complex_of(*(mixed(part_type(dtype), shape, rng.integers(2**32)) for _ in "ri"))
    choices = [rng.choice(specials(dtype), shape), random_bits(dtype, shape, rng)]
    if is_float(dtype):
        choices += [with_exponents(dtype, rng.integers(-4, 4, shape), rng) for _ in range(6)]
    picks = rng.integers(len(choices), size=shape)
    return np.asarray(np.choose(picks, [bits_of(one) for one in choices])).view(dtype)


def operands_for(op, dtype, shape):
    return [mixed(dtype, shape, seed) for seed in range(OPERATIONS[op][0])]


def _rounding_pairs(dtype, count, rng):
    lowest, overflow = exponent_range(dtype)
    digits = precision(dtype)
    first = rng.integers(lowest, overflow, count)
    gap = rng.integers(-2, digits + 3, count)
    # Sums cancel or tie; products and quotients land on the subnormals or at the overflow.
    seconds = [first - gap, lowest + gap - first, first - lowest - gap]
    seconds += [overflow - 1 - first, first - overflow]
    # Short significands give exact ties, which full ones almost never do.
    widths = [(digits, digits), (digits, 2), (digits // 2 + 1, digits // 2 + 1)]
    return [
        [with_exponents(dtype, first, rng, left), with_exponents(dtype, second, rng, right)]
        for second in seconds
        for left, right in widths
    ]


def _joined(groups):
    return tuple(np.concatenate(column) for column in zip(*groups, strict=True))


@functools.cache
def hard_operands(dtype, count):
    """`count` flat arrays: all special values against each other, and the hard roundings."""
    rng = np.random.default_rng([count, dtype.itemsize])
    groups = [[mixed(dtype, 1001, seed) for seed in range(count)]]
    if dtype.kind == "c" and count > 1:
        part = part_type(dtype)
        info = ml_dtypes.finfo(part)
        values = [0, -0.0, 1, -3, info.smallest_subnormal, -info.max, np.inf, -np.inf, -np.nan]
        a, b, c, d = all_tuples(np.array(values, part), 4)
        return _joined([*groups, [complex_of(a, b), complex_of(c, d)]])
    values = specials(dtype)
    groups.append(all_tuples(values[::2] if count == 3 and is_float(dtype) else values, count))
    if is_float(dtype):
        for x, y in _rounding_pairs(dtype, 150, rng):
            # An addend that cancels the product lays bare the bits that a separate multiply drops.
            with np.errstate(all="ignore"):
                groups.append([x, y, -(x * y)][:count])
            if count == 3:
                groups.append([x, with_exponents(dtype, rng.integers(-2, 2, len(x)), rng), y])
    return _joined(groups)


def fma_traps(dtype):
    """Products that are exact ties, and addends too small for a wider type to keep."""
    rng = np.random.default_rng(dtype.itemsize)
    digits = precision(dtype)
    lowest, overflow = exponent_range(dtype)
    # Three times this is odd and one bit too long.
    odd = 2 * rng.integers(2**digits // 6 + 1, 2 ** (digits - 1) // 2 + 2**digits // 16, 600) + 1
    x = near(np.ldexp(odd * rng.choice([-1.0, 1.0], 600), overflow - digits - 3), dtype)
    z = with_exponents(dtype, rng.integers(lowest, lowest + 6, 600), rng)
    return x, np.full(600, 3, dtype), z


def midpoints(dtype, count, rng):
    """Ties between neighbours of a type narrower than float64, at zero and overflow too."""
    infinity = int(bits_of(np.array(np.inf, dtype)))
    normal = 1 << (precision(dtype) - 1)
    edges = [0, 1, 2, normal - 2, normal - 1, normal, infinity - 2, infinity - 1]
    below = np.concatenate([edges, rng.integers(0, infinity, count), rng.integers(0, normal, 50)])
    low, high = (from_bits(one, dtype).astype(np.float64) for one in (below, below + 1))
    return (low + np.minimum(high, 2.0 ** exponent_range(dtype)[1])) / 2


def finite_complex_pairs(dtype, count):
    """Operands over the whole exponent range whose products and quotients are often in range."""
    rng = np.random.default_rng(dtype.itemsize)
    part = part_type(dtype)
    lowest, overflow = exponent_range(part)
    digits = precision(part)

    def numbers(exponents):
        gaps = rng.choice([0, 0, 1, 2, digits // 2, digits, overflow], (2, count))
        gaps[rng.integers(2, size=count), np.arange(count)] = 0
        exponents = np.clip(exponents, lowest, overflow - 2) + rng.integers(2, size=count)
        return complex_of(*with_exponents(part, exponents - gaps, rng, digits))

    anywhere = rng.integers(lowest, overflow, (2, count))
    # Where the complex128 division changes its scale, and the ends of the range.
    edges = rng.choice([lowest, lowest + digits, -402, -401, -400, 399, 400, overflow], (2, count))
    first, normal = anywhere[0], lowest + digits
    exponents = [anywhere, edges, (first, overflow - 2 - first), (first, normal - first)]
    exponents += [(first, first), (first, first - overflow + 1), (first, first - normal)]
    groups = [[numbers(one), numbers(other)] for one, other in exponents]
    # Nearly parallel and nearly conjugate operands, where one part of the result cancels.
    z = numbers(rng.integers(-20, 20, count))
    groups += [[z, z * part.type(1.1)], [z, np.conj(z) * part.type(1.1)]]
    return _joined(groups)
