"""The five public reports: our answer on every device, and the judge's account of theirs."""

import numpy as np
import pytest
import scipy.fft

import samebits as sb
from inputs import FORUM_ROW
from verdicts import INF, assert_fails, assert_passes, f32, normal, passes_assert_close, printed


class TestModeDiffers:
    def test_ours(self, device):
        values, indices = sb.mode(FORUM_ROW, device=device)
        assert (values.item(), indices.item()) == (f32(-0.7080), 33)

    @pytest.mark.parametrize(
        ("value", "verdict"), [(-0.7080, "identical"), (1.2920, "valid"), (1.2324, "wrong")]
    )
    def test_theirs(self, tmp_path, value, verdict):
        for row in FORUM_ROW, printed(tmp_path, FORUM_ROW, "%.4f"):
            assert sb.judge("mode", row, [[[value]]], rules="torch").verdict == verdict

    def test_diff_says_what_it_sees_and_the_judge_decides(self, tmp_path):
        x = normal((3, 2, 100, 100), np.float16)
        cpu, gpu = (sb.mode(x, ties=ties).values for ties in ("smallest", "largest"))
        dumps = [printed(tmp_path, y) for y in (cpu, gpu)]
        difference = sb.diff(*dumps)
        assert difference.differing == np.count_nonzero(cpu != gpu) > 0
        assert difference.max_abs_at == np.unravel_index(np.argmax(f32(gpu) - cpu), cpu.shape)
        assert difference.patterns == ["one_sign"]
        assert "the second is the larger" in str(difference)
        assert "With the input, judge can" in str(difference)
        assert_passes(sb.judge("mode", x, dumps[0]), "identical")
        assert_passes(sb.judge("mode", x, dumps[1]), "valid")


@pytest.mark.parametrize("lowest", [-INF, np.finfo(np.float32).min])
def test_argmax_out_of_range(device, lowest):
    x = np.full((2, 10), lowest, np.float32)
    assert sb.argmax(x, axis=-1, device=device).tolist() == [0, 0]
    assert_passes(sb.judge("argmax", x, [0, 0], axis=-1), "identical")
    assert_fails(sb.judge("argmax", x, [10, 10], axis=-1), "wrong", "index_out_of_range")


def test_first_and_last_maximum(device):
    x = np.array([[0, 0, 2, 2, 0, 2, 0, 0], [-1, 0, 0, 1, 0, 0, 1, 0]])
    first, last = sb.argmax_first_last(x, axis=1, device=device)
    assert (first.tolist(), last.tolist()) == ([2, 3], [5, 6])
    assert_passes(sb.judge("argmax_first_last", x, (first, last), axis=1), "identical")
    assert_fails(sb.judge("argmax_first_last", x, (last, first), axis=1), "wrong", "tie_rule")


class TestOrderOfAdditions:
    TERMS = f32([100, 0.00001, 0.00001])

    def test_our_sum_has_no_order(self, device):
        orders = np.stack([np.roll(self.TERMS, shift) for shift in range(3)])
        assert (sb.sum(orders, axis=1, device=device) == f32(100.000023)).all()

    def test_the_other_order_is_rounding(self):
        a, b, c = self.TERMS
        assert ((a + b) + c, (b + c) + a) == (f32(100.000015), f32(100.000023))
        assert_passes(sb.judge("sum", self.TERMS, (a + b) + c), "rounding")
        assert_passes(sb.judge("sum", self.TERMS, (b + c) + a), "identical")

    def test_a_million_point_fft(self):
        x = normal(10**6, np.complex64)
        ours, theirs = sb.fft.fft(x), scipy.fft.fft(x)
        assert sb.digest(sb.fft.fft(x)) == sb.digest(ours)
        assert not passes_assert_close(theirs, ours)
        assert_passes(sb.judge("fft", x, theirs), "rounding")


RIGHT = {
    "add": [[3, 6], [9, 12]],
    "subtract": [[-1, -2], [-3, -4]],
    "multiply": [[2, 8], [18, 32]],
    "divide": [[0.5, 0.5], [0.5, 0.5]],
}
REPORTED = {
    "add": "[[ 384.  768.] [1024. 1536.]]",
    "subtract": "[[-4.65661287e-10 -1.19209290e-07] [-1.19209290e-07 -1.19209290e-07]]",
    "multiply": "[[1.59512330e-314 1.59615943e-314] [1.59672607e-314 1.59732508e-314]]",
    "divide": "[[5.25836359e-315 5.25433420e-315] [5.25481893e-315 5.25525520e-315]]",
}


@pytest.mark.parametrize("op", RIGHT)
class TestReinterpretedBytes:
    A = np.float64([[1, 2], [3, 4]])

    @pytest.mark.parametrize("dtype", [np.float64, np.complex64])
    def test_ours_in_place(self, device, op, dtype):
        a = self.A.astype(dtype)
        getattr(sb, op)(a, 2 * a, out=a, device=device)
        assert a.tolist() == RIGHT[op]

    def test_a_mismatched_out_is_refused(self, op):
        with pytest.raises(TypeError, match="out is complex64"):
            getattr(sb, op)(self.A, 2 * self.A, out=self.A.astype(np.complex64))

    @pytest.mark.parametrize("source", ["bits", "text", "numbers typed in"])
    def test_the_judge_names_complex64(self, tmp_path, op, source):
        a, b = self.A, 2 * self.A
        (tmp_path / "got.txt").write_text(REPORTED[op])
        text = sb.load(tmp_path / "got.txt")
        bits = getattr(np, op)(a.view(np.complex64), b.view(np.complex64)).view(np.float64)
        np.testing.assert_allclose(bits, text, rtol=1e-8)
        report = sb.judge(op, (a, b), {"bits": bits, "text": text}.get(source, text.tolist()))
        assert_fails(report, "wrong", "dtype_reinterpreted")
        assert "complex64" in report.explanations["dtype_reinterpreted"]
