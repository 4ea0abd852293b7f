"""Every prefix of cumsum and every destination of index_add is exact, rounded once, everywhere."""

import math

import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from inputs import (
    COMPLEX,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    THREADS,
    TYPES,
    largest,
    least,
    nans,
    precision,
)
from oracle import assert_same_bits
from storage import OVERLAPS, read_only
from terms import BLOCK_LENGTHS, VECTOR_LENGTHS, hard, hard_rows, last_bits, near_ties, varied

NAN, INF = math.nan, math.inf


def scattered(rows, seed=0):
    """Arguments for which index_add sums each row: its first term is old, the rest are shuffled."""
    order = np.random.default_rng(seed).permutation(rows[:, 1:].size)
    index = np.repeat(np.arange(len(rows)), rows.shape[1] - 1)
    return rows[:, 0], index[order], rows[:, 1:].ravel()[order]


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ([3e38, 3e38, -3e38], [3e38, INF, 3e38]),
        ([2**24, 1, 1, 1], [2**24, 2**24, 2**24 + 2, 2**24 + 4]),
        ([3e38, 1e-45, -3e38], [3e38, 3e38, 1e-45]),
        ([-0.0, -0.0, 0.0, -0.0], [-0.0, -0.0, 0.0, 0.0]),
        ([1, INF, 1, -INF, 1], [1, INF, INF, NAN, NAN]),
    ],
    ids=str,
)
def test_known_prefixes(device, terms, expected):
    got = sb.cumsum(np.array(terms, np.float32), device=device)
    assert_same_bits(got, np.array(expected, np.float32))


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_hard_rows_of_every_type(assert_matches_oracle, dtype):
    for length in (1, 3, 21, 131):
        x = hard_rows(dtype, length)
        assert_matches_oracle("cumsum", x)
        assert_matches_oracle("cumsum", x.T.copy(), axis=0)
        assert_matches_oracle("index_add", *scattered(x))
        # All terms go to one destination, which is a row and then a column.
        index = np.zeros(length - 1, np.int64)
        assert_matches_oracle("index_add", x.T[:1].copy(), index, x.T[1:].copy())
        assert_matches_oracle("index_add", x[:, :1], index, x[:, 1:], axis=1)


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_lengths_around_every_boundary(assert_matches_oracle, dtype):
    for turn, length in enumerate(VECTOR_LENGTHS + BLOCK_LENGTHS):
        # The oracle is slow, so the kinds of row take turns.
        step = 2 if length in VECTOR_LENGTHS else 10
        x = hard_rows(dtype, length)[turn % step :: step]
        assert_matches_oracle("cumsum", x)
        assert_matches_oracle("index_add", *scattered(x))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_sums_at_every_distance_from_a_tie(assert_matches_oracle, dtype):
    for length in (4, 40, 300):
        x = near_ties(dtype, dtype, length)
        assert_matches_oracle("cumsum", x)
        assert_matches_oracle("index_add", *scattered(x))
        assert_matches_oracle("cumsum", near_ties(FLOAT64, dtype, length), dtype=dtype)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_last_bit_of_a_term_of_any_size(assert_matches_oracle, dtype):
    for length in (40, 256, 530):
        assert_matches_oracle("cumsum", last_bits(dtype, length))
    # A tie comes first, and only the last bit of a term in a later block breaks it.
    x = np.zeros((len(last_bits(dtype, 4)), 300), dtype)
    x[:, :2] = 2 ** precision(dtype), 1
    x[:, -2:] = last_bits(dtype, 4)[:, [0, -1]]
    assert_matches_oracle("cumsum", x)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_an_early_term_is_never_forgotten(device, set_threads, dtype):
    even, top, tiny = 2 ** precision(dtype), largest(dtype), least(dtype)
    # Each stretch has one term, then zeros: (term, prefix sum, length).
    stretches = [
        (-0.0, -0.0, 40_000),
        (tiny, tiny, 17),
        (even, even, 4096),
        (1, even + 2, 70_000),
        (-even, 1, 1),
        (-1, tiny, 33_000),
        (top, top, 5),
        (top, INF, 50_000),
        (-top, top, 16_384),
        (-top, tiny, 300),
        (-tiny, 0, 9000),
        (-INF, -INF, 40_000),
        (INF, NAN, 20_000),
    ]
    terms, sums, lengths = zip(*stretches, strict=True)
    x = np.full(sum(lengths), -0.0, dtype)
    x[np.cumsum([0, *lengths[:-1]])] = terms
    want = np.repeat(np.array(sums, dtype), lengths)
    for threads in THREADS:
        set_threads(threads)
        assert_same_bits(sb.cumsum(x, device=device), want, f"{threads} threads")


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_result_type(assert_matches_oracle, dtype):
    for result_type in COMPLEX if dtype.kind == "c" else FLOATS:
        assert_matches_oracle("cumsum", hard_rows(dtype, 37), dtype=result_type)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_empty_and_0d_input(assert_matches_oracle, dtype):
    empty, scalar, none = np.empty((3, 0), dtype), varied(dtype, ()), np.empty(0, np.int64)
    for axis in (0, -1):
        assert_matches_oracle("cumsum", empty, axis=axis)
        assert_matches_oracle("cumsum", scalar, axis=axis)
        assert_matches_oracle("index_add", scalar, np.array([0]), scalar, axis=axis)
        assert_matches_oracle("index_add", scalar, np.array([0, 0]), varied(dtype, (2,)), axis=axis)
    assert_matches_oracle("index_add", varied(dtype, (3, 2)), none, empty, axis=1)
    assert_matches_oracle("index_add", empty, none, empty, axis=1)
    assert_matches_oracle("index_add", empty, np.array([2, 2, 0]), empty)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(assert_matches_oracle, layout):
    rng = np.random.default_rng(0)
    for dtype in (FLOATS[0], FLOAT32, COMPLEX[1], np.dtype(np.int8)):
        x = LAYOUTS[layout](varied(dtype, (4, 7, 35)))
        source = LAYOUTS[layout](varied(dtype, (4, 7, 35), seed=1))
        for axis in (0, -2, 2):
            assert_matches_oracle("cumsum", x, axis=axis)
            index = rng.integers(0, x.shape[axis], 2 * x.shape[axis])[::-2]
            assert_matches_oracle("index_add", x, index, source, axis=axis)


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64, np.dtype(np.int32)], ids=str)
@pytest.mark.parametrize(("shape", "axis"), [((3, 70_001), 1), ((5000, 42), 0), ((4000, 42), 1)])
def test_threads_never_change_a_bit(device, set_threads, dtype, shape, axis):
    # The reference stands in for the oracle, which is too slow for this much work.
    x = hard(dtype, shape, axis)
    index = np.random.default_rng(0).integers(0, 7, shape[axis])
    calls = {"cumsum": (x,), "index_add": (x.take(range(9), axis), index, x)}
    for op, inputs in calls.items():
        want = getattr(sb, op)(*inputs, axis, device="cpu:reference")
        for threads in THREADS:
            set_threads(threads)
            got = getattr(sb, op)(*inputs, axis, device=device)
            assert_same_bits(got, want, f"{op} with {threads} threads")


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64, COMPLEX[0]], ids=str)
def test_a_prefix_and_a_destination_are_sums_in_any_order(device, dtype):
    x = hard_rows(dtype, 600)
    want = sb.sum(x, 1, device=device)
    for seed in range(2):
        shuffled = np.random.default_rng(seed).permuted(x, axis=1)
        assert_same_bits(sb.cumsum(shuffled, device=device)[:, -1], want)
        assert_same_bits(sb.index_add(*scattered(shuffled, seed), device=device), want)


