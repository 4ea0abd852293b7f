"""The judge passes every legal selection, fails every other, and names a cause only if one fits."""

import json

import jax.numpy as jnp
import numpy as np
import pytest
import scipy.stats
import torch

import oracle
import samebits as sb
from inputs import (
    FLOATS,
    FORUM_ROW,
    INTEGERS,
    LAYOUTS,
    REALS,
    WIDTHS,
    awkward,
    awkward_rows,
    limits,
    nans,
    ordinary,
)

NAN, INF = np.nan, np.inf
VERDICTS = ["identical", "valid", "rounding", "suspect", "wrong"]
RULES = ["any", "torch", "numpy", "onnx", "samebits"]
OPS = ["argmax", "argmin", "argmax_first_last", "argmin_first_last", "max", "min", "mode"]
FLOAT32 = np.dtype(np.float32)


def f32(values):
    return np.array(values, np.float32)


def counts(**given):
    return dict.fromkeys(VERDICTS, 0) | given


def assert_blames(report, cause):
    assert (report.verdict, report.ok) == ("wrong", False), str(report)
    assert list(report.causes)[:1] == [cause], str(report)


def assert_passes(report):
    assert report.ok, str(report)
    assert list(report.causes) == []


def with_one_winner(dtype, rows, length, among=slice(None)):
    """Rows with a lone maximum at a random one of the given places, and those places."""
    rng = np.random.default_rng(length)
    x = ordinary(dtype, (rows, length), rng)
    places = rng.choice(np.arange(length)[among], rows)
    x[np.arange(rows), places] = 120
    return x, places


class TestForumReports:
    @pytest.mark.parametrize(
        ("value", "index", "verdict"),
        [
            (-0.7080, 33, "identical"),
            (-0.7080, None, "identical"),
            (None, 33, "identical"),
            (-0.7080, 10, "valid"),
            (1.2920, 47, "valid"),
            (1.2920, None, "valid"),
            (None, 14, "valid"),
            (1.2324, 37, "wrong"),
            (1.2324, None, "wrong"),
            (123.0, None, "wrong"),
        ],
    )
    def test_two_modes_of_one_row(self, value, index, verdict):
        outputs = tuple(None if one is None else [[[one]]] for one in (value, index))
        report = sb.judge("mode", FORUM_ROW, outputs, axis=-1)
        assert (report.verdict, report.ok) == (verdict, verdict != "wrong")

    def test_a_device_that_prefers_the_larger_mode(self):
        x = np.random.default_rng(0).standard_normal((3, 2, 100, 100)).astype(np.float16)
        theirs = oracle.mode(x, ties="largest")
        differing = int((theirs.values != oracle.mode(x).values).sum())
        report = sb.judge("mode", x, theirs, axis=-1)
        assert_passes(report)
        assert report.counts == counts(identical=600 - differing, valid=differing)

    def test_an_index_one_past_the_row(self):
        x = np.full((2, 10), -INF, np.float32)
        assert_blames(sb.judge("argmax", x, [10, 10], axis=-1), "index_out_of_range")
        assert sb.judge("argmax", x, [0, 0], axis=-1).verdict == "identical"

    def test_the_first_and_the_last_maximum(self):
        x = [[0, 0, 2, 2, 0, 2, 0, 0], [-1, 0, 0, 1, 0, 0, 1, 0]]
        assert sb.judge("argmax_first_last", x, ([2, 3], [5, 6]), axis=1).verdict == "identical"
        report = sb.judge("argmax_first_last", x, ([2, 3], [3, 6]), axis=1)
        assert_blames(report, "tie_rule")
        assert report.counts == counts(identical=1, wrong=1)


