"""sum, mean, var, std, norm and vecdot give the exact value, rounded once, everywhere."""

import itertools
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
    edges,
    largest,
    least,
    nans,
    precision,
)
from oracle import assert_same_bits
from terms import BLOCK_LENGTHS, VECTOR_LENGTHS, hard, hard_rows, last_bits, near_ties, varied

STATISTICS = ["sum", "mean", "var", "std", "norm"]
NAN, INF = math.nan, math.inf


@pytest.fixture(scope="session")
def assert_all_match(assert_matches_oracle):
    def check(x, ops=STATISTICS, **arguments):
        for op in ops:
            assert_matches_oracle(op, x, **arguments)

    return check


def test_three_terms_in_every_order(device):
    orders = np.array(list(itertools.permutations([100, 1e-5, 1e-5])), np.float32)
    assert len(set(orders[:, 0] + orders[:, 1] + orders[:, 2])) == 2
    assert_same_bits(sb.sum(orders, 1, device=device), np.full(6, 100.000023, np.float32))


@pytest.mark.parametrize(
    ("op", "terms", "expected"),
    [
        ("sum", [3e38, 3e38, -3e38], 3e38),
        ("sum", [3e38, 3e38], INF),
        ("sum", [3e38, 1e-45, -3e38], 1e-45),
        ("sum", [2**24, 1], 2**24),
        ("sum", [2**24, 1, 1e-45], 2**24 + 2),
        ("sum", [2**24 + 2, 1, -1e-45], 2**24 + 2),
        ("sum", [3e38, 3e38, -INF], -INF),
        ("sum", [INF, -INF], NAN),
        ("sum", [-0.0, -0.0], -0.0),
        ("sum", [-0.0, 0.0], 0.0),
        ("sum", [-1, 1, -0.0], 0.0),
        ("sum", [], 0.0),
        ("mean", [3e38, 3e38], 3e38),
        ("mean", [-1e-45, 0, 0], -0.0),
        ("mean", [], NAN),
        ("var", [2**24 - 1, 2**24 - 2], 0.25),
        ("var", [3e38, 3e38], 0.0),
        ("var", [INF, INF], NAN),
        ("var", [-0.0], 0.0),
        ("std", [3e38, -3e38], 3e38),
        ("norm", [3 * 2.0**125, -4 * 2.0**125], 5 * 2.0**125),
        ("norm", [3 * 2.0**-149, 4 * 2.0**-149], 5 * 2.0**-149),
        ("norm", [-INF, INF], INF),
        ("norm", [INF, NAN], NAN),
        ("norm", [-0.0], 0.0),
    ],
    ids=str,
)
def test_known_answers(device, op, terms, expected):
    got = getattr(sb, op)(np.array(terms, np.float32), device=device)
    assert_same_bits(got, np.array(expected, np.float32))


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_hard_rows_of_every_type(assert_all_match, assert_matches_oracle, dtype):
    for length in (1, 3, 21, 131):
        x = hard_rows(dtype, length)
        assert_all_match(x, axis=1)
        assert_all_match(np.ascontiguousarray(x.T), axis=0)
        for y in (x, hard_rows(dtype, length, seed=2)[::-1], varied(dtype, x.shape)):
            assert_matches_oracle("vecdot", x, y)


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype(np.int16), COMPLEX[0]], ids=str)
def test_lengths_around_every_vector(assert_all_match, assert_matches_oracle, dtype):
    for length in VECTOR_LENGTHS:
        x = hard_rows(dtype, length)
        assert_all_match(x, ["sum", "var", "norm"], axis=-1)
        assert_all_match(np.ascontiguousarray(x.T), ["mean", "std"], axis=0)
        assert_matches_oracle("vecdot", x, varied(dtype, x.shape))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_lengths_around_every_block(assert_all_match, assert_matches_oracle, dtype):
    for turn, length in enumerate(BLOCK_LENGTHS):
        # The oracle is slow, so the kinds of row take turns.
        x = hard_rows(dtype, length)[turn % 7 :: 7]
        assert_all_match(x, ["sum", STATISTICS[1 + turn % 4]], axis=1)
        assert_matches_oracle("vecdot", x[0], varied(dtype, (length,)))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_one_term_at_every_edge_decides(device, dtype):
    even = 2 ** precision(dtype)
    for length in (49, 257, 4097, 16385):
        places = [at for at in edges(length, 16) if at not in (5, 6)]
        for decider, expected in ((least(dtype), even + 2), (0, even), (-INF, -INF), (NAN, NAN)):
            x = np.zeros((len(places), length), dtype)
            x[:, 5:7] = even, 1
            x[np.arange(len(x)), places] = decider
            want = np.full(len(x), expected, dtype)
            assert_same_bits(sb.sum(x, 1, device=device), want, f"{decider} in rows of {length}")
            assert_same_bits(sb.sum(x.T.copy(), 0, device=device), want, f"{decider} in columns")


