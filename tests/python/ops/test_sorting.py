"""Sorts, and the selections that a sort defines, equal an independent stable sort everywhere."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given, settings

import oracle
import samebits as sb
from inputs import (
    BFLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    LAYOUTS,
    REALS,
    SHORT_LENGTHS,
    THREADS,
    WIDTHS,
    awkward,
    awkward_rows,
    edges,
    limits,
    mode_rows,
    nans,
    random_bits,
    small_cases,
)
from oracle import assert_same_bits, from_bits
from storage import big_endian, from_torch, read_only, to_torch

NAN, INF = math.nan, math.inf
INT16, INT64 = np.dtype(np.int16), np.dtype(np.int64)
OPS = ["sort", "argsort", "topk", "kthvalue", "median_low", "cummax", "cummin"]
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def calls(length, turn):
    """Each operation once. The direction and k change from one turn to the next."""
    odd = turn % 2 == 1
    ks = [1, length // 2, 2, length, 8, length - 1, 50, length // 9, 300]
    k = min(max(ks[turn % len(ks)], 1), length)
    return [
        ("sort", {"descending": not odd}),
        ("argsort", {"descending": odd}),
        ("topk", {"k": k, "largest": not odd}),
        ("kthvalue", {"k": length + 1 - k if odd else k}),
        ("median_low", {}),
        ("cummin" if odd else "cummax", {}),
    ]


@pytest.fixture(scope="session")
def assert_all_match(assert_matches_oracle):
    def check(x, axis=-1, turns=(0, 1)):
        for turn in turns:
            for op, arguments in calls(x.shape[axis], turn):
                assert_matches_oracle(op, x, axis=axis, **arguments)

    return check


@functools.cache
def patterns(dtype, length):
    """Rows on which a pivot, a sample or a running threshold is a poor guide."""
    rng = np.random.default_rng([dtype.itemsize, length])
    rising = oracle.sort(random_bits(dtype, length, rng))
    tied = oracle.sort(rng.choice(random_bits(dtype, length // 20 + 1, rng), length))
    nearly = rising.copy()
    nearly[[0, length // 2, -1]] = rising[[-1, 0, length // 2]]
    # Keys that agree in all but their last bits, which a shortened key cannot tell apart.
    close = from_bits(2 ** (8 * dtype.itemsize - 2) + rng.integers(0, 50, length), dtype)
    return np.stack(
        [
            rising,
            rising[::-1],
            tied,
            tied[::-1],
            nearly,
            np.concatenate([rising[::2], rising[1::2][::-1]]),
            np.resize(rising[:: max(length // 64, 1)][:64], length),
            np.full(length, rising[length // 2]),
            rng.choice(random_bits(dtype, 3, rng), length),
            close,
            np.where(rng.random(length) < 0.01, np.resize(limits(dtype), length), close),
        ]
    )


def call(op, x, *arguments, **options):
    return getattr(sb, op)(x, *[1] * (op in ("topk", "kthvalue")), *arguments, **options)


def message(error, op, *arguments, **options):
    with pytest.raises(error, match=f"^{op}: ") as raised:
        call(op, *arguments, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("op", "row", "arguments", "indices"),
    [
        ("argsort", [2, 1, 2, 1], {}, [1, 3, 0, 2]),
        ("argsort", [2, 1, 2, 1], {"descending": True}, [0, 2, 1, 3]),
        ("argsort", [-NAN, INF, 0.0, NAN, -0.0, -INF], {}, [5, 2, 4, 1, 0, 3]),
        ("argsort", [-NAN, INF, -0.0, NAN, 0.0, -INF], {"descending": True}, [0, 3, 1, 2, 4, 5]),
        ("topk", [5, 7, 5, 7, 5], {"k": 3}, [1, 3, 0]),
        ("topk", [5, 7, 5, 7, 5], {"k": 2, "largest": False}, [0, 2]),
        ("topk", [1, -NAN, 3], {"k": 2}, [1, 2]),
        ("topk", [1, -NAN, 3], {"k": 2, "largest": False}, [0, 2]),
        ("topk", [-INF, -INF, -INF], {"k": 2}, [0, 1]),
        ("kthvalue", [5, 7, 5, 7, 5], {"k": 2}, 2),
        ("kthvalue", [NAN, 1, -NAN], {"k": 3}, 2),
        ("median_low", [4, 3, 2, 1], {}, 2),
        ("median_low", [0.0, -0.0, 0.0], {}, 1),
        ("median_low", [1, 2, 3, -NAN, NAN], {}, 3),
        ("cummax", [1, 3, 3, 2, NAN, 9, -NAN], {}, [0, 1, 2, 2, 4, 4, 6]),
        ("cummax", [-INF, -INF, 0.0, -0.0], {}, [0, 1, 2, 3]),
        ("cummin", [3, 1, 1, 2, NAN, -INF], {}, [0, 1, 2, 2, 4, 4]),
    ],
    ids=str,
)
def test_known_answers(device, op, row, arguments, indices):
    x, indices = np.array(row, np.float32), np.array(indices)
    got = getattr(sb, op)(x, **arguments, device=device)
    if op == "argsort":
        got = sb.sort(x, **arguments, device=device), got
    else:
        assert got._fields == ("values", "indices")
    assert_same_bits(got, (np.asarray(x[indices]), indices))


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_awkward_rows_of_every_type(assert_all_match, dtype):
    for turn, length in enumerate((1, 2, 7, 33, 200, 2100)):
        x = awkward_rows(dtype, length)
        assert_all_match(x, turns=(turn, turn + 3))
        if length < 2000:
            assert_all_match(np.ascontiguousarray(x.T), axis=0, turns=(turn + 1, turn + 4))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_equal_nans_and_zeros_keep_their_order_and_their_bits(device, dtype):
    rng = np.random.default_rng(0)
    for values in (nans(dtype), np.array([0.0, -0.0], dtype)):
        for length in (20, 5000):
            x, places = rng.choice(values, length), np.arange(length)
            for flipped in (False, True):
                assert_same_bits(sb.sort(x, descending=flipped, device=device), x)
                assert_same_bits(sb.argsort(x, descending=flipped, device=device), places)
                assert_same_bits(sb.topk(x, 9, largest=flipped, device=device), (x[:9], places[:9]))
            assert_same_bits(sb.kthvalue(x, 9, device=device), (x[8, ...], places[8, ...]))
            assert_same_bits(sb.cummax(x, device=device), (x, places))
            assert_same_bits(sb.cummin(x, device=device), (x, places))


def test_any_nonzero_byte_is_true(device):
    x = np.tile(np.array([255, 0, 1, 2, 0], np.uint8), 40)
    for op, arguments in calls(len(x), 1)[1:] + calls(len(x), 4)[1:]:
        got = getattr(sb, op)(x.view(bool), **arguments, device=device)
        want = getattr(oracle, op)(x != 0, **arguments)
        assert_same_bits(getattr(got, "indices", got), getattr(want, "indices", want), op)


@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_lengths_around_every_power_of_two(assert_all_match, dtype):
    for turn, length in enumerate(SHORT_LENGTHS):
        x = awkward_rows(dtype, length)
        # The oracle is slow, so in longer rows the kinds take turns. The last has few ties.
        assert_all_match(x if length < 300 else x[[turn % (len(x) - 1), -1]], turns=[turn])


@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32, INT64], ids=str)
def test_long_rows(assert_all_match, dtype):
    # Past 65,536, an index no longer fits in 16 bits.
    for turn, length in enumerate((16_385, 32_767, 65_536, 65_537, 70_001)):
        rows = awkward_rows(dtype, length)
        assert_all_match(rows[[-1, 1, -2, 0, -1][turn]], turns=[turn + 2 * dtype.itemsize])


@pytest.mark.parametrize("dtype", [INT16, FLOAT32, FLOAT64], ids=str)
def test_sorted_reversed_constant_and_few_valued_rows(assert_all_match, dtype):
    assert_all_match(patterns(dtype, 100), turns=range(9))
    assert_all_match(patterns(dtype, 5000), turns=(4, 1))
    assert_all_match(mode_rows(dtype, 2500), turns=(6, 7))


@pytest.mark.parametrize("dtype", [np.dtype(np.uint8), BFLOAT16, FLOAT32, INT64], ids=str)
def test_many_short_rows(assert_all_match, dtype):
    for turn, shape in enumerate([(3001, 3), (1001, 8), (301, 17), (131, 64), (67, 256)]):
        x = awkward(dtype, shape)
        assert_all_match(x, turns=(turn, 2 * turn + 1))
        assert_all_match(np.ascontiguousarray(x.T), axis=0, turns=[2 * turn])


@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32, INT64], ids=str)
def test_every_k(device, dtype):
    for length, ks in [(70, range(71)), (4500, [0, *edges(4500, 4)])]:
        x = awkward_rows(dtype, length)[[0, 1, -2, -1]]
        for largest in (False, True):
            values, indices = oracle.topk(x, length, largest=largest)
            for k in ks if length < 100 else ks[largest::3]:
                got = sb.topk(x, k, largest=largest, device=device)
                assert_same_bits(got, (values[:, :k], indices[:, :k]), f"top {k} of {length}")
                if k > 0 and not largest:
                    got = sb.kthvalue(x, k, device=device)
                    assert_same_bits(got, (values[:, k - 1], indices[:, k - 1]), f"entry {k}")


@pytest.mark.parametrize("outlier", [9, NAN])
def test_one_element_at_every_edge_decides(device, outlier):
    for length in (70, 4500):
        places, ramp = np.array(edges(length, 8)), np.arange(length)
        x = np.ones((len(places), length), np.float32)
        x[np.arange(len(x)), places] = outlier
        runner_up = (places == 0).astype(np.int64)
        assert_same_bits(sb.topk(x, 2, device=device).indices, np.stack([places, runner_up], 1))
        assert_same_bits(sb.kthvalue(x, length, device=device).indices, places)
        running = np.minimum(ramp, places[:, None])
        assert_same_bits(sb.cummax(x, device=device).indices, running)
        assert_same_bits(sb.cummin(-x, device=device).indices, running)
        if math.isnan(outlier):
            assert_same_bits(sb.median_low(x, device=device).indices, places)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(assert_all_match, layout):
    for turn, dtype in enumerate(WIDTHS):
        for axis in range(3):
            x = LAYOUTS[layout](awkward(dtype, (4, 9, 35), axis))
            assert_all_match(x, axis, turns=[turn + 3 * axis])


def test_a_long_row_with_strides(assert_all_match):
    x = awkward(FLOAT32, (9000, 2), axis=0, seed=1)
    assert_all_match(x[::-2], axis=0, turns=(4, 7))


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("keepdims", [False, True])
def test_one_element_from_an_axis_or_from_the_whole(assert_matches_oracle, axis, keepdims):
    for dtype in (FLOAT32, INT64):
        x = awkward(dtype, (5, 6, 21)).transpose(2, 0, 1)[::-1]
        assert_matches_oracle("kthvalue", x, k=4, axis=axis, keepdims=keepdims)
        assert_matches_oracle("median_low", x, axis=axis, keepdims=keepdims)


def test_the_highest_rank(assert_all_match):
    x = awkward(FLOAT32, (2, 1, 1, 1) * 8, axis=0).T
    for axis in (3, 30, -1):
        assert_all_match(x, axis)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(case=small_cases())
def test_small_arrays_in_any_layout(assert_all_match, case):
    assert_all_match(*case, turns=(1, 2))


@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_empty_input(assert_all_match, assert_matches_oracle, dtype):
    assert_all_match(np.empty((0, 5), dtype))
    assert_all_match(np.empty((5, 2, 0), dtype), axis=0)
    for shape in ((0,), (3, 0), (0, 0)):
        x = np.empty(shape, dtype)
        for op in ("sort", "argsort", "cummax", "cummin"):
            assert_matches_oracle(op, x)
        assert_matches_oracle("topk", x, k=0)


@pytest.mark.parametrize("axis", [0, -1])
def test_an_input_with_no_axes(device, axis):
    x, zero = nans(FLOAT32)[-1, ...], np.array(0)
    wanted = {"sort": x, "argsort": zero}
    for op in OPS:
        assert_same_bits(call(op, x, axis, device=device), wanted.get(op, (x, zero)), op)
    for op in ("kthvalue", "median_low"):
        assert_same_bits(call(op, x, axis, keepdims=True, device=device), (x, zero), op)
    assert_same_bits(sb.topk(x, 0, axis, device=device), (np.empty(0, FLOAT32), np.empty(0, INT64)))


@functools.cache
def work_for_threads(dtype, shape, axis):
    rng = np.random.default_rng(0)
    values = np.concatenate([random_bits(dtype, 3000, rng), np.zeros(300, dtype), limits(dtype)])
    x = rng.choice(values[values == values], shape)
    x.flat[-9:] = nans(dtype)[:9] if dtype in FLOATS and x.ndim > 1 else 0
    questions = calls(shape[axis], 6 if x.ndim == 1 else 1)
    return x, [(op, one, getattr(oracle, op)(x, axis=axis, **one)) for op, one in questions]


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [(FLOAT32, (280_001,), 0), (FLOAT64, (4001, 33), 1), (INT64, (2100, 61), 0)],
    ids=str,
)
def test_threads_never_change_a_bit(device, set_threads, dtype, shape, axis):
    x, answers = work_for_threads(dtype, shape, axis)
    threaded = device.startswith("cpu:") and device != "cpu:reference"
    for threads in THREADS if threaded else THREADS[-1:]:
        set_threads(threads)
        for op, arguments, want in answers:
            got = getattr(sb, op)(x, axis=axis, **arguments, device=device)
            assert_same_bits(got, want, f"{op} with {threads} threads")


@pytest.mark.parametrize("op", OPS)
def test_the_input_is_left_alone_and_shares_nothing_with_the_result(device, op):
    for x in (awkward(FLOAT32, (13, 70)), np.arange(1, 70), np.ones((9, 1))):
        before = x.copy()
        result = call(op, x, device=device)
        for output in result if isinstance(result, tuple) else [result]:
            output[...] = 0
        assert_same_bits(x, before)


def test_every_kind_of_array(device):
    x = awkward(FLOAT32, (13, 70))
    resident = sb.to_device(x, device)

    def fetched(tensor):
        assert tensor.device == device
        return tensor.numpy()

    for op, arguments in calls(70, 4) + calls(70, 5):
        want = getattr(oracle, op)(x, **arguments)
        for given_as, back in [
            (to_torch(x), from_torch),
            (resident, fetched),
            (big_endian(x), np.asanyarray),
            (read_only(x), np.asanyarray),
        ]:
            got = getattr(sb, op)(given_as, **arguments, device=device)
            assert_same_bits(
                tuple(map(back, got)) if isinstance(got, tuple) else back(got), want, op
            )


@pytest.mark.parametrize("op", OPS)
def test_the_default_axis_is_the_last(op):
    assert_same_bits(call(op, X[::-1, ::-1]), call(op, X[::-1, ::-1], 1))


@pytest.mark.parametrize("op", OPS)
def test_bad_arguments(op):
    assert "complex64" in message(TypeError, op, X.astype(np.complex64))
    for axis in (2, -3):
        assert str(axis) in message(IndexError, op, X, axis)
    for axis in (1.0, (0, 1)):
        assert "axis" in message(TypeError, op, X, axis)
    assert "opencl:99" in message(sb.DeviceError, op, X, device="opencl:99")


@pytest.mark.parametrize("op", ["sort", "argsort", "topk", "cummax", "cummin"])
def test_a_line_needs_an_axis(op):
    assert "axis" in message(TypeError, op, X, None)


@pytest.mark.parametrize("op", ["topk", "kthvalue", "median_low"])
def test_nothing_can_be_selected_from_an_empty_axis(device, op):
    for shape in ((0,), (3, 0), (0, 0)):
        message(ValueError, op, np.empty(shape), device=device)


@pytest.mark.parametrize("op", ["topk", "kthvalue"])
@pytest.mark.parametrize(
    ("k", "error"),
    [
        *((one, ValueError) for one in (-1, 4, 2**32 + 1, 2**64, -(2**64))),
        *((one, TypeError) for one in (1.0, "1", None, (1,))),
    ],
)
def test_a_bad_k(op, k, error):
    for x in (X, X[:0]):
        with pytest.raises(error, match=rf"^{op}: .*\bk\b"):
            getattr(sb, op)(x, k)


def test_kthvalue_counts_from_one():
    with pytest.raises(ValueError, match=r"^kthvalue: .*\bk\b.*0"):
        sb.kthvalue(X, 0)
    assert sb.kthvalue(X, np.int8(1)).values.tolist() == [0, 3]
    assert sb.kthvalue(X, 6, None).values == 5