class TestVerdicts:
    @pytest.mark.parametrize("dtype", REALS, ids=str)
    @pytest.mark.parametrize("op", OPS)
    def test_the_right_bits_are_identical_under_all_rules(self, op, dtype):
        x = awkward_rows(dtype, 37, count=26)
        for rules in RULES:
            report = sb.judge(op, x, getattr(oracle, op)(x, 1), axis=1, rules=rules)
            assert (report.verdict, report.counts) == ("identical", counts(identical=26))

    @pytest.mark.parametrize("layout", LAYOUTS)
    def test_any_axis_and_layout(self, layout):
        x = LAYOUTS[layout](awkward(FLOAT32, (5, 11, 30)))
        for op, axis in (("argmax", None), ("argmin", 0), ("mode", 1), ("max", (2, 0))):
            for keepdims in (False, True):
                outputs = getattr(oracle, op)(x, axis, keepdims=keepdims)
                assert sb.judge(op, x, outputs, axis=axis).verdict == "identical"

    @pytest.mark.parametrize("dtype", REALS, ids=str)
    @pytest.mark.parametrize("op", ["argmax", "argmin"])
    def test_an_index_is_legal_exactly_when_it_ties(self, op, dtype):
        x = awkward_rows(dtype, 6, count=52)
        best = getattr(oracle, op)(x, 1)
        for index in range(6):
            # An element ties with the winner if it still wins when placed ahead of it.
            duel = np.stack([x[:, index], x[np.arange(52), best]], axis=1)
            legal, same = int((getattr(oracle, op)(duel, 1) == 0).sum()), int((best == index).sum())
            report = sb.judge(op, x, np.full(52, index), axis=1)
            assert report.counts == counts(identical=same, valid=legal - same, wrong=52 - legal)

    @pytest.mark.parametrize("rules", RULES)
    def test_a_later_tie_is_legal_only_where_no_rule_is_documented(self, rules):
        report = sb.judge("argmax", f32([5, 5]), 1, rules=rules)
        assert report.verdict == ("valid" if rules == "any" else "wrong")

    @pytest.mark.parametrize("rules", RULES)
    def test_no_other_library_promises_a_mode_tie(self, rules):
        for outputs in ((2, 3), (1, 0)):
            report = sb.judge("mode", f32([1, 2, 1, 2]), outputs, rules=rules)
            assert report.verdict == ("wrong" if rules == "samebits" else "valid")

    @pytest.mark.parametrize("rules", RULES)
    @pytest.mark.parametrize(
        ("op", "option", "right", "other"),
        [
            ("argmax", {"ties": "first"}, 1, 3),
            ("argmin", {"ties": "last"}, 2, 0),
            ("mode", {"ties": "smallest"}, (1, 2), (2, 3)),
            ("mode", {"ties": "largest"}, (2, 3), (1, 2)),
            ("mode", {"index": "first"}, (1, 0), (1, 2)),
            ("mode", {"index": "last"}, (1, 2), (1, 0)),
        ],
    )
    def test_an_explicit_tie_rule_always_binds(self, op, option, right, other, rules):
        x = f32([1, 2, 1, 2])
        assert sb.judge(op, x, right, rules=rules, **option).verdict == "identical"
        assert_blames(sb.judge(op, x, other, rules=rules, **option), "tie_rule")

    @pytest.mark.parametrize(("rules", "verdict"), [("any", "valid"), ("samebits", "wrong")])
    def test_the_other_zero(self, rules, verdict):
        assert sb.judge("max", f32([-0.0, 0.0, -1]), f32(0.0), rules=rules).verdict == verdict

    @pytest.mark.parametrize("dtype", FLOATS, ids=str)
    def test_any_nan_stands_for_any_nan(self, dtype):
        x = nans(dtype).reshape(-1, 1)
        assert sb.judge("max", x, nans(dtype)[::-1], axis=1).verdict == "identical"

    def test_mode_may_count_nans_together_or_apart(self):
        x = f32([NAN, NAN, NAN, 2, 2, 7])
        assert sb.judge("mode", x, (NAN, 2)).verdict == "identical"
        assert sb.judge("mode", x, (2, 4)).verdict == "valid"
        assert sb.judge("mode", x, (7, 5)).verdict == "wrong"

    def test_onnx_leaves_a_row_with_nan_undefined(self):
        x = f32([[1, NAN, 3], [1, NAN, 3], [1, 2, 3]])
        report = sb.judge("argmax", x, [0, 3, 0], axis=1, rules="onnx")
        assert report.counts == counts(valid=1, wrong=2)

    def test_max_may_come_with_indices(self):
        x = f32([4, 9, 9])
        verdicts = [sb.judge("max", x, (9, index), axis=0).verdict for index in (1, 2, 0)]
        assert verdicts == ["identical", "valid", "wrong"]

    def test_mode_may_come_with_counts(self):
        x = f32([8, 3, 8])
        assert sb.judge("mode", x, (8, 2, 2)).verdict == "identical"
        assert sb.judge("mode", x, (8, 2, 3)).verdict == "wrong"

    def test_no_rows_pass(self):
        report = sb.judge("argmax", np.zeros((0, 3)), np.zeros(0, np.int64), axis=1)
        assert_passes(report)
        assert report.counts == counts()


