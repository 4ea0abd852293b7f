"""What GPUs really do passes, and no declaration lets a gross fault pass with it."""

import ml_dtypes
import numpy as np
import pytest

import samebits as sb
from oracle import tensor_cores

bfloat16, f32 = ml_dtypes.bfloat16, np.float32
TYPES = {
    "float16": np.float16,
    "bfloat16": bfloat16,
    "tf32": f32,
    "float8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8_e5m2": ml_dtypes.float8_e5m2,
}


PAIRS = [(gpu, kind) for gpu, kinds in tensor_cores.UNITS.items() for kind in kinds]


def factors(dtype, k, size=32, positive=False):
    rng = np.random.default_rng(k)
    draw = rng.random if positive else rng.standard_normal
    return draw((size, k)).astype(dtype), draw((k, size)).astype(dtype)


def wide_product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def added_in(dtype, a, b):
    total = np.zeros((len(a), b.shape[1]), dtype)
    for column, row in zip(a.T.astype(f32), b.astype(f32), strict=True):
        total = (total.astype(f32) + np.outer(column, row)).astype(dtype)
    return total


@pytest.mark.parametrize("positive", [False, True], ids=["normal", "positive"])
@pytest.mark.parametrize("k", [64, 1024, 16384])
@pytest.mark.parametrize(("gpu", "kind"), PAIRS)
def test_every_generation_passes_and_fails_without_a_block(gpu, kind, k, positive):
    a, b = factors(TYPES[kind], k, 6, positive)
    declared = {"operands": "tf32"} if kind == "tf32" else {}
    honest = tensor_cores.product(a, b, gpu, kind)
    report = sb.judge("matmul", (a, b), honest, **declared)
    assert report.ok, report
    assert report.verdict == "identical" or gpu in report.notes[0]

    lacking = a.copy()
    lacking[:, 32:64] = 0
    faulty = tensor_cores.product(lacking, b, gpu, kind)
    honest_error = np.abs(honest - wide_product(a, b)).max()
    if np.abs(faulty - honest).mean() > 1.5 * honest_error:
        assert not sb.judge("matmul", (a, b), faulty, **declared).ok
    else:
        # Only float8 sums, which keep 13 bits, lose as much by honest means.
        assert kind.startswith("float8")


def test_a_long_float16_product_on_tensor_cores_is_rounding():
    a, b = factors(np.float16, 4096, 16, positive=True)
    got = tensor_cores.product(a, b, "V100", "float16").astype(np.float16)
    report = sb.judge("matmul", (a, b), got)
    assert report.verdict == "rounding"
    assert "bit for bit what the tensor cores of V100 give" in report.text


def test_one_changed_bit_is_no_longer_called_bit_for_bit():
    a, b = factors(np.float16, 256, 8)
    got = tensor_cores.product(a, b, "H100", "float16")
    got[3, 3] = np.nextafter(got[3, 3], f32(np.inf))
    report = sb.judge("matmul", (a, b), got)
    assert report.ok
    assert "bit for bit" not in report.text


def test_float32_operands_get_no_allowance_for_tensor_cores():
    a, b = factors(f32, 256)
    report = sb.judge("matmul", (a, b), tensor_cores.product(a, b, "A100", "tf32"))
    assert (report.ok, report.causes[0]) == (False, "narrow_operands")
    assert 'It passes with operands="tf32"' in report.text


@pytest.mark.parametrize("k", [4096, 16384])
@pytest.mark.parametrize(("factor", "cause"), [(0, "unwritten_output"), (0.5, "wrong_scale")])
def test_a_narrow_accumulator_excuses_no_gross_fault(k, factor, cause):
    a, b = factors(bfloat16, k, 12)
    got = (wide_product(a, b) * factor + 0.0).astype(bfloat16)
    report = sb.judge("matmul", (a, b), got, accumulate="bfloat16")
    assert (report.verdict, report.causes[:1]) == ("wrong", [cause])
    assert "an rms of" in report.notes[0]
    assert "It passes with" not in report.text


def test_a_narrow_accumulator_passes_once_declared():
    a, b = factors(bfloat16, 4096, 12)
    got = added_in(bfloat16, a, b)
    assert sb.judge("matmul", (a, b), got, accumulate="bfloat16").ok
    report = sb.judge("matmul", (a, b), got)
    assert report.causes == ["narrow_accumulator"]
    assert 'It passes with accumulate="bfloat16"' in report.text


@pytest.mark.parametrize("more", [{}, {"operands": "float16"}, {"partials": "bfloat16"}])
def test_a_sum_of_positive_terms_is_never_zero(more):
    x = np.random.default_rng(0).random(16384).astype(bfloat16)
    assert sb.judge("sum", x, bfloat16(0), accumulate="bfloat16", **more).verdict == "wrong"