@pytest.mark.parametrize(
    ("dtype", "result_type"),
    [
        *((one, one) for one in FLOATS),
        *((FLOAT64, one) for one in FLOATS[:3]),
        *((FLOAT32, one) for one in FLOATS[:2]),
    ],
    ids=str,
)
def test_sums_at_every_distance_from_a_tie(assert_all_match, dtype, result_type):
    for length in (4, 64):
        x = near_ties(dtype, result_type, length)
        assert_all_match(x, ["sum", "mean"], axis=1, dtype=result_type)
        assert_all_match(x.T.copy(), ["sum"], axis=0, dtype=result_type)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_ties_of_quotients_squares_and_roots(assert_matches_oracle, dtype):
    bits, tiny = precision(dtype), least(dtype)
    # Each of these has one bit more than the type holds: number + 1/2, root^2 and 5 * fifth.
    numbers = [2 ** (bits - 1) + step for step in range(4)]
    roots = [(math.isqrt(2**bits) + 1 | 1) + step for step in (0, 2)]
    fifths = [(2**bits // 5 + 1 | 1) + step for step in (0, 2)]
    nudges = [0, tiny, -tiny]

    def check(op, *inputs):
        for padding in (1, 16):
            # Repeating the terms by a power of 4 moves only the exponent of a result.
            tiled = (np.tile(np.array(rows, np.float64), padding).astype(dtype) for rows in inputs)
            assert_matches_oracle(op, *tiled, axis=1)

    check("mean", [[n, n + 1, n + 1, n + 1, 2 * n, by] for n in numbers for by in nudges])
    check("std", [[n, -0.5] for n in numbers])
    check("var", [[2 * root, by] for root in roots for by in nudges])
    check("norm", [[3 * k, 4 * k, by] for k in fifths for by in nudges])
    check(
        "vecdot",
        [[root, by] for root in roots for by in nudges],
        [[root, tiny] for root in roots for _ in nudges],
    )


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_every_exponent(assert_all_match, assert_matches_oracle, dtype):
    exponents = np.arange(math.frexp(least(dtype))[1], math.frexp(largest(dtype))[1])
    fractions = np.random.default_rng(0).uniform(-1, 1, (len(exponents), 5))
    x = np.ldexp(fractions, exponents[:, None]).astype(dtype)
    assert_all_match(x, axis=1)
    assert_all_match(x, axis=0)
    for y in (x[:, ::-1], x[::-1]):
        assert_matches_oracle("vecdot", x, y)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_any_nan_gives_the_one_computed_nan(assert_all_match, assert_matches_oracle, dtype):
    x = nans(dtype)[:, None]
    assert_all_match(x, axis=1)
    assert_matches_oracle("vecdot", x, np.ones_like(x))


@pytest.mark.parametrize("dtype", [*FLOATS, *COMPLEX], ids=str)
def test_products_of_special_values(assert_matches_oracle, dtype):
    values = [0.0, -0.0, 1, -1, INF, -INF, NAN, largest(dtype), least(dtype), -least(dtype)]
    if dtype.kind == "c":
        values = [complex(*parts) for parts in itertools.product(values[:5], repeat=2)]
    x = np.array(values, dtype)
    assert_matches_oracle("vecdot", x[:, None, None], x[:, None])


def test_vecdot_conjugates_its_first_argument(device):
    x, y = np.array([1j, 2]), np.array([3, 5j])
    assert_same_bits(sb.vecdot(x, y, device=device), np.array(7j))


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_result_type(assert_all_match, dtype):
    x = hard_rows(dtype, 19)
    for result_type in FLOATS:
        ops = STATISTICS[2:] if dtype.kind == "c" else STATISTICS
        assert_all_match(x, ops, axis=1, dtype=result_type)
    for result_type in COMPLEX if dtype.kind == "c" else []:
        assert_all_match(x, STATISTICS[:2], axis=1, dtype=result_type)


def test_integer_sums_wrap_but_their_statistics_do_not(device):
    x = np.full(3, 2**63 - 1)
    assert_same_bits(sb.sum(x, device=device), np.array(2**63 - 3))
    assert_same_bits(sb.sum(x, dtype="float64", device=device), np.array(3 * 2.0**63))
    assert_same_bits(sb.mean(x, device=device), np.array(2.0**63))
    assert_same_bits(sb.var(x[:2] - [0, 1], device=device), np.array(0.25))


@pytest.mark.parametrize("dtype", [np.dtype(bool), *INTEGERS], ids=str)
def test_many_extreme_integers_overflow_no_narrow_total(device, dtype):
    count = 70_001
    ends = [1] if dtype.kind == "b" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    for end in ends:
        x = np.full(count, end, dtype)
        assert int(sb.sum(x, device=device)) % 2**64 == count * end % 2**64
        assert int(sb.vecdot(x, x, device=device)) % 2**64 == count * end**2 % 2**64
        assert sb.mean(x, device=device) == float(end)
        assert sb.var(x, device=device) == 0


@pytest.mark.parametrize(
    "correction", [1, 0.5, 0.1, 2.0**-64, 5 - 2.0**-50, 5, 6, 2.0**64, 1e300, INF, np.int8(2)]
)
def test_correction(assert_all_match, correction):
    for dtype in (FLOAT32, FLOAT64, COMPLEX[0], np.dtype(np.int32)):
        assert_all_match(hard_rows(dtype, 5), ["var", "std"], axis=1, correction=correction)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_empty_and_0d_input(assert_all_match, assert_matches_oracle, dtype):
    for shape, axis in [((0,), None), ((3, 0), 1), ((3, 0), 0), ((0, 2, 0), (0, 1))]:
        x = np.empty(shape, dtype)
        assert_all_match(x, axis=axis)
        assert_all_match(x, axis=axis, keepdims=True)
    for axis in (0, 1):
        assert_matches_oracle("vecdot", *np.empty((2, 3, 0), dtype), axis=axis)
    x = varied(dtype, ())
    for axis in (None, 0, -1):
        assert_all_match(x, axis=axis, keepdims=True)
    assert_matches_oracle("vecdot", x, x)


@pytest.mark.parametrize("dtype", [FLOAT32, COMPLEX[1], np.dtype(np.uint8)], ids=str)
def test_every_set_of_axes(assert_all_match, dtype):
    x = varied(dtype, (3, 4, 1, 18))
    for count in range(5):
        for axes in itertools.combinations((3, -4, 2, 1), count):
            assert_all_match(x, axis=axes, keepdims=count % 2 == 1)


def test_the_highest_rank(assert_all_match):
    x = varied(FLOAT32, (2, 1, 1, 1) * 8).T
    assert_all_match(x, axis=tuple(range(3, 32, 8)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(assert_all_match, assert_matches_oracle, layout):
    for dtype, op in zip([*FLOATS, COMPLEX[0], np.dtype(np.int8)], itertools.cycle(STATISTICS[1:])):
        x = LAYOUTS[layout](varied(dtype, (5, 18, 35)))
        for axis in (None, 0, 1, 2, (0, 2)):
            assert_all_match(x, ["sum", op], axis=axis)
        for axis in range(3):
            assert_matches_oracle("vecdot", x, varied(dtype, x.shape, seed=1), axis=axis)


@pytest.mark.parametrize(
    ("x_shape", "y_shape", "axis"),
    [
        ((4, 37), (37,), -1),
        ((37,), (4, 37), -1),
        ((3, 1, 20), (5, 20), -1),
        ((20, 1), (20, 19), 0),
        ((2, 20, 3), (20, 1), -2),
    ],
)
def test_vecdot_broadcasts_the_other_axes(assert_matches_oracle, x_shape, y_shape, axis):
    for dtype in (FLOAT32, COMPLEX[1]):
        x, y = varied(dtype, x_shape), varied(dtype, y_shape, seed=1)
        assert_matches_oracle("vecdot", x, y, axis=axis)


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64, COMPLEX[0]], ids=str)
@pytest.mark.parametrize("op", STATISTICS)
def test_no_arrangement_of_the_terms_changes_a_bit(device, op, dtype):
    def reduce(x, axis=None):
        return getattr(sb, op)(x, axis, device=device)

    x = hard_rows(dtype, 600)
    want = reduce(x, 1)
    shuffled = np.random.default_rng(0).permuted(x, axis=1)
    assert_same_bits(reduce(shuffled, 1), want, "shuffled")
    assert_same_bits(reduce(shuffled.T.copy(), 0), want, "transposed")
    assert_same_bits(reduce(x.reshape(-1, 24, 25).swapaxes(0, 1).copy(), (0, 2)), want, "folded")
    assert_same_bits(np.stack([reduce(row) for row in x]), want, "alone")
    assert_same_bits(reduce(np.repeat(x, 9, axis=0), 1)[4::9], want, "among others")


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((5, 70_001), 1), ((70_001, 5), 0), ((9000, 21), 1), ((300, 700), 0), ((29, 1100), 0)],
)
def test_threads_never_change_a_bit(device, set_threads, dtype, shape, axis):
    # The reference stands in for the oracle, which is too slow for this much work.
    x = hard(dtype, shape, axis)
    calls = {"sum": (x,), "var": (x,), "vecdot": (x, np.flip(x, axis))}
    for op, inputs in calls.items():
        want = getattr(sb, op)(*inputs, axis, device="cpu:reference")
        for threads in THREADS:
            set_threads(threads)
            got = getattr(sb, op)(*inputs, axis, device=device)
            assert_same_bits(got, want, f"{op} with {threads} threads")


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_one_long_row_shared_between_threads(assert_matches_oracle, set_threads, dtype):
    for row, op in zip(hard_rows(dtype, 140_003), ["std", "sum", "mean"], strict=False):
        for threads in THREADS:
            set_threads(threads)
            assert_matches_oracle(op, row)


