"""The oracle against answers worked out by hand, and its rounding against MPFR."""

import hashlib
import math
import random
from fractions import Fraction

import gmpy2
import ml_dtypes
import numpy as np
import pytest

import oracle
from inputs import FLOATS, FORUM_ROW, REALS, awkward_rows, nans, random_bits
from oracle import assert_same_bits, bits_of, from_bits

NAN, INF = math.nan, math.inf
# Precision, and MPFR's exponents for the smallest subnormal and for the largest number.
MPFR_FORMATS = {
    "float16": (11, -23, 16),
    "bfloat16": (8, -132, 128),
    "float32": (24, -148, 128),
    "float64": (53, -1073, 1024),
}


def f32(values):
    return np.array(values, np.float32)


def c64(values):
    return np.array(values, np.complex64)


def mpfr_context(dtype):
    precision, emin, emax = MPFR_FORMATS[dtype.name]
    return gmpy2.context(precision=precision, emin=emin, emax=emax, subnormalize=True)


def mpfr_round(value, dtype):
    with mpfr_context(dtype):
        return float(gmpy2.mpfr(gmpy2.mpq(value)))


def mpfr_sqrt(value, dtype):
    # Wide enough for the first rounding to be far below any distance to a tie used here.
    wide = gmpy2.context(precision=12_000)
    root = wide.sqrt(gmpy2.mpfr(gmpy2.mpq(value), 12_000))
    return mpfr_round(gmpy2.mpq(root), dtype)


def hard_ratios(dtype):
    """Representable values, ties and their near neighbours, from below zero to beyond overflow."""
    precision, emin, emax = MPFR_FORMATS[dtype.name]
    rng = random.Random(precision)
    top = emax - precision
    for ulp in [emin - 1, emin, 0, top, top + 1, *(rng.randint(emin, top) for _ in range(12))]:
        ends = 2 ** (precision - 1) - 1, 2**precision - 2, 2**precision - 1
        for steps in (0, 1, 2, *ends, rng.getrandbits(precision)):
            for part in (0, Fraction(1, 2), Fraction(1, 3), Fraction(5, 7)):
                for nudge in (0, Fraction(1, 10**40), Fraction(-1, 10**40)):
                    yield (steps + part + nudge) * Fraction(2) ** ulp


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_rounding_agrees_with_mpfr(dtype):
    for magnitude in hard_ratios(dtype):
        for value in (magnitude, -magnitude):
            got = oracle.round_once(*value.as_integer_ratio(), dtype)
            assert got.hex() == mpfr_round(value, dtype).hex(), value


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_square_roots_agree_with_mpfr(dtype):
    for ratio in hard_ratios(dtype):
        for value in (abs(ratio), ratio**2):
            got = oracle.round_sqrt_once(*value.as_integer_ratio(), dtype)
            assert got.hex() == mpfr_sqrt(value, dtype).hex(), value


@pytest.mark.parametrize("target", FLOATS, ids=str)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_sums_agree_with_fractions_and_mpfr(dtype, target):
    rng = np.random.default_rng(1)
    wild = random_bits(dtype, (4, 9), rng)
    bits_of(wild)[...] &= ~bits_of(np.array(2, dtype))  # a clear top exponent bit means finite
    for row in [*wild, *(rng.standard_normal((4, 9)) * 300).astype(dtype)]:
        terms = [Fraction(float(one)) for one in row]
        mean = sum(terms) / 9
        variance = sum((one - mean) ** 2 for one in terms) / Fraction(15, 2)
        prefixes = [mpfr_round(sum(terms[: end + 1]), target) for end in range(9)]
        dot = sum(a * b for a, b in zip(terms, reversed(terms), strict=True))
        norm = mpfr_sqrt(sum(one**2 for one in terms), target)
        for got, want in [
            (oracle.sum(row, dtype=target), prefixes[-1]),
            (oracle.cumsum(row, dtype=target), prefixes),
            (oracle.mean(row, dtype=target), mpfr_round(mean, target)),
            (oracle.var(row, dtype=target, correction=1.5), mpfr_round(variance, target)),
            (oracle.std(row, dtype=target, correction=1.5), mpfr_sqrt(variance, target)),
            (oracle.norm(row, dtype=target), norm),
        ]:
            assert_same_bits(got, np.array(want, target))
        assert_same_bits(oracle.vecdot(row, row[::-1]), np.array(mpfr_round(dot, dtype), dtype))


@pytest.mark.parametrize(
    ("row", "highest", "lowest"),
    [
        ([0, 0, 2, 2, 0, 2, 0, 0], (2, 5), (0, 7)),
        ([-INF] * 3, (0, 2), (0, 2)),
        ([INF, NAN, -INF, -NAN, 1], (1, 3), (1, 3)),
        ([-0.0, 0.0, -0.0], (0, 2), (0, 2)),
        ([0, 3e-41, -1e-45], (1, 1), (2, 2)),
    ],
)
def test_first_and_last_extremes(row, highest, lowest):
    assert oracle.argmax_first_last(f32(row)) == highest
    assert oracle.argmin_first_last(f32(row)) == lowest