@pytest.mark.parametrize("declaration", ["operands", "accumulate"])
def test_half_of_a_transform_is_wrong_whatever_is_declared(declaration):
    x = np.random.default_rng(0).standard_normal(4096).astype(f32)
    half = np.fft.fft(x).astype(np.complex64) / 2
    report = sb.judge("fft", x, half, **{declaration: "bfloat16"})
    assert (report.verdict, report.causes) == ("wrong", ["wrong_scale"])


def test_tf32_does_not_excuse_bfloat16():
    a, b = factors(f32, 256)
    got = a.astype(bfloat16).astype(f32) @ b.astype(bfloat16).astype(f32)
    report = sb.judge("matmul", (a, b), got, operands="tf32")
    assert (report.verdict, report.causes) == ("suspect", ["narrow_operands"])
    assert 'It passes with operands="bfloat16"' in report.text


def test_stored_partial_sums_pass_once_declared_and_a_lost_one_does_not():
    a, b = factors(bfloat16, 2048)
    parts = [
        wide_product(a[:, i : i + 512], b[i : i + 512]).astype(bfloat16).astype(f32)
        for i in range(0, 2048, 512)
    ]
    got = sum(parts).astype(bfloat16)
    report = sb.judge("matmul", (a, b), got)
    assert not report.ok
    assert 'It passes with partials="bfloat16"' in report.text
    assert sb.judge("matmul", (a, b), got, partials="bfloat16").ok
    lost = (sum(parts) - parts[1]).astype(bfloat16)
    report = sb.judge("matmul", (a, b), lost, partials="bfloat16")
    assert (report.verdict, report.causes) == ("wrong", ["terms_skipped"])


def test_fast_maths_is_named_and_passes_once_declared():
    x, got = f32(12.7), f32(327747.56)
    report = sb.judge("exp", x, got)
    assert (report.verdict, report.causes) == ("suspect", ["fast_maths"])
    assert "It passes with fast_maths=True" in report.text
    assert sb.judge("exp", x, got, fast_maths=True).ok
    assert not sb.judge("exp", x, got * f32(1.001), fast_maths=True).ok


@pytest.mark.parametrize("given", [np.float16, bfloat16, f32, np.float64])
@pytest.mark.parametrize("stored", [np.float16, bfloat16, f32, np.float64])
def test_an_output_of_another_floating_type_is_judged(given, stored):
    a, b = factors(given, 64, 8)
    got = wide_product(a, b).astype(np.float64 if given == np.float64 else f32).astype(stored)
    assert sb.judge("matmul", (a, b), got).ok
    got[2, 5] *= stored(1.5)
    assert not sb.judge("matmul", (a, b), got).ok


def test_an_infinity_that_the_exact_product_rounds_to_passes():
    a, b = f32([[3e38, -3e38, -3e38, -3e38]]), np.full((4, 1), 2, f32)
    assert sb.judge("matmul", (a, b), f32([[-np.inf]])).ok


def test_a_softmax_of_huge_numbers_still_has_to_sum_to_one():
    assert not sb.judge("softmax", f32([3e12, 1, 2]), f32([0, 0, 0])).ok


def test_half_of_a_positive_product_is_wrong_though_a_narrow_sum_may_lose_as_much():
    a, b = factors(bfloat16, 2048, 16, positive=True)
    honest = added_in(bfloat16, a, b)
    assert (honest < 0.6 * wide_product(a, b)).all()
    assert sb.judge("matmul", (a, b), honest, accumulate="bfloat16").ok
    half = sb.matmul(a, b) * bfloat16(0.5)
    assert sb.judge("matmul", (a, b), half, accumulate="bfloat16").verdict == "wrong"


def test_a_float16_softmax_may_store_subnormal_exponentials():
    x = np.float16([0, -0.9, *np.linspace(-18, -12, 100)])
    powers = np.exp(x)
    assert sb.judge("softmax", x, powers / powers.sum(dtype=f32).astype(np.float16)).ok


@pytest.mark.parametrize("dtype", [bfloat16, np.float16])
@pytest.mark.parametrize(("shape", "scale"), [((64, 1000), 1), ((512, 8), 3), ((128, 4096), 0.05)])
def test_a_16_bit_softmax_may_store_each_step_but_not_lean(dtype, shape, scale):
    x = (np.random.default_rng(3).normal(size=shape) * scale).astype(dtype)
    shifted = x - x.max(1, keepdims=True)
    powers = np.exp(shifted)
    total = powers.sum(1, f32, keepdims=True).astype(dtype)
    logarithms = shifted - np.log(total)
    for honest in (powers / total, powers * np.reciprocal(total)):
        assert sb.judge("softmax", x, honest, axis=1).ok
    assert sb.judge("log_softmax", x, logarithms, axis=1).ok
    if scale == 1:
        leaning = sb.softmax(x.astype(f32), 1) * (1 - 2 * float(ml_dtypes.finfo(dtype).eps))
        assert not sb.judge("softmax", x, leaning.astype(dtype), axis=1).ok


def test_ties_that_all_round_one_way_on_a_ramp_pass():
    x = np.linspace(-1, 3, 65537, dtype=f32)
    assert sb.judge("cumsum", x, np.cumsum(x)).ok