def test_tensors_that_stay_on_a_device(device):
    x = hard_rows(FLOAT32, 40)
    resident = sb.to_device(x, device)
    assert_same_bits(sb.var(resident, 1).numpy(), oracle.var(x, 1))
    assert_same_bits(sb.vecdot(resident, x[0]).numpy(), oracle.vecdot(x, x[0]))


@pytest.mark.parametrize("dtype", ["float64", np.float64, FLOAT64, torch.float64, float], ids=str)
def test_spellings_of_dtype_and_the_kind_of_result(dtype):
    total = sb.sum(torch.tensor([2.0**24, 1.0]), dtype=dtype)
    assert total.dtype == torch.float64
    assert total.item() == 2**24 + 1


@pytest.mark.parametrize("op", STATISTICS)
@pytest.mark.parametrize(
    ("arguments", "error", "named"),
    [
        ({"axis": 2}, IndexError, "2"),
        ({"axis": (0, -3)}, IndexError, "-3"),
        ({"axis": (1, -1)}, ValueError, "axis"),
        ({"axis": 1.0}, TypeError, "axis"),
        ({"dtype": np.int64}, TypeError, "int64"),
        ({"dtype": np.complex64}, TypeError, "complex64"),
        ({"dtype": "float24"}, TypeError, "float24"),
        ({"device": "opencl:99"}, sb.DeviceError, "opencl:99"),
    ],
    ids=str,
)
def test_bad_arguments(op, arguments, error, named):
    with pytest.raises(error, match=f"^{op}: .*{named}"):
        getattr(sb, op)(np.ones((2, 3), np.float32), **arguments)


