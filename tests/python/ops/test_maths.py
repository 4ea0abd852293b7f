"""The maths functions are correctly rounded: they give MPFR's bits on every device."""

import functools
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.special

import oracle
import samebits as sb
from elementwise_inputs import (
    BINARY_MATHS,
    MATHS,
    every_value,
    exponent_range,
    hard_operands,
    mixed,
    near,
    with_exponents,
)
from inputs import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, FLOATS, largest, least, nans, precision
from maths_inputs import (
    AT_INFINITIES_AND_ZEROS,
    FLAT,
    distances_from_a_tie,
    listed_hard_inputs,
    near_right_angles,
    near_ties,
    whole_range,
    with_subnormal_results,
)
from oracle import assert_same_bits
from samebits._elementwise import apply
from samebits._operations import within_domain

NAN, INF = math.nan, math.inf

each_function = pytest.mark.parametrize("op", MATHS)
each_wide_type = pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)


@functools.cache
def whole_range_results(op, dtype):
    return getattr(oracle, op)(whole_range(dtype))


def assert_right_wherever_they_lie(op, x, device):
    """Side by side, each among ordinary numbers in every lane in turn, and each as a tail."""
    function = functools.partial(getattr(sb, op), device=device)
    want = getattr(oracle, op)(x)
    assert_same_bits(function(x), want, "side by side")
    ordinary = np.array(0.7, x.dtype)
    spread = np.full((len(x), 17), ordinary)
    expected = np.full(spread.shape, getattr(oracle, op)(ordinary))
    spread[:, -1], expected[:, -1] = x, want
    assert_same_bits(function(spread), expected, "among others")
    for at in range(0, len(x), len(x) // 16 + 1):
        assert_same_bits(function(spread[at]), expected[at], "in the tail")


@each_function
@pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16], ids=str)
def test_every_16_bit_argument(assert_matches_oracle, op, dtype):
    assert_matches_oracle(op, every_value(dtype))


