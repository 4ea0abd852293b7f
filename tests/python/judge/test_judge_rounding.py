"""The judge on results that round: where honest ends, and where suspect becomes wrong."""

import json

import numpy as np
import pytest
import scipy.fft
import scipy.special
import torch

import samebits as sb
from inputs import BFLOAT16, FLOATS
from verdicts import (
    INF,
    NAN,
    assert_fails,
    assert_passes,
    f32,
    left_to_right,
    normal,
    printed,
    truncated,
)


def stepped(x, steps):
    """Each value that many steps of its type further from zero."""
    bits = x.view(f"i{x.itemsize}")
    return (bits + np.asarray(steps, bits.dtype)).view(x.dtype)


def by_lanes(x, lanes=8):
    return left_to_right(left_to_right(x.reshape(len(x), -1, lanes).swapaxes(1, 2)))


ORDERS = {
    "left to right": left_to_right,
    "right to left": lambda x: left_to_right(x[:, ::-1]),
    "shuffled": lambda x: left_to_right(np.random.default_rng(1).permuted(x, axis=1)),
    "pairwise": lambda x: x.sum(axis=1),
    "blocked": lambda x: left_to_right(left_to_right(x.reshape(len(x), -1, 256))),
    "by lanes": by_lanes,
    "more precise": lambda x: x.sum(axis=1, dtype=np.longdouble).astype(x.dtype),
}