@pytest.mark.parametrize("op", STATISTICS)
def test_dtype_cannot_drop_or_invent_an_imaginary_part(op):
    dtype = "float32" if op in ("sum", "mean") else "complex128"
    with pytest.raises(TypeError, match=f"^{op}: .*complex64.*{dtype}"):
        getattr(sb, op)(np.ones(3, np.complex64), dtype=dtype)


@pytest.mark.parametrize("op", ["var", "std"])
@pytest.mark.parametrize(
    ("correction", "error"),
    [
        *((one, ValueError) for one in (-1, -INF, NAN, 2.0**-65, 1e-10, 5e-324)),
        *((one, TypeError) for one in ("1", None, 1j)),
    ],
)
def test_bad_correction(op, correction, error):
    for length in (3, 0):
        with pytest.raises(error, match=f"^{op}: .*correction"):
            getattr(sb, op)(np.ones(length), correction=correction)


@pytest.mark.parametrize(
    ("y", "axis", "error", "named"),
    [
        (np.ones((2, 3), np.float32), -1, TypeError, "float64 and float32"),
        (np.ones((2, 3), np.complex128), -1, TypeError, "float64 and complex128"),
        (np.ones((2, 4)), -1, ValueError, "shapes"),
        (np.ones((2, 1)), -1, ValueError, "shapes"),
        (np.ones((5, 3)), -1, ValueError, "shapes"),
        (np.ones(3), 1, IndexError, "axis"),
        (np.ones((2, 3)), None, TypeError, "axis"),
    ],
)
def test_bad_vecdot(y, axis, error, named):
    with pytest.raises(error, match=f"^vecdot: .*{named}"):
        sb.vecdot(np.ones((2, 3)), y, axis)


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize(("length", "width"), [(256, 2), (257, 15), (4111, 3), (301, 19)])
def test_a_few_long_columns(assert_all_match, assert_matches_oracle, dtype, length, width):
    rows = hard_rows(dtype, length)
    for first in range(0, len(rows), 4 * width):
        x = np.resize(rows[first:], (width, length)).T.copy()
        assert_all_match(x, axis=0)
        assert_matches_oracle("vecdot", x, x[::-1].copy(), axis=0)


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize("length", [258, 4098, 16386])
def test_the_last_bit_of_a_term_of_any_size(fast_device, dtype, length):
    x = last_bits(dtype, length)
    want = -x[:, -1] * dtype.type(2.0 ** (1 - precision(dtype)))
    assert_same_bits(sb.sum(x, axis=1, device=fast_device), want)