def test_integers_are_not_compared_as_floats():
    assert oracle.argmax(np.array([2**64 - 2, 2**64 - 1], np.uint64)) == 1
    assert oracle.mode(np.array([2**62, 2**62 + 1, 2**62 + 1])).values == 2**62 + 1


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_selection_keeps_the_bits_of_a_nan(dtype):
    x = nans(dtype)
    assert_same_bits(oracle.max(x, keepdims=True), x[:1])
    assert_same_bits(oracle.mode(x, keepdims=True).values, x[-1:])


def test_several_axes_count_in_c_order():
    x = f32([[-1, -0.0], [0.0, -1]])
    assert_same_bits(oracle.max(x, (1, 0)), f32(-0.0))
    assert_same_bits(oracle.max(x, ()), x)
    assert_same_bits(oracle.argmax(np.asfortranarray(x), keepdims=True), np.array([[1]]))


@pytest.mark.parametrize(
    ("row", "options", "index", "count"),
    [
        (FORUM_ROW.ravel(), {}, 33, 2),
        (FORUM_ROW.ravel(), {"ties": "largest", "index": "first"}, 14, 2),
        ([5, NAN, 5, 3], {}, 2, 2),
        ([NAN, INF, -NAN, INF], {}, 3, 2),
        ([NAN, INF, -NAN, INF], {"ties": "largest"}, 2, 2),
        ([0.0, -1, -0.0, -1, -0.0], {"index": "first"}, 0, 3),
    ],
)
def test_mode(row, options, index, count):
    want = f32(row[index]), np.array(index), np.array(count)
    assert_same_bits(oracle.mode(f32(row), return_counts=True, **options), want)


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_mode_agrees_with_counting_one_by_one(dtype):
    x = awkward_rows(dtype, 12, count=40)
    for row, index, count in zip(x.tolist(), *oracle.mode(x, return_counts=True)[1:], strict=True):
        keys = [(1, 0) if math.isnan(one) else (0, one) for one in row]
        best = min(range(12), key=lambda at, keys=keys: (-keys.count(keys[at]), keys[at], -at))
        assert (index, count) == (best, keys.count(keys[best]))


@pytest.mark.parametrize(
    ("op", "x", "options", "want"),
    [
        ("sum", f32([3e38, 3e38, -3e38]), {}, f32(3e38)),
        ("sum", f32([3e38, 3e38]), {}, f32(INF)),
        ("sum", f32([100, 1e-5, 1e-5]), {}, f32(100.000023)),
        ("sum", np.ones(3000, np.float16), {}, np.array(3000, np.float16)),
        ("sum", f32([INF, -INF]), {}, from_bits(0x7FC00000, np.float32)),
        ("sum", from_bits([0xFF800001], np.float32), {}, from_bits(0x7FC00000, np.float32)),
        ("sum", f32([3e38, 3e38, -INF]), {}, f32(-INF)),
        ("sum", f32([[-0.0, -0.0], [-0.0, 0.0], [1, -1]]), {"axis": 1}, f32([-0.0, 0, 0])),
        ("sum", f32([]), {}, f32(0)),
        ("sum", f32(7), {"axis": -1, "keepdims": True}, f32(7)),
        ("sum", f32([1, -0.0]), {"axis": ()}, f32([1, -0.0])),
        ("sum", f32([1, 2**-11, 2**-40]), {"dtype": "float16"}, np.array(1 + 2**-10, np.float16)),
        ("sum", np.array([2**63 - 1, 1]), {}, np.array(-(2**63))),
        ("sum", np.array([2**63 - 1, 1]), {"dtype": "float32"}, f32(2.0**63)),
        ("sum", np.array([200, 200], np.uint8), {}, np.array(400, np.uint64)),
        ("sum", np.array([True, True]), {}, np.array(2)),
        ("sum", c64([complex(NAN, 1), 2j]), {}, c64(complex(NAN, 3))),
        ("sum", c64([1, 2**-30]), {"dtype": "complex128"}, np.array(1 + 2**-30 + 0j)),
        ("mean", f32([3e38, 3e38]), {}, f32(3e38)),
        ("mean", f32([-1e-45, 0, 0]), {}, f32(-0.0)),
        ("mean", f32([]), {}, f32(NAN)),
        ("mean", c64([]), {}, c64(complex(NAN, NAN))),
        ("mean", np.array([2**63 - 1] * 2), {}, np.array(2.0**63)),
        ("var", f32([10000, 10001, 10002]), {}, f32(0.6666667)),
        ("var", f32([1, 3]), {"correction": 1.5}, f32(4)),
        ("var", f32([1, 3]), {"correction": 2}, f32(NAN)),
        ("var", f32([1, INF]), {}, f32(NAN)),
        ("var", f32([-0.0]), {}, f32(0)),
        ("var", np.zeros((0, 3), np.float32), {"axis": 1}, f32([])),
        ("var", c64([3 + 4j, -3 - 4j]), {}, f32(25)),
        ("std", f32([3e38, -3e38]), {}, f32(3e38)),
        ("std", np.array([2**62, 2**62 + 1]), {}, np.array(0.5)),
        ("norm", np.array([3, 4]) * 2.0**-1074, {}, np.array(5 * 2.0**-1074)),
        ("norm", c64([3 + 4j, 12]), {"dtype": "float64"}, np.array(13.0)),
        ("norm", f32([[-INF, 1], [INF, NAN], [-0.0, -0.0]]), {"axis": 1}, f32([INF, NAN, 0])),
        ("norm", f32([]), {}, f32(0)),
        ("cumsum", f32([-0.0, 3e38, 3e38, -3e38]), {}, f32([-0.0, 3e38, INF, 3e38])),
        ("cumsum", f32([1, INF, 1, -INF]), {}, f32([1, INF, INF, NAN])),
        (
            "cumsum",
            np.array([[1, 2], [127, 4]], np.int8),
            {"axis": 0},
            np.array([[1, 2], [128, 6]]),
        ),
        ("cumsum", f32([]), {}, f32([])),
    ],
)
def test_sums_by_hand(op, x, options, want):
    assert_same_bits(getattr(oracle, op)(x, **options), want)