@pytest.mark.parametrize(("read", "written"), OVERLAPS, ids=str)
def test_out_may_lie_anywhere(device, read, written):
    for dtype in (FLOAT32, COMPLEX[1], np.dtype(np.int64)):
        memory = hard_rows(dtype, 600)[:5].copy()
        want = memory.copy()
        want[:, written] = oracle.cumsum(memory[:, read])
        out = memory[:, written]
        assert sb.cumsum(memory[:, read], out=out, device=device) is out
        assert_same_bits(memory, want)


def test_out_may_be_the_transpose_or_the_same_bytes_in_another_type(device):
    x = varied(FLOAT32, (40, 40))
    want = oracle.cumsum(x)
    assert_same_bits(sb.cumsum(x, out=x.T, device=device), want)
    wide = varied(FLOAT32, (200,)).view(np.float64)
    narrow = wide.view(np.float32)[:100]
    want = oracle.cumsum(narrow, dtype=np.float64)
    assert_same_bits(sb.cumsum(narrow, dtype=np.float64, out=wide, device=device), want)


def test_out_may_be_a_tensor(device):
    x = varied(FLOAT32, (3, 50))
    resident, host = sb.to_device(x.copy(), device), torch.zeros(50, 3).T
    assert sb.cumsum(resident, out=host) is host
    assert sb.cumsum(resident, out=resident) is resident
    assert_same_bits((resident.numpy(), host.numpy()), (oracle.cumsum(x),) * 2)