@pytest.mark.parametrize(("op", "expected"), AT_INFINITIES_AND_ZEROS)
def test_zeros_infinities_and_nans(device, op, expected):
    for dtype in FLOATS:
        x = np.concatenate([np.array([-INF, -0.0, 0, INF], dtype), nans(dtype)])
        want = np.array([*expected, *[NAN] * len(nans(dtype))], dtype)
        assert_same_bits(getattr(sb, op)(x, device=device), want)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_exact_results_and_the_ends_of_the_domains(device, dtype):
    big, tiny = largest(dtype), least(dtype)
    lowest, overflow = exponent_range(dtype)
    halves = np.arange(-(-lowest // 2), overflow // 2)
    for op, x, expected in [
        ("exp", [-big, big, tiny], [0, INF, 1]),
        ("expm1", [-big, big, -tiny], [-1, INF, -tiny]),
        ("log", [1, -tiny], [0, NAN]),
        ("log1p", [-1, -1 - 2.0 ** (1 - precision(dtype)), -tiny], [-INF, NAN, -tiny]),
        ("tanh", [-big, big], [-1, 1]),
        ("sigmoid", [-big, big], [0, 1]),
        ("erf", [-big, big], [-1, 1]),
        ("rsqrt", [-tiny, *np.ldexp(1.0, 2 * halves)], [NAN, *np.ldexp(1.0, -halves)]),
        (
            "exp2",
            [lowest - 1, lowest, overflow - 1, overflow],
            [0, tiny, 2.0 ** (overflow - 1), INF],
        ),
        ("log2", [tiny, 1, 8], [lowest, 0, 3]),
        ("log10", [1, 10, 100], [0, 1, 2]),
        ("acos", [1, 2, -2], [0, NAN, NAN]),
        ("acosh", [1, 0.5, -big], [0, NAN, NAN]),
        ("atanh", [-1, 1, 2, tiny], [-INF, INF, NAN, tiny]),
        ("sinh", [-big, big, -tiny], [-INF, INF, -tiny]),
    ]:
        got = getattr(sb, op)(np.array(x, dtype), device=device)
        assert_same_bits(got, np.array(expected, dtype), op)


@pytest.mark.parametrize(
    ("op", "x", "expected"),
    [
        ("exp", 1.0, math.e),
        ("exp", -745.13, 5e-324),
        ("exp", -745.14, 0.0),
        ("exp", 2.0**-53, 1 + 2.0**-52),
        ("log", 2.0, 0.6931471805599453),
        ("sin", 1e22, -0.8522008497671888),
        ("cos", 6381956970095103 * 2.0**797, -4.687165924254628e-19),
        ("sigmoid", 3 * 2.0**-52, 0.5 + 2.0**-53),
    ],
)
def test_known_answers(device, op, x, expected):
    assert_same_bits(getattr(sb, op)(x, device=device), np.array(expected))


@each_function
@each_wide_type
def test_the_whole_range_in_groups_and_shuffled(device, op, dtype):
    x, want = whole_range(dtype), whole_range_results(op, dtype)
    assert_same_bits(getattr(sb, op)(x, device=device), want)
    order = np.random.default_rng(0).permutation(len(x))[:4001]
    shuffled = x[order]
    # A second look at a hard argument must not find the first result in its place.
    assert_same_bits(getattr(sb, op)(shuffled, out=shuffled, device=device), want[order])


@functools.cache
def large_sample(op):
    rng = np.random.default_rng(1)
    half = 2**17
    any_bits = rng.integers(0, 2**32, half, np.uint32).view(FLOAT32)
    ordinary = rng.standard_normal(half) * np.repeat([0.01, 1, 4, 40], half // 4)
    ordinary = within_domain(op, ordinary + (op in ("log", "log2", "log10")))
    x = np.concatenate([any_bits, ordinary.astype(FLOAT32)])
    in_float64 = {
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
        "erf": scipy.special.erf,
        "rsqrt": lambda x: 1 / np.sqrt(x),
    }
    with np.errstate(all="ignore"):
        y = (in_float64.get(op) or getattr(np, op))(x.astype(FLOAT64))
        want, other = ((y * (1 + margin)).astype(FLOAT32) for margin in (2.0**-44, -(2.0**-44)))
    close = (want != other) & ~np.isnan(y)
    want[close] = getattr(oracle, op)(x[close])
    want[np.isnan(y)] = NAN
    return x, want


@each_function
def test_a_large_float32_sample(device, op):
    x, want = large_sample(op)
    assert_same_bits(getattr(sb, op)(x, device=device), want)


@pytest.mark.parametrize("op", ["sin", "cos", "tan"])
def test_long_stretches_of_large_and_small_angles_in_place(device, op):
    draw = np.random.default_rng(0)
    angles = (draw.normal(size=(3, 300)) * [[1e6], [1], [3e3]]).astype(FLOAT32)
    x, want = (np.tile(a, 120).ravel() for a in (angles, getattr(oracle, op)(angles)))
    there = sb.to_device(x, device)
    getattr(sb, op)(there, out=there, device=device)
    assert_same_bits(there.numpy(), want)


@each_function
def test_masked_arguments(device, op):
    order = np.random.default_rng(0).permutation(len(whole_range(FLOAT32)))[:2000]
    x, want = whole_range(FLOAT32)[order], whole_range_results(op, FLOAT32)[order]
    masked = np.arange(len(x)) % 100 > np.arange(len(x)) // 20
    for mask in np.array([-INF, -largest(FLOAT32), -1e9, -1e4, 0], FLOAT32):
        got = getattr(sb, op)(np.where(masked, mask, x), device=device)
        assert_same_bits(got, np.where(masked, getattr(oracle, op)(mask), want), f"mask {mask}")


@pytest.mark.parametrize("op", ["sin", "cos", "tan"])
@each_wide_type
def test_angles_of_any_size_next_to_a_zero_or_a_peak(assert_matches_oracle, op, dtype):
    assert_matches_oracle(op, near_right_angles(dtype))


def test_the_angles_include_the_worst_there_is():
    assert 6381956970095103 * 2.0**797 in near_right_angles(FLOAT64)
    assert 16367173 * 2.0**72 in near_right_angles(FLOAT32)


@pytest.mark.parametrize("op", ["exp", "expm1", "log1p", "sin", "tanh", "sigmoid", "erf", "exp2"])
@each_wide_type
def test_subnormal_results(assert_matches_oracle, op, dtype):
    assert_matches_oracle(op, with_subnormal_results(op, dtype))


@pytest.mark.parametrize(("op", "centre"), [("log1p", 2.0**-6), ("log", 1 + 2.0**-6)])
def test_where_a_logarithms_table_entry_cancels_most(assert_matches_oracle, op, centre):
    first = np.float32(centre).view(np.uint32) + (2**17 if op == "log1p" else 0)
    assert_matches_oracle(op, np.arange(first, first + 2048, dtype=np.uint32).view(FLOAT32))


@each_function
def test_float64_results_next_to_a_tie(device, op):
    assert_right_wherever_they_lie(op, near_ties(op), device)


@each_function
def test_those_results_are_as_near_a_tie_as_intended(op):
    assert (distances_from_a_tie(op, near_ties(op)) < 2.0**-14).mean() > 0.75


@pytest.mark.parametrize("op", [*FLAT, "log", "rsqrt"])
def test_special_forms_come_as_near_a_tie_as_a_double_double_can_tell(op):
    # That is 97 bits of the result.
    assert (distances_from_a_tie(op, near_ties(op)) < 2.0**-44).sum() >= 3


@each_function
def test_the_hardest_arguments(device, op):
    for (function, _), x in listed_hard_inputs().items():
        if function == op:
            assert_right_wherever_they_lie(op, x, device)


def test_every_function_has_hardest_float32_arguments():
    listed = listed_hard_inputs()
    assert {op for op, _ in listed} == set(MATHS)
    assert [op for op in MATHS if not len(listed.get((op, "float32"), []))] == []


@pytest.mark.parametrize("op", BINARY_MATHS)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_two_arguments(device, op, dtype):
    x, y = (one.copy() for one in hard_operands(dtype, 2))
    want = getattr(oracle, op)(x, y)
    assert_same_bits(apply(op, (x, y), None, device), want)
    # A second look at a hard pair must not find the first result in either place.
    for place in range(2):
        operands = x.copy(), y.copy()
        assert_same_bits(apply(op, operands, operands[place], device), want)


@pytest.mark.parametrize("op", [*MATHS, *BINARY_MATHS])
def test_vector_units_agree_with_the_plain_routes_in_float64(op):
    """A first try that is off by a thousandth of an ulp shows only in a large sample."""
    rng = np.random.default_rng(2)
    drawn = rng.standard_normal((2, 2**16)) * np.repeat([0.01, 0.3, 1, 5], 2**14)
    drawn[1, ::3] = np.round(drawn[1, ::3])
    operands = tuple(drawn) if op in BINARY_MATHS else (within_domain(op, drawn[0]),)
    want = apply(op, operands, None, "cpu:portable")
    for device in {"cpu:avx2", "cpu:avx512", "cpu:neon"} & set(map(str, sb.devices())):
        assert_same_bits(apply(op, operands, None, device), want, device)


@pytest.mark.parametrize("op", BINARY_MATHS)
def test_two_arguments_broadcast_and_promote(device, op):
    column, row = mixed(FLOAT16, (9, 1)), mixed(FLOAT64, 35)
    for operands in [(column, row), (row, column), (column, 0.1), (3, row)]:
        assert_same_bits(apply(op, operands, None, device), getattr(oracle, op)(*operands))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_hypotenuse_that_is_a_tie_goes_to_even(device, dtype):
    digits = precision(dtype)
    # Whole right triangles whose legs fit the type, and whose odd hypotenuse is one bit too long.
    # One that is 1 modulo 4 goes down, and one that is 3 goes up.
    sides = [
        (a * k, b * k, c * k)
        for a, b, c in [(3, 4, 5), (5, 12, 13), (20, 21, 29)]
        for k in range(2**digits // c + 1 | 1, 2**digits // c + 40, 2)
        if b * k < 2**digits
    ]
    assert {c % 4 for _, _, c in sides} == {1, 3}
    evens = [(a, b, c - 1 if c % 4 == 1 else c + 1) for a, b, c in sides]
    x, y, want = np.array(evens, FLOAT64).astype(dtype).T
    assert_same_bits(apply("hypot", (x, -y), None, device), want)


@functools.cache
def moderate_pairs(op, dtype):
    """Their results lie anywhere in the range, where those of any two numbers mostly leave it."""
    rng = np.random.default_rng(dtype.itemsize)
    lowest, overflow = exponent_range(dtype)
    anywhere = with_exponents(dtype, rng.integers(lowest, overflow, 1500), rng)
    by_one = near(1 + with_exponents(FLOAT64, rng.integers(-precision(dtype), 1, 1500), rng), dtype)
    x = np.concatenate([anywhere, by_one])
    with np.errstate(all="ignore"):
        sizes = rng.uniform(lowest - 2, overflow + 2, len(x))
        wide = x.astype(FLOAT64)
        y = sizes / np.log2(np.abs(wide)) if op == "pow" else wide * rng.normal(0, 2, len(x))
        y[::2] = np.round(y[::2])
        y = y.astype(dtype)
    return x, y, getattr(oracle, op)(x, y)


@pytest.mark.parametrize("op", BINARY_MATHS)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_two_arguments_with_results_in_range(device, op, dtype):
    x, y, want = moderate_pairs(op, dtype)
    assert_same_bits(getattr(sb, op)(x, y, device=device), want)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_powers_and_angles_that_are_ties(device, dtype):
    digits, lowest = precision(dtype), exponent_range(dtype)[0]
    # The odd powers of these are one bit too long, and their roots are exact.
    bases = {n: np.arange(40) * 2 + (math.ceil(2 ** (digits / n)) | 1) for n in (2, 3, 5)}
    pairs = [(b, n) for n in bases for b in bases[n]] + [(b * b, 1.5) for b in bases[3]]
    pairs += [(2, lowest - 1), (0.25, (1 - lowest) / 2), (-2, 3)]
    with np.errstate(over="ignore"):
        x, y = np.array(pairs, FLOAT64).astype(dtype).T
    assert_same_bits(sb.pow(x, y, device=device), oracle.pow(x, y))
    y, x = np.arange(1, 40).astype(dtype) * np.array(least(dtype), dtype), np.array(2, dtype)
    assert_same_bits(sb.atan2(y, x, device=device), oracle.atan2(y, x))


def test_the_constants_are_what_their_script_prints():
    root = Path(__file__).parents[3]
    for name in ("constants.h", "tables.hpp"):
        script = root / "scripts/generate_constants.py"
        printed = subprocess.check_output([sys.executable, script, name])
        assert printed == (root / "src/ops/maths" / name).read_bytes()