@pytest.mark.parametrize(
    ("x", "y", "want"),
    [
        (f32([1e30, 1, 1e30]), f32([1e30, 2, -1e30]), f32(2)),
        (np.array([1e300, -1]), np.array([1e300, INF]), np.array(-INF)),
        (f32([0, 1]), f32([INF, 1]), f32(NAN)),
        (f32([[0, -2], [0, 2]]), f32([-1, 0]), f32([-0.0, 0])),
        (f32([]), f32([]), f32(0)),
        (c64([1 + 2j]), c64([3 + 4j]), c64(11 - 2j)),
        (np.array([2**32, 3]), np.array([2**32, -1]), np.array(-3)),
        (np.array([True, True]), np.array([True, True]), np.array(2)),
    ],
)
def test_vecdot_by_hand(x, y, want):
    assert_same_bits(oracle.vecdot(x, y), want)


def test_index_add_counts_the_old_value_as_a_term():
    x = f32([3e38, 0, -0.0])
    bits_of(x)[1] = 0xFF800001
    before = x.copy()
    assert_same_bits(oracle.index_add(x, [0, 2, 0], f32([3e38, -0.0, -3e38])), before)
    assert_same_bits(oracle.index_add(x, [2], f32([5]))[2:], f32([5]))
    assert_same_bits(x, before)


def test_index_add_keeps_the_destination_type():
    x, source = np.array([[100, 1], [2, 3]], np.int8), np.array([[20, 10], [4, 5]], np.int8)
    want = np.array([[-126, 1], [11, 3]], np.int8)
    assert_same_bits(oracle.index_add(x, [0, 0], source, axis=1), want)
    flags = np.array([True, False, False])
    got = oracle.index_add(flags, [0, 1, 2], np.array([True, True, False]))
    assert_same_bits(got, np.array([True, True, False]))


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda: oracle.argmax(c64([1]))),
        (ValueError, lambda: oracle.mode(f32([]))),
        (ValueError, lambda: oracle.sum(f32([[1]]), (0, -2))),
        (IndexError, lambda: oracle.sum(f32(1), 1)),
        (TypeError, lambda: oracle.sum(c64([1]), dtype="float32")),
        (TypeError, lambda: oracle.var(c64([1]), dtype="complex64")),
        (TypeError, lambda: oracle.vecdot(f32([1]), np.array([1.0]))),
        (ValueError, lambda: oracle.vecdot(f32([1]), f32([1, 2]))),
        (IndexError, lambda: oracle.index_add(f32([1]), [-1], f32([1]))),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call()


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.array(258), b"int64[]\n\2\1\0\0\0\0\0\0"),
        (np.array([[1, 2], [3, 4]], ">u2").T, b"uint16[2,2]\n\1\0\3\0\2\0\4\0"),
        (np.array([1], ml_dtypes.bfloat16), b"bfloat16[1]\n\x80\x3f"),
        (c64([2 - 2j]), b"complex64[1]\n\0\0\0\x40\0\0\0\xc0"),
        (np.zeros((2, 0), bool), b"bool[2,0]\n"),
    ],
)
def test_digest(x, message):
    assert oracle.digest(x) == hashlib.sha256(message).hexdigest()


@pytest.mark.parametrize(
    ("got", "want"),
    [
        (f32(0.0), f32(-0.0)),
        (f32([1, NAN]), f32([1, -NAN])),
        (c64([1j]), c64([2j])),
        (f32([0]), f32(0)),
        (np.array(0, np.int32), f32(0)),
        (np.float32(0), f32(0)),
        ((f32(0),), (f32(0), f32(0))),
        ((f32(0), f32(1)), (f32(0), f32(0))),
    ],
)
def test_the_comparison_of_bits_can_fail(got, want):
    with pytest.raises(AssertionError):
        assert_same_bits(got, want)