@pytest.mark.parametrize(
    ("out", "arguments", "error", "named"),
    [
        (np.full((2, 3), 7, np.float64), {}, TypeError, "float64.*float32"),
        (np.full((2, 3), 7, np.int32), {}, TypeError, "int32.*float32"),
        (np.full((2, 3), 7, np.float32), {"dtype": "float64"}, TypeError, "float32.*float64"),
        (np.full((3, 2), 7, np.float32), {}, ValueError, "shape"),
        (np.full((1, 2, 3), 7, np.float32), {}, ValueError, "shape"),
        (np.full((2, 3), 7, ">f4"), {}, ValueError, "byte order"),
        (read_only(np.full((2, 3), 7, np.float32)), {}, ValueError, "read-only"),
        (torch.full((3,), 7.0).expand(2, 3), {}, ValueError, "overlaps itself"),
        ([[7.0] * 3] * 2, {}, ValueError, "list"),
        (np.full((2, 3), 7, np.float32), {"axis": 2}, IndexError, "axis"),
        (np.full((2, 3), 7, np.float32), {"axis": None}, TypeError, "axis"),
        (np.full((2, 3), 7, np.float32), {"axis": (0, 1)}, TypeError, "axis"),
        (np.full((2, 3), 7, np.int64), {"dtype": "int64"}, TypeError, "int64"),
    ],
)
def test_an_error_leaves_out_untouched(device, out, arguments, error, named):
    with pytest.raises(error, match=f"^cumsum: .*{named}"):
        sb.cumsum(np.ones((2, 3), np.float32), out=out, device=device, **arguments)
    assert (np.asarray(out) == 7).all()


