"""mode gives the oracle's value, index and count everywhere."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
import samebits as sb
from inputs import (
    FLOATS,
    FORUM_ROW,
    LAYOUTS,
    LONG_LENGTHS,
    REALS,
    SHORT_LENGTHS,
    WIDTHS,
    awkward,
    awkward_rows,
    edges,
    mode_rows,
    nans,
    small_cases,
)
from oracle import assert_same_bits

RULES = [
    {"ties": "smallest", "index": "last"},
    {"ties": "largest", "index": "first"},
    {"ties": "smallest", "index": "first"},
    {"ties": "largest", "index": "last"},
]


@pytest.fixture(scope="session")
def assert_mode_matches(assert_matches_oracle):
    def check(x, rules=RULES, **arguments):
        for rule in rules:
            assert_matches_oracle("mode", x, return_counts=True, **rule, **arguments)

    return check


def test_the_forum_row(device):
    result = sb.mode(FORUM_ROW, device=device)
    assert result._fields == ("values", "indices")
    assert_same_bits(result, (np.float32([[[-0.7080]]]), np.array([[[33]]])))

    result = sb.mode(FORUM_ROW, ties="largest", index="first", return_counts=True, device=device)
    assert result._fields == ("values", "indices", "counts")
    assert_same_bits(result, (np.float32([[[1.2920]]]), np.array([[[14]]]), np.array([[[2]]])))


def test_the_forum_tensor(assert_mode_matches):
    x = np.random.default_rng(0).standard_normal((3, 2, 100, 100)).astype(np.float16)
    assert_mode_matches(x)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_all_nans_are_one_value(device, dtype):
    x = np.concatenate([nans(dtype), np.ones(len(nans(dtype)) - 1, dtype)])
    last = len(nans(dtype)) - 1
    want = x[last, ...], np.array(last), np.array(last + 1)
    assert_same_bits(sb.mode(x, return_counts=True, device=device), want)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_both_zeros_are_one_value(device, dtype):
    x = np.array([-0.0, -1, 0.0, -1, 0.0], dtype)
    assert_same_bits(sb.mode(x, device=device), (x[4, ...], np.array(4)))
    assert_same_bits(sb.mode(x, index="first", device=device), (x[0, ...], np.array(0)))


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("rows", [awkward_rows, mode_rows])
def test_lengths_around_every_boundary(assert_mode_matches, rows, dtype):
    # Three lengths surround each boundary, so the four rules take turns without falling into step.
    for length, rule in zip(SHORT_LENGTHS, itertools.cycle(RULES)):
        assert_mode_matches(rows(dtype, length), RULES if length < 300 else [rule])


@pytest.mark.parametrize(
    ("dtype", "length"), list(zip(WIDTHS, itertools.cycle(LONG_LENGTHS))), ids=str
)
def test_one_long_row(assert_mode_matches, dtype, length):
    rows = [*mode_rows(dtype, length), awkward_rows(dtype, length, count=1)[0]]
    for row, rule in zip(rows, itertools.cycle(RULES)):
        assert_mode_matches(row, [rule])


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_a_few_contenders_in_a_long_row(assert_mode_matches, dtype):
    rng = np.random.default_rng(0)
    x = (rng.permutation(2**18 + 77) * 4099).astype(dtype)
    # Each part of the range has a key that beats or equals those before it, and a near miss.
    counts = np.array([6, 5, 8, 7, 9, 8, 9, 9, 8, 9, 7, 8, 5, 6])
    keys = np.repeat(np.linspace(1, 2**18, len(counts), dtype=int) * 4099 + 1, counts)
    x[rng.choice(len(x), len(keys), replace=False)] = keys
    assert_mode_matches(x, RULES[:2])


@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_counts_outgrow_narrow_counters(device, dtype):
    for count in (256, 65_536):
        x = np.repeat(np.array([1, 2], dtype), [count - 1, count])
        want = np.array(2, dtype), np.array(len(x) - 1), np.array(count)
        assert_same_bits(sb.mode(x, return_counts=True, device=device), want)


@pytest.mark.parametrize("dtype", WIDTHS[1:], ids=str)
def test_the_only_pair_at_every_edge(device, dtype):
    rng = np.random.default_rng(0)
    for length in (7, 17, 33, 64, 129, 255, 1025, 4097):
        places = np.array(edges(length))
        first, last = places[:-1], places[1:]
        x = np.tile(oracle.from_bits(rng.permutation(length), dtype), (len(first), 1))
        rows = np.arange(len(x))
        x[rows, last] = x[rows, first]
        assert_same_bits(sb.mode(x, device=device), (x[rows, last], last), length)
        assert_same_bits(sb.mode(x, index="first", device=device).indices, first, length)


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1001, 3), 1), ((257, 10), 1), ((3, 1001), 0), ((130, 35), 0), ((3, 33, 70), 1)],
    ids=str,
)
def test_short_rows_and_leading_axes(assert_mode_matches, dtype, shape, axis):
    assert_mode_matches(awkward(dtype, shape, axis), RULES[:2], axis=axis)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_layouts(assert_mode_matches, dtype, layout):
    x = LAYOUTS[layout](awkward(dtype, (5, 11, 70)))
    for axis, rule in zip((-1, 0, 1, None), RULES, strict=True):
        assert_mode_matches(x, [rule], axis=axis, keepdims=axis == 1)


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("keepdims", [False, True])
def test_zero_dimensions(assert_mode_matches, axis, keepdims):
    assert_mode_matches(np.array(-0.0, np.float32), axis=axis, keepdims=keepdims)


@pytest.mark.parametrize(("shape", "axis"), [((0, 5), 1), ((5, 0), 0), ((2, 3, 0), 1)], ids=str)
def test_no_rows_give_no_results(assert_mode_matches, shape, axis):
    assert_mode_matches(np.zeros(shape, np.float32), axis=axis)


def test_rank_32(assert_mode_matches):
    x = awkward(np.dtype(np.float32), (64, 32)).reshape((2, 1, 1) * 10 + (1, 2)).T
    for axis in (0, 16, 31, -32):
        assert_mode_matches(x, axis=axis, keepdims=True)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(case=small_cases(), rule=st.sampled_from(RULES), keepdims=st.booleans())
def test_any_small_array(assert_matches_oracle, case, rule, keepdims):
    x, axis = case
    assert_matches_oracle("mode", x, axis=axis, keepdims=keepdims, **rule)