class TestCauses:
    @pytest.mark.parametrize(
        ("cause", "op", "x", "wrong", "arguments"),
        [
            ("index_out_of_range", "argmax", [-INF] * 3, 2**31 - 1, {}),
            ("index_value_mismatch", "mode", [8, 3, 8], (8, 1), {}),
            ("index_offset", "argmax", [[1, 9], [9, 1]], [1, 2], {"axis": 1}),
            ("tie_rule", "argmax", [5, 5], 1, {"rules": "torch"}),
            ("start_value", "max", [-7, -3, -9], np.finfo(np.float32).smallest_normal, {}),
            ("start_value", "max", [-7, -3, -9], 0, {}),
            ("nan_dropped", "max", [2, NAN, 7, 1], 7, {}),
            ("tail_skipped", "argmax", [1, 2, 3, 4, 9], 3, {}),
            ("flush_to_zero", "argmax", [0, 3e-41], 0, {}),
        ],
    )
    def test_the_smallest_example(self, cause, op, x, wrong, arguments):
        assert_blames(sb.judge(op, f32(x), wrong, **arguments), cause)

    @pytest.mark.parametrize("start", [-1, 300, 2**31 - 1, 2**63 - 1, -(2**63)])
    @pytest.mark.parametrize("dtype", WIDTHS, ids=str)
    def test_a_start_index_that_survives(self, dtype, start):
        x, places = with_one_winner(dtype, 20, 300)
        x[::3], places[::3] = limits(dtype)[0], start
        assert_blames(sb.judge("argmax", x, places, axis=1), "index_out_of_range")
        assert_blames(sb.judge("max", x, (x.max(1), places), axis=1), "index_out_of_range")

    def test_an_unsigned_index_is_not_read_as_signed(self):
        report = sb.judge("mode", f32([1, 2, 2]), (None, np.array(2**64 - 1, np.uint64)))
        assert_blames(report, "index_out_of_range")

    @pytest.mark.parametrize("length", [9, 1000])
    @pytest.mark.parametrize("dtype", WIDTHS, ids=str)
    def test_an_index_into_the_sorted_row(self, dtype, length):
        x = ordinary(dtype, (30, length), np.random.default_rng(0))
        outputs = oracle.mode(np.sort(x))
        assert_blames(sb.judge("mode", x, outputs), "index_value_mismatch")

    @pytest.mark.parametrize("length", [7, 1000])
    @pytest.mark.parametrize("dtype", WIDTHS, ids=str)
    def test_an_index_into_the_whole_array(self, dtype, length):
        x, places = with_one_winner(dtype, 20, length)
        rows = np.arange(20)
        assert_blames(sb.judge("argmax", x, rows * length + places, axis=1), "index_offset")
        assert_blames(sb.judge("argmax", x.T.copy(), places * 20 + rows, axis=0), "index_offset")

    @pytest.mark.parametrize(("length", "chunk"), [(300, 64), (20_000, 1024)])
    @pytest.mark.parametrize("dtype", WIDTHS, ids=str)
    def test_an_index_into_a_chunk(self, dtype, length, chunk):
        x, places = with_one_winner(dtype, 20, length)
        assert_blames(sb.judge("argmax", x, places % chunk, axis=1), "index_offset")

    def test_an_index_that_wraps_at_32_bits(self):
        x = np.broadcast_to(np.uint8(1), 3_000_000_000)
        wrapped = np.array(len(x) - 1).astype(np.int32)
        assert_blames(sb.judge("argmax", x, wrapped, ties="last"), "index_overflow")

    @pytest.mark.parametrize("dtype", REALS, ids=str)
    @pytest.mark.parametrize("op", ["argmax", "argmin"])
    def test_the_last_tie_where_the_first_is_promised(self, op, dtype):
        x = awkward_rows(dtype, 130)
        last = getattr(oracle, op)(x, 1, ties="last")
        assert_blames(sb.judge(op, x, last, axis=1, rules="numpy"), "tie_rule")

    @pytest.mark.parametrize("length", [5, 1000])
    @pytest.mark.parametrize("dtype", FLOATS + INTEGERS[:4], ids=str)
    def test_a_running_extreme_that_starts_at_zero(self, dtype, length):
        x = ordinary(dtype, (20, length), np.random.default_rng(0))
        x[::2] = -x[::2]
        padded = np.hstack([np.zeros((20, 1), dtype), x])
        assert_blames(sb.judge("max", x, oracle.max(padded, 1), axis=1), "start_value")
        assert_blames(sb.judge("min", x, oracle.min(padded, 1), axis=1), "start_value")

    def test_a_running_maximum_that_starts_at_the_lowest_finite_number(self):
        x = np.full((4, 50), -INF, np.float32)
        lowest = np.full(4, np.finfo(np.float32).min)
        assert_blames(sb.judge("max", x, lowest, axis=1), "start_value")

    @pytest.mark.parametrize("length", [6, 1000])
    @pytest.mark.parametrize("dtype", FLOATS, ids=str)
    @pytest.mark.parametrize("op", ["argmax", "argmin", "max", "min"])
    def test_a_kernel_that_skips_nan(self, op, dtype, length):
        rng = np.random.default_rng(0)
        x = ordinary(dtype, (20, length), rng)
        places = np.arange(20), rng.integers(0, length, 20)
        x[places] = -INF if "max" in op else INF
        outputs = getattr(oracle, op)(x, 1)
        x[places] = rng.choice(nans(dtype), 20)
        assert_blames(sb.judge(op, x, outputs, axis=1), "nan_dropped")

    @pytest.mark.parametrize(("length", "block"), [(11, 4), (100, 32), (5000, 1024)])
    @pytest.mark.parametrize("dtype", WIDTHS, ids=str)
    @pytest.mark.parametrize("op", ["argmax", "max"])
    def test_an_extreme_in_a_skipped_tail(self, op, dtype, length, block):
        seen = length // block * block
        x, _ = with_one_winner(dtype, 20, length, among=slice(seen, None))
        outputs = getattr(oracle, op)(x[:, :seen], 1)
        assert_blames(sb.judge(op, x, outputs, axis=1), "tail_skipped")

    @pytest.mark.parametrize("dtype", WIDTHS, ids=str)
    def test_a_mode_in_a_skipped_tail(self, dtype):
        x = ordinary(dtype, (20, 90), np.random.default_rng(0))
        x[:, 70:] = 120
        assert_blames(sb.judge("mode", x, oracle.mode(x[:, :64])), "tail_skipped")

    @pytest.mark.parametrize("length", [9, 1000])
    @pytest.mark.parametrize("dtype", FLOATS, ids=str)
    @pytest.mark.parametrize("op", ["argmax", "argmin", "mode"])
    def test_subnormals_read_as_zero(self, op, dtype, length):
        x = oracle.from_bits(np.random.default_rng(0).integers(1, 100, (20, length)), dtype)
        x[:, 0] = oracle.from_bits(50, dtype)
        outputs = getattr(oracle, op)(np.zeros_like(x), 1)
        assert_blames(sb.judge(op, x, outputs, axis=1), "flush_to_zero")

    @pytest.mark.parametrize("rows", [1, 50])
    @pytest.mark.parametrize("op", ["argmax", "argmin", "max", "min"])
    def test_an_arbitrary_answer_gets_no_cause(self, op, rows):
        x = np.random.default_rng(0).standard_normal((rows, 1000)).astype(np.float32)
        middling = np.argsort(x)[:, 600]
        outputs = middling if op.startswith("arg") else x[np.arange(rows), middling]
        report = sb.judge(op, x, outputs, axis=1)
        assert (report.counts, list(report.causes)) == (counts(wrong=rows), [])