class TestSums:
    @pytest.mark.parametrize("order", ORDERS)
    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    def test_every_usual_order_passes(self, order, dtype):
        for x in normal((16, 4096), dtype), normal((16, 4096), dtype) + 100:
            assert_passes(sb.judge("sum", x, ORDERS[order](x), axis=1))

    @pytest.mark.parametrize("length", [1000, 200_000])
    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    def test_equal_terms_whose_errors_all_lean_one_way(self, dtype, length):
        x = np.repeat(np.array([[0.1], [1 / 3], [0.7], [-1e-3]], dtype), length, axis=1)
        assert_passes(sb.judge("sum", x, left_to_right(x), axis=1), "rounding")
        assert_passes(sb.judge("mean", x, left_to_right(x) / dtype(length), axis=1), "rounding")
        assert_passes(sb.judge("vecdot", (x, x), left_to_right(x * x)), "rounding")
        assert_passes(sb.judge("cumsum", x[0], np.cumsum(x[0])), "rounding")

    def test_the_verdict_worsens_with_the_error(self):
        x = normal(10_000)
        ours = sb.sum(x)
        verdicts = [sb.judge("sum", x, ours + f32(off)).verdict for off in (0, 1e-4, 0.3, 50)]
        assert verdicts == ["identical", "rounding", "suspect", "wrong"]

    def test_no_order_of_additions_is_wrong(self):
        # Each small term is lost against the first, which is as bad as rounding gets.
        x = f32([1, *[2**-24] * 5000, -1])
        assert left_to_right(x) == 0
        assert sb.judge("sum", x, f32(0)).verdict != "wrong"

    def test_the_bound_follows_the_scale_of_the_input(self):
        for scale in 2.0**-90, 1, 2.0**90:
            x = normal((8, 100)) * f32(scale)
            assert_passes(sb.judge("sum", x, left_to_right(x), axis=1), "rounding")
            assert_fails(sb.judge("sum", x, left_to_right(x) + f32(scale / 50), axis=1), "wrong")

    def test_terms_that_cancel_make_a_pass_inconclusive(self):
        x = f32([[1e8, 1, -1e8], [1, 2**-24, 2**-24]])
        report = sb.judge("sum", x, left_to_right(x), axis=1)
        assert_passes(report, "rounding")
        assert (report.counts["rounding"], report.inconclusive) == (2, 1)
        assert "1 result is inconclusive" in str(report)

    @pytest.mark.parametrize("dtype", [np.dtype(np.float16), BFLOAT16], ids=str)
    def test_16_bit_sums_are_kept_in_float32_unless_declared(self, dtype):
        x = np.abs(normal((16, 500), dtype))
        assert_passes(sb.judge("sum", x, left_to_right(f32(x)).astype(dtype), axis=1))
        assert_fails(sb.judge("sum", x, left_to_right(x), axis=1), cause="narrow_accumulator")
        assert_passes(sb.judge("sum", x, left_to_right(x), axis=1, accumulate=dtype), "rounding")

    def test_tf32_operands_fail_unless_declared(self):
        x, y = normal((32, 64)), normal((32, 64), seed=1)
        theirs = left_to_right(truncated(x, 13) * truncated(y, 13))
        assert_fails(sb.judge("vecdot", (x, y), theirs), cause="narrow_operands")
        assert_passes(sb.judge("vecdot", (x, y), theirs, operands="tf32"), "rounding")

    @pytest.mark.parametrize(
        ("op", "x", "theirs"),
        [
            ("sum", [3e38, 3e38, -3e38], INF),
            ("mean", [3e38, 3e38], INF),
            ("norm", [3e30, 4e30], INF),
            ("norm", [3e-30, 4e-30], 0),
        ],
    )
    def test_overflow_on_the_way_is_suspect(self, op, x, theirs):
        assert_fails(sb.judge(op, f32(x), theirs), "suspect", "intermediate_overflow")

    def test_values_that_are_not_finite(self):
        assert_passes(sb.judge("sum", f32([INF, -INF]), -NAN), "identical")
        assert_passes(sb.judge("sum", f32([1, -1]), -0.0), "valid")
        assert_passes(sb.judge("var", f32([1]), 0, correction=1), "valid")
        assert_fails(sb.judge("sum", f32([1, NAN, 2]), 3), "wrong", "nan_dropped")
        for x, theirs in ([1, 2], NAN), ([1, 2], INF), ([1, INF], -INF), ([1, INF], 1):
            assert_fails(sb.judge("sum", f32(x), theirs), "wrong")

    def test_integer_sums_do_not_round(self):
        x = np.int64([2**60, 1])
        assert_passes(sb.judge("sum", x, x.sum()), "identical")
        assert_fails(sb.judge("sum", x, 2**60), "wrong")

    @pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
    @pytest.mark.parametrize("op", ["sum", "mean", "var", "std", "norm", "cumsum"])
    def test_numpy_passes_and_a_thousandth_more_fails(self, op, dtype):
        x = normal((60, 5, 8), dtype) + 2
        axis = 0 if op == "cumsum" else (0, 2)
        theirs = getattr(np.linalg if op == "norm" else np, op)(x, axis=axis)
        assert_passes(sb.judge(op, x, theirs, axis=axis))
        assert_fails(sb.judge(op, x, theirs * 1.001, axis=axis))

    def test_index_add_in_any_order_but_with_no_lost_update(self):
        x, source, index = normal(8), normal(400, seed=1), np.arange(400) % 8
        theirs, racing = x.copy(), x.copy()
        np.add.at(theirs, index[::-1], source[::-1])
        racing[index] += source
        assert_passes(sb.judge("index_add", (x, index, source), theirs), "rounding")
        assert_fails(sb.judge("index_add", (x, index, source), racing), "wrong")

    def test_only_our_bits_pass_under_our_rules(self):
        x = normal((8, 500))
        report = sb.judge("sum", x, left_to_right(x), axis=1, rules="samebits")
        assert (report.verdict, report.causes) == ("wrong", [])


