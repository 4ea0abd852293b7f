"""Seeded inputs that separate right from nearly right. Ordinary random numbers rarely do."""

import functools

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

from oracle import bits_of, from_bits, is_float

FLOATS = [np.dtype(one) for one in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
INTEGERS = [np.dtype(f"{sign}int{width}") for sign in ("", "u") for width in (8, 16, 32, 64)]
REALS = [np.dtype(bool), *INTEGERS, *FLOATS]
COMPLEX = [np.dtype(np.complex64), np.dtype(np.complex128)]
TYPES = [*REALS, *COMPLEX]
FLOAT16, BFLOAT16, FLOAT32, FLOAT64 = FLOATS
# For tests about positions rather than values: each width once, and each kind of number.
WIDTHS = [np.dtype(one) for one in (np.int8, np.float16, np.float32, np.uint64)]

# Vectors, unrolled blocks and work-groups all end at powers of two.
SHORT_LENGTHS = sorted({2**power + step for power in range(14) for step in (-1, 0, 1)} - {0})
LONG_LENGTHS = [65_537, 131_071, 300_000]
THREADS = [1, 2, 3, 8]

# A row from a public forum report: PyTorch's CPU and GPU gave different modes for it.
FORUM_ROW = np.array(
    [
        *(-0.6572, -0.0377, 0.2676, -0.2568, -1.6279, -0.3259, -0.1349, -0.6699, 1.0273, 0.0203),
        *(-0.7080, 0.9360, 0.8535, 0.0132, 1.2920, -0.4414, -0.5073, -0.5352, 0.2313, 0.1196),
        *(-0.7681, -0.9087, -0.4175, -0.0583, -1.1299, 1.5000, 0.0756, 0.4622, -0.5273, 1.7432),
        *(-0.8896, 1.7295, -0.7310, -0.7080, -0.0253, 0.7202, 2.2656, 1.2324, 1.0000, 0.8584),
        *(-3.2207, 0.0425, -1.3242, -0.0217, 0.2297, -0.3833, -0.0539, 1.2920, -0.6719, 0.3425),
        *(1.4785, 0.6108, 0.5913, -1.3027, -1.0791),
    ],
    np.float32,
).reshape(1, 1, 1, 55)


def precision(dtype):
    return int(ml_dtypes.finfo(dtype).nmant) + 1


def largest(dtype):
    return float(ml_dtypes.finfo(dtype).max)


def least(dtype):
    return float(ml_dtypes.finfo(dtype).smallest_subnormal)


def _both_signs(magnitudes, dtype):
    sign = 1 << (8 * dtype.itemsize - 1)
    return from_bits([*magnitudes, *(sign | one for one in magnitudes)], dtype)


def _landmarks(dtype):
    """The bits of the smallest normal number, of 1 and of infinity."""
    values = np.array([ml_dtypes.finfo(dtype).smallest_normal, 1, np.inf], dtype)
    return bits_of(values).tolist()


def nans(dtype):
    """Quiet and signalling NaNs of both signs, with the smallest and largest payloads."""
    normal, _, infinity = _landmarks(dtype)
    payloads = 1, normal // 2 - 1, normal // 2, normal // 2 + 1, normal - 1
    return _both_signs([infinity | payload for payload in payloads], dtype)


def limits(dtype):
    """The lowest and the highest number of a type."""
    if dtype.kind == "b":
        return np.array([False, True])
    if is_float(dtype):
        return np.array([-np.inf, np.inf], dtype)
    return np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)


