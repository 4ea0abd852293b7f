"""A small example of each kind of fault, and the results that a fixed tolerance misjudges."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.fft
import torch

import samebits as sb
from inputs import BFLOAT16
from samebits._cases import function_named, outputs_of
from verdicts import (
    INF,
    NAN,
    assert_fails,
    assert_passes,
    f32,
    left_to_right,
    normal,
    passes_assert_close,
    truncated,
)


def c64(values):
    return np.array(values, np.complex64)


def example(cause, op, inputs, theirs, right, verdict="wrong", **arguments):
    """`right` has all our outputs. A `verdict` of None allows either of the two that fail."""
    inputs = inputs if isinstance(inputs, tuple) else (inputs,)
    return pytest.param(cause, op, inputs, theirs, right, verdict, arguments, id=f"{cause}-{op}")


def spectrum_of_ones(dc):
    return c64([[dc] * 9, *[[0] * 9] * 3])


GRID = f32([[1, 2, 3], [4, 5, 6]])
DOUBLES = np.float64([[1, 2], [3, 4]])

# fmt: off
EXAMPLES = [
    example("index_out_of_range", "argmax", f32([-INF] * 3), 2**31 - 1, [0]),
    example("duplicate_index", "topk", f32([4, 4, 1]), ([4, 4], [0, 0]), [[4, 4], [0, 1]], k=2),
    example("duplicate_index", "topk", f32([4, 4, 1]), (None, [0, 0]), [[4, 4], [0, 1]], k=2),
    example("index_value_mismatch", "mode", f32([8, 3, 8]), (8, 1), [8, 2]),
    example("index_offset", "argmax", f32([[1, 9], [9, 1]]), [1, 2], [[1, 0]], axis=1),
    example("start_value", "max", f32([-7, -3, -9]), np.finfo(np.float32).tiny, [-3]),
    example("start_value", "max", f32([-7, -3, -9]), 1.18e-38, [-3]),
    example("start_value", "max", f32([-7, -3, -9]), 0, [-3]),
    example("nan_dropped", "cummax", f32([2, NAN, 7, 1]), [2, 2, 7, 7],
            [[2, NAN, NAN, NAN], [0, 1, 1, 1]]),
    example("tail_skipped", "argmax", f32([1, 2, 3, 4, 9]), 3, [4]),
    example("strides_ignored", "negative", GRID, [[-1, -3, -5], [-2, -4, -6]], [-GRID]),
    example("narrow_accumulator", "sum", np.ones(3000, np.float16), 2048, [3000], None),
    example("narrow_operands", "vecdot", (f32([2049.25]), f32([1])), 2050, [2049.25]),
    example("flush_to_zero", "argmax", f32([0, 3e-41]), 0, [1]),
    example("dtype_reinterpreted", "add", (DOUBLES, 2 * DOUBLES), [[384, 768], [1024, 1536]],
            [3 * DOUBLES]),
    example("intermediate_overflow", "tanh", f32(60), NAN, [1], "suspect"),
    example("intermediate_overflow", "divide", (c64(2e-30), c64(1e-30)), c64(complex(NAN, NAN)),
            [2], "suspect"),
    example("intermediate_overflow", "divide", (c64(2e-30), c64(1e-30)), NAN, [2], "suspect"),
    example("cancellation", "var", f32([10000, 10001, 10002]), 0, [f32(2 / 3)], None),
    example("rounding_mode", "astype", f32(1003), 1000, [1004], dtype=BFLOAT16),
    example("wrong_scale", "fft", np.ones((4, 9), np.float32), spectrum_of_ones(2 / 3),
            [spectrum_of_ones(2)], axis=0, norm="ortho"),
    example("wrong_scale", "fft", np.ones((4, 9), np.float32), spectrum_of_ones(4 / 3),
            [spectrum_of_ones(2)], axis=0, norm="ortho"),
    example("conjugated", "fft", f32([0, 1, 0, 0]), [1, 1j, -1, -1j], [[1, -1j, -1, 1j]]),
]
# fmt: on


@pytest.mark.parametrize(
    ("cause", "op", "inputs", "theirs", "right", "verdict", "arguments"), EXAMPLES
)
def test_example(cause, op, inputs, theirs, right, verdict, arguments):
    ours = outputs_of(function_named(op)(*inputs, **arguments))
    for got, due in zip(ours, right, strict=True):
        np.testing.assert_array_equal(got.astype(np.complex128), due)
    assert_passes(sb.judge(op, inputs, tuple(ours), **arguments), "identical")
    assert_fails(sb.judge(op, inputs, theirs, **arguments), verdict, cause)


def test_tie_rule():
    x = f32([5, 5])
    assert sb.argmax(x) == 0
    assert_fails(sb.judge("argmax", x, 1, rules="torch"), "wrong", "tie_rule")
    assert_passes(sb.judge("argmax", x, 1), "valid")


def test_index_overflow():
    # Overlapping windows make three billion elements of a few kilobytes. Only the last is a one.
    rows, columns = 50_000, 60_000
    memory = np.zeros(rows + columns - 1, np.int8)
    memory[-1] = 1
    x = np.lib.stride_tricks.sliding_window_view(memory, columns)
    report = sb.judge("argmax", x, np.int64(x.size - 1).astype(np.int32))
    assert_fails(report, "wrong", "index_overflow")
    assert "ours is index 2999999999" in str(report)


@pytest.mark.parametrize("left_behind", ["zeros", "NaN", "poison", "the input"])
def test_unwritten_output(left_behind):
    x = normal(1000)
    old = {"zeros": 0, "NaN": NAN, "poison": np.uint32(0xCDCDCDCD).view(np.float32)}
    theirs = np.exp(x)
    theirs[256:512] = old.get(left_behind, x[256:512])
    report = sb.judge("exp", x, theirs)
    assert_fails(report, "wrong", "unwritten_output")
    assert report.counts["wrong"] == 256


@pytest.mark.parametrize("bit", [14, 22, 27, 31])
@pytest.mark.parametrize("op", ["exp", "sum", "fft"])
def test_bit_flip(op, bit):
    x = normal((256, 16)) + 3
    theirs = {"exp": np.exp, "sum": left_to_right, "fft": scipy.fft.fft}[op](x).copy()
    arguments = {"axis": -1} if op == "sum" else {}
    assert_passes(sb.judge(op, x, theirs, **arguments))
    theirs.reshape(-1).view(np.uint32)[128] ^= 1 << bit
    report = sb.judge(op, x, theirs, **arguments)
    assert_fails(report, cause="bit_flip")
    assert report.counts["wrong"] + report.counts["suspect"] == 1
    assert f"bit {bit}" in str(report)


def test_a_failure_that_fits_no_fault_gets_no_cause():
    x = normal(500)
    report = sb.judge("exp", x, np.abs(normal(500, seed=1)))
    assert (report.verdict, report.causes) == ("wrong", [])


def left_to_right_sums():
    x = normal((16, 10_000))
    return "sum", (x,), left_to_right(x), x.sum(axis=1), {"axis": 1}


def products_in_double_precision():
    x, y = normal((64, 4096)), normal((64, 4096), seed=1)
    precise = (x.astype(np.float64) * y).sum(axis=1).astype(np.float32)
    return "vecdot", (x, y), precise, left_to_right(x * y), {}


def another_fft():
    x = normal((16, 2048), np.complex64)
    return "fft", (x,), torch.fft.fft(torch.tensor(x)).numpy(), scipy.fft.fft(x), {}


def other_ties_among_logits():
    x = normal((4, 32_000), BFLOAT16)
    first = np.argsort(-f32(x), kind="stable")[:, :50]
    last = np.argsort(f32(x), kind="stable")[:, :-51:-1]
    return "topk", (x,), (None, last), first, {"k": 50}


@pytest.mark.parametrize(
    "case", [left_to_right_sums, products_in_double_precision, another_fft, other_ties_among_logits]
)
def test_honest_results_that_assert_close_rejects(case):
    op, inputs, theirs, expected, arguments = case()
    assert not passes_assert_close(outputs_of(theirs)[-1], expected)
    assert_passes(sb.judge(op, inputs, theirs, **arguments))


def zeros_for_small_shares():
    inputs = np.ones(200_000, np.float32), f32(200_000)
    return "unwritten_output", "divide", inputs, np.zeros(200_000, np.float32), {}


def zeroed_faint_spectrum():
    x = normal(256, np.complex64) * f32(1e-8)
    return "unwritten_output", "fft", (x,), np.zeros_like(x), {}


def conjugated_faint_spectrum():
    x = normal(256) * f32(1e-8)
    return "conjugated", "fft", (x,), scipy.fft.fft(x).conj(), {}


def half_variance_over_n():
    x = normal((256, 2048), np.float16)
    biased = f32(x).var(axis=1).astype(np.float16)
    return "wrong_scale", "var", (x,), biased, {"axis": 1, "correction": 1}


def truncation_to_bfloat16():
    x = normal(1000)
    return "rounding_mode", "astype", (x,), truncated(x, 16).astype(BFLOAT16), {"dtype": BFLOAT16}


def flushed_subnormals():
    x = normal(1000) * f32(1e-19)
    squares = x * x
    squares[squares < np.finfo(np.float32).tiny] = 0
    return "flush_to_zero", "multiply", (x, x), squares, {}


@pytest.mark.parametrize(
    "case",
    [
        zeros_for_small_shares,
        zeroed_faint_spectrum,
        conjugated_faint_spectrum,
        half_variance_over_n,
        truncation_to_bfloat16,
        flushed_subnormals,
    ],
)
def test_faults_that_assert_close_accepts(case):
    cause, op, inputs, theirs, arguments = case()
    assert passes_assert_close(theirs, function_named(op)(*inputs, **arguments))
    assert_fails(sb.judge(op, inputs, theirs, **arguments), cause=cause)


def test_indices_that_count_from_one():
    x = normal((40, 9))
    assert_fails(sb.judge("argmax", x, x.argmax(1) + 1, axis=1), "wrong", "index_offset")


def test_a_running_sum_in_half_precision_is_no_wrong_scale():
    x = np.ones((8, 3000), np.float16)
    report = sb.judge("sum", x, left_to_right(x), axis=1)
    assert_fails(report, cause="narrow_accumulator")
    assert "wrong_scale" not in report.causes


def test_a_norm_whose_squares_overflow_has_that_cause_alone():
    x = normal((20, 8)) * f32(1e30)
    with np.errstate(over="ignore"):
        report = sb.judge("norm", x, np.sqrt((x * x).sum(1)), axis=1)
    assert report.causes == ["intermediate_overflow"]


def test_a_sigmoid_whose_exponential_overflows():
    x = np.linspace(-100, -89, 50, dtype=np.float32)
    with np.errstate(over="ignore"):
        report = sb.judge("sigmoid", x, 1 / (1 + np.exp(-x)))
    # Every true result is subnormal, so flushing would give the same zeros.
    assert_fails(report, "suspect")
    assert sorted(report.causes) == ["flush_to_zero", "intermediate_overflow"]


def test_a_sigmoid_that_cancels_is_given_no_cause():
    x = np.linspace(-16, -6, 200, dtype=np.float32)
    report = sb.judge("sigmoid", x, (np.tanh(x / 2) + 1) / 2)
    assert_fails(report)
    assert report.causes == []


def test_an_integer_sum_in_float64_is_not_blamed_on_float32():
    report = sb.judge("sum", np.int64([-(2**63), 1]), np.int64(-(2**63)))
    assert_fails(report, "wrong", "narrow_accumulator")
    assert "float64" in str(report)
    assert "float32" not in str(report)


def test_a_running_sum_that_starts_right_has_no_wrong_start():
    x = np.full(1670, 3, BFLOAT16)
    theirs = sb.cumsum(x)
    theirs[1439::64] += BFLOAT16.type(32)
    report = sb.judge("cumsum", x, theirs)
    assert_fails(report)
    assert "start_value" not in report.causes


def test_a_scale_rounded_to_float32_is_shown_by_its_distance_from_one():
    x = normal(48, np.complex128)
    report = sb.judge("ifft", x, scipy.fft.ifft(x, norm="forward") * float(f32(1 / 48)))
    assert_fails(report, cause="wrong_scale")
    assert "1 + 3e-08" in str(report)


def test_float64_quotients_that_are_cut_toward_zero():
    x, y = normal((2, 200), np.float64)
    nearest = x / y
    too_large = [
        abs(Fraction(q) * Fraction(b)) > abs(a) for a, b, q in zip(x, y, nearest, strict=True)
    ]
    cut = np.where(too_large, np.nextafter(nearest, 0), nearest)
    assert_fails(sb.judge("divide", (x, y), cut), "suspect", "rounding_mode")
    assert_passes(sb.judge("divide", (x, y), x * (1 / y)), "rounding")