class TestElementwise:
    @pytest.mark.parametrize("dtype", FLOATS, ids=str)
    @pytest.mark.parametrize("op", ["add", "subtract", "multiply", "maximum"])
    def test_ieee_operations_leave_no_room(self, op, dtype):
        x, y = normal((10, 30), dtype), normal(30, dtype, seed=1)
        theirs = getattr(np, op)(x, y)
        assert_passes(sb.judge(op, (x, y), theirs), "identical")
        theirs[7, 11:12] = stepped(theirs[7, 11:12], 1)
        report = sb.judge(op, (x, y), theirs)
        assert_fails(report, "wrong")
        assert (report.counts["wrong"], report.findings[0].position) == (1, (7, 11))

    def test_honest_shortcuts(self):
        x, y, z = (normal(1000, seed=seed) for seed in range(3))
        assert_passes(sb.judge("divide", (x, y), x * (1 / y)), "rounding")
        assert_passes(sb.judge("divide", (x, 3.0), x * f32(1 / 3)), "rounding")
        assert_passes(sb.judge("fma", (x, y, z), x * y + z), "rounding")

    @pytest.mark.parametrize("op", ["multiply", "divide"])
    def test_the_textbook_complex_formulas(self, op):
        x, y = normal(1000, np.complex64), normal(1000, np.complex64, seed=1)
        w = y if op == "multiply" else y.conj()
        real, imag = x.real * w.real - x.imag * w.imag, x.real * w.imag + x.imag * w.real
        square = 1 if op == "multiply" else y.real**2 + y.imag**2
        theirs = (real / square + 1j * (imag / square)).astype(np.complex64)
        assert_passes(sb.judge(op, (x, y), theirs), "rounding")
        assert_fails(sb.judge(op, (x, y), theirs.conj()), "wrong", "conjugated")

    def test_what_no_rule_defines_is_valid(self):
        assert_passes(sb.judge("maximum", (f32(0), f32(-0.0)), -0.0), "valid")
        assert_passes(sb.judge("astype", f32([300, NAN]), [44, -128], dtype="int8"), "valid")
        assert_fails(sb.judge("astype", f32([2.7]), [3], dtype="int8"), "wrong")

    def test_only_onnx_leaves_the_maximum_of_a_nan_open(self):
        inputs = f32([1, NAN]), f32([2, 5])
        assert_fails(sb.judge("maximum", inputs, [2, 5]), "wrong", "nan_dropped")
        assert_passes(sb.judge("maximum", inputs, [2, 5], rules="onnx"), "valid")

    def test_integers_wrap(self):
        x = np.int8([100, 3])
        assert_passes(sb.judge("add", (x, x), x + x), "identical")
        assert_fails(sb.judge("add", (x, x), [127, 6]), "wrong")


MATHS = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "sin", "cos", "tanh")},
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "erf": scipy.special.erf,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("op", MATHS)
class TestMaths:
    def test_a_library_passes(self, op, dtype):
        x = np.append(normal(500, dtype) * 3, np.array([0, -0.0, 1, -1, INF, -INF, NAN], dtype))
        with np.errstate(all="ignore"):
            assert_passes(sb.judge(op, x, MATHS[op](x)))
        assert_passes(sb.judge(op, x, getattr(torch, op)(torch.tensor(x))))

    def test_the_verdict_worsens_with_the_error(self, op, dtype):
        x = np.abs(normal(200, dtype)) + 0.1
        ours = getattr(sb, op)(x)
        signs = np.random.default_rng(0).choice([-1, 1], x.size)
        far = 2 ** (np.finfo(dtype).nmant - 4)
        verdicts = [sb.judge(op, x, stepped(ours, signs * n)).verdict for n in (0, 4, 100, far)]
        assert verdicts == ["identical", "rounding", "suspect", "wrong"]


def test_formulas_that_lose_small_arguments_fail():
    x = np.abs(normal(100)) * f32(1e-6)
    assert_fails(sb.judge("expm1", x, np.exp(x) - 1), "wrong")
    assert_fails(sb.judge("log1p", x, np.log(1 + x)), "wrong")


