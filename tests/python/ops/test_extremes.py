"""argmax, argmin, their first-and-last forms, max and min give the oracle's bits everywhere."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samebits as sb
from inputs import (
    FLOATS,
    LAYOUTS,
    LONG_LENGTHS,
    REALS,
    SHORT_LENGTHS,
    WIDTHS,
    awkward,
    awkward_rows,
    edges,
    limits,
    nans,
    ordinary,
    small_cases,
)
from oracle import assert_same_bits, bits_of

CALLS = [
    ("argmax", {}),
    ("argmin", {}),
    ("argmax", {"ties": "last"}),
    ("argmin", {"ties": "last"}),
    ("argmax_first_last", {}),
    ("argmin_first_last", {}),
    ("max", {}),
    ("min", {}),
]


@pytest.fixture(scope="session")
def assert_all_match(assert_matches_oracle):
    def check(x, **arguments):
        for op, options in CALLS:
            assert_matches_oracle(op, x, **arguments, **options)

    return check


def test_a_row_of_minus_infinity_gives_zero(device):
    for fill in (-np.inf, np.finfo(np.float32).min):
        x = np.full((2, 10), fill, np.float32)
        assert_same_bits(sb.argmax(x, -1, device=device), np.array([0, 0]))


def test_first_and_last_maximum(device):
    x = np.array([[0, 0, 2, 2, 0, 2, 0, 0], [-1, 0, 0, 1, 0, 0, 1, 0]])
    result = sb.argmax_first_last(x, axis=1, device=device)
    assert result._fields == ("first", "last")
    assert_same_bits(result, (np.array([2, 3]), np.array([5, 6])))


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_lengths_around_every_boundary(assert_all_match, dtype):
    for length in SHORT_LENGTHS:
        assert_all_match(awkward_rows(dtype, length), axis=-1)


@pytest.mark.parametrize(
    ("dtype", "length"), list(zip(REALS, itertools.cycle(LONG_LENGTHS))), ids=str
)
def test_one_long_row(assert_all_match, dtype, length):
    rows = awkward_rows(dtype, length)
    for row in (rows[0], *rows[-3:]):
        assert_all_match(row)


@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_winners_at_every_edge(device, dtype):
    rng = np.random.default_rng(0)
    lowest, highest = limits(dtype)
    for length in SHORT_LENGTHS:
        places = np.array(edges(length))
        # A lone winner at each edge, then a tie between each edge and the next.
        first, last = np.r_[places, places[:-1]], np.r_[places, places[1:]]
        x = np.tile(ordinary(dtype, length, rng), (len(first), 1))
        rows = np.arange(len(x))
        for op, winner in (("argmax", highest), ("argmin", lowest)):
            x[rows, first] = x[rows, last] = winner
            one, both = getattr(sb, op), getattr(sb, f"{op}_first_last")
            context = f"{op} of {length}"
            assert_same_bits(one(x, 1, device=device), first, context)
            assert_same_bits(one(x, 1, ties="last", device=device), last, context)
            assert_same_bits(both(x, 1, device=device), (first, last), context)


@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_winners_at_the_edges_of_a_long_row(device, dtype):
    x = ordinary(dtype, 140_001, np.random.default_rng(0))
    for first, last in itertools.pairwise(edges(len(x), smallest_block=256)):
        x[[first, last]] = limits(dtype)[1]
        assert sb.argmax_first_last(x, device=device) == (first, last)
        x[[first, last]] = 10


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_every_nan_beats_every_number(device, dtype):
    values = nans(dtype)
    places = np.arange(len(values)) * 29
    x = np.resize(limits(dtype), (len(values), 300))
    x[np.arange(len(values)), places] = values
    x[:, -1] = values[::-1]  # another NaN ties, whatever its sign and payload
    for op in (sb.argmax, sb.argmin):
        assert_same_bits(op(x, 1, device=device), places)
    for op in (sb.max, sb.min):
        assert_same_bits(op(x, 1, device=device), values)


@pytest.mark.parametrize("dtype", [np.dtype(np.float32), np.dtype(np.uint64)], ids=str)
def test_rows_that_improve_at_every_step(assert_all_match, dtype):
    rising = (np.arange(70_000) // 2).astype(dtype)
    assert_all_match(np.stack([rising, rising[::-1]]), axis=1)


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((3001, 3), 1), ((513, 10), 1), ((3, 3001), 0), ((300, 67), 0), ((5, 33, 130), 1)],
    ids=str,
)
def test_short_rows_and_leading_axes(assert_all_match, dtype, shape, axis):
    assert_all_match(awkward(dtype, shape, axis), axis=axis)


@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_column_counts_around_every_boundary(assert_all_match, dtype):
    for columns in SHORT_LENGTHS[:27]:
        assert_all_match(awkward(dtype, (5, columns), 0), axis=0)


@pytest.mark.parametrize("dtype", WIDTHS[:2], ids=str)
def test_column_indices_outgrow_the_element_width(device, dtype):
    x = np.ones((70_000, 5), dtype)
    places = np.array([255, 256, 65_535, 65_536, 69_999])
    x[places, np.arange(5)] = 2
    assert_same_bits(sb.argmax_first_last(x, 0, device=device), (places, places))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_layouts(assert_all_match, dtype, layout):
    x = LAYOUTS[layout](awkward(dtype, (7, 19, 70)))
    for axis in (None, 0, 1, -1):
        assert_all_match(x, axis=axis, keepdims=axis in (None, 1))


@pytest.mark.parametrize("layout", ["transposed", "permuted", "reversed", "cropped"])
def test_several_axes_give_the_first_extreme_in_c_order(assert_matches_oracle, layout):
    # Every element ties and carries its own payload, so the bits tell which one was taken.
    tagged = np.full((4, 7, 9), np.nan, np.float32)
    bits_of(tagged)[...] += np.arange(tagged.size, dtype=np.uint32).reshape(tagged.shape)
    tagged[np.random.default_rng(0).random(tagged.shape) < 0.7] = 1
    for x in (tagged, awkward(np.dtype(np.int16), tagged.shape)):
        for axis in ((), (1,), (0, 1), (2, 0), (-1, 1), (2, 0, 1)):
            assert_matches_oracle("max", LAYOUTS[layout](x), axis=axis)
            assert_matches_oracle("min", LAYOUTS[layout](x), axis=axis, keepdims=True)


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("keepdims", [False, True])
def test_zero_dimensions(assert_all_match, axis, keepdims):
    assert_all_match(np.array(-0.0, np.float32), axis=axis, keepdims=keepdims)


@pytest.mark.parametrize(("shape", "axis"), [((0, 5), 1), ((5, 0), 0), ((2, 3, 0), 1)], ids=str)
def test_no_rows_give_no_results(assert_all_match, shape, axis):
    assert_all_match(np.zeros(shape, np.float32), axis=axis)


def test_rank_32(assert_all_match, assert_matches_oracle):
    x = awkward(np.dtype(np.float32), (64, 32)).reshape((2, 1, 1) * 10 + (1, 2)).T
    for axis in (None, 0, 16, 31, -32):
        assert_all_match(x, axis=axis, keepdims=True)
    assert_matches_oracle("max", x, axis=tuple(range(1, 32, 2)))


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(case=small_cases(), keepdims=st.booleans())
def test_any_small_array(assert_all_match, case, keepdims):
    x, axis = case
    assert_all_match(x, axis=axis, keepdims=keepdims)
