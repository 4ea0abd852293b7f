"""Complex multiply and divide follow their recipes, and have the properties promised for them."""

import math

import numpy as np
import pytest

import oracle
import samebits as sb
from complex_error import worst_complex_error
from elementwise_inputs import all_tuples, finite_complex_pairs, hard_operands, mixed, specials
from inputs import COMPLEX, largest, least, precision
from oracle import assert_same_bits
from oracle.conversion import complex_of, part_type

NAN, INF = math.nan, math.inf

pytestmark = pytest.mark.parametrize("dtype", COMPLEX, ids=str)
each_recipe = pytest.mark.parametrize("op", ["multiply", "divide"])


def numbers(dtype, *pairs):
    return np.array([complex(*pair) for pair in pairs], dtype)


@each_recipe
def test_the_recipes_over_the_whole_range(assert_matches_oracle, op, dtype):
    assert_matches_oracle(op, *finite_complex_pairs(dtype, 1000))


@each_recipe
def test_the_recipes_at_the_ends_of_the_range(assert_matches_oracle, op, dtype):
    part = part_type(dtype)
    big, tiny = largest(part), least(part)
    values = [0, -0.0, tiny, -math.sqrt(tiny), 0.7, -math.sqrt(big) * 1.1, big / 2, -big, INF]
    a, b, c, d = all_tuples(np.array(values, part), 4)
    assert_matches_oracle(op, complex_of(a, b), complex_of(c, d))


@each_recipe
def test_one_rare_operand_among_ordinary_ones(assert_matches_oracle, op, dtype):
    rare = specials(dtype)[::13]
    rng = np.random.default_rng(0)
    z, w = complex_of(*rng.standard_normal((2, 2, len(rare), 37)).astype(part_type(dtype)))
    assert_matches_oracle(op, z, w)
    z[:, 5] = rare
    assert_matches_oracle(op, z, w)
    assert_matches_oracle(op, w, z)


@pytest.mark.parametrize(
    ("op", "z", "w", "expected"),
    [
        ("multiply", (1, 2), (3, 4), (-5, 10)),
        ("multiply", (INF, 0), (1, 0), (INF, NAN)),
        ("multiply", (INF, INF), (1, 0), (NAN, NAN)),
        ("multiply", (1, -NAN), (0, 0), (NAN, NAN)),
        ("divide", (-5, 10), (3, 4), (1, 2)),
        ("divide", (1, 0), (0, 0), (INF, NAN)),
        ("divide", (1, -1), (0, 0), (INF, -INF)),
        ("divide", (1, -1), (-0.0, -0.0), (INF, -INF)),
        ("divide", (0, 0), (0, 0), (NAN, NAN)),
        ("divide", (1, 1), (INF, 0), (0, 0)),
        ("divide", (1, 1), (-INF, 0), (-0.0, -0.0)),
        ("divide", (INF, 0), (1, 0), (INF, NAN)),
        ("divide", (INF, 0), (INF, 0), (NAN, NAN)),
        ("divide", (1, 1), (INF, NAN), (NAN, NAN)),
        ("divide", (-NAN, 1), (1, 1), (NAN, NAN)),
        ("divide", (-NAN, 1), (0, 0), (NAN, INF)),
    ],
    ids=str,
)
def test_known_answers(device, op, z, w, expected, dtype):
    got = getattr(sb, op)(numbers(dtype, z, z), numbers(dtype, w, w), device=device)
    assert_same_bits(got, numbers(dtype, expected, expected))


@each_recipe
def test_the_error_is_within_four_ulp(device, op, dtype):
    z, w = finite_complex_pairs(dtype, 200)
    worst, count = worst_complex_error(op, z, w, getattr(sb, op)(z, w, device=device))
    assert count > len(z) // 2
    assert worst <= 4


def test_nothing_overflows_or_vanishes_on_the_way(device, dtype):
    part = part_type(dtype)
    big, tiny = largest(part), least(part)
    # The square of this real part overflows, but neither part of the number's square does.
    root = 2.0 ** (math.frexp(big)[1] // 2)
    z = numbers(dtype, (root, root * 0.375))
    want = numbers(dtype, (root * (root * 0.859375), root * (root * 0.75)))
    assert_same_bits(sb.multiply(z, z, device=device), want)
    z = numbers(dtype, (big, big), (big, -big / 2), (tiny, tiny), (3 * tiny, -tiny))
    assert sb.divide(z, z, device=device).tolist() == [1] * 4


def test_multiplication_commutes(device, dtype):
    for z, w in (finite_complex_pairs(dtype, 1000), hard_operands(dtype, 2)):
        assert_same_bits(sb.multiply(z, w, device=device), sb.multiply(w, z, device=device))


def test_a_number_times_its_conjugate_is_real(device, dtype):
    z = np.concatenate([*finite_complex_pairs(dtype, 1000), specials(dtype)])
    z = z[np.isfinite(z)]
    product = sb.multiply(z, np.conj(z), device=device)
    assert (product.imag == 0).all()
    assert (product.real >= 0).all()


@each_recipe
def test_a_real_operand_takes_no_shortcut(device, op, dtype):
    z, x = specials(dtype), mixed(part_type(dtype), len(specials(dtype)))
    for real in (x, 3.0):
        whole = oracle.astype(real, dtype)
        assert_same_bits(getattr(sb, op)(z, real, device=device), getattr(oracle, op)(z, whole))
        assert_same_bits(getattr(sb, op)(real, z, device=device), getattr(oracle, op)(whole, z))


def test_abs_is_the_norm_of_the_parts(assert_matches_oracle, dtype):
    assert_matches_oracle("abs", np.concatenate(finite_complex_pairs(dtype, 500)))


def test_abs_at_a_tie(assert_matches_oracle, dtype):
    part = part_type(dtype)
    digits = precision(part)
    # 5k is odd and one bit too long, so it is a tie. A neighbour of 3k then lands close by.
    k = 2 * np.random.default_rng(0).integers(2**digits // 10 + 1, 2**digits // 8, 100) + 1
    # The root of n^2 + m^2 is just short of n + 1/2 if n = m^2.
    m = math.isqrt(2**digits - 1) - np.arange(100)
    real = np.concatenate([3 * k, 3 * k + 1, m * m, m * m - 1]).astype(part)
    imag = np.concatenate([4 * k, 4 * k, m, m]).astype(part)
    for scale in (1, least(part), 2.0 ** (math.frexp(largest(part))[1] - digits - 1)):
        assert_matches_oracle("abs", complex_of(real * scale, -imag * scale))


def test_a_nan_outweighs_an_infinity_in_abs(device, dtype):
    z = numbers(dtype, (INF, NAN), (-NAN, -INF), (-INF, 1), (-0.0, -0.0))
    assert_same_bits(sb.abs(z, device=device), np.array([NAN, NAN, INF, 0], part_type(dtype)))
