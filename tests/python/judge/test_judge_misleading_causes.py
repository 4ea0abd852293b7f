"""Faults that look like others get their own cause, or none, and a report that is easy to read."""

import ml_dtypes
import numpy as np
import pytest

import samebits as sb

bfloat16, f32 = ml_dtypes.bfloat16, np.float32


@pytest.fixture
def factors():
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape).astype(bfloat16) for shape in ((32, 512), (512, 32))]


def test_a_lost_block_of_a_16_bit_product_is_skipped_terms(factors):
    a, b = factors
    lacking = a.copy()
    lacking[:, 64:96] = 0
    report = sb.judge("matmul", (a, b), sb.matmul(lacking, b))
    assert report.causes == ["terms_skipped"]
    assert "terms 64 to 95 of 512" in report.text


def test_the_text_says_where_the_failures_lie(factors):
    got = sb.matmul(*factors)
    got[8:16, 16:] = 0
    assert "The failures fill [8:16, 16:32]." in sb.judge("matmul", tuple(factors), got).text


def test_a_result_without_sound_ones_beside_it_does_not_blame_the_hardware():
    report = sb.judge("median_low", [7.0, 5, 6, 8], 6.5)
    assert (report.verdict, report.causes) == ("wrong", [])


def test_integers_that_tie_in_16_bits_are_narrow_operands():
    assert sb.judge("argmax", np.int32([1000, 1001]), 0).causes == ["narrow_operands"]


def test_row_numbers_along_an_axis_of_one_are_an_offset():
    report = sb.judge("argmax", np.zeros((4, 1), f32), np.arange(4), axis=1)
    assert report.causes == ["index_offset", "index_out_of_range"]


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
@pytest.mark.parametrize(("terms", "bins"), [(2000, 4), (300, 16), (4000, 50)])
def test_16_bit_atomics_are_a_narrow_accumulator(dtype, terms, bins):
    rng = np.random.default_rng(terms)
    index, source = rng.integers(bins, size=terms), rng.random(terms).astype(dtype)
    got, order = np.zeros(bins, dtype), rng.permutation(terms)
    np.add.at(got, index[order], source[order])
    report = sb.judge("index_add", (np.zeros(bins, dtype), index, source), got)
    assert report.causes[0] == "narrow_accumulator"


@pytest.mark.parametrize("shape", [(1, 12), (8, 64), (4, 1000)])
def test_a_scaled_softmax_is_a_wrong_scale(shape):
    x = np.random.default_rng(0).standard_normal(shape).astype(np.float16)
    got = (sb.softmax(x).astype(f32) * 1.02).astype(np.float16)
    assert sb.judge("softmax", x, got).causes[0] == "wrong_scale"


def test_a_finding_shows_the_exact_value_and_two_figures_that_differ():
    x = np.float16([959, 0.2, 0.06, 0.001, 1e-7])
    (finding,) = sb.judge("sum", x, np.float16(959)).findings
    assert finding.detail.startswith("959 is off by 0.261 from the exact 959.26")
    assert "reaches 0.25" in finding.detail


def test_a_format_in_which_all_overflows_is_not_offered_as_an_excuse():
    report = sb.judge("max", f32([69120, 4e11, 2e6, 1]), f32(69120))
    assert (report.causes, report.notes) == ([], [])