class TestFourier:
    @pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
    @pytest.mark.parametrize("form", ["", "2", "n"])
    @pytest.mark.parametrize("stem", ["fft", "ifft", "rfft", "irfft"])
    def test_scipy_passes_but_not_with_another_scale(self, stem, form, norm):
        op, x = stem + form, normal((3, 12, 17), np.float32 if stem == "rfft" else np.complex64)
        theirs = getattr(scipy.fft, op)(x, norm=norm)
        assert_passes(sb.judge(op, x, theirs, norm=norm), "rounding")
        other = "forward" if norm == "ortho" else "ortho"
        assert_fails(sb.judge(op, x, theirs, norm=other), "wrong", "wrong_scale")

    @pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
    @pytest.mark.parametrize("n", [1, 2, 97, 360, 1009, 4096])
    def test_any_length_with_padding_or_cropping(self, n, dtype):
        x = normal((400, 3), dtype)
        assert_passes(sb.judge("fft", x, scipy.fft.fft(x, n, axis=0), n=n, axis=0))

    def test_a_loud_tone_sets_the_noise_of_the_quiet_bins(self):
        x = np.exp(2j * np.pi * 37 * np.arange(4096) / 4096).astype(np.complex64)
        assert_passes(sb.judge("fft", x, scipy.fft.fft(x)), "rounding")

    def test_a_loud_row_hides_no_fault_in_a_quiet_one(self):
        x = normal((2, 256), np.complex64) * f32([[1e10], [1]])
        theirs = scipy.fft.fft(x)
        theirs[1, 40] += 0.5
        report = sb.judge("fft", x, theirs)
        assert_fails(report, "wrong")
        assert (report.counts["wrong"], report.findings[0].position) == (1, (1, 40))

    def test_single_precision_behind_a_double_result(self):
        x = normal(256, np.complex128)
        theirs = scipy.fft.fft(x.astype(np.complex64)).astype(np.complex128)
        assert_fails(sb.judge("fft", x, theirs), "wrong", "narrow_operands")

    def test_which_outputs_are_nan_is_open_but_some_must_be(self):
        x = normal(64, np.complex64)
        clean = scipy.fft.fft(x)
        x[5] = INF
        assert_passes(sb.judge("fft", x, scipy.fft.fft(x)), "identical", "valid")
        assert_passes(sb.judge("fft", x, np.full_like(x, complex(NAN, NAN))), "valid")
        assert_fails(sb.judge("fft", x, clean), "wrong")


PRINTABLE = {
    "sum": (left_to_right, {"axis": 1}),
    "var": (lambda x: x.var(axis=1), {"axis": 1}),
    "cumsum": (lambda x: x.cumsum(axis=1), {}),
    "exp": (np.exp, {}),
    "negative": (np.negative, {}),
    "irfft": (scipy.fft.irfft, {}),
}


@pytest.mark.parametrize("form", ["%.4f", "%.4e"])
@pytest.mark.parametrize("op", PRINTABLE)
def test_text_is_judged_at_its_precision(tmp_path, op, form):
    function, arguments = PRINTABLE[op]
    x = normal((6, 20))
    theirs = function(x)
    x_text, their_text = printed(tmp_path, x, form), printed(tmp_path, theirs, form)
    for given, got in (x_text, theirs), (x, their_text), (x_text, their_text):
        report = sb.judge(op, given, got, **arguments)
        assert_passes(report)
        assert "was printed to" in str(report)
    assert_fails(sb.judge(op, x, np.asarray(their_text), **arguments))
    their_text.flat[3] += 0.02
    assert_fails(sb.judge(op, x_text, their_text, **arguments))