class TestNoFalseAlarm:
    @pytest.mark.parametrize("length", [1, 7, 100, 2000])
    @pytest.mark.parametrize("dtype", [one for one in REALS if one.name != "bfloat16"], ids=str)
    def test_numpy(self, dtype, length):
        x = awkward_rows(dtype, length)
        for op in ("argmax", "argmin", "max", "min"):
            for axis in (None, 0, 1):
                with np.errstate(invalid="ignore"):
                    theirs = getattr(np, op)(x, axis)
                assert_passes(sb.judge(op, x, theirs, axis=axis, rules="numpy"))

    @pytest.mark.parametrize("length", [1, 7, 100, 2000])
    @pytest.mark.parametrize("dtype", ["int8", "int64", "float16", "bfloat16", "float32"])
    def test_torch(self, dtype, length):
        x = awkward_rows(np.dtype(dtype), length)
        x = torch.from_numpy(x.view(f"i{x.itemsize}")).view(getattr(torch, dtype))
        for axis in (0, 1):
            for op in ("argmax", "argmin", "max", "min"):
                assert_passes(
                    sb.judge(op, x, getattr(torch, op)(x, axis), axis=axis, rules="torch")
                )
            # PyTorch's mode can be truly wrong beside a NaN.
            numbers = x.masked_fill(x.isnan(), 1)
            assert_passes(sb.judge("mode", numbers, numbers.mode(axis), axis=axis, rules="torch"))

    @pytest.mark.parametrize("dtype", ["int32", "bfloat16", "float32"])
    def test_jax(self, dtype):
        # No subnormals here: JAX does flush them.
        x = ordinary(np.dtype(dtype), (20, 300), np.random.default_rng(0))
        if dtype != "int32":
            x[::3, 100::50] = NAN
        x = jnp.asarray(x)
        for op in ("argmax", "min"):
            assert_passes(sb.judge(op, x, getattr(jnp, op)(x, 1), axis=1, rules="numpy"))

    @pytest.mark.parametrize("dtype", ["uint8", "int32", "float64"])
    def test_scipy(self, dtype):
        x = ordinary(np.dtype(dtype), (20, 300), np.random.default_rng(0))
        theirs = scipy.stats.mode(x, axis=1)
        assert_passes(sb.judge("mode", x, (theirs.mode, None, theirs.count), axis=1))


