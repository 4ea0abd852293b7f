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
from elementwise_inputs import MATHS, every_value, exponent_range
from inputs import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, FLOATS, largest, least, nans, precision
from maths_inputs import (
    AT_INFINITIES_AND_ZEROS,
    distances_from_a_tie,
    listed_hard_inputs,
    near_right_angles,
    near_ties,
    whole_range,
    with_subnormal_results,
)
from oracle import assert_same_bits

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
    if op in ("log", "log1p", "rsqrt"):
        ordinary = np.abs(ordinary + (op == "log"))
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


@each_function
def test_masked_arguments(device, op):
    order = np.random.default_rng(0).permutation(len(whole_range(FLOAT32)))[:2000]
    x, want = whole_range(FLOAT32)[order], whole_range_results(op, FLOAT32)[order]
    masked = np.arange(len(x)) % 100 > np.arange(len(x)) // 20
    for mask in np.array([-INF, -largest(FLOAT32), -1e9, -1e4, 0], FLOAT32):
        got = getattr(sb, op)(np.where(masked, mask, x), device=device)
        assert_same_bits(got, np.where(masked, getattr(oracle, op)(mask), want), f"mask {mask}")


@pytest.mark.parametrize("op", ["sin", "cos"])
@each_wide_type
def test_angles_of_any_size_next_to_a_zero_or_a_peak(assert_matches_oracle, op, dtype):
    assert_matches_oracle(op, near_right_angles(dtype))


def test_the_angles_include_the_worst_there_is():
    assert 6381956970095103 * 2.0**797 in near_right_angles(FLOAT64)
    assert 16367173 * 2.0**72 in near_right_angles(FLOAT32)


@pytest.mark.parametrize("op", ["exp", "expm1", "log1p", "sin", "tanh", "sigmoid", "erf"])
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
    distances = distances_from_a_tie(op, near_ties(op))
    assert (distances < 2.0**-14).mean() > 0.75
    # That is 97 bits, which is about as far as a pair of doubles can be trusted.
    assert (distances < 2.0**-44).sum() >= 3


@each_function
def test_the_hardest_arguments(device, op):
    for (function, _), x in listed_hard_inputs().items():
        if function == op:
            assert_right_wherever_they_lie(op, x, device)


def test_every_function_has_hardest_float32_arguments():
    listed = listed_hard_inputs()
    assert {op for op, _ in listed} == set(MATHS)
    assert [op for op in MATHS if not len(listed.get((op, "float32"), []))] == []


def test_the_constants_are_what_their_script_prints():
    root = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, root / "scripts/generate_constants.py"])
    assert printed == (root / "src/ops/maths/constants.h").read_bytes()