@functools.cache
def palettes(dtype):
    """Small sets of awkward values. One set of them all would let NaN win every row."""
    if dtype.kind == "b":
        return [np.array(one) for one in ([False], [True], [False, True])]
    ends = limits(dtype)
    if is_float(dtype):
        normal, one, infinity = _landmarks(dtype)
        finite = _both_signs([0, 1, normal - 1, normal, one, one + 1, infinity - 1], dtype)
        sets = [
            np.concatenate([finite, ends, nans(dtype)]),
            np.concatenate([finite, ends]),
            finite,
            finite[len(finite) // 2 :],
            _both_signs([0], dtype),
            _both_signs([0, 1, 2], dtype),
            from_bits([one, one + 1, one + 2], dtype),
            nans(dtype),
        ]
    else:
        # Around the sign bit and the half-word, where a signed or a narrow comparison goes wrong.
        width = 8 * dtype.itemsize
        sign, half, ones = 1 << (width - 1), 1 << (width // 2), (1 << width) - 1
        patterns = [
            [0, 1, half - 1, half, sign - 2, sign - 1, sign, sign + 1, ones - 1, ones],
            [sign - 3, sign - 2, sign - 1],
            [sign, sign + 1, ones],
            [half // 2 - 1, half // 2, half - 1, half],
        ]
        sets = [from_bits(one, dtype) for one in patterns]
    return [*sets, ends[:1], ends[1:]]


def random_bits(dtype, shape, rng):
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    return rng.integers(0, 256**dtype.itemsize, shape, f"u{dtype.itemsize}").view(dtype)


def ordinary(dtype, shape, rng):
    """Whole numbers from 10 to 99, which every type but bool holds exactly."""
    return rng.integers(10, 100, shape).astype(dtype)


def awkward_rows(dtype, length, count=None, seed=0):
    """Rows that take turns: drawn from each palette, with three awkward values, of random bits.

    By default there is one row of each kind.
    """
    rng = np.random.default_rng([seed, length])
    sets = palettes(dtype)
    kinds = len(sets) + 3
    rows = random_bits(dtype, (kinds if count is None else count, length), rng)
    for kind, values in enumerate(sets):
        rows[kind::kinds] = rng.choice(values, rows[kind::kinds].shape)
    # A palette puts a winner near each end of a long row. Here they can be anywhere.
    for kind, values in enumerate(sets[:2], len(sets)):
        sparse = rows[kind::kinds]
        sparse[...] = ordinary(dtype, sparse.shape, rng)
        places = rng.integers(0, length, (len(sparse), 3))
        np.put_along_axis(sparse, places, rng.choice(values, places.shape), axis=1)
    return rows


def awkward(dtype, shape, axis=-1, seed=0):
    """A C-ordered array whose lines along `axis` are awkward rows."""
    others = list(shape)
    length = others.pop(axis)
    rows = awkward_rows(dtype, length, int(np.prod(others)), seed)
    return np.ascontiguousarray(np.moveaxis(rows.reshape(*others, length), -1, axis))


def mode_rows(dtype, length, seed=0):
    """A row for each distribution that a fast mode may treat in its own way."""
    rng = np.random.default_rng([seed, length])

    def drawn_from(count):
        return rng.choice(random_bits(dtype, count, rng), length)

    def from_codes(codes):
        # Consecutive bit patterns are distinct for as long as the type has any left.
        if dtype.kind == "b":
            return codes % 2 == 1
        return codes.astype(f"u{dtype.itemsize}").view(dtype)

    ramp = np.arange(length)
    one_pair = rng.permutation(length)
    one_pair[-1] = one_pair[0]
    return np.stack(
        [
            drawn_from(1),
            drawn_from(3),
            drawn_from(40),
            drawn_from(length // 3 + 1),
            rng.integers(-20, 20, length).astype(dtype),
            from_codes(ramp // 3),
            from_codes(ramp[::-1] // 2),
            from_codes(rng.permutation(length)),
            from_codes(one_pair),
            from_codes(rng.permutation(length) % 4),
            # Few values at first and many later: a sample of the start misleads.
            np.where(ramp < length // 2, drawn_from(2), random_bits(dtype, length, rng)),
        ]
    )


def edges(length, smallest_block=1):
    """Positions on either side of where a first or a last block of any size ends."""
    cuts = {0, length}
    for block in (2**power for power in range(length.bit_length())):
        if block >= smallest_block:
            cuts |= {block, length - block, length // block * block}
    return sorted({at for cut in cuts for at in (cut - 1, cut) if 0 <= at < length})


# Views of a 3-d array whose storage order is not their logical order.
LAYOUTS = {
    "transposed": lambda x: x.T,
    "permuted": lambda x: x.transpose(1, 2, 0),
    "column-major": np.asfortranarray,
    "cropped": lambda x: x[1:, 2:-1, 3:-2],
    "stepped": lambda x: x[::2, ::3, ::2],
    "reversed": lambda x: x[::-1, ::-1, ::-1],
    "reversed-rows": lambda x: x[..., ::-3],
    "broadcast-first": lambda x: np.broadcast_to(x[1:2], x.shape),
    "broadcast-last": lambda x: np.broadcast_to(x[..., :1], x.shape),
    "overlapping": lambda x: np.lib.stride_tricks.sliding_window_view(x[:, 2], 20, axis=1),
}
WRITABLE_LAYOUTS = [name for name in LAYOUTS if not name.startswith(("broadcast", "overlapping"))]


@st.composite
def small_cases(draw):
    """A small array of awkward values in any layout, and one of its axes."""
    values = draw(st.sampled_from(palettes(draw(st.sampled_from(REALS)))))
    shape = draw(st.lists(st.integers(1, 9), min_size=1, max_size=4))
    x = np.random.default_rng(draw(st.integers(0, 2**16))).choice(values, shape)
    steps = tuple(slice(None, None, draw(st.sampled_from([1, -1, 2]))) for _ in shape)
    x = x[steps].transpose(draw(st.permutations(range(x.ndim))))
    return x, draw(st.integers(-x.ndim, x.ndim - 1))
