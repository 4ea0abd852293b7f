"""Dask reductions give the oracle's bits for any chunking."""

import itertools
import sys

import dask
import dask.array as da
import numpy as np
import pytest

import oracle
import samebits as sb
from inputs import REALS, TYPES, awkward, mode_rows
from terms import hard, varied

FLOAT32 = np.dtype(np.float32)
SUMS = ["sum", "mean", "var"]
SELECTIONS = ["argmax", "argmin", "mode"]


@pytest.fixture(autouse=True)
def deep_trees():
    with dask.config.set(scheduler="synchronous", split_every=4):
        yield


def cut(x, seed, most=4):
    """Into uneven chunks, some of them empty."""
    rng = np.random.default_rng(seed)
    edges = (np.sort(rng.integers(0, n + 1, rng.integers(1, most))) for n in x.shape)
    chunks = [np.diff([0, *inner, n]) for inner, n in zip(edges, x.shape, strict=True)]
    return da.from_array(x, tuple(tuple(map(int, sizes)) for sizes in chunks))


def check(op, x, chunked, **options):
    want = getattr(oracle, op)(x, **options)
    lazy = getattr(sb.dask, op)(chunked, **options)
    lazy, want = (lazy, want) if op == "mode" else ([lazy], [want])
    assert [(one.shape, one.dtype) for one in lazy] == [(one.shape, one.dtype) for one in want]
    for got, wanted in zip(dask.compute(*lazy), want, strict=True):
        oracle.assert_same_bits(np.asarray(got), wanted, f"{op} {options} {chunked.chunks}")


@pytest.mark.parametrize("op", SUMS)
@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_hard_sums(op, dtype):
    for seed, length in enumerate([7, 50, 200]):
        x = hard(dtype, (length, 30), axis=0)
        check(op, x, cut(x, seed, 6), axis=0)


@pytest.mark.parametrize("op", ["argmax", "argmin"])
@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_ties_between_chunks(op, dtype):
    x = awkward(dtype, (12, 23))
    for seed, (axis, ties) in enumerate(itertools.product([None, 1], ["first", "last"])):
        check(op, x, cut(x, seed), axis=axis, ties=ties)


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_modes(dtype):
    x = np.concatenate([mode_rows(dtype, 24), awkward(dtype, (12, 24))])
    choices = itertools.product(["smallest", "largest"], ["first", "last"])
    for seed, (ties, index) in enumerate(choices):
        check("mode", x, cut(x, seed), ties=ties, index=index, return_counts=True)


@pytest.mark.parametrize("op", SUMS + SELECTIONS)
@pytest.mark.parametrize("keepdims", [False, True])
def test_every_axis(op, keepdims):
    x = varied(FLOAT32, (5, 6, 7)) if op in SUMS else awkward(FLOAT32, (5, 6, 7))
    axes = [None, 0, 1, -1, *([(), (2, 0), (0, 1, 2)] if op in SUMS else [])]
    for seed, axis in enumerate(axes):
        for chunked in (cut(x, seed), da.from_array(x, (2, -1, -1)), da.from_array(x, -1)):
            check(op, x, chunked, axis=axis, keepdims=keepdims)


def test_a_mode_that_leads_in_no_chunk():
    x = np.float32([1, 1, 1, 9, 9, 2, 2, 2, 9, 9, 3, 3, 3, 9, 9])
    got = dask.compute(*sb.dask.mode(da.from_array(x, 5), return_counts=True))
    assert got == (9, 14, 6)


def test_a_tie_goes_by_c_order_and_not_by_chunk():
    x = da.from_array(np.float32([[0, 0, 5, 0], [5, 0, 0, 0]]), (2, 2))
    assert sb.dask.argmax(x).compute() == 2
    assert sb.dask.argmax(x, ties="last").compute() == 4


@pytest.mark.parametrize("chunks", [3, 40])
def test_dtype_and_correction(chunks):
    x = varied(np.dtype(np.float16), (100, 3))
    chunked = da.from_array(x, chunks)
    check("sum", x, chunked, axis=0, dtype=np.dtype(np.float64))
    check("mean", x, chunked, axis=0, dtype=FLOAT32)
    check("var", x, chunked, axis=0, dtype=FLOAT32, correction=1)


@pytest.mark.parametrize("op", SUMS + SELECTIONS)
def test_scalars_and_empty_arrays(op):
    check(op, np.array(2.5), da.from_array(np.array(2.5)), axis=None)
    x = np.empty((6, 0), FLOAT32)
    check(op, x, da.from_array(x, (2, -1)), axis=0)
    if op in SUMS:
        check(op, x, da.from_array(x, (2, -1)), axis=None)
    else:
        with pytest.raises(ValueError, match=op):
            getattr(sb.dask, op)(da.from_array(x), 1)


def test_chunks_of_unknown_size():
    x = varied(FLOAT32, (300,))
    chunked = da.from_array(x, 100)
    check("mean", x[x > 0], chunked[chunked > 0])
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        sb.dask.argmax(chunked[chunked > 0])


@pytest.mark.parametrize("op", SUMS + SELECTIONS)
def test_nothing_runs_before_compute(op):
    made = []
    x = da.ones(8, chunks=2).map_blocks(lambda x: made.append(x) or x, meta=np.empty(0))
    lazy = getattr(sb.dask, op)(x)
    assert not made
    dask.compute(lazy)
    assert len(made) == 4


def test_calls_that_differ_in_an_option_do_not_share_results():
    x = da.from_array(np.float32([3, 1, 3, 1]), 1)
    lazy = [sb.dask.argmax(x, ties=ties) for ties in ("first", "last")]
    lazy += [sb.dask.var(x, correction=correction) for correction in (0, 2)]
    assert dask.compute(*lazy) == (0, 2, 1, 2)


@pytest.mark.parametrize(
    ("call", "error", "named"),
    [
        (lambda x: sb.dask.sum(np.ones(3)), TypeError, "expected a Dask array"),
        (lambda x: sb.dask.sum(da.ma.masked_less(x, 0)), TypeError, "MaskedArray"),
        (lambda x: sb.dask.sum(x.astype(object)), TypeError, "object"),
        (lambda x: sb.dask.mean(x, 2), IndexError, "axis"),
        (lambda x: sb.dask.var(x, correction=-1), ValueError, "correction"),
        (lambda x: sb.dask.argmax(x.astype(complex)), TypeError, "complex"),
        (lambda x: sb.dask.mode(x, ties="first"), ValueError, "ties"),
    ],
)
def test_bad_arguments_are_refused_at_once(call, error, named):
    with pytest.raises(error, match=named):
        call(da.ones((4, 4), chunks=2))


def test_an_accumulator_tells_dask_its_size():
    assert sys.getsizeof(sb.Accumulator("float32", 1000)) > 100_000