def test_the_report_places_and_counts_every_result():
    x = normal((40, 200))
    theirs = np.exp(x)
    theirs[33, 150], theirs[2, 3] = NAN, theirs[2, 3] * f32(1.00001)
    report = sb.judge("exp", x, theirs)
    form = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert form == report.to_dict()
    assert (form["version"], form["shape"], form["text"]) == (1, [40, 200], str(report))
    worst = [(found["position"], found["verdict"]) for found in form["findings"][:2]]
    assert worst == [([33, 150], "wrong"), ([2, 3], "suspect")]
    grid, bars = report._map, report._histogram
    cell = [grid["row_step"], grid["column_step"]]
    np.testing.assert_array_equal(
        np.argwhere(grid["failed"]), np.array([[2, 3], [33, 150]]) // cell
    )
    assert sum(report.counts.values()) == sum(bars["counts"]) == x.size
    assert sum(bars["counts"][bars["edges"].index(1) + 1 :]) == 2


def test_assert_valid_raises_the_report():
    x = normal(100)
    sb.testing.assert_valid("sum", x, left_to_right(x))
    with pytest.raises(AssertionError) as failure:
        sb.testing.assert_valid("sum", x, left_to_right(x[:96]))
    assert str(failure.value) == str(sb.judge("sum", x, left_to_right(x[:96])))


ONES = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "arguments", "error", "words"),
    [
        ("total", ONES, 6, {}, ValueError, "one of .*sum.*'total'"),
        ("sum", (ONES, ONES), 6, {}, ValueError, "expected 1 input"),
        ("add", ONES, ONES, {}, ValueError, "expected 2 inputs"),
        ("sum", ONES, (6, 0), {}, ValueError, "at most 1"),
        ("sum", ONES, None, {}, ValueError, "neither"),
        ("sum", ONES, [3, 3], {"axis": 0}, ValueError, "shape"),
        ("sum", ONES, np.int32(6), {}, TypeError, "float32.*int32"),
        ("sum", ONES, 6, {"axis": 2}, IndexError, "axis"),
        ("sum", ONES, 6, {"correction": 1}, ValueError, "does not take correction"),
        ("sum", ONES, 6, {"rtol": 0.1}, TypeError, "rtol"),
        ("sum", ONES, 6, {"accumulate": "int8"}, ValueError, "accumulate.*int8"),
        ("sum", ONES, 6, {"rules": "lax"}, ValueError, "rules.*lax"),
        ("exp", ONES, ONES, {"axis": 0}, ValueError, "does not take axis"),
        ("add", (ONES, ONES.T), ONES, {}, ValueError, "broadcast"),
        ("astype", ONES, ONES, {}, ValueError, "needs dtype"),
        ("fft", ONES, ONES, {}, TypeError, "complex64.*float32"),
        ("fft", ONES, ONES + 0j, {"n": 4}, ValueError, "shape"),
        ("fft", ONES, ONES + 0j, {"axes": (0,)}, ValueError, "does not take axes"),
        ("fft", ONES, ONES + 0j, {"norm": "unit"}, ValueError, "norm.*unit"),
    ],
)
def test_errors(op, inputs, outputs, arguments, error, words):
    with pytest.raises(error, match=words):
        sb.judge(op, inputs, outputs, **arguments)


def test_an_inverse_real_transform_whose_dropped_parts_outweigh_its_result():
    x = (normal((2003, 2)) * 1e-4 + np.linspace(-1, 1, 2003)[:, None] * 1e2).astype(np.complex64)
    x[0] = 0
    x[1:] = (x[1:] - x[:0:-1]) / 2 + normal((2002, 2), seed=1) * np.float32(1e-3)
    theirs = scipy.fft.irfft2(x)
    assert_passes(sb.judge("irfft2", x, theirs), "rounding")
    assert_fails(sb.judge("irfft2", x, np.zeros_like(theirs) + np.float32(0.1)))


def test_a_ramp_whose_losses_change_sign_passes_from_left_to_right():
    x = np.linspace(-1, 3, 2 * 4097 * 2).astype(np.float32).reshape(2, 4097, 2)
    assert sb.judge("sum", x, np.cumsum(x, axis=1)[:, -1], axis=1).verdict == "rounding"