class TestArguments:
    X = f32([[1, 9, 2], [9, 1, 2]])

    @pytest.mark.parametrize("dtype", INTEGERS, ids=str)
    def test_indices_of_any_integer_type(self, dtype):
        assert sb.judge("argmax", self.X, np.array([1, 0], dtype), axis=1).verdict == "identical"

    def test_a_tensor_with_a_gradient(self):
        x = torch.tensor(self.X, requires_grad=True)
        assert sb.judge("max", x, x.max(1), axis=1).verdict == "identical"

    def test_tensors_on_a_device(self, device):
        x = sb.to_device(self.X, device)
        assert sb.judge("mode", x, sb.mode(x)).verdict == "identical"

    @pytest.mark.parametrize(
        ("error", "op", "outputs", "arguments", "word"),
        [
            (TypeError, "max", np.array([9.0, 9.0]), {"axis": 1}, "float64"),
            (TypeError, "argmax", f32([1, 0]), {"axis": 1}, "float32"),
            (ValueError, "argmax", [1, 0, 0], {"axis": 1}, "shape"),
            (ValueError, "argmax", [[1, 0]], {"axis": 1}, "shape"),
            (ValueError, "mode", (None, None), {}, "output"),
            (ValueError, "argmax", 1, {"rules": "cricket"}, "cricket"),
            (ValueError, "argmost", 1, {}, "argmost"),
            (IndexError, "argmax", [1, 0], {"axis": 2}, "axis"),
            (TypeError, "argmax", 1, {"colour": "red"}, "colour"),
        ],
    )
    def test_a_malformed_question_gets_no_verdict(self, error, op, outputs, arguments, word):
        with pytest.raises(error, match=word):
            sb.judge(op, self.X, outputs, **arguments)

    def test_the_report_in_words_and_as_json(self):
        report = sb.judge("argmax", self.X, [1, 777], axis=1)
        for word in ("argmax", "wrong", "index_out_of_range", "777"):
            assert word in str(report)
        data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
        assert (data["verdict"], data["causes"]) == ("wrong", ["index_out_of_range"])
        assert data["counts"] == counts(identical=1, wrong=1)

    def test_assert_valid_raises_the_report(self):
        sb.testing.assert_valid("argmax", self.X, 3)
        with pytest.raises(AssertionError) as raised:
            sb.testing.assert_valid("argmax", self.X, 3, rules="numpy")
        assert str(raised.value) == str(sb.judge("argmax", self.X, 3, rules="numpy"))