def test_the_old_value_is_one_more_term(device):
    x = np.array([2**24, 3e38, -0.0, -0.0, 5], np.float32)
    index = np.array([1, 0, 2, 0, 1, 3])
    source = np.array([3e38, 1, -0.0, 1e-45, -3e38, 0.0], np.float32)
    before = x.copy()
    got = sb.index_add(x, index, source, device=device)
    assert_same_bits(got, np.array([2**24 + 2, 3e38, -0.0, 0.0, 5], np.float32))
    assert_same_bits(x, before)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_destination_with_no_index_keeps_its_bits(device, dtype):
    x = np.repeat(nans(dtype)[:, None], 20, axis=1)
    want = x.copy()
    want[3] = NAN
    for count in (1, 200):
        index, source = np.full(count, 3), np.ones((count, 20), dtype)
        assert_same_bits(sb.index_add(x, index, source, device=device), want)
        assert_same_bits(sb.index_add(x[:, 0], index, source[:, 0], device=device), want[:, 0])


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_indices_sparse_dense_and_skewed(assert_matches_oracle, set_threads, dtype):
    rng = np.random.default_rng(0)
    skewed = np.where(rng.random(20_000) < 0.9, 17, rng.integers(0, 500, 20_000))
    for size, index in [
        (20_000, rng.integers(0, 20_000, 30)),
        (5000, rng.permutation(5000)),
        (3, np.sort(rng.integers(0, 3, 20_000))),
        (500, skewed),
        (4096, rng.integers(0, 4096, 140_000)),
    ]:
        inputs = varied(dtype, (size,)), index, varied(dtype, index.shape, seed=1)
        for threads in THREADS:
            set_threads(threads)
            assert_matches_oracle("index_add", *inputs)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_every_type_of_index(assert_matches_oracle, dtype):
    size = min(np.iinfo(dtype).max + 1, 300)
    index = np.array([size - 1, 0, size - 1, 1], dtype)
    assert_matches_oracle("index_add", varied(FLOAT32, (size,)), index, varied(FLOAT32, (4,)))


def test_index_add_takes_lists_and_tensors(device):
    x, want = np.array([1.0, 2.0]), np.array([1.0, 9.0])
    assert_same_bits(sb.index_add(x, [1, 1], [3.0, 4.0], device=device), want)
    assert_same_bits(sb.index_add(x, 1, 7.0, device=device), want)
    resident = [sb.to_device(one, device) for one in (x, np.array([1, 1]), np.array([3.0, 4.0]))]
    assert_same_bits(sb.index_add(*resident).numpy(), want)


@pytest.mark.parametrize(
    ("index", "source", "axis", "error", "named"),
    [
        ([0, 3], np.ones((2, 4)), 0, IndexError, "index 3 "),
        ([0, -1], np.ones((2, 4)), 0, IndexError, "index -1 "),
        (np.array([-128], np.int8), np.ones((1, 4)), 0, IndexError, "index -128 "),
        ([2**32], np.ones((1, 4)), 0, IndexError, f"index {2**32} "),
        (np.array([2**64 - 1], np.uint64), np.ones((1, 4)), 0, IndexError, f"index {2**64 - 1} "),
        ([0], np.ones((1, 4)), 2, IndexError, "axis"),
        ([0.0], np.ones((1, 4)), 0, TypeError, "float64"),
        ([True], np.ones((1, 4)), 0, TypeError, "bool"),
        ([0], np.ones((1, 4), np.float32), 0, TypeError, "float64 and float32"),
        ([[0]], np.ones((1, 4)), 0, ValueError, "one axis"),
        ([0, 1], np.ones((1, 4)), 0, ValueError, "shape"),
        ([0], np.ones((1, 1)), 0, ValueError, "shape"),
        ([0], np.ones(4), 0, ValueError, "shape"),
    ],
)
def test_bad_index_add(device, index, source, axis, error, named):
    with pytest.raises(error, match=f"^index_add: .*{named}"):
        sb.index_add(np.ones((3, 4)), index, source, axis, device=device)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_prefixes_of_a_few_columns_and_of_many_short_rows(assert_matches_oracle, dtype):
    rows = hard_rows(dtype, 600)
    for first in range(0, len(rows), 5):
        assert_matches_oracle("cumsum", rows[first : first + 5].T.copy(), axis=0)
    for row in rows:
        assert_matches_oracle("cumsum", row.reshape(-1, 5))


@pytest.mark.parametrize("gap", range(32, 42))
def test_float64_prefixes_at_the_widest_range_that_two_sums_hold(assert_matches_oracle, gap):
    # The rests of the large terms pile up as far as they can, and the small term's last bit counts.
    x = np.full(512, 1 + 2.0**-43 - 2.0**-52)
    x[0], x[256:] = 2.0**-gap * (1 + 2.0**-52), -x[1]
    assert_matches_oracle("cumsum", x)
